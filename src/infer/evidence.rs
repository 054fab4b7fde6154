//! How cells make a column's type.

use super::{
    Cells, Kinds, Rule,
    fast::{
        long_number,
        short_cells::{self, Empty, FromShortCell, LANES, Number, Whole, Wide},
    },
};
use crate::wording::shown;

/// What the cells so far say about a column.
#[derive(Clone, Debug, Default)]
pub struct TypeEvidence {
    pub kinds: Kinds,
    pub first_text: Option<Box<FirstTextCell>>,
}

/// The cell that made a column text.
#[derive(Clone, Debug)]
pub struct FirstTextCell {
    /// Its row among the cells that were observed. Callers make it a line or a row of the whole table.
    pub place: u64,
    /// As a message shows it.
    pub cell: String,
    /// Whether the column looks like numbers or booleans otherwise, so that the cell is worth a note.
    pub is_surprising: bool,
}

impl TypeEvidence {
    /// Adds `cells` to the kinds seen before, and stops at the first that makes the column text.
    pub(super) fn observe(before: Kinds, cells: Cells<'_>, rule: &Rule) -> Self {
        #[cfg(test)]
        super::OBSERVED_CELLS.with(|count| count.update(|count| count + cells.spans.len()));
        if before == Kinds::TEXT {
            return Self { kinds: before, first_text: None };
        }
        if cells.is_sparse() && rule.has_plain_numbers() {
            let spans = &cells.filled_spans();
            // Rows matter only for the first text cell, and there is at most one.
            if let (kinds, None) = first_text(before, Cells { spans, ..cells }, rule) {
                return Self { kinds, first_text: None };
            }
        }
        rule.format.respelled(cells, |plain| match first_text(before, plain, rule) {
            (kinds, None) => Self { kinds, first_text: None },
            (kinds, Some(row)) => {
                let is_surprising = kinds.is_typed() || mostly_typed(plain.iter().skip(row + 1));
                let cell = FirstTextCell { place: row as u64, cell: shown(cells.get(row)), is_surprising };
                Self { kinds: Kinds::TEXT, first_text: Some(Box::new(cell)) }
            }
        })
    }

    /// Adds the evidence of later cells, and says whether the first text cell is among those.
    pub fn merge(&mut self, later: Self) -> bool {
        let is_among_later = self.kinds != Kinds::TEXT && later.first_text.is_some();
        if is_among_later {
            self.first_text = later.first_text.map(|mut cell| {
                cell.is_surprising |= self.kinds.is_typed();
                cell
            });
        }
        self.kinds |= later.kinds;
        is_among_later
    }

    pub fn surprise(&self) -> Option<&FirstTextCell> {
        self.first_text.as_deref().filter(|cell| cell.is_surprising)
    }
}

/// The kinds up to the first cell that makes text, and that cell's row.
fn first_text(mut kinds: Kinds, cells: Cells<'_>, rule: &Rule) -> (Kinds, Option<usize>) {
    let mut from = 0;
    loop {
        let change = match kinds {
            Kinds::WHOLE => first_change::<Whole>(kinds, cells, from, rule),
            Kinds::WIDE | Kinds::BIG | Kinds::HUGE => first_change::<Wide>(kinds, cells, from, rule),
            Kinds::NUMBER => first_change::<Number>(kinds, cells, from, rule),
            Kinds::BOOLEAN => first_change::<bool>(kinds, cells, from, rule),
            _ => first_change::<Empty>(kinds, cells, from, rule),
        };
        match change {
            None => return (kinds, None),
            Some((row, Kinds::TEXT)) => return (kinds, Some(row)),
            Some((row, joined)) => {
                kinds = joined;
                from = row + 1;
            }
        }
    }
}

/// The first row from `from` on that widens `kinds`, and the wider kinds. A cell that reads as a `T` cannot widen them.
fn first_change<T: FromShortCell>(kinds: Kinds, cells: Cells<'_>, from: usize, rule: &Rule) -> Option<(usize, Kinds)> {
    for first in (from..cells.spans.len()).step_by(LANES) {
        for row in short_cells::read(cells.group(first), &mut [T::default(); LANES]).map(|lane| first + lane) {
            if kinds == Kinds::NUMBER && long_number::is_number(cells.text, cells.spans[row]) {
                continue;
            }
            #[cfg(test)]
            super::fast::tests::count_slow_cell();
            let joined = kinds | Kinds::of_plain(cells.get(row), rule.big_integers);
            if joined != kinds {
                return Some((row, joined));
            }
        }
    }
    None
}

/// Whether more of the next few cells are numbers or booleans than text. It decides a note, never a type.
fn mostly_typed<'a>(cells: impl Iterator<Item = &'a [u8]>) -> bool {
    let score = |cell| match Kinds::of_cell(cell) {
        Kinds::NONE => 0,
        Kinds::TEXT => -1,
        _ => 1,
    };
    cells.take(32).map(score).sum::<i32>() > 0
}
