//! The external sort against a plain stable one.

use std::sync::Arc;

use arrow_array::{ArrayRef, BooleanArray, Float64Array, Int32Array, Int64Array, RecordBatch, StringArray};
use fastrand::Rng;
use tsv_strict::{runtime::batch_bytes, sort::Sorter};

use crate::{
    harness::{Call, MemoryHost, columns_of},
    random::pick,
    twin::sort::sorted,
};

const DOUBLES: [f64; 9] = [0.0, -0.0, 1.5, -1.5, 5e-324, f64::INFINITY, f64::NEG_INFINITY, f64::NAN, -f64::NAN];
/// Keys are compared twelve bytes at a time, so these tie for one step or several.
const PIECES: [&str; 7] = ["", "a", "B", "\0", "é", "twelve bytes", "a prefix that is longer than thirty-two bytes"];

fn table(rng: &mut Rng, rows: usize) -> RecordBatch {
    fn column<T>(rng: &mut Rng, rows: usize, value: impl Fn(&mut Rng) -> T) -> Vec<Option<T>> {
        (0..rows).map(|_| (rng.u8(..10) > 0).then(|| value(rng))).collect()
    }
    let text = |rng: &mut Rng| (0..3).map(|_| pick(rng, &PIECES)).collect::<String>();
    let columns: [ArrayRef; 5] = [
        Arc::new(Int32Array::from_iter_values(0..rows.try_into().unwrap())),
        Arc::new(BooleanArray::from(column(rng, rows, Rng::bool))),
        Arc::new(Int64Array::from(column(rng, rows, |rng| rng.i64(..) >> rng.u8(..64)))),
        Arc::new(Float64Array::from(column(rng, rows, |rng| pick(rng, &DOUBLES)))),
        Arc::new(StringArray::from(column(rng, rows, text))),
    ];
    RecordBatch::try_from_iter(["row", "flag", "whole", "number", "text"].into_iter().zip(columns)).unwrap()
}

/// Says whether the sort spilled.
fn check(seed: usize, rows: usize, memory: usize, most_batch_rows: usize) -> bool {
    let mut rng = Rng::with_seed(seed as u64);
    let table = table(&mut rng, rows);
    let host = MemoryHost::default();
    let key = pick(&mut rng, &[&[0][..], &[1], &[2], &[3], &[4], &[1, 3], &[4, 2], &[3, 1, 4]]);
    let resources = host.resources(rng.usize(1..=4), memory, 1);

    let mut sorter = Sorter::new(key, &resources);
    let mut first = 0;
    while first < rows {
        let len = rng.usize(..=most_batch_rows).min(rows - first);
        sorter.push(&host, table.slice(first, len)).unwrap();
        first += len;
    }
    let mut output = sorter.finish(&host).unwrap();
    let batches: Vec<_> = std::iter::from_fn(|| output.next(&host).unwrap()).collect();

    let schema = table.schema();
    assert!(columns_of(&schema, &batches) == sorted(&columns_of(&schema, &[table]), key), "seed {seed}");
    host.calls().contains_key(&Call::ReadSpill)
}

#[test]
fn a_sort_in_memory_is_stable() {
    for seed in 0..100 {
        assert!(!check(seed, 5 * seed, 1 << 30, 100));
    }
}

#[test]
fn a_sort_that_is_shared_among_threads_is_stable() {
    // With enough text to be joined several times as it comes.
    for seed in 0..4 {
        assert!(!check(seed, 100_000, 1 << 30, 5000));
    }
}

#[test]
fn a_merge_of_a_few_runs_is_stable() {
    for seed in 0..24 {
        assert!(check(seed, 2500, 200_000, 100));
    }
}

#[test]
fn a_merge_in_several_passes_is_stable() {
    for seed in 0..12 {
        assert!(check(seed, if seed == 0 { 1200 } else { 150 }, 0, 1 + seed % 3));
    }
}

#[test]
fn large_rows_that_sort_together_are_merged_within_the_budget() {
    check_merge_of_large_rows(5_000);
}

#[test]
fn rows_so_large_that_few_fit_are_merged_within_the_budget() {
    check_merge_of_large_rows(50_000);
}

fn check_merge_of_large_rows(bytes: usize) {
    let host = MemoryHost::default();
    let memory = 1_000_000;
    let resources = host.resources(1, memory, 1);
    let mut sorter = Sorter::new(&[0], &resources);
    let cell = |row| if row % 100 == 0 { "x".repeat(bytes) } else { "a".into() };
    for batch in 0..200 {
        let text: ArrayRef = Arc::new(StringArray::from_iter_values((0..100).map(cell)));
        let key: ArrayRef = Arc::new(Int32Array::from_iter_values((0..100).map(|row| row * 1000 + batch % 7)));
        sorter.push(&host, RecordBatch::try_from_iter([("key", key), ("text", text)]).unwrap()).unwrap();
    }

    let mut output = sorter.finish(&host).unwrap();
    let batches: Vec<_> = std::iter::from_fn(|| output.next(&host).unwrap()).collect();

    assert_eq!(batches.iter().map(RecordBatch::num_rows).sum::<usize>(), 20_000);
    assert!(batches.iter().map(batch_bytes).max() < Some(memory / 4));
}
