//! `COPY ... TO (FORMAT tsv_strict_parquet)`.

use std::{
    path::Path,
    sync::{
        Arc, Mutex, Weak,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use super::{
    api::{Context, CopyFunction, CopyStatement, FileStatistics, Rows},
    copy_plan::{CopyPlan, CopyRequest},
    copy_writer::CopyWriter,
    earlier_files::{EarlierFile, target_folder},
    options,
    pins::{self, ReaderPins},
    session::Session,
    statement::{Reader, Statement},
    unwritten_target::UnwrittenTarget,
};
use crate::{
    advice::{Message, Notation},
    error::{Error, Result},
    infer::Typing,
    runtime::{Host, Resources, disk::SyncFolderOnDrop, is_url, lock},
    write::{Content, Inputs, Target, WriteOptions, check_outputs},
};

pub struct ParquetCopy {
    /// As the statement has it, which is not always the path of the file that DuckDB asks for.
    target: String,
    /// DuckDB syncs no folder after a rename of its own, and calls us no more until it frees the statement.
    _sync: Option<SyncFolderOnDrop>,
    statement: Arc<Statement>,
    request: CopyRequest,
    readers: Vec<Weak<Reader>>,
    pins: Vec<ReaderPins>,
    unwritten: Option<Arc<UnwrittenTarget>>,
    /// DuckDB keeps `ROW_GROUP_SIZE` to itself, and asks for our batch size only where there is none.
    has_default_size: AtomicBool,
    /// DuckDB keeps the first file's state until the statement ends, so this lives for one run of a prepared `COPY`.
    run: Mutex<Weak<Run>>,
}

/// What the files of one statement share.
struct Run {
    resources: Resources,
    is_one_file: bool,
    earlier: Option<EarlierFile>,
    /// Made once it is known which pins are in force.
    plan: Mutex<Option<Arc<CopyPlan>>>,
}

pub struct OutputFile {
    run: Arc<Run>,
    /// Gone once the file has finished or failed, and its draft with it.
    stage: Mutex<Option<Stage>>,
    statistics: Mutex<FileStatistics>,
}

enum Stage {
    /// The rows lie in DuckDB's own memory, which it can spill.
    AwaitingPlan(Target, Vec<Rows>),
    Writing(Box<CopyWriter>),
}

impl OutputFile {
    fn take_stage(&self) -> Result<Stage> {
        lock(&self.stage).take().ok_or_else(|| Error::invalid("the file was given up after an earlier error"))
    }
}

impl CopyFunction for ParquetCopy {
    type File = OutputFile;
    const NAME: &str = "tsv_strict_parquet";
    const FILE_EXTENSION: &str = "parquet";

    fn bind(context: &Context, CopyStatement { target, names, types, options }: CopyStatement) -> Result<Self> {
        let statement = Statement::join();
        let readers = statement.take_readers();
        let options =
            options::checked_for_copy(Self::NAME, options, &[Typing::OPTIONS, WriteOptions::OPTIONS].concat())?;
        let request = CopyRequest { names, types, options };
        // Everything is checked now, since with OVERWRITE, DuckDB removes the target before it calls `create`.
        request.plan(context, &[], None)?;
        let host = Session::new(context, &statement)?.host;
        check_target(&host, &target, &request, &readers)?;
        let _sync = host.local_path(&target).ok().flatten().filter(|path| path.is_file()).map(SyncFolderOnDrop);
        let unwritten = UnwrittenTarget::new(&host, &target).map(Arc::new);
        for (reader, unwritten) in readers.iter().filter_map(|reader| Some((reader, unwritten.as_ref()?))) {
            reader.target.get_or_init(|| Arc::downgrade(unwritten));
        }
        let pins = readers.iter().filter_map(ReaderPins::of).collect();
        Ok(Self {
            target,
            _sync,
            statement,
            request,
            readers: readers.iter().map(Arc::downgrade).collect(),
            pins,
            unwritten,
            has_default_size: false.into(),
            run: Mutex::default(),
        })
    }

    fn batch_rows(&self) -> usize {
        self.has_default_size.store(true, Relaxed);
        2048
    }

    fn create(&self, context: &Context, path: &str) -> Result<OutputFile> {
        let session = Session::new(context, &self.statement)?;
        let run = self.join_run(&session, path)?;
        self.unwritten.iter().for_each(|unwritten| unwritten.file_created());
        let target = Target::of_copy(&session.host, path, &self.target, &run.resources)?;
        Ok(OutputFile {
            run,
            stage: Some(Stage::AwaitingPlan(target, Vec::new())).into(),
            statistics: Mutex::default(),
        })
    }

    fn write(&self, context: &Context, file: &OutputFile, rows: Rows) -> Result<()> {
        let session = Session::new(context, &self.statement)?;
        let stage = match file.take_stage()? {
            Stage::AwaitingPlan(target, mut kept)
                if lock(&file.run.plan).is_none() && pins::are_in_doubt(&self.pins) =>
            {
                kept.push(rows);
                Stage::AwaitingPlan(target, kept)
            }
            stage => Stage::Writing(self.catch_up(&session, &file.run, stage, Some(rows))?),
        };
        *lock(&file.stage) = Some(stage);
        Ok(())
    }

    fn finish(&self, context: &Context, file: &OutputFile) -> Result<()> {
        let session = Session::new(context, &self.statement)?;
        let written = self.catch_up(&session, &file.run, file.take_stage()?, None)?.finish(&session)?;
        *lock(&file.statistics) = FileStatistics { rows: written.rows, bytes: written.parquet.size };
        let readers = || self.readers.iter().filter_map(Weak::upgrade).filter(|reader| reader.is_scanning());
        let is_noted = |name: &str| readers().any(|reader| reader.has_inferred_text(name));
        session.log_notes(&self.plan(&session, &file.run)?.typer.take_notes(is_noted), Notation::Copy)?;
        written.publish(&session.host)
    }

    fn statistics(file: &OutputFile) -> FileStatistics {
        *lock(&file.statistics)
    }
}

impl ParquetCopy {
    /// The run that the new file at `path` belongs to. The first file starts it.
    fn join_run(&self, session: &Session<'_>, path: &str) -> Result<Arc<Run>> {
        let mut current = lock(&self.run);
        match current.upgrade() {
            Some(_) if self.request.options.get("csv_copy").is_some() => {
                Err(Message::about("csv_copy", "is for one file only, and this statement writes several").into())
            }
            Some(run) => Ok(run),
            None => {
                self.statement.mark_as_run();
                if self.request.options.get("csv_copy").is_some() {
                    // Again, as `path` may be DuckDB's `tmp_NAME`, and a prepared statement may run much later.
                    check_target(&session.host, path, &self.request, &[])?;
                }
                let resources = session.resources()?;
                let folder = target_folder(&session.host, &self.target, path);
                let earlier = folder.as_ref().map(|folder| EarlierFile::find(&session.host, folder, path));
                let run = Arc::new(Run {
                    is_one_file: folder.is_none(),
                    earlier: earlier.transpose()?.flatten(),
                    resources,
                    plan: Mutex::default(),
                });
                *current = Arc::downgrade(&run);
                Ok(run)
            }
        }
    }

    fn plan(&self, session: &Session<'_>, run: &Run) -> Result<Arc<CopyPlan>> {
        let mut slot = lock(&run.plan);
        if let Some(plan) = &*slot {
            return Ok(plan.clone());
        }
        let pins: Vec<_> = self.pins.iter().filter(|pins| pins.are_in_force()).collect();
        let plan = self.request.plan(session.context, &pins, run.earlier.as_ref())?;
        session.log_notes(&plan.typer.plan().notes, Notation::Copy)?;
        Ok(slot.insert(Arc::new(plan)).clone())
    }

    /// The file's writer, once it has been given any rows that were kept for it, and the `latest`.
    fn catch_up(
        &self,
        session: &Session<'_>,
        run: &Run,
        stage: Stage,
        latest: Option<Rows>,
    ) -> Result<Box<CopyWriter>> {
        let (mut writer, kept) = match stage {
            Stage::Writing(writer) => (writer, Vec::new()),
            Stage::AwaitingPlan(target, kept) => {
                (Box::new(CopyWriter::create(session, target, self.plan(session, run)?, &run.resources)?), kept)
            }
        };
        for rows in kept.into_iter().chain(latest) {
            session.host.check_interrupt()?;
            if !self.has_default_size.load(Relaxed) {
                writer.grow_row_groups(rows.count()?);
                writer.write_now(session, &rows)?;
            } else if run.is_one_file {
                writer.write_soon(session, rows)?;
            } else {
                // Another file may be finished at any time, and its types must allow for these rows.
                writer.write_now(session, &rows)?;
            }
        }
        Ok(writer)
    }
}

/// `target` is a file or a folder. Of the statement's inputs, we know only those of our own `readers`.
fn check_target(host: &dyn Host, target: &str, request: &CopyRequest, readers: &[Arc<Reader>]) -> Result<()> {
    let inputs = Inputs {
        tables: readers.iter().flat_map(|reader| reader.table.inputs()).map(|(path, ..)| path).collect(),
        schemas: readers.iter().filter_map(|reader| reader.table.options.schema_file()).collect(),
    };
    let csv_copy = request.options.path("csv_copy")?;
    let csv_copy = csv_copy.as_deref().map(|path| (Content::CsvCopy, path));
    check_outputs(host, &inputs, [(Content::Parquet("the Parquet file"), target)].into_iter().chain(csv_copy))?;
    let identity = host.identity(target);
    let lies_inside = |input: &&&str| Path::new(&host.identity(input)).starts_with(&identity);
    let may_be_folder = is_url(target) || host.is_folder(&host.once_made(target));
    match may_be_folder.then(|| inputs.tables.iter().find(lies_inside)).flatten() {
        // We are not told whether the statement has OVERWRITE.
        Some(input) => Err(Error::Invalid(format!(
            "the target folder {target} holds the input {input}, which OVERWRITE would delete; write to a folder of its own"
        ))),
        None => Ok(()),
    }
}
