//! File to file: the reader's batches go straight to the writer, typed once.

mod folders;
mod names;
mod options;

use std::{collections::HashMap, ops::Range, sync::Arc};

use arrow_array::RecordBatch;
use arrow_schema::Schema;

use self::folders::Folders;
pub use self::{names::parquet_names, options::ConvertOptions};
use crate::{
    error::{Error, Result},
    infer::Typing,
    runtime::{Host, Resources},
    tsv::{self, ReadOptions, Scan, Table},
    wording::Note,
    write::{InputKind, Plan, STANDARD_OUTPUT, Target, Typer, WriteOptions, Writer, check_replaceable, publish},
};

#[derive(Clone)]
pub struct Conversion {
    pub inputs: Vec<String>,
    /// A file, or with a last `/` a folder that gets a file for each input.
    pub target: String,
    pub read: ReadOptions,
    pub write: WriteOptions,
    pub options: ConvertOptions,
}

/// One file written.
#[derive(Debug)]
pub struct Summary {
    pub file: String,
    pub rows: u64,
    pub columns: usize,
    pub in_bytes: u64,
    pub out_bytes: u64,
    pub notes: Vec<Note>,
}

impl Conversion {
    /// Fails if the paths alone show that the conversion would.
    pub fn check(&self, host: &dyn Host) -> Result<()> {
        self.outputs(host, &tsv::expand(host, &self.inputs)?).map(drop)
    }

    /// `progress` is told the share of the rows that has been read.
    pub fn run(&self, host: &dyn Host, resources: &Resources, progress: &dyn Fn(f64)) -> Result<Vec<Summary>> {
        let table = Arc::new(Table::survey(host, &self.inputs, self.read.clone(), resources)?);
        let (inputs, sizes): (Vec<String>, Vec<u64>) =
            table.inputs().map(|(path, size, _)| (path.to_owned(), size)).unzip();
        let outputs = self.outputs(host, &inputs)?;
        table.check_unchanged(host)?;
        let projections = table.all_columns();
        let input_kinds =
            table.schema(&projections).fields().iter().map(|field| InputKind::Typed((**field).clone())).collect();
        let plan = Arc::new(Plan::new(table.names(), input_kinds, Typing::default(), self.write.clone())?);
        let typer = Arc::new(Typer::new(plan.clone()));
        let workers = resources.workers();
        let mut scan = Scan::new(&table, &projections, resources, workers.clone());
        let total_rows = table.rows();
        let mut rows_read = 0;

        let mut folders = Folders::default();
        self.write.csv_copy.iter().try_for_each(|path| folders.make_for(host, path))?;
        let mut drafts = Vec::new();
        let mut summaries = Vec::new();
        for (files, path) in outputs {
            folders.make_for(host, &path)?;
            let target = Target::create(host, &path, resources)?;
            let mut writer = Writer::create(host, target, typer.clone(), resources, workers.clone())?;
            scan.seek(&table.of_files(files.clone()));
            while let Some(batch) = scan.next(host)? {
                rows_read += batch.num_rows();
                writer.push(host, if self.write.csv_copy.is_some() { doubled(&batch)? } else { batch })?;
                progress(rows_read as f64 / total_rows as f64);
            }
            let written = writer.finish(host)?;
            summaries.push(Summary {
                file: path,
                rows: written.rows,
                columns: projections.len(),
                in_bytes: sizes[files.clone()].iter().sum(),
                out_bytes: written.parquet.size,
                notes: table.notes_on(files).chain(&plan.notes).cloned().collect(),
            });
            drafts.extend(written.into_files());
        }
        // No file gets its name until all are whole.
        host.check_interrupt()?;
        drafts.iter().try_for_each(|draft| self.check_may_overwrite(host, &draft.path))?;
        publish(host, drafts, &[])?;
        Ok(summaries)
    }

    /// Which inputs go to which file.
    fn outputs(&self, host: &dyn Host, inputs: &[String]) -> Result<Vec<(Range<usize>, String)>> {
        let target = &self.target;
        let outputs = if target.ends_with(std::path::is_separator) {
            let names = parquet_names(host, inputs).into_iter().enumerate();
            names.map(|(at, name)| (at..at + 1, format!("{target}{name}"))).collect()
        } else if host.is_folder(target) {
            return Err(Error::Invalid(format!("{target} is a folder; for a file for each input, end it with a /")));
        } else {
            vec![(0..inputs.len(), target.clone())]
        };
        if outputs.len() > 1 && self.write.csv_copy.is_some() {
            return Err(Error::invalid("csv_copy is for one file only, and the target is a folder"));
        }
        let sources: HashMap<String, &String> = inputs.iter().map(|input| (host.identity(input), input)).collect();
        let mut writers: HashMap<String, &str> = HashMap::new();
        let parquet_files =
            outputs.iter().map(|(files, path)| (inputs.get(files.start).map_or("", String::as_str), path));
        for (writer, path) in parquet_files.chain(self.write.csv_copy.iter().map(|path| ("csv_copy", path))) {
            let identity = host.identity(path);
            if let Some(input) = sources.get(&identity) {
                return Err(Error::Invalid(format!("writing {path} would overwrite the input {input}")));
            }
            if let Some(other) = writers.insert(identity, writer) {
                return Err(Error::Invalid(format!("{other} and {writer} would both be written to {path}")));
            }
            self.check_may_overwrite(host, path)?;
        }
        outputs.iter().try_for_each(|(_, path)| check_replaceable(host, path))?;
        Ok(outputs)
    }

    fn check_may_overwrite(&self, host: &dyn Host, path: &str) -> Result<()> {
        if self.options.overwrite || path == STANDARD_OUTPUT || !host.is_file(path).map_err(Error::io("find", path))? {
            return Ok(());
        }
        Err(Error::Invalid(format!("{path} exists already, and overwriting is turned off")))
    }
}

/// The columns once for the Parquet file and once for the CSV copy.
fn doubled(batch: &RecordBatch) -> Result<RecordBatch> {
    let fields = batch.schema_ref().fields();
    let schema = Schema::new([&fields[..], &fields[..]].concat());
    Ok(RecordBatch::try_new(Arc::new(schema), [batch.columns(), batch.columns()].concat())?)
}
