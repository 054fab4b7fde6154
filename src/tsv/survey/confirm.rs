//! Confirms a block's columns of numbers all at once, so that their cells need not be typed one by one.

use std::ops::ControlFlow;

use crate::{
    infer::{BlockMasks, ByteClasses, Kinds},
    simd::{Kernel, Tools, dispatch},
    tsv::{
        layout::rows::Rows,
        split::{Dialect, Walk},
    },
};

/// Confirming this many bytes takes as long as typing one cell, and so does each row.
const BYTES_PER_CELL: usize = 8;

/// For each column, whether all its cells are surely of the kinds in `known`. Empty where that would not pay.
pub fn confirm(rows: &Rows<'_>, dialect: &Dialect, known: &[Kinds]) -> Vec<bool> {
    let number_cells = known.iter().filter(|kinds| kinds.is_number()).count() * rows.len();
    if number_cells < rows.text.len() / BYTES_PER_CELL + rows.len() {
        return Vec::new();
    }
    let cells = dispatch(CellsInDoubt { text: rows.text, dialect, cells: rows.index().starts.len() });
    // The doubts of all rows are laid over one another, 64 columns to a word.
    let mut columns = vec![[0; 2]; known.len().div_ceil(64)];
    for row in rows.iter() {
        let first = row.first as usize;
        let width = row.width as usize;
        for (word, column) in columns.iter_mut().zip((0..width).step_by(64)) {
            let pair = &cells[(first + column) / 64..][..2];
            let shift = first % 64;
            let in_row = u64::MAX >> 64usize.saturating_sub(width - column);
            for kind in 0..2 {
                word[kind] |= (pair[0][kind] >> shift | pair[1][kind] << 1 << (63 - shift)) & in_row;
            }
        }
    }
    let is_confirmed = |(column, &kinds): (usize, &Kinds)| {
        kinds.is_number() && columns[column / 64][usize::from(kinds == Kinds::NUMBER)] >> (column % 64) & 1 == 0
    };
    known.iter().enumerate().map(is_confirmed).collect()
}

/// Gives a bit for each cell of the index: whether it is in doubt as a whole number, and as any number.
struct CellsInDoubt<'a> {
    text: &'a [u8],
    dialect: &'a Dialect,
    cells: usize,
}

impl Kernel for CellsInDoubt<'_> {
    type Output = Vec<[u64; 2]>;

    #[inline(always)]
    fn run(self, tools: impl Tools) -> Self::Output {
        let Self { text, dialect, cells } = self;
        let mut words = vec![[0; 2]; cells / 64 + 3];
        let mut cell = 0;
        let mut masks = BlockMasks::default();
        Walk::new(text, dialect).run(
            tools,
            #[inline(always)]
            |chunk, marks| {
                // The last cell needs no line end.
                let separators =
                    marks.separators | if text.len() - marks.base < 64 { 1 << (text.len() - marks.base) } else { 0 };
                let doubts = masks.next(ByteClasses {
                    separators,
                    digits: tools.find_range(chunk, b'0'..=b'9') & !separators,
                    zeros: tools.find(chunk, b'0') & !separators,
                    points: tools.find(chunk, b'.') & !separators,
                    minuses: tools.find(chunk, b'-') & !separators,
                });
                let pair = &mut words[cell / 64..][..2];
                let shift = cell % 64;
                for (kind, doubts) in [doubts.whole, doubts.number].into_iter().enumerate() {
                    let bits = tools.pack(doubts, separators);
                    pair[0][kind] |= bits << shift;
                    pair[1][kind] = bits >> 1 >> (63 - shift);
                }
                cell += separators.count_ones() as usize;
                ControlFlow::Continue(())
            },
        );
        words
    }
}

#[cfg(test)]
mod tests {
    use crate::{infer::OBSERVED_CELLS, runtime::Resources, tsv::survey::survey_in_memory};

    #[test]
    fn only_the_first_blocks_of_a_matrix_are_typed_cell_by_cell() {
        let text = format!("a\tb\tc\td\n{}", "12\t-3\t0.5\t7\n".repeat(10_000));
        let mut resources = Resources::new(1, 0, String::new());
        resources.block_bytes = 1200;

        let verdict = survey_in_memory("in", text.into(), &Default::default(), &Default::default(), Some(&resources));

        assert!(verdict.is_ok_and(|verdict| verdict.is_ok_and(|(survey, _)| survey.summary.rows == 10_000)));
        assert!((1..4000).contains(&OBSERVED_CELLS.get()), "{} of 40,000", OBSERVED_CELLS.get());
    }
}
