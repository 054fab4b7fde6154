//! A format for `COPY ... TO`.

use libduckdb_sys::v2 as sys;

use super::{
    Context, Extension, LogicalType, Rows,
    callback::{ErrorSlot, RawContext, borrow, borrow_mut, guard, hand_over},
    handle::{Owned, copy_text, lend},
    values::DuckValue,
};
use crate::{advice::Notation, error::Result, value::Value};

/// What a format is told of a statement. DuckDB keeps its own options, such as `PARTITION_BY`, to itself.
pub struct CopyStatement {
    /// A file, or the folder of several.
    pub target: String,
    pub names: Vec<String>,
    pub types: Vec<LogicalType>,
    pub options: Vec<(String, Value)>,
}

#[derive(Clone, Copy, Default)]
pub struct FileStatistics {
    pub rows: u64,
    pub bytes: u64,
}

/// A value of this type is one statement, as planned. A prepared statement runs many times.
pub trait CopyFunction: Sized + Send + Sync {
    /// One of the files that it writes.
    type File: Send + Sync;
    const NAME: &str;
    /// For the files that DuckDB names.
    const FILE_EXTENSION: &str;

    fn bind(context: &Context, statement: CopyStatement) -> Result<Self>;

    /// The rows to gather for each `write`. Asked only where the statement gives no `ROW_GROUP_SIZE`.
    fn batch_rows(&self) -> usize;

    fn create(&self, context: &Context, path: &str) -> Result<Self::File>;

    /// Called for one batch of a file at a time, in their order.
    fn write(&self, context: &Context, file: &Self::File, rows: Rows) -> Result<()>;

    fn finish(&self, context: &Context, file: &Self::File) -> Result<()>;

    /// Of a finished file.
    fn statistics(file: &Self::File) -> FileStatistics;
}

fn notation(_: &Context) -> Notation {
    Notation::Copy
}

impl Extension<'_> {
    pub fn register_copy_function<F: CopyFunction>(&self) -> Result<()> {
        // SAFETY: the function is ours, and it and the registration copy what they are lent.
        unsafe {
            let function = get!(duckdb_v2_copy_function_create(self.context.factory()?))?;
            let owned = Owned::new(function, sys::duckdb_v2_copy_function_destroy);
            call!(duckdb_v2_copy_function_set_name(function, &lend(F::NAME)))?;
            call!(duckdb_v2_copy_function_set_file_extension(function, &lend(F::FILE_EXTENSION)))?;
            call!(duckdb_v2_copy_to_set_bind_callback(function, Some(bind::<F>)))?;
            call!(duckdb_v2_copy_to_set_batch_size_callback(function, Some(batch_rows::<F>)))?;
            call!(duckdb_v2_copy_to_set_init_callback(function, Some(create::<F>)))?;
            call!(duckdb_v2_copy_to_set_batch_callback(function, Some(keep_batch)))?;
            call!(duckdb_v2_copy_to_set_flush_callback(function, Some(write::<F>)))?;
            call!(duckdb_v2_copy_to_set_finalize_callback(function, Some(finish::<F>)))?;
            call!(duckdb_v2_copy_to_set_statistics_callback(function, Some(statistics::<F>)))?;
            Ok(call!(duckdb_v2_extension_register_copy_function(self.raw, owned.raw()))?)
        }
    }
}

unsafe extern "C" fn bind<F: CopyFunction>(
    info: sys::duckdb_v2_copy_to_bind_info_handle,
    context: RawContext,
    slot: ErrorSlot,
) {
    // SAFETY: the handles and names are this callback's, and the copies of the types and values are ours.
    unsafe {
        guard(context, slot, notation, |context| {
            let name = |at| Ok(copy_text(get!(duckdb_v2_copy_to_bind_get_column_name(info, at))?));
            let logical_type = |at| Ok(LogicalType::own(get!(duckdb_v2_copy_to_bind_get_column_type(info, at))?));
            let option = |at| {
                let name = copy_text(get!(duckdb_v2_copy_to_bind_get_option_name(info, at))?);
                Ok((name, DuckValue::own(get!(duckdb_v2_copy_to_bind_get_option_value(info, at))?).to_value(context)?))
            };
            let columns = 0..get!(duckdb_v2_copy_to_bind_get_column_count(info))?;
            let statement = CopyStatement {
                target: copy_text(get!(duckdb_v2_copy_to_bind_get_file_path(info))?),
                names: columns.clone().map(name).collect::<Result<_>>()?,
                types: columns.map(logical_type).collect::<Result<_>>()?,
                options: (0..get!(duckdb_v2_copy_to_bind_get_option_count(info))?)
                    .map(option)
                    .collect::<Result<_>>()?,
            };
            Ok(call!(duckdb_v2_copy_to_bind_set_bind_data(info, &mut hand_over(F::bind(context, statement)?)))?)
        });
    }
}

unsafe extern "C" fn batch_rows<F: CopyFunction>(
    info: sys::duckdb_v2_copy_to_batch_size_info_handle,
    context: RawContext,
    slot: ErrorSlot,
) {
    // SAFETY: the handles are this callback's, and the bind data is what `bind` handed over.
    unsafe {
        guard(context, slot, notation, |_| {
            let bound: &F = borrow(get!(duckdb_v2_copy_to_batch_size_get_bind_data(info))?)?;
            Ok(call!(duckdb_v2_copy_to_batch_size_set_target(info, bound.batch_rows() as u64))?)
        });
    }
}

unsafe extern "C" fn create<F: CopyFunction>(
    info: sys::duckdb_v2_copy_to_init_info_handle,
    context: RawContext,
    slot: ErrorSlot,
) {
    // SAFETY: the handles and the path are this callback's, and the bind data is what `bind` handed over.
    unsafe {
        guard(context, slot, notation, |context| {
            let bound: &F = borrow(get!(duckdb_v2_copy_to_init_get_bind_data(info))?)?;
            let file = bound.create(context, &copy_text(get!(duckdb_v2_copy_to_init_get_file_path(info))?))?;
            Ok(call!(duckdb_v2_copy_to_init_set_init_data(info, &mut hand_over(file)))?)
        });
    }
}

/// Leaves the rows for `write`, which alone knows their file and their place in the order.
unsafe extern "C" fn keep_batch(info: sys::duckdb_v2_copy_to_batch_info_handle, context: RawContext, slot: ErrorSlot) {
    // SAFETY: the handles are this callback's, and the rows are ours once taken.
    unsafe {
        guard(context, slot, notation, |_| {
            let rows = Rows::own(get!(duckdb_v2_copy_to_batch_take_input(info))?);
            Ok(call!(duckdb_v2_copy_to_batch_set_batch_data(info, &mut hand_over(Some(rows))))?)
        });
    }
}

unsafe extern "C" fn write<F: CopyFunction>(
    info: sys::duckdb_v2_copy_to_flush_info_handle,
    context: RawContext,
    slot: ErrorSlot,
) {
    // SAFETY: the handles are this callback's, the states are what was handed over, and a batch is flushed once.
    unsafe {
        guard(context, slot, notation, |context| {
            let bound: &F = borrow(get!(duckdb_v2_copy_to_flush_get_bind_data(info))?)?;
            let file = borrow(get!(duckdb_v2_copy_to_flush_get_init_data(info))?)?;
            let rows: &mut Option<Rows> = borrow_mut(get!(duckdb_v2_copy_to_flush_get_batch_data(info))?)?;
            rows.take().map_or(Ok(()), |rows| bound.write(context, file, rows))
        });
    }
}

unsafe extern "C" fn finish<F: CopyFunction>(
    info: sys::duckdb_v2_copy_to_finalize_info_handle,
    context: RawContext,
    slot: ErrorSlot,
) {
    // SAFETY: the handles are this callback's, and the states are what `bind` and `create` handed over.
    unsafe {
        guard(context, slot, notation, |context| {
            let bound: &F = borrow(get!(duckdb_v2_copy_to_finalize_get_bind_data(info))?)?;
            bound.finish(context, borrow(get!(duckdb_v2_copy_to_finalize_get_init_data(info))?)?)
        });
    }
}

unsafe extern "C" fn statistics<F: CopyFunction>(
    info: sys::duckdb_v2_copy_to_statistics_info_handle,
    context: RawContext,
    slot: ErrorSlot,
) {
    // SAFETY: the handles are this callback's, and the state is what `create` handed over.
    unsafe {
        guard(context, slot, notation, |_| {
            let statistics = F::statistics(borrow(get!(duckdb_v2_copy_to_statistics_get_init_data(info))?)?);
            call!(duckdb_v2_copy_to_statistics_set_row_count(info, statistics.rows))?;
            Ok(call!(duckdb_v2_copy_to_statistics_set_file_size(info, statistics.bytes))?)
        });
    }
}
