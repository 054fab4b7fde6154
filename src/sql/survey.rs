//! `tsv_strict_survey`: the first pass alone, over a table or over the part of it that one worker has.

use super::{
    common_type,
    report::{Report, Rows, all_rows},
    session::Session,
};
use crate::{
    error::Result,
    infer::Typing,
    options::Options,
    sort,
    tsv::{Column, ReadOptions, Table},
    value::Value,
};

pub struct Surveying {
    paths: Vec<String>,
    options: ReadOptions,
    sort_key: Vec<String>,
}

impl Report for Surveying {
    const NAME: &str = "tsv_strict_survey";
    const DESCRIPTION: &str = "Types one part of a larger table, and gives each column's vote on the common type.";
    const EXAMPLE: &str = "SELECT unnest(columns, recursive := true) FROM tsv_strict_survey('variants.tsv')";
    const POSITIONAL: &[&str] = &["path"];
    const NAMED: &[&[&str]] = &[ReadOptions::OPTIONS, Typing::OPTIONS, &["sort_key", "is_part"]];
    const COLUMNS: &[(&str, &str)] = &[
        ("columns", "STRUCT(name VARCHAR, type VARCHAR, vote VARCHAR, origin VARCHAR)[]"),
        ("bad_rows", "BIGINT"),
        ("notes", "VARCHAR[]"),
        ("header", "VARCHAR[]"),
    ];

    fn new(_: &Session<'_>, given: &Options) -> Result<Self> {
        let is_part = given.flag("is_part")?.unwrap_or(true);
        // Only a whole table is sure to have the columns of the key.
        let sort_key = given.texts("sort_key")?.filter(|_| !is_part).unwrap_or_default();
        Ok(Self { paths: given.paths()?, options: ReadOptions { is_part, ..ReadOptions::new(given)? }, sort_key })
    }

    fn run(&self, session: &Session<'_>, _: &dyn Fn(f64)) -> Result<Rows> {
        let table = Table::survey(&session.host, &self.paths, self.options.clone(), &session.resources()?)?;
        let notation = session.notation();
        let (_, sort_notes) = sort::resolve_key(&self.sort_key, &table.names())?;
        let notes = || table.notes().chain(&sort_notes);
        session.log_notes(notes(), notation)?;
        let row = vec![
            Value::list(table.columns.iter().map(described)),
            table.bad_rows(0..table.inputs().count()).into(),
            Value::list(notes().map(|note| notation.message(&note.message))),
            Value::list(table.written_header().to_vec()),
        ];
        Ok(all_rows([row]))
    }
}

fn described(column: &Column) -> Value {
    Value::of_entries([
        ("name", Value::from(column.name.as_str())),
        ("type", column.column_type.to_string().into()),
        ("vote", common_type::vote(column.kinds).into()),
        ("origin", column.origin_name().into()),
    ])
}
