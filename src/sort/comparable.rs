//! Sort keys as bytes that compare as DuckDB's `ORDER BY` does: text bytewise, NULLs last.

use std::sync::Arc;

use arrow_array::{
    ArrayRef,
    cast::AsArray,
    types::{Float32Type, Float64Type},
};
use arrow_row::{RowConverter, Rows, SortField};
use arrow_schema::{DataType, SortOptions};

use super::SortKey;
use crate::error::Result;

/// The key of each row. `array_of` gives a column of the table.
pub fn rows(key: &[SortKey], array_of: impl Fn(usize) -> ArrayRef) -> Result<Rows> {
    let arrays: Vec<_> = key.iter().map(|key| comparable(&array_of(key.column))).collect();
    let field = |(key, array): (&SortKey, &ArrayRef)| {
        let options = SortOptions { descending: key.is_descending, nulls_first: false };
        SortField::new_with_options(array.data_type().clone(), options)
    };
    Ok(RowConverter::new(key.iter().zip(&arrays).map(field).collect())?.convert_columns(&arrays)?)
}

/// Arrow orders floats by their bits. In SQL, -0.0 equals 0.0 and every NaN is the same, and the largest.
fn comparable(column: &ArrayRef) -> ArrayRef {
    match column.data_type() {
        DataType::Float64 => {
            let plain = |value: f64| if value.is_nan() { f64::NAN } else { value + 0.0 };
            Arc::new(column.as_primitive::<Float64Type>().unary::<_, Float64Type>(plain))
        }
        DataType::Float32 => {
            let plain = |value: f32| if value.is_nan() { f32::NAN } else { value + 0.0 };
            Arc::new(column.as_primitive::<Float32Type>().unary::<_, Float32Type>(plain))
        }
        _ => column.clone(),
    }
}
