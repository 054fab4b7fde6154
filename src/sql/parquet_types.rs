//! The Parquet form of each DuckDB type that `COPY` carries across unchanged.

use std::sync::Arc;

use arrow_schema::{
    DataType, Field, Fields, TimeUnit,
    extension::{Json, Uuid},
};

use super::api::{LogicalType, TypeId as Id};
use crate::{
    error::{Error, Result},
    infer::ColumnType,
    wording::shown,
};

pub struct ParquetForm {
    pub field: Field,
    /// The type that DuckDB should cast to first, so that its Arrow export loses nothing.
    pub export_as: String,
}

/// The error is the name of the type that is refused.
type FormOrRefused = std::result::Result<ParquetForm, String>;

/// Fails for a type that would not come back equal.
pub fn column(name: &str, logical_type: &LogicalType) -> Result<ParquetForm> {
    let whole = logical_type.to_sql()?;
    form_of(name, logical_type)?.map_err(|refused| {
        let name = shown(name);
        let part = if whole == refused { String::new() } else { format!(" with {refused} in it") };
        Error::Invalid(format!(
            "column {name} has the type {whole}{part}, which would not come back equal from Parquet; cast it, for \
             example to VARCHAR"
        ))
    })
}

fn form_of(name: &str, logical_type: &LogicalType) -> Result<FormOrRefused> {
    let utc = || Some("UTC".into());
    let mut export_as = logical_type.to_sql()?;
    let mut via = |other: &str, data_type| {
        export_as = other.to_owned();
        data_type
    };
    let id = logical_type.id()?;
    let data_type = match id {
        Id::BOOLEAN => DataType::Boolean,
        Id::TINYINT => DataType::Int8,
        Id::SMALLINT => DataType::Int16,
        Id::INTEGER => DataType::Int32,
        Id::BIGINT => DataType::Int64,
        Id::UTINYINT => DataType::UInt8,
        Id::USMALLINT => DataType::UInt16,
        Id::UINTEGER => DataType::UInt32,
        Id::UBIGINT => DataType::UInt64,
        Id::FLOAT => DataType::Float32,
        Id::DOUBLE => DataType::Float64,
        Id::DECIMAL => export_as.parse::<ColumnType>()?.arrow(),
        Id::DATE => DataType::Date32,
        Id::TIME => DataType::Time64(TimeUnit::Microsecond),
        Id::TIME_NS => DataType::Time64(TimeUnit::Nanosecond),
        Id::TIMESTAMP | Id::TIMESTAMP_SEC => via("TIMESTAMP", DataType::Timestamp(TimeUnit::Microsecond, None)),
        Id::TIMESTAMP_MS => DataType::Timestamp(TimeUnit::Millisecond, None),
        Id::TIMESTAMP_NS => DataType::Timestamp(TimeUnit::Nanosecond, None),
        Id::TIMESTAMP_TZ => DataType::Timestamp(TimeUnit::Microsecond, utc()),
        Id::TIMESTAMP_TZ_NS => DataType::Timestamp(TimeUnit::Nanosecond, utc()),
        Id::VARCHAR | Id::ENUM => via("VARCHAR", DataType::Utf8),
        Id::BLOB => via("BLOB", DataType::Binary),
        Id::UUID => via("BLOB", DataType::FixedSizeBinary(16)),
        Id::SQLNULL => via("INTEGER", DataType::Int32),
        Id::LIST | Id::ARRAY | Id::MAP | Id::STRUCT => return form_of_nested(name, logical_type),
        _ => return Ok(Err(export_as)),
    };
    let mut field = Field::new(name, data_type, true);
    if id == Id::UUID {
        field = field.with_extension_type(Uuid);
    } else if id == Id::VARCHAR && logical_type.name()? == "JSON" {
        field = field.with_extension_type(Json::default());
    }
    Ok(Ok(ParquetForm { field, export_as }))
}

fn form_of_nested(name: &str, logical_type: &LogicalType) -> Result<FormOrRefused> {
    let id = logical_type.id()?;
    let given: &[&str] = match id {
        Id::STRUCT => &[],
        Id::MAP => &["key", "value"],
        _ => &["element"],
    };
    let mut fields = Vec::new();
    let mut types = Vec::new();
    let count = if id == Id::STRUCT { logical_type.parameter_count()? } else { given.len() };
    for at in 0..count {
        let (own_name, child) = logical_type.child(at)?;
        match form_of(given.get(at).copied().unwrap_or(&own_name), &child)? {
            Ok(ParquetForm { field, export_as }) => {
                let label =
                    if id == Id::STRUCT { format!("\"{}\"", own_name.replace('"', "\"\"")) } else { String::new() };
                types.push(format!("{label} {export_as}"));
                fields.push(field);
            }
            refused => return Ok(refused),
        }
    }
    let types = types.join(", ");
    let (data_type, export_as) = match (id, fields.as_slice()) {
        (_, []) => return Ok(Err(logical_type.to_sql()?)),
        (Id::STRUCT, _) => (DataType::Struct(fields.into()), format!("STRUCT({types})")),
        (Id::MAP, [key, value]) => {
            let entry = DataType::Struct(Fields::from(vec![key.clone().with_nullable(false), value.clone()]));
            (DataType::Map(Arc::new(Field::new("key_value", entry, false)), false), format!("MAP({types})"))
        }
        (_, [element, ..]) => (DataType::List(Arc::new(element.clone())), format!("{types}[]")),
    };
    Ok(Ok(ParquetForm { field: Field::new(name, data_type, true), export_as }))
}
