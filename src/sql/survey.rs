//! `tsv_strict_survey`: the first pass alone, over some files of a table whose others are typed elsewhere.

use super::{
    common_type,
    report::{Report, Rows, all_rows},
    session::Session,
};
use crate::{
    error::Result,
    infer::Typing,
    options::Options,
    tsv::{Column, ReadOptions, Table},
    value::Value,
};

pub struct PartSurvey {
    paths: Vec<String>,
    options: ReadOptions,
}

impl Report for PartSurvey {
    const NAME: &str = "tsv_strict_survey";
    const DESCRIPTION: &str = "Types one part of a larger table, and gives each column's vote on the common type.";
    const EXAMPLE: &str = "SELECT unnest(columns, recursive := true) FROM tsv_strict_survey('variants.tsv')";
    const POSITIONAL: &[&str] = &["path"];
    const NAMED: &[&[&str]] = &[ReadOptions::OPTIONS, Typing::OPTIONS];
    const COLUMNS: &[(&str, &str)] = &[
        ("columns", "STRUCT(name VARCHAR, type VARCHAR, vote VARCHAR, origin VARCHAR)[]"),
        ("bad_rows", "BIGINT"),
        ("notes", "VARCHAR[]"),
    ];

    fn new(_: &Session<'_>, given: &Options) -> Result<Self> {
        Ok(Self { paths: given.paths()?, options: ReadOptions { is_part: true, ..ReadOptions::new(given)? } })
    }

    fn run(&self, session: &Session<'_>, _: &dyn Fn(f64)) -> Result<Rows> {
        let table = Table::survey(&session.host, &self.paths, self.options.clone(), &session.resources()?)?;
        let notation = session.notation();
        let row = vec![
            Value::list(table.columns.iter().map(described)),
            table.bad_rows(0..table.inputs().count()).into(),
            Value::list(table.notes().map(|note| notation.message(&note.message))),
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
