//! What errors, notes and reasons suggest. It stays data until it is shown, so that it can be tried first, merged, and
//! put in the notation that its reader will paste it into.

mod flags;
mod notation;

use std::fmt;

pub use self::notation::Notation;
use crate::value::Value;

/// Options that belong together, and when they are right.
#[derive(Clone, Debug, PartialEq)]
pub struct Advice {
    /// Such as "if it means missing" or "to fill short rows with NULL". Empty where there is no doubt.
    pub condition: String,
    /// Each takes the place of any value that was given for it.
    pub options: Vec<(&'static str, Value)>,
    /// Whether it is right to take without reading the condition.
    pub is_safe: bool,
}

impl Advice {
    pub fn new(condition: impl Into<String>, option: &'static str, value: impl Into<Value>) -> Self {
        Self { condition: condition.into(), options: vec![(option, value.into())], is_safe: false }
    }

    pub fn and(mut self, option: &'static str, value: impl Into<Value>) -> Self {
        self.options.push((option, value.into()));
        self
    }
}

/// What we have to say, and what to try.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Message {
    pub text: String,
    /// The options that `text` names, in its order. A notation respells the next occurrence of each.
    pub named_options: Vec<String>,
    /// Alternatives, of which the one that loses least comes first.
    pub advice: Vec<Advice>,
    /// Whether to add that `tsv_strict_check` lists every bad row.
    pub is_on_bad_row: bool,
}

impl Message {
    /// A sentence that starts with the name of `option`, and goes on with `text`.
    pub fn about(option: &str, text: impl fmt::Display) -> Self {
        Self::from(format!("{option} {text}")).naming(option)
    }

    /// No path or cell may come before `option` in the text, as it could hold the same word.
    pub fn naming(mut self, option: &str) -> Self {
        self.named_options.push(option.to_owned());
        self
    }

    pub fn advising(mut self, advice: impl IntoIterator<Item = Advice>) -> Self {
        self.advice.extend(advice);
        self
    }

    /// Puts the file, or the file and the line, before a text that names no option.
    pub fn at(self, place: impl fmt::Display) -> Self {
        Self { text: format!("{place}: {}", self.text), ..self }
    }

    pub fn on_bad_row(self) -> Self {
        Self { is_on_bad_row: true, ..self }
    }
}

impl From<String> for Message {
    fn from(text: String) -> Self {
        Self { text, ..Self::default() }
    }
}

impl From<&str> for Message {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl fmt::Display for Message {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&Notation::Function.message(self))
    }
}

/// So that it can pass through an `io::Error`.
impl std::error::Error for Message {}
