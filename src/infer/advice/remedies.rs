//! Finds other rules that would give a column a type. One is suggested only if every cell seen fits it.

use super::{Suggestion, formats::Formats, numerals::Numerals, times::Times};
use crate::infer::{
    ColumnType, Kinds, Rule,
    kind::{is_missing, trim_spaces},
};

pub struct Remedies {
    rule: Rule,
    /// The known spellings of "missing" that were seen. There are only so many.
    missing: Vec<String>,
    /// Of the cells that are no such spelling.
    kinds: Kinds,
    /// Each is `None` once a cell rules it out.
    formats: Option<Formats>,
    numerals: Option<Numerals>,
    times: Option<Times>,
}

impl Remedies {
    pub fn new(rule: Rule) -> Self {
        Self {
            missing: Vec::new(),
            kinds: Kinds::NONE,
            formats: Some(Formats::new(rule.format)),
            numerals: Some(Numerals::new(rule.pin)),
            times: Some(Times::default()),
            rule,
        }
    }

    /// `kind` is what the column's rule makes of `cell`, which is not empty.
    pub fn observe(&mut self, cell: &str, kind: Kinds) {
        let is_hopeless = self.formats.is_none() && self.numerals.is_none() && self.times.is_none();
        if is_hopeless && self.kinds == Kinds::TEXT {
            return;
        }
        let cell = trim_spaces(cell.as_bytes());
        if kind == Kinds::TEXT && is_missing(cell) {
            if !self.missing.iter().any(|known| known.as_bytes() == cell) {
                self.missing.push(String::from_utf8_lossy(cell).into_owned());
            }
            return;
        }
        self.kinds |= kind;
        self.formats.take_if(|formats| !formats.observe(cell, kind));
        self.numerals.take_if(|numerals| !self.rule.format.with_plain(cell, |plain| numerals.observe(plain, kind)));
        self.times.take_if(|times| kind != Kinds::TEXT || !times.observe(cell));
    }

    /// For a column of text. What loses nothing comes first.
    pub fn suggestions(&self) -> Vec<Suggestion> {
        if self.kinds == Kinds::NONE {
            return Vec::new();
        }
        if self.kinds != Kinds::TEXT {
            return self.for_missing(self.kinds.is_number());
        }
        let mut suggestions = self.spellings();
        if let Some(numerals) = &self.numerals {
            suggestions = numerals.suggestions(&self.rule);
            if !self.missing.is_empty() && !suggestions.first().is_some_and(|first| first.is_safe) {
                // Codes and tiny p-values stay text, but their gaps can be NULL all the same.
                suggestions.insert(0, Suggestion::safe(self.rule.clone()));
            }
        }
        suggestions.into_iter().map(|suggestion| self.with_missing(suggestion)).collect()
    }

    /// For one cell that the pin refuses. The caller tries each on it. `others` has the column's other such cells.
    pub(super) fn for_misfit(&self, others: Numerals) -> Vec<Suggestion> {
        let numerals = self.numerals.map(|mut numerals| {
            numerals.merge(others);
            numerals
        });
        let rounds = numerals.is_some_and(|numerals| numerals.is_rounded_as_double);
        let mut suggestions = if self.missing.is_empty() {
            let wider = numerals.as_ref().and_then(Numerals::exact_type).into_iter();
            let wider = wider.chain(rounds.then_some(ColumnType::Double));
            let wider = wider.map(|pin| Suggestion::conditional("to hold it as a number", self.pinned(pin)));
            wider.chain(self.spellings().into_iter().map(|other| Suggestion { is_safe: false, ..other })).collect()
        } else {
            let described = |suggestion: Suggestion| match suggestion.rule.markers == self.rule.markers {
                // The user chose the pin, so a change of it is theirs to make.
                true => Suggestion::conditional("to keep it", suggestion.rule),
                false => Suggestion { condition: "if it means missing".into(), ..suggestion },
            };
            Vec::from_iter(
                self.for_missing(self.rule.pin.is_some_and(ColumnType::is_number)).into_iter().map(described),
            )
        };
        // What loses digits says so, and comes last.
        let loses_digits = |other: &mut Suggestion| {
            rounds && other.rule.pin == Some(ColumnType::Double) && self.rule.pin != other.rule.pin
        };
        let rounding: Vec<_> = suggestions.extract_if(.., loses_digits).collect();
        suggestions
            .extend(rounding.into_iter().map(|other| Suggestion::conditional("to round long decimals", other.rule)));
        suggestions
    }

    /// Where only spellings of "missing" are in the way. Among numbers, NaN can also be kept.
    fn for_missing(&self, are_numbers: bool) -> Vec<Suggestion> {
        if self.missing.is_empty() {
            return Vec::new();
        }
        let as_null = self.with_missing(Suggestion::safe(self.rule.clone()));
        let has_nan = self.missing.iter().any(|marker| is_nan(marker));
        if !(are_numbers && has_nan) || self.kinds | Kinds::NUMBER == Kinds::TEXT {
            return vec![as_null];
        }
        let as_nan = self.with_missing(Suggestion::safe(self.pinned(ColumnType::Double)));
        vec![as_nan, Suggestion::conditional("if NaN means missing", as_null.rule)]
    }

    /// Other ways to read the cells as they are written.
    fn spellings(&self) -> Vec<Suggestion> {
        let formats = self.formats.iter().flat_map(|formats| formats.suggestions(&self.rule));
        formats.chain(self.times.iter().flat_map(|times| times.suggestions(&self.rule))).collect()
    }

    fn pinned(&self, pin: ColumnType) -> Rule {
        // A schema's DOUBLE takes NaN and Inf only beside a pin of the user's.
        let needs_own_pin = self.missing.iter().any(|marker| is_nan(marker))
            || self.numerals.is_some_and(|numerals| numerals.has_infinity);
        Rule { pin: Some(pin), is_from_schema: self.rule.is_from_schema && !needs_own_pin, ..self.rule.clone() }
    }

    fn with_missing(&self, mut suggestion: Suggestion) -> Suggestion {
        let keeps_nan = suggestion.rule.pin == Some(ColumnType::Double) && !suggestion.rule.is_from_schema;
        let markers = self.missing.iter().filter(|marker| !(keeps_nan && is_nan(marker)));
        suggestion.rule.markers.extend(markers.cloned());
        // Laboratories write it for "not detected", which is a result.
        if self.missing.iter().any(|marker| marker.eq_ignore_ascii_case("ND")) {
            let joint = if suggestion.condition.is_empty() { "" } else { ", and " };
            suggestion =
                Suggestion::conditional(format!("{}{joint}if ND means missing", suggestion.condition), suggestion.rule);
        }
        suggestion
    }
}

fn is_nan(marker: &str) -> bool {
    marker.eq_ignore_ascii_case("NaN")
}
