//! File to file: the reader's batches go straight to the writer, typed once.
//!
//! Every file is written as a draft. Only when all are whole, and verified if that was asked for, do they get their names.

mod data_set;
mod drafts;
mod folders;
mod names;
mod options;
mod outputs;
mod partitions;
mod rejects;

use std::sync::Arc;

use self::drafts::Drafts;
pub use self::{names::parquet_names, options::ConvertOptions};
use crate::{
    error::{Error, Result},
    runtime::{Host, Resources},
    tsv::{self, ReadOptions, Table},
    verify::{self, Candidate},
    wording::Note,
    write::{Finished, WriteOptions},
};

/// More would bury the first.
const MAX_DIFFERENCES_SHOWN: usize = 3;

#[derive(Clone)]
pub struct Conversion {
    pub inputs: Vec<String>,
    /// A file, the folder of the partitions, or with a last `/` a folder that gets a file for each input.
    pub target: String,
    pub read: ReadOptions,
    pub write: WriteOptions,
    pub options: ConvertOptions,
}

/// On one file that was written.
#[derive(Debug)]
pub struct FileSummary {
    pub file: String,
    pub rows: u64,
    pub columns: usize,
    pub in_bytes: u64,
    pub out_bytes: u64,
    pub notes: Vec<Note>,
    /// The rows of its inputs that were left out.
    pub rejects: u64,
}

impl Conversion {
    /// Fails if the paths alone show that the conversion would.
    pub fn check(&self, host: &dyn Host) -> Result<()> {
        self.outputs(host, &tsv::expand(host, &self.inputs)?).map(drop)
    }

    /// `progress` is told the share of the work that is done.
    pub fn run(&self, host: &dyn Host, resources: &Resources, progress: &dyn Fn(f64)) -> Result<Vec<FileSummary>> {
        // Held, so that all the steps share their threads.
        let _workers = resources.workers();
        let read = ReadOptions { keeps_preamble: self.options.keep_preamble, ..self.read.clone() };
        let table = Arc::new(Table::survey(host, &self.inputs, read, resources)?);
        let inputs: Vec<String> = table.inputs().map(|(path, ..)| path.to_owned()).collect();
        let outputs = self.outputs(host, &inputs)?;
        table.check_unchanged(host)?;

        let writing_share = if self.options.verify { 0.5 } else { 1.0 };
        let writing_progress = |done: f64| progress(done * writing_share);
        let mut drafts = Drafts::new(self, host, &table, resources, &writing_progress);
        drafts.start()?;
        let summaries = if self.options.partition_by.is_empty() {
            drafts.write_files(outputs)?
        } else {
            drafts.write_partitions()?
        };
        if self.options.verify {
            let verifying_progress = |done: f64| progress(writing_share + done * (1.0 - writing_share));
            check_drafts(host, &table, &mut drafts.parquet_files, resources, &verifying_progress)?;
        }
        drafts.publish()?;
        Ok(summaries)
    }
}

fn check_drafts(
    host: &dyn Host,
    table: &Arc<Table>,
    drafts: &mut [Finished],
    resources: &Resources,
    progress: &dyn Fn(f64),
) -> Result<()> {
    let named = drafts.iter_mut().map(Finished::name_and_bytes);
    let mut candidates: Vec<_> = named.map(|(name, stored)| Candidate { name, stored }).collect();
    let findings = verify::compare(host, table, &mut candidates, resources, progress)?;
    let differences = findings.iter().filter(|finding| !finding.outcome.is_ok()).take(MAX_DIFFERENCES_SHOWN);
    match differences.map(ToString::to_string).collect::<Vec<_>>().join("; ") {
        none if none.is_empty() => Ok(()),
        found => Err(Error::Invalid(format!("nothing was written, as the Parquet did not equal its input: {found}"))),
    }
}
