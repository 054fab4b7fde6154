//! Which files a conversion will write, and the checks that need only their paths.

use std::{
    collections::HashMap,
    ops::Range,
    path::{Path, is_separator},
};

use super::{Conversion, data_set::DataSet, parquet_names, rejects};
use crate::{
    advice::{Advice, Message},
    error::{Error, Result},
    runtime::{Host, is_url},
    tsv::BadRowPolicy,
    write::{STANDARD_OUTPUT, check_replaceable},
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
            DataSet::check_target(host, target)?;
            Vec::new()
        } else if target.ends_with(is_separator) {
            let names = parquet_names(host, inputs).into_iter().enumerate();
            names.map(|(at, name)| OutputFile { inputs: at..at + 1, path: format!("{target}{name}") }).collect()
        } else if host.is_folder(target) {
            return Err(Error::Invalid(format!("{target} is a folder; for a file for each input, end it with a /")));
        } else {
            vec![OutputFile { inputs: 0..inputs.len(), path: target.clone() }]
        };
        if outputs.len() != 1 && self.write.csv_copy.is_some() {
            return Err(Message::about("csv_copy", "is for one file only, and the target is a folder").into());
        }
        self.check_clashes(host, inputs, &outputs)?;
        outputs.iter().try_for_each(|output| check_replaceable(host, &output.path))?;
        match &self.options.rejects {
            Some(path) => rejects::check_replaceable(host, path)?,
            None if self.read.bad_rows != BadRowPolicy::Refuse => {
                let message = Message::about("max_rejects", "needs a file for the rows that a conversion leaves out");
                return Err(message.advising([Advice::new("", "rejects", self.rejects_beside_target())]).into());
            }
            None => {}
        }
        Ok(outputs)
    }

    /// Outside a target folder, where readers would take it for a part, and with an ending that `*.tsv` does not match.
    fn rejects_beside_target(&self) -> String {
        let target = self.target.trim_end_matches(is_separator);
        let has_name = Path::new(target).file_name().is_some() && !is_url(target) && target != STANDARD_OUTPUT;
        if has_name { format!("{}.rejects.csv", target.trim_end_matches(".parquet")) } else { "rejects.csv".into() }
    }

    /// The files that are no Parquet, each with what to call it.
    pub(super) fn side_files(&self) -> impl Iterator<Item = (&str, &String)> {
        let rejects = self.options.rejects.iter().map(|path| ("the rejects", path));
        self.write.csv_copy.iter().map(|path| ("the CSV copy", path)).chain(rejects)
    }

    fn check_clashes(&self, host: &dyn Host, inputs: &[String], outputs: &[OutputFile]) -> Result<()> {
        let sources: HashMap<String, &String> = inputs.iter().map(|input| (host.identity(input), input)).collect();
        let mut contents: HashMap<String, &str> = HashMap::new();
        let first_input = |output: &OutputFile| inputs.get(output.inputs.start).map_or("", String::as_str);
        for (content, path) in outputs.iter().map(|output| (first_input(output), &output.path)).chain(self.side_files())
        {
            let identity = host.identity(path);
            if let Some(input) = sources.get(&identity) {
                return Err(Error::Invalid(format!("writing {path} would overwrite the input {input}")));
            }
            if let Some(other) = contents.insert(identity, content) {
                return Err(Error::Invalid(format!("{other} and {content} would both be written to {path}")));
            }
            self.check_may_overwrite(host, path)?;
        }
        Ok(())
    }

    pub(super) fn check_may_overwrite(&self, host: &dyn Host, path: &str) -> Result<()> {
        if self.options.overwrite || path == STANDARD_OUTPUT || !host.is_file(path).map_err(Error::io("find", path))? {
            return Ok(());
        }
        Err(Error::Invalid(format!("{path} exists already, and overwriting is turned off")))
    }
}
