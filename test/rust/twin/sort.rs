//! SQL's `ORDER BY`, with the row number as its last key.

use std::cmp::Ordering;

use super::{Column, Value};

pub fn sorted(columns: &[Column], key: &[usize]) -> Vec<Column> {
    let mut order: Vec<usize> = (0..columns[0].values.len()).collect();
    for &column in key.iter().rev() {
        order.sort_by(|&left, &right| compare(&columns[column].values[left], &columns[column].values[right]));
    }
    let in_order = |column: &Column| Column {
        values: order.iter().map(|&row| column.values[row].clone()).collect(),
        ..column.clone()
    };
    columns.iter().map(in_order).collect()
}

/// NULL comes last, NaN after every number, and the two zeros are equal.
pub fn compare(left: &Value, right: &Value) -> Ordering {
    match (left, right) {
        (Value::Boolean(left), Value::Boolean(right)) => left.cmp(right),
        (Value::Integer(left), Value::Integer(right)) => left.cmp(right),
        (Value::Text(left), Value::Text(right)) => left.as_bytes().cmp(right.as_bytes()),
        (Value::Double(left), Value::Double(right)) => {
            let (left, right) = (f64::from_bits(*left), f64::from_bits(*right));
            left.partial_cmp(&right).unwrap_or(left.is_nan().cmp(&right.is_nan()))
        }
        _ => (*left == Value::Null).cmp(&(*right == Value::Null)),
    }
}
