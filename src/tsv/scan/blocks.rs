//! Gets the text of surveyed blocks again, and makes sure that it is the same.

use std::{io::Read, sync::Arc};

use bytes::Bytes;

use crate::{
    error::Result,
    runtime::{Host, Workers},
    tsv::{
        bytes::{
            decode::{decode, plain_text},
            stream::Reader,
            stream::failed_to_read,
        },
        table::File,
    },
};

/// A block, as far as the thread that may touch the user's files has to get it. Any thread can do the rest.
#[derive(Clone)]
pub enum Fetched {
    Unchecked(Bytes),
    Kept,
}

impl Fetched {
    pub fn text(self, file: &File, block: usize) -> Result<Bytes> {
        match (self, &file.kept) {
            (Self::Kept, Some(kept)) => kept.get(block),
            (Self::Unchecked(text), _) if file.survey.blocks[block].is(&text) => Ok(text),
            _ => Err(file.changed()),
        }
    }
}

/// Reads blocks of one file, in rising order.
#[derive(Default)]
pub struct BlockReader {
    /// With the block that it stands before.
    open: Option<(Reader, usize)>,
}

impl BlockReader {
    /// `workers` decompress.
    pub fn fetch(&mut self, host: &dyn Host, file: &File, block: usize, workers: &Arc<Workers>) -> Result<Fetched> {
        if file.kept.is_some() {
            return Ok(Fetched::Kept);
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
        let Some((mut reader, _)) = self.open.take() else { return Ok(()) };
        let has_grown = reader.read(&mut [0]).map_err(failed_to_read(&file.source.path))? > 0;
        if has_grown { Err(file.changed()) } else { Ok(()) }
    }
}
