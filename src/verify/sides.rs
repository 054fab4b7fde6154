//! Goes through the rows of the TSV, or of the Parquet, on all threads.

use std::sync::Arc;

use arrow_array::{RecordBatch, cast::AsArray, types::Int64Type};
use arrow_schema::Schema;

use super::{
    judge::{Judge, Spelling},
    parquet_file::{Candidate, ParquetFile, RowGroup},
    value::{Domain, Value},
};
use crate::{
    error::{Error, Result},
    hive,
    infer::{Lookup, Rule},
    runtime::{Host, OrderedTasks, Resources, batch_bytes},
    tsv::{Projection, Scan, Table},
};

/// A column that both sides have.
pub struct SharedColumn {
    /// In the TSV.
    pub position: usize,
    pub judge: Judge,
}

/// Where a Parquet file has a shared column.
enum Origin {
    Field(usize),
    Folder(Option<String>),
}

/// Some rows of one side, with the shared columns.
pub struct Rows {
    columns: Arc<[SharedColumn]>,
    batch: RecordBatch,
    /// Among the files of its side.
    pub file: usize,
    side: Side,
}

enum Side {
    /// The batch has each column as text, and then perhaps the lines.
    Tsv,
    Parquet {
        origins: Arc<[Origin]>,
        first_row: u64,
    },
}

impl Rows {
    pub fn count(&self) -> usize {
        self.batch.num_rows()
    }

    pub fn columns(&self) -> &[SharedColumn] {
        &self.columns
    }

    /// The line in a TSV, if the pass was asked for lines, or the row in a Parquet file. Both count from 1.
    pub fn place(&self, row: usize) -> u64 {
        match self.side {
            Side::Tsv => self.batch.column(self.columns.len()).as_primitive::<Int64Type>().value(row).unsigned_abs(),
            Side::Parquet { first_row, .. } => first_row + row as u64 + 1,
        }
    }

    /// The text of a TSV's cell.
    pub fn cell(&self, column: usize, row: usize) -> Option<&str> {
        matches!(self.side, Side::Tsv).then(|| self.batch.column(column).as_string::<i32>().value(row))
    }

    /// Shows `visit` each value of a shared column, in order.
    #[inline]
    pub fn for_each_value(&self, column: usize, mut visit: impl FnMut(Value<'_>, Spelling)) -> Result<()> {
        let judge = &self.columns[column].judge;
        let Side::Parquet { origins, .. } = &self.side else {
            for cell in self.batch.column(column).as_string::<i32>() {
                let (value, spelling) = judge.judge(cell);
                visit(value, spelling);
            }
            return Ok(());
        };
        match &origins[column] {
            Origin::Field(field) => {
                let array = self.batch.column(*field);
                judge.domain.for_each_value(
                    array,
                    #[inline(always)]
                    |value| visit(value, Spelling::Identical),
                )?;
            }
            Origin::Folder(text) => {
                // The options describe the TSV's cells, and not the names of folders.
                let (value, _) = Judge { domain: judge.domain, rule: Rule::default() }.judge(text.as_deref());
                (0..self.count()).for_each(|_| visit(value, Spelling::Identical));
            }
        }
        Ok(())
    }
}

/// What a worker makes of some rows.
pub trait Work<T>: Fn(Rows) -> Result<T> + Clone + Send + 'static {}

impl<T, F: Fn(Rows) -> Result<T> + Clone + Send + 'static> Work<T> for F {}

pub struct Sides<'a, 'b> {
    pub host: &'a dyn Host,
    pub resources: &'a Resources,
    pub table: &'a Arc<Table>,
    pub candidates: &'a mut [Candidate<'b>],
    pub columns: Arc<[SharedColumn]>,
    /// The names of the Parquet's columns that the TSV lacks.
    pub extra_columns: Vec<String>,
}

/// How one Parquet file's columns meet the table's.
struct ColumnMatch {
    /// The place in the table of each shared column, and its domain.
    columns: Vec<(usize, Domain)>,
    origins: Vec<Origin>,
    extra: Vec<String>,
}

impl ColumnMatch {
    fn new(table: &Table, name: &str, schema: &Schema) -> Self {
        let lookup = Lookup::new(table.names());
        let mut found: Vec<Option<(Domain, Origin)>> = table.columns.iter().map(|_| None).collect();
        for (key, value) in hive::partition_values(name) {
            if let Some(position) = lookup.find(&key) {
                let column_type = table.columns[position].column_type;
                found[position] = Some((Domain::of(&column_type.arrow()), Origin::Folder(value)));
            }
        }
        let mut extra = Vec::new();
        for (at, field) in schema.fields().iter().enumerate() {
            match lookup.find(field.name()).filter(|&position| !matches!(found[position], Some((_, Origin::Field(_)))))
            {
                Some(position) => found[position] = Some((Domain::of(field.data_type()), Origin::Field(at))),
                None => extra.push(field.name().clone()),
            }
        }
        let shared = found
            .into_iter()
            .enumerate()
            .filter_map(|(position, found)| found.map(|(domain, origin)| ((position, domain), origin)));
        let (columns, origins) = shared.unzip();
        Self { columns, origins, extra }
    }
}

/// The part of a row group that has not been read yet.
struct Unread {
    group: RowGroup,
    file: usize,
    origins: Arc<[Origin]>,
    first_row: u64,
}

impl<'a, 'b> Sides<'a, 'b> {
    /// The first file shows which columns the Parquet has.
    pub fn new(
        host: &'a dyn Host,
        resources: &'a Resources,
        table: &'a Arc<Table>,
        candidates: &'a mut [Candidate<'b>],
    ) -> Result<Self> {
        let first = candidates.first_mut().ok_or_else(|| Error::Bug("there is no file to verify".into()))?;
        let found = ColumnMatch::new(table, first.name, ParquetFile::open(host, first)?.schema());
        let shared =
            |(position, domain)| SharedColumn { position, judge: Judge { domain, rule: table.rule(position).clone() } };
        let columns = found.columns.into_iter().map(shared).collect();
        Ok(Self { host, resources, table, candidates, columns, extra_columns: found.extra })
    }

    /// Gives `take` the results in the order of the rows. Only with `wants_places` do rows know their file and line.
    pub fn read_tsv<T: Send + 'static>(
        &self,
        wants_places: bool,
        work: impl Work<T>,
        mut take: impl FnMut(T) -> Result<()>,
    ) -> Result<()> {
        let mut projections: Vec<_> = self.columns.iter().map(|column| Projection::Text(column.position)).collect();
        // A batch needs a column to have rows.
        projections.extend((wants_places || projections.is_empty()).then_some(Projection::Line));
        let workers = self.resources.workers();
        let mut scan = Scan::new(self.table, &projections, self.resources, workers.clone());
        let mut tasks = OrderedTasks::new(&workers);
        let files = self.table.inputs().count();
        let step = if wants_places { 1 } else { files };
        for file in (0..files).step_by(step) {
            scan.seek(&self.table.of_files(file..file + step));
            while let Some(batch) = scan.next(self.host)? {
                while tasks.is_full() || tasks.bytes() > self.resources.budget.read_ahead.limit() {
                    tasks.next().transpose()?.map(&mut take).transpose()?;
                }
                let bytes = batch_bytes(&batch);
                let rows = Rows { columns: self.columns.clone(), batch, file, side: Side::Tsv };
                let work = work.clone();
                tasks.push(bytes, move || work(rows));
            }
        }
        tasks.try_for_each(|result| take(result?))
    }

    /// Several row groups are read at once, a batch of each in turn, so the results come in no set order.
    pub fn read_parquet<T: Send + 'static>(
        &mut self,
        work: impl Work<T>,
        mut take: impl FnMut(T) -> Result<()>,
    ) -> Result<()> {
        let Self { host, resources, table, columns, .. } = self;
        let workers = resources.workers();
        let mut tasks = OrderedTasks::new(&workers);
        let start = |tasks: &mut OrderedTasks<_>, unread: Unread| {
            let columns = columns.clone();
            tasks.push(unread.group.bytes, move || unread.decode(columns));
        };
        let mut advance = |tasks: &mut OrderedTasks<Step<T>>| {
            host.check_interrupt()?;
            match tasks.next().transpose()? {
                // Two tasks, so that even a file of one row group keeps two threads busy.
                Some(Step::Decoded(rows, unread)) => {
                    start(tasks, *unread);
                    let work = work.clone();
                    tasks.push(batch_bytes(&rows.batch), move || work(rows).map(Step::Done));
                    Ok(())
                }
                Some(Step::Done(result)) => take(result),
                Some(Step::GroupEnded) | None => Ok(()),
            }
        };
        let first_name = self.candidates.first().map_or("", |first| first.name);
        for (file, candidate) in self.candidates.iter_mut().enumerate() {
            let name = candidate.name;
            let mut parquet = ParquetFile::open(*host, candidate)?;
            let found = ColumnMatch::new(table, name, parquet.schema());
            let expected = columns.iter().map(|column| (column.position, column.judge.domain));
            if !expected.eq(found.columns) || found.extra != self.extra_columns {
                return Err(Error::Invalid(format!("{first_name} and {name} differ in their columns or types")));
            }
            let origins: Arc<[Origin]> = found.origins.into();
            let mut first_row = 0;
            for number in 0..parquet.row_groups() {
                while tasks.is_full() || tasks.bytes() > resources.budget.row_groups.limit() {
                    advance(&mut tasks)?;
                }
                let group = parquet.row_group(*host, number, resources)?;
                start(&mut tasks, Unread { group, file, origins: origins.clone(), first_row });
                first_row += parquet.rows_in(number);
            }
        }
        while !tasks.is_empty() {
            advance(&mut tasks)?;
        }
        Ok(())
    }
}

/// What a task on the Parquet's side gives.
enum Step<T> {
    Decoded(Rows, Box<Unread>),
    GroupEnded,
    Done(T),
}

impl Unread {
    fn decode<T>(mut self, columns: Arc<[SharedColumn]>) -> Result<Step<T>> {
        let Some(batch) = self.group.next()? else { return Ok(Step::GroupEnded) };
        let side = Side::Parquet { origins: self.origins.clone(), first_row: self.first_row };
        self.first_row += batch.num_rows() as u64;
        Ok(Step::Decoded(Rows { columns, batch, file: self.file, side }, Box::new(self)))
    }
}
