//! DuckDB's file system as a [`Host`]. It brings `s3://`, `enable_external_access` and `allowed_directories`.

use std::{
    cell::{Cell, RefCell},
    io::{self, Read, Write},
    path::Path,
    time::{Duration, Instant},
};

use super::api::{Context, Failure, File, FileSystem};
use crate::runtime::{Host, Input, Output, is_url};

const INTERRUPT_POLL: Duration = Duration::from_millis(10);

pub struct DuckHost<'a> {
    files: FileSystem<'a>,
    last_poll: Cell<Instant>,
    /// To poll with: a sandbox refuses the empty path before the flag is looked at.
    allowed_path: RefCell<String>,
}

impl<'a> DuckHost<'a> {
    pub fn new(context: &'a Context) -> Result<Self, Failure> {
        Ok(Self {
            files: FileSystem::new(context)?,
            last_poll: Instant::now().into(),
            allowed_path: RefCell::default(),
        })
    }
}

impl Host for DuckHost<'_> {
    fn glob(&self, pattern: &str) -> io::Result<Vec<String>> {
        Ok(self.files.glob(pattern)?)
    }

    fn is_file(&self, path: &str) -> io::Result<bool> {
        Ok(self.files.exists(path)?)
    }

    /// DuckDB has no call for this. It is asked first whether the user may look at the path.
    fn is_folder(&self, path: &str) -> io::Result<Option<bool>> {
        let expanded = self.files.expand(path)?;
        Ok((!is_url(&expanded) && self.is_file(path).is_ok()).then(|| Path::new(&expanded).is_dir()))
    }

    fn identity(&self, path: &str) -> String {
        let expanded = self.files.expand(path).unwrap_or_else(|_| path.to_owned());
        // Links are followed only where DuckDB lets the user see the file.
        let local = std::path::absolute(&expanded).ok().filter(|_| !is_url(&expanded) && self.is_file(path).is_ok());
        let in_real_folder = |path: &Path| Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
        let resolved = local.map(|path| path.canonicalize().ok().or_else(|| in_real_folder(&path)).unwrap_or(path));
        resolved.map_or(expanded, |path| path.to_string_lossy().into_owned())
    }

    fn open(&self, path: &str, offset: u64) -> io::Result<Input> {
        let mut file = self.files.open(path)?;
        let size = file.size()?;
        if !is_url(path) && !path.contains(['*', '?', '[']) {
            self.allowed_path.replace(path.to_owned());
        }
        if offset > 0 {
            file.seek(offset)?;
        }
        Ok(Input { bytes: Box::new(Reading(file)), size })
    }

    fn create(&self, path: &str) -> io::Result<Box<dyn Output>> {
        let local_path = self.files.expand(path)?;
        let file = self.files.create(path)?;
        Ok(Box::new(Writing { file, local_path }))
    }

    fn rename(&self, from: &str, to: &str) -> io::Result<()> {
        Ok(self.files.rename(from, to)?)
    }

    fn remove(&self, path: &str) -> io::Result<()> {
        Ok(self.files.remove(path).map(drop)?)
    }

    /// The API has no call for this, but a glob looks at the flag before all else, and one of a plain path does little more.
    fn is_interrupted(&self) -> bool {
        if self.last_poll.get().elapsed() < INTERRUPT_POLL {
            return false;
        }
        self.last_poll.set(Instant::now());
        self.files.glob(&self.allowed_path.borrow()).is_err_and(|failure| failure.is_interrupt())
    }
}

struct Reading(File);

impl Read for Reading {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        Ok(self.0.read(out)?)
    }
}

struct Writing {
    file: File,
    local_path: String,
}

impl Write for Writing {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        Ok(self.file.write(bytes)?)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Output for Writing {
    fn close(&mut self) -> io::Result<()> {
        Ok(self.file.close()?)
    }

    /// DuckDB allowed this path when it created the file.
    fn discard(&mut self) {
        // Nobody is left to tell of a failure.
        let _ = self.file.close();
        let _ = std::fs::remove_file(&self.local_path);
    }
}
