//! How a trimmed cell becomes a value. `None` means that the type cannot hold it.

use jiff::{civil, fmt::temporal::Pieces, tz::Offset};

use super::{
    ColumnType, Kinds,
    kind::trim_spaces,
    numeral::{LARGEST_EXACT, Loss, Numeral},
};

/// Past this, not every whole number is a FLOAT.
pub const LARGEST_EXACT_FLOAT: u32 = 1 << 24;

/// The number times 10^`scale`, if that is whole.
pub fn scaled(cell: &[u8], scale: u8) -> Option<i128> {
    let numeral = Numeral::parse(cell)?;
    let decimals = numeral.fraction.map_or(0, <[u8]>::len);
    let last_zeros = numeral.digits().rev().take_while(|&digit| digit == 0).count();
    let mut significant = numeral.digits().take(numeral.whole.len() + decimals - last_zeros);
    let size = significant.try_fold(0i128, |size, digit| size.checked_mul(10)?.checked_add(digit.into()))?;
    if size == 0 {
        return Some(0);
    }
    let shift = numeral.exponent.unwrap_or(0) + i64::from(scale) + last_zeros as i64 - decimals as i64;
    let size = size.checked_mul(10i128.checked_pow(shift.try_into().ok()?)?)?;
    Some(if numeral.sign == Some(b'-') { -size } else { size })
}

pub fn whole<T: TryFrom<i128>>(cell: &[u8]) -> Option<T> {
    let plain = str::from_utf8(cell).ok()?.parse::<i64>().ok();
    plain.map_or_else(|| scaled(cell, 0), |plain| Some(plain.into()))?.try_into().ok()
}

pub fn double(cell: &[u8]) -> Option<f64> {
    fast_float2::parse(cell).ok().filter(|&nearest| stands_for(nearest, cell, LARGEST_EXACT))
}

pub fn float(cell: &[u8]) -> Option<f32> {
    fast_float2::parse(cell).ok().filter(|&nearest: &f32| stands_for(nearest.into(), cell, LARGEST_EXACT_FLOAT.into()))
}

/// Whether `nearest` is neither an overflow nor an underflow of `cell`, and keeps its digits before the point.
#[inline(always)]
#[expect(clippy::cast_possible_truncation, reason = "it is whole at this size, and saturates past any scaled number")]
fn stands_for(nearest: f64, cell: &[u8], largest_exact: u64) -> bool {
    if nearest != 0.0 && nearest.abs() < largest_exact as f64 {
        return true;
    }
    // The only other cells that parse are the words for NaN and infinity.
    let Some(numeral) = Numeral::parse(cell) else { return true };
    (!numeral.is_past(largest_exact) || scaled(cell, 0) == Some(nearest as i128)) && numeral.is_in_range(nearest)
}

/// Whether a pin to the number type `pin` would have to change `cell` in a way that inference never does.
pub fn would_change(cell: &[u8], pin: ColumnType) -> bool {
    let cell = trim_spaces(cell);
    let Some(numeral) = Numeral::parse(cell) else { return !cell.is_empty() };
    let kind = numeral.kind(cell, false);
    let is_code = kind.is_err_and(Loss::is_of_spelling);
    let prints_as_written = |float: f32| {
        [f64::from(float), float.to_string().parse().unwrap_or(f64::NAN)].map(Some).contains(&double(cell))
    };
    match pin {
        ColumnType::Double => kind.is_err(),
        ColumnType::Float => kind.is_err() || !float(cell).is_some_and(prints_as_written),
        ColumnType::Decimal { .. } => is_code,
        _ => is_code || !numeral.is_integer() || kind == Ok(Kinds::NUMBER),
    }
}

/// Days since 1970.
pub fn date(cell: &[u8]) -> Option<i32> {
    let pieces = iso_8601(cell).filter(|pieces| pieces.time().is_none())?;
    (pieces.date().duration_since(civil::date(1970, 1, 1)).as_hours() / 24).try_into().ok()
}

/// Microseconds since 1970. A time with an offset becomes UTC.
pub fn timestamp(cell: &[u8]) -> Option<i64> {
    let pieces = iso_8601(cell)?;
    let time = pieces.time().unwrap_or(civil::Time::midnight());
    // The parser would read a leap second as the second before it.
    let is_leap_second = time.second() == 59 && memchr::memmem::find(cell, b":60").is_some();
    if is_leap_second { None } else { microseconds(pieces.date().to_datetime(time), pieces.to_numeric_offset()) }
}

/// Since 1970, in UTC. `None` where that would drop digits.
pub fn microseconds(time: civil::DateTime, offset: Option<Offset>) -> Option<i64> {
    let local = time.duration_since(civil::date(1970, 1, 1).at(0, 0, 0, 0)).as_micros();
    let ahead = i128::from(offset.unwrap_or(Offset::UTC).seconds()) * 1_000_000;
    (local - ahead).try_into().ok().filter(|_| time.subsec_nanosecond() % 1000 == 0)
}

fn iso_8601(cell: &[u8]) -> Option<Pieces<'_>> {
    // Zone names in brackets are not ISO 8601, and would be dropped.
    Pieces::parse(cell).ok().filter(|_| !cell.contains(&b'['))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scaling_is_exact_or_refused() {
        assert_eq!(scaled(b"-007", 0), Some(-7));
        assert_eq!(scaled(b"1e+05", 0), Some(100_000));
        assert_eq!(scaled(b"12.3400", 2), Some(1234));
        assert_eq!(scaled(b"0e999999", 2), Some(0));
        for refused in ["1.5", "1e-1", "1e39", "NaN", ""] {
            assert_eq!(scaled(refused.as_bytes(), 0), None, "{refused}");
        }
    }

    #[test]
    fn a_double_never_rounds_a_whole_number_or_leaves_the_range() {
        assert_eq!(double(b"007.5"), Some(7.5));
        assert_eq!(double(b"-Inf"), Some(f64::NEG_INFINITY));
        assert_eq!(double(b"18014398509481984"), Some(2f64.powi(54)));
        for refused in ["9007199254740993", "1e999", "6.1e-512", "1,5"] {
            assert_eq!(double(refused.as_bytes()), None, "{refused}");
        }
    }

    #[test]
    fn dates_and_times_are_iso_8601() {
        assert_eq!(date(b"1969-12-31"), Some(-1));
        assert_eq!(timestamp(b"1970-01-01 01:00:00.5+01:00"), Some(500_000));
        assert_eq!(timestamp(b"1970-01-02"), Some(86_400_000_000));
        assert_eq!(timestamp(b"9999-12-31T23:59:59"), Some(253_402_300_799_000_000));
        for refused in ["2023-02-29", "03/04/2024", "2024-03-04 10:00"] {
            assert_eq!(date(refused.as_bytes()), None, "{refused}");
        }
        for refused in ["2016-12-31T23:59:60", "2024-03-04T10:00:00.0000001", "2024-03-04T10:00[Europe/Paris]"] {
            assert_eq!(timestamp(refused.as_bytes()), None, "{refused}");
        }
    }
}
