//! Strings pages into a column chunk, and keeps the page indexes.

use parquet::{
    basic::Encoding,
    bloom_filter::Sbbf,
    column::{
        page::{CompressedPage, Page, PageWriteSpec, PageWriter},
        writer::ColumnCloseResult,
    },
    file::{
        metadata::{ColumnChunkMetaData, ColumnIndexBuilder, OffsetIndexBuilder},
        statistics::Statistics,
        writer::{SerializedPageWriter, TrackedWrite},
    },
    schema::types::ColumnDescPtr,
};

use super::{Chunk, Compressor};
use crate::error::{Error, Result};

pub struct Pages<'a> {
    descriptor: ColumnDescPtr,
    compressor: &'a Compressor,
    out: TrackedWrite<Vec<u8>>,
    encodings: Vec<Encoding>,
    uncompressed_size: usize,
    dictionary_size: usize,
    rows: usize,
    column_index: ColumnIndexBuilder,
    offset_index: OffsetIndexBuilder,
}

impl<'a> Pages<'a> {
    pub fn new(descriptor: ColumnDescPtr, compressor: &'a Compressor) -> Self {
        Self {
            column_index: ColumnIndexBuilder::new(descriptor.physical_type()),
            offset_index: OffsetIndexBuilder::new(),
            descriptor,
            compressor,
            out: TrackedWrite::new(Vec::new()),
            encodings: vec![Encoding::RLE],
            uncompressed_size: 0,
            dictionary_size: 0,
            rows: 0,
        }
    }

    pub fn add_dictionary(&mut self, body: &[u8], entries: usize) -> Result<()> {
        let (buf, encoding) = (self.compress(body)?, Encoding::PLAIN);
        let page = Page::DictionaryPage { buf, num_values: entries as u32, encoding, is_sorted: false };
        self.dictionary_size = self.add(page, body.len())?.compressed_size;
        Ok(())
    }

    pub fn add_data(
        &mut self,
        body: &[u8],
        encoding: Encoding,
        rows: usize,
        statistics: Option<Statistics>,
    ) -> Result<()> {
        let page = Page::DataPage {
            buf: self.compress(body)?,
            num_values: rows as u32,
            encoding,
            def_level_encoding: Encoding::RLE,
            rep_level_encoding: Encoding::RLE,
            statistics: None,
        };
        let written = self.add(page, body.len())?;
        self.rows += rows;
        self.offset_index.append_row_count(rows as i64);
        self.offset_index.append_offset_and_size(written.offset as i64, written.compressed_size as i32);
        let nulls = statistics.as_ref().and_then(Statistics::null_count_opt).unwrap_or(0) as i64;
        match statistics.as_ref().and_then(|page| page.min_bytes_opt().zip(page.max_bytes_opt())) {
            Some((least, greatest)) => self.column_index.append(false, least.into(), greatest.into(), nulls),
            None if nulls == rows as i64 => self.column_index.append(true, Vec::new(), Vec::new(), nulls),
            None => self.column_index.to_invalid(),
        }
        Ok(())
    }

    pub fn finish(self, statistics: Option<Statistics>, bloom_filter: Option<Sbbf>) -> Result<Chunk> {
        let bytes = self.out.into_inner()?;
        let mut metadata = ColumnChunkMetaData::builder(self.descriptor)
            .set_compression(self.compressor.codec().for_parquet()?)
            .set_encodings(self.encodings)
            .set_num_values(self.rows as i64)
            .set_total_compressed_size(bytes.len() as i64)
            .set_total_uncompressed_size(self.uncompressed_size as i64)
            .set_dictionary_page_offset((self.dictionary_size > 0).then_some(0))
            .set_data_page_offset(self.dictionary_size as i64);
        if let Some(statistics) = statistics {
            metadata = metadata.set_statistics(statistics);
        }
        let summary = ColumnCloseResult {
            bytes_written: bytes.len() as u64,
            rows_written: self.rows as u64,
            metadata: metadata.build()?,
            bloom_filter,
            column_index: self.column_index.valid().then(|| self.column_index.build()).transpose()?,
            offset_index: Some(self.offset_index.build()),
        };
        Ok(Chunk { bytes: bytes.into_boxed_slice().into(), summary })
    }

    fn compress(&self, body: &[u8]) -> Result<bytes::Bytes> {
        // Sizes are 32-bit in a page's header, and a compressor may add a little.
        if body.len() > 3 << 29 {
            let name = self.descriptor.name();
            return Err(Error::Invalid(format!("a page of column {name} is too large; try a smaller row_group_size")));
        }
        Ok(self.compressor.compress(body)?.into())
    }

    fn add(&mut self, page: Page, uncompressed_size: usize) -> Result<PageWriteSpec> {
        self.encodings.push(page.encoding());
        let written =
            SerializedPageWriter::new(&mut self.out).write_page(CompressedPage::new(page, uncompressed_size))?;
        self.uncompressed_size += written.uncompressed_size;
        Ok(written)
    }
}
