//! Compresses pages.

use std::{
    io::Write,
    sync::{Arc, Mutex, Weak},
};

use parquet::basic::{Compression, GzipLevel, ZstdLevel};
use zstd::zstd_safe::{CParameter, Strategy};

use super::{
    effort::{self, Content, Effort},
    matches::Anchors,
    sequences::SequenceCoder,
};
use crate::{
    error::{Error, Result},
    runtime::{Queue, lock},
    write::Codec,
};

type Contexts = Mutex<Vec<(Effort, Context)>>;

/// A zstd context takes megabytes, and making one costs more than compressing a small page. So all the files that are
/// being written share the idle ones, which go with the last file.
static IDLE_CONTEXTS: Mutex<Weak<Contexts>> = Mutex::new(Weak::new());

#[derive(Clone)]
pub struct Compressor {
    codec: Codec,
    /// For the pages of a chunk that is too large for one thread.
    pub queue: Queue,
    idle: Arc<Contexts>,
}

impl Compressor {
    pub fn new(codec: Codec, queue: Queue) -> Self {
        let mut shared = lock(&IDLE_CONTEXTS);
        let idle = shared.upgrade().unwrap_or_default();
        *shared = Arc::downgrade(&idle);
        Self { codec, queue, idle }
    }

    pub fn codec(&self) -> Codec {
        self.codec
    }

    pub fn compress(&self, page: &[u8], content: Content) -> Result<Vec<u8>> {
        match self.codec {
            Codec::Uncompressed => Ok(page.to_vec()),
            Codec::Snappy => {
                snap::raw::Encoder::new().compress_vec(page).map_err(|error| Error::Bug(error.to_string()))
            }
            Codec::Gzip(level) => {
                let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::new(level));
                encoder.write_all(page)?;
                Ok(encoder.finish()?)
            }
            Codec::Zstd(level) => self.zstd(page, Effort::Level(level)),
            Codec::ZstdByData => effort::compress(page, content, |bytes, effort| self.zstd(bytes, effort)),
        }
    }

    fn zstd(&self, bytes: &[u8], effort: Effort) -> Result<Vec<u8>> {
        let mut context = self.take_idle(effort).map_or_else(|| Context::new(effort), Ok)?;
        let compressed = context.compress(bytes)?;
        lock(&self.idle).push((effort, context));
        Ok(compressed)
    }

    fn take_idle(&self, effort: Effort) -> Option<Context> {
        let mut idle = lock(&self.idle);
        let latest = idle.iter().rposition(|(made_for, _)| *made_for == effort)?;
        Some(idle.remove(latest).1)
    }
}

enum Context {
    Zstd(zstd::bulk::Compressor<'static>),
    Anchored(SequenceCoder, Anchors),
}

impl Context {
    fn new(effort: Effort) -> Result<Self> {
        use CParameter::{ChainLog, CompressionLevel, HashLog, MinMatch, SearchLog, TargetLength, WindowLog};

        let search = |strategy, hash_log, min_match| {
            vec![CompressionLevel(3), CParameter::Strategy(strategy), HashLog(hash_log), MinMatch(min_match)]
        };
        let parameters = match effort {
            Effort::Anchored(anchors) => return Ok(Self::Anchored(SequenceCoder::new()?, anchors)),
            Effort::Level(level) => vec![CompressionLevel(level)],
            Effort::Quick => search(Strategy::ZSTD_fast, 13, 7),
            Effort::Medium => [search(Strategy::ZSTD_dfast, 18, 6), vec![ChainLog(18), WindowLog(22)]].concat(),
            Effort::Lazy => [search(Strategy::ZSTD_lazy, 18, 6), vec![SearchLog(3), WindowLog(22)]].concat(),
            Effort::Thorough => [search(Strategy::ZSTD_lazy2, 20, 5), vec![SearchLog(4), WindowLog(22)]].concat(),
            Effort::ShortMatches => {
                [search(Strategy::ZSTD_btopt, 10, 3), vec![WindowLog(12), TargetLength(2)]].concat()
            }
        };
        let mut context = zstd::bulk::Compressor::default();
        parameters.into_iter().try_for_each(|parameter| context.set_parameter(parameter))?;
        Ok(Self::Zstd(context))
    }

    fn compress(&mut self, bytes: &[u8]) -> Result<Vec<u8>> {
        match self {
            Self::Zstd(context) => Ok(context.compress(bytes)?),
            Self::Anchored(coder, anchors) => coder.compress(bytes, *anchors),
        }
    }
}

impl Codec {
    /// Whether frequent bytes get shorter codes.
    pub(super) fn codes_entropy(self) -> bool {
        !matches!(self, Self::Uncompressed | Self::Snappy)
    }

    /// For the columns that the `parquet` crate encodes, and for the footer, which records no level.
    pub(super) fn for_parquet(self) -> Result<Compression> {
        Ok(match self {
            Self::Uncompressed => Compression::UNCOMPRESSED,
            Self::Snappy => Compression::SNAPPY,
            Self::Gzip(level) => Compression::GZIP(GzipLevel::try_new(level)?),
            Self::Zstd(level) => Compression::ZSTD(ZstdLevel::try_new(level)?),
            Self::ZstdByData => Compression::ZSTD(ZstdLevel::try_new(6)?),
        })
    }
}
