//! Cuts a stream of text into blocks of whole rows.

use crate::error::Result;
use crate::tsv::{
    MAX_ROW_BYTES,
    bytes::stream::Reader,
    bytes::stream::{failed_to_read, read_up_to},
    split::Dialect,
};

/// A row of the largest size and its CRLF.
const MAX_WINDOW: usize = MAX_ROW_BYTES + 2;

/// A run of whole rows, as the survey found it.
#[derive(Clone, Default)]
pub struct Block {
    /// In the text, which is not the file where that is compressed.
    pub offset: u64,
    pub len: usize,
    pub hash: u64,
    pub first_line: u64,
    /// Rows of the table. The lines above it make blocks with none.
    pub rows: usize,
    /// Whether it has rows that are left out, and are not among `rows`.
    pub has_bad_rows: bool,
    /// Only the last block of a file can lack a line end.
    pub ends_line: bool,
}

impl Block {
    /// From a reader that stands at its start.
    pub fn read(&self, reader: &mut Reader, path: &str) -> Result<Vec<u8>> {
        let mut text = Vec::new();
        read_up_to(reader, self.len, &mut text).map_err(failed_to_read(path))?;
        Ok(text)
    }

    pub fn is(&self, text: &[u8]) -> bool {
        hash(text) == self.hash
    }
}

pub fn hash(text: &[u8]) -> u64 {
    twox_hash::XxHash3_64::oneshot(text)
}

pub struct Cutter<'a> {
    path: &'a str,
    reader: Reader,
    buffer: Vec<u8>,
    /// How much of the buffer has been taken.
    taken: usize,
    is_exhausted: bool,
}

impl<'a> Cutter<'a> {
    pub fn new(path: &'a str, reader: Reader) -> Self {
        Self { path, reader, buffer: Vec::new(), taken: 0, is_exhausted: false }
    }

    /// Shows `look` more and more of the text ahead, and whether that is all of it, until it has an answer.
    /// Gives `None` where the longest row allowed was not enough.
    pub fn look<T>(&mut self, first_len: usize, mut look: impl FnMut(&[u8], bool) -> Option<T>) -> Result<Option<T>> {
        let mut len = first_len.max(1);
        loop {
            if self.ahead().len() < len && !self.is_exhausted {
                self.buffer.drain(..std::mem::take(&mut self.taken));
                let missing = len - self.buffer.len();
                read_up_to(&mut self.reader, missing, &mut self.buffer).map_err(failed_to_read(self.path))?;
                self.is_exhausted = self.buffer.len() < len;
            }
            let ahead = self.ahead();
            let is_all = self.is_exhausted && ahead.len() <= len;
            let answer = look(&ahead[..len.min(ahead.len())], is_all);
            if answer.is_some() || is_all || len >= MAX_WINDOW {
                return Ok(answer);
            }
            // Doubling keeps the whole search linear.
            len = (len * 2).min(MAX_WINDOW);
        }
    }

    /// The length of the next block: 0 at the end, and `None` where a row is too long.
    pub fn measure(&mut self, dialect: &Dialect, block_bytes: usize) -> Result<Option<usize>> {
        self.look(block_bytes, |text, is_all| match is_all {
            // A long row is a block by itself: the doubled window could hold as much again of short rows.
            _ if text.len() > block_bytes => dialect.first_row_end(text).or(is_all.then_some(text.len())),
            true => Some(text.len()),
            false => dialect.last_row_end(text),
        })
    }

    pub fn ahead(&self) -> &[u8] {
        &self.buffer[self.taken..]
    }

    pub fn take(&mut self, len: usize) -> Vec<u8> {
        if self.taken == 0 && len > self.buffer.capacity() / 2 {
            let rest = self.buffer.split_off(len);
            return std::mem::replace(&mut self.buffer, rest);
        }
        self.taken += len;
        self.buffer[self.taken - len..self.taken].to_vec()
    }
}
