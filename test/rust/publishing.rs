//! Partitions, rejects and verification, on random tables and under injected faults.

use std::collections::BTreeMap;

use fastrand::Rng;
use tsv_strict::{
    convert::Conversion,
    runtime::Resources,
    tsv::BadRowPolicy,
    verify::{Outcome, verify},
    write::{Codec, WriteOptions},
};

use crate::{
    faults::{READS, SPILLS, WRITES, sweep, text},
    harness::{Call, Event, MemoryHost, survey},
    random::{self, Sample, pick},
    twin::{Options, Value},
    writing::{conversion, read_back},
};

fn job(target: &str, options: &Options, partition_by: &[&str]) -> Conversion {
    let write = WriteOptions { codec: Codec::Uncompressed, row_group_size: Some(7), ..WriteOptions::default() };
    let mut job = conversion("in", target, options, write);
    job.options.partition_by = partition_by.iter().map(|&name| name.into()).collect();
    job
}

/// What is not in order, as the column, the outcome and the count.
fn differences(host: &MemoryHost, options: &Options, resources: &Resources) -> Vec<(Option<String>, Outcome, u64)> {
    let table = survey(host, "in", options, resources).unwrap();
    let findings = verify(host, &table, &["out".into()], resources, &|_| ()).unwrap();
    let found = findings.into_iter().filter(|finding| !finding.outcome.is_ok());
    found.map(|finding| (finding.column, finding.outcome, finding.count)).collect()
}

fn tsv_of(rows: &[Vec<String>]) -> String {
    rows.iter().fold("id\tn\tx\tword\n".into(), |text, row| text + &row.join("\t") + "\n")
}

#[test]
fn every_conversion_passes_its_verification() {
    for seed in 0..150 {
        let mut rng = Rng::with_seed(seed);
        let Sample { stored, options, .. } = Sample::new(&mut rng);
        let host = MemoryHost::with("in", stored);
        let mut job = job(pick(&mut rng, &["out", "store://out"]), &options, &[]);
        job.options.verify = true;
        job.run(&host, &random::resources(&mut rng, &host), &|_| ())
            .unwrap_or_else(|error| panic!("seed {seed}: {error}"));
    }
}

#[test]
fn one_change_is_found_and_named_for_what_it_is() {
    for seed in 0..200 {
        let mut rng = Rng::with_seed(seed);
        let row = |id: usize| vec![format!("r{id}"), rng.u8(..3).to_string(), format!("{id}.50"), "same".to_owned()];
        let mut rows: Vec<Vec<String>> = (0..60).map(row).collect();
        // Equal rows, which must be counted and not just found.
        rows.extend(vec![rows[0].clone(); 20]);
        let host = MemoryHost::with("in", tsv_of(&rows));
        let resources = random::resources(&mut rng, &host);
        job("out", &Options::default(), &[]).run(&host, &resources, &|_| ()).unwrap();

        let at = rng.usize(..rows.len());
        let expected = match rng.usize(..7) {
            column @ 0..4 => {
                rows[at][column] = pick(&mut rng, &["", "77", "0.25", "text", "01"]).into();
                (Some(["id", "n", "x", "word"][column].to_owned()), Outcome::Different, 1)
            }
            4 => {
                rows.remove(at);
                (None, Outcome::ExtraRow, 1)
            }
            5 => {
                rows.extend(vec![rows[at].clone(); 3]);
                (None, Outcome::MissingRow, 3)
            }
            _ => {
                rows[1][2] = "2.5".into();
                rows[2][2] = "1.5".into();
                (None, Outcome::RecombinedRow, 2)
            }
        };
        rng.shuffle(&mut rows);
        host.put("in", tsv_of(&rows));
        let options = Options { header: Some(true), ..Options::default() };
        assert_eq!(differences(&host, &options, &resources), [expected], "seed {seed}");
    }
}

#[test]
fn partitions_hold_their_rows_in_order() {
    for seed in 0..30 {
        let mut rng = Rng::with_seed(seed);
        let keys: Vec<u8> = (0..rng.usize(1..300)).map(|_| rng.u8(..12)).collect();
        let lines: String = keys.iter().enumerate().map(|(row, key)| format!("{key}\t{row}\n")).collect();
        let host = MemoryHost::with("in", format!("key\trow\n{lines}"));
        let mut job = job("out", &Options::default(), &["KEY"]);
        job.options.verify = true;

        let summaries = job.run(&host, &random::resources(&mut rng, &host), &|_| ()).unwrap();

        let mut expected: BTreeMap<String, Vec<Value>> = BTreeMap::new();
        for (row, key) in (0..).zip(keys) {
            expected.entry(format!("out/key={key}/by_key.parquet")).or_default().push(Value::Integer(row));
        }
        let rows_in = |file: &String| read_back(&host, file).remove(0).values;
        let found: BTreeMap<_, _> =
            summaries.iter().map(|summary| (summary.file.clone(), rows_in(&summary.file))).collect();
        assert_eq!(found, expected, "seed {seed}");
        assert_eq!(summaries.iter().map(|summary| summary.in_bytes).sum::<u64>(), host.files()["in"].len() as u64);
    }
}

#[test]
fn a_failure_leaves_the_earlier_partitions() {
    let input = b"key\tname\n1\ta\n2\tb\n1\tc\n";
    let earlier = ["out/key=1/by_key.parquet", "out/key=9/by_key.parquet", "out/other=1/by_other.parquet"];
    let files: Vec<(&str, &[u8])> =
        earlier.iter().map(|&path| (path, &b"earlier"[..])).chain([("in", &input[..])]).collect();
    let job = job("out", &Options::default(), &["key"]);
    sweep(&files, &WRITES, &|host, resources| job.run(host, resources, &|_| ()).map(drop));
}

#[test]
fn a_failed_upload_leaves_the_earlier_partitions() {
    let job = job("store://out", &Options::default(), &["key"]);
    for nth in 0..3 {
        let host = MemoryHost::with("in", "key\tname\n1\ta\n2\tb\n3\tc\n");
        host.put("store://out/key=1/by_key.parquet", "earlier");
        let before = host.files();
        let resources = host.resources(1, 1 << 20, 100);
        host.plan(Call::Close, nth, Event::Failure);

        job.run(&host, &resources, &|_| ()).unwrap_err();
        assert_eq!(host.files(), before);

        job.run(&host, &resources, &|_| ()).unwrap();
        let names: Vec<_> = (1..=3).map(|key| format!("store://out/key={key}/by_key.1.parquet")).collect();
        assert_eq!(host.files().into_keys().skip(1).collect::<Vec<_>>(), names);
    }
}

#[test]
fn a_failed_verification_of_a_draft_leaves_the_earlier_file() {
    let mut job = job("out", &Options::default(), &[]);
    job.options.verify = true;
    let text = text();
    let files = [("in", text.as_bytes()), ("out", b"earlier")];
    sweep(&files, &[&READS[..], &SPILLS].concat(), &|host, resources| job.run(host, resources, &|_| ()).map(drop));
}

#[test]
fn a_draft_that_differs_from_its_input_gets_no_name() {
    let host = MemoryHost::with("in", "word\nsound\n");
    let mut job = job("out", &Options::default(), &[]);
    job.options.verify = true;
    // Progress passes one half once the draft is whole and before it is read back.
    let damage = |done: f64| {
        for (path, mut bytes) in host.files().into_iter().filter(|(path, _)| done > 0.5 && path != "in") {
            let found: Vec<usize> = (0..bytes.len()).filter(|&at| bytes[at..].starts_with(b"sound")).collect();
            found.into_iter().for_each(|at| bytes[at] = b'w');
            host.put(&path, bytes);
        }
    };

    let error = job.run(&host, &host.resources(1, 1 << 20, 100), &damage).unwrap_err().to_string();

    assert!(error.contains("line 2 of in has 'sound', and row 1 of out has 'wound'"), "{error}");
    assert_eq!(host.files().into_keys().collect::<Vec<_>>(), ["in"]);
}

#[test]
fn the_parquet_and_its_rejects_are_published_together_or_not_at_all() {
    let mut job = job("out", &Options::default(), &[]);
    job.read.bad_rows = BadRowPolicy::Reject(1);
    job.options.rejects = Some("rejects".into());
    let text = text() + "short\n9\tlast\n";
    for earlier in ["rejects", "out"] {
        let files = [("in", text.as_bytes()), (earlier, b"earlier")];
        sweep(&files, &WRITES, &|host, resources| job.run(host, resources, &|_| ()).map(drop));
    }
}

#[test]
fn the_drafts_of_many_objects_share_one_descriptor() {
    let host = MemoryHost::default();
    (0..20).for_each(|number| host.put(&format!("{number}.tsv"), "word\nx\n"));
    let job = conversion("*.tsv", "store://out/", &Options::default(), WriteOptions::default());

    let summaries = job.run(&host, &host.resources(1, 1 << 30, 100), &|_| ()).unwrap();

    assert_eq!((summaries.len(), host.calls()[&Call::CreateSpill]), (20, 1));
}
