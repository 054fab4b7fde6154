//! Vector instructions over bytes, chosen at run time.

use std::ops::RangeInclusive;

use wide::u8x16;

pub type Chunk = [u8; 64];
pub type HalfChunk = [u8; 32];

/// Work on chunks. It is compiled once for each instruction set.
pub trait Kernel {
    type Output;

    /// Mark this `#[inline(always)]`.
    fn run(self, tools: impl Tools) -> Self::Output;
}

/// The defaults need only SSE2 on x86-64 and NEON on ARM64, which every such processor has.
pub trait Tools: Copy {
    /// A bit for each byte that equals `byte`.
    #[inline(always)]
    fn find(self, chunk: &Chunk, byte: u8) -> u64 {
        by_quarters(chunk, |bytes| bytes.simd_eq(u8x16::splat(byte)))
    }

    #[inline(always)]
    fn find_range(self, chunk: &Chunk, range: RangeInclusive<u8>) -> u64 {
        let (first, last) = (u8x16::splat(*range.start()), u8x16::splat(*range.end()));
        by_quarters(chunk, |bytes| bytes.max(first).min(last).simd_eq(bytes))
    }

    /// A bit for each place at which the two have the same byte.
    #[inline(always)]
    fn compare(self, ours: &HalfChunk, theirs: &HalfChunk) -> u32 {
        let [ours, theirs]: [[u8x16; 2]; 2] = bytemuck::cast([*ours, *theirs]);
        ours[0].simd_eq(theirs[0]).to_bitmask() | ours[1].simd_eq(theirs[1]).to_bitmask() << 16
    }

    /// Of `bits`, which all lie in `places`, one for each place, with no gaps.
    #[inline(always)]
    fn pack(self, mut bits: u64, places: u64) -> u64 {
        let mut packed = 0;
        while bits != 0 {
            packed |= 1 << (places & (bits - 1) & !bits).count_ones();
            bits &= bits - 1;
        }
        packed
    }

    /// Appends `base` plus the position of each set bit.
    #[inline(always)]
    fn push_positions(self, positions: &mut Vec<u32>, base: u32, mut bits: u64) {
        let len = positions.len() + bits.count_ones() as usize;
        positions.reserve(64);
        // Eight at a time, wanted or not: a loop of the exact length would be mispredicted in every chunk.
        for slots in positions.spare_capacity_mut()[..64].as_chunks_mut::<8>().0 {
            for slot in slots {
                slot.write(base + bits.trailing_zeros());
                bits &= bits.wrapping_sub(1);
            }
            if bits == 0 {
                break;
            }
        }
        // SAFETY: the loop wrote a slot for each set bit.
        unsafe { positions.set_len(len) };
    }
}

#[derive(Clone, Copy)]
struct Anywhere;

impl Tools for Anywhere {}

#[inline(always)]
fn by_quarters(chunk: &Chunk, test: impl Fn(u8x16) -> u8x16) -> u64 {
    let found = bytemuck::cast::<_, [u8x16; 4]>(*chunk).map(|quarter| u64::from(test(quarter).to_bitmask()));
    found[0] | found[1] << 16 | found[2] << 32 | found[3] << 48
}

pub fn dispatch<K: Kernel>(kernel: K) -> K::Output {
    #[cfg(target_arch = "x86_64")]
    if let Some(tools) = x86::Avx512::detect() {
        return tools.run(kernel);
    } else if let Some(tools) = x86::Avx2::detect() {
        return tools.run(kernel);
    }
    kernel.run(Anywhere)
}

/// Sets each bit that has an odd number of set bits at or below it.
#[inline(always)]
pub fn prefix_xor(bits: u64) -> u64 {
    [1, 2, 4, 8, 16, 32].into_iter().fold(bits, |bits, shift| bits ^ bits << shift)
}

/// A value of either type is proof that the processor has its instructions, as only `detect` makes one.
#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::{arch::x86_64::*, ops::RangeInclusive};

    use bytemuck::cast;

    use super::{Chunk, HalfChunk, Kernel, Tools};

    #[derive(Clone, Copy)]
    pub struct Avx2(());

    impl Avx2 {
        pub fn detect() -> Option<Self> {
            let moves_bits = is_x86_feature_detected!("bmi1") && is_x86_feature_detected!("bmi2");
            let counts_bits = is_x86_feature_detected!("popcnt") && is_x86_feature_detected!("lzcnt");
            (moves_bits && counts_bits && is_x86_feature_detected!("avx2")).then_some(Self(()))
        }

        pub fn run<K: Kernel>(self, kernel: K) -> K::Output {
            #[target_feature(enable = "avx2,bmi1,bmi2,popcnt,lzcnt")]
            fn compiled<K: Kernel>(tools: Avx2, kernel: K) -> K::Output {
                kernel.run(tools)
            }
            // SAFETY: `self` proves these features.
            unsafe { compiled(self, kernel) }
        }
    }

    impl Tools for Avx2 {
        #[inline(always)]
        fn find(self, chunk: &Chunk, byte: u8) -> u64 {
            let ([low, high], wanted): ([__m256i; 2], __m256i) = (cast(*chunk), cast([byte; 32]));
            // SAFETY: `self` proves AVX2.
            let (low, high) = unsafe {
                (
                    _mm256_movemask_epi8(_mm256_cmpeq_epi8(low, wanted)),
                    _mm256_movemask_epi8(_mm256_cmpeq_epi8(high, wanted)),
                )
            };
            u64::from(low.cast_unsigned()) | u64::from(high.cast_unsigned()) << 32
        }

        #[inline(always)]
        fn compare(self, ours: &HalfChunk, theirs: &HalfChunk) -> u32 {
            // SAFETY: `self` proves AVX2.
            unsafe { _mm256_movemask_epi8(_mm256_cmpeq_epi8(cast(*ours), cast(*theirs))).cast_unsigned() }
        }

        #[inline(always)]
        fn pack(self, bits: u64, places: u64) -> u64 {
            // SAFETY: `self` proves BMI2.
            unsafe { _pext_u64(bits, places) }
        }
    }

    #[derive(Clone, Copy)]
    pub struct Avx512(Avx2);

    impl Avx512 {
        pub fn detect() -> Option<Self> {
            let has_avx512 = is_x86_feature_detected!("avx512vbmi2") && is_x86_feature_detected!("avx512bw");
            Avx2::detect().filter(|_| has_avx512).map(Self)
        }

        pub fn run<K: Kernel>(self, kernel: K) -> K::Output {
            #[target_feature(enable = "avx512bw,avx512vbmi2,bmi1,bmi2,popcnt,lzcnt")]
            fn compiled<K: Kernel>(tools: Avx512, kernel: K) -> K::Output {
                kernel.run(tools)
            }
            // SAFETY: `self` proves these features.
            unsafe { compiled(self, kernel) }
        }

        #[inline(always)]
        fn widened(self, offsets: __m128i, base: u32) -> [u32; 16] {
            // SAFETY: `self` proves AVX-512.
            cast(unsafe { _mm512_add_epi32(_mm512_cvtepu8_epi32(offsets), cast([base; 16])) })
        }
    }

    impl Tools for Avx512 {
        #[inline(always)]
        fn find(self, chunk: &Chunk, byte: u8) -> u64 {
            // SAFETY: `self` proves AVX-512.
            unsafe { _mm512_cmpeq_epi8_mask(cast(*chunk), _mm512_set1_epi8(byte.cast_signed())) }
        }

        #[inline(always)]
        fn find_range(self, chunk: &Chunk, range: RangeInclusive<u8>) -> u64 {
            let (first, last) = range.into_inner();
            // SAFETY: `self` proves AVX-512.
            unsafe {
                _mm512_cmple_epu8_mask(_mm512_sub_epi8(cast(*chunk), cast([first; 64])), cast([last - first; 64]))
            }
        }

        #[inline(always)]
        fn compare(self, ours: &HalfChunk, theirs: &HalfChunk) -> u32 {
            self.0.compare(ours, theirs)
        }

        #[inline(always)]
        fn pack(self, bits: u64, places: u64) -> u64 {
            self.0.pack(bits, places)
        }

        #[inline(always)]
        fn push_positions(self, positions: &mut Vec<u32>, base: u32, bits: u64) {
            #[expect(clippy::cast_possible_truncation, reason = "a chunk has 64 bytes")]
            let offsets: Chunk = std::array::from_fn(|at| at as u8);
            // SAFETY: `self` proves AVX-512 with VBMI2.
            let wanted: [__m128i; 4] = cast(unsafe { _mm512_maskz_compress_epi8(bits, cast(offsets)) });
            let len = positions.len() + bits.count_ones() as usize;
            positions.extend(self.widened(wanted[0], base));
            if bits.count_ones() > 16 {
                for &sixteen in &wanted[1..] {
                    positions.extend(self.widened(sixteen, base));
                }
            }
            positions.truncate(len);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Clone, Copy)]
    struct EachTool(Chunk, u8);

    impl Kernel for EachTool {
        type Output = (Vec<u32>, u64, u32);

        fn run(self, tools: impl Tools) -> Self::Output {
            let found = tools.find(&self.0, self.1);
            let digits = tools.find_range(&self.0, b'0'..=b'9');
            let halves = self.0.as_chunks().0;
            let mut positions = vec![7];
            tools.push_positions(&mut positions, 100, found);
            (positions, tools.pack(found & digits, digits), tools.compare(&halves[0], &halves[1]))
        }
    }

    #[test]
    fn every_instruction_set_gives_what_a_loop_over_the_bytes_does() {
        for (period, step, byte) in [(1, 0, b'/'), (2, 1, b'0'), (13, 1, b'9'), (64, 1, b'3'), (7, 40, 207), (3, 9, 0)]
        {
            let chunk: Chunk = std::array::from_fn(|at| (usize::from(b'/') + at * 5 % period * step).to_le_bytes()[0]);
            let positions = (0..64).filter(|&at| chunk[at as usize] == byte).map(|at| 100 + at);
            let digits = chunk.iter().filter(|other| other.is_ascii_digit()).rev();
            let packed = digits.fold(0, |bits, &digit| bits << 1 | u64::from(digit == byte));
            let same = (0..32).map(|at| u32::from(chunk[at] == chunk[at + 32]) << at).sum();
            let expected = (std::iter::once(7).chain(positions).collect(), packed, same);
            let kernel = EachTool(chunk, byte);
            assert_eq!(dispatch(kernel), expected);
            assert_eq!(kernel.run(Anywhere), expected);
            #[cfg(target_arch = "x86_64")]
            if let Some(tools) = x86::Avx2::detect() {
                assert_eq!(tools.run(kernel), expected);
            }
        }
    }
}
