//! The rows of one block: which lines count, which are bad, and a column's cells.

use std::{cell::RefCell, ops::Range};

use crate::{
    infer::{Cells, Rule, Span, trim_spaces},
    tsv::{
        BOM, MAX_COLUMNS,
        fault::Fault,
        split::{Dialect, Index, Quoting, Row, cell},
    },
    wording::shown,
};

/// Up to this length, judging rows one by one takes longer than searching their text.
const SHORT_ROW_BYTES: usize = 64;

/// What every row of a file should look like.
#[derive(Clone, Debug)]
pub struct Shape {
    pub dialect: Dialect,
    /// A row needs this many cells.
    pub named: usize,
    /// Past this many, its cells must be empty.
    pub widest: usize,
    pub is_one_column: bool,
    pub null_padding: bool,
    /// The header as it is written, where a line that repeats it is to be dropped.
    pub header: Option<Vec<u8>>,
    pub end_at: Option<String>,
}

impl Shape {
    /// Whether `end_at` ends the table before this line.
    pub fn ends_at(&self, line: &[u8]) -> bool {
        self.end_at.as_ref().is_some_and(|end| match end.as_str() {
            "" => line.iter().all(|&byte| trim_spaces(&[byte]).is_empty() || self.dialect.delimiter.has(byte)),
            end => line.starts_with(end.as_bytes()),
        })
    }

    pub fn repeats_header(&self, line: &[u8]) -> bool {
        let Some(header) = &self.header else { return false };
        // Lengths first: looking for a BOM in each line of a narrow table is a branch that cannot be predicted.
        [0, BOM.len()].contains(&line.len().wrapping_sub(header.len()))
            && header == line.strip_prefix(BOM).unwrap_or(line)
    }

    fn has_marked_lines(&self) -> bool {
        self.end_at.is_some() || !self.dialect.comments.is_empty()
    }

    fn is_comment(&self, line: &[u8]) -> bool {
        // A comment that ends in a backslash must not take the next row with it.
        self.dialect.is_comment(line)
            && (self.dialect.quoting != Quoting::Escaped || self.dialect.count_lines(line) == 0)
    }

    /// Whether a row is nothing but delimiters.
    fn is_bare(&self, bytes: usize, width: usize) -> bool {
        bytes == width - 1 && (width > 1 || !self.is_one_column)
    }
}

/// Why a row is bad. The words for it are made only if they are wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flaw {
    Width,
    Encoding,
    /// The cell in this column does not fit its pin.
    Misfit(usize),
}

pub struct Rows<'a> {
    pub text: &'a [u8],
    shape: &'a Shape,
    buffers: &'a mut Buffers,
    /// The rows that are left out, in order. One with several misfits is here once for each.
    pub flaws: Vec<(Row, Flaw)>,
    /// The most cells up to a row's last value, and at least [`Shape::named`].
    pub filled: usize,
    /// The fewest cells in a row, with the byte at which the first such row starts. Bare tabs do not count.
    pub narrowest: Option<(usize, usize)>,
    pub broadest: usize,
    pub repeated_headers: u64,
    /// The byte at which `end_at` ends the table.
    pub end: Option<usize>,
    has_short_row: bool,
}

/// A thread uses these again for each block, so that they stay in its cache.
#[derive(Default)]
struct Buffers {
    index: Index,
    rows: Vec<Row>,
    spans: Vec<Span>,
    unescaped: Vec<u8>,
}

thread_local!(static BUFFERS: RefCell<Buffers> = RefCell::default());

/// Splits `text` and calls `work` on its rows. Unless the text is known to be UTF-8, each row is checked.
pub fn with_rows<T>(text: &[u8], shape: &Shape, is_utf8: bool, work: impl FnOnce(Rows<'_>) -> T) -> T {
    let mut buffers = BUFFERS.take();
    let result = work(Rows::new(text, shape, is_utf8, &mut buffers));
    // DuckDB's threads outlive the query, and should not keep the room for one giant block.
    if text.len() <= 1 << 20 {
        BUFFERS.set(buffers);
    }
    result
}

pub fn is_utf8(text: &[u8]) -> bool {
    simdutf8::basic::from_utf8(text).is_ok()
}

impl<'a> Rows<'a> {
    fn new(text: &'a [u8], shape: &'a Shape, is_utf8: bool, buffers: &'a mut Buffers) -> Self {
        let mut index = std::mem::take(&mut buffers.index);
        let mut kept = std::mem::take(&mut buffers.rows);
        index.fill(text, &shape.dialect);
        kept.clear();
        let mut rows = Self {
            text,
            shape,
            buffers,
            flaws: Vec::new(),
            filled: shape.named,
            narrowest: None,
            broadest: 0,
            repeated_headers: 0,
            end: None,
            has_short_row: false,
        };
        if !(is_utf8 && rows.admit_all_alike(&index, &mut kept)) {
            rows.admit_each(&index, is_utf8, &mut kept);
        }
        // The line that ends the table need not be well quoted.
        let unindexed = text.get(index.end()..).filter(|rest| !rest.is_empty());
        rows.end = rows.end.or(unindexed.filter(|rest| shape.ends_at(rest)).map(|_| index.end()));
        rows.buffers.index = index;
        rows.buffers.rows = kept;
        rows
    }

    /// Admits all the rows, if they are short and the first can stand for the others. Says whether it did.
    fn admit_all_alike(&mut self, index: &Index, kept: &mut Vec<Row>) -> bool {
        let Self { text, shape, .. } = *self;
        if shape.has_marked_lines() || text.len() > SHORT_ROW_BYTES * index.lines {
            return false;
        }
        let Some(rows) = index.even_rows(text) else { return false };
        let Some(first) = rows.clone().next() else { return false };
        let is_plain = first.width as usize == shape.named
            && (first.width > 1 || shape.is_one_column)
            && !shape.is_bare(index.bytes(0, first.width).len(), shape.named)
            && shape.header.as_ref().is_none_or(|header| memchr::memmem::find(text, header).is_none());
        if is_plain && self.admit(index, first, &mut None) {
            kept.extend(rows);
        }
        !kept.is_empty()
    }

    fn admit_each(&mut self, index: &Index, is_utf8: bool, kept: &mut Vec<Row>) {
        let Self { text, shape, .. } = *self;
        let has_marked_lines = shape.has_marked_lines();
        // Once a row has passed, another of its width needs no second look at its cells.
        let mut passed_width = None;
        for row in index.rows(text) {
            let line = &text[index.bytes(row.first, row.width)];
            if has_marked_lines && shape.ends_at(&text[index.extent(text, row)]) {
                self.end = Some(index.extent(text, row).start);
                break;
            } else if !is_utf8 && !self::is_utf8(line) {
                self.flaws.push((row, Flaw::Encoding));
            } else if has_marked_lines && shape.is_comment(&text[index.extent(text, row)]) {
                continue;
            } else if shape.repeats_header(line) {
                self.repeated_headers += 1;
            } else if passed_width == Some(row.width) || self.admit(index, row, &mut passed_width) {
                kept.push(row);
            }
        }
    }

    /// Judges a row by its width, and says whether it is one of the table's.
    fn admit(&mut self, index: &Index, row: Row, passed_width: &mut Option<u32>) -> bool {
        let shape = self.shape;
        let bytes = index.bytes(row.first, row.width);
        let width = row.width as usize;
        if width == 1 && !shape.is_one_column && trim_spaces(&self.text[bytes.clone()]).is_empty() {
            return false;
        }
        if !shape.is_bare(bytes.len(), width) {
            let filled = filled_width(self.text, index, row, shape);
            if filled > shape.widest || width < shape.named && !shape.null_padding {
                self.flaws.push((row, Flaw::Width));
                return false;
            }
            self.filled = self.filled.max(filled);
            self.narrowest = self.narrowest.into_iter().chain([(width, bytes.start)]).min();
            self.broadest = self.broadest.max(width);
            *passed_width = (width <= self.filled && (width > 1 || shape.is_one_column)).then_some(row.width);
        }
        self.has_short_row |= width < shape.widest;
        true
    }

    pub fn len(&self) -> usize {
        self.buffers.rows.len()
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &Row> {
        self.buffers.rows.iter()
    }

    pub fn index(&self) -> &Index {
        &self.buffers.index
    }

    pub fn row(&self, row: usize) -> Row {
        self.buffers.rows[row]
    }

    /// A row as it is written, but for its line end.
    pub fn written(&self, row: Row) -> &'a [u8] {
        &self.text[self.index().extent(self.text, row)]
    }

    /// How many rows of bare tabs come last.
    pub fn bare_at_end(&self) -> usize {
        let is_bare =
            |row: &&Row| self.shape.is_bare(self.index().bytes(row.first, row.width).len(), row.width as usize);
        self.iter().rev().take_while(is_bare).count()
    }

    /// Whether a cell of the index is in a row, and not in a comment.
    pub fn has_cell(&self, cell: u32) -> bool {
        let rows = &self.buffers.rows;
        rows[..rows.partition_point(|row| row.first <= cell)].last().is_some_and(|row| cell < row.first + row.width)
    }

    /// Forgets all rows but these.
    pub fn keep(&mut self, rows: Range<usize>) {
        self.buffers.rows.truncate(rows.end);
        self.buffers.rows.drain(..rows.start);
    }

    /// Leaves out the rows of these cells, each given as its row and its column.
    pub fn reject_misfits(&mut self, mut cells: Vec<(usize, usize)>) {
        cells.sort_unstable();
        let rows = &mut self.buffers.rows;
        self.flaws.extend(cells.iter().map(|&(row, column)| (rows[row], Flaw::Misfit(column))));
        self.flaws.sort_by_key(|(row, _)| row.first);
        rows.retain(|row| self.flaws.binary_search_by_key(&row.first, |(bad, _)| bad.first).is_err());
    }

    /// Where a cell starts, or its row's last one if it lacks that.
    pub fn position(&self, row: usize, column: usize) -> usize {
        let row = self.row(row);
        self.index().starts[row.first as usize + column.min(row.width as usize - 1)] as usize
    }

    /// The cells of a column, unquoted, with markers and missing cells as NULL.
    pub fn cells(&mut self, column: usize, rule: &Rule, bare_empty_is_null: bool) -> Cells<'_> {
        let Buffers { index, rows, spans, unescaped } = &mut *self.buffers;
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
        if index.has_padded_cells() {
            spans
                .iter_mut()
                .for_each(|span| *span = Span::new(span.start as usize, index.unpadded(span.of(text)).len()));
        }
        if bare_empty_is_null {
            spans.iter_mut().filter(|span| span.len == 0).for_each(|span| *span = Span::NULL);
        }
        let quoting = self.shape.dialect.quoting;
        if index.quotes.any_escaped && spans.iter().any(|span| cell::has_escapes(span.of(text), quoting)) {
            unescape(text, spans, quoting, unescaped);
            text = unescaped;
        } else if index.quotes.any {
            drop_outer_quotes(text, spans);
        }
        rule.erase_markers(text, spans);
        Cells { text, spans }
    }

    /// The fault of a row that has [`Flaw::Width`].
    pub fn width_fault(&self, row: Row) -> Fault {
        let Shape { named, widest, .. } = *self.shape;
        let found = row.width as usize;
        if widest == MAX_COLUMNS && found > MAX_COLUMNS {
            return Fault::TooManyColumns;
        }
        Fault::WrongWidth { row: shown(self.written(row)), found, expected: if found < named { named } else { widest } }
    }

    /// The cell at which indexing stopped short of the end of the table, and where it starts.
    pub fn bad_quote(&self) -> Option<(usize, Fault)> {
        let is_cut_short = self.end.is_none() && self.index().end() < self.text.len();
        is_cut_short.then(|| bad_quote(self.text, self.index(), self.shape.dialect.quoting))
    }
}

/// The number of cells up to the row's last value, or up to the last named column.
fn filled_width(text: &[u8], index: &Index, row: Row, shape: &Shape) -> usize {
    let mut past_names = index.cells(text, row).enumerate().skip(shape.named);
    past_names.rfind(|(_, cell)| !cell::is_empty(cell, shape.dialect.quoting)).map_or(shape.named, |(last, _)| last + 1)
}

/// Copies the values into `out`, and makes `spans` point there.
fn unescape(text: &[u8], spans: &mut [Span], quoting: Quoting, out: &mut Vec<u8>) {
    out.clear();
    for span in spans.iter_mut().filter(|span| **span != Span::NULL) {
        let written = span.of(text);
        let start = out.len();
        *span = if quoting == Quoting::Escaped && written == cell::ESCAPED_NULL {
            Span::NULL
        } else {
            cell::append_value(written, quoting, out);
            Span::new(start, out.len() - start)
        };
    }
}

fn drop_outer_quotes(text: &[u8], spans: &mut [Span]) {
    let opens_with_quote = |span: &Span| text.get(span.start as usize) == Some(&b'"');
    // Columns of numbers are seldom quoted.
    if spans.iter().any(opens_with_quote) {
        for span in spans.iter_mut() {
            let quotes = u32::from(opens_with_quote(span));
            *span = Span { start: span.start + quotes, len: span.len - 2 * quotes };
        }
    }
}

/// Refuses a first row so far past the limit that its index alone could take gigabytes.
pub fn check_indexable(text: &[u8], dialect: &Dialect) -> Result<(), Fault> {
    let most = 10 * MAX_COLUMNS;
    if text.len() > most && dialect.first_row_separators(text) > most { Err(Fault::TooManyColumns) } else { Ok(()) }
}

/// The cell at which indexing stopped, and where it starts.
pub fn bad_quote(text: &[u8], index: &Index, quoting: Quoting) -> (usize, Fault) {
    let end = index.quotes.malformed.map_or(text.len(), |at| at + 1);
    let start = index.starts.iter().map(|&start| start as usize).rfind(|&start| start < end).unwrap_or(0);
    let cell = shown(&text[start..end]);
    let fault = match index.quotes.malformed {
        Some(_) => Fault::TextAfterQuote(cell),
        None if quoting == Quoting::Escaped => Fault::UnfinishedCell(cell),
        None => Fault::UnclosedQuote(cell),
    };
    (start, fault)
}
