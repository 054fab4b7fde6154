//! The second pass: surveyed blocks to typed batches, parsed ahead on all threads and given out in order.

use std::{collections::VecDeque, ops::Range, sync::Arc};

use arrow_array::{ArrayRef, Int64Array, RecordBatch, builder::StringBuilder};
use arrow_schema::{DataType, Field, Schema, SchemaRef};

use crate::tsv::{
    Table,
    bytes::decode::{decode, failed_to_read, plain_text, read_up_to},
    bytes::source::Reader,
    layout::fault::changed,
    layout::rows::{Rows, with_rows},
    split::blocks::hash,
    survey::table::File,
};
use crate::{
    error::{Error, Result},
    infer::{Builder, ColumnType, Rule},
    runtime::{Host, MIB, Resources, Task, Workers},
};

/// A batch grows to this many rows, if it can, to spread the cost of each column over them.
const WANTED_ROWS: usize = 2048;
const MAX_BATCH_TEXT: usize = 3 * MIB;
/// With `null_padding`, little text can make very many cells.
const MAX_BATCH_CELLS: usize = 8 << 20;

/// A column of the batches.
#[derive(Clone, Copy, Debug)]
pub enum Projection {
    Column(usize),
    /// A column's cells as text, whatever its type, and with its markers left in.
    Text(usize),
    /// The line on which the row starts.
    Line,
}

/// A place between two rows of a table.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    file: usize,
    block: usize,
    row: usize,
}

/// Rows that can be scanned without the others.
#[derive(Clone, Debug)]
pub struct RowRange(Range<Place>);

impl Table {
    pub fn whole(&self) -> RowRange {
        self.of_files(0..self.files.len())
    }

    pub fn of_files(&self, files: Range<usize>) -> RowRange {
        RowRange(Place { file: files.start, ..Place::default() }..Place { file: files.end, ..Place::default() })
    }

    /// The table in row ranges, the nth of exactly `rows_of(n)` rows, but where a file can only be read from its start.
    pub fn row_ranges(&self, rows_of: impl Fn(usize) -> usize) -> Vec<RowRange> {
        let mut cuts = vec![Place::default()];
        let mut since_cut = 0;
        for (file, content) in self.files.iter().enumerate() {
            if since_cut >= rows_of(cuts.len() - 1) {
                cuts.push(Place { file, ..Place::default() });
                since_cut = 0;
            }
            let can_seek = content.can_seek();
            for (block, content) in content.blocks.iter().enumerate() {
                since_cut += content.rows;
                while can_seek && since_cut > rows_of(cuts.len() - 1) {
                    since_cut -= rows_of(cuts.len() - 1);
                    cuts.push(Place { file, block, row: content.rows - since_cut });
                }
            }
        }
        cuts.push(self.whole().0.end);
        cuts.windows(2).map(|pair| RowRange(pair[0]..pair[1])).collect()
    }

    pub fn rule(&self, column: usize) -> &Rule {
        self.rules.of(column)
    }

    pub fn all_columns(&self) -> Vec<Projection> {
        (0..self.columns.len()).map(Projection::Column).collect()
    }

    pub fn schema(&self, projections: &[Projection]) -> SchemaRef {
        let field = |pick: &Projection| match *pick {
            Projection::Column(at) => Field::new(&self.columns[at].name, self.columns[at].column_type.arrow(), true),
            Projection::Text(at) => Field::new(&self.columns[at].name, DataType::Utf8, true),
            Projection::Line => Field::new("line", DataType::Int64, false),
        };
        Arc::new(Schema::new(projections.iter().map(field).collect::<Vec<_>>()))
    }
}

pub struct Scan {
    parser: Arc<Parser>,
    workers: Arc<Workers>,
    batch_text: usize,
    max_text_ahead: usize,
    /// What has not been read yet.
    left: Range<Place>,
    /// Of the file that `left` starts in.
    reader: Option<Reader>,
    /// The block that `left` starts in the middle of.
    unfinished: Option<Arc<Vec<u8>>>,
    /// With the size of each one's text.
    parsing: VecDeque<(usize, Task<RecordBatch>)>,
}

/// Some rows of a block.
struct Piece {
    from: Place,
    rows: usize,
    text: Arc<Vec<u8>>,
}

impl Scan {
    pub fn new(table: &Arc<Table>, projections: &[Projection], resources: &Resources, workers: Arc<Workers>) -> Self {
        Self {
            parser: Arc::new(Parser {
                table: table.clone(),
                projections: projections.to_vec(),
                schema: table.schema(projections),
            }),
            workers,
            batch_text: 4 * resources.block_bytes,
            max_text_ahead: (resources.memory / 32).min(6 * MIB * resources.threads),
            left: table.whole().0,
            reader: None,
            unfinished: None,
            parsing: VecDeque::new(),
        }
    }

    /// Scans `stretch` in place of what was left.
    pub fn seek(&mut self, stretch: &RowRange) {
        (self.left, self.reader, self.unfinished) = (stretch.0.clone(), None, None);
        self.parsing.clear();
    }

    pub fn next(&mut self, host: &dyn Host) -> Result<Option<RecordBatch>> {
        self.next_with_window(host, self.workers.window())
    }

    /// Keeps up to `window` batches in the making. With 1, all the work is done on this thread.
    pub fn next_with_window(&mut self, host: &dyn Host, window: usize) -> Result<Option<RecordBatch>> {
        loop {
            host.check_interrupt()?;
            while self.parsing.len() < window
                && !self.left.is_empty()
                && self.parsing.iter().map(|(text, _)| text).sum::<usize>() <= self.max_text_ahead
            {
                let (parser, pieces) = (self.parser.clone(), self.read_batch(host, window > 1)?);
                let text = pieces.iter().map(|piece| piece.text.len()).sum();
                self.parsing.push_back((text, self.workers.spawn(move || parser.parse(pieces))));
            }
            let Some((_, task)) = self.parsing.pop_front() else { return Ok(None) };
            let batch = self.workers.wait(task)?;
            if batch.num_rows() > 0 {
                return Ok(Some(batch));
            }
        }
    }

    fn read_batch(&mut self, host: &dyn Host, may_share: bool) -> Result<Vec<Piece>> {
        let parser = self.parser.clone();
        let max_rows = MAX_BATCH_CELLS / parser.projections.len().max(1);
        // With few columns to show for it, a large batch would only push its text out of the cache.
        let wanted_rows = WANTED_ROWS.min(parser.projections.len() * 16);
        let (mut pieces, mut rows, mut bytes) = (Vec::new(), 0, 0);
        while !self.left.is_empty()
            && rows < max_rows
            && (bytes < self.batch_text || rows < wanted_rows && bytes < MAX_BATCH_TEXT.min(self.max_text_ahead / 2))
        {
            let Range { start: from, end } = self.left;
            let file = &parser.table.files[from.file];
            let block = &file.blocks[from.block];
            let text = self.unfinished.take().map_or_else(|| self.read_block(host, file, from.block, may_share), Ok)?;
            let last_row = if (from.file, from.block) == (end.file, end.block) { end.row } else { block.rows };
            let row = last_row.min(from.row + max_rows - rows);
            self.left.start = if row < block.rows {
                self.unfinished = Some(text.clone());
                Place { row, ..from }
            } else if from.block + 1 < file.blocks.len() {
                Place { block: from.block + 1, row: 0, ..from }
            } else {
                self.close(file)?;
                Place { file: from.file + 1, ..Place::default() }
            };
            (rows, bytes) = (rows + row - from.row, bytes + block.len);
            pieces.push(Piece { from, rows: row - from.row, text });
        }
        Ok(pieces)
    }

    fn read_block(&mut self, host: &dyn Host, file: &File, block: usize, may_share: bool) -> Result<Arc<Vec<u8>>> {
        let (block, path) = (&file.blocks[block], &file.source.path);
        if let Some(text) = &block.text {
            return Ok(text.clone());
        }
        let reader = match &mut self.reader {
            Some(reader) => reader,
            unopened if file.fingerprint.is_none() => {
                unopened.insert(plain_text(file.source.open(host, block.offset)?))
            }
            unopened => {
                let workers = if may_share { self.workers.clone() } else { Arc::new(Workers::new(1)) };
                let text = decode(file.source.open(host, 0)?, self.parser.table.options.encoding, &workers);
                unopened.insert(text.map_err(failed_to_read(path))?.reader)
            }
        };
        let mut text = Vec::new();
        read_up_to(reader, block.len, &mut text).map_err(failed_to_read(path))?;
        Ok(Arc::new(text))
    }

    fn close(&mut self, file: &File) -> Result<()> {
        let Some(mut reader) = self.reader.take() else { return Ok(()) };
        let has_grown = reader.read(&mut [0]).map_err(failed_to_read(&file.source.path))? > 0;
        if has_grown { Err(changed(&file.source.path)) } else { Ok(()) }
    }
}

struct Parser {
    table: Arc<Table>,
    projections: Vec<Projection>,
    schema: SchemaRef,
}

enum Output {
    Cells(usize, Builder),
    Text(usize, Builder),
    Filename(StringBuilder),
    Line(Vec<i64>),
}

impl Parser {
    fn parse(&self, pieces: Vec<Piece>) -> Result<RecordBatch> {
        let Table { columns, files, .. } = &*self.table;
        let total = pieces.iter().map(|piece| piece.rows).sum();
        let output = |pick: &Projection| match *pick {
            Projection::Column(at) | Projection::Text(at) if self.table.is_filename(at) => {
                Output::Filename(StringBuilder::new())
            }
            Projection::Column(at) => {
                Output::Cells(at, self.table.rules.of(at).builder(columns[at].column_type, total))
            }
            Projection::Text(at) => Output::Text(at, Rule::default().builder(ColumnType::Varchar, total)),
            Projection::Line => Output::Line(Vec::with_capacity(total)),
        };
        let mut outputs: Vec<Output> = self.projections.iter().map(output).collect();
        for Piece { from, rows: count, text } in pieces {
            let file = &files[from.file];
            let block = &file.blocks[from.block];
            let is_as_surveyed = block.text.is_some() || hash(&text) == block.hash;
            if !is_as_surveyed {
                return Err(changed(&file.source.path));
            }
            if count > 0 {
                let appended = with_rows(&text, &file.shape, |mut rows| {
                    rows.keep(from.row..from.row + count);
                    outputs.iter_mut().all(|output| self.append(output, &mut rows, file, block.first_line))
                });
                if !matches!(appended, Ok(true)) {
                    return Err(Error::Bug(format!("the two passes over {} disagree", file.source.path)));
                }
            }
        }
        let finish = |output| -> ArrayRef {
            match output {
                // SAFETY: each block has the hash that it had when the survey found it to be UTF-8, and cells are cut
                // and unquoted only at ASCII bytes.
                Output::Cells(_, builder) | Output::Text(_, builder) => unsafe { builder.finish() },
                Output::Filename(mut names) => Arc::new(names.finish()),
                Output::Line(lines) => Arc::new(Int64Array::from(lines)),
            }
        };
        Ok(RecordBatch::try_new(self.schema.clone(), outputs.into_iter().map(finish).collect())?)
    }

    /// Says whether all the cells fitted.
    fn append(&self, output: &mut Output, rows: &mut Rows<'_>, file: &File, first_line: u64) -> bool {
        let keep_empty = !self.table.options.typing.normalize_empty;
        let mut append_cells = |column: usize, rule: &Rule, builder: &mut Builder| {
            builder.append(rows.cells(column, rule, keep_empty && file.has_quoted_empty), keep_empty).is_ok()
        };
        match output {
            Output::Cells(column, builder) => return append_cells(*column, self.table.rule(*column), builder),
            Output::Text(column, builder) => return append_cells(*column, &Rule::default(), builder),
            Output::Filename(names) => names.append_value_n(&file.source.path, rows.len()),
            Output::Line(lines) => {
                let (mut counted, mut line) = (0, first_line as i64);
                lines.extend((0..rows.len()).map(|row| {
                    let at = rows.position(row, 0);
                    line += file.shape.dialect.count_lines(&rows.text[std::mem::replace(&mut counted, at)..at]) as i64;
                    line
                }));
            }
        }
        true
    }
}
