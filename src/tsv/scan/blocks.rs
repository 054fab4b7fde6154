//! Gets the text of surveyed blocks again, and makes sure that it is the same.

use std::{
    fs,
    io::{ErrorKind, Read},
    sync::Arc,
};

use bytes::Bytes;

use crate::{
    error::{Error, Result},
    runtime::{Host, MIB, Workers, disk::read_exact_at},
    tsv::{
        bytes::{
            decode::{decode, plain_text},
            stream::{Reader, failed_to_read},
        },
        table::File,
    },
};

/// Each file that other threads read stays open until they have. Many small ones would use up the descriptors.
const SMALLEST_SHARED_FILE: u64 = 4 * MIB as u64;

/// A block, as far as the thread that may touch the user's files has to get it. Any thread can do the rest.
#[derive(Clone)]
pub enum Fetched {
    Unchecked(Bytes),
    /// To be read by the thread that parses it, which then has it in its cache.
    OnDisk(Arc<fs::File>),
    Kept,
}

impl Fetched {
    pub fn text(self, file: &File, number: usize) -> Result<Bytes> {
        let block = &file.survey.blocks[number];
        let text = match self {
            Self::Kept => return file.kept.as_ref().map_or_else(|| Err(file.changed()), |kept| kept.get(number)),
            Self::Unchecked(text) => text,
            Self::OnDisk(local) => {
                let mut text = vec![0; block.len];
                read_exact_at(&local, &mut text, block.offset).map_err(|error| match error.kind() {
                    ErrorKind::UnexpectedEof => file.changed(),
                    _ => Error::io("read", &file.source.path)(error),
                })?;
                text.into()
            }
        };
        if block.is(&text) { Ok(text) } else { Err(file.changed()) }
    }
}

/// Reads blocks of one file, in rising order.
#[derive(Default)]
pub struct BlockReader {
    /// With the block that it stands before.
    open: Option<(Reader, usize)>,
    local: Option<Arc<fs::File>>,
}

impl BlockReader {
    /// `workers` decompress.
    pub fn fetch(&mut self, host: &dyn Host, file: &File, block: usize, workers: &Arc<Workers>) -> Result<Fetched> {
        if file.kept.is_some() {
            return Ok(Fetched::Kept);
        }
        if self.open.is_none() && self.local.is_none() && file.can_seek() && file.source.size >= SMALLEST_SHARED_FILE {
            self.local = file.source.open_local(host)?.map(Arc::new);
        }
        if let Some(local) = &self.local {
            return Ok(Fetched::OnDisk(local.clone()));
        }
        let File { source, survey, .. } = file;
        let (reader, next) = match &mut self.open {
            Some(open) if open.1 == block || !file.can_seek() => open,
            open if file.can_seek() => {
                open.insert((plain_text(source.open(host, survey.blocks[block].offset)?), block))
            }
            open => {
                let text = decode(source.open(host, 0)?, survey.checker.options.encoding, workers);
                open.insert((text.map_err(failed_to_read(&source.path))?.reader, 0))
            }
        };
        for unwanted in &survey.blocks[*next..block] {
            host.check_interrupt()?;
            unwanted.read(reader, &source.path)?;
        }
        *next = block + 1;
        Ok(Fetched::Unchecked(survey.blocks[block].read(reader, &source.path)?.into()))
    }

    /// After the last block. Fails if the file goes on.
    pub fn close(&mut self, file: &File) -> Result<()> {
        if let Some(local) = self.local.take() {
            return file.source.check_size(&local);
        }
        let Some((mut reader, _)) = self.open.take() else { return Ok(()) };
        let has_grown = reader.read(&mut [0]).map_err(failed_to_read(&file.source.path))? > 0;
        if has_grown { Err(file.changed()) } else { Ok(()) }
    }
}
