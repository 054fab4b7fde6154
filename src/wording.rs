//! Pieces of the sentences that users read.

use crate::advice::Message;

/// Something that a rule skipped, renamed or decided, and that a user may want to know.
#[derive(Clone, Debug, PartialEq)]
pub struct Note {
    /// `None` for a note on the file as a whole.
    pub column: Option<usize>,
    pub message: Message,
}

impl Note {
    pub fn on_file(message: impl Into<Message>) -> Self {
        Self { column: None, message: message.into() }
    }

    pub fn on_column(column: usize, message: impl Into<Message>) -> Self {
        Self { column: Some(column), message: message.into() }
    }
}

const FEW: usize = 3;
const MAX_LISTED: usize = 12;

/// Folds many notes of one kind, each on its own column, into one. A few stay as they are.
pub fn merged(notes: Vec<Note>) -> Vec<Note> {
    if notes.len() <= FEW {
        return notes;
    }
    let first: Vec<&str> = notes[..FEW].iter().map(|note| note.message.text.as_str()).collect();
    vec![Note::on_file(format!("{}; and the like in {}", first.join("; "), counted(notes.len() - FEW, "more column")))]
}

/// `a, b, c`, with a count in place of all but the first dozen.
pub fn listed<T: AsRef<str>>(items: impl IntoIterator<Item = T>) -> String {
    let mut items = items.into_iter();
    let first: Vec<String> = items.by_ref().take(MAX_LISTED).map(|item| item.as_ref().to_owned()).collect();
    match items.count() {
        0 => first.join(", "),
        more => format!("{} and {more} more", first.join(", ")),
    }
}

/// `text` as an SQL string, so that a suggested option can be pasted.
pub fn literal(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}

/// At most `limit` bytes of `cell`, with an ellipsis where it was cut.
pub fn shortened(cell: &[u8], limit: usize) -> String {
    if cell.len() <= limit {
        return String::from_utf8_lossy(cell).into_owned();
    }
    format!("{}…", String::from_utf8_lossy(&cell[..limit]).trim_end_matches(char::REPLACEMENT_CHARACTER))
}

/// A cell as a message shows it: quoted, short and on one line.
pub fn shown(cell: impl AsRef<[u8]>) -> String {
    let visible = |c: char| if c.is_control() { c.escape_debug().collect() } else { c.to_string() };
    literal(&shortened(cell.as_ref(), 60).chars().map(visible).collect::<String>())
}

/// `1 cell`, `2 cells`.
pub fn counted<N: std::fmt::Display + PartialEq + From<u8>>(count: N, noun: &str) -> String {
    let ending = if count == N::from(1) { "" } else { "s" };
    format!("{count} {noun}{ending}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cell_is_shown_short_and_on_one_line() {
        assert_eq!(shown("it's\ta\nb"), r"'it''s\ta\nb'");
        assert_eq!(shown(format!("x{}", "é".repeat(40))), format!("'x{}…'", "é".repeat(29)));
    }
}
