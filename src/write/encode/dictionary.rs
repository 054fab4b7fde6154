//! The distinct values of a chunk, and whether listing them pays.

use std::{
    hint::{black_box, select_unpredictable},
    ops::Range,
};

use super::{
    Dictionary,
    bits::width_of,
    bounds::Bounded,
    entropy::bits_a_symbol,
    value::{Direct, Value},
};
use crate::write::ParquetVersion;

/// Readers hold a whole dictionary in memory.
const MAX_BYTES: usize = 8 << 20;
/// With more distinct values than this share, the compressor finds the repeats for fewer bits than the ids take.
const MAX_DISTINCT_SHARE: f64 = 0.48;
/// A dictionary is quicker to compress and to query, so it wins a near tie.
const FAVOUR: f64 = 1.1;
/// Ids store a run of this length in a few bytes.
const LONG_RUN: usize = 64;
const SAMPLE_RUNS: usize = 256;
const SAMPLE_RUN: usize = 8;
const SAMPLE: usize = SAMPLE_RUNS * SAMPLE_RUN;

pub struct Entries<T> {
    pub values: Vec<T>,
    /// For each value of the chunk, its place in `values`.
    pub ids: Vec<u32>,
    /// Whether many ids are the same as the one before.
    pub has_short_runs: bool,
}

impl<T: Bounded> Entries<T> {
    /// The bounds of the values in `range` of the chunk.
    pub fn bounds(&self, range: Range<usize>) -> Option<(T, T)> {
        if range.len() == self.ids.len() {
            return T::bounds(&self.values);
        }
        let mut is_used = vec![false; self.values.len()];
        self.ids[range].iter().for_each(|&id| is_used[id as usize] = true);
        let used = self.values.iter().zip(is_used).filter_map(|(&value, is_used)| is_used.then_some(value));
        T::bounds(&used.collect::<Vec<_>>())
    }
}

pub fn choose<T: Value>(
    values: &[T],
    wish: Dictionary,
    direct: &Direct,
    version: ParquetVersion,
) -> Option<Entries<T>> {
    let is_forced = wish == Dictionary::Always;
    if !T::MAY_HAVE_DICTIONARY || values.is_empty() || wish == Dictionary::Never {
        return None;
    }
    let repeats = repeats_in_sample(values);
    // If each of `n` values is there twice, a sample of `s` holds about `s * s / (2 * n)` pairs.
    if !is_forced && repeats.is_some_and(|repeats| repeats < SAMPLE * SAMPLE / (2 * values.len())) {
        return None;
    }
    let dense = T::dense_dictionary(values);
    let is_in_order = dense.is_some();
    let (distinct, ids) = dense.unwrap_or_else(|| build(values, repeats.is_none_or(|repeats| repeats > SAMPLE / 2)));
    let runs = 1 + ids.iter().zip(&ids[1..]).filter(|(last, next)| last != next).count();
    let share = distinct.len() as f64 / ids.len() as f64;
    // Where each value comes in one short run, the compressor finds the repeats, and ids would only add to that.
    let is_grouped = 2 * runs < 3 * distinct.len() && ids.len() < LONG_RUN * runs && distinct.len() > 256;
    let pays = || {
        let entry_bits = T::direct(&distinct, version).packed_bits.max(direct.packed_bits) as f64;
        let bits_left = FAVOUR * direct.packed_bits.max(1) as f64 - share * entry_bits;
        f64::from(width_of(distinct.len() as u64 - 1)) <= bits_left || id_bits(&ids, distinct.len(), runs) <= bits_left
    };
    let fits = || distinct.iter().map(|value| value.plain_bytes()).sum::<usize>() <= MAX_BYTES;
    if !(is_forced || share <= MAX_DISTINCT_SHARE && !is_grouped && fits() && pays()) {
        return None;
    }
    let has_short_runs = 4 * runs < 3 * ids.len();
    // In order of appearance, frequent values get small ids. That is worth more, unless the entries weigh much.
    let gains_by_order = T::GAINS_BY_ORDER || distinct.len() > (ids.len() / 32).max(256);
    let (values, ids) = if gains_by_order && !is_in_order { sorted(&distinct, ids) } else { (distinct, ids) };
    Some(Entries { values, ids, has_short_runs })
}

/// About how many bits an id takes once compressed, where a few ids are common or come in runs.
fn id_bits(ids: &[u32], distinct: usize, runs: usize) -> f64 {
    let mut counts = vec![0u32; distinct];
    let step = (ids.len() / (4 * distinct).max(1024)).max(1);
    ids.iter().step_by(step).for_each(|&id| counts[id as usize] += 1);
    (1.15 * bits_a_symbol(&counts) + 0.2).min(64.0 * (runs - 1) as f64 / ids.len() as f64)
}

/// How many values in a sample repeat an earlier one. `None` where the values are too few to be worth a sample.
fn repeats_in_sample<T: Value>(values: &[T]) -> Option<usize> {
    let stride = values.len() / SAMPLE_RUNS;
    if values.len() < 4 * SAMPLE {
        return None;
    }
    // Runs find values that repeat side by side. The jitter keeps the stride from missing those with a period.
    let start = |run: usize| run * stride + ((run as i64).key() >> 40) as usize % (stride - SAMPLE_RUN);
    let sample: Vec<T> = (0..SAMPLE_RUNS).flat_map(|run| &values[start(run)..][..SAMPLE_RUN]).copied().collect();
    Some(SAMPLE - build(&sample, false).0.len())
}

fn sorted<T: Value>(values: &[T], mut ids: Vec<u32>) -> (Vec<T>, Vec<u32>) {
    let mut order: Vec<(i32, u32)> = values.iter().map(|value| value.rough_rank()).zip(0..).collect();
    radsort::sort_by_key(&mut order, |&(rough_rank, _)| rough_rank);
    for tied in order.chunk_by_mut(|one, next| one.0 == next.0).filter(|tied| tied.len() > 1) {
        tied.sort_unstable_by_key(|&(_, old)| values[old as usize].rank());
    }
    let mut new_ids = vec![0; values.len()];
    order.iter().zip(0..).for_each(|(&(_, old), new)| new_ids[old as usize] = new);
    ids.iter_mut().for_each(|id| *id = new_ids[*id as usize]);
    (order.iter().map(|&(_, old)| values[old as usize]).collect(), ids)
}

/// The distinct values in order of appearance, and each value's place among them.
///
/// The hash table has open addressing and holds only ids, and so stays in the cache. Unless most values are repeats,
/// the processor cannot predict which are, so then only a collision takes a branch.
#[expect(clippy::cast_possible_truncation, reason = "a row group has fewer than 2^31 rows")]
fn build<T: Value>(values: &[T], mostly_repeats: bool) -> (Vec<T>, Vec<u32>) {
    // Entries count from 1, and 0 marks an empty slot.
    let slot_count = (2 * values.len()).next_power_of_two();
    let mut slots = vec![0u32; slot_count];
    let shift = 64 - slot_count.ilog2();
    let mut entries: Vec<(u64, T)> = Vec::with_capacity(values.len() + 1);
    entries.extend(values.first().map(|&any| (0, any)));
    let mut ids = vec![0; values.len()];
    for (row, &value) in values.iter().enumerate() {
        let key = value.key();
        let holds_value = |entry: u32| entries[entry as usize].0 == key && value.is_same(entries[entry as usize].1);
        let mut at = (key >> shift) as usize;
        let mut entry = slots[at];
        if !(mostly_repeats && entry != 0 && holds_value(entry)) {
            // `black_box` keeps the compiler from making a branch of each half.
            while black_box((entry != 0) & !holds_value(entry)) {
                at = (at + 1) & (slot_count - 1);
                entry = slots[at];
            }
            let is_new = entry == 0;
            let count = entries.len();
            entry = select_unpredictable(is_new, count as u32, entry);
            slots[at] = entry;
            entries.push((key, value));
            entries.truncate(count + usize::from(is_new));
        }
        ids[row] = entry - 1;
    }
    (entries.into_iter().skip(1).map(|(_, value)| value).collect(), ids)
}
