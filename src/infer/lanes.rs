//! Short cuts for cells of up to 16 bytes, many at a time.
//!
//! Each either gives the answer that `kind` and `parse` would give, or declines. They are arithmetic on words with no
//! branch, which the compiler turns into vector instructions. An empty cell passes each test and reads as zero.

use bytemuck::pod_read_unaligned;
use multiversion::multiversion;

use super::{Cells, Span, parse::LARGEST_EXACT_FLOAT};

/// The most cells that are read at a time.
pub const LANES: usize = 256;

/// Reads up to [`LANES`] cells into `values`, and gives the lanes that were declined.
pub fn read<T: ShortCut>(cells: Cells<'_>, values: &mut [T]) -> impl Iterator<Item = usize> + use<T> {
    let mut is_sure = [false; LANES];
    let lanes = if read_all(cells, values, &mut is_sure) { 0 } else { cells.spans.len() };
    (0..lanes).filter(move |&lane| !is_sure[lane])
}

/// Says whether all lanes are sure.
#[multiversion(targets("x86_64+avx512f+avx512bw+avx512dq+avx512vl", "x86_64+avx2+bmi2"))]
fn read_all<T: ShortCut>(cells: Cells<'_>, values: &mut [T], is_sure: &mut [bool]) -> bool {
    let longer_than = |len| cells.spans.iter().map(|span| u32::from(span.len > len)).sum::<u32>() as usize;
    if longer_than(8) == 0 {
        return read_each::<T, false>(cells, values, is_sure);
    }
    // Where most would be declined, all are.
    longer_than(16) <= cells.spans.len() / 2 && read_each::<T, true>(cells, values, is_sure)
}

#[inline(always)]
fn read_each<T: ShortCut, const LONG: bool>(cells: Cells<'_>, values: &mut [T], is_sure: &mut [bool]) -> bool {
    let Some(last) = cells.text.len().checked_sub(8) else { return false };
    // Past the last word this gives NULs, which every short cut declines. It loads all the same, as AVX2 cannot
    // vectorise a load that may not happen.
    let word_at = |at: usize| {
        let word = pod_read_unaligned::<u64>(&cells.text[at.min(last)..][..8]).to_le();
        if at <= last { word } else { 0 }
    };
    let (count, mut doubts) = (cells.spans.len(), 0u64);
    // Cells that do not fill a vector would be read one by one, which takes longer than reading a few twice.
    let (in_vectors, rest) = (count / 8 * 8, count % 8);
    for lanes in [0..in_vectors, if rest > 0 { count.saturating_sub(8)..count } else { 0..0 }] {
        let (spans, values, is_sure) = (&cells.spans[lanes.clone()], &mut values[lanes.clone()], &mut is_sure[lanes]);
        for lane in 0..spans.len() {
            let Span { start, len } = spans[lane];
            let tail = LONG.then(|| word_at(start as usize + len.saturating_sub(8) as usize));
            (values[lane], is_sure[lane]) = T::read(Short { head: word_at(start as usize), tail, len: len.into() });
            doubts |= u64::from(!is_sure[lane]);
        }
    }
    doubts == 0
}

/// What a cell can be read as.
pub trait ShortCut: Copy + Default {
    /// The value, and whether that is sure. Mark this `#[inline(always)]`.
    fn read(cell: Short) -> (Self, bool);
}

/// Up to 15 digits. Both they and the power of ten are exact as DOUBLEs, so their quotient is correctly rounded.
impl ShortCut for f64 {
    #[inline(always)]
    fn read(cell: Short) -> (Self, bool) {
        let (front, back) = cell.digits();
        let (front, back) = (Decimal::of(front), Decimal::of(back));
        let shift = cell.if_long(if back.has_point { 10_000_000 } else { 100_000_000 }, 1);
        let size = as_double(front.digits * shift + back.digits) / as_double((front.scale * shift + back.scale).max(1));
        let points = u64::from(front.has_point) + u64::from(back.has_point);
        let has_digits = (cell.len > cell.minus() + points) | (cell.len == 0);
        let is_sure = front.is_valid & back.is_valid & (points <= 1) & has_digits & (cell.len <= 15 + points);
        (Self::from_bits(size.to_bits() | cell.minus() << 63), is_sure)
    }
}

/// By way of the nearest DOUBLE. Rounding twice goes wrong only where that lies exactly between two FLOATs.
impl ShortCut for f32 {
    #[inline(always)]
    #[expect(clippy::cast_possible_truncation, reason = "this is the rounding")]
    fn read(cell: Short) -> (Self, bool) {
        const DROPPED_BITS: u32 = f64::MANTISSA_DIGITS - f32::MANTISSA_DIGITS;
        let (double, is_sure) = f64::read(cell);
        let is_halfway = double.to_bits() << (64 - DROPPED_BITS) == 1 << 63;
        (double as Self, is_sure & !is_halfway & (double.abs() < f64::from(LARGEST_EXACT_FLOAT)))
    }
}

impl ShortCut for i64 {
    #[inline(always)]
    fn read(cell: Short) -> (Self, bool) {
        let (front, back) = cell.digits();
        let size = (value_of(front) * cell.if_long(100_000_000, 1) + value_of(back)).cast_signed();
        (if cell.minus() == 1 { -size } else { size }, (non_digits(front) | non_digits(back) == 0) & (cell.len <= 16))
    }
}

/// Up to nine digits.
impl ShortCut for i32 {
    #[inline(always)]
    fn read(cell: Short) -> (Self, bool) {
        let (value, is_sure) = i64::read(cell);
        (value as Self, is_sure & (cell.len <= 9 + cell.minus()))
    }
}

impl ShortCut for bool {
    #[inline(always)]
    fn read(cell: Short) -> (Self, bool) {
        let lower_case = cell.head | each_byte(0x20);
        let is_true = (cell.len == 4) & (lower_case << 32 == u64::from_le_bytes(*b"\0\0\0\0true"));
        let is_false = (cell.len == 5) & (lower_case << 24 == u64::from_le_bytes(*b"\0\0\0false"));
        (is_true, is_true | is_false | (cell.len == 0))
    }
}

/// A cell that the typing rule makes a number, as it does no `007`.
#[derive(Clone, Copy, Default)]
pub struct Number;

impl ShortCut for Number {
    #[inline(always)]
    fn read(cell: Short) -> (Self, bool) {
        let goes_on_with_digit = (cell.len > 1 + cell.minus()) & (cell.unsigned_head() >> 8 & 0xFF != u64::from(b'.'));
        (Self, f64::read(cell).1 & !(cell.starts_with_zero() & goes_on_with_digit))
    }
}

/// A cell that the typing rule makes a whole number of 32 bits, as it does no `-0`.
#[derive(Clone, Copy, Default)]
pub struct Whole;

impl ShortCut for Whole {
    #[inline(always)]
    fn read(cell: Short) -> (Self, bool) {
        (Self, i32::read(cell).1 & !(cell.starts_with_zero() & (cell.len > 1)))
    }
}

/// The same with up to 15 digits, which stay under 2^53.
#[derive(Clone, Copy, Default)]
pub struct Wide;

impl ShortCut for Wide {
    #[inline(always)]
    fn read(cell: Short) -> (Self, bool) {
        (Self, i64::read(cell).1 & (cell.len <= 15) & !(cell.starts_with_zero() & (cell.len > 1)))
    }
}

#[derive(Clone, Copy, Default)]
pub struct Empty;

impl ShortCut for Empty {
    #[inline(always)]
    fn read(cell: Short) -> (Self, bool) {
        (Self, cell.len == 0)
    }
}

/// A cell as little-endian words.
#[derive(Clone, Copy)]
pub struct Short {
    /// The eight bytes from its start, some of which may lie past its end.
    head: u64,
    /// Its last eight. `None` where no lane is longer than its head, which halves the work.
    tail: Option<u64>,
    len: u64,
}

impl Short {
    #[inline(always)]
    fn minus(self) -> u64 {
        u64::from((self.head & 0xFF == u64::from(b'-')) & (self.len > 1))
    }

    #[inline(always)]
    fn unsigned_head(self) -> u64 {
        self.head >> (8 * self.minus())
    }

    #[inline(always)]
    fn starts_with_zero(self) -> bool {
        self.unsigned_head() & 0xFF == u64::from(b'0')
    }

    #[inline(always)]
    fn if_long(self, long: u64, short: u64) -> u64 {
        if self.tail.is_some() & (self.len > 8) { long } else { short }
    }

    /// The bytes as digits, with zeros before them and in place of a minus. A long cell's last eight come second.
    #[inline(always)]
    fn digits(self) -> (u64, u64) {
        let front = self.head ^ each_byte(b'0') ^ if self.minus() == 1 { u64::from(b'-' ^ b'0') } else { 0 };
        let front = if self.len == 0 { 0 } else { front << (self.len.wrapping_neg() % 8 * 8) };
        (front, self.if_long(self.tail.unwrap_or(0) ^ each_byte(b'0'), 0))
    }
}

/// Eight digits, one of which may be a point.
#[derive(Clone, Copy)]
struct Decimal {
    digits: u64,
    /// What `digits` is to be divided by, or 0 with no point.
    scale: u64,
    has_point: bool,
    is_valid: bool,
}

impl Decimal {
    #[inline(always)]
    fn of(word: u64) -> Self {
        let point = non_digits(word) >> 7;
        let (at_point, before_point) = (point.wrapping_mul(0xFF), point.saturating_sub(1));
        Self {
            digits: value_of((word & before_point) << 8 | word & !(before_point | at_point)),
            scale: value_of(point),
            has_point: point != 0,
            is_valid: (point & before_point == 0) & ((word ^ each_byte(b'.' ^ b'0')) & at_point == 0),
        }
    }
}

const fn each_byte(byte: u8) -> u64 {
    u64::from_le_bytes([byte; 8])
}

/// The top bit of each byte over 9. One that is over 0x89 may mark the next byte too.
#[inline(always)]
fn non_digits(word: u64) -> u64 {
    (word | word.wrapping_add(each_byte(0x76))) & each_byte(0x80)
}

/// Of eight digits, the first in the lowest byte.
#[inline(always)]
fn value_of(digits: u64) -> u64 {
    let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00FF_00FF_00FF_00FF;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_FFFF_0000_FFFF;
    (fours & 0xFFFF) * 10_000 + (fours >> 32)
}

/// For values under 2^52. Only AVX-512 has a vector instruction for the plain cast.
#[inline(always)]
fn as_double(value: u64) -> f64 {
    const OFFSET: f64 = (1u64 << 52) as f64;
    f64::from_bits(OFFSET.to_bits() | value) - OFFSET
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The rule's slow twin checks the values, in test/rust/numbers.rs. This checks that the short cuts are taken.
    fn sure<T: ShortCut>(cell: &str) -> Option<T> {
        let (text, mut value) = (format!("{cell}\t1234567"), [T::default()]);
        let declined = read(Cells { text: text.as_bytes(), spans: &[Span::new(0, cell.len())] }, &mut value).count();
        (declined == 0).then_some(value[0])
    }

    #[test]
    fn common_cells_are_not_declined() {
        assert_eq!(sure("-123456789"), Some(-123_456_789i32));
        assert_eq!(sure("1234567890123456"), Some(1_234_567_890_123_456i64));
        assert_eq!(sure("-0.012345"), Some(-0.012345));
        assert_eq!(sure("12345678901.2345"), Some(12_345_678_901.234_5));
        assert_eq!(sure("FALSE"), Some(false));
        assert!(["", "0", "-7", "123456789"].into_iter().all(|cell| sure::<Whole>(cell).is_some()));
        assert!(["", "0", "0.5", "-.5", "5."].into_iter().all(|cell| sure::<Number>(cell).is_some()));
    }
}
