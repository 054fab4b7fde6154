//! The text of some rows to one batch.

use std::sync::Arc;

use arrow_array::{ArrayRef, Int64Array, RecordBatch};
use arrow_schema::{DataType, Field, Schema, SchemaRef};

use super::{blocks::Fetched, ranges::Place};
use crate::{
    error::{Error, Result},
    infer::{Builder, Cells, ColumnType, Rule, Span},
    tsv::{
        Table,
        layout::rows::{Rows, with_rows},
        split::LineCounter,
        table::{File, Values},
    },
};

/// A column of the batches.
#[derive(Clone, Copy, Debug)]
pub enum Projection {
    Column(usize),
    /// A column's cells as text, whatever its type, and with its markers.
    Text(usize),
    /// The line on which the row starts.
    Line,
}

impl Table {
    pub fn all_columns(&self) -> Vec<Projection> {
        (0..self.columns.len()).map(Projection::Column).collect()
    }

    pub fn schema(&self, projections: &[Projection]) -> SchemaRef {
        let field = |projection: &Projection| match *projection {
            Projection::Column(at) => Field::new(&self.columns[at].name, self.columns[at].column_type.arrow(), true),
            Projection::Text(at) => Field::new(&self.columns[at].name, DataType::Utf8, true),
            Projection::Line => Field::new("line", DataType::Int64, false),
        };
        Arc::new(Schema::new(projections.iter().map(field).collect::<Vec<_>>()))
    }
}

/// Some rows of a block.
pub struct Piece {
    pub(super) from: Place,
    pub rows: usize,
    pub text: Fetched,
}

pub struct Parser {
    pub table: Arc<Table>,
    pub projections: Vec<Projection>,
    schema: SchemaRef,
    no_rule: Rule,
}

enum ArrayBuilder<'a> {
    Values { column: usize, rule: &'a Rule, builder: Builder },
    Lines(Vec<i64>),
}

impl Parser {
    pub fn new(table: &Arc<Table>, projections: &[Projection]) -> Self {
        Self {
            table: table.clone(),
            projections: projections.to_vec(),
            schema: table.schema(projections),
            no_rule: Rule::default(),
        }
    }

    pub fn parse(&self, pieces: Vec<Piece>) -> Result<RecordBatch> {
        let total = pieces.iter().map(|piece| piece.rows).sum();
        let mut builders: Vec<_> = self.projections.iter().map(|&projection| self.builder(projection, total)).collect();
        for Piece { from, rows: count, text } in pieces {
            let file = &self.table.files[from.file];
            let block = &file.survey.blocks[from.block];
            let text = text.text(file, from.block)?;
            let append = |mut rows: Rows<'_>| {
                rows.keep(from.row..from.row + count);
                builders.iter_mut().all(|builder| self.append(builder, &mut rows, file, block.first_line))
            };
            let checker = &file.survey.checker;
            let have_all_fitted = match count {
                0 => true,
                _ if block.has_bad_rows => checker.with_good_rows(&text, append),
                _ => with_rows(&text, &checker.shape, true, append),
            };
            if !have_all_fitted {
                return Err(Error::Bug(format!("the two passes over {} disagree", file.source.path)));
            }
        }
        let finish = |builder| -> ArrayRef {
            match builder {
                // SAFETY: each block has the hash that it had when the survey found its good rows to be UTF-8, and cells
                // are cut and unquoted only at ASCII bytes.
                ArrayBuilder::Values { builder, .. } => unsafe { builder.finish() },
                ArrayBuilder::Lines(lines) => Arc::new(Int64Array::from(lines)),
            }
        };
        Ok(RecordBatch::try_new(self.schema.clone(), builders.into_iter().map(finish).collect())?)
    }

    fn builder(&self, projection: Projection, rows: usize) -> ArrayBuilder<'_> {
        let (column, rule, column_type) = match projection {
            Projection::Column(at) => (at, self.table.rule(at), self.table.columns[at].column_type),
            Projection::Text(at) => (at, &self.no_rule, ColumnType::Varchar),
            Projection::Line => return ArrayBuilder::Lines(Vec::with_capacity(rows)),
        };
        ArrayBuilder::Values { column, rule, builder: rule.builder(column_type, rows) }
    }

    /// Says whether all the cells fitted.
    fn append(&self, builder: &mut ArrayBuilder<'_>, rows: &mut Rows<'_>, file: &File, first_line: u64) -> bool {
        let keep_empty = !self.table.options.typing.normalize_empty;
        match builder {
            ArrayBuilder::Values { column, rule, builder } => match file.values(&self.table.columns[*column].origin) {
                Values::Column(at) => {
                    let cells = rows.cells(at, rule, keep_empty && file.survey.summary.quotes.quoted_empty);
                    builder.append(cells, keep_empty).is_ok()
                }
                Values::Constant(value) => {
                    let text = value.unwrap_or_default().as_bytes();
                    let mut span = [value.map_or(Span::NULL, |value| Span::new(0, value.len()))];
                    rule.erase_markers(text, &mut span);
                    builder.append(Cells { text, spans: &span.repeat(rows.len()) }, keep_empty).is_ok()
                }
            },
            ArrayBuilder::Lines(lines) => {
                let mut counter = LineCounter::new(rows.text, &file.survey.checker.shape.dialect, first_line);
                lines.extend((0..rows.len()).map(|row| counter.line_of(rows.position(row, 0)).cast_signed()));
                true
            }
        }
    }
}
