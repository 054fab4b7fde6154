//! Reads cells of up to 16 bytes, many at a time.
//!
//! Each cell is one lane of a loop with no branch, which the compiler turns into vector instructions. A cell is loaded as
//! one or two words, and worked on a word at a time. For `-12.5`, with the first byte on the left:
//!
//! ```text
//! loaded            - 1 2 . 5 ? ? ?    with whatever follows the cell
//! as digits         0 0 0 0 1 2 . 5    moved to the end, with 0 for the minus
//! point taken out   0 0 0 0 0 1 2 5    = 125, by three multiplications
//! place of point    0 0 0 0 0 0 1 0    = 10, in the same way
//! value             -(125 / 10)
//! ```
//!
//! Every lane gets a value, and a flag that says whether it is sure. An empty cell is sure, and reads as zero.

use bytemuck::pod_read_unaligned;
use multiversion::multiversion;

use crate::infer::{Cells, Span, parse::LARGEST_EXACT_FLOAT};

/// The most cells that are read at a time.
pub const LANES: usize = 256;

/// Reads up to [`LANES`] cells into `values`, and gives the lanes that were declined.
pub fn read<T: FromShortCell>(cells: Cells<'_>, values: &mut [T]) -> impl Iterator<Item = usize> + use<T> {
    let mut is_sure = [false; LANES];
    let lanes = if read_all(cells, values, &mut is_sure) { 0 } else { cells.spans.len() };
    (0..lanes).filter(move |&lane| !is_sure[lane])
}

/// Says whether all lanes are sure.
#[multiversion(targets("x86_64+avx512f+avx512bw+avx512dq+avx512vl", "x86_64+avx2+bmi2"))]
fn read_all<T: FromShortCell>(cells: Cells<'_>, values: &mut [T], is_sure: &mut [bool]) -> bool {
    read_by_length(cells, values, is_sure)
}

#[inline(always)]
fn read_by_length<T: FromShortCell>(cells: Cells<'_>, values: &mut [T], is_sure: &mut [bool]) -> bool {
    let longer_than = |len| cells.spans.iter().map(|span| u32::from(span.len > len)).sum::<u32>() as usize;
    if longer_than(8) == 0 {
        return read_each::<T, false>(cells, values, is_sure);
    }
    // Where most cells are too long, trying the others does not pay.
    longer_than(16) <= cells.spans.len() / 2 && read_each::<T, true>(cells, values, is_sure)
}

#[inline(always)]
fn read_each<T: FromShortCell, const LONG: bool>(cells: Cells<'_>, values: &mut [T], is_sure: &mut [bool]) -> bool {
    let Some(last) = cells.text.len().checked_sub(8) else { return false };
    // Past the last word this gives NULs, which no type accepts. It loads all the same, as AVX2 cannot
    // vectorise a load that may not happen.
    let word_at = |at: usize| {
        let word = pod_read_unaligned::<u64>(&cells.text[at.min(last)..][..8]).to_le();
        if at <= last { word } else { 0 }
    };
    let count = cells.spans.len();
    let mut doubts = 0u64;
    // Cells that do not fill a vector would be read one by one, which takes longer than reading a few twice.
    let in_vectors = count / 8 * 8;
    for lanes in [0..in_vectors, if in_vectors < count { count.saturating_sub(8)..count } else { 0..0 }] {
        let spans = &cells.spans[lanes.clone()];
        let values = &mut values[lanes.clone()];
        let is_sure = &mut is_sure[lanes];
        for lane in 0..spans.len() {
            let Span { start, len } = spans[lane];
            let tail = LONG.then(|| word_at(start as usize + len.saturating_sub(8) as usize));
            (values[lane], is_sure[lane]) = T::read(ShortCell { head: word_at(start as usize), tail, len: len.into() });
            doubts |= u64::from(!is_sure[lane]);
        }
    }
    doubts == 0
}

/// What a cell can be read as.
pub trait FromShortCell: Copy + Default {
    /// The value, and whether that is sure. Mark this `#[inline(always)]`.
    fn read(cell: ShortCell) -> (Self, bool);
}

/// Up to 15 digits. Both they and the power of ten are exact as DOUBLEs, so their quotient is correctly rounded.
impl FromShortCell for f64 {
    #[inline(always)]
    fn read(cell: ShortCell) -> (Self, bool) {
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
impl FromShortCell for f32 {
    #[inline(always)]
    #[expect(clippy::cast_possible_truncation, reason = "this is the rounding")]
    fn read(cell: ShortCell) -> (Self, bool) {
        const DROPPED_BITS: u32 = f64::MANTISSA_DIGITS - f32::MANTISSA_DIGITS;
        let (double, is_sure) = f64::read(cell);
        let is_halfway = double.to_bits() << (64 - DROPPED_BITS) == 1 << 63;
        (double as Self, is_sure & !is_halfway & (double.abs() < f64::from(LARGEST_EXACT_FLOAT)))
    }
}

impl FromShortCell for i64 {
    #[inline(always)]
    fn read(cell: ShortCell) -> (Self, bool) {
        let (front, back) = cell.digits();
        let size = (value_of(front) * cell.if_long(100_000_000, 1) + value_of(back)).cast_signed();
        (if cell.minus() == 1 { -size } else { size }, (non_digits(front) | non_digits(back) == 0) & (cell.len <= 16))
    }
}

/// Up to nine digits.
impl FromShortCell for i32 {
    #[inline(always)]
    #[expect(clippy::cast_possible_truncation, reason = "a value that does not fit is not sure")]
    fn read(cell: ShortCell) -> (Self, bool) {
        let (value, is_sure) = i64::read(cell);
        (value as Self, is_sure & (cell.len <= 9 + cell.minus()))
    }
}

impl FromShortCell for bool {
    #[inline(always)]
    fn read(cell: ShortCell) -> (Self, bool) {
        let lower_case = cell.head | each_byte(0x20);
        let is_true = (cell.len == 4) & (lower_case << 32 == u64::from_le_bytes(*b"\0\0\0\0true"));
        let is_false = (cell.len == 5) & (lower_case << 24 == u64::from_le_bytes(*b"\0\0\0false"));
        (is_true, is_true | is_false | (cell.len == 0))
    }
}

/// A cell that the typing rule calls a number. Unlike `f64`, it declines `007`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Number;

impl FromShortCell for Number {
    #[inline(always)]
    fn read(cell: ShortCell) -> (Self, bool) {
        let goes_on_with_digit = (cell.len > 1 + cell.minus()) & (cell.unsigned_head() >> 8 & 0xFF != u64::from(b'.'));
        (Self, f64::read(cell).1 & !(cell.starts_with_zero() & goes_on_with_digit))
    }
}

/// A cell that the typing rule calls a whole number of 32 bits. Unlike `i32`, it declines `007` and `-0`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Whole;

impl FromShortCell for Whole {
    #[inline(always)]
    fn read(cell: ShortCell) -> (Self, bool) {
        (Self, i32::read(cell).1 & !(cell.starts_with_zero() & (cell.len > 1)))
    }
}

/// The same with up to 15 digits, which stay under 2^53.
#[derive(Clone, Copy, Debug, Default)]
pub struct Wide;

impl FromShortCell for Wide {
    #[inline(always)]
    fn read(cell: ShortCell) -> (Self, bool) {
        (Self, i64::read(cell).1 & (cell.len <= 15) & !(cell.starts_with_zero() & (cell.len > 1)))
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Empty;

impl FromShortCell for Empty {
    #[inline(always)]
    fn read(cell: ShortCell) -> (Self, bool) {
        (Self, cell.len == 0)
    }
}

/// A cell as little-endian words.
#[derive(Clone, Copy)]
pub struct ShortCell {
    /// The eight bytes from its start, some of which may lie past its end.
    head: u64,
    /// Its last eight. `None` where no lane is longer than its head, which halves the work.
    tail: Option<u64>,
    len: u64,
}

impl ShortCell {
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
        let at_point = point.wrapping_mul(0xFF);
        let before_point = point.saturating_sub(1);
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
    use std::fmt::Debug;

    use super::*;
    use crate::infer::{Kinds, fast::tests::with_cells, kind::parse_boolean, parse};

    #[multiversion(targets("x86_64+avx2+bmi2"))]
    fn read_without_avx512<T: FromShortCell>(cells: Cells<'_>, values: &mut [T], is_sure: &mut [bool]) -> bool {
        read_by_length(cells, values, is_sure)
    }

    /// Each variant is sure of the same cells, and gives them the value that `slowly` does.
    fn check<T: FromShortCell + Debug>(slowly: impl Fn(&[u8]) -> Option<T>) {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut sure_cells = 0;
        for _ in 0..100 {
            let longest = [8, 18][rng.usize(..2)];
            let mut cell = |_| match rng.u8(..20) {
                0 => ["true", "False", "truer"][rng.usize(..3)].to_owned(),
                _ => (0..rng.usize(1..=longest))
                    .map(|_| char::from(b"01234567890123456789-.e"[rng.usize(..23)]))
                    .collect(),
            };
            let cells: Vec<String> = (0..LANES - 3).map(&mut cell).collect();
            let cells: Vec<&str> = cells.iter().map(String::as_str).take(rng.usize(1..LANES)).collect();
            let sure_in = |variant: fn(Cells<'_>, &mut [T], &mut [bool]) -> bool| {
                let mut values = [T::default(); LANES];
                let mut is_sure = [false; LANES];
                with_cells(&cells, |cells| variant(cells, &mut values, &mut is_sure));
                for lane in (0..cells.len()).filter(|&lane| is_sure[lane]) {
                    let wanted = slowly(cells[lane].as_bytes());
                    assert_eq!(format!("{:?}", Some(values[lane])), format!("{wanted:?}"), "{}", cells[lane]);
                }
                is_sure
            };
            let is_sure = sure_in(read_by_length);
            assert!(is_sure == sure_in(read_without_avx512) && is_sure == sure_in(read_all), "{cells:?}");
            sure_cells += is_sure.iter().filter(|is_sure| **is_sure).count();
        }
        assert!(sure_cells > 100);
    }

    #[test]
    fn every_instruction_set_of_this_processor_agrees_with_the_rule() {
        let is_within = |kinds, cell: &[u8]| Kinds::of_cell(cell) | kinds == kinds;
        check(parse::double);
        check(parse::float);
        check(parse::whole::<i32>);
        check(parse::whole::<i64>);
        check(parse_boolean);
        check(|cell| is_within(Kinds::WHOLE, cell).then_some(Whole));
        check(|cell| is_within(Kinds::WIDE, cell).then_some(Wide));
        check(|cell| is_within(Kinds::NUMBER, cell).then_some(Number));
    }
}
