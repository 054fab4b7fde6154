//! `COPY ... TO (FORMAT tsv_strict_parquet)`.

use std::sync::{
    Arc, Mutex, Weak,
    atomic::{AtomicBool, Ordering::Relaxed},
};

use super::{
    api::{Context, CopyFunction, CopyStatement, FileStatistics, Rows},
    from_vectors::Importer,
    query_column::QueryColumn,
    session::Session,
};
use crate::{
    advice::Notation,
    error::{Error, Result},
    infer::Typing,
    options::Options,
    runtime::{Host, Resources, disk::SyncFolderOnDrop, lock},
    value::Value,
    write::{Plan, Target, Typer, WriteOptions, Writer, check_replaceable},
};

pub struct ParquetCopy {
    /// As the statement has it, which is not always the path of the file that DuckDB asks for.
    target: String,
    plan: Arc<Plan>,
    importer: Importer,
    has_csv_copy: bool,
    /// DuckDB keeps `ROW_GROUP_SIZE` to itself, and asks for our batch size only where there is none.
    has_default_size: AtomicBool,
    /// DuckDB keeps the first file's state until the statement ends, so this lives for one run of a prepared `COPY`.
    run: Mutex<Weak<Run>>,
}

/// What the files of one statement share.
struct Run {
    /// DuckDB syncs no folder after a rename of its own, and the end of the run is our only chance to.
    _sync: Option<SyncFolderOnDrop>,
    typer: Arc<Typer>,
    resources: Resources,
}

pub struct OutputFile {
    run: Arc<Run>,
    /// Gone once it has finished or failed, and its draft with it.
    writer: Mutex<Option<Writer>>,
    statistics: Mutex<FileStatistics>,
}

impl OutputFile {
    fn take_writer(&self) -> Result<Writer> {
        lock(&self.writer).take().ok_or_else(|| Error::invalid("the file was given up after an earlier error"))
    }
}

impl CopyFunction for ParquetCopy {
    type File = OutputFile;
    const NAME: &str = "tsv_strict_parquet";
    const FILE_EXTENSION: &str = "parquet";

    fn bind(context: &Context, statement: CopyStatement) -> Result<Self> {
        let CopyStatement { target, names, types, options } = statement;
        let session = Session::new(context)?;
        let options = known_options(options)?;
        let typing = Typing::new(&options)?;
        let writing = WriteOptions::new(&options)?;
        // Now too, since with PARTITION_BY and OVERWRITE, DuckDB removes a file of that name before it calls `create`.
        check_replaceable(&session.host, &target)?;
        if writing.csv_copy.as_ref().is_some_and(|path| session.host.identity(path) == session.host.identity(&target)) {
            return Err(Error::invalid("CSV_COPY must be another file than the Parquet file"));
        }

        let rules = typing.rules(&names);
        let column =
            |position: usize| QueryColumn { context, position, name: &names[position], logical_type: &types[position] };
        let input = |at| column(at).input(rules.of(at).pin, typing.infer);
        let (input_kinds, mut imports): (Vec<_>, Vec<_>) = (0..names.len()).map(input).collect::<Result<_>>()?;
        let has_csv_copy = writing.csv_copy.is_some();
        for at in (0..names.len()).filter(|_| has_csv_copy) {
            imports.push(column(at).as_text()?);
        }
        let plan = Arc::new(Plan::new(names, input_kinds, typing, writing)?);
        session.log_notes(&plan.notes, Notation::Copy)?;
        let importer = Importer::new(types, imports)?;
        Ok(Self { target, plan, importer, has_csv_copy, has_default_size: false.into(), run: Mutex::default() })
    }

    fn batch_rows(&self) -> usize {
        self.has_default_size.store(true, Relaxed);
        2048
    }

    fn create(&self, context: &Context, path: &str) -> Result<OutputFile> {
        let session = Session::new(context)?;
        let run = self.join_run(&session)?;
        let target = Target::of_copy(&session.host, path, &self.target, &run.resources)?;
        let writer = Writer::create(&session.host, target, run.typer.clone(), &run.resources, run.resources.workers())?;
        Ok(OutputFile { run, writer: Some(writer).into(), statistics: Mutex::default() })
    }

    fn write(&self, context: &Context, file: &OutputFile, rows: &Rows) -> Result<()> {
        let session = Session::new(context)?;
        let mut writer = file.take_writer()?;
        if !self.has_default_size.load(Relaxed) {
            writer.grow_row_groups(rows.count()?);
        }
        self.importer.import(context, rows, |batch| {
            if !self.has_csv_copy {
                return writer.push(&session.host, batch);
            }
            // `bind` asked for each column a second time, as text.
            let positions: Vec<usize> = (0..batch.num_columns()).collect();
            let (values, texts) = positions.split_at(positions.len() / 2);
            writer.push_with_csv_cells(&session.host, batch.project(values)?, Some(&batch.project(texts)?))
        })?;
        *lock(&file.writer) = Some(writer);
        Ok(())
    }

    fn finish(&self, context: &Context, file: &OutputFile) -> Result<()> {
        let session = Session::new(context)?;
        let written = file.take_writer()?.finish(&session.host)?;
        *lock(&file.statistics) = FileStatistics { rows: written.rows, bytes: written.parquet.size };
        session.log_notes(&file.run.typer.take_notes(), Notation::Copy)?;
        written.publish(&session.host)
    }

    fn statistics(file: &OutputFile) -> FileStatistics {
        *lock(&file.statistics)
    }
}

impl ParquetCopy {
    /// The run that a new file belongs to. The first file starts it.
    fn join_run(&self, session: &Session<'_>) -> Result<Arc<Run>> {
        let mut current = lock(&self.run);
        match current.upgrade() {
            Some(_) if self.has_csv_copy => {
                Err(Error::invalid("CSV_COPY is for one file only, and this statement writes several"))
            }
            Some(run) => Ok(run),
            None => {
                let run = Arc::new(Run {
                    _sync: session.host.local_path(&self.target).ok().flatten().map(SyncFolderOnDrop),
                    typer: Arc::new(Typer::new(self.plan.clone())),
                    resources: session.resources()?,
                });
                *current = Arc::downgrade(&run);
                Ok(run)
            }
        }
    }
}

/// DuckDB checks the names of a function's options, but not those of a format's.
fn known_options(given: Vec<(String, Value)>) -> Result<Options> {
    let known = [Typing::OPTIONS, WriteOptions::OPTIONS].concat();
    match given.iter().find(|(name, _)| !known.iter().any(|known| known.eq_ignore_ascii_case(name))) {
        Some((unknown, _)) => Err(Error::Invalid(format!(
            "tsv_strict_parquet has no option {}; it takes {}",
            unknown.to_uppercase(),
            known.join(", ").to_uppercase()
        ))),
        None => Ok(given.into_iter().collect()),
    }
}
