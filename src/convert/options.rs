//! What the user can say about a conversion, besides how to read and how to write.

use crate::{error::Result, options::Options};

#[derive(Clone, Debug)]
pub struct ConvertOptions {
    pub partition_by: Vec<String>,
    pub verify: bool,
    pub overwrite: bool,
}

impl Default for ConvertOptions {
    fn default() -> Self {
        Self { partition_by: Vec::new(), verify: false, overwrite: true }
    }
}

impl ConvertOptions {
    pub const OPTIONS: &[&str] = &["partition_by", "verify", "overwrite"];

    pub fn new(given: &Options) -> Result<Self> {
        Ok(Self {
            partition_by: given.texts("partition_by")?.unwrap_or_default(),
            verify: given.flag("verify")?.unwrap_or(false),
            overwrite: given.flag("overwrite")?.unwrap_or(true),
        })
    }
}
