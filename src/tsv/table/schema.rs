//! `schema_of`: the names and the order that it demands. Its types are part of each column's rule.

use super::{File, Origin};
use crate::{
    advice::Message,
    error::Result,
    infer::{ColumnType, Lookup, Rules},
    parquet_footer,
    runtime::Host,
    tsv::{ReadOptions, Schema},
    wording::shown,
};

/// `options` with `typing.schema` filled in from `schema_of`.
pub fn resolved(host: &dyn Host, mut options: ReadOptions) -> Result<ReadOptions> {
    options.typing.schema = match &options.schema_of {
        None => Vec::new(),
        Some(Schema::Given(columns)) => columns.clone(),
        Some(Schema::OfParquet(path)) => of_parquet(host, path)?,
    };
    Ok(options)
}

fn of_parquet(host: &dyn Host, path: &str) -> Result<Vec<(String, ColumnType)>> {
    let column = |field: &arrow_schema::FieldRef| match ColumnType::of_arrow(field.data_type()) {
        Some(column_type) => Ok((field.name().clone(), column_type)),
        None => {
            let why = format!("its column {} is {}, which no text is read as", shown(field.name()), field.data_type());
            Err(Message::about("schema_of", format!("cannot use {path}: {why}")).into())
        }
    };
    parquet_footer::schema(host, path)?.fields().iter().map(column).collect()
}

/// Fails where `types` would override the schema. `rules` are those of the [`arranged`] columns.
pub fn check_pins(options: &ReadOptions, rules: &Rules) -> Result<()> {
    for (column, (name, demanded)) in options.typing.schema.iter().enumerate() {
        if let Some(pin) = rules.of(column).pin.filter(|pin| pin != demanded) {
            let text = format!("pins column {} to {pin}, but the schema has {demanded}", shown(name));
            return Err(Message::about("types", text).into());
        }
    }
    Ok(())
}

/// How the columns of `file` differ from the schema. Each difference comes with its column's name.
pub fn differences(options: &ReadOptions, table: &[(String, Origin)], file: &File) -> Vec<(String, Message)> {
    let demanded: Vec<String> = options.typing.schema.iter().map(|(name, _)| name.clone()).collect();
    let lookup = Lookup::new(&demanded);
    let mut differences = Vec::new();
    let mut differ =
        |name: &str, how: String| differences.push((name.to_owned(), format!("column {} {how}", shown(name)).into()));
    let mut is_found = vec![false; demanded.len()];
    let mut last_place = None;
    for name in file.column_names(table) {
        let Some(place) = lookup.find(name) else {
            differ(name, "is not in the schema".into());
            continue;
        };
        is_found[place] = true;
        match last_place.replace(place) {
            _ if options.union_by_name => {}
            _ if name != demanded[place] => {
                differ(name, format!("is spelled {} in the schema", shown(&demanded[place])))
            }
            Some(last) if last > place => {
                differ(name, format!("comes before {} in the schema", shown(&demanded[last])))
            }
            _ => {}
        }
    }
    for (name, _) in demanded.iter().zip(is_found).filter(|(_, is_found)| !is_found && !options.union_by_name) {
        differ(name, "is in the schema, but not in the file".into());
    }
    differences
}

/// The table's columns with the schema's names and order, and then any others, which are faults to be listed.
pub fn arranged(options: &ReadOptions, table: Vec<(String, Origin)>) -> Vec<(String, Origin)> {
    let lookup = Lookup::new(table.iter().map(|(name, _)| name.clone()).collect::<Vec<_>>());
    let mut left: Vec<_> = table.into_iter().map(Some).collect();
    let take = |(name, _): &(String, ColumnType)| {
        let found = lookup.find(name).and_then(|at| left[at].take());
        (name.clone(), found.map_or(Origin::Nowhere, |(_, origin)| origin))
    };
    let mut columns: Vec<_> = options.typing.schema.iter().map(take).collect();
    columns.extend(left.into_iter().flatten());
    columns
}
