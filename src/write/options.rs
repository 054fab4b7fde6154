//! What the user can say about a Parquet file.

use std::ops::RangeInclusive;

use super::is_named_parquet;
use crate::{
    advice::Message,
    error::Result,
    options::{Options, must_be},
    runtime::is_named_compressed,
    wording::literal,
};

/// A column list of `None` is the default one, which applies to whichever of its columns exist.
#[derive(Clone, Debug, Default)]
pub struct WriteOptions {
    pub codec: Codec,
    pub version: ParquetVersion,
    pub row_group_size: Option<usize>,
    pub sort_key: Vec<String>,
    pub bloom_filter: Option<Vec<String>>,
    pub blob: Option<Vec<String>>,
    pub dictionary: Option<Vec<String>>,
    /// Keys and values for the footer.
    pub kv_metadata: Vec<(String, String)>,
    pub csv_copy: Option<String>,
}

impl WriteOptions {
    pub const OPTIONS: &[&str] = &[
        "sort_key",
        "compression",
        "compression_level",
        "parquet_version",
        "row_group_size",
        "bloom_filter",
        "blob",
        "dictionary",
        "kv_metadata",
        "csv_copy",
    ];

    pub fn new(given: &Options) -> Result<Self> {
        let level = given.parsed("compression_level", "a whole number", |text| text.parse().ok())?;
        let rows = |text: &str| text.parse().ok().filter(|rows| (1..=i32::MAX as usize).contains(rows));
        Ok(Self {
            codec: Codec::new(given.text("compression").as_deref(), level)?,
            version: given.parsed("parquet_version", "'V1' or 'V2'", ParquetVersion::named)?.unwrap_or_default(),
            row_group_size: given.parsed("row_group_size", "a whole number from 1 to 2147483647", rows)?,
            sort_key: given.texts("sort_key")?.unwrap_or_default(),
            bloom_filter: given.texts("bloom_filter")?,
            blob: given.texts("blob")?,
            dictionary: given.texts("dictionary")?,
            kv_metadata: given.text_entries("kv_metadata", "{'build': 'GRCh38'}")?,
            csv_copy: text_path(given, "csv_copy")?,
        })
    }
}

/// The path that `option` gives for a file of plain text. Readers go by its ending.
pub fn text_path(given: &Options, option: &str) -> Result<Option<String>> {
    let path = given.path(option)?;
    if path.as_ref().is_some_and(|path| is_named_compressed(path) || is_named_parquet(path)) {
        return Err(must_be(option, &format!("named as the plain text that it is, such as '{option}.csv'")));
    }
    Ok(path)
}

/// Which encodings a file may use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ParquetVersion {
    /// PLAIN, RLE and dictionaries, which every reader gets right.
    #[default]
    V1,
    /// The delta encodings too.
    V2,
}

impl ParquetVersion {
    fn named(name: &str) -> Option<Self> {
        match name.to_ascii_uppercase().as_str() {
            "V1" => Some(Self::V1),
            "V2" => Some(Self::V2),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Codec {
    Uncompressed,
    Snappy,
    Gzip(u32),
    Zstd(i32),
    /// With as much effort as each page repays.
    #[default]
    ZstdByData,
}

const DEFAULT_GZIP_LEVEL: i32 = 9;

impl Codec {
    pub fn new(name: Option<&str>, level: Option<i64>) -> Result<Self> {
        let name = name.unwrap_or("zstd").to_ascii_lowercase();
        let level_in = |range: RangeInclusive<i32>| {
            let fitting =
                level.map_or(Some(DEFAULT_GZIP_LEVEL), |level| level.try_into().ok().filter(|n| range.contains(n)));
            let (lowest, highest) = range.into_inner();
            fitting.ok_or_else(|| must_be("compression_level", &format!("from {lowest} to {highest} for {name}")))
        };
        match name.as_str() {
            "zstd" if level.is_none() => Ok(Self::ZstdByData),
            "zstd" => level_in(1..=22).map(Self::Zstd),
            "gzip" => level_in(1..=9).map(|level| Self::Gzip(level.unsigned_abs())),
            "snappy" | "uncompressed" if level.is_some() => {
                Err(must_be("compression_level", &format!("left out for {name}")))
            }
            "snappy" => Ok(Self::Snappy),
            "uncompressed" => Ok(Self::Uncompressed),
            _ => {
                let text = format!("is zstd, snappy, gzip or uncompressed, not {}", literal(&name));
                Err(Message::about("compression", text).into())
            }
        }
    }
}
