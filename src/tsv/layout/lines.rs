//! The lines at the top of a file, one at a time, with what the layout rules ask about each.

use std::ops::Range;

use crate::infer::trim_spaces;
use crate::tsv::{
    layout::fault::Stop,
    layout::rows::{bad_quote, check_indexable, is_empty_cell, unquote_into},
    split::{Dialect, Index, Quoting},
};

/// Why there is no answer yet.
pub enum Pause {
    NeedsMoreText,
    Stop(Stop),
}

impl From<Stop> for Pause {
    fn from(stop: Stop) -> Self {
        Self::Stop(stop)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LineKind {
    /// Spaces and tabs at most.
    Blank,
    /// Starts with `#`.
    Hash,
    /// Only the first cell is filled, and no quote is left open.
    Title,
    Other,
}

/// A line, or several that quotes join.
#[derive(Clone, Debug)]
pub struct Line {
    pub number: u64,
    /// With the line end.
    pub bytes: Range<usize>,
    /// Without it.
    len: usize,
    pub kind: LineKind,
    pub width: usize,
    /// The width without the empty cells at the end.
    pub filled: usize,
    /// Whether an empty cell comes before a filled one.
    pub has_gap: bool,
    /// Whether a quoted cell holds a delimiter or a line end.
    pub has_quoted_separator: bool,
    /// Whether a cell is `""`.
    pub has_quoted_empty: bool,
    quoting: Quoting,
}

pub struct Lines<'a> {
    pub text: &'a [u8],
    is_all: bool,
    dialect: &'a Dialect,
    literal: Dialect,
    index: Index,
    is_in_table: bool,
    /// Where the next line starts.
    pub offset: usize,
    pub number: u64,
}

impl<'a> Lines<'a> {
    pub fn new(text: &'a [u8], is_all: bool, dialect: &'a Dialect, number: u64) -> Self {
        let literal = dialect.with_quoting(Quoting::Literal);
        Self { text, is_all, dialect, literal, index: Index::default(), is_in_table: false, offset: 0, number }
    }

    /// Goes back to the table's first line. From there on, every line must be well quoted.
    pub fn start_table_at(&mut self, line: &Line) {
        (self.offset, self.number, self.is_in_table) = (line.bytes.start, line.number, true);
    }

    /// The next line that is not a comment by the user's word.
    pub fn next(&mut self) -> Result<Option<Line>, Pause> {
        loop {
            let rest = &self.text[self.offset..];
            if rest.is_empty() && self.is_all {
                return Ok(None);
            }
            let physical = self.first_row(&self.literal, rest)?;
            if !self.dialect.is_comment(physical) {
                let line = self.describe(rest, physical)?;
                self.offset = line.bytes.end;
                self.number += self.index.lines as u64;
                return Ok(Some(line));
            }
            self.offset += physical.len();
            self.number += 1;
        }
    }

    /// The line's cells as names: unquoted, and without the spaces around them.
    pub fn names(&mut self, line: &Line) -> Vec<String> {
        let text = &self.text[line.bytes.clone()];
        self.index.fill(text, &self.dialect.with_quoting(line.quoting));
        let name = |cell| {
            let mut name = Vec::new();
            unquote_into(&text[self.index.bytes(cell, 1)], line.quoting, &mut name);
            String::from_utf8_lossy(trim_spaces(&name)).into_owned()
        };
        (0..line.width as u32).map(name).collect()
    }

    /// The line without its end.
    pub fn content(&self, line: &Line) -> &'a [u8] {
        &self.text[line.bytes.start..][..line.len]
    }

    fn first_row(&self, dialect: &Dialect, rest: &'a [u8]) -> Result<&'a [u8], Pause> {
        let end = dialect.first_row_end(rest).or(self.is_all.then_some(rest.len()));
        Ok(&rest[..end.ok_or(Pause::NeedsMoreText)?])
    }

    fn describe(&mut self, rest: &'a [u8], physical: &'a [u8]) -> Result<Line, Pause> {
        check_indexable(physical, self.dialect).map_err(|fault| fault.at(self.number))?;
        if let Some(line) = self.index_as(physical, self.dialect.quoting) {
            return Ok(line);
        }
        // A remark or a title may do what it likes with quotes.
        let may_be_skipped = !self.is_in_table && check_indexable(physical, &self.literal).is_ok();
        let literal = may_be_skipped.then(|| self.index_as(physical, Quoting::Literal)).flatten();
        if let Some(line) = literal.filter(|line| matches!(line.kind, LineKind::Hash | LineKind::Title)) {
            return Ok(line);
        }
        let row = self.first_row(self.dialect, rest)?;
        check_indexable(row, self.dialect).map_err(|fault| fault.at(self.number))?;
        match self.index_as(row, self.dialect.quoting) {
            Some(line) => Ok(line),
            None => {
                let (at, fault) = bad_quote(row, &self.index);
                Err(fault.at(self.number + self.dialect.count_lines(&row[..at]) as u64).into())
            }
        }
    }

    /// `None` where `text` has a bad or open quote.
    fn index_as(&mut self, text: &[u8], quoting: Quoting) -> Option<Line> {
        self.index.fill(text, if quoting == Quoting::Literal { &self.literal } else { self.dialect });
        let width = self.index.rows(text).next()?.width;
        let is_empty = |cell: &u32| is_empty_cell(&text[self.index.bytes(*cell, 1)], quoting);
        let filled = (0..width).rev().find(|cell| !is_empty(cell)).map_or(0, |last| last + 1);
        let is_bare = |at: &usize| self.dialect.quoting != Quoting::Backslash || !text[..*at].ends_with(b"\\");
        let leaves_quote_open = text[0] == b'"' && memchr::memchr_iter(b'"', text).filter(is_bare).count() % 2 == 1;
        let len = self.index.bytes(0, width).end;
        let kind = match filled {
            _ if text[0] == b'#' => LineKind::Hash,
            0 if !text.contains(&b'"') => LineKind::Blank,
            1 if self.index.lines == usize::from(len < text.len()) && !leaves_quote_open => LineKind::Title,
            _ => LineKind::Other,
        };
        Some(Line {
            number: self.number,
            bytes: self.offset..self.offset + text.len(),
            len,
            kind,
            width: width as usize,
            filled: filled as usize,
            has_gap: (0..filled).any(|cell| is_empty(&cell)),
            has_quoted_separator: self.index.quotes.separator.is_some(),
            has_quoted_empty: self.index.quotes.any
                && (0..width).any(|cell| text[self.index.bytes(cell, 1)] == *b"\"\""),
            quoting,
        })
    }
}
