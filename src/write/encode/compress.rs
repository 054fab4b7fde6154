//! Compresses pages.

use std::{
    io::Write,
    sync::{Arc, Mutex},
};

use parquet::basic::{Compression, GzipLevel, ZstdLevel};

use crate::{
    error::{Error, Result},
    runtime::{Queue, lock},
    write::Codec,
};

#[derive(Clone)]
pub struct Compressor {
    codec: Codec,
    /// For the pages of a chunk that is too large for one thread.
    pub queue: Queue,
    /// Making a zstd context costs more than compressing a small page, so they are used again.
    idle: Arc<Mutex<Vec<zstd::bulk::Compressor<'static>>>>,
}

impl Compressor {
    pub fn new(codec: Codec, queue: Queue) -> Self {
        Self { codec, queue, idle: Arc::default() }
    }

    pub fn codec(&self) -> Codec {
        self.codec
    }

    pub fn compress(&self, page: &[u8]) -> Result<Vec<u8>> {
        match self.codec {
            Codec::Uncompressed => Ok(page.to_vec()),
            Codec::Snappy => {
                snap::raw::Encoder::new().compress_vec(page).map_err(|error| Error::invalid(error.to_string()))
            }
            Codec::Gzip(level) => {
                let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::new(level));
                encoder.write_all(page)?;
                Ok(encoder.finish()?)
            }
            Codec::Zstd(level) => {
                let idle = lock(&self.idle).pop();
                let mut context = idle.map_or_else(|| zstd::bulk::Compressor::new(level), Ok)?;
                let compressed = context.compress(page)?;
                lock(&self.idle).push(context);
                Ok(compressed)
            }
        }
    }
}

impl Codec {
    pub(super) fn for_parquet(self) -> Result<Compression> {
        Ok(match self {
            Self::Uncompressed => Compression::UNCOMPRESSED,
            Self::Snappy => Compression::SNAPPY,
            Self::Gzip(level) => Compression::GZIP(GzipLevel::try_new(level)?),
            Self::Zstd(level) => Compression::ZSTD(ZstdLevel::try_new(level)?),
        })
    }
}
