//! DuckDB's vectors into the writer's batches.
//!
//! The types that a TSV gives are read straight from the vectors. The others take DuckDB's Arrow export.

use std::{ops::Range, ptr::null_mut, slice, sync::Arc};

use arrow_array::{
    ArrayRef, ArrowPrimitiveType, BooleanArray, PrimitiveArray, RecordBatch, StringArray,
    cast::AsArray,
    ffi::{FFI_ArrowArray, FFI_ArrowSchema, from_ffi},
    make_array,
    types::{Float64Type, Int32Type, Int64Type},
};
use arrow_buffer::{BooleanBuffer, NullBuffer, OffsetBuffer};
use arrow_schema::{DataType, Field, Schema, SchemaRef};
use duckdb_neo::{
    AsRaw, Result,
    arrow::ArrowExporter,
    connection::{Context, HasFactory},
    data_chunk::{DataChunk, DataChunkRef},
    ffi,
    logical_type::LogicalType,
};

use super::{check, to_vectors::INLINE_BYTES};
use crate::{
    error::Error,
    runtime::{MIB, empty_nulls},
    wording::shown,
};

/// A chunk of very large cells is cut into batches of about this much text in any one column.
const MAX_TEXT_BYTES: usize = 32 * MIB;
/// Leaves room within the 32-bit sizes of Arrow's arrays and Parquet's pages.
const MAX_CELL_BYTES: usize = 256 * MIB;

/// One column of the batches.
pub struct ImportColumn {
    /// The vector that it comes from.
    pub source: usize,
    pub source_type: LogicalType,
    /// What DuckDB should make of the vector first.
    pub cast_to: LogicalType,
    /// The Arrow form of `cast_to`.
    pub field: Field,
}

pub struct Importer {
    columns: Vec<ImportColumn>,
    needs_cast: Vec<bool>,
    schema: SchemaRef,
}

impl Importer {
    pub fn new(columns: Vec<ImportColumn>) -> Self {
        let schema = Arc::new(Schema::new(columns.iter().map(|column| column.field.clone()).collect::<Vec<_>>()));
        let needs_cast =
            |column: &ImportColumn| !is_direct(column.field.data_type()) || column.source_type != column.cast_to;
        Self { needs_cast: columns.iter().map(needs_cast).collect(), columns, schema }
    }

    /// # Safety
    ///
    /// The chunk's vectors must have the `source_type`s.
    pub unsafe fn import(
        &self,
        context: &Context,
        chunk: &DataChunkRef<'_>,
        mut take: impl FnMut(RecordBatch) -> Result<()>,
    ) -> Result<()> {
        let rows = chunk.row_count()?;
        let mut sources = Vec::with_capacity(self.columns.len());
        for (column, &needs_cast) in self.columns.iter().zip(&self.needs_cast) {
            let vector = vector_of(chunk, column.source)?;
            sources.push(if needs_cast { cast(context, vector, column, rows)? } else { Source::direct(vector, None)? });
        }
        let mut first = 0;
        while first < rows {
            let fitting =
                |end: usize, (source, column): (&Source<'_>, &ImportColumn)| source.end_of_batch(column, first..end);
            let end = sources.iter().zip(&self.columns).try_fold(rows, fitting)?;
            let arrays = sources.iter().zip(&self.columns).map(|(source, column)| source.array(column, first..end));
            take(RecordBatch::try_new(self.schema.clone(), arrays.collect()).map_err(Error::from)?)?;
            first = end;
        }
        Ok(())
    }
}

fn is_direct(data_type: &DataType) -> bool {
    matches!(data_type, DataType::Boolean | DataType::Int32 | DataType::Int64 | DataType::Float64 | DataType::Utf8)
}

fn vector_of(chunk: &DataChunkRef<'_>, column: usize) -> Result<ffi::duckdb_v2_vector_handle> {
    let mut vector = null_mut();
    // SAFETY: the chunk is alive, and DuckDB checks the index.
    check(unsafe { ffi::duckdb_v2_data_chunk_get_vector(chunk.get_raw(), column as u64, &mut vector, null_mut()) })?;
    Ok(vector)
}

fn cast<'a>(
    context: &'a Context,
    vector: ffi::duckdb_v2_vector_handle,
    column: &ImportColumn,
    rows: usize,
) -> Result<Source<'a>> {
    let chunk = DataChunk::create(context, slice::from_ref(&column.cast_to), true)?;
    let (target, mode) = (vector_of(&chunk, 0)?, ffi::DUCKDB_V2_CAST_MODE::DUCKDB_V2_CAST_MODE_NORMAL);
    // SAFETY: both vectors are alive, the source for as long as the result is used.
    let code = unsafe {
        ffi::duckdb_v2_vector_cast(
            context.factory()?.get_raw(),
            vector,
            target,
            mode,
            &mut false,
            null_mut(),
            null_mut(),
        )
    };
    check(code).map_err(|mut error| {
        error.message = format!("cannot cast column {} to {}", column.field.name(), column.cast_to);
        error
    })?;
    if is_direct(column.field.data_type()) {
        return Source::direct(target, Some(chunk));
    }
    let mut exporter = ArrowExporter::new(context, &[("column", column.cast_to.clone())], None)?;
    exporter.append(&chunk, true)?;
    let array = exporter.next_array()?.filter(|array| array.len() == rows);
    let array = array.ok_or_else(|| Error::Bug("DuckDB exported too few rows".into()))?;
    // SAFETY: both crates' structs are those of the Arrow C data interface, and DuckDB made them for each other.
    let data = unsafe {
        let schema = std::mem::transmute::<ffi::ArrowSchema, FFI_ArrowSchema>(exporter.schema()?.into_raw());
        from_ffi(std::mem::transmute::<ffi::ArrowArray, FFI_ArrowArray>(array.into_raw()), &schema)
    };
    // The session's Arrow settings choose among layouts. The cast settles on ours.
    let strict = arrow_cast::CastOptions { safe: false, ..Default::default() };
    let conform =
        |data| arrow_cast::cast_with_options(make_array(data).as_struct().column(0), column.field.data_type(), &strict);
    Ok(Source::Exported(data.and_then(conform).map_err(Error::from)?))
}

enum Source<'a> {
    /// A flat vector in the layout of its column's field, and the chunk that owns it if that is ours.
    Direct(ffi::duckdb_v2_vector_view, #[expect(dead_code, reason = "kept alive")] Option<DataChunk<'a>>),
    Exported(ArrayRef),
}

/// A DuckDB string: the text follows the length where it is short, and is pointed to where it is not.
#[repr(C)]
struct DuckString {
    len: u32,
    prefix: [u8; 4],
    pointer: *const u8,
}

impl<'a> Source<'a> {
    fn direct(vector: ffi::duckdb_v2_vector_handle, owner: Option<DataChunk<'a>>) -> Result<Self> {
        let mut view = std::mem::MaybeUninit::uninit();
        // SAFETY: the vector is alive, and DuckDB fills the view where it reports no error.
        unsafe {
            check(ffi::duckdb_v2_vector_flatten(vector, null_mut()))?;
            check(ffi::duckdb_v2_vector_get_view(vector, view.as_mut_ptr(), null_mut()))?;
            Ok(Self::Direct(view.assume_init(), owner))
        }
    }

    /// The row before which a batch that starts with `rows` should end.
    fn end_of_batch(&self, column: &ImportColumn, rows: Range<usize>) -> Result<usize> {
        let (Self::Direct(view, _), DataType::Utf8) = (self, column.field.data_type()) else { return Ok(rows.end) };
        let strings = values::<DuckString>(view, rows.clone());
        // The length of a NULL means nothing, so this sum may be too high, but it is quick.
        if strings.iter().map(|string| string.len as usize).sum::<usize>() <= MAX_TEXT_BYTES {
            return Ok(rows.end);
        }
        let (nulls, mut bytes) = (nulls(view, rows.clone()), 0);
        for (row, string) in strings.iter().enumerate() {
            let len = if nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row)) { string.len as usize } else { 0 };
            if len > MAX_CELL_BYTES {
                let (name, limit) = (shown(column.field.name()), MAX_CELL_BYTES / MIB);
                return Err(Error::Invalid(format!("column {name} has a cell past the limit of {limit} MiB")).into());
            }
            bytes += len;
            if bytes > MAX_TEXT_BYTES {
                return Ok(rows.start + row + 1);
            }
        }
        Ok(rows.end)
    }

    fn array(&self, column: &ImportColumn, rows: Range<usize>) -> ArrayRef {
        let view = match self {
            Self::Exported(array) => return array.slice(rows.start, rows.len()),
            Self::Direct(view, _) => view,
        };
        let nulls = nulls(view, rows.clone());
        match column.field.data_type() {
            DataType::Int32 => numbers::<Int32Type>(view, rows, nulls),
            DataType::Int64 => numbers::<Int64Type>(view, rows, nulls),
            DataType::Float64 => numbers::<Float64Type>(view, rows, nulls),
            DataType::Boolean => {
                let bytes = values::<u8>(view, rows);
                Arc::new(BooleanArray::new(BooleanBuffer::collect_bool(bytes.len(), |row| bytes[row] != 0), nulls))
            }
            _ => Arc::new(text(values(view, rows), nulls)),
        }
    }
}

fn values<T>(view: &ffi::duckdb_v2_vector_view, rows: Range<usize>) -> &[T] {
    // SAFETY: callers ask for the type in which DuckDB stores this flat vector, which outlives the view.
    unsafe { &slice::from_raw_parts(view.data.cast(), view.count as usize)[rows] }
}

fn nulls(view: &ffi::duckdb_v2_vector_view, rows: Range<usize>) -> Option<NullBuffer> {
    if view.validity.is_null() {
        return None;
    }
    // SAFETY: a mask has a bit for each row, in whole words.
    let words = unsafe { slice::from_raw_parts(view.validity, (view.count as usize).div_ceil(64)) };
    Some(NullBuffer::new(BooleanBuffer::new(words.to_vec().into(), rows.start, rows.len())))
        .filter(|nulls| nulls.null_count() > 0)
}

fn numbers<T: ArrowPrimitiveType>(
    view: &ffi::duckdb_v2_vector_view,
    rows: Range<usize>,
    nulls: Option<NullBuffer>,
) -> ArrayRef {
    Arc::new(PrimitiveArray::<T>::new(values::<T::Native>(view, rows).to_vec().into(), nulls))
}

fn text(strings: &[DuckString], nulls: Option<NullBuffer>) -> StringArray {
    let mut ends: Vec<i32> = std::iter::once(0).chain(strings.iter().map(|string| string.len as i32)).collect();
    empty_nulls(&mut ends[1..], nulls.as_ref(), bytemuck::cast_mut);
    let mut size = 0;
    for end in &mut ends {
        size += *end;
        *end = size;
    }
    let mut bytes: Vec<u8> = Vec::with_capacity(size as usize + INLINE_BYTES);
    for (string, cell) in strings.iter().zip(ends.windows(2)) {
        let len = (cell[1] - cell[0]) as usize;
        // SAFETY: `bytes` has room for each cell and twelve bytes more. A string has twelve bytes after its length,
        // and a long one that is not NULL points to its text.
        unsafe {
            let target = bytes.as_mut_ptr().add(cell[0] as usize);
            if len <= INLINE_BYTES {
                target.copy_from_nonoverlapping(std::ptr::from_ref(string).cast::<u8>().add(4), INLINE_BYTES);
            } else {
                target.copy_from_nonoverlapping(string.pointer, len);
            }
        }
    }
    // SAFETY: the loop wrote every cell, the ends rise, and DuckDB's VARCHAR is UTF-8.
    unsafe {
        bytes.set_len(size as usize);
        StringArray::new_unchecked(OffsetBuffer::new_unchecked(ends.into()), bytes.into(), nulls)
    }
}
