//! The reader's batches into DuckDB's vectors.

use std::{mem::MaybeUninit, ops::Range};

use arrow_array::{
    Array, ArrayRef, ArrowPrimitiveType, RecordBatch, StringArray,
    cast::AsArray,
    types::{
        Date32Type, Decimal128Type, Float32Type, Float64Type, Int8Type, Int16Type, Int32Type, Int64Type,
        TimestampMicrosecondType, UInt8Type, UInt16Type, UInt32Type, UInt64Type,
    },
};
use arrow_buffer::{NullBuffer, bit_mask::set_bits};
use arrow_schema::{DataType, Fields};
use bytemuck::pod_read_unaligned;

use super::api::{Chunk, INLINE_BYTES, OutputVector};
use crate::{
    error::{Error, Result},
    runtime::MIB,
};

/// How many rows to put in a chunk. A full one of 3,000 text columns is 100 MB, of which only what we write
/// takes memory. A power of two, so that chunks still add up to DuckDB's round sizes.
pub fn chunk_rows(fields: &Fields) -> usize {
    let row_bytes: usize = fields.iter().map(|field| field.data_type().primitive_width().unwrap_or(16)).sum();
    1 << (8 * MIB / row_bytes.max(1)).clamp(256, 2048).ilog2()
}

/// Fills `chunk` with these rows of these batches.
///
/// # Safety
///
/// The chunk's vectors must have the types of the batches' first columns.
pub unsafe fn fill(chunk: &Chunk, pieces: &[(RecordBatch, Range<usize>)]) -> Result<()> {
    let size = pieces.iter().map(|(_, rows)| rows.len()).sum();
    for column in 0..chunk.columns()? {
        let mut vector = chunk.vector(column)?.with_rows(size)?;
        let mut at = 0;
        for (batch, rows) in pieces {
            let array = batch.column(column);
            // SAFETY: as the caller promises.
            unsafe { put_values(&mut vector, at, array, rows.clone())? };
            if let Some(nulls) = array.nulls() {
                put_nulls(vector.validity()?, at, nulls, rows.clone());
            }
            at += rows.len();
        }
    }
    Ok(())
}

/// # Safety
///
/// `vector` must have the type of `array`.
#[expect(clippy::cast_possible_truncation, reason = "a decimal fits the width in which DuckDB stores its precision")]
unsafe fn put_values(vector: &mut OutputVector<'_>, at: usize, array: &ArrayRef, rows: Range<usize>) -> Result<()> {
    let places = at..at + rows.len();
    // SAFETY: each arm writes the type in which DuckDB stores that of the array.
    unsafe {
        match array.data_type() {
            DataType::Int32 => copy::<Int32Type>(&mut vector.slots()[places], array, rows),
            DataType::Date32 => copy::<Date32Type>(&mut vector.slots()[places], array, rows),
            DataType::Int64 => copy::<Int64Type>(&mut vector.slots()[places], array, rows),
            DataType::Int8 => copy::<Int8Type>(&mut vector.slots()[places], array, rows),
            DataType::Int16 => copy::<Int16Type>(&mut vector.slots()[places], array, rows),
            DataType::UInt8 => copy::<UInt8Type>(&mut vector.slots()[places], array, rows),
            DataType::UInt16 => copy::<UInt16Type>(&mut vector.slots()[places], array, rows),
            DataType::UInt32 => copy::<UInt32Type>(&mut vector.slots()[places], array, rows),
            DataType::UInt64 => copy::<UInt64Type>(&mut vector.slots()[places], array, rows),
            DataType::Float32 => copy::<Float32Type>(&mut vector.slots()[places], array, rows),
            DataType::Float64 => copy::<Float64Type>(&mut vector.slots()[places], array, rows),
            DataType::Timestamp(..) => copy::<TimestampMicrosecondType>(&mut vector.slots()[places], array, rows),
            DataType::Boolean => {
                write(&mut vector.slots()[places], array.as_boolean().values().slice(rows.start, rows.len()).iter());
            }
            DataType::Decimal128(precision, _) => {
                let values = array.as_primitive::<Decimal128Type>().values()[rows].iter();
                match precision {
                    ..=4 => write(&mut vector.slots()[places], values.map(|&value| value as i16)),
                    5..=9 => write(&mut vector.slots()[places], values.map(|&value| value as i32)),
                    10..=18 => write(&mut vector.slots()[places], values.map(|&value| value as i64)),
                    _ => write(&mut vector.slots()[places], values.map(|&value| [value as u64, (value >> 64) as u64])),
                }
            }
            DataType::Utf8 => {
                let strings = strings(vector, array.as_string(), rows)?;
                write(&mut vector.slots()[places], strings);
            }
            other => return Err(Error::Bug(format!("the reader cannot return {other}"))),
        }
    }
    Ok(())
}

fn copy<T: ArrowPrimitiveType>(slots: &mut [MaybeUninit<T::Native>], array: &ArrayRef, rows: Range<usize>) {
    slots.write_copy_of_slice(&array.as_primitive::<T>().values()[rows]);
}

fn write<T>(slots: &mut [MaybeUninit<T>], values: impl Iterator<Item = T>) {
    slots.iter_mut().zip(values).for_each(|(slot, value)| _ = slot.write(value));
}

fn put_nulls(mask: &mut [u8], at: usize, nulls: &NullBuffer, rows: Range<usize>) {
    // `set_bits` only sets, so the rows are cleared first, with the bits after them; then those are set again.
    mask[at / 8] &= (1 << (at % 8)) - 1;
    mask[at / 8 + 1..].fill(0);
    set_bits(mask, nulls.validity(), at, nulls.offset() + rows.start, rows.len());
    let end = at + rows.len();
    if let Some((first, rest)) = mask[end / 8..].split_first_mut() {
        *first |= u8::MAX << (end % 8);
        rest.fill(u8::MAX);
    }
}

/// A DuckDB string is its length and twelve bytes: the text, or its first four bytes and a pointer to all of it.
#[expect(clippy::cast_possible_truncation, reason = "takes the halves of a string")]
fn strings<'a>(
    vector: &mut OutputVector<'_>,
    text: &'a StringArray,
    rows: Range<usize>,
) -> Result<impl Iterator<Item = [u64; 2]> + use<'a>> {
    let ends = &text.value_offsets()[rows.start..=rows.end];
    let bytes = text.value_data();
    let all = ends[0] as usize..ends[rows.len()] as usize;
    let has_long = ends.windows(2).fold(false, |any, cell| any | ((cell[1] - cell[0]) as u32 > INLINE_BYTES as u32));
    let copy = if has_long { vector.keep(&bytes[all.clone()])? } else { std::ptr::null() };
    let address = copy.expose_provenance().wrapping_sub(all.start);
    Ok(ends.windows(2).map(move |cell| {
        let start = cell[0] as u32 as usize;
        let len = (cell[1] - cell[0]) as u32 as usize;
        let first = bytes.get(start..start + 16).map_or_else(|| padded(&bytes[start..]), pod_read_unaligned);
        let inline = (first & INLINE_MASKS[len.min(INLINE_BYTES)]) << 32 | len as u128;
        let pointer = address.wrapping_add(start) as u64;
        [inline as u64, if len <= INLINE_BYTES { (inline >> 64) as u64 } else { pointer }]
    }))
}

/// Out of line, or the compiler would load every string byte by byte.
#[cold]
#[inline(never)]
fn padded(bytes: &[u8]) -> u128 {
    u128::from_le_bytes(std::array::from_fn(|at| bytes.get(at).copied().unwrap_or(0)))
}

/// For each length, the bits of that many bytes.
const INLINE_MASKS: [u128; INLINE_BYTES + 1] = {
    let mut masks = [0; INLINE_BYTES + 1];
    let mut len = 1;
    while len <= INLINE_BYTES {
        masks[len] = (1 << (8 * len)) - 1;
        len += 1;
    }
    masks
};
