//! DuckDB's vectors into the writer's batches.
//!
//! The types that a TSV gives are read straight from the vectors. The others take DuckDB's Arrow export.

use std::{
    ops::Range,
    sync::{Arc, Mutex},
};

use arrow_array::{
    ArrayRef, ArrowPrimitiveType, BooleanArray, PrimitiveArray, RecordBatch, StringArray,
    types::{Float64Type, Int32Type, Int64Type},
};
use arrow_buffer::{BooleanBuffer, NullBuffer, OffsetBuffer};
use arrow_schema::{DataType, Field, Schema, SchemaRef};

use super::api::{Chunk, Context, FlatVector, INLINE_BYTES, LogicalType, OwnedChunk, Rows};
use crate::{
    error::{Error, Result},
    runtime::{MIB, empty_nulls, lock},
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
    /// What DuckDB should make of the vector first.
    pub cast_to: LogicalType,
    /// The Arrow form of `cast_to`.
    pub field: Field,
}

pub struct Importer {
    query_types: Vec<LogicalType>,
    columns: Vec<ImportColumn>,
    needs_cast: Vec<bool>,
    schema: SchemaRef,
    /// Making a chunk allocates for each column, and costs a wide table more than reading one.
    spare_chunks: Mutex<Vec<OwnedChunk>>,
}

impl Importer {
    pub fn new(query_types: Vec<LogicalType>, columns: Vec<ImportColumn>) -> Result<Self> {
        let schema = Arc::new(Schema::new(columns.iter().map(|column| column.field.clone()).collect::<Vec<_>>()));
        let needs_cast =
            |column: &ImportColumn| Ok(!column.is_direct() || !query_types[column.source].equals(&column.cast_to)?);
        let needs_cast = columns.iter().map(needs_cast).collect::<Result<_>>()?;
        Ok(Self { query_types, columns, needs_cast, schema, spare_chunks: Mutex::default() })
    }

    pub fn has_casts(&self) -> bool {
        self.needs_cast.contains(&true)
    }

    /// For one call of [`Self::import`], which takes it back.
    pub fn lend_chunk(&self, context: &Context) -> Result<OwnedChunk> {
        let spare = lock(&self.spare_chunks).pop();
        Ok(spare.map_or_else(|| OwnedChunk::new(context, &self.query_types), Ok)?)
    }

    /// Only casts need the `context`.
    pub fn import(
        &self,
        context: Option<&Context>,
        rows: &Rows,
        mut chunk: OwnedChunk,
        mut take: impl FnMut(RecordBatch) -> Result<()>,
    ) -> Result<()> {
        rows.for_each_chunk(&mut chunk, |chunk| self.import_chunk(context, chunk, &mut take))?;
        lock(&self.spare_chunks).push(chunk);
        Ok(())
    }

    fn import_chunk(
        &self,
        context: Option<&Context>,
        chunk: &Chunk,
        mut take: impl FnMut(RecordBatch) -> Result<()>,
    ) -> Result<()> {
        let context = || context.ok_or_else(|| Error::Bug("a cast away from DuckDB's thread".into()));
        let cast = |(column, needs_cast): (&ImportColumn, &bool)| {
            needs_cast.then(|| column.cast(context()?, chunk)).transpose()
        };
        let casts = self.columns.iter().zip(&self.needs_cast).map(cast).collect::<Result<Vec<_>>>()?;
        let mut sources = Vec::with_capacity(self.columns.len());
        for (column, cast) in self.columns.iter().zip(&casts) {
            sources.push(match cast {
                None => Source::Direct(chunk.vector(column.source)?.flatten()?),
                Some(cast) if column.is_direct() => Source::Direct(cast.vector(0)?.flatten()?),
                Some(cast) => Source::Exported(column.export(context()?, cast)?),
            });
        }
        let rows = chunk.rows()?;
        let mut first = 0;
        while first < rows {
            let fitting =
                |end: usize, (source, column): (&Source<'_>, &ImportColumn)| source.end_of_batch(column, first..end);
            let end = sources.iter().zip(&self.columns).try_fold(rows, fitting)?;
            let arrays = sources.iter().zip(&self.columns).map(|(source, column)| source.array(column, first..end));
            take(RecordBatch::try_new(self.schema.clone(), arrays.collect())?)?;
            first = end;
        }
        Ok(())
    }
}

impl ImportColumn {
    fn is_direct(&self) -> bool {
        use DataType::{Boolean, Float64, Int32, Int64, Utf8};

        matches!(self.field.data_type(), Boolean | Int32 | Int64 | Float64 | Utf8)
    }

    fn cast(&self, context: &Context, chunk: &Chunk) -> Result<OwnedChunk> {
        let cast = chunk.vector(self.source)?.cast(context, &self.cast_to);
        cast.map_err(|failure| Error::io("cast the column", &shown(self.field.name()))(failure.into()))
    }

    fn export(&self, context: &Context, cast: &Chunk) -> Result<ArrayRef> {
        // The session's Arrow settings choose among layouts. This cast settles on ours.
        let strict = arrow_cast::CastOptions { safe: false, ..Default::default() };
        Ok(arrow_cast::cast_with_options(&cast.to_arrow(context, &self.cast_to)?, self.field.data_type(), &strict)?)
    }
}

enum Source<'a> {
    /// A vector of its column's `cast_to`.
    Direct(FlatVector<'a>),
    Exported(ArrayRef),
}

/// A DuckDB string: the text follows the length where it is short, and is pointed to where it is not.
#[repr(C)]
struct DuckString {
    len: u32,
    prefix: [u8; 4],
    pointer: *const u8,
}

impl Source<'_> {
    /// The row before which a batch that starts with `rows` should end.
    fn end_of_batch(&self, column: &ImportColumn, rows: Range<usize>) -> Result<usize> {
        let (Self::Direct(vector), DataType::Utf8) = (self, column.field.data_type()) else { return Ok(rows.end) };
        // SAFETY: a column whose field is `Utf8` is cast to VARCHAR.
        let strings = unsafe { &vector.values::<DuckString>()[rows.clone()] };
        // The length of a NULL means nothing, so this sum may be too high, but it is quick.
        if strings.iter().map(|string| string.len as usize).sum::<usize>() <= MAX_TEXT_BYTES {
            return Ok(rows.end);
        }
        let nulls = nulls(vector, rows.clone());
        let mut bytes = 0;
        for (row, string) in strings.iter().enumerate() {
            let len = if nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row)) { string.len as usize } else { 0 };
            if len > MAX_CELL_BYTES {
                let name = shown(column.field.name());
                let limit = MAX_CELL_BYTES / MIB;
                return Err(Error::Invalid(format!("column {name} has a cell past the limit of {limit} MiB")));
            }
            bytes += len;
            if bytes > MAX_TEXT_BYTES {
                return Ok(rows.start + row + 1);
            }
        }
        Ok(rows.end)
    }

    fn array(&self, column: &ImportColumn, rows: Range<usize>) -> ArrayRef {
        let vector = match self {
            Self::Exported(array) => return array.slice(rows.start, rows.len()),
            Self::Direct(vector) => vector,
        };
        let nulls = nulls(vector, rows.clone());
        // SAFETY: the field is the Arrow form of the vector's type, and each arm reads that as DuckDB stores it.
        unsafe {
            match column.field.data_type() {
                DataType::Int32 => numbers::<Int32Type>(&vector.values()[rows], nulls),
                DataType::Int64 => numbers::<Int64Type>(&vector.values()[rows], nulls),
                DataType::Float64 => numbers::<Float64Type>(&vector.values()[rows], nulls),
                DataType::Boolean => booleans(&vector.values()[rows], nulls),
                _ => Arc::new(text(&vector.values()[rows], nulls)),
            }
        }
    }
}

fn nulls(vector: &FlatVector<'_>, rows: Range<usize>) -> Option<NullBuffer> {
    let nulls = NullBuffer::new(BooleanBuffer::new(vector.validity()?.to_vec().into(), rows.start, rows.len()));
    (nulls.null_count() > 0).then_some(nulls)
}

fn numbers<T: ArrowPrimitiveType>(values: &[T::Native], nulls: Option<NullBuffer>) -> ArrayRef {
    Arc::new(PrimitiveArray::<T>::new(values.to_vec().into(), nulls))
}

fn booleans(bytes: &[u8], nulls: Option<NullBuffer>) -> ArrayRef {
    Arc::new(BooleanArray::new(BooleanBuffer::collect_bool(bytes.len(), |row| bytes[row] != 0), nulls))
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
