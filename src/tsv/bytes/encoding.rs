//! Other encodings to UTF-8, and the checks that the bytes are in the encoding that the user named.

use std::io::{self, BufRead, BufReader, Read};

use encoding_rs::{Decoder, DecoderResult, Encoding, UTF_8, UTF_16BE, UTF_16LE};

use super::stream::{Reader, refusal};
use crate::advice::{Advice, Message};

/// A byte-order mark decides. Otherwise `given` does, unless it is a UTF-16 that the `start` of the text contradicts.
pub fn settle(start: &[u8], given: Option<&'static Encoding>) -> io::Result<&'static Encoding> {
    if let Some((marked, _)) = Encoding::for_bom(start) {
        return Ok(marked);
    }
    let given = given.unwrap_or(UTF_8);
    let has_separator =
        |encoding: &&'static Encoding| encoding.decode_without_bom_handling(start).0.contains(['\t', '\n', '\r']);
    // Nearly any bytes are valid UTF-16, but the wrong ones have no tab or line end.
    let is_doubtful = [UTF_16LE, UTF_16BE].contains(&given) && !has_separator(&given);
    match [UTF_16LE, UTF_16BE, UTF_8].into_iter().find(|other| is_doubtful && has_separator(other)) {
        // The byte of a line end is also half of some characters, but UTF-16 with a digit or a space has zeros.
        Some(other) if other != UTF_8 || !start.contains(&0) => Err(contradiction(given, other)),
        _ => Ok(given),
    }
}

fn contradiction(given: &'static Encoding, actual: &'static Encoding) -> io::Error {
    let message = Message::from(format!("the encoding was given as {}, which would garble this text", given.name()));
    refusal(message.advising([Advice::new("", "encoding", actual.name().to_ascii_lowercase())]))
}

/// `encoding_rs_io` would put U+FFFD in place of bad input. This ends the text with a byte that is never UTF-8, so
/// that the check on all text finds it, and gives its line.
pub struct Transcoder {
    bytes: BufReader<Reader>,
    /// `None` after the end, or after bad input.
    decoder: Option<Decoder>,
    /// Any bytes are valid Latin-1, so this is the only check on such an encoding. `None` once they are no UTF-8.
    as_utf8: Option<Utf8Check>,
}

impl Transcoder {
    pub fn new(bytes: BufReader<Reader>, encoding: &'static Encoding) -> Self {
        let decoder = Some(encoding.new_decoder_with_bom_removal());
        Self { bytes, decoder, as_utf8: encoding.is_single_byte().then(Utf8Check::default) }
    }
}

impl Read for Transcoder {
    /// `out` is never small, because a `BufReader` stands in front.
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let room = out.len() - 1;
        while let Some(decoder) = &mut self.decoder {
            let bytes = self.bytes.fill_buf()?;
            let is_last = bytes.is_empty();
            if is_last && self.as_utf8.as_ref().is_some_and(Utf8Check::is_proven) {
                return Err(contradiction(decoder.encoding(), UTF_8));
            }
            let (result, read, written) = decoder.decode_to_utf8_without_replacement(bytes, &mut out[..room], is_last);
            self.as_utf8.take_if(|check| !check.accepts(&bytes[..read]));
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

/// Whether all of a text is UTF-8 that goes beyond ASCII. The top alone would not do: a file that is UTF-8 but for one
/// late byte could then be read in no encoding.
#[derive(Default)]
struct Utf8Check {
    /// The start of a character that the last piece cut off.
    unchecked: Vec<u8>,
    is_beyond_ascii: bool,
}

impl Utf8Check {
    fn accepts(&mut self, piece: &[u8]) -> bool {
        self.is_beyond_ascii |= !piece.is_ascii();
        if !self.is_beyond_ascii {
            return true;
        }
        self.unchecked.extend_from_slice(piece);
        let valid = match simdutf8::compat::from_utf8(&self.unchecked) {
            Ok(text) => text.len(),
            Err(cut) if cut.error_len().is_none() => cut.valid_up_to(),
            Err(_) => return false,
        };
        self.unchecked.drain(..valid);
        true
    }

    fn is_proven(&self) -> bool {
        self.is_beyond_ascii && self.unchecked.is_empty()
    }
}
