//! Gathers batches into row groups.

use arrow_array::RecordBatch;

use crate::runtime::{MIB, batch_bytes};

const DEFAULT_ROWS: usize = 50_000;
/// A file holds at most 32,767 row groups, so the default size doubles after each so many.
const GROUPS_A_DOUBLING: usize = 4096;

pub struct Groups {
    /// The size that the user gave, which no limit in bytes overrides.
    exact_rows: Option<usize>,
    max_bytes: usize,
    taken: usize,
    batches: Vec<RecordBatch>,
    rows: usize,
    bytes: usize,
    is_full: bool,
}

impl Groups {
    pub fn new(exact_rows: Option<usize>, budget: usize) -> Self {
        let max_bytes = budget.clamp(32 * MIB, 128 * MIB);
        Self { exact_rows, max_bytes, taken: 0, batches: Vec::new(), rows: 0, bytes: 0, is_full: false }
    }

    pub fn grow(&mut self, rows: usize) {
        self.exact_rows = self.exact_rows.max(Some(rows));
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Adds what fits of `batch`, and returns the rest.
    pub fn add(&mut self, batch: RecordBatch) -> Option<RecordBatch> {
        let limit = self.exact_rows.unwrap_or(DEFAULT_ROWS << (self.taken / GROUPS_A_DOUBLING));
        let mut rows = batch.num_rows().min(limit - self.rows);
        let mut part = if rows == batch.num_rows() { batch.clone() } else { batch.slice(0, rows) };
        let mut bytes = batch_bytes(&part);
        let room = if self.exact_rows.is_some() { usize::MAX } else { self.max_bytes.saturating_sub(self.bytes) };
        self.is_full = self.rows + rows == limit || bytes >= room;
        while bytes > room && rows > usize::from(self.rows == 0) {
            rows = (rows * room / bytes).clamp(usize::from(self.rows == 0), rows - 1);
            part = batch.slice(0, rows);
            bytes = batch_bytes(&part);
        }
        self.batches.push(part);
        (self.rows, self.bytes) = (self.rows + rows, self.bytes + bytes);
        (rows < batch.num_rows()).then(|| batch.slice(rows, batch.num_rows() - rows))
    }

    pub fn take_if_full(&mut self) -> Option<Vec<RecordBatch>> {
        if self.is_full { self.take() } else { None }
    }

    pub fn take(&mut self) -> Option<Vec<RecordBatch>> {
        (self.taken, self.rows, self.bytes, self.is_full) = (self.taken + 1, 0, 0, false);
        Some(std::mem::take(&mut self.batches)).filter(|batches| !batches.is_empty())
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use arrow_array::{ArrayRef, StringArray};

    use super::*;

    #[test]
    fn large_cells_close_a_group_early_unless_the_user_gave_a_size() {
        let cell = "x".repeat(MIB);
        let column: ArrayRef = Arc::new(StringArray::from(vec![cell.as_str(); 100]));
        let batch = RecordBatch::try_from_iter([("body", column)]).unwrap();
        for (exact_rows, expected) in [(None, 127), (Some(150), 150)] {
            let mut groups = Groups::new(exact_rows, usize::MAX);
            assert!(groups.add(batch.clone()).is_none() && groups.take_if_full().is_none());
            let rest = groups.add(batch.clone()).unwrap();
            let rows: usize = groups.take_if_full().unwrap().iter().map(RecordBatch::num_rows).sum();
            assert_eq!((rows, rest.num_rows()), (expected, 200 - expected));
        }
    }
}
