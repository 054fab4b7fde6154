//! Takes a `COPY`'s rows to one file's writer. DuckDB hands them over on one thread, so others convert and type them.

use std::sync::Arc;

use arrow_array::RecordBatch;

use super::{api::Rows, copy_plan::CopyPlan, session::Session};
use crate::{
    error::Result,
    runtime::{OrderedTasks, Resources, batch_bytes},
    write::{Incoming, Target, Writer, Written},
};

/// This is a small part of the work, so a few tasks keep many threads fed.
const MOST_IN_FLIGHT: usize = 4;

pub struct CopyWriter {
    plan: Arc<CopyPlan>,
    writer: Writer,
    importing: OrderedTasks<Vec<Imported>>,
    /// What the last rows took, as a guess at the next. DuckDB does not tell their size.
    last_bytes: usize,
    /// Rows in flight are held twice. Where that would pass the budget, they are converted a chunk at a time.
    max_bytes_in_flight: usize,
    max_in_flight: usize,
}

impl CopyWriter {
    pub fn create(session: &Session<'_>, target: Target, plan: Arc<CopyPlan>, resources: &Resources) -> Result<Self> {
        let writer = Writer::create(&session.host, target, plan.typer.clone(), resources)?;
        Ok(Self {
            plan,
            writer,
            importing: OrderedTasks::new(&resources.workers()),
            last_bytes: usize::MAX,
            max_bytes_in_flight: resources.budget.read_ahead.limit(),
            max_in_flight: resources.threads.min(MOST_IN_FLIGHT),
        })
    }

    pub fn grow_row_groups(&mut self, rows: usize) {
        self.writer.grow_row_groups(rows);
    }

    pub fn write_now(&mut self, session: &Session<'_>, rows: &Rows) -> Result<()> {
        self.write_imported(session, |importing| !importing.is_empty())?;
        self.last_bytes = 0;
        let plan = self.plan.clone();
        let chunk = plan.importer.lend_chunk(session.context)?;
        let write = |batch| self.write(session, Imported::new(&plan, batch, Incoming::from)?);
        plan.importer.import(Some(session.context), rows, chunk, write)
    }

    pub fn write_soon(&mut self, session: &Session<'_>, rows: Rows) -> Result<()> {
        let window = (self.max_bytes_in_flight / self.last_bytes.max(1)).min(self.max_in_flight);
        // A cast needs the context, which stays on this thread.
        if self.plan.importer.has_casts() || window < 2 {
            return self.write_now(session, &rows);
        }
        self.importing.set_window(window);
        let plan = self.plan.clone();
        let chunk = plan.importer.lend_chunk(session.context)?;
        self.importing.push(0, move || {
            let mut batches = Vec::new();
            let collect = |batch| {
                batches.push(Imported::new(&plan, batch, |batch| plan.typer.preview(batch))?);
                Ok(())
            };
            plan.importer.import(None, &rows, chunk, collect)?;
            Ok(batches)
        });
        self.write_imported(session, |importing| importing.is_full() || importing.is_ready())
    }

    pub fn finish(mut self, session: &Session<'_>) -> Result<Written> {
        self.write_imported(session, |importing| !importing.is_empty())?;
        self.writer.finish(&session.host)
    }

    fn write_imported(
        &mut self,
        session: &Session<'_>,
        goes_on: fn(&OrderedTasks<Vec<Imported>>) -> bool,
    ) -> Result<()> {
        while goes_on(&self.importing)
            && let Some(batches) = self.importing.next()
        {
            self.last_bytes = 0;
            batches?.into_iter().try_for_each(|batch| self.write(session, batch))?;
        }
        Ok(())
    }

    fn write(&mut self, session: &Session<'_>, imported: Imported) -> Result<()> {
        self.last_bytes += imported.bytes;
        self.writer.push_with_csv_cells(&session.host, imported.values, imported.csv_cells.as_ref())
    }
}

struct Imported {
    values: Incoming,
    csv_cells: Option<RecordBatch>,
    bytes: usize,
}

impl Imported {
    fn new(plan: &CopyPlan, batch: RecordBatch, prepare: impl Fn(RecordBatch) -> Incoming) -> Result<Self> {
        let bytes = batch_bytes(&batch);
        if !plan.has_csv_copy {
            return Ok(Self { values: prepare(batch), csv_cells: None, bytes });
        }
        let positions: Vec<usize> = (0..batch.num_columns()).collect();
        let (values, texts) = positions.split_at(positions.len() / 2);
        Ok(Self { values: prepare(batch.project(values)?), csv_cells: Some(batch.project(texts)?), bytes })
    }
}
