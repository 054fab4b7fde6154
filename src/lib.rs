//! A DuckDB extension that turns TSV into Parquet and types each column from every cell.
//!
//! `docs/architecture.md` has the map. Only `sql` names DuckDB; the rest is public for the tests and fuzzers.

pub mod advice;
pub mod convert;
pub mod error;
pub mod infer;
pub mod options;
pub mod profile;
pub mod runtime;
pub mod sort;
mod sql;
pub mod tsv;
pub mod value;
pub mod wording;
pub mod write;

use duckdb_neo::{duckdb_entrypoint_c_api_v2, extension::Extension};

#[duckdb_entrypoint_c_api_v2(extension_name = "tsv_strict", api_version = "v2.0.0")]
fn entrypoint(extension: &Extension) -> duckdb_neo::Result<()> {
    sql::read::register(extension)?;
    sql::copy::register(extension)?;
    sql::profile::register(extension)?;
    sql::convert::register(extension)?;
    sql::common_type::register(extension)
}
