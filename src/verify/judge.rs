//! What a Parquet column must hold for a cell of the TSV.
//!
//! This goes by the plain typing rule and the standard library's parsers. It shares none of the reader's fast paths, so
//! that a fault in those cannot hide itself.

use jiff::fmt::temporal::DateTimeParser;

use super::value::{Domain, EPOCH, NANOS_A_DAY, NANOS_A_MICRO, Value};
use crate::infer::{Kinds, Rule, scaled, trim_spaces};

/// No two decimals of so few digits are the same DOUBLE.
const UNIQUE_DIGITS: usize = 15;

/// How the text of a cell compares with its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spelling {
    /// The value prints as the cell.
    Identical,
    Respelled,
    Marker,
    /// The column's type has no value for the cell, or only one that loses something, as 7 does of `007`.
    Misfit,
}

impl Spelling {
    pub const ALL: [Self; 4] = [Self::Identical, Self::Respelled, Self::Marker, Self::Misfit];
}

pub struct Judge {
    pub domain: Domain,
    pub rule: Rule,
}

impl Judge {
    /// `cell` is `None` where it is empty and the reader takes that for NULL.
    #[inline(always)]
    pub fn judge<'a>(&self, cell: Option<&'a str>) -> (Value<'a>, Spelling) {
        let text = cell.unwrap_or_default();
        if !self.rule.markers.is_empty() && self.rule.is_null(text.as_bytes()) {
            return (Value::Null, if text.is_empty() { Spelling::Identical } else { Spelling::Marker });
        }
        if self.domain == Domain::Text {
            return (cell.map_or(Value::Null, |cell| Value::Text(cell.as_bytes())), Spelling::Identical);
        }
        // Plain digits read the same in every number format.
        if self.domain == (Domain::Exact { scale: 0 })
            && let Some(whole) = plain_integer(text)
        {
            return (Value::Whole(whole.into()), Spelling::Identical);
        }
        match self.parse(text) {
            Some((value, true)) => (value, Spelling::Identical),
            Some((value, false)) => (value, Spelling::Respelled),
            None => (Value::Text(text.as_bytes()), Spelling::Misfit),
        }
    }

    /// The value, and whether it prints as the cell.
    fn parse(&self, cell: &str) -> Option<(Value<'static>, bool)> {
        let trimmed = trim_spaces(cell.as_bytes());
        let value = match self.domain {
            _ if trimmed.is_empty() => return Some((Value::Null, cell.is_empty())),
            Domain::Boolean => {
                let truth = ["false", "true"].iter().position(|word| word.as_bytes().eq_ignore_ascii_case(trimmed))?;
                return Some((Value::Whole(truth as i128), matches!(cell, "true" | "false")));
            }
            Domain::Date | Domain::Timestamp => Value::Whole(self.nanoseconds(trimmed)?),
            _ if trimmed.len() == cell.len() && self.rule.has_plain_numbers() => return self.number(cell),
            _ => {
                return self.rule.format.with_plain(trimmed, |plain| {
                    let (value, is_identical) = self.number(str::from_utf8(plain).ok()?)?;
                    Some((value, is_identical && plain == cell.as_bytes()))
                });
            }
        };
        Some((value, self.domain.print(value) == cell))
    }

    fn nanoseconds(&self, cell: &[u8]) -> Option<i128> {
        let date = || self.rule.dateformat.date(cell).map(|days| i128::from(days) * NANOS_A_DAY);
        let timestamp = || self.rule.timestampformat.timestamp(cell).map(|micros| i128::from(micros) * NANOS_A_MICRO);
        // Our pins refuse digits below a microsecond, but other tools keep them.
        let finer = || {
            let time = DateTimeParser::new().parse_datetime(cell).ok().filter(|time| time.nanosecond() != 0)?;
            Some(time.duration_since(EPOCH).as_nanos())
        };
        if self.domain == Domain::Date { date().or_else(timestamp) } else { timestamp().or_else(date).or_else(finer) }
    }

    /// `cell` has no spaces around it, a decimal point and no groups.
    fn number(&self, cell: &str) -> Option<(Value<'static>, bool)> {
        let value = match self.domain {
            Domain::Exact { scale } => Value::Whole(scaled(cell.as_bytes(), scale)?),
            Domain::Float => Value::Real(cell.parse::<f32>().ok()?.into()),
            _ => return self.double(cell),
        };
        let is_identical = self.domain.print(value) == cell;
        (is_identical || self.loses_nothing(cell, value)).then_some((value, is_identical))
    }

    fn double(&self, cell: &str) -> Option<(Value<'static>, bool)> {
        let number: f64 = cell.parse().ok()?;
        let value = Value::Real(number);
        if let Some(is_identical) = is_short_decimal_identical(cell) {
            return Some((value, is_identical));
        }
        let is_shortest = zmij::Buffer::new().format(number) == cell;
        // The quick printer writes 1e-7, 0.00001 and NaN, where DuckDB writes 1e-07, 1e-05 and nan.
        let is_identical = match number.abs() {
            1e-9..1e-4 => cell.contains("e-0") && self.domain.print(value) == cell,
            _ if number.is_nan() => cell == "nan",
            _ => is_shortest,
        };
        (is_shortest || is_identical || self.loses_nothing(cell, value)).then_some((value, is_identical))
    }

    /// A pin is the user's word that the spelling does not matter, and the survey has checked that each cell fits it.
    fn loses_nothing(&self, cell: &str, value: Value<'_>) -> bool {
        let pinned = self.rule.pin.filter(|pin| pin.is_number()).map(|pin| Domain::of(&pin.arrow()));
        let is_number = || Kinds::of_cell(cell.as_bytes()).is_number();
        match (self.domain, value) {
            _ if pinned == Some(self.domain) => true,
            // A decimal may hold more digits than the rule would trust to a DOUBLE.
            (Domain::Exact { .. }, _) => {
                pinned.is_some() || is_number() || !has_padding_or_plus(cell) && !cell.contains('E')
            }
            // The words for NaN and infinity, and not a number that has overflowed.
            (_, Value::Real(number)) if !number.is_finite() => !cell.contains(|c: char| c.is_ascii_digit()),
            (Domain::Float, _) => is_number() && self.domain.print(value).parse::<f64>() == cell.parse::<f64>(),
            _ => is_number(),
        }
    }
}

fn has_padding_or_plus(cell: &str) -> bool {
    matches!(cell.strip_prefix('-').unwrap_or(cell).as_bytes(), [b'+', ..] | [b'0', b'0'..=b'9', ..])
}

/// The value of a cell that is an integer as it would be printed.
#[inline(always)]
fn plain_integer(cell: &str) -> Option<i64> {
    matches!(cell.as_bytes(), b"0" | [b'1'..=b'9', ..] | [b'-', b'1'..=b'9', ..]).then(|| cell.parse().ok())?
}

/// For the common `12` and `-0.50`, which the rule takes for numbers, whether the DOUBLE prints as `cell`. That saves
/// printing it. `cell` must have parsed.
fn is_short_decimal_identical(cell: &str) -> Option<bool> {
    let digits = cell.strip_prefix('-').unwrap_or(cell).as_bytes();
    if digits.len() > UNIQUE_DIGITS || has_padding_or_plus(cell) || digits.iter().any(|&byte| byte > b'9') {
        return None;
    }
    // Below 0.0001, a DOUBLE prints with an exponent.
    let is_in_short_form = !digits.starts_with(b".") && !digits.starts_with(b"0.0000");
    let ends_as_printed = matches!(digits, [.., b'1'..=b'9'] | [.., b'.', b'0']);
    Some(is_in_short_form && ends_as_printed && digits.contains(&b'.'))
}
