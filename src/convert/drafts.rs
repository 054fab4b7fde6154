//! Writes the files of a conversion, and holds them until all are whole.

use std::{collections::HashSet, sync::Arc};

use arrow_array::RecordBatch;
use arrow_schema::{DataType, Schema};

use super::{
    Conversion, FileSummary,
    data_set::{DataSet, Key},
    folders::Folders,
    outputs::OutputFile,
    partitions::Partitioner,
    rejects,
};
use crate::{
    advice::Message,
    error::Result,
    infer::{Lookup, Typing, unknown_column},
    runtime::{Host, Resources},
    sort::SortKey,
    tsv::{Scan, Table},
    write::{Content, Finished, InputKind, Plan, Target, Typer, WriteOptions, Writer, publish},
};

const PREAMBLE_KEY: &str = "preamble";

pub struct Drafts<'a> {
    conversion: &'a Conversion,
    host: &'a dyn Host,
    table: &'a Arc<Table>,
    resources: &'a Resources,
    progress: &'a dyn Fn(f64),
    /// For the progress. With partitions a row counts twice: into the sort, and out of it.
    rows_done: usize,
    pub parquet_files: Vec<Finished>,
    side_files: Vec<Finished>,
    /// Earlier partitions that no new one replaces.
    stale: Vec<String>,
    /// Last, so that it is dropped after the drafts.
    folders: Folders,
}

impl<'a> Drafts<'a> {
    pub fn new(
        conversion: &'a Conversion,
        host: &'a dyn Host,
        table: &'a Arc<Table>,
        resources: &'a Resources,
        progress: &'a dyn Fn(f64),
    ) -> Self {
        Self {
            conversion,
            host,
            table,
            resources,
            progress,
            rows_done: 0,
            parquet_files: Vec::new(),
            side_files: Vec::new(),
            stale: Vec::new(),
            folders: Folders::default(),
        }
    }

    /// Makes the folders of the files that are no Parquet, and writes the rejects.
    pub fn start(&mut self) -> Result<()> {
        let Self { conversion, host, table, resources, .. } = *self;
        conversion.side_files().try_for_each(|(_, path)| self.folders.make_for(host, path))?;
        if let Some(path) = &conversion.options.rejects {
            self.side_files.push(rejects::write(host, path, table, resources)?);
        }
        Ok(())
    }

    pub fn write_files(&mut self, outputs: Vec<OutputFile>) -> Result<Vec<FileSummary>> {
        let Self { conversion, host, table, resources, .. } = *self;
        let projections = table.all_columns();
        let schema = table.schema(&projections);
        let sizes: Vec<u64> = table.inputs().map(|(_, size, _)| size).collect();
        let mut scan = Scan::new(table, &projections, resources, resources.workers());
        let mut summaries = Vec::new();
        for OutputFile { inputs, path } in outputs {
            let plan = plan_for(&schema, conversion.write.clone(), table.preambles(inputs.clone()))?;
            scan.seek(&table.of_files(inputs.clone()));
            let mut summary = self.write_file(path, &plan, || scan.next(host))?;
            summary.in_bytes = sizes[inputs.clone()].iter().sum();
            summary.rejects = table.bad_rows(inputs.clone());
            summary.notes = table.notes_on(inputs).chain(&plan.notes).cloned().collect();
            summaries.push(summary);
        }
        Ok(summaries)
    }

    pub fn write_partitions(&mut self) -> Result<Vec<FileSummary>> {
        let Self { conversion, host, table, resources, .. } = *self;
        let projections = table.all_columns();
        let schema = table.schema(&projections);
        let names = table.names();
        let keys = key_columns(&conversion.options.partition_by, &names)?;
        let others: Vec<usize> = (0..names.len()).filter(|column| !keys.contains(column)).collect();
        let inputs = 0..table.inputs().count();
        let options = without_keys(&conversion.write, &keys, &names);
        let plan = plan_for(&schema.project(&others)?, options, table.preambles(inputs.clone()))?;
        let key =
            |&at: &usize| Key { name: names[at].clone(), is_text: schema.field(at).data_type() == &DataType::Utf8 };
        let mut data_set = DataSet::new(host, &host.once_made(&conversion.target), keys.iter().map(key).collect())?;
        data_set.earlier.first().map_or(Ok(()), |path| conversion.check_may_overwrite(host, path))?;

        let mut partitioner = Partitioner::new(&schema, &keys, &others, resources)?;
        let mut scan = Scan::new(table, &projections, resources, resources.workers());
        while let Some(batch) = scan.next(host)? {
            partitioner.push(host, &batch)?;
            self.advance(&batch);
        }
        let (partitions, mut rows) = partitioner.finish(host)?;
        let paths = data_set.paths(&partitions)?;
        let files = paths.iter().map(|path| (Content::Parquet(path), path.as_str()));
        conversion.check_outputs(host, table.inputs().map(|(path, ..)| path).collect(), files)?;

        let in_bytes: u64 = table.inputs().map(|(_, size, _)| size).sum();
        let bytes_of = |rows: u64| (u128::from(in_bytes) * u128::from(rows)).checked_div(table.rows() as u128);
        let mut rows_written = 0;
        let mut bytes_shared_out = 0;
        let mut summaries = Vec::new();
        for (partition, path) in paths.into_iter().enumerate() {
            data_set.earlier.remove(&path);
            let mut summary = self.write_file(path, &plan, || rows.next_of(host, partition))?;
            Folders::check_spelling(host, &summary.file, keys.len())?;
            // Each gets its share of the input by its rows, rounded so that the shares add up.
            rows_written += summary.rows;
            let bytes_so_far = bytes_of(rows_written).and_then(|bytes| bytes.try_into().ok()).unwrap_or(in_bytes);
            summary.in_bytes = bytes_so_far - std::mem::replace(&mut bytes_shared_out, bytes_so_far);
            summaries.push(summary);
        }
        if let Some(first) = summaries.first_mut() {
            first.rejects = table.bad_rows(inputs);
            first.notes = table.notes().chain(&plan.notes).cloned().collect();
        }
        for path in data_set.earlier {
            self.folders.remove_once_empty(host, &path, &data_set.folder);
            self.stale.push(path);
        }
        Ok(summaries)
    }

    /// The caller fills in `in_bytes`, `notes` and `rejects`.
    fn write_file(
        &mut self,
        path: String,
        plan: &Arc<Plan>,
        mut next_batch: impl FnMut() -> Result<Option<RecordBatch>>,
    ) -> Result<FileSummary> {
        let Self { host, table, resources, .. } = *self;
        self.folders.make_for(host, &path)?;
        let target = Target::create(host, &path, resources)?;
        let mut writer = Writer::create(host, target, Arc::new(Typer::new(plan.clone())), resources)?;
        while let Some(batch) = next_batch()? {
            self.advance(&batch);
            writer.push(host, batch)?;
        }
        let written = writer.finish(host)?;
        let out_bytes = written.parquet.size;
        self.parquet_files.push(written.parquet);
        self.side_files.extend(written.csv);
        Ok(FileSummary {
            file: path,
            rows: written.rows,
            columns: table.columns.len(),
            in_bytes: 0,
            out_bytes,
            notes: Vec::new(),
            rejects: 0,
        })
    }

    fn advance(&mut self, batch: &RecordBatch) {
        let passes = if self.conversion.options.partition_by.is_empty() { 1 } else { 2 };
        self.rows_done += batch.num_rows();
        (self.progress)(self.rows_done as f64 / (passes * self.table.rows()) as f64);
    }

    pub fn publish(self) -> Result<()> {
        // The Parquet comes last: that it is there means that all went well.
        let files: Vec<_> = self.side_files.into_iter().chain(self.parquet_files).collect();
        self.host.check_interrupt()?;
        files.iter().try_for_each(|file| self.conversion.check_may_overwrite(self.host, &file.path))?;
        publish(self.host, files, &self.stale)
    }
}

fn plan_for<'a>(
    schema: &Schema,
    mut options: WriteOptions,
    preambles: impl Iterator<Item = &'a str>,
) -> Result<Arc<Plan>> {
    let mut seen = HashSet::new();
    let preamble: String = preambles.filter(|&preamble| seen.insert(preamble)).collect();
    if !preamble.is_empty() {
        if options.kv_metadata.iter().any(|(key, _)| key == PREAMBLE_KEY) {
            return Err(
                Message::about("kv_metadata", "cannot have the key 'preamble' while the preamble is kept").into()
            );
        }
        options.kv_metadata.push((PREAMBLE_KEY.into(), preamble));
    }
    let names = schema.fields().iter().map(|field| field.name().clone()).collect();
    let input_kinds = schema.fields().iter().map(|field| InputKind::Typed((**field).clone())).collect();
    Ok(Arc::new(Plan::new(names, input_kinds, Typing::default(), options)?))
}

fn key_columns(partition_by: &[String], names: &[String]) -> Result<Vec<usize>> {
    let lookup = Lookup::new(names);
    let mut keys = Vec::new();
    for name in partition_by {
        let key = lookup.find(name).ok_or_else(|| unknown_column("partition_by", name, names))?;
        keys.extend((!keys.contains(&key)).then_some(key));
    }
    if keys.len() == names.len() {
        return Err(Message::about("partition_by", "must leave a column for the files").into());
    }
    Ok(keys)
}

/// Takes the partition keys out of the sort key, as each has one value in a file.
fn without_keys(options: &WriteOptions, keys: &[usize], names: &[String]) -> WriteOptions {
    let lookup = Lookup::new(names);
    let mut options = options.clone();
    options.sort_key.retain(|name| SortKey::find(name, &lookup).is_none_or(|key| !keys.contains(&key.column)));
    options
}
