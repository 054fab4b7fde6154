//! Gathers batches into row groups.

use arrow_array::RecordBatch;

use crate::{
    error::Result,
    runtime::{Budget, Kept, MIB, Resources, Share, Spool, batch_bytes},
};

const DEFAULT_ROWS: usize = 50_000;
const MIN_BYTES: usize = 32 * MIB;
/// A file holds at most 32,767 row groups, so the default size doubles after each so many.
const GROUPS_A_DOUBLING: usize = 4096;

pub struct Groups {
    /// The size that the user gave, which no limit in bytes overrides.
    exact_rows: Option<usize>,
    max_bytes: usize,
    taken: usize,
    resources: Resources,
    current: Gathered,
}

#[derive(Default)]
struct Gathered {
    /// The earlier batches, where other files left no room for them.
    spilled: Option<(Spool, Vec<Kept<RecordBatch>>)>,
    batches: Vec<RecordBatch>,
    rows: usize,
    bytes: usize,
    bytes_in_memory: usize,
    is_full: bool,
}

impl Groups {
    pub fn new(exact_rows: Option<usize>, columns: usize, resources: &Resources) -> Self {
        let max_bytes = resources.budget.row_groups_of_a_file.max(MIN_BYTES).max(Budget::least_for(columns));
        Self { exact_rows, max_bytes, taken: 0, resources: resources.clone(), current: Gathered::default() }
    }

    pub fn grow(&mut self, rows: usize) {
        self.exact_rows = self.exact_rows.max(Some(rows));
    }

    pub fn bytes_in_memory(&self) -> usize {
        self.current.bytes_in_memory
    }

    pub fn is_full(&self) -> bool {
        self.current.is_full
    }

    /// Adds what fits of `batch`, and returns the rest.
    pub fn add(&mut self, batch: RecordBatch) -> Option<RecordBatch> {
        let group = &mut self.current;
        let limit = self.exact_rows.unwrap_or(DEFAULT_ROWS << (self.taken / GROUPS_A_DOUBLING));
        let room = if self.exact_rows.is_some() { usize::MAX } else { self.max_bytes.saturating_sub(group.bytes) };
        let least_rows = usize::from(group.rows == 0);
        let mut rows = batch.num_rows().min(limit - group.rows);
        let mut part = (rows < batch.num_rows()).then(|| batch.slice(0, rows));
        let mut bytes = batch_bytes(part.as_ref().unwrap_or(&batch));
        group.is_full = group.rows + rows == limit || bytes >= room;
        while bytes > room && rows > least_rows {
            rows = (rows * room / bytes).clamp(least_rows, rows - 1);
            bytes = batch_bytes(part.insert(batch.slice(0, rows)));
        }
        let rest = part.is_some().then(|| batch.slice(rows, batch.num_rows() - rows));
        group.batches.push(part.unwrap_or(batch));
        group.rows += rows;
        group.bytes += bytes;
        group.bytes_in_memory += bytes;
        rest
    }

    /// Moves the rows gathered so far to `temp_directory`. The groups stay as they would have been.
    pub fn spill(&mut self) -> Result<()> {
        let group = &mut self.current;
        let (spool, kept) = group.spilled.get_or_insert_with(|| (Spool::new(&self.resources, &Share::new(0)), vec![]));
        for batch in group.batches.drain(..) {
            kept.push(spool.put(batch)?);
        }
        group.bytes_in_memory = 0;
        Ok(())
    }

    /// The batches of the current group, which may be none.
    pub fn take(&mut self) -> Result<Vec<RecordBatch>> {
        self.taken += 1;
        let Gathered { spilled, batches, .. } = std::mem::take(&mut self.current);
        let Some((spool, kept)) = spilled else { return Ok(batches) };
        kept.into_iter().map(|kept| spool.get(kept)).chain(batches.into_iter().map(Ok)).collect()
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
            let mut groups = Groups::new(exact_rows, 1, &Resources::new(1, usize::MAX, String::new()));
            assert!(groups.add(batch.clone()).is_none() && !groups.is_full());
            let rest = groups.add(batch.clone()).unwrap();
            assert!(groups.is_full());
            let rows: usize = groups.take().unwrap().iter().map(RecordBatch::num_rows).sum();
            assert_eq!((rows, rest.num_rows()), (expected, 200 - expected));
        }
    }
}
