//! The page indexes and the footer of a Parquet file.
//!
//! The `parquet` crate writes them from structures that take a kilobyte for each chunk, which for a table of 50,000
//! columns is more than the rows take. So once there are many chunks, we have the crate write a footer for just those,
//! cut the row groups out of it, and keep only these bytes. At the end they go into one footer. In Thrift's compact
//! protocol, a footer is:
//!
//! ```text
//! version, schema | number of rows | header of a list | row group, row group, ... | keys, creator, column orders
//! head              varint           0x19, length                                   tail
//! ```

use std::io::{self, Write};

use bytes::Bytes;
use parquet::file::{
    metadata::{FileMetaData, ParquetMetaDataBuilder, ParquetMetaDataWriter, RowGroupMetaData},
    page_index::{column_index::ColumnIndexMetaData, offset_index::OffsetIndexMetaData},
    writer::TrackedWrite,
};

use super::encode::put_varint;
use crate::{
    advice::Message,
    error::{Error, Result},
    runtime::{Kept, MIB, Spool},
};

pub const MAGIC: &[u8] = b"PAR1";
/// The footer's length, and the magic.
const TRAILER_BYTES: usize = 8;
const MAX_HELD_CHUNKS: usize = 1 << 15;
/// Thrift's marks for "the next field is a list", and for "of structs".
const LIST_FIELD: u8 = 0x19;
const OF_STRUCTS: u8 = 0x0C;
/// A list of this many or more has its length in a varint.
const LONG_LIST: u8 = 15;

/// A row group that is in the file.
pub struct PlacedGroup {
    pub metadata: RowGroupMetaData,
    pub column_indexes: Vec<ColumnIndexMetaData>,
    pub offset_indexes: Vec<OffsetIndexMetaData>,
}

pub struct Footer {
    file: FileMetaData,
    held: Vec<PlacedGroup>,
    /// The earlier row groups, in Thrift and compressed.
    serialized: Vec<Kept<Bytes>>,
    spool: Spool,
    /// What comes before the number of rows, and after the row groups.
    head_and_tail: (Bytes, Bytes),
    groups: usize,
    rows: u64,
}

impl Footer {
    pub fn new(file: FileMetaData, spool: Spool) -> Self {
        Self {
            file,
            held: Vec::new(),
            serialized: Vec::new(),
            spool,
            head_and_tail: Default::default(),
            groups: 0,
            rows: 0,
        }
    }

    pub fn groups(&self) -> usize {
        self.groups
    }

    pub fn rows(&self) -> u64 {
        self.rows
    }

    /// Returns any page indexes that must now be written, at `position` in the file.
    pub fn add(&mut self, group: PlacedGroup, position: u64) -> Result<Bytes> {
        self.groups += 1;
        self.rows += group.metadata.num_rows().unsigned_abs();
        self.held.push(group);
        let chunks = self.held.len() * self.file.schema_descr().num_columns();
        if chunks > MAX_HELD_CHUNKS { self.release_held(position) } else { Ok(Bytes::new()) }
    }

    /// Writes the end of the file, which has `position` bytes so far.
    pub fn finish(mut self, out: &mut impl Write, position: u64) -> Result<()> {
        if self.serialized.is_empty() {
            return Ok(out.write_all(&serialize(&self.file, self.held, position)?)?);
        }
        if !self.held.is_empty() {
            out.write_all(&self.release_held(position)?)?;
        }
        let (head, tail) = self.head_and_tail;
        let mut len = 0;
        let groups = self
            .serialized
            .into_iter()
            .map(|kept| Result::<Bytes>::Ok(zstd::decode_all(&*self.spool.get(kept)?)?.into()));
        for part in [Ok(head), Ok(counts(self.rows, self.groups))].into_iter().chain(groups).chain([Ok(tail)]) {
            let part = part?;
            len += part.len();
            out.write_all(&part)?;
        }
        let len = i32::try_from(len).map_err(|_| {
            Message::from("the footer would pass 2 GiB, which no reader takes; try a larger row_group_size")
                .naming("row_group_size")
        })?;
        Ok(out.write_all(&[&len.to_le_bytes(), MAGIC].concat())?)
    }

    /// Puts the held row groups aside in Thrift, and returns their page indexes.
    fn release_held(&mut self, position: u64) -> Result<Bytes> {
        let held = std::mem::take(&mut self.held);
        let counts = counts(held.iter().map(|group| group.metadata.num_rows().unsigned_abs()).sum(), held.len());
        let (indexes, footer) = split_off_footer(serialize(&self.file, held, position)?);
        if self.serialized.is_empty() {
            // A footer with no rows first differs from this one in the number of rows.
            let (_, empty) = split_off_footer(serialize(&self.file, Vec::new(), 0)?);
            let head = empty.iter().zip(&footer).take_while(|(ours, theirs)| ours == theirs).count();
            self.head_and_tail = (empty.slice(..head), empty.slice(head + self::counts(0, 0).len()..));
        }
        let (head, tail) = &self.head_and_tail;
        let groups = footer.strip_prefix(&**head).and_then(|rest| rest.strip_prefix(&*counts)?.strip_suffix(&**tail));
        let groups = groups.ok_or_else(|| Error::Bug("a footer is not laid out as expected".into()))?;
        self.serialized.push(self.spool.put(zstd::bulk::compress(groups, 1)?.into())?);
        Ok(indexes)
    }
}

/// What lies between the head of a footer and its first row group.
fn counts(rows: u64, groups: usize) -> Bytes {
    let mut out = Vec::new();
    put_varint(rows << 1, &mut out);
    let short = u8::try_from(groups).ok().filter(|&groups| groups < LONG_LIST);
    out.extend([LIST_FIELD, short.unwrap_or(LONG_LIST) << 4 | OF_STRUCTS]);
    if short.is_none() {
        put_varint(groups as u64, &mut out);
    }
    out.into()
}

/// Page indexes, footer and trailer, as they would be at `position` in a file.
fn serialize(file: &FileMetaData, groups: Vec<PlacedGroup>, position: u64) -> Result<Bytes> {
    let parts = groups.into_iter().map(|group| (group.metadata, group.column_indexes, group.offset_indexes));
    let (groups, column_indexes, offset_indexes): (Vec<_>, Vec<_>, Vec<_>) = parts.collect();
    let metadata = ParquetMetaDataBuilder::new(file.clone())
        .set_row_groups(groups)
        .set_column_index(Some(column_indexes))
        .set_offset_index(Some(offset_indexes))
        .build();
    // The crate takes the indexes' offsets from its count of the bytes written, which only writing can raise.
    let mut end = EndOfFile { to_skip: position, bytes: Vec::new() };
    let mut counted = TrackedWrite::new(&mut end);
    let filler = vec![0; MIB / 16];
    for start in (0..position).step_by(filler.len()) {
        counted.write_all(&filler[..filler.len().min((position - start).try_into().unwrap_or(usize::MAX))])?;
    }
    ParquetMetaDataWriter::new_with_tracked(counted, &metadata).finish()?;
    Ok(end.bytes.into())
}

/// What `serialize` gave, as the page indexes and the footer.
fn split_off_footer(mut bytes: Bytes) -> (Bytes, Bytes) {
    let trailer = bytes.split_off(bytes.len() - TRAILER_BYTES);
    let len = trailer.first_chunk().map_or(0, |&len| u32::from_le_bytes(len));
    let footer = bytes.split_off(bytes.len() - len as usize);
    (bytes, footer)
}

/// Keeps what is written to it after the first so many bytes.
struct EndOfFile {
    to_skip: u64,
    bytes: Vec<u8>,
}

impl Write for EndOfFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let skipped = bytes.len().min(self.to_skip.try_into().unwrap_or(usize::MAX));
        self.to_skip -= skipped as u64;
        self.bytes.extend_from_slice(&bytes[skipped..]);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
