//! What the other parts need from their surroundings: files, threads, memory and room to spill.

mod arrays;
mod budget;
mod coalesce;
pub mod disk;
mod host;
mod ordered;
mod resources;
mod scratch;
mod spool;
mod workers;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use arrays::{array_bytes, batch_bytes, children, empty_nulls};
pub use budget::{Budget, Reservation, Share};
pub use coalesce::{Coalescer, WORTHY_ARRAY_BYTES, concat, map_columns};
pub use host::{
    Host, Input, Output, ScratchFile, WILDCARDS, draft_beside, escape_wildcards, is_draft, is_named_compressed, is_url,
    scratch_in,
};
pub use ordered::OrderedTasks;
pub use resources::Resources;
pub use scratch::is_out_of_room;
pub use spool::{Kept, Spool};
pub use workers::{Queue, Task, Workers};

pub const MIB: usize = 1 << 20;

/// Locks, poisoned or not: the panic that poisoned it has already failed the statement.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
