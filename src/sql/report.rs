//! A table function that does one long job when it runs, never when it is only planned, and then gives a few rows.

use std::{
    sync::{
        Condvar, Mutex, PoisonError,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    thread::{self, ThreadId},
    time::Duration,
};

use duckdb_neo::{
    Result,
    bind_arguments::BindArgument,
    connection::Context,
    data_chunk::DataChunkRef,
    extension::Extension,
    logical_type::LogicalType,
    table_function::{
        BindFunctionHandle, ExecColumnInfo, InitColumnData, PartitionData, TableFunctionBuilder,
        TableFunctionCallbacks, TablePartitioningCallbacks,
    },
    value::Value,
    vector::Unknown,
};

use super::{options::Parameters, session};
use crate::{error::catch_panic, options::Options, runtime::lock};

const HAND_OVER: Duration = Duration::from_millis(20);

pub trait Job: Sized + Send + Sync + 'static {
    const NAME: &str;
    const DESCRIPTION: &str;
    const EXAMPLE: &str;
    const PARAMETERS: Parameters;
    /// Names and SQL types.
    const COLUMNS: &[(&str, &str)];

    fn new(context: &Context, options: &Options) -> Result<Self>;

    fn run(&self, context: &Context, progress: &dyn Fn(f64)) -> Result<Vec<Vec<Value>>>;
}

pub fn register<J: Job>(extension: &Extension) -> Result<()> {
    let signature = J::PARAMETERS.signature(J::DESCRIPTION, J::EXAMPLE);
    TableFunctionBuilder::new(J::NAME, signature, Report(J::new))
        .with_progress()
        .with_partitioning()
        .register(extension)
}

struct Report<J>(fn(&Context, &Options) -> Result<J>);

struct Bound<J> {
    job: J,
    client: ThreadId,
}

#[derive(Default)]
struct State {
    is_claimed: Mutex<bool>,
    was_claimed: Condvar,
    /// The bits of a share from 0 to 1.
    progress: AtomicU64,
}

impl State {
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

impl<J: Job> TableFunctionCallbacks for Report<J> {
    type BindData = Bound<J>;
    type GlobalState = State;
    /// The rows not yet given, on the thread that did the job.
    type LocalState = std::vec::IntoIter<Vec<Value>>;

    fn bind(
        &self,
        context: &Context,
        arguments: Vec<BindArgument>,
        result: BindFunctionHandle<'_>,
    ) -> Result<Bound<J>> {
        catch_panic(|| {
            for (name, sql_type) in J::COLUMNS {
                result.add_result_column(name, &LogicalType::from_text(context, sql_type)?)?;
            }
            // The progress bar weighs each step of a query by its rows, and this step is nearly all of the work.
            result.set_cardinality(1000, false)?;
            Ok(Bound {
                job: self.0(context, &J::PARAMETERS.bind(context, arguments)?)?,
                client: thread::current().id(),
            })
        })
    }

    fn init_global_state(
        &self,
        _: &Bound<J>,
        _: &Context,
        _: InitColumnData<'_>,
    ) -> Result<(Option<State>, Option<usize>)> {
        Ok((Some(State::default()), Some(2)))
    }

    fn init_local_state(
        &self,
        _: &Bound<J>,
        _: Option<&State>,
        _: &Context,
        _: InitColumnData<'_>,
    ) -> Result<Option<Self::LocalState>> {
        Ok(Some(Self::LocalState::default()))
    }

    fn exec(
        &self,
        bound: &Bound<J>,
        state: Option<&State>,
        rows: Option<&mut Self::LocalState>,
        context: &Context,
        mut output: DataChunkRef<'_>,
        _: ExecColumnInfo<'_>,
    ) -> Result<()> {
        let (Some(state), Some(rows)) = (state, rows) else { return Ok(()) };
        catch_panic(|| {
            if state.claim(thread::current().id() == bound.client && session::resources(context)?.threads > 1) {
                *rows = bound.job.run(context, &|share| state.progress.store(share.to_bits(), Relaxed))?.into_iter();
            }
            let mut rows: Vec<_> = rows.take(output.capacity()?).map(Vec::into_iter).collect();
            for column in 0..output.col_count() {
                let mut vector = output.get_vector_at_mut::<Unknown>(column)?;
                vector.set_size(rows.len())?;
                for (row, value) in rows.iter_mut().filter_map(Iterator::next).enumerate() {
                    vector.write_value_slow(row, value)?;
                }
            }
            Ok(())
        })
    }

    fn progress(&self, _: &Bound<J>, state: Option<&State>, _: &Context) -> Result<Option<f64>> {
        Ok(state.map(|state| f64::from_bits(state.progress.load(Relaxed))))
    }
}

/// With a batch index, DuckDB may use a second thread and still keep the rows in order.
impl<J: Job> TablePartitioningCallbacks for Report<J> {
    fn partition_data(
        &self,
        _: &Bound<J>,
        _: Option<&State>,
        _: Option<&mut Self::LocalState>,
        _: &Context,
        _: PartitionData<'_>,
    ) -> Result<usize> {
        Ok(0)
    }
}
