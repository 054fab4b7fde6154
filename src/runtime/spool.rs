//! Things put aside for later: in memory up to a budget, then in one scratch file.

use std::{
    io::{self, SeekFrom},
    sync::Mutex,
};

use arrow_array::RecordBatch;
use arrow_buffer::Buffer;
use arrow_ipc::{
    reader::StreamDecoder,
    writer::{IpcWriteOptions, StreamWriter},
};
use bytes::Bytes;

use super::{Reservation, Resources, ScratchFile, Share, batch_bytes, lock};
use crate::error::{Error, Result};

pub struct Spool {
    resources: Resources,
    memory: Mutex<Reservation>,
    file: Mutex<Option<Box<dyn ScratchFile>>>,
}

#[derive(Clone)]
pub enum Kept<T> {
    InMemory(T),
    OnDisk { start: u64, len: usize },
}

pub trait Spillable: Sized {
    fn bytes(&self) -> usize;
    fn encode(self) -> Result<Bytes>;
    fn decode(bytes: Bytes) -> Result<Self>;
}

impl Spool {
    /// What it keeps in memory is drawn from `share` until the spool is dropped.
    pub fn new(resources: &Resources, share: &Share) -> Self {
        Self { resources: resources.clone(), memory: share.reserve().into(), file: Mutex::default() }
    }

    pub fn put<T: Spillable>(&self, item: T) -> Result<Kept<T>> {
        let size = item.bytes();
        if lock(&self.memory).try_grow(size) {
            return Ok(Kept::InMemory(item));
        }
        let bytes = item.encode()?;
        self.with_file("spill to", |file| {
            let start = file.seek(SeekFrom::End(0))?;
            file.write_all(&bytes)?;
            Ok(Kept::OnDisk { start, len: bytes.len() })
        })
    }

    pub fn get<T: Spillable>(&self, kept: Kept<T>) -> Result<T> {
        let (start, len) = match kept {
            Kept::InMemory(item) => return Ok(item),
            Kept::OnDisk { start, len } => (start, len),
        };
        let mut bytes = vec![0; len];
        self.with_file("read back from", |file| {
            file.seek(SeekFrom::Start(start))?;
            file.read_exact(&mut bytes)
        })?;
        T::decode(bytes.into())
    }

    fn with_file<T>(&self, action: &str, work: impl FnOnce(&mut dyn ScratchFile) -> io::Result<T>) -> Result<T> {
        let mut slot = lock(&self.file);
        let file = slot.take().map_or_else(|| self.resources.scratch_file(), Ok);
        file.and_then(|file| work(slot.insert(file))).map_err(Error::scratch(action))
    }
}

impl Spillable for Bytes {
    fn bytes(&self) -> usize {
        self.len()
    }

    fn encode(self) -> Result<Bytes> {
        Ok(self)
    }

    fn decode(bytes: Bytes) -> Result<Self> {
        Ok(bytes)
    }
}

impl Spillable for RecordBatch {
    fn bytes(&self) -> usize {
        batch_bytes(self)
    }

    fn encode(self) -> Result<Bytes> {
        let options = IpcWriteOptions::try_new(16, false, arrow_ipc::MetadataVersion::V5)?;
        let room = Vec::with_capacity(batch_bytes(&self) + 256 * (self.num_columns() + 1));
        let mut writer = StreamWriter::try_new_with_options(room, &self.schema(), options)?;
        writer.write(&self)?;
        Ok(writer.into_inner()?.into())
    }

    fn decode(bytes: Bytes) -> Result<Self> {
        StreamDecoder::new().decode(&mut Buffer::from(bytes))?.ok_or_else(|| Error::Bug("an empty spill".into()))
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use arrow_array::{ArrayRef, StringArray};

    use super::*;

    #[test]
    fn what_passes_the_budget_comes_back_from_disk_and_leaves_no_folder() {
        let parent = tempfile::tempdir().unwrap();
        let resources = Resources::new(1, 0, parent.path().join("spill").display().to_string());
        let spool = Spool::new(&resources, &Share::new(4));
        let column: ArrayRef = Arc::new(StringArray::from(vec![Some("a"), None, Some("ccc")]));
        let batch = RecordBatch::try_from_iter([("s", column)]).unwrap().slice(1, 2);

        let small = spool.put(Bytes::from("abc")).unwrap();
        let large = spool.put(batch.clone()).unwrap();

        assert!(matches!((&small, &large), (Kept::InMemory(_), Kept::OnDisk { .. })));
        assert_eq!(spool.get(large).unwrap(), batch);
        assert_eq!(spool.get(small).unwrap(), "abc");
        assert_eq!(parent.path().read_dir().unwrap().count(), usize::from(cfg!(windows)));
    }
}
