//! What the writer does to a column's values before they vote or meet their pin.

use std::sync::Arc;

use arrow_array::{
    Array, ArrayRef, ArrowPrimitiveType, BooleanArray, StringArray,
    cast::AsArray,
    types::{Decimal128Type, Float32Type, Float64Type},
};
use arrow_buffer::{BooleanBuffer, NullBuffer};
use arrow_schema::DataType;

use crate::{
    error::Result,
    infer::{Rule, scaled},
};

/// `array` with its markers as NULL. Text is matched as it is written, and numbers by their value.
pub fn without_markers(array: &ArrayRef, rule: &Rule) -> Result<ArrayRef> {
    fn among<T: ArrowPrimitiveType>(array: &dyn Array, markers: Vec<T::Native>) -> BooleanArray {
        let is_nan = |value: &T::Native| value.partial_cmp(value).is_none();
        let is_marker = |value| markers.iter().any(|marker| *marker == value || is_nan(marker) && is_nan(&value));
        BooleanArray::from_unary(array.as_primitive::<T>(), is_marker)
    }

    let markers = || rule.markers.iter().map(|marker| marker.trim());
    let exact = |scale: i8| -> Vec<i128> {
        markers().filter_map(|marker| scaled(marker.as_bytes(), scale.unsigned_abs())).collect()
    };
    let is_marker = match array.data_type() {
        _ if rule.markers.is_empty() => return Ok(array.clone()),
        DataType::Utf8 => BooleanArray::from_unary(array.as_string::<i32>(), |cell| rule.is_null(cell.as_bytes())),
        DataType::Float32 => among::<Float32Type>(array, markers().filter_map(|text| text.parse().ok()).collect()),
        DataType::Float64 => among::<Float64Type>(array, markers().filter_map(|text| text.parse().ok()).collect()),
        DataType::Decimal128(_, scale) => among::<Decimal128Type>(array, exact(*scale)),
        integer if integer.is_integer() && !exact(0).is_empty() => {
            among::<Decimal128Type>(&arrow_cast::cast(array, &DataType::Decimal128(38, 0))?, exact(0))
        }
        _ => return Ok(array.clone()),
    };
    Ok(arrow_select::nullif::nullif(array, &is_marker)?)
}

pub fn without_empty(text: &StringArray) -> StringArray {
    let ends = text.value_offsets();
    let filled = BooleanBuffer::collect_bool(text.len(), |row| ends[row] < ends[row + 1]);
    let nulls = NullBuffer::union(text.nulls(), Some(&filled.into())).filter(|nulls| nulls.null_count() > 0);
    // SAFETY: the offsets and bytes are those of a valid string array.
    unsafe { StringArray::new_unchecked(text.offsets().clone(), text.values().clone(), nulls) }
}

/// Numbers as text, for a pin to read. Text stays as it is.
pub fn rendered(array: ArrayRef) -> Result<ArrayRef> {
    fn in_full<T: ArrowPrimitiveType<Native: Into<f64> + ToString>>(floats: &dyn Array) -> ArrayRef {
        // The shortest text of a large float ends in zeros that are not its digits, and a pin would keep those.
        let text = |value: T::Native| match value.into() {
            whole if f64::fract(whole) == 0.0 => format!("{whole:.0}"),
            _ => value.to_string(),
        };
        Arc::new(floats.as_primitive::<T>().iter().map(|value| value.map(text)).collect::<StringArray>())
    }

    Ok(match array.data_type() {
        DataType::Utf8 => array,
        DataType::Float32 => in_full::<Float32Type>(&array),
        DataType::Float64 => in_full::<Float64Type>(&array),
        _ => arrow_cast::cast(&array, &DataType::Utf8)?,
    })
}
