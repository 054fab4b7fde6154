//! What the survey learns from one block. Blocks are tallied on any thread, and added up in file order.

use encoding_rs::{Encoding, UTF_8};
use memchr::memmem;

use crate::tsv::{
    layout::fault::{Fault, Stop},
    layout::rows::{Rows, Shape, Widths, check_indexable, has_inner_quote, with_rows},
    split::blocks::hash,
    split::{Dialect, Quoting},
    survey::confirm::confirm,
};
use crate::{
    advice::Message,
    infer::{ColumnType, Kinds, Rules, TypeEvidence, Typing},
    wording::shown,
};

/// What to find out about each block of a file.
pub struct Questions {
    pub shape: Shape,
    pub encoding: &'static Encoding,
    pub typing: Typing,
    pub rules: Rules,
    /// Only where an option names columns.
    pub names: Vec<String>,
    /// Whether the header might be data, which takes every column's votes to tell, pinned or not.
    pub all_columns_vote: bool,
}

/// Lines count from 0 at the start of the block.
pub struct Tally {
    pub hash: u64,
    pub rows: usize,
    pub lines: u64,
    pub widths: Widths<u64>,
    pub ballots: Vec<TypeEvidence>,
    pub sightings: Sightings,
}

/// What matters if it is seen anywhere in a file.
#[derive(Default)]
pub struct Sightings {
    /// The first cell that does not fit its pin. It counts only once this reading of the quotes is the right one.
    pub misfit: Option<(u64, Fault)>,
    /// The first line on which a quoted cell holds a separator.
    pub quoted_separator: Option<u64>,
    /// Whether some cell is `""`. Asked only where empty cells are kept.
    pub has_quoted_empty: bool,
    /// Whether some cell looks quoted and has `""` in it. Asked only of a literal reading.
    pub has_doubled_quote: bool,
}

impl Sightings {
    /// Adds those of a later block, which starts on `first_line`.
    pub fn merge(&mut self, later: Self, first_line: u64) {
        self.misfit = self.misfit.take().or(later.misfit.map(|(line, fault)| (first_line + line, fault)));
        self.quoted_separator = self.quoted_separator.or(later.quoted_separator.map(|line| first_line + line));
        self.has_quoted_empty |= later.has_quoted_empty;
        self.has_doubled_quote |= later.has_doubled_quote;
    }
}

pub fn check_text(text: &[u8], encoding: &'static Encoding, dialect: &Dialect) -> Result<(), (u64, Fault)> {
    let Err(error) = simdutf8::compat::from_utf8(text) else { return Ok(()) };
    let at = error.valid_up_to();
    let fault = if encoding == UTF_8 { Fault::NotUtf8(text[at]) } else { Fault::NotInEncoding(encoding.name()) };
    Err((dialect.count_lines(&text[..at]) as u64, fault))
}

impl Questions {
    /// `known` has the kinds of each column in earlier blocks.
    pub fn tally(&self, text: &[u8], known: &[Kinds]) -> Result<Tally, Stop> {
        let dialect = &self.shape.dialect;
        let line_of = |at: usize| dialect.count_lines(&text[..at.min(text.len())]) as u64;
        check_indexable(text, dialect).map_err(|fault| fault.at(0))?;
        let is_valid = check_text(text, self.encoding, dialect);
        let tally = with_rows(text, &self.shape, |mut rows| {
            let mut tally = self.tally_layout(&rows, line_of);
            self.tally_types(&mut rows, known, &mut tally, line_of);
            tally
        });
        match (tally.map_err(|(at, fault)| (line_of(at), fault)), is_valid) {
            (Ok(tally), Ok(())) => Ok(tally),
            // The earlier fault counts. But a block that was cut at a bad quote may end in half a character.
            (Err((line, fault)), Err((other, _))) if line < other || fault.is_bad_quote() => Err(fault.at(line)),
            (_, Err((line, fault))) | (Err((line, fault)), Ok(())) => Err(fault.at(line)),
        }
    }

    fn tally_layout(&self, rows: &Rows<'_>, line_of: impl Fn(usize) -> u64) -> Tally {
        let (text, index) = (rows.text, rows.index());
        let is_literal = self.shape.dialect.quoting == Quoting::Literal;
        let any_cell_with_two_quotes = |is_wanted: &dyn Fn(&[u8]) -> bool| {
            let mut rest = 0;
            while let Some(found) = text.get(rest..).and_then(|rest| memmem::find(rest, b"\"\"")) {
                let next = index.starts.partition_point(|&start| start as usize <= rest + found);
                let cell = index.bytes(next as u32 - 1, 1);
                rest = cell.end;
                if is_wanted(&text[cell]) && rows.has_cell(next as u32 - 1) {
                    return true;
                }
            }
            false
        };
        let keeps_empty = index.quotes.any && !self.typing.normalize_empty;
        let Widths { filled, narrowest, broadest, bare_at_end } = rows.widths;
        let narrowest = narrowest.map(|(width, at)| (width, line_of(at)));
        Tally {
            hash: hash(text),
            rows: rows.len(),
            lines: index.lines as u64,
            widths: Widths { filled, narrowest, broadest, bare_at_end },
            ballots: Vec::new(),
            sightings: Sightings {
                misfit: None,
                quoted_separator: index.quotes.separator.map(&line_of),
                has_quoted_empty: keeps_empty && any_cell_with_two_quotes(&|cell| cell == b"\"\""),
                has_doubled_quote: is_literal && any_cell_with_two_quotes(&has_doubled_quotes),
            },
        }
    }

    fn tally_types(&self, rows: &mut Rows<'_>, known: &[Kinds], tally: &mut Tally, line_of: impl Fn(usize) -> u64) {
        let mut misfit: Option<(usize, Fault)> = None;
        let mut blamed = Vec::new();
        let confirmed = confirm(rows, &self.shape.dialect, known);
        for column in 0..rows.widths.filled {
            let rule = self.rules.of(column);
            let before = known.get(column).copied().unwrap_or_default();
            let votes = before != Kinds::TEXT && (self.all_columns_vote || self.typing.infer && rule.pin.is_none());
            let mut ballot = TypeEvidence::default();
            if votes && !(confirmed.get(column) == Some(&true) && rule.has_plain_numbers()) {
                ballot = rule.observe(before, rows.cells(column, rule, false));
                blamed.extend(
                    ballot.first_text.as_ref().map(|blame| (rows.position(blame.place as usize, column), column)),
                );
            }
            tally.ballots.push(ballot);
            if let Some(pin) = rule.pin.filter(|pin| *pin != ColumnType::Varchar) {
                let cells = rows.cells(column, rule, false);
                let Some(row) = rule.first_misfit(cells) else { continue };
                let (name, cell) = (&self.names[column], shown(cells.get(row)));
                let fix = Message::default().advising(self.typing.misfit_advice(name, cells.get(row))).to_string();
                let at = rows.position(row, column);
                if misfit.as_ref().is_none_or(|(first, _)| at < *first) {
                    misfit = Some((at, Fault::Misfit { column: shown(name), pin, cell, fix }));
                }
            }
        }
        tally.sightings.misfit = misfit.map(|(at, fault)| (line_of(at), fault));
        // In order of position, so that the lines are counted once however many columns there are.
        blamed.sort_unstable();
        let (mut counted, mut line) = (0, 0);
        for (at, column) in blamed {
            line += self.shape.dialect.count_lines(&rows.text[counted..at]) as u64;
            counted = at;
            tally.ballots[column].first_text.iter_mut().for_each(|blame| blame.place = line);
        }
    }
}

/// Whether `cell` is well quoted and has `""` in it.
fn has_doubled_quotes(cell: &[u8]) -> bool {
    has_inner_quote(cell) && cell[1..cell.len() - 1].split(|&byte| byte != b'"').all(|quotes| quotes.len() % 2 == 0)
}
