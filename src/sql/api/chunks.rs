//! Rows as DuckDB passes them: a chunk of vectors, or a collection of chunks.

use std::ops::Deref;

use arrow_array::{
    ArrayRef,
    cast::AsArray,
    ffi::{FFI_ArrowArray, FFI_ArrowSchema, from_ffi},
    make_array,
};
use libduckdb_sys::v2 as sys;

use super::{
    Context, Failure, LogicalType, Vector,
    handle::{Owned, lend, to_usize},
};
use crate::error::{self, Error};

/// Only ever seen by reference, so that it cannot outlive its owner.
pub struct Chunk(sys::duckdb_v2_data_chunk_handle);

impl Chunk {
    /// # Safety
    ///
    /// The result must not outlive `raw`.
    pub(super) unsafe fn new(raw: sys::duckdb_v2_data_chunk_handle) -> Self {
        Self(raw)
    }

    pub fn rows(&self) -> Result<usize, Failure> {
        // SAFETY: the chunk is alive.
        unsafe { get!(duckdb_v2_data_chunk_get_size(self.0)).map(to_usize) }
    }

    /// How many rows it has room for.
    pub fn capacity(&self) -> Result<usize, Failure> {
        // SAFETY: the chunk is alive.
        unsafe { get!(duckdb_v2_data_chunk_get_capacity(self.0)).map(to_usize) }
    }

    pub fn columns(&self) -> Result<usize, Failure> {
        // SAFETY: the chunk is alive.
        unsafe { get!(duckdb_v2_data_chunk_get_vector_count(self.0)).map(to_usize) }
    }

    pub fn vector(&self, column: usize) -> Result<Vector<'_>, Failure> {
        // SAFETY: DuckDB checks the index, and the vector lives as long as the chunk.
        unsafe { Ok(Vector::new(get!(duckdb_v2_data_chunk_get_vector(self.0, column as u64))?)) }
    }

    /// DuckDB's own Arrow form of a chunk with one column, of `logical_type`.
    pub fn to_arrow(&self, context: &Context, logical_type: &LogicalType) -> error::Result<ArrayRef> {
        let mut schema = FFI_ArrowSchema::empty();
        let mut array = FFI_ArrowArray::empty();
        let mut chunk = self.0;
        // SAFETY: the exporter is ours; it checks the chunk's type, copies its rows, and is told not to consume it.
        // Both crates' structs are those of the Arrow C data interface, and Arrow's release what they are given.
        unsafe {
            let exporter =
                get!(duckdb_v2_arrow_exporter_create(context.raw(), &logical_type.raw(), &lend("column"), 1, 0))?;
            let exporter = Owned::new(exporter, sys::duckdb_v2_arrow_exporter_destroy);
            call!(duckdb_v2_arrow_exporter_append(exporter.raw(), &raw mut chunk, false, true))?;
            call!(duckdb_v2_arrow_exporter_get_schema(exporter.raw(), (&raw mut schema).cast()))?;
            call!(duckdb_v2_arrow_exporter_next_array(exporter.raw(), (&raw mut array).cast()))?;
        }
        if array.is_released() || array.len() != self.rows()? {
            return Err(Error::Bug("DuckDB exported too few rows".into()));
        }
        // SAFETY: DuckDB made the array and the schema for each other.
        Ok(make_array(unsafe { from_ffi(array, &schema)? }).as_struct().column(0).clone())
    }
}

pub struct OwnedChunk {
    chunk: Chunk,
    _owner: Owned<sys::_duckdb_v2_data_chunk>,
}

// SAFETY: DuckDB ties a chunk to no thread.
unsafe impl Send for OwnedChunk {}

impl OwnedChunk {
    pub fn new(context: &Context, types: &[LogicalType]) -> Result<Self, Failure> {
        let types: Vec<_> = types.iter().map(LogicalType::raw).collect();
        // SAFETY: the types are copied, and the new chunk is ours.
        unsafe {
            let raw = get!(duckdb_v2_data_chunk_create(context.factory()?, types.as_ptr(), types.len() as u64))?;
            Ok(Self { chunk: Chunk::new(raw), _owner: Owned::new(raw, sys::duckdb_v2_data_chunk_destroy) })
        }
    }
}

impl Deref for OwnedChunk {
    type Target = Chunk;

    fn deref(&self) -> &Chunk {
        &self.chunk
    }
}

/// One batch of the rows of a `COPY`.
pub struct Rows(Owned<sys::_duckdb_v2_column_data_collection>);

// SAFETY: DuckDB itself prepares a batch on one thread and flushes it on another.
unsafe impl Send for Rows {}

impl Rows {
    /// # Safety
    ///
    /// DuckDB must have given us `raw` to own.
    pub(super) unsafe fn own(raw: sys::duckdb_v2_column_data_collection_handle) -> Self {
        // SAFETY: as the caller promises.
        Self(unsafe { Owned::new(raw, sys::duckdb_v2_column_data_collection_destroy) })
    }

    pub fn count(&self) -> Result<usize, Failure> {
        // SAFETY: the collection is alive.
        unsafe { get!(duckdb_v2_column_data_collection_row_count(self.0.raw())).map(to_usize) }
    }

    /// Passes the rows through `chunk`, which must have their types.
    pub fn for_each_chunk(
        &self,
        chunk: &mut OwnedChunk,
        mut take: impl FnMut(&Chunk) -> error::Result<()>,
    ) -> error::Result<()> {
        let rows = self.0.raw();
        // SAFETY: both states are ours, and the collection outlives them. A chunk's data lasts until the next scan.
        unsafe {
            let shared = get!(duckdb_v2_column_data_collection_shared_scan_state_create(rows))?;
            let shared = Owned::new(shared, sys::duckdb_v2_column_data_collection_shared_scan_state_destroy);
            let own = get!(duckdb_v2_column_data_collection_worker_scan_state_create(rows))?;
            let own = Owned::new(own, sys::duckdb_v2_column_data_collection_worker_scan_state_destroy);
            while get!(duckdb_v2_column_data_collection_scan(rows, shared.raw(), own.raw(), chunk.0))? {
                take(chunk)?;
            }
        }
        Ok(())
    }
}
