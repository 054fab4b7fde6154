//! Joins pages into a column chunk, and keeps the page indexes.

use std::cmp::Ordering;

use parquet::{
    basic::{BoundaryOrder, Encoding, PageType},
    bloom_filter::Sbbf,
    column::{
        page::{CompressedPage, Page, PageWriteSpec, PageWriter},
        writer::ColumnCloseResult,
    },
    file::{
        metadata::{ColumnChunkMetaData, ColumnIndexBuilder, OffsetIndexBuilder, PageEncodingStats},
        statistics::{Statistics, ValueStatistics},
        writer::{SerializedPageWriter, TrackedWrite},
    },
    schema::types::ColumnDescPtr,
};

use super::{Chunk, Compressor, effort::Content};
use crate::{
    advice::Message,
    error::{Error, Result},
    runtime::OrderedTasks,
};

/// Sizes are 32-bit in a page's header, and a compressor may add a little.
const MAX_BODY_BYTES: usize = 3 << 29;

pub struct DataPage {
    pub encoding: Encoding,
    pub content: Content,
    pub rows: usize,
    pub statistics: Option<Statistics>,
}

struct Compressed {
    page: DataPage,
    body: Vec<u8>,
    uncompressed_size: usize,
}

pub struct Pages<'a> {
    descriptor: ColumnDescPtr,
    compressor: &'a Compressor,
    compressing: OrderedTasks<Compressed>,
    out: TrackedWrite<Vec<u8>>,
    /// How many pages there are of each type and encoding.
    counts: Vec<PageEncodingStats>,
    uncompressed_size: usize,
    dictionary_size: usize,
    rows: usize,
    /// Of the pages that have any.
    bounds: Vec<Statistics>,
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
            compressing: OrderedTasks::new(&compressor.queue),
            out: TrackedWrite::new(Vec::new()),
            counts: Vec::new(),
            uncompressed_size: 0,
            dictionary_size: 0,
            rows: 0,
            bounds: Vec::new(),
        }
    }

    pub fn add_dictionary(&mut self, body: &[u8], entries: usize, content: Content) -> Result<()> {
        self.check_size(body)?;
        let page = Page::DictionaryPage {
            buf: self.compressor.compress(body, content)?.into(),
            num_values: self.narrow(entries)?,
            encoding: Encoding::PLAIN,
            is_sorted: false,
        };
        self.dictionary_size = self.write(page, body.len())?.compressed_size;
        Ok(())
    }

    /// With `is_shared_out`, any thread may compress the page.
    pub fn add_data(&mut self, body: &mut Vec<u8>, page: DataPage, is_shared_out: bool) -> Result<()> {
        self.check_size(body)?;
        if !is_shared_out {
            return self.write_data(compress(self.compressor, body, page)?);
        }
        let compressor = self.compressor.clone();
        let body = std::mem::replace(body, Vec::with_capacity(body.capacity()));
        self.compressing.push(body.len(), move || compress(&compressor, &body, page));
        self.write_compressed(self.compressor.queue.threads())
    }

    /// Writes the oldest pages that were shared out, until no more than `left` remain.
    fn write_compressed(&mut self, left: usize) -> Result<()> {
        while self.compressing.len() > left
            && let Some(compressed) = self.compressing.next()
        {
            self.write_data(compressed?)?;
        }
        Ok(())
    }

    fn write_data(&mut self, Compressed { page, body, uncompressed_size }: Compressed) -> Result<()> {
        let DataPage { encoding, rows, statistics, .. } = page;
        let page = Page::DataPage {
            buf: body.into(),
            num_values: self.narrow(rows)?,
            encoding,
            def_level_encoding: Encoding::RLE,
            rep_level_encoding: Encoding::RLE,
            statistics: None,
        };
        let written = self.write(page, uncompressed_size)?;
        self.rows += rows;
        self.offset_index.append_row_count(rows as i64);
        self.offset_index.append_offset_and_size(written.offset as i64, self.narrow(written.compressed_size)?);
        let nulls = statistics.as_ref().and_then(Statistics::null_count_opt).unwrap_or(0) as i64;
        match statistics.as_ref().and_then(|page| page.min_bytes_opt().zip(page.max_bytes_opt())) {
            Some((least, greatest)) => {
                self.column_index.append(false, least.into(), greatest.into(), nulls);
                self.bounds.extend(statistics);
            }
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
            .set_encodings(self.counts.iter().map(|pages| pages.encoding).chain([Encoding::RLE]).collect())
            .set_page_encoding_stats(self.counts)
            .set_num_values(self.rows as i64)
            .set_total_compressed_size(bytes.len() as i64)
            .set_total_uncompressed_size(self.uncompressed_size as i64)
            .set_dictionary_page_offset((self.dictionary_size > 0).then_some(0))
            .set_data_page_offset(self.dictionary_size as i64);
        if let Some(statistics) = statistics {
            metadata = metadata.set_statistics(statistics);
        }
        self.column_index.set_boundary_order(boundary_order(&self.bounds));
        let summary = ColumnCloseResult {
            bytes_written: bytes.len() as u64,
            rows_written: self.rows as u64,
            metadata: metadata.build()?,
            bloom_filter,
            column_index: self.column_index.valid().then(|| self.column_index.build()).transpose()?,
            offset_index: Some(self.offset_index.build()),
        };
        Ok(Chunk { bytes: bytes.into_boxed_slice().into(), summary: Box::new(summary) })
    }

    fn check_size(&self, body: &[u8]) -> Result<()> {
        if body.len() > MAX_BODY_BYTES { Err(self.too_large()) } else { Ok(()) }
    }

    fn narrow<T: TryFrom<usize>>(&self, count: usize) -> Result<T> {
        count.try_into().map_err(|_| self.too_large())
    }

    fn too_large(&self) -> Error {
        let name = self.descriptor.name();
        Message::about("row_group_size", format!("must be smaller, as a page of column {name} is too large")).into()
    }

    fn write(&mut self, page: Page, uncompressed_size: usize) -> Result<PageWriteSpec> {
        self.count(page.page_type(), page.encoding());
        let written =
            SerializedPageWriter::new(&mut self.out).write_page(CompressedPage::new(page, uncompressed_size))?;
        self.uncompressed_size += written.uncompressed_size;
        Ok(written)
    }

    fn count(&mut self, page_type: PageType, encoding: Encoding) {
        match self.counts.iter_mut().find(|pages| (pages.page_type, pages.encoding) == (page_type, encoding)) {
            Some(pages) => pages.count += 1,
            None => self.counts.push(PageEncodingStats { page_type, encoding, count: 1 }),
        }
    }
}

fn compress(compressor: &Compressor, body: &[u8], page: DataPage) -> Result<Compressed> {
    Ok(Compressed { body: compressor.compress(body, page.content)?, uncompressed_size: body.len(), page })
}

/// Goes by the bounds as they are written, since cutting long text can change their order.
fn boundary_order(pages: &[Statistics]) -> BoundaryOrder {
    fn compare<T: PartialOrd>(earlier: &ValueStatistics<T>, later: &ValueStatistics<T>) -> [Option<Ordering>; 2] {
        [earlier.min_opt().partial_cmp(&later.min_opt()), earlier.max_opt().partial_cmp(&later.max_opt())]
    }
    let steps = pages.windows(2).flat_map(|pair| match pair {
        [Statistics::Boolean(earlier), Statistics::Boolean(later)] => compare(earlier, later),
        [Statistics::Int32(earlier), Statistics::Int32(later)] => compare(earlier, later),
        [Statistics::Int64(earlier), Statistics::Int64(later)] => compare(earlier, later),
        [Statistics::Double(earlier), Statistics::Double(later)] => compare(earlier, later),
        [Statistics::ByteArray(earlier), Statistics::ByteArray(later)] => compare(earlier, later),
        _ => [None; 2],
    });
    if steps.clone().all(|step| step.is_some_and(Ordering::is_le)) {
        BoundaryOrder::ASCENDING
    } else if steps.clone().all(|step| step.is_some_and(Ordering::is_ge)) {
        BoundaryOrder::DESCENDING
    } else {
        BoundaryOrder::UNORDERED
    }
}
