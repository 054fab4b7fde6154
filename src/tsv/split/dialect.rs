//! How a file writes its cells, and where its rows end.

use std::ops::ControlFlow;

use super::walk::{walk, walk_from_inside_quotes};

#[derive(Clone, Debug)]
pub struct Dialect {
    pub delimiter: Delimiter,
    pub quoting: Quoting,
    pub cr_ends_lines: bool,
    /// Quotes mean nothing in a row that starts with one of these.
    pub comments: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Delimiter {
    /// Never NUL, with which a walk fills up its last chunk.
    Byte(u8),
    /// Any run of spaces and tabs.
    Whitespace,
}

impl Delimiter {
    pub const TAB: Self = Self::Byte(b'\t');

    pub fn has(self, byte: u8) -> bool {
        match self {
            Self::Byte(delimiter) => byte == delimiter,
            Self::Whitespace => matches!(byte, b' ' | b'\t'),
        }
    }

    /// As the option `delim` takes it.
    pub fn name(self) -> String {
        match self {
            Self::TAB => r"\t".into(),
            Self::Byte(byte) => char::from(byte).into(),
            Self::Whitespace => "whitespace".into(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quoting {
    /// A quote is a character.
    Literal,
    /// A quote inside a quoted cell is `""`.
    Doubled,
    /// A quote inside a quoted cell is `\"`.
    Backslash,
    /// No cell is quoted, and a backslash escapes any character, as in a database's dump.
    Escaped,
}

impl Quoting {
    pub fn has_quotes(self) -> bool {
        matches!(self, Self::Doubled | Self::Backslash)
    }

    /// The byte without which a text reads as it does literally.
    fn mark(self) -> Option<u8> {
        match self {
            Self::Literal => None,
            Self::Doubled | Self::Backslash => Some(b'"'),
            Self::Escaped => Some(b'\\'),
        }
    }
}

impl Dialect {
    /// For a text whose layout is not known: no quotes or comments, and any line end.
    pub fn plain(delimiter: Delimiter) -> Self {
        Self { delimiter, quoting: Quoting::Literal, cr_ends_lines: true, comments: Vec::new() }
    }

    pub fn with_quoting(&self, quoting: Quoting) -> Self {
        Self { quoting, ..self.clone() }
    }

    pub fn is_comment(&self, row: &[u8]) -> bool {
        self.comments.iter().any(|comment| row.starts_with(comment.as_bytes()))
    }

    pub fn count_lines(&self, text: &[u8]) -> usize {
        let mut lines = 0;
        walk(text, &Self { quoting: Quoting::Literal, comments: Vec::new(), ..*self }, |marks| {
            lines += marks.line_ends.count_ones() as usize;
            ControlFlow::Continue(())
        });
        lines
    }

    /// The bytes that the first `count` rows of a whole text take, or all of it if it has fewer.
    pub fn len_of_rows(&self, text: &[u8], count: u64) -> usize {
        (0..count.min(text.len() as u64)).fold(0, |len, _| len + self.first_row_len(&text[len..]))
    }

    /// Of a whole text, in which even a last CR can end a row.
    pub fn first_row_len(&self, text: &[u8]) -> usize {
        self.walk_to_first_row_end(text).unwrap_or(text.len())
    }

    /// How many separators the first row has, with those of any short rows that end in the same chunk.
    pub fn first_row_separators(&self, text: &[u8]) -> usize {
        let mut separators = 0;
        walk(text, self, |marks| {
            separators += marks.separators.count_ones() as usize;
            if marks.row_ends == 0 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        separators
    }

    /// Where the first row of `text` ends, if more text could not change that. Here and in `last_row_end`, a first
    /// row with a bad quote ends just after it, and is refused when it is indexed.
    pub fn first_row_end(&self, text: &[u8]) -> Option<usize> {
        self.walk_to_first_row_end(settled(text))
    }

    fn walk_to_first_row_end(&self, text: &[u8]) -> Option<usize> {
        let mut end = None;
        let quotes = walk(text, self, |marks| {
            end = (marks.row_ends != 0).then(|| marks.base + marks.row_ends.trailing_zeros() as usize + 1);
            if end.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        end.or(quotes.malformed.map(|at| at + 1))
    }

    /// Where the last whole row of `text` ends, if more text could not change that.
    pub fn last_row_end(&self, text: &[u8]) -> Option<usize> {
        let text = settled(text);
        if self.quoting.mark().is_none_or(|mark| memchr::memchr(mark, text).is_none()) {
            let other_end = if self.cr_ends_lines { b'\r' } else { b'\n' };
            return memchr::memrchr2(b'\n', other_end, text).map(|at| at + 1);
        }
        self.last_row_end_by_tail(text).or_else(|| self.walk_to_last_row_end(text))
    }

    /// Finds the end from the last few lines alone, where they cannot start inside quotes without a bad quote following.
    /// If they do all the same, that quote is in the block, and is reported.
    fn last_row_end_by_tail(&self, text: &[u8]) -> Option<usize> {
        let start = memchr::memrchr(b'\n', &text[..text.len() - text.len() / 32])? + 1;
        if !self.quoting.has_quotes() || self.is_comment(&text[start..]) {
            return None;
        }
        let bad_quote = walk_from_inside_quotes(&text[start..], self).malformed?;
        let end = self.walk_to_last_row_end(&text[start..])?;
        (end > bad_quote && text[start + end - 1] == b'\n').then_some(start + end)
    }

    fn walk_to_last_row_end(&self, text: &[u8]) -> Option<usize> {
        let mut last = (0, 0);
        let quotes = walk(
            text,
            self,
            #[inline(always)]
            |marks| {
                last = if marks.row_ends == 0 { last } else { (marks.base, marks.row_ends) };
                ControlFlow::Continue(())
            },
        );
        let end = last.1.checked_ilog2().map(|bit| last.0 + bit as usize + 1);
        end.or(quotes.malformed.map(|at| at + 1))
    }
}

/// `text` without its last CRs, which may be the start of a CR LF or a CR CR LF.
fn settled(text: &[u8]) -> &[u8] {
    text.strip_suffix(b"\r\r").or(text.strip_suffix(b"\r")).unwrap_or(text)
}

/// Turns places in a text into line numbers. Asked in order, it counts each line once.
pub struct LineCounter<'a> {
    text: &'a [u8],
    dialect: &'a Dialect,
    counted: usize,
    line: u64,
}

impl<'a> LineCounter<'a> {
    pub fn new(text: &'a [u8], dialect: &'a Dialect, first_line: u64) -> Self {
        Self { text, dialect, counted: 0, line: first_line }
    }

    /// `at` must not lie before the last place that was asked about.
    pub fn line_of(&mut self, at: usize) -> u64 {
        self.line += self.dialect.count_lines(&self.text[self.counted..at]) as u64;
        self.counted = at;
        self.line
    }
}
