//! Text to rows of cells.

use super::{Cause, Refusal, number::PADDING};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Quotes {
    Literal,
    Doubled,
    Backslash,
    /// As in a database's dump.
    Escaped,
}

#[derive(Clone, Copy, Debug)]
pub struct Syntax<'a> {
    /// A space stands for whitespace.
    pub delimiter: u8,
    pub quotes: Quotes,
    pub cr_ends_lines: bool,
    pub comment: Option<&'a str>,
}

#[derive(Clone, Debug)]
pub struct Cell<'a> {
    pub written: &'a [u8],
    pub value: Vec<u8>,
    pub is_null: bool,
    pub is_quoted: bool,
    /// Whether the literal reading would split it.
    pub holds_separator: bool,
}

#[derive(Clone, Debug)]
pub struct Row<'a> {
    pub cells: Vec<Cell<'a>>,
    /// From the first cell to the last.
    pub written: &'a [u8],
    /// With any whitespace around them.
    pub whole: &'a [u8],
    /// With the line end too.
    pub len: usize,
}

impl Cell<'_> {
    pub fn is_empty(&self) -> bool {
        self.written.iter().all(|&byte| byte == b' ' || byte == b'\r') || self.is_quoted && self.value.is_empty()
    }

    pub fn text(&self) -> Option<String> {
        (!self.is_null).then(|| String::from_utf8_lossy(&self.value).into_owned())
    }

    pub fn trimmed(&self) -> String {
        String::from_utf8_lossy(&self.value).trim_matches(PADDING).to_owned()
    }
}

impl Row<'_> {
    pub fn width(&self) -> usize {
        self.cells.len()
    }

    /// The width without the empty cells at the end.
    pub fn filled(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
    }

    pub fn is_blank(&self) -> bool {
        self.cells.iter().all(|cell| cell.is_empty() && !cell.is_quoted)
    }

    pub fn is_bare_tabs(&self) -> bool {
        self.width() > 1 && self.cells.iter().all(|cell| cell.written.is_empty())
    }
}

impl Syntax<'_> {
    pub fn literal(self) -> Self {
        Self { quotes: Quotes::Literal, ..self }
    }

    pub fn is_comment(self, text: &[u8]) -> bool {
        self.comment.is_some_and(|comment| text.starts_with(comment.as_bytes()))
    }

    /// The length of the line end that `text` starts with.
    pub fn line_end(self, text: &[u8]) -> Option<usize> {
        match text {
            [b'\r', b'\r', b'\n', ..] => Some(3),
            [b'\r', b'\n', ..] => Some(2),
            [b'\n', ..] => Some(1),
            [b'\r', ..] if self.cr_ends_lines => Some(1),
            _ => None,
        }
    }

    pub fn count_lines(self, text: &[u8]) -> usize {
        (0..text.len()).filter(|&at| self.line_end(&text[at..]) == Some(1)).count()
    }

    pub fn is_delimiter(self, byte: u8) -> bool {
        byte == self.delimiter || self.delimiter == b' ' && byte == b'\t'
    }

    /// The first row of `text`, or `None` where it has a bad or open quote.
    pub fn row(self, text: &[u8]) -> Option<Row<'_>> {
        self.row_or_bad_cell(text).ok()
    }

    /// The error is where the bad cell starts.
    fn row_or_bad_cell(self, text: &[u8]) -> Result<Row<'_>, usize> {
        let may_be_quoted = [Quotes::Doubled, Quotes::Backslash].contains(&self.quotes) && !self.is_comment(text);
        let blanks = |at: usize| {
            text[at..].iter().take_while(|&&byte| self.delimiter == b' ' && self.is_delimiter(byte)).count()
        };
        let start = blanks(0);
        let mut cells = Vec::new();
        let mut at = start;
        loop {
            let rest = &text[at..];
            let cell = match self.quotes {
                Quotes::Escaped => self.escaped(rest),
                _ if may_be_quoted && rest.starts_with(b"\"") => self.quoted(rest),
                _ => Some(self.bare(rest)),
            };
            let cell = cell.ok_or(at)?;
            let cell_end = at + cell.written.len();
            let next = cell_end + blanks(cell_end);
            cells.push(cell);
            if let Some(line_end) = self.line_end(&text[next..]).or((next == text.len()).then_some(0)) {
                return Ok(Row { cells, written: &text[start..cell_end], whole: &text[..next], len: next + line_end });
            }
            if !self.is_delimiter(text[cell_end]) {
                return Err(at);
            }
            at = next.max(cell_end + 1);
        }
    }

    /// The first line of `text`, with its quotes as plain characters.
    pub fn line(self, text: &[u8]) -> Row<'_> {
        self.literal().row(text).unwrap()
    }

    fn starts_with_separator(self, text: &[u8]) -> bool {
        text.first().is_some_and(|&byte| self.is_delimiter(byte)) || self.line_end(text).is_some()
    }

    fn bare(self, text: &[u8]) -> Cell<'_> {
        let len = (0..text.len()).find(|&at| self.starts_with_separator(&text[at..])).unwrap_or(text.len());
        Cell {
            written: &text[..len],
            value: text[..len].to_vec(),
            is_null: false,
            is_quoted: false,
            holds_separator: false,
        }
    }

    /// `None` where the text ends with an escaped line end.
    fn escaped(self, text: &[u8]) -> Option<Cell<'_>> {
        let mut value = Vec::new();
        let mut at = 0;
        while at < text.len() && !self.starts_with_separator(&text[at..]) {
            let (bytes, len): (&[u8], usize) = match &text[at..] {
                [b'\\', end @ ..] if end.len() < 3 && self.line_end(end) == Some(end.len()) => return None,
                [b'\\', b'\r', b'\n', ..] => (b"\r\n", 3),
                [b'\\', next, ..] => match b"0btnvfr".iter().position(|letter| letter == next) {
                    Some(known) => (&b"\0\x08\t\n\x0B\x0C\r"[known..=known], 2),
                    None if next.is_ascii() && !next.is_ascii_alphanumeric() => (&text[at + 1..at + 2], 2),
                    None => (&text[at..at + 2], 2),
                },
                rest => (&rest[..1], 1),
            };
            value.extend(bytes);
            at += len;
        }
        Some(Cell {
            written: &text[..at],
            value,
            is_null: &text[..at] == br"\N",
            is_quoted: false,
            holds_separator: false,
        })
    }

    fn quoted(self, text: &[u8]) -> Option<Cell<'_>> {
        let escape = if self.quotes == Quotes::Backslash { b'\\' } else { b'"' };
        let (mut value, mut holds_separator, mut at) = (Vec::new(), false, 1);
        loop {
            if text[at..].starts_with(&[escape, b'"']) {
                at += 1;
            } else if *text.get(at)? == b'"' {
                return Some(Cell { written: &text[..=at], value, is_null: false, is_quoted: true, holds_separator });
            }
            holds_separator |= self.starts_with_separator(&text[at..]);
            value.push(text[at]);
            at += 1;
        }
    }
}

/// All of a file, in which any tail of it has a line number.
#[derive(Clone, Copy)]
pub struct Text<'a> {
    pub whole: &'a [u8],
    pub cr_ends_lines: bool,
}

impl Text<'_> {
    fn syntax(self) -> Syntax<'static> {
        Syntax { delimiter: b'\t', quotes: Quotes::Literal, cr_ends_lines: self.cr_ends_lines, comment: None }
    }

    pub fn line_of(self, tail: &[u8]) -> usize {
        1 + self.syntax().count_lines(&self.whole[..self.whole.len() - tail.len()])
    }

    /// `start` is the first part of the file.
    pub fn check_encoding(self, start: &[u8]) -> Result<(), Refusal> {
        let refusal = |at: usize| Refusal { cause: Cause::Encoding, line: self.line_of(&self.whole[at..]) };
        str::from_utf8(start).map(drop).map_err(|error| refusal(error.valid_up_to()))
    }

    /// For a fault above the rows, which gives way to a bad byte on its line or above.
    pub fn refuse_top(self, cause: Cause, tail: &[u8]) -> Refusal {
        let line_end = self.whole.len() - tail.len() + self.syntax().line(tail).len;
        self.check_encoding(&self.whole[..line_end]).err().unwrap_or(Refusal { cause, line: self.line_of(tail) })
    }

    /// For a `tail` that starts with a row which has a bad cell.
    pub fn bad_quote(self, tail: &[u8], syntax: Syntax<'_>) -> Refusal {
        let cause = if syntax.quotes == Quotes::Escaped { Cause::UnfinishedCell } else { Cause::BadQuote };
        Refusal { cause, line: self.line_of(&tail[syntax.row_or_bad_cell(tail).unwrap_err()..]) }
    }

    pub fn bad_quote_in_top(self, tail: &[u8], syntax: Syntax<'_>) -> Refusal {
        self.refuse_top(self.bad_quote(tail, syntax).cause, &tail[syntax.row_or_bad_cell(tail).unwrap_err()..])
    }
}
