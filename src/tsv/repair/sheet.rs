//! An excerpt as rows of cells, and what a person would make of a row that has the wrong width.

use std::collections::HashSet;

use crate::tsv::{
    BOM,
    layout::{Layout, look::Look},
    split::{Dialect, Index, LineCounter, Quoting, Row, cell},
};

/// How a line of totals starts.
const TOTALS: [&str; 4] = ["total", "totals", "sum", "end"];
const MAX_MODEL_ROWS: usize = 2000;

pub struct SheetRow<'a> {
    pub line: u64,
    pub text: &'a [u8],
    /// Their values, without the spaces around them.
    pub cells: Vec<String>,
    pub has_quoted_separator: bool,
}

/// The rows from `first_line` on, up to any bad quote.
pub fn rows_from<'a>(mut text: &'a [u8], dialect: &Dialect, first_line: u64) -> Vec<SheetRow<'a>> {
    let literal = dialect.with_quoting(Quoting::Literal);
    text = text.strip_prefix(BOM).unwrap_or(text);
    text = &text[literal.len_of_rows(text, first_line - 1)..];
    let mut index = Index::default();
    index.fill(text, dialect);
    let mut lines = LineCounter::new(text, dialect, first_line);
    let holds_separator = |cell: &[u8]| cell.iter().any(|&byte| byte == b'\n' || dialect.delimiter.has(byte));
    let row = |row: Row| SheetRow {
        line: lines.line_of(index.bytes(row.first, 1).start),
        text: &text[index.extent(text, row)],
        cells: index.cells(text, row).map(|cell| cell::trimmed_value(cell, dialect.quoting)).collect(),
        has_quoted_separator: dialect.quoting.has_quotes() && index.cells(text, row).any(holds_separator),
    };
    index.rows(text).map(row).collect()
}

impl SheetRow<'_> {
    pub fn look(&self, column: usize) -> Look {
        self.cells.get(column).map_or(Look::Missing, |cell| Look::of(cell.as_bytes()))
    }

    /// The width without the empty cells at the end.
    pub fn filled(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
    }

    /// Empty cells at the end of either do not count.
    pub fn is_as_wide_as(&self, header: &Self) -> bool {
        self.cells.len() >= header.filled() && self.filled() <= header.cells.len()
    }

    pub fn is_blank(&self) -> bool {
        self.filled() == 0
    }

    /// The sign that starts the line, as `#`, `!` or `@` starts a remark.
    pub fn mark(&self) -> Option<char> {
        let first = char::from(*self.text.first()?);
        (first.is_ascii_punctuation() && first != '"' && (self.look(0) == Look::Word || self.is_only_signs()))
            .then_some(first)
    }

    /// As a rule under a table is, or the `\.` that ends a PostgreSQL dump.
    fn is_only_signs(&self) -> bool {
        self.cells.len() == 1 && self.text.trim_ascii().iter().all(u8::is_ascii_punctuation)
    }

    pub fn is_total(&self) -> bool {
        let first_word = self.cells[0].split(|c: char| !c.is_alphanumeric()).next().unwrap_or_default();
        TOTALS.iter().any(|total| total.eq_ignore_ascii_case(first_word))
    }

    pub fn is_all_words(&self) -> bool {
        self.filled() > 1 && self.mark().is_none() && (0..self.cells.len()).all(|column| !self.look(column).is_value())
    }
}

pub struct Sheet<'a> {
    pub layout: &'a Layout,
    /// Under the header and up to `end_at`, without comments and repeats of the header.
    pub rows: Vec<SheetRow<'a>>,
    /// The look of each column, in the first rows that have the right width.
    looks: Vec<Look>,
    /// Whether each column has a decimal point in those rows.
    has_points: Vec<bool>,
    /// The kinds of character in each first cell of those rows.
    first_cells: HashSet<Signature>,
}

impl<'a> Sheet<'a> {
    pub fn new(text: &'a [u8], layout: &'a Layout) -> Self {
        let shape = &layout.shape;
        let mut rows = rows_from(text, &shape.dialect, layout.data_line);
        rows.truncate(rows.iter().position(|row| shape.ends_at(row.text)).unwrap_or(rows.len()));
        rows.retain(|row| !shape.dialect.is_comment(row.text) && !shape.repeats_header(row.text));
        let mut sheet = Self { layout, rows, looks: Vec::new(), has_points: Vec::new(), first_cells: HashSet::new() };
        // What comes after the first odd row may be another table, so it counts only if nothing came before.
        let is_model = |row: &&SheetRow<'_>| !row.is_blank() && sheet.has_table_width(row);
        let before = sheet.rows.iter().take_while(|row| !sheet.is_odd(row)).filter(is_model).count();
        let wanted = if before > 0 { before.min(MAX_MODEL_ROWS) } else { MAX_MODEL_ROWS };
        let models: Vec<_> = sheet.rows.iter().filter(is_model).take(wanted).collect();
        let look =
            |column: usize| Look::of_column(models.iter().filter_map(|row| Some(row.cells.get(column)?.as_bytes())));
        let looks = (0..sheet.width()).map(look).collect();
        let first_cells = models.iter().map(|row| signature(&row.cells[0])).collect();
        let has_point = |column: usize| models.iter().any(|row| row.cells[column].contains('.'));
        sheet.has_points = (0..sheet.width()).map(has_point).collect();
        sheet.looks = looks;
        sheet.first_cells = first_cells;
        sheet
    }

    pub fn width(&self) -> usize {
        self.layout.shape.named
    }

    pub fn filled_rows(&self) -> impl Iterator<Item = &SheetRow<'a>> + Clone {
        self.rows.iter().filter(|row| !row.is_blank())
    }

    pub fn has_table_width(&self, row: &SheetRow<'_>) -> bool {
        row.cells.len() >= self.width() && row.filled() <= self.layout.shape.widest
    }

    pub fn is_long(&self, row: &SheetRow<'_>) -> bool {
        row.filled() > self.layout.shape.widest
    }

    /// Whether the reader would refuse the row for its width.
    pub fn is_odd(&self, row: &SheetRow<'_>) -> bool {
        self.is_long(row) || !row.is_blank() && row.cells.len() < self.width() && !self.layout.shape.null_padding
    }

    pub fn has_typed_column(&self) -> bool {
        self.looks.iter().any(|look| look.is_value())
    }

    /// How many of `cells`, from `first_column` on, are values like their column's. `None` if one is out of place.
    fn fitting(&self, cells: &[String], first_column: usize) -> Option<usize> {
        let mut pairs = cells.iter().map(|cell| Look::of(cell.as_bytes())).zip(self.looks.iter().skip(first_column));
        pairs.try_fold(0, |count, (look, &column)| {
            (!look.contradicts(column)).then_some(count + usize::from(look.fits(column)))
        })
    }

    /// Whether the first cell is like those of the table's rows.
    pub fn starts_like_row(&self, row: &SheetRow<'_>) -> bool {
        let first = signature(&row.cells[0]);
        match self.looks[0] {
            _ if row.is_total() || row.is_only_signs() => false,
            column if column.is_value() => !row.look(0).contradicts(column),
            _ if self.first_cells.is_empty() => row.mark().is_none() && row.cells.len() > 1,
            _ => self.first_cells.contains(&first),
        }
    }

    /// Whether each cell could stand in its column, so that only the row's end is amiss.
    pub fn is_like_row(&self, row: &SheetRow<'_>) -> bool {
        let is_unmarked = row.mark().is_none() && !row.is_total();
        self.fitting(&row.cells, 0).is_some_and(|fitting| self.starts_like_row(row) || fitting > 0 && is_unmarked)
    }

    pub fn header_starts_like_row(&self) -> bool {
        let start = self.layout.header.first().map(|name| signature(name));
        self.rows.iter().any(|row| Some(signature(&row.cells[0])) == start)
    }

    pub fn has_header_like_row(&self) -> bool {
        self.header_starts_like_row() && self.fitting(&self.layout.header, 0).is_some_and(|fitting| fitting > 0)
    }

    /// Whether a line of one cell is a row that has spaces in place of its tabs.
    pub fn has_lost_its_tabs(&self, row: &SheetRow<'_>) -> bool {
        let words: Vec<String> =
            row.cells[0].split([' ', ',', ';']).filter(|word| !word.is_empty()).map(String::from).collect();
        words.len() == self.width()
            && self.fitting(&words, 0).is_some_and(|fitting| fitting > 0)
            && row.mark().is_none()
            && !row.is_total()
    }

    /// Whether the row at `at` could be a part of a row that has a line end in a cell.
    pub fn is_part_of_broken_row(&self, at: usize) -> bool {
        // Such a row has a first part, any lines of one cell, and a last part.
        let mut first_parts = (at.saturating_sub(8)..=at).rev();
        first_parts.any(|first| {
            (at.max(first + 1)..self.rows.len().min(first + 9)).any(|last| self.makes_one_row(first, last))
        }) || (at.saturating_sub(1)..=at).any(|first| self.has_line_end_for_tab(first))
    }

    /// Whether the row at `first` and the next make one full row, and the cells of the second fit better that way.
    fn has_line_end_for_tab(&self, first: usize) -> bool {
        let Some([head, tail]) = self.rows.get(first..first + 2) else { return false };
        let fit_from = |column: usize| {
            let has_stray_point = |(cell, has_points): (&String, &bool)| cell.contains('.') && !has_points;
            let stray_points = tail.cells.iter().zip(&self.has_points[column..]).filter(|&pair| has_stray_point(pair));
            self.fitting(&tail.cells, column).map(|fitting| fitting.saturating_sub(stray_points.count()))
        };
        let adds_up = !head.is_blank() && !tail.is_blank() && head.cells.len() + tail.cells.len() == self.width();
        adds_up && fit_from(head.cells.len()) > fit_from(0).max(Some(0))
    }

    /// Whether the rows from `first` to `last` fit the table at least as well when joined inside a cell of text.
    fn makes_one_row(&self, first: usize, last: usize) -> bool {
        let (head, tail) = (&self.rows[first], &self.rows[last]);
        let broken_column = head.cells.len() - 1;
        let adds_up = head.cells.len() + tail.cells.len() - 1 == self.width()
            && self.rows[first + 1..last].iter().all(|row| row.cells.len() == 1);
        if !adds_up || head.is_blank() || self.first_cells.is_empty() || self.looks[broken_column].is_value() {
            return false;
        }
        let joined = self.fitting(&head.cells, 0).and(self.fitting(&tail.cells[1..], broken_column + 1));
        joined.is_some_and(|joined| self.fitting(&tail.cells, 0).is_none_or(|apart| joined >= apart))
    }

    /// Whether the row has a word over each column of values, as another table's header would.
    pub fn contradicts_every_column(&self, row: &SheetRow<'_>) -> bool {
        let mut typed = self.looks.iter().enumerate().filter(|(_, look)| look.is_value()).peekable();
        typed.peek().is_some() && typed.all(|(column, &look)| row.look(column).contradicts(look))
    }
}

/// Whether a cell starts with a sign, and has lower-case letters, capitals, digits and spaces.
type Signature = [bool; 5];

fn signature(cell: &str) -> Signature {
    let has = |is_of_kind: fn(char) -> bool| cell.contains(is_of_kind);
    [
        cell.starts_with(|c: char| c.is_ascii_punctuation()),
        has(char::is_lowercase),
        has(char::is_uppercase),
        has(char::is_numeric),
        has(char::is_whitespace),
    ]
}
