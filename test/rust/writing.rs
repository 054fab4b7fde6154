//! The product's writer and conversion, and reading their files back with the `parquet` crate.

use std::sync::Arc;

use arrow_array::{ArrayRef, RecordBatch, RecordBatchReader};
use bytes::Bytes;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use tsv_strict::{
    convert::{Conversion, ConvertOptions},
    error::Result,
    runtime::Resources,
    write::{InputKind, Plan, Target, Typer, WriteOptions, Writer},
};

use crate::{
    harness::{MemoryHost, columns_of, read_options},
    twin::{Column, Options},
};

pub fn conversion(input: &str, target: &str, options: &Options, write: WriteOptions) -> Conversion {
    Conversion {
        inputs: vec![input.into()],
        target: target.into(),
        read: read_options(options),
        write,
        options: ConvertOptions::default(),
    }
}

/// A `COPY` of one column for each arrival, named `c0`, `c1` and so on.
pub struct Copy {
    pub columns: Vec<(InputKind, ArrayRef)>,
    pub options: Options,
    pub write: WriteOptions,
    pub batch_rows: usize,
}

impl Copy {
    pub fn run(&self, host: &MemoryHost, target: &str, resources: &Resources) -> Result<()> {
        let (input_kinds, arrays): (Vec<_>, Vec<_>) = self.columns.iter().cloned().unzip();
        let names: Vec<String> = (0..arrays.len()).map(|column| format!("c{column}")).collect();
        let table = RecordBatch::try_from_iter_with_nullable(
            names.iter().zip(arrays).map(|(name, array)| (name, array, true)),
        )?;
        let plan = Plan::new(names, input_kinds, read_options(&self.options).typing, self.write.clone())?;
        let typer = Arc::new(Typer::new(Arc::new(plan)));
        let mut writer = Writer::create(host, Target::create(host, target, resources)?, typer, resources)?;
        for first in (0..table.num_rows()).step_by(self.batch_rows) {
            writer.push(host, table.slice(first, self.batch_rows.min(table.num_rows() - first)))?;
        }
        writer.finish(host)?.publish(host)
    }
}

pub fn read_back(host: &MemoryHost, path: &str) -> Vec<Column> {
    let file = Bytes::from(host.files().remove(path).unwrap());
    let reader = ParquetRecordBatchReaderBuilder::try_new(file).unwrap().build().unwrap();
    columns_of(&reader.schema(), &reader.collect::<Result<Vec<_>, _>>().unwrap())
}
