//! Small things about Arrow arrays that several parts need.

use arrow_array::{Array, RecordBatch, cast::AsArray};
use arrow_buffer::NullBuffer;

/// The bytes that the rows of `array` take, even where it is a slice of larger buffers.
pub fn array_bytes(array: &dyn Array) -> usize {
    if let Some(width) = array.data_type().primitive_width() {
        return width * array.len();
    }
    if let Some(text) = array.as_string_opt::<i32>() {
        let offsets = text.value_offsets();
        return (offsets[text.len()] - offsets[0]) as usize + size_of_val(offsets);
    }
    array.to_data().get_slice_memory_size().unwrap_or_else(|_| array.get_buffer_memory_size())
}

pub fn batch_bytes(batch: &RecordBatch) -> usize {
    batch.columns().iter().map(|column| array_bytes(column)).sum()
}

/// Sets the length of each NULL row to zero, a word of the bitmap at a time and with no branch.
#[inline(always)]
pub fn empty_nulls<T>(rows: &mut [T], nulls: Option<&NullBuffer>, length: impl Fn(&mut T) -> &mut u32) {
    let Some(nulls) = nulls else { return };
    for (rows, word) in rows.chunks_mut(64).zip(nulls.inner().bit_chunks().iter_padded()) {
        rows.iter_mut().enumerate().for_each(|(bit, row)| *length(row) *= (word >> bit) as u32 & 1);
    }
}
