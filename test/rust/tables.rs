//! Random tables through the reader, the writer and the conversion, with random resources.

use std::sync::Arc;

use arrow_array::{Int64Array, StringArray};
use fastrand::Rng;
use tsv_strict::write::{Codec, InputKind, WriteOptions};

use crate::{
    check::layout::check_with,
    harness::{MemoryHost, read, scan, survey},
    random::{self, Sample, pick},
    twin::{self, Options, sort::sorted},
    writing::{Copy, conversion, read_back},
};

fn seeds(count: u64) -> impl Iterator<Item = (u64, Rng)> {
    (0..count).map(|seed| (seed, Rng::with_seed(seed)))
}

/// With the sort key as column numbers.
fn write_options(rng: &mut Rng) -> (WriteOptions, Vec<usize>) {
    let key = pick(rng, &[&[][..], &[], &[0], &[1, 0]]).to_vec();
    let options = WriteOptions {
        codec: pick(rng, &[Codec::Uncompressed, Codec::Snappy, Codec::Gzip(1), Codec::Zstd(1)]),
        row_group_size: pick(rng, &[None, Some(7), Some(64)]),
        sort_key: key.iter().map(|column| format!("c{column}")).collect(),
        dictionary: pick(rng, &[None, Some(vec!["c0".into()])]),
        blob: pick(rng, &[None, Some(vec!["c1".into()])]),
        ..WriteOptions::default()
    };
    (options, key)
}

#[test]
fn the_reader_and_the_twin_give_back_the_cells_that_were_written() {
    for (seed, mut rng) in seeds(400) {
        let Sample { text, stored, options, columns } = Sample::new(&mut rng);
        let path = pick(&mut rng, &["file", "file", "pipe"]);
        let host = MemoryHost::with(path, stored);
        host.move_at_most(pick(&mut rng, &[1, 61, usize::MAX]));
        let resources = random::resources(&mut rng, &host);

        assert_eq!(twin::read(text.as_bytes(), &options).as_ref(), Ok(&columns), "seed {seed}");
        let table = survey(&host, path, &options, &resources).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
        let rows = pick(&mut rng, &[1, 10, usize::MAX]);
        let row_ranges = table.row_ranges(|_| rows);
        assert_eq!(scan(&host, &table, &row_ranges, &resources).unwrap(), columns, "seed {seed}");
        assert_eq!(table.rows(), columns[0].values.len(), "seed {seed}");
    }
}

#[test]
fn the_rules_alone_settle_the_quotes_as_the_twin_does() {
    for (_, mut rng) in seeds(300) {
        let Sample { text, options, .. } = Sample::new(&mut rng);
        let options = Options { quoted: None, keep_empty_rows: rng.bool(), keep_empty_cells: rng.bool(), ..options };
        check_with(&options, rng.usize(1..300), text.as_bytes());
    }
}

#[test]
fn one_odd_cell_in_a_table_of_numbers_is_never_missed() {
    const ODD: &str =
        "007 -0 -01 00.5 1.2.3 1..2 - . -. 1- 1-2 --1 +1 1e 1.5 5. .5 2147483648 9007199254740993 x 1/ 1:";
    for (_, mut rng) in seeds(600) {
        let (width, rows) = pick(&mut rng, &[(3, 700), (9, 100), (64, 30), (150, 20)]);
        let mut cell = |column: usize| match column % 5 {
            _ if rng.u8(..16) == 0 => String::new(),
            3 => format!("{:.2}", rng.f64() * 9.0),
            _ => rng.i8(..).to_string(),
        };
        let mut cells: Vec<Vec<String>> = (0..rows).map(|_| (0..width).map(&mut cell).collect()).collect();
        let (row, column) = (rng.usize(rows / 2..rows), rng.usize(..width));
        let (row, column) = pick(&mut rng, &[(row, column), (row, column), (rows - 1, width - 1)]);
        cells[row][column] = pick(&mut rng, &ODD.split(' ').collect::<Vec<_>>()).into();
        // Each of these moves the later cells of a block.
        match &mut cells[rng.usize(..=row)] {
            other if rng.bool() => other[0] = pick(&mut rng, &["\"7\"", "\"\t\n\""]).into(),
            other => other.truncate(rng.usize(1..=width)),
        }
        let header: Vec<String> = (0..width).map(|column| format!("c{column}")).collect();
        let mut lines: Vec<String> = [header].iter().chain(&cells).map(|row| row.join("\t")).collect();
        lines.insert(rng.usize(1..=row), "//\t0.5\tx".into());
        let line_end = pick(&mut rng, &["\n", "\r\n"]);
        let text = lines.join(line_end) + pick(&mut rng, &[line_end, ""]);

        let options =
            Options { quoted: Some(true), comment: Some("//".into()), null_padding: true, ..Options::default() };
        check_with(&options, text.len() / rng.usize(2..12), text.as_bytes());
    }
}

#[test]
fn a_conversion_writes_the_cells_and_its_copy_reads_back_the_same() {
    for (seed, mut rng) in seeds(200) {
        let Sample { stored, options, columns, .. } = Sample::new(&mut rng);
        let host = MemoryHost::with("in", stored);
        host.move_at_most(pick(&mut rng, &[61, usize::MAX]));
        let resources = random::resources(&mut rng, &host);
        let (write, key) = write_options(&mut rng);
        let write = WriteOptions { csv_copy: Some("copy.tsv".into()), ..write };

        let summary = conversion("in", "out", &options, write).run(&host, &resources, &|_| ()).unwrap().remove(0);

        let wanted = sorted(&columns, &key);
        assert_eq!(read_back(&host, "out"), wanted, "seed {seed}");
        let sizes = (wanted[0].values.len() as u64, host.files()["out"].len() as u64);
        assert_eq!((summary.rows, summary.out_bytes), sizes, "seed {seed}");
        let as_written = Options { quoted: Some(true), keep_empty_rows: true, ..Options::default() };
        assert_eq!(read(&host, "copy.tsv", &as_written, &resources).unwrap(), wanted, "seed {seed}");
    }
}

#[test]
fn the_writer_types_text_and_integers_as_the_twin_does() {
    for (seed, mut rng) in seeds(300) {
        let rows = rng.usize(1..200);
        let options = Options {
            keep_empty_cells: rng.bool(),
            nullstr: pick(&mut rng, &[vec![], vec!["NA".into()]]),
            ..Options::default()
        };
        let (mut columns, mut wanted) = (Vec::new(), Vec::new());
        for name in ["c0", "c1", "c2"] {
            let cells: Vec<Option<String>>;
            if rng.u8(..4) == 0 {
                let bits = pick(&mut rng, &[32, 33, 54, 55, 64]);
                let integers: Vec<_> = (0..rows).map(|row| (row % 9 < 8).then(|| rng.i64(..) >> (64 - bits))).collect();
                cells = integers.iter().map(|integer| integer.map(|integer| integer.to_string())).collect();
                columns.push((InputKind::Integers, Arc::new(Int64Array::from(integers)) as _));
            } else {
                cells =
                    random::cells(&mut rng, rows).into_iter().map(|cell| (rng.u8(..9) > 0).then_some(cell)).collect();
                columns.push((InputKind::Text, Arc::new(StringArray::from(cells.clone())) as _));
            }
            wanted.push(twin::column(name.into(), &cells, &options));
        }
        let (host, (write, key)) = (MemoryHost::default(), write_options(&mut rng));
        let copy = Copy { columns, options, write, batch_rows: rng.usize(1..100) };

        copy.run(&host, "out", &random::resources(&mut rng, &host)).unwrap();

        assert_eq!(read_back(&host, "out"), sorted(&wanted, &key), "seed {seed}");
    }
}

#[test]
fn a_table_in_many_files_reads_as_it_does_in_one() {
    for (seed, mut rng) in seeds(100) {
        let mut column = || random::cells(&mut rng, 60).into_iter().map(|cell| cell.replace(['\t', '\r', '\n'], "_"));
        let rows: Vec<String> = column().zip(column()).map(|(left, right)| format!("x{left}\t{right}\n")).collect();
        let (host, options) = (MemoryHost::default(), Options { quoted: Some(false), ..Options::default() });
        for (number, part) in rows.chunks(rng.usize(1..60)).enumerate() {
            let text = format!("a\tb\n{}", part.concat());
            host.put(&format!("{number:02}.tsv"), pick(&mut rng, &crate::packing::PACKINGS).pack(text.as_bytes(), 500));
        }
        let resources = random::resources(&mut rng, &host);

        let table = survey(&host, "*.tsv", &options, &resources).unwrap();
        let fewest = rng.usize(1..30);
        let found = scan(&host, &table, &table.row_ranges(|number| fewest + number % 3), &resources).unwrap();

        assert_eq!(Ok(found), twin::read(format!("a\tb\n{}", rows.concat()).as_bytes(), &options), "seed {seed}");
    }
}
