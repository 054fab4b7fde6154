//! Our own page encoders, read back with the `parquet` crate: values, statistics, page indexes and Bloom filters.

use std::{cmp::Ordering, collections::BTreeSet, sync::Arc};

use arrow_array::{ArrayRef, BooleanArray, Float64Array, Int32Array, Int64Array, StringArray};
use arrow_schema::Field;
use bytes::Bytes;
use fastrand::Rng;
use parquet::{
    arrow::arrow_reader::{ArrowReaderOptions, ParquetRecordBatchReaderBuilder, statistics::StatisticsConverter},
    basic::BoundaryOrder,
    file::metadata::PageIndexPolicy,
};
use tsv_strict::write::{Codec, InputKind, ParquetVersion, WriteOptions};

use crate::{
    harness::{MemoryHost, values_of},
    random::pick,
    twin::{Options, Value, sort::compare},
    writing::{Copy, read_back},
};

const DOUBLES: [f64; 6] = [0.0, -0.0, 5e-324, f64::MAX, f64::NEG_INFINITY, f64::NAN];

/// Integers in the patterns that decide an encoding, with NULLs in the patterns that decide the levels'.
fn pattern(rng: &mut Rng, rows: usize) -> Vec<Option<i64>> {
    let kind = rng.u8(..6);
    let nulls = rng.u8(..7);
    let bits = rng.u8(1..=64);
    let mut last = pick(rng, &[0, -500, i64::MAX - 99, i64::from(i32::MAX) - 99]);
    let mut is_in_gap = false;
    let next = |row| {
        let any = rng.i64(..) >> (64 - bits);
        last = match kind {
            0 => any,
            1 => last.wrapping_add(any),
            2 => last.wrapping_add(1),
            3 if rng.u8(..20) > 0 => last,
            4 if rng.u8(..100) == 0 => pick(rng, &[i64::MIN, i64::MAX, i32::MIN.into(), i32::MAX.into()]),
            4 => last.wrapping_sub(any & 7),
            _ => any % 300,
        };
        is_in_gap ^= rng.u8(..30) == 0;
        let is_null = [false, false, false, rng.bool(), is_in_gap, row + 1 < rows, true][usize::from(nulls)];
        (!is_null).then_some(last)
    };
    (0..rows).map(next).collect()
}

fn array(rng: &mut Rng, kind: u64, rows: usize) -> ArrayRef {
    let values = pattern(rng, rows).into_iter();
    let odd = pick(rng, &DOUBLES);
    let prefix = pick(rng, &["", "chr1:", "é", "\u{10FFFF}"]).repeat(pick(rng, &[1, 1, 20]));
    // Neighbours that share part of a character, and some empty text.
    let text = |n: i64| {
        format!("{prefix}{}{n}", ['é', 'è', 'a'][usize::try_from(n.rem_euclid(3)).unwrap()])
            .repeat((n % 11 != 0).into())
    };
    match kind % 5 {
        0 => Arc::new(values.map(|n| n.map(|n| i32::try_from(n << 32 >> 32).unwrap())).collect::<Int32Array>()),
        1 => Arc::new(values.collect::<Int64Array>()),
        2 => Arc::new(
            values.map(|n| n.map(|n| if n % 97 == 0 { odd } else { n as f64 / 8.0 })).collect::<Float64Array>(),
        ),
        3 => Arc::new(values.map(|n| n.map(|n| n & 1 == 0)).collect::<BooleanArray>()),
        _ => Arc::new(values.map(|n| n.map(text)).collect::<StringArray>()),
    }
}

/// Returns the type and encodings of the column.
fn check(seed: u64, rows: usize) -> Vec<String> {
    let mut rng = Rng::with_seed(seed);
    let array = array(&mut rng, seed, rows);
    let host = MemoryHost::default();
    let ours = Some(vec!["c0".to_owned()]);
    let write = WriteOptions {
        codec: pick(&mut rng, &[Codec::Uncompressed, Codec::Snappy, Codec::Gzip(1), Codec::Zstd(1), Codec::ZstdByData]),
        version: pick(&mut rng, &[ParquetVersion::V1, ParquetVersion::V2]),
        row_group_size: Some(rows),
        dictionary: ours.clone().filter(|_| rng.u8(..4) == 0),
        bloom_filter: ours,
        ..WriteOptions::default()
    };
    let columns = vec![(InputKind::Typed(Field::new("c0", array.data_type().clone(), true)), array.clone())];
    let copy = Copy { columns, options: Options::default(), write, batch_rows: rng.usize(1 + rows / 9..=rows) };
    copy.run(&host, "out", &host.resources(1, 1 << 30, 1)).unwrap();

    let values = values_of(&array);
    assert!(read_back(&host, "out")[0].values == values, "seed {seed}");
    let options = ArrowReaderOptions::new().with_page_index_policy(PageIndexPolicy::Optional);
    let file = Bytes::from(host.files().remove("out").unwrap());
    let file = ParquetRecordBatchReaderBuilder::try_new_with_options(file, options).unwrap();
    check_statistics(&file, &values, seed);

    let filter = file.get_row_group_column_bloom_filter(0, 0).unwrap().unwrap();
    let may_hold = |value: &Value| match value {
        Value::Null => true,
        Value::Boolean(value) => filter.check(value),
        Value::Integer(value) if seed.is_multiple_of(5) => filter.check(&i32::try_from(*value).unwrap()),
        Value::Integer(value) => filter.check(&i64::try_from(*value).unwrap()),
        Value::Double(bits) => filter.check(&f64::from_bits(*bits)),
        Value::Text(text) => filter.check(&text.as_str()),
    };
    assert!(values.iter().all(may_hold), "seed {seed}");
    let chunk = file.metadata().row_group(0).column(0);
    assert!(copy.write.version == ParquetVersion::V2 || chunk.encodings().all(|of| !of.to_string().contains("DELTA")));
    chunk.encodings().map(|encoding| format!("{} {encoding}", chunk.column_type())).collect()
}

/// Readers skip rows on the word of these.
fn check_statistics(file: &ParquetRecordBatchReaderBuilder<Bytes>, values: &[Value], seed: u64) {
    let check = |values: &[Value], least: &Value, greatest: &Value, nulls: u64| {
        let present: Vec<&Value> = values.iter().filter(|value| **value != Value::Null).collect();
        assert_eq!(nulls, (values.len() - present.len()) as u64, "seed {seed}");
        if present.is_empty() || present.contains(&&Value::Double(f64::NAN.to_bits())) {
            assert_eq!([least, greatest], [&Value::Null; 2], "seed {seed}");
        } else {
            assert_ne!(*greatest, Value::Null, "seed {seed}");
            assert!(
                present.iter().all(|value| compare(least, value).is_le() && compare(value, greatest).is_le()),
                "seed {seed}"
            );
        }
    };
    let statistics = StatisticsConverter::try_new("c0", file.schema(), file.parquet_schema()).unwrap();
    let metadata = file.metadata();
    let groups = metadata.row_groups();
    let [least, greatest] = [statistics.row_group_mins(groups), statistics.row_group_maxes(groups)]
        .map(|bounds| values_of(&bounds.unwrap()));
    check(values, &least[0], &greatest[0], statistics.row_group_null_counts(groups).unwrap().value(0));

    if groups[0].column(0).column_index_offset().is_some() {
        let index = metadata.column_index().unwrap();
        let offsets = metadata.offset_index().unwrap();
        let [least, greatest] =
            [statistics.data_page_mins(index, offsets, &[0]), statistics.data_page_maxes(index, offsets, &[0])]
                .map(|bounds| values_of(&bounds.unwrap()));
        let nulls = statistics.data_page_null_counts(index, offsets, &[0]).unwrap();
        let mut starts: Vec<usize> =
            offsets[0][0].page_locations().iter().map(|page| page.first_row_index.try_into().unwrap()).collect();
        starts.push(values.len());
        for (page, rows) in starts.windows(2).enumerate() {
            check(&values[rows[0]..rows[1]], &least[page], &greatest[page], nulls.value(page));
        }
        let keep = |order: fn(Ordering) -> bool| {
            [&least, &greatest].iter().all(|bounds| {
                bounds.iter().filter(|bound| **bound != Value::Null).is_sorted_by(|a, b| order(compare(a, b)))
            })
        };
        let expected = match (keep(Ordering::is_le), keep(Ordering::is_ge)) {
            (true, _) => BoundaryOrder::ASCENDING,
            (_, true) => BoundaryOrder::DESCENDING,
            _ => BoundaryOrder::UNORDERED,
        };
        assert_eq!(index[0][0].get_boundary_order(), Some(expected), "seed {seed}");
    }
}

#[test]
fn every_encoding_gives_back_its_values() {
    // Lengths around those of the runs, miniblocks and blocks.
    let lengths = [1, 2, 7, 8, 9, 32, 33, 34, 127, 128, 129, 130, 257, 505, 1026, 2050, 3000];
    let seen: BTreeSet<String> =
        (0..850).zip(lengths.iter().cycle()).flat_map(|(seed, &rows)| check(seed, rows)).collect();
    let ours = [
        "BOOLEAN PLAIN",
        "INT32 DELTA_BINARY_PACKED",
        "INT32 RLE_DICTIONARY",
        "INT64 DELTA_BINARY_PACKED",
        "INT64 RLE_DICTIONARY",
        "DOUBLE RLE_DICTIONARY",
        "BYTE_ARRAY DELTA_BYTE_ARRAY",
        "BYTE_ARRAY DELTA_LENGTH_BYTE_ARRAY",
        "BYTE_ARRAY RLE_DICTIONARY",
    ];
    assert!(ours.iter().all(|encoding| seen.contains(*encoding)), "only {seen:?} were reached");
}

#[test]
fn chunks_of_several_pages_give_back_their_values() {
    for seed in 0..20 {
        check(seed, 140_000);
    }
}
