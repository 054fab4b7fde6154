//! The file system, as small as we can state it. DuckDB provides the real one, and tests provide faulty ones.

use std::{
    fs,
    hash::{BuildHasher, RandomState},
    io::{self, Read, Seek, Write},
    path::{Path, PathBuf},
};

use super::disk;
use crate::{
    advice::Message,
    error::{Error, Result},
};

/// Users' files. DuckDB lends its file system for one callback at a time, so a `Host` is passed down to each
/// call, and never stored or sent to a worker.
///
/// The provided methods do what DuckDB has no call for. They reach the disk only through [`Self::local_path`], and so
/// stay within its sandbox.
pub trait Host {
    /// The files and pipes that match `pattern`, in any order.
    fn glob(&self, pattern: &str) -> io::Result<Vec<String>>;
    /// Whether `path` is a regular file.
    fn is_file(&self, path: &str) -> io::Result<bool>;
    /// Where `path` is on this machine, or `None` for a URL. Fails if the user may not touch it.
    fn local_path(&self, path: &str) -> io::Result<Option<PathBuf>>;
    fn open(&self, path: &str, offset: u64) -> io::Result<Input>;
    /// Starts to write an object or a pipe.
    fn create(&self, path: &str) -> io::Result<Box<dyn Output>>;
    fn rename(&self, from: &str, to: &str) -> io::Result<()>;
    /// Some object stores take `path` for a pattern.
    fn remove(&self, path: &str) -> io::Result<()>;
    /// Whether the user has cancelled the statement.
    fn is_interrupted(&self) -> bool;

    fn check_interrupt(&self) -> Result<()> {
        if self.is_interrupted() { Err(Error::Interrupted) } else { Ok(()) }
    }

    /// Of the local file, folder or pipe at `path`, if there is one.
    fn metadata(&self, path: &str) -> io::Result<Option<fs::Metadata>> {
        Ok(self.local_path(path)?.and_then(|path| path.metadata().ok()))
    }

    /// Whether `path` is a local folder that the user may look into. An object store has no folders.
    fn is_folder(&self, path: &str) -> bool {
        // A sandbox allows what lies in a folder, and not always the folder itself.
        let inside = self.local_path(&format!("{path}/file")).ok().flatten();
        inside.is_some_and(|inside| inside.parent().is_some_and(Path::is_dir))
    }

    /// Whether `path` is a pipe or a device, which can be read only once and cannot be replaced.
    fn is_pipe(&self, path: &str) -> io::Result<bool> {
        Ok(self.metadata(path)?.is_some_and(|found| !found.is_file() && !found.is_dir()))
    }

    /// One spelling for all the paths that lead to a file, as far as that can be known.
    fn identity(&self, path: &str) -> String {
        self.local_path(path).ok().flatten().map_or_else(|| path.to_owned(), |local| disk::identity(&local))
    }

    /// What `path` will name once its missing folders are made. Only `..` can then lead to something that is there now:
    /// with no folder `new`, `new/../a.tsv` gives the real path of `a.tsv`. Any other path is itself.
    fn once_made(&self, path: &str) -> String {
        let missing = self.local_path(path).ok().flatten().filter(|local| !local.exists());
        let found = missing.map(|local| disk::real_path(&local)).filter(|real| real.exists());
        found.map_or_else(|| path.to_owned(), |real| real.to_string_lossy().into_owned())
    }

    /// What the link at `path` leads to, whether or not that exists. Any other path is itself.
    fn follow_links(&self, path: &str) -> io::Result<String> {
        self.local_path(path)?.filter(|local| local.is_symlink()).map_or_else(|| Ok(path.into()), disk::follow_links)
    }

    /// A new local file that is open to nobody to whom the file at `replaced` is closed. Closing it syncs it.
    fn create_draft(&self, path: &str, replaced: &str) -> io::Result<Box<dyn Output>> {
        let local = self.local_path(path)?.ok_or(io::ErrorKind::Unsupported)?;
        Ok(Box::new(disk::Draft::create(local, self.local_path(replaced)?)?))
    }

    /// Gives a local file a second name.
    fn hard_link(&self, path: &str, second_name: &str) -> io::Result<()> {
        let (path, second_name) =
            self.local_path(path)?.zip(self.local_path(second_name)?).ok_or(io::ErrorKind::Unsupported)?;
        fs::hard_link(path, second_name)
    }

    /// Makes the name of a local file outlast a power cut.
    fn sync_folder_of(&self, path: &str) -> io::Result<()> {
        self.local_path(path)?.map_or(Ok(()), |local| disk::sync_folder_of(&local))
    }
}

/// Whether `path` belongs to a file system other than the local one, such as `s3://`.
pub fn is_url(path: &str) -> bool {
    path.contains("://")
}

/// What a name suggests. Reading goes by the first bytes.
pub fn is_named_compressed(path: &str) -> bool {
    [".gz", ".bgz", ".zst"].iter().any(|ending| path.to_ascii_lowercase().ends_with(ending))
}

/// The characters that make a path a pattern.
pub const WILDCARDS: [char; 3] = ['*', '?', '['];

/// The pattern that matches just `path`.
pub fn escape_wildcards(path: &str) -> String {
    path.chars().map(|c| if WILDCARDS.contains(&c) { format!("[{c}]") } else { c.into() }).collect()
}

const DRAFT_PREFIX: &str = ".tsv_strict_";
const DRAFT_SUFFIX: &str = ".tmp";

/// A new name in the folder of `path`. Spark, pyarrow and shells skip it for its dot, and `*.parquet` for its ending.
pub fn draft_beside(path: &str) -> String {
    let name = format!("{DRAFT_PREFIX}{:016x}{DRAFT_SUFFIX}", RandomState::new().hash_one(path));
    Path::new(path).with_file_name(name).to_string_lossy().into_owned()
}

pub fn is_draft(path: &str) -> bool {
    let name = path.rsplit(std::path::is_separator).next();
    name.is_some_and(|name| name.starts_with(DRAFT_PREFIX) && name.ends_with(DRAFT_SUFFIX))
}

pub struct Input {
    pub bytes: Box<dyn Read + Send>,
    /// The size of the whole file.
    pub size: u64,
}

pub trait Output: Write + Send {
    fn close(&mut self) -> io::Result<()>;
    /// Deletes a draft, closed or not, or gives up an upload. It needs no `Host`, as DuckDB lends none to a destructor.
    fn discard(&mut self);
}

pub trait ScratchFile: Read + Write + Seek + Send {}

impl<T: Read + Write + Seek + Send> ScratchFile for T {}

/// A file with no name, which not even a killed process leaves behind.
pub fn scratch_in(directory: &str) -> io::Result<Box<dyn ScratchFile>> {
    if directory.is_empty() {
        let why = Message::from("it is not set; set it, or raise memory_limit").naming("memory_limit");
        return Err(io::Error::new(io::ErrorKind::QuotaExceeded, why));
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
