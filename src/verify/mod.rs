//! Proof that Parquet files hold what TSV files hold, whatever the order of the rows and whoever wrote them.
//!
//! Each cell of the TSV is read as a value of its Parquet column's type (`judge`), and both sides are summed up as
//! hashes (`sums`). Only if the sums differ does a second pass find out where (`unmatched`).

mod fetch;
mod findings;
mod judge;
mod pairing;
mod parquet_file;
mod sides;
mod sums;
mod unmatched;
mod value;

use std::{path::is_separator, sync::Arc};

pub use self::{
    findings::{Finding, Outcome},
    parquet_file::Candidate,
};
use self::{sides::Sides, sums::Sums, unmatched::Unmatched};
use crate::{
    error::{Error, Result},
    runtime::{Host, Resources, escape_wildcards, is_url},
    tsv::{self, Table},
    write::{Stored, is_named_parquet},
};

/// Compares `table` with the Parquet files that `patterns` name. A folder stands for all the Parquet files under it.
pub fn verify(
    host: &dyn Host,
    table: &Arc<Table>,
    patterns: &[String],
    resources: &Resources,
    progress: &dyn Fn(f64),
) -> Result<Vec<Finding>> {
    let mut paths = Vec::new();
    for pattern in patterns {
        paths.extend(parquet_files(host, pattern)?);
    }
    let mut candidates: Vec<_> = paths.iter().map(|name| Candidate { name, stored: Stored::File(name) }).collect();
    compare(host, table, &mut candidates, resources, progress)
}

pub fn compare(
    host: &dyn Host,
    table: &Arc<Table>,
    candidates: &mut [Candidate<'_>],
    resources: &Resources,
    progress: &dyn Fn(f64),
) -> Result<Vec<Finding>> {
    // Held, so that all the passes share their threads.
    let _workers = resources.workers();
    let mut sides = Sides::new(host, resources, table, candidates)?;
    let sums = Sums::new(&mut sides, progress)?;
    let unmatched = Unmatched::find(&mut sides, &sums)?;
    Ok(findings::of(&sides, &sums, &unmatched))
}

fn parquet_files(host: &dyn Host, pattern: &str) -> Result<Vec<String>> {
    let mut paths = Vec::new();
    if host.is_folder(pattern) || is_url(pattern) && !is_named_parquet(pattern) {
        let everything = format!("{}/**", escape_wildcards(pattern.trim_end_matches(is_separator)));
        paths = host.glob(&everything).map_err(Error::io("list", pattern))?;
        paths.retain(|path| is_named_parquet(path));
        paths.sort_unstable();
    }
    if paths.is_empty() { tsv::expand(host, &[pattern.to_owned()]) } else { Ok(paths) }
}
