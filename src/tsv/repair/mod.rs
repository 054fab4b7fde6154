//! Finds the options under which a refused file can be read.
//!
//! Users paste advice unread, so each piece passes two tests on an [`Excerpt`] of the file. [`candidates`] proposes it
//! only where the lines show that it would lose no row and add none. Then the excerpt is read with it. If that runs into
//! another fault, the advice for that one joins the piece, so that options which belong together come together.
//! What is left must also suit the call's [`other_files`].

mod candidates;
mod excerpt;
mod odd_rows;
mod other_files;
mod sheet;
mod whole_file;

use std::{io::Cursor, sync::Arc};

use bytes::Bytes;

use self::{
    excerpt::Excerpt,
    whole_file::{MAX_TRIED_BYTES, Outcome},
};
use super::{
    BadRowPolicy, ReadOptions,
    bytes::source::Source,
    fault::{Fault, FaultAt, RefusedNumbers},
    layout::columns::LastColumns,
    split::Quoting,
    survey::{Refusal, Survey, survey_in_memory},
};
use crate::{
    advice::{Advice, Message},
    error::{Error, Result},
    infer::{ByColumn, Typing},
    runtime::{Host, Resources},
};

/// How many faults in a row one piece of advice may mend.
const MAX_STEPS: usize = 4;
const MAX_PIECES: usize = 4;

/// One call of the reader.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub host: &'a dyn Host,
    pub paths: &'a [String],
    pub options: &'a Arc<ReadOptions>,
    pub resources: &'a Resources,
}

impl Call<'_> {
    /// The error for a refusal, with the advice that has been found to work.
    pub fn explain(&self, source: &Source, refusal: &Refusal, refused: &RefusedNumbers) -> Error {
        let FaultAt { line, fault } = &refusal.fault;
        let mut message = fault.message(&self.options.typing, refused).at(format!("{}, line {line}", source.path));
        if fault.is_bad_row() {
            message = message.on_bad_row();
        }
        let advised = self.mending(source, refusal).and_then(|mut pieces| {
            // A number format moves no cell.
            if !matches!(fault, Fault::PointOrThousands { .. }) {
                message.text += &self.keep_suiting(&mut pieces, Some(&source.path))?;
            }
            Ok(message.advising(shortest_ways(&pieces)))
        });
        advised.map_or_else(|error| error, Error::from)
    }

    /// `message` with `advice` that no one file calls for, if that suits them all.
    pub fn advising(&self, mut message: Message, advice: Advice) -> Result<Message> {
        let mut pieces = vec![Piece::untried(advice)];
        message.text += &self.keep_suiting(&mut pieces, None)?;
        Ok(message.advising(shortest_ways(&pieces)))
    }

    /// The call's options, with nothing asked of the cells' values.
    fn layout_options(&self) -> ReadOptions {
        let typing = Typing {
            infer: false,
            types: Vec::new(),
            schema: Vec::new(),
            decimal_separator: ByColumn::Everywhere(b'.'),
            ..self.options.typing.clone()
        };
        ReadOptions { bad_rows: BadRowPolicy::Refuse, typing, ..ReadOptions::clone(self.options) }
    }

    /// An excerpt is decoded already.
    fn excerpt_options(&self) -> ReadOptions {
        ReadOptions { encoding: None, ..self.layout_options() }
    }

    /// The advice for this file alone.
    fn mending(&self, source: &Source, refusal: &Refusal) -> Result<Vec<Piece>> {
        if let Some(advice) = candidates::without_trial(&refusal.fault.fault) {
            return Ok(advice.into_iter().map(Piece::untried).collect());
        }
        let excerpt = Excerpt::read(self.host, source, self.options, refusal)?;
        let mut pieces = Vec::new();
        for piece in search(&excerpt.text, &self.excerpt_options(), &excerpt.locate(refusal), MAX_STEPS) {
            if !self.drops_unseen_rows(source, &excerpt, &piece.advice)? {
                pieces.push(Piece { advice: excerpt.with_lines_of_file(piece.advice), ..piece });
            }
        }
        // Advice that only leads to a later error is better than none, as nothing is read wrongly by it.
        if pieces.iter().any(|piece| piece.table.is_some()) {
            pieces.retain(|piece| piece.table.is_some());
        }
        Ok(pieces)
    }

    /// Whether a `comment` or an `end_at` in `advice` costs the file more rows than it costs the excerpt.
    fn drops_unseen_rows(&self, source: &Source, excerpt: &Excerpt, advice: &Advice) -> Result<bool> {
        let mut without = advice.clone();
        without.options.retain(|(name, _)| !["comment", "end_at"].contains(name));
        if excerpt.is_whole() || without == *advice || source.size > MAX_TRIED_BYTES {
            return Ok(false);
        }
        let dropped = |read: &dyn Fn(&Advice) -> Result<Outcome>| {
            let shapes = read(&without)?.shape.zip(read(advice)?.shape);
            Result::<usize>::Ok(shapes.map_or(0, |(before, after)| before.rows.saturating_sub(after.rows)))
        };
        let in_file = dropped(&|advice| self.try_file(source, &[&excerpt.with_lines_of_file(advice.clone())]))?;
        let in_excerpt = dropped(&|advice| {
            self.try_bytes(&mut || Ok(Box::new(Cursor::new(excerpt.text.clone()))), self.excerpt_options(), &[advice])
        })?;
        Ok(in_file > in_excerpt)
    }
}

/// Of the pieces that give the same table, only the one with the fewest options stays.
fn shortest_ways(pieces: &[Piece]) -> impl Iterator<Item = Advice> {
    let is_shortest_way = |&at: &usize| {
        let rank = |at: usize| (pieces[at].advice.options.len(), pieces[at].faults_mended, at);
        pieces[at].table.is_none()
            || (0..pieces.len()).all(|other| pieces[other].table != pieces[at].table || rank(other) >= rank(at))
    };
    (0..pieces.len()).filter(is_shortest_way).take(MAX_PIECES).map(|at| pieces[at].advice.clone())
}

/// `None` where the options contradict each other.
fn with_advice(options: ReadOptions, advice: &Advice) -> Option<ReadOptions> {
    options.with_layout(&advice.options.iter().cloned().collect()).ok()
}

/// A piece of advice that has been tried, and what came of it.
struct Piece {
    advice: Advice,
    faults_mended: usize,
    /// `None` where it only gets past the fault, to a later one that nothing mends.
    table: Option<Outline>,
}

impl Piece {
    fn untried(advice: Advice) -> Self {
        Self { advice, faults_mended: 1, table: None }
    }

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
        let Some(mut options) = with_advice(options.clone(), &advice) else { continue };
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
    Some(verdict.and_then(|(survey, _)| remaining_refusal(&survey).map_or_else(|| Ok(outline(&survey)), Err)))
}

/// What the reader would still refuse in a file that makes a table.
fn remaining_refusal(survey: &Survey) -> Option<Box<Refusal>> {
    let narrow_row = || survey.row_narrower_than(survey.summary.widths.filled);
    let fault = survey.summary.faults.first_broken_row.clone().or_else(narrow_row);
    fault.or_else(|| survey.header_doubt().cloned()).map(|fault| Box::new(survey.refusal(fault)))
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
