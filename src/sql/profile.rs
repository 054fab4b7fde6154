//! `tsv_strict_profile`.

use std::sync::Arc;

use duckdb_neo::{AsDuckDB, Result, ToValue, connection::Context, extension::Extension, types::List, value::Value};

use super::{
    host::DuckHost,
    options::Parameters,
    read,
    report::{self, Job},
    session,
};
use crate::{
    options::Options,
    profile::{self, Profile},
    sort,
    tsv::{Column, ReadOptions, Table},
};

pub fn register(extension: &Extension) -> Result<()> {
    report::register::<Profiling>(extension)
}

struct Profiling {
    paths: Vec<String>,
    options: ReadOptions,
    sort_key: Vec<String>,
}

#[derive(AsDuckDB)]
struct Offender {
    value: String,
    count: i64,
    file: String,
    line: i64,
}

impl Job for Profiling {
    const NAME: &str = "tsv_strict_profile";
    const DESCRIPTION: &str = "Says why each column of a tab-separated file has its type, and which cells to blame.";
    const EXAMPLE: &str = "SELECT column_name, column_type, reason FROM tsv_strict_profile('variants.tsv')";
    const PARAMETERS: Parameters = read::PARAMETERS;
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
    ];

    fn new(_: &Context, options: &Options) -> Result<Self> {
        Ok(Self {
            paths: options.paths()?,
            options: ReadOptions::new(options)?,
            sort_key: options.texts("sort_key")?.unwrap_or_default(),
        })
    }

    fn run(&self, context: &Context, progress: &dyn Fn(f64)) -> Result<Vec<Vec<Value>>> {
        let (host, resources) = (DuckHost::new(context)?, session::resources(context)?);
        let table = Arc::new(Table::survey(&host, &self.paths, self.options.clone(), &resources)?);
        let profiles = profile::profile(&host, &table, &resources, progress)?;
        let mut notes = vec![Vec::new(); profiles.len()];
        for note in table.notes().chain(&sort::resolve_key(&self.sort_key, &table.names()).1) {
            notes[note.column.unwrap_or(0)].push(note.message.to_string());
        }
        let rows = table.columns.iter().zip(profiles).zip(notes);
        rows.map(|((column, profile), notes)| row(context, column, profile, notes)).collect()
    }
}

fn row(context: &Context, column: &Column, profile: Profile, notes: Vec<String>) -> Result<Vec<Value>> {
    let offender =
        |profile::Offender { value, count, file, line, .. }| Offender { value, count: count.cast_signed(), file, line };
    Ok(vec![
        column.name.value(context)?,
        column.column_type.to_string().value(context)?,
        profile.value_count.cast_signed().value(context)?,
        profile.empty_count.cast_signed().value(context)?,
        profile.nearest_type.map(|nearest| nearest.to_string()).value(context)?,
        profile.offender_count.cast_signed().value(context)?,
        profile.offenders.into_iter().map(offender).map(Some).collect::<List<_>>().value(context)?,
        profile.reason.value(context)?,
        notes.into_iter().map(Some).collect::<List<_>>().value(context)?,
    ])
}
