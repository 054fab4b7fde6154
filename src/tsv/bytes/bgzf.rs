//! bgzip: gzip whose members state their size, so that they can be inflated on all threads.

use std::{
    io::{self, BufReader, Cursor, Read},
    sync::Arc,
};

use super::{
    gzip::{Gzip, ends_after_padding},
    stream::{Reader, read_up_to},
};
use crate::runtime::{OrderedTasks, Workers};

pub const HEADER_BYTES: usize = 18;
const MEMBERS_A_TASK: usize = 8;
const MEMBER_TEXT_BYTES: usize = 64 << 10;

pub fn member_size(header: &[u8]) -> Option<usize> {
    match *header {
        [0x1F, 0x8B, 8, 4, _, _, _, _, _, _, 6, 0, b'B', b'C', 2, 0, low, high] => {
            Some(usize::from(u16::from_le_bytes([low, high])) + 1)
        }
        _ => None,
    }
}

pub struct Bgzf {
    /// `None` once all members have been handed out.
    stored: Option<BufReader<Reader>>,
    inflating: OrderedTasks<io::Result<Vec<u8>>>,
    /// Keeps the threads alive.
    _workers: Arc<Workers>,
    current: Cursor<Vec<u8>>,
    last_was_empty: bool,
    /// Plain gzip members that follow, as after `cat a.bgz b.gz`.
    rest: Reader,
}

impl Bgzf {
    pub fn new(stored: BufReader<Reader>, workers: Arc<Workers>) -> Self {
        Self {
            stored: Some(stored),
            inflating: OrderedTasks::new(&workers),
            _workers: workers,
            current: Cursor::default(),
            last_was_empty: false,
            rest: Box::new(io::empty()),
        }
    }

    fn next_members(&mut self) -> io::Result<Vec<u8>> {
        let mut members = Vec::new();
        for _ in 0..MEMBERS_A_TASK {
            let Some(mut stored) = self.stored.take() else { break };
            if ends_after_padding(&mut stored)? {
                let cut_off = io::Error::new(io::ErrorKind::UnexpectedEof, "bgzip's end block is missing");
                return if self.last_was_empty { Ok(members) } else { Err(cut_off) };
            }
            let start = members.len();
            read_up_to(&mut stored, HEADER_BYTES, &mut members)?;
            match member_size(&members[start..]) {
                Some(size) => {
                    read_up_to(&mut stored, size.saturating_sub(HEADER_BYTES), &mut members)?;
                    // A member ends with the length of its text.
                    self.last_was_empty = members.ends_with(&[0; 4]);
                    self.stored = Some(stored);
                }
                None => self.rest = Box::new(Gzip::new(Cursor::new(members.split_off(start)).chain(stored))),
            }
        }
        Ok(members)
    }
}

fn inflate(members: &[u8]) -> io::Result<Vec<u8>> {
    Ok(sirocco::decompress(sirocco::Format::Gzip, members, MEMBERS_A_TASK * MEMBER_TEXT_BYTES)?)
}

impl Read for Bgzf {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        while self.current.position() == self.current.get_ref().len() as u64 {
            while self.stored.is_some() && !self.inflating.is_full() {
                let members = self.next_members()?;
                if !members.is_empty() {
                    self.inflating.push(members.len(), move || Ok(inflate(&members)));
                }
            }
            let Some(text) = self.inflating.next() else { return self.rest.read(out) };
            self.current = Cursor::new(text.map_err(io::Error::other)??);
        }
        self.current.read(out)
    }
}
