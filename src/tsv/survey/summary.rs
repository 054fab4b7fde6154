//! What the first pass learns. One type serves a block, a file and a table, and each is the merge of the one before.

use crate::{
    infer::TypeEvidence,
    tsv::fault::{FaultAt, RefusedNumbers},
};

/// The facts about a run of whole lines. Line numbers count from 1 at its start.
#[derive(Clone, Default)]
pub struct Summary {
    /// Line ends, also those inside cells.
    pub lines: u64,
    /// Not counting bad rows.
    pub rows: usize,
    /// How many of the last rows are bare tabs.
    pub bare_at_end: usize,
    pub repeated_headers: u64,
    /// The line at which `end_at` ends the table.
    pub end: Option<u64>,
    pub columns: Vec<TypeEvidence>,
    pub widths: Widths,
    pub quotes: QuoteSigns,
    pub faults: Faults,
}

#[derive(Clone, Copy, Default)]
pub struct Widths {
    /// The most cells up to a row's last value or last named column.
    pub filled: usize,
    /// The fewest cells in a row, and the first line that has so few. Rows of bare tabs do not count.
    pub narrowest: Option<(usize, u64)>,
    pub broadest: usize,
}

/// What speaks for or against the file being quoted.
#[derive(Clone, Copy, Default)]
pub struct QuoteSigns {
    /// Whether there is a quote at all. If not, both readings are the same.
    pub any: bool,
    /// The first line on which a quoted cell holds a separator.
    pub quoted_separator: Option<u64>,
    /// Whether some cell is `""`. Looked for only where empty cells are kept.
    pub quoted_empty: bool,
    /// The first line with a cell that looks quoted and has `""` in it. Looked for only in a literal reading.
    pub doubled_quote: Option<u64>,
    /// The first row of the wrong width that the other reading of the quotes would split in another way.
    pub in_misshapen_row: Option<u64>,
}

#[derive(Clone, Default)]
pub struct Faults {
    pub bad_rows: u64,
    /// Those of the bad rows that have the wrong width.
    pub misshapen_rows: u64,
    /// The first row of the wrong width or encoding.
    pub first_broken_row: Option<FaultAt>,
    /// The first cell that does not fit its pin. It is told last, as another fault or a question may be its cause.
    pub first_misfit: Option<FaultAt>,
    pub refused_numbers: RefusedNumbers,
    /// What no pass can go on after.
    pub fatal: Option<FaultAt>,
}

impl Summary {
    /// Adds the lines that come straight after these.
    pub fn merge(&mut self, later: Self) {
        let above = self.lines;
        let first_line = |ours: Option<u64>, later: Option<u64>| ours.or(later.map(|line| above + line));
        let first_fault = |ours: &mut Option<FaultAt>, later: Option<FaultAt>| {
            *ours = ours.take().or(later.map(|fault| fault.below(above)));
        };

        self.lines += later.lines;
        self.rows += later.rows;
        self.bare_at_end = later.bare_at_end + if later.bare_at_end == later.rows { self.bare_at_end } else { 0 };
        self.repeated_headers += later.repeated_headers;
        self.end = first_line(self.end, later.end);

        self.columns.resize_with(self.columns.len().max(later.columns.len()), TypeEvidence::default);
        for (column, mut later) in self.columns.iter_mut().zip(later.columns) {
            later.first_text.iter_mut().for_each(|cell| cell.place += above);
            column.merge(later);
        }

        let narrowest = later.widths.narrowest.map(|(width, line)| (width, above + line));
        self.widths = Widths {
            filled: self.widths.filled.max(later.widths.filled),
            narrowest: self.widths.narrowest.into_iter().chain(narrowest).min(),
            broadest: self.widths.broadest.max(later.widths.broadest),
        };
        self.quotes = QuoteSigns {
            any: self.quotes.any || later.quotes.any,
            quoted_separator: first_line(self.quotes.quoted_separator, later.quotes.quoted_separator),
            quoted_empty: self.quotes.quoted_empty || later.quotes.quoted_empty,
            doubled_quote: first_line(self.quotes.doubled_quote, later.quotes.doubled_quote),
            in_misshapen_row: first_line(self.quotes.in_misshapen_row, later.quotes.in_misshapen_row),
        };

        self.faults.bad_rows += later.faults.bad_rows;
        self.faults.misshapen_rows += later.faults.misshapen_rows;
        first_fault(&mut self.faults.first_broken_row, later.faults.first_broken_row);
        first_fault(&mut self.faults.first_misfit, later.faults.first_misfit);
        self.faults.refused_numbers.merge(later.faults.refused_numbers);
        first_fault(&mut self.faults.fatal, later.faults.fatal);
    }
}

impl Faults {
    pub fn first_bad_row(&self) -> Option<&FaultAt> {
        self.first_broken_row.iter().chain(&self.first_misfit).min_by_key(|fault| fault.line)
    }
}
