//! Finds the columns that options name.

use std::collections::HashMap;

use crate::{
    advice::Message,
    error::Error,
    wording::{literal, shown},
};

/// Ignores case, as DuckDB does.
pub struct Lookup(HashMap<String, usize>);

impl Lookup {
    pub fn new(names: &[String]) -> Self {
        // Names that are spelled exactly come last, and so win over those that differ in case.
        let folded = names.iter().map(|name| name.to_lowercase()).zip(0..);
        Self(folded.chain(names.iter().cloned().zip(0..)).collect())
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        self.0.get(name).or_else(|| self.0.get(&name.to_lowercase())).copied()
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
