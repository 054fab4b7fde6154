//! What one cell is. This file is the typing rule; `glance`, `lanes` and `quick` only hurry it along.

use std::ops::{BitOr, BitOrAssign};

use super::ColumnType;

/// Past this, not every whole number is a DOUBLE.
pub(super) const LARGEST_EXACT: u64 = 1 << 53;
/// This many significant digits tell any two DOUBLEs apart, so a cell with more holds more than a DOUBLE does.
pub(super) const DOUBLE_DIGITS: usize = 17;
/// The smallest DOUBLE, 2^-1074, has this many decimals when written in full.
const MOST_DECIMALS: usize = 1074;

/// The kinds of value seen among some cells. A set, so that threads and files can merge theirs in any order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Kinds(u8);

impl Kinds {
    pub const NONE: Self = Self(0);
    pub const BOOLEAN: Self = Self(1);
    /// A whole number that fits in 32 bits.
    pub const WHOLE: Self = Self(2);
    /// Every whole number is a number too.
    pub const NUMBER: Self = Self(2 | 4);
    /// Text absorbs every other kind.
    pub const TEXT: Self = Self(15);

    pub fn of_cell(cell: &[u8]) -> Self {
        let cell = trim_spaces(cell);
        match Numeral::parse(cell) {
            Some(numeral) => numeral.kind(cell).unwrap_or(Self::TEXT),
            None if cell.is_empty() => Self::NONE,
            None if parse_boolean(cell).is_some() => Self::BOOLEAN,
            None => Self::TEXT,
        }
    }

    pub fn of_integer(value: i64) -> Self {
        match i32::try_from(value) {
            Ok(_) => Self::WHOLE,
            Err(_) if value.unsigned_abs() <= LARGEST_EXACT => Self::NUMBER,
            Err(_) => Self::TEXT,
        }
    }

    /// The kinds that make `column_type`, if inference can give it.
    pub fn of_type(column_type: ColumnType) -> Option<Self> {
        [Self::BOOLEAN, Self::WHOLE, Self::NUMBER, Self::TEXT]
            .into_iter()
            .find(|kinds| kinds.column_type() == column_type)
    }

    pub fn column_type(self) -> ColumnType {
        match self {
            Self::BOOLEAN => ColumnType::Boolean,
            Self::WHOLE => ColumnType::Integer,
            Self::NUMBER => ColumnType::Double,
            _ => ColumnType::Varchar,
        }
    }

    pub fn is_number(self) -> bool {
        matches!(self, Self::WHOLE | Self::NUMBER)
    }

    /// Whether these are all booleans or all numbers, and there is at least one.
    pub fn is_typed(self) -> bool {
        self == Self::BOOLEAN || self.is_number()
    }
}

impl BitOr for Kinds {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        let both = Self(self.0 | other.0);
        if both == Self::NONE || both.is_typed() { both } else { Self::TEXT }
    }
}

impl BitOrAssign for Kinds {
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}

/// A CR counts as a space: `paste` leaves one before the tab where it joins Windows files.
pub fn trim_spaces(mut cell: &[u8]) -> &[u8] {
    while let [b' ' | b'\r', rest @ ..] = cell {
        cell = rest;
    }
    while let [rest @ .., b' ' | b'\r'] = cell {
        cell = rest;
    }
    cell
}

pub(super) fn parse_boolean(cell: &[u8]) -> Option<bool> {
    let is_true = cell.eq_ignore_ascii_case(b"true");
    (is_true || cell.eq_ignore_ascii_case(b"false")).then_some(is_true)
}

/// Whether people often write `cell` for a missing value. That never makes it NULL: it only shapes messages.
pub fn is_marker(cell: &[u8]) -> bool {
    const MARKERS: [&str; 16] =
        ["NA", ".", "-", "--", "n/a", "NULL", "#N/A", "\\N", "NaN", "Inf", "-Inf", "None", "?", "<NA>", "ND", "N.A."];
    MARKERS.iter().any(|marker| marker.as_bytes().eq_ignore_ascii_case(trim_spaces(cell)))
}

/// A cell that is spelled like a number, in parts.
pub(super) struct Numeral<'a> {
    pub sign: Option<u8>,
    pub whole: &'a [u8],
    /// The digits after the point, if there is a point.
    pub fraction: Option<&'a [u8]>,
    /// Saturates far outside the range of any type.
    pub exponent: Option<i64>,
}

impl<'a> Numeral<'a> {
    pub fn parse(cell: &'a [u8]) -> Option<Self> {
        let (sign, rest) = split_sign(cell);
        let (whole, rest) = split_digits(rest);
        let (fraction, rest) = match rest {
            [b'.', rest @ ..] => {
                let (digits, rest) = split_digits(rest);
                (Some(digits), rest)
            }
            _ => (None, rest),
        };
        if whole.is_empty() && fraction.is_none_or(<[u8]>::is_empty) {
            return None;
        }
        let exponent = match rest {
            [] => None,
            [b'e' | b'E', rest @ ..] => {
                let (sign, rest) = split_sign(rest);
                let (digits @ [_, ..], []) = split_digits(rest) else { return None };
                let size = value_of(digits).min(1 << 40) as i64;
                Some(if sign == Some(b'-') { -size } else { size })
            }
            _ => return None,
        };
        Some(Self { sign, whole, fraction, exponent })
    }

    pub fn digits(&self) -> impl DoubleEndedIterator<Item = u8> + Clone + use<'a> {
        self.whole.iter().chain(self.fraction.unwrap_or_default()).map(|digit| digit - b'0')
    }

    /// Whether a DOUBLE would drop digits before the point.
    pub fn is_too_long(&self) -> bool {
        self.exponent.is_none() && value_of(self.whole) > LARGEST_EXACT
    }

    /// Whether `nearest` stands for this number at all, and not for an overflow or an underflow.
    pub fn is_in_range(&self, nearest: f64) -> bool {
        nearest.is_finite() && (nearest != 0.0 || self.digits().all(|digit| digit == 0))
    }

    /// Whether a DOUBLE would drop digits after the point. It drops none from a DOUBLE that `%.20f` has printed.
    fn is_too_precise(&self, cell: &[u8]) -> bool {
        let Some(fraction) = self.fraction.filter(|_| self.exponent.is_none()) else { return false };
        let decimals = fraction.iter().rposition(|&digit| digit != b'0').map_or(0, |last| last + 1);
        let digits = self.digits().take(self.whole.len() + decimals).skip_while(|&digit| digit == 0);
        let is_printed_from = |nearest: f64| {
            let printed = format!("{:.decimals$}", nearest.abs());
            Numeral::parse(printed.as_bytes())
                .is_some_and(|printed| printed.digits().skip_while(|&digit| digit == 0).eq(digits.clone()))
        };
        digits.clone().count() > DOUBLE_DIGITS
            && !(decimals <= MOST_DECIMALS && fast_float2::parse(cell).is_ok_and(is_printed_from))
    }

    /// The kind of number, or what would be lost in making it one.
    fn kind(&self, cell: &[u8]) -> Result<Kinds, &'static str> {
        if matches!(self.whole, [b'0', _, ..]) {
            return Err("its leading zero");
        }
        if self.is_too_long() || cell.len() > DOUBLE_DIGITS && self.is_too_precise(cell) {
            return Err("digits");
        }
        // Plates, clones and genes have ids such as 4930001E21. Programs print a point, a sign or a small e.
        if self.sign.is_none() && matches!(cell[self.whole.len()..], [b'E', b'0'..=b'9', ..]) {
            return Err("its spelling as an id");
        }
        if self.fraction.is_none() && self.exponent.is_none() {
            let size = value_of(self.whole) as i64;
            return match self.sign {
                Some(b'+') => Err("its plus sign"),
                Some(_) if size == 0 => Ok(Kinds::NUMBER),
                Some(_) => Ok(Kinds::of_integer(-size)),
                None => Ok(Kinds::of_integer(size)),
            };
        }
        let is_far_from_the_limits = cell.len() as i64 + self.exponent.unwrap_or(0).abs() < 300;
        let fits = is_far_from_the_limits || fast_float2::parse(cell).is_ok_and(|nearest| self.is_in_range(nearest));
        if fits { Ok(Kinds::NUMBER) } else { Err("its size") }
    }
}

/// What keeps a cell that is spelled like a number from being one.
pub fn loss_as_number(cell: &[u8]) -> Option<&'static str> {
    Numeral::parse(trim_spaces(cell))?.kind(trim_spaces(cell)).err()
}

pub(super) fn split_sign(text: &[u8]) -> (Option<u8>, &[u8]) {
    match text {
        [sign @ (b'+' | b'-'), rest @ ..] => (Some(*sign), rest),
        _ => (None, text),
    }
}

fn split_digits(text: &[u8]) -> (&[u8], &[u8]) {
    text.split_at(text.iter().take_while(|byte| byte.is_ascii_digit()).count())
}

fn value_of(digits: &[u8]) -> u64 {
    digits.iter().fold(0u64, |value, digit| value.saturating_mul(10).saturating_add(u64::from(digit - b'0')))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_kind(kind: Kinds, cells: &[&str]) {
        for cell in cells {
            assert_eq!(Kinds::of_cell(cell.as_bytes()), kind, "{cell:?}");
        }
    }

    #[test]
    fn cells_have_the_kinds_that_the_manual_lists() {
        assert_kind(Kinds::NONE, &["", "  "]);
        assert_kind(Kinds::BOOLEAN, &["true", "FALSE", " tRuE "]);
        assert_kind(Kinds::WHOLE, &["0", "-12", " 7 ", "7\r", "2147483647", "-2147483648"]);
        assert_kind(Kinds::NUMBER, &["2147483648", "-2147483649", "1.0", "1e3", ".5", "5.", "-0", "+1.2E+00"]);
        assert_kind(Kinds::NUMBER, &["5e-324", "0e999", "9007199254740992", "-9007199254740992.5", "1.7e308"]);
        assert_kind(Kinds::TEXT, &["NA", ".", "-", "NaN", "Inf", "061721946", "-004", "01.5", "+41446681800", "00"]);
        assert_kind(Kinds::TEXT, &["9007199254740993", "9007199254740993.5", "1e999", "6.1e-512", "1e", "e3", "1 2"]);
        assert_kind(Kinds::TEXT, &["T", "yes", "0x1F", "1_000", "1,5", "2024-03-04", "-.", "1.2.3", "\t1"]);
        assert_kind(Kinds::TEXT, &[&format!("0.{}1", "0".repeat(400)), "1e99999999999999999999999"]);
    }

    #[test]
    fn a_long_decimal_is_a_number_only_where_a_double_has_its_digits() {
        assert_kind(Kinds::NUMBER, &["0.30000000000000004", "-0.00012345678901234567", "1.234567890123456789e9"]);
        assert_kind(Kinds::NUMBER, &["0.10000000000000000555", "-.10000000000000000555", "0.10000000000000000000"]);
        assert_kind(Kinds::NUMBER, &[&format!("{:.1100}", f64::from_bits(1))]);
        assert_kind(Kinds::TEXT, &["1700000000.123456789", "1234567890123456.78", "0.10000000000000000556"]);
        assert_kind(Kinds::TEXT, &[&format!("0.{}", "3".repeat(70_000))]);
    }

    #[test]
    fn digits_around_a_capital_e_are_an_id() {
        assert_kind(Kinds::TEXT, &["3E10", "4930001E21", " 1E5 "]);
        assert_kind(Kinds::NUMBER, &["3e10", "1E+10", "1E-5", "1.5E10", "3.E10", "-3E10"]);
    }

    #[test]
    fn kinds_join_into_a_column_type() {
        assert_eq!((Kinds::WHOLE | Kinds::NUMBER).column_type(), ColumnType::Double);
        assert_eq!((Kinds::NONE | Kinds::WHOLE).column_type(), ColumnType::Integer);
        assert_eq!(Kinds::BOOLEAN | Kinds::WHOLE, Kinds::TEXT);
        assert_eq!(Kinds::NONE.column_type(), ColumnType::Varchar);
    }
}
