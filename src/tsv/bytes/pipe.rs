//! All that came out of a pipe, which gives it only once.
//!
//! A query may be planned more than once before it runs, as Python's `con.sql` does. So what a plan has taken from a
//! pipe is offered to the next plan, until a scan reads it or the pipe gets a new writer.

use std::{
    io::{self, Read},
    sync::{Arc, Mutex},
};

use bytes::{Buf, Bytes};

use super::stream::Reader;
use crate::{
    error::{Error, Result},
    runtime::{Host, Kept, MIB, Resources, Spool, lock},
};

/// A process that plans and never runs should not keep every pipe that it has seen.
const MOST_UNREAD: usize = 64;

static UNREAD: Mutex<Vec<(system::Stamp, Arc<Piped>)>> = Mutex::new(Vec::new());

pub struct Piped {
    pub size: u64,
    spool: Spool,
    pieces: Vec<Kept<Bytes>>,
}

impl Piped {
    /// Reads `pipe`, which was opened at `path`, to its end.
    pub fn drain(host: &dyn Host, path: &str, mut pipe: impl Read, resources: &Resources) -> Result<Arc<Self>> {
        let mut piped = Self { size: 0, spool: Spool::new(resources, &resources.budget.kept_text), pieces: Vec::new() };
        loop {
            host.check_interrupt()?;
            let mut piece = Vec::with_capacity(MIB);
            match pipe.by_ref().take(MIB as u64).read_to_end(&mut piece).map_err(Error::io("read", path))? {
                0 => break,
                len => piped.size += len as u64,
            }
            piped.pieces.push(piped.spool.put(piece.into())?);
        }
        if piped.size == 0 {
            let why = "the pipe is empty, or was read already: a pipe can serve only one query";
            return Err(Error::Invalid(format!("{path}: {why}")));
        }
        let piped = Arc::new(piped);
        let mut unread = lock(&UNREAD);
        if unread.len() == MOST_UNREAD {
            unread.remove(0);
        }
        unread.extend(stamp(host, path).map(|stamp| (stamp, piped.clone())));
        Ok(piped)
    }

    /// What `path` gives now, if it is a pipe that an earlier plan has drained for nothing.
    pub fn again(host: &dyn Host, path: &str, resources: &Resources) -> Result<Option<Arc<Self>>> {
        // Most processes read no pipe, and should not pay for a look at each file.
        let is_any_unread = !lock(&UNREAD).is_empty();
        let Some(stamp) = is_any_unread.then(|| stamp(host, path)).flatten() else { return Ok(None) };
        let earlier = lock(&UNREAD).iter().find(|(known, _)| *known == stamp).map(|(_, piped)| piped.clone());
        let Some(earlier) = earlier else { return Ok(None) };
        let local = host.local_path(path).map_err(Error::io("open", path))?.unwrap_or_default();
        match system::open_if_fed(&local).map_err(Error::io("open", path))? {
            None => Ok(Some(earlier)),
            Some(pipe) => {
                earlier.mark_as_read();
                Self::drain(host, path, pipe, resources).map(Some)
            }
        }
    }

    pub fn mark_as_read(self: &Arc<Self>) {
        lock(&UNREAD).retain(|(_, piped)| !Arc::ptr_eq(piped, self));
    }

    pub fn replay(self: &Arc<Self>) -> Reader {
        Box::new(Replay { piped: self.clone(), next_piece: 0, current: Bytes::new() })
    }
}

/// Asking the host also asks its sandbox.
fn stamp(host: &dyn Host, path: &str) -> Option<system::Stamp> {
    system::stamp(&host.metadata(path).ok()??)
}

struct Replay {
    piped: Arc<Piped>,
    next_piece: usize,
    current: Bytes,
}

impl Read for Replay {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        if self.current.is_empty()
            && let Some(piece) = self.piped.pieces.get(self.next_piece)
        {
            self.current = self.piped.spool.get(piece.clone()).map_err(io::Error::other)?;
            self.next_piece += 1;
        }
        (&mut self.current).reader().read(out)
    }
}

#[cfg(unix)]
mod system {
    use std::{
        fs::{File, Metadata},
        io::{self, Read},
        os::unix::fs::{FileTypeExt, MetadataExt},
        path::Path,
        time::Duration,
    };

    use rustix::fs::{Mode, OFlags, fcntl_setfl, open};

    /// For a writer that was started just before the query to reach the pipe.
    const WRITER_GRACE: Duration = Duration::from_millis(50);

    /// With its change time, since a new pipe may get the inode of an old one.
    #[derive(PartialEq)]
    pub struct Stamp(u64, u64, i64, i64);

    pub fn stamp(pipe: &Metadata) -> Option<Stamp> {
        pipe.file_type().is_fifo().then(|| Stamp(pipe.dev(), pipe.ino(), pipe.ctime(), pipe.ctime_nsec()))
    }

    /// `None` if the pipe has neither bytes nor a writer. DuckDB's own open would wait for one for ever.
    pub fn open_if_fed(path: &Path) -> io::Result<Option<impl Read + use<>>> {
        let mut pipe = File::from(open(path, OFlags::RDONLY | OFlags::NONBLOCK | OFlags::CLOEXEC, Mode::empty())?);
        std::thread::sleep(WRITER_GRACE);
        let mut first = Vec::new();
        match pipe.by_ref().take(1).read_to_end(&mut first) {
            Ok(0) => return Ok(None),
            Err(error) if error.kind() != io::ErrorKind::WouldBlock => return Err(error),
            _ => fcntl_setfl(&pipe, OFlags::empty())?,
        }
        Ok(Some(io::Cursor::new(first).chain(pipe)))
    }
}

/// Pipes here have no identity to know them again by.
#[cfg(not(unix))]
mod system {
    pub type Stamp = ();

    pub fn stamp(_: &std::fs::Metadata) -> Option<Stamp> {
        None
    }

    pub fn open_if_fed(_: &std::path::Path) -> std::io::Result<Option<std::io::Empty>> {
        Ok(None)
    }
}
