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
    has_point: bool,
    /// Whether a cell such as `1.500` is a number now, and would be another with the other decimal separator.
    has_marked_number: bool,
}

impl Formats {
    pub fn new(current: NumberFormat) -> Self {
        let known = KNOWN.map(|(decimal_separator, thousands)| NumberFormat { decimal_separator, thousands });
        let candidates = known.into_iter().filter(|format| *format != current).collect();
        Self {
            current,
            candidates,
            has_certain_comma: false,
            decimal_counts: 0,
            has_point: false,
            has_marked_number: false,
        }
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
        self.has_point |= cell.contains(&b'.');
        self.has_marked_number |= kind.is_number() && memchr::memchr2(b'.', b',', cell).is_some();
        if let Some(comma) = memchr::memrchr(b',', cell) {
            let is_grouped = cell[..comma].iter().skip(1).any(|byte| !byte.is_ascii_digit());
            self.has_certain_comma |= is_grouped || matches!(cell[comma..], [_, b'0', _, ..]);
            self.decimal_counts |= 1 << (cell.len() - comma - 1).min(31);
        }
        !self.candidates.is_empty()
    }

    /// The likeliest format, and another where the mark has two readings, as in `1,234` and `1.234`.
    pub fn suggestions(&self, rule: &Rule) -> Vec<Suggestion> {
        let first_with = |separator| self.candidates.iter().find(|format| format.decimal_separator == separator);
        let with = |format| Rule { format, ..rule.clone() };
        let has_comma = self.decimal_counts != 0;
        let is_fixed_width = self.decimal_counts.is_power_of_two() && self.decimal_counts >= 1 << 2;
        let could_be_pairs = has_comma && !self.has_certain_comma && !is_fixed_width;
        let conditional = |format: &NumberFormat| {
            let condition = match (format.decimal_separator, has_comma) {
                (b',', true) => "if the comma is a decimal separator",
                (b',', false) => "if the point marks thousands",
                (_, true) => "if the comma marks thousands",
                (_, false) => "if the point is a decimal separator",
            };
            Suggestion::conditional(condition, with(*format))
        };
        let changes_number = |format: &NumberFormat| {
            self.has_marked_number && format.decimal_separator != self.current.decimal_separator
        };
        match (first_with(b','), first_with(b'.')) {
            (Some(comma), Some(point)) if has_comma || self.has_point => vec![conditional(comma), conditional(point)],
            (Some(comma), None) if could_be_pairs => vec![conditional(comma)],
            (_, Some(only)) | (Some(only), None) if changes_number(only) => vec![conditional(only)],
            (_, Some(only)) | (Some(only), None) => vec![Suggestion::safe(with(*only))],
            (None, None) => Vec::new(),
        }
    }
}
