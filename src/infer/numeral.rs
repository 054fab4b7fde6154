//! A cell that is spelled like a number, and whether it can become one without a loss.

use std::fmt;

use super::Kinds;

/// Past this, not every whole number is a DOUBLE.
pub const LARGEST_EXACT: u64 = 1 << 53;
/// This many significant digits tell any two DOUBLEs apart, so a cell with more holds more than a DOUBLE does.
pub const DOUBLE_DIGITS: usize = 17;
/// The smallest DOUBLE, 2^-1074, has this many decimals when written in full.
const MOST_DECIMALS: usize = 1074;

/// What a numeral would lose as a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Loss {
    LeadingZero,
    PlusSign,
    Id,
    Digits,
    Size,
}

impl Loss {
    /// Whether the cell is a code, whose spelling no number type keeps.
    pub fn is_of_spelling(self) -> bool {
        matches!(self, Self::LeadingZero | Self::PlusSign | Self::Id)
    }
}

impl fmt::Display for Loss {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::LeadingZero => "its leading zero",
            Self::PlusSign => "its plus sign",
            Self::Id => "its spelling as an id",
            Self::Digits => "digits",
            Self::Size => "its size",
        })
    }
}

pub struct Numeral<'a> {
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
                let size = value_of(digits).min(1 << 40).cast_signed();
                Some(if sign == Some(b'-') { -size } else { size })
            }
            _ => return None,
        };
        Some(Self { sign, whole, fraction, exponent })
    }

    pub fn digits(&self) -> impl DoubleEndedIterator<Item = u8> + Clone + use<'a> {
        self.whole.iter().chain(self.fraction.unwrap_or_default()).map(|digit| digit - b'0')
    }

    /// How many digits the number needs before the point, and how many after it.
    pub fn places(&self) -> (i64, i64) {
        let Some(first) = self.digits().position(|digit| digit != 0) else { return (0, 0) };
        let zeros_at_end = self.digits().rev().take_while(|&digit| digit == 0).count();
        let end = self.whole.len() + self.fraction.map_or(0, <[u8]>::len) - zeros_at_end;
        let point = self.whole.len() as i64 + self.exponent.unwrap_or(0);
        ((point - first as i64).max(0), (end as i64 - point).max(0))
    }

    /// Whether it is written with neither a point nor an exponent.
    pub fn is_integer(&self) -> bool {
        self.fraction.is_none() && self.exponent.is_none()
    }

    /// Whether it has no exponent, and its digits before the point come to more than `limit`.
    pub fn is_past(&self, limit: u64) -> bool {
        self.exponent.is_none() && value_of(self.whole) > limit
    }

    /// Whether `nearest` stands for this number at all, and not for an overflow or an underflow.
    pub fn is_in_range(&self, nearest: f64) -> bool {
        nearest.is_finite() && (nearest != 0.0 || self.digits().all(|digit| digit == 0))
    }

    /// Whether a DOUBLE would drop digits, on either side of the point.
    pub fn loses_digits(&self, cell: &[u8]) -> bool {
        self.is_past(LARGEST_EXACT) || cell.len() > DOUBLE_DIGITS && self.is_too_precise(cell)
    }

    /// Whether a DOUBLE would drop digits after the point. A DOUBLE printed long, as by `%.20f`, loses none.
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

    pub fn loss(&self, cell: &[u8]) -> Option<Loss> {
        self.kind(cell, false).err()
    }

    pub fn kind(&self, cell: &[u8], big_integers: bool) -> Result<Kinds, Loss> {
        if matches!(self.whole, [b'0', _, ..]) {
            return Err(Loss::LeadingZero);
        }
        if self.is_integer() {
            let size = i128::from(value_of(self.whole));
            let value = match self.sign {
                Some(b'+') => return Err(Loss::PlusSign),
                Some(_) if size == 0 => return Ok(Kinds::NUMBER),
                Some(_) => -size,
                None => size,
            };
            let kind = i64::try_from(value).map(|value| Kinds::of_integer(value, big_integers));
            return kind.ok().filter(|&kind| kind != Kinds::TEXT).ok_or(Loss::Digits);
        }
        if self.loses_digits(cell) {
            return Err(Loss::Digits);
        }
        // Plates, clones and genes have ids such as 4930001E21. Programs print a point, a sign or a small e.
        if self.sign.is_none() && matches!(cell[self.whole.len()..], [b'E', b'0'..=b'9', ..]) {
            return Err(Loss::Id);
        }
        let is_far_from_the_limits = cell.len() as i64 + self.exponent.unwrap_or(0).abs() < 300;
        let fits = is_far_from_the_limits || fast_float2::parse(cell).is_ok_and(|nearest| self.is_in_range(nearest));
        if fits { Ok(Kinds::NUMBER) } else { Err(Loss::Size) }
    }
}

pub fn split_sign(text: &[u8]) -> (Option<u8>, &[u8]) {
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
