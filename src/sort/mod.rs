//! A stable sort of Arrow batches that spills past its share of memory. The reader and the writer both use it.

mod comparable;
mod held;
mod key;
mod merge;
mod order;
mod packing;

use std::sync::Arc;

use arrow_array::{ArrayRef, RecordBatch, UInt32Array};

pub use self::key::{SortKey, resolve_key};
use self::{held::Held, merge::Merge, packing::Packing};
use crate::{
    error::Result,
    runtime::{
        Budget, Coalescer, Host, Kept, MIB, Reservation, Resources, Share, Spool, WORTHY_ARRAY_BYTES, Workers,
        array_bytes, batch_bytes, concat, map_columns,
    },
};

/// The most runs that are merged at once. Each has two of its pieces in memory, and one on its way.
const FAN_IN: usize = 32;
/// Keeps a run's text within Arrow's 32-bit offsets, with a row of the largest size to spare.
const MAX_RUN_BYTES: usize = 1536 * MIB;
/// What sorting needs for a row, besides the row and a copy of its key.
const BYTES_A_ROW: usize = 40;

/// Sorted batches on disk.
type Run = Vec<Kept<RecordBatch>>;

pub struct Sorter {
    context: SortContext,
    /// For this sort alone. The statement's other sorts draw on the same share, and may leave it less.
    budget: usize,
    /// Counts the rows in `held`.
    memory: Reservation,
    coalescer: Coalescer,
    held: Held,
    spilled: Option<Spilled>,
}

struct Spilled {
    /// Works on the runs, whose columns may be packed.
    context: SortContext,
    packing: Option<Packing>,
    spool: Arc<Spool>,
    runs: Vec<Run>,
    /// The cost at which a run is cut into pieces, which a merge loads one by one.
    piece_cost: usize,
    largest_piece_cost: usize,
}

/// What a sort in memory needs besides the rows.
#[derive(Clone)]
struct SortContext {
    key: Arc<[SortKey]>,
    resources: Resources,
    workers: Arc<Workers>,
}

impl Sorter {
    pub fn new(key: &[impl Into<SortKey> + Copy], resources: &Resources) -> Self {
        let key = key.iter().map(|&key| key.into()).collect();
        Self {
            context: SortContext { key, resources: resources.clone(), workers: resources.workers() },
            budget: resources.budget.sort.limit().min(MAX_RUN_BYTES),
            memory: resources.budget.sort.reserve(),
            coalescer: Coalescer::default(),
            held: Held::default(),
            spilled: None,
        }
    }

    pub fn push(&mut self, host: &dyn Host, batch: RecordBatch) -> Result<()> {
        let least = if batch.num_columns() < packing::MIN_COLUMNS { 0 } else { Budget::least_for(batch.num_columns()) };
        self.budget = self.budget.max(least);
        for batch in self.coalescer.push(batch, &self.context.workers)? {
            self.hold(batch)?;
        }
        // Where other sorts hold the share, this one makes shorter runs, but not so short that merging them is slow.
        let is_crowded_out = self.memory.is_crowded() && self.memory.bytes() > least.max(self.budget / (2 * FAN_IN));
        if is_crowded_out || self.memory.bytes() > self.budget { self.spill(host) } else { Ok(()) }
    }

    pub fn finish(mut self, host: &dyn Host) -> Result<Sorted> {
        if let Some(last) = self.coalescer.finish(&self.context.workers)? {
            self.hold(last)?;
        }
        if self.spilled.is_some() {
            self.spill(host)?;
        }
        let rows = match self.spilled {
            Some(spilled) => spilled.merge(host, self.budget, &mut self.memory)?,
            None => SortedRows::InMemory(self.context.sort(self.held)?),
        };
        Ok(Sorted { rows, _memory: self.memory })
    }

    fn hold(&mut self, batch: RecordBatch) -> Result<()> {
        self.memory.resize(self.memory.bytes() + self.context.cost(&batch));
        self.held.push(batch, &self.context.workers)
    }

    fn spill(&mut self, host: &dyn Host) -> Result<()> {
        let Some(mut sorted) = self.context.sort(std::mem::take(&mut self.held))? else { return Ok(()) };
        // A merge then takes no more memory than this run does.
        let merge_bytes = self.budget.min(self.memory.bytes().max(8 * MIB));
        let spilled = match &mut self.spilled {
            Some(spilled) => spilled,
            none => none.insert(Spilled::new(&self.context, &sorted, merge_bytes)?),
        };
        if let Some(packing) = &spilled.packing {
            sorted = packing.pack(sorted, &self.context.workers)?;
        }
        let run = spilled.write_out(host, &sorted)?;
        spilled.runs.push(run);
        self.memory.resize(0);
        Ok(())
    }
}

impl Spilled {
    fn new(context: &SortContext, first_run: &RecordBatch, merge_bytes: usize) -> Result<Self> {
        let (packing, key) = Packing::new(first_run.schema(), &context.key)?.unzip();
        Ok(Self {
            context: SortContext { key: key.map_or_else(|| context.key.clone(), Into::into), ..context.clone() },
            packing,
            spool: Arc::new(Spool::new(&context.resources, &Share::new(0))),
            runs: Vec::new(),
            piece_cost: (merge_bytes / (3 * FAN_IN)).max(1),
            largest_piece_cost: 0,
        })
    }

    fn write_out(&mut self, host: &dyn Host, batch: &RecordBatch) -> Result<Run> {
        host.check_interrupt()?;
        let mut pieces = Vec::new();
        self.context.cut(batch, self.piece_cost, &mut pieces);
        let costs = pieces.iter().map(|piece| self.context.cost(piece));
        self.largest_piece_cost = costs.fold(self.largest_piece_cost, usize::max);
        let spool = self.spool.clone();
        self.context.workers.map(pieces, move |piece| spool.put(piece))
    }

    /// Merges runs into longer ones until a last merge can take them all.
    fn merge(mut self, host: &dyn Host, budget: usize, memory: &mut Reservation) -> Result<SortedRows> {
        loop {
            // Fewer where single rows are so large that a step of the merge would pass the budget.
            let fan_in = (budget / (2 * self.largest_piece_cost).max(1)).clamp(2, FAN_IN);
            memory.resize(3 * self.largest_piece_cost * fan_in.min(self.runs.len()));
            let mut runs = std::mem::take(&mut self.runs).into_iter();
            if runs.len() <= fan_in {
                return Ok(SortedRows::Runs(Box::new(Merge::new(runs, self.context, self.spool)), self.packing));
            }
            // Each pass has its own file, so that the disk of the one before serves again.
            let next_spool = Arc::new(Spool::new(&self.context.resources, &Share::new(0)));
            let spool = std::mem::replace(&mut self.spool, next_spool);
            while runs.len() > 0 {
                let mut merge = Merge::new(runs.by_ref().take(fan_in), self.context.clone(), spool.clone());
                let mut run = Run::new();
                while let Some(batch) = merge.next()? {
                    run.extend(self.write_out(host, &batch)?);
                }
                self.runs.push(run);
            }
        }
    }
}

impl SortContext {
    fn cost(&self, batch: &RecordBatch) -> usize {
        let key_bytes: usize = self.key.iter().map(|key| array_bytes(batch.column(key.column))).sum();
        batch_bytes(batch) + key_bytes + BYTES_A_ROW * batch.num_rows()
    }

    /// Cuts evenly, and again where large rows lie together, so that only a single row can cost far more than `bytes`.
    fn cut(&self, batch: &RecordBatch, bytes: usize, pieces: &mut Vec<RecordBatch>) {
        let rows = batch.num_rows();
        let step = rows.div_ceil(self.cost(batch).div_ceil(bytes).max(1)).max(1);
        for piece in (0..rows).step_by(step).map(|first| batch.slice(first, step.min(rows - first))) {
            if piece.num_rows() > 1 && self.cost(&piece) > bytes + bytes / 4 {
                self.cut(&piece, bytes, pieces);
            } else {
                pieces.push(piece);
            }
        }
    }

    /// Sorts in memory. Columns are rearranged one by one, each freeing its input, so little is held twice.
    fn sort(&self, held: Held) -> Result<Option<RecordBatch>> {
        let Some((schema, mut columns)) = held.finish(&self.workers)? else { return Ok(None) };
        for &SortKey { column, .. } in self.key.iter() {
            columns[column] = vec![concat(&columns[column])?];
        }
        let keys = comparable::rows(&self.key, |column| columns[column][0].clone())?;
        let order = order::of(keys, &self.workers)?.map(UInt32Array::from);
        let sorted = map_columns(columns, &self.workers, move |parts| match (whole(parts)?, &order) {
            (column, Some(order)) => Ok(arrow_select::take::take(&column, order, None)?),
            (column, None) => Ok(column),
        })?;
        Ok(Some(RecordBatch::try_new(schema, sorted)?))
    }
}

/// Frees the parts before the caller makes another copy.
fn whole(parts: Vec<ArrayRef>) -> Result<ArrayRef> {
    concat(&parts)
}

/// The sorted rows.
pub struct Sorted {
    rows: SortedRows,
    _memory: Reservation,
}

enum SortedRows {
    InMemory(Option<RecordBatch>),
    Runs(Box<Merge>, Option<Packing>),
}

impl Sorted {
    pub fn next(&mut self, host: &dyn Host) -> Result<Option<RecordBatch>> {
        host.check_interrupt()?;
        match &mut self.rows {
            SortedRows::InMemory(batch) => Ok(batch.take()),
            SortedRows::Runs(merge, None) => merge.next(),
            SortedRows::Runs(merge, Some(packing)) => {
                let mut batches = Vec::new();
                while batches.iter().map(batch_bytes).sum::<usize>() < WORTHY_ARRAY_BYTES * packing.columns()
                    && let Some(batch) = merge.next()?
                {
                    batches.push(batch);
                }
                (!batches.is_empty()).then(|| packing.unpack(batches, merge.queue())).transpose()
            }
        }
    }
}
