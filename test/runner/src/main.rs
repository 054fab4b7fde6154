//! Runs each file in `test/sql` with the `sqllogictest` crate, in a fresh folder and a fresh DuckDB.

mod duckdb;

use std::path::Path;

use sqllogictest::Runner;
use sqllogictest::harness::{Arguments, Failed, Trial, run};

use crate::duckdb::DuckDb;

fn main() -> std::io::Result<()> {
    let mut trials = Vec::new();
    for entry in Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("sql").read_dir()? {
        let path = entry?.path();
        if let Some(topic) = path.file_name().and_then(|name| name.to_str()?.strip_suffix(".test")) {
            trials.push(Trial::test(topic.to_owned(), move || run_file(&path)));
        }
    }
    trials.sort_by(|a, b| a.name().cmp(b.name()));
    run(&Arguments::from_args(), trials).exit()
}

fn run_file(path: &Path) -> Result<(), Failed> {
    let folder = tempfile::tempdir()?;
    let mut runner = Runner::new(|| async { DuckDb::start(folder.path()) });
    // The crate's default ignores white space, which here is often the thing under test.
    runner.with_validator(|_, rows, expected| rows.iter().map(|row| row.join("\t")).eq(expected.iter().cloned()));
    // As in DuckDB's own tests, the letters after `query` only count the columns.
    runner.with_column_validator(|actual, expected| actual.len() == expected.len());
    Ok(runner.run_file(path)?)
}
