//! What the functions of one statement share: its threads and memory, and what its readers tell its `COPY`.
//!
//! The API does not say which statement a call belongs to. But DuckDB plans a statement on one thread, its readers
//! before its `COPY`, and runs none of it until all of it is planned. So a call joins the statement that this thread
//! planned last, unless that has been dropped or has run. That can still be an earlier one, which was prepared and has
//! not been executed. Sharing threads with it does no harm, and `pins` tells its readers apart.

use std::{
    cell::RefCell,
    sync::{
        Arc, Mutex, OnceLock, Weak,
        atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
    },
};

use super::{allocator::ReleaseOnDrop, unwritten_target::UnwrittenTarget};
use crate::{
    infer::ColumnType,
    runtime::{Budget, Resources, lock},
    tsv::{Column, Table},
};

thread_local! {
    static LAST_PLANNED: RefCell<Weak<Statement>> = const { RefCell::new(Weak::new()) };
}

/// The settings that a [`Resources`] is made from.
#[derive(PartialEq)]
pub struct Limits {
    pub threads: usize,
    pub memory: usize,
    pub temp_directory: String,
    pub temp_bytes: u64,
}

#[derive(Default)]
pub struct Statement {
    has_run: AtomicBool,
    resources: Mutex<Option<(Limits, Resources)>>,
    readers: Mutex<Vec<Weak<Reader>>>,
    _memory: ReleaseOnDrop,
}

impl Statement {
    /// The statement that is being planned.
    pub fn join() -> Arc<Self> {
        let last = LAST_PLANNED.with_borrow(Weak::upgrade);
        let current = last.filter(|last| !last.has_run.load(Relaxed)).unwrap_or_default();
        LAST_PLANNED.set(Arc::downgrade(&current));
        current
    }

    pub fn mark_as_run(&self) {
        self.has_run.store(true, Relaxed);
    }

    /// The same for every caller, unless the settings have changed since a prepared statement last ran.
    pub fn resources(&self, limits: Limits) -> Resources {
        let mut slot = lock(&self.resources);
        slot.take_if(|(made_from, _)| *made_from != limits);
        let (_, resources) = slot.get_or_insert_with(|| {
            let threads = Budget::threads_within(limits.memory).min(limits.threads);
            let mut resources = Resources::new(threads, limits.memory, limits.temp_directory.clone());
            resources.max_scratch_bytes = limits.temp_bytes;
            (limits, resources)
        });
        resources.clone()
    }

    pub fn add_reader(&self, reader: &Arc<Reader>) {
        let mut readers = lock(&self.readers);
        readers.retain(|reader| reader.strong_count() > 0);
        readers.push(Arc::downgrade(reader));
    }

    /// Only the first `COPY` to be planned after a reader is told of it.
    pub fn take_readers(&self) -> Vec<Arc<Reader>> {
        lock(&self.readers).drain(..).filter_map(|reader| reader.upgrade()).collect()
    }
}

/// One call of `read_tsv_strict`, for as long as it is part of a plan.
pub struct Reader {
    pub table: Arc<Table>,
    /// Set by the `COPY` that it feeds, if that would replace a file.
    pub target: OnceLock<Weak<UnwrittenTarget>>,
    scans: AtomicUsize,
}

/// DuckDB keeps a scan's state, and so this, until the statement ends.
pub struct Scanning(Arc<Reader>);

impl Reader {
    pub fn new(table: Arc<Table>) -> Arc<Self> {
        Arc::new(Self { table, target: OnceLock::new(), scans: 0.into() })
    }

    pub fn start_scan(self: &Arc<Self>) -> Scanning {
        self.scans.fetch_add(1, Relaxed);
        Scanning(self.clone())
    }

    pub fn is_scanning(&self) -> bool {
        self.scans.load(Relaxed) > 0
    }

    /// Whether it inferred the column `name` as text, and so has given any note on that already.
    pub fn has_inferred_text(&self, name: &str) -> bool {
        let is_it = |column: &Column| column.column_type == ColumnType::Varchar && column.name == name;
        self.table.options.typing.infer && self.table.columns.iter().any(is_it)
    }

    pub fn tell_target(&self, event: fn(&UnwrittenTarget)) {
        if let Some(target) = self.target.get().and_then(Weak::upgrade) {
            event(&target);
        }
    }
}

impl Drop for Scanning {
    fn drop(&mut self) {
        self.0.scans.fetch_sub(1, Relaxed);
        self.0.tell_target(UnwrittenTarget::statement_ended);
    }
}
