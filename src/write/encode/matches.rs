//! Finds the repeats in a page of text or doubles, for zstd to encode.
//!
//! zstd's own search tries every byte, and stalls on each cache miss and each wrong guess at a branch. We know where a
//! repeat is likely to be: at the start of a word, a cell or a number. So we look only at those *anchors*, and do each
//! step for hundreds of them before the next, with next to no branches:
//!
//! ```text
//! page      red fox jumps, red fox runs
//! anchors   ^   ^   ^      ^   ^   ^
//! look up                  0   4         the last anchor that began with the same bytes
//! measure                  "red fox " is as it was 15 bytes earlier
//! choose    15 bytes as they are, a copy of 8, then "runs"; the match at "fox" adds nothing
//! ```
//!
//! A look-up only suggests a place. Every match is measured by comparing the bytes, so it is always true.

use std::{hint::select_unpredictable, mem::MaybeUninit, ops::Range};

use zstd_sys::ZSTD_Sequence;

use super::entropy::bits_a_byte;
use crate::simd::{Chunk, HalfChunk, Kernel, Tools, dispatch};

/// A slot of the table has a position in this many bits, and part of the hash above it.
const POSITION_BITS: u32 = 23;
pub const MAX_PAGE_BYTES: usize = 1 << POSITION_BITS;
/// More slots no longer fit the cache, and only the largest pages repay that.
const CACHED_SLOTS: usize = 1 << 17;
/// The anchors in so many bytes go through each step together.
const TILE_BYTES: usize = 2048;
/// One comparison covers so many bytes before an anchor, and so many from it on.
const BEHIND: u32 = 8;
const AHEAD: u32 = 24;
/// About what a match costs, apart from the bits of its offset.
const MATCH_BITS: u32 = 6;
/// The shortest that zstd takes.
pub const MIN_MATCH: u32 = 3;

/// Where in a page to look for repeats.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Anchors {
    /// At each word, and at the length that stands before each cell.
    Words,
    /// At each double. Where that finds some near matches but not most, at its next two bytes as well, since the bits of
    /// a decimal recur in others a byte or two further on.
    Doubles,
    /// The same in a dictionary, whose neighbours have more in common.
    SortedDoubles,
}

/// The memory of a search, which can serve one page after another.
#[derive(Default)]
pub struct Buffers {
    table: Vec<u32>,
    anchors: Vec<u32>,
    earlier: Vec<u32>,
}

/// A search through one page, block by block.
pub struct Search<'a> {
    pub page: &'a [u8],
    anchors: Anchors,
    looks_inside_doubles: bool,
    buffers: &'a mut Buffers,
    /// The shortest match that costs less than its bytes, by the leading zeros of its offset.
    worthy_lengths: [u32; 33],
}

#[derive(Clone, Copy)]
struct Match {
    start: u32,
    end: u32,
    offset: u32,
}

impl<'a> Search<'a> {
    /// The page must have no more than [`MAX_PAGE_BYTES`].
    pub fn new(page: &'a [u8], anchors: Anchors, buffers: &'a mut Buffers) -> Self {
        buffers.table.clear();
        buffers.table.resize(page.len().min(CACHED_SLOTS).max(page.len() / 24).next_power_of_two(), BEHIND);
        let byte_bits = bits_a_byte(page).max(1.0);
        #[expect(clippy::cast_possible_truncation, reason = "the lengths are under 50")]
        let worthy_length = |zeros: usize| (f64::from(u32::BITS - zeros as u32 + MATCH_BITS) / byte_bits) as u32 + 1;
        let worthy_lengths = std::array::from_fn(|zeros| worthy_length(zeros).max(MIN_MATCH));
        Self { page, anchors, looks_inside_doubles: false, buffers, worthy_lengths }
    }

    /// Describes `block` as literals and matches, and says how many of `sequences` that took. Blocks must come in order.
    pub fn find(&mut self, block: Range<usize>, sequences: &mut [MaybeUninit<ZSTD_Sequence>]) -> usize {
        dispatch(Block { search: self, block, sequences })
    }

    #[inline(always)]
    fn list_anchors(&mut self, tools: impl Tools, tile: Range<usize>) {
        const EACH_DOUBLE: u64 = 0x0101_0101_0101_0101;
        let page = self.page;
        self.buffers.anchors.clear();
        for at in tile.clone().step_by(size_of::<Chunk>()) {
            // The doubles end where the page does.
            let first_double = narrow((page.len() - at) % 8);
            let anchors = match self.anchors {
                Anchors::Words => word_and_cell_starts(tools, page, at),
                _ if self.looks_inside_doubles => (0b111 * EACH_DOUBLE).rotate_left(first_double),
                _ => EACH_DOUBLE.rotate_left(first_double),
            };
            let in_tile = u64::MAX >> size_of::<Chunk>().saturating_sub(tile.end - at);
            tools.push_positions(&mut self.buffers.anchors, narrow(at), anchors & in_tile);
        }
    }

    /// Suggests an earlier place for each anchor, and records the anchor in its stead.
    #[inline(always)]
    fn look_up(&mut self) {
        let Buffers { table, anchors, earlier } = &mut *self.buffers;
        let table = table.as_mut_slice();
        let last_slot = table.len() - 1;
        // An anchor has two keys: its first four bytes, and a longer one. That of a double starts a byte early, with the
        // sign and size of the one before, and ends before its own.
        let (early, long_bytes) = match self.anchors {
            Anchors::Words => (0, 8),
            Anchors::SortedDoubles if !self.looks_inside_doubles => (1, 7),
            Anchors::SortedDoubles | Anchors::Doubles => (1, 6),
        };
        let long_mask = u64::MAX >> (64 - 8 * long_bytes);
        let page = self.page;
        earlier.resize(anchors.len(), 0);
        for (&at, earlier) in anchors.iter().zip(earlier) {
            let short_key = u32::from_le_bytes(*bytes_at(page, at as usize));
            let long_key = u64::from_le_bytes(*bytes_at(page, at as usize - early)) & long_mask;
            let (short_slot, short_tag) = hash(short_key.into(), 0x9E37_79B9_7F4A_7C15, last_slot);
            let (long_slot, long_tag) = hash(long_key, 0xC2B2_AE3D_27D4_EB4F, last_slot);
            // Where the tags agree, this leaves the position alone.
            let short = table[short_slot] ^ short_tag;
            let long = table[long_slot] ^ long_tag;
            table[short_slot] = short_tag | at;
            table[long_slot] = long_tag | at;
            // Failing both, a number often shares its high bytes with the one before.
            let otherwise = select_unpredictable(short < at, short, at - 8);
            *earlier = select_unpredictable(long < at, long, otherwise);
        }
    }

    /// Chooses the anchors of the next tile of doubles by what this one found.
    #[inline(always)]
    fn adapt(&mut self) {
        const DOUBLES: usize = TILE_BYTES / 8;
        const NEAR: u32 = 16 << 10;
        let first_byte = narrow(self.page.len() % 8);
        let Buffers { anchors, earlier, .. } = &*self.buffers;
        let is_found = |(&at, &earlier): (&u32, &u32)| (at % 8 == first_byte) & (9..NEAR).contains(&(at - earlier));
        let found: usize = anchors.iter().zip(earlier).map(|pair| usize::from(is_found(pair))).sum();
        self.looks_inside_doubles = (DOUBLES / 100..DOUBLES / 2).contains(&found);
    }
}

/// The match around an anchor, up to `limit`. Past one comparison, it is followed only if it passes `known_end`.
#[inline(always)]
fn measure(tools: impl Tools, page: &[u8], at: u32, earlier: u32, known_end: u32, limit: u32) -> Match {
    let offset = at - earlier;
    let window = |start: u32| bytes_at(page, start as usize);
    let around = !tools.compare(window(at - BEHIND), window(earlier - BEHIND));
    let start = at - around.to_le_bytes()[0].leading_zeros();
    let mut end = at + (around >> BEHIND | 1 << AHEAD).trailing_zeros();
    let mut differences = around >> BEHIND;
    while differences == 0 && (known_end + 1..limit.min(narrow(page.len() - size_of::<HalfChunk>()))).contains(&end) {
        differences = !tools.compare(window(end), window(end - offset));
        end += differences.trailing_zeros();
    }
    Match { start, end: end.min(limit), offset }
}

struct Block<'a, 'page> {
    search: &'a mut Search<'page>,
    block: Range<usize>,
    sequences: &'a mut [MaybeUninit<ZSTD_Sequence>],
}

impl Kernel for Block<'_, '_> {
    type Output = usize;

    #[inline(always)]
    fn run(self, tools: impl Tools) -> usize {
        let Self { search, block, sequences } = self;
        let Search { page, worthy_lengths, .. } = *search;
        let limit = narrow(block.end);
        let anchored = block.start.max(2 * BEHIND as usize)..block.end.min(page.len().saturating_sub(AHEAD as usize));
        let mut chosen = Chosen { sequences, count: 0, covered: narrow(block.start) };
        let nothing = Match { start: 0, end: 0, offset: 0 };
        let mut waiting = nothing;
        for start in anchored.clone().step_by(TILE_BYTES) {
            search.list_anchors(tools, start..anchored.end.min(start + TILE_BYTES));
            search.look_up();
            if search.anchors != Anchors::Words {
                search.adapt();
            }
            for (&at, &earlier) in search.buffers.anchors.iter().zip(&search.buffers.earlier) {
                let next = measure(tools, page, at, earlier, waiting.end.max(chosen.covered), limit);
                chosen.consider(waiting, next, &worthy_lengths);
                waiting = next;
            }
        }
        chosen.consider(waiting, nothing, &worthy_lengths);
        chosen.finish(limit)
    }
}

/// The sequences of a block so far.
struct Chosen<'a> {
    sequences: &'a mut [MaybeUninit<ZSTD_Sequence>],
    count: usize,
    /// Where the last match ends.
    covered: u32,
}

impl Chosen<'_> {
    /// Takes what is not yet covered of `found`, unless that is too short, or `next` covers nearly all of it and more.
    #[inline(always)]
    fn consider(&mut self, found: Match, next: Match, worthy_lengths: &[u32; 33]) {
        let start = found.start.max(self.covered);
        let is_worthy = start + worthy_lengths[found.offset.leading_zeros() as usize] <= found.end;
        let is_outdone = (next.start < start + MIN_MATCH) & (next.end > found.end);
        let is_taken = is_worthy & !is_outdone;
        // Written in any case, which saves a branch. The next one overwrites what is not taken.
        self.write(start, found.end.wrapping_sub(start), found.offset);
        self.count += usize::from(is_taken);
        self.covered = select_unpredictable(is_taken, found.end, self.covered);
    }

    /// The last sequence has only literals.
    #[inline(always)]
    fn finish(mut self, end: u32) -> usize {
        self.write(end, 0, 0);
        self.count + 1
    }

    #[inline(always)]
    fn write(&mut self, start: u32, len: u32, offset: u32) {
        let sequence = ZSTD_Sequence { litLength: start - self.covered, matchLength: len, offset, rep: 0 };
        self.sequences[self.count].write(sequence);
    }
}

/// For the 64 bytes from `at` on. A cell starts with its length in four bytes, of which the second is mostly zero.
#[inline(always)]
fn word_and_cell_starts(tools: impl Tools, page: &[u8], at: usize) -> u64 {
    let mut padded = [0; 66];
    let around = page[at - 1..].first_chunk().unwrap_or_else(|| {
        padded[..page.len() + 1 - at].copy_from_slice(&page[at - 1..]);
        &padded
    });
    let word_starts = in_words(tools, bytes_at(around, 1)) & !in_words(tools, bytes_at(around, 0));
    word_starts | tools.find(bytes_at(around, 2), 0) & !tools.find(bytes_at(around, 1), 0)
}

#[inline(always)]
fn bytes_at<const N: usize>(bytes: &[u8], at: usize) -> &[u8; N] {
    &bytes[at..at + N].as_chunks().0[0]
}

/// A bit for each letter, digit or byte past ASCII.
#[inline(always)]
fn in_words(tools: impl Tools, chunk: &Chunk) -> u64 {
    let letters = tools.find_range(chunk, b'a'..=b'z') | tools.find_range(chunk, b'A'..=b'Z');
    letters | tools.find_range(chunk, b'0'..=b'9') | tools.find_range(chunk, 0x80..=0xFF)
}

/// A slot, and a tag that tells most other keys of that slot apart.
#[inline(always)]
fn hash(key: u64, multiplier: u64, last_slot: usize) -> (usize, u32) {
    let mixed = key.wrapping_mul(multiplier);
    ((mixed >> 45) as usize & last_slot, ((mixed >> 36) as u32) << POSITION_BITS)
}

#[expect(clippy::cast_possible_truncation, reason = "no page is larger than `MAX_PAGE_BYTES`")]
#[inline(always)]
fn narrow(position: usize) -> u32 {
    position as u32
}
