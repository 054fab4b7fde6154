//! Bytes to Arrow batches, in two passes over the same blocks of text.
//!
//! [`Table::survey`] reads everything once, to find the layout, the types and each block's place, rows and hash.
//! A [`Scan`] then reads the blocks again, checks each against its hash, and parses the columns that are wanted.

mod bytes;
mod fault;
mod layout;
mod options;
pub mod read_csv;
mod repair;
mod scan;
pub mod split;
mod survey;
mod table;

pub use self::{
    bytes::expand::expand,
    options::{BadRowPolicy, ReadOptions, Schema},
    scan::{BadRow, BadRows, FaultKind, Projection, RowFault, RowRange, Scan},
    table::{Column, Table},
};

pub const MAX_COLUMNS: usize = 100_000;
pub const MAX_ROW_BYTES: usize = 256 << 20;
const MAX_LINES_ABOVE: usize = 4_000_000;
/// The byte-order mark, as UTF-8.
const BOM: &[u8] = "\u{FEFF}".as_bytes();
