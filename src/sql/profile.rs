//! `tsv_strict_profile`.

use std::sync::Arc;

use super::{
    read,
    report::{Report, Row, Rows, all_rows},
    session::Session,
};
use crate::{
    advice::Notation,
    error::Result,
    options::Options,
    profile::{self, Offender, Profile, TableProfile},
    sort,
    tsv::{Column, ReadOptions, Table},
    value::Value,
};

pub struct Profiling {
    given: Options,
    paths: Vec<String>,
    options: ReadOptions,
    sort_key: Vec<String>,
}

impl Report for Profiling {
    const NAME: &str = "tsv_strict_profile";
    const DESCRIPTION: &str = "Says why each column of a tab-separated file has its type, and which cells to blame.";
    const EXAMPLE: &str = "SELECT column_name, column_type, reason FROM tsv_strict_profile('variants.tsv')";
    const POSITIONAL: &[&str] = &["path"];
    const NAMED: &[&[&str]] = read::OPTIONS;
    const COLUMNS: &[(&str, &str)] = &[
        ("column_name", "VARCHAR"),
        ("column_type", "VARCHAR"),
        ("value_count", "BIGINT"),
        ("empty_count", "BIGINT"),
        ("nearest_type", "VARCHAR"),
        ("offender_count", "BIGINT"),
        ("offenders", "STRUCT(value VARCHAR, count BIGINT, file VARCHAR, line BIGINT)[]"),
        ("reason", "VARCHAR"),
        ("notes", "VARCHAR[]"),
        ("has_problem", "BOOLEAN"),
        ("suggested_options", "VARCHAR"),
    ];

    fn new(_: &Session<'_>, options: &Options) -> Result<Self> {
        Ok(Self {
            given: options.clone(),
            paths: options.paths()?,
            options: ReadOptions::new(options)?,
            sort_key: options.texts("sort_key")?.unwrap_or_default(),
        })
    }

    fn run(&self, session: &Session<'_>, progress: &dyn Fn(f64)) -> Result<Rows> {
        let resources = session.resources()?;
        let notation = session.notation();
        let table = Arc::new(Table::survey(&session.host, &self.paths, self.options.clone(), &resources)?);
        let TableProfile { columns: profiles, safe_options } =
            profile::profile(&session.host, &table, &resources, progress)?;
        let mut notes = vec![Vec::new(); profiles.len()];
        for note in table.notes().chain(&sort::resolve_key(&self.sort_key, &table.names())?.1) {
            notes[note.column.unwrap_or(0)].push(notation.message(&note.message));
        }
        // Only the first row has it, as a wide table would otherwise repeat a long list thousands of times.
        let mut suggested = Some(notation.options(&self.given_with(safe_options)));
        let rows = table.columns.iter().zip(profiles).zip(notes);
        let rows = rows.map(|((column, profile), notes)| row(column, profile, notes, suggested.take(), notation));
        Ok(all_rows(rows))
    }
}

impl Profiling {
    /// The options of this call, with `advised` in the place of those that it names.
    fn given_with(&self, advised: Vec<(&'static str, Value)>) -> Vec<(&'static str, Value)> {
        let names = Self::NAMED.concat().into_iter().filter(|name| advised.iter().all(|(other, _)| other != name));
        let kept: Vec<_> = names.filter_map(|name| Some((name, self.given.get(name)?.clone()))).collect();
        [kept, advised].concat()
    }
}

fn row(column: &Column, profile: Profile, notes: Vec<String>, suggested: Option<String>, notation: Notation) -> Row {
    let offender = |Offender { value, count, file, line, .. }| {
        Value::of_entries([
            ("value", value.into()),
            ("count", count.into()),
            ("file", file.into()),
            ("line", Value::Integer(line)),
        ])
    };
    vec![
        column.name.as_str().into(),
        column.column_type.to_string().into(),
        profile.value_count.into(),
        profile.empty_count.into(),
        profile.nearest_type.map(|nearest| nearest.to_string()).into(),
        profile.offender_count.into(),
        Value::list(profile.offenders.into_iter().map(offender)),
        notation.message(&profile.reason).into(),
        Value::list(notes),
        profile.has_problem.into(),
        suggested.into(),
    ]
}
