//! The options that the reader and the writer share, and the rule that they give each column.

use std::collections::HashMap;

use super::{ByColumn, ColumnType, Lookup, NumberFormat, Rule, TimeFormat, by_column::keyed, unknown_column};
use crate::{error::Result, value::OTHERS};

pub type Markers = ByColumn<Vec<String>>;

#[derive(Clone, Debug, PartialEq)]
pub struct Typing {
    pub infer: bool,
    pub normalize_empty: bool,
    pub big_integers: bool,
    pub nullstr: Markers,
    pub types: Vec<(String, ColumnType)>,
    /// The types that `schema_of` demands. An entry of `types` goes first, and the table may lack these columns.
    pub schema: Vec<(String, ColumnType)>,
    pub decimal_separator: ByColumn<u8>,
    /// Whether a point is no decimal separator until `decimal_separator` says so.
    pub doubts_points: bool,
    pub thousands: ByColumn<Option<char>>,
    pub dateformat: ByColumn<TimeFormat>,
    pub timestampformat: ByColumn<TimeFormat>,
}

impl Default for Typing {
    fn default() -> Self {
        Self {
            infer: true,
            normalize_empty: true,
            big_integers: false,
            nullstr: ByColumn::default(),
            types: Vec::new(),
            schema: Vec::new(),
            decimal_separator: ByColumn::default(),
            doubts_points: false,
            thousands: ByColumn::default(),
            dateformat: ByColumn::default(),
            timestampformat: ByColumn::default(),
        }
    }
}

impl Typing {
    /// Whether any option goes by the name of a column.
    pub fn names_columns(&self) -> bool {
        !self.types.is_empty()
            || !self.schema.is_empty()
            || self.nullstr.names_columns()
            || self.decimal_separator.names_columns()
            || self.thousands.names_columns()
            || self.dateformat.names_columns()
            || self.timestampformat.names_columns()
    }

    pub fn rules(&self, names: &[String]) -> Rules {
        let columns = Lookup::new(names);
        let mut rules = Rules::default();
        rules.usual.big_integers = self.big_integers;
        if self.doubts_points {
            rules.usual.format.decimal_separator = NumberFormat::NO_SEPARATOR;
        }
        for (name, demanded) in &self.schema {
            if let Some(rule) = columns.find(name).map(|column| rules.of_mut(column)) {
                rule.pin = Some(*demanded);
                rule.is_from_schema = true;
            }
        }
        rules.set(&columns, "types", keyed(&self.types), |rule, &pin| {
            rule.pin = Some(pin);
            rule.is_from_schema = false;
        });
        rules.set(&columns, "nullstr", self.nullstr.entries(), |rule, markers| rule.markers.clone_from(markers));
        rules.set(&columns, "decimal_separator", self.decimal_separator.entries(), |rule, &mark| {
            rule.format.decimal_separator = mark;
        });
        rules.set(&columns, "thousands", self.thousands.entries(), |rule, &mark| rule.format.thousands = mark);
        rules.set(&columns, "dateformat", self.dateformat.entries(), |rule, format| rule.dateformat = format.clone());
        rules.set(&columns, "timestampformat", self.timestampformat.entries(), |rule, format| {
            rule.timestampformat = format.clone();
        });
        rules
    }
}

/// The rule of each column of a table.
#[derive(Debug, Default)]
pub struct Rules {
    usual: Rule,
    special: HashMap<usize, Rule, foldhash::fast::FixedState>,
    /// The first column that an option names and the table lacks.
    unknown: Option<(&'static str, String)>,
}

impl Rules {
    pub fn of(&self, column: usize) -> &Rule {
        if self.special.is_empty() { &self.usual } else { self.special.get(&column).unwrap_or(&self.usual) }
    }

    pub fn of_mut(&mut self, column: usize) -> &mut Rule {
        self.special.entry(column).or_insert_with(|| self.usual.clone())
    }

    /// Drops the user's formats for a column whose text DuckDB has written.
    pub fn spell_plainly(&mut self, column: usize) {
        let plain = Rule {
            format: NumberFormat::default(),
            dateformat: TimeFormat::default(),
            timestampformat: TimeFormat::default(),
            ..self.of(column).clone()
        };
        if plain != *self.of(column) {
            *self.of_mut(column) = plain;
        }
    }

    /// Fails if an option names a column that is not among `names`.
    pub fn check(&self, names: &[String]) -> Result<()> {
        self.unknown.as_ref().map_or(Ok(()), |(option, name)| Err(unknown_column(option, name, names)))
    }

    pub(super) fn all(&self) -> impl Iterator<Item = &Rule> {
        self.special.values().chain([&self.usual])
    }

    /// Gives each column its value of `option`: its own, or else the one for every other column.
    fn set<'a, T: 'a>(
        &mut self,
        columns: &Lookup<'_>,
        option: &'static str,
        entries: impl Iterator<Item = (Option<&'a str>, &'a T)>,
        edit: impl Fn(&mut Rule, &T),
    ) {
        let mut named = Vec::new();
        for (key, value) in entries {
            // A column that is really called * keeps its name.
            match (key.and_then(|key| columns.find(key)), key) {
                (Some(column), _) => named.push((column, value)),
                (None, None | Some(OTHERS)) => {
                    self.special.values_mut().chain([&mut self.usual]).for_each(|rule| edit(rule, value));
                }
                (None, Some(key)) => _ = self.unknown.get_or_insert_with(|| (option, key.to_owned())),
            }
        }
        for (column, value) in named {
            edit(self.of_mut(column), value);
        }
    }
}
