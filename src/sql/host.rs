//! DuckDB's file system as a [`Host`]. It brings `s3://`, `enable_external_access` and `allowed_directories`.

use std::{
    cell::{Cell, RefCell},
    io::{self, Read, Write},
    path::Path,
    time::{Duration, Instant},
};

use duckdb_neo::{
    connection::Context,
    error::{DuckDBError, Error as DuckError},
    file::{File, FileBuilder, FileSystem},
};

use crate::runtime::{Host, Input, Output, is_url};

const INTERRUPT_POLL: Duration = Duration::from_millis(10);

pub struct DuckHost<'a> {
    files: FileSystem<'a>,
    last_poll: Cell<Instant>,
    /// To poll with: a sandbox refuses the empty path before the flag is looked at.
    allowed_path: RefCell<String>,
}

impl<'a> DuckHost<'a> {
    pub fn new(context: &'a Context) -> duckdb_neo::Result<Self> {
        Ok(Self {
            files: FileSystem::new(context)?,
            last_poll: Instant::now().into(),
            allowed_path: RefCell::default(),
        })
    }

    fn builder(&self, path: &str) -> io::Result<FileBuilder<'_>> {
        FileBuilder::new(&self.files, path).map_err(failure)
    }
}

/// DuckDB's own error, shown without the kind that DuckDB will put before it again.
#[derive(Debug, thiserror::Error)]
#[error("{}", .0.message.split_once(" Error: ").map_or(.0.message.as_str(), |(_, reason)| reason))]
struct Failure(DuckError);

fn failure(error: DuckError) -> io::Error {
    io::Error::other(Failure(error))
}

/// The code that DuckDB gave, if the error is its own, so that a denied access is still a permission error.
pub fn error_code(error: &io::Error) -> DuckDBError {
    let own = error.get_ref().and_then(|inner| inner.downcast_ref::<Failure>());
    own.map_or(DuckDBError::IoGeneral, |own| own.0.code)
}

impl Host for DuckHost<'_> {
    fn glob(&self, pattern: &str) -> io::Result<Vec<String>> {
        self.files.glob(pattern).map_err(failure)
    }

    fn is_file(&self, path: &str) -> io::Result<bool> {
        self.files.exists(path).map_err(failure)
    }

    /// DuckDB has no call for this. It is asked first whether the user may look at the path.
    fn is_folder(&self, path: &str) -> io::Result<Option<bool>> {
        let expanded = self.files.expand(path).map_err(failure)?;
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
        let file = self.builder(path)?.read().open().map_err(failure)?;
        let size = file.size().map_err(failure)?;
        if !is_url(path) && !path.contains(['*', '?', '[']) {
            self.allowed_path.replace(path.to_owned());
        }
        if offset > 0 {
            file.seek(offset as usize).map_err(failure)?;
        }
        Ok(Input { bytes: Box::new(Reading(file)), size })
    }

    fn create(&self, path: &str) -> io::Result<Box<dyn Output>> {
        let local_path = self.files.expand(path).map_err(failure)?;
        let file = self.builder(path)?.write().create_new().open().map_err(failure)?;
        Ok(Box::new(Writing { file, local_path }))
    }

    fn rename(&self, from: &str, to: &str) -> io::Result<()> {
        self.files.move_item(from, to).map_err(failure)
    }

    fn remove(&self, path: &str) -> io::Result<()> {
        self.files.remove(path).map(drop).map_err(failure)
    }

    /// The API has no call for this, but a glob looks at the flag before all else, and one of a plain path does little more.
    fn is_interrupted(&self) -> bool {
        if self.last_poll.get().elapsed() < INTERRUPT_POLL {
            return false;
        }
        self.last_poll.set(Instant::now());
        self.files.glob(&self.allowed_path.borrow()).is_err_and(|error| error.code == DuckDBError::RuntimeInterrupt)
    }
}

struct Reading(File);

impl Read for Reading {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        self.0.read_into(out).map_err(failure)
    }
}

struct Writing {
    file: File,
    local_path: String,
}

impl Write for Writing {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes).map_err(failure)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Output for Writing {
    fn close(&mut self) -> io::Result<()> {
        self.file.close().map_err(failure)
    }

    /// DuckDB allowed this path when it created the file.
    fn discard(&mut self) {
        // Nobody is left to tell of a failure.
        let _ = self.file.close();
        let _ = std::fs::remove_file(&self.local_path);
    }
}
