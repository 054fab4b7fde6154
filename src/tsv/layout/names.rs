//! The names of the columns.

use std::collections::{HashMap, HashSet};

use crate::wording::{Note, shown};

/// Names the columns that have no name by position, and numbers those whose name, ignoring case, came before.
pub fn make_unique(written: &[&str]) -> (Vec<String>, Vec<Note>) {
    let mut taken: HashSet<String> = HashSet::with_capacity(written.len());
    let keeps: Vec<bool> = written.iter().map(|name| !name.is_empty() && taken.insert(name.to_lowercase())).collect();
    // Counting on from the last number keeps 100,000 columns of one name linear.
    let mut last_number: HashMap<String, usize> = HashMap::new();
    let mut notes = Vec::new();
    let name = |(column, &written): (usize, &&str)| {
        if keeps[column] {
            return written.to_owned();
        }
        let base = if written.is_empty() { format!("column{column}") } else { written.to_owned() };
        let mut name = base.clone();
        while !taken.insert(name.to_lowercase()) {
            let number = last_number.entry(base.to_lowercase()).or_default();
            *number += 1;
            name = format!("{base}_{number}");
        }
        if !written.is_empty() {
            let text = format!("the repeated name {} became {}", shown(written), shown(&name));
            notes.push(Note::on_column(column, text));
        }
        name
    };
    let names = written.iter().enumerate().map(name).collect();
    (names, notes)
}

/// The name that the user or the header gives each of `width` columns, or nothing.
pub fn as_written<'a>(given: &'a [String], header: &'a [String], has_row_names: bool, width: usize) -> Vec<&'a str> {
    let from_header = |column: usize| header.get(column.checked_sub(has_row_names.into())?);
    (0..width).map(|column| given.get(column).or(from_header(column)).map_or("", String::as_str)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn written_names_win_over_made_ones() {
        let (names, notes) = make_unique(&["", "dose", "Dose", "dose_1", "column0", "DOSE"]);
        assert_eq!(names, ["column0_1", "dose", "Dose_2", "dose_1", "column0", "DOSE_3"]);
        assert_eq!(notes.iter().map(|note| note.column).collect::<Vec<_>>(), [Some(2), Some(5)]);
    }
}
