//! Text that was costly to get, kept from the first pass for the second.

use std::io::ErrorKind;

use bytes::Bytes;

use crate::{
    error::{Error, Result},
    runtime::{Kept, Resources, Spool, is_out_of_room},
};

/// The blocks of one file, in memory and then in `temp_directory`.
pub struct KeptText {
    spool: Spool,
    blocks: Vec<Kept<Bytes>>,
}

impl KeptText {
    pub fn new(resources: &Resources) -> Self {
        Self { spool: Spool::new(resources, &resources.budget.kept_text), blocks: Vec::new() }
    }

    /// `None` where there is no room. All the text is then given up, and the scan reads the file again.
    pub fn with(mut self, text: Bytes) -> Result<Option<Self>> {
        match self.spool.put(text) {
            Ok(block) => self.blocks.push(block),
            Err(error) if is_out_of_room(&error) || is_forbidden(&error) => return Ok(None),
            Err(error) => return Err(error),
        }
        Ok(Some(self))
    }

    pub fn get(&self, block: usize) -> Result<Bytes> {
        self.spool.get(self.blocks[block].clone())
    }
}

/// By default `temp_directory` is under the working folder, where a user who only reads may not be allowed to write.
fn is_forbidden(error: &Error) -> bool {
    use ErrorKind::{FileTooLarge, NotADirectory, PermissionDenied, ReadOnlyFilesystem};

    let kinds = [PermissionDenied, ReadOnlyFilesystem, NotADirectory, FileTooLarge];
    matches!(error, Error::Io { source, .. } if kinds.contains(&source.kind()))
}
