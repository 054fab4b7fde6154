//! A file that appears whole or not at all.

use std::{
    io::{self, Read, SeekFrom, Write},
    path::Path,
};

use super::Content;
use crate::{
    advice::{Advice, Message},
    error::{Error, Result},
    runtime::{Host, MIB, Output, Resources, ScratchFile, draft_beside, is_url},
};

pub const STANDARD_OUTPUT: &str = "/dev/stdout";
const PARQUET_EXTENSIONS: [&str; 3] = ["parquet", "parq", "pq"];
const UPLOAD_BYTES: u64 = 8 * MIB as u64;
const BUFFER_BYTES: usize = MIB / 4;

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
    /// The target, or what it links to.
    destination: String,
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

/// Where the bytes of a file can be read.
pub enum Stored<'a> {
    File(&'a str),
    Scratch(&'a mut dyn ScratchFile),
}

pub fn is_named_parquet(path: &str) -> bool {
    let extension = Path::new(path).extension().unwrap_or_default();
    PARQUET_EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known))
}

impl Target {
    pub fn create(host: &dyn Host, path: &str, resources: &Resources) -> Result<Self> {
        Self::standing_in_for(host, path, path, resources)
    }

    /// One of the files of `COPY ... TO statement_path`. Where that is a file that exists, DuckDB has us write
    /// `tmp_NAME` beside it, and does the last rename itself.
    pub fn of_copy(host: &dyn Host, path: &str, statement_path: &str, resources: &Resources) -> Result<Self> {
        let name = Path::new(statement_path).file_name().unwrap_or_default().to_string_lossy();
        let is_stand_in = Path::new(path) == Path::new(statement_path).with_file_name(format!("tmp_{name}"));
        let replaced = if is_stand_in { statement_path } else { path };
        Content::Parquet(replaced).check_may_replace(host, replaced)?;
        if is_stand_in && host.is_file(path).map_err(Error::io("find", path))? {
            let text = format!("DuckDB would write {replaced} by way of {path}, which exists and would be lost");
            return Err(Message::from(text).advising([Advice::new("to keep it", "use_tmp_file", false)]).into());
        }
        Self::standing_in_for(host, path, replaced, resources)
    }

    /// Gets the permissions of the file at `replaced`.
    fn standing_in_for(host: &dyn Host, path: &str, replaced: &str, resources: &Resources) -> Result<Self> {
        // A local file can be replaced in one step, however it is spelled.
        let path = path.strip_prefix("file://").filter(|local| Path::new(local).is_absolute()).unwrap_or(path);
        let failed = Error::io("create", path);
        let draft = if is_url(path) || host.is_pipe(path).map_err(&failed)? || path == STANDARD_OUTPUT {
            Draft::Elsewhere(resources.scratch_file().map_err(Error::scratch("draft an object or a stream in"))?)
        } else {
            let destination = host.follow_links(path).map_err(&failed)?;
            let temporary = draft_beside(&destination);
            let file = host.create_draft(&temporary, replaced).map_err(&failed)?;
            Draft::Beside(Temporary { path: temporary, destination, file, is_renamed: false })
        };
        Ok(Self { path: path.to_owned(), draft, buffer: Vec::new(), size: 0 })
    }

    pub fn finish(mut self) -> Result<Finished> {
        self.flush()?;
        if let Draft::Beside(temporary) = &mut self.draft {
            temporary.file.close().map_err(Error::io("write", &self.path))?;
        }
        Ok(Finished { path: self.path, size: self.size, draft: self.draft })
    }
}

impl Write for Target {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.buffer.len() + bytes.len() > BUFFER_BYTES {
            self.flush()?;
        }
        if bytes.len() > BUFFER_BYTES {
            self.draft.write_all(bytes, &self.path)?;
        } else {
            self.buffer.extend_from_slice(bytes);
        }
        self.size += bytes.len() as u64;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        let written = self.draft.write_all(&self.buffer, &self.path);
        self.buffer.clear();
        written
    }
}

impl Draft {
    fn write_all(&mut self, bytes: &[u8], path: &str) -> io::Result<()> {
        let written = match self {
            Self::Beside(temporary) => temporary.file.write_all(bytes),
            Self::Elsewhere(file) => file.write_all(bytes),
        };
        written.map_err(|error| io::Error::other(Error::io("write", path)(error)))
    }
}

impl Finished {
    pub fn name_and_bytes(&mut self) -> (&str, Stored<'_>) {
        match &mut self.draft {
            Draft::Beside(temporary) => (&self.path, Stored::File(&temporary.path)),
            Draft::Elsewhere(file) => (&self.path, Stored::Scratch(file.as_mut())),
        }
    }

    /// The local file that this one will be renamed to. `None` for an object or a pipe.
    pub(super) fn destination(&self) -> Option<&str> {
        match &self.draft {
            Draft::Beside(temporary) => Some(&temporary.destination),
            Draft::Elsewhere(_) => None,
        }
    }

    pub(super) fn put_in_place(self, host: &dyn Host) -> Result<()> {
        let path = &self.path;
        match self.draft {
            Draft::Beside(mut temporary) => {
                host.rename(&temporary.path, &temporary.destination)
                    .map_err(Error::io("rename the finished file to", path))?;
                temporary.is_renamed = true;
                Ok(())
            }
            // Opening the path would fail for a socket, and would not append where the shell was told to.
            Draft::Elsewhere(mut draft) if path == STANDARD_OUTPUT => {
                copy(host, &mut draft, &mut io::stdout().lock(), &Error::io("write", path))
            }
            Draft::Elsewhere(mut draft) => {
                let mut output = host.create(path).map_err(Error::io("create", path))?;
                let warned = format!("{path} (part of it may have been stored)");
                let failed = Error::io("write", if is_url(path) { &warned } else { path });
                let copied = copy(host, &mut draft, &mut output, &failed);
                // A pipe is closed in any case, or its reader would wait for ever.
                if copied.is_err() && is_url(path) {
                    output.discard();
                }
                copied.and_then(|()| output.close().map_err(failed))
            }
        }
    }
}

fn copy(
    host: &dyn Host,
    draft: &mut dyn ScratchFile,
    output: &mut dyn Write,
    failed: &dyn Fn(io::Error) -> Error,
) -> Result<()> {
    draft.seek(SeekFrom::Start(0)).map_err(failed)?;
    let mut piece = Vec::new();
    while Read::take(&mut *draft, UPLOAD_BYTES).read_to_end(&mut piece).map_err(failed)? > 0 {
        host.check_interrupt()?;
        output.write_all(&piece).map_err(failed)?;
        piece.clear();
    }
    output.flush().map_err(failed)
}
