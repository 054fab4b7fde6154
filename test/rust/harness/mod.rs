//! Runs the product with no DuckDB and no disk.

mod host;
mod reader;

pub use host::{Call, Event, INJECTED, MemoryHost};
pub use reader::{columns_of, delimiter, read, read_options, scan, survey, values_of};
