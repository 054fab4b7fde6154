//! Finds the options under which a refused file can be read.
//!
//! Users paste advice unread, so each piece passes two tests on an [`Excerpt`] of the file. [`candidates`] proposes it
//! only where the lines show that it would lose no row and add none. Then the excerpt is read with it. If that runs into
//! another fault, the advice for that one joins the piece, so that options which belong together come together.

mod candidates;
mod excerpt;
mod odd_rows;
mod sheet;

use std::sync::Arc;

use bytes::Bytes;

use self::excerpt::Excerpt;
use super::{
    BadRowPolicy, ReadOptions,
    bytes::source::Source,
    fault::{Fault, FaultAt},
    layout::columns::LastColumns,
    split::Quoting,
    survey::{Refusal, Survey, survey_in_memory},
};
use crate::{
    advice::Advice,
    error::{Error, Result},
    infer::Typing,
    runtime::Host,
};

/// How many faults in a row one piece of advice may mend.
const MAX_STEPS: usize = 4;
const MAX_PIECES: usize = 4;

/// The error for a refusal, with the advice that has been found to work.
pub fn explain(host: &dyn Host, source: &Source, options: &ReadOptions, refusal: &Refusal) -> Error {
    let FaultAt { line, fault } = &refusal.fault;
    let mut message = fault.message().at(format!("{}, line {line}", source.path));
    if fault.is_bad_row() {
        message = message.on_bad_row();
    }
    match advise(host, source, options, refusal) {
        Ok(advice) => message.advising(advice).into(),
        Err(error) => error,
    }
}

fn advise(host: &dyn Host, source: &Source, options: &ReadOptions, refusal: &Refusal) -> Result<Vec<Advice>> {
    if let Some(advice) = candidates::without_trial(&refusal.fault.fault) {
        return Ok(advice);
    }
    let excerpt = Excerpt::read(host, source, options, refusal)?;
    // The excerpt is decoded, and only its layout is in question.
    let typing = Typing { infer: false, types: Vec::new(), schema: Vec::new(), ..options.typing.clone() };
    let options = ReadOptions { encoding: None, bad_rows: BadRowPolicy::Refuse, typing, ..options.clone() };
    let mut pieces = search(&excerpt.text, &options, &excerpt.locate(refusal), MAX_STEPS);
    // Advice that only leads to a later error is better than none, as nothing is read wrongly by it.
    if pieces.iter().any(|piece| piece.table.is_some()) {
        pieces.retain(|piece| piece.table.is_some());
    }
    // Of the pieces that give the same table, only the one with the fewest options stays.
    let is_shortest_way = |at: usize| {
        let rank = |at: usize| (pieces[at].advice.options.len(), pieces[at].faults_mended, at);
        pieces[at].table.is_none()
            || (0..pieces.len()).all(|other| pieces[other].table != pieces[at].table || rank(other) >= rank(at))
    };
    let kept = (0..pieces.len()).filter(|&at| is_shortest_way(at)).take(MAX_PIECES);
    Ok(kept.map(|at| excerpt.with_lines_of_file(pieces[at].advice.clone())).collect())
}

/// A piece of advice that has been tried, and what came of it.
struct Piece {
    advice: Advice,
    faults_mended: usize,
    /// `None` where it only gets past the fault, to a later one that nothing mends.
    table: Option<Outline>,
}

impl Piece {
    /// This piece joined to the advice for an earlier fault. Where both set an option, the later value stands.
    fn after(self, mut earlier: Advice) -> Self {
        let later = self.advice;
        earlier.options.retain(|(name, _)| later.options.iter().all(|(other, _)| other != name));
        earlier.options.extend(later.options);
        earlier.condition = match later.condition.contains(&earlier.condition) {
            true => later.condition,
            false => format!("{}, and {}", earlier.condition, later.condition),
        };
        Self { advice: earlier, faults_mended: self.faults_mended + 1, table: self.table }
    }
}

/// Enough of a table to tell two readings apart.
#[derive(PartialEq)]
struct Outline {
    first_line: u64,
    data_line: u64,
    rows: usize,
    width: usize,
    has_row_names: bool,
    quoting: Quoting,
}

fn search(text: &Bytes, options: &ReadOptions, refusal: &Refusal, steps: usize) -> Vec<Piece> {
    let mut pieces = Vec::new();
    for advice in candidates::for_fault(text, options, refusal) {
        let Ok(mut options) = options.clone().with_layout(&advice.options.iter().cloned().collect()) else { continue };
        let decoded = options.encoding.take().map(|encoding| Bytes::from(encoding.decode(text).0.into_owned()));
        let text = decoded.as_ref().unwrap_or(text);
        match read(text, &options) {
            None => {}
            Some(Ok(table)) => pieces.push(Piece { advice, faults_mended: 1, table: Some(table) }),
            Some(Err(next)) => {
                let further = if steps > 1 { search(text, &options, &next, steps - 1) } else { Vec::new() };
                pieces.extend(further.into_iter().map(|piece| piece.after(advice.clone())));
                let has_got_further =
                    next.fault.line > refusal.fault.line && !matches!(next.fault.fault, Fault::ExtraCell);
                pieces.extend(has_got_further.then_some(Piece { advice, faults_mended: 1, table: None }));
            }
        }
    }
    pieces
}

/// `None` where `text` holds no table at all.
fn read(text: &Bytes, options: &ReadOptions) -> Option<Result<Outline, Box<Refusal>>> {
    let verdict = survey_in_memory("", text.clone(), &Arc::new(options.clone()), &LastColumns::default(), None).ok()?;
    Some(verdict.and_then(|(survey, _)| {
        let fault = survey.row_narrower_than(survey.summary.widths.filled).or_else(|| survey.header_doubt().cloned());
        fault.map_or_else(|| Ok(outline(&survey)), |fault| Err(Box::new(survey.refusal(fault))))
    }))
}

fn outline(Survey { layout, summary, .. }: &Survey) -> Outline {
    Outline {
        first_line: layout.first_line,
        data_line: layout.data_line,
        rows: summary.rows,
        width: summary.widths.filled,
        has_row_names: layout.has_row_names,
        quoting: layout.shape.dialect.quoting,
    }
}
