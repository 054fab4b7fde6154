//! `tsv_strict_check`.

use std::sync::Arc;

use super::{
    report::{Report, Rows},
    session::Session,
};
use crate::{
    error::Result,
    infer::Typing,
    options::Options,
    tsv::{BadRowPolicy, BadRows, ReadOptions, RowFault, Table},
    value::Value,
    wording::shortened,
};

/// A row may be 256 MiB, and comes once for each of its faults.
const MAX_TEXT_BYTES: usize = 64 << 10;

pub struct Check {
    paths: Vec<String>,
    options: ReadOptions,
}

impl Report for Check {
    const NAME: &str = "tsv_strict_check";
    const DESCRIPTION: &str = "Lists every bad row of tab-separated files, and every difference from a schema.";
    const EXAMPLE: &str = "FROM tsv_strict_check('variants.tsv', types := {'depth': 'INTEGER'})";
    const POSITIONAL: &[&str] = &["path"];
    const NAMED: &[&[&str]] = super::read::OPTIONS;
    const COLUMNS: &[(&str, &str)] = &[
        ("file", "VARCHAR"),
        ("line", "BIGINT"),
        ("column_name", "VARCHAR"),
        ("kind", "VARCHAR"),
        ("text", "VARCHAR"),
        ("message", "VARCHAR"),
    ];

    fn new(_: &Session<'_>, given: &Options) -> Result<Self> {
        let options = ReadOptions::new(given)?;
        // No inferred type can make a fault.
        let typing = Typing { infer: false, ..options.typing.clone() };
        Ok(Self { paths: given.paths()?, options: ReadOptions { bad_rows: BadRowPolicy::List, typing, ..options } })
    }

    fn run(&self, session: &Session<'_>, _: &dyn Fn(f64)) -> Result<Rows> {
        let resources = session.resources()?;
        let table = Arc::new(Table::survey(&session.host, &self.paths, self.options.clone(), &resources)?);
        let mut bad_rows = BadRows::new(&table, &resources);
        // Of the bad row whose faults are being given.
        let [mut file, mut line, mut text] = [const { Value::Null }; 3];
        let mut faults = Vec::<RowFault>::new().into_iter();
        Ok(Box::new(move |session| {
            loop {
                if let Some(RowFault { column, kind, message }) = faults.next() {
                    let message = session.notation().message(&message).into();
                    return Ok(Some(vec![
                        file.clone(),
                        line.clone(),
                        column.into(),
                        kind.name().into(),
                        text.clone(),
                        message,
                    ]));
                }
                let Some(row) = bad_rows.next(&session.host)? else { return Ok(None) };
                file = row.file.into();
                line = row.line.into();
                text = shortened(&row.text, MAX_TEXT_BYTES).into();
                faults = row.faults.into_iter();
            }
        }))
    }
}
