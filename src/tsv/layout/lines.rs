//! The lines at the top of a file, one at a time, with what the layout rules ask about each.

use std::ops::Range;

use super::rows::{bad_quote, check_indexable};
use crate::tsv::{
    fault::FaultAt,
    split::{Dialect, Index, Quoting, cell},
};

/// Why the search for the table has stopped.
pub enum Pause {
    NeedsMoreText,
    Fault(FaultAt),
}

impl From<FaultAt> for Pause {
    fn from(fault: FaultAt) -> Self {
        Self::Fault(fault)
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
    /// From the first cell to the last.
    content: Range<usize>,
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
        self.offset = line.bytes.start;
        self.number = line.number;
        self.is_in_table = true;
    }

    /// The next line as it is written, quotes or not, without going past it. Empty at the end.
    pub fn peek(&self) -> Result<&'a [u8], Pause> {
        self.first_row(&self.literal, &self.text[self.offset..])
    }

    pub fn pass(&mut self, line: &[u8]) {
        self.offset += line.len();
        self.number += 1;
    }

    /// The next line that the option `comment` does not drop.
    pub fn next(&mut self) -> Result<Option<Line>, Pause> {
        loop {
            let physical = self.peek()?;
            if physical.is_empty() {
                return Ok(None);
            }
            if !self.dialect.is_comment(physical) {
                let line = self.describe(&self.text[self.offset..], physical)?;
                self.offset = line.bytes.end;
                self.number += self.index.lines as u64;
                return Ok(Some(line));
            }
            self.pass(physical);
        }
    }

    /// The line's cells as names: unquoted, and without the spaces around them.
    pub fn names(&mut self, line: &Line) -> Vec<String> {
        let text = &self.text[line.bytes.clone()];
        self.index.fill(text, &self.dialect.with_quoting(line.quoting));
        let cells = self.index.rows(text).take(1).flat_map(|row| self.index.cells(text, row));
        cells.map(|cell| cell::trimmed_value(cell, line.quoting)).collect()
    }

    /// The line without its end.
    pub fn content(&self, line: &Line) -> &'a [u8] {
        &self.text[line.content.clone()]
    }

    fn first_row(&self, dialect: &Dialect, rest: &'a [u8]) -> Result<&'a [u8], Pause> {
        let end = if self.is_all { Some(dialect.first_row_len(rest)) } else { dialect.first_row_end(rest) };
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
        let is_skipped = |line: &Line| {
            line.kind == LineKind::Hash || line.kind == LineKind::Title && self.dialect.quoting.has_quotes()
        };
        if let Some(line) = literal.filter(is_skipped) {
            return Ok(line);
        }
        let row = self.first_row(self.dialect, rest)?;
        check_indexable(row, self.dialect).map_err(|fault| fault.at(self.number))?;
        match self.index_as(row, self.dialect.quoting) {
            Some(line) => Ok(line),
            None => {
                let (at, fault) = bad_quote(row, &self.index, self.dialect.quoting);
                Err(fault.at(self.number + self.dialect.count_lines(&row[..at]) as u64).into())
            }
        }
    }

    /// `None` where `text` has a bad or open quote.
    fn index_as(&mut self, text: &[u8], quoting: Quoting) -> Option<Line> {
        self.index.fill(text, if quoting == Quoting::Literal { &self.literal } else { self.dialect });
        let row = self.index.rows(text).next()?;
        let cells = || self.index.cells(text, row);
        let filled = cells().rposition(|cell| !cell::is_empty(cell, quoting)).map_or(0, |last| last + 1);
        let content = self.index.bytes(row.first, row.width);
        let written = &text[content.clone()];
        let is_unescaped = |at: &usize| self.dialect.quoting != Quoting::Backslash || !written[..*at].ends_with(b"\\");
        let leaves_quote_open =
            written.starts_with(b"\"") && memchr::memchr_iter(b'"', written).filter(is_unescaped).count() % 2 == 1;
        let kind = match filled {
            _ if written.starts_with(b"#") => LineKind::Hash,
            0 if !written.contains(&b'"') => LineKind::Blank,
            1 if self.dialect.count_lines(written) == 0 && !leaves_quote_open => LineKind::Title,
            _ => LineKind::Other,
        };
        Some(Line {
            number: self.number,
            bytes: self.offset..self.offset + text.len(),
            content: self.offset + content.start..self.offset + content.end,
            kind,
            width: row.width as usize,
            filled,
            has_gap: cells().take(filled).any(|cell| cell::is_empty(cell, quoting)),
            has_quoted_separator: self.index.quotes.separator.is_some(),
            has_quoted_empty: self.index.quotes.any && cells().any(|cell| cell == b"\"\""),
            quoting,
        })
    }
}
