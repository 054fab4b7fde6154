//! The header and the rows that one reading of the quotes gives.

use super::{
    Cause, Options, Refusal,
    look::{Look, look},
    questions::{self, Evidence},
    split::{Row, Syntax, Text},
    top::Start,
};

pub struct Grid<'a> {
    /// The header, or the first row where there is none.
    pub first: Row<'a>,
    pub first_line: usize,
    pub has_header: bool,
    pub is_one_column: bool,
    /// The line of the first title above it.
    pub title_line: Option<usize>,
    /// The text from the first row on.
    pub below: &'a [u8],
    pub data_line: usize,
    /// Whether the rows are taken to have names, with no option to say so.
    pub has_extra_cell: bool,
    pub has_row_names: bool,
    pub widest: usize,
    /// Each with its line. They go on past a bad row.
    pub rows: Vec<(usize, Row<'a>)>,
    pub repeated_headers: usize,
    /// The first bad row or bad quote.
    pub stop: Option<Refusal>,
}

impl<'a> Grid<'a> {
    pub fn read(text: Text<'a>, start: &Start<'a>, syntax: Syntax<'_>, options: &Options) -> Result<Self, Refusal> {
        let first = syntax.row(start.rest).ok_or_else(|| text.bad_quote_in_top(start.rest, syntax))?;
        let has_header = options.header != Some(false);
        if has_header && first.written.contains(&0) {
            return Err(text.refuse_top(Cause::Nul, start.rest));
        }
        let under_header = &start.rest[first.len..];
        let below =
            if has_header { pass_remarks(under_header, start.is_one_column, syntax, options) } else { start.rest };
        text.check_encoding(&text.whole[..text.whole.len() - below.len()])?;
        let mut grid = Self {
            first_line: text.line_of(start.rest),
            has_header,
            is_one_column: start.is_one_column,
            title_line: start.title.map(|title| text.line_of(title)),
            below,
            data_line: text.line_of(below),
            has_extra_cell: false,
            has_row_names: false,
            widest: if !has_header && options.null_padding { usize::MAX } else { first.width() },
            first,
            rows: Vec::new(),
            repeated_headers: 0,
            stop: None,
        };
        let (lines, bad_quote) = split(text, below, syntax, options);
        if has_header && !start.is_one_column {
            grid.has_extra_cell = options.row_names.is_none() && grid.is_one_name_short(&lines, syntax);
            grid.has_row_names = grid.has_extra_cell || options.row_names == Some(true);
            grid.widest += usize::from(grid.has_extra_cell || options.row_names.is_some());
        }
        let has_word = has_header && grid.names().iter().any(|name| look(name) == Look::Word);
        grid.take(&lines, has_word, syntax, options);
        if grid.is_one_column && questions::evidence(&grid, options) != Evidence::Proof {
            grid.take(&lines, false, syntax, options);
        }
        grid.stop = grid.stop.or(bad_quote);
        Ok(grid)
    }

    fn is_one_name_short(&self, lines: &[(usize, Row<'a>)], syntax: Syntax<'_>) -> bool {
        let rows = || {
            lines
                .iter()
                .map(|(_, row)| row)
                .filter(|row| !row.written.trim_ascii().is_empty() && !syntax.is_comment(row.whole))
        };
        let wider = || rows().filter(|row| row.width() == self.first.width() + 1);
        rows().next().is_some_and(|first| first.width() == self.first.width() + 1)
            && 2 * wider().count() > rows().count()
            && 2 * wider().filter(|row| row.filled() == row.width()).count() >= rows().count()
    }

    fn take(&mut self, lines: &[(usize, Row<'a>)], drops_repeats: bool, syntax: Syntax<'_>, options: &Options) {
        self.rows.clear();
        self.repeated_headers = 0;
        self.stop = None;
        let needed = if self.has_row_names { self.widest } else { self.first.filled() };
        for (line, row) in lines {
            let is_short = row.width() < needed && !options.null_padding;
            let is_header =
                row.written.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(row.written) == self.first.written;
            if let Err(error) = str::from_utf8(row.written) {
                let line = line + syntax.count_lines(&row.written[..error.valid_up_to()]);
                self.stop = self.stop.or(Some(Refusal { cause: Cause::Encoding, line }));
            } else if syntax.is_comment(row.whole) && syntax.count_lines(row.whole) == 0 {
            } else if drops_repeats && is_header {
                self.repeated_headers += 1;
            } else if !self.is_one_column && row.width() == 1 && row.is_blank() {
            } else if !row.is_bare_tabs() && (is_short || row.filled() > self.widest) {
                self.stop = self.stop.or(Some(Refusal { cause: Cause::Width, line: *line }));
            } else {
                self.rows.push((*line, row.clone()));
            }
        }
    }

    /// The header's.
    pub fn names(&self) -> Vec<String> {
        self.first.cells.iter().filter(|_| self.has_header).map(|cell| cell.trimmed()).collect()
    }

    pub fn header_and_rows(&self) -> impl Iterator<Item = (usize, &Row<'a>)> {
        let header = self.has_header.then_some((self.first_line, &self.first));
        header.into_iter().chain(self.rows.iter().map(|(line, row)| (*line, row)))
    }

    /// Up to the last column with a name or a value.
    pub fn width(&self) -> usize {
        let named = if self.has_row_names { self.widest } else { self.first.filled() };
        self.rows.iter().map(|(_, row)| row.filled()).fold(named.max(1), usize::max)
    }

    /// Whether each row is exactly as wide as the header.
    pub fn is_exact(&self) -> bool {
        let is_even = self.rows.iter().all(|(_, row)| row.is_bare_tabs() || row.width() == self.widest);
        self.stop.is_none() && !self.has_row_names && is_even
    }
}

pub fn ends_table(line: &[u8], syntax: Syntax<'_>, options: &Options) -> bool {
    match options.end_at.as_deref() {
        None => false,
        Some("") => line.iter().all(|&byte| b" \r".contains(&byte) || syntax.is_delimiter(byte)),
        Some(end) => line.starts_with(end.as_bytes()),
    }
}

/// The text from the first row on.
fn pass_remarks<'a>(mut rest: &'a [u8], is_one_column: bool, syntax: Syntax<'_>, options: &Options) -> &'a [u8] {
    for _ in 0..options.skip_after_header.unwrap_or(0) {
        rest = &rest[syntax.line(rest).len..];
    }
    loop {
        let line = syntax.line(rest);
        let is_remark = line.whole.starts_with(b"#") && syntax.delimiter != b' ';
        let is_skipped =
            syntax.is_comment(rest) || !is_one_column && line.width() == 1 && (line.is_blank() || is_remark);
        if rest.is_empty() || ends_table(line.whole, syntax, options) || !is_skipped {
            return rest;
        }
        rest = &rest[line.len..];
    }
}

/// The rows up to the end of the table or to a bad quote.
fn split<'a>(
    text: Text<'a>,
    mut rest: &'a [u8],
    syntax: Syntax<'_>,
    options: &Options,
) -> (Vec<(usize, Row<'a>)>, Option<Refusal>) {
    let mut rows = Vec::new();
    let mut line = text.line_of(rest);
    while !rest.is_empty() {
        let row = syntax.row(rest);
        if ends_table(row.as_ref().map_or(rest, |row| row.whole), syntax, options) {
            break;
        }
        let Some(row) = row else { return (rows, Some(text.bad_quote(rest, syntax))) };
        let lines = syntax.count_lines(&rest[..row.len]);
        rest = &rest[row.len..];
        rows.push((line, row));
        line += lines;
    }
    (rows, None)
}
