//! The columns of a table: where each comes from, its type, and the notes on it.

use super::{Column, Origin, Values, join::Join, schema};
use crate::{
    error::Result,
    infer::{Cells, Kinds, Lookup, Numerals, Rule, Rules, Span, TypeEvidence, unknown_column},
    tsv::{fault::Misfit, layout::columns::make_unique},
    wording::{Note, listed, merged, shown},
};

pub struct Described {
    pub columns: Vec<Column>,
    pub rules: Rules,
    pub notes: Vec<Note>,
}

impl Column {
    pub fn origin_name(&self) -> &'static str {
        match self.origin {
            Origin::Cells(_) | Origin::Nowhere => "cells",
            Origin::Folder(_) => "folder",
            Origin::Filename => "filename",
        }
    }
}

pub fn describe(join: &mut Join<'_>) -> Result<Described> {
    let options = join.options.clone();
    let (mut named, repeated_names) = named_origins(join);
    if options.schema_of.is_some() {
        for file in &mut join.files {
            for (column, message) in schema::differences(&options, &named, file) {
                file.add_header_fault(Some(column), message)?;
            }
        }
        named = schema::arranged(&options, named);
    }
    let names: Vec<String> = named.iter().map(|(name, _)| name.clone()).collect();
    let mut rules = options.typing.rules(&names);
    if let Some(column) = named.iter().position(|(_, origin)| *origin == Origin::Filename) {
        // The key `'*'` does not stand for it.
        *rules.of_mut(column) = Rule::default();
    }
    schema::check_pins(&options, &rules)?;
    if !options.is_part {
        rules.check(&names)?;
        check_renames(&options.rename, &names)?;
    }

    let mut columns = Vec::new();
    let mut surprises = Vec::new();
    for (column, (name, origin)) in named.into_iter().enumerate() {
        let rule = rules.of(column);
        let evidence = match &origin {
            Origin::Cells(place) => join.summary.columns.get_mut(*place).map(std::mem::take).unwrap_or_default(),
            Origin::Folder(_) => {
                TypeEvidence { kinds: kinds_of_folders(join, &name, &origin, rule)?, first_text: None }
            }
            Origin::Filename => TypeEvidence { kinds: Kinds::TEXT, first_text: None },
            Origin::Nowhere => TypeEvidence::default(),
        };
        if let Some(first) = evidence.surprise() {
            let (path, line) = join.locate(first.place);
            let text = format!("{path}, line {line}: {} makes column {} text", first.cell, shown(&name));
            surprises.push(Note::on_column(column, text));
        }
        let column_type = rule.pin.unwrap_or(evidence.kinds.column_type());
        columns.push(Column { name, column_type, is_pinned: rule.pin.is_some(), kinds: evidence.kinds, origin });
    }
    let notes = [merged(repeated_names), merged(surprises), notes_on_lacking_columns(join, &columns)].concat();
    Ok(Described { columns, rules, notes })
}

/// Looks for the new names, since a file may have a column under its new name already.
fn check_renames(renames: &[(String, String)], names: &[String]) -> Result<()> {
    let lookup = Lookup::new(names);
    let unknown = renames.iter().find(|(_, new)| lookup.find(new).is_none());
    unknown.map_or(Ok(()), |(old, _)| Err(unknown_column("rename", old, names)))
}

/// The columns of cells, then those that the paths give, and the notes on names that were repeated.
fn named_origins(join: &Join<'_>) -> (Vec<(String, Origin)>, Vec<Note>) {
    let mut names = join.names.clone();
    let mut origins: Vec<Origin> = (0..names.len()).map(Origin::Cells).collect();
    for (key, _) in join.files.iter().flat_map(|file| &file.folders) {
        if !names[join.names.len()..].iter().any(|known| known.to_lowercase() == key.to_lowercase()) {
            names.push(key.clone());
            origins.push(Origin::Folder(key.clone()));
        }
    }
    if join.options.filename {
        names.push("filename".into());
        origins.push(Origin::Filename);
    }
    let mut notes: Vec<Note> =
        join.files.iter().take(1).flat_map(|file| &file.survey.checker.columns.notes).cloned().collect();
    if names.len() > join.names.len() {
        let (unique, more_notes) = make_unique(&names);
        names = unique;
        notes.extend(more_notes);
    }
    (names.into_iter().zip(origins).collect(), notes)
}

fn kinds_of_folders(join: &Join<'_>, name: &str, origin: &Origin, rule: &Rule) -> Result<Kinds> {
    let mut kinds = Kinds::NONE;
    for file in &join.files {
        let Values::Constant(Some(value)) = file.values(origin) else { continue };
        let spans = &mut [Span::new(0, value.len())];
        rule.erase_markers(value.as_bytes(), spans);
        let cells = Cells { text: value.as_bytes(), spans };
        if rule.first_misfit(cells).is_some() {
            let message = Misfit::new(name, rule, value).message(&join.options.typing, Numerals::unseen());
            return Err(message.at(&file.source.path).into());
        }
        if join.options.typing.infer {
            kinds = rule.observe(kinds, cells).kinds;
        }
    }
    Ok(kinds)
}

/// One note for each set of columns that some files lack.
fn notes_on_lacking_columns(join: &Join<'_>, columns: &[Column]) -> Vec<Note> {
    let mut groups: Vec<(Vec<&str>, Vec<&str>)> = Vec::new();
    for file in join.files.iter().filter(|_| join.options.union_by_name) {
        let lacking: Vec<&str> =
            columns.iter().filter(|column| !file.has(&column.origin)).map(|column| column.name.as_str()).collect();
        match groups.iter_mut().find(|(names, _)| *names == lacking) {
            Some((_, paths)) => paths.push(&file.source.path),
            None if lacking.is_empty() => {}
            None => groups.push((lacking, vec![&file.source.path])),
        }
    }
    let note = |(names, paths): (Vec<&str>, Vec<&str>)| {
        let verb = if paths.len() == 1 { "lacks" } else { "lack" };
        Note::on_file(format!("{} {verb} {}, filled with NULL", listed(paths), listed(names.into_iter().map(shown))))
    };
    groups.into_iter().map(note).collect()
}
