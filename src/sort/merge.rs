//! Merges sorted runs a slice at a time.
//!
//! Each step takes from every run the rows that no unread row can precede, and sorts just those in memory. That
//! reuses the parallel sort, and where the runs do not overlap it only copies.

use std::{collections::VecDeque, sync::Arc};

use arrow_array::RecordBatch;

use super::{Held, Run, SortContext, comparable};
use crate::{
    error::Result,
    runtime::{Kept, Queue, Spool},
};

pub struct Merge {
    cursors: Vec<Cursor>,
    context: SortContext,
    spool: Arc<Spool>,
}

struct Cursor {
    unread: std::vec::IntoIter<Kept<RecordBatch>>,
    loaded: VecDeque<Loaded>,
}

struct Loaded {
    batch: RecordBatch,
    keys: arrow_row::Rows,
    /// Rows already taken.
    taken: usize,
}

impl Merge {
    pub(super) fn new(runs: impl Iterator<Item = Run>, context: SortContext, spool: Arc<Spool>) -> Self {
        Self {
            cursors: runs.map(|run| Cursor { unread: run.into_iter(), loaded: VecDeque::new() }).collect(),
            context,
            spool,
        }
    }

    pub fn queue(&self) -> &Queue {
        &self.context.workers
    }

    pub fn next(&mut self) -> Result<Option<RecordBatch>> {
        self.load()?;
        // With the run's number as the last part of the key, equal rows keep their order.
        let unfinished = self.cursors.iter().enumerate().filter(|(_, cursor)| cursor.unread.len() > 0);
        let last_keys =
            unfinished.filter_map(|(run, cursor)| Some((cursor.loaded.back()?.keys.iter().next_back()?, run)));
        let bound = last_keys.map(|(key, run)| (key.data(), run)).min().map(|(key, run)| (key.to_vec(), run));
        let mut ready = Held::default();
        for (run, cursor) in self.cursors.iter_mut().enumerate() {
            let is_ready = |key: &[u8]| bound.as_ref().is_none_or(|bound| (key, run) <= (&bound.0, bound.1));
            while let Some(Loaded { batch, keys, taken }) = cursor.loaded.front_mut() {
                let count = (*taken..batch.num_rows()).take_while(|&row| is_ready(keys.row(row).data())).count();
                if count > 0 {
                    ready.push(batch.slice(*taken, count), &self.context.workers)?;
                }
                *taken += count;
                if *taken < batch.num_rows() {
                    break;
                }
                cursor.loaded.pop_front();
            }
        }
        self.context.sort(ready)
    }

    /// Gives each run at least one whole batch, so that a step takes about that much from each.
    fn load(&mut self) -> Result<()> {
        let mut wanted = Vec::new();
        for (run, cursor) in self.cursors.iter_mut().enumerate() {
            wanted.extend(cursor.unread.by_ref().take(2 - cursor.loaded.len()).map(|kept| (run, kept)));
        }
        let spool = self.spool.clone();
        let key = self.context.key.clone();
        let loaded = self.context.workers.map(wanted, move |(run, kept)| {
            let batch: RecordBatch = spool.get(kept)?;
            Ok((run, Loaded { keys: comparable::rows(&key, |column| batch.column(column).clone())?, batch, taken: 0 }))
        })?;
        for (run, batch) in loaded {
            self.cursors[run].loaded.push_back(batch);
        }
        Ok(())
    }
}
