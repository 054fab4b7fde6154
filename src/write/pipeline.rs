//! Takes row groups through the encoders, on all threads.
//!
//! A column of a group is encoded as soon as its type is settled. A column whose type is still open is put aside as it
//! came, and the file is started only when none is. Where every type is settled from the start, nothing waits.

use std::{cmp::Reverse, collections::VecDeque, sync::Arc};

use arrow_array::{ArrayRef, RecordBatch};
use arrow_schema::DataType;

use super::{
    assembly::{Assembly, Place},
    encode::{Encoder, encode},
    file::ParquetFile,
    plan::{Plan, Settled},
    target::{Finished, Target},
};
use crate::{
    error::Result,
    runtime::{Host, Kept, OrderedTasks, Reservation, Resources, Spool, Workers, array_bytes, batch_bytes},
};

/// Small columns share a task, up to this many bytes.
const TASK_BYTES: usize = 256 << 10;

pub struct Pipeline {
    plan: Arc<Plan>,
    resources: Resources,
    encoder: Encoder,
    /// For the rows that are being gathered or encoded, and the chunks that wait for earlier ones.
    memory: Reservation,
    /// Goes into `assembly` once the types are known.
    target: Option<Target>,
    assembly: Arc<Assembly>,
    groups: usize,
    put_aside: Vec<OpenColumns>,
    tasks: OrderedTasks<()>,
    /// The number of each task's group.
    task_groups: VecDeque<usize>,
    /// Last, so that the tasks are cancelled before the threads are joined.
    _workers: Arc<Workers>,
}

#[derive(Clone, Copy)]
struct Group {
    number: usize,
    /// Of all the columns, as they came.
    bytes: usize,
}

/// The columns of a group whose types were open.
struct OpenColumns {
    group: Group,
    columns: Vec<usize>,
    batches: Vec<Kept<RecordBatch>>,
}

struct GatheredColumn {
    place: Place,
    data_type: DataType,
    parts: Vec<ArrayRef>,
    bytes: usize,
    is_dominant: bool,
}

impl Pipeline {
    pub fn new(target: Target, plan: Arc<Plan>, resources: &Resources) -> Self {
        let workers = resources.workers();
        Self {
            encoder: Encoder::new(&plan.options, &workers),
            assembly: Arc::new(Assembly::new(plan.names.len(), Spool::new(resources, &resources.budget.put_aside))),
            plan,
            resources: resources.clone(),
            memory: resources.budget.row_groups.reserve(),
            target: Some(target),
            groups: 0,
            put_aside: Vec::new(),
            tasks: OrderedTasks::new(&workers),
            task_groups: VecDeque::new(),
            _workers: workers,
        }
    }

    pub fn add_group(&mut self, host: &dyn Host, batches: Vec<RecordBatch>, types: &Settled) -> Result<()> {
        self.catch_up(host, types)?;
        let group = Group { number: self.groups, bytes: batches.iter().map(batch_bytes).sum() };
        self.groups += 1;
        let columns: Vec<usize> = (0..types.len()).filter(|&column| types[column].is_none()).collect();
        if !columns.is_empty() {
            let keep = |batch: &RecordBatch| self.assembly.spool.put(batch.project(&columns)?);
            let batches = batches.iter().map(keep).collect::<Result<_>>()?;
            self.put_aside.push(OpenColumns { group, columns, batches });
        }
        self.start_tasks(group, batches, 0..types.len(), types);
        Ok(())
    }

    /// Works on the tasks until there is room to gather more rows.
    pub fn make_room(&mut self, host: &dyn Host, gathered_bytes: usize) -> Result<()> {
        loop {
            self.memory.resize(self.tasks.bytes() + self.assembly.waiting_bytes() + gathered_bytes);
            let is_out_of_room =
                self.memory.is_crowded() || self.memory.bytes() > self.resources.budget.row_groups_of_a_file;
            // Running further ahead would keep no more threads busy.
            let is_far_ahead = self.tasks.is_full() && self.task_groups.front() != self.task_groups.back();
            if !(self.tasks.is_ready() || is_far_ahead || is_out_of_room && !self.tasks.is_empty()) {
                return Ok(());
            }
            self.finish_oldest_task(host)?;
        }
    }

    /// Whether the statement's other files have left too little room for this one.
    pub fn is_crowded_out(&self) -> bool {
        self.tasks.is_empty() && self.memory.is_crowded()
    }

    /// The number of rows, and the file.
    pub fn finish(mut self, host: &dyn Host, types: &Settled) -> Result<(u64, Finished)> {
        self.catch_up(host, types)?;
        while !self.tasks.is_empty() {
            self.finish_oldest_task(host)?;
        }
        self.assembly.finish()
    }

    /// Once every type is settled, starts the file and encodes what was put aside.
    fn catch_up(&mut self, host: &dyn Host, types: &Settled) -> Result<()> {
        let Some(target) = self.target.take_if(|_| !types.contains(&None)) else { return Ok(()) };
        self.assembly.start(ParquetFile::start(target, &self.plan, types, &self.resources)?);
        for OpenColumns { group, columns, batches } in std::mem::take(&mut self.put_aside) {
            let batches = batches.into_iter().map(|kept| self.assembly.spool.get(kept)).collect::<Result<_>>()?;
            self.start_tasks(group, batches, columns.into_iter(), types);
            self.make_room(host, self.resources.budget.row_groups_of_a_file / 2)?;
        }
        Ok(())
    }

    /// `batches` hold `columns`. Those whose type is open are left out.
    fn start_tasks(
        &mut self,
        group: Group,
        batches: Vec<RecordBatch>,
        columns: impl Iterator<Item = usize>,
        types: &Settled,
    ) {
        let mut batches: Vec<_> = batches.into_iter().map(|batch| batch.into_parts().1.into_iter()).collect();
        let gather = |column: usize| {
            let parts: Vec<ArrayRef> = batches.iter_mut().filter_map(Iterator::next).collect();
            let data_type = types[column].clone()?;
            let bytes = parts.iter().map(|part| array_bytes(part)).sum();
            let place = Place { group: group.number, column };
            Some(GatheredColumn { place, data_type, parts, bytes, is_dominant: bytes > group.bytes / 3 * 2 })
        };
        let mut columns: Vec<_> = columns.filter_map(gather).collect();
        // Large ones first, so that no thread is left alone with one at the end. The rest can be written as they come.
        columns.sort_by_key(|column| Reverse(column.bytes / (group.bytes / 64 + 1)));
        let mut columns = columns.into_iter();
        while columns.len() > 0 {
            let mut bytes = 0;
            let next = || (bytes < TASK_BYTES).then(|| columns.next())?.inspect(|column| bytes += column.bytes);
            let some: Vec<_> = std::iter::from_fn(next).collect();
            let plan = self.plan.clone();
            let encoder = self.encoder.clone();
            let assembly = self.assembly.clone();
            let work = move || some.into_iter().try_for_each(|column| column.encode(&plan, &encoder, &assembly));
            self.tasks.push(bytes, work);
            self.task_groups.push_back(group.number);
        }
    }

    fn finish_oldest_task(&mut self, host: &dyn Host) -> Result<()> {
        host.check_interrupt()?;
        self.task_groups.pop_front();
        self.tasks.next().unwrap_or(Ok(()))
    }
}

impl Drop for Pipeline {
    /// Deletes the draft now, though a task may still hold on to the assembly.
    fn drop(&mut self) {
        self.assembly.take_file();
    }
}

impl GatheredColumn {
    fn encode(self, plan: &Plan, encoder: &Encoder, assembly: &Assembly) -> Result<()> {
        let Self { place, data_type, parts, is_dominant, .. } = self;
        let column = place.column;
        let typed = parts.into_iter().map(|part| plan.convert(column, part, &data_type)).collect::<Result<_>>()?;
        assembly.add(place, encode(plan.field(column, &data_type), typed, plan.styles[column], is_dominant, encoder)?)
    }
}
