//! How cells make a column's type.

use super::{
    Cells, Kinds, NumberFormat,
    lanes::{self, Empty, LANES, Number, ShortCut, Whole},
    quick,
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
    /// Its row among the cells that voted. Callers make it a line or a row of the whole table.
    pub place: u64,
    /// As a message shows it.
    pub cell: String,
    /// Whether the column looks like numbers or booleans otherwise, so that the cell is worth a note.
    pub is_surprising: bool,
}

impl TypeEvidence {
    /// Adds `cells` to the kinds seen before, and stops at the first that makes the column text.
    pub fn observe(before: Kinds, cells: Cells<'_>, format: NumberFormat) -> Self {
        if before == Kinds::TEXT {
            return Self { kinds: before, first_text: None };
        }
        if cells.is_sparse() && format == NumberFormat::default() {
            let spans = &cells.filled_spans();
            // Only blame needs the rows, and only once.
            if let (kinds, None) = first_text(before, Cells { spans, ..cells }) {
                return Self { kinds, first_text: None };
            }
        }
        format.respelled(cells, |plain| match first_text(before, plain) {
            (kinds, None) => Self { kinds, first_text: None },
            (kinds, Some(row)) => {
                let is_surprising = kinds.is_typed() || mostly_typed(plain.iter().skip(row + 1));
                let blame = FirstTextCell { place: row as u64, cell: shown(cells.get(row)), is_surprising };
                Self { kinds: Kinds::TEXT, first_text: Some(Box::new(blame)) }
            }
        })
    }

    /// Adds the ballot of later cells, and says whether its blame now stands.
    pub fn merge(&mut self, later: Self) -> bool {
        let takes_blame = self.kinds != Kinds::TEXT && later.first_text.is_some();
        if takes_blame {
            self.first_text = later.first_text.map(|mut blame| {
                blame.is_surprising |= self.kinds.is_typed();
                blame
            });
        }
        self.kinds |= later.kinds;
        takes_blame
    }

    pub fn surprise(&self) -> Option<&FirstTextCell> {
        self.first_text.as_deref().filter(|blame| blame.is_surprising)
    }
}

/// The kinds up to the first cell that makes text, and that cell's row.
fn first_text(mut kinds: Kinds, cells: Cells<'_>) -> (Kinds, Option<usize>) {
    let mut from = 0;
    loop {
        let change = match kinds {
            Kinds::WHOLE => first_change::<Whole>(kinds, cells, from),
            Kinds::NUMBER => first_change::<Number>(kinds, cells, from),
            Kinds::BOOLEAN => first_change::<bool>(kinds, cells, from),
            _ => first_change::<Empty>(kinds, cells, from),
        };
        match change {
            None => return (kinds, None),
            Some((row, Kinds::TEXT)) => return (kinds, Some(row)),
            Some((row, joined)) => (kinds, from) = (joined, row + 1),
        }
    }
}

/// The first row that adds to `kinds`, as no `T` does, and what it makes of them.
fn first_change<T: ShortCut>(kinds: Kinds, cells: Cells<'_>, from: usize) -> Option<(usize, Kinds)> {
    for first in (from..cells.spans.len()).step_by(LANES) {
        for row in lanes::read(cells.group(first), &mut [T::default(); LANES]).map(|lane| first + lane) {
            if kinds == Kinds::NUMBER && quick::is_number(cells.text, cells.spans[row]) {
                continue;
            }
            let joined = kinds | Kinds::of_cell(cells.get(row));
            if joined != kinds {
                return Some((row, joined));
            }
        }
    }
    None
}

/// Goes by the next few cells. It decides a note, never a type.
fn mostly_typed<'a>(cells: impl Iterator<Item = &'a [u8]>) -> bool {
    let score = |cell| match Kinds::of_cell(cell) {
        Kinds::NONE => 0,
        Kinds::TEXT => -1,
        _ => 1,
    };
    cells.take(32).map(score).sum::<i32>() > 0
}
