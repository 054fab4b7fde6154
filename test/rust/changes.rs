//! A file that is rewritten at any moment gives the old table, the new one or an error, and never a mixture.

use tsv_strict::{
    error::{Error, Result},
    runtime::Resources,
    write::WriteOptions,
};

use crate::{
    harness::{Call, Event, MemoryHost, read},
    packing::{Packing, utf16},
    twin::{self, Column, Options},
    writing::{conversion, read_back},
};

fn text(rows: u32, cell: &str) -> String {
    (0..rows).fold("id\tvalue\n".to_owned(), |text, row| text + &format!("{row}\t{cell}\n"))
}

fn sweep(job: impl Fn(&MemoryHost, &Resources) -> Result<Vec<Column>>) {
    let stores: [fn(&str) -> Vec<u8>; 3] = [
        |text| text.into(),
        |text| Packing::Gzip.pack(text.as_bytes(), usize::MAX),
        |text| utf16(text, u16::to_le_bytes),
    ];
    let (old, options) = (text(30, "11"), Options::default());
    for new in [text(31, "11"), text(29, "11"), text(30, "22"), text(30, "NA"), text(30, "é")] {
        let tables = [&old, &new].map(|text| twin::read(text.as_bytes(), &options).unwrap());
        // The text is kept or read again; the file is one task or many.
        for (store, (memory, block_bytes)) in
            stores.iter().flat_map(|store| [(0, 8), (1 << 30, 8), (1 << 30, 999)].map(|sizes| (store, sizes)))
        {
            let run = |change: Option<(Call, usize)>| {
                let host = MemoryHost::with("in", store(&old));
                host.move_at_most(40);
                change
                    .into_iter()
                    .for_each(|(call, nth)| host.plan(call, nth, Event::Rewrite("in".into(), store(&new))));
                (job(&host, &host.resources(1, memory, block_bytes)), host.calls())
            };
            let (unchanged, calls) = run(None);
            assert_eq!(unchanged.unwrap(), tables[0]);
            for change in
                [Call::Open, Call::Read].into_iter().flat_map(|call| (0..calls[&call]).map(move |nth| (call, nth)))
            {
                match run(Some(change)).0 {
                    Ok(found) => assert!(tables.contains(&found), "{change:?} to {new:?} gave {found:?}"),
                    Err(error) => assert!(!matches!(error, Error::Bug(_)), "{change:?} to {new:?}: {error}"),
                }
            }
        }
    }
}

#[test]
fn the_reader_gives_no_mixture() {
    sweep(|host, resources| read(host, "in", &Options::default(), resources));
}

#[test]
fn a_conversion_writes_no_mixture() {
    let job = conversion("in", "out", &Options::default(), WriteOptions::default());
    sweep(|host, resources| job.run(host, resources, &|_| ()).map(|_| read_back(host, "out")));
}
