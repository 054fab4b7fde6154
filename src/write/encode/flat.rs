//! A flat column as pages.

use arrow_buffer::NullBuffer;
use parquet::{basic::Encoding, bloom_filter::Sbbf, schema::types::ColumnDescPtr};

use super::{
    BLOOM_FALSE_POSITIVES, Chunk, Compressor, Style,
    bits::{put_hybrid, put_levels, width_of},
    bounds::Bounded,
    dictionary,
    pages::{DataPage, Pages},
    value::Value,
};
use crate::error::Result;

/// zstd sizes its tables by the page. Just under 512 KiB they still fit a cache, for 2% in size against 1 MiB.
const PAGE_BYTES: usize = 500_000;
/// Long text repeats itself over longer distances, so a large chunk gets larger pages.
const MAX_PAGE_BYTES: usize = 2_000_000;
/// Past this, one thread would keep the others waiting.
const LARGE_CHUNK_BYTES: usize = 8 * PAGE_BYTES;
const PAGE_ROWS: usize = 1 << 16;

pub struct Flat<'a> {
    pub descriptor: ColumnDescPtr,
    pub rows: usize,
    pub nulls: Option<NullBuffer>,
    pub style: Style,
    pub compressor: &'a Compressor,
}

impl Flat<'_> {
    /// `values` are those that are not NULL.
    pub fn encode<T: Value + Bounded>(self, values: Vec<T>) -> Result<Chunk> {
        let direct = T::direct(&values);
        let entries = dictionary::choose(&values, self.style.dictionary, &direct);
        let mut pages = Pages::new(self.descriptor.clone(), self.compressor);
        let mut body = Vec::new();
        let mut size = 0;
        if let Some(entries) = &entries {
            T::put(&entries.values, Encoding::PLAIN, &mut body);
            pages.add_dictionary(&body, entries.values.len())?;
        } else {
            let plain_bytes: usize = values.iter().map(|value| value.plain_bytes()).sum();
            size = (plain_bytes as f64 * direct.share_of_plain) as usize;
        }
        let page_bytes = (size / 8).clamp(PAGE_BYTES, MAX_PAGE_BYTES);
        let page_count = self.rows.div_ceil(PAGE_ROWS).max(size.div_ceil(page_bytes));
        let page_rows = self.rows.div_ceil(page_count.max(1)).max(1);
        let (mut first_value, mut extremes, mut is_bounded) = (0, Vec::new(), true);
        for first_row in (0..self.rows).step_by(page_rows) {
            let rows = page_rows.min(self.rows - first_row);
            let nulls = self.nulls.as_ref().map(|nulls| nulls.slice(first_row, rows));
            let null_count = nulls.as_ref().map_or(0, NullBuffer::null_count);
            let range = first_value..first_value + rows - null_count;
            first_value = range.end;

            body.clear();
            put_levels(rows, nulls.as_ref(), &mut body);
            let (encoding, bounds) = match &entries {
                Some(entries) => {
                    (Encoding::RLE_DICTIONARY, put_ids(&entries.values, &entries.ids[range.clone()], &mut body))
                }
                None => {
                    let encoding = if range.is_empty() { Encoding::PLAIN } else { direct.encoding };
                    T::put(&values[range.clone()], encoding, &mut body);
                    (encoding, T::bounds(&values[range.clone()]))
                }
            };
            extremes.extend(bounds.into_iter().flat_map(<[T; 2]>::from));
            is_bounded &= bounds.is_some() || range.is_empty();
            let statistics = (!self.style.is_blob).then(|| T::statistics(bounds, null_count as u64));
            pages.add_data(&mut body, DataPage { encoding, rows, statistics }, size > LARGE_CHUNK_BYTES)?;
        }
        let bounds = T::bounds(&extremes).filter(|_| is_bounded);
        let statistics = (!self.style.is_blob).then(|| T::statistics(bounds, (self.rows - values.len()) as u64));
        let distinct = entries.as_ref().map_or(&values, |entries| &entries.values);
        pages.finish(statistics, self.style.has_bloom_filter.then(|| bloom_filter(distinct)).transpose()?)
    }
}

/// Writes a page of ids into a sorted dictionary, and returns the bounds of their values.
fn put_ids<T: Bounded>(dictionary: &[T], ids: &[u32], body: &mut Vec<u8>) -> Option<(T, T)> {
    let (least, greatest) = (ids.iter().copied().min(), ids.iter().copied().max());
    let width = width_of(greatest.unwrap_or(0).max(1).into());
    body.push(width as u8);
    put_hybrid(ids, width, body);
    T::bounds(&[dictionary[least? as usize], dictionary[greatest? as usize]])
}

fn bloom_filter<T: Value>(values: &[T]) -> Result<Sbbf> {
    let mut filter = Sbbf::new_with_ndv_fpp(values.len().max(1) as u64, BLOOM_FALSE_POSITIVES)?;
    values.iter().for_each(|value| value.add_to(&mut filter));
    Ok(filter)
}
