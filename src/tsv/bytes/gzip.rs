//! Plain gzip: any number of members, and then perhaps the zeros with which tapes and some uploads pad a file.

use std::io::{self, BufRead, Read};

use sirocco::{Format, inflate::Reader};

/// `None` after the last member.
pub struct Gzip<R>(Option<Reader<R>>);

impl<R: BufRead> Gzip<R> {
    pub fn new(stored: R) -> Self {
        Self(Some(Reader::new(Format::Gzip, stored)))
    }
}

impl<R: BufRead> Read for Gzip<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = &mut self.0 {
            let len = member.read(out)?;
            if len > 0 || out.is_empty() {
                return Ok(len);
            }
            let is_last = ends_after_padding(member.get_mut())?;
            self.0 = self.0.take().filter(|_| !is_last).map(|member| Reader::new(Format::Gzip, member.into_inner()));
        }
        Ok(0)
    }
}

/// Whether nothing but zeros is left. Zeros with more after them are a hole where members were, and so an error.
pub fn ends_after_padding(stored: &mut impl BufRead) -> io::Result<bool> {
    if stored.fill_buf()?.first().is_some_and(|&byte| byte != 0) {
        return Ok(false);
    }
    loop {
        let zeros = match stored.fill_buf()? {
            [] => return Ok(true),
            bytes if bytes.iter().all(|&byte| byte == 0) => bytes.len(),
            _ => return Err(io::Error::other("the gzip stream is damaged: it has zeros where a member should begin")),
        };
        stored.consume(zeros);
    }
}
