//! What a comparison found, as counts with an example each.

use super::{
    judge::Spelling,
    sides::Sides,
    sums::{ColumnSums, Sums},
    unmatched::{Surplus, Unmatched, UnmatchedCells},
};
use crate::wording::{counted, shown};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Identical,
    Respelled,
    NullByMarker,
    Different,
    MissingColumn,
    ExtraColumn,
    MissingRow,
    ExtraRow,
    /// Each of the row's cells is there, but not in one row.
    RecombinedRow,
}

#[derive(Debug)]
pub struct Finding {
    /// `None` for a finding on whole rows.
    pub column: Option<String>,
    pub outcome: Outcome,
    pub count: u64,
    pub example: Option<String>,
}

impl Outcome {
    pub fn name(self) -> &'static str {
        match self {
            Self::Identical => "identical",
            Self::Respelled => "respelled",
            Self::NullByMarker => "null by marker",
            Self::Different => "different",
            Self::MissingColumn => "missing column",
            Self::ExtraColumn => "extra column",
            Self::MissingRow => "missing row",
            Self::ExtraRow => "extra row",
            Self::RecombinedRow => "recombined row",
        }
    }

    pub fn is_ok(self) -> bool {
        matches!(self, Self::Identical | Self::Respelled | Self::NullByMarker)
    }
}

impl std::fmt::Display for Finding {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let name = self.outcome.name();
        match &self.column {
            Some(column) if self.outcome == Outcome::Different => {
                write!(out, "{} in column {}", counted(self.count, "different cell"), shown(column))?;
            }
            Some(column) => write!(out, "{name} {}", shown(column))?,
            None => out.write_str(&counted(self.count, name))?,
        }
        self.example.iter().try_for_each(|example| write!(out, ": {example}"))
    }
}

/// In the order of the TSV's columns, and then those on whole rows.
pub(super) fn of(sides: &Sides<'_, '_>, sums: &Sums, unmatched: &Unmatched) -> Vec<Finding> {
    let places = Places {
        tsv: sides.table.inputs().map(|(path, ..)| path).collect(),
        parquet: sides.candidates.iter().map(|candidate| candidate.name).collect(),
    };
    let mut findings = Vec::new();
    let mut shared = sides.columns.iter().zip(sums.columns.iter().zip(&unmatched.columns)).peekable();
    for (position, name) in sides.table.names().into_iter().enumerate() {
        match shared.next_if(|(column, _)| column.position == position) {
            Some((_, (sums, cells))) => findings.extend(on_column(&name, sums, cells, &places)),
            None => {
                findings.push(Finding { column: Some(name), outcome: Outcome::MissingColumn, count: 1, example: None })
            }
        }
    }
    let extra =
        |name: &String| Finding { column: Some(name.clone()), outcome: Outcome::ExtraColumn, count: 1, example: None };
    findings.extend(sides.extra_columns.iter().map(extra));

    // A changed row is left over on both sides, and each different cell accounts for at most one.
    let Unmatched { tsv_rows, parquet_rows, columns } = unmatched;
    let changed = tsv_rows.count.min(parquet_rows.count);
    let different_cells: u64 = columns.iter().map(UnmatchedCells::different).sum();
    let in_tsv = || places.in_tsv(tsv_rows).map(|place| format!("no row of the Parquet equals {place}"));
    let in_parquet = places.in_parquet(parquet_rows).map(|place| format!("no row of the TSV is left for {place}"));
    let on_rows = [
        (Outcome::MissingRow, tsv_rows.count - changed, in_tsv()),
        (Outcome::ExtraRow, parquet_rows.count - changed, in_parquet),
        (Outcome::RecombinedRow, changed.saturating_sub(different_cells), in_tsv()),
    ];
    findings.extend(on_rows.map(|(outcome, count, example)| Finding { column: None, outcome, count, example }));
    findings.retain(|finding| finding.count > 0);
    findings
}

fn on_column(name: &str, sums: &ColumnSums, cells: &UnmatchedCells, places: &Places<'_>) -> Vec<Finding> {
    let finding = |outcome, count, example| Finding { column: Some(name.to_owned()), outcome, count, example };
    let mut counts = sums.counts;
    for (spelling, &unmatched) in cells.spellings.iter().enumerate() {
        // Unmatched cells of one value, such as `1` and `1.0`, all count under the spelling of the last. What that
        // spelling cannot cover comes off the others.
        let mut left = unmatched;
        for at in (spelling..counts.len()).chain(0..spelling) {
            let taken = left.min(counts[at]);
            counts[at] -= taken;
            left -= taken;
        }
    }
    let kept = [
        (Outcome::Identical, Spelling::Identical),
        (Outcome::Respelled, Spelling::Respelled),
        (Outcome::NullByMarker, Spelling::Marker),
    ];
    let kept = kept.map(|(outcome, at)| finding(outcome, counts[at as usize], sums.examples[at as usize].clone()));
    let example = places.in_tsv(&cells.tsv).zip(places.in_parquet(&cells.parquet)).map(|(in_tsv, in_parquet)| {
        format!("{in_tsv} has {}, and {in_parquet} has {}", cells.tsv.text, cells.parquet.text)
    });
    kept.into_iter().chain([finding(Outcome::Different, cells.different(), example)]).collect()
}

struct Places<'a> {
    tsv: Vec<&'a str>,
    parquet: Vec<&'a str>,
}

impl Places<'_> {
    fn in_tsv(&self, surplus: &Surplus) -> Option<String> {
        surplus.first.map(|(file, line)| format!("line {line} of {}", self.tsv[file]))
    }

    fn in_parquet(&self, surplus: &Surplus) -> Option<String> {
        surplus.first.map(|(file, row)| format!("row {row} of {}", self.parquet[file]))
    }
}
