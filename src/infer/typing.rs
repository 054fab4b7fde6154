//! The options that the reader and the writer share, and what they come to for one column.

use std::collections::HashMap;

use super::{
    Builder, Cells, ColumnType, Kinds, Lookup, NumberFormat, Span, TypeEvidence,
    kind::{is_marker, trim_spaces},
    unknown_column,
};
use crate::{
    error::Result,
    wording::{literal, shown},
};

#[derive(Clone, Debug)]
pub struct Typing {
    pub infer: bool,
    pub normalize_empty: bool,
    pub nullstr: Markers,
    pub types: Vec<(String, ColumnType)>,
    pub format: NumberFormat,
}

#[derive(Clone, Debug)]
pub enum Markers {
    Everywhere(Vec<String>),
    PerColumn(Vec<(String, Vec<String>)>),
}

impl Default for Typing {
    fn default() -> Self {
        let nullstr = Markers::Everywhere(Vec::new());
        Self { infer: true, normalize_empty: true, nullstr, types: Vec::new(), format: NumberFormat::default() }
    }
}

/// What the user said about one column.
#[derive(Clone, Debug, Default)]
pub struct Rule {
    pub markers: Vec<String>,
    pub pin: Option<ColumnType>,
    pub format: NumberFormat,
}

/// The rule of each column of a table.
#[derive(Debug, Default)]
pub struct Rules {
    usual: Rule,
    special: HashMap<usize, Rule>,
    /// The first column that an option names and the table lacks.
    unknown: Option<(&'static str, String)>,
}

impl Typing {
    pub fn names_columns(&self) -> bool {
        !self.types.is_empty() || matches!(self.nullstr, Markers::PerColumn(_))
    }

    /// The value for `nullstr` that keeps all that this one makes NULL, and adds `markers` for `column`.
    pub fn nullstr_with(&self, column: &str, markers: &[&str]) -> String {
        let list = |known: &[String], added: &[&str]| {
            let all: Vec<String> = known.iter().map(String::as_str).chain(added.iter().copied()).map(literal).collect();
            format!("[{}]", all.join(", "))
        };
        let per_column = match &self.nullstr {
            Markers::Everywhere(known) if !known.is_empty() => return list(known, markers),
            Markers::Everywhere(_) => &[],
            Markers::PerColumn(per_column) => per_column.as_slice(),
        };
        let (ours, others): (Vec<_>, Vec<_>) =
            per_column.iter().partition(|(name, _)| name.to_lowercase() == column.to_lowercase());
        let ours = format!("{}: {}", literal(column), list(ours.first().map_or(&[], |(_, known)| known), markers));
        let others = others.iter().map(|(name, known)| format!("{}: {}", literal(name), list(known, &[])));
        format!("{{{}}}", others.chain([ours]).collect::<Vec<_>>().join(", "))
    }

    /// What to do about a `cell` that the pin of `column` cannot hold. `option` starts the option, as in `nullstr :=`.
    pub fn misfit_advice(&self, column: &str, cell: &[u8], option: &str) -> String {
        let other_pin = "pin the column to a type that holds it";
        let cell = str::from_utf8(trim_spaces(cell)).ok().filter(|cell| shown(cell) == literal(cell));
        cell.map_or(other_pin.into(), |cell| {
            let first = if is_marker(cell.as_bytes()) { String::new() } else { format!("{other_pin}, or ") };
            format!("{first}if it means missing, try {option} {}", self.nullstr_with(column, &[cell]))
        })
    }

    pub fn rules(&self, names: &[String]) -> Rules {
        let mut rules = Rules::default();
        rules.usual.format = self.format;
        let per_column = match &self.nullstr {
            Markers::PerColumn(per_column) => per_column.as_slice(),
            Markers::Everywhere(markers) => {
                rules.usual.markers.clone_from(markers);
                &[]
            }
        };
        if !self.names_columns() {
            return rules;
        }
        let columns = Lookup::new(names);
        let mut change = |option, name: &String, edit: &dyn Fn(&mut Rule)| match columns.find(name) {
            Some(column) => edit(rules.special.entry(column).or_insert_with(|| rules.usual.clone())),
            None => drop(rules.unknown.get_or_insert((option, name.clone()))),
        };
        for (name, markers) in per_column {
            change("nullstr", name, &|rule| rule.markers.extend_from_slice(markers));
        }
        for (name, pin) in &self.types {
            change("types", name, &|rule| rule.pin = Some(*pin));
        }
        rules
    }
}

impl Rules {
    pub fn of(&self, column: usize) -> &Rule {
        if self.special.is_empty() { &self.usual } else { self.special.get(&column).unwrap_or(&self.usual) }
    }

    /// Fails if an option names a column that is not among `names`.
    pub fn check(&self, names: &[String]) -> Result<()> {
        self.unknown.as_ref().map_or(Ok(()), |(option, name)| Err(unknown_column(option, name, names)))
    }
}

impl Rule {
    pub fn kind_of(&self, cell: &str) -> Kinds {
        self.format.kind_of(cell)
    }

    /// Adds `cells` to the kinds seen `before`.
    pub fn observe(&self, before: Kinds, cells: Cells<'_>) -> TypeEvidence {
        TypeEvidence::observe(before, cells, self.format)
    }

    /// `rows` is how many cells will come.
    pub fn builder(&self, column_type: ColumnType, rows: usize) -> Builder {
        Builder::new(column_type, self.format, rows)
    }

    /// The row of the first cell that does not fit the pin.
    pub fn first_misfit(&self, cells: Cells<'_>) -> Option<usize> {
        let pin = self.pin.filter(|pin| *pin != ColumnType::Varchar)?;
        self.builder(pin, cells.spans.len()).append(cells, false).err()
    }

    pub fn is_null(&self, cell: &[u8]) -> bool {
        let trimmed = trim_spaces(cell);
        self.markers.iter().any(|marker| marker.as_bytes() == trimmed || marker.as_bytes() == cell)
    }

    /// Makes the cells that hold a marker NULL.
    pub fn erase_markers(&self, text: &[u8], spans: &mut [Span]) {
        if !self.markers.is_empty() {
            spans.iter_mut().filter(|span| self.is_null(span.of(text))).for_each(|span| *span = Span::NULL);
        }
    }
}
