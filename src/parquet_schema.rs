//! The columns of a Parquet file that new data must match.

use std::io::Read;

use arrow_schema::Schema;
use parquet::{
    arrow::parquet_to_arrow_schema,
    file::{
        FOOTER_SIZE,
        metadata::{FooterTail, ParquetMetaDataReader},
    },
};

use crate::{
    error::{Error, Result},
    runtime::Host,
};

/// The types are those that every reader sees, and not those that Arrow may have noted beside them.
pub fn read(host: &dyn Host, path: &str) -> Result<Schema> {
    let unreadable = |why: &dyn std::fmt::Display| Error::Invalid(format!("{path} cannot be read as Parquet: {why}"));
    let size = host.open(path, 0).map_err(Error::io("open", path))?.size;
    let last_bytes = |len: usize| -> Result<Vec<u8>> {
        let offset = size.checked_sub(len as u64).ok_or_else(|| unreadable(&"it is too short"))?;
        let mut bytes = vec![0; len];
        host.open(path, offset)
            .and_then(|mut input| input.bytes.read_exact(&mut bytes))
            .map_err(Error::io("read", path))?;
        Ok(bytes)
    };
    let tail = FooterTail::try_from(&last_bytes(FOOTER_SIZE)?[..]).map_err(|_| unreadable(&"it has no footer"))?;
    ParquetMetaDataReader::decode_schema(&last_bytes(tail.metadata_length() + FOOTER_SIZE)?)
        .and_then(|schema| parquet_to_arrow_schema(&schema, None))
        .map_err(|error| unreadable(&error))
}
