//! What the user can say about a conversion, besides how to read and how to write.

use crate::{
    error::Result,
    options::{Options, must_be},
    tsv::is_named_compressed,
    write::is_named_parquet,
};

#[derive(Clone, Debug)]
pub struct ConvertOptions {
    pub partition_by: Vec<String>,
    pub verify: bool,
    pub overwrite: bool,
    pub rejects: Option<String>,
    pub keep_preamble: bool,
}

impl Default for ConvertOptions {
    fn default() -> Self {
        Self { partition_by: Vec::new(), verify: false, overwrite: true, rejects: None, keep_preamble: false }
    }
}

impl ConvertOptions {
    pub const OPTIONS: &[&str] = &["partition_by", "verify", "overwrite", "rejects", "keep_preamble"];

    pub fn new(given: &Options) -> Result<Self> {
        let rejects = given.path("rejects")?;
        if rejects.as_ref().is_some_and(|path| is_named_compressed(path) || is_named_parquet(path)) {
            return Err(must_be("rejects", "named as the plain text that it is, such as 'rejects.csv'"));
        }
        Ok(Self {
            partition_by: given.texts("partition_by")?.unwrap_or_default(),
            verify: given.flag("verify")?.unwrap_or(false),
            overwrite: given.flag("overwrite")?.unwrap_or(true),
            rejects,
            keep_preamble: given.flag("keep_preamble")?.unwrap_or(false),
        })
    }
}
