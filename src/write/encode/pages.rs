//! Strings pages into a column chunk, and keeps the page indexes.

use std::collections::VecDeque;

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
use crate::{
    error::{Error, Result},
    runtime::Task,
};

pub struct DataPage {
    pub encoding: Encoding,
    pub rows: usize,
    pub statistics: Option<Statistics>,
}

pub struct Pages<'a> {
    descriptor: ColumnDescPtr,
    compressor: &'a Compressor,
    /// With the size of each before.
    compressing: VecDeque<(Task<Vec<u8>>, usize, DataPage)>,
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
            compressing: VecDeque::new(),
            out: TrackedWrite::new(Vec::new()),
            encodings: vec![Encoding::RLE],
            uncompressed_size: 0,
            dictionary_size: 0,
            rows: 0,
        }
    }

    pub fn add_dictionary(&mut self, body: &[u8], entries: usize) -> Result<()> {
        self.check_size(body)?;
        let (buf, encoding) = (self.compressor.compress(body)?.into(), Encoding::PLAIN);
        let page = Page::DictionaryPage { buf, num_values: entries as u32, encoding, is_sorted: false };
        self.dictionary_size = self.write(page, body.len())?.compressed_size;
        Ok(())
    }

    /// With `is_shared_out`, any thread may compress the page.
    pub fn add_data(&mut self, body: &mut Vec<u8>, page: DataPage, is_shared_out: bool) -> Result<()> {
        self.check_size(body)?;
        let size = body.len();
        if !is_shared_out {
            return self.write_data(self.compressor.compress(body)?, size, page);
        }
        let (compressor, body) = (self.compressor.clone(), std::mem::take(body));
        self.compressing.push_back((self.compressor.queue.spawn(move || compressor.compress(&body)), size, page));
        self.write_compressed(self.compressor.queue.threads())
    }

    fn write_compressed(&mut self, but: usize) -> Result<()> {
        while self.compressing.len() > but
            && let Some((task, size, page)) = self.compressing.pop_front()
        {
            self.write_data(self.compressor.queue.wait(task)?, size, page)?;
        }
        Ok(())
    }

    fn write_data(&mut self, compressed: Vec<u8>, size: usize, page: DataPage) -> Result<()> {
        let DataPage { encoding, rows, statistics } = page;
        let page = Page::DataPage {
            buf: compressed.into(),
            num_values: rows as u32,
            encoding,
            def_level_encoding: Encoding::RLE,
            rep_level_encoding: Encoding::RLE,
            statistics: None,
        };
        let written = self.write(page, size)?;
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

    pub fn finish(mut self, statistics: Option<Statistics>, bloom_filter: Option<Sbbf>) -> Result<Chunk> {
        self.write_compressed(0)?;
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

    fn check_size(&self, body: &[u8]) -> Result<()> {
        // Sizes are 32-bit in a page's header, and a compressor may add a little.
        if body.len() > 3 << 29 {
            let name = self.descriptor.name();
            return Err(Error::Invalid(format!("a page of column {name} is too large; try a smaller row_group_size")));
        }
        Ok(())
    }

    fn write(&mut self, page: Page, uncompressed_size: usize) -> Result<PageWriteSpec> {
        self.encodings.push(page.encoding());
        let written =
            SerializedPageWriter::new(&mut self.out).write_page(CompressedPage::new(page, uncompressed_size))?;
        self.uncompressed_size += written.uncompressed_size;
        Ok(written)
    }
}
