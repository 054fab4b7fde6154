//! The vector instructions of the splitter, chosen at run time.

pub type Chunk = [u8; 64];

/// Work on chunks. It is compiled once for each instruction set.
pub trait Kernel {
    type Output;

    /// Mark this `#[inline(always)]`.
    fn run(self, tools: Tools<impl Find, impl Push>) -> Self::Output;
}

pub trait Find: Fn(&Chunk, u8) -> u64 + Copy {}
impl<F: Fn(&Chunk, u8) -> u64 + Copy> Find for F {}

pub trait Push: Fn(&mut Vec<u32>, u32, u64) + Copy {}
impl<F: Fn(&mut Vec<u32>, u32, u64) + Copy> Push for F {}

#[derive(Clone, Copy)]
pub struct Tools<F, P> {
    /// Gives a bit for each byte of a chunk that equals the given one.
    pub find: F,
    /// Appends a base plus the position of each set bit.
    pub push_positions: P,
}

pub fn dispatch<K: Kernel>(kernel: K) -> K::Output {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("bmi1") && is_x86_feature_detected!("popcnt") {
        let has_avx512 = is_x86_feature_detected!("avx512vbmi2") && is_x86_feature_detected!("avx512bw");
        // SAFETY: the processor has the features that the function enables.
        return unsafe { if has_avx512 { with_avx512(kernel) } else { with_avx2(kernel) } };
    }
    kernel.run(Tools { find: find_anywhere, push_positions })
}

/// SSE2 on x86-64 and NEON on ARM64, which every such processor has.
#[inline(always)]
fn find_anywhere(chunk: &Chunk, byte: u8) -> u64 {
    let quarters: [wide::u8x16; 4] = bytemuck::cast(*chunk);
    let found = quarters.map(|quarter| u64::from(quarter.simd_eq(wide::u8x16::splat(byte)).to_bitmask()));
    found[0] | found[1] << 16 | found[2] << 32 | found[3] << 48
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2,bmi1,popcnt")]
fn with_avx2<K: Kernel>(kernel: K) -> K::Output {
    use std::arch::x86_64::{__m256i, _mm256_cmpeq_epi8, _mm256_movemask_epi8, _mm256_set1_epi8};

    let find = |chunk: &Chunk, byte: u8| {
        let [low, high]: [__m256i; 2] = bytemuck::cast(*chunk);
        let wanted = _mm256_set1_epi8(byte.cast_signed());
        let found = |half| u64::from(_mm256_movemask_epi8(_mm256_cmpeq_epi8(half, wanted)).cast_unsigned());
        found(low) | found(high) << 32
    };
    kernel.run(Tools { find, push_positions })
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx512bw,avx512vbmi2,bmi1,popcnt")]
fn with_avx512<K: Kernel>(kernel: K) -> K::Output {
    use std::arch::x86_64::{
        __m128i, _mm512_add_epi32, _mm512_cmpeq_epi8_mask, _mm512_cvtepu8_epi32, _mm512_maskz_compress_epi8,
        _mm512_set1_epi8, _mm512_set1_epi32,
    };

    let find =
        |chunk: &Chunk, byte: u8| _mm512_cmpeq_epi8_mask(bytemuck::cast(*chunk), _mm512_set1_epi8(byte.cast_signed()));
    let push_positions = |positions: &mut Vec<u32>, base: u32, bits: u64| {
        let offsets: Chunk = std::array::from_fn(|at| at as u8);
        let wanted: [__m128i; 4] = bytemuck::cast(_mm512_maskz_compress_epi8(bits, bytemuck::cast(offsets)));
        let len = positions.len() + bits.count_ones() as usize;
        let mut push = |sixteen| {
            let sum = _mm512_add_epi32(_mm512_cvtepu8_epi32(sixteen), _mm512_set1_epi32(base.cast_signed()));
            positions.extend(bytemuck::cast::<_, [u32; 16]>(sum));
        };
        push(wanted[0]);
        if bits.count_ones() > 16 {
            wanted[1..].iter().copied().for_each(push);
        }
        positions.truncate(len);
    };
    kernel.run(Tools { find, push_positions })
}

#[inline(always)]
fn push_positions(positions: &mut Vec<u32>, base: u32, mut bits: u64) {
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

/// Sets each bit that has an odd number of set bits at or below it.
#[inline(always)]
pub fn prefix_xor(bits: u64) -> u64 {
    [1, 2, 4, 8, 16, 32].into_iter().fold(bits, |bits, shift| bits ^ bits << shift)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Clone, Copy)]
    struct Positions(Chunk, u8);

    impl Kernel for Positions {
        type Output = Vec<u32>;

        fn run(self, tools: Tools<impl Find, impl Push>) -> Vec<u32> {
            let mut positions = vec![7];
            (tools.push_positions)(&mut positions, 100, (tools.find)(&self.0, self.1));
            positions
        }
    }

    #[test]
    fn every_instruction_set_finds_the_same_positions() {
        for (period, byte) in [(1, 0), (2, 40), (3, 0), (7, 160), (7, 9), (64, 0)] {
            let kernel = Positions(std::array::from_fn(|at| (at * at % period * 40) as u8), byte);
            let found = (0..64).filter(|&at| kernel.0[at as usize] == byte).map(|at| 100 + at);
            let expected: Vec<u32> = std::iter::once(7).chain(found).collect();
            assert_eq!(dispatch(kernel), expected);
            assert_eq!(kernel.run(Tools { find: find_anywhere, push_positions }), expected);
            #[cfg(target_arch = "x86_64")]
            if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("bmi1") {
                // SAFETY: the processor has AVX2 and BMI1, and all such have POPCNT.
                assert_eq!(unsafe { with_avx2(kernel) }, expected);
            }
        }
    }
}
