//! Arrow batches to one Parquet file: typed, sorted if asked, cut into row groups, and encoded on all threads.

mod csv;
mod encode;
mod file;
mod groups;
mod options;
mod plan;
mod publish;
mod target;
mod typer;
mod values;

use std::sync::Arc;

use arrow_array::RecordBatch;

use self::{csv::CsvCopy, file::ParquetFile, groups::Groups};
pub use self::{
    options::{Codec, ParquetVersion, WriteOptions},
    plan::{InputKind, Plan},
    publish::publish,
    target::{Finished, STANDARD_OUTPUT, Stored, Target, check_replaceable, is_named_parquet},
    typer::Typer,
};
use crate::{
    error::Result,
    runtime::{Host, Kept, Resources, Spool, Workers},
    sort::Sorter,
};

pub struct Writer {
    typer: Arc<Typer>,
    sorting: Option<Sorting>,
    output: Output,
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
    parquet: ParquetFile,
    csv: Option<CsvCopy>,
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
    pub fn create(
        host: &dyn Host,
        target: Target,
        typer: Arc<Typer>,
        resources: &Resources,
        workers: Arc<Workers>,
    ) -> Result<Self> {
        let plan = typer.plan().clone();
        let sorting = (!plan.sort_key.is_empty()).then(|| Sorting {
            sorter: Sorter::new(&plan.sort_key, resources, workers.clone()),
            waiting: Vec::new(),
            spool: Spool::new(resources, &resources.budget.unkeyed_rows),
        });
        let csv = plan.options.csv_copy.as_deref().map(|path| CsvCopy::create(host, path, &plan, resources));
        let output = Output {
            groups: Groups::new(plan.options.row_group_size, resources.budget.row_groups.limit()),
            csv: csv.transpose()?,
            parquet: ParquetFile::new(target, plan, resources, workers),
        };
        Ok(Self { typer, sorting, output })
    }

    /// Makes row groups at least this large, for a caller that learns the size only from the batches that it gets.
    pub fn grow_row_groups(&mut self, rows: usize) {
        self.output.groups.grow(rows);
    }

    /// Takes a batch with the columns that [`Plan::new`] was told of.
    pub fn push(&mut self, host: &dyn Host, batch: RecordBatch) -> Result<()> {
        if batch.num_rows() == 0 {
            return Ok(());
        }
        let batch = self.typer.admit(batch)?;
        match &mut self.sorting {
            Some(sorting) => sorting.push(host, Some(batch), &self.typer),
            None => self.output.push(host, batch, &self.typer),
        }
    }

    pub fn finish(mut self, host: &dyn Host) -> Result<Written> {
        self.typer.close();
        if let Some(mut sorting) = self.sorting {
            sorting.push(host, None, &self.typer)?;
            let mut sorted = sorting.sorter.finish(host)?;
            while let Some(batch) = sorted.next(host)? {
                self.output.push(host, batch, &self.typer)?;
            }
        }
        let Output { mut groups, mut parquet, csv } = self.output;
        if let Some(last) = groups.take() {
            parquet.add_group(host, last, &self.typer.settled())?;
        }
        let (rows, parquet) = parquet.finish(host, &self.typer.settled())?;
        Ok(Written { rows, parquet, csv: csv.map(CsvCopy::finish).transpose()? })
    }
}

impl Sorting {
    fn push(&mut self, host: &dyn Host, batch: Option<RecordBatch>, typer: &Typer) -> Result<()> {
        let (plan, types) = (typer.plan(), typer.settled());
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
    fn push(&mut self, host: &dyn Host, mut batch: RecordBatch, typer: &Typer) -> Result<()> {
        if let Some(csv) = &mut self.csv {
            batch = csv.write_and_drop_its_columns(&batch)?;
        }
        let mut rest = Some(batch);
        while let Some(batch) = rest {
            rest = self.groups.add(batch);
            if let Some(group) = self.groups.take_if_full() {
                self.parquet.add_group(host, group, &typer.settled())?;
            }
            self.parquet.make_room(host, self.groups.bytes())?;
        }
        Ok(())
    }
}
