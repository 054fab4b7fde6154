//! One sentence on why a column has its type, with the option that would change it.

use super::{Profile, census::Census, remedy::Remedy};
use crate::{
    infer::{ColumnType, loss_as_number},
    tsv::Table,
    wording::shown,
};

pub fn of(table: &Table, column: usize, census: &Census, profile: &Profile) -> String {
    let described = &table.columns[column];
    if described.is_pinned {
        return format!("pinned to {} by types", described.column_type);
    }
    if table.is_filename(column) {
        return "the path of each row's file".into();
    }
    let fix = fix(table, column, census, profile).map_or(String::new(), |fix| format!("; {fix}"));
    if let (Some(nearest), Some(first)) = (profile.nearest_type, profile.offenders.first()) {
        let wanted = if nearest == ColumnType::Boolean { "true or false" } else { "a number" };
        let (count, total) = (profile.offender_count, profile.value_count);
        let (verb, which) = if count == 1 { ("is", "") } else { ("are", "first ") };
        let file = if table.inputs().nth(1).is_some() { format!(" of {}", first.file) } else { String::new() };
        let place = format!("{which}{} on line {}{file}", shown(&first.value), first.line);
        return format!("{count} of {total} cells {verb} not {wanted}: {place}{}{fix}", loss(&first.value));
    }
    match described.column_type {
        _ if profile.value_count == 0 => "no cell has a value".into(),
        ColumnType::Boolean => "every value is true or false".into(),
        ColumnType::Integer => "every value is a whole number that fits in 32 bits".into(),
        ColumnType::Double => "every value is a number, and some have a point, an exponent or over 32 bits".into(),
        _ if profile.nearest_type.is_some() => "infer := false keeps it text".into(),
        _ => match census.not_numbers.first().filter(|first| !loss(&first.value).is_empty()) {
            Some(first) => {
                format!("no value is a number, true or false: first {}{}{fix}", shown(&first.value), loss(&first.value))
            }
            None => format!("no value is a number, true or false{fix}"),
        },
    }
}

/// Why a cell that looks like a number is text.
fn loss(cell: &str) -> String {
    loss_as_number(cell.as_bytes()).map_or(String::new(), |loss| format!(", which as a number would lose {loss}"))
}

fn fix(table: &Table, column: usize, census: &Census, profile: &Profile) -> Option<String> {
    let name = &table.columns[column].name;
    let nullstr = |cells: Vec<&str>| format!("nullstr := {}", table.options.typing.nullstr_with(name, &cells));
    let for_markers =
        (!census.markers.is_empty()).then(|| nullstr(census.markers.iter().map(String::as_str).collect()));
    let has_odd_cells = census.values > census.numbers + census.marker_count;
    if has_odd_cells && let Some((remedy, others)) = census.remedies.split_first() {
        let options: Vec<String> = for_markers.into_iter().chain([remedy.option(name)]).collect();
        // 1,234 has two readings, and only the user knows which.
        let reads_otherwise = |other: &&Remedy| match (remedy, other) {
            (Remedy::Format(ours), Remedy::Format(theirs)) => ours.decimal_separator != theirs.decimal_separator,
            _ => false,
        };
        let condition = match (remedy, others.iter().find(reads_otherwise)) {
            (_, Some(other)) => {
                format!("if the mark is a decimal separator, use {}; if it marks thousands, ", other.option(name))
            }
            (Remedy::Pin(pin), _) if pin.is_number() => "to read them as numbers all the same, ".to_owned(),
            _ => String::new(),
        };
        return Some(format!("{condition}try {}", options.join(", ")));
    }
    if profile.offender_count == census.marker_count {
        return for_markers.map(|option| format!("try {option}"));
    }
    // Other values are worth making NULL only where they are the exception, and all known.
    let offenders = || profile.offenders.iter().filter(|offender| offender.is_whole);
    let are_all_known = offenders().map(|offender| offender.count).sum::<u64>() == profile.offender_count;
    let are_few = (1..=profile.value_count / 2).contains(&profile.offender_count.saturating_sub(census.marker_count));
    let option = || nullstr(offenders().map(|offender| offender.value.as_str()).collect());
    (are_all_known && are_few).then(|| format!("to read that as missing, try {}", option()))
}
