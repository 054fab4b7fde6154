//! Sort keys as bytes that compare as DuckDB's `ORDER BY` does: ascending, text bytewise, NULLs last.

use std::sync::Arc;

use arrow_array::{
    ArrayRef,
    cast::AsArray,
    types::{Float32Type, Float64Type},
};
use arrow_row::{RowConverter, Rows, SortField};
use arrow_schema::{DataType, SortOptions};

use crate::error::Result;

/// `columns` are those of the key.
pub fn rows(columns: &[ArrayRef]) -> Result<Rows> {
    let options = SortOptions { descending: false, nulls_first: false };
    let fields = columns.iter().map(|column| SortField::new_with_options(column.data_type().clone(), options));
    Ok(RowConverter::new(fields.collect())?.convert_columns(&columns.iter().map(comparable).collect::<Vec<_>>())?)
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
