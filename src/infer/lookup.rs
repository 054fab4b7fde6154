//! Finds the columns that options name.

use std::{borrow::Cow, collections::HashMap, sync::OnceLock};

use crate::{
    advice::Message,
    error::Error,
    wording::{literal, shown},
};

/// Ignores case, as DuckDB does. The index is built on first use, as most calls name no column of a wide table.
pub struct Lookup<'a> {
    names: Cow<'a, [String]>,
    columns: OnceLock<HashMap<String, usize>>,
}

impl<'a> Lookup<'a> {
    pub fn new(names: impl Into<Cow<'a, [String]>>) -> Self {
        Self { names: names.into(), columns: OnceLock::new() }
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        let columns = self.columns.get_or_init(|| {
            // Names that are spelled exactly come last, and so win over those that differ in case.
            let folded = self.names.iter().map(|name| name.to_lowercase()).zip(0..);
            folded.chain(self.names.iter().cloned().zip(0..)).collect()
        });
        columns.get(name).or_else(|| columns.get(&name.to_lowercase())).copied()
    }
}

pub fn unknown_column(option: &str, name: &str, names: &[String]) -> Error {
    let known: Vec<String> = names.iter().take(10).map(shown).collect();
    let more = if names.len() > known.len() { ", …" } else { "" };
    let name = literal(name);
    let known = known.join(", ");
    Message::about(option, format!("names the column {name}, which the table lacks; its columns are {known}{more}"))
        .into()
}
