//! Numbers written with a decimal comma or in groups of three.

use super::{Cells, Span, kind::trim_spaces, numeral::split_sign};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NumberFormat {
    pub decimal_separator: u8,
    pub thousands: Option<char>,
}

impl Default for NumberFormat {
    fn default() -> Self {
        Self { decimal_separator: b'.', thousands: None }
    }
}

impl NumberFormat {
    /// Calls `work` on the cells with their numbers respelled plainly, so that the rule knows one spelling only.
    pub fn respelled<T>(self, cells: Cells<'_>, work: impl FnOnce(Cells<'_>) -> T) -> T {
        if self == Self::default() {
            return work(cells);
        }
        let mut text = Vec::new();
        let respell = |cell| {
            let start = text.len();
            self.respell(cell, &mut text);
            Span::new(start, text.len() - start)
        };
        let spans: Vec<Span> = cells.iter().map(respell).collect();
        work(Cells { text: &text, spans: &spans })
    }

    /// The same for one cell.
    pub fn with_plain<T>(self, cell: &[u8], work: impl FnOnce(&[u8]) -> T) -> T {
        if self == Self::default() {
            return work(cell);
        }
        let mut plain = Vec::with_capacity(cell.len());
        self.respell(cell, &mut plain);
        work(&plain)
    }

    /// Appends `cell` with a point and no groups. What is misspelled for this format comes out as no number.
    fn respell(self, cell: &[u8], out: &mut Vec<u8>) {
        let (sign, mut rest) = split_sign(trim_spaces(cell));
        out.extend(sign);
        if let Some(thousands) = self.thousands {
            let mut buffer = [0; 4];
            let separator = thousands.encode_utf8(&mut buffer).as_bytes();
            let digits_at = |text: &[u8]| text.iter().take_while(|byte| byte.is_ascii_digit()).count();
            let first = digits_at(rest);
            if (1..=3).contains(&first) && rest[0] != b'0' {
                out.extend_from_slice(&rest[..first]);
                rest = &rest[first..];
                while let Some(group) = rest.strip_prefix(separator).filter(|group| digits_at(group) == 3) {
                    out.extend_from_slice(&group[..3]);
                    rest = &group[3..];
                }
            }
        }
        out.extend(rest.iter().map(|&byte| match byte {
            _ if byte == self.decimal_separator => b'.',
            b'.' => b'?',
            _ => byte,
        }));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::infer::Kinds;

    #[test]
    fn groups_have_three_digits_or_the_cell_is_text() {
        let respelled = |cell: &str| {
            let mut out = Vec::new();
            NumberFormat { decimal_separator: b',', thousands: Some('.') }.respell(cell.as_bytes(), &mut out);
            out
        };
        for (cell, plain) in [("-1.234.567,5", "-1234567.5"), (" 1234,5", "1234.5"), (",5", ".5"), ("true", "true")] {
            assert_eq!(respelled(cell), plain.as_bytes());
        }
        for cell in ["1.5", "1.2345", "1234.567", "0.123", "1.234.56", "1,234.567", ".123", "1,2,3"] {
            assert_eq!(Kinds::of_cell(&respelled(cell)), Kinds::TEXT, "{cell}");
        }
    }
}
