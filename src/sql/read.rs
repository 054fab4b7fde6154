//! `read_tsv_strict`.

use std::{
    ops::Range,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

use arrow_array::RecordBatch;

use super::{
    allocator::ReleaseOnDrop,
    api::{Chunk, Context, Extension, LogicalType, Output, Signature, TableFunction, TypeId},
    options, pins,
    scan_ranges::ScanRanges,
    session::{self, Session},
    statement::{Reader, Scanning, Statement},
    to_vectors,
    unwritten_target::UnwrittenTarget,
};
use crate::{
    advice::Notation,
    error::Result,
    infer::{ColumnType, Typing},
    runtime::{Host, MIB, Queue, Resources, batch_bytes},
    sort::{self, SortKey, Sorted, Sorter},
    tsv::{Column, Projection, ReadOptions, RowRange, Scan, Table},
    value::Value,
    wording::Note,
};

const NAME: &str = "read_tsv_strict";
pub const OPTIONS: &[&[&str]] = &[ReadOptions::OPTIONS, Typing::OPTIONS, &["sort_key"]];
const CHUNK_BYTES: usize = 64 * MIB;

pub fn register(extension: &Extension<'_>) -> Result<()> {
    extension.register_table_function::<Read>(&Signature {
        name: NAME,
        description: "Reads a tab-separated file, a glob or a list of files, and types each column from every cell.",
        example: "SELECT * FROM read_tsv_strict('variants.tsv', nullstr := 'NA')",
        positional: vec![("path", None)],
        named: OPTIONS.concat(),
    })
}

fn logical_type(context: &Context, column: &Column) -> Result<LogicalType> {
    // Parsing is too slow for the types that thousands of columns may have.
    let id = match column.column_type {
        ColumnType::Varchar if column.is_pinned => return pins::pinned_text(context),
        ColumnType::Varchar => TypeId::VARCHAR,
        ColumnType::Boolean => TypeId::BOOLEAN,
        ColumnType::Integer => TypeId::INTEGER,
        ColumnType::BigInt => TypeId::BIGINT,
        ColumnType::Float => TypeId::FLOAT,
        ColumnType::Double => TypeId::DOUBLE,
        rare => return Ok(LogicalType::parse(context, &rare.to_string())?),
    };
    Ok(LogicalType::of(context, id)?)
}

struct Read {
    statement: Arc<Statement>,
    reader: Arc<Reader>,
    sort_key: Vec<SortKey>,
    sort_notes: Vec<Note>,
}

struct Shared {
    _scanning: Scanning,
    resources: Resources,
    /// The columns that the query wants, then any others that the sort needs.
    projections: Vec<Projection>,
    /// As places in `projections`.
    sort_key: Vec<SortKey>,
    chunk_rows: usize,
    row_ranges: Vec<RowRange>,
    claimed: AtomicUsize,
    /// DuckDB's threads that are scanning. Ours make up the number.
    active_threads: AtomicUsize,
    rows_given: AtomicUsize,
}

struct Local {
    scan: Scan,
    sorted: Option<Sorted>,
    range_index: Option<usize>,
    /// Rows left over from the last chunk.
    rest: Option<(RecordBatch, Range<usize>)>,
    _memory: ReleaseOnDrop,
}

impl TableFunction for Read {
    type Shared = Shared;
    type Local = Local;
    const IS_PROJECTED: bool = true;

    fn notation(context: &Context) -> Notation {
        session::notation(context)
    }

    fn bind(context: &Context, arguments: Vec<(String, Value)>) -> Result<(Self, Output)> {
        let statement = Statement::join();
        let session = Session::new(context, &statement)?;
        let options = options::checked(NAME, arguments, &["path"], &OPTIONS.concat())?;
        let paths = options.paths()?;
        let reading = ReadOptions::new(&options)?;
        let sort_key = options.texts("sort_key")?.unwrap_or_default();
        let table = Arc::new(Table::survey(&session.host, &paths, reading, &session.resources()?)?);
        let (sort_key, sort_notes) = sort::resolve_key(&sort_key, &table.names())?;
        let columns = table.columns.iter().map(|column| Ok((column.name.clone(), logical_type(context, column)?)));
        let output = Output { columns: columns.collect::<Result<_>>()?, rows: table.rows(), is_row_count_exact: true };
        let reader = Reader::new(table);
        statement.add_reader(&reader);
        Ok((Self { statement, reader, sort_key, sort_notes }, output))
    }

    fn start(&self, context: &Context, mut columns: Vec<usize>) -> Result<(Shared, usize)> {
        let session = Session::new(context, &self.statement)?;
        self.statement.mark_as_run();
        self.reader.table.check_unchanged(&session.host)?;
        // Only now, because some clients plan a query more than once.
        session.log_notes(self.reader.table.notes().chain(&self.sort_notes), session.notation())?;
        let place_of = |key: &SortKey| {
            let column = columns.iter().position(|&column| column == key.column).unwrap_or_else(|| {
                columns.push(key.column);
                columns.len() - 1
            });
            SortKey { column, ..*key }
        };
        let sort_key: Vec<SortKey> = self.sort_key.iter().map(place_of).collect();
        let resources = session.resources()?;
        let sizes = ScanRanges::new(self.reader.table.rows(), self.reader.table.text_bytes(), resources.threads);
        let row_ranges =
            self.reader.table.row_ranges(|n| if sort_key.is_empty() { sizes.rows_of(n) } else { usize::MAX });
        let threads = row_ranges.len();
        let projections: Vec<Projection> = columns.into_iter().map(Projection::Column).collect();
        let shared = Shared {
            _scanning: self.reader.start_scan(),
            resources,
            chunk_rows: to_vectors::chunk_rows(self.reader.table.schema(&projections).fields()),
            projections,
            sort_key,
            row_ranges,
            claimed: 0.into(),
            active_threads: 0.into(),
            rows_given: 0.into(),
        };
        Ok((shared, threads))
    }

    fn start_thread(&self, shared: &Shared) -> Local {
        shared.active_threads.fetch_add(1, Relaxed);
        let scan = Scan::new(&self.reader.table, &shared.projections, &shared.resources, shared.resources.workers());
        Local { scan, sorted: None, range_index: None, rest: None, _memory: ReleaseOnDrop }
    }

    fn fill(&self, context: &Context, shared: &Shared, local: &mut Local, chunk: &Chunk) -> Result<()> {
        let session = Session::new(context, &self.statement)?;
        let pieces = local.next_chunk(&session.host, shared, chunk.capacity()?.min(shared.chunk_rows))?;
        if pieces.is_empty() {
            self.reader.tell_target(UnwrittenTarget::reader_ended);
        }
        shared.rows_given.fetch_add(pieces.iter().map(|(_, rows)| rows.len()).sum(), Relaxed);
        // SAFETY: `bind` declared the types of the columns that `projections` start with.
        unsafe { to_vectors::fill(chunk, &pieces) }
    }

    fn batch_index(local: &Local) -> usize {
        local.range_index.unwrap_or(0)
    }

    fn progress(&self, shared: &Shared) -> f64 {
        shared.rows_given.load(Relaxed) as f64 / self.reader.table.rows().max(1) as f64
    }
}

impl Local {
    /// Up to `room` rows of one range; none at the end of the table.
    fn next_chunk(
        &mut self,
        host: &dyn Host,
        shared: &Shared,
        mut room: usize,
    ) -> Result<Vec<(RecordBatch, Range<usize>)>> {
        let mut pieces = Vec::new();
        let mut bytes = 0;
        while room > 0 && bytes < CHUNK_BYTES {
            if self.rest.is_none() && self.range_index.is_some() {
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
            room -= taken;
            bytes += taken * row_bytes;
            self.rest = (split < rows.end).then(|| (batch.clone(), split..rows.end));
            pieces.push((batch, rows.start..split));
        }
        Ok(pieces)
    }

    fn next_batch(&mut self, host: &dyn Host, shared: &Shared) -> Result<Option<RecordBatch>> {
        if let Some(sorted) = &mut self.sorted {
            return sorted.next(host);
        }
        let threads = shared.resources.threads / shared.active_threads.load(Relaxed).max(1);
        self.scan.next_with_window(host, Queue::window_for(threads))
    }

    fn claim(&mut self, host: &dyn Host, shared: &Shared) -> Result<bool> {
        let number = shared.claimed.fetch_add(1, Relaxed);
        let Some(range) = shared.row_ranges.get(number) else {
            let _ = shared.active_threads.fetch_update(Relaxed, Relaxed, |count| count.checked_sub(1));
            return Ok(false);
        };
        self.scan.seek(range);
        self.range_index = Some(number);
        if !shared.sort_key.is_empty() {
            let mut sorter = Sorter::new(&shared.sort_key, &shared.resources);
            while let Some(batch) = self.scan.next(host)? {
                sorter.push(host, batch)?;
            }
            self.sorted = Some(sorter.finish(host)?);
        }
        Ok(true)
    }
}
