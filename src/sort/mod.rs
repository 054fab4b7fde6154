//! A stable sort of Arrow batches that spills past its share of memory. The reader and the writer both use it.

mod comparable;
mod held;
mod key;
mod merge;
mod order;

use std::sync::Arc;

use arrow_array::{Array, ArrayRef, RecordBatch, UInt32Array};

pub use self::key::{SortKey, resolve_key};
use self::{held::Held, merge::Merge};
use crate::{
    error::Result,
    runtime::{Host, Kept, Resources, Share, Spool, Workers, array_bytes, batch_bytes},
};

/// The most runs that are merged at once. Each has two of its pieces in memory, and one on its way.
const FAN_IN: usize = 32;
/// What sorting needs for a row, besides the row and a copy of its key.
const BYTES_A_ROW: usize = 40;

/// Sorted batches on disk.
type Run = Vec<Kept<RecordBatch>>;

pub struct Sorter {
    job: Job,
    budget: usize,
    held: Held,
    held_bytes: usize,
    runs: Vec<Run>,
    /// The cost of the largest piece of a run.
    largest: usize,
}

/// What the sorter and its merges share.
#[derive(Clone)]
struct Job {
    key: Arc<[SortKey]>,
    workers: Arc<Workers>,
    spool: Arc<Spool>,
}

impl Sorter {
    pub fn new(key: &[impl Into<SortKey> + Copy], resources: &Resources, workers: Arc<Workers>) -> Self {
        Self {
            job: Job { key: key.iter().map(|&key| key.into()).collect(), workers, spool: Arc::new(Spool::new(resources, &Share::new(0))) },
            budget: resources.budget.sort.limit(),
            held: Held::default(),
            held_bytes: 0,
            runs: Vec::new(),
            largest: 0,
        }
    }

    pub fn push(&mut self, host: &dyn Host, batch: RecordBatch) -> Result<()> {
        self.held_bytes += self.job.cost(&batch);
        self.held.push(batch, &self.job.workers)?;
        if self.held_bytes > self.budget { self.spill(host) } else { Ok(()) }
    }

    pub fn finish(mut self, host: &dyn Host) -> Result<Sorted> {
        if self.runs.is_empty() {
            return Ok(Sorted(Source::InMemory(self.job.sort(self.held)?)));
        }
        self.spill(host)?;
        while self.runs.len() > self.fan_in() {
            let (fan_in, mut runs) = (self.fan_in(), std::mem::take(&mut self.runs).into_iter());
            while runs.len() > 0 {
                let mut merge = Merge::new(runs.by_ref().take(fan_in), self.job.clone());
                let mut run = Run::new();
                while let Some(batch) = merge.next()? {
                    run.extend(self.write_out(host, &batch)?);
                }
                self.runs.push(run);
            }
        }
        Ok(Sorted(Source::Runs(Merge::new(self.runs.into_iter(), self.job))))
    }

    /// Fewer where single rows are so large that a step of the merge would pass the budget.
    fn fan_in(&self) -> usize {
        (self.budget / (2 * self.largest).max(1)).clamp(2, FAN_IN)
    }

    fn spill(&mut self, host: &dyn Host) -> Result<()> {
        self.held_bytes = 0;
        if let Some(sorted) = self.job.sort(std::mem::take(&mut self.held))? {
            let run = self.write_out(host, &sorted)?;
            self.runs.push(run);
        }
        Ok(())
    }

    fn write_out(&mut self, host: &dyn Host, batch: &RecordBatch) -> Result<Run> {
        host.check_interrupt()?;
        let mut pieces = Vec::new();
        self.job.cut(batch, (self.budget / (3 * FAN_IN)).max(1), &mut pieces);
        self.largest = pieces.iter().map(|piece| self.job.cost(piece)).fold(self.largest, usize::max);
        let spool = self.job.spool.clone();
        self.job.workers.map(pieces, move |piece| spool.put(piece))
    }
}

impl Job {
    fn cost(&self, batch: &RecordBatch) -> usize {
        let key_bytes: usize = self.key.iter().map(|key| array_bytes(batch.column(key.column))).sum();
        batch_bytes(batch) + key_bytes + BYTES_A_ROW * batch.num_rows()
    }

    /// Cuts evenly, and again where large rows lie together, so that only a single row can cost far more than `bytes`.
    fn cut(&self, batch: &RecordBatch, bytes: usize, pieces: &mut Vec<RecordBatch>) {
        let rows = batch.num_rows();
        let step = rows.div_ceil(self.cost(batch).div_ceil(bytes).max(1)).max(1);
        for piece in (0..rows).step_by(step).map(|first| batch.slice(first, step.min(rows - first))) {
            if piece.num_rows() > 1 && self.cost(&piece) > bytes + bytes / 4 {
                self.cut(&piece, bytes, pieces);
            } else {
                pieces.push(piece);
            }
        }
    }

    /// Sorts in memory. Columns are rearranged one by one, each freeing its input, so little is held twice.
    fn sort(&self, held: Held) -> Result<Option<RecordBatch>> {
        let Some((schema, mut columns)) = held.finish(&self.workers)? else { return Ok(None) };
        for &SortKey { column, .. } in self.key.iter() {
            columns[column] = vec![whole(std::mem::take(&mut columns[column]))?];
        }
        let keys = comparable::rows(&self.key, |column| columns[column][0].clone())?;
        let order = order::of(keys, &self.workers)?.map(UInt32Array::from);
        let sorted = self.workers.map(columns, move |parts| match &order {
            Some(order) => Ok(arrow_select::take::take(&whole(parts)?, order, None)?),
            None => whole(parts),
        })?;
        Ok(Some(RecordBatch::try_new(schema, sorted)?))
    }
}

fn whole(parts: Vec<ArrayRef>) -> Result<ArrayRef> {
    Ok(arrow_select::concat::concat(&parts.iter().map(AsRef::as_ref).collect::<Vec<&dyn Array>>())?)
}

/// The sorted rows.
pub struct Sorted(Source);

enum Source {
    InMemory(Option<RecordBatch>),
    Runs(Merge),
}

impl Sorted {
    pub fn next(&mut self, host: &dyn Host) -> Result<Option<RecordBatch>> {
        host.check_interrupt()?;
        match &mut self.0 {
            Source::InMemory(batch) => Ok(batch.take()),
            Source::Runs(merge) => merge.next(),
        }
    }
}
