//! The file system, as small as we can state it. DuckDB provides the real one, and tests provide faulty ones.

use std::{
    fs,
    io::{self, Read, Seek, Write},
    path::Path,
};

use crate::error::{Error, Result};

/// Users' files. DuckDB lends its file system for one callback at a time, so a `Host` is passed down to each
/// call, and never stored or sent to a worker.
pub trait Host {
    /// The files and pipes that match `pattern`, in any order.
    fn glob(&self, pattern: &str) -> io::Result<Vec<String>>;
    /// Whether `path` is a regular file.
    fn is_file(&self, path: &str) -> io::Result<bool>;
    /// One spelling for all the paths that lead to a file, as far as that can be known.
    fn identity(&self, path: &str) -> String;
    fn open(&self, path: &str, offset: u64) -> io::Result<Input>;
    /// Creates or truncates.
    fn create(&self, path: &str) -> io::Result<Box<dyn Output>>;
    fn rename(&self, from: &str, to: &str) -> io::Result<()>;
    fn remove(&self, path: &str) -> io::Result<()>;
    /// Whether the user has cancelled the statement.
    fn is_interrupted(&self) -> bool;

    fn check_interrupt(&self) -> Result<()> {
        if self.is_interrupted() { Err(Error::Interrupted) } else { Ok(()) }
    }

    /// `None` where that is not known, as in an object store, which has no folders.
    fn is_folder(&self, _path: &str) -> io::Result<Option<bool>> {
        Ok(None)
    }

    /// Whether `path` is a pipe or a device, which can be read only once and cannot be replaced.
    fn is_pipe(&self, path: &str) -> io::Result<bool> {
        Ok(!is_url(path) && !self.is_file(path)? && self.glob(path)?.iter().any(|found| found == path))
    }
}

/// Whether `path` belongs to a file system other than the local one, such as `s3://`.
pub fn is_url(path: &str) -> bool {
    path.contains("://")
}

pub struct Input {
    pub bytes: Box<dyn Read + Send>,
    /// The size of the whole file.
    pub size: u64,
}

pub trait Output: Write + Send {
    fn close(&mut self) -> io::Result<()>;
    /// Deletes the local file, closed or not. It needs no `Host`, because DuckDB lends none to a destructor.
    fn discard(&mut self);
}

pub trait ScratchFile: Read + Write + Seek + Send {}

impl<T: Read + Write + Seek + Send> ScratchFile for T {}

/// A file with no name, which not even a killed process leaves behind.
pub fn scratch_in(directory: &str) -> io::Result<Box<dyn ScratchFile>> {
    if directory.is_empty() {
        return Err(io::Error::new(io::ErrorKind::QuotaExceeded, "it is not set; set it, or raise memory_limit"));
    }
    let is_missing = !Path::new(directory).exists();
    let file = loop {
        fs::create_dir_all(directory)?;
        match tempfile::tempfile_in(directory) {
            // Another statement has removed the folder meanwhile.
            Err(error) if error.kind() == io::ErrorKind::NotFound && !Path::new(directory).exists() => {}
            file => break file,
        }
    };
    if is_missing {
        // DuckDB makes and removes this folder as it needs it. Where it is in use by now, it stays.
        let _ = fs::remove_dir(directory);
    }
    Ok(Box::new(file?))
}
