//! Where the cells and rows of a text are.

use std::ops::{ControlFlow, Range};

use super::{Delimiter, Dialect, Quotes, Walk};
use crate::simd::{Kernel, Tools, dispatch};

/// Positions are 32 bits, as no text that is indexed is much longer than the longest row allowed.
#[derive(Default)]
pub struct Index {
    /// Cell `n` runs from `starts[n]` up to the separator before `starts[n + 1]`.
    pub starts: Vec<u32>,
    /// For each row, the number of cells up to its end.
    row_ends: Vec<u32>,
    /// Line ends, also those inside quotes.
    pub lines: usize,
    pub quotes: Quotes,
    /// Whether the delimiter is whitespace, so that a cell runs on over the blanks after it.
    has_padded_cells: bool,
}

/// A row as a run of cells in an [`Index`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Row {
    pub first: u32,
    pub width: u32,
}

impl Index {
    /// Indexes `text`, whose last row needs no line end. A row with a bad or open quote is left out, as are later ones.
    pub fn fill(&mut self, text: &[u8], dialect: &Dialect) {
        let Self { starts, row_ends, lines, quotes, has_padded_cells } = self;
        starts.clear();
        starts.push(0);
        row_ends.clear();
        *has_padded_cells = false;
        *quotes = dispatch(Fill { walk: Walk::new(text, dialect), starts, row_ends, lines });
        if self.end() < text.len() && self.quotes.malformed.is_none() && !self.quotes.is_open {
            self.row_ends.push(narrow(self.starts.len()));
            self.starts.push(narrow(text.len()) + 1);
        }
        if dialect.delimiter == Delimiter::Whitespace {
            self.drop_empty_cells(text);
        }
    }

    /// Makes each run of blanks one separator. Each row then ends in one phantom cell, which marks where its last ends.
    fn drop_empty_cells(&mut self, text: &[u8]) {
        let mut starts = Vec::new();
        let mut row_ends = Vec::new();
        for row in self.rows(text) {
            let cells = (row.first..row.first + row.width).map(|cell| self.bytes(cell, 1));
            let mut filled = cells.filter(|cell| !cell.is_empty());
            let mut cell = filled.next().unwrap_or(self.bytes(row.first, 1));
            for next in filled {
                starts.push(narrow(std::mem::replace(&mut cell, next).start));
            }
            starts.extend([narrow(cell.start), narrow(cell.end) + 1]);
            row_ends.push(narrow(starts.len()));
        }
        starts.extend(&self.starts[self.row_ends.last().map_or(0, |&end| end as usize)..]);
        self.starts = starts;
        self.row_ends = row_ends;
        self.has_padded_cells = true;
    }

    pub fn rows<'a>(&'a self, text: &'a [u8]) -> impl ExactSizeIterator<Item = Row> + 'a {
        let mut next = 0;
        self.row_ends.iter().map(move |&end| {
            let first = std::mem::replace(&mut next, end);
            let follows_cr = |cell: u32| text[self.starts[cell as usize] as usize - 1] == b'\r';
            let mut width = end - first;
            if self.has_padded_cells {
                width -= 1;
            }
            // Inside a row, a CR is a separator only as part of the line end.
            while width > 1 && !self.has_padded_cells && follows_cr(first + width - 1) {
                width -= 1;
            }
            Row { first, width }
        })
    }

    /// What [`Self::rows`] gives, but many at a time. `None` unless the rows are all of one width, and plainly so.
    pub fn even_rows(&self, text: &[u8]) -> Option<impl Iterator<Item = Row> + Clone + use<>> {
        let width = *self.row_ends.first().filter(|_| !self.has_padded_cells)?;
        let pairs = self.row_ends.iter().zip(&self.row_ends[1..]);
        let is_even = pairs.fold(true, |is_even, (end, next)| is_even & (next - end == width));
        let rows = (0..narrow(self.row_ends.len())).map(move |row| Row { first: row * width, width });
        (is_even && memchr::memchr(b'\r', text).is_none()).then_some(rows)
    }

    /// The bytes of a run of cells, with their quotes.
    pub fn bytes(&self, first: u32, width: u32) -> Range<usize> {
        self.starts[first as usize] as usize..self.starts[(first + width) as usize] as usize - 1
    }

    /// One cell as it is written.
    pub fn cell<'a>(&self, text: &'a [u8], cell: u32) -> &'a [u8] {
        self.unpadded(&text[self.bytes(cell, 1)])
    }

    pub fn cells<'a>(&self, text: &'a [u8], row: Row) -> impl DoubleEndedIterator<Item = &'a [u8]> + ExactSizeIterator {
        (row.first..row.first + row.width).map(move |cell| self.cell(text, cell))
    }

    pub fn has_padded_cells(&self) -> bool {
        self.has_padded_cells
    }

    pub fn unpadded<'a>(&self, cell: &'a [u8]) -> &'a [u8] {
        let padding = cell.iter().rev().take_while(|&&byte| self.has_padded_cells && Delimiter::Whitespace.has(byte));
        &cell[..cell.len() - padding.count()]
    }

    /// All of a row as it is written, but for its line end.
    pub fn extent(&self, text: &[u8], row: Row) -> Range<usize> {
        let cells = self.bytes(row.first, row.width);
        let is_padding = |byte: &&u8| self.has_padded_cells && Delimiter::Whitespace.has(**byte);
        let before = text[..cells.start].iter().rev().take_while(is_padding).count();
        cells.start - before..cells.end + text[cells.end..].iter().take_while(is_padding).count()
    }

    /// Where the text after the last whole row starts.
    pub fn end(&self) -> usize {
        self.row_ends.last().map_or(0, |&end| self.starts[end as usize] as usize)
    }
}

#[expect(clippy::cast_possible_truncation, reason = "see `Index`")]
#[inline(always)]
fn narrow(position: usize) -> u32 {
    position as u32
}

struct Fill<'a> {
    walk: Walk<'a>,
    starts: &'a mut Vec<u32>,
    row_ends: &'a mut Vec<u32>,
    lines: &'a mut usize,
}

impl Kernel for Fill<'_> {
    type Output = Quotes;

    #[inline(always)]
    fn run(self, tools: impl Tools) -> Quotes {
        // As locals, their lengths can stay in registers.
        let mut starts = std::mem::take(self.starts);
        let mut row_ends = std::mem::take(self.row_ends);
        let mut lines = 0;
        let quotes = self.walk.run(
            tools,
            #[inline(always)]
            |_, marks| {
                let before = narrow(starts.len());
                let mut ends = marks.row_ends;
                while ends != 0 {
                    row_ends.push(before + (marks.separators & (ends - 1) & !ends).count_ones());
                    ends &= ends - 1;
                }
                tools.push_positions(&mut starts, narrow(marks.base) + 1, marks.separators);
                lines += marks.line_ends.count_ones() as usize;
                ControlFlow::Continue(())
            },
        );
        *self.starts = starts;
        *self.row_ends = row_ends;
        *self.lines = lines;
        quotes
    }
}
