//! Finds a number type for a column that is text only because a DOUBLE would change some of its numbers.

use super::Suggestion;
use crate::infer::{
    ColumnType, Kinds, Rule,
    numeral::{DOUBLE_DIGITS, Loss, Numeral},
    parse,
};

#[derive(Clone, Copy, Default)]
pub struct Numerals {
    /// The most digits that any cell needs before the point, and after it.
    whole_digits: i64,
    decimals: i64,
    exceeds_bigint: bool,
    exceeds_double: bool,
    pub(super) is_rounded_as_double: bool,
    pub(super) has_infinity: bool,
    /// Whether a cell is a code, such as `007`, whose spelling no number keeps.
    has_code: bool,
    wants_decimal: bool,
}

impl Numerals {
    /// Starts from all the cells that `pin` holds. A DECIMAL is only ever widened.
    pub(super) fn new(pin: Option<ColumnType>) -> Self {
        match pin {
            Some(ColumnType::Decimal { precision, scale }) => Self {
                whole_digits: (precision - scale).into(),
                decimals: scale.into(),
                is_rounded_as_double: usize::from(precision) > DOUBLE_DIGITS,
                wants_decimal: true,
                ..Self::default()
            },
            _ => Self { whole_digits: pin.map_or(0, integer_digits), ..Self::default() },
        }
    }

    /// For cells that cannot be looked at, any of which may be too long for a DOUBLE.
    pub fn unseen() -> Self {
        Self { is_rounded_as_double: true, ..Self::default() }
    }

    /// Adds a `cell` that the pin of `rule` refuses, if it is spelled in digits.
    pub fn observe_misfit(&mut self, rule: &Rule, cell: &[u8]) {
        rule.format.with_plain(cell, |plain| {
            if Numeral::parse(plain).is_some() {
                self.observe(plain, Kinds::of_plain(plain, rule.big_integers));
            }
        });
    }

    pub fn merge(&mut self, other: Self) {
        self.whole_digits = self.whole_digits.max(other.whole_digits);
        self.decimals = self.decimals.max(other.decimals);
        self.exceeds_bigint |= other.exceeds_bigint;
        self.exceeds_double |= other.exceeds_double;
        self.is_rounded_as_double |= other.is_rounded_as_double;
        self.has_infinity |= other.has_infinity;
        self.has_code |= other.has_code;
        self.wants_decimal |= other.wants_decimal;
    }

    /// Whether `cell`, which the rule gives `kind`, is spelled like a number.
    pub(super) fn observe(&mut self, cell: &[u8], kind: Kinds) -> bool {
        let Some(numeral) = Numeral::parse(cell) else {
            self.has_infinity = true;
            return parse::double(cell).is_some();
        };
        let (whole_digits, decimals) = numeral.places();
        self.whole_digits = self.whole_digits.max(whole_digits);
        self.decimals = self.decimals.max(decimals);
        self.exceeds_bigint |= decimals > 0 || whole_digits > 18 && parse::whole::<i64>(cell).is_none();
        if kind == Kinds::TEXT {
            self.has_code |= numeral.loss(cell).is_some_and(Loss::is_of_spelling);
            self.is_rounded_as_double = self.is_rounded_as_double || numeral.loses_digits(cell);
            self.exceeds_double = self.exceeds_double || parse::double(cell).is_none();
        } else {
            self.is_rounded_as_double |= kind == Kinds::HUGE;
            self.exceeds_double |= kind == Kinds::HUGE;
        }
        true
    }

    /// The plainest type that keeps every digit.
    pub(super) fn exact_type(&self) -> Option<ColumnType> {
        let bigint = (!self.exceeds_bigint).then_some(ColumnType::BigInt);
        let double = (!self.exceeds_double && !self.is_rounded_as_double).then_some(ColumnType::Double);
        let precision = u8::try_from(self.whole_digits + self.decimals).ok();
        let decimal =
            precision.zip(self.decimals.try_into().ok()).and_then(|(all, scale)| ColumnType::decimal(all, scale));
        match self {
            Self { has_infinity: true, .. } => double,
            Self { wants_decimal: true, .. } => decimal,
            _ => bigint.or(double).or(decimal),
        }
    }

    pub(super) fn suggestions(&self, rule: &Rule) -> Vec<Suggestion> {
        if self.has_code {
            return Vec::new();
        }
        let pinned = |pin| Rule { pin: Some(pin), ..rule.clone() };
        let exact = self.exact_type().map(|pin| Suggestion::safe(pinned(pin)));
        let can_round = self.is_rounded_as_double && !self.exceeds_double && self.decimals > 0;
        let rounded = can_round.then(|| Suggestion::conditional("to round them", pinned(ColumnType::Double)));
        exact.into_iter().chain(rounded).collect()
    }
}

/// The most digits that an integer type holds, and 0 for any other.
fn integer_digits(pin: ColumnType) -> i64 {
    let arrow = pin.arrow();
    let bytes = arrow.primitive_width().filter(|_| arrow.is_integer());
    bytes.map_or(0, |bytes| i64::from((1u128 << (8 * bytes)).ilog10()) + 1)
}
