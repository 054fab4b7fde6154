//! Brings the rows of each partition together, so that one file is open at a time however many there are.

use std::{collections::HashMap, sync::Arc};

use arrow_array::{ArrayRef, RecordBatch, UInt32Array, cast::AsArray, types::UInt32Type};
use arrow_row::{RowConverter, SortField};
use arrow_schema::{DataType, Field, Schema, SchemaRef};

use crate::{
    advice::Message,
    error::Result,
    runtime::{Host, Resources},
    sort::{Sorted, Sorter},
};

/// Past this, the column is surely an id, and its folders would swamp the file system.
const MAX_PARTITIONS: u32 = 100_000;

/// A partition's value in each key column, as text.
pub type KeyValues = Vec<Option<String>>;

/// Numbers the partitions as they first appear, and sorts by that number. The sort is stable, so rows keep their order.
pub struct Partitioner {
    keys: Vec<usize>,
    others: Vec<usize>,
    converter: RowConverter,
    numbers: HashMap<Box<[u8]>, u32, foldhash::fast::RandomState>,
    partitions: Vec<KeyValues>,
    /// The other columns, and then the number.
    schema: SchemaRef,
    sorter: Sorter,
}

impl Partitioner {
    pub fn new(schema: &Schema, keys: &[usize], others: &[usize], resources: &Resources) -> Result<Self> {
        let mut fields = schema.project(others)?.fields().to_vec();
        fields.push(Arc::new(Field::new("partition", DataType::UInt32, false)));
        Ok(Self {
            keys: keys.to_vec(),
            others: others.to_vec(),
            converter: RowConverter::new(vec![SortField::new(DataType::Utf8); keys.len()])?,
            numbers: HashMap::default(),
            partitions: Vec::new(),
            schema: Arc::new(Schema::new(fields)),
            sorter: Sorter::new(&[others.len()], resources),
        })
    }

    pub fn push(&mut self, host: &dyn Host, batch: &RecordBatch) -> Result<()> {
        let as_text = |&key: &usize| arrow_cast::cast(batch.column(key), &DataType::Utf8);
        let keys = self.keys.iter().map(as_text).collect::<Result<Vec<_>, _>>()?;
        let mut numbers = Vec::with_capacity(batch.num_rows());
        for (row, key) in self.converter.convert_columns(&keys)?.iter().enumerate() {
            let known = self.numbers.get(key.data()).copied();
            numbers.push(known.map_or_else(|| self.add_partition(key.data(), &keys, row), Ok)?);
        }
        let mut columns: Vec<ArrayRef> = self.others.iter().map(|&other| batch.column(other).clone()).collect();
        columns.push(Arc::new(UInt32Array::from(numbers)));
        self.sorter.push(host, RecordBatch::try_new(self.schema.clone(), columns)?)
    }

    fn add_partition(&mut self, key: &[u8], columns: &[ArrayRef], row: usize) -> Result<u32> {
        let number = u32::try_from(self.partitions.len()).ok().filter(|&number| number < MAX_PARTITIONS);
        let too_many = format!("makes more than {MAX_PARTITIONS} partitions; name a column with fewer values");
        let number = number.ok_or_else(|| Message::about("partition_by", too_many))?;
        let value = |column: &ArrayRef| column.is_valid(row).then(|| column.as_string::<i32>().value(row).to_owned());
        self.partitions.push(columns.iter().map(value).collect());
        self.numbers.insert(key.into(), number);
        Ok(number)
    }

    pub fn finish(self, host: &dyn Host) -> Result<(Vec<KeyValues>, PartitionedRows)> {
        Ok((self.partitions, PartitionedRows { sorted: self.sorter.finish(host)?, rest: None }))
    }
}

/// The rows, without their key columns.
pub struct PartitionedRows {
    sorted: Sorted,
    rest: Option<RecordBatch>,
}

impl PartitionedRows {
    /// More rows of this partition. The partitions must be taken in order, each to its end.
    pub fn next_of(&mut self, host: &dyn Host, partition: usize) -> Result<Option<RecordBatch>> {
        host.check_interrupt()?;
        if self.rest.is_none() {
            self.rest = self.sorted.next(host)?;
        }
        let Some(batch) = self.rest.take() else { return Ok(None) };
        let last = batch.num_columns() - 1;
        let numbers = batch.column(last).as_primitive::<UInt32Type>().values();
        let rows = numbers.partition_point(|&number| number as usize == partition);
        self.rest = (rows < batch.num_rows()).then(|| batch.slice(rows, batch.num_rows() - rows));
        let mut ours = batch.slice(0, rows);
        ours.remove_column(last);
        Ok((rows > 0).then_some(ours))
    }
}
