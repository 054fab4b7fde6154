//! Cancels entries of one side against equal ones of the other, spilling where they are many.

use std::sync::Arc;

use arrow_array::{
    Int64Array, RecordBatch,
    cast::AsArray,
    types::{Int64Type, UInt64Type},
};
use arrow_select::interleave::interleave_record_batch;

use crate::{
    error::Result,
    runtime::{Host, Resources},
    sort::Sorter,
};

// The first columns of an entry. Entries are equal if their group and hash are.
pub const GROUP: usize = 0;
const HASH: usize = 1;
/// How many entries this one stands for: above 0 for the TSV, and below for the Parquet.
pub const WEIGHT: usize = 2;

pub struct Pairing(Sorter);

/// Equal entries, which the sort has brought together.
#[derive(Default)]
struct Run {
    key: (u64, u64),
    weight: i64,
    /// The batch and the row of the last entry of the Parquet, and of the TSV.
    last: [(usize, usize); 2],
}

impl Pairing {
    pub fn new(resources: &Resources) -> Self {
        Self(Sorter::new(&[GROUP, HASH], resources))
    }

    pub fn push(&mut self, host: &dyn Host, entries: RecordBatch) -> Result<()> {
        if entries.num_rows() == 0 { Ok(()) } else { self.0.push(host, entries) }
    }

    /// Gives `take` one entry of each run that does not cancel out, with the weight that is left.
    pub fn finish(self, host: &dyn Host, mut take: impl FnMut(RecordBatch) -> Result<()>) -> Result<()> {
        let mut sorted = self.0.finish(host)?;
        let mut run = Run::default();
        // The current batch comes last. Before it stand the two `last` entries of a run that began in an earlier one.
        let mut batches: Vec<RecordBatch> = Vec::new();
        while let Some(batch) = sorted.next(host)? {
            if !batches.is_empty() {
                batches = run.last.iter().map(|&(batch, row)| batches[batch].slice(row, 1)).collect();
                run.last = [(0, 0), (1, 0)];
            }
            let [groups, hashes] = [GROUP, HASH].map(|at| batch.column(at).as_primitive::<UInt64Type>().values());
            let mut ended = Vec::new();
            for (row, &weight) in batch.column(WEIGHT).as_primitive::<Int64Type>().values().iter().enumerate() {
                let key = (groups[row], hashes[row]);
                if key != run.key {
                    ended.extend(Some(std::mem::replace(&mut run, Run { key, ..Run::default() })).filter(Run::is_left));
                }
                run.weight += weight;
                run.last[usize::from(weight > 0)] = (batches.len(), row);
            }
            batches.push(batch);
            take(entries_of(&ended, &batches)?)?;
        }
        if run.is_left() { take(entries_of(&[run], &batches)?) } else { Ok(()) }
    }
}

impl Run {
    fn is_left(&self) -> bool {
        self.weight != 0
    }
}

fn entries_of(runs: &[Run], batches: &[RecordBatch]) -> Result<RecordBatch> {
    let places: Vec<_> = runs.iter().map(|run| run.last[usize::from(run.weight > 0)]).collect();
    let (schema, mut columns, _) = interleave_record_batch(&batches.iter().collect::<Vec<_>>(), &places)?.into_parts();
    columns[WEIGHT] = Arc::new(Int64Array::from_iter_values(runs.iter().map(|run| run.weight)));
    Ok(RecordBatch::try_new(schema, columns)?)
}
