//! `read_tsv_strict`.

use std::{
    ops::Range,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

use arrow_array::RecordBatch;
use duckdb_neo::{
    DuckDBType, Result,
    bind_arguments::BindArgument,
    connection::Context,
    data_chunk::DataChunkRef,
    extension::Extension,
    logical_type::LogicalType,
    table_function::{
        BindFunctionHandle, ExecColumnInfo, InitColumnData, PartitionData, TableFunctionBuilder,
        TableFunctionCallbacks, TablePartitioningCallbacks,
    },
};

use super::{host::DuckHost, options::Parameters, scan_ranges::ScanRanges, session, to_vectors};
use crate::{
    error::{self, catch_panic},
    infer::{ColumnType, Typing},
    runtime::{Host, MIB, Queue, Resources, Workers, batch_bytes},
    sort::{self, Sorted, Sorter},
    tsv::{Projection, ReadOptions, RowRange, Scan, Table},
};

pub const PARAMETERS: Parameters =
    Parameters { positional: &["path"], named: &[ReadOptions::OPTIONS, Typing::OPTIONS, &["sort_key"]] };
const CHUNK_BYTES: usize = 64 * MIB;

pub fn register(extension: &Extension) -> Result<()> {
    let signature = PARAMETERS.signature(
        "Reads a tab-separated file, a glob or a list of files, and types each column from every cell.",
        "SELECT * FROM read_tsv_strict('variants.tsv', nullstr := 'NA')",
    );
    TableFunctionBuilder::new("read_tsv_strict", signature, Read)
        .with_projection_pushdown(true)
        .with_progress()
        .with_partitioning()
        .register(extension)
}

fn logical_type(context: &Context, column_type: ColumnType) -> Result<LogicalType> {
    match column_type {
        ColumnType::Boolean => bool::logical_type(context),
        ColumnType::Integer => i32::logical_type(context),
        ColumnType::Double => f64::logical_type(context),
        ColumnType::Varchar => String::logical_type(context),
        // Parsing is too slow to do for every column, but pins are few.
        pinned => LogicalType::from_text(context, &pinned.to_string()),
    }
}

struct Read;

struct Bound {
    table: Arc<Table>,
    sort_key: Vec<usize>,
}

struct Shared {
    resources: Resources,
    /// The columns that the query wants, then any others that the sort needs.
    projections: Vec<Projection>,
    /// As places in `projections`.
    sort_key: Vec<usize>,
    chunk_rows: usize,
    row_ranges: Vec<RowRange>,
    claimed: AtomicUsize,
    /// DuckDB's threads that are scanning. Ours make up the number.
    scanning: AtomicUsize,
    rows_given: AtomicUsize,
}

struct Local {
    scan: Scan,
    workers: Arc<Workers>,
    sorted: Option<Sorted>,
    stretch: Option<usize>,
    /// Rows left over from the last chunk.
    rest: Option<(RecordBatch, Range<usize>)>,
}

impl TableFunctionCallbacks for Read {
    type BindData = Bound;
    type GlobalState = Shared;
    type LocalState = Local;

    fn bind(&self, context: &Context, arguments: Vec<BindArgument>, result: BindFunctionHandle<'_>) -> Result<Bound> {
        catch_panic(|| {
            let options = PARAMETERS.bind(context, arguments)?;
            let (paths, reading, sort_key) =
                (options.paths()?, ReadOptions::new(&options)?, options.texts("sort_key")?.unwrap_or_default());
            let table = Table::survey(&DuckHost::new(context)?, &paths, reading, &session::resources(context)?)?;
            for column in &table.columns {
                result.add_result_column(&column.name, &logical_type(context, column.column_type)?)?;
            }
            result.set_cardinality(table.rows(), true)?;
            let (sort_key, notes) = sort::resolve_key(&sort_key, &table.names());
            session::log_notes(context, table.notes().chain(&notes))?;
            Ok(Bound { table: Arc::new(table), sort_key })
        })
    }

    fn init_global_state(
        &self,
        bound: &Bound,
        context: &Context,
        wanted: InitColumnData<'_>,
    ) -> Result<(Option<Shared>, Option<usize>)> {
        catch_panic(|| {
            bound.table.check_unchanged(&DuckHost::new(context)?)?;
            let mut columns = (0..wanted.count()?).map(|at| wanted.get_column_index(at)).collect::<Result<Vec<_>>>()?;
            let place_of = |&key: &usize| {
                columns.iter().position(|&column| column == key).unwrap_or_else(|| {
                    columns.push(key);
                    columns.len() - 1
                })
            };
            let sort_key: Vec<usize> = bound.sort_key.iter().map(place_of).collect();
            let resources = session::resources(context)?;
            let shares = ScanRanges::new(bound.table.rows(), bound.table.text_bytes(), resources.threads);
            let row_ranges =
                bound.table.row_ranges(|n| if sort_key.is_empty() { shares.rows_of(n) } else { usize::MAX });
            let threads = row_ranges.len();
            let projections: Vec<Projection> = columns.into_iter().map(Projection::Column).collect();
            let shared = Shared {
                resources,
                chunk_rows: to_vectors::chunk_rows(bound.table.schema(&projections).fields()),
                projections,
                sort_key,
                row_ranges,
                claimed: 0.into(),
                scanning: 0.into(),
                rows_given: 0.into(),
            };
            Ok((Some(shared), Some(threads)))
        })
    }

    fn init_local_state(
        &self,
        bound: &Bound,
        shared: Option<&Shared>,
        _: &Context,
        _: InitColumnData<'_>,
    ) -> Result<Option<Local>> {
        catch_panic(|| {
            Ok(shared.map(|shared| {
                shared.scanning.fetch_add(1, Relaxed);
                let workers = Arc::new(Workers::new(shared.resources.threads));
                let scan = Scan::new(&bound.table, &shared.projections, &shared.resources, workers.clone());
                Local { scan, workers, sorted: None, stretch: None, rest: None }
            }))
        })
    }

    fn exec(
        &self,
        _: &Bound,
        shared: Option<&Shared>,
        local: Option<&mut Local>,
        context: &Context,
        output: DataChunkRef<'_>,
        _: ExecColumnInfo<'_>,
    ) -> Result<()> {
        let (Some(shared), Some(local)) = (shared, local) else { return Ok(()) };
        catch_panic(|| {
            let pieces =
                local.next_chunk(&DuckHost::new(context)?, shared, output.capacity()?.min(shared.chunk_rows))?;
            shared.rows_given.fetch_add(pieces.iter().map(|(_, rows)| rows.len()).sum(), Relaxed);
            // SAFETY: the rows fit the chunk, and `bind` declared the types of the columns that `projections` start with.
            unsafe { to_vectors::fill(&output, &pieces) }
        })
    }

    fn progress(&self, bound: &Bound, shared: Option<&Shared>, _: &Context) -> Result<Option<f64>> {
        Ok(shared.map(|shared| shared.rows_given.load(Relaxed) as f64 / bound.table.rows().max(1) as f64))
    }
}

impl TablePartitioningCallbacks for Read {
    /// The number of its stretch lets DuckDB put each chunk back in file order.
    fn partition_data(
        &self,
        _: &Bound,
        _: Option<&Shared>,
        local: Option<&mut Local>,
        _: &Context,
        _: PartitionData<'_>,
    ) -> Result<usize> {
        Ok(local.and_then(|local| local.stretch).unwrap_or(0))
    }
}

impl Local {
    /// Up to `room` rows of one stretch; none at the end of the table.
    fn next_chunk(
        &mut self,
        host: &dyn Host,
        shared: &Shared,
        mut room: usize,
    ) -> error::Result<Vec<(RecordBatch, Range<usize>)>> {
        let (mut pieces, mut bytes) = (Vec::new(), 0);
        while room > 0 && bytes < CHUNK_BYTES {
            if self.rest.is_none() && self.stretch.is_some() {
                self.rest = self.next_batch(host, shared)?.map(|batch| (batch.clone(), 0..batch.num_rows()));
            }
            let Some((batch, rows)) = self.rest.take() else {
                if pieces.is_empty() && self.claim(host, shared)? {
                    continue;
                }
                break;
            };
            let row_bytes = (batch_bytes(&batch) / batch.num_rows().max(1)).max(1);
            let taken = rows.len().min(room).min((CHUNK_BYTES - bytes).div_ceil(row_bytes));
            let split = rows.start + taken;
            (room, bytes) = (room - taken, bytes + taken * row_bytes);
            self.rest = (split < rows.end).then(|| (batch.clone(), split..rows.end));
            pieces.push((batch, rows.start..split));
        }
        Ok(pieces)
    }

    fn next_batch(&mut self, host: &dyn Host, shared: &Shared) -> error::Result<Option<RecordBatch>> {
        if let Some(sorted) = &mut self.sorted {
            return sorted.next(host);
        }
        let threads = shared.resources.threads / shared.scanning.load(Relaxed).max(1);
        self.scan.next_with_window(host, Queue::window_for(threads))
    }

    fn claim(&mut self, host: &dyn Host, shared: &Shared) -> error::Result<bool> {
        let number = shared.claimed.fetch_add(1, Relaxed);
        let Some(stretch) = shared.row_ranges.get(number) else {
            let _ = shared.scanning.fetch_update(Relaxed, Relaxed, |count| count.checked_sub(1));
            return Ok(false);
        };
        self.scan.seek(stretch);
        self.stretch = Some(number);
        if !shared.sort_key.is_empty() {
            let mut sorter = Sorter::new(&shared.sort_key, &shared.resources, self.workers.clone());
            while let Some(batch) = self.scan.next(host)? {
                sorter.push(host, batch)?;
            }
            self.sorted = Some(sorter.finish(host)?);
        }
        Ok(true)
    }
}
