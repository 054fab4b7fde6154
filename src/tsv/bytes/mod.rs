//! Stored bytes to UTF-8 text: files and pipes, decompression and encodings.

mod bgzf;
pub mod decode;
mod encoding;
pub mod expand;
mod gzip;
mod other_formats;
mod pipe;
pub mod source;
pub mod stream;
