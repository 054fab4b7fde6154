//! How cells become an Arrow array.

use std::sync::Arc;

use arrow_array::{
    ArrayRef, ArrowPrimitiveType, BooleanArray, PrimitiveArray, StringArray,
    types::{Date32Type, Decimal128Type, Float64Type, Int32Type, Int64Type, TimestampMicrosecondType},
};
use arrow_buffer::{BooleanBuffer, NullBuffer, NullBufferBuilder, OffsetBuffer};

use super::{
    Cells, ColumnType, NumberFormat, Span,
    kind::{parse_boolean, trim_spaces},
    parse,
    quick::{self, Window},
};

pub struct Builder {
    column_type: ColumnType,
    format: NumberFormat,
    rows: usize,
    values: Values,
    nulls: NullBufferBuilder,
}

enum Values {
    Boolean(Vec<bool>),
    Int32(Vec<i32>),
    Int64(Vec<i64>),
    Int128(Vec<i128>),
    Double(Vec<f64>),
    Text { offsets: Vec<i32>, bytes: Vec<u8> },
}

impl Builder {
    /// `rows` is how many cells will come.
    pub fn new(column_type: ColumnType, format: NumberFormat, rows: usize) -> Self {
        let values = match column_type {
            ColumnType::Boolean => Values::Boolean(Vec::with_capacity(rows)),
            ColumnType::Integer | ColumnType::Date => Values::Int32(Vec::with_capacity(rows)),
            ColumnType::BigInt | ColumnType::Timestamp => Values::Int64(Vec::with_capacity(rows)),
            ColumnType::Decimal { .. } => Values::Int128(Vec::with_capacity(rows)),
            ColumnType::Double => Values::Double(Vec::with_capacity(rows)),
            ColumnType::Varchar => {
                let mut offsets = Vec::with_capacity(rows + 1);
                offsets.push(0);
                Values::Text { offsets, bytes: Vec::new() }
            }
        };
        let format = if column_type.is_number() { format } else { NumberFormat::default() };
        Self { column_type, format, rows, values, nulls: NullBufferBuilder::new(rows) }
    }

    /// Appends `cells`, or gives the row of the first that the type cannot hold. Empty cells are NULL, but in a text
    /// column with `keep_empty`.
    pub fn append(&mut self, cells: Cells<'_>, keep_empty: bool) -> Result<(), usize> {
        self.format.respelled(cells, |cells| {
            if keep_empty && self.column_type == ColumnType::Varchar {
                append_validity(&mut self.nulls, cells.spans, |span| span != Span::NULL);
            } else {
                append_validity(&mut self.nulls, cells.spans, |span| span.len > 0);
            }
            self.append_values(cells)
        })
    }

    fn append_values(&mut self, cells: Cells<'_>) -> Result<(), usize> {
        let nulls = &mut self.nulls;
        match (&mut self.values, self.column_type) {
            (Values::Boolean(values), _) => fill(values, nulls, cells, quick::boolean, parse_boolean),
            (Values::Int32(values), ColumnType::Date) => fill(values, nulls, cells, |_, _| None, parse::date),
            (Values::Int32(values), _) => {
                let quick = |window: &Window, len| quick::whole(window, len)?.try_into().ok();
                fill(values, nulls, cells, quick, |cell| parse::scaled(cell, 0)?.try_into().ok())
            }
            (Values::Int64(values), ColumnType::Timestamp) => fill(values, nulls, cells, |_, _| None, parse::timestamp),
            (Values::Int64(values), _) => {
                fill(values, nulls, cells, quick::whole, |cell| parse::scaled(cell, 0)?.try_into().ok())
            }
            (Values::Int128(values), column_type) => {
                let ColumnType::Decimal { precision, scale } = column_type else { return Err(0) };
                let limit = 10i128.pow(precision.into());
                fill(values, nulls, cells, |_, _| None, |cell| parse::scaled(cell, scale).filter(|n| n.abs() < limit))
            }
            (Values::Double(values), _) => fill(values, nulls, cells, quick::double, parse::double),
            (Values::Text { offsets, bytes }, _) => {
                copy_text(offsets, bytes, cells, self.rows);
                Ok(())
            }
        }
    }

    /// # Safety
    ///
    /// In a text column, every appended cell must have been valid UTF-8.
    pub unsafe fn finish(mut self) -> ArrayRef {
        let nulls = self.nulls.finish().filter(|nulls| nulls.null_count() > 0);
        match (self.values, self.column_type) {
            (Values::Boolean(values), _) => {
                Arc::new(BooleanArray::new(BooleanBuffer::collect_bool(values.len(), |row| values[row]), nulls))
            }
            (Values::Int32(values), ColumnType::Date) => Arc::new(primitive::<Date32Type>(values, nulls)),
            (Values::Int32(values), _) => Arc::new(primitive::<Int32Type>(values, nulls)),
            (Values::Int64(values), ColumnType::BigInt) => Arc::new(primitive::<Int64Type>(values, nulls)),
            (Values::Int64(values), _) => Arc::new(primitive::<TimestampMicrosecondType>(values, nulls)),
            (Values::Int128(values), decimal) => {
                Arc::new(primitive::<Decimal128Type>(values, nulls).with_data_type(decimal.arrow()))
            }
            (Values::Double(values), _) => Arc::new(primitive::<Float64Type>(values, nulls)),
            (Values::Text { offsets, bytes }, _) => {
                // SAFETY: the offsets rise, and mark whole cells, which the caller knows to be UTF-8.
                Arc::new(unsafe {
                    StringArray::new_unchecked(OffsetBuffer::new_unchecked(offsets.into()), bytes.into(), nulls)
                })
            }
        }
    }
}

fn primitive<T: ArrowPrimitiveType>(values: Vec<T::Native>, nulls: Option<NullBuffer>) -> PrimitiveArray<T> {
    PrimitiveArray::new(values.into(), nulls)
}

#[inline(always)]
fn append_validity(nulls: &mut NullBufferBuilder, spans: &[Span], is_valid: impl Fn(Span) -> bool) {
    if spans.iter().fold(true, |all, &span| all & is_valid(span)) {
        nulls.append_n_non_nulls(spans.len());
    } else {
        nulls.append_buffer(&BooleanBuffer::collect_bool(spans.len(), |row| is_valid(spans[row])).into());
    }
}

#[inline(always)]
fn fill<T: Copy + Default>(
    values: &mut Vec<T>,
    nulls: &mut NullBufferBuilder,
    cells: Cells<'_>,
    quick: impl Fn(&Window, u32) -> Option<T>,
    exact: impl Fn(&[u8]) -> Option<T>,
) -> Result<(), usize> {
    let first = values.len();
    values.resize(first + cells.spans.len(), T::default());
    let values = &mut values[first..];
    let quick = |span: Span| span.window(cells.text).and_then(|window| quick(window, span.len));
    let mut exact = |row: usize| match trim_spaces(cells.get(row)) {
        [] => {
            nulls.set_bit(first + row, false);
            Ok(T::default())
        }
        cell => exact(cell).ok_or(row),
    };
    if cells.is_sparse() {
        for row in BooleanBuffer::collect_bool(cells.spans.len(), |row| cells.spans[row].len > 0).set_indices() {
            values[row] = exact(row)?;
        }
        return Ok(());
    }
    for (row, (value, &span)) in values.iter_mut().zip(cells.spans).enumerate() {
        *value = match quick(span) {
            Some(parsed) => parsed,
            None => exact(row)?,
        };
    }
    Ok(())
}

fn copy_text(offsets: &mut Vec<i32>, bytes: &mut Vec<u8>, cells: Cells<'_>, rows: usize) {
    let size = cells.spans.iter().map(|span| span.len as usize).sum::<usize>();
    let mut end = bytes.len();
    if end == 0 {
        // Room for the rows to come, if they are like these and these are not huge.
        bytes.reserve((size * rows / cells.spans.len().max(1) * 17 / 16).min(4 << 20) + size_of::<Window>());
    }
    bytes.resize(end + size + size_of::<Window>(), 0);
    let room = bytes.as_mut_slice();
    offsets.extend(cells.spans.iter().map(|span| {
        let len = span.len as usize;
        match span.window(cells.text) {
            // A copy of fixed size is two instructions; the next cell overwrites the excess.
            Some(window) if len <= window.len() => room[end..end + window.len()].copy_from_slice(window),
            _ => room[end..end + len].copy_from_slice(span.of(cells.text)),
        }
        end += len;
        end as i32
    }));
    bytes.truncate(end);
}
