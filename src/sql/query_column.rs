//! How each column of a query comes to the writer.

use arrow_schema::{DataType, Field};
use duckdb_neo::{
    DuckDBType, Result,
    connection::Context,
    logical_type::{LogicalType, LogicalTypeID as Id},
};

use super::{
    from_vectors::ImportColumn,
    parquet_types::{self, Carried},
};
use crate::{
    infer::{ColumnType, Kinds},
    write::InputKind,
};

pub struct QueryColumn<'a> {
    pub context: &'a Context,
    pub position: usize,
    pub name: &'a str,
    pub logical_type: &'a LogicalType,
}

enum Family {
    Text,
    /// Integers that all fit in 32 bits, that all fit in 64, and the others.
    Int32,
    Int64,
    Huge,
    Float,
    Decimal,
    Other,
}

impl QueryColumn<'_> {
    pub fn arrival(&self, pin: Option<ColumnType>, infer: bool) -> Result<(InputKind, ImportColumn)> {
        let typed = |wanted: ImportColumn| (InputKind::Typed(wanted.field.clone()), wanted);
        let as_doubles = || self.as_plain::<f64>(DataType::Float64);
        Ok(match (self.family()?, pin) {
            (Family::Text, _) => (InputKind::Text, self.as_text()?),
            (Family::Float, Some(ColumnType::Double)) => typed(as_doubles()?),
            (Family::Float | Family::Decimal, Some(pin)) if pin.is_number() => {
                (InputKind::Rendered(Kinds::NONE), self.as_carried()?)
            }
            (_, Some(_)) => (InputKind::Rendered(Kinds::NONE), self.as_text()?),
            (Family::Int32, None) if infer => typed(self.as_plain::<i32>(DataType::Int32)?),
            (Family::Int64, None) if infer => (InputKind::Integers, self.as_plain::<i64>(DataType::Int64)?),
            // The text of an integer gets from the rule what its value would.
            (Family::Huge, None) if infer => (InputKind::Rendered(Kinds::WHOLE), self.as_text()?),
            (_, None) => typed(self.as_carried()?),
        })
    }

    pub fn as_text(&self) -> Result<ImportColumn> {
        self.as_plain::<String>(DataType::Utf8)
    }

    fn family(&self) -> Result<Family> {
        Ok(match self.logical_type.id()? {
            // JSON is VARCHAR under another name.
            Id::Varchar if self.logical_type.name()? == "VARCHAR" => Family::Text,
            Id::TinyInt | Id::SmallInt | Id::Integer | Id::UTinyInt | Id::USmallInt => Family::Int32,
            Id::BigInt | Id::UInteger => Family::Int64,
            Id::UBigInt | Id::HugeInt | Id::UHugeInt | Id::BigNum => Family::Huge,
            Id::Float | Id::Double => Family::Float,
            Id::Decimal => Family::Decimal,
            _ => Family::Other,
        })
    }

    fn as_plain<T: DuckDBType>(&self, data_type: DataType) -> Result<ImportColumn> {
        Ok(self.wanted(T::logical_type(self.context)?, Field::new(self.name, data_type, true)))
    }

    fn as_carried(&self) -> Result<ImportColumn> {
        let Carried { field, export_as } = parquet_types::column(self.name, self.logical_type)?;
        // Parsing a type is slow, and most need no cast.
        let is_same = export_as == self.logical_type.to_text()?;
        let cast_to =
            if is_same { self.logical_type.clone() } else { LogicalType::from_text(self.context, &export_as)? };
        Ok(self.wanted(cast_to, field))
    }

    fn wanted(&self, cast_to: LogicalType, field: Field) -> ImportColumn {
        ImportColumn { source: self.position, source_type: self.logical_type.clone(), cast_to, field }
    }
}
