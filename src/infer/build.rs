//! How cells become an Arrow array.

use std::sync::Arc;

use arrow_array::{
    ArrayRef, ArrowPrimitiveType, BooleanArray, PrimitiveArray, StringArray,
    types::{
        Date32Type, Decimal128Type, Float32Type, Float64Type, Int8Type, Int16Type, Int32Type, Int64Type,
        TimestampMicrosecondType, UInt8Type, UInt16Type, UInt32Type, UInt64Type,
    },
};
use arrow_buffer::{BooleanBuffer, NullBuffer, NullBufferBuilder, OffsetBuffer};

use super::{
    Cells, ColumnType, NumberFormat, Rule, Span, TimeFormat,
    cells::Window,
    fast::short_cells::{self, FromShortCell, LANES},
    kind::{parse_boolean, trim_spaces},
    parse,
};

pub struct Builder {
    column_type: ColumnType,
    format: NumberFormat,
    time_format: TimeFormat,
    rows: usize,
    values: Values,
    nulls: NullBufferBuilder,
}

/// The integer types that only a pin gives are gathered in a wider one.
enum Values {
    Boolean(Vec<bool>),
    Int32(Vec<i32>),
    Int64(Vec<i64>),
    Int128(Vec<i128>),
    Float(Vec<f32>),
    Double(Vec<f64>),
    Text { offsets: Vec<i32>, bytes: Vec<u8> },
}

impl Builder {
    pub(super) fn new(column_type: ColumnType, rule: &Rule, rows: usize) -> Self {
        let values = match column_type {
            ColumnType::Boolean => Values::Boolean(Vec::with_capacity(rows)),
            ColumnType::Integer | ColumnType::Date => Values::Int32(Vec::with_capacity(rows)),
            ColumnType::Decimal { .. } | ColumnType::UBigInt => Values::Int128(Vec::with_capacity(rows)),
            ColumnType::Float => Values::Float(Vec::with_capacity(rows)),
            ColumnType::Double => Values::Double(Vec::with_capacity(rows)),
            ColumnType::Varchar => {
                let mut offsets = Vec::with_capacity(rows + 1);
                offsets.push(0);
                Values::Text { offsets, bytes: Vec::new() }
            }
            _ => Values::Int64(Vec::with_capacity(rows)),
        };
        let format = if column_type.is_number() { rule.format } else { NumberFormat::default() };
        let time_format = if column_type == ColumnType::Date { &rule.dateformat } else { &rule.timestampformat };
        Self {
            column_type,
            format,
            time_format: time_format.clone(),
            rows,
            values,
            nulls: NullBufferBuilder::new(rows),
        }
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
            (Values::Boolean(values), _) => fill(values, nulls, cells, parse_boolean),
            (Values::Int32(values), ColumnType::Date) => {
                fill_exactly(values, nulls, cells, |cell| self.time_format.date(cell))
            }
            (Values::Int32(values), _) => fill(values, nulls, cells, parse::whole),
            (Values::Int64(values), ColumnType::Timestamp) => {
                fill_exactly(values, nulls, cells, |cell| self.time_format.timestamp(cell))
            }
            (Values::Int64(values), ColumnType::BigInt) => fill(values, nulls, cells, parse::whole),
            (Values::Int64(values), narrower) => {
                let first = values.len();
                let unparsed = fill(values, nulls, cells, parse::whole).err();
                let range = narrower.range().ok_or(0usize)?;
                let outside = values[first..].iter().position(|&value| !range.contains(&value.into()));
                unparsed.into_iter().chain(outside).min().map_or(Ok(()), Err)
            }
            (Values::Int128(values), column_type) => {
                let scale = if let ColumnType::Decimal { scale, .. } = column_type { scale } else { 0 };
                let range = column_type.range().ok_or(0usize)?;
                fill_exactly(values, nulls, cells, |cell| parse::scaled(cell, scale).filter(|n| range.contains(n)))
            }
            (Values::Float(values), _) => fill(values, nulls, cells, parse::float),
            (Values::Double(values), _) => fill(values, nulls, cells, parse::double),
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
            (Values::Int64(values), ColumnType::TinyInt) => narrowed::<Int8Type, _>(values, nulls),
            (Values::Int64(values), ColumnType::SmallInt) => narrowed::<Int16Type, _>(values, nulls),
            (Values::Int64(values), ColumnType::UTinyInt) => narrowed::<UInt8Type, _>(values, nulls),
            (Values::Int64(values), ColumnType::USmallInt) => narrowed::<UInt16Type, _>(values, nulls),
            (Values::Int64(values), ColumnType::UInteger) => narrowed::<UInt32Type, _>(values, nulls),
            (Values::Int64(values), _) => Arc::new(primitive::<TimestampMicrosecondType>(values, nulls)),
            (Values::Int128(values), ColumnType::UBigInt) => narrowed::<UInt64Type, _>(values, nulls),
            (Values::Float(values), _) => Arc::new(primitive::<Float32Type>(values, nulls)),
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

/// `append` has checked the range of each value.
fn narrowed<T: ArrowPrimitiveType<Native: TryFrom<Wide>>, Wide>(
    values: Vec<Wide>,
    nulls: Option<NullBuffer>,
) -> ArrayRef {
    Arc::new(primitive::<T>(values.into_iter().map(|value| value.try_into().unwrap_or_default()).collect(), nulls))
}

#[inline(always)]
fn append_validity(nulls: &mut NullBufferBuilder, spans: &[Span], is_valid: impl Fn(Span) -> bool) {
    if spans.iter().fold(true, |all, &span| all & is_valid(span)) {
        nulls.append_n_non_nulls(spans.len());
    } else {
        nulls.append_buffer(&BooleanBuffer::collect_bool(spans.len(), |row| is_valid(spans[row])).into());
    }
}

fn fill<T: FromShortCell>(
    values: &mut Vec<T>,
    nulls: &mut NullBufferBuilder,
    cells: Cells<'_>,
    parse: impl Fn(&[u8]) -> Option<T>,
) -> Result<(), usize> {
    if cells.is_sparse() {
        return fill_exactly(values, nulls, cells, parse);
    }
    let first = values.len();
    values.resize(first + cells.spans.len(), T::default());
    for (row, values) in (0..).step_by(LANES).zip(values[first..].chunks_mut(LANES)) {
        for lane in short_cells::read(cells.group(row), values) {
            values[lane] = exactly(cells.get(row + lane), &parse, nulls, first + row + lane).ok_or(row + lane)?;
        }
    }
    Ok(())
}

fn fill_exactly<T: Copy + Default>(
    values: &mut Vec<T>,
    nulls: &mut NullBufferBuilder,
    cells: Cells<'_>,
    parse: impl Fn(&[u8]) -> Option<T>,
) -> Result<(), usize> {
    let first = values.len();
    values.resize(first + cells.spans.len(), T::default());
    for row in BooleanBuffer::collect_bool(cells.spans.len(), |row| cells.spans[row].len > 0).set_indices() {
        values[first + row] = exactly(cells.get(row), &parse, nulls, first + row).ok_or(row)?;
    }
    Ok(())
}

/// The slow path. It also makes a cell of nothing but spaces NULL.
#[inline(always)]
fn exactly<T: Default>(
    cell: &[u8],
    parse: impl Fn(&[u8]) -> Option<T>,
    nulls: &mut NullBufferBuilder,
    place: usize,
) -> Option<T> {
    #[cfg(test)]
    super::fast::tests::count_slow_cell();
    match trim_spaces(cell) {
        [] => {
            nulls.set_bit(place, false);
            Some(T::default())
        }
        cell => parse(cell),
    }
}

#[expect(clippy::cast_possible_truncation, reason = "a batch has far less than 2 GiB of text")]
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
