//! The typing rule: what a cell is, how cells make a column's type, and how cells become values.
//!
//! The reader and the writer both hand their text here as [`Cells`], so they cannot disagree.

mod build;
mod cells;
mod column_type;
mod evidence;
mod glance;
mod kind;
mod lanes;
mod lookup;
mod number_format;
mod options;
mod parse;
mod quick;
mod typing;

pub use build::Builder;
pub use cells::{Cells, Span};
pub use column_type::ColumnType;
pub use evidence::{FirstTextCell, TypeEvidence};
pub use glance::{Classes, Glance};
pub use kind::{Kinds, is_marker, loss_as_number, trim_spaces};
pub use lookup::{Lookup, unknown_column};
pub use number_format::NumberFormat;
pub use parse::scaled;
pub use typing::{Markers, Rule, Rules, Typing};
