//! SQL's values without DuckDB: what options are given as, what advice suggests, and what reports return.

use std::fmt;

use crate::wording::literal;

/// In an option that goes by column, the key that stands for every column that no other key names.
pub const OTHERS: &str = "*";

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Null,
    Boolean(bool),
    Integer(i64),
    Double(f64),
    Text(String),
    List(Vec<Value>),
    /// Also a map.
    Struct(Vec<(String, Value)>),
}

impl Value {
    pub fn list<T: Into<Self>>(items: impl IntoIterator<Item = T>) -> Self {
        Self::List(items.into_iter().map(Into::into).collect())
    }

    pub fn of_entries<K: Into<String>, T: Into<Self>>(entries: impl IntoIterator<Item = (K, T)>) -> Self {
        Self::Struct(entries.into_iter().map(|(key, value)| (key.into(), value.into())).collect())
    }

    /// Text as it is, and any other value as SQL.
    pub fn to_text(&self) -> String {
        match self {
            Self::Text(text) => text.clone(),
            other => other.to_string(),
        }
    }
}

/// As SQL that can be pasted.
impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => out.write_str("NULL"),
            Self::Boolean(value) => write!(out, "{value}"),
            Self::Integer(value) => write!(out, "{value}"),
            Self::Double(value) => write!(out, "{value:?}"),
            Self::Text(text) => out.write_str(&visible_literal(text)),
            Self::List(items) => write!(out, "[{}]", items.iter().map(Self::to_string).collect::<Vec<_>>().join(", ")),
            Self::Struct(entries) => {
                let entries: Vec<_> = entries.iter().map(|(key, value)| format!("{}: {value}", literal(key))).collect();
                write!(out, "{{{}}}", entries.join(", "))
            }
        }
    }
}

/// A tab or a no-break space would not survive being copied from a terminal, so it is written as `chr(9)`.
fn visible_literal(text: &str) -> String {
    let is_invisible = |c: char| c.is_control() || c.is_whitespace() && c != ' ';
    let mut parts = Vec::new();
    let mut rest = text;
    while let Some((at, invisible)) = rest.char_indices().find(|(_, c)| is_invisible(*c)) {
        parts.extend((at > 0).then(|| literal(&rest[..at])));
        parts.push(format!("chr({})", u32::from(invisible)));
        rest = &rest[at + invisible.len_utf8()..];
    }
    if parts.is_empty() || !rest.is_empty() {
        parts.push(literal(rest));
    }
    parts.join(" || ")
}

impl From<bool> for Value {
    fn from(value: bool) -> Self {
        Self::Boolean(value)
    }
}

impl From<u64> for Value {
    fn from(count: u64) -> Self {
        Self::Integer(count.try_into().unwrap_or(i64::MAX))
    }
}

impl From<usize> for Value {
    fn from(count: usize) -> Self {
        (count as u64).into()
    }
}

impl From<f64> for Value {
    fn from(value: f64) -> Self {
        Self::Double(value)
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_written_as_sql_that_survives_a_terminal() {
        let value = Value::of_entries([("it's", Value::list(["", "\u{A0}", "a\tb"])), ("n", 3u64.into())]);
        assert_eq!(value.to_string(), "{'it''s': ['', chr(160), 'a' || chr(9) || 'b'], 'n': 3}");
    }
}
