//! What the user can say about a Parquet file.

use std::ops::RangeInclusive;

use crate::{
    error::{Error, Result},
    wording::literal,
};

/// A column list of `None` is the default one, which applies to whichever of its columns exist.
#[derive(Clone, Debug, Default)]
pub struct WriteOptions {
    pub codec: Codec,
    pub row_group_size: Option<usize>,
    pub sort_key: Vec<String>,
    pub bloom_filter: Option<Vec<String>>,
    pub blob: Option<Vec<String>>,
    pub dictionary: Option<Vec<String>>,
    pub csv_copy: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Codec {
    Uncompressed,
    Snappy,
    Gzip(u32),
    Zstd(i32),
}

const DEFAULT_LEVEL: i32 = 9;

impl Default for Codec {
    fn default() -> Self {
        Self::Zstd(DEFAULT_LEVEL)
    }
}

impl Codec {
    pub fn new(name: Option<&str>, level: Option<i64>) -> Result<Self> {
        let name = name.unwrap_or("zstd").to_ascii_lowercase();
        let level_in = |range: RangeInclusive<i32>| {
            let fitting =
                level.map_or(Some(DEFAULT_LEVEL), |level| level.try_into().ok().filter(|n| range.contains(n)));
            let (lowest, highest) = range.into_inner();
            fitting.ok_or_else(|| Error::Invalid(format!("compression_level for {name} is from {lowest} to {highest}")))
        };
        match name.as_str() {
            "zstd" => level_in(1..=22).map(Self::Zstd),
            "gzip" => level_in(1..=9).map(|level| Self::Gzip(level.unsigned_abs())),
            "snappy" | "uncompressed" if level.is_some() => {
                Err(Error::Invalid(format!("compression {name} takes no compression_level")))
            }
            "snappy" => Ok(Self::Snappy),
            "uncompressed" => Ok(Self::Uncompressed),
            _ => Err(Error::Invalid(format!(
                "compression is zstd, snappy, gzip or uncompressed, not {}",
                literal(&name)
            ))),
        }
    }
}
