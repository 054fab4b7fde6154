//! The file of the rows that `max_rejects` leaves out.

use std::{io::Read, sync::Arc};

use crate::{
    advice::Message,
    error::{Error, Result},
    runtime::{Host, Resources},
    tsv::{BadRows, Table},
    write::{CsvCopy, Finished, STANDARD_OUTPUT},
};

const COLUMNS: [&str; 4] = ["file", "line", "reason", "text"];

/// Refuses to replace anything but earlier rejects, such as the first input where the option's value was forgotten.
pub fn check_replaceable(host: &dyn Host, path: &str) -> Result<()> {
    let failed = Error::io("check the target", path);
    let has_content = host.metadata(path).map_err(&failed)?.is_some_and(|found| found.is_file() && found.len() > 0);
    if !has_content || path == STANDARD_OUTPUT {
        return Ok(());
    }
    let header = COLUMNS.join(",");
    let mut found = Vec::new();
    host.open(path, 0)
        .and_then(|input| input.bytes.take(header.len() as u64).read_to_end(&mut found))
        .map_err(failed)?;
    if String::from_utf8_lossy(&found).replace('\t', ",") == header {
        return Ok(());
    }
    Err(Message::about("rejects", format!("would replace {path}, which holds something else; name another file"))
        .into())
}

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
