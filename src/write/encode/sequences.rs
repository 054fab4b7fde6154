//! zstd with our own search for matches. It still cuts the blocks, codes the entropy and writes a standard frame.

use std::{
    ffi::{c_int, c_void},
    ptr::NonNull,
};

use zstd_sys::{self as sys, ZSTD_Sequence, ZSTD_cParameter as Parameter};

use super::matches::{Anchors, Buffers, MAX_PAGE_BYTES, MIN_MATCH, Search};
use crate::error::{Error, Result, catch_panic};

/// `ZSTD_c_searchForExternalRepcodes`: an offset that has just been used gets a short code.
const REPEATED_OFFSETS: Parameter = Parameter::ZSTD_c_experimentalParam19;

pub struct SequenceCoder {
    context: NonNull<sys::ZSTD_CCtx>,
    buffers: Buffers,
}

// SAFETY: zstd ties a context to no thread, and only `&mut self` reaches it.
unsafe impl Send for SequenceCoder {}

impl SequenceCoder {
    pub fn new() -> Result<Self> {
        // SAFETY: this only allocates.
        let context = NonNull::new(unsafe { sys::ZSTD_createCCtx() });
        let context = context.ok_or_else(|| std::io::Error::from(std::io::ErrorKind::OutOfMemory))?;
        let coder = Self { context, buffers: Buffers::default() };
        let parameters = [
            (Parameter::ZSTD_c_compressionLevel, 1),
            (Parameter::ZSTD_c_windowLog, MAX_PAGE_BYTES.ilog2()),
            (Parameter::ZSTD_c_minMatch, MIN_MATCH),
            (REPEATED_OFFSETS, 1),
        ];
        for (parameter, value) in parameters {
            // SAFETY: the context is alive, and zstd checks the value.
            checked(unsafe { sys::ZSTD_CCtx_setParameter(context.as_ptr(), parameter, value.cast_signed()) })?;
        }
        Ok(coder)
    }

    /// Fails for a page of more than [`MAX_PAGE_BYTES`].
    pub fn compress(&mut self, page: &[u8], anchors: Anchors) -> Result<Vec<u8>> {
        let mut search = Search::new(page, anchors, &mut self.buffers);
        let mut frame: Vec<u8> = Vec::with_capacity(zstd::zstd_safe::compress_bound(page.len()));
        let context = self.context.as_ptr();
        // SAFETY: zstd calls `produce` only while it compresses, and each compression registers its own search first.
        // It writes no more than the frame's capacity, and says how much.
        unsafe {
            sys::ZSTD_registerSequenceProducer(context, (&raw mut search).cast(), Some(produce));
            let room = frame.capacity();
            let len = sys::ZSTD_compress2(context, frame.as_mut_ptr().cast(), room, page.as_ptr().cast(), page.len());
            frame.set_len(checked(len)?);
        }
        Ok(frame)
    }
}

impl Drop for SequenceCoder {
    fn drop(&mut self) {
        // SAFETY: the context is ours, and is not used again.
        unsafe { sys::ZSTD_freeCCtx(self.context.as_ptr()) };
    }
}

/// zstd asks this for the sequences of each block. A count past `capacity` fails the compression.
unsafe extern "C" fn produce(
    search: *mut c_void,
    sequences: *mut ZSTD_Sequence,
    capacity: usize,
    block: *const c_void,
    block_len: usize,
    _dictionary: *const c_void,
    _dictionary_len: usize,
    _level: c_int,
    window: usize,
) -> usize {
    // SAFETY: `compress` registered a search that nothing else refers to, and zstd lends room for so many sequences.
    let (search, sequences) =
        unsafe { (&mut *search.cast::<Search<'_>>(), std::slice::from_raw_parts_mut(sequences.cast(), capacity)) };
    // Our matches reach back through the whole page, so the block must lie in it, and the window must hold it.
    let start = block.addr().wrapping_sub(search.page.as_ptr().addr());
    if start.saturating_add(block_len) > search.page.len() || window < search.page.len() {
        return usize::MAX;
    }
    catch_panic(|| Ok::<_, Error>(search.find(start..start + block_len, sequences))).unwrap_or(usize::MAX)
}

fn checked(code: usize) -> Result<usize> {
    // SAFETY: this only looks at the number.
    let is_error = unsafe { sys::ZSTD_isError(code) } != 0;
    if is_error { Err(Error::Bug(format!("zstd: {}", zstd::zstd_safe::get_error_name(code)))) } else { Ok(code) }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(rng: &mut fastrand::Rng, len: usize) -> Vec<u8> {
        let word = |_| (0..rng.usize(1..12)).map(|_| rng.lowercase()).chain([' ']).collect::<String>();
        let vocabulary: Vec<String> = (0..300).map(word).collect();
        std::iter::repeat_with(|| vocabulary[rng.usize(..300)].bytes()).flatten().take(len).collect()
    }

    fn decimals(rng: &mut fastrand::Rng, len: usize) -> Vec<u8> {
        let doubles = std::iter::repeat_with(|| f64::from(rng.u32(..1_000_000)) / 100.0);
        vec![1; len % 8].into_iter().chain(doubles.flat_map(f64::to_le_bytes)).take(len).collect()
    }

    /// Noise, runs, and copies of every length and distance.
    fn patchwork(rng: &mut fastrand::Rng, len: usize) -> Vec<u8> {
        let mut page = vec![b' '];
        while page.len() < len {
            let piece = 1 << rng.usize(..19);
            let piece = rng.usize(1..=piece);
            match rng.u8(..4) {
                0 => page.extend(std::iter::repeat_with(|| rng.u8(..)).take(piece)),
                1 => page.resize(page.len() + piece, b"\0a "[rng.usize(..3)]),
                _ => {
                    let offset = rng.usize(1..=page.len());
                    (0..piece).for_each(|_| page.push(page[page.len() - offset]));
                }
            }
        }
        page.truncate(len);
        page
    }

    #[test]
    fn any_page_comes_back_whole_and_its_frame_owes_nothing_to_earlier_pages() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut coder = SequenceCoder::new().unwrap();
        let around_a_block = (0..40).step_by(3).map(|past| (128 << 10) - 8 + past);
        for len in (0..200).chain(around_a_block).chain([400_001, 700_000, 1_000_003]) {
            for page in [words(&mut rng, len), decimals(&mut rng, len), patchwork(&mut rng, len), vec![0; len]] {
                for anchors in [Anchors::Words, Anchors::Doubles, Anchors::SortedDoubles] {
                    let frame = coder.compress(&page, anchors).unwrap();
                    assert!(zstd::decode_all(&*frame).unwrap() == page, "{len} bytes, {anchors:?}");
                    assert!(frame == SequenceCoder::new().unwrap().compress(&page, anchors).unwrap());
                }
            }
        }
    }

    #[test]
    fn a_match_reaches_across_the_largest_page_and_a_larger_one_is_refused() {
        let mut page = words(&mut fastrand::Rng::with_seed(1), 10_000);
        page.resize(MAX_PAGE_BYTES - 10_000, b'a');
        page.extend_from_within(..10_000);
        let mut coder = SequenceCoder::new().unwrap();

        assert!(zstd::decode_all(&*coder.compress(&page, Anchors::Words).unwrap()).unwrap() == page);
        page.push(0);
        assert!(coder.compress(&page, Anchors::Words).is_err());
    }

    #[test]
    fn words_and_decimals_come_out_about_as_small_as_at_level_9() {
        let mut rng = fastrand::Rng::with_seed(1);
        for (page, anchors) in
            [(words(&mut rng, 400_000), Anchors::Words), (decimals(&mut rng, 400_000), Anchors::Doubles)]
        {
            let ours = SequenceCoder::new().unwrap().compress(&page, anchors).unwrap().len();
            let level_9 = zstd::bulk::compress(&page, 9).unwrap().len();
            assert!(100 * ours <= 103 * level_9, "{anchors:?}: {ours} against {level_9}");
        }
    }
}
