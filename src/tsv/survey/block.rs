//! Checks and types the rows of one block, on any thread.

use std::{collections::BTreeMap, sync::Arc};

use encoding_rs::{Encoding, UTF_8};
use memchr::memmem;

use super::{
    confirm::confirm,
    summary::{Faults, QuoteSigns, Summary, Widths},
};
use crate::{
    infer::{Cells, ColumnType, Kinds, Numerals, Rule, TypeEvidence},
    tsv::{
        BadRowPolicy, ReadOptions,
        fault::{Fault, FaultAt, Misfit, RefusedNumbers},
        layout::{
            columns::Columns,
            rows::{Flaw, Rows, Shape, check_indexable, is_utf8, with_rows},
        },
        split::{LineCounter, Quoting, Row, cell},
    },
};

/// After a misfit, cells are tried this many at a time, or a column full of misfits would take quadratic time.
const CELLS_AFTER_MISFIT: usize = 32;

/// All that it takes to judge the rows of one file.
#[derive(Clone)]
pub struct BlockChecker {
    pub shape: Shape,
    pub encoding: &'static Encoding,
    pub columns: Arc<Columns>,
    pub options: Arc<ReadOptions>,
}

impl BlockChecker {
    /// Calls `work` on the rows of `text`, with the bad ones left out.
    pub fn with_good_rows<T>(&self, text: &[u8], work: impl FnOnce(Rows<'_>) -> T) -> T {
        with_rows(text, &self.shape, is_utf8(text), |mut rows| {
            let mut misfits = Vec::new();
            for column in 0..rows.filled {
                let rule = self.columns.rules.of(column);
                if rule.pin.is_some_and(|pin| pin != ColumnType::Varchar) {
                    misfits.extend(misfit_rows(rule, rows.cells(column, rule, false)).map(|row| (row, column)));
                }
            }
            if !misfits.is_empty() {
                rows.reject_misfits(misfits);
            }
            work(rows)
        })
    }

    /// `known` has the kinds of each column in earlier blocks.
    pub fn summarize(&self, text: &[u8], known: &[Kinds]) -> Summary {
        if let Err(fault) = check_indexable(text, &self.shape.dialect) {
            return Summary { faults: Faults { fatal: Some(fault.at(1)), ..Faults::default() }, ..Summary::default() };
        }
        self.with_good_rows(text, |mut rows| Summary {
            lines: rows.index().lines as u64,
            rows: rows.len(),
            bare_at_end: rows.bare_at_end(),
            repeated_headers: rows.repeated_headers,
            end: rows.end.map(|at| self.line_of(text, at)),
            widths: Widths {
                filled: rows.filled,
                narrowest: rows.narrowest.map(|(width, at)| (width, self.line_of(text, at))),
                broadest: rows.broadest,
            },
            quotes: self.quote_signs(&rows),
            faults: self.faults(&rows),
            columns: self.type_evidence(&mut rows, known),
        })
    }

    /// The fault of a bad row, with its column and the byte at which it lies.
    pub fn describe(&self, rows: &Rows<'_>, row: Row, flaw: Flaw) -> (Fault, Option<&str>, usize) {
        let index = rows.index();
        let name = |column: usize| self.columns.names.get(column).map(String::as_str);
        let start = index.bytes(row.first, 1).start;
        match flaw {
            Flaw::Width => (rows.width_fault(row), None, start),
            Flaw::Encoding => {
                let at =
                    start + simdutf8::compat::from_utf8(&rows.text[start..]).err().map_or(0, |bad| bad.valid_up_to());
                let column = index.cells(rows.text, row).position(|cell| !is_utf8(cell)).and_then(name);
                (invalid_text(rows.text[at], self.encoding, column), column, at)
            }
            Flaw::Misfit(column) => {
                let value = self.value(rows, row, column);
                let name = name(column).unwrap_or_default();
                let at = index.starts[row.first as usize + column] as usize;
                (Fault::Misfit(Misfit::new(name, self.columns.rules.of(column), &value)), Some(name), at)
            }
        }
    }

    fn value(&self, rows: &Rows<'_>, row: Row, column: usize) -> String {
        let cell = (row.first..row.first + row.width).nth(column).map(|cell| rows.index().cell(rows.text, cell));
        cell::trimmed_value(cell.unwrap_or_default(), self.shape.dialect.quoting)
    }

    fn refused_numbers(&self, rows: &Rows<'_>) -> RefusedNumbers {
        let mut by_column = BTreeMap::<usize, Numerals>::new();
        for &(row, flaw) in rows.flaws.iter() {
            if let Flaw::Misfit(column) = flaw {
                let value = self.value(rows, row, column);
                by_column.entry(column).or_default().observe_misfit(self.columns.rules.of(column), value.as_bytes());
            }
        }
        let mut refused = RefusedNumbers::default();
        for (column, numerals) in by_column {
            refused.add(self.columns.names.get(column).map_or("", String::as_str), numerals);
        }
        refused
    }

    fn line_of(&self, text: &[u8], at: usize) -> u64 {
        LineCounter::new(text, &self.shape.dialect, 1).line_of(at)
    }

    fn faults(&self, rows: &Rows<'_>) -> Faults {
        let described = |&(row, flaw): &(Row, Flaw)| -> FaultAt {
            let (fault, _, at) = self.describe(rows, row, flaw);
            fault.at(self.line_of(rows.text, at))
        };
        let first = |is_wanted: fn(Flaw) -> bool| rows.flaws.iter().find(|(_, flaw)| is_wanted(*flaw)).map(described);
        // Decoding ends at a bad byte, so the rest of the file is not there to be read.
        let undecodable = (self.encoding != UTF_8).then(|| first(|flaw| flaw == Flaw::Encoding)).flatten();
        Faults {
            bad_rows: rows.flaws.chunk_by(|(one, _), (next, _)| one == next).count() as u64,
            misshapen_rows: rows.flaws.iter().filter(|(_, flaw)| *flaw == Flaw::Width).count() as u64,
            first_broken_row: first(|flaw| matches!(flaw, Flaw::Width | Flaw::Encoding)),
            first_misfit: first(|flaw| matches!(flaw, Flaw::Misfit(_))),
            refused_numbers: self.refused_numbers(rows),
            fatal: undecodable.or_else(|| rows.bad_quote().map(|(at, fault)| fault.at(self.line_of(rows.text, at)))),
        }
    }

    fn quote_signs(&self, rows: &Rows<'_>) -> QuoteSigns {
        let text = &rows.text[..rows.end.unwrap_or(rows.text.len())];
        if memchr::memchr(b'"', text).is_none() {
            return QuoteSigns::default();
        }
        let index = rows.index();
        let is_literal = self.shape.dialect.quoting == Quoting::Literal;
        let splits_otherwise = |cell: &[u8]| match cell {
            _ if is_literal => cell::is_half_quoted(cell),
            [b'"', ..] => cell.iter().any(|&byte| self.shape.dialect.delimiter.has(byte) || b"\r\n".contains(&byte)),
            _ => false,
        };
        let may_reject = self.options.bad_rows != BadRowPolicy::Refuse;
        let mut misshapen =
            rows.flaws.iter().filter(|(_, flaw)| may_reject && *flaw == Flaw::Width).map(|(row, _)| *row);
        let in_misshapen_row = misshapen.find(|&row| index.cells(text, row).any(splits_otherwise));
        let keeps_empty = index.quotes.any && !self.options.typing.normalize_empty;
        QuoteSigns {
            any: true,
            quoted_separator: index.quotes.separator.filter(|&at| at < text.len()).map(|at| self.line_of(text, at)),
            quoted_empty: keeps_empty && find_cell_with_two_quotes(rows, |cell| cell == b"\"\"").is_some(),
            doubled_quote: is_literal
                .then(|| find_cell_with_two_quotes(rows, cell::has_doubled_quotes))
                .flatten()
                .map(|at| self.line_of(text, at)),
            in_misshapen_row: in_misshapen_row.map(|row| self.line_of(text, index.bytes(row.first, 1).start)),
        }
    }

    fn type_evidence(&self, rows: &mut Rows<'_>, known: &[Kinds]) -> Vec<TypeEvidence> {
        let typing = &self.options.typing;
        let may_confirm = !rows.index().has_padded_cells();
        let confirmed = if may_confirm { confirm(rows, &self.shape.dialect, known) } else { Vec::new() };
        let mut columns = vec![TypeEvidence::default(); rows.filled];
        let mut first_texts = Vec::new();
        for (column, evidence) in columns.iter_mut().enumerate() {
            let rule = self.columns.rules.of(column);
            let before = known.get(column).copied().unwrap_or_default();
            let is_confirmed = confirmed.get(column) == Some(&true) && rule.has_plain_numbers();
            if typing.infer && rule.pin.is_none() && before != Kinds::TEXT && !is_confirmed {
                *evidence = rule.observe(before, rows.cells(column, rule, false));
                let row = evidence.first_text.as_ref().and_then(|cell| usize::try_from(cell.place).ok());
                first_texts.extend(row.map(|row| (rows.position(row, column), column)));
            }
        }
        // In order of position, so that the lines are counted once however many columns there are.
        first_texts.sort_unstable();
        let mut lines = LineCounter::new(rows.text, &self.shape.dialect, 1);
        for (at, column) in first_texts {
            columns[column].first_text.iter_mut().for_each(|cell| cell.place = lines.line_of(at));
        }
        columns
    }
}

pub fn invalid_text(byte: u8, encoding: &'static Encoding, column: Option<&str>) -> Fault {
    let column = column.map(String::from);
    if encoding == UTF_8 {
        Fault::NotUtf8 { byte, column }
    } else {
        Fault::NotInEncoding { encoding: encoding.name(), column }
    }
}

fn misfit_rows<'a>(rule: &'a Rule, cells: Cells<'a>) -> impl Iterator<Item = usize> + 'a {
    let mut untried = 0..cells.spans.len();
    let mut step = untried.len();
    std::iter::from_fn(move || {
        while !untried.is_empty() {
            let tried = untried.start..untried.end.min(untried.start + step);
            let misfit = rule.first_misfit(Cells { spans: &cells.spans[tried.clone()], ..cells });
            untried.start = misfit.map_or(tried.end, |row| tried.start + row + 1);
            if misfit.is_some() {
                step = CELLS_AFTER_MISFIT;
                return Some(untried.start - 1);
            }
        }
        None
    })
}

/// Where the first wanted cell starts. Finding `""` is quick, so only the cells that have it are looked at.
fn find_cell_with_two_quotes(rows: &Rows<'_>, is_wanted: impl Fn(&[u8]) -> bool) -> Option<usize> {
    let index = rows.index();
    let mut rest = 0;
    while let Some(found) =
        rows.text.get(rest..index.end().min(rows.text.len())).and_then(|rest| memmem::find(rest, b"\"\""))
    {
        let cells_before = index.starts.partition_point(|&start| start as usize <= rest + found);
        let Ok(cell) = u32::try_from(cells_before - 1) else { break };
        rest = index.bytes(cell, 1).end;
        if is_wanted(index.cell(rows.text, cell)) && rows.has_cell(cell) {
            return Some(index.bytes(cell, 1).start);
        }
    }
    None
}
