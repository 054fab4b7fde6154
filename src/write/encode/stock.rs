//! Nested and rare types, encoded by the `parquet` crate.

use std::sync::Arc;

use arrow_array::{
    Array, ArrayRef,
    cast::AsArray,
    types::{Float32Type, Float64Type},
};
use arrow_schema::{DataType, SchemaRef};
use bytes::Bytes;
use parquet::{
    arrow::arrow_writer::{ArrowRowGroupWriterFactory, compute_leaves},
    column::writer::ColumnCloseResult,
    file::{
        properties::{EnabledStatistics, WriterProperties},
        statistics::Statistics,
        writer::{OnCloseRowGroup, SerializedFileWriter, SerializedRowGroupWriter, TrackedWrite},
    },
    schema::types::SchemaDescriptor,
};

use super::{BLOOM_FALSE_POSITIVES, Chunk, Dictionary, Style};
use crate::{error::Result, runtime::children, write::Codec};

/// `schema` has the one column.
pub fn encode(
    schema: SchemaRef,
    parquet_schema: SchemaDescriptor,
    parts: &[ArrayRef],
    style: Style,
    codec: Codec,
) -> Result<Vec<Chunk>> {
    let rows: usize = parts.iter().map(|part| part.len()).sum();
    let mut properties = WriterProperties::builder()
        .set_compression(codec.for_parquet()?)
        .set_dictionary_enabled(style.dictionary != Dictionary::Never)
        .set_dictionary_page_size_limit(if style.dictionary == Dictionary::Always { 1 << 30 } else { 128 << 10 })
        .set_statistics_enabled(if style.is_blob { EnabledStatistics::None } else { EnabledStatistics::Page });
    if style.has_bloom_filter {
        properties = properties.set_bloom_filter_fpp(BLOOM_FALSE_POSITIVES).set_bloom_filter_max_ndv(rows as u64);
    }
    let properties = Arc::new(properties.build());
    let no_file = SerializedFileWriter::new(std::io::sink(), parquet_schema.root_schema_ptr(), properties.clone())?;
    let mut writers = ArrowRowGroupWriterFactory::new(&no_file, schema.clone()).create_column_writers(0)?;
    for part in parts {
        for (writer, leaf) in writers.iter_mut().zip(compute_leaves(schema.field(0), part)?) {
            writer.write(&leaf)?;
        }
    }

    // The crate gives up a chunk's bytes only to a row group, so they go through one in memory.
    let mut out = TrackedWrite::new(Vec::new());
    let mut summaries = Vec::new();
    let on_close: OnCloseRowGroup<'_, Vec<u8>> = Box::new(|_, group, filters, column_indexes, offset_indexes| {
        let leaves = group.columns().iter().zip(filters).zip(column_indexes).zip(offset_indexes);
        summaries.extend(leaves.map(|(((metadata, bloom_filter), column_index), offset_index)| ColumnCloseResult {
            bytes_written: metadata.compressed_size().unsigned_abs(),
            rows_written: rows as u64,
            metadata: metadata.clone(),
            bloom_filter,
            column_index,
            offset_index,
        }));
        Ok(())
    });
    let mut group = SerializedRowGroupWriter::new(parquet_schema.into(), properties, &mut out, 0, Some(on_close));
    for writer in writers {
        writer.close()?.append_to_row_group(&mut group)?;
    }
    group.close()?;
    let leaves: Vec<Vec<bool>> = parts.iter().map(leaves_have_nan).collect();
    for (leaf, summary) in summaries.iter_mut().enumerate() {
        if leaves.iter().any(|part| part[leaf]) {
            drop_bounds(summary)?;
        }
    }
    let mut bytes = Bytes::from(out.into_inner()?);
    let chunk = |summary: ColumnCloseResult| {
        let len = summary.bytes_written.try_into().unwrap_or(usize::MAX);
        Chunk { bytes: bytes.split_to(len), summary: Box::new(summary) }
    };
    Ok(summaries.into_iter().map(chunk).collect())
}

fn leaves_have_nan(array: &ArrayRef) -> Vec<bool> {
    match array.data_type() {
        DataType::Float32 => vec![array.as_primitive::<Float32Type>().iter().flatten().any(f32::is_nan)],
        DataType::Float64 => vec![array.as_primitive::<Float64Type>().iter().flatten().any(f64::is_nan)],
        nested if nested.is_nested() => children(array).iter().flat_map(leaves_have_nan).collect(),
        _ => vec![false],
    }
}

/// The crate's bounds leave NaN out, and readers would skip it.
fn drop_bounds(summary: &mut ColumnCloseResult) -> Result<()> {
    let statistics = match summary.metadata.statistics() {
        Some(Statistics::Float(old)) => Statistics::float(None, None, None, old.null_count_opt(), false),
        Some(old) => Statistics::double(None, None, None, old.null_count_opt(), false),
        None => return Ok(()),
    };
    summary.metadata = summary.metadata.clone().into_builder().set_statistics(statistics).build()?;
    summary.column_index = None;
    Ok(())
}
