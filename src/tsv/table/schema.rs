//! `schema_of`: the names and the order that it demands. Its types are part of each column's rule.

use super::{File, Origin};
use crate::{
    advice::Message,
    error::{Error, Result},
    infer::{ColumnType, Lookup},
    parquet_footer,
    runtime::Host,
    tsv::{ReadOptions, Schema},
    wording::shown,
};

/// `options` with the demanded types among those of its typing.
pub fn resolved(host: &dyn Host, mut options: ReadOptions) -> Result<ReadOptions> {
    options.typing.schema = match &options.schema_of {
        None => Vec::new(),
        Some(Schema::Given(columns)) => columns.clone(),
        Some(Schema::OfParquet(path)) => of_parquet(host, path)?,
    };
    let pinned = Lookup::new(options.typing.types.iter().map(|(name, _)| name.clone()).collect::<Vec<_>>());
    for (name, demanded) in &options.typing.schema {
        if let Some((_, pin)) = pinned.find(name).map(|at| &options.typing.types[at]).filter(|(_, pin)| pin != demanded)
        {
            return Err(Message::about(
                "types",
                format!("pins column {} to {pin}, but the schema has {demanded}", shown(name)),
            )
            .into());
        }
    }
    Ok(options)
}

fn of_parquet(host: &dyn Host, path: &str) -> Result<Vec<(String, ColumnType)>> {
    let refusal = |why: String| Error::from(Message::about("schema_of", format!("cannot use {path}: {why}")));
    let column = |field: &arrow_schema::FieldRef| match ColumnType::of_arrow(field.data_type()) {
        Some(column_type) => Ok((field.name().clone(), column_type)),
        None => Err(refusal(format!(
            "its column {} is {}, which no text is read as",
            shown(field.name()),
            field.data_type()
        ))),
    };
    parquet_footer::schema(host, path)?.fields().iter().map(column).collect()
}

/// How the columns that `file` has, of the table's, differ from those demanded. Each comes with the column's name.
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
