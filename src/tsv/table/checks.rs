//! The faults and questions that only all the files of a table together can show.

use std::collections::HashSet;

use super::{File, headings, join::Join};
use crate::{
    advice::Message,
    error::{Error, Result},
    tsv::{BadRowPolicy, layout::HeaderEvidence},
    wording::counted,
};

pub fn check_layouts(join: &Join<'_>) -> Result<()> {
    let Join { options, files, names, summary, .. } = join;
    let first = files.first().ok_or_else(|| Error::invalid("the list of files is empty"))?;
    if options.names.len() > names.len() {
        let given = counted(options.names.len(), "name");
        let found = counted(names.len(), "column");
        return Err(Message::about("names", format!("has {given}, but {} has {found}", first.source.path)).into());
    }
    let may_differ =
        options.union_by_name || options.schema_of.is_some() || files.iter().any(|file| !file.header_faults.is_empty());
    for file in files {
        let width = if may_differ { file.survey.summary.widths.filled } else { names.len() };
        if let Some(fault) = file.survey.row_narrower_than(width) {
            return Err(join.refuse(file, fault));
        }
    }

    let is_proof = |file: &&File| matches!(file.survey.layout.header_evidence, HeaderEvidence::Proof);
    let mut doubts = files.iter().filter_map(|file| Some((file, file.survey.header_doubt()?))).peekable();
    if doubts.peek().is_none() {
        return Ok(());
    }
    let proven: HashSet<&[String]> = files.iter().filter(is_proof).map(|file| file.survey.header()).collect();
    // A file with no rows gives little reason for a doubt, so files with rows and the same header overrule it.
    let stands = |file: &File| {
        !proven.contains(file.survey.header()) && (file.survey.summary.rows > 0 || summary.rows == 0 || may_differ)
    };
    doubts.find(|(file, _)| stands(file)).map_or(Ok(()), |(file, doubt)| Err(join.refuse(file, doubt.clone())))
}

pub fn check_headings(join: &mut Join<'_>) -> Result<()> {
    let clashes = headings::clashes(&join.files);
    clashes.into_iter().try_for_each(|(at, message)| join.files[at].add_header_fault(None, message))
}

pub fn check_bad_rows(join: &Join<'_>) -> Result<()> {
    let found = join.summary.faults.bad_rows;
    let first = join.files.iter().find_map(|file| Some((file, file.survey.summary.faults.first_bad_row()?)));
    match (join.options.bad_rows, first) {
        (BadRowPolicy::Refuse, Some((file, fault))) => Err(join.refuse(file, fault.clone())),
        (BadRowPolicy::Reject(most), Some((file, fault))) if found > most => match join.refuse(file, fault.clone()) {
            Error::Advised(first) => {
                let text = format!("max_rejects is {most}, but {found} rows are bad, the first at {}", first.text);
                Err(Message { text, ..first }.naming("max_rejects").into())
            }
            other => Err(other),
        },
        _ => Ok(()),
    }
}
