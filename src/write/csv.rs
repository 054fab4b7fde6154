//! `CSV_COPY`: the same rows as text.
//!
//! NULL is a bare empty cell and the empty string is `""`, as in DuckDB and PostgreSQL. The `csv` crate cannot write
//! the two differently.

use std::io::Write;

use arrow_array::{RecordBatch, cast::AsArray};
use arrow_schema::DataType;

use super::{
    plan::Plan,
    target::{Finished, Target},
};
use crate::{
    error::Result,
    runtime::{Host, Resources},
};

pub struct CsvCopy {
    target: Target,
    delimiter: u8,
    line: Vec<u8>,
}

impl CsvCopy {
    pub fn create(host: &dyn Host, path: &str, plan: &Plan, resources: &Resources) -> Result<Self> {
        let delimiter = if path.to_ascii_lowercase().ends_with(".tsv") { b'\t' } else { b',' };
        let mut copy = Self { target: Target::create(host, path, resources)?, delimiter, line: Vec::new() };
        copy.write_row(plan.names.iter().map(|name| Some(name.as_str())))?;
        Ok(copy)
    }

    /// The second half of the columns is the copy's.
    pub fn write_and_drop_its_columns(&mut self, batch: &RecordBatch) -> Result<RecordBatch> {
        let (others, ours) = batch.columns().split_at(batch.num_columns() / 2);
        let columns = ours.iter().map(|column| arrow_cast::cast(column, &DataType::Utf8));
        let columns = columns.collect::<Result<Vec<_>, _>>()?;
        let mut cells: Vec<_> = columns.iter().map(|column| column.as_string::<i32>().iter()).collect();
        for _ in 0..batch.num_rows() {
            self.write_row(cells.iter_mut().map(|column| column.next().flatten()))?;
        }
        Ok(batch.project(&(0..others.len()).collect::<Vec<_>>())?)
    }

    pub fn finish(self) -> Result<Finished> {
        self.target.finish()
    }

    fn write_row<'a>(&mut self, cells: impl Iterator<Item = Option<&'a str>>) -> Result<()> {
        let Self { line, delimiter, target } = self;
        line.clear();
        for cell in cells {
            let is_special = |byte: u8| byte == *delimiter || matches!(byte, b'"' | b'\n' | b'\r');
            match cell {
                // Unquoted, a `#` at the start of a line may be taken for a comment.
                Some(cell)
                    if cell.is_empty() || cell.bytes().any(is_special) || line.is_empty() && cell.starts_with('#') =>
                {
                    write!(line, "\"{}\"", cell.replace('"', "\"\""))?;
                }
                cell => line.extend_from_slice(cell.unwrap_or_default().as_bytes()),
            }
            line.push(*delimiter);
        }
        line.pop();
        line.push(b'\n');
        Ok(target.write_all(line)?)
    }
}
