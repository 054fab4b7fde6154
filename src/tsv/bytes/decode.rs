//! Stored bytes to UTF-8: decompression, then transcoding.

use std::{
    io::{self, BufRead, BufReader, Cursor, Read},
    sync::Arc,
};

use encoding_rs::{Decoder, DecoderResult, Encoding, UTF_8};
use flate2::bufread::MultiGzDecoder;

use crate::tsv::{
    bytes::bgzf::{self, Bgzf},
    bytes::source::{Fingerprint, Reader},
};
use crate::{
    error::{Error, Result},
    runtime::Workers,
};

const BUFFER_BYTES: usize = 64 << 10;

/// What people hand us by mistake, known by first bytes that no text has.
const OTHER_FORMATS: [(&[u8], &str); 5] = [
    (b"PK\x03\x04", "a zip archive or an Excel workbook"),
    (b"\xD0\xCF\x11\xE0", "an Excel workbook"),
    (b"\xFD7zXZ\0", "xz"),
    (b"BZh91AY&SY", "bzip2"),
    (b"PAR1\x15", "Parquet"),
];

pub struct Text {
    pub reader: Reader,
    pub encoding: &'static Encoding,
    /// Of the stored bytes read so far. `None` where they are the text itself.
    pub fingerprint: Option<Fingerprint>,
}

pub fn decode(stored: Reader, encoding: Option<&'static Encoding>, workers: &Arc<Workers>) -> io::Result<Text> {
    let (magic, stored) = peek(stored, bgzf::HEADER_BYTES)?;
    let fingerprint = Fingerprint::default();
    let hashed = |stored| BufReader::with_capacity(BUFFER_BYTES, fingerprint.of(stored));
    let (reader, is_compressed): (Reader, _) = match magic.as_slice() {
        header if bgzf::member_size(header).is_some() => (Box::new(Bgzf::new(hashed(stored), workers.clone())), true),
        [0x1F, 0x8B, ..] => (Box::new(MultiGzDecoder::new(hashed(stored))), true),
        // The second is a frame to skip, with which pzstd starts a file.
        [0x28, 0xB5, 0x2F, 0xFD, ..] | [0x50..=0x5F, 0x2A, 0x4D, 0x18, ..] => {
            let mut decoder = zstd::Decoder::with_buffer(hashed(stored))?;
            decoder.window_log_max(31)?;
            (Box::new(decoder), true)
        }
        start => match OTHER_FORMATS.iter().find(|(magic, _)| start.starts_with(magic)) {
            Some((_, format)) => return Err(io::Error::other(format!("this is {format}, not text, gzip or zstd"))),
            None => (stored, false),
        },
    };
    let (start, mut reader) = peek(reader, 3)?;
    let encoding = Encoding::for_bom(&start).map(|(marked, _)| marked).or(encoding).unwrap_or(UTF_8);
    if encoding != UTF_8 {
        let bytes = if is_compressed { BufReader::with_capacity(BUFFER_BYTES, reader) } else { hashed(reader) };
        let decoder = Some(encoding.new_decoder_with_bom_removal());
        reader = Box::new(BufReader::with_capacity(BUFFER_BYTES, Transcoder { bytes, decoder }));
    }
    Ok(Text { reader, encoding, fingerprint: (is_compressed || encoding != UTF_8).then_some(fingerprint) })
}

/// Appends up to `len` bytes, and fewer only at the end.
pub fn read_up_to(reader: &mut dyn Read, len: usize, out: &mut Vec<u8>) -> io::Result<()> {
    let mut filled = out.len();
    out.reserve_exact(len);
    out.resize(filled + len, 0);
    while filled < out.len() {
        match reader.read(&mut out[filled..])? {
            0 => out.truncate(filled),
            read => filled += read,
        }
    }
    Ok(())
}

/// For `map_err` on what [`decode`] or its reader returns.
pub fn failed_to_read(path: &str) -> impl Fn(io::Error) -> Error {
    move |error| match error.kind() {
        io::ErrorKind::UnexpectedEof => Error::Invalid(format!("{path}: the compressed file is truncated ({error})")),
        _ => Error::io("read", path)(error),
    }
}

fn peek(mut reader: Reader, len: usize) -> Result<(Vec<u8>, Reader), io::Error> {
    let mut start = Vec::new();
    read_up_to(&mut reader, len, &mut start)?;
    Ok((start.clone(), Box::new(Cursor::new(start).chain(reader))))
}

/// `encoding_rs_io` would put U+FFFD in place of bad input. This ends the text with a byte that is never UTF-8, so
/// that the check on all text finds it, and gives its line.
struct Transcoder {
    bytes: BufReader<Reader>,
    decoder: Option<Decoder>,
}

impl Read for Transcoder {
    /// `out` is never small, because a `BufReader` stands in front.
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let room = out.len() - 1;
        while let Some(decoder) = &mut self.decoder {
            let bytes = self.bytes.fill_buf()?;
            let is_last = bytes.is_empty();
            let (result, read, written) = decoder.decode_to_utf8_without_replacement(bytes, &mut out[..room], is_last);
            self.bytes.consume(read);
            if let DecoderResult::Malformed(..) = result {
                self.decoder = None;
                out[written] = 0xFF;
                return Ok(written + 1);
            }
            if is_last {
                self.decoder = None;
            }
            if written > 0 {
                return Ok(written);
            }
        }
        Ok(0)
    }
}
