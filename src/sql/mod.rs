//! The only code that names DuckDB: a file for each SQL function, and what they share.

pub mod common_type;
pub mod convert;
pub mod copy;
pub mod profile;
pub mod read;

mod from_vectors;
mod host;
mod options;
mod parquet_types;
mod query_column;
mod report;
mod scan_ranges;
mod session;
mod to_vectors;

use duckdb_neo::error::{DuckDBError, Error as DuckError};

use crate::error::Error;

impl From<Error> for DuckError {
    fn from(error: Error) -> Self {
        let code = match &error {
            Error::Invalid(_) | Error::Advised(_) | Error::Bug(_) => DuckDBError::InputInvalid,
            Error::Interrupted => DuckDBError::RuntimeInterrupt,
            Error::Io { source, .. } => host::error_code(source),
        };
        Self { code, message: error.to_string() }
    }
}

/// For the calls that `duckdb-neo` wraps too slowly for every vector of a wide table.
fn check(code: duckdb_neo::ffi::DUCKDB_V2_ERROR) -> duckdb_neo::Result<()> {
    match DuckDBError::try_from(code)? {
        DuckDBError::None => Ok(()),
        code => Err(DuckError { code, message: "DuckDB could not provide a vector".into() }),
    }
}
