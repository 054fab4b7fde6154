//! A stable sort of Arrow batches that spills past its share of memory. The reader and the writer both use it.

mod keys;
mod merge;
mod order;

use std::sync::Arc;

use arrow_array::{Array, ArrayRef, RecordBatch, UInt32Array};

use self::{keys::Keys, merge::Merge};
use crate::{
    error::Result,
    infer::Lookup,
    runtime::{Host, Kept, MIB, Resources, Spool, Workers, array_bytes, batch_bytes},
    wording::{Note, shown},
};

/// How many runs are merged at once. Each has up to three of its batches in memory.
const FAN_IN: usize = 32;
/// What sorting needs for a row, besides the row and a copy of its key.
const BYTES_A_ROW: usize = 40;

/// Sorted batches on disk.
type Run = Vec<Kept<RecordBatch>>;

/// The columns of a sort key, and a note for each name that the table lacks.
pub fn resolve_key(key: &[String], names: &[String]) -> (Vec<usize>, Vec<Note>) {
    let (mut columns, mut notes) = (Vec::new(), Vec::new());
    let lookup = Lookup::new(if key.is_empty() { &[] } else { names });
    for name in key {
        match lookup.find(name) {
            Some(column) if columns.contains(&column) => {}
            Some(column) => columns.push(column),
            None => notes.push(Note::on_file(format!("skipped the sort key {}, which is no column", shown(name)))),
        }
    }
    (columns, notes)
}

pub struct Sorter {
    tools: Tools,
    budget: usize,
    held: Vec<RecordBatch>,
    held_bytes: usize,
    runs: Vec<Run>,
}

#[derive(Clone)]
struct Tools {
    keys: Keys,
    workers: Arc<Workers>,
    spool: Arc<Spool>,
}

impl Sorter {
    pub fn new(key_columns: &[usize], resources: &Resources, workers: Arc<Workers>) -> Self {
        Self {
            tools: Tools { keys: Keys::new(key_columns), workers, spool: Arc::new(Spool::new(resources, 0)) },
            // The cap keeps a run's text within Arrow's 32-bit offsets, with a row of the largest size to spare.
            budget: (resources.memory / 4).min(1536 * MIB),
            held: Vec::new(),
            held_bytes: 0,
            runs: Vec::new(),
        }
    }

    pub fn push(&mut self, host: &dyn Host, batch: RecordBatch) -> Result<()> {
        self.held_bytes += self.tools.cost(&batch);
        self.held.push(batch);
        if self.held_bytes > self.budget { self.spill(host) } else { Ok(()) }
    }

    pub fn finish(mut self, host: &dyn Host) -> Result<Sorted> {
        if self.runs.is_empty() {
            let ready = self.tools.sort(self.held)?.into_iter();
            return Ok(Sorted { ready, merge: None });
        }
        self.spill(host)?;
        while self.runs.len() > FAN_IN {
            let mut runs = std::mem::take(&mut self.runs).into_iter();
            while runs.len() > 0 {
                let mut merge = Merge::new(runs.by_ref().take(FAN_IN), self.tools.clone());
                let mut run = Run::new();
                while let Some(batches) = merge.next()? {
                    self.append(host, batches, &mut run)?;
                }
                self.runs.push(run);
            }
        }
        Ok(Sorted { ready: Vec::new().into_iter(), merge: Some(Merge::new(self.runs.into_iter(), self.tools)) })
    }

    fn spill(&mut self, host: &dyn Host) -> Result<()> {
        let sorted = self.tools.sort(std::mem::take(&mut self.held))?;
        self.held_bytes = 0;
        let mut run = Run::new();
        self.append(host, sorted, &mut run)?;
        self.runs.push(run);
        Ok(())
    }

    fn append(&self, host: &dyn Host, batches: Vec<RecordBatch>, run: &mut Run) -> Result<()> {
        host.check_interrupt()?;
        let piece_bytes = (self.budget / (3 * FAN_IN)).max(1);
        let pieces = batches.into_iter().flat_map(|batch| {
            let rows = batch.num_rows();
            let step = rows.div_ceil(self.tools.cost(&batch).div_ceil(piece_bytes).max(1)).max(1);
            (0..rows).step_by(step).map(move |first| batch.slice(first, step.min(rows - first)))
        });
        let spool = self.tools.spool.clone();
        run.append(&mut self.tools.workers.map(pieces, move |piece| spool.put(piece))?);
        Ok(())
    }
}

impl Tools {
    fn cost(&self, batch: &RecordBatch) -> usize {
        let key_bytes: usize = self.keys.columns().iter().map(|&column| array_bytes(batch.column(column))).sum();
        batch_bytes(batch) + key_bytes + BYTES_A_ROW * batch.num_rows()
    }

    /// Sorts in memory. Columns are rearranged one by one, each freeing its input, so little is held twice.
    fn sort(&self, batches: Vec<RecordBatch>) -> Result<Vec<RecordBatch>> {
        let Some(schema) = batches.first().map(RecordBatch::schema) else { return Ok(batches) };
        let Some(order) = order::of(self.keys.rows(&batches)?, &self.workers)? else { return Ok(batches) };
        let order = UInt32Array::from(order);
        let mut columns: Vec<Vec<ArrayRef>> = vec![Vec::new(); schema.fields().len()];
        for batch in batches {
            columns.iter_mut().zip(batch.into_parts().1).for_each(|(parts, array)| parts.push(array));
        }
        let sorted = self.workers.map(columns, move |parts| {
            let whole = arrow_select::concat::concat(&parts.iter().map(AsRef::as_ref).collect::<Vec<&dyn Array>>())?;
            drop(parts);
            Ok(arrow_select::take::take(&whole, &order, None)?)
        })?;
        Ok(vec![RecordBatch::try_new(schema, sorted)?])
    }
}

/// The sorted rows.
pub struct Sorted {
    ready: std::vec::IntoIter<RecordBatch>,
    merge: Option<Merge>,
}

impl Sorted {
    pub fn next(&mut self, host: &dyn Host) -> Result<Option<RecordBatch>> {
        loop {
            host.check_interrupt()?;
            if let Some(batch) = self.ready.next() {
                return Ok(Some(batch));
            }
            let Some(batches) = self.merge.as_mut().map(Merge::next).transpose()?.flatten() else { return Ok(None) };
            self.ready = batches.into_iter();
        }
    }
}
