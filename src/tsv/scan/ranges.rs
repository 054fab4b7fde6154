//! Parts of a table that can be scanned apart.

use std::ops::Range;

use crate::tsv::Table;

/// A place between two rows of a table.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Place {
    pub file: usize,
    pub block: usize,
    pub row: usize,
}

/// Rows that can be scanned without the others.
#[derive(Clone, Debug)]
pub struct RowRange(pub(super) Range<Place>);

impl Table {
    pub fn whole(&self) -> RowRange {
        self.of_files(0..self.files.len())
    }

    pub fn of_files(&self, files: Range<usize>) -> RowRange {
        RowRange(Place { file: files.start, ..Place::default() }..Place { file: files.end, ..Place::default() })
    }

    /// The table in row ranges, the nth of exactly `rows_of(n)` rows, but where a file can only be read from its start.
    pub fn row_ranges(&self, rows_of: impl Fn(usize) -> usize) -> Vec<RowRange> {
        let mut cuts = vec![Place::default()];
        let mut since_cut = 0;
        for (file, content) in self.files.iter().enumerate() {
            if since_cut >= rows_of(cuts.len() - 1) {
                cuts.push(Place { file, ..Place::default() });
                since_cut = 0;
            }
            let can_seek = content.can_seek();
            for (block, content) in content.survey.blocks.iter().enumerate() {
                since_cut += content.rows;
                while can_seek && since_cut > rows_of(cuts.len() - 1) {
                    since_cut -= rows_of(cuts.len() - 1);
                    cuts.push(Place { file, block, row: content.rows - since_cut });
                }
            }
        }
        cuts.push(self.whole().0.end);
        cuts.windows(2).map(|pair| RowRange(pair[0]..pair[1])).collect()
    }
}
