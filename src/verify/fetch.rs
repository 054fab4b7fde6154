//! Copies byte ranges of a Parquet file for the worker threads, which cannot read it through a `Host`.

use std::{
    io::{self, BufReader, Cursor, Read, SeekFrom},
    ops::Range,
    sync::{Arc, Mutex},
};

use bytes::Bytes;
use parquet::file::reader::{ChunkReader, Length};

use crate::{
    error::{Error, Result},
    runtime::{Host, MIB, Reservation, Resources, ScratchFile, lock},
    write::Stored,
};

/// Enough for the header of a page.
const HEADER_BYTES: usize = 512;

pub struct Fetcher<'a, 'b> {
    name: &'a str,
    stored: &'a mut Stored<'b>,
    /// The last reader and its offset. It serves the next row group too, as opening an object fetches far ahead.
    reader: Option<(u64, Box<dyn Read + Send>)>,
}

impl<'a, 'b> Fetcher<'a, 'b> {
    pub fn new(name: &'a str, stored: &'a mut Stored<'b>) -> Self {
        Self { name, stored, reader: None }
    }

    pub fn size(&mut self, host: &dyn Host) -> Result<u64> {
        let size = match self.stored {
            Stored::File(path) => host.open(path, 0).map(|input| input.size),
            Stored::Scratch(file) => file.seek(SeekFrom::End(0)),
        };
        size.map_err(Error::io("read", self.name))
    }

    pub fn read_at(&mut self, host: &dyn Host, offset: u64, out: &mut [u8]) -> io::Result<()> {
        self.reader_of(host, &(offset..offset + out.len() as u64))?.read_exact(out)
    }

    /// Into memory if the budget allows, and else into `temp_directory`.
    pub fn fetch(&mut self, host: &dyn Host, range: Range<u64>, resources: &Resources) -> Result<Fetched> {
        let spill_failed = Error::scratch("spill to");
        let read_failed = Error::io("read", self.name);
        let mut left = usize::try_from(range.end - range.start).unwrap_or(usize::MAX);
        let mut reservation = resources.budget.row_groups.reserve();
        let mut copy: Box<dyn ScratchFile> = match reservation.try_grow(left) {
            true => Box::new(Cursor::new(Vec::with_capacity(left))),
            false => resources.scratch_file().map_err(&spill_failed)?,
        };
        let mut piece = vec![0; left.min(MIB / 4)];
        let reader = self.reader_of(host, &range).map_err(&read_failed)?;
        while left > 0 {
            host.check_interrupt()?;
            piece.truncate(left);
            reader.read_exact(&mut piece).map_err(&read_failed)?;
            copy.write_all(&piece).map_err(&spill_failed)?;
            left -= piece.len();
        }
        Ok(Fetched {
            copy: Arc::new(Mutex::new(LocalCopy { file: copy, failure: None, _reservation: reservation })),
            position: range.start,
            range,
        })
    }

    fn reader_of(&mut self, host: &dyn Host, range: &Range<u64>) -> io::Result<&mut dyn Read> {
        match self.stored {
            Stored::Scratch(file) => {
                file.seek(SeekFrom::Start(range.start))?;
                Ok(file)
            }
            Stored::File(path) => {
                let is_near = |(offset, _): &(u64, _)| (*offset..offset + MIB as u64).contains(&range.start);
                let (offset, mut reader) = match self.reader.take().filter(is_near) {
                    Some(open) => open,
                    None => (range.start, host.open(path, range.start)?.bytes),
                };
                io::copy(&mut reader.by_ref().take(range.start - offset), &mut io::sink())?;
                Ok(&mut self.reader.insert((range.end, reader)).1)
            }
        }
    }
}

/// A copy of a range of a file, read by that file's own offsets.
#[derive(Clone)]
pub struct Fetched {
    copy: Arc<Mutex<LocalCopy>>,
    range: Range<u64>,
    position: u64,
}

struct LocalCopy {
    file: Box<dyn ScratchFile>,
    /// Kept here, since the `parquet` crate passes it on only as text, like damage to the file.
    failure: Option<io::Error>,
    _reservation: Reservation,
}

impl Fetched {
    /// Fails if a read did.
    pub fn check_reads(&self) -> Result<()> {
        lock(&self.copy).failure.take().map_or(Ok(()), Err).map_err(Error::scratch("read back from"))
    }
}

impl Read for Fetched {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        if !self.range.contains(&self.position) {
            return Ok(0);
        }
        let LocalCopy { file, failure, .. } = &mut *lock(&self.copy);
        let read = file.seek(SeekFrom::Start(self.position - self.range.start)).and_then(|_| file.read(out));
        let len = read.map_err(|error| failure.insert(error).kind())?;
        self.position += len as u64;
        Ok(len)
    }
}

impl Length for Fetched {
    fn len(&self) -> u64 {
        self.range.end
    }
}

impl ChunkReader for Fetched {
    type T = BufReader<Self>;

    fn get_read(&self, start: u64) -> parquet::errors::Result<Self::T> {
        Ok(BufReader::with_capacity(HEADER_BYTES, Self { position: start, ..self.clone() }))
    }

    fn get_bytes(&self, start: u64, length: usize) -> parquet::errors::Result<Bytes> {
        if start.saturating_add(length as u64) > self.range.end {
            return Err(parquet::errors::ParquetError::EOF("a page runs past its row group".into()));
        }
        let mut bytes = vec![0; length];
        Self { position: start, ..self.clone() }.read_exact(&mut bytes)?;
        Ok(bytes.into())
    }
}
