//! The second pass, for sides that differ: which rows have no partner, and which of their cells have none.
//!
//! With the TSV's rows `(a, 1) (b, 2)` and the Parquet's `(a, 2) (b, 1)`, all four rows are left over, and none of
//! their cells. With `(a, 1) (b, 3)` in the Parquet, two rows are, and so are the cells 2 and 3.

use std::sync::Arc;

use arrow_array::{
    ArrayRef, Int64Array, RecordBatch, StringArray, UInt8Array, UInt64Array,
    cast::AsArray,
    types::{Int64Type, UInt8Type, UInt64Type},
};

use super::{
    judge::Spelling,
    pairing::{GROUP, Pairing, WEIGHT},
    sides::{Rows, Sides},
    sums::{Hashed, Sums, bucket_of},
};
use crate::{error::Result, wording::shown};

// The columns of an entry, after those of `pairing`. A row's entry repeats the last three for each column that differs.
const FILE: usize = 3;
const PLACE: usize = 4;
const CELL_HASH: usize = 5;
const SPELLING: usize = 6;
const TEXT: usize = 7;
const FIELDS_A_CELL: usize = 3;

/// The rows, or the cells of a column, that only one side has.
#[derive(Clone, Default)]
pub struct Surplus {
    pub count: u64,
    /// The file, and the place in it.
    pub first: Option<(usize, u64)>,
    /// Of the first cell.
    pub text: String,
}

#[derive(Default)]
pub struct Unmatched {
    pub tsv_rows: Surplus,
    pub parquet_rows: Surplus,
    pub columns: Vec<UnmatchedCells>,
}

#[derive(Clone, Default)]
pub struct UnmatchedCells {
    pub tsv: Surplus,
    pub parquet: Surplus,
    /// Of the TSV's, by [`Spelling`].
    pub spellings: [u64; Spelling::ALL.len()],
}

impl UnmatchedCells {
    /// What one side has beyond this belongs to rows that are missing or extra.
    pub fn different(&self) -> u64 {
        self.tsv.count.min(self.parquet.count)
    }
}

impl Unmatched {
    pub fn find(sides: &mut Sides<'_, '_>, sums: &Sums) -> Result<Self> {
        let mut unmatched = Self { columns: vec![UnmatchedCells::default(); sums.columns.len()], ..Self::default() };
        let Some(buckets) = sums.differing_buckets() else { return Ok(unmatched) };
        let buckets: Arc<[bool]> = buckets.into();
        let suspects: Arc<[usize]> = (0..sums.columns.len()).filter(|&at| !sums.columns[at].agrees()).collect();
        let host = sides.host;

        let mut rows = Pairing::new(sides.resources);
        let entries_of = |weight: i64| {
            let buckets = buckets.clone();
            let suspects = suspects.clone();
            move |rows| row_entries(rows, weight, &buckets, &suspects)
        };
        sides.read_tsv(true, entries_of(1), |entries| rows.push(host, entries))?;
        sides.read_parquet(entries_of(-1), |entries| rows.push(host, entries))?;

        let mut cells = Pairing::new(sides.resources);
        rows.finish(host, |left| {
            for entry in Entry::all(&left) {
                let side = if entry.is_of_tsv() { &mut unmatched.tsv_rows } else { &mut unmatched.parquet_rows };
                side.add(entry, "");
            }
            let mut suspects = suspects.iter().enumerate();
            suspects.try_for_each(|(nth, &column)| cells.push(host, cell_entries(&left, nth, column)?))
        })?;
        cells.finish(host, |left| {
            Entry::all(&left).for_each(|entry| unmatched.columns[entry.index(GROUP)].add(entry));
            Ok(())
        })?;
        Ok(unmatched)
    }
}

impl UnmatchedCells {
    fn add(&mut self, entry: Entry<'_>) {
        let Entry { entries, row } = entry;
        let text = entries.column(TEXT).as_string::<i32>().value(row);
        if !entry.is_of_tsv() {
            return self.parquet.add(entry, text);
        }
        self.tsv.add(entry, text);
        let spelling = entries.column(SPELLING).as_primitive::<UInt8Type>().value(row);
        self.spellings[usize::from(spelling)] += entry.weight().unsigned_abs();
    }
}

impl Surplus {
    fn add(&mut self, entry: Entry<'_>, text: &str) {
        self.count += entry.weight().unsigned_abs();
        let place = (entry.index(FILE), entry.number(PLACE));
        if self.first.is_none_or(|first| place < first) {
            self.first = Some(place);
            text.clone_into(&mut self.text);
        }
    }
}

#[derive(Clone, Copy)]
struct Entry<'a> {
    entries: &'a RecordBatch,
    row: usize,
}

impl<'a> Entry<'a> {
    fn all(entries: &'a RecordBatch) -> impl Iterator<Item = Self> {
        (0..entries.num_rows()).map(move |row| Self { entries, row })
    }

    fn weight(self) -> i64 {
        self.entries.column(WEIGHT).as_primitive::<Int64Type>().value(self.row)
    }

    fn is_of_tsv(self) -> bool {
        self.weight() > 0
    }

    fn number(self, field: usize) -> u64 {
        self.entries.column(field).as_primitive::<UInt64Type>().value(self.row)
    }

    #[expect(clippy::cast_possible_truncation, reason = "it was a usize")]
    fn index(self, field: usize) -> usize {
        self.number(field) as usize
    }
}

fn repeated(index: usize, count: usize) -> ArrayRef {
    Arc::new(UInt64Array::from_value(index as u64, count))
}

fn entries(fields: Vec<ArrayRef>) -> Result<RecordBatch> {
    Ok(RecordBatch::try_from_iter(fields.into_iter().map(|field| ("", field)))?)
}

/// For the rows that fall into the buckets that differ.
fn row_entries(rows: Rows, weight: i64, buckets: &[bool], suspects: &[usize]) -> Result<RecordBatch> {
    let Hashed { rows, row_hashes, .. } = Hashed::new(rows)?;
    let is_chosen = |row: usize| buckets[bucket_of(row_hashes[row])];
    let chosen: Vec<usize> = (0..rows.count()).filter(|&row| is_chosen(row)).collect();
    let mut fields: Vec<ArrayRef> = vec![
        repeated(0, chosen.len()),
        Arc::new(UInt64Array::from_iter_values(chosen.iter().map(|&row| row_hashes[row]))),
        Arc::new(Int64Array::from_value(weight, chosen.len())),
        repeated(rows.file, chosen.len()),
        Arc::new(UInt64Array::from_iter_values(chosen.iter().map(|&row| rows.place(row)))),
    ];
    for &column in suspects.iter().filter(|_| !chosen.is_empty()) {
        let domain = rows.columns()[column].judge.domain;
        let mut hashes = Vec::new();
        let mut spellings = Vec::new();
        let mut texts = Vec::new();
        let mut row = 0;
        rows.for_each_value(column, |value, spelling| {
            if is_chosen(row) {
                hashes.push(value.hash());
                spellings.push(spelling as u8);
                texts.push(rows.cell(column, row).map_or_else(|| domain.print(value), shown));
            }
            row += 1;
        })?;
        fields.push(Arc::new(UInt64Array::from(hashes)));
        fields.push(Arc::new(UInt8Array::from(spellings)));
        fields.push(Arc::new(StringArray::from(texts)));
    }
    entries(fields)
}

/// For the cells of `rows` in `column`, which is the `nth` of those that differ.
fn cell_entries(rows: &RecordBatch, nth: usize, column: usize) -> Result<RecordBatch> {
    let of_cell = |field: usize| rows.column(field + nth * FIELDS_A_CELL).clone();
    let mut fields = vec![repeated(column, rows.num_rows()), of_cell(CELL_HASH)];
    fields.extend_from_slice(&rows.columns()[WEIGHT..=PLACE]);
    fields.extend([CELL_HASH, SPELLING, TEXT].map(of_cell));
    entries(fields)
}
