//! One sentence on why a column has its type.

use super::{Offender, Profile, census::Census};
use crate::{
    advice::Message,
    infer::{ColumnType, Rule, loss_as_number},
    tsv::Table,
    wording::shown,
};

pub fn of(table: &Table, column: usize, rule: &Rule, profile: &Profile, census: &Census) -> Message {
    let described = &table.columns[column];
    if table.is_filename(column) {
        return "the path of each row's file".into();
    }
    if described.is_pinned {
        let option = if rule.is_from_schema { "schema_of" } else { "types" };
        return Message::from(format!("pinned to {} by {option}", described.column_type)).naming(option);
    }
    if let (Some(nearest), Some(first)) = (profile.nearest_type, profile.offenders.first()) {
        let wanted = if nearest == ColumnType::Boolean { "true or false" } else { "a number" };
        let (verb, which) = if profile.offender_count == 1 { ("is", "") } else { ("are", "first ") };
        let share = format!("{} of {} cells", profile.offender_count, profile.value_count);
        let file = if table.inputs().nth(1).is_some() { format!(" of {}", first.file) } else { String::new() };
        let place = format!("{which}{} on line {}{file}", shown(&first.value), first.line);
        return format!("{share} {verb} not {wanted}: {place}{}", loss(&first.value)).into();
    }
    match described.column_type {
        _ if profile.value_count == 0 => "no cell has a value".into(),
        ColumnType::Boolean => "every value is true or false".into(),
        ColumnType::Integer => "every value is a whole number that fits in 32 bits".into(),
        _ if described.kinds.is_past_32_bits() => "every value is a whole number, and some need over 32 bits".into(),
        ColumnType::Double => "every value is a number, and some have a point or an exponent".into(),
        _ if !table.options.typing.infer && profile.nearest_type.is_some() => {
            Message::about("infer", "is off, which keeps it text")
        }
        _ if profile.nearest_type.is_some() => {
            "a DOUBLE would change its long whole numbers, and a BIGINT the others".into()
        }
        _ => match census.not_numbers.first().filter(|first| !loss(&first.value).is_empty()) {
            Some(Offender { value, .. }) => {
                format!("no value is a number, true or false: first {}{}", shown(value), loss(value)).into()
            }
            None => "no value is a number, true or false".into(),
        },
    }
}

/// Why a cell that looks like a number is text.
fn loss(cell: &str) -> String {
    loss_as_number(cell.as_bytes()).map_or(String::new(), |loss| format!(", which as a number would lose {loss}"))
}
