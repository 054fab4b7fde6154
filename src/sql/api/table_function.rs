//! A function that gives a table, on several threads and in order.

use libduckdb_sys::v2 as sys;

use super::{
    Chunk, Context, Extension, LogicalType, Signature,
    callback::{ErrorSlot, RawContext, borrow, borrow_mut, guard, hand_over},
    handle::{Owned, copy_text, lend, to_usize},
    values::DuckValue,
};
use crate::{advice::Notation, error::Result, value::Value};

/// The table that a call will give.
pub struct Output {
    pub columns: Vec<(String, LogicalType)>,
    pub rows: usize,
    pub is_row_count_exact: bool,
}

/// A value of this type is one call, as planned. A prepared statement runs it many times.
pub trait TableFunction: Sized + Send + Sync {
    /// What the threads of one run share.
    type Shared: Send + Sync;
    /// What one of them keeps.
    type Local: Send;
    /// Whether a chunk has only the columns that the query wants.
    const IS_PROJECTED: bool;

    fn notation(context: &Context) -> Notation;

    fn bind(context: &Context, arguments: Vec<(String, Value)>) -> Result<(Self, Output)>;

    /// Starts a run whose chunks have these `columns`, and says how many threads it can use.
    fn start(&self, context: &Context, columns: Vec<usize>) -> Result<(Self::Shared, usize)>;

    fn start_thread(&self, shared: &Self::Shared) -> Self::Local;

    /// A chunk that is left empty ends this thread's part.
    fn fill(&self, context: &Context, shared: &Self::Shared, local: &mut Self::Local, chunk: &Chunk) -> Result<()>;

    /// Where the last chunk belongs: DuckDB puts the chunks in the order of this number.
    fn batch_index(local: &Self::Local) -> usize;

    /// From 0 to 1.
    fn progress(&self, shared: &Self::Shared) -> f64;
}

impl Extension<'_> {
    pub fn register_table_function<F: TableFunction>(&self, signature: &Signature) -> Result<()> {
        // SAFETY: the function is ours, and it and the registration copy what they are lent.
        unsafe {
            let function = get!(duckdb_v2_table_function_create(self.context.factory()?))?;
            let owned = Owned::new(function, sys::duckdb_v2_table_function_destroy);
            let parameters = get!(duckdb_v2_table_function_get_signature(function))?;
            call!(duckdb_v2_table_function_set_name(function, &lend(signature.name)))?;
            signature.declare(self.context, parameters, get!(duckdb_v2_table_function_get_docs(function))?)?;
            call!(duckdb_v2_table_function_set_projection_pushdown(function, F::IS_PROJECTED))?;
            call!(duckdb_v2_table_function_set_bind_callback(function, Some(bind::<F>)))?;
            call!(duckdb_v2_table_function_set_init_global_callback(function, Some(start::<F>)))?;
            call!(duckdb_v2_table_function_set_init_local_callback(function, Some(start_thread::<F>)))?;
            call!(duckdb_v2_table_function_set_exec_callback(function, Some(fill::<F>)))?;
            call!(duckdb_v2_table_function_set_partition_data_callback(function, Some(batch_index::<F>)))?;
            call!(duckdb_v2_table_function_set_progress_callback(function, Some(progress::<F>)))?;
            Ok(call!(duckdb_v2_extension_register_table_function(self.raw, owned.raw()))?)
        }
    }
}

unsafe extern "C" fn bind<F: TableFunction>(
    info: sys::duckdb_v2_function_bind_info_handle,
    result: sys::duckdb_v2_table_function_bind_info_handle,
    context: RawContext,
    slot: ErrorSlot,
) {
    // SAFETY: the handles are this callback's, and the copy of each argument is ours.
    unsafe {
        guard(context, slot, F::notation, |context| {
            let mut positional = 0;
            let mut named = 0;
            let others =
                get!(duckdb_v2_function_bind_get_arg_count(info, &raw mut positional, &mut 0, &raw mut named))?;
            let argument = |at| {
                let name = copy_text(get!(duckdb_v2_function_bind_get_arg_name(info, at))?);
                Ok((name, DuckValue::own(get!(duckdb_v2_function_bind_get_arg_value(info, at))?).to_value(context)?))
            };
            let (bound, output) =
                F::bind(context, (0..positional + named + others).map(argument).collect::<Result<_>>()?)?;
            for (name, logical_type) in &output.columns {
                call!(duckdb_v2_table_function_bind_add_result_column(result, &lend(name), logical_type.raw()))?;
            }
            call!(duckdb_v2_table_function_bind_set_cardinality(
                result,
                output.rows as u64,
                output.is_row_count_exact
            ))?;
            Ok(call!(duckdb_v2_function_bind_set_bind_data(info, &mut hand_over(bound)))?)
        });
    }
}

unsafe extern "C" fn start<F: TableFunction>(
    info: sys::duckdb_v2_table_function_init_global_info_handle,
    context: RawContext,
    slot: ErrorSlot,
) {
    // SAFETY: the handles are this callback's, and the bind data is what `bind` handed over.
    unsafe {
        guard(context, slot, F::notation, |context| {
            let bound: &F = borrow(get!(duckdb_v2_table_function_init_global_get_bind_data(info))?)?;
            let column = |at| get!(duckdb_v2_table_function_init_global_get_column_index(info, at)).map(to_usize);
            let columns = (0..get!(duckdb_v2_table_function_init_global_get_column_count(info))?).map(column);
            let (shared, threads) = bound.start(context, columns.collect::<Result<_, _>>()?)?;
            call!(duckdb_v2_table_function_init_global_set_global_state(info, &mut hand_over(shared)))?;
            Ok(call!(duckdb_v2_table_function_init_global_set_max_threads(info, threads.max(1) as u64))?)
        });
    }
}

unsafe extern "C" fn start_thread<F: TableFunction>(
    info: sys::duckdb_v2_table_function_init_local_info_handle,
    context: RawContext,
    slot: ErrorSlot,
) {
    // SAFETY: the handles are this callback's, and the states are what `bind` and `start` handed over.
    unsafe {
        guard(context, slot, F::notation, |_| {
            let bound: &F = borrow(get!(duckdb_v2_table_function_init_local_get_bind_data(info))?)?;
            let local = bound.start_thread(borrow(get!(duckdb_v2_table_function_init_local_get_global_state(info))?)?);
            Ok(call!(duckdb_v2_table_function_init_local_set_local_state(info, &mut hand_over(local)))?)
        });
    }
}

unsafe extern "C" fn fill<F: TableFunction>(
    info: sys::duckdb_v2_table_function_exec_info_handle,
    context: RawContext,
    slot: ErrorSlot,
) {
    // SAFETY: the handles and the chunk are this callback's, the states are what was handed over, and the local one
    // is this thread's alone.
    unsafe {
        guard(context, slot, F::notation, |context| {
            let bound: &F = borrow(get!(duckdb_v2_table_function_exec_get_bind_data(info))?)?;
            let shared = borrow(get!(duckdb_v2_table_function_exec_get_global_state(info))?)?;
            let local = borrow_mut(get!(duckdb_v2_table_function_exec_get_local_state(info))?)?;
            bound.fill(context, shared, local, &Chunk::new(get!(duckdb_v2_table_function_exec_get_output_chunk(info))?))
        });
    }
}

unsafe extern "C" fn batch_index<F: TableFunction>(
    info: sys::duckdb_v2_table_function_partition_data_info_handle,
    context: RawContext,
    slot: ErrorSlot,
) {
    // SAFETY: the handles are this callback's, and the state is what `start_thread` handed over on this thread.
    unsafe {
        guard(context, slot, F::notation, |_| {
            let local = borrow_mut(get!(duckdb_v2_table_function_partition_data_get_local_state(info))?)?;
            Ok(call!(duckdb_v2_table_function_partition_data_set_batch_index(info, F::batch_index(local) as u64))?)
        });
    }
}

unsafe extern "C" fn progress<F: TableFunction>(
    info: sys::duckdb_v2_table_function_progress_info_handle,
    context: RawContext,
    slot: ErrorSlot,
) {
    // SAFETY: the handles are this callback's, and the states are what `bind` and `start` handed over.
    unsafe {
        guard(context, slot, F::notation, |_| {
            let bound: &F = borrow(get!(duckdb_v2_table_function_progress_get_bind_data(info))?)?;
            let shared = borrow(get!(duckdb_v2_table_function_progress_get_global_state(info))?);
            let share = shared.map_or(0.0, |shared| bound.progress(shared));
            Ok(call!(duckdb_v2_table_function_progress_set_progress(info, share))?)
        });
    }
}
