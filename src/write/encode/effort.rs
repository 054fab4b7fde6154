//! How hard zstd should work on a page, where the user gave no level.
//!
//! The aim is a file within 3% of level 9's, for as little time as that takes. Most pages gain nothing from a long
//! search for matches, and some come out larger. The choice rests on the data alone, so it is the same on any
//! machine and any number of threads.

use super::{
    entropy::bits_a_byte,
    matches::{Anchors, MAX_PAGE_BYTES},
};
use crate::error::Result;

/// Text is tried on this many bytes, which rank the efforts as the whole page does.
const SAMPLE_BYTES: usize = 16 << 10;
/// A smaller page is not worth a trial, and gives our own search too little to go on.
const SMALL_PAGE_BYTES: usize = 4 * SAMPLE_BYTES;

/// The efforts to try in turn, each with the most that it may give for 1,000 bytes of level 9 on the sample.
type Trial = &'static [(Effort, usize)];

const WORDS: Effort = Effort::Anchored(Anchors::Words);
/// `Quick` remembers little, so the whole page goes worse for it than the sample. A clear win for `WORDS` comes first.
const TEXT: Trial = &[(WORDS, 940), (Effort::Quick, 1005), (WORDS, 1055), (Effort::Lazy, 1025)];
/// `WORDS` can lose 6% on a page by missing pairs of words, which a sample is too short to repeat.
const DOMINANT_TEXT: Trial = &[(WORDS, 940), (Effort::Quick, 1005), (Effort::Lazy, 1025)];
const INTEGERS: Trial = &[(Effort::Quick, 1005), (Effort::Medium, 1050), (Effort::Lazy, 1025)];

/// What a page mostly holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    /// Integers, booleans or the ids of a dictionary.
    Integers,
    /// 32-bit integers that mostly differ from their neighbour in the lowest byte alone, such as row numbers.
    CloseIntegers,
    Doubles,
    /// A dictionary of doubles.
    SortedDoubles,
    Text,
    /// Text that is over two thirds of its row group. No other column makes up for what it loses.
    DominantText,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effort {
    Level(i32),
    /// Takes only long, near matches, and leaves the rest to the entropy coder. A sixth of level 9's time.
    Quick,
    /// Our own search, which looks only where words or numbers start. A fifth of level 9's time.
    Anchored(Anchors),
    /// Level 4 without its shortest matches, which cost more than they save. A third of level 9's time.
    Medium,
    /// Weighs several matches at each place. Three fifths of level 9's time.
    Lazy,
    /// Level 9's search, also on a sample, where zstd would take a stronger one.
    Thorough,
    /// Finds near matches of three bytes, which no level under 16 looks for. About level 9's time.
    ShortMatches,
}

/// Compresses `page` with `zstd`, at the effort that it repays.
pub fn compress(page: &[u8], content: Content, zstd: impl Fn(&[u8], Effort) -> Result<Vec<u8>>) -> Result<Vec<u8>> {
    let sample = &page[page.len().saturating_sub(SAMPLE_BYTES) / 2..][..page.len().min(SAMPLE_BYTES)];
    let effort_by_trial = |trial: Trial| {
        if page.len() < SMALL_PAGE_BYTES || page.len() > MAX_PAGE_BYTES {
            return Ok(Effort::Lazy);
        }
        let thorough = zstd(sample, Effort::Thorough)?.len();
        for &(effort, allowed) in trial {
            if 1000 * zstd(sample, effort)?.len() <= allowed * thorough {
                return Ok(effort);
            }
        }
        Result::<Effort>::Ok(Effort::Thorough)
    };
    match content {
        Content::Text => zstd(page, effort_by_trial(TEXT)?),
        Content::DominantText => zstd(page, effort_by_trial(DOMINANT_TEXT)?),
        // Decimals share runs of bits with values far away, which a sample cannot show.
        Content::Doubles | Content::SortedDoubles if are_round(page) || page.len() > MAX_PAGE_BYTES => {
            zstd(page, Effort::Level(5))
        }
        Content::Doubles if page.len() < SMALL_PAGE_BYTES => zstd(page, Effort::Level(5)),
        Content::SortedDoubles => zstd(page, Effort::Anchored(Anchors::SortedDoubles)),
        Content::Doubles => zstd(page, Effort::Anchored(Anchors::Doubles)),
        Content::CloseIntegers => zstd(page, Effort::ShortMatches),
        Content::Integers => {
            let quick = zstd(page, Effort::Quick)?;
            if !has_patterns(page, quick.len()) {
                return Ok(quick);
            }
            match effort_by_trial(INTEGERS)? {
                Effort::Quick => Ok(quick),
                effort => Ok(std::cmp::min_by_key(quick, zstd(page, effort)?, Vec::len)),
            }
        }
    }
}

/// Whether most doubles end in zero bits, as whole numbers do. Their first bytes then tell our search nothing.
fn are_round(page: &[u8]) -> bool {
    let doubles = page.as_rchunks::<8>().1;
    let sample = doubles.iter().step_by(doubles.len() / 64 + 1).filter(|&&double| double != [0; 8]);
    2 * sample.clone().filter(|double| double[0] == 0).count() > sample.count()
}

/// Whether a page shrank by more than the frequencies of its bytes explain, so that a better search may find more.
fn has_patterns(page: &[u8], compressed_len: usize) -> bool {
    const CLEARLY_LESS: f64 = 0.85;
    let compressed_bits = 8.0 * compressed_len as f64 / page.len() as f64;
    compressed_bits < CLEARLY_LESS * 8.0 && compressed_bits < CLEARLY_LESS * bits_a_byte(page)
}
