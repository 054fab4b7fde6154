//! A DuckDB extension that turns TSV into Parquet and types each column from every cell.
//!
//! `docs/architecture.md` has the map. Only `sql` names DuckDB; the rest is public for the tests and fuzzers.

pub mod advice;
pub mod convert;
pub mod error;
pub mod hive;
pub mod infer;
pub mod options;
mod parquet_footer;
pub mod profile;
pub mod runtime;
mod simd;
pub mod sort;
mod sql;
pub mod tsv;
pub mod value;
pub mod verify;
pub mod wording;
pub mod write;
