//! A flat column as pages.

use arrow_buffer::NullBuffer;
use parquet::{basic::Encoding, bloom_filter::Sbbf, schema::types::ColumnDescPtr};

use super::{
    BLOOM_FALSE_POSITIVES, Chunk, Compressor, Style,
    bits::{put_hybrid, put_levels, width_of},
    bounds::Bounded,
    dictionary::{self, Entries},
    pages::Pages,
    value::{Value, tune},
};
use crate::error::Result;

const PAGE_BYTES: usize = 1 << 20;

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
        let (direct_encoding, direct_bits) = T::direct_encoding(&values);
        let entries = dictionary::choose(&values, self.style.dictionary, direct_bits);
        let mut pages = Pages::new(self.descriptor.clone(), self.compressor);
        let mut body = Vec::new();
        let (encoding, size) = match &entries {
            Some(entries) => {
                T::put(&entries.values, Encoding::PLAIN, &mut body);
                pages.add_dictionary(&body, entries.values.len())?;
                (Encoding::RLE_DICTIONARY, 2 * values.len())
            }
            None if values.is_empty() => (Encoding::PLAIN, 0),
            None => (direct_encoding, values.iter().map(|value| value.plain_bytes()).sum()),
        };
        let page_count = size.div_ceil(tune("PAGE_BYTES", PAGE_BYTES as f64) as usize).max(self.rows.div_ceil(tune(
            "PAGE_ROWS",
            65536.0,
        )
            as usize));
        let page_rows = self.rows.div_ceil(page_count.max(1)).max(1);
        let (mut first_value, mut extremes, mut is_bounded) = (0, Vec::new(), true);
        for first_row in (0..self.rows).step_by(page_rows) {
            let rows = page_rows.min(self.rows - first_row);
            let nulls = self.nulls.as_ref().map(|nulls| nulls.slice(first_row, rows));
            let null_count = nulls.as_ref().map_or(0, NullBuffer::null_count);
            let range = first_value..first_value + rows - null_count;
            first_value = range.end;

            body.clear();
            put_levels(
                rows,
                range.len(),
                || nulls.unwrap_or_else(|| NullBuffer::new_valid(rows)).into_inner(),
                &mut body,
            );
            let bounds = match &entries {
                Some(entries) => put_ids(entries, &entries.ids[range.clone()], &mut body),
                None => {
                    T::put(
                        &values[range.clone()],
                        if range.is_empty() { Encoding::PLAIN } else { encoding },
                        &mut body,
                    );
                    T::bounds(&values[range.clone()])
                }
            };
            extremes.extend(bounds.into_iter().flat_map(<[T; 2]>::from));
            is_bounded &= bounds.is_some() || range.is_empty();
            let statistics = (!self.style.is_blob).then(|| T::statistics(bounds, null_count as u64));
            let encoding = if range.is_empty() && entries.is_none() { Encoding::PLAIN } else { encoding };
            pages.add_data(&body, encoding, rows, statistics)?;
        }
        let bounds = T::bounds(&extremes).filter(|_| is_bounded);
        let statistics = (!self.style.is_blob).then(|| T::statistics(bounds, (self.rows - values.len()) as u64));
        let distinct = entries.as_ref().map_or(&values, |entries| &entries.values);
        pages.finish(statistics, self.style.has_bloom_filter.then(|| bloom_filter(distinct)).transpose()?)
    }
}

/// Writes a page of ids, and returns the bounds of their values.
fn put_ids<T: Bounded>(entries: &Entries<T>, ids: &[u32], body: &mut Vec<u8>) -> Option<(T, T)> {
    let width = width_of(ids.iter().fold(1, |all, id| all | id).into());
    body.push(width as u8);
    put_hybrid(ids, width, body);
    if ids.len() == entries.ids.len() {
        return T::bounds(&entries.values);
    }
    let mut is_used = vec![false; entries.values.len()];
    ids.iter().for_each(|&id| is_used[id as usize] = true);
    T::bounds(
        &entries.values.iter().zip(is_used).filter_map(|(&value, used)| used.then_some(value)).collect::<Vec<_>>(),
    )
}

fn bloom_filter<T: Value>(values: &[T]) -> Result<Sbbf> {
    let mut filter = Sbbf::new_with_ndv_fpp(values.len().max(1) as u64, BLOOM_FALSE_POSITIVES)?;
    values.iter().for_each(|value| value.add_to(&mut filter));
    Ok(filter)
}
