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
    let [low, high] = bytemuck::cast::<_, [u8x16; 2]>(*window);
    let within = |first: u8, last: u8| (between(low, first, last) | between(high, first, last) << 16) & cell;
    let digits = within(b'0', b'9');
    let points = within(b'.', b'.');
    let minus = u32::from(window[0] == b'-');
    let whole_end = (digits | minus).trailing_ones();
    let has_leading_zero = (window[minus as usize] == b'0') & (whole_end > minus + 1);
    let has_one_point_at_most = points & points.wrapping_sub(1) == 0;
    let is_spelled_right = ((digits | points | minus) == cell) & has_one_point_at_most & (digits != 0);
    let first_significant = within(b'1', b'9').trailing_zeros();
    let later_points = usize::from(points.unbounded_shr(first_significant) != 0);
    let significant = len.saturating_sub(first_significant as usize + later_points);
    is_spelled_right & (whole_end <= 15) & !has_leading_zero & (significant <= most_digits)
}

/// A bit for each byte from `first` to `last`.
#[inline(always)]
fn between(bytes: u8x16, first: u8, last: u8) -> u32 {
    let above_first = bytes - u8x16::splat(first);
    above_first.min(u8x16::splat(last - first)).simd_eq(above_first).to_bitmask()
}
