//! What keeps very wide tables and many files within one budget changes nothing in what is written.

use std::sync::Arc;

use arrow_array::{ArrayRef, BooleanArray, Float64Array, Int32Array, RecordBatch, StringArray};
use bytes::Bytes;
use fastrand::Rng;
use parquet::file::metadata::{PageIndexPolicy, ParquetMetaDataReader};
use tsv_strict::{
    infer::Typing,
    runtime::is_out_of_room,
    sort::Sorter,
    write::{Codec, InputKind, Plan, Target, Typer, WriteOptions, Writer},
};

use crate::{
    harness::{Call, MemoryHost, columns_of},
    random::pick,
    twin::sort::sorted,
    writing::read_back,
};

fn table(columns: usize, rows: usize) -> RecordBatch {
    let mut rng = Rng::with_seed(1);
    let column = |column: usize| {
        let numbers: Vec<_> = (0..rows).map(|_| (rng.u8(..9) > 0).then(|| rng.i32(-9..9))).collect();
        let numbers = numbers.into_iter();
        let array: ArrayRef = match column % 4 {
            0 => Arc::new(numbers.collect::<Int32Array>()),
            1 => {
                Arc::new(numbers.map(|n| n.map(|n| "é".repeat(n.unsigned_abs() as usize + 1))).collect::<StringArray>())
            }
            2 => Arc::new(numbers.map(|n| n.map(|n| n > 0)).collect::<BooleanArray>()),
            _ => Arc::new(numbers.map(|n| n.map(|_| pick(&mut rng, &[-0.0, 0.5, f64::NAN]))).collect::<Float64Array>()),
        };
        (format!("c{column}"), array, true)
    };
    RecordBatch::try_from_iter_with_nullable((0..columns).map(column)).unwrap()
}

fn batches(table: &RecordBatch, rows: usize) -> impl Iterator<Item = RecordBatch> {
    (0..table.num_rows()).step_by(rows).map(move |first| table.slice(first, rows.min(table.num_rows() - first)))
}

/// Writes `table` to each of `paths`, a batch to each in turn, as a partitioned `COPY` does.
fn write(host: &MemoryHost, paths: &[&str], table: &RecordBatch, options: WriteOptions, memory: usize) {
    let schema = table.schema();
    let names = schema.fields().iter().map(|field| field.name().clone()).collect();
    let kinds = schema.fields().iter().map(|field| InputKind::Typed((**field).clone())).collect();
    let typer = Arc::new(Typer::new(Arc::new(Plan::new(names, kinds, Typing::default(), options).unwrap())));
    let resources = host.resources(2, memory, 1);
    let create = |path: &&str| {
        let target = Target::create(host, path, &resources).unwrap();
        Writer::create(host, target, typer.clone(), &resources).unwrap()
    };
    let mut writers: Vec<_> = paths.iter().map(create).collect();
    for batch in batches(table, table.num_rows() / 10) {
        writers.iter_mut().for_each(|writer| writer.push(host, batch.clone()).unwrap());
    }
    writers.into_iter().for_each(|writer| writer.finish(host).unwrap().publish(host).unwrap());
}

#[test]
fn a_footer_that_was_put_aside_in_parts_describes_every_chunk() {
    // The first 16 groups are enough chunks to be put aside, and one more follows.
    let table = table(2100, 34);
    let host = MemoryHost::default();
    let kv_metadata = vec![("build".into(), "GRCh38".into())];
    let options =
        WriteOptions { codec: Codec::Uncompressed, row_group_size: Some(2), kv_metadata, ..Default::default() };

    write(&host, &["out"], &table, options, 0);

    assert!(host.calls().contains_key(&Call::ReadSpill));
    assert!(read_back(&host, "out") == columns_of(&table.schema(), &[table]));
    let file = Bytes::from(host.files().remove("out").unwrap());
    let reader = ParquetMetaDataReader::new().with_page_index_policy(PageIndexPolicy::Optional);
    let metadata = reader.parse_and_finish(&file).unwrap();
    assert_eq!(metadata.file_metadata().num_rows(), 34);
    assert_eq!(metadata.file_metadata().key_value_metadata().unwrap()[0].key, "build");
    assert_eq!(metadata.num_row_groups(), 17);
    for (group, indexes) in metadata.row_groups().iter().zip(metadata.offset_index().unwrap()) {
        let first_pages = indexes.iter().map(|index| index.page_locations()[0].offset);
        assert!(first_pages.eq(group.columns().iter().map(|chunk| chunk.data_page_offset())));
    }
}

#[test]
fn files_that_crowd_each_other_out_of_memory_have_the_same_bytes() {
    let table = table(4, 2000);
    for sort_key in [vec![], vec!["c1 DESC".to_owned()]] {
        let options = WriteOptions { sort_key, ..WriteOptions::default() };
        // Enough for any one of the files.
        let memory = 1 << 20;
        let [alone, crowded] = [(); 2].map(|()| MemoryHost::default());
        let paths = ["a", "b", "c", "d", "e", "f", "g", "h"];

        write(&alone, &paths[..1], &table, options.clone(), memory);
        write(&crowded, &paths, &table, options, memory);

        assert_eq!(alone.calls().get(&Call::CreateSpill), None);
        assert_eq!(crowded.calls().get(&Call::CreateSpill), Some(&1));
        assert!(paths.iter().all(|path| crowded.files()[*path] == alone.files()["a"]));
    }
}

#[test]
fn a_wide_table_comes_back_from_a_spilled_sort() {
    let table = table(300, 1500);
    let host = MemoryHost::default();
    let resources = host.resources(2, 0, 1);
    let key = [201, 4];

    let mut sorter = Sorter::new(&key, &resources);
    batches(&table, 100).for_each(|batch| sorter.push(&host, batch).unwrap());
    let mut output = sorter.finish(&host).unwrap();
    let output: Vec<_> = std::iter::from_fn(|| output.next(&host).unwrap()).collect();

    assert!(host.calls().contains_key(&Call::ReadSpill));
    assert!(columns_of(&table.schema(), &output) == sorted(&columns_of(&table.schema(), &[table]), &key));
}

#[test]
fn a_sort_stops_at_the_limit_on_temporary_space() {
    let host = MemoryHost::default();
    let mut resources = host.resources(1, 1 << 20, 1);
    resources.max_scratch_bytes = 300_000;

    let mut sorter = Sorter::new(&[0], &resources);
    let error = batches(&table(4, 30_000), 1000).try_for_each(|batch| sorter.push(&host, batch)).unwrap_err();

    assert!(is_out_of_room(&error) && error.to_string().contains("max_temp_directory_size"), "{error}");
}
