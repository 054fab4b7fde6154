//! The ways to store a text.

use std::io::Write;

use flate2::{Compression, GzBuilder};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Packing {
    Plain,
    Gzip,
    Bgzip,
    Zstd,
}

pub const PACKINGS: [Packing; 4] = [Packing::Plain, Packing::Gzip, Packing::Bgzip, Packing::Zstd];

impl Packing {
    /// Members end after so many bytes, in the middle of a row or a character or not.
    pub fn pack(self, text: &[u8], member_bytes: usize) -> Vec<u8> {
        let members = text.chunks(member_bytes.min(60_000));
        match self {
            Self::Plain => text.to_vec(),
            Self::Gzip => members.flat_map(|member| gzip(GzBuilder::new(), member)).collect(),
            Self::Bgzip => members.chain([&[][..]]).flat_map(bgzip).collect(),
            Self::Zstd => members.flat_map(zstd).collect(),
        }
    }
}

fn gzip(header: GzBuilder, text: &[u8]) -> Vec<u8> {
    let mut encoder = header.write(Vec::new(), Compression::fast());
    encoder.write_all(text).unwrap();
    encoder.finish().unwrap()
}

fn bgzip(text: &[u8]) -> Vec<u8> {
    let mut member = gzip(GzBuilder::new().extra(*b"BC\x02\0\0\0"), text);
    let last_byte = u16::try_from(member.len() - 1).unwrap();
    member[16..18].copy_from_slice(&last_byte.to_le_bytes());
    member
}

fn zstd(text: &[u8]) -> Vec<u8> {
    let mut compressor = zstd::bulk::Compressor::new(1).unwrap();
    compressor.include_checksum(true).unwrap();
    compressor.compress(text).unwrap()
}

/// With its byte-order mark.
pub fn utf16(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{FEFF}{text}").encode_utf16().flat_map(to_bytes).collect()
}
