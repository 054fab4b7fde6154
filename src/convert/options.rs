//! What the user can say about a conversion, besides how to read and how to write.

use crate::{error::Result, options::Options, write::text_path};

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
        Ok(Self {
            partition_by: given.texts("partition_by")?.unwrap_or_default(),
            verify: given.flag("verify")?.unwrap_or(false),
            overwrite: given.flag("overwrite")?.unwrap_or(true),
            rejects: text_path(given, "rejects")?,
            keep_preamble: given.flag("keep_preamble")?.unwrap_or(false),
        })
    }
}
