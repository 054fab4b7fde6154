//! `tsv_strict_convert`.

use std::collections::HashSet;

use super::{
    report::{Report, Rows, all_rows},
    session::Session,
};
use crate::{
    convert::{Conversion, ConvertOptions, FileSummary},
    error::Result,
    infer::Typing,
    options::{Options, must_be},
    tsv::ReadOptions,
    value::Value,
    write::WriteOptions,
};

impl Report for Conversion {
    const NAME: &str = "tsv_strict_convert";
    const DESCRIPTION: &str = "Converts tab-separated files to Parquet, and gives a summary row for each file written.";
    const EXAMPLE: &str = "FROM tsv_strict_convert('variants.tsv', 'variants.parquet', sort_key := ['chrom', 'pos'])";
    const POSITIONAL: &[&str] = &["path", "target"];
    const NAMED: &[&[&str]] = &[ReadOptions::OPTIONS, Typing::OPTIONS, WriteOptions::OPTIONS, ConvertOptions::OPTIONS];
    const COLUMNS: &[(&str, &str)] = &[
        ("file", "VARCHAR"),
        ("rows", "BIGINT"),
        ("columns", "BIGINT"),
        ("in_bytes", "BIGINT"),
        ("out_bytes", "BIGINT"),
        ("ratio", "DOUBLE"),
        ("notes", "VARCHAR[]"),
        ("rejects", "BIGINT"),
    ];

    fn new(session: &Session<'_>, options: &Options) -> Result<Self> {
        let conversion = Self {
            target: options.path("target")?.ok_or_else(|| must_be("target", "a path"))?,
            inputs: options.paths()?,
            read: ReadOptions::new(options)?,
            write: WriteOptions::new(options)?,
            options: ConvertOptions::new(options)?,
        };
        conversion.check(&session.host)?;
        Ok(conversion)
    }

    fn run(&self, session: &Session<'_>, progress: &dyn Fn(f64)) -> Result<Rows> {
        let summaries = self.run(&session.host, &session.resources()?, progress)?;
        let notation = session.notation();
        let mut seen = HashSet::new();
        let notes = summaries.iter().flat_map(|summary| &summary.notes);
        session.log_notes(notes.filter(|note| seen.insert(&note.message.text)), notation)?;
        let row = |summary: FileSummary| {
            vec![
                summary.file.into(),
                summary.rows.into(),
                summary.columns.into(),
                summary.in_bytes.into(),
                summary.out_bytes.into(),
                (summary.out_bytes as f64 / summary.in_bytes as f64).into(),
                Value::list(summary.notes.iter().map(|note| notation.message(&note.message))),
                summary.rejects.into(),
            ]
        };
        Ok(all_rows(summaries.into_iter().map(row)))
    }
}
