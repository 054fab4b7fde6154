//! Bytes to Arrow batches, in two passes over the same blocks of text.
//!
//! [`Table::survey`] reads everything once, to find the layout, the types and each block's place, rows and hash.
//! A [`Scan`] then reads the blocks again, checks each against its hash, and parses the columns that are wanted.

mod bytes;
mod layout;
mod options;
mod scan;
pub mod split;
mod survey;

pub use self::bytes::{expand::expand, source::is_named_compressed};
pub use options::ReadOptions;
pub use scan::{Projection, RowRange, Scan};
pub use survey::table::{Column, Table};

pub const MAX_COLUMNS: usize = 100_000;
pub const MAX_ROW_BYTES: usize = 256 << 20;
const MAX_LINES_ABOVE: usize = 4_000_000;
