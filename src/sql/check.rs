//! `tsv_strict_check`.

use std::sync::Arc;

use super::{
    report::{Report, Row, RowSource},
    session::Session,
};
use crate::{
    error::Result,
    infer::Typing,
    options::Options,
    tsv::{BadRowPolicy, BadRows, ReadOptions, RowFault, Table},
    wording::shortened,
};

/// A row may be 256 MiB, and comes once for each of its faults.
const MAX_TEXT_BYTES: usize = 64 << 10;

pub struct Check {
    paths: Vec<String>,
    options: ReadOptions,
}

impl Report for Check {
    type Rows = Faults;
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

    fn run(&self, session: &Session<'_>, _: &dyn Fn(f64)) -> Result<Faults> {
        let resources = session.resources()?;
        let table = Arc::new(Table::survey(&session.host, &self.paths, self.options.clone(), &resources)?);
        Ok(Faults { bad_rows: BadRows::new(&table, &resources), place: Row::new(), of_row: Vec::new().into_iter() })
    }
}

pub struct Faults {
    bad_rows: BadRows,
    /// The file, the line and the text of the row whose faults are being given.
    place: Row,
    of_row: std::vec::IntoIter<RowFault>,
}

impl RowSource for Faults {
    fn next_row(&mut self, session: &Session<'_>, _: &dyn Fn(f64)) -> Result<Option<Row>> {
        loop {
            if let (Some(fault), [file, line, text]) = (self.of_row.next(), &self.place[..]) {
                let message = session.notation().message(&fault.message);
                return Ok(Some(vec![
                    file.clone(),
                    line.clone(),
                    fault.column.into(),
                    fault.kind.name().into(),
                    text.clone(),
                    message.into(),
                ]));
            }
            let Some(row) = self.bad_rows.next(&session.host)? else { return Ok(None) };
            self.place = vec![row.file.into(), row.line.into(), shortened(&row.text, MAX_TEXT_BYTES).into()];
            self.of_row = row.faults.into_iter();
        }
    }
}
