//! The vector instructions of the splitter, chosen at run time.

pub type Chunk = [u8; 64];

/// Work that compares chunks with bytes. It is compiled once for each instruction set.
pub trait Kernel {
    type Output;

    /// `find` gives a bit for each byte of a chunk that equals the given one. Mark this `#[inline(always)]`.
    fn run(self, find: impl Fn(&Chunk, u8) -> u64) -> Self::Output;
}

pub fn dispatch<K: Kernel>(kernel: K) -> K::Output {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("bmi1") && is_x86_feature_detected!("popcnt") {
        // SAFETY: the processor has the features that the function enables.
        return unsafe { with_avx2(kernel) };
    }
    kernel.run(find_anywhere)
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

    kernel.run(|chunk, byte| {
        let [low, high]: [__m256i; 2] = bytemuck::cast(*chunk);
        let wanted = _mm256_set1_epi8(byte.cast_signed());
        let found = |half| u64::from(_mm256_movemask_epi8(_mm256_cmpeq_epi8(half, wanted)).cast_unsigned());
        found(low) | found(high) << 32
    })
}

/// Appends `base` plus the position of each set bit.
#[inline(always)]
pub fn push_positions(positions: &mut Vec<u32>, base: u32, mut bits: u64) {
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

    struct Find(Chunk, u8);

    impl Kernel for Find {
        type Output = u64;

        fn run(self, find: impl Fn(&Chunk, u8) -> u64) -> u64 {
            find(&self.0, self.1)
        }
    }

    #[test]
    fn every_instruction_set_finds_the_same_positions() {
        let chunk: Chunk = std::array::from_fn(|at| (at * at % 7 * 40) as u8);
        for byte in [0, 40, 160, 9] {
            let mut positions = vec![];
            push_positions(&mut positions, 0, dispatch(Find(chunk, byte)));
            assert_eq!(positions, (0..64).filter(|&at| chunk[at as usize] == byte).collect::<Vec<_>>());
            assert_eq!(find_anywhere(&chunk, byte), dispatch(Find(chunk, byte)));
        }
    }
}
