//! Room in `temp_directory`.
//!
//! All the scratch files of a statement are lists of blocks in one real file. So thousands of them take one
//! descriptor, the blocks of a dropped one serve again, and `max_temp_directory_size` is checked in one place.

use std::{
    io::{self, ErrorKind, Read, Seek, SeekFrom, Write},
    sync::{Arc, Mutex},
};

use super::{ScratchFile, lock};
use crate::error::Error;

const BLOCK_BYTES: usize = 256 << 10;

/// Whether `error` says only that `temp_directory` can take no more, so that work which can do without it may go on.
/// What was written before can still be read.
pub fn is_out_of_room(error: &Error) -> bool {
    matches!(error, Error::Io { source, .. } if matches!(source.kind(), ErrorKind::QuotaExceeded | ErrorKind::StorageFull))
}

/// The one real file.
pub(super) struct BlockFile {
    file: Box<dyn ScratchFile>,
    max_bytes: u64,
    /// Where the blocks that were ever handed out end.
    end: u64,
    free_blocks: Vec<u64>,
}

impl BlockFile {
    pub fn new(file: Box<dyn ScratchFile>, max_bytes: u64) -> Self {
        Self { file, max_bytes, end: 0, free_blocks: Vec::new() }
    }

    /// The offset of a block that nobody uses.
    fn allocate(&mut self) -> io::Result<u64> {
        if let Some(block) = self.free_blocks.pop() {
            return Ok(block);
        }
        let block = self.end;
        if block + BLOCK_BYTES as u64 > self.max_bytes {
            let why = "the limit of max_temp_directory_size is reached; raise it";
            return Err(io::Error::new(ErrorKind::QuotaExceeded, why));
        }
        self.end += BLOCK_BYTES as u64;
        Ok(block)
    }
}

pub(super) struct Scratch {
    shared: Arc<Mutex<BlockFile>>,
    /// The offset of each in the real file.
    blocks: Vec<u64>,
    len: usize,
    position: usize,
}

impl Scratch {
    pub fn new(shared: Arc<Mutex<BlockFile>>) -> Self {
        Self { shared, blocks: Vec::new(), len: 0, position: 0 }
    }

    /// Does `transfer` at the current position, on as much of `wanted` bytes as lies in one block.
    fn transfer(
        &mut self,
        wanted: usize,
        transfer: impl FnOnce(&mut dyn ScratchFile, usize) -> io::Result<()>,
    ) -> io::Result<usize> {
        let block = self.position / BLOCK_BYTES;
        let within = self.position % BLOCK_BYTES;
        let len = wanted.min(BLOCK_BYTES - within);
        if len > 0 {
            let mut shared = lock(&self.shared);
            if block == self.blocks.len() {
                self.blocks.push(shared.allocate()?);
            }
            shared.file.seek(SeekFrom::Start(self.blocks[block] + within as u64))?;
            transfer(&mut shared.file, len)?;
        }
        self.position += len;
        self.len = self.len.max(self.position);
        Ok(len)
    }
}

impl Read for Scratch {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        self.transfer(out.len().min(self.len - self.position), |file, len| file.read_exact(&mut out[..len]))
    }
}

impl Write for Scratch {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.transfer(bytes.len(), |file, len| file.write_all(&bytes[..len]))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Seek for Scratch {
    /// Not past the end: a hole would show what an earlier file left in the block.
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::End(offset) => (self.len as u64).checked_add_signed(offset),
            SeekFrom::Current(offset) => (self.position as u64).checked_add_signed(offset),
        };
        let position = position.and_then(|position| position.try_into().ok());
        self.position = position.filter(|&position| position <= self.len).ok_or(ErrorKind::InvalidInput)?;
        Ok(self.position as u64)
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        lock(&self.shared).free_blocks.extend(self.blocks.iter().rev());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn files_share_the_limit_and_the_blocks_of_a_dropped_one_serve_again() {
        let shared =
            Arc::new(Mutex::new(BlockFile::new(Box::new(io::Cursor::new(Vec::new())), 4 * BLOCK_BYTES as u64)));
        let [mut kept, mut dropped, mut late] = [(); 3].map(|()| Scratch::new(shared.clone()));
        let bytes: Vec<u8> = (0..=250).cycle().take(BLOCK_BYTES + 7).collect();
        for piece in bytes.chunks(100_000) {
            kept.write_all(piece).unwrap();
            dropped.write_all(&vec![0; piece.len()]).unwrap();
        }

        let error = Error::scratch("spill to")(late.write_all(b"x").unwrap_err());
        assert!(is_out_of_room(&error) && error.to_string().contains("max_temp_directory_size"));
        drop(dropped);
        late.write_all(&bytes).unwrap();

        for mut file in [kept, late] {
            let mut read = Vec::new();
            file.rewind().unwrap();
            file.read_to_end(&mut read).unwrap();
            assert!(read == bytes);
        }
    }
}
