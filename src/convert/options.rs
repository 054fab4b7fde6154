//! What the user can say about a conversion, besides how to read and how to write.

use crate::{error::Result, options::Options};

#[derive(Clone, Debug)]
pub struct ConvertOptions {
    pub overwrite: bool,
}

impl Default for ConvertOptions {
    fn default() -> Self {
        Self { overwrite: true }
    }
}

impl ConvertOptions {
    pub const OPTIONS: &[&str] = &["overwrite"];

    pub fn new(given: &Options) -> Result<Self> {
        Ok(Self { overwrite: given.flag("overwrite")?.unwrap_or(true) })
    }
}
