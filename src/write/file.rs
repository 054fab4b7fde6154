//! Lays encoded chunks out as a Parquet file.

use std::{io::Write, sync::Arc};

use arrow_schema::Schema;
use parquet::{
    arrow::ArrowSchemaConverter,
    column::writer::ColumnCloseResult,
    file::{
        metadata::{FileMetaData, KeyValue, RowGroupMetaData, SortingColumn},
        page_index::column_index::ColumnIndexMetaData,
    },
    schema::types::SchemaDescPtr,
};

use super::{
    encode::Chunk,
    footer::{Footer, MAGIC, PlacedGroup},
    plan::{Plan, Settled},
    target::{Finished, Target},
};
use crate::{
    advice::Message,
    error::{Error, Result},
    runtime::{Resources, Spool},
    sort::SortKey,
};

pub struct ParquetFile {
    target: Target,
    position: u64,
    schema: SchemaDescPtr,
    sorting: Option<Vec<SortingColumn>>,
    footer: Footer,
    /// Where the row group that is being written starts, and its chunks so far.
    group_start: u64,
    group: Vec<ColumnCloseResult>,
}

impl ParquetFile {
    /// Every type must be settled.
    pub fn start(target: Target, plan: &Plan, types: &Settled, resources: &Resources) -> Result<Self> {
        let field = |(column, data_type)| plan.field(column, data_type);
        let fields: Vec<_> = types.iter().flatten().enumerate().map(field).collect();
        let schema = Arc::new(ArrowSchemaConverter::new().convert(&Schema::new(fields))?);
        let sorting_column = |key: &SortKey| {
            let leaf = (0..schema.num_columns()).position(|leaf| schema.get_column_root_idx(leaf) == key.column)?;
            Some(SortingColumn { column_idx: leaf.try_into().ok()?, descending: key.is_descending, nulls_first: false })
        };
        let sorting: Vec<_> = plan.sort_key.iter().map_while(sorting_column).collect();
        let entry = |(key, value): &(String, String)| KeyValue::new(key.clone(), value.clone());
        let entries = Some(plan.options.kv_metadata.iter().map(entry).collect::<Vec<_>>());
        let creator = Some(concat!("tsv_strict version ", env!("CARGO_PKG_VERSION")).into());
        let metadata = FileMetaData::new(1, 0, creator, entries.filter(|all| !all.is_empty()), schema.clone(), None);
        let footer = Footer::new(metadata, Spool::new(resources, &resources.budget.put_aside));
        let sorting = Some(sorting).filter(|columns| !columns.is_empty());
        let mut file = Self { target, position: 0, schema, sorting, footer, group_start: 0, group: Vec::new() };
        file.write(MAGIC)?;
        Ok(file)
    }

    /// Writes the next leaf of a row group, and moves the offsets in its summary to where it now is.
    pub fn add_chunk(&mut self, Chunk { bytes, mut summary }: Chunk) -> Result<()> {
        if self.group.is_empty() {
            self.group_start = self.position;
        }
        let dictionary_page = summary.metadata.dictionary_page_offset();
        let data_page = summary.metadata.data_page_offset();
        let shift = self.position.cast_signed() - dictionary_page.unwrap_or(data_page);
        self.write(&bytes)?;
        summary.metadata = (summary.metadata.into_builder())
            .set_dictionary_page_offset(dictionary_page.map(|offset| offset + shift))
            .set_data_page_offset(data_page + shift)
            .build()?;
        let pages = summary.offset_index.iter_mut().flat_map(|index| &mut index.page_locations);
        pages.for_each(|page| page.offset += shift);
        self.group.push(*summary);
        Ok(())
    }

    /// After a chunk for each leaf of the schema.
    pub fn end_group(&mut self) -> Result<()> {
        let ordinal = i16::try_from(self.footer.groups()).ok().filter(|&ordinal| ordinal < i16::MAX);
        let too_many = "a Parquet file holds at most 32,767 row groups; try a larger row_group_size";
        let ordinal = ordinal.ok_or_else(|| Message::from(too_many).naming("row_group_size"))?;
        let leaves = self.schema.num_columns();
        let mut columns = Vec::with_capacity(leaves);
        let mut column_indexes = Vec::with_capacity(leaves);
        let mut offset_indexes = Vec::with_capacity(leaves);
        let mut filters = Vec::new();
        let mut rows = 0;
        for placed in std::mem::take(&mut self.group) {
            rows = placed.rows_written;
            filters.extend(placed.bloom_filter.map(|filter| (columns.len(), filter)));
            columns.push(placed.metadata);
            column_indexes.push(placed.column_index.unwrap_or(ColumnIndexMetaData::NONE));
            offset_indexes.push(placed.offset_index.ok_or_else(|| Error::Bug("a chunk with no offset index".into()))?);
        }
        for (leaf, filter) in filters {
            let mut bytes = Vec::new();
            filter.write(&mut bytes)?;
            let column =
                columns[leaf].clone().into_builder().set_bloom_filter_offset(Some(self.position.cast_signed()));
            columns[leaf] = column.set_bloom_filter_length(bytes.len().try_into().ok()).build()?;
            self.write(&bytes)?;
        }
        let metadata = RowGroupMetaData::builder(self.schema.clone())
            .set_total_byte_size(columns.iter().map(|column| column.uncompressed_size()).sum())
            .set_column_metadata(columns)
            .set_num_rows(rows.cast_signed())
            .set_sorting_columns(self.sorting.clone())
            .set_ordinal(ordinal)
            .set_file_offset(self.group_start.cast_signed())
            .build()?;
        let indexes = self.footer.add(PlacedGroup { metadata, column_indexes, offset_indexes }, self.position)?;
        self.write(&indexes)
    }

    /// The number of rows, and the file.
    pub fn finish(mut self) -> Result<(u64, Finished)> {
        let rows = self.footer.rows();
        self.footer.finish(&mut self.target, self.position)?;
        Ok((rows, self.target.finish()?))
    }

    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.position += bytes.len() as u64;
        Ok(self.target.write_all(bytes)?)
    }
}
