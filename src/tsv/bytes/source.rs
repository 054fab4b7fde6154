//! The stored bytes of one input, which can be read any number of times.

use std::{
    hash::Hasher,
    io::{self, Read},
    sync::{Arc, Mutex},
};

use bytes::{Buf, Bytes};
use twox_hash::XxHash3_64;

use super::stream::Reader;
use crate::{
    error::{Error, Result},
    runtime::{Host, Kept, MIB, Resources, Spool, lock},
    tsv::fault::changed,
};

pub struct Source {
    pub path: String,
    pub size: u64,
    /// All that came out of a pipe.
    piped: Option<(Arc<Spool>, Vec<Kept<Bytes>>)>,
}

/// What a name suggests. Reading goes by the first bytes.
pub fn is_named_compressed(path: &str) -> bool {
    [".gz", ".bgz", ".zst"].iter().any(|ending| path.to_ascii_lowercase().ends_with(ending))
}

impl Source {
    /// The source and a first reader of it.
    pub fn new(host: &dyn Host, path: String, resources: &Resources) -> Result<(Self, Reader)> {
        let mut input = host.open(&path, 0).map_err(Error::io("open", &path))?;
        if input.size == 0 {
            super::expand::check_is_no_folder(host, &path)?;
        }
        if input.size > 0 || !host.is_pipe(&path).map_err(Error::io("open", &path))? {
            return Ok((Self { path, size: input.size, piped: None }, input.bytes));
        }
        let spool = Arc::new(Spool::new(resources, &resources.budget.kept_text));
        let mut pieces = Vec::new();
        let mut size = 0;
        loop {
            host.check_interrupt()?;
            let mut piece = Vec::with_capacity(MIB);
            match input.bytes.by_ref().take(MIB as u64).read_to_end(&mut piece).map_err(Error::io("read", &path))? {
                0 => break,
                len => size += len as u64,
            }
            pieces.push(spool.put(piece.into())?);
        }
        if size == 0 {
            let why = "the pipe is empty, or was read already: a pipe can serve only one plan of one query";
            return Err(Error::Invalid(format!("{path}: {why}")));
        }
        let source = Self { path, size, piped: Some((spool, pieces)) };
        let reader = source.open(host, 0)?;
        Ok((source, reader))
    }

    pub fn can_seek(&self) -> bool {
        self.piped.is_none()
    }

    pub fn open(&self, host: &dyn Host, offset: u64) -> Result<Reader> {
        if let Some((spool, pieces)) = &self.piped {
            return Ok(Box::new(Replay {
                spool: spool.clone(),
                pieces: pieces.clone().into_iter(),
                current: Bytes::new(),
            }));
        }
        let input = host.open(&self.path, offset).map_err(Error::io("open", &self.path))?;
        if input.size == self.size { Ok(input.bytes) } else { Err(changed(&self.path)) }
    }

    /// The hash of all the stored bytes, as they are now.
    pub fn fingerprint(&self, host: &dyn Host) -> Result<u64> {
        let fingerprint = Fingerprint::default();
        let mut reader = io::BufReader::with_capacity(MIB / 4, fingerprint.of(self.open(host, 0)?));
        io::copy(&mut reader, &mut io::sink()).map_err(Error::io("read", &self.path))?;
        Ok(fingerprint.value())
    }
}

struct Replay {
    spool: Arc<Spool>,
    pieces: std::vec::IntoIter<Kept<Bytes>>,
    current: Bytes,
}

impl Read for Replay {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        if self.current.is_empty()
            && let Some(piece) = self.pieces.next()
        {
            self.current = self.spool.get(piece).map_err(io::Error::other)?;
        }
        (&mut self.current).reader().read(out)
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
