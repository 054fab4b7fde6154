//! Text to rows of cells.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Quotes {
    Literal,
    Doubled,
    Backslash,
}

#[derive(Clone, Copy, Debug)]
pub struct Syntax<'a> {
    pub delimiter: u8,
    pub quotes: Quotes,
    pub cr_ends_lines: bool,
    pub comment: Option<&'a str>,
}

#[derive(Clone, Debug)]
pub struct Cell<'a> {
    pub written: &'a [u8],
    pub value: Vec<u8>,
    pub is_quoted: bool,
    /// Whether the literal reading would split it.
    pub holds_separator: bool,
}

#[derive(Clone, Debug)]
pub struct Row<'a> {
    pub cells: Vec<Cell<'a>>,
    /// Without the line end.
    pub written: &'a [u8],
    /// With it.
    pub len: usize,
}

impl Cell<'_> {
    pub fn is_empty(&self) -> bool {
        self.written.iter().all(|&byte| byte == b' ' || byte == b'\r') || self.is_quoted && self.value.is_empty()
    }

    pub fn text(&self) -> String {
        String::from_utf8(self.value.clone()).unwrap()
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
            [b'\r', b'\n', ..] => Some(2),
            [b'\n', ..] => Some(1),
            [b'\r', ..] if self.cr_ends_lines => Some(1),
            _ => None,
        }
    }

    /// The first row of `text`, or `None` where it has a bad or open quote.
    pub fn row(self, text: &[u8]) -> Option<Row<'_>> {
        let may_be_quoted = self.quotes != Quotes::Literal && !self.is_comment(text);
        let (mut cells, mut at) = (Vec::new(), 0);
        loop {
            let rest = &text[at..];
            let cell = if may_be_quoted && rest.starts_with(b"\"") { self.quoted(rest)? } else { self.bare(rest) };
            at += cell.written.len();
            cells.push(cell);
            if text.get(at) != Some(&self.delimiter) {
                let end = if at == text.len() { 0 } else { self.line_end(&text[at..])? };
                return Some(Row { cells, written: &text[..at], len: at + end });
            }
            at += 1;
        }
    }

    /// The first line of `text`, with its quotes as plain characters.
    pub fn line(self, text: &[u8]) -> Row<'_> {
        self.literal().row(text).unwrap()
    }

    fn starts_with_separator(self, text: &[u8]) -> bool {
        text.first() == Some(&self.delimiter) || self.line_end(text).is_some()
    }

    fn bare(self, text: &[u8]) -> Cell<'_> {
        let len = (0..text.len()).find(|&at| self.starts_with_separator(&text[at..])).unwrap_or(text.len());
        Cell { written: &text[..len], value: text[..len].to_vec(), is_quoted: false, holds_separator: false }
    }

    fn quoted(self, text: &[u8]) -> Option<Cell<'_>> {
        let escape = if self.quotes == Quotes::Backslash { b'\\' } else { b'"' };
        let (mut value, mut holds_separator, mut at) = (Vec::new(), false, 1);
        loop {
            if text[at..].starts_with(&[escape, b'"']) {
                at += 1;
            } else if *text.get(at)? == b'"' {
                return Some(Cell { written: &text[..=at], value, is_quoted: true, holds_separator });
            }
            holds_separator |= self.starts_with_separator(&text[at..]);
            value.push(text[at]);
            at += 1;
        }
    }
}
