//! Text to rows of cells. There is no I/O here, and no other scanner.
//!
//! [`walk`] marks the separators of a text, [`Index`] lists them, and [`blocks`] cuts a stream between rows.

pub(super) mod blocks;
pub(super) mod cell;
mod dialect;
mod index;
mod walk;

pub use self::{
    dialect::{Delimiter, Dialect, LineCounter, Quoting},
    index::{Index, Row},
    walk::{Quotes, Walk},
};
