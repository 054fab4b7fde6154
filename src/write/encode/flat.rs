//! A flat column as pages.

use arrow_buffer::NullBuffer;
use parquet::{basic::Encoding, bloom_filter::Sbbf, schema::types::ColumnDescPtr};

use super::{
    BLOOM_FALSE_POSITIVES, Chunk, Encoder, Style,
    bits::{put_hybrid, put_levels, width_of},
    bounds::Bounded,
    dictionary::{self, Entries},
    effort::Content,
    pages::{DataPage, Pages},
    value::Value,
};
use crate::error::Result;

/// Text repeats itself over long distances: pages of 500 KB make it up to 8% larger.
const PAGE_BYTES: usize = 4_000_000;
/// On cells of this many bytes, the next harder search takes longer and gains nothing.
const LONG_CELL: usize = 1024;
const PAGE_ROWS: usize = 1 << 16;

pub struct Flat<'a> {
    pub descriptor: ColumnDescPtr,
    pub rows: usize,
    pub nulls: Option<NullBuffer>,
    pub style: Style,
    pub is_dominant: bool,
    pub encoder: &'a Encoder,
}

impl Flat<'_> {
    /// `values` are those that are not NULL.
    pub fn encode<T: Value + Bounded>(self, values: Vec<T>) -> Result<Chunk> {
        let direct = T::direct(&values, self.encoder.version);
        let entries = dictionary::choose(&values, self.style.dictionary, &direct, self.encoder.version);
        let mut pages = Pages::new(self.descriptor.clone(), &self.encoder.compressor);
        let mut body = Vec::new();
        let mut size = 0;
        if let Some(entries) = &entries {
            T::put(&entries.values, Encoding::PLAIN, &mut body);
            let content = if T::CONTENT == Content::Doubles { Content::SortedDoubles } else { T::CONTENT };
            pages.add_dictionary(&body, entries.values.len(), content)?;
        } else {
            let plain_bytes: usize = values.iter().map(|value| value.plain_bytes()).sum();
            size = plain_bytes * direct.percent_of_plain / 100;
        }
        let is_dominant_text = self.is_dominant && direct.content == Content::Text && size < LONG_CELL * values.len();
        let direct_content = if is_dominant_text { Content::DominantText } else { direct.content };
        let page_rows = self.page_rows(size);
        body.reserve(size / self.rows.div_ceil(page_rows).max(1) + page_rows / 4);
        let mut first_value = 0;
        let mut extremes = Vec::new();
        let mut is_bounded = true;
        for first_row in (0..self.rows).step_by(page_rows) {
            let rows = page_rows.min(self.rows - first_row);
            let nulls = self.nulls.as_ref().map(|nulls| nulls.slice(first_row, rows));
            let null_count = nulls.as_ref().map_or(0, NullBuffer::null_count);
            let range = first_value..first_value + rows - null_count;
            first_value = range.end;

            body.clear();
            put_levels(rows, nulls.as_ref(), &mut body);
            let (encoding, content, bounds) = match &entries {
                Some(entries) => {
                    let width = self.id_width(entries);
                    body.push(width);
                    put_hybrid(&entries.ids[range.clone()], width, &mut body);
                    (Encoding::RLE_DICTIONARY, Content::Integers, entries.bounds(range.clone()))
                }
                None => {
                    let encoding = if range.is_empty() { Encoding::PLAIN } else { direct.encoding };
                    T::put(&values[range.clone()], encoding, &mut body);
                    (encoding, direct_content, T::bounds(&values[range.clone()]))
                }
            };
            extremes.extend(bounds.into_iter().flat_map(<[T; 2]>::from));
            is_bounded &= bounds.is_some() || range.is_empty();
            let statistics = (!self.style.is_blob).then(|| T::statistics(bounds, null_count as u64));
            pages.add_data(&mut body, DataPage { encoding, content, rows, statistics }, size > PAGE_BYTES)?;
        }
        let bounds = T::bounds(&extremes).filter(|_| is_bounded);
        let statistics = (!self.style.is_blob).then(|| T::statistics(bounds, (self.rows - values.len()) as u64));
        let distinct = entries.as_ref().map_or(&values, |entries| &entries.values);
        pages.finish(statistics, self.style.has_bloom_filter.then(|| bloom_filter(distinct)).transpose()?)
    }

    /// Cuts a chunk of `size` encoded bytes evenly.
    fn page_rows(&self, size: usize) -> usize {
        let page_count = self.rows.div_ceil(PAGE_ROWS).max(size.div_ceil(PAGE_BYTES));
        self.rows.div_ceil(page_count.max(1)).max(1)
    }

    fn id_width<T>(&self, entries: &Entries<T>) -> u8 {
        let width = width_of(entries.values.len() as u64 - 1).max(1);
        // A compressor sees bytes, so it finds frequent and repeated ids only where they keep to the bytes' borders.
        let is_aligned = self.encoder.compressor.codec().codes_entropy() && (width <= 8 || entries.has_short_runs);
        if is_aligned { width.next_power_of_two() } else { width }
    }
}

fn bloom_filter<T: Value>(values: &[T]) -> Result<Sbbf> {
    let mut filter = Sbbf::new_with_ndv_fpp(values.len().max(1) as u64, BLOOM_FALSE_POSITIVES)?;
    values.iter().for_each(|value| value.add_to(&mut filter));
    Ok(filter)
}
