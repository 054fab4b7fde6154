//! Arrow batches to one Parquet file: typed, sorted if asked, cut into row groups, and encoded on all threads.

mod assembly;
mod csv;
mod encode;
mod file;
mod footer;
mod groups;
mod options;
mod overwriting;
mod pipeline;
mod plan;
mod publish;
mod target;
mod typer;
mod values;

use std::sync::Arc;

use arrow_array::RecordBatch;

pub use self::{
    csv::CsvCopy,
    options::{Codec, ParquetVersion, WriteOptions, text_path},
    overwriting::{Content, Inputs, check_outputs},
    plan::{InputKind, Plan},
    publish::publish,
    target::{Finished, STANDARD_OUTPUT, Stored, Target, is_named_parquet},
    typer::{Incoming, Typer},
};
use self::{csv::CsvLines, groups::Groups, pipeline::Pipeline};
use crate::{
    error::Result,
    runtime::{Coalescer, Host, Kept, Resources, Spool, Workers},
    sort::Sorter,
};

pub struct Writer {
    typer: Arc<Typer>,
    sorting: Option<Sorting>,
    output: Output,
    csv: Option<CsvCopy>,
    coalescer: Coalescer,
    workers: Arc<Workers>,
}

struct Sorting {
    sorter: Sorter,
    /// Batches that came while the type of a key, and so the order, was still open.
    waiting: Vec<Kept<RecordBatch>>,
    spool: Spool,
}

/// Takes the rows in their final order.
struct Output {
    groups: Groups,
    pipeline: Pipeline,
}

/// Files that are whole, but not yet under their names.
#[must_use]
pub struct Written {
    pub rows: u64,
    pub parquet: Finished,
    pub csv: Option<Finished>,
}

impl Written {
    /// The Parquet file comes last: that it is there means that all went well.
    pub fn into_files(self) -> Vec<Finished> {
        self.csv.into_iter().chain([self.parquet]).collect()
    }

    pub fn publish(self, host: &dyn Host) -> Result<()> {
        publish(host, self.into_files(), &[])
    }
}

impl Writer {
    /// The files of one statement share a `typer`, and so a schema.
    pub fn create(host: &dyn Host, target: Target, typer: Arc<Typer>, resources: &Resources) -> Result<Self> {
        let workers = resources.workers();
        let plan = typer.plan().clone();
        let sorting = (!plan.sort_key.is_empty()).then(|| Sorting {
            sorter: Sorter::new(&plan.sort_key, resources),
            waiting: Vec::new(),
            spool: Spool::new(resources, &resources.budget.unkeyed_rows),
        });
        let csv = plan.options.csv_copy.as_deref().map(|path| CsvCopy::create(host, path, &plan.names, resources));
        let output = Output {
            groups: Groups::new(plan.options.row_group_size, plan.names.len(), resources),
            pipeline: Pipeline::new(target, plan, resources),
        };
        Ok(Self { typer, sorting, output, csv: csv.transpose()?, coalescer: Coalescer::default(), workers })
    }

    /// Makes row groups at least this large, for a caller that learns the size only from the batches that it gets.
    pub fn grow_row_groups(&mut self, rows: usize) {
        self.output.groups.grow(rows);
    }

    /// Takes a batch with the columns that [`Plan::new`] was told of.
    pub fn push(&mut self, host: &dyn Host, batch: RecordBatch) -> Result<()> {
        let csv_cells = self.csv.is_some().then(|| batch.clone());
        self.push_with_csv_cells(host, batch.into(), csv_cells.as_ref())
    }

    /// For a caller that spells the cells of the CSV copy itself. It must give them wherever there is a copy.
    pub fn push_with_csv_cells(
        &mut self,
        host: &dyn Host,
        incoming: Incoming,
        csv_cells: Option<&RecordBatch>,
    ) -> Result<()> {
        if incoming.batch.num_rows() == 0 {
            return Ok(());
        }
        let mut batch = self.typer.admit(incoming)?;
        if let Some((csv, cells)) = self.csv.as_mut().zip(csv_cells) {
            let lines = csv.lines_of(cells)?;
            match self.sorting {
                Some(_) => batch = lines.attach_to(batch)?,
                None => csv.write(&lines)?,
            }
        }
        self.coalescer.push(batch, &self.workers)?.into_iter().try_for_each(|batch| self.pass_on(host, batch))
    }

    pub fn finish(mut self, host: &dyn Host) -> Result<Written> {
        self.typer.close();
        if let Some(last) = self.coalescer.finish(&self.workers)? {
            self.pass_on(host, last)?;
        }
        if let Some(mut sorting) = self.sorting {
            sorting.push(host, None, &self.typer)?;
            let mut sorted = sorting.sorter.finish(host)?;
            while let Some(mut batch) = sorted.next(host)? {
                if let Some(csv) = &mut self.csv {
                    csv.write(&CsvLines::detach_from(&mut batch))?;
                }
                self.output.push(host, batch, &self.typer)?;
            }
        }
        self.output.end_group(host, &self.typer)?;
        let (rows, parquet) = self.output.pipeline.finish(host, &self.typer.settled())?;
        Ok(Written { rows, parquet, csv: self.csv.map(CsvCopy::finish).transpose()? })
    }

    fn pass_on(&mut self, host: &dyn Host, batch: RecordBatch) -> Result<()> {
        match &mut self.sorting {
            Some(sorting) => sorting.push(host, Some(batch), &self.typer),
            None => self.output.push(host, batch, &self.typer),
        }
    }
}

impl Sorting {
    fn push(&mut self, host: &dyn Host, batch: Option<RecordBatch>, typer: &Typer) -> Result<()> {
        let plan = typer.plan();
        let types = typer.settled();
        if plan.sort_key.iter().any(|key| types[key.column].is_none()) {
            self.waiting.extend(batch.map(|batch| self.spool.put(batch)).transpose()?);
            return Ok(());
        }
        for kept in self.waiting.drain(..).chain(batch.map(Kept::InMemory)) {
            host.check_interrupt()?;
            self.sorter.push(host, plan.with_typed_keys(self.spool.get(kept)?, &types)?)?;
        }
        Ok(())
    }
}

impl Output {
    fn push(&mut self, host: &dyn Host, batch: RecordBatch, typer: &Typer) -> Result<()> {
        let mut rest = Some(batch);
        while let Some(batch) = rest {
            rest = self.groups.add(batch);
            if self.groups.is_full() {
                self.end_group(host, typer)?;
            }
            self.pipeline.make_room(host, self.groups.bytes_in_memory())?;
        }
        if self.pipeline.is_crowded_out() {
            self.groups.spill()?;
            self.pipeline.make_room(host, 0)?;
        }
        Ok(())
    }

    fn end_group(&mut self, host: &dyn Host, typer: &Typer) -> Result<()> {
        let batches = self.groups.take()?;
        if batches.is_empty() { Ok(()) } else { self.pipeline.add_group(host, batches, &typer.settled()) }
    }
}
