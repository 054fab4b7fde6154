//! The first pass over one file: its layout, its blocks, and the [`Summary`] of its rows.

pub mod block;
mod confirm;
pub mod kept;
mod pass;
mod quoting;
pub mod summary;

use std::{io::Cursor, sync::Arc};

use bytes::Bytes;

use self::{block::BlockChecker, kept::KeptText, pass::Pass, summary::Summary};
use super::{
    BadRowPolicy, ReadOptions,
    bytes::stream::Reader,
    fault::{Fault, FaultAt},
    layout::{HeaderEvidence, Layout, columns::LastColumns},
    split::blocks::Block,
};
use crate::{
    advice::{Advice, Message},
    error::{Error, Result},
    runtime::{Resources, Workers},
    wording::{Note, counted, shown},
};

/// Opens the stored bytes of the file, each time from the start.
pub type Opener<'a> = &'a mut dyn FnMut() -> Result<Reader>;

/// What a pass needs besides the bytes.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub path: &'a str,
    pub options: &'a Arc<ReadOptions>,
    pub block_bytes: usize,
    pub workers: &'a Arc<Workers>,
    pub last_columns: &'a LastColumns,
    /// `None` where no scan will follow.
    pub keeps_text_in: Option<&'a Resources>,
    pub check_interrupt: &'a dyn Fn() -> Result<()>,
}

#[derive(Clone)]
pub struct Survey {
    pub layout: Layout,
    pub checker: Arc<BlockChecker>,
    pub blocks: Vec<Block>,
    pub summary: Summary,
    /// Of the stored bytes, where they had to be decoded.
    pub fingerprint: Option<u64>,
    pub preamble: String,
    pub notes: Vec<Note>,
}

/// A fault that stops the reading of a file, with the layout under which it is one.
pub struct Refusal {
    pub fault: FaultAt,
    pub layout: Option<Layout>,
}

/// Why a pass ended early.
enum Stop {
    Fault(FaultAt),
    Error(Error),
}

impl From<FaultAt> for Stop {
    fn from(fault: FaultAt) -> Self {
        Self::Fault(fault)
    }
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

/// A file that makes a table, with its text if that was kept, or why it makes none.
pub type Verdict = Result<(Survey, Option<KeptText>), Box<Refusal>>;

pub fn survey(context: Context<'_>, open: Opener<'_>) -> Result<Verdict> {
    let (pass, stop) = quoting::read_either_way(context, open)?;
    let Pass { table, mut blocks, mut summary, fingerprint, kept, preamble } = pass;
    let (mut layout, mut checker) = match (table, stop) {
        (Some(table), None) => table,
        (table, Some(stop)) => {
            let layout = table.map(|(layout, _)| layout);
            // Under the wrong delimiter, no other fault means anything.
            let question = layout.as_ref().and_then(|layout| layout.question.clone());
            let fault = question.filter(|asked| matches!(asked.fault, Fault::OtherDelimiter { .. })).unwrap_or(stop);
            return Ok(Err(Box::new(Refusal { fault, layout })));
        }
        (None, None) => return Err(Error::Bug("a table with no layout".into())),
    };

    let options = context.options;
    let empty_rows = if options.keep_empty_rows { 0 } else { summary.bare_at_end };
    drop_last_rows(&mut blocks, empty_rows);
    summary.rows -= empty_rows;
    summary.lines += u64::from(blocks.last().is_some_and(|last| !last.ends_line));
    let title_doubt = layout.title_doubt.take().filter(|_| summary.rows == 0 && summary.faults.bad_rows == 0);
    if let Some(fault) = layout.question.take().or(title_doubt) {
        return Ok(Err(Box::new(Refusal { fault, layout: Some(layout) })));
    }
    if let (HeaderEvidence::None, 1..) = (&layout.header_evidence, summary.repeated_headers) {
        let doubt = Fault::HeaderComesAgain(shown(&layout.first_text));
        layout.header_evidence = HeaderEvidence::Doubt(doubt.at(layout.first_line));
    }
    if summary.widths.filled > checker.columns.names.len() {
        let columns = context.last_columns.resolve(context.path, &layout, summary.widths.filled, options)?;
        checker = Arc::new(BlockChecker { columns, ..BlockChecker::clone(&checker) });
    }
    let notes = notes(context, &layout, &summary, empty_rows);
    let preamble = String::from_utf8_lossy(&preamble).into_owned();
    Ok(Ok((Survey { layout, checker, blocks, summary, fingerprint, preamble, notes }, kept)))
}

/// Surveys a small file on this thread alone.
pub fn survey_in_memory(
    path: &str,
    stored: Bytes,
    options: &Arc<ReadOptions>,
    last_columns: &LastColumns,
    keeps_text_in: Option<&Resources>,
) -> Result<Verdict> {
    let enough = stored.len() + (4 << 10);
    let context = Context {
        path,
        options,
        block_bytes: keeps_text_in.map_or(enough, |resources| resources.block_bytes.min(enough)),
        workers: &Arc::new(Workers::new(1)),
        last_columns,
        keeps_text_in,
        check_interrupt: &|| Ok(()),
    };
    survey(context, &mut || Ok(Box::new(Cursor::new(stored.clone()))))
}

impl Survey {
    pub fn header(&self) -> &[String] {
        &self.checker.columns.header
    }

    /// Whether the first line could be a row, and the user has not said.
    pub fn header_doubt(&self) -> Option<&FaultAt> {
        match &self.layout.header_evidence {
            HeaderEvidence::Doubt(doubt) if self.checker.options.header.is_none() => Some(doubt),
            _ => None,
        }
    }

    /// The first row with no cell for the last of `width` columns, which may have got its first value in a later row.
    pub fn row_narrower_than(&self, width: usize) -> Option<FaultAt> {
        let is_short = |(found, _): &(usize, u64)| *found < width && !self.checker.options.null_padding;
        self.summary
            .widths
            .narrowest
            .filter(is_short)
            .map(|(found, line)| Fault::LacksUnnamedColumn { found, width }.at(line))
    }

    pub fn refusal(&self, fault: FaultAt) -> Refusal {
        Refusal { fault, layout: Some(self.layout.clone()) }
    }
}

fn drop_last_rows(blocks: &mut [Block], mut rows: usize) {
    for block in blocks.iter_mut().rev() {
        let dropped = rows.min(block.rows);
        block.rows -= dropped;
        rows -= dropped;
    }
}

fn notes(context: Context<'_>, layout: &Layout, summary: &Summary, empty_rows: usize) -> Vec<Note> {
    let Context { path, options, .. } = context;
    let skipped = |count: u64, what: &str, how: &str| {
        (count > 0).then(|| Message::from(format!("{path}: skipped {} {how}", counted(count, what))))
    };
    let keep_them = Advice::new("to keep them", "keep_empty_rows", true);
    let rejected = summary.faults.first_bad_row().filter(|_| options.bad_rows != BadRowPolicy::Refuse).map(|first| {
        let rows = counted(summary.faults.bad_rows, "bad row");
        Message::from(format!("{path}: left out {rows}, the first on line {}", first.line)).on_bad_row()
    });
    let on_file = [
        skipped(layout.first_line - 1 - options.skip.unwrap_or(0), "line", "above the table"),
        skipped(layout.remarks, "remark", "under the header"),
        skipped(summary.repeated_headers, "line", "with the header again"),
        skipped(empty_rows as u64, "empty row", "at the end").map(|note| note.advising([keep_them])),
        summary
            .end
            .and_then(|end| skipped(summary.lines + 1 - end, "line", &format!("after the table, from line {end}"))),
        rejected,
    ];
    let row_names = (layout.has_row_names && options.row_names.is_none()).then(|| {
        let text = "each row has one cell more than the header, so the first column holds row names";
        Note::on_column(0, format!("{path}: {text}"))
    });
    on_file.into_iter().flatten().map(Note::on_file).chain(row_names).collect()
}
