//! The types that text can become.

use std::{fmt, ops::RangeInclusive, str::FromStr};

use arrow_schema::{DataType, TimeUnit};

use crate::{error::Error, wording::literal};

const MOST_DECIMAL_DIGITS: u8 = 38;

/// Inference gives `Boolean`, `Integer`, `Double` or `Varchar`, and on request `BigInt`. The others need a pin.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ColumnType {
    Boolean,
    TinyInt,
    SmallInt,
    Integer,
    BigInt,
    UTinyInt,
    USmallInt,
    UInteger,
    UBigInt,
    Float,
    Double,
    Decimal { precision: u8, scale: u8 },
    Date,
    Timestamp,
    Varchar,
}

/// Every type but DECIMAL, with its name in SQL and then the others that DuckDB has for it.
const NAMES: [(ColumnType, &[&str]); 14] = [
    (ColumnType::Boolean, &["BOOLEAN", "BOOL"]),
    (ColumnType::TinyInt, &["TINYINT"]),
    (ColumnType::SmallInt, &["SMALLINT", "INT16"]),
    (ColumnType::Integer, &["INTEGER", "INT", "INT32"]),
    (ColumnType::BigInt, &["BIGINT", "INT64"]),
    (ColumnType::UTinyInt, &["UTINYINT", "UINT8"]),
    (ColumnType::USmallInt, &["USMALLINT", "UINT16"]),
    (ColumnType::UInteger, &["UINTEGER", "UINT32"]),
    (ColumnType::UBigInt, &["UBIGINT", "UINT64"]),
    (ColumnType::Float, &["FLOAT", "REAL"]),
    (ColumnType::Double, &["DOUBLE"]),
    (ColumnType::Date, &["DATE"]),
    (ColumnType::Timestamp, &["TIMESTAMP", "DATETIME"]),
    (ColumnType::Varchar, &["VARCHAR", "TEXT", "STRING"]),
];

impl ColumnType {
    pub fn arrow(self) -> DataType {
        match self {
            Self::Boolean => DataType::Boolean,
            Self::TinyInt => DataType::Int8,
            Self::SmallInt => DataType::Int16,
            Self::Integer => DataType::Int32,
            Self::BigInt => DataType::Int64,
            Self::UTinyInt => DataType::UInt8,
            Self::USmallInt => DataType::UInt16,
            Self::UInteger => DataType::UInt32,
            Self::UBigInt => DataType::UInt64,
            Self::Float => DataType::Float32,
            Self::Double => DataType::Float64,
            Self::Decimal { precision, scale } => DataType::Decimal128(precision, scale.cast_signed()),
            Self::Date => DataType::Date32,
            Self::Timestamp => DataType::Timestamp(TimeUnit::Microsecond, None),
            Self::Varchar => DataType::Utf8,
        }
    }

    pub fn of_arrow(data_type: &DataType) -> Option<Self> {
        match *data_type {
            DataType::Decimal32(precision, scale)
            | DataType::Decimal64(precision, scale)
            | DataType::Decimal128(precision, scale) => Self::decimal(precision, scale.try_into().ok()?),
            DataType::LargeUtf8 | DataType::Utf8View => Some(Self::Varchar),
            _ => NAMES.iter().map(|(known, _)| *known).find(|known| known.arrow() == *data_type),
        }
    }

    pub fn is_number(self) -> bool {
        !matches!(self, Self::Boolean | Self::Date | Self::Timestamp | Self::Varchar)
    }

    /// What an integer type holds, or a DECIMAL without its point.
    pub(super) fn range(self) -> Option<RangeInclusive<i128>> {
        let signed = |bits: u32| -(1 << (bits - 1))..=(1 << (bits - 1)) - 1;
        let unsigned = |bits: u32| 0..=(1 << bits) - 1;
        Some(match self {
            Self::TinyInt => signed(8),
            Self::SmallInt => signed(16),
            Self::Integer => signed(32),
            Self::BigInt => signed(64),
            Self::UTinyInt => unsigned(8),
            Self::USmallInt => unsigned(16),
            Self::UInteger => unsigned(32),
            Self::UBigInt => unsigned(64),
            Self::Decimal { precision, .. } => 1 - 10i128.pow(precision.into())..=10i128.pow(precision.into()) - 1,
            _ => return None,
        })
    }

    pub(super) fn decimal(precision: u8, scale: u8) -> Option<Self> {
        let is_valid = (1..=MOST_DECIMAL_DIGITS).contains(&precision) && scale <= precision;
        is_valid.then_some(Self::Decimal { precision, scale })
    }

    fn parse_decimal(name: &str) -> Option<Self> {
        let sizes = name.strip_prefix("DECIMAL").or(name.strip_prefix("NUMERIC"))?;
        let sizes = sizes.trim().strip_prefix('(')?.strip_suffix(')')?;
        let (precision, scale) = sizes.split_once(',').unwrap_or((sizes, "0"));
        Self::decimal(precision.trim().parse().ok()?, scale.trim().parse().ok()?)
    }
}

impl fmt::Display for ColumnType {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Self::Decimal { precision, scale } = self {
            return write!(out, "DECIMAL({precision},{scale})");
        }
        NAMES.iter().filter(|(known, _)| known == self).try_for_each(|(_, names)| out.write_str(names[0]))
    }
}

impl FromStr for ColumnType {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let upper = name.trim().to_ascii_uppercase();
        let known = NAMES.iter().find(|(_, names)| names.contains(&upper.as_str())).map(|(known, _)| *known);
        known.or_else(|| Self::parse_decimal(&upper)).ok_or_else(|| {
            let all = NAMES.map(|(_, names)| names[0]).join(", ");
            let name = literal(name);
            Error::Invalid(format!(
                "{name} is not one of the types {all} and DECIMAL(p,s) with p up to {MOST_DECIMAL_DIGITS}"
            ))
        })
    }
}
