//! Makes a wide table narrow while it is spilled.
//!
//! A merge works on small pieces of each run, and a piece of 50,000 columns has only a row or two. Slicing, storing
//! and joining so many arrays would cost far more than their values do. So bundles of columns travel as one column of
//! bytes each, in Arrow's row format.

use std::sync::Arc;

use arrow_array::{ArrayRef, RecordBatch, cast::AsArray};
use arrow_row::{RowConverter, SortField};
use arrow_schema::{DataType, Field, Schema, SchemaRef};

use super::SortKey;
use crate::{
    error::Result,
    runtime::{Queue, concat},
};

/// Narrower tables lose less than packing would cost.
pub const MIN_COLUMNS: usize = 256;
const COLUMNS_A_BUNDLE: usize = 128;

/// A packed batch has the loose columns, which include the key, and then one for each bundle.
pub struct Packing {
    schema: SchemaRef,
    packed_schema: SchemaRef,
    loose: Vec<usize>,
    bundles: Vec<Arc<Bundle>>,
}

struct Bundle {
    columns: Vec<usize>,
    converter: RowConverter,
}

impl Packing {
    /// `None` where it would not pay. Otherwise also the key, as columns of a packed batch.
    pub fn new(schema: SchemaRef, key: &[SortKey]) -> Result<Option<(Self, Vec<SortKey>)>> {
        let type_of = |column: usize| schema.field(column).data_type();
        let is_bundled = |&column: &usize| {
            let is_flat =
                type_of(column).is_primitive() || matches!(type_of(column), DataType::Boolean | DataType::Utf8);
            is_flat && key.iter().all(|key| key.column != column)
        };
        let (bundled, loose): (Vec<usize>, Vec<usize>) = (0..schema.fields().len()).partition(is_bundled);
        if bundled.len() < MIN_COLUMNS {
            return Ok(None);
        }
        let bundle = |columns: &[usize]| {
            let fields = columns.iter().map(|&column| SortField::new(type_of(column).clone()));
            Ok(Arc::new(Bundle { columns: columns.to_vec(), converter: RowConverter::new(fields.collect())? }))
        };
        let bundles: Vec<_> = bundled.chunks(COLUMNS_A_BUNDLE).map(bundle).collect::<Result<_>>()?;
        let mut fields = schema.project(&loose)?.fields().to_vec();
        fields.extend(bundles.iter().map(|_| Arc::new(Field::new("bundle", DataType::Binary, false))));
        let moved = |key: &SortKey| SortKey { column: loose.partition_point(|&column| column < key.column), ..*key };
        let key = key.iter().map(moved).collect();
        Ok(Some((Self { schema, packed_schema: Arc::new(Schema::new(fields)), loose, bundles }, key)))
    }

    pub fn columns(&self) -> usize {
        self.schema.fields().len()
    }

    pub fn pack(&self, batch: RecordBatch, queue: &Queue) -> Result<RecordBatch> {
        let arrays = |columns: &[usize]| columns.iter().map(|&column| batch.column(column).clone()).collect::<Vec<_>>();
        let mut packed = arrays(&self.loose);
        let bundles: Vec<_> = self.bundles.iter().map(|bundle| (bundle.clone(), arrays(&bundle.columns))).collect();
        // So that each bundle frees its columns as it is packed.
        drop(batch);
        packed.extend(queue.map(bundles, |(bundle, arrays)| {
            Ok(Arc::new(bundle.converter.convert_columns(&arrays)?.try_into_binary()?) as ArrayRef)
        })?);
        Ok(RecordBatch::try_new(self.packed_schema.clone(), packed)?)
    }

    /// Joins `batches` as it unpacks them.
    pub fn unpack(&self, batches: Vec<RecordBatch>, queue: &Queue) -> Result<RecordBatch> {
        let parts = |position: usize| batches.iter().map(|batch| batch.column(position).clone()).collect::<Vec<_>>();
        let loose = (0..self.loose.len()).map(|position| concat(&parts(position)));
        let mut columns: Vec<_> = self.loose.iter().copied().zip(loose.collect::<Result<Vec<_>>>()?).collect();
        let bundles: Vec<_> = self.bundles.iter().cloned().zip((self.loose.len()..).map(parts)).collect();
        drop(batches);
        let unpacked = queue.map(bundles, |(bundle, parts)| {
            let parser = bundle.converter.parser();
            let rows =
                parts.iter().flat_map(|part| part.as_binary::<i32>().iter().flatten()).map(|row| parser.parse(row));
            Ok(bundle.columns.iter().copied().zip(bundle.converter.convert_rows(rows)?).collect::<Vec<_>>())
        })?;
        columns.extend(unpacked.into_iter().flatten());
        columns.sort_by_key(|&(column, _)| column);
        Ok(RecordBatch::try_new(self.schema.clone(), columns.into_iter().map(|(_, array)| array).collect())?)
    }
}
