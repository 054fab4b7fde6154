//! The order of rows in memory.
//!
//! Comparing keys where they lie would miss the cache at every step. So each row becomes one integer, twelve bytes of
//! its key and then its number, and integers are sorted. Rows that tie are sorted again on the next twelve bytes.
//! The row number breaks the last tie, which makes the sort stable.

use std::sync::Arc;

use arrow_row::Rows;

use crate::{error::Result, runtime::Workers};

const DIGIT_BYTES: usize = 12;
/// Fewer rows are not worth a thread.
const MIN_SHARE: usize = 1 << 14;

/// The row numbers in sorted order, or `None` where the rows are in order already.
pub fn of(keys: Rows, workers: &Workers) -> Result<Option<Vec<u32>>> {
    if keys.iter().is_sorted() {
        return Ok(None);
    }
    let (count, keys) = (keys.num_rows(), Arc::new(keys));
    let depth = shared_prefix(&keys, 0..count, 0);
    let share = count.div_ceil(workers.threads()).max(MIN_SHARE);
    let shared_keys = keys.clone();
    let shares = workers.map((0..count).step_by(share), move |first| {
        let rows = first..count.min(first + share);
        let mut entries: Vec<u128> = rows.map(|row| entry(&shared_keys, row, depth)).collect();
        entries.sort_unstable();
        Ok(entries)
    })?;
    let mut entries = shares.into_iter().reduce(|mut all, share| {
        all.extend(share);
        all
    });
    let entries = entries.get_or_insert_default();
    // The standard stable sort finds the sorted shares and merges them.
    entries.sort();
    break_ties(&keys, entries, depth + DIGIT_BYTES);
    Ok(Some(entries.iter().map(|&entry| entry as u32).collect()))
}

fn row_of(entry: u128) -> usize {
    entry as u32 as usize
}

/// No key is a prefix of another, so the zeros that pad a short one decide nothing.
fn entry(keys: &Rows, row: usize, depth: usize) -> u128 {
    let key = keys.row(row).data().get(depth..).unwrap_or_default();
    let mut bytes = [0; 16];
    let len = key.len().min(DIGIT_BYTES);
    bytes[..len].copy_from_slice(&key[..len]);
    u128::from_be_bytes(bytes) | row as u128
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

fn break_ties(keys: &Rows, entries: &mut [u128], depth: usize) {
    let mut unsettled = vec![(entries, depth)];
    while let Some((entries, depth)) = unsettled.pop() {
        for tie in entries.chunk_by_mut(|left, right| left >> 32 == right >> 32) {
            if tie.len() > 1 && keys.row_len(row_of(tie[0])) > depth {
                let depth = shared_prefix(keys, tie.iter().copied().map(row_of), depth);
                tie.iter_mut().for_each(|tied| *tied = entry(keys, row_of(*tied), depth));
                tie.sort_unstable();
                unsettled.push((tie, depth + DIGIT_BYTES));
            }
        }
    }
}
