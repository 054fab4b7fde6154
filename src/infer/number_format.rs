//! Numbers written with a decimal comma or in groups of three.

use super::{Cells, Span, cells::Window, kind::trim_spaces, numeral::split_sign};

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
    /// A decimal separator that no text has, so that a cell with a point or a comma is no number.
    pub const NO_SEPARATOR: u8 = 0xFF;

    /// Calls `work` on the cells with their numbers respelled plainly, so that the rule knows one spelling only.
    pub fn respelled<T>(self, cells: Cells<'_>, work: impl FnOnce(Cells<'_>) -> T) -> T {
        if self == Self::default() {
            return work(cells);
        }
        // No cell grows, and the fast paths look past the last.
        let mut text = vec![0; cells.spans.iter().map(|span| span.len as usize).sum::<usize>() + size_of::<Window>()];
        let mut end = 0;
        let respell = |cell| {
            let start = end;
            end += self.respell(cell, &mut text[start..]);
            Span::new(start, end - start)
        };
        let spans: Vec<Span> = cells.iter().map(respell).collect();
        work(Cells { text: &text, spans: &spans })
    }

    /// The same for one cell.
    pub fn with_plain<T>(self, cell: &[u8], work: impl FnOnce(&[u8]) -> T) -> T {
        if self == Self::default() {
            return work(cell);
        }
        let mut plain = vec![0; cell.len()];
        let len = self.respell(cell, &mut plain);
        work(&plain[..len])
    }

    /// Writes `cell` with a point and no groups, and gives its length. What is misspelled for this format comes out as
    /// no number.
    #[inline(always)]
    fn respell(self, cell: &[u8], out: &mut [u8]) -> usize {
        let (sign, mut rest) = split_sign(trim_spaces(cell));
        let mut len = 0;
        let mut push = |byte| {
            out[len] = byte;
            len += 1;
        };
        sign.into_iter().for_each(&mut push);
        let first = rest.iter().take(4).take_while(|byte| byte.is_ascii_digit()).count();
        if let Some(thousands) = self.thousands.filter(|_| (1..=3).contains(&first) && rest[0] != b'0') {
            rest[..first].iter().copied().for_each(&mut push);
            rest = &rest[first..];
            while let Some((group, after)) = split_group(rest, thousands) {
                group.into_iter().for_each(&mut push);
                rest = after;
            }
        }
        for &byte in rest {
            push(match byte {
                _ if byte == self.decimal_separator => b'.',
                b'.' => b'?',
                _ => byte,
            });
        }
        len
    }
}

/// The digits after `mark`, if `text` starts with it and there are exactly three, and the rest.
#[inline(always)]
fn split_group(text: &[u8], mark: char) -> Option<([u8; 3], &[u8])> {
    let after_mark = match u8::try_from(mark) {
        // Comparing slices of unknown length is a call.
        Ok(byte @ ..0x80) => text.strip_prefix(&[byte])?,
        _ => text.strip_prefix(mark.encode_utf8(&mut [0; 4]).as_bytes())?,
    };
    let (group, rest) = after_mark.split_first_chunk()?;
    (group.iter().all(u8::is_ascii_digit) && !rest.first().is_some_and(u8::is_ascii_digit)).then_some((*group, rest))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::infer::Kinds;

    #[test]
    fn groups_have_three_digits_or_the_cell_is_text() {
        let german = NumberFormat { decimal_separator: b',', thousands: Some('.') };
        let respelled = |cell: &str| german.with_plain(cell.as_bytes(), <[u8]>::to_vec);
        for (cell, plain) in [("-1.234.567,5", "-1234567.5"), (" 1234,5", "1234.5"), (",5", ".5"), ("true", "true")] {
            assert_eq!(respelled(cell), plain.as_bytes());
        }
        for cell in ["1.5", "1.2345", "1234.567", "0.123", "1.234.56", "1,234.567", ".123", "1,2,3"] {
            assert_eq!(Kinds::of_cell(&respelled(cell)), Kinds::TEXT, "{cell}");
        }
    }
}
