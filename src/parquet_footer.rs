//! Fetches the footer of a Parquet file in as few reads as it takes, since each is a request to an object store.

use std::{
    fmt::Display,
    io::{self, Read},
};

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
    runtime::{Host, Input},
};

/// Most footers fit, and so take one read.
const TAIL_BYTES: usize = 64 << 10;

pub fn unreadable(name: &str, why: impl Display) -> Error {
    Error::Invalid(format!("{name} cannot be read as Parquet: {why}"))
}

/// The encoded metadata of the file `name`, which has `size` bytes. `read_at` fills a buffer from an offset in it.
pub fn fetch(name: &str, size: u64, mut read_at: impl FnMut(u64, &mut [u8]) -> io::Result<()>) -> Result<Vec<u8>> {
    let too_short = || unreadable(name, "it is too short");
    let mut last_bytes = |len: usize| {
        let offset = size.checked_sub(len as u64).ok_or_else(too_short)?;
        let mut bytes = vec![0; len];
        read_at(offset, &mut bytes).map(|()| bytes).map_err(Error::io("read", name))
    };
    let mut bytes = last_bytes(usize::try_from(size).unwrap_or(usize::MAX).min(TAIL_BYTES))?;
    let tail = bytes.last_chunk().ok_or_else(too_short)?;
    let tail = FooterTail::try_new(tail).map_err(|_| unreadable(name, "it has no footer"))?;
    if tail.is_encrypted_footer() {
        return Err(unreadable(name, "its footer is encrypted"));
    }
    let len = tail.metadata_length().saturating_add(FOOTER_SIZE);
    if len > bytes.len() {
        bytes = last_bytes(len)?;
    }
    bytes.drain(..bytes.len() - len);
    bytes.truncate(tail.metadata_length());
    Ok(bytes)
}

/// The types are those that every reader sees, and not those that Arrow may have noted beside them.
pub fn schema(host: &dyn Host, path: &str) -> Result<Schema> {
    let Input { bytes: mut from_start, size } = host.open(path, 0).map_err(Error::io("open", path))?;
    let footer = fetch(path, size, |offset, out| match offset {
        0 => from_start.read_exact(out),
        _ => host.open(path, offset)?.bytes.read_exact(out),
    })?;
    ParquetMetaDataReader::decode_schema(&footer)
        .and_then(|schema| parquet_to_arrow_schema(&schema, None))
        .map_err(|error| unreadable(path, error))
}
