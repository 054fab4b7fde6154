//! The footer of a Parquet file, as `schema_of` and the verifier fetch it.

use std::sync::Arc;

use arrow_array::{ArrayRef, Int32Array, RecordBatch};
use parquet::{
    arrow::ArrowWriter,
    file::{metadata::KeyValue, properties::WriterProperties},
};
use tsv_strict::{
    error::Result,
    tsv::{ReadOptions, Schema, Table},
    verify::verify,
};

use crate::harness::{Call, MemoryHost};

/// A table of one column, as `in` and as `out`, whose footer holds `padding` bytes more.
fn files(rows: i32, padding: usize) -> MemoryHost {
    let host = MemoryHost::with("in", (0..rows).fold("n\n".to_owned(), |text, row| text + &format!("{row}\n")));
    let batch =
        RecordBatch::try_from_iter([("n", Arc::new(Int32Array::from_iter_values(0..rows)) as ArrayRef)]).unwrap();
    let entry = KeyValue::new("padding".into(), "x".repeat(padding));
    let properties = WriterProperties::builder().set_key_value_metadata(Some(vec![entry])).build();
    let mut writer = ArrowWriter::try_new(Vec::new(), batch.schema(), Some(properties)).unwrap();
    writer.write(&batch).unwrap();
    host.put("out", writer.into_inner().unwrap());
    host
}

fn survey(host: &MemoryHost, schema_of: Option<Schema>) -> Result<Table> {
    let options = ReadOptions { schema_of, ..ReadOptions::default() };
    Table::survey(host, &["in".into()], options, &host.resources(1, 1 << 30, 1 << 16))
}

#[test]
fn only_a_large_file_or_a_large_footer_takes_another_request() {
    for (rows, padding, requests) in [(3, 0, 1), (30_000, 0, 2), (3, 100_000, 3)] {
        let host = files(rows, padding);
        let table = Arc::new(survey(&host, None).unwrap());
        let opens_of_tsv = host.calls()[&Call::Open];

        survey(&host, Some(Schema::OfParquet("out".into()))).unwrap();

        assert_eq!(host.calls()[&Call::Open] - 2 * opens_of_tsv, requests, "{rows} rows, {padding} bytes");
        let findings = verify(&host, &table, &["out".into()], &host.resources(1, 1 << 30, 1 << 16), &|_| ()).unwrap();
        assert!(findings.iter().all(|finding| finding.outcome.is_ok()));
    }
}

#[test]
fn a_bad_footer_is_named() {
    for (stored, why) in [
        (&b""[..], "it is too short"),
        (b"PAR1\xFF\xFF\xFF\xFFPAR1", "it is too short"),
        (b"PAR1 and no more", "it has no footer"),
        (b"PARE\0\0\0\0PARE", "its footer is encrypted"),
    ] {
        let host = files(3, 0);
        host.put("out", stored);
        let error = survey(&host, Some(Schema::OfParquet("out".into()))).err().unwrap();
        assert_eq!(error.to_string(), format!("out cannot be read as Parquet: {why}"));
    }
}
