//! Sort keys as bytes that compare as DuckDB's `ORDER BY` does: ascending, text bytewise, NULLs last.

use std::sync::Arc;

use arrow_array::{
    ArrayRef, RecordBatch,
    cast::AsArray,
    types::{Float32Type, Float64Type},
};
use arrow_row::{RowConverter, Rows, SortField};
use arrow_schema::{DataType, SortOptions};

use crate::error::Result;

#[derive(Clone)]
pub struct Keys(Arc<[usize]>);

impl Keys {
    pub fn new(columns: &[usize]) -> Self {
        Self(columns.into())
    }

    pub fn columns(&self) -> &[usize] {
        &self.0
    }

    pub fn rows(&self, batches: &[RecordBatch]) -> Result<Rows> {
        let options = SortOptions { descending: false, nulls_first: false };
        let first_columns = batches.iter().take(1).flat_map(|batch| self.0.iter().map(|&column| batch.column(column)));
        let fields = first_columns.map(|column| SortField::new_with_options(column.data_type().clone(), options));
        let converter = RowConverter::new(fields.collect())?;
        let mut rows = converter.empty_rows(batches.iter().map(RecordBatch::num_rows).sum(), 0);
        for batch in batches {
            let columns: Vec<ArrayRef> = self.0.iter().map(|&column| comparable(batch.column(column))).collect();
            converter.append(&mut rows, &columns)?;
        }
        Ok(rows)
    }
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
