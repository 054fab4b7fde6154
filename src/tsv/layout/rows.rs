//! The rows of one block: which lines count, whether each has the right width, and a column's cells.

use std::cell::RefCell;

use crate::tsv::{
    MAX_COLUMNS,
    layout::fault::{Fault, WidthFix},
    split::{Dialect, Index, Quoting, Row},
};
use crate::{
    infer::{Cells, Rule, Span, trim_spaces},
    wording::shown,
};

/// What every row of a file should look like.
#[derive(Clone, Debug)]
pub struct Shape {
    pub dialect: Dialect,
    /// A row needs this many cells.
    pub named: usize,
    /// Past this many, its cells must be empty.
    pub widest: usize,
    pub has_row_names: bool,
    pub is_one_column: bool,
    pub null_padding: bool,
}

/// What the widths of some rows came to.
#[derive(Clone, Debug, Default)]
pub struct Widths<Place> {
    /// The most cells up to a row's last value, and at least [`Shape::named`].
    pub filled: usize,
    /// The fewest cells, with the first such row, and the most, but for rows of bare tabs.
    pub narrowest: Option<(usize, Place)>,
    pub broadest: usize,
    /// How many rows of bare tabs come last.
    pub bare_at_end: usize,
}

pub struct Rows<'a> {
    pub text: &'a [u8],
    shape: &'a Shape,
    room: &'a mut Room,
    /// With the byte at which the narrowest row starts.
    pub widths: Widths<usize>,
    has_short_row: bool,
}

/// Buffers that a thread uses again for each block, so that they stay in its cache.
#[derive(Default)]
struct Room {
    index: Index,
    rows: Vec<Row>,
    spans: Vec<Span>,
    unescaped: Vec<u8>,
}

thread_local!(static ROOM: RefCell<Room> = RefCell::default());

/// Splits `text` and calls `work` on its rows. A fault comes with its byte position.
pub fn with_rows<T>(text: &[u8], shape: &Shape, work: impl FnOnce(Rows<'_>) -> T) -> Result<T, (usize, Fault)> {
    let mut room = ROOM.take();
    let result = Rows::new(text, shape, &mut room).map(work);
    // DuckDB's threads outlive the query, and should not keep the room for one giant block.
    if text.len() <= 1 << 20 {
        ROOM.set(room);
    }
    result
}

impl<'a> Rows<'a> {
    fn new(text: &'a [u8], shape: &'a Shape, room: &'a mut Room) -> Result<Self, (usize, Fault)> {
        let Room { index, rows, .. } = room;
        index.fill(text, &shape.dialect);
        rows.clear();
        let mut widths = Widths { filled: shape.named, ..Widths::default() };
        let mut has_short_row = false;
        // Once a row has passed, another of its width needs no second look, unless its cells matter.
        let mut passed_width = None;
        let cells_matter = shape.has_row_names || shape.dialect.comment.is_some();
        for row in index.rows(text) {
            let bytes = index.bytes(row.first, row.width);
            let (at, width) = (bytes.start, row.width as usize);
            let is_bare = bytes.len() == width - 1 && (width > 1 || !shape.is_one_column);
            if passed_width != Some(row.width) || is_bare {
                let is_blank = width == 1 && !shape.is_one_column && trim_spaces(&text[bytes.clone()]).is_empty();
                if is_blank || shape.dialect.is_comment(&text[bytes]) {
                    continue;
                }
                if !is_bare {
                    widths.filled = widths.filled.max(check_width(text, index, row, shape).map_err(|bad| (at, bad))?);
                    widths.narrowest = Some(widths.narrowest.unwrap_or((usize::MAX, 0)).min((width, at)));
                    widths.broadest = widths.broadest.max(width);
                    let is_plain = width <= widths.filled && (width > 1 || shape.is_one_column) && !cells_matter;
                    passed_width = is_plain.then_some(row.width);
                }
                has_short_row |= width < shape.widest;
            }
            widths.bare_at_end = if is_bare { widths.bare_at_end + 1 } else { 0 };
            rows.push(row);
        }
        if index.end() < text.len() {
            return Err(bad_quote(text, index));
        }
        Ok(Self { text, shape, room, widths, has_short_row })
    }

    pub fn len(&self) -> usize {
        self.room.rows.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Row> {
        self.room.rows.iter()
    }

    pub fn index(&self) -> &Index {
        &self.room.index
    }

    /// Whether a cell of the index is in a row, and not in a comment.
    pub fn has_cell(&self, cell: u32) -> bool {
        let rows = &self.room.rows;
        rows[..rows.partition_point(|row| row.first <= cell)].last().is_some_and(|row| cell < row.first + row.width)
    }

    /// Forgets all rows but these.
    pub fn keep(&mut self, rows: std::ops::Range<usize>) {
        self.room.rows.truncate(rows.end);
        self.room.rows.drain(..rows.start);
    }

    /// Where a cell starts, or its row's last one if it lacks that.
    pub fn position(&self, row: usize, column: usize) -> usize {
        let row = self.room.rows[row];
        self.room.index.starts[row.first as usize + column.min(row.width as usize - 1)] as usize
    }

    /// The cells of a column, unquoted, with markers and missing cells as NULL.
    pub fn cells(&mut self, column: usize, rule: &Rule, bare_empty_is_null: bool) -> Cells<'_> {
        let Room { index, rows, spans, unescaped } = &mut *self.room;
        let mut text = self.text;
        // Two slices of one length, so that one check of bounds serves both.
        let nexts = index.starts.get(column + 1..).unwrap_or_default();
        let starts = &index.starts.get(column..).unwrap_or_default()[..nexts.len()];
        let span = move |row: &Row| {
            let start = starts[row.first as usize];
            Span { start, len: nexts[row.first as usize] - start - 1 }
        };
        spans.clear();
        if self.has_short_row || column >= self.shape.widest {
            spans.extend(rows.iter().map(|row| if column < row.width as usize { span(row) } else { Span::NULL }));
        } else {
            spans.extend(rows.iter().map(span));
        }
        if bare_empty_is_null {
            spans.iter_mut().filter(|span| span.len == 0).for_each(|span| *span = Span::NULL);
        }
        if index.quotes.any_escaped && spans.iter().any(|span| has_inner_quote(span.of(text))) {
            unescaped.clear();
            for span in spans.iter_mut().filter(|span| **span != Span::NULL) {
                let start = unescaped.len();
                unquote_into(span.of(text), self.shape.dialect.quoting, unescaped);
                *span = Span::new(start, unescaped.len() - start);
            }
            text = unescaped;
        } else if index.quotes.any {
            let opens_with_quote = |span: &Span| text.get(span.start as usize) == Some(&b'"');
            // Columns of numbers are seldom quoted.
            if spans.iter().any(opens_with_quote) {
                for span in spans.iter_mut() {
                    let quotes = u32::from(opens_with_quote(span));
                    *span = Span { start: span.start + quotes, len: span.len - 2 * quotes };
                }
            }
        }
        rule.erase_markers(text, spans);
        Cells { text, spans }
    }
}

/// Refuses a first row so far past the limit that its index alone could take gigabytes.
pub fn check_indexable(text: &[u8], dialect: &Dialect) -> Result<(), Fault> {
    let most = 10 * MAX_COLUMNS;
    if text.len() > most && dialect.first_row_separators(text) > most { Err(Fault::TooManyColumns) } else { Ok(()) }
}

/// The number of cells up to the row's last value, or up to the last named column.
fn check_width(text: &[u8], index: &Index, row: Row, shape: &Shape) -> Result<usize, Fault> {
    let width = row.width as usize;
    let is_empty = |cell: usize| is_empty_cell(&text[index.bytes(row.first + cell as u32, 1)], shape.dialect.quoting);
    if shape.has_row_names && (width != shape.named || is_empty(width - 1)) {
        // The survey knows the lines.
        return Err(Fault::UnevenRowNames { other_line: 0, skip: 0 });
    }
    let filled = (shape.named..width).rfind(|&cell| !is_empty(cell)).map_or(shape.named, |last| last + 1);
    if filled <= shape.widest && (width >= shape.named || shape.null_padding) {
        return Ok(filled);
    }
    if shape.widest == MAX_COLUMNS && filled > MAX_COLUMNS {
        return Err(Fault::TooManyColumns);
    }
    let line = &text[index.bytes(row.first, row.width)];
    let (expected, fix) =
        if width < shape.named { (shape.named, WidthFix::NullPadding) } else { (shape.widest, WidthFix::MoreNames) };
    let fix = if line.starts_with(b"#") { WidthFix::Comment } else { fix };
    Err(Fault::WrongWidth { found: width, expected, row: shown(line), fix })
}

/// The cell at which indexing stopped.
pub fn bad_quote(text: &[u8], index: &Index) -> (usize, Fault) {
    let end = index.quotes.malformed.map_or(text.len(), |at| at + 1);
    let start = index.starts.iter().map(|&start| start as usize).rfind(|&start| start < end).unwrap_or(0);
    let cell = shown(&text[start..end]);
    (start, if index.quotes.malformed.is_some() { Fault::TextAfterQuote(cell) } else { Fault::UnclosedQuote(cell) })
}

pub fn is_empty_cell(cell: &[u8], quoting: Quoting) -> bool {
    trim_spaces(cell).is_empty() || quoting != Quoting::Literal && cell == b"\"\""
}

pub fn is_quoted(cell: &[u8]) -> bool {
    matches!(cell, [b'"', .., b'"'])
}

pub fn has_inner_quote(cell: &[u8]) -> bool {
    matches!(cell, [b'"', inner @ .., b'"'] if inner.contains(&b'"'))
}

/// Appends the value of a cell that the splitter has accepted.
pub fn unquote_into(cell: &[u8], quoting: Quoting, out: &mut Vec<u8>) {
    let ([b'"', inner @ .., b'"'], Quoting::Doubled | Quoting::Backslash) = (cell, quoting) else {
        return out.extend_from_slice(cell);
    };
    let mut rest = inner;
    while let Some(at) = memchr::memchr(b'"', rest) {
        let pair = if quoting == Quoting::Doubled { at } else { at.saturating_sub(1) };
        out.extend_from_slice(&rest[..pair]);
        out.push(b'"');
        rest = rest.get(pair + 2..).unwrap_or_default();
    }
    out.extend_from_slice(rest);
}
