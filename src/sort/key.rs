//! From the names that a user gave as a sort key to the columns of a table.

use crate::{
    advice::{Advice, Message},
    error::{Error, Result},
    infer::{Lookup, unknown_column},
    value::Value,
    wording::{Note, shown},
};

/// One column of a sort key. NULLs go last in either direction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SortKey {
    pub column: usize,
    pub is_descending: bool,
}

impl From<usize> for SortKey {
    fn from(column: usize) -> Self {
        Self { column, is_descending: false }
    }
}

impl SortKey {
    /// `given` is a name, and then perhaps `ASC` or `DESC`. A column that is itself named `x DESC` comes first.
    pub fn find(given: &str, lookup: &Lookup<'_>) -> Option<Self> {
        let (name, is_descending) = split_direction(given);
        lookup.find(given).map(Self::from).or_else(|| Some(Self { column: lookup.find(name)?, is_descending }))
    }
}

/// The columns of a sort key, and a note for each name that the table lacks.
///
/// Such a name is skipped, so that one command can serve many tables. It is an error where it looks like a mistake.
pub fn resolve_key(key: &[String], names: &[String]) -> Result<(Vec<SortKey>, Vec<Note>)> {
    let lookup = Lookup::new(names);
    let mut columns: Vec<SortKey> = Vec::new();
    let mut missing = Vec::new();
    for given in key {
        match SortKey::find(given, &lookup) {
            Some(found) if columns.iter().any(|earlier| earlier.column == found.column) => {}
            Some(found) => columns.push(found),
            None => missing.push(given),
        }
    }
    // A key may list two spellings of a column, for tables of two kinds.
    let is_in_key = |column| columns.iter().any(|key| key.column == column);
    let likely = |given: &String| missing.contains(&given).then(|| likely_keys(given, names, is_in_key))?;
    if let Some((given, meant)) = key.iter().find_map(|given| Some((given, likely(given)?))) {
        let mended = key.iter().flat_map(|given| likely(given).unwrap_or_else(|| vec![given.clone()]));
        return Err(near_miss(given, &meant, mended));
    }
    if let Some(given) = missing.first().filter(|_| columns.is_empty()) {
        return Err(unknown_column("sort_key", split_direction(given).0, names));
    }
    let skipped = |given| Note::on_file(format!("skipped the sort key {}, which is no column", shown(given)));
    Ok((columns, missing.into_iter().map(skipped).collect()))
}

fn near_miss(given: &str, meant: &[String], mended: impl Iterator<Item = String>) -> Error {
    let meant = meant.iter().map(shown).collect::<Vec<_>>().join(" and ");
    let advice = Advice::new(format!("if you meant {meant}"), "sort_key", Value::list(mended));
    Message::about("sort_key", format!("names {}, which is no column", shown(given))).advising([advice]).into()
}

/// The name, and whether it is to descend.
fn split_direction(given: &str) -> (&str, bool) {
    match given.trim_end().rsplit_once(' ') {
        Some((name, word)) if word.eq_ignore_ascii_case("desc") => (name.trim_end(), true),
        Some((name, word)) if word.eq_ignore_ascii_case("asc") => (name.trim_end(), false),
        _ => (given, false),
    }
}

/// What `given` was probably meant to be: a column of nearly that name, or a list that was written as one string.
fn likely_keys(given: &str, names: &[String], is_in_key: impl Fn(usize) -> bool) -> Option<Vec<String>> {
    let mend = |given: &str| {
        let (name, is_descending) = split_direction(given);
        let column = nearest(name, names).filter(|&column| !is_in_key(column))?;
        Some(format!("{}{}", names[column], if is_descending { " DESC" } else { "" }))
    };
    let parts = || given.split(',').map(str::trim).filter(|part| !part.is_empty());
    let as_list = || parts().map(|part| mend(part).unwrap_or_else(|| part.to_owned())).collect();
    mend(given).map(|key| vec![key]).or_else(|| parts().any(|part| mend(part).is_some()).then(as_list))
}

/// The column whose name differs only in punctuation and case, or else by one slip of the hand.
fn nearest(name: &str, names: &[String]) -> Option<usize> {
    let letters = |name: &str| name.to_lowercase().chars().filter(|c| c.is_alphanumeric()).collect::<Vec<_>>();
    let wanted = letters(name);
    let candidates: Vec<_> = names.iter().map(|name| letters(name)).collect();
    let same = candidates.iter().position(|candidate| *candidate == wanted && !wanted.is_empty());
    same.or_else(|| candidates.iter().position(|candidate| is_one_slip(&wanted, candidate)))
}

/// One letter more, fewer or other, or two swapped. Short names and numbered ones differ so on purpose.
fn is_one_slip(left: &[char], right: &[char]) -> bool {
    const SHORTEST: usize = 5;
    let is_long = left.len().max(right.len()) >= SHORTEST;
    let start = left.iter().zip(right).take_while(|(left, right)| left == right).count();
    let [left, right] = [&left[start..], &right[start..]];
    let end = left.iter().rev().zip(right.iter().rev()).take_while(|(left, right)| left == right).count();
    let [left, right] = [&left[..left.len() - end], &right[..right.len() - end]];
    let is_swap = left.len() == 2 && left.iter().rev().eq(right);
    is_long && (left.len().max(right.len()) == 1 || is_swap) && !left.iter().chain(right).any(|c| c.is_numeric())
}
