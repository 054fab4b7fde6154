//! The distinct values of a chunk, and whether listing them pays.

use super::{
    Dictionary,
    bits::width_of,
    value::{Value, tune},
};

/// Readers hold a whole dictionary in memory.
const MAX_BYTES: usize = 8 << 20;
const SAMPLE_RUNS: usize = 256;
const SAMPLE_RUN: usize = 8;

pub struct Entries<T> {
    pub values: Vec<T>,
    /// For each value of the chunk, its place in `values`.
    pub ids: Vec<u32>,
}

/// `direct_bits` is what a value takes with no dictionary.
pub fn choose<T: Value>(values: &[T], wish: Dictionary, direct_bits: f64) -> Option<Entries<T>> {
    match wish {
        _ if !T::MAY_HAVE_DICTIONARY || values.is_empty() => None,
        Dictionary::Never => None,
        Dictionary::Always => Some(build(values)),
        Dictionary::WhereItPays if hardly_repeats(values) => None,
        Dictionary::WhereItPays => Some(build(values)).filter(|entries| pays(entries, direct_bits)),
    }
}

fn pays<T: Value>(entries: &Entries<T>, direct_bits: f64) -> bool {
    let (distinct, count) = (entries.values.len() as f64, entries.ids.len() as f64);
    let bytes: usize = entries.values.iter().map(|value| value.plain_bytes()).sum();
    let entry_bits = T::direct_encoding(&entries.values).1.max(direct_bits) * tune("ENTRY", 1.1);
    let id_bits = f64::from(width_of(entries.values.len() as u64 - 1));
    bytes <= MAX_BYTES && distinct * entry_bits + count * id_bits <= count * direct_bits.max(1.0) * tune("FAVOUR", 1.0)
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
    size - build(&sample).values.len() < (size * size) / (4 * values.len())
}

/// A hash table with open addressing, made for one job: `std`'s takes three times as long over these keys.
fn build<T: Value>(values: &[T]) -> Entries<T> {
    let mut table = Table::with_slots(1024);
    let mut distinct: Vec<T> = Vec::new();
    let id_of = |&value: &T| {
        let key = value.key();
        let mut at = table.home(key);
        loop {
            match table.slots[at] {
                Slot { id: EMPTY, .. } => break,
                slot if slot.key == key && value.is_same(distinct[slot.id as usize]) => return slot.id,
                _ => at = (at + 1) & (table.slots.len() - 1),
            }
        }
        let id = distinct.len() as u32;
        distinct.push(value);
        table.slots[at] = Slot { key, id };
        if 4 * distinct.len() > table.slots.len() {
            table.grow();
        }
        id
    };
    let ids = values.iter().map(id_of).collect();
    Entries { values: distinct, ids }
}

const EMPTY: u32 = u32::MAX;

#[derive(Clone, Copy)]
#[repr(Rust, packed(4))]
struct Slot {
    key: u64,
    id: u32,
}

struct Table {
    slots: Vec<Slot>,
    shift: u32,
}

impl Table {
    fn with_slots(count: usize) -> Self {
        Self { slots: vec![Slot { key: 0, id: EMPTY }; count], shift: 64 - count.ilog2() }
    }

    fn home(&self, key: u64) -> usize {
        (key >> self.shift) as usize
    }

    #[cold]
    fn grow(&mut self) {
        let old = std::mem::replace(self, Self::with_slots(4 * self.slots.len()));
        for slot in old.slots.into_iter().filter(|slot| slot.id != EMPTY) {
            let mut at = self.home(slot.key);
            while self.slots[at].id != EMPTY {
                at = (at + 1) & (self.slots.len() - 1);
            }
            self.slots[at] = slot;
        }
    }
}
