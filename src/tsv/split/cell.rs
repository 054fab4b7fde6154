//! From a cell as it is written to its value.

use super::Quoting;
use crate::infer::trim_spaces;

/// How a dump writes NULL.
pub const ESCAPED_NULL: &[u8] = br"\N";

pub fn is_empty(cell: &[u8], quoting: Quoting) -> bool {
    trim_spaces(cell).is_empty() || quoting.has_quotes() && cell == b"\"\""
}

pub fn is_quoted(cell: &[u8]) -> bool {
    matches!(cell, [b'"', .., b'"'])
}

/// Whether the value takes more than dropping the outer quotes.
pub fn has_escapes(cell: &[u8], quoting: Quoting) -> bool {
    match quoting {
        Quoting::Escaped => cell.contains(&b'\\'),
        _ => matches!(cell, [b'"', inner @ .., b'"'] if inner.contains(&b'"')),
    }
}

/// Whether `cell` is well quoted and has `""` in it.
pub fn has_doubled_quotes(cell: &[u8]) -> bool {
    has_escapes(cell, Quoting::Doubled)
        && cell[1..cell.len() - 1].split(|&byte| byte != b'"').all(|quotes| quotes.len() % 2 == 0)
}

/// Whether `cell`, read literally, could be the start or the end of a quoted cell that was cut in two.
pub fn is_half_quoted(cell: &[u8]) -> bool {
    cell == b"\"" || cell.starts_with(b"\"") != cell.ends_with(b"\"")
}

/// The value without the spaces around it, for a name or a message.
pub fn trimmed_value(cell: &[u8], quoting: Quoting) -> String {
    let mut value = Vec::new();
    append_value(cell, quoting, &mut value);
    String::from_utf8_lossy(trim_spaces(&value)).into_owned()
}

/// Appends the value of a cell that the scanner has accepted. Only ASCII bytes are dropped or changed.
pub fn append_value(cell: &[u8], quoting: Quoting, out: &mut Vec<u8>) {
    match (cell, quoting) {
        (_, Quoting::Escaped) => append_unescaped(cell, out),
        ([b'"', inner @ .., b'"'], Quoting::Doubled | Quoting::Backslash) => append_unquoted(inner, quoting, out),
        _ => out.extend_from_slice(cell),
    }
}

fn append_unquoted(mut rest: &[u8], quoting: Quoting, out: &mut Vec<u8>) {
    while let Some(at) = memchr::memchr(b'"', rest) {
        let pair = if quoting == Quoting::Doubled { at } else { at.saturating_sub(1) };
        out.extend_from_slice(&rest[..pair]);
        out.push(b'"');
        rest = rest.get(pair + 2..).unwrap_or_default();
    }
    out.extend_from_slice(rest);
}

fn append_unescaped(mut rest: &[u8], out: &mut Vec<u8>) {
    while let Some(at) = memchr::memchr(b'\\', rest) {
        out.extend_from_slice(&rest[..at]);
        let meaning = rest.get(at + 1).copied().and_then(meaning_of_escape);
        out.push(meaning.unwrap_or(b'\\'));
        rest = &rest[at + 1 + usize::from(meaning.is_some())..];
    }
    out.extend_from_slice(rest);
}

/// `None` for what PostgreSQL, MySQL and ClickHouse never write, and would read in different ways. It stays as it is.
fn meaning_of_escape(byte: u8) -> Option<u8> {
    match byte {
        b'0' => Some(0),
        b'b' => Some(0x08),
        b't' => Some(b'\t'),
        b'n' => Some(b'\n'),
        b'v' => Some(0x0B),
        b'f' => Some(0x0C),
        b'r' => Some(b'\r'),
        _ => (byte.is_ascii() && !byte.is_ascii_alphanumeric()).then_some(byte),
    }
}
