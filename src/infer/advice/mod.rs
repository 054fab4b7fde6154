//! Advice on values: the options that would give a column another type, or let a cell fit its pin.
//!
//! [`Remedies`] looks at cells and suggests other rules for their column. This file turns a rule into the options that
//! would give it, with all that the user has given for other columns kept.

mod formats;
mod numerals;
mod remedies;
mod times;

use std::collections::HashSet;

pub use self::{numerals::Numerals, remedies::Remedies};
use super::{
    Cells, ColumnType, Rule, Span, Typing,
    by_column::keyed,
    kind::{is_missing, trim_spaces},
};
use crate::{
    advice::Advice,
    value::{OTHERS, Value},
};

/// Another rule for a column. The other fields are those of [`Advice`].
#[derive(Clone, Debug)]
pub struct Suggestion {
    pub rule: Rule,
    pub condition: String,
    pub is_safe: bool,
}

impl Suggestion {
    fn safe(rule: Rule) -> Self {
        Self { rule, condition: String::new(), is_safe: true }
    }

    /// For a DOUBLE column of whole numbers.
    pub fn big_integers(rule: &Rule) -> Self {
        Self { condition: "to make it BIGINT".into(), ..Self::safe(Rule { big_integers: true, ..rule.clone() }) }
    }

    fn conditional(condition: impl Into<String>, rule: Rule) -> Self {
        Self { rule, condition: condition.into(), is_safe: false }
    }
}

/// A column, its rule and the rule that it should have.
#[derive(Clone, Copy)]
pub struct Change<'a> {
    pub column: &'a str,
    pub from: &'a Rule,
    pub to: &'a Rule,
}

/// The value that an option must have for one column, to give that column this rule.
type Part = fn(&Rule) -> Value;

const PARTS: [(&str, Part); 6] = [
    ("nullstr", |rule| Value::list(rule.markers.clone())),
    ("decimal_separator", |rule| char::from(rule.format.decimal_separator).to_string().into()),
    ("thousands", |rule| String::from_iter(rule.format.thousands).into()),
    ("types", |rule| rule.pin.filter(|_| !rule.is_from_schema).map(|pin| pin.to_string()).into()),
    ("dateformat", |rule| rule.dateformat.as_str().into()),
    ("timestampformat", |rule| rule.timestampformat.as_str().into()),
];

impl Typing {
    pub fn advice(&self, column: &str, from: &Rule, suggestion: &Suggestion) -> Advice {
        let options = self.options_for(&[Change { column, from, to: &suggestion.rule }]);
        Advice { condition: suggestion.condition.clone(), options, is_safe: suggestion.is_safe }
    }

    /// The options that make all these changes, and no other.
    pub fn options_for(&self, changes: &[Change<'_>]) -> Vec<(&'static str, Value)> {
        let mut options = Vec::new();
        for (option, part) in PARTS {
            let changed = changes.iter().filter(|change| part(change.from) != part(change.to));
            let changed: Vec<_> = changed.map(|change| (change.column.to_owned(), part(change.to))).collect();
            if !changed.is_empty() {
                options.push((option, Value::Struct(overlaid(self.given(option), changed))));
            }
        }
        if changes.iter().any(|change| change.to.big_integers && !change.from.big_integers) {
            options.push(("big_integers", true.into()));
        }
        options
    }

    /// What to do about a `cell` that the pin of `column` cannot hold. `others` has the rest of such cells.
    pub fn misfit_advice(&self, column: &str, cell: &[u8], others: Numerals) -> Vec<Advice> {
        let rules = self.rules(&[column.to_owned()]);
        let rule = rules.of(0);
        let mut remedies = Remedies::new(rule.clone());
        let text = String::from_utf8_lossy(trim_spaces(cell));
        remedies.observe(&text, rule.kind_of(&text));

        let mut suggestions = remedies.for_misfit(others);
        if !is_missing(cell) {
            let as_text = Rule { pin: Some(ColumnType::Varchar), ..rule.clone() };
            suggestions.push(Suggestion::conditional("to keep the column as text", as_text));
        }
        let cells = Cells { text: cell, spans: &[Span::new(0, cell.len())] };
        let helps = |suggestion: &&Suggestion| {
            let keeps_schema = !rule.is_from_schema || suggestion.rule.pin == rule.pin;
            keeps_schema && (suggestion.rule.is_null(cell) || suggestion.rule.first_misfit(cells).is_none())
        };
        let advice = suggestions.iter().filter(helps).map(|suggestion| self.advice(column, rule, suggestion));
        advice.map(|advice| self.with_bare_format(advice)).collect()
    }

    /// Writes `dateformat := '%d/%m/%Y'`, with no column's name, where only one column is pinned to that type.
    fn with_bare_format(&self, mut advice: Advice) -> Advice {
        let is_only_one = |wanted| {
            let mut pinned = self.types.iter().chain(&self.schema).filter(|(_, pin)| *pin == wanted);
            pinned.next().is_some_and(|(column, _)| column != OTHERS) && pinned.next().is_none()
        };
        for (option, value) in &mut advice.options {
            let serves_one_column = *option == "dateformat" && is_only_one(ColumnType::Date)
                || *option == "timestampformat" && is_only_one(ColumnType::Timestamp);
            if let Value::Struct(entries) = value
                && let [(_, format)] = entries.as_slice()
                && serves_one_column
            {
                *value = format.clone();
            }
        }
        advice
    }

    /// The entries that were given for one of [`PARTS`].
    fn given(&self, option: &str) -> Vec<(String, Value)> {
        fn written<'a, T: 'a>(
            entries: impl Iterator<Item = (Option<&'a str>, &'a T)>,
            write: impl Fn(&T) -> Value,
        ) -> Vec<(String, Value)> {
            entries.map(|(key, value)| (key.unwrap_or(OTHERS).to_owned(), write(value))).collect()
        }

        match option {
            "nullstr" => written(self.nullstr.entries(), |markers| Value::list(markers.clone())),
            "decimal_separator" => {
                written(self.decimal_separator.entries(), |&mark| char::from(mark).to_string().into())
            }
            "thousands" => written(self.thousands.entries(), |&mark| String::from_iter(mark).into()),
            "types" => written(keyed(&self.types), |pin| pin.to_string().into()),
            "dateformat" => written(self.dateformat.entries(), |format| format.as_str().into()),
            _ => written(self.timestampformat.entries(), |format| format.as_str().into()),
        }
    }
}

/// `given` without the keys of `changed`, in any case, and then `changed`.
fn overlaid(mut given: Vec<(String, Value)>, changed: Vec<(String, Value)>) -> Vec<(String, Value)> {
    let replaced: HashSet<String> = changed.iter().map(|(key, _)| key.to_lowercase()).collect();
    given.retain(|(key, _)| !replaced.contains(&key.to_lowercase()));
    given.extend(changed);
    given
}
