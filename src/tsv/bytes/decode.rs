//! Stored bytes to UTF-8: decompression, then transcoding.

use std::{
    io::{self, BufRead, BufReader, Read},
    sync::Arc,
};

use encoding_rs::{Encoding, UTF_8};

use super::{
    bgzf::{self, Bgzf},
    encoding::{self, Transcoder},
    gzip::Gzip,
    other_formats::{START_BYTES, is_gzip, is_zstd, other_format},
    source::Fingerprint,
    stream::{Reader, peek, refusal},
};
use crate::runtime::Workers;

const BUFFER_BYTES: usize = 64 << 10;
/// MS-DOS ended text files with it, and `copy a+b` still does.
const CTRL_Z: u8 = 0x1A;

pub struct Text {
    pub reader: Reader,
    pub encoding: &'static Encoding,
    /// Of the stored bytes read so far. `None` where they are the text itself, which [`plain_text`] reads again.
    pub fingerprint: Option<Fingerprint>,
}

pub fn decode(stored: Reader, encoding: Option<&'static Encoding>, workers: &Arc<Workers>) -> io::Result<Text> {
    let (magic, stored) = peek(stored, bgzf::HEADER_BYTES)?;
    let fingerprint = Fingerprint::default();
    let hashed = |stored| BufReader::with_capacity(BUFFER_BYTES, fingerprint.of(stored));
    let (compression, reader): (_, Reader) = if bgzf::member_size(&magic).is_some() {
        (Some("gzip"), Box::new(Bgzf::new(hashed(stored), workers.clone())))
    } else if is_gzip(&magic) {
        (Some("gzip"), Box::new(Gzip::new(hashed(stored))))
    } else if is_zstd(&magic) {
        let mut decoder = zstd::Decoder::with_buffer(hashed(stored))?;
        decoder.window_log_max(31)?;
        (Some("zstd"), Box::new(decoder))
    } else {
        (None, stored)
    };
    let (start, mut reader) = peek(reader, START_BYTES)?;
    if let Some((format, remedy)) = other_format(&start) {
        let inside = compression.map_or(String::new(), |outer| format!(" inside {outer}"));
        return Err(refusal(format!("this is {format}{inside}, which is not read; {remedy}")));
    }
    let encoding = encoding::settle(&start, encoding)?;
    if encoding != UTF_8 {
        let bytes = if compression.is_some() { BufReader::with_capacity(BUFFER_BYTES, reader) } else { hashed(reader) };
        reader = Box::new(BufReader::with_capacity(BUFFER_BYTES, Transcoder::new(bytes, encoding)));
    }
    let fingerprint = (compression.is_some() || encoding != UTF_8).then_some(fingerprint);
    Ok(Text { reader: plain_text(reader), encoding, fingerprint })
}

/// The text of UTF-8 `bytes`, from wherever they start: all but a last Ctrl-Z.
pub fn plain_text(bytes: Reader) -> Reader {
    // Reads pass by a buffer that is no larger than they are, so this one only serves to look ahead.
    Box::new(WithoutCtrlZ(BufReader::with_capacity(1, bytes)))
}

struct WithoutCtrlZ(BufReader<Reader>);

impl Read for WithoutCtrlZ {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let len = self.0.read(out)?;
        let is_end_mark = out[..len].ends_with(&[CTRL_Z]) && self.0.fill_buf()?.is_empty();
        Ok(len - usize::from(is_end_mark))
    }
}
