//! The first pass, which is the only one where the sides agree: sums of hashes, in which order plays no part.

use super::{
    judge::Spelling,
    sides::{Rows, Sides},
    value::extend_hash,
};
use crate::{error::Result, wording::shown};

/// Rows fall into buckets by their hash, so that a second pass can leave out the buckets that agree.
const BUCKETS: usize = 1 << u16::BITS;

/// Each sum is the TSV's less the Parquet's, and so 0 where they agree.
pub struct Sums {
    buckets: Vec<u64>,
    pub columns: Vec<ColumnSums>,
}

#[derive(Clone, Default)]
pub struct ColumnSums {
    hashes: u64,
    /// Of the TSV's cells, by [`Spelling`].
    pub counts: [u64; Spelling::ALL.len()],
    pub examples: [Option<String>; Spelling::ALL.len()],
}

impl ColumnSums {
    pub fn agrees(&self) -> bool {
        self.hashes == 0
    }
}

/// The hashes of some rows of one side, and their sum in each column.
pub struct Hashed {
    pub rows: Rows,
    pub row_hashes: Vec<u64>,
    columns: Vec<HashedColumn>,
}

struct HashedColumn {
    hashes: u64,
    counts: [u64; Spelling::ALL.len()],
}

impl Hashed {
    pub fn new(rows: Rows) -> Result<Self> {
        // Not 0, so that a row counts even where the sides share no column.
        let mut row_hashes = vec![1; rows.count()];
        let mut columns = Vec::with_capacity(rows.columns().len());
        // Gathered first, so that the loops over them are tight.
        let mut cell_hashes = Vec::with_capacity(rows.count());
        for at in 0..rows.columns().len() {
            let mut counts = [0; Spelling::ALL.len()];
            cell_hashes.clear();
            rows.for_each_value(
                at,
                #[inline(always)]
                |value, spelling| {
                    cell_hashes.push(value.hash());
                    if spelling != Spelling::Identical {
                        counts[spelling as usize] += 1;
                    }
                },
            )?;
            counts[Spelling::Identical as usize] = rows.count() as u64 - counts.iter().sum::<u64>();
            row_hashes.iter_mut().zip(&cell_hashes).for_each(|(row, &cell)| *row = extend_hash(*row, cell));
            let hashes = cell_hashes.iter().copied().fold(0, u64::wrapping_add);
            columns.push(HashedColumn { hashes, counts });
        }
        Ok(Self { rows, row_hashes, columns })
    }
}

impl Sums {
    pub fn new(sides: &mut Sides<'_, '_>, progress: &dyn Fn(f64)) -> Result<Self> {
        let mut sums = Self { buckets: vec![0; BUCKETS], columns: vec![ColumnSums::default(); sides.columns.len()] };
        let rows_of_both = 2 * sides.table.rows().max(1);
        let mut rows_done = 0;
        let mut advance = |hashed: &Hashed| {
            rows_done += hashed.row_hashes.len();
            progress((rows_done as f64 / rows_of_both as f64).min(1.0));
        };
        sides.read_tsv(false, Hashed::new, |hashed| {
            advance(&hashed);
            sums.add(&hashed, u64::wrapping_add);
            sums.count_spellings(&hashed);
            Ok(())
        })?;
        sides.read_parquet(Hashed::new, |hashed| {
            advance(&hashed);
            sums.add(&hashed, u64::wrapping_sub);
            Ok(())
        })?;
        Ok(sums)
    }

    fn add(&mut self, hashed: &Hashed, combine: impl Fn(u64, u64) -> u64) {
        for &hash in &hashed.row_hashes {
            let bucket = &mut self.buckets[bucket_of(hash)];
            *bucket = combine(*bucket, hash);
        }
        for (sums, column) in self.columns.iter_mut().zip(&hashed.columns) {
            sums.hashes = combine(sums.hashes, column.hashes);
        }
    }

    fn count_spellings(&mut self, hashed: &Hashed) {
        for (at, (sums, column)) in self.columns.iter_mut().zip(&hashed.columns).enumerate() {
            for spelling in Spelling::ALL.into_iter().filter(|&spelling| column.counts[spelling as usize] > 0) {
                sums.counts[spelling as usize] += column.counts[spelling as usize];
                sums.examples[spelling as usize].get_or_insert_with(|| example(&hashed.rows, at, spelling));
            }
        }
    }

    /// For each bucket, whether the sides differ in it. `None` where they differ in none.
    pub fn differing_buckets(&self) -> Option<Vec<bool>> {
        Some(self.buckets.iter().map(|&sum| sum != 0).collect::<Vec<_>>()).filter(|differs| differs.contains(&true))
    }
}

pub fn bucket_of(row_hash: u64) -> usize {
    usize::from((row_hash >> (u64::BITS - u16::BITS)) as u16)
}

/// The first cell of this spelling that is not empty, or else the empty one.
fn example(rows: &Rows, column: usize, spelling: Spelling) -> String {
    let judge = &rows.columns()[column].judge;
    let cells = (0..rows.count()).filter_map(|row| rows.cell(column, row)).filter(|cell| !cell.is_empty());
    match cells.map(|cell| (cell, judge.judge(Some(cell)))).find(|(_, (_, found))| *found == spelling) {
        Some((cell, (value, Spelling::Respelled))) => format!("{} is {}", shown(cell), judge.domain.print(value)),
        Some((cell, _)) => shown(cell),
        None => shown(""),
    }
}
