//! What all the readers here share: reading a given amount, and errors that keep their meaning through `io::Read`.

use std::io::{self, Cursor, Read};

use crate::{advice::Message, error::Error};

pub type Reader = Box<dyn Read + Send>;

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

/// The first `len` bytes, and a reader that still begins with them.
pub(super) fn peek(mut reader: Reader, len: usize) -> io::Result<(Vec<u8>, Reader)> {
    let mut start = Vec::new();
    read_up_to(&mut reader, len, &mut start)?;
    Ok((start.clone(), Box::new(Cursor::new(start).chain(reader))))
}

/// The bytes were read, and are no text that we can take.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct Refusal(Message);

pub(super) fn refusal(message: impl Into<Message>) -> io::Error {
    io::Error::other(Refusal(message.into()))
}

/// For `map_err` on what `decode` or its reader returns.
pub fn failed_to_read(path: &str) -> impl Fn(io::Error) -> Error {
    move |error| match error.downcast() {
        Ok(Refusal(message)) => message.at(path).into(),
        Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
            Error::Invalid(format!("{path}: the compressed file is truncated ({error})"))
        }
        Err(error) => Error::io("read", path)(error),
    }
}
