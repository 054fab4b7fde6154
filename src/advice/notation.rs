//! Puts advice into words.

use super::{Advice, Message};
use crate::value::Value;

/// How options are written where the advice will be pasted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Notation {
    /// `nullstr := 'NA'`
    #[default]
    Function,
    /// `NULLSTR 'NA'`
    Copy,
    /// `--nullstr NA`
    Flags,
}

impl Notation {
    pub fn message(self, message: &Message) -> String {
        let subject = message.subject.as_ref().map_or(String::new(), |option| self.name(option) + " ");
        let advice = message.advice.iter().map(|advice| format!("; {}", self.advice(advice)));
        subject + &message.text + &advice.collect::<String>()
    }

    pub fn options(self, options: &[(&'static str, Value)]) -> String {
        let written = options.iter().map(|(name, value)| match self {
            Self::Function => format!("{name} := {value}"),
            Self::Copy => format!("{} {value}", self.name(name)),
            Self::Flags => flags(name, value).join(" "),
        });
        written.collect::<Vec<_>>().join(if self == Self::Flags { " " } else { ", " })
    }

    fn advice(self, advice: &Advice) -> String {
        let comma = if advice.condition.is_empty() { "" } else { ", " };
        format!("{}{comma}try {}", advice.condition, self.options(&advice.options))
    }

    fn name(self, option: &str) -> String {
        match self {
            Self::Function => option.to_owned(),
            Self::Copy => option.to_uppercase(),
            Self::Flags => format!("--{}", option.replace('_', "-")),
        }
    }
}

fn flags(option: &str, value: &Value) -> Vec<String> {
    let flag = Notation::Flags.name(option);
    match value {
        Value::Boolean(true) => vec![flag],
        Value::Boolean(false) => vec![Notation::Flags.name(&format!("no_{option}"))],
        Value::List(items) => items.iter().flat_map(|item| flags(option, item)).collect(),
        Value::Struct(entries) => entries.iter().flat_map(|(column, value)| by_column(&flag, column, value)).collect(),
        value => vec![format!("{flag} {}", shell_word(&value.to_text()))],
    }
}

fn by_column(flag: &str, column: &str, value: &Value) -> Vec<String> {
    match value {
        Value::List(items) => items
            .iter()
            .map(|item| format!("{flag}-in {} {}", shell_word(column), shell_word(&item.to_text())))
            .collect(),
        value => vec![format!("{flag} {}", shell_word(&format!("{column}={}", value.to_text())))],
    }
}

fn shell_word(text: &str) -> String {
    let is_plain = !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "_-./=,:".contains(c));
    if is_plain { text.to_owned() } else { format!("'{}'", text.replace('\'', r"'\''")) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_message_has_three_notations() {
        let advice = Advice::new("if so", "null_padding", false).and("types", Value::of_entries([("it's", "DATE")]));
        let message = Message::about("skip", "is odd").advising([advice]);
        assert_eq!(
            [Notation::Function, Notation::Copy, Notation::Flags].map(|notation| notation.message(&message)),
            [
                "skip is odd; if so, try null_padding := false, types := {'it''s': 'DATE'}",
                "SKIP is odd; if so, try NULL_PADDING false, TYPES {'it''s': 'DATE'}",
                r"--skip is odd; if so, try --no-null-padding --types 'it'\''s=DATE'",
            ]
        );
    }
}
