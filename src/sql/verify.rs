//! `tsv_strict_verify`.

use std::sync::Arc;

use super::{
    report::{Report, Rows, all_rows},
    session::Session,
};
use crate::{
    error::Result,
    infer::Typing,
    options::{Options, must_be},
    tsv::{ReadOptions, Table},
    verify::{Finding, verify},
};

pub struct Verification {
    inputs: Vec<String>,
    parquet: Vec<String>,
    read: ReadOptions,
}

impl Report for Verification {
    const NAME: &str = "tsv_strict_verify";
    const DESCRIPTION: &str = "Compares tab-separated files with Parquet, cell by cell and in any order of rows.";
    const EXAMPLE: &str = "FROM tsv_strict_verify('variants.tsv', 'variants.parquet')";
    const POSITIONAL: &[&str] = &["path", "parquet"];
    const NAMED: &[&[&str]] = &[ReadOptions::OPTIONS, Typing::OPTIONS];
    const COLUMNS: &[(&str, &str)] = &[
        ("column_name", "VARCHAR"),
        ("finding", "VARCHAR"),
        ("count", "BIGINT"),
        ("ok", "BOOLEAN"),
        ("example", "VARCHAR"),
    ];

    fn new(_: &Session<'_>, options: &Options) -> Result<Self> {
        let parquet = options.texts("parquet")?.filter(|paths| !paths.is_empty());
        Ok(Self {
            inputs: options.paths()?,
            parquet: parquet.ok_or_else(|| must_be("parquet", "a file, a folder, a glob or a list of them"))?,
            read: ReadOptions::new(options)?,
        })
    }

    fn run(&self, session: &Session<'_>, progress: &dyn Fn(f64)) -> Result<Rows> {
        let resources = session.resources()?;
        let table = Arc::new(Table::survey(&session.host, &self.inputs, self.read.clone(), &resources)?);
        session.log_notes(table.notes(), session.notation())?;
        let findings = verify(&session.host, &table, &self.parquet, &resources, progress)?;
        let row = |Finding { column, outcome, count, example }| {
            vec![column.into(), outcome.name().into(), count.into(), outcome.is_ok().into(), example.into()]
        };
        Ok(all_rows(findings.into_iter().map(row)))
    }
}
