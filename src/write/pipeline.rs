//! Takes row groups through the encoders, on all threads, and into the file in order.
//!
//! A column of a group is encoded as soon as its type is settled. A column whose type is still open is put aside as it
//! came. A group is written once all its columns are encoded and all before it are written, so where every type is
//! settled from the start, nothing waits.

use std::{
    cmp::Reverse,
    collections::VecDeque,
    sync::{Arc, Mutex},
};

use arrow_array::{ArrayRef, RecordBatch};
use arrow_schema::DataType;
use bytes::Bytes;
use parquet::column::writer::ColumnCloseResult;

use super::{
    encode::{Chunk, Encoder, encode},
    file::ParquetFile,
    plan::{Plan, Settled},
    target::{Finished, Target},
};
use crate::{
    error::{Error, Result},
    runtime::{Host, Kept, OrderedTasks, Reservation, Resources, Spool, Workers, array_bytes, batch_bytes, lock},
};

/// Small columns share a task, up to this many bytes.
const TASK_BYTES: usize = 256 << 10;
/// About what a chunk's metadata and page indexes take in memory.
const SUMMARY_BYTES: usize = 1536;

pub struct Pipeline {
    plan: Arc<Plan>,
    resources: Resources,
    encoder: Encoder,
    spool: Arc<Spool>,
    /// For the rows that are being gathered or encoded, and the chunks that wait for the rest of their group.
    memory: Reservation,
    /// Goes into `file` once the types are known.
    target: Option<Target>,
    file: Arc<Mutex<Option<ParquetFile>>>,
    /// The group that is being written, if any, so that the thread that gathers rows need not do it.
    writing: OrderedTasks<()>,
    /// Not yet written.
    groups: VecDeque<Group>,
    groups_written: usize,
    tasks: OrderedTasks<Vec<EncodedColumn>>,
    /// The number of each task's group.
    task_groups: VecDeque<usize>,
    waiting_chunk_bytes: usize,
    /// Last, so that the tasks are cancelled before the threads are joined.
    _workers: Arc<Workers>,
}

struct Group {
    /// For each column, its leaves.
    encoded: Vec<Vec<(Kept<Bytes>, Box<ColumnCloseResult>)>>,
    unencoded: usize,
    /// Of all the columns, as they came.
    bytes: usize,
    waiting_chunk_bytes: usize,
    open_columns: Vec<usize>,
    /// Batches of just those columns.
    put_aside: Vec<Kept<RecordBatch>>,
}

struct GatheredColumn {
    column: usize,
    data_type: DataType,
    parts: Vec<ArrayRef>,
    bytes: usize,
    is_dominant: bool,
}

struct EncodedColumn {
    column: usize,
    leaves: Vec<Chunk>,
}

impl Pipeline {
    pub fn new(target: Target, plan: Arc<Plan>, resources: &Resources) -> Self {
        let workers = resources.workers();
        Self {
            encoder: Encoder::new(&plan.options, &workers),
            plan,
            resources: resources.clone(),
            spool: Arc::new(Spool::new(resources, &resources.budget.put_aside)),
            memory: resources.budget.row_groups.reserve(),
            target: Some(target),
            file: Arc::default(),
            writing: OrderedTasks::new(&workers),
            groups: VecDeque::new(),
            groups_written: 0,
            tasks: OrderedTasks::new(&workers),
            task_groups: VecDeque::new(),
            waiting_chunk_bytes: 0,
            _workers: workers,
        }
    }

    pub fn add_group(&mut self, host: &dyn Host, batches: Vec<RecordBatch>, types: &Settled) -> Result<()> {
        self.catch_up(host, types)?;
        let open_columns: Vec<usize> = (0..types.len()).filter(|&column| types[column].is_none()).collect();
        let to_put_aside = batches.iter().filter(|_| !open_columns.is_empty());
        let put_aside =
            to_put_aside.map(|batch| self.spool.put(batch.project(&open_columns)?)).collect::<Result<_>>()?;
        let encoded = types.iter().map(|_| Vec::new()).collect();
        let unencoded = types.len();
        let bytes = batches.iter().map(batch_bytes).sum();
        self.groups.push_back(Group { encoded, unencoded, bytes, waiting_chunk_bytes: 0, open_columns, put_aside });
        self.start_tasks(self.groups_written + self.groups.len() - 1, batches, 0..types.len(), types);
        Ok(())
    }

    /// Works on the tasks until there is room to gather more rows, and writes what is ready.
    pub fn make_room(&mut self, host: &dyn Host, gathered_bytes: usize) -> Result<()> {
        loop {
            self.memory.resize(self.tasks.bytes() + self.waiting_chunk_bytes + self.writing.bytes() + gathered_bytes);
            let is_out_of_room =
                self.memory.is_crowded() || self.memory.bytes() > self.resources.budget.row_groups_of_a_file;
            // Running further ahead would keep no more threads busy.
            let oldest_and_newest = self.task_groups.front().zip(self.task_groups.back());
            let is_far_ahead =
                self.tasks.is_full() && oldest_and_newest.is_some_and(|(oldest, newest)| newest.abs_diff(*oldest) > 1);
            if self.writing.is_ready() || is_out_of_room && !self.writing.is_empty() {
                self.finish_writing()?;
            } else if self.tasks.is_ready() || is_far_ahead || is_out_of_room && !self.tasks.is_empty() {
                self.finish_oldest_task(host)?;
            } else {
                return Ok(());
            }
        }
    }

    /// Whether the statement's other files have left too little room for this one.
    pub fn is_crowded_out(&self) -> bool {
        self.task_groups.is_empty() && self.memory.is_crowded()
    }

    /// The number of rows, and the file.
    pub fn finish(mut self, host: &dyn Host, types: &Settled) -> Result<(u64, Finished)> {
        self.catch_up(host, types)?;
        while !self.tasks.is_empty() {
            self.finish_oldest_task(host)?;
        }
        self.finish_writing()?;
        lock(&self.file).take().ok_or_else(|| Error::Bug("a file ends with a type still open".into()))?.finish()
    }

    /// Once every type is settled, starts the file and encodes what was put aside.
    fn catch_up(&mut self, host: &dyn Host, types: &Settled) -> Result<()> {
        let Some(target) = self.target.take_if(|_| !types.contains(&None)) else { return Ok(()) };
        *lock(&self.file) = Some(ParquetFile::start(target, &self.plan, types, &self.resources)?);
        for number in 0..self.groups.len() {
            let group = &mut self.groups[number - self.groups_written];
            let columns = std::mem::take(&mut group.open_columns);
            let batches = group.put_aside.drain(..).map(|kept| self.spool.get(kept)).collect::<Result<_>>()?;
            self.start_tasks(number, batches, columns.into_iter(), types);
            self.make_room(host, self.resources.budget.row_groups_of_a_file / 2)?;
        }
        Ok(())
    }

    /// `batches` hold `columns`. Those whose type is open are left out.
    fn start_tasks(
        &mut self,
        group: usize,
        batches: Vec<RecordBatch>,
        columns: impl Iterator<Item = usize>,
        types: &Settled,
    ) {
        let mut batches: Vec<_> = batches.into_iter().map(|batch| batch.into_parts().1.into_iter()).collect();
        let group_bytes = self.groups[group - self.groups_written].bytes;
        let gather = |column: usize| {
            let parts: Vec<ArrayRef> = batches.iter_mut().filter_map(Iterator::next).collect();
            let data_type = types[column].clone()?;
            let bytes = parts.iter().map(|part| array_bytes(part)).sum();
            Some(GatheredColumn { column, data_type, parts, bytes, is_dominant: bytes > group_bytes / 3 * 2 })
        };
        let mut columns: Vec<_> = columns.filter_map(gather).collect();
        // The largest first, so that no thread is left alone with it at the end.
        columns.sort_by_key(|column| Reverse(column.bytes));
        let mut columns = columns.into_iter();
        while columns.len() > 0 {
            let mut bytes = 0;
            let next = || (bytes < TASK_BYTES).then(|| columns.next())?.inspect(|column| bytes += column.bytes);
            let some: Vec<_> = std::iter::from_fn(next).collect();
            let plan = self.plan.clone();
            let encoder = self.encoder.clone();
            self.tasks.push(bytes, move || some.into_iter().map(|column| column.encode(&plan, &encoder)).collect());
            self.task_groups.push_back(group);
        }
    }

    fn finish_oldest_task(&mut self, host: &dyn Host) -> Result<()> {
        host.check_interrupt()?;
        let (Some(number), Some(columns)) = (self.task_groups.pop_front(), self.tasks.next()) else { return Ok(()) };
        let group = &mut self.groups[number - self.groups_written];
        for EncodedColumn { column, leaves } in columns? {
            group.encoded[column].reserve_exact(leaves.len());
            for Chunk { bytes, summary } in leaves {
                let kept = if self.target.is_none() {
                    group.waiting_chunk_bytes += bytes.len() + SUMMARY_BYTES;
                    self.waiting_chunk_bytes += bytes.len() + SUMMARY_BYTES;
                    Kept::InMemory(bytes)
                } else {
                    self.spool.put(bytes)?
                };
                group.encoded[column].push((kept, summary));
            }
            group.unencoded -= 1;
        }
        while let Some(group) = self.groups.pop_front_if(|group| self.target.is_none() && group.unencoded == 0) {
            self.start_writing(group)?;
        }
        Ok(())
    }

    fn start_writing(&mut self, group: Group) -> Result<()> {
        self.finish_writing()?;
        self.groups_written += 1;
        self.waiting_chunk_bytes -= group.waiting_chunk_bytes;
        let file = self.file.clone();
        let spool = self.spool.clone();
        self.writing.push(group.waiting_chunk_bytes, move || {
            let chunk = |(kept, summary)| Ok(Chunk { bytes: spool.get(kept)?, summary });
            lock(&file).as_mut().map_or(Ok(()), |file| file.add_group(group.encoded.into_iter().flatten().map(chunk)))
        });
        Ok(())
    }

    fn finish_writing(&mut self) -> Result<()> {
        self.writing.next().unwrap_or(Ok(()))
    }
}

impl Drop for Pipeline {
    /// Deletes the draft now, though a task may still hold on to its place.
    fn drop(&mut self) {
        lock(&self.file).take();
    }
}

impl GatheredColumn {
    fn encode(self, plan: &Plan, encoder: &Encoder) -> Result<EncodedColumn> {
        let Self { column, data_type, parts, is_dominant, .. } = self;
        let typed = parts.into_iter().map(|part| plan.convert(column, part, &data_type)).collect::<Result<_>>()?;
        let leaves = encode(plan.field(column, &data_type), typed, plan.styles[column], is_dominant, encoder)?;
        Ok(EncodedColumn { column, leaves })
    }
}
