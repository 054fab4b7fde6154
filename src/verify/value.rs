//! The value of a cell, in a form that both sides can be brought to and that can be hashed.

use std::hash::BuildHasher;

use arrow_array::{
    Array, ArrayRef,
    cast::AsArray,
    types::{Decimal128Type, DecimalType, Float64Type, Int32Type, Int64Type},
};
use arrow_cast::{
    CastOptions, cast_with_options,
    display::{ArrayFormatter, FormatOptions},
};
use arrow_schema::{DataType, TimeUnit};
use foldhash::quality::FixedState;
use jiff::{SignedDuration, civil};
use twox_hash::XxHash3_64;

use crate::{error::Result, wording::shown};

pub const NANOS_A_MICRO: i128 = 1000;
pub const NANOS_A_DAY: i128 = 86_400_000_000_000;
pub const EPOCH: civil::DateTime = civil::date(1970, 1, 1).at(0, 0, 0, 0);

/// What a Parquet column can hold, which decides how the TSV's cells are read for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Domain {
    /// Also every type that is not listed here, by how it prints.
    Text,
    Boolean,
    /// Integers and decimals.
    Exact {
        scale: u8,
    },
    Float,
    Double,
    Date,
    Timestamp,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value<'a> {
    Null,
    Text(&'a [u8]),
    /// A boolean as 0 or 1, a number times ten to its scale, or nanoseconds since 1970.
    Whole(i128),
    Real(f64),
}

/// A seed for each kind of value, so that no number has the hash of NULL.
const HASHERS: [FixedState; 3] = [FixedState::with_seed(1), FixedState::with_seed(2), FixedState::with_seed(3)];

impl Value<'_> {
    #[inline(always)]
    pub fn hash(self) -> u64 {
        match self {
            Self::Null => HASHERS[0].hash_one(0u8),
            Self::Text(text) => XxHash3_64::oneshot(text),
            Self::Whole(number) => HASHERS[1].hash_one(number),
            Self::Real(number) => HASHERS[2].hash_one(if number.is_nan() { f64::NAN } else { number }.to_bits()),
        }
    }
}

/// The hash of a row so far, with that of its next cell. The order of the cells matters.
#[inline(always)]
pub fn extend_hash(row: u64, cell: u64) -> u64 {
    HASHERS[0].hash_one((row, cell))
}

impl Domain {
    pub fn of(data_type: &DataType) -> Self {
        match data_type {
            DataType::Boolean => Self::Boolean,
            DataType::Decimal32(_, scale) | DataType::Decimal64(_, scale) | DataType::Decimal128(_, scale) => {
                Self::Exact { scale: scale.unsigned_abs() }
            }
            DataType::Float16 | DataType::Float32 => Self::Float,
            DataType::Float64 => Self::Double,
            DataType::Date32 => Self::Date,
            DataType::Timestamp(..) => Self::Timestamp,
            other if other.is_integer() => Self::Exact { scale: 0 },
            _ => Self::Text,
        }
    }

    /// Shows `visit` each value of a Parquet column of this domain.
    pub fn for_each_value(self, array: &ArrayRef, visit: impl FnMut(Value<'_>)) -> Result<()> {
        let cast = |to: &DataType| cast_with_options(array, to, &CastOptions { safe: false, ..CastOptions::default() });
        match (self, array.data_type()) {
            (Self::Boolean, _) => each(array.as_boolean(), |flag| Value::Whole(flag.into()), visit),
            (_, DataType::Int32) => each(array.as_primitive::<Int32Type>(), |n| Value::Whole(n.into()), visit),
            (Self::Exact { scale }, _) => {
                let numbers = cast(&DataType::Decimal128(38, scale.cast_signed()))?;
                each(numbers.as_primitive::<Decimal128Type>(), Value::Whole, visit);
            }
            (Self::Date | Self::Timestamp, data_type) => {
                let nanos = match data_type {
                    DataType::Timestamp(TimeUnit::Nanosecond, _) => 1,
                    DataType::Timestamp(TimeUnit::Microsecond, _) => NANOS_A_MICRO,
                    DataType::Timestamp(TimeUnit::Millisecond, _) => 1_000_000,
                    DataType::Timestamp(TimeUnit::Second, _) => 1_000_000_000,
                    _ => NANOS_A_DAY,
                };
                let ticks = cast(&DataType::Int64)?;
                each(ticks.as_primitive::<Int64Type>(), |n| Value::Whole(i128::from(n) * nanos), visit);
            }
            (Self::Float | Self::Double, _) => {
                each(cast(&DataType::Float64)?.as_primitive::<Float64Type>(), Value::Real, visit);
            }
            (_, DataType::Utf8 | DataType::Binary) => {
                each(cast(&DataType::Binary)?.as_binary::<i32>(), Value::Text, visit)
            }
            _ => {
                let formatter = ArrayFormatter::try_new(array, &FormatOptions::default())?;
                let nulls = array.logical_nulls();
                let is_valid = |row| nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row));
                let print = |row| is_valid(row).then(|| formatter.value(row).to_string());
                let texts: Vec<Option<String>> = (0..array.len()).map(print).collect();
                each(texts.iter().map(Option::as_ref), |text| Value::Text(text.as_bytes()), visit);
            }
        }
        Ok(())
    }

    /// As DuckDB prints it, except that text is quoted and may be cut short.
    pub fn print(self, value: Value<'_>) -> String {
        match (self, value) {
            (_, Value::Null) => "NULL".into(),
            (_, Value::Text(text)) => shown(text),
            (Self::Boolean, Value::Whole(flag)) => (flag == 1).to_string(),
            (Self::Exact { scale }, Value::Whole(number)) => {
                Decimal128Type::format_decimal(number, u8::MAX, scale.cast_signed())
            }
            (_, Value::Whole(nanos)) => {
                let since = SignedDuration::try_from_nanos_i128(nanos);
                match since.and_then(|since| EPOCH.checked_add(since).ok()) {
                    Some(time) if self == Self::Date => time.date().to_string(),
                    Some(time) => format!("{} {}", time.date(), time.time()),
                    None => format!("{nanos} ns after 1970"),
                }
            }
            #[expect(clippy::cast_possible_truncation, reason = "a value of this domain was a FLOAT")]
            (Self::Float, Value::Real(number)) => with_full_exponent(format!("{:?}", number as f32)),
            (_, Value::Real(number)) => with_full_exponent(format!("{number:?}")),
        }
    }
}

fn each<'a, T>(
    items: impl IntoIterator<Item = Option<T>>,
    value_of: impl Fn(T) -> Value<'a>,
    mut visit: impl FnMut(Value<'_>),
) {
    for item in items {
        visit(item.map_or(Value::Null, &value_of));
    }
}

/// Rust's `1e-5` and `NaN` are DuckDB's `1e-05` and `nan`.
fn with_full_exponent(number: String) -> String {
    match number.split_once('e').and_then(|(digits, exponent)| Some((digits, exponent.parse::<i32>().ok()?))) {
        Some((digits, exponent)) => format!("{digits}e{exponent:+03}"),
        None if number == "NaN" => "nan".into(),
        None => number,
    }
}
