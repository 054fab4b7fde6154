//! A table function that does one long job when it runs, never when it is only planned, and then gives a few rows.

use std::sync::{
    Mutex,
    atomic::{AtomicU64, Ordering::Relaxed},
};

use duckdb_neo::{
    Result,
    bind_arguments::BindArgument,
    connection::Context,
    data_chunk::DataChunkRef,
    extension::Extension,
    logical_type::LogicalType,
    table_function::{
        BindFunctionHandle, ExecColumnInfo, InitColumnData, TableFunctionBuilder, TableFunctionCallbacks,
    },
    value::Value,
    vector::Unknown,
};

use super::options::{Options, Parameters};
use crate::{error::catch_panic, runtime::lock};

pub trait Job: Sized + Send + Sync + 'static {
    const NAME: &str;
    const DESCRIPTION: &str;
    const EXAMPLE: &str;
    const PARAMETERS: Parameters;
    /// Names and SQL types.
    const COLUMNS: &[(&str, &str)];

    fn new(options: &Options<'_>) -> Result<Self>;

    fn run(&self, context: &Context, progress: &dyn Fn(f64)) -> Result<Vec<Vec<Value>>>;
}

pub fn register<J: Job>(extension: &Extension) -> Result<()> {
    let signature = J::PARAMETERS.signature(J::DESCRIPTION, J::EXAMPLE);
    TableFunctionBuilder::new(J::NAME, signature, Report(J::new)).with_progress().register(extension)
}

struct Report<J>(fn(&Options<'_>) -> Result<J>);

#[derive(Default)]
struct State {
    rows: Mutex<Option<std::vec::IntoIter<Vec<Value>>>>,
    /// The bits of a share from 0 to 1.
    progress: AtomicU64,
}

impl<J: Job> TableFunctionCallbacks for Report<J> {
    type BindData = J;
    type GlobalState = State;
    type LocalState = ();

    fn bind(&self, context: &Context, arguments: Vec<BindArgument>, result: BindFunctionHandle<'_>) -> Result<J> {
        catch_panic(|| {
            for (name, sql_type) in J::COLUMNS {
                result.add_result_column(name, &LogicalType::from_text(context, sql_type)?)?;
            }
            self.0(&J::PARAMETERS.bind(context, arguments)?)
        })
    }

    fn init_global_state(&self, _: &J, _: &Context, _: InitColumnData<'_>) -> Result<(Option<State>, Option<usize>)> {
        Ok((Some(State::default()), Some(1)))
    }

    fn exec(
        &self,
        job: &J,
        state: Option<&State>,
        _: Option<&mut ()>,
        context: &Context,
        mut output: DataChunkRef<'_>,
        _: ExecColumnInfo<'_>,
    ) -> Result<()> {
        let Some(state) = state else { return Ok(()) };
        catch_panic(|| {
            let mut slot = lock(&state.rows);
            let progress = |share: f64| state.progress.store(share.to_bits(), Relaxed);
            let rows = slot.take().map_or_else(|| job.run(context, &progress).map(Vec::into_iter), Ok)?;
            let mut rows: Vec<_> = slot.insert(rows).take(output.capacity()?).map(Vec::into_iter).collect();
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

    fn progress(&self, _: &J, state: Option<&State>, _: &Context) -> Result<Option<f64>> {
        Ok(state.map(|state| f64::from_bits(state.progress.load(Relaxed))))
    }
}
