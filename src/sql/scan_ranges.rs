//! How a scan's rows are shared among DuckDB's threads, so that `CREATE TABLE` keeps them all busy and copies little.

use crate::runtime::MIB;

/// DuckDB's row group. It keeps a share of at least this many rows as it is, and copies smaller ones to merge them.
const GROUP_ROWS: usize = 122_880;
/// Fewer do not repay what DuckDB sets up for each column of a share.
const FEWEST_ROWS: usize = 16_384;
/// Less text is read sooner than it is shared.
const FEWEST_BYTES: usize = 16 * MIB;
const VECTOR_ROWS: usize = 2048;

/// Whole row groups, then one equal share for each thread, so that they end together.
pub struct ScanRanges {
    groups: usize,
    last_rows: usize,
}

impl ScanRanges {
    pub fn new(rows: usize, text_bytes: usize, threads: usize) -> Self {
        let threads = threads.max(1);
        let groups = (rows / GROUP_ROWS / threads).saturating_sub(1) * threads;
        // A table of less than a row group is copied however it is shared.
        let fewest =
            if rows < GROUP_ROWS { FEWEST_ROWS.max(rows * FEWEST_BYTES / text_bytes.max(1)) } else { GROUP_ROWS };
        Self {
            groups,
            last_rows: (rows - groups * GROUP_ROWS).div_ceil(threads).max(fewest).next_multiple_of(VECTOR_ROWS),
        }
    }

    pub fn rows_of(&self, share: usize) -> usize {
        if share < self.groups { GROUP_ROWS } else { self.last_rows }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shares(mut rows: usize, row_bytes: usize, threads: usize) -> Vec<usize> {
        let shares = ScanRanges::new(rows, rows * row_bytes, threads);
        let take = |share| {
            let taken = shares.rows_of(share).min(rows);
            rows -= taken;
            (taken > 0).then_some(taken)
        };
        (0..).map_while(take).collect()
    }

    #[test]
    fn only_the_last_share_of_a_large_table_is_under_a_row_group() {
        assert_eq!(shares(600_000, 10, 2), [122_880, 122_880, 178_176, 176_064]);
        assert_eq!(shares(300_000, 10, 8), [122_880, 122_880, 54_240]);
    }

    #[test]
    fn a_small_table_is_shared_if_that_pays() {
        assert_eq!(shares(40_000, 2000, 2), [20_480, 19_520]);
        assert_eq!(shares(40_000, 100, 2), [40_000]);
        assert_eq!(shares(10_000, 10_000, 8), [10_000]);
    }
}
