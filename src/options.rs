//! The options that a user gave, and the checks on their form.
//!
//! The reader, the typing rule and the writer each list and parse their own, in an `options.rs` of their own.

use std::collections::BTreeMap;

use crate::{
    advice::Message,
    error::{Error, Result},
    value::Value,
    wording::shown,
};

/// NULL stands for the default, and so is left out.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Options(BTreeMap<String, Value>);

/// The error for an option whose value breaks `rule`.
pub fn must_be(name: &str, rule: &str) -> Error {
    Message::about(name, format!("must be {rule}")).into()
}

impl<Name: AsRef<str>> FromIterator<(Name, Value)> for Options {
    fn from_iter<I: IntoIterator<Item = (Name, Value)>>(given: I) -> Self {
        let given = given.into_iter().filter(|(_, value)| *value != Value::Null);
        Self(given.map(|(name, value)| (name.as_ref().to_ascii_lowercase(), value)).collect())
    }
}

impl Options {
    pub fn get(&self, name: &str) -> Option<&Value> {
        self.0.get(name)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value))
    }

    /// The inputs, which every function takes first.
    pub fn paths(&self) -> Result<Vec<String>> {
        let paths = self.texts("path")?.filter(|paths| !paths.is_empty());
        paths.ok_or_else(|| must_be("path", "a file, a glob or a list of them"))
    }

    pub fn path(&self, name: &str) -> Result<Option<String>> {
        match self.get(name) {
            None | Some(Value::Text(_)) => self.parsed(name, "a path", |path| (!path.is_empty()).then(|| path.into())),
            Some(_) => Err(must_be(name, "a path")),
        }
    }

    pub fn flag(&self, name: &str) -> Result<Option<bool>> {
        self.parsed(name, "true or false", |text| match text.to_ascii_lowercase().as_str() {
            "true" | "1" => Some(true),
            "false" | "0" => Some(false),
            _ => None,
        })
    }

    pub fn count(&self, name: &str) -> Result<Option<u64>> {
        self.parsed(name, "a whole number from 0 up", |text| text.parse().ok())
    }

    pub fn text(&self, name: &str) -> Option<String> {
        self.get(name).map(Value::to_text)
    }

    /// `rule` says in words what `parse` takes.
    pub fn parsed<T>(&self, name: &str, rule: &str, parse: impl Fn(&str) -> Option<T>) -> Result<Option<T>> {
        self.get(name).map(|value| parsed_in(name, value, rule, parse)).transpose()
    }

    /// One string or a list.
    pub fn texts(&self, name: &str) -> Result<Option<Vec<String>>> {
        self.get(name).map(|value| texts_in(name, value)).transpose()
    }

    /// A struct of single values, like `example`.
    pub fn text_entries(&self, name: &str, example: &str) -> Result<Vec<(String, String)>> {
        let entry = |(key, value): &(String, Value)| match value {
            Value::Null | Value::List(_) | Value::Struct(_) => None,
            value => Some((key.clone(), value.to_text())),
        };
        let entries = match self.get(name) {
            None => Some(Vec::new()),
            Some(Value::Struct(entries)) => entries.iter().map(entry).collect(),
            Some(_) => None,
        };
        entries.ok_or_else(|| must_be(name, &format!("like {example}")))
    }
}

/// One value, as all or part of the option `name`. `rule` says in words what `parse` takes.
pub fn parsed_in<T>(name: &str, value: &Value, rule: &str, parse: impl Fn(&str) -> Option<T>) -> Result<T> {
    let text = value.to_text();
    parse(&text).ok_or_else(|| must_be(name, &format!("{rule}, not {}", shown(&text))))
}

/// One string or a list, as all or part of the option `name`.
pub fn texts_in(name: &str, value: &Value) -> Result<Vec<String>> {
    let text = |value: &Value| match value {
        Value::Null => Err(must_be(name, "free of NULLs")),
        Value::List(_) | Value::Struct(_) | Value::Boolean(_) => Err(must_be(name, "a string or a list of strings")),
        value => Ok(value.to_text()),
    };
    match value {
        Value::List(items) => items.iter().map(text).collect(),
        value => Ok(vec![text(value)?]),
    }
}
