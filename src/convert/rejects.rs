//! The file of the rows that `max_rejects` leaves out.

use std::sync::Arc;

use crate::{
    advice::Message,
    error::Result,
    runtime::{Host, Resources},
    tsv::{BadRows, Table},
    write::{CsvCopy, Finished},
};

pub const COLUMNS: [&str; 4] = ["file", "line", "reason", "text"];

/// Writes the file even with no bad rows, so that an earlier run's cannot be taken for this one's.
pub fn write(host: &dyn Host, path: &str, table: &Arc<Table>, resources: &Resources) -> Result<Finished> {
    let mut file = CsvCopy::create(host, path, &COLUMNS.map(String::from), resources)?;
    let mut bad_rows = BadRows::new(table, resources);
    while let Some(row) = bad_rows.next(host)? {
        // Without the advice, whose notation depends on the caller.
        let reasons = row.faults.into_iter().map(|fault| Message { advice: Vec::new(), ..fault.message }.to_string());
        let reason = reasons.collect::<Vec<_>>().join("; ");
        file.write_row(&[row.file.as_bytes(), row.line.to_string().as_bytes(), reason.as_bytes(), &row.text])?;
    }
    file.finish()
}
