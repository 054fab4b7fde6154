//! The threads, memory and temporary space of a statement.

use std::{
    io,
    path::PathBuf,
    sync::{Arc, Mutex, OnceLock, Weak},
};

use super::{
    Budget, ScratchFile, Share, Workers, lock,
    scratch::{BlockFile, Scratch},
    scratch_in,
};

/// Make one for a statement. Its clones share one pool of threads, one budget and one file in `temp_directory`.
#[derive(Clone)]
pub struct Resources {
    pub threads: usize,
    pub budget: Budget,
    /// How much text is split at a time. A block and its index should fit in a core's cache.
    pub block_bytes: usize,
    /// DuckDB's `max_temp_directory_size`.
    pub max_scratch_bytes: u64,
    /// Makes the real file behind [`Self::scratch_file`], which vanishes when it is dropped.
    pub scratch: Arc<dyn Fn() -> io::Result<Box<dyn ScratchFile>> + Send + Sync>,
    temp_directory: PathBuf,
    spare_disk: Arc<OnceLock<Share>>,
    // Weak, so that threads and disk are given back when the work ends, however long DuckDB keeps its state.
    workers: Arc<Mutex<Weak<Workers>>>,
    block_file: Arc<Mutex<Weak<Mutex<BlockFile>>>>,
}

impl Resources {
    pub fn new(threads: usize, memory_limit: usize, temp_directory: String) -> Self {
        Self {
            threads,
            budget: Budget::new(memory_limit, threads),
            block_bytes: 128 << 10,
            max_scratch_bytes: u64::MAX,
            temp_directory: temp_directory.clone().into(),
            spare_disk: Arc::default(),
            scratch: Arc::new(move || scratch_in(&temp_directory)),
            workers: Arc::default(),
            block_file: Arc::default(),
        }
    }

    /// The pool, whose threads end when its last holder drops it. A task must hold only its [`super::Queue`].
    pub fn workers(&self) -> Arc<Workers> {
        let mut slot = lock(&self.workers);
        let workers = slot.upgrade().unwrap_or_else(|| Arc::new(Workers::new(self.threads)));
        *slot = Arc::downgrade(&workers);
        workers
    }

    /// The room in `temp_directory` for what only saves time. A sort and the target may need the rest.
    pub fn spare_disk(&self) -> &Share {
        self.spare_disk.get_or_init(|| {
            // The folder is made only when it is needed.
            let folder = std::path::absolute(&self.temp_directory).unwrap_or_default();
            let free = folder.ancestors().find_map(|folder| fs4::available_space(folder).ok()).unwrap_or(u64::MAX);
            Share::new((free.min(self.max_scratch_bytes) / 3).try_into().unwrap_or(usize::MAX))
        })
    }

    /// An empty file in `temp_directory`. It takes no descriptor of its own.
    pub fn scratch_file(&self) -> io::Result<Box<dyn ScratchFile>> {
        let mut slot = lock(&self.block_file);
        let block_file = match slot.upgrade() {
            Some(block_file) => block_file,
            None => Arc::new(Mutex::new(BlockFile::new((self.scratch)()?, self.max_scratch_bytes))),
        };
        *slot = Arc::downgrade(&block_file);
        Ok(Box::new(Scratch::new(block_file)))
    }
}
