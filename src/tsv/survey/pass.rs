//! One pass over one file, with one reading of its quotes.

use std::sync::Arc;

use bytes::Bytes;
use encoding_rs::Encoding;

use super::{
    Context, Stop,
    block::{BlockChecker, invalid_text},
    kept::{Keeper, KeptText},
    summary::Summary,
};
use crate::{
    error::Error,
    infer::Kinds,
    runtime::{Kept, OrderedTasks, is_url},
    tsv::{
        BOM, BadRowPolicy,
        bytes::{decode::decode, stream::Reader, stream::failed_to_read},
        fault::{Fault, FaultAt},
        layout::{
            Layout,
            lines::{Lines, Pause},
            questions::{self, SAMPLE_BYTES},
            top::{self, Top},
        },
        split::{
            Delimiter, Dialect, LineCounter, Quoting,
            blocks::{Block, Cutter, hash},
        },
    },
};

/// What a pass has found, up to its end or to the fault that stopped it.
#[derive(Default)]
pub struct Pass {
    /// `None` where the pass stopped above the rows.
    pub table: Option<(Layout, Arc<BlockChecker>)>,
    pub blocks: Vec<Block>,
    pub summary: Summary,
    /// Of the stored bytes, where they had to be decoded.
    pub fingerprint: Option<u64>,
    pub kept: Option<KeptText>,
    /// The lines above the table, where they are wanted.
    pub preamble: Vec<u8>,
}

impl Pass {
    /// An error is what no other reading of the quotes could mend.
    pub fn run(context: Context<'_>, stored: Reader, quoting: Quoting) -> Result<(Self, Option<FaultAt>), Error> {
        let mut pass = Self::default();
        match pass.read(context, stored, quoting) {
            Ok(()) => Ok((pass, None)),
            Err(Stop::Fault(fault)) => Ok((Self { kept: None, ..pass }, Some(fault))),
            Err(Stop::Error(error)) => Err(error),
        }
    }

    pub fn layout(&self) -> Option<&Layout> {
        self.table.as_ref().map(|(layout, _)| layout)
    }

    fn read(&mut self, context: Context<'_>, stored: Reader, quoting: Quoting) -> Result<(), Stop> {
        let Context { path, options, .. } = context;
        let text = decode(stored, options.encoding, context.workers).map_err(failed_to_read(path))?;
        let is_costly = text.fingerprint.is_some() || is_url(path);
        self.kept = context.keeps_text_in.filter(|_| is_costly).map(KeptText::new);
        let mut cutter = Cutter::new(path, text.reader);

        let delimiter = options.delimiter.unwrap_or(Delimiter::TAB);
        let cr_ends_lines =
            cutter.look(context.block_bytes, |text, is_all| top::cr_ends_lines(text, is_all, delimiter))?;
        let cr_ends_lines = cr_ends_lines.ok_or(Fault::RowTooLong.at(1))?;
        let dialect = Dialect { delimiter, quoting, cr_ends_lines, comments: options.comments.clone() };
        let above = Above { context, encoding: text.encoding, literal: dialect.with_quoting(Quoting::Literal) };
        self.skip_lines(&above, &mut cutter)?;
        let mut layout = self.take_top(&above, &mut cutter, &dialect)?;

        let sample_len = cutter.look(SAMPLE_BYTES, |text, is_all| questions::sample_len(text, is_all, &dialect))?;
        let sample = &cutter.ahead()[..sample_len.unwrap_or(0)];
        let has_extra_cell = questions::allow_extra_cell(&mut layout, sample, options);
        // Rows of any width could have 100,000 columns, which are worth naming only if an option may name one.
        let is_ragged = layout.header.is_empty() && options.null_padding;
        let width = if is_ragged && !options.typing.names_columns() { layout.shape.named } else { layout.shape.widest };
        let columns = context.last_columns.resolve(path, &layout, width, options)?;
        questions::ask(&mut layout, sample, &columns, options, has_extra_cell);

        let shape = layout.shape.clone();
        let checker = Arc::new(BlockChecker { shape, encoding: text.encoding, columns, options: options.clone() });
        self.summary.widths.filled = layout.shape.named;
        self.table = Some((layout, checker.clone()));
        self.read_rows(context, &mut cutter, &checker)?;
        while let len @ 1.. = cutter.measure(&above.literal, context.block_bytes)?.unwrap_or(cutter.ahead().len()) {
            self.add_lines(&above.literal, cutter.take(len).into(), context)?;
        }
        self.fingerprint = text.fingerprint.map(|fingerprint| fingerprint.value());
        Ok(())
    }

    /// Takes a byte-order mark, and the lines that `skip` drops.
    fn skip_lines(&mut self, above: &Above<'_>, cutter: &mut Cutter<'_>) -> Result<(), Stop> {
        let Above { context, literal, .. } = above;
        if cutter.look(BOM.len(), |text, _| Some(text == BOM))? == Some(true) {
            self.add_lines(literal, cutter.take(BOM.len()).into(), *context)?;
        }
        while let left @ 1.. = context.options.skip.unwrap_or(0).saturating_sub(self.summary.lines) {
            let too_long = Fault::RowTooLong.at(self.summary.lines + 1);
            let whole @ 1.. = cutter.measure(literal, context.block_bytes)?.ok_or(too_long)? else { break };
            let len = literal.len_of_rows(&cutter.ahead()[..whole], left);
            self.add_above_rows(above, cutter.take(len), len)?;
        }
        Ok(())
    }

    /// Finds the layout, and takes all that comes before the rows.
    fn take_top(&mut self, above: &Above<'_>, cutter: &mut Cutter<'_>, dialect: &Dialect) -> Result<Layout, Stop> {
        let Context { path, options, block_bytes, .. } = above.context;
        let first_line = self.summary.lines + 1;
        let found = cutter.look(block_bytes, |text, is_all| {
            match top::find(Lines::new(text, is_all, dialect, first_line), dialect, options) {
                Ok(top) => Some(Ok(top)),
                Err(Pause::Fault(fault)) => Some(Err(fault)),
                Err(Pause::NeedsMoreText) => None,
            }
        })?;
        let ahead = cutter.ahead();
        self.summary.quotes.any = memchr::memchr(b'"', ahead).is_some();
        match found {
            None => Err(too_long(ahead, dialect, first_line).into()),
            Some(Err(fault)) => {
                // What is no text at all should be called that, whatever else it looks like.
                above
                    .check_text(&ahead[..above.literal.len_of_rows(ahead, fault.line + 1 - first_line)], first_line)?;
                Err(fault.into())
            }
            Some(Ok(None)) => {
                let after = if self.summary.lines > 0 || !ahead.is_empty() { " but for skipped lines" } else { "" };
                Err(Error::Invalid(format!("{path}: the file is empty{after}")).into())
            }
            Some(Ok(Some(Top { layout, first, data_offset }))) => {
                self.summary.quotes.quoted_separator = first.has_quoted_separator.then_some(first.number);
                self.summary.quotes.quoted_empty = first.has_quoted_empty;
                self.add_above_rows(above, cutter.take(data_offset), first.bytes.start)?;
                Ok(layout)
            }
        }
    }

    /// Reads up to the end of the table, which `end_at` may put before the end of the file.
    fn read_rows(
        &mut self,
        context: Context<'_>,
        cutter: &mut Cutter<'_>,
        checker: &Arc<BlockChecker>,
    ) -> Result<(), Stop> {
        let dialect = &checker.shape.dialect;
        // A wide table gets larger blocks, so that each column has enough cells to be worth a visit.
        let block_bytes = context.block_bytes * (checker.shape.named / 512).clamp(1, 32);
        let mut known: Arc<[Kinds]> = Arc::new([]);
        let mut tasks = OrderedTasks::new(context.workers);
        loop {
            (context.check_interrupt)()?;
            let next_len = cutter.measure(dialect, block_bytes)?;
            let len = next_len.unwrap_or(0);
            if len > 0 {
                let text = Bytes::from(cutter.take(len));
                let checker = checker.clone();
                let known = known.clone();
                let keeper = self.keeper();
                tasks.push(len, move || Ok((checker.summarize(&text, &known), Hashed::new(text, keeper)?)));
            }
            // One giant block is enough to have in memory.
            let must_drain = len == 0 || len > 16 * block_bytes;
            while (must_drain || tasks.is_full() || self.summary.end.is_some())
                && let Some(done) = tasks.next()
            {
                let (mut summary, block) = done?;
                if self.summary.end.is_some() {
                    summary = Summary::default();
                }
                if self.summary.end.or(summary.end).is_some() {
                    // The index stops at a bad quote, which may lie past the end of the table.
                    summary.lines = dialect.count_lines(&block.text) as u64;
                }
                self.add_block(block, summary);
                self.check_faults(context.options.bad_rows)?;
                if !self.summary.columns.iter().map(|column| &column.kinds).eq(known.iter()) {
                    known = self.summary.columns.iter().map(|column| column.kinds).collect();
                }
            }
            if next_len == Some(0) || self.summary.end.is_some() {
                return Ok(());
            }
            if next_len.is_none() {
                self.summary.quotes.any |= memchr::memchr(b'"', cutter.ahead()).is_some();
                return Err(Fault::RowTooLong.at(self.summary.lines + 1).into());
            }
        }
    }

    fn check_faults(&self, policy: BadRowPolicy) -> Result<(), FaultAt> {
        let faults = &self.summary.faults;
        let refused_row = faults.first_broken_row.as_ref().filter(|_| policy == BadRowPolicy::Refuse);
        refused_row.or(faults.fatal.as_ref()).cloned().map_or(Ok(()), Err)
    }

    /// The first `preamble_len` bytes lie above the header too.
    fn add_above_rows(&mut self, above: &Above<'_>, text: Vec<u8>, preamble_len: usize) -> Result<(), Stop> {
        above.check_text(&text, self.summary.lines + 1)?;
        if above.context.options.keeps_preamble {
            self.preamble.extend_from_slice(&text[..preamble_len]);
        }
        self.add_lines(&above.literal, text.into(), above.context)
    }

    /// Adds a block that has no rows.
    fn add_lines(&mut self, dialect: &Dialect, text: Bytes, context: Context<'_>) -> Result<(), Stop> {
        let summary = Summary { lines: dialect.count_lines(&text) as u64, ..Summary::default() };
        self.add_block(Hashed::new(text, self.keeper())?, summary);
        Ok((context.check_interrupt)()?)
    }

    fn keeper(&self) -> Option<Arc<Keeper>> {
        self.kept.as_ref().map(|kept| kept.keeper.clone())
    }

    fn add_block(&mut self, Hashed { text, hash, kept }: Hashed, summary: Summary) {
        self.blocks.push(Block {
            offset: self.blocks.last().map_or(0, |last| last.offset + last.len as u64),
            len: text.len(),
            hash,
            first_line: self.summary.lines + 1,
            rows: summary.rows,
            has_bad_rows: summary.faults.bad_rows > 0,
            ends_line: text.last().is_none_or(|last| b"\r\n".contains(last)),
        });
        self.summary.merge(summary);
        match (&mut self.kept, kept) {
            (Some(all), Some(block)) => all.blocks.push(block),
            _ => self.kept = None,
        }
    }
}

/// The text of a block, with what the scan will need of it.
struct Hashed {
    text: Bytes,
    hash: u64,
    kept: Option<Kept<Bytes>>,
}

impl Hashed {
    fn new(text: Bytes, keeper: Option<Arc<Keeper>>) -> Result<Self, Error> {
        let kept = keeper.map(|keeper| keeper.keep(text.clone())).transpose()?.flatten();
        Ok(Self { hash: hash(&text), text, kept })
    }
}

/// What it takes to pass over the lines above the rows.
struct Above<'a> {
    context: Context<'a>,
    encoding: &'static Encoding,
    literal: Dialect,
}

impl Above<'_> {
    fn check_text(&self, text: &[u8], first_line: u64) -> Result<(), FaultAt> {
        simdutf8::compat::from_utf8(text).map(drop).map_err(|error| {
            let at = error.valid_up_to();
            invalid_text(text[at], self.encoding, None)
                .at(LineCounter::new(text, &self.literal, first_line).line_of(at))
        })
    }
}

/// Why the top of a file did not show its layout within the limit.
fn too_long(text: &[u8], dialect: &Dialect, first_line: u64) -> FaultAt {
    let whole = dialect.last_row_end(text).unwrap_or(0);
    let fault = if whole < text.len() / 2 { Fault::RowTooLong } else { Fault::PreambleTooLong };
    fault.at(LineCounter::new(text, dialect, first_line).line_of(whole))
}
