//! Text that was costly to get, kept from the first pass for the second.

use std::{
    io::ErrorKind,
    sync::{Arc, Mutex},
};

use bytes::Bytes;

use crate::{
    error::{Error, Result},
    runtime::{Kept, Reservation, Resources, Spool, is_out_of_room, lock},
};

/// The blocks of one file.
pub struct KeptText {
    pub keeper: Arc<Keeper>,
    pub blocks: Vec<Kept<Bytes>>,
}

impl KeptText {
    pub fn new(resources: &Resources) -> Self {
        let spool = Spool::new(resources, &resources.budget.kept_text);
        Self {
            keeper: Arc::new(Keeper { spool, resources: resources.clone(), on_disk: Mutex::default() }),
            blocks: Vec::new(),
        }
    }

    pub fn get(&self, block: usize) -> Result<Bytes> {
        self.keeper.spool.get(self.blocks[block].clone())
    }
}

/// Takes blocks from any thread, into memory and then into `temp_directory`.
pub struct Keeper {
    spool: Spool,
    resources: Resources,
    on_disk: Mutex<Option<Reservation>>,
}

impl Keeper {
    /// `None` where there is no room. All the file's text is then given up, and the scan reads it again.
    pub fn keep(&self, text: Bytes) -> Result<Option<Kept<Bytes>>> {
        let len = text.len();
        let has_disk =
            || lock(&self.on_disk).get_or_insert_with(|| self.resources.spare_disk().reserve()).try_grow(len);
        match self.spool.put(text) {
            Ok(block) => Ok((matches!(block, Kept::InMemory(_)) || has_disk()).then_some(block)),
            Err(error) if is_out_of_room(&error) || is_forbidden(&error) => Ok(None),
            Err(error) => Err(error),
        }
    }
}

/// By default `temp_directory` is under the working folder, where a user who only reads may not be allowed to write.
fn is_forbidden(error: &Error) -> bool {
    use ErrorKind::{FileTooLarge, NotADirectory, PermissionDenied, ReadOnlyFilesystem};

    let kinds = [PermissionDenied, ReadOnlyFilesystem, NotADirectory, FileTooLarge];
    matches!(error, Error::Io { source, .. } if kinds.contains(&source.kind()))
}
