//! Which files a conversion will write, and the checks that need only their paths.

use std::{
    ops::Range,
    path::{Path, is_separator},
};

use super::{Conversion, data_set::DataSet, parquet_names, rejects};
use crate::{
    advice::{Advice, Message},
    error::{Error, Result},
    runtime::{Host, is_url},
    tsv::BadRowPolicy,
    write::{Content, Inputs, STANDARD_OUTPUT, check_outputs},
};

/// A Parquet file, and the inputs that go to it.
pub struct OutputFile {
    pub inputs: Range<usize>,
    pub path: String,
}

impl Conversion {
    /// Empty for partitions, whose paths depend on the rows.
    pub(super) fn outputs(&self, host: &dyn Host, inputs: &[String]) -> Result<Vec<OutputFile>> {
        let target = &self.target;
        let outputs = if !self.options.partition_by.is_empty() {
            DataSet::check_target(host, &host.once_made(target))?;
            Vec::new()
        } else if target.ends_with(is_separator) {
            let names = parquet_names(host, inputs).into_iter().enumerate();
            names.map(|(at, name)| OutputFile { inputs: at..at + 1, path: format!("{target}{name}") }).collect()
        } else if host.is_folder(&host.once_made(target)) {
            return Err(Error::Invalid(format!("{target} is a folder; for a file for each input, end it with a /")));
        } else {
            vec![OutputFile { inputs: 0..inputs.len(), path: target.clone() }]
        };
        if outputs.len() != 1 && self.write.csv_copy.is_some() {
            return Err(Message::about("csv_copy", "is for one file only, and the target is a folder").into());
        }
        let first_input = |output: &OutputFile| inputs.get(output.inputs.start).map_or("", String::as_str);
        let files = outputs.iter().map(|output| (Content::Parquet(first_input(output)), output.path.as_str()));
        self.check_outputs(host, inputs.iter().map(String::as_str).collect(), files)?;
        if self.options.rejects.is_none() && self.read.bad_rows != BadRowPolicy::Refuse {
            let message = Message::about("max_rejects", "needs a file for the rows that a conversion leaves out");
            return Err(message.advising([Advice::new("", "rejects", self.rejects_beside_target())]).into());
        }
        Ok(outputs)
    }

    /// Outside a target folder, where readers would take it for a part, and with an ending that `*.tsv` does not match.
    fn rejects_beside_target(&self) -> String {
        let target = self.target.trim_end_matches(is_separator);
        let has_name = Path::new(target).file_name().is_some() && !is_url(target) && target != STANDARD_OUTPUT;
        if has_name { format!("{}.rejects.csv", target.trim_end_matches(".parquet")) } else { "rejects.csv".into() }
    }

    /// The files that are no Parquet.
    pub(super) fn side_files(&self) -> impl Iterator<Item = (Content<'_>, &str)> {
        let rejects = self.options.rejects.as_deref().map(|path| (Content::Rejects(&rejects::COLUMNS), path));
        self.write.csv_copy.as_deref().map(|path| (Content::CsvCopy, path)).into_iter().chain(rejects)
    }

    /// Checks these Parquet files together with the side files.
    pub(super) fn check_outputs<'a>(
        &'a self,
        host: &dyn Host,
        tables: Vec<&str>,
        parquet_files: impl Iterator<Item = (Content<'a>, &'a str)>,
    ) -> Result<()> {
        let outputs: Vec<_> = parquet_files.chain(self.side_files()).collect();
        let inputs = Inputs { tables, schemas: Vec::from_iter(self.read.schema_file()) };
        check_outputs(host, &inputs, outputs.iter().copied())?;
        outputs.iter().try_for_each(|(_, path)| self.check_may_overwrite(host, path))
    }

    pub(super) fn check_may_overwrite(&self, host: &dyn Host, path: &str) -> Result<()> {
        let exists = || host.is_file(&host.once_made(path)).map_err(Error::io("find", path));
        if self.options.overwrite || path == STANDARD_OUTPUT || !exists()? {
            return Ok(());
        }
        Err(Error::Invalid(format!("{path} exists already, and overwriting is turned off")))
    }
}
