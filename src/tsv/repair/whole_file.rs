//! What all of a file comes to under some advice, for the checks that an excerpt cannot make.

use std::sync::Arc;

use super::{Call, remaining_refusal, with_advice};
use crate::{
    advice::Advice,
    error::{Error, Result},
    runtime::MIB,
    tsv::{
        BadRowPolicy, ReadOptions,
        bytes::source::Source,
        layout::{HeaderEvidence, columns::LastColumns},
        survey::{Context, Opener, Refusal, survey},
    },
};

/// As stored. An error should not wait long for its advice.
pub const MAX_TRIED_BYTES: u64 = 512 * MIB as u64;

#[derive(PartialEq)]
pub struct Shape {
    pub names: Vec<String>,
    pub rows: usize,
    pub bad_rows: u64,
}

/// With neither a shape nor a refusal, the file cannot be read at all.
#[derive(Default)]
pub struct Outcome {
    /// Of the table that is left without the bad rows.
    pub shape: Option<Shape>,
    pub refusal: Option<Box<Refusal>>,
    pub has_proven_header: bool,
}

impl Call<'_> {
    /// Reads `source` with each piece of `advice` in turn laid over the call's options.
    pub(super) fn try_file(&self, source: &Source, advice: &[&Advice]) -> Result<Outcome> {
        self.try_bytes(&mut || source.open(self.host, 0), self.layout_options(), advice)
    }

    pub(super) fn try_bytes(&self, open: Opener<'_>, options: ReadOptions, advice: &[&Advice]) -> Result<Outcome> {
        let options = ReadOptions { bad_rows: BadRowPolicy::List, ..options };
        let Some(options) = advice.iter().copied().try_fold(options, with_advice) else {
            return Ok(Outcome::default());
        };
        let context = Context {
            path: "",
            options: &Arc::new(options),
            block_bytes: self.resources.block_bytes,
            workers: &self.resources.workers(),
            last_columns: &LastColumns::default(),
            keeps_text_in: None,
            check_interrupt: &|| self.host.check_interrupt(),
        };
        Ok(match survey(context, open) {
            Err(Error::Interrupted) => return Err(Error::Interrupted),
            Err(_) => Outcome::default(),
            Ok(Err(refusal)) => Outcome { refusal: Some(refusal), ..Outcome::default() },
            Ok(Ok((survey, _))) => Outcome {
                shape: Some(Shape {
                    names: survey.checker.columns.names[..survey.summary.widths.filled].to_vec(),
                    rows: survey.summary.rows,
                    bad_rows: survey.summary.faults.bad_rows,
                }),
                refusal: remaining_refusal(&survey),
                has_proven_header: matches!(survey.layout.header_evidence, HeaderEvidence::Proof),
            },
        })
    }
}
