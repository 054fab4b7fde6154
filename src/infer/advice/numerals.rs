//! Finds a number type for a column that is text only because a DOUBLE would change some of its numbers.

use super::Suggestion;
use crate::infer::{
    ColumnType, Kinds, Rule,
    numeral::{Loss, Numeral},
    parse,
};

#[derive(Default)]
pub struct Numerals {
    /// The most digits that any cell needs before the point, and after it.
    whole_digits: i64,
    decimals: i64,
    exceeds_bigint: bool,
    exceeds_double: bool,
    is_rounded_as_double: bool,
    has_infinity: bool,
    /// Whether a cell is a code, such as `007`, whose spelling no number keeps.
    has_code: bool,
    wants_decimal: bool,
}

impl Numerals {
    /// A DECIMAL `pin` is only ever widened.
    pub fn new(pin: Option<ColumnType>) -> Self {
        let Some(ColumnType::Decimal { precision, scale }) = pin else { return Self::default() };
        Self {
            whole_digits: (precision - scale).into(),
            decimals: scale.into(),
            wants_decimal: true,
            ..Self::default()
        }
    }

    /// Whether `cell`, which the rule gives `kind`, is spelled like a number.
    pub fn observe(&mut self, cell: &[u8], kind: Kinds) -> bool {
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
    pub fn exact_type(&self) -> Option<ColumnType> {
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

    pub fn suggestions(&self, rule: &Rule) -> Vec<Suggestion> {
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
