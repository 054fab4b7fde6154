//! Puts advice into words.

use super::{Advice, Message, flags};
use crate::value::Value;

/// These are DuckDB's, and no options of `COPY`. The command has a flag for each.
const SETTINGS: [&str; 2] = ["memory_limit", "temp_directory"];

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
        let mut text = String::new();
        let mut rest = message.text.as_str();
        for option in &message.named_options {
            if let Some((before, after)) = rest.split_once(option) {
                text.extend([before, &self.name(option)]);
                rest = after;
            }
        }
        let advice = message.advice.iter().map(|advice| format!("; {}", self.advice(advice)));
        let check = if self == Self::Flags { "tsv-strict check" } else { "tsv_strict_check" };
        let pointer = if message.is_on_bad_row { format!("; {check} lists every bad row") } else { String::new() };
        text + rest + &advice.collect::<String>() + &pointer
    }

    pub fn options(self, options: &[(&'static str, Value)]) -> String {
        let written = options.iter().map(|(name, value)| match self {
            Self::Function => format!("{name} := {value}"),
            Self::Copy => format!("{} {value}", self.name(name)),
            Self::Flags => flags::of(name, value).join(" "),
        });
        let separator = if self == Self::Flags { " " } else { ", " };
        written.filter(|option| !option.is_empty()).collect::<Vec<_>>().join(separator)
    }

    fn advice(self, advice: &Advice) -> String {
        let comma = if advice.condition.is_empty() { "" } else { ", " };
        format!("{}{comma}try {}", advice.condition, self.options(&advice.options))
    }

    fn name(self, option: &str) -> String {
        match self {
            Self::Copy if !SETTINGS.contains(&option) => option.to_uppercase(),
            Self::Function | Self::Copy => option.to_owned(),
            Self::Flags => flags::name(option),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_message_has_three_notations() {
        let advice = Advice::new("if so", "null_padding", false).and("types", Value::of_entries([("it's", "DATE")]));
        let message = Message::about("skip", "is odd beside end_at 'skip'").naming("end_at").advising([advice]);
        assert_eq!(
            [Notation::Function, Notation::Copy, Notation::Flags].map(|notation| notation.message(&message)),
            [
                "skip is odd beside end_at 'skip'; if so, try null_padding := false, types := {'it''s': 'DATE'}",
                "SKIP is odd beside END_AT 'skip'; if so, try NULL_PADDING false, TYPES {'it''s': 'DATE'}",
                r"--skip is odd beside --end-at 'skip'; if so, try --no-null-padding --types 'it'\''s=DATE'",
            ]
        );
    }
}
