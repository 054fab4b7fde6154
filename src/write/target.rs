//! A file that appears whole or not at all.

use std::{
    hash::{BuildHasher, RandomState},
    io::{self, Read, Write},
    path::Path,
};

use crate::{
    error::{Error, Result},
    runtime::{Host, MIB, Output, Resources, ScratchFile, is_url},
};

pub struct Target {
    path: String,
    draft: Draft,
    buffer: Vec<u8>,
    size: u64,
}

enum Draft {
    /// Under a temporary name beside the target, to be renamed.
    Beside(Temporary),
    /// In `temp_directory`, to be copied, because objects and pipes cannot be renamed.
    Elsewhere(Box<dyn ScratchFile>),
}

/// Deletes its file, unless that has been renamed.
struct Temporary {
    path: String,
    file: Box<dyn Output>,
    is_renamed: bool,
}

impl Drop for Temporary {
    fn drop(&mut self) {
        if !self.is_renamed {
            self.file.discard();
        }
    }
}

/// A whole file that is not yet under its name.
pub struct Finished {
    pub path: String,
    pub size: u64,
    draft: Draft,
}

impl Target {
    pub fn create(host: &dyn Host, path: &str, resources: &Resources) -> Result<Self> {
        // A local file can be replaced in one step, however it is spelled.
        let path = path.strip_prefix("file://").filter(|local| Path::new(local).is_absolute()).unwrap_or(path);
        let failed = Error::io("create", path);
        let draft = if is_url(path) || path == "/dev/stdout" || host.is_pipe(path).map_err(&failed)? {
            Draft::Elsewhere(resources.scratch_file().map_err(Error::io("draft in temp_directory", path))?)
        } else {
            // Hidden, so that no glob and no reader of the folder takes it for a part.
            let name = format!(".tsv_strict_{:016x}.tmp", RandomState::new().hash_one(path));
            let temporary = Path::new(path).with_file_name(name).to_string_lossy().into_owned();
            let file = host.create(&temporary).map_err(&failed)?;
            Draft::Beside(Temporary { path: temporary, file, is_renamed: false })
        };
        Ok(Self { path: path.to_owned(), draft, buffer: Vec::new(), size: 0 })
    }

    pub fn finish(mut self) -> Result<Finished> {
        self.flush()?;
        if let Draft::Beside(temporary) = &mut self.draft {
            temporary.file.close().map_err(Error::io("close", &self.path))?;
        }
        Ok(Finished { path: self.path, size: self.size, draft: self.draft })
    }
}

impl Write for Target {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.buffer.extend_from_slice(bytes);
        if self.buffer.len() >= MIB / 4 {
            self.flush()?;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        let written = match &mut self.draft {
            Draft::Beside(temporary) => temporary.file.write_all(&self.buffer),
            Draft::Elsewhere(file) => file.write_all(&self.buffer),
        };
        self.size += self.buffer.len() as u64;
        self.buffer.clear();
        written.map_err(|error| io::Error::other(Error::io("write", &self.path)(error)))
    }
}

impl Finished {
    pub fn publish(self, host: &dyn Host) -> Result<()> {
        match self.draft {
            Draft::Beside(mut temporary) => {
                host.rename(&temporary.path, &self.path)
                    .map_err(Error::io("rename the finished file to", &self.path))?;
                temporary.is_renamed = true;
                Ok(())
            }
            Draft::Elsewhere(mut draft) => {
                let mut file = host.create(&self.path).map_err(Error::io("create", &self.path))?;
                let copied = draft.rewind().and_then(|()| {
                    io::copy(&mut io::BufReader::with_capacity(8 * MIB, draft.take(self.size)), &mut file)?;
                    file.close()
                });
                drop(file);
                if copied.is_err() && is_url(&self.path) {
                    // The error that matters is the first.
                    let _ = host.remove(&self.path);
                }
                copied.map_err(Error::io("write", &self.path))
            }
        }
    }
}
