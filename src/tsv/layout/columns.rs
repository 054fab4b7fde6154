//! The names of a file's columns, and what the options say about each.

use std::{
    collections::{HashMap, HashSet},
    sync::{Arc, Mutex},
};

use super::Layout;
use crate::{
    advice::Message,
    error::Result,
    infer::{Lookup, Rules},
    runtime::lock,
    tsv::{ReadOptions, read_csv::normalized_name},
    wording::{Note, shown},
};

pub struct Columns {
    /// The header's names up to the last that is not empty, after `normalize_names` and `rename`.
    pub header: Vec<String>,
    has_row_names: bool,
    pub names: Vec<String>,
    pub rules: Rules,
    /// On the names that were repeated.
    pub notes: Vec<Note>,
}

/// The columns that were resolved last. The files of a table mostly share one header, and so share these.
#[derive(Default)]
pub struct LastColumns(Mutex<Option<Arc<Columns>>>);

impl LastColumns {
    pub fn resolve(&self, path: &str, layout: &Layout, width: usize, options: &ReadOptions) -> Result<Arc<Columns>> {
        let header = renamed_header(path, layout, options)?;
        let has_row_names = layout.has_row_names;
        let is_same = |last: &&Arc<Columns>| {
            (&last.header, last.has_row_names, last.names.len()) == (&header, has_row_names, width)
        };
        if let Some(last) = lock(&self.0).as_ref().filter(is_same) {
            return Ok(last.clone());
        }
        let mut written = [vec![String::new(); has_row_names.into()], header.clone()].concat();
        written.resize(width, String::new());
        written.iter_mut().zip(&options.names).for_each(|(written, given)| written.clone_from(given));
        let (names, notes) = make_unique(&written);
        let columns = Arc::new(Columns { header, has_row_names, rules: options.typing.rules(&names), names, notes });
        *lock(&self.0) = Some(columns.clone());
        Ok(columns)
    }
}

fn renamed_header(path: &str, layout: &Layout, options: &ReadOptions) -> Result<Vec<String>> {
    let named = layout.header.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
    let mut header = layout.header[..named].to_vec();
    for name in header.iter_mut().filter(|name| options.normalize_names && !name.is_empty()) {
        *name = normalized_name(name);
    }
    let lookup = Lookup::new(&header);
    let mut renamed = Vec::new();
    for (old, new) in &options.rename {
        let Some(column) = lookup.find(old) else { continue };
        let is_renamed = |other: usize| options.rename.iter().any(|(old, _)| lookup.find(old) == Some(other));
        if lookup.find(new).is_some_and(|other| !is_renamed(other)) {
            let text = format!("cannot make {} of {}, as {path} has both", shown(new), shown(old));
            return Err(Message::about("rename", text).into());
        }
        renamed.push((column, new));
    }
    renamed.into_iter().for_each(|(column, new)| header[column].clone_from(new));
    Ok(header)
}

/// Names the columns that have no name by position, and numbers those whose name, ignoring case, came before.
pub fn make_unique(written: &[String]) -> (Vec<String>, Vec<Note>) {
    let mut taken: HashSet<String> = HashSet::with_capacity(written.len());
    let keeps: Vec<bool> = written.iter().map(|name| !name.is_empty() && taken.insert(name.to_lowercase())).collect();
    // Counting on from the last number keeps 100,000 columns of one name linear.
    let mut last_number: HashMap<String, usize> = HashMap::new();
    let mut notes = Vec::new();
    let name = |(column, written): (usize, &String)| {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn written_names_win_over_made_ones() {
        let (names, notes) = make_unique(&["", "dose", "Dose", "dose_1", "column0", "DOSE"].map(String::from));
        assert_eq!(names, ["column0_1", "dose", "Dose_2", "dose_1", "column0", "DOSE_3"]);
        assert_eq!(notes.iter().map(|note| note.column).collect::<Vec<_>>(), [Some(2), Some(5)]);
    }
}
