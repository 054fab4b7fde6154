//! The least and the greatest of some values, as statistics state them.

use parquet::file::statistics::{Statistics, ValueStatistics};

use super::value::Value;

/// Longer text is cut, so that footers stay small.
const MAX_TEXT_BYTES: usize = 64;

pub trait Bounded: Copy + PartialOrd {
    /// `None` where there are no values, or none that bound them.
    fn bounds(values: &[Self]) -> Option<(Self, Self)> {
        let first = *values.first()?;
        Some(values.iter().fold((first, first), |(least, greatest), &value| {
            (if value < least { value } else { least }, if value > greatest { value } else { greatest })
        }))
    }

    fn statistics(bounds: Option<(Self, Self)>, nulls: u64) -> Statistics;
}

fn of_numbers<T>(bounds: Option<(T, T)>, nulls: u64) -> Statistics
where
    Statistics: From<ValueStatistics<T>>,
{
    let (least, greatest) = bounds.unzip();
    ValueStatistics::new(least, greatest, None, Some(nulls), false).into()
}

impl Bounded for bool {
    fn statistics(bounds: Option<(Self, Self)>, nulls: u64) -> Statistics {
        of_numbers(bounds, nulls)
    }
}

impl Bounded for i32 {
    fn statistics(bounds: Option<(Self, Self)>, nulls: u64) -> Statistics {
        of_numbers(bounds, nulls)
    }
}

impl Bounded for i64 {
    fn statistics(bounds: Option<(Self, Self)>, nulls: u64) -> Statistics {
        of_numbers(bounds, nulls)
    }
}

impl Bounded for f64 {
    /// SQL puts NaN above every number, so bounds that left it out would have readers skip it.
    fn bounds(values: &[Self]) -> Option<(Self, Self)> {
        // Ranks are integers, which the compiler can compare many at a time. The mapping is its own inverse.
        let ranks = values.iter().map(|value| value.rank());
        let (least, greatest) = ranks.fold((i64::MAX, i64::MIN), |(low, high), rank| (low.min(rank), high.max(rank)));
        let from_bits = |bits: i64| Self::from_bits(bits.cast_unsigned());
        let [least, greatest] = [least, greatest].map(|rank| from_bits(from_bits(rank).rank()));
        (!least.is_nan() && !greatest.is_nan()).then_some((least, greatest))
    }

    /// The format wants a lower bound of zero negative, and an upper one positive.
    fn statistics(bounds: Option<(Self, Self)>, nulls: u64) -> Statistics {
        of_numbers(bounds.map(|(least, greatest)| (-(0.0 - least), greatest + 0.0)), nulls)
    }
}

impl Bounded for &[u8] {
    fn statistics(bounds: Option<(Self, Self)>, nulls: u64) -> Statistics {
        let is_whole = |text: &[u8]| text.len() <= MAX_TEXT_BYTES;
        let (least, greatest) = bounds.unzip();
        let lower = least.map(|text| start_of(text).into());
        let upper = greatest.map(|text| above(text).into());
        ValueStatistics::<parquet::data_type::ByteArray>::new(lower, upper, None, Some(nulls), false)
            .with_min_is_exact(least.is_some_and(is_whole))
            .with_max_is_exact(greatest.is_some_and(is_whole))
            .into()
    }
}

fn start_of(text: &[u8]) -> &str {
    text[..text.len().min(MAX_TEXT_BYTES)].utf8_chunks().next().map_or("", |chunk| chunk.valid())
}

/// Short text that is no less than `text`.
fn above(text: &[u8]) -> Vec<u8> {
    let start = start_of(text);
    let raise = |(at, last): (usize, char)| Some(format!("{}{}", &start[..at], char::from_u32(u32::from(last) + 1)?));
    let raised = start.char_indices().rev().find_map(raise).filter(|_| start.len() < text.len());
    raised.map_or_else(|| text.to_vec(), String::into_bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cut_text_still_bounds_the_whole() {
        for text in ["é".repeat(40), format!("a{}", "\u{10FFFF}".repeat(20)), "\u{10FFFF}".repeat(20), "ab".into()] {
            let lower = start_of(text.as_bytes());
            let upper = String::from_utf8(above(text.as_bytes())).unwrap();
            assert!(lower <= text.as_str() && text <= upper && lower.len() <= MAX_TEXT_BYTES, "{text}");
        }
    }

    #[test]
    fn zero_bounds_both_zeros_and_nan_has_no_bounds() {
        for zero in [0.0, -0.0] {
            let statistics = f64::statistics(f64::bounds(&[zero]), 0);
            assert_eq!(statistics.min_bytes_opt().unwrap(), (-0.0f64).to_le_bytes());
            assert_eq!(statistics.max_bytes_opt().unwrap(), 0.0f64.to_le_bytes());
        }
        assert_eq!(f64::bounds(&[-2.0, 1.0, f64::NEG_INFINITY]), Some((f64::NEG_INFINITY, 1.0)));
        assert_eq!(
            (f64::bounds(&[1.0, f64::NAN]), f64::bounds(&[-f64::NAN, 1.0]), f64::bounds(&[])),
            (None, None, None)
        );
    }
}
