//! The product's reader, with its options and results in the twin's terms.

use std::sync::Arc;

use arrow_array::{
    Array, RecordBatch,
    cast::AsArray,
    types::{Decimal128Type, Float64Type, Int32Type, Int64Type},
};
use arrow_schema::{DataType, Schema};
use tsv_strict::{
    error::Result,
    infer::{Markers, Typing},
    runtime::{Resources, Workers},
    tsv::{
        ReadOptions, RowRange, Scan, Table,
        split::{Delimiter, Quoting},
    },
};

use super::MemoryHost;
use crate::twin::{Column, Options, Value};

pub fn read_options(options: &Options) -> ReadOptions {
    let nullstr = Markers::Everywhere(options.nullstr.clone());
    ReadOptions {
        header: options.header,
        skip: options.skip.map(|lines| lines as u64),
        comments: options.comment.iter().cloned().collect(),
        quoting: match options.quoted {
            _ if options.is_dump => Some(Quoting::Escaped),
            Some(false) => Some(Quoting::Literal),
            _ if options.escapes_quotes => Some(Quoting::Backslash),
            quoted => quoted.map(|_| Quoting::Doubled),
        },
        delimiter: options.delimiter.map(delimiter),
        row_names: options.row_names,
        skip_after_header: options.skip_after_header.map(|lines| lines as u64),
        end_at: options.end_at.clone(),
        null_padding: options.null_padding,
        keep_empty_rows: options.keep_empty_rows,
        typing: Typing { nullstr, normalize_empty: !options.keep_empty_cells, ..Typing::default() },
        ..ReadOptions::default()
    }
}

/// The twin writes whitespace as a space.
pub fn delimiter(byte: u8) -> Delimiter {
    if byte == b' ' { Delimiter::Whitespace } else { Delimiter::Byte(byte) }
}

pub fn survey(host: &MemoryHost, path: &str, options: &Options, resources: &Resources) -> Result<Arc<Table>> {
    Table::survey(host, &[path.to_owned()], read_options(options), resources).map(Arc::new)
}

pub fn scan(
    host: &MemoryHost,
    table: &Arc<Table>,
    row_ranges: &[RowRange],
    resources: &Resources,
) -> Result<Vec<Column>> {
    table.check_unchanged(host)?;
    let projections = table.all_columns();
    let mut scan = Scan::new(table, &projections, resources, Arc::new(Workers::new(resources.threads)));
    let mut batches = Vec::new();
    for stretch in row_ranges {
        scan.seek(stretch);
        while let Some(batch) = scan.next(host)? {
            batches.push(batch);
        }
    }
    Ok(columns_of(&table.schema(&projections), &batches))
}

pub fn read(host: &MemoryHost, path: &str, options: &Options, resources: &Resources) -> Result<Vec<Column>> {
    let table = survey(host, path, options, resources)?;
    scan(host, &table, &[table.whole()], resources)
}

pub fn columns_of(schema: &Schema, batches: &[RecordBatch]) -> Vec<Column> {
    let column = |at: usize| {
        let sql_type = match schema.field(at).data_type() {
            DataType::Boolean => "BOOLEAN",
            DataType::Int32 => "INTEGER",
            DataType::Int64 => "BIGINT",
            DataType::Float64 => "DOUBLE",
            DataType::Utf8 => "VARCHAR",
            other => panic!("no table here has a column of {other}"),
        };
        let values = batches.iter().flat_map(|batch| values_of(batch.column(at))).collect();
        Column { name: schema.field(at).name().clone(), sql_type, values }
    };
    (0..schema.fields().len()).map(column).collect()
}

pub fn values_of(array: &dyn Array) -> Vec<Value> {
    // The product builds text arrays unchecked.
    array.to_data().validate_full().unwrap();
    let value = |row| match array.data_type() {
        _ if array.is_null(row) => Value::Null,
        DataType::Boolean => Value::Boolean(array.as_boolean().value(row)),
        DataType::Int32 => Value::Integer(array.as_primitive::<Int32Type>().value(row).into()),
        DataType::Int64 => Value::Integer(array.as_primitive::<Int64Type>().value(row).into()),
        DataType::Decimal128(..) => Value::Integer(array.as_primitive::<Decimal128Type>().value(row)),
        DataType::Float64 => Value::Double(array.as_primitive::<Float64Type>().value(row).to_bits()),
        _ => Value::Text(array.as_string::<i32>().value(row).to_owned()),
    };
    (0..array.len()).map(value).collect()
}
