//! Short cuts for the commonest cells, with no branch on a cell's length or digits.
//!
//! Each takes the cell's first bytes as a fixed-size window, and either gives the answer that `kind` and `parse`
//! would give, or declines. An empty cell passes each test and reads as zero, so that gaps cost no branch either.

use wide::u8x16;

pub type Window = [u8; 32];

const ZEROS: u64 = u64::from_le_bytes([b'0'; 8]);
const POWERS_OF_TEN: [u64; 9] = [1, 10, 100, 1_000, 10_000, 100_000, 1_000_000, 10_000_000, 100_000_000];

/// A bit for each byte that is a digit, and one for each that is a point.
#[inline(always)]
fn digits_and_points(half: [u8; 16]) -> (u32, u32) {
    let bytes = u8x16::new(half);
    let values = bytes - u8x16::splat(b'0');
    (values.min(u8x16::splat(9)).simd_eq(values).to_bitmask(), bytes.simd_eq(u8x16::splat(b'.')).to_bitmask())
}

#[inline(always)]
fn halves(window: &Window) -> [[u8; 16]; 2] {
    bytemuck::cast(*window)
}

#[inline(always)]
fn minus(window: &Window, len: u32) -> u32 {
    u32::from((window[0] == b'-') & (len > 1))
}

#[inline(always)]
fn word_at(window: &Window, at: u32) -> u64 {
    window[(at & 15) as usize..].first_chunk().map_or(0, |bytes| u64::from_le_bytes(*bytes))
}

/// Whether the cell is empty, or surely a whole number that fits in 32 bits.
#[inline(always)]
pub fn is_whole(window: &Window, len: u32) -> bool {
    let minus = minus(window, len);
    let (digits, _) = digits_and_points(halves(window)[0]);
    let has_idle_zero = (window[minus as usize] == b'0') & (len > 1);
    ((digits | minus).trailing_ones() >= len) & (len <= 9 + minus) & !has_idle_zero
}

/// Whether the cell is empty, or surely a number.
#[inline(always)]
pub fn is_number(window: &Window, len: u32) -> bool {
    let [low, high] = halves(window);
    let (mut digits, mut points) = digits_and_points(low);
    if len > 16 {
        let (more_digits, more_points) = digits_and_points(high);
        (digits, points) = (digits | more_digits << 16, points | more_points << 16);
    }
    let minus = minus(window, len);
    let cell = (1u32 << (len & 31)) - 1;
    let (digits, points) = (digits & cell, points & cell);
    let whole_end = (digits | minus).trailing_ones();
    let has_leading_zero = (window[minus as usize] == b'0') & (whole_end > minus + 1);
    let has_one_point_at_most = points & points.wrapping_sub(1) == 0;
    let is_spelled_right = ((digits | points | minus) == cell) & has_one_point_at_most & ((digits != 0) | (len == 0));
    is_spelled_right & (len < 32) & (whole_end <= 15) & !has_leading_zero
}

/// Whether the cell is surely a number, with an exponent of up to two digits.
#[inline(always)]
pub fn is_scientific(window: &Window, len: u32) -> bool {
    let mantissa = match window.get(..len as usize) {
        Some([mantissa @ .., b'e' | b'E', b'-' | b'+', b'0'..=b'9', b'0'..=b'9'])
        | Some([mantissa @ .., b'e' | b'E', b'-' | b'+', b'0'..=b'9']) => mantissa,
        _ => return false,
    };
    !mantissa.is_empty() && is_number(window, mantissa.len() as u32)
}

/// Whether the cell is true; declines unless it is empty, true or false.
#[inline(always)]
pub fn boolean(window: &Window, len: u32) -> Option<bool> {
    let lower_case = word_at(window, 0) | u64::from_le_bytes([0x20; 8]);
    let is_true = (len == 4) & (lower_case as u32 == u32::from_le_bytes(*b"true"));
    let is_false = (len == 5) & (lower_case << 24 == u64::from_le_bytes(*b"\0\0\0false"));
    (is_true | is_false | (len == 0)).then_some(is_true)
}

/// The value of the first `count` bytes of a word, at most 8, and whether they all were digits.
#[inline(always)]
fn eight_digits(word: u64, count: u32) -> (u64, bool) {
    // Two shifts, as one of 64 bits would overflow. The bytes past the digits fall off, and zeros come in before them.
    let half_shift = 4 * (8u32.wrapping_sub(count) & 15);
    let values = (word ^ ZEROS) << half_shift << half_shift;
    let all_digits = (values | values.wrapping_add(0x7676_7676_7676_7676)) & 0x8080_8080_8080_8080 == 0;
    let pairs = (values.wrapping_mul(10 << 8 | 1) >> 8) & 0x00FF_00FF_00FF_00FF;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_FFFF_0000_FFFF;
    (fours.wrapping_mul(10_000 << 32 | 1) >> 32, all_digits)
}

/// A whole number of up to 15 digits.
#[inline(always)]
pub fn whole(window: &Window, len: u32) -> Option<i64> {
    let minus = minus(window, len);
    let (size, is_valid) = match len - minus {
        count @ ..=8 => eight_digits(word_at(window, minus), count),
        count @ ..=15 => {
            let (high, low) =
                (eight_digits(word_at(window, minus), count - 8), eight_digits(word_at(window, len - 8), 8));
            (high.0 * POWERS_OF_TEN[8] + low.0, high.1 & low.1)
        }
        _ => return None,
    };
    is_valid.then_some(size as i64 * (1 - 2 * i64::from(minus)))
}

/// A decimal of up to 15 digits, at most 8 on each side of the point. Both its digits and the power of ten are
/// exact as DOUBLEs, so their quotient is correctly rounded.
#[inline(always)]
pub fn double(window: &Window, len: u32) -> Option<f64> {
    let minus = minus(window, len);
    let point = digits_and_points(halves(window)[0]).1.trailing_zeros().min(len);
    let (before, after) = (point - minus, len.saturating_sub(point + 1));
    if (before > 8) | (after > 8) | (before + after > 15) | ((before + after == 0) & (len > 0)) {
        return None;
    }
    let scale = POWERS_OF_TEN[after as usize];
    let (digits, is_valid) = if before + after <= 8 {
        // The word one byte on has the digits after the point just where they belong.
        let is_after_point = u64::MAX << (4 * before) << (4 * before);
        let joined = word_at(window, minus) & !is_after_point | word_at(window, minus + 1) & is_after_point;
        eight_digits(joined, before + after)
    } else {
        let whole = eight_digits(word_at(window, minus), before);
        let fraction = eight_digits(word_at(window, point + 1), after);
        (whole.0 * scale + fraction.0, whole.1 & fraction.1)
    };
    let size = digits as i64 as f64 / scale as i64 as f64;
    is_valid.then_some(f64::from_bits(size.to_bits() | u64::from(minus) << 63))
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;
    use crate::infer::Kinds;

    fn window(cell: &str, after: &str) -> (Window, u32) {
        let mut bytes = cell.bytes().chain(after.bytes().cycle());
        (std::array::from_fn(|_| bytes.next().unwrap()), cell.len() as u32)
    }

    #[test]
    fn common_cells_take_the_short_cut() {
        let (integer, len) = window("-123456789", "\t");
        assert!(is_whole(&integer, len));
        assert_eq!(whole(&integer, len), Some(-123_456_789));
        let (decimal, len) = window("-0.012345", "\n");
        assert_eq!(double(&decimal, len), Some(-0.012345));
        let (long, len) = window("0.12345678901234567", "\t");
        assert!(is_number(&long, len));
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 50_000, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_short_cut_declines_or_agrees_with_the_rule(
            cell in "[-0-9.e+ /:é]{0,6}|-?[0-9]{0,17}|-?[0-9]{0,10}\\.[0-9]{0,24}|[-0-9.]{0,3}[eE][-+]?[0-9]{0,3}|(?i:true|false)[ x]?",
            after in "[-0-9.\t]{1,4}",
        ) {
            let (window, len) = window(&cell, &after);
            let kind = Kinds::of_cell(cell.as_bytes());
            let or_zero = if cell.is_empty() { "0" } else { &cell };
            if is_whole(&window, len) {
                prop_assert!(cell.is_empty() || kind == Kinds::WHOLE);
            }
            if is_number(&window, len) || is_scientific(&window, len) {
                prop_assert!(cell.is_empty() || kind.is_number());
            }
            if let Some(value) = boolean(&window, len) {
                prop_assert!(cell.is_empty() || cell.to_lowercase() == value.to_string());
            }
            if let Some(value) = whole(&window, len) {
                prop_assert_eq!(Ok(value), or_zero.parse());
            }
            if let Some(value) = double(&window, len) {
                prop_assert_eq!(Ok(value.to_bits()), or_zero.parse().map(f64::to_bits));
            }
        }
    }
}
