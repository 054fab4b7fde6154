//! Parses the options that the reader and the writer share.

use super::{ByColumn, Rule, TimeFormat, Typing};
use crate::{
    advice::Message,
    error::Result,
    options::{Options, parsed_in, texts_in},
    value::OTHERS,
    wording::shown,
};

impl Typing {
    pub const OPTIONS: &[&str] = &[
        "infer",
        "normalize_empty",
        "nullstr",
        "types",
        "big_integers",
        "decimal_separator",
        "thousands",
        "dateformat",
        "timestampformat",
    ];

    pub fn new(given: &Options) -> Result<Self> {
        let pin = |(column, name): (String, String)| match name.parse() {
            Ok(pin) => Ok((column, pin)),
            Err(why) => {
                Err(Message::from(format!("types, for column {}: {why}", shown(&column))).naming("types").into())
            }
        };
        let typing = Self {
            infer: given.flag("infer")?.unwrap_or(true),
            normalize_empty: given.flag("normalize_empty")?.unwrap_or(true),
            big_integers: given.flag("big_integers")?.unwrap_or(false),
            nullstr: ByColumn::new(given, "nullstr", |markers| texts_in("nullstr", markers))?,
            types: given.text_entries("types", "{'id': 'BIGINT'}")?.into_iter().map(pin).collect::<Result<_>>()?,
            schema: Vec::new(),
            decimal_separator: by_column(given, "decimal_separator", "'.' or ','", decimal_separator)?,
            doubts_points: false,
            thousands: by_column(given, "thousands", "one character that is no part of a number", thousands)?,
            dateformat: by_column(given, "dateformat", TimeFormat::RULE, TimeFormat::new)?,
            timestampformat: by_column(given, "timestampformat", TimeFormat::RULE, TimeFormat::new)?,
        };
        typing.check_marks_differ()?;
        Ok(typing)
    }

    fn check_marks_differ(&self) -> Result<()> {
        let keys =
            self.thousands.entries().map(|(key, _)| key).chain(self.decimal_separator.entries().map(|(key, _)| key));
        let mut names: Vec<String> = keys.flatten().filter(|key| *key != OTHERS).map(str::to_lowercase).collect();
        names.sort_unstable();
        names.dedup();
        let shared = |rule: &Rule| rule.format.thousands.filter(|&mark| mark == rule.format.decimal_separator.into());
        let Some(mark) = self.rules(&names).all().find_map(shared) else { return Ok(()) };
        let text = format!("must be another character, and not the decimal_separator '{mark}'");
        Err(Message::about("thousands", text).naming("decimal_separator").into())
    }
}

/// `rule` says in words what `parse` takes.
fn by_column<T>(given: &Options, option: &str, rule: &str, parse: fn(&str) -> Option<T>) -> Result<ByColumn<T>> {
    ByColumn::new(given, option, |value| parsed_in(option, value, rule, parse))
}

fn decimal_separator(text: &str) -> Option<u8> {
    text.bytes().next().filter(|_| matches!(text, "." | ","))
}

/// `''` is no mark, for a column that differs from the others.
fn thousands(text: &str) -> Option<Option<char>> {
    let is_free = |mark: &char| !mark.is_alphanumeric() && !['+', '-'].contains(mark);
    if text.is_empty() { Some(None) } else { text.parse().ok().filter(is_free).map(Some) }
}
