//! A table function that does one long job when it runs, never when it is only planned, and gives rows of plain values.

use std::{
    sync::{
        Arc, Condvar, Mutex, PoisonError,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    thread::{self, ThreadId},
    time::Duration,
};

use super::{
    allocator,
    api::{Chunk, Context, Extension, LogicalType, Output, Signature, TableFunction},
    options,
    session::{self, Session},
    statement::Statement,
};
use crate::{
    advice::Notation,
    error::Result,
    options::Options,
    runtime::{MIB, lock},
    value::Value,
};

/// How long the client's thread waits for another to take the job.
const HAND_OVER: Duration = Duration::from_millis(20);
/// A chunk ends with the row that takes its text past this.
const CHUNK_BYTES: usize = 8 * MIB;

/// A value for each of the report's columns.
pub type Row = Vec<Value>;

pub trait Report: Sized + Send + Sync {
    const NAME: &str;
    const DESCRIPTION: &str;
    const EXAMPLE: &str;
    const POSITIONAL: &[&str];
    /// Lists of options.
    const NAMED: &[&[&str]];
    /// Names and SQL types.
    const COLUMNS: &[(&str, &str)];

    /// Called when the statement is planned, perhaps more than once.
    fn new(session: &Session<'_>, options: &Options) -> Result<Self>;

    /// `progress` takes a share from 0 to 1.
    fn run(&self, session: &Session<'_>, progress: &dyn Fn(f64)) -> Result<Rows>;
}

/// Gives the next row when DuckDB asks for it, so that a long report needs little memory. Not called after a `None`.
pub type Rows = Box<dyn FnMut(&Session<'_>) -> Result<Option<Row>> + Send>;

/// For a report that has all its rows at once.
pub fn all_rows(rows: impl IntoIterator<Item = Row>) -> Rows {
    let mut rows = Vec::from_iter(rows).into_iter();
    Box::new(move |_| Ok(rows.next()))
}

pub fn register<R: Report>(extension: &Extension<'_>) -> Result<()> {
    extension.register_table_function::<ReportCall<R>>(&Signature {
        name: R::NAME,
        description: R::DESCRIPTION,
        example: R::EXAMPLE,
        positional: R::POSITIONAL.iter().map(|&name| (name, None)).collect(),
        named: R::NAMED.concat(),
    })
}

struct ReportCall<R> {
    report: R,
    statement: Arc<Statement>,
    client: ThreadId,
}

#[derive(Default)]
struct Run {
    is_claimed: Mutex<bool>,
    was_claimed: Condvar,
    /// An `f64` from 0 to 1, as its bits.
    progress: AtomicU64,
}

impl Run {
    /// Whether this thread is to do the job. Only the client's thread draws the progress bar, which it cannot do from
    /// inside the job. So it gives DuckDB's other threads a moment to take it.
    fn claim(&self, may_leave_it: bool) -> bool {
        let patience = if may_leave_it { HAND_OVER } else { Duration::ZERO };
        let waited = self.was_claimed.wait_timeout_while(lock(&self.is_claimed), patience, |is_claimed| !*is_claimed);
        let was_free = !std::mem::replace(&mut *waited.unwrap_or_else(PoisonError::into_inner).0, true);
        self.was_claimed.notify_all();
        was_free
    }
}

impl<R: Report> TableFunction for ReportCall<R> {
    type Shared = Run;
    /// The rows not yet given, on the thread that claimed the job.
    type Local = Option<Rows>;
    const IS_PROJECTED: bool = false;

    fn notation(context: &Context) -> Notation {
        session::notation(context)
    }

    fn bind(context: &Context, arguments: Vec<(String, Value)>) -> Result<(Self, Output)> {
        let statement = Statement::join();
        let session = Session::new(context, &statement)?;
        let options = options::checked(R::NAME, arguments, R::POSITIONAL, &R::NAMED.concat())?;
        let column = |&(name, sql_type): &(&str, &str)| Ok((name.to_owned(), LogicalType::parse(context, sql_type)?));
        let columns = R::COLUMNS.iter().map(column).collect::<Result<_>>()?;
        let call = Self { report: R::new(&session, &options)?, statement, client: thread::current().id() };
        // The progress bar weighs each step of a query by its rows, and this step is nearly all of the work.
        Ok((call, Output { columns, rows: 1000, is_row_count_exact: false }))
    }

    fn start(&self, _: &Context, _: Vec<usize>) -> Result<(Run, usize)> {
        self.statement.mark_as_run();
        Ok((Run::default(), 2))
    }

    fn start_thread(&self, _: &Run) -> Self::Local {
        None
    }

    fn fill(&self, context: &Context, run: &Run, source: &mut Self::Local, chunk: &Chunk) -> Result<()> {
        let session = Session::new(context, &self.statement)?;
        let progress = |share: f64| run.progress.store(share.to_bits(), Relaxed);
        if source.is_none() && run.claim(thread::current().id() == self.client && session.resources()?.threads > 1) {
            *source = Some(self.report.run(&session, &progress)?);
        }
        let capacity = chunk.capacity()?;
        let mut rows = Vec::new();
        let mut bytes = 0;
        while let Some(next_row) = source.as_mut().filter(|_| rows.len() < capacity && bytes < CHUNK_BYTES) {
            match next_row(&session)? {
                Some(row) => {
                    bytes += row.iter().map(text_bytes).sum::<usize>();
                    rows.push(row);
                }
                None => *source = None,
            }
        }
        if source.is_none() {
            allocator::release();
        }
        for column in 0..R::COLUMNS.len() {
            chunk.vector(column)?.set_values(context, rows.iter().map(|row| &row[column]))?;
        }
        Ok(())
    }

    /// With a batch index, DuckDB may use a second thread and still keep the rows in order.
    fn batch_index(_: &Self::Local) -> usize {
        0
    }

    fn progress(&self, run: &Run) -> f64 {
        f64::from_bits(run.progress.load(Relaxed))
    }
}

fn text_bytes(value: &Value) -> usize {
    match value {
        Value::Text(text) => text.len(),
        Value::List(items) => items.iter().map(text_bytes).sum(),
        Value::Struct(entries) => entries.iter().map(|(_, value)| text_bytes(value)).sum(),
        _ => 0,
    }
}
