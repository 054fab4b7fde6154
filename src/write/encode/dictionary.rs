//! The distinct values of a chunk, and whether listing them pays.

use super::{
    Dictionary,
    bits::width_of,
    value::{Direct, Value},
};

/// Readers hold a whole dictionary in memory.
const MAX_BYTES: usize = 8 << 20;
/// With more distinct values than this share, the compressor finds the repeats for fewer bits than the ids take.
const MAX_DISTINCT_SHARE: f64 = 0.48;
/// A dictionary is quicker to compress and to query, so it wins a near tie.
const FAVOUR: f64 = 1.1;
const SAMPLE_RUNS: usize = 256;
const SAMPLE_RUN: usize = 8;

pub struct Entries<T> {
    /// In order, which compresses better, and gives each page's bounds from its ids alone.
    pub values: Vec<T>,
    /// For each value of the chunk, its place in `values`.
    pub ids: Vec<u32>,
}

pub fn choose<T: Value>(values: &[T], wish: Dictionary, direct: &Direct) -> Option<Entries<T>> {
    let entries = match wish {
        _ if !T::MAY_HAVE_DICTIONARY || values.is_empty() => None,
        Dictionary::Never => None,
        Dictionary::Always => Some(build(values)),
        Dictionary::WhereItPays if hardly_repeats(values) => None,
        Dictionary::WhereItPays => Some(build(values)).filter(|entries| pays(entries, direct)),
    };
    entries.map(sorted)
}

fn pays<T: Value>(entries: &Entries<T>, direct: &Direct) -> bool {
    let share = entries.values.len() as f64 / entries.ids.len() as f64;
    let bytes: usize = entries.values.iter().map(|value| value.plain_bytes()).sum();
    let entry_bits = || T::direct(&entries.values).packed_bits.max(direct.packed_bits);
    share <= MAX_DISTINCT_SHARE
        && bytes <= MAX_BYTES
        && id_bits(entries) + share * entry_bits() <= FAVOUR * direct.packed_bits.max(1.0)
}

/// About how many bits an id takes once compressed: its width, or less where a few ids are common or come in runs.
fn id_bits<T>(entries: &Entries<T>) -> f64 {
    let (ids, mut counts) = (&entries.ids, vec![0u32; entries.values.len()]);
    let step = (ids.len() / (4 * counts.len()).max(1024)).max(1);
    ids.iter().step_by(step).for_each(|&id| counts[id as usize] += 1);
    let total = ids.len().div_ceil(step) as f32;
    let surprise: f32 =
        counts.iter().filter(|&&count| count > 1).map(|&count| count as f32 * (count as f32).log2()).sum();
    let entropy = f64::from(total.log2() - surprise / total);
    let changes = ids.iter().zip(&ids[1..]).filter(|(last, next)| last != next).count();
    let width = f64::from(width_of(counts.len() as u64 - 1));
    width.min(1.15 * entropy + 0.2).min(64.0 * changes as f64 / ids.len() as f64)
}

/// Whether a sample shows that most values are distinct, which saves building a dictionary to find that out.
///
/// If each of `n` values is there twice, a sample of `s` holds about `s * s / (2 * n)` pairs.
fn hardly_repeats<T: Value>(values: &[T]) -> bool {
    let (size, stride) = (SAMPLE_RUNS * SAMPLE_RUN, values.len() / SAMPLE_RUNS);
    if values.len() < 4 * size {
        return false;
    }
    // Runs find values that repeat side by side. The jitter keeps the stride from missing those with a period.
    let start = |run: usize| run * stride + ((run as i64).key() >> 40) as usize % (stride - SAMPLE_RUN);
    let sample: Vec<T> = (0..SAMPLE_RUNS).flat_map(|run| &values[start(run)..][..SAMPLE_RUN]).copied().collect();
    size - build(&sample).values.len() < size * size / (2 * values.len())
}

fn sorted<T: Value>(Entries { values, mut ids }: Entries<T>) -> Entries<T> {
    let mut order: Vec<(T::Rank, u32)> = values.iter().map(|value| value.rank()).zip(0..).collect();
    order.sort_unstable_by_key(|&(rank, _)| rank);
    let mut new_ids = vec![0; values.len()];
    order.iter().zip(0..).for_each(|(&(_, old), new)| new_ids[old as usize] = new);
    ids.iter_mut().for_each(|id| *id = new_ids[*id as usize]);
    Entries { values: order.iter().map(|&(_, old)| values[old as usize]).collect(), ids }
}

/// In order of appearance, through a hash table with open addressing that holds only ids, and so stays in the cache.
fn build<T: Value>(values: &[T]) -> Entries<T> {
    const EMPTY: u32 = u32::MAX;
    let slot_count = (2 * values.len()).next_power_of_two();
    let (mut slots, shift) = (vec![EMPTY; slot_count], 64 - slot_count.ilog2());
    let (mut distinct, mut keys): (Vec<T>, Vec<u64>) = (Vec::new(), Vec::new());
    let id_of = |&value: &T| {
        let key = value.key();
        let mut at = (key >> shift) as usize;
        loop {
            match slots[at] {
                EMPTY => break,
                id if keys[id as usize] == key && value.is_same(distinct[id as usize]) => return id,
                _ => at = (at + 1) & (slot_count - 1),
            }
        }
        slots[at] = keys.len() as u32;
        keys.push(key);
        distinct.push(value);
        slots[at]
    };
    let ids = values.iter().map(id_of).collect();
    Entries { values: distinct, ids }
}
