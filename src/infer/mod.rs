//! The typing rule: what a cell is, how cells make a column's type, and how cells become values.
//!
//! The reader and the writer both hand their text here as [`Cells`], so they cannot disagree.

mod advice;
mod build;
mod by_column;
mod cells;
mod column_type;
mod evidence;
mod fast;
mod kind;
mod lookup;
mod number_format;
mod numeral;
mod options;
mod parse;
mod rule;
mod time_format;
mod typing;

pub use advice::{Change, Numerals, Remedies, Suggestion};
pub use build::Builder;
pub use by_column::ByColumn;
pub use cells::{Cells, Span};
pub use column_type::ColumnType;
pub use evidence::{FirstTextCell, TypeEvidence};
pub use fast::block_masks::{BlockMasks, ByteClasses};
#[cfg(test)]
pub use fast::tests::OBSERVED_CELLS;
pub use kind::{Kinds, is_marker, loss_as_number, trim_spaces};
pub use lookup::{Lookup, unknown_column};
pub use number_format::NumberFormat;
pub use parse::scaled;
pub use rule::Rule;
pub use time_format::TimeFormat;
pub use typing::{Markers, Rules, Typing};
