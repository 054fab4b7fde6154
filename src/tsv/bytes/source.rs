//! The stored bytes of one input, which can be read any number of times.

use std::{
    fs,
    hash::Hasher,
    io::{self, Read},
    sync::{Arc, Mutex},
};

use twox_hash::XxHash3_64;

use super::{pipe::Piped, stream::Reader};
use crate::{
    error::{Error, Result},
    runtime::{Host, MIB, Resources, lock},
    tsv::fault::changed,
};

pub struct Source {
    pub path: String,
    pub size: u64,
    piped: Option<Arc<Piped>>,
}

impl Source {
    /// The source and a first reader of it.
    pub fn new(host: &dyn Host, path: String, resources: &Resources) -> Result<(Self, Reader)> {
        if let Some(piped) = Piped::again(host, &path, resources)? {
            return Ok(Self::of_pipe(path, piped));
        }
        let input = host.open(&path, 0).map_err(Error::io("open", &path))?;
        if input.size == 0 {
            super::expand::check_is_no_folder(host, &path)?;
        }
        if input.size > 0 || !host.is_pipe(&path).map_err(Error::io("open", &path))? {
            return Ok((Self { path, size: input.size, piped: None }, input.bytes));
        }
        let piped = Piped::drain(host, &path, input.bytes, resources)?;
        Ok(Self::of_pipe(path, piped))
    }

    fn of_pipe(path: String, piped: Arc<Piped>) -> (Self, Reader) {
        let reader = piped.replay();
        (Self { path, size: piped.size, piped: Some(piped) }, reader)
    }

    /// A query has run on it, so a pipe's content is not offered to another.
    pub fn mark_as_read(&self) {
        self.piped.iter().for_each(Piped::mark_as_read);
    }

    pub fn can_seek(&self) -> bool {
        self.piped.is_none()
    }

    pub fn open(&self, host: &dyn Host, offset: u64) -> Result<Reader> {
        if let Some(piped) = &self.piped {
            return Ok(piped.replay());
        }
        let input = host.open(&self.path, offset).map_err(Error::io("open", &self.path))?;
        if input.size == self.size { Ok(input.bytes) } else { Err(changed(&self.path)) }
    }

    /// The file itself, which unlike DuckDB's handle any thread may read. `None` unless it is on this machine.
    pub fn open_local(&self, host: &dyn Host) -> Result<Option<fs::File>> {
        let failed = Error::io("open", &self.path);
        let Some(path) = host.local_path(&self.path).map_err(&failed)? else { return Ok(None) };
        let file = fs::File::open(path).map_err(&failed)?;
        self.check_size(&file).map(|()| Some(file))
    }

    pub fn check_size(&self, file: &fs::File) -> Result<()> {
        let size = file.metadata().map_err(Error::io("read", &self.path))?.len();
        if size == self.size { Ok(()) } else { Err(changed(&self.path)) }
    }

    /// The hash of all the stored bytes, as they are now.
    pub fn fingerprint(&self, host: &dyn Host) -> Result<u64> {
        let fingerprint = Fingerprint::default();
        let mut reader = io::BufReader::with_capacity(MIB / 4, fingerprint.of(self.open(host, 0)?));
        io::copy(&mut reader, &mut io::sink()).map_err(Error::io("read", &self.path))?;
        Ok(fingerprint.value())
    }
}

/// The hash of what has passed through a reader, which a decompressor may own by then.
#[derive(Clone, Default)]
pub struct Fingerprint(Arc<Mutex<XxHash3_64>>);

impl Fingerprint {
    pub fn of(&self, reader: Reader) -> Reader {
        Box::new(Hashing(reader, self.clone()))
    }

    pub fn value(&self) -> u64 {
        lock(&self.0).finish()
    }
}

struct Hashing(Reader, Fingerprint);

impl Read for Hashing {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let len = self.0.read(out)?;
        lock(&self.1.0).write(&out[..len]);
        Ok(len)
    }
}
