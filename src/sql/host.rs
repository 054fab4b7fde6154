//! DuckDB's file system as a [`Host`]. It brings `s3://`, `enable_external_access` and `allowed_directories`.

use std::{
    cell::{Cell, OnceCell},
    io::{self, Read, Write},
    path::PathBuf,
    time::{Duration, Instant},
};

use super::api::{Context, Failure, File, FileSystem};
use crate::{
    runtime::{Host, Input, Output, WILDCARDS, is_url},
    value::Value,
};

const INTERRUPT_POLL: Duration = Duration::from_millis(10);

pub struct DuckHost<'a> {
    context: &'a Context,
    files: FileSystem<'a>,
    last_poll: Cell<Instant>,
    poll_path: OnceCell<String>,
}

impl<'a> DuckHost<'a> {
    pub fn new(context: &'a Context) -> Result<Self, Failure> {
        Ok(Self {
            context,
            files: FileSystem::new(context)?,
            last_poll: Instant::now().into(),
            poll_path: OnceCell::new(),
        })
    }

    /// A plain local path that the sandbox allows, since it refuses any other before DuckDB looks at the flag.
    fn find_poll_path(&self) -> String {
        let allowed = |setting| match self.context.setting(setting) {
            Ok(Value::List(paths)) => paths,
            _ => Vec::new(),
        };
        let in_folders = allowed("allowed_directories").into_iter().map(|folder| folder.to_text() + "file");
        let mut paths = in_folders.chain(allowed("allowed_paths").into_iter().map(|path| path.to_text()));
        paths.find(|path| !is_url(path) && !path.contains(WILDCARDS)).unwrap_or_default()
    }
}

impl Host for DuckHost<'_> {
    fn glob(&self, pattern: &str) -> io::Result<Vec<String>> {
        Ok(self.files.glob(pattern)?)
    }

    fn is_file(&self, path: &str) -> io::Result<bool> {
        Ok(self.files.exists(path)?)
    }

    fn local_path(&self, path: &str) -> io::Result<Option<PathBuf>> {
        let expanded = self.files.expand(path)?;
        if is_url(&expanded) {
            return Ok(None);
        }
        // Asking fails where the sandbox forbids the path.
        self.is_file(path)?;
        Ok(Some(expanded.into()))
    }

    fn open(&self, path: &str, offset: u64) -> io::Result<Input> {
        let mut file = self.files.open(path)?;
        let size = file.size()?;
        if offset > 0 {
            file.seek(offset)?;
        }
        Ok(Input { bytes: Box::new(FileReader(file)), size })
    }

    fn create(&self, path: &str) -> io::Result<Box<dyn Output>> {
        Ok(Box::new(FileWriter(Some(self.files.create(path)?))))
    }

    fn rename(&self, from: &str, to: &str) -> io::Result<()> {
        Ok(self.files.rename(from, to)?)
    }

    fn remove(&self, path: &str) -> io::Result<()> {
        Ok(self.files.remove(path).map(drop)?)
    }

    /// The API has no call for this, but a local glob looks at the flag first, and one of a plain path does little more.
    fn is_interrupted(&self) -> bool {
        if self.last_poll.get().elapsed() < INTERRUPT_POLL {
            return false;
        }
        self.last_poll.set(Instant::now());
        self.files
            .glob(self.poll_path.get_or_init(|| self.find_poll_path()))
            .is_err_and(|failure| failure.is_interrupt())
    }
}

struct FileReader(File);

impl Read for FileReader {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        Ok(self.0.read(out)?)
    }
}

struct FileWriter(Option<File>);

impl Write for FileWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        Ok(self.0.as_mut().ok_or(io::ErrorKind::BrokenPipe)?.write(bytes)?)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Output for FileWriter {
    fn close(&mut self) -> io::Result<()> {
        self.0.take().map_or(Ok(()), |mut file| Ok(file.close()?))
    }

    /// The API cannot abort an upload, and freeing the handle would store the part so far over the earlier object.
    fn discard(&mut self) {
        std::mem::forget(self.0.take());
    }
}
