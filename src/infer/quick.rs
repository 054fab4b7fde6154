//! A short cut to the kind of the numbers that `lanes` declines: those of up to 31 bytes, and those with an exponent.

use wide::u8x16;

use super::{Span, cells::Window};

/// Whether the cell is surely a number.
#[inline(always)]
pub fn is_number(text: &[u8], span: Span) -> bool {
    span.window(text).is_some_and(|window| match window.get(..span.len as usize) {
        Some([mantissa @ .., b'e' | b'E', b'-' | b'+', b'0'..=b'9', b'0'..=b'9'])
        | Some([mantissa @ .., b'e' | b'E', b'-' | b'+', b'0'..=b'9'])
        | Some(mantissa) => is_decimal(window, mantissa.len() as u32),
        None => false,
    })
}

#[inline(always)]
fn is_decimal(window: &Window, len: u32) -> bool {
    let [low, high] = bytemuck::cast::<_, [u8x16; 2]>(*window).map(digits_and_points);
    let cell = (1u32 << (len & 31)) - 1;
    let (digits, points) = ((low.0 | high.0 << 16) & cell, (low.1 | high.1 << 16) & cell);
    let minus = u32::from(window[0] == b'-');
    let whole_end = (digits | minus).trailing_ones();
    let has_leading_zero = (window[minus as usize] == b'0') & (whole_end > minus + 1);
    let has_one_point_at_most = points & points.wrapping_sub(1) == 0;
    let is_spelled_right = ((digits | points | minus) == cell) & has_one_point_at_most & (digits != 0);
    is_spelled_right & (whole_end <= 15) & !has_leading_zero
}

/// A bit for each byte that is a digit, and one for each that is a point.
#[inline(always)]
fn digits_and_points(bytes: u8x16) -> (u32, u32) {
    let values = bytes - u8x16::splat(b'0');
    (values.min(u8x16::splat(9)).simd_eq(values).to_bitmask(), bytes.simd_eq(u8x16::splat(b'.')).to_bitmask())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The rule's slow twin checks that no other cell passes, in test/rust/numbers.rs.
    #[test]
    fn long_and_scientific_numbers_take_the_short_cut() {
        for cell in ["0.12345678901234567", "-4.3637535848759304e-8", "1E+05"] {
            assert!(is_number(format!("{cell:\t<32}").as_bytes(), Span::new(0, cell.len())), "{cell}");
        }
    }
}
