//! One column of one row group, encoded and compressed.
//!
//! Flat columns of the common types take our own encoders, which see the whole chunk at once. So they can choose the
//! encoding and zstd's effort from the data, and build a dictionary just once, which the `parquet`
//! crate's streaming writer cannot. That crate writes all the metadata, and every other type.

mod bits;
mod bounds;
mod compress;
mod dictionary;
mod effort;
mod entropy;
mod flat;
mod matches;
mod pages;
mod sequences;
mod stock;
mod value;

use std::sync::Arc;

use arrow_array::{Array, ArrayRef, cast::AsArray};
use arrow_buffer::{ArrowNativeType, NullBufferBuilder};
use arrow_schema::{DataType, Field, Schema};
use bytes::Bytes;
use parquet::{arrow::ArrowSchemaConverter, column::writer::ColumnCloseResult};

pub use self::bits::put_varint;
use self::{compress::Compressor, flat::Flat};
use crate::{
    error::Result,
    runtime::Queue,
    write::{ParquetVersion, WriteOptions},
};

const BLOOM_FALSE_POSITIVES: f64 = 0.01;

/// What the user asked of a column.
#[derive(Clone, Copy, Debug, Default)]
pub struct Style {
    pub dictionary: Dictionary,
    /// No statistics.
    pub is_blob: bool,
    pub has_bloom_filter: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Dictionary {
    #[default]
    WhereItPays,
    Always,
    Never,
}

/// A column chunk, ready to be copied into a file.
pub struct Chunk {
    pub bytes: Bytes,
    /// Its offsets need only be right relative to its first page.
    pub summary: Box<ColumnCloseResult>,
}

/// What the user asked of every column.
#[derive(Clone)]
pub struct Encoder {
    version: ParquetVersion,
    compressor: Compressor,
}

impl Encoder {
    pub fn new(options: &WriteOptions, queue: &Queue) -> Self {
        Self { version: options.version, compressor: Compressor::new(options.codec, queue.clone()) }
    }
}

/// Gives a chunk for each leaf of `field`. `is_dominant` says that the column is over two thirds of its row group.
pub fn encode(
    field: Field,
    parts: Vec<ArrayRef>,
    style: Style,
    is_dominant: bool,
    encoder: &Encoder,
) -> Result<Vec<Chunk>> {
    let schema = Arc::new(Schema::new(vec![field]));
    let parquet_schema = ArrowSchemaConverter::new().convert(&schema)?;
    let rows = parts.iter().map(|part| part.len()).sum();
    let mut nulls = NullBufferBuilder::new(rows);
    for part in &parts {
        match part.nulls() {
            Some(part_nulls) => nulls.append_buffer(part_nulls),
            None => nulls.append_n_non_nulls(part.len()),
        }
    }
    let flat = Flat { descriptor: parquet_schema.column(0), rows, nulls: nulls.finish(), style, is_dominant, encoder };
    let chunk = match schema.field(0).data_type() {
        DataType::Int32 | DataType::Date32 => flat.encode(numbers::<i32>(parts)),
        DataType::Int64 | DataType::Timestamp(..) => flat.encode(numbers::<i64>(parts)),
        DataType::Float64 => flat.encode(numbers::<f64>(parts)),
        DataType::Boolean => flat.encode(present(&parts, |part, values| {
            let booleans = part.as_boolean().values();
            extend_with_present(values, part, || booleans.iter(), |row| booleans.value(row));
        })),
        DataType::Utf8 => flat.encode(present(&parts, |part, values| {
            let ends = part.as_string::<i32>().value_offsets();
            let bytes = part.as_string::<i32>().value_data();
            let cell = |ends: &[i32]| &bytes[ends[0].as_usize()..ends[1].as_usize()];
            extend_with_present(values, part, || ends.windows(2).map(cell), |row| cell(&ends[row..]));
        })),
        _ => return stock::encode(schema, parquet_schema, &parts, style, encoder.compressor.codec()),
    };
    Ok(vec![chunk?])
}

fn numbers<T: ArrowNativeType>(parts: Vec<ArrayRef>) -> Vec<T> {
    present(&parts, |part, values| {
        let data = part.to_data();
        let numbers = &data.buffer::<T>(0)[..data.len()];
        extend_with_present(values, part, || numbers.iter().copied(), |row| numbers[row]);
    })
}

/// The values that are not NULL.
fn present<'a, T>(parts: &'a [ArrayRef], add_part: impl Fn(&'a ArrayRef, &mut Vec<T>)) -> Vec<T> {
    let mut values = Vec::with_capacity(parts.iter().map(|part| part.len() - part.null_count()).sum());
    parts.iter().for_each(|part| add_part(part, &mut values));
    values
}

fn extend_with_present<T, I: Iterator<Item = T>>(
    values: &mut Vec<T>,
    part: &ArrayRef,
    all: impl Fn() -> I,
    at: impl Fn(usize) -> T,
) {
    match part.nulls().filter(|nulls| nulls.null_count() > 0) {
        Some(nulls) => values.extend(nulls.valid_indices().map(at)),
        None => values.extend(all()),
    }
}
