//! How each column of a query comes to the writer.

use arrow_schema::{DataType, Field};

use super::{
    api::{Context, LogicalType, TypeId as Id},
    from_vectors::ImportColumn,
    parquet_types::{self, ParquetForm},
};
use crate::{
    error::Result,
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
    pub fn input(&self, pin: Option<ColumnType>, infer: bool) -> Result<(InputKind, ImportColumn)> {
        let typed = |import: ImportColumn| (InputKind::Typed(import.field.clone()), import);
        let as_doubles = || self.as_plain(Id::DOUBLE, DataType::Float64);
        Ok(match (self.family()?, pin) {
            (Family::Text, _) => (InputKind::Text, self.as_text()?),
            (Family::Float, Some(ColumnType::Double)) => typed(as_doubles()?),
            (Family::Float | Family::Decimal, Some(pin)) if pin.is_number() => {
                (InputKind::Rendered(Kinds::NONE), self.as_own_type()?)
            }
            (_, Some(_)) => (InputKind::Rendered(Kinds::NONE), self.as_text()?),
            (Family::Int32, None) if infer => typed(self.as_plain(Id::INTEGER, DataType::Int32)?),
            (Family::Int64, None) if infer => (InputKind::Integers, self.as_plain(Id::BIGINT, DataType::Int64)?),
            // The text of an integer gets from the rule what its value would.
            (Family::Huge, None) if infer => (InputKind::Rendered(Kinds::WHOLE), self.as_text()?),
            (_, None) => typed(self.as_own_type()?),
        })
    }

    /// Whether its values are such as a TSV gives, so that the typing rule can say what other types hold them.
    pub fn is_retypable(&self) -> Result<bool> {
        Ok(!matches!(self.family()?, Family::Other) || matches!(self.logical_type.id()?, Id::BOOLEAN | Id::SQLNULL))
    }

    pub fn as_text(&self) -> Result<ImportColumn> {
        self.as_plain(Id::VARCHAR, DataType::Utf8)
    }

    fn family(&self) -> Result<Family> {
        Ok(match self.logical_type.id()? {
            // JSON is VARCHAR under another name.
            Id::VARCHAR if self.logical_type.name()? == "VARCHAR" => Family::Text,
            Id::TINYINT | Id::SMALLINT | Id::INTEGER | Id::UTINYINT | Id::USMALLINT => Family::Int32,
            Id::BIGINT | Id::UINTEGER => Family::Int64,
            Id::UBIGINT | Id::HUGEINT | Id::UHUGEINT | Id::BIGNUM => Family::Huge,
            Id::FLOAT | Id::DOUBLE => Family::Float,
            Id::DECIMAL => Family::Decimal,
            _ => Family::Other,
        })
    }

    fn as_plain(&self, id: Id, data_type: DataType) -> Result<ImportColumn> {
        Ok(self.import(LogicalType::of(self.context, id)?, Field::new(self.name, data_type, true)))
    }

    fn as_own_type(&self) -> Result<ImportColumn> {
        let ParquetForm { field, export_as } = parquet_types::column(self.name, self.logical_type)?;
        // Parsing a type is slow, and most need no cast.
        let is_same = export_as == self.logical_type.to_sql()?;
        let cast_to =
            if is_same { self.logical_type.try_clone()? } else { LogicalType::parse(self.context, &export_as)? };
        Ok(self.import(cast_to, field))
    }

    fn import(&self, cast_to: LogicalType, field: Field) -> ImportColumn {
        ImportColumn { source: self.position, cast_to, field }
    }
}
