//! Fails the nth call of each kind, for every n.

use std::{collections::BTreeSet, sync::Arc};

use arrow_array::StringArray;
use tsv_strict::{
    error::{Error, Result},
    profile::profile,
    runtime::Resources,
    write::{Codec, InputKind, WriteOptions},
};

use crate::{
    harness::{Call, Event, INJECTED, MemoryHost, read, survey},
    packing::{PACKINGS, Packing, utf16},
    twin::Options,
    writing::{Copy, conversion},
};

type Job<'a> = &'a dyn Fn(&MemoryHost, &Resources) -> Result<()>;

/// The quoted tab makes the reader go through the file twice.
pub fn text() -> String {
    (0..24).fold("key\tname\n0\t\"a\tb\"\n".to_owned(), |text, row| text + &format!("{}\tname {row}\n", row * 7 % 10))
}

fn write_options(sort_key: Option<&str>) -> WriteOptions {
    let sort_key = sort_key.into_iter().map(Into::into).collect();
    WriteOptions { codec: Codec::Uncompressed, row_group_size: Some(10), sort_key, ..WriteOptions::default() }
}

/// After each failure, every file must be as it was.
/// `calls` must be among those that the job makes, so that the sweep cannot pass by reaching none.
pub fn sweep(files: &[(&str, &[u8])], calls: &[Call], job: Job<'_>) {
    let mut failed = BTreeSet::new();
    for threads in [1, 3] {
        let run = |fault: Option<(Call, usize)>| {
            let host = MemoryHost::default();
            files.iter().for_each(|(path, bytes)| host.put(path, *bytes));
            host.move_at_most(200);
            fault.into_iter().for_each(|(call, nth)| host.plan(call, nth, Event::Failure));
            let before = host.files();
            let outcome = job(&host, &host.resources(threads, 1200, 48));
            assert_eq!(host.handles(), 0, "{fault:?}");
            (host, before, outcome)
        };
        let (clean, _, outcome) = run(None);
        outcome.unwrap();
        for (call, nth) in clean.calls().into_iter().flat_map(|(call, count)| (0..count).map(move |nth| (call, nth))) {
            let case = format!("{call:?} number {nth} on {threads} threads");
            let (host, before, outcome) = run(Some((call, nth)));
            if host.calls()[&call] <= nth {
                // With threads, the number of calls varies a little from run to run.
                assert!(threads > 1 && outcome.is_ok() && host.files() == clean.files(), "{case}");
                continue;
            }
            match outcome.expect_err(&case) {
                error if call == Call::PollInterrupt => assert!(matches!(error, Error::Interrupted), "{case}: {error}"),
                error => assert!(
                    matches!(error, Error::Io { .. }) && error.to_string().contains(INJECTED),
                    "{case}: {error:?}"
                ),
            }
            assert!(host.files() == before, "{case} left {:?}", host.files().keys());
            failed.insert(call);
        }
    }
    assert!(calls.iter().all(|call| failed.contains(call)), "only {failed:?} were reached");
}

pub const READS: [Call; 4] = [Call::Find, Call::Open, Call::Read, Call::PollInterrupt];
pub const SPILLS: [Call; 3] = [Call::CreateSpill, Call::WriteSpill, Call::ReadSpill];
pub const WRITES: [Call; 4] = [Call::Create, Call::Write, Call::Close, Call::Rename];

#[test]
fn the_reader_reports_every_failure() {
    let mut files = PACKINGS.map(|packing| packing.pack(text().as_bytes(), 100)).to_vec();
    files.push(utf16(&text(), u16::to_le_bytes));
    files.push(b"one,column\nwith a comma in the header\n".to_vec());
    files.push(Packing::Gzip.pack(b"so\tsmall\nthat it is\tkept\n", 100));
    for stored in files {
        sweep(&[("in", &stored)], &READS, &|host, resources| {
            read(host, "in", &Options::default(), resources).map(drop)
        });
    }
}

#[test]
fn a_pipe_that_spills_reports_every_failure() {
    let job: Job<'_> = &|host, resources| read(host, "pipe", &Options::default(), resources).map(drop);
    sweep(&[("pipe", text().as_bytes())], &SPILLS, job);
}

#[test]
fn the_profile_reports_every_failure() {
    sweep(&[("in", text().as_bytes())], &READS, &|host, resources| {
        profile(host, &survey(host, "in", &Options::default(), resources)?, resources, &|_| ()).map(drop)
    });
}

#[test]
fn a_failed_conversion_leaves_the_earlier_files_and_no_others() {
    let write = WriteOptions { csv_copy: Some("copy".into()), ..write_options(Some("key")) };
    let job = conversion("in", "out", &Options::default(), write);
    let text = text();
    let files = [("in", text.as_bytes()), ("out", b"earlier"), ("copy", b"earlier")];
    sweep(&files, &[&READS[..], &SPILLS, &WRITES].concat(), &|host, resources| {
        job.run(host, resources, &|_| ()).map(drop)
    });
}

#[test]
fn a_failed_conversion_to_a_folder_leaves_it_as_it_was() {
    let job = conversion("*.tsv", "out/", &Options::default(), write_options(None));
    let text = text();
    let files = [("a.tsv", &b"key\tname\n1\tx\n"[..]), ("b.tsv", text.as_bytes()), ("out/b.parquet", b"earlier")];
    sweep(&files, &WRITES, &|host, resources| job.run(host, resources, &|_| ()).map(drop));
}

#[test]
fn a_failed_upload_leaves_the_earlier_object() {
    let job = conversion("in", "store://out", &Options::default(), write_options(None));
    let calls = [&SPILLS[..], &[Call::Create, Call::Write, Call::Close]].concat();
    for earlier in ["store://out", "store://other"] {
        let text = text();
        let files = [("in", text.as_bytes()), (earlier, b"earlier")];
        sweep(&files, &calls, &|host, resources| job.run(host, resources, &|_| ()).map(drop));
    }
}

#[test]
fn a_failed_copy_leaves_the_earlier_file_and_no_other() {
    // Columns of numbers stay open to the end, and so are put aside.
    let column =
        |cell: fn(u32) -> String| (InputKind::Text, Arc::new(StringArray::from_iter_values((0..30).map(cell))) as _);
    let columns = vec![column(|row| (row * 7 % 10).to_string()), column(|row| format!("name {row}"))];
    for sort_key in [Some("c0"), None] {
        let copy = Copy {
            columns: columns.clone(),
            options: Options::default(),
            write: write_options(sort_key),
            batch_rows: 8,
        };
        sweep(&[("out", b"earlier")], &[&SPILLS[..], &WRITES].concat(), &|host, resources| {
            copy.run(host, "out", resources)
        });
    }
}

#[test]
fn a_write_that_fails_among_the_row_groups_is_reported() {
    // Large enough to pass the target's buffer, which the other sweeps write only at the end.
    let cells = StringArray::from_iter_values((0..6).map(|row| format!("{row}{}", "x".repeat(100_000))));
    let write = WriteOptions { row_group_size: Some(1), ..write_options(None) };
    let copy =
        Copy { columns: vec![(InputKind::Text, Arc::new(cells))], options: Options::default(), write, batch_rows: 1 };
    sweep(&[("out", b"earlier")], &WRITES, &|host, resources| {
        host.move_at_most(usize::MAX);
        copy.run(host, "out", resources)
    });
}
