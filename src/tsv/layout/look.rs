//! What a cell or a column looks like to a person. Looser than the typing rule, this decides questions and advice, and
//! never a type.

use crate::infer::{Kinds, is_marker};

const DATE_WORDS: [&str; 17] =
    ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec", "t", "z", "am", "pm", "utc"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Look {
    /// Empty, or a marker such as `NA`.
    Missing,
    Boolean,
    /// Also padded codes and long ids.
    Number,
    /// Digits with marks among them: dates, times, and numbers in another country's format.
    Digits,
    Word,
}

impl Look {
    pub fn of(cell: &[u8]) -> Self {
        let kinds = Kinds::of_cell(cell);
        if kinds.is_number() {
            return Self::Number;
        }
        let text = str::from_utf8(cell.trim_ascii()).unwrap_or("text");
        let starts_with_digit = text.trim_start_matches(['-', '+']).starts_with(|c: char| c.is_ascii_digit());
        match text.parse::<f64>() {
            _ if kinds == Kinds::NONE || is_marker(cell) => Self::Missing,
            _ if kinds == Kinds::BOOLEAN => Self::Boolean,
            Ok(_) if text.contains(|c: char| c.is_ascii_digit()) => Self::Number,
            // Infinity and NaN stand among numbers, and prove no more than a marker does.
            Ok(_) => Self::Missing,
            Err(_) if starts_with_digit && has_only_date_words(text) => Self::Digits,
            Err(_) => Self::Word,
        }
    }

    /// The look that all of `cells` share, gaps aside.
    pub fn of_column<'a>(cells: impl IntoIterator<Item = &'a [u8]>) -> Self {
        let mut shared = Self::Missing;
        for cell in cells {
            shared = shared.join(Self::of(cell));
            if shared == Self::Word {
                break;
            }
        }
        shared
    }

    pub fn is_value(self) -> bool {
        matches!(self, Self::Boolean | Self::Number | Self::Digits)
    }

    /// Whether a cell of this look would be out of place in a column of values that look like `column`.
    pub fn contradicts(self, column: Self) -> bool {
        column.is_value() && self.join(column) == Self::Word
    }

    /// Whether a cell of this look is a value like those of `column`.
    pub fn fits(self, column: Self) -> bool {
        self.is_value() && column.is_value() && self.join(column) == column
    }

    fn join(self, other: Self) -> Self {
        match (self, other) {
            (Self::Missing, look) | (look, Self::Missing) => look,
            (Self::Number, Self::Digits) | (Self::Digits, Self::Number) => Self::Digits,
            _ if self == other => self,
            _ => Self::Word,
        }
    }
}

fn has_only_date_words(text: &str) -> bool {
    let mut words = text.split(|c: char| c.is_ascii_digit() || "-+/.,:' \u{A0}\u{202F}".contains(c));
    words.all(|word| word.is_empty() || DATE_WORDS.iter().any(|known| known.eq_ignore_ascii_case(word)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cells_look_as_a_person_would_say() {
        let expected = [
            (Look::Missing, &["", " ", "NA", "-Inf"][..]),
            (Look::Number, &["1", "007", "1234567890123456789", "6.1e-512", "3E10"]),
            (Look::Digits, &["2024-01-31", "31-Jan-2024", "2024-01-31T10:00:00Z", "10:30", "-1,5"]),
            (Look::Word, &["rs1", "5s", "May", "m3/s", "1st"]),
        ];
        for (look, cells) in expected {
            cells.iter().for_each(|cell| assert_eq!(Look::of(cell.as_bytes()), look, "{cell}"));
        }
    }
}
