//! Takes column chunks from any thread and in any order, and writes each as soon as all before it are written.
//!
//! The thread that brings a chunk does the writing, unless another is at it. So the file grows while the rest of a row
//! group is still being encoded.

use std::{collections::BTreeMap, sync::Mutex};

use bytes::Bytes;
use parquet::column::writer::ColumnCloseResult;

use super::{encode::Chunk, file::ParquetFile, target::Finished};
use crate::{
    error::{Error, Result},
    runtime::{Kept, Spool, lock},
};

/// About what a chunk's metadata and page indexes take in memory.
const SUMMARY_BYTES: usize = 1536;

/// A column of a row group. They sort as they lie in the file.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub group: usize,
    pub column: usize,
}

pub struct Assembly {
    columns: usize,
    /// For what comes before the file can be started.
    pub spool: Spool,
    waiting: Mutex<Waiting>,
    /// `None` before its start, and after its end or a failure.
    file: Mutex<Option<ParquetFile>>,
}

#[derive(Default)]
struct Waiting {
    is_started: bool,
    next: Place,
    columns: BTreeMap<Place, EncodedColumn>,
    bytes: usize,
}

struct EncodedColumn {
    leaves: Vec<(Kept<Bytes>, Box<ColumnCloseResult>)>,
    /// The memory that the spool does not count.
    bytes: usize,
}

impl Assembly {
    pub fn new(columns: usize, spool: Spool) -> Self {
        Self { columns, spool, waiting: Mutex::default(), file: Mutex::default() }
    }

    pub fn start(&self, file: ParquetFile) {
        *lock(&self.file) = Some(file);
        lock(&self.waiting).is_started = true;
    }

    /// The memory of the chunks that wait for earlier ones.
    pub fn waiting_bytes(&self) -> usize {
        lock(&self.waiting).bytes
    }

    pub fn add(&self, place: Place, chunks: Vec<Chunk>) -> Result<()> {
        let is_started = lock(&self.waiting).is_started;
        let mut column = EncodedColumn { leaves: Vec::with_capacity(chunks.len()), bytes: 0 };
        for Chunk { bytes, summary } in chunks {
            let kept = if is_started {
                column.bytes += bytes.len() + SUMMARY_BYTES;
                Kept::InMemory(bytes)
            } else {
                self.spool.put(bytes)?
            };
            column.leaves.push((kept, summary));
        }
        let mut waiting = lock(&self.waiting);
        waiting.bytes += column.bytes;
        waiting.columns.insert(place, column);
        drop(waiting);
        // What the other thread misses is written with the next chunk, or at the end.
        let Ok(mut slot) = self.file.try_lock() else { return Ok(()) };
        *slot = slot.take().map(|file| self.write_ready(file)).transpose()?;
        Ok(())
    }

    /// Once every chunk has been added. Gives the number of rows, and the file.
    pub fn finish(&self) -> Result<(u64, Finished)> {
        let file = self.take_file().ok_or_else(|| Error::Bug("a file ends with a type still open".into()))?;
        self.write_ready(file)?.finish()
    }

    /// Nothing more is written to it.
    pub fn take_file(&self) -> Option<ParquetFile> {
        lock(&self.file).take()
    }

    /// A file that fails is dropped, and its draft with it.
    fn write_ready(&self, mut file: ParquetFile) -> Result<ParquetFile> {
        while let Some((place, column)) = self.take_next() {
            for (kept, summary) in column.leaves {
                file.add_chunk(Chunk { bytes: self.spool.get(kept)?, summary })?;
            }
            if place.column + 1 == self.columns {
                file.end_group()?;
            }
        }
        Ok(file)
    }

    fn take_next(&self) -> Option<(Place, EncodedColumn)> {
        let mut waiting = lock(&self.waiting);
        let place = waiting.next;
        let column = waiting.columns.remove(&place)?;
        waiting.bytes -= column.bytes;
        waiting.next = match place.column + 1 {
            column if column < self.columns => Place { column, ..place },
            _ => Place { group: place.group + 1, column: 0 },
        };
        Some((place, column))
    }
}
