//! Row groups to a Parquet file.
//!
//! Each column of a group is encoded as a task of its own, as soon as its type is settled. A column whose type is
//! still open is put aside as it came. A group is written once all its columns are encoded and all before it are
//! written, so where every type is settled from the start, nothing waits.

use std::{cmp::Reverse, collections::VecDeque, sync::Arc};

use arrow_array::{ArrayRef, RecordBatch};
use arrow_schema::Schema;
use bytes::Bytes;
use parquet::{
    arrow::ArrowSchemaConverter,
    column::writer::ColumnCloseResult,
    file::{metadata::{KeyValue, SortingColumn}, properties::WriterProperties, writer::SerializedFileWriter},
};

use super::{
    encode::{Chunk, Encoder, encode},
    plan::{Plan, Settled},
    target::{Finished, Target},
};
use crate::{
    error::{Error, Result},
    runtime::{Host, Kept, Queue, Resources, Spool, Task, Workers, array_bytes},
    sort::SortKey,
};

pub struct ParquetFile {
    plan: Arc<Plan>,
    workers: Arc<Workers>,
    encoder: Encoder,
    spool: Spool,
    /// For the rows that are being gathered or encoded.
    budget: usize,
    /// Goes into `writer` once the types are known.
    target: Option<Target>,
    writer: Option<SerializedFileWriter<Target>>,
    /// Not yet written.
    groups: VecDeque<Group>,
    groups_written: usize,
    /// Oldest first.
    jobs: VecDeque<Job>,
    /// The input of the jobs, and what they gave that will be written with the next group.
    bytes_in_hand: usize,
}

struct Group {
    /// For each column, its leaves.
    encoded: Vec<Vec<(Kept<Bytes>, ColumnCloseResult)>>,
    unencoded: usize,
    bytes_in_hand: usize,
    open_columns: Vec<usize>,
    /// Batches of just those columns.
    put_aside: Vec<Kept<RecordBatch>>,
}

struct Job {
    group: usize,
    column: usize,
    bytes: usize,
    task: Task<Vec<Chunk>>,
}

impl ParquetFile {
    pub fn new(target: Target, plan: Arc<Plan>, resources: &Resources, workers: Arc<Workers>) -> Self {
        Self {
            encoder: Encoder::new(&plan.options, Queue::clone(&workers)),
            plan,
            workers,
            spool: Spool::new(resources, &resources.budget.put_aside),
            budget: resources.budget.row_groups.limit(),
            target: Some(target),
            writer: None,
            groups: VecDeque::new(),
            groups_written: 0,
            jobs: VecDeque::new(),
            bytes_in_hand: 0,
        }
    }

    pub fn add_group(&mut self, host: &dyn Host, batches: Vec<RecordBatch>, types: &Settled) -> Result<()> {
        self.catch_up(host, types)?;
        let open_columns: Vec<usize> = (0..types.len()).filter(|&column| types[column].is_none()).collect();
        let to_put_aside = batches.iter().filter(|_| !open_columns.is_empty());
        let put_aside =
            to_put_aside.map(|batch| self.spool.put(batch.project(&open_columns)?)).collect::<Result<_>>()?;
        let encoded = types.iter().map(|_| Vec::new()).collect();
        self.groups.push_back(Group { encoded, unencoded: types.len(), bytes_in_hand: 0, open_columns, put_aside });
        self.start_jobs(self.groups_written + self.groups.len() - 1, batches, 0..types.len(), types);
        Ok(())
    }

    /// Works on the jobs until there is room to gather more rows, and writes what is ready.
    pub fn make_room(&mut self, host: &dyn Host, gathered_bytes: usize) -> Result<()> {
        while let (Some(oldest), Some(newest)) = (self.jobs.front(), self.jobs.back()) {
            // Running further ahead would keep no more threads busy.
            let is_far_ahead = newest.group.abs_diff(oldest.group) > 1 && self.jobs.len() > self.workers.window();
            if !(oldest.task.is_done() || is_far_ahead || self.bytes_in_hand + gathered_bytes > self.budget) {
                break;
            }
            self.finish_oldest_job(host)?;
        }
        Ok(())
    }

    /// The number of rows, and the file.
    pub fn finish(mut self, host: &dyn Host, types: &Settled) -> Result<(u64, Finished)> {
        self.catch_up(host, types)?;
        while !self.jobs.is_empty() {
            self.finish_oldest_job(host)?;
        }
        let writer = self.writer.ok_or_else(|| Error::Bug("a file ends with a type still open".into()))?;
        let rows = writer.flushed_row_groups().iter().map(|group| group.num_rows().unsigned_abs()).sum();
        Ok((rows, writer.into_inner()?.finish()?))
    }

    /// Once every type is settled, starts the file and encodes what was put aside.
    fn catch_up(&mut self, host: &dyn Host, types: &Settled) -> Result<()> {
        let Some(target) = self.target.take_if(|_| !types.contains(&None)) else { return Ok(()) };
        self.writer = Some(self.start_file(target, types)?);
        for number in 0..self.groups.len() {
            let group = &mut self.groups[number - self.groups_written];
            let (columns, put_aside) = (std::mem::take(&mut group.open_columns), std::mem::take(&mut group.put_aside));
            let batches = put_aside.into_iter().map(|kept| self.spool.get(kept)).collect::<Result<_>>()?;
            self.start_jobs(number, batches, columns.into_iter(), types);
            self.make_room(host, self.budget / 2)?;
        }
        Ok(())
    }

    fn start_file(&self, target: Target, types: &Settled) -> Result<SerializedFileWriter<Target>> {
        let field = |(column, data_type)| self.plan.field(column, data_type);
        let fields: Vec<_> = types.iter().flatten().enumerate().map(field).collect();
        let schema = ArrowSchemaConverter::new().convert(&Schema::new(fields))?;
        let sorting_column = |key: &SortKey| {
            let leaf = (0..schema.num_columns()).position(|leaf| schema.get_column_root_idx(leaf) == key.column)?;
            Some(SortingColumn { column_idx: leaf.try_into().ok()?, descending: key.is_descending, nulls_first: false })
        };
        let sorting: Vec<_> = self.plan.sort_key.iter().map_while(sorting_column).collect();
        let entry = |(key, value): &(String, String)| KeyValue::new(key.clone(), value.clone());
        let entries: Vec<_> = self.plan.options.kv_metadata.iter().map(entry).collect();
        let properties = WriterProperties::builder()
            .set_created_by(concat!("tsv_strict version ", env!("CARGO_PKG_VERSION")).into())
            .set_key_value_metadata(Some(entries).filter(|entries| !entries.is_empty()))
            .set_sorting_columns(Some(sorting).filter(|columns| !columns.is_empty()));
        Ok(SerializedFileWriter::new(target, schema.root_schema_ptr(), properties.build().into())?)
    }

    /// `batches` hold `columns`. Those whose type is open are left out.
    fn start_jobs(
        &mut self,
        group: usize,
        batches: Vec<RecordBatch>,
        columns: impl Iterator<Item = usize>,
        types: &Settled,
    ) {
        let gather = |(position, column): (usize, usize)| {
            let data_type = types[column].clone()?;
            let parts: Vec<ArrayRef> = batches.iter().map(|batch| batch.column(position).clone()).collect();
            Some((column, data_type, parts.iter().map(|part| array_bytes(part)).sum::<usize>(), parts))
        };
        let mut work: Vec<_> = columns.enumerate().filter_map(gather).collect();
        drop(batches);
        // The largest first, so that no thread is left alone with it at the end.
        work.sort_by_key(|(_, _, bytes, _)| Reverse(*bytes));
        for (column, data_type, bytes, parts) in work {
            let plan = self.plan.clone();
            let encoder = self.encoder.clone();
            let task = self.workers.spawn(move || {
                let typed =
                    parts.into_iter().map(|part| plan.convert(column, part, &data_type)).collect::<Result<_>>()?;
                encode(plan.field(column, &data_type), typed, plan.styles[column], &encoder)
            });
            self.bytes_in_hand += bytes;
            self.jobs.push_back(Job { group, column, bytes, task });
        }
    }

    fn finish_oldest_job(&mut self, host: &dyn Host) -> Result<()> {
        host.check_interrupt()?;
        let Some(job) = self.jobs.pop_front() else { return Ok(()) };
        self.bytes_in_hand -= job.bytes;
        let group = &mut self.groups[job.group - self.groups_written];
        for Chunk { bytes, summary } in self.workers.wait(job.task)? {
            let size = if self.writer.is_some() { summary.bytes_written as usize } else { 0 };
            (group.bytes_in_hand, self.bytes_in_hand) = (group.bytes_in_hand + size, self.bytes_in_hand + size);
            let kept = if self.writer.is_some() { Kept::InMemory(bytes) } else { self.spool.put(bytes)? };
            group.encoded[job.column].push((kept, summary));
        }
        group.unencoded -= 1;
        while let Some(writer) = &mut self.writer
            && let Some(group) = self.groups.pop_front_if(|group| group.unencoded == 0)
        {
            let mut row_group = writer.next_row_group()?;
            for (kept, summary) in group.encoded.into_iter().flatten() {
                row_group.append_column(&self.spool.get(kept)?, summary)?;
            }
            row_group.close()?;
            self.groups_written += 1;
            self.bytes_in_hand -= group.bytes_in_hand;
        }
        Ok(())
    }
}
