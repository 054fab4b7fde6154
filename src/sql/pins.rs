//! How a pin in the reader holds through `COPY`, which is shown only the names and types of the query's columns.
//!
//! Pinned text carries a collation that changes no comparison, and so is known under any name. No other type can carry
//! a mark, so each reader also leaves its pins for the next `COPY` that is planned, which goes by name and type.
//!
//! A reader of an earlier statement leaves them too, if that is prepared and not yet executed. So the pins count only
//! once their reader is seen to scan. Until then, as under `UNION ALL`, `COPY` keeps the rows that it gets.

use std::{
    collections::HashSet,
    sync::{Arc, Weak},
};

use super::{
    api::{Context, LogicalType, TypeId},
    statement::Reader,
};
use crate::{error::Result, infer::ColumnType, tsv::Column};

/// Compares bytes, as text with no collation does. Users who want that write `C`.
const PINNED_TEXT_COLLATION: &str = "posix";

pub fn pinned_text(context: &Context) -> Result<LogicalType> {
    Ok(LogicalType::collated_text(context, PINNED_TEXT_COLLATION)?)
}

pub fn is_pinned_text(logical_type: &LogicalType) -> Result<bool> {
    Ok(logical_type.id()? == TypeId::VARCHAR && logical_type.collation()? == PINNED_TEXT_COLLATION)
}

/// Whether a reader that has not begun to scan would add to the pins that are in force.
pub fn are_in_doubt(all: &[ReaderPins]) -> bool {
    !all.iter().all(|pins| all.iter().any(|known| known.are_in_force() && known.include(pins)))
}

/// What one reader has settled, and its `COPY` must not undo.
pub struct ReaderPins {
    reader: Weak<Reader>,
    /// Names in lower case, and SQL types.
    columns: HashSet<(String, String)>,
    pub keeps_empty_text: bool,
    pub has_big_integers: bool,
    /// Whether it gives text in which a point is no decimal separator. That text may reach `COPY` under any name, and
    /// mixed with numbers that DuckDB has spelled, so `COPY` can assume neither format.
    pub has_decimal_commas: bool,
}

impl ReaderPins {
    /// `None` if it has settled nothing.
    pub fn of(reader: &Arc<Reader>) -> Option<Self> {
        let table = &reader.table;
        // A BIGINT that is not pinned was asked for with `big_integers`.
        let pinned = table.columns.iter().filter(|column| column.is_pinned || column.column_type == ColumnType::BigInt);
        let is_comma_text = |(at, column): (usize, &Column)| {
            column.column_type == ColumnType::Varchar && table.rule(at).format.decimal_separator == b','
        };
        let pins = Self {
            reader: Arc::downgrade(reader),
            columns: pinned.map(|column| (column.name.to_lowercase(), column.column_type.to_string())).collect(),
            keeps_empty_text: !table.options.typing.normalize_empty,
            has_big_integers: table.options.typing.big_integers,
            has_decimal_commas: table.columns.iter().enumerate().any(is_comma_text),
        };
        (!pins.columns.is_empty() || pins.keeps_empty_text || pins.has_big_integers || pins.has_decimal_commas)
            .then_some(pins)
    }

    /// Whether the reader is known by now to be part of the running statement. A dropped reader counts: DuckDB
    /// drops one from the plan where it sees that none of its rows are wanted.
    pub fn are_in_force(&self) -> bool {
        self.reader.upgrade().is_none_or(|reader| reader.is_scanning())
    }

    fn include(&self, other: &Self) -> bool {
        self.columns.is_superset(&other.columns)
            && self.keeps_empty_text >= other.keeps_empty_text
            && self.has_big_integers >= other.has_big_integers
            && self.has_decimal_commas >= other.has_decimal_commas
    }

    pub fn cover(&self, name: &str, logical_type: &LogicalType) -> Result<bool> {
        Ok(self.columns.contains(&(name.to_lowercase(), logical_type.to_sql()?)))
    }
}
