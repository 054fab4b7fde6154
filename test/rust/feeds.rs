//! Random tables cut into files whose columns drift, with bad rows among the good.

use std::sync::Arc;

use fastrand::Rng;
use tsv_strict::{
    infer::ColumnType,
    tsv::{BadRowPolicy, BadRows, FaultKind, ReadOptions, Table},
};

use crate::{
    harness::{MemoryHost, read_options, scan},
    packing::PACKINGS,
    random::{self, pick},
    twin::{self, Options, Value},
};

/// The file, the line, the text and the kind of its first fault.
type Bad = (String, u64, Vec<u8>, FaultKind);

struct Feed {
    host: MemoryHost,
    /// The names, in order of first appearance, with the cells of the good rows.
    columns: Vec<(String, Vec<Option<String>>)>,
    bad: Vec<Bad>,
}

/// Each file has the pinned column `id` first, and some of four others in any order and case.
fn feed(rng: &mut Rng) -> Feed {
    let mut feed = Feed { host: MemoryHost::default(), columns: Vec::new(), bad: Vec::new() };
    let mut pools: Vec<Vec<String>> = (0..4).map(|_| random::cells(rng, 200)).collect();
    let mut good_rows = 0;
    for number in 0..rng.usize(1..5) {
        let path = format!("{number}.tsv");
        let mut order = vec![0, 1, 2, 3];
        rng.shuffle(&mut order);
        order.truncate(rng.usize(1..=4));
        let others = order.iter().map(|pool| format!("{}{pool}", pick(rng, &["c", "C"])));
        let names: Vec<String> = ["id".to_owned()].into_iter().chain(others).collect();
        for name in &names {
            if !feed.columns.iter().any(|(known, _)| known.eq_ignore_ascii_case(name)) {
                feed.columns.push((name.clone(), vec![None; good_rows]));
            }
        }
        let mut text = format!("{}\n", names.join("\t")).into_bytes();
        let mut line = 2;
        for row in 0..rng.usize(1..50) {
            let others = order.iter().map(|&pool| pools[pool].pop().unwrap());
            let cells: Vec<String> = [good_rows.to_string()].into_iter().chain(others).collect();
            let quoted: Vec<String> = cells.iter().map(|cell| format!("\"{}\"", cell.replace('"', "\"\""))).collect();
            let good = quoted.join("\t").into_bytes();
            let (written, kind) = match rng.u8(..30) {
                _ if row == 0 => (good, None),
                0 => (quoted[..quoted.len() - 1].join("\t").into_bytes(), Some(FaultKind::Width)),
                1 => ([&good[..], b"\tx\ty"].concat(), Some(FaultKind::Width)),
                2 => ([b"\"\xFF", &good[1..]].concat(), Some(FaultKind::Encoding)),
                3 => ([b"\"x", &good[1..]].concat(), Some(FaultKind::Pin)),
                _ => (good, None),
            };
            if let Some(kind) = kind {
                feed.bad.push((path.clone(), line, written.clone(), kind));
            } else {
                good_rows += 1;
                for (name, column) in &mut feed.columns {
                    let at = names.iter().position(|other| other.eq_ignore_ascii_case(name));
                    column.push(at.map(|at| cells[at].clone()));
                }
            }
            line += 1 + written.iter().filter(|&&byte| byte == b'\n').count() as u64;
            text.extend([&written[..], b"\n"].concat());
        }
        feed.host.put(&path, pick(rng, &PACKINGS).pack(&text, 500));
    }
    feed
}

#[test]
fn the_good_rows_and_the_rejects_add_up_to_the_input() {
    for seed in 0..200 {
        let mut rng = Rng::with_seed(seed);
        let Feed { host, columns, bad } = feed(&mut rng);
        let resources = random::resources(&mut rng, &host);
        let plain =
            Options { quoted: Some(true), header: Some(true), skip_after_header: Some(0), ..Options::default() };
        let survey = |bad_rows| {
            let mut options = ReadOptions { bad_rows, union_by_name: true, ..read_options(&plain) };
            options.typing.types = vec![("id".into(), ColumnType::Integer)];
            Table::survey(&host, &["*.tsv".into()], options, &resources).map(Arc::new)
        };

        let count = bad.len() as u64;
        let table = survey(pick(&mut rng, &[BadRowPolicy::Reject(count), BadRowPolicy::List])).unwrap();

        let wanted: Vec<_> = columns.into_iter().map(|(name, cells)| twin::column(name, &cells, &plain)).collect();
        let rows = pick(&mut rng, &[3, usize::MAX]);
        assert_eq!(scan(&host, &table, &table.row_ranges(|_| rows), &resources).unwrap(), wanted, "seed {seed}");
        assert_eq!(wanted[0].values.last(), Some(&Value::Integer(table.rows() as i128 - 1)), "seed {seed}");
        let mut listed = BadRows::new(&table, &resources);
        let listed = std::iter::from_fn(|| listed.next(&host).unwrap());
        let listed: Vec<Bad> = listed.map(|row| (row.file, row.line, row.text, row.faults[0].kind)).collect();
        assert_eq!(listed, bad, "seed {seed}");
        assert!(count == 0 || survey(BadRowPolicy::Reject(count - 1)).is_err(), "seed {seed}");
    }
}
