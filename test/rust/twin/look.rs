//! What cells look like, which decides the reader's questions.

use super::number::{PADDING, type_of};

const MARKERS: &str = r"NA . - -- n/a NULL #N/A \N NaN None ? <NA> ND N.A.";
const DATE_WORDS: &str = "jan feb mar apr may jun jul aug sep oct nov dec t z am pm utc";

#[derive(Clone, Copy, PartialEq)]
pub enum Look {
    Missing,
    Boolean,
    Number,
    Digits,
    Word,
}

pub fn look(cell: &str) -> Look {
    let is_among = |list: &str, text: &str| list.split(' ').any(|known| known.eq_ignore_ascii_case(text));
    let text = cell.trim_ascii();
    let has_digit = text.bytes().any(|byte| byte.is_ascii_digit());
    let mut words = text.split(|c: char| c.is_ascii_digit() || "-+/.,:' \u{A0}\u{202F}".contains(c));
    if cell.trim_matches(PADDING).is_empty() || is_among(MARKERS, cell.trim_matches(PADDING)) {
        Look::Missing
    } else if type_of([cell]) == "BOOLEAN" {
        Look::Boolean
    } else if text.parse::<f64>().is_ok() {
        if has_digit { Look::Number } else { Look::Missing }
    } else if text.trim_start_matches(['-', '+']).starts_with(|c: char| c.is_ascii_digit())
        && words.all(|word| word.is_empty() || is_among(DATE_WORDS, word))
    {
        Look::Digits
    } else {
        Look::Word
    }
}

pub fn look_of_all<'a>(cells: impl IntoIterator<Item = &'a String>) -> Look {
    let looks: Vec<Look> = cells.into_iter().map(|cell| look(cell)).filter(|look| *look != Look::Missing).collect();
    let are_all = |allowed: &[Look]| looks.iter().all(|look| allowed.contains(look));
    match () {
        () if looks.is_empty() => Look::Missing,
        () if are_all(&[Look::Boolean]) => Look::Boolean,
        () if are_all(&[Look::Number]) => Look::Number,
        () if are_all(&[Look::Number, Look::Digits]) => Look::Digits,
        () => Look::Word,
    }
}

pub fn is_value(look: Look) -> bool {
    look != Look::Missing && look != Look::Word
}
