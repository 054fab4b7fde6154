//! Options as the flags of the `tsv-strict` command, quoted for a POSIX shell. `python/tsv_strict/cli/flags.py` reads
//! them back.

use crate::value::{OTHERS, Value};

pub fn name(option: &str) -> String {
    // The command takes the target as an argument.
    if option == "target" { "TARGET".to_owned() } else { format!("--{}", stem(option)) }
}

fn stem(option: &str) -> String {
    if option == "overwrite" { "clobber".to_owned() } else { option.replace('_', "-") }
}

/// Each flag that it takes to give `option` this value.
pub fn of(option: &str, value: &Value) -> Vec<String> {
    match value {
        Value::Null => Vec::new(),
        Value::Boolean(true) => vec![name(option)],
        Value::Boolean(false) => vec![format!("--no-{}", stem(option))],
        Value::List(items) if items.is_empty() && ["bloom_filter", "blob"].contains(&option) => {
            of(option, &false.into())
        }
        Value::List(items) => items.iter().flat_map(|item| of(option, item)).collect(),
        Value::Struct(entries) if option == "nullstr" => markers_by_column(entries),
        Value::Struct(entries) if option == "rename" => {
            entries.iter().map(|(old, new)| flag(option, &[old, &new.to_text()])).collect()
        }
        Value::Struct(entries) => {
            entries.iter().map(|(column, value)| flag(option, &[&format!("{column}={}", value.to_text())])).collect()
        }
        value => vec![flag(option, &[&value.to_text()])],
    }
}

/// The flag `--nullstr` applies to every column, and the key `*` only to those not named. So a marker becomes
/// `--nullstr` only if every entry has it.
fn markers_by_column(entries: &[(String, Value)]) -> Vec<String> {
    let markers = |value: &Value| match value {
        Value::List(items) => items.iter().map(Value::to_text).collect(),
        one => vec![one.to_text()],
    };
    let of_others = entries.iter().filter(|(column, _)| column == OTHERS).flat_map(|(_, value)| markers(value));
    let everywhere: Vec<String> =
        of_others.filter(|marker| entries.iter().all(|(_, value)| markers(value).contains(marker))).collect();
    let mut flags: Vec<String> = everywhere.iter().map(|marker| flag("nullstr", &[marker])).collect();
    for (column, value) in entries {
        let own = markers(value).into_iter().filter(|marker| !everywhere.contains(marker));
        flags.extend(own.map(|marker| flag("nullstr_in", &[column, &marker])));
    }
    flags
}

fn flag(option: &str, arguments: &[&str]) -> String {
    arguments.iter().fold(name(option), |flag, argument| format!("{flag} {}", shell_word(argument)))
}

fn shell_word(text: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-./=,:".contains(c);
    // zsh expands a word that starts with `=`.
    if !text.is_empty() && !text.starts_with('=') && text.chars().all(is_plain) {
        text.to_owned()
    } else if text.contains(char::is_control) {
        format!("$'{}'", text.chars().map(escaped).collect::<String>())
    } else {
        format!("'{}'", text.replace('\'', r"'\''"))
    }
}

/// Within `$'...'`, as a control character would not survive being shown and copied.
fn escaped(c: char) -> String {
    match c {
        '\t' | '\n' | '\r' | '\'' | '\\' => c.escape_default().to_string(),
        _ if c.is_control() => c.to_string().bytes().map(|byte| format!(r"\{byte:03o}")).collect(),
        _ => c.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_marker_of_every_column_is_given_once() {
        let written = |info| of("nullstr", &Value::of_entries([("*", Value::list(["NA"])), ("info", info)])).join(" ");
        assert_eq!(written(Value::list(["NA", "."])), "--nullstr NA --nullstr-in info .");
        assert_eq!(written(".".into()), "--nullstr-in '*' NA --nullstr-in info .");
    }

    #[test]
    fn words_are_quoted_only_as_needed() {
        assert_eq!(
            ["a.b", "", "=x", "it's $5", "\t'\u{1b}\u{9b}é"].map(shell_word),
            ["a.b", "''", "'=x'", r"'it'\''s $5'", r"$'\t\'\033\302\233é'"]
        );
    }
}
