//! The values of one column of a chunk.

use std::{ffi::c_void, marker::PhantomData, mem::MaybeUninit, ptr::null_mut, slice};

use libduckdb_sys::v2 as sys;

use super::{Context, Failure, LogicalType, OwnedChunk, handle::to_usize, values::DuckValue};
use crate::value::Value;

/// Text up to this long lies in the 16 bytes of a DuckDB string itself.
pub const INLINE_BYTES: usize = sys::DUCKDB_V2_BYTES_INLINE_LENGTH as usize;

/// Lives as long as its chunk.
pub struct Vector<'a> {
    raw: sys::duckdb_v2_vector_handle,
    chunk: PhantomData<&'a ()>,
}

impl<'a> Vector<'a> {
    /// # Safety
    ///
    /// `raw` must stay alive for `'a`.
    pub(super) unsafe fn new(raw: sys::duckdb_v2_vector_handle) -> Self {
        Self { raw, chunk: PhantomData }
    }

    /// A chunk with this vector, cast, as its only one.
    pub fn cast(&self, context: &Context, to: &LogicalType) -> Result<OwnedChunk, Failure> {
        let result = OwnedChunk::new(context, slice::from_ref(to))?;
        let target = result.vector(0)?.raw;
        let mode = sys::DUCKDB_V2_CAST_MODE::DUCKDB_V2_CAST_MODE_NORMAL;
        // SAFETY: both vectors are alive. In this mode a value that does not fit fails the call.
        unsafe { call!(duckdb_v2_vector_cast(context.factory()?, self.raw, target, mode, &mut false, null_mut()))? };
        Ok(result)
    }

    pub fn flatten(self) -> Result<FlatVector<'a>, Failure> {
        // SAFETY: the vector is alive.
        unsafe {
            call!(duckdb_v2_vector_flatten(self.raw))?;
            Ok(FlatVector { view: get!(duckdb_v2_vector_get_view(self.raw))?, chunk: PhantomData })
        }
    }

    /// One value, the slow way.
    pub(super) fn value(&self, context: &Context, row: u64) -> Result<Value, Failure> {
        // SAFETY: DuckDB checks the row, and the copy of the value is ours.
        unsafe { DuckValue::own(get!(duckdb_v2_vector_get_value(self.raw, row))?) }.to_value(context)
    }

    /// Fills an output vector of any type, the slow way.
    pub fn set_values<'v>(
        self,
        context: &Context,
        values: impl ExactSizeIterator<Item = &'v Value>,
    ) -> Result<(), Failure> {
        // SAFETY: the vector is alive. DuckDB makes room for the size, checks each row, and casts each value.
        unsafe {
            let logical_type = LogicalType::own(get!(duckdb_v2_vector_get_logical_type(self.raw))?);
            call!(duckdb_v2_vector_set_size(self.raw, values.len() as u64))?;
            for (row, value) in (0..).zip(values) {
                let value = DuckValue::new(context, value, &logical_type)?;
                call!(duckdb_v2_vector_set_value(self.raw, row, value.raw()))?;
            }
        }
        Ok(())
    }

    /// Gives an output vector its size, for its rows to be written in place.
    pub fn with_rows(self, rows: usize) -> Result<OutputVector<'a>, Failure> {
        // SAFETY: the vector is alive. DuckDB makes room for the size, and checks that the vector is flat.
        unsafe {
            call!(duckdb_v2_vector_set_size(self.raw, rows as u64))?;
            Ok(OutputVector { data: get!(duckdb_v2_vector_get_data_mutable(self.raw))?, rows, vector: self })
        }
    }
}

/// A vector with one value after another, to be read in place.
pub struct FlatVector<'a> {
    view: sys::duckdb_v2_vector_view,
    chunk: PhantomData<&'a ()>,
}

impl FlatVector<'_> {
    /// The value of a NULL means nothing.
    ///
    /// # Safety
    ///
    /// DuckDB must store this vector's type as `T`.
    pub unsafe fn values<T>(&self) -> &[T] {
        // SAFETY: a flat vector has `count` values, and the caller vouches for their type.
        unsafe { slice::from_raw_parts(self.view.data.cast(), to_usize(self.view.count)) }
    }

    /// A bit for each row, which is clear for a NULL. `None` where no row is NULL.
    pub fn validity(&self) -> Option<&[u64]> {
        let words = to_usize(self.view.count).div_ceil(64);
        // SAFETY: a mask has a bit for each row, in whole words.
        (!self.view.validity.is_null()).then(|| unsafe { slice::from_raw_parts(self.view.validity, words) })
    }
}

/// A flat vector to be written in place.
pub struct OutputVector<'a> {
    vector: Vector<'a>,
    data: *mut c_void,
    rows: usize,
}

impl OutputVector<'_> {
    /// # Safety
    ///
    /// DuckDB must store this vector's type as `T`.
    pub unsafe fn slots<T>(&mut self) -> &mut [MaybeUninit<T>] {
        // SAFETY: the vector has room for `rows` values, and the caller vouches for their type.
        unsafe { slice::from_raw_parts_mut(self.data.cast(), self.rows) }
    }

    /// A bit for each row, all set at first. Clear one for a NULL.
    pub fn validity(&mut self) -> Result<&mut [u8], Failure> {
        // SAFETY: the mask has a bit for each row, in whole words, and nothing else refers to it.
        unsafe {
            let words = get!(duckdb_v2_vector_flat_get_validity_mutable(self.vector.raw))?;
            Ok(slice::from_raw_parts_mut(words.cast(), self.rows.div_ceil(64) * 8))
        }
    }

    /// Copies `bytes` to where they live as long as the vector, for its long strings to point to.
    pub fn keep(&mut self, bytes: &[u8]) -> Result<*const u8, Failure> {
        // SAFETY: the arena belongs to this vector, and gives as many bytes as it is asked for.
        unsafe {
            let arena = get!(duckdb_v2_vector_get_arena(self.vector.raw))?;
            let copy = get!(duckdb_v2_arena_allocate(arena, bytes.len() as u64))?;
            copy.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
            Ok(copy)
        }
    }
}
