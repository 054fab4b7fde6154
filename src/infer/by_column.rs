//! An option that has one value for all columns, or a struct with a value for each.

use crate::{error::Result, options::Options, value::Value};

#[derive(Clone, Debug, PartialEq)]
pub enum ByColumn<T> {
    Everywhere(T),
    PerColumn(Vec<(String, T)>),
}

impl<T> Default for ByColumn<T> {
    fn default() -> Self {
        Self::PerColumn(Vec::new())
    }
}

impl<T> ByColumn<T> {
    pub fn new(given: &Options, option: &str, parse: impl Fn(&Value) -> Result<T>) -> Result<Self> {
        match given.get(option) {
            None => Ok(Self::default()),
            Some(Value::Struct(entries)) => {
                let entries = entries.iter().map(|(column, value)| Ok((column.clone(), parse(value)?)));
                entries.collect::<Result<_>>().map(Self::PerColumn)
            }
            Some(value) => parse(value).map(Self::Everywhere),
        }
    }

    pub fn is_given(&self) -> bool {
        self.entries().next().is_some()
    }

    pub fn names_columns(&self) -> bool {
        matches!(self, Self::PerColumn(entries) if !entries.is_empty())
    }

    /// Each value with its key, or with `None` if it is for all columns.
    pub fn entries(&self) -> impl Iterator<Item = (Option<&str>, &T)> {
        let (everywhere, per_column) = match self {
            Self::Everywhere(value) => (Some((None, value)), &[][..]),
            Self::PerColumn(entries) => (None, entries.as_slice()),
        };
        everywhere.into_iter().chain(keyed(per_column))
    }
}

pub fn keyed<T>(entries: &[(String, T)]) -> impl Iterator<Item = (Option<&str>, &T)> {
    entries.iter().map(|(key, value)| (Some(key.as_str()), value))
}
