//! Recognises the numbers that `short_cells` declines: those of up to 31 bytes, and those with an exponent.

use wide::u8x16;

use crate::infer::{Span, cells::Window, numeral::DOUBLE_DIGITS};

/// Whether the cell is surely a number.
#[inline(always)]
pub fn is_number(text: &[u8], span: Span) -> bool {
    span.window(text).is_some_and(|window| match window.get(..span.len as usize) {
        Some([mantissa @ .., b'e' | b'E', b'-' | b'+', b'0'..=b'9', b'0'..=b'9'])
        | Some([mantissa @ .., b'e' | b'E', b'-' | b'+', b'0'..=b'9']) => {
            is_decimal(window, mantissa.len(), usize::MAX)
        }
        Some(cell) => is_decimal(window, cell.len(), DOUBLE_DIGITS),
        None => false,
    })
}

/// Whether the first `len` bytes are a number with no exponent and at most `most_digits` significant digits.
#[inline(always)]
fn is_decimal(window: &Window, len: usize, most_digits: usize) -> bool {
    // A cell that fills the window gets no bits, and so has no digits.
    let cell = (1u32 << (len % 32)) - 1;
    let [low, high] = bytemuck::cast::<_, [u8x16; 2]>(*window).map(digits_and_points);
    let digits = (low.0 | high.0 << 16) & cell;
    let points = (low.1 | high.1 << 16) & cell;
    let minus = u32::from(window[0] == b'-');
    let whole_end = (digits | minus).trailing_ones();
    let has_leading_zero = (window[minus as usize] == b'0') & (whole_end > minus + 1);
    let has_one_point_at_most = points & points.wrapping_sub(1) == 0;
    let is_spelled_right = ((digits | points | minus) == cell) & has_one_point_at_most & (digits != 0);
    // As much of 0.000000 as the number starts with is not significant, and in any other number the point is not.
    let start = u64::from_le_bytes(bytemuck::pod_read_unaligned(&window[minus as usize..][..8]));
    let insignificant = ((start ^ u64::from_le_bytes(*b"0.000000")).trailing_zeros() / 8).max(1) + minus;
    is_spelled_right
        & (whole_end <= 15)
        & !has_leading_zero
        & (len.saturating_sub(insignificant as usize) <= most_digits)
}

/// A bit for each byte that is a digit, and one for each that is a point.
#[inline(always)]
fn digits_and_points(bytes: u8x16) -> (u32, u32) {
    let values = bytes - u8x16::splat(b'0');
    (values.min(u8x16::splat(9)).simd_eq(values).to_bitmask(), bytes.simd_eq(u8x16::splat(b'.')).to_bitmask())
}
