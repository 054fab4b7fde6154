//! `tsv_strict_files`.

use super::{
    report::{Report, Rows, all_rows},
    session::Session,
};
use crate::{convert::parquet_names, error::Result, options::Options, tsv};

pub struct Listing(Vec<String>);

impl Report for Listing {
    const NAME: &str = "tsv_strict_files";
    const DESCRIPTION: &str = "Lists the files that a path names, and the name that each gets in a target folder.";
    const EXAMPLE: &str = "FROM tsv_strict_files('*.tsv')";
    const POSITIONAL: &[&str] = &["path"];
    const NAMED: &[&[&str]] = &[];
    const COLUMNS: &[(&str, &str)] = &[("file", "VARCHAR"), ("parquet_name", "VARCHAR")];

    fn new(_: &Session<'_>, options: &Options) -> Result<Self> {
        options.paths().map(Self)
    }

    fn run(&self, session: &Session<'_>, _: &dyn Fn(f64)) -> Result<Rows> {
        let files = tsv::expand(&session.host, &self.0)?;
        let names = parquet_names(&session.host, &files);
        Ok(all_rows(files.into_iter().zip(names).map(|(file, name)| vec![file.into(), name.into()])))
    }
}
