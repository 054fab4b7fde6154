//! What one cell is. This file and `numeral` are the typing rule; `fast` must agree with them.

use std::ops::{BitOr, BitOrAssign};

use super::{
    ColumnType,
    numeral::{LARGEST_EXACT, Loss, Numeral},
};

/// The kinds of value seen among some cells. A set, so that threads and files can merge theirs in any order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Kinds(u8);

/// Each has the bits of those that it holds: `WHOLE` < `WIDE` < `BIG` < `NUMBER`, and `BIG` < `HUGE`.
impl Kinds {
    pub const NONE: Self = Self(0);
    pub const BOOLEAN: Self = Self(0b1);
    /// A whole number that fits in 32 bits.
    pub const WHOLE: Self = Self(0b10);
    /// A whole number up to 2^53, which makes a DOUBLE.
    pub const WIDE: Self = Self(0b110);
    /// The same under `big_integers`, where it makes a BIGINT.
    pub const BIG: Self = Self(0b1110);
    pub const NUMBER: Self = Self(0b1_1110);
    /// A whole number that only a BIGINT holds, under `big_integers`. Beside a `NUMBER` it is text.
    pub const HUGE: Self = Self(0b10_1110);
    /// Text absorbs every other kind.
    pub const TEXT: Self = Self(0b11_1111);

    /// With no options.
    pub fn of_cell(cell: &[u8]) -> Self {
        Self::of_plain(cell, false)
    }

    /// `cell` has a decimal point, if anything, and no groups.
    pub(super) fn of_plain(cell: &[u8], big_integers: bool) -> Self {
        let cell = trim_spaces(cell);
        match Numeral::parse(cell) {
            Some(numeral) => numeral.kind(cell, big_integers).unwrap_or(Self::TEXT),
            None if cell.is_empty() => Self::NONE,
            None if parse_boolean(cell).is_some() => Self::BOOLEAN,
            None => Self::TEXT,
        }
    }

    pub(super) fn of_integer(value: i64, big_integers: bool) -> Self {
        match (value.unsigned_abs() <= LARGEST_EXACT, big_integers) {
            _ if i32::try_from(value).is_ok() => Self::WHOLE,
            (true, false) => Self::WIDE,
            (true, true) => Self::BIG,
            (false, true) => Self::HUGE,
            (false, false) => Self::TEXT,
        }
    }

    /// The widest kinds that make `column_type`, if inference can give it.
    pub fn of_type(column_type: ColumnType) -> Option<Self> {
        [Self::BOOLEAN, Self::WHOLE, Self::HUGE, Self::NUMBER, Self::TEXT]
            .into_iter()
            .find(|kinds| kinds.column_type() == column_type)
    }

    pub fn column_type(self) -> ColumnType {
        match self {
            Self::BOOLEAN => ColumnType::Boolean,
            Self::WHOLE => ColumnType::Integer,
            Self::BIG | Self::HUGE => ColumnType::BigInt,
            Self::WIDE | Self::NUMBER => ColumnType::Double,
            _ => ColumnType::Varchar,
        }
    }

    pub fn is_number(self) -> bool {
        matches!(self, Self::WHOLE | Self::NUMBER) || self.is_past_32_bits()
    }

    /// Whether these are all whole numbers, and some are too large for an INTEGER.
    pub fn is_past_32_bits(self) -> bool {
        matches!(self, Self::WIDE | Self::BIG | Self::HUGE)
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

/// Whether `cell` is a known spelling of "missing". That never makes it NULL: it only shapes advice.
pub(super) fn is_missing(cell: &[u8]) -> bool {
    const SPELLINGS: [&str; 14] =
        ["NA", ".", "-", "--", "n/a", "NULL", "#N/A", "\\N", "NaN", "None", "?", "<NA>", "ND", "N.A."];
    SPELLINGS.iter().any(|spelling| spelling.as_bytes().eq_ignore_ascii_case(trim_spaces(cell)))
}

/// Whether `cell` often stands among numbers: a spelling of "missing", or an infinity.
pub fn is_marker(cell: &[u8]) -> bool {
    is_missing(cell) || ["Inf", "-Inf"].iter().any(|word| word.as_bytes().eq_ignore_ascii_case(trim_spaces(cell)))
}

/// What keeps a cell that is spelled like a number from being one.
pub fn loss_as_number(cell: &[u8]) -> Option<Loss> {
    Numeral::parse(trim_spaces(cell))?.loss(trim_spaces(cell))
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
        assert_kind(Kinds::WIDE, &["2147483648", "-2147483649", "9007199254740992"]);
        assert_kind(Kinds::NUMBER, &["1.0", "1e3", ".5", "5.", "-0", "+1.2E+00"]);
        assert_kind(Kinds::NUMBER, &["5e-324", "0e999", "-9007199254740992.5", "1.7e308"]);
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
        assert_eq!((Kinds::BIG | Kinds::NUMBER).column_type(), ColumnType::Double);
        assert_eq!((Kinds::WHOLE | Kinds::HUGE).column_type(), ColumnType::BigInt);
        assert_eq!(Kinds::HUGE | Kinds::NUMBER, Kinds::TEXT);
        assert_eq!(Kinds::BOOLEAN | Kinds::WHOLE, Kinds::TEXT);
        assert_eq!(Kinds::NONE.column_type(), ColumnType::Varchar);
    }
}
