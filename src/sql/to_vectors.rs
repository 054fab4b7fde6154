//! The reader's batches into DuckDB's vectors.

use std::{ops::Range, ptr::null_mut, slice};

use arrow_array::{
    Array, ArrayRef, RecordBatch, StringArray,
    cast::AsArray,
    types::{Date32Type, Decimal128Type, Float64Type, Int32Type, Int64Type, TimestampMicrosecondType},
};
use arrow_buffer::bit_mask::set_bits;
use arrow_schema::{DataType, Fields};
use bytemuck::pod_read_unaligned;
use duckdb_neo::{AsRaw, Error, Result, data_chunk::DataChunkRef, ffi};

use super::check;
use crate::runtime::MIB;

/// Text up to this long lies in the 16 bytes of a DuckDB string itself.
pub const INLINE_BYTES: usize = ffi::DUCKDB_V2_BYTES_INLINE_LENGTH as usize;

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
/// The chunk must be an empty output chunk with room for the rows, and its vectors must have the types of the
/// batches' first columns.
pub unsafe fn fill(chunk: &DataChunkRef<'_>, pieces: &[(RecordBatch, Range<usize>)]) -> Result<()> {
    let size = pieces.iter().map(|(_, rows)| rows.len()).sum();
    for column in 0..chunk.col_count() {
        let mut vector = Vector { handle: null_mut(), data: null_mut(), size };
        // SAFETY: the chunk is alive, and each call writes only to its one out-parameter.
        unsafe {
            check(ffi::duckdb_v2_data_chunk_get_vector(
                chunk.get_raw(),
                column as u64,
                &mut vector.handle,
                null_mut(),
            ))?;
            check(ffi::duckdb_v2_vector_set_size(vector.handle, size as u64, null_mut()))?;
            check(ffi::duckdb_v2_vector_get_data_mutable(vector.handle, &mut vector.data, null_mut()))?;
        }
        let mut at = 0;
        for (batch, rows) in pieces {
            vector.put(at, batch.column(column), rows.clone())?;
            at += rows.len();
        }
    }
    Ok(())
}

/// A flat vector of `size` rows, of the type of the arrays that are put in it.
struct Vector {
    handle: ffi::duckdb_v2_vector_handle,
    data: *mut std::ffi::c_void,
    size: usize,
}

impl Vector {
    fn put(&mut self, at: usize, array: &ArrayRef, rows: Range<usize>) -> Result<()> {
        match array.data_type() {
            DataType::Int32 => self.copy(at, &array.as_primitive::<Int32Type>().values()[rows.clone()]),
            DataType::Date32 => self.copy(at, &array.as_primitive::<Date32Type>().values()[rows.clone()]),
            DataType::Int64 => self.copy(at, &array.as_primitive::<Int64Type>().values()[rows.clone()]),
            DataType::Float64 => self.copy(at, &array.as_primitive::<Float64Type>().values()[rows.clone()]),
            DataType::Timestamp(..) => {
                self.copy(at, &array.as_primitive::<TimestampMicrosecondType>().values()[rows.clone()]);
            }
            DataType::Boolean => self.write(at, array.as_boolean().values().slice(rows.start, rows.len()).iter()),
            DataType::Decimal128(precision, _) => {
                let values = array.as_primitive::<Decimal128Type>().values()[rows.clone()].iter();
                match precision {
                    ..=4 => self.write(at, values.map(|&value| value as i16)),
                    5..=9 => self.write(at, values.map(|&value| value as i32)),
                    10..=18 => self.write(at, values.map(|&value| value as i64)),
                    _ => self.write(at, values.map(|&value| [value as u64, (value >> 64) as u64])),
                }
            }
            DataType::Utf8 => self.put_text(at, array.as_string(), rows.clone())?,
            other => return Err(Error::invalid_input(format!("the reader cannot return {other}"))),
        }
        let Some(nulls) = array.nulls() else { return Ok(()) };
        let mut words = null_mut();
        // SAFETY: DuckDB gives a mask with a bit for each row, all set at first, which nothing else refers to.
        let mask = unsafe {
            check(ffi::duckdb_v2_vector_flat_get_validity_mutable(self.handle, &mut words, null_mut()))?;
            slice::from_raw_parts_mut(words.cast::<u8>(), self.size.div_ceil(64) * 8)
        };
        // `set_bits` only sets, so the rows are cleared first, with the bits after them; then those are set again.
        mask[at / 8] &= (1 << (at % 8)) - 1;
        mask[at / 8 + 1..].fill(0);
        set_bits(mask, nulls.validity(), at, nulls.offset() + rows.start, rows.len());
        let end = at + rows.len();
        if let Some((first, rest)) = mask[end / 8..].split_first_mut() {
            *first |= u8::MAX << (end % 8);
            rest.fill(u8::MAX);
        }
        Ok(())
    }

    fn slots<T>(&mut self) -> &mut [std::mem::MaybeUninit<T>] {
        // SAFETY: `put` asks only for the type in which DuckDB stores this vector's `size` rows.
        unsafe { slice::from_raw_parts_mut(self.data.cast(), self.size) }
    }

    fn copy<T: Copy>(&mut self, at: usize, values: &[T]) {
        self.slots()[at..at + values.len()].write_copy_of_slice(values);
    }

    fn write<T>(&mut self, at: usize, values: impl Iterator<Item = T>) {
        self.slots()[at..].iter_mut().zip(values).for_each(|(slot, value)| _ = slot.write(value));
    }

    /// A string is its length and twelve bytes: the text, or its first four bytes and a pointer to all of it.
    fn put_text(&mut self, at: usize, text: &StringArray, rows: Range<usize>) -> Result<()> {
        let (ends, bytes) = (&text.value_offsets()[rows.start..=rows.end], text.value_data());
        let all = ends[0] as usize..ends[rows.len()] as usize;
        let mut copy = null_mut();
        if ends.windows(2).fold(false, |any, cell| any | (cell[1] - cell[0] > INLINE_BYTES as i32)) {
            let mut arena = null_mut();
            // SAFETY: the arena belongs to this vector, and gives `all.len()` bytes that live as long as it does.
            unsafe {
                check(ffi::duckdb_v2_vector_get_arena(self.handle, &mut arena, null_mut()))?;
                check(ffi::duckdb_v2_arena_allocate(arena, all.len() as u64, &mut copy, null_mut()))?;
                copy.copy_from_nonoverlapping(bytes[all.clone()].as_ptr(), all.len());
            }
        }
        let address = copy.expose_provenance().wrapping_sub(all.start);
        self.write(
            at,
            ends.windows(2).map(|cell| {
                let (start, len) = (cell[0] as u32 as usize, (cell[1] - cell[0]) as u32 as usize);
                let first = bytes.get(start..start + 16).map_or_else(|| padded(&bytes[start..]), pod_read_unaligned);
                let inline = (first & INLINE_MASKS[len.min(INLINE_BYTES)]) << 32 | len as u128;
                let pointer = address.wrapping_add(start) as u64;
                [inline as u64, if len <= INLINE_BYTES { (inline >> 64) as u64 } else { pointer }]
            }),
        );
        Ok(())
    }
}

/// Out of line, or the compiler would load every string byte by byte.
#[cold]
#[inline(never)]
fn padded(bytes: &[u8]) -> u128 {
    u128::from_le_bytes(std::array::from_fn(|at| bytes.get(at).copied().unwrap_or(0)))
}

/// For each length, the bits of that many bytes.
const INLINE_MASKS: [u128; INLINE_BYTES + 1] = {
    let (mut masks, mut len) = ([0; INLINE_BYTES + 1], 1);
    while len <= INLINE_BYTES {
        masks[len] = (1 << (8 * len)) - 1;
        len += 1;
    }
    masks
};
