//! `CSV_COPY`: the same rows as text.
//!
//! NULL is a bare empty cell and the empty string is `""`, as in DuckDB and PostgreSQL. The `csv` crate cannot write
//! the two differently.

use std::{io::Write, sync::Arc};

use arrow_array::{LargeBinaryArray, RecordBatch, builder::LargeBinaryBuilder, cast::AsArray};
use arrow_schema::{DataType, Field, Schema};

use super::target::{Finished, Target};
use crate::{
    error::Result,
    runtime::{Host, Resources},
};

pub struct CsvCopy {
    target: Target,
    delimiter: u8,
}

/// The copy's line for each row of a batch.
pub struct CsvLines(LargeBinaryArray);

impl CsvCopy {
    pub fn create(host: &dyn Host, path: &str, names: &[String], resources: &Resources) -> Result<Self> {
        let delimiter = if path.to_ascii_lowercase().ends_with(".tsv") { b'\t' } else { b',' };
        let mut copy = Self { target: Target::create(host, path, resources)?, delimiter };
        copy.write_row(&names.iter().map(String::as_bytes).collect::<Vec<_>>())?;
        Ok(copy)
    }

    pub fn write_row(&mut self, cells: &[&[u8]]) -> Result<()> {
        let mut line = Vec::new();
        self.spell(cells.iter().copied().map(Some), &mut line);
        Ok(self.target.write_all(&line)?)
    }

    pub fn lines_of(&self, cells: &RecordBatch) -> Result<CsvLines> {
        let columns = cells.columns().iter().map(|column| arrow_cast::cast(column, &DataType::Utf8));
        let columns = columns.collect::<Result<Vec<_>, _>>()?;
        let mut columns: Vec<_> = columns.iter().map(|column| column.as_string::<i32>().iter()).collect();
        let mut lines = LargeBinaryBuilder::new();
        let mut line = Vec::new();
        for _ in 0..cells.num_rows() {
            self.spell(columns.iter_mut().map(|column| column.next().flatten().map(str::as_bytes)), &mut line);
            lines.append_value(&line);
        }
        Ok(CsvLines(lines.finish()))
    }

    pub fn write(&mut self, lines: &CsvLines) -> Result<()> {
        Ok(lines.0.iter().flatten().try_for_each(|line| self.target.write_all(line))?)
    }

    pub fn finish(self) -> Result<Finished> {
        self.target.finish()
    }

    fn spell<'a>(&self, cells: impl Iterator<Item = Option<&'a [u8]>>, line: &mut Vec<u8>) {
        let is_special = |byte: u8| byte == self.delimiter || matches!(byte, b'"' | b'\n' | b'\r');
        line.clear();
        for cell in cells {
            match cell {
                // Unquoted, a `#` at the start of a line may be taken for a comment.
                Some(cell)
                    if cell.is_empty()
                        || cell.iter().copied().any(is_special)
                        || line.is_empty() && cell.starts_with(b"#") =>
                {
                    line.push(b'"');
                    line.extend(cell.split(|&byte| byte == b'"').collect::<Vec<_>>().join(&b"\"\""[..]));
                    line.push(b'"');
                }
                cell => line.extend_from_slice(cell.unwrap_or_default()),
            }
            line.push(self.delimiter);
        }
        line.pop();
        line.push(b'\n');
    }
}

impl CsvLines {
    /// Makes the lines a last column of `batch`, so that they stay with their rows through a sort.
    pub fn attach_to(self, batch: RecordBatch) -> Result<RecordBatch> {
        let (schema, mut columns, _) = batch.into_parts();
        let mut fields = schema.fields().to_vec();
        fields.push(Arc::new(Field::new("csv", DataType::LargeBinary, false)));
        columns.push(Arc::new(self.0));
        Ok(RecordBatch::try_new(Arc::new(Schema::new(fields)), columns)?)
    }

    /// Undoes [`Self::attach_to`].
    pub fn detach_from(batch: &mut RecordBatch) -> Self {
        Self(batch.remove_column(batch.num_columns() - 1).as_binary().clone())
    }
}
