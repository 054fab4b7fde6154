//! The order of rows in memory.
//!
//! Comparing keys where they lie would miss the cache at every step. So each row becomes one integer, the first bytes
//! in which keys differ and then the row's number, and integers are sorted. Rows that tie are sorted again on their
//! next bytes. Every step is stable.

use std::sync::Arc;

use arrow_row::Rows;

use crate::{error::Result, runtime::Workers};

/// Fewer rows are not worth a thread.
const MIN_SHARE: usize = 1 << 14;
/// One key in so many shows where to divide the merge evenly.
const SAMPLE_STEP: usize = 512;

/// The row numbers in sorted order, or `None` where the rows are in order already.
pub fn of(keys: Rows, workers: &Workers) -> Result<Option<Vec<u32>>> {
    if keys.iter().is_sorted() {
        return Ok(None);
    }
    let depth = shared_prefix(&keys, 0..keys.num_rows(), 0);
    let is_short = keys.lengths().all(|len| len <= depth + u64::KEY_BYTES);
    if is_short { sort::<u64>(keys, depth, workers) } else { sort::<u128>(keys, depth, workers) }.map(Some)
}

/// Some bytes of a key, above a 32-bit row number.
trait Entry: Copy + Ord + Send + Sync + 'static {
    const KEY_BYTES: usize = size_of::<Self>() - 4;

    /// No key is a prefix of another, so the zeros that pad a short one decide nothing.
    fn new(keys: &Rows, row: usize, depth: usize) -> Self;
    fn key(&self) -> Self;
    fn row_number(&self) -> u32;

    fn row(&self) -> usize {
        self.row_number() as usize
    }
}

macro_rules! entry {
    ($integer:ty) => {
        impl Entry for $integer {
            fn new(keys: &Rows, row: usize, depth: usize) -> Self {
                let key = keys.row(row).data().get(depth..).unwrap_or_default();
                let bytes =
                    std::array::from_fn(|at| key.get(at).copied().filter(|_| at < Self::KEY_BYTES).unwrap_or(0));
                Self::from_be_bytes(bytes) | row as Self
            }

            fn key(&self) -> Self {
                self >> 32
            }

            #[expect(clippy::cast_possible_truncation, reason = "the key above it is to be cut off")]
            fn row_number(&self) -> u32 {
                *self as u32
            }
        }
    };
}

entry!(u64);
entry!(u128);

fn sort<E: Entry>(keys: Rows, depth: usize, workers: &Workers) -> Result<Vec<u32>> {
    let count = keys.num_rows();
    let keys = Arc::new(keys);
    let share = count.div_ceil(workers.threads()).max(MIN_SHARE);
    let shared_keys = keys.clone();
    let shares = workers.map((0..count).step_by(share), move |first| {
        let rows = first..count.min(first + share);
        let mut entries: Vec<E> = rows.map(|row| E::new(&shared_keys, row, depth)).collect();
        // Leaving the row number out of it makes few distinct keys quick.
        entries.sort_by_key(E::key);
        Ok(entries)
    })?;
    // Each thread then merges one range of keys out of all the shares. Rows that tie fall in the same range.
    let shares = Arc::new(shares);
    let mut sample: Vec<E> = shares.iter().flat_map(|share| share.iter().step_by(SAMPLE_STEP).map(E::key)).collect();
    sample.sort_unstable();
    let starts: Vec<E> = sample.iter().copied().step_by(sample.len().div_ceil(shares.len())).collect();
    let ranges: Vec<_> = starts.iter().enumerate().map(|(at, &start)| (start, starts.get(at + 1).copied())).collect();
    let merged = workers.map(ranges, move |(start, end)| {
        let mut entries = Vec::new();
        for share in shares.iter() {
            let place_of = |key| share.partition_point(|entry| entry.key() < key);
            entries.extend_from_slice(&share[place_of(start)..end.map_or(share.len(), place_of)]);
        }
        // The standard stable sort finds the sorted parts and merges them.
        entries.sort();
        break_ties(&keys, &mut entries, depth + E::KEY_BYTES);
        Ok(entries.iter().map(E::row_number).collect::<Vec<_>>())
    })?;
    Ok(merged.concat())
}

/// How many bytes all these keys start with, given that they share `depth`.
fn shared_prefix(keys: &Rows, mut rows: impl Iterator<Item = usize>, depth: usize) -> usize {
    let rest = |row| keys.row(row).data().get(depth..).unwrap_or_default();
    let mut shared = rows.next().map_or(&[][..], rest);
    while !shared.is_empty()
        && let Some(key) = rows.next().map(rest)
    {
        shared = &shared[..shared.iter().zip(key).take_while(|(ours, theirs)| ours == theirs).count()];
    }
    depth + shared.len()
}

fn break_ties<E: Entry>(keys: &Rows, entries: &mut [E], depth: usize) {
    let mut unsettled = vec![(entries, depth)];
    while let Some((entries, depth)) = unsettled.pop() {
        for tie in entries.chunk_by_mut(|left, right| left.key() == right.key()) {
            if tie.len() > 1 && keys.row_len(tie[0].row()) > depth {
                let depth = shared_prefix(keys, tie.iter().map(E::row), depth);
                tie.iter_mut().for_each(|tied| *tied = E::new(keys, tied.row(), depth));
                tie.sort_unstable();
                unsettled.push((tie, depth + E::KEY_BYTES));
            }
        }
    }
}
