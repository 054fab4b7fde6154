//! The Parquet form of each DuckDB type that `COPY` carries across unchanged.

use std::sync::Arc;

use arrow_schema::{
    DataType, Field, Fields, TimeUnit,
    extension::{Json, Uuid},
};
use duckdb_neo::{
    Error, Result,
    logical_type::{LogicalType, LogicalTypeID as Id},
    render_identifier_quoted,
};

use crate::{infer::ColumnType, wording::shown};

pub struct Carried {
    pub field: Field,
    /// The type that DuckDB should cast to first, so that its Arrow export loses nothing.
    pub export_as: String,
}

/// The error is the name of the type that is refused.
type CarriedOrRefused = std::result::Result<Carried, String>;

/// Fails for a type that would not come back equal.
pub fn column(name: &str, logical_type: &LogicalType) -> Result<Carried> {
    carry(name, logical_type)?.map_err(|refused| {
        let (name, whole) = (shown(name), logical_type.to_string());
        let part = if whole == refused { String::new() } else { format!(" with {refused} in it") };
        Error::invalid_input(format!(
            "column {name} has the type {whole}{part}, which would not come back equal from Parquet; cast it, for \
             example to VARCHAR"
        ))
    })
}

fn carry(name: &str, logical_type: &LogicalType) -> Result<CarriedOrRefused> {
    let utc = || Some("UTC".into());
    let mut export_as = logical_type.to_text()?;
    let mut via = |other: &str, data_type| {
        export_as = other.to_owned();
        data_type
    };
    let id = logical_type.id()?;
    let data_type = match id {
        Id::Boolean => DataType::Boolean,
        Id::TinyInt => DataType::Int8,
        Id::SmallInt => DataType::Int16,
        Id::Integer => DataType::Int32,
        Id::BigInt => DataType::Int64,
        Id::UTinyInt => DataType::UInt8,
        Id::USmallInt => DataType::UInt16,
        Id::UInteger => DataType::UInt32,
        Id::UBigInt => DataType::UInt64,
        Id::Float => DataType::Float32,
        Id::Double => DataType::Float64,
        Id::Decimal => export_as.parse::<ColumnType>()?.arrow(),
        Id::Date => DataType::Date32,
        Id::Time => DataType::Time64(TimeUnit::Microsecond),
        Id::TimeNs => DataType::Time64(TimeUnit::Nanosecond),
        Id::Timestamp | Id::TimestampSec => via("TIMESTAMP", DataType::Timestamp(TimeUnit::Microsecond, None)),
        Id::TimestampMs => DataType::Timestamp(TimeUnit::Millisecond, None),
        Id::TimestampNs => DataType::Timestamp(TimeUnit::Nanosecond, None),
        Id::TimestampTz => DataType::Timestamp(TimeUnit::Microsecond, utc()),
        Id::TimestampTzNs => DataType::Timestamp(TimeUnit::Nanosecond, utc()),
        Id::Varchar | Id::Enum => via("VARCHAR", DataType::Utf8),
        Id::Blob => via("BLOB", DataType::Binary),
        Id::Uuid => via("BLOB", DataType::FixedSizeBinary(16)),
        Id::SqlNull => via("INTEGER", DataType::Int32),
        Id::List | Id::Array | Id::Map | Id::Struct => return carry_nested(name, logical_type),
        _ => return Ok(Err(export_as)),
    };
    let mut field = Field::new(name, data_type, true);
    if id == Id::Uuid {
        field = field.with_extension_type(Uuid);
    } else if id == Id::Varchar && logical_type.name()? == "JSON" {
        field = field.with_extension_type(Json::default());
    }
    Ok(Ok(Carried { field, export_as }))
}

fn carry_nested(name: &str, logical_type: &LogicalType) -> Result<CarriedOrRefused> {
    let id = logical_type.id()?;
    let given: &[&str] = match id {
        Id::Struct => &[],
        Id::Map => &["key", "value"],
        _ => &["element"],
    };
    let (mut fields, mut types) = (Vec::new(), Vec::new());
    let count = if id == Id::Struct { logical_type.param_count()? } else { given.len() };
    for at in 0..count {
        let (own_name, child) = logical_type.get_param(at)?;
        let child = child.get::<LogicalType>()?.ok_or_else(|| Error::invalid_input("a nested type has no child"))?;
        match carry(given.get(at).unwrap_or(&own_name), &child)? {
            Ok(Carried { field, export_as }) => {
                let label = if id == Id::Struct { render_identifier_quoted(own_name)? } else { String::new() };
                types.push(format!("{label} {export_as}"));
                fields.push(field);
            }
            refused => return Ok(refused),
        }
    }
    let types = types.join(", ");
    let (data_type, export_as) = match (id, fields.as_slice()) {
        (_, []) => return Ok(Err(logical_type.to_text()?)),
        (Id::Struct, _) => (DataType::Struct(fields.into()), format!("STRUCT({types})")),
        (Id::Map, [key, value]) => {
            let entry = DataType::Struct(Fields::from(vec![key.clone().with_nullable(false), value.clone()]));
            (DataType::Map(Arc::new(Field::new("key_value", entry, false)), false), format!("MAP({types})"))
        }
        (_, [element, ..]) => (DataType::List(Arc::new(element.clone())), format!("{types}[]")),
    };
    Ok(Ok(Carried { field: Field::new(name, data_type, true), export_as }))
}
