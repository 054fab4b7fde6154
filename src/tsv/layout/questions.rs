//! The rules that judge from the first rows. They settle what is plain and ask about the rest, so that the pass over all
//! the rows need not.

use std::collections::HashSet;

use super::{
    HeaderEvidence, Layout,
    columns::Columns,
    look::Look,
    other_delimiter,
    rows::{Rows, is_utf8, with_rows},
};
use crate::{
    infer::{ColumnType, Kinds, NumberFormat, trim_spaces},
    runtime::MIB,
    tsv::{
        MAX_COLUMNS, ReadOptions,
        fault::{Fault, FaultAt},
        split::{Dialect, Index, cell},
    },
    wording::shown,
};

pub const SAMPLE_BYTES: usize = 64 << 10;
const MAX_SAMPLE_BYTES: usize = 16 * MIB;
const MAX_SAMPLE_ROWS: usize = 1000;
/// Enough for three lines of units over three rows, with some to spare.
const MIN_SAMPLE_LINES: usize = 8;

/// How much of `text`, which starts with the first row, makes the sample. `None` where it takes more text.
pub fn sample_len(text: &[u8], is_all: bool, dialect: &Dialect) -> Option<usize> {
    let len = if is_all { text.len() } else { dialect.last_row_end(text).unwrap_or(0) };
    let is_enough = is_all || text.len() >= MAX_SAMPLE_BYTES || dialect.count_lines(&text[..len]) >= MIN_SAMPLE_LINES;
    is_enough.then_some(len)
}

/// Makes room for rows that have one cell more than the header, and says whether that cell is still in question.
pub fn allow_extra_cell(layout: &mut Layout, sample: &[u8], options: &ReadOptions) -> bool {
    let width = layout.header.len() + 1;
    if layout.header.is_empty() || layout.shape.is_one_column || width > MAX_COLUMNS {
        return false;
    }
    let is_in_question = options.row_names.is_none() && has_extra_cell(layout, sample);
    if is_in_question || options.row_names == Some(true) {
        layout.has_row_names = true;
        layout.shape.named = width;
    }
    if is_in_question || options.row_names.is_some() {
        layout.shape.widest = width;
    }
    is_in_question
}

/// Whether the first row and most others are one cell wider than the header, and that is more than a tab at their end.
fn has_extra_cell(layout: &Layout, sample: &[u8]) -> bool {
    let shape = &layout.shape;
    let mut index = Index::default();
    index.fill(sample, &shape.dialect);
    let [mut rows, mut wider, mut filled] = [0; 3];
    for row in index.rows(sample).take(MAX_SAMPLE_ROWS) {
        let line = &sample[index.extent(sample, row)];
        if shape.ends_at(line) {
            break;
        }
        if line.trim_ascii().is_empty() || shape.dialect.is_comment(line) {
            continue;
        }
        rows += 1;
        let is_wider = row.width as usize == layout.header.len() + 1;
        if rows == 1 && !is_wider {
            return false;
        }
        if is_wider {
            wider += 1;
            let last = index.cell(sample, row.first + row.width - 1);
            filled += usize::from(!cell::is_empty(last, shape.dialect.quoting));
        }
    }
    2 * wider > rows && 2 * filled >= rows
}

/// Fills in the layout's question and its evidence on the header.
pub fn ask(layout: &mut Layout, sample: &[u8], columns: &Columns, options: &ReadOptions, has_extra_cell: bool) {
    let delimiter = (layout.shape.is_one_column && options.delimiter.is_none())
        .then(|| other_delimiter::find(layout, sample))
        .flatten();
    let (question, evidence) = with_rows(sample, &layout.shape, is_utf8(sample), |mut rows| {
        rows.keep(0..MAX_SAMPLE_ROWS);
        let mut sample = Sample { rows, layout, columns, options };
        let question = delimiter
            .or_else(|| has_extra_cell.then(|| sample.doubt_row_names()).flatten())
            .or_else(|| sample.words_over_numbers())
            .or_else(|| sample.points_beside_commas());
        (question, sample.header_evidence())
    });
    // In a list of words, a line that equals the header may be a value, and so is not skipped as a repeat.
    if layout.shape.is_one_column && !matches!(evidence, HeaderEvidence::Proof) {
        layout.shape.header = None;
    }
    layout.question = question;
    layout.header_evidence = evidence;
}

struct Sample<'a, 'r> {
    rows: Rows<'r>,
    layout: &'a Layout,
    columns: &'a Columns,
    options: &'a ReadOptions,
}

impl Sample<'_, '_> {
    fn cells(&mut self, column: usize) -> impl Iterator<Item = &[u8]> {
        self.rows.cells(column, self.columns.rules.of(column), false).iter()
    }

    fn line_of(&self, row: usize) -> u64 {
        let above = &self.rows.text[..self.rows.position(row, 0)];
        self.layout.data_line + self.layout.shape.dialect.count_lines(above) as u64
    }

    /// Asks what the extra cell is, unless the file looks like R's: a quoted header, or unique names beside numbers.
    fn doubt_row_names(&mut self) -> Option<FaultAt> {
        let is_matrix = |sample: &mut Self| {
            let mut seen = HashSet::new();
            sample.cells(0).all(|name| seen.insert(name.to_vec()))
                && (1..sample.rows.filled)
                    .all(|at| matches!(Look::of_column(sample.cells(at)), Look::Number | Look::Missing))
        };
        let is_plain = self.rows.len() == 0 || self.layout.has_quoted_name() || is_matrix(self);
        (!is_plain).then(|| Fault::ExtraCell.at(self.line_of(0)))
    }

    fn header_evidence(&mut self) -> HeaderEvidence {
        let layout = self.layout;
        if layout.has_row_names {
            return HeaderEvidence::Proof;
        }
        let mut fitting = None;
        let mut repeated = layout.header.first().filter(|_| self.rows.repeated_headers > 0);
        for (column, name) in layout.header.iter().enumerate() {
            let look = Look::of(name.as_bytes());
            if look == Look::Missing || self.columns.rules.of(column).is_null(name.as_bytes()) {
                continue;
            }
            let below = Look::of_column(self.cells(column));
            if look.contradicts(below) {
                return HeaderEvidence::Proof;
            }
            if look.fits(below) || look.is_value() && below == Look::Missing {
                fitting = fitting.or(Some(name));
            }
            repeated = repeated
                .or_else(|| self.cells(column).any(|cell| trim_spaces(cell) == name.as_bytes()).then_some(name));
        }
        let doubt = fitting.map(|name| Fault::HeaderOrData(shown(name)));
        let doubt = doubt.or(repeated.map(|name| Fault::HeaderComesAgain(shown(name))));
        doubt.map_or(HeaderEvidence::None, |doubt| HeaderEvidence::Doubt(doubt.at(layout.first_line)))
    }

    /// Units, or the second line of a header.
    fn words_over_numbers(&mut self) -> Option<FaultAt> {
        if self.layout.header.is_empty() || self.options.skip_after_header.is_some() {
            return None;
        }
        let lines = (1..=self.rows.len().saturating_sub(3).min(3)).find(|&lines| self.starts_with_words(lines))?;
        let last_line = self.line_of(lines - 1);
        let lines_after_header = self.line_of(lines) - self.layout.line_under_header;
        let row = shown(self.rows.written(self.rows.row(0)));
        Some(Fault::WordsOverNumbers { row, last_line, lines_after_header }.at(self.line_of(0)))
    }

    /// Whether each of the first `lines` has words, and no number, over two or more columns of numbers.
    fn starts_with_words(&mut self, lines: usize) -> bool {
        let mut words = vec![0; lines];
        for column in 0..self.rows.filled {
            let mut cells = self.cells(column);
            let above: Vec<Look> = cells.by_ref().take(lines).map(Look::of).collect();
            if Look::of_column(cells) != Look::Number {
                continue;
            }
            if above.contains(&Look::Number) {
                return false;
            }
            words.iter_mut().zip(above).for_each(|(words, look)| *words += usize::from(look != Look::Missing));
        }
        words.iter().all(|&words| words >= 2)
    }

    /// `1.500` is one and a half, unless the file writes its decimals with commas.
    fn points_beside_commas(&mut self) -> Option<FaultAt> {
        let typing = &self.options.typing;
        if typing.decimal_separator.is_given()
            || typing.thousands.is_given()
            || memchr::memchr(b',', self.rows.text).is_none()
        {
            return None;
        }
        let german = NumberFormat { decimal_separator: b',', thousands: Some('.') };
        let english = NumberFormat { decimal_separator: b'.', thousands: Some(',') };
        let may_be_numbers = |column: &usize| match self.columns.rules.of(*column).pin {
            Some(pin) => pin != ColumnType::Varchar,
            None => self.options.typing.infer,
        };
        let columns: Vec<usize> = (0..self.rows.filled.min(self.columns.names.len())).filter(may_be_numbers).collect();
        let commas = *columns.iter().find(|&&column| self.first_number_with(b',', column, &[german]).is_some())?;
        let both = [german, NumberFormat::default()];
        let (points, row) = columns.iter().find_map(|&at| Some((at, self.first_number_with(b'.', at, &both)?)))?;
        let cell = String::from_utf8_lossy(self.cells(points).nth(row)?).into_owned();
        let fault = Fault::PointOrThousands {
            cell,
            column: self.columns.names[points].clone(),
            comma_column: self.columns.names[commas].clone(),
            commas_could_group: self.first_number_with(b',', commas, &[english]).is_some(),
        };
        Some(fault.at(self.line_of(row)))
    }

    /// The first row that has `mark`, if every value of the column is a number in each of the `formats`.
    fn first_number_with(&mut self, mark: u8, column: usize, formats: &[NumberFormat]) -> Option<usize> {
        let mut first = None;
        for (row, cell) in self.cells(column).enumerate().filter(|(_, cell)| Look::of(cell) != Look::Missing) {
            if !formats.iter().all(|format| format.with_plain(cell, Kinds::of_cell).is_number()) {
                return None;
            }
            first = first.or(cell.contains(&mark).then_some(row));
        }
        first
    }
}
