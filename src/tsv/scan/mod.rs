//! The second pass: surveyed blocks to typed batches, parsed ahead on all threads and given out in order.

mod bad_rows;
mod blocks;
mod parse;
mod ranges;

use std::{ops::Range, sync::Arc};

use arrow_array::RecordBatch;

pub use self::{
    bad_rows::{BadRow, BadRows, FaultKind, RowFault},
    parse::Projection,
    ranges::RowRange,
};
use self::{
    blocks::{BlockReader, Fetched},
    parse::{Parser, Piece},
    ranges::Place,
};
use super::Table;
use crate::{
    error::Result,
    runtime::{Host, MIB, OrderedTasks, Reservation, Resources, Workers},
};

/// A batch grows to this many rows, if it can, to spread the cost of each column over them.
const WANTED_ROWS: usize = 2048;
const MAX_BATCH_TEXT: usize = 3 * MIB;
/// With `null_padding`, little text can make very many cells.
const MAX_BATCH_CELLS: usize = 8 << 20;

pub struct Scan {
    parser: Arc<Parser>,
    workers: Arc<Workers>,
    /// How much text a batch should have, and may have.
    batch_text: Range<usize>,
    read_ahead: Reservation,
    /// What has not been read yet.
    left: Range<Place>,
    /// Of the file that `left` starts in.
    reader: BlockReader,
    /// The block that `left` starts in the middle of.
    unfinished: Option<Fetched>,
    parsing: OrderedTasks<RecordBatch>,
}

impl Scan {
    pub fn new(table: &Arc<Table>, projections: &[Projection], resources: &Resources, workers: Arc<Workers>) -> Self {
        table.files.iter().for_each(|file| file.source.mark_as_read());
        let read_ahead = &resources.budget.read_ahead;
        Self {
            parser: Arc::new(Parser::new(table, projections)),
            parsing: OrderedTasks::new(&workers),
            workers,
            batch_text: 4 * resources.block_bytes..MAX_BATCH_TEXT.min(read_ahead.limit() / 2),
            read_ahead: read_ahead.reserve(),
            left: table.whole().0,
            reader: BlockReader::default(),
            unfinished: None,
        }
    }

    /// Scans `range` in place of what was left.
    pub fn seek(&mut self, range: &RowRange) {
        self.left = range.0.clone();
        self.reader = BlockReader::default();
        self.unfinished = None;
        self.parsing.clear();
    }

    pub fn next(&mut self, host: &dyn Host) -> Result<Option<RecordBatch>> {
        self.next_with_window(host, self.workers.window())
    }

    /// Keeps up to `window` batches in the making. With 1, all the work is done on this thread.
    pub fn next_with_window(&mut self, host: &dyn Host, window: usize) -> Result<Option<RecordBatch>> {
        self.parsing.set_window(window);
        loop {
            host.check_interrupt()?;
            self.read_ahead.resize(self.parsing.bytes());
            while !self.left.is_empty()
                && (self.parsing.is_empty() || !self.parsing.is_full() && !self.read_ahead.is_overdrawn())
            {
                let (pieces, bytes) = self.read_batch(host, window > 1)?;
                let parser = self.parser.clone();
                self.parsing.push(bytes, move || parser.parse(pieces));
                self.read_ahead.resize(self.parsing.bytes());
            }
            match self.parsing.next().transpose()? {
                Some(batch) if batch.num_rows() == 0 => {}
                batch => return Ok(batch),
            }
        }
    }

    /// With the size of their text.
    fn read_batch(&mut self, host: &dyn Host, may_share: bool) -> Result<(Vec<Piece>, usize)> {
        let Parser { table, projections, .. } = &*self.parser;
        let max_rows = MAX_BATCH_CELLS / projections.len().max(1);
        // With few columns to show for it, a large batch would only push its text out of the cache.
        let wanted_rows = WANTED_ROWS.min(projections.len() * 16);
        let workers = if may_share { self.workers.clone() } else { Arc::new(Workers::new(1)) };
        let mut pieces = Vec::new();
        let mut rows = 0;
        let mut bytes = 0;
        while !self.left.is_empty()
            && rows < max_rows
            && (bytes < self.batch_text.start || rows < wanted_rows && bytes < self.batch_text.end)
        {
            let Range { start: from, end } = self.left;
            let file = &table.files[from.file];
            let block = &file.survey.blocks[from.block];
            let text =
                self.unfinished.take().map_or_else(|| self.reader.fetch(host, file, from.block, &workers), Ok)?;
            let last_row = if (from.file, from.block) == (end.file, end.block) { end.row } else { block.rows };
            let row = last_row.min(from.row + max_rows - rows);
            self.left.start = if row < block.rows {
                self.unfinished = Some(text.clone());
                Place { row, ..from }
            } else if from.block + 1 < file.survey.blocks.len() {
                Place { block: from.block + 1, row: 0, ..from }
            } else {
                self.reader.close(file)?;
                Place { file: from.file + 1, ..Place::default() }
            };
            rows += row - from.row;
            bytes += block.len;
            pieces.push(Piece { from, rows: row - from.row, text });
        }
        Ok((pieces, bytes))
    }
}
