//! `COPY ... TO (FORMAT tsv_strict_parquet)`.

use std::{
    num::NonZeroUsize,
    sync::{
        Arc, Mutex, Weak,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use duckdb_neo::{
    Error, Result,
    column_data_collection::ColumnDataCollection,
    connection::Context,
    copy_function::{
        CopyFunctionBuilder, CopyToBindInfo, CopyToFunctionCallbacks, CopyToStatistics, CopyToStatisticsCallbacks,
    },
    extension::Extension,
};

use super::{from_vectors::Importer, host::DuckHost, options::options, query_column::QueryColumn, session};
use crate::{
    error::catch_panic,
    infer::Typing,
    runtime::{Host, Resources, Workers, lock},
    write::{Plan, Typer, WriteOptions, Writer},
};

pub fn register(extension: &Extension) -> Result<()> {
    let builder = CopyFunctionBuilder::new("tsv_strict_parquet", Copy);
    builder.with_fallback_extension("parquet").with_statistics().register(extension)
}

struct Copy;

struct Bound {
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
    typer: Arc<Typer>,
    resources: Resources,
    /// Weak, so that the threads end with the last file, however long DuckDB keeps its state.
    workers: Mutex<Weak<Workers>>,
}

struct File {
    run: Arc<Run>,
    /// Gone once it has finished or failed, and its draft with it.
    writer: Mutex<Option<Writer>>,
    statistics: Mutex<CopyToStatistics>,
}

impl File {
    fn take_writer(&self) -> Result<Writer> {
        lock(&self.writer).take().ok_or_else(|| Error::invalid_input("the file was given up after an earlier error"))
    }
}

impl CopyToFunctionCallbacks for Copy {
    type BindData = Bound;
    type InitData = File;
    type BatchData = ();

    fn bind(&self, context: &Context, info: &CopyToBindInfo) -> Result<Bound> {
        catch_panic(|| bind(context, info))
    }

    fn batch_size(&self, _: &Context, bound: &Bound) -> Result<Option<NonZeroUsize>> {
        bound.has_default_size.store(true, Relaxed);
        Ok(NonZeroUsize::new(2048))
    }

    fn init(&self, context: &Context, bound: &Bound, path: &str) -> Result<File> {
        catch_panic(|| {
            let resources = session::resources(context)?;
            let (run, is_first) = shared(&bound.run, || Run {
                typer: Arc::new(Typer::new(bound.plan.clone())),
                resources,
                workers: Mutex::default(),
            });
            if bound.has_csv_copy && !is_first {
                return Err(Error::invalid_input("CSV_COPY is for one file only, and this statement writes several"));
            }
            let (workers, _) = shared(&run.workers, || Workers::new(run.resources.threads));
            let writer = Writer::create(&DuckHost::new(context)?, path, run.typer.clone(), &run.resources, workers)?;
            Ok(File { run, writer: Some(writer).into(), statistics: Mutex::default() })
        })
    }

    /// Only `flush` knows a batch's file and its place in the order.
    fn batch(&self, _: &Context, _: &Bound, _: &File, _: &ColumnDataCollection<'_>) -> Result<()> {
        Ok(())
    }

    fn flush(
        &self,
        context: &Context,
        bound: &Bound,
        file: &File,
        rows: &ColumnDataCollection<'_>,
        _: &mut (),
    ) -> Result<()> {
        catch_panic(|| {
            let (host, mut writer) = (DuckHost::new(context)?, file.take_writer()?);
            if !bound.has_default_size.load(Relaxed) {
                writer.grow_row_groups(rows.len()?);
            }
            let mut scan = rows.to_scan(context)?;
            while let Some(chunk) = scan.next_chunk()? {
                // SAFETY: the chunks have the types that `bind` was shown.
                unsafe { bound.importer.import(context, &chunk, |batch| Ok(writer.push(&host, batch)?))? };
            }
            *lock(&file.writer) = Some(writer);
            Ok(())
        })
    }

    fn finalize(&self, context: &Context, _: &Bound, file: &File) -> Result<()> {
        catch_panic(|| {
            let host = DuckHost::new(context)?;
            let written = file.take_writer()?.finish(&host)?;
            let (row_count, file_size) = (Some(written.rows as usize), Some(written.parquet.size as usize));
            *lock(&file.statistics) = CopyToStatistics { row_count, file_size };
            session::log_notes(context, &file.run.typer.take_notes())?;
            Ok(written.publish(&host)?)
        })
    }
}

impl CopyToStatisticsCallbacks for Copy {
    fn statistics(&self, _: &Context, _: &Bound, file: &File) -> Result<CopyToStatistics> {
        Ok(lock(&file.statistics).clone())
    }
}

/// The value in `slot`, made if it has died, and whether it was.
fn shared<T>(slot: &Mutex<Weak<T>>, make: impl FnOnce() -> T) -> (Arc<T>, bool) {
    let mut slot = lock(slot);
    let (value, is_new) = slot.upgrade().map_or_else(|| (Arc::new(make()), true), |value| (value, false));
    *slot = Arc::downgrade(&value);
    (value, is_new)
}

fn bind(context: &Context, info: &CopyToBindInfo) -> Result<Bound> {
    let (given, known) = (info.options()?, [Typing::OPTIONS, WriteOptions::OPTIONS].concat());
    if let Some(unknown) = given.keys().find(|name| !known.iter().any(|known| known.eq_ignore_ascii_case(name))) {
        let (unknown, known) = (unknown.to_uppercase(), known.join(", ").to_uppercase());
        return Err(Error::invalid_input(format!("tsv_strict_parquet has no option {unknown}; it takes {known}")));
    }
    let options = options(context, given.into_iter())?;
    let (typing, writing) = (Typing::new(&options)?, WriteOptions::new(&options)?);
    if let Some(csv_copy) = &writing.csv_copy {
        let host = DuckHost::new(context)?;
        if host.identity(csv_copy) == host.identity(&info.file_path()?) {
            return Err(Error::invalid_input("CSV_COPY must be another file than the Parquet file"));
        }
    }

    let column = |at| info.get_column(at).map(|(name, logical_type)| (name.to_owned(), logical_type));
    let (names, types): (Vec<_>, Vec<_>) = (0..info.column_count()?).map(column).collect::<Result<_>>()?;
    let rules = typing.rules(&names);
    let query_column =
        |position: usize| QueryColumn { context, position, name: &names[position], logical_type: &types[position] };
    let arrival = |at| query_column(at).arrival(rules.of(at).pin, typing.infer);
    let (input_kinds, mut wanted): (Vec<_>, Vec<_>) = (0..names.len()).map(arrival).collect::<Result<_>>()?;
    let has_csv_copy = writing.csv_copy.is_some();
    for at in (0..names.len()).filter(|_| has_csv_copy) {
        wanted.push(query_column(at).as_text()?);
    }
    let plan = Arc::new(Plan::new(names, input_kinds, typing, writing)?);
    session::log_notes(context, &plan.notes)?;
    Ok(Bound {
        plan,
        importer: Importer::new(wanted),
        has_csv_copy,
        has_default_size: false.into(),
        run: Mutex::default(),
    })
}
