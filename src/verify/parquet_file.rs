//! A Parquet file, read with the `parquet` crate's own reader and none of our encoders' code.

use std::{ops::Range, sync::Arc};

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;
use parquet::{
    arrow::arrow_reader::{
        ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder,
    },
    file::metadata::{ColumnChunkMetaData, ParquetMetaDataReader},
};

use super::fetch::{Fetched, Fetcher};
use crate::{
    error::{Error, Result, catch_panic},
    parquet_footer::{self, unreadable},
    runtime::{Host, MIB, Resources},
    write::Stored,
};

const BATCH_BYTES: usize = 4 * MIB;
const BATCH_CELLS: usize = 1 << 21;
const BATCH_ROWS: usize = 8192;

/// A file that is to be checked.
pub struct Candidate<'a> {
    /// The name that it has or will get, with any `key=value` folders.
    pub name: &'a str,
    pub stored: Stored<'a>,
}

pub struct ParquetFile<'a, 'b> {
    name: &'a str,
    fetcher: Fetcher<'a, 'b>,
    size: u64,
    metadata: ArrowReaderMetadata,
}

pub struct RowGroup {
    name: String,
    reader: ParquetRecordBatchReader,
    fetched: Fetched,
    /// The most that its reader can come to hold.
    pub bytes: usize,
}

impl RowGroup {
    pub fn next(&mut self) -> Result<Option<RecordBatch>> {
        // Some damage makes the crate's decoders panic, which is no bug of ours.
        let next = catch_panic(|| Ok::<_, Error>(self.reader.next().transpose()));
        self.fetched.check_reads()?;
        next.map_err(|_| unreadable(&self.name, "a page is damaged"))?.map_err(|error| unreadable(&self.name, error))
    }
}

impl<'a, 'b> ParquetFile<'a, 'b> {
    pub fn open(host: &dyn Host, candidate: &'a mut Candidate<'b>) -> Result<Self> {
        let name = candidate.name;
        let mut fetcher = Fetcher::new(name, &mut candidate.stored);
        let size = fetcher.size(host)?;
        let footer = parquet_footer::fetch(name, size, |offset, out| fetcher.read_at(host, offset, out))?;
        // The types that every reader sees, and not those that Arrow may have noted beside them.
        let options = ArrowReaderOptions::new().with_skip_arrow_metadata(true);
        let metadata = ParquetMetaDataReader::decode_metadata(&footer)
            .and_then(|footer| ArrowReaderMetadata::try_new(Arc::new(footer), options));
        Ok(Self { name, fetcher, size, metadata: metadata.map_err(|error| unreadable(name, error))? })
    }

    pub fn schema(&self) -> &SchemaRef {
        self.metadata.schema()
    }

    pub fn row_groups(&self) -> usize {
        self.metadata.metadata().num_row_groups()
    }

    pub fn rows_in(&self, group: usize) -> u64 {
        self.metadata.metadata().row_group(group).num_rows().unsigned_abs()
    }

    pub fn row_group(&mut self, host: &dyn Host, number: usize, resources: &Resources) -> Result<RowGroup> {
        let group = self.metadata.metadata().row_group(number);
        let chunks = group.columns().iter().map(|chunk| range_of(chunk).filter(|range| range.end <= self.size));
        let chunks =
            chunks.collect::<Option<Vec<_>>>().ok_or_else(|| unreadable(self.name, "a column lies outside it"))?;
        let whole = chunks.into_iter().reduce(|all, next| all.start.min(next.start)..all.end.max(next.end));
        let fetched = self.fetcher.fetch(host, whole.unwrap_or_default(), resources)?;

        let bytes = usize::try_from(group.total_byte_size()).unwrap_or(0);
        let row_bytes = bytes / usize::try_from(group.num_rows()).unwrap_or(0).max(1);
        let batch_rows = (BATCH_BYTES / row_bytes.max(1)).min(BATCH_CELLS / group.num_columns().max(1));
        let reader = ParquetRecordBatchReaderBuilder::new_with_metadata(fetched.clone(), self.metadata.clone())
            .with_row_groups(vec![number])
            .with_batch_size(batch_rows.clamp(1, BATCH_ROWS))
            .build();
        Ok(RowGroup {
            name: self.name.to_owned(),
            fetched,
            reader: reader.map_err(|error| unreadable(self.name, error))?,
            bytes,
        })
    }
}

/// The crate's own `byte_range` panics on a damaged footer.
fn range_of(chunk: &ColumnChunkMetaData) -> Option<Range<u64>> {
    let start = u64::try_from(chunk.dictionary_page_offset().unwrap_or(chunk.data_page_offset())).ok()?;
    Some(start..start.checked_add(chunk.compressed_size().try_into().ok()?)?)
}
