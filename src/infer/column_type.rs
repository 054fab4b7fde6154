//! The types that text can become.

use std::{fmt, str::FromStr};

use arrow_schema::{DataType, TimeUnit};

use crate::{error::Error, wording::literal};

/// Inference gives `Boolean`, `Integer`, `Double` or `Varchar`. The others need a pin.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ColumnType {
    Boolean,
    Integer,
    BigInt,
    Double,
    Decimal { precision: u8, scale: u8 },
    Date,
    Timestamp,
    Varchar,
}

impl ColumnType {
    pub fn arrow(self) -> DataType {
        match self {
            Self::Boolean => DataType::Boolean,
            Self::Integer => DataType::Int32,
            Self::BigInt => DataType::Int64,
            Self::Double => DataType::Float64,
            Self::Decimal { precision, scale } => DataType::Decimal128(precision, scale.cast_signed()),
            Self::Date => DataType::Date32,
            Self::Timestamp => DataType::Timestamp(TimeUnit::Microsecond, None),
            Self::Varchar => DataType::Utf8,
        }
    }

    pub fn is_number(self) -> bool {
        matches!(self, Self::Integer | Self::BigInt | Self::Double | Self::Decimal { .. })
    }

    fn decimal(name: &str) -> Option<Self> {
        let sizes = name.strip_prefix("DECIMAL").or(name.strip_prefix("NUMERIC"))?;
        let sizes = sizes.trim().strip_prefix('(')?.strip_suffix(')')?;
        let (precision, scale) = sizes.split_once(',').unwrap_or((sizes, "0"));
        let (precision, scale) = (precision.trim().parse().ok()?, scale.trim().parse().ok()?);
        ((1..=38).contains(&precision) && scale <= precision).then_some(Self::Decimal { precision, scale })
    }
}

impl fmt::Display for ColumnType {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Boolean => "BOOLEAN",
            Self::Integer => "INTEGER",
            Self::BigInt => "BIGINT",
            Self::Double => "DOUBLE",
            Self::Decimal { precision, scale } => return write!(out, "DECIMAL({precision},{scale})"),
            Self::Date => "DATE",
            Self::Timestamp => "TIMESTAMP",
            Self::Varchar => "VARCHAR",
        })
    }
}

impl FromStr for ColumnType {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        Ok(match name.trim().to_ascii_uppercase().as_str() {
            "BOOLEAN" | "BOOL" => Self::Boolean,
            "INTEGER" | "INT" | "INT32" => Self::Integer,
            "BIGINT" | "INT64" => Self::BigInt,
            "DOUBLE" => Self::Double,
            "DATE" => Self::Date,
            "TIMESTAMP" | "DATETIME" => Self::Timestamp,
            "VARCHAR" | "TEXT" | "STRING" => Self::Varchar,
            other => Self::decimal(other).ok_or_else(|| {
                Error::Invalid(format!(
                    "{} is not one of the types BOOLEAN, INTEGER, BIGINT, DOUBLE, DECIMAL(p,s) with p up to 38, \
                     DATE, TIMESTAMP and VARCHAR",
                    literal(name)
                ))
            })?,
        })
    }
}
