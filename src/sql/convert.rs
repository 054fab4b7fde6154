//! `tsv_strict_convert`.

use duckdb_neo::{Error, Result, ToValue, connection::Context, extension::Extension, types::List, value::Value};

use super::{
    host::DuckHost,
    options::Parameters,
    report::{self, Job},
    session,
};
use crate::{
    convert::{Conversion, Summary},
    infer::Typing,
    options::Options,
    tsv::ReadOptions,
    write::WriteOptions,
};

pub fn register(extension: &Extension) -> Result<()> {
    report::register::<Conversion>(extension)
}

impl Job for Conversion {
    const NAME: &str = "tsv_strict_convert";
    const DESCRIPTION: &str = "Converts tab-separated files to Parquet, and gives a summary row for each file written.";
    const EXAMPLE: &str = "FROM tsv_strict_convert('variants.tsv', 'variants.parquet', sort_key := ['chrom', 'pos'])";
    const PARAMETERS: Parameters = Parameters {
        positional: &["path", "target"],
        named: &[ReadOptions::OPTIONS, Typing::OPTIONS, WriteOptions::OPTIONS],
    };
    const COLUMNS: &[(&str, &str)] = &[
        ("file", "VARCHAR"),
        ("rows", "BIGINT"),
        ("columns", "BIGINT"),
        ("in_bytes", "BIGINT"),
        ("out_bytes", "BIGINT"),
        ("ratio", "DOUBLE"),
        ("notes", "VARCHAR[]"),
    ];

    fn new(context: &Context, options: &Options) -> Result<Self> {
        let target = options.path("target")?.ok_or_else(|| Error::invalid_input("target must be a path"))?;
        let conversion = Self {
            inputs: options.paths()?,
            target,
            read: ReadOptions::new(options)?,
            write: WriteOptions::new(options)?,
        };
        conversion.check(&DuckHost::new(context)?)?;
        Ok(conversion)
    }

    fn run(&self, context: &Context, progress: &dyn Fn(f64)) -> Result<Vec<Vec<Value>>> {
        let summaries = self.run(&DuckHost::new(context)?, &session::resources(context)?, progress)?;
        let mut seen = std::collections::HashSet::new();
        let notes = summaries.iter().flat_map(|summary| &summary.notes);
        session::log_notes(context, notes.filter(|note| seen.insert(&note.message.text)))?;
        let row = |summary: Summary| {
            let notes: List<String> = summary.notes.into_iter().map(|note| Some(note.message.to_string())).collect();
            Ok(vec![
                summary.file.value(context)?,
                summary.rows.cast_signed().value(context)?,
                (summary.columns as i64).value(context)?,
                summary.in_bytes.cast_signed().value(context)?,
                summary.out_bytes.cast_signed().value(context)?,
                (summary.out_bytes as f64 / summary.in_bytes as f64).value(context)?,
                notes.value(context)?,
            ])
        };
        summaries.into_iter().map(row).collect()
    }
}
