//! What the other parts need from their surroundings: files, threads, memory and room to spill.

mod arrays;
mod host;
mod spool;
mod workers;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub use arrays::{array_bytes, batch_bytes, children, empty_nulls};
pub use host::{Host, Input, Output, ScratchFile, is_url, scratch_in};
pub use spool::{Kept, Spool};
pub use workers::{Queue, Task, Workers};

pub const MIB: usize = 1 << 20;

/// What one statement may use.
#[derive(Clone)]
pub struct Resources {
    pub threads: usize,
    /// DuckDB's `memory_limit`, in bytes. Each part that buffers takes a stated share of it.
    pub memory: usize,
    /// How much text is split at a time. A block and its index should fit in a core's cache.
    pub block_bytes: usize,
    /// Makes a file to spill to, which vanishes when it is dropped.
    pub scratch: Arc<dyn Fn() -> std::io::Result<Box<dyn ScratchFile>> + Send + Sync>,
}

impl Resources {
    pub fn new(threads: usize, memory: usize, temp_directory: String) -> Self {
        Self { threads, memory, block_bytes: 128 << 10, scratch: Arc::new(move || scratch_in(&temp_directory)) }
    }
}

/// Locks, poisoned or not: the panic that poisoned it has already failed the statement.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
