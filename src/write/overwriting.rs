//! Which files a statement may write over. `COPY` and the conversion both ask here.

use std::{
    collections::HashMap,
    io::{self, Read},
};

use super::{STANDARD_OUTPUT, footer::MAGIC, is_named_parquet};
use crate::{
    advice::Message,
    error::{Error, Result},
    runtime::Host,
};

/// What is to be written to a file.
#[derive(Clone, Copy)]
pub enum Content<'a> {
    /// With what to call it in an error.
    Parquet(&'a str),
    CsvCopy,
    /// With the names in its header.
    Rejects(&'a [&'a str]),
}

/// The files that a statement reads.
#[derive(Default)]
pub struct Inputs<'a> {
    pub tables: Vec<&'a str>,
    /// Those of `schema_of`. Parquet may replace one, as a feed's next file replaces the last.
    pub schemas: Vec<&'a str>,
}

/// Fails if an output would replace an input, another output, or a file that it was surely not meant to.
pub fn check_outputs<'a>(
    host: &dyn Host,
    inputs: &Inputs<'_>,
    outputs: impl IntoIterator<Item = (Content<'a>, &'a str)>,
) -> Result<()> {
    let [tables, schemas] = [&inputs.tables, &inputs.schemas]
        .map(|paths| paths.iter().map(|&path| (host.identity(path), path)).collect::<HashMap<_, _>>());
    let mut written = HashMap::new();
    for (content, path) in outputs {
        let identity = host.identity(path);
        let schema = schemas.get(&identity).filter(|_| !matches!(content, Content::Parquet(_)));
        if let Some(input) = tables.get(&identity).or(schema) {
            return Err(Error::Invalid(format!("writing {path} would overwrite the input {input}")));
        }
        if let Some(other) = written.insert(identity, content.name()) {
            return Err(Error::Invalid(format!("{other} and {} would both be written to {path}", content.name())));
        }
        content.check_may_replace(host, &host.once_made(path))?;
    }
    Ok(())
}

impl<'a> Content<'a> {
    fn name(self) -> &'a str {
        match self {
            Self::Parquet(name) => name,
            Self::CsvCopy => "the CSV copy",
            Self::Rejects(_) => "the rejects",
        }
    }

    /// Refuses a local file of another kind, such as the last of `*.tsv` where the output was forgotten.
    pub(super) fn check_may_replace(self, host: &dyn Host, path: &str) -> Result<()> {
        if !self.would_replace_other_kind(host, path).map_err(Error::io("check the target", path))? {
            return Ok(());
        }
        let refusal = |option, what| Message::about(option, format!("would replace {path}, {what}; name another file"));
        Err(match self {
            Self::Parquet(_) => Error::Invalid(format!(
                "the target {path} exists and is not Parquet, so it is not replaced; name another target"
            )),
            Self::CsvCopy => refusal("csv_copy", "which is Parquet").into(),
            Self::Rejects(_) => refusal("rejects", "which holds something else").into(),
        })
    }

    fn would_replace_other_kind(self, host: &dyn Host, path: &str) -> io::Result<bool> {
        let size = host.metadata(path)?.filter(|found| found.is_file()).map_or(0, |found| found.len());
        if size == 0 || path == STANDARD_OUTPUT {
            return Ok(false);
        }
        let read = |offset: u64, len: usize| {
            let mut found = Vec::new();
            host.open(path, offset)?.bytes.take(len as u64).read_to_end(&mut found).map(|_| found)
        };
        let is_parquet = || -> io::Result<bool> {
            let has_magic = |offset| read(offset, MAGIC.len()).map(|found| found == MAGIC);
            // Both ends, since PAR1 is also a gene.
            Ok(is_named_parquet(&host.follow_links(path)?)
                || has_magic(0)? && has_magic(size.saturating_sub(MAGIC.len() as u64))?)
        };
        Ok(match self {
            Self::Parquet(_) => !is_parquet()?,
            Self::CsvCopy => is_parquet()?,
            Self::Rejects(names) => {
                let header = names.join(",");
                String::from_utf8_lossy(&read(0, header.len())?).replace('\t', ",") != header
            }
        })
    }
}
