//! Small things about Arrow arrays that several parts need.

use arrow_array::{Array, ArrayRef, RecordBatch, cast::AsArray};
use arrow_buffer::NullBuffer;
use arrow_schema::DataType;

/// The bytes that the rows of `array` take, even where it is a slice of larger buffers.
///
/// The slices of an array add up to the whole, so that what is decided by size does not depend on the batches.
pub fn array_bytes(array: &dyn Array) -> usize {
    if let Some(width) = array.data_type().primitive_width() {
        return width * array.len();
    }
    if let Some(text) = array.as_string_opt::<i32>() {
        let offsets = text.value_offsets();
        return (offsets[text.len()] - offsets[0]) as usize + 4 * text.len();
    }
    if array.data_type() == &DataType::Boolean {
        return array.len();
    }
    if array.data_type().is_nested() {
        return 4 * array.len() + children(array).iter().map(|child| array_bytes(child)).sum::<usize>();
    }
    array.to_data().get_slice_memory_size().unwrap_or_else(|_| array.get_buffer_memory_size())
}

/// The parts of a list, a map or a struct that belong to its rows. A slice of a list keeps all its parent's elements.
pub fn children(array: &dyn Array) -> Vec<ArrayRef> {
    let cut =
        |child: &dyn Array, ends: &[i32]| child.slice(ends[0] as usize, (ends[ends.len() - 1] - ends[0]) as usize);
    match array.data_type() {
        DataType::List(_) => vec![cut(array.as_list::<i32>().values(), array.as_list::<i32>().value_offsets())],
        DataType::Map(..) => vec![cut(array.as_map().entries(), array.as_map().value_offsets())],
        DataType::Struct(_) => array.as_struct().columns().to_vec(),
        _ => Vec::new(),
    }
}

pub fn batch_bytes(batch: &RecordBatch) -> usize {
    batch.columns().iter().map(|column| array_bytes(column)).sum()
}

/// Sets the length of each NULL row to zero, a word of the bitmap at a time and with no branch.
#[inline(always)]
pub fn empty_nulls<T>(rows: &mut [T], nulls: Option<&NullBuffer>, length: impl Fn(&mut T) -> &mut u32) {
    let Some(nulls) = nulls else { return };
    for (rows, word) in rows.chunks_mut(64).zip(nulls.inner().bit_chunks().iter_padded()) {
        rows.iter_mut().enumerate().for_each(|(bit, row)| *length(row) *= u32::from(word >> bit & 1 == 1));
    }
}
