//! Stored bytes to UTF-8 text: files and pipes, decompression and encodings.

mod bgzf;
pub mod decode;
pub mod expand;
pub mod source;
