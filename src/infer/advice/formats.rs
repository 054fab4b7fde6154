//! The decimal separators and thousands marks under which every cell of a column is a number.

use super::Suggestion;
use crate::infer::{Kinds, NumberFormat, Rule};

/// The likeliest first.
const KNOWN: [(u8, Option<char>); 9] = [
    (b'.', None),
    (b'.', Some(',')),
    (b',', None),
    (b',', Some('.')),
    (b'.', Some(' ')),
    (b',', Some(' ')),
    (b'.', Some('\'')),
    (b',', Some('\u{A0}')),
    (b',', Some('\u{202F}')),
];

pub struct Formats {
    current: NumberFormat,
    candidates: Vec<NumberFormat>,
    /// Whether a cell such as `3,05` or `1.234,5` shows that the comma is in a number. `10,5` may be two counts.
    has_certain_comma: bool,
    /// Bit `n` is set if some cell has `n` digits after its comma. Pairs of counts seldom all have the same.
    decimal_counts: u32,
}

impl Formats {
    pub fn new(current: NumberFormat) -> Self {
        let known = KNOWN.map(|(decimal_separator, thousands)| NumberFormat { decimal_separator, thousands });
        let candidates = known.into_iter().filter(|format| *format != current).collect();
        Self { current, candidates, has_certain_comma: false, decimal_counts: 0 }
    }

    /// Whether any format is left after `cell`, which is of `kind` in the current one.
    pub fn observe(&mut self, cell: &[u8], kind: Kinds) -> bool {
        let is_plain_number = kind.is_number() && self.current.thousands.is_none();
        if is_plain_number && kind == Kinds::WHOLE {
            return true;
        }
        self.candidates.retain(|format| {
            is_plain_number && format.decimal_separator == self.current.decimal_separator
                || format.with_plain(cell, Kinds::of_cell).is_number()
        });
        if let Some(comma) = memchr::memrchr(b',', cell) {
            let is_grouped = cell[..comma].iter().skip(1).any(|byte| !byte.is_ascii_digit());
            self.has_certain_comma |= is_grouped || matches!(cell[comma..], [_, b'0', _, ..]);
            self.decimal_counts |= 1 << (cell.len() - comma - 1).min(31);
        }
        !self.candidates.is_empty()
    }

    /// The likeliest format, and another where the mark has two readings, as in `1,234`.
    pub fn suggestions(&self, rule: &Rule) -> Vec<Suggestion> {
        let first_with = |separator| self.candidates.iter().find(|format| format.decimal_separator == separator);
        let with = |&format| Rule { format, ..rule.clone() };
        let is_fixed_width = self.decimal_counts.is_power_of_two() && self.decimal_counts >= 1 << 2;
        let could_be_pairs = self.decimal_counts != 0 && !self.has_certain_comma && !is_fixed_width;
        let if_decimal = |comma| Suggestion::conditional("if the comma is a decimal separator", with(comma));
        match (first_with(b','), first_with(b'.')) {
            (Some(comma), Some(point)) if self.decimal_counts != 0 => {
                vec![if_decimal(comma), Suggestion::conditional("if it marks thousands", with(point))]
            }
            (Some(comma), None) if could_be_pairs => vec![if_decimal(comma)],
            (_, Some(only)) | (Some(only), None) => vec![Suggestion::safe(with(only))],
            (None, None) => Vec::new(),
        }
    }
}
