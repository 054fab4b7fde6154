//! One pass over one file, with one reading of its quotes.

use std::{
    collections::VecDeque,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

use encoding_rs::Encoding;

use crate::tsv::{
    ReadOptions,
    bytes::decode::{decode, failed_to_read},
    bytes::source::Reader,
    layout::fault::{Fault, Stop, WidthFix},
    layout::lines::{LineKind, Lines, Pause},
    layout::names,
    layout::rows::Widths,
    layout::top::{self as layout, Layout},
    split::blocks::{Block, Cutter, hash},
    split::{Dialect, Quoting},
    survey::tally::{Questions, Sightings, Tally, check_text},
};
use crate::{
    error::{Error, Result},
    infer::{Kinds, TypeEvidence},
    runtime::Workers,
};

/// What a reading needs besides the bytes.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub path: &'a str,
    pub options: &'a ReadOptions,
    pub block_bytes: usize,
    pub workers: &'a Arc<Workers>,
    /// How many more bytes of decoded text the statement may keep.
    pub cache_room: &'a AtomicUsize,
    pub check_interrupt: &'a dyn Fn() -> Result<()>,
}

/// What a reading has found, up to its end or its first fault.
#[derive(Default)]
pub struct Reading {
    pub layout: Option<Layout>,
    pub blocks: Vec<Block>,
    /// With the narrowest row's line.
    pub widths: Widths<u64>,
    pub ballots: Vec<TypeEvidence>,
    pub sightings: Sightings,
    /// Whether any of the text had a quote. If not, both readings are the same.
    pub saw_quote: bool,
    /// Of the stored bytes, where they had to be decoded.
    pub fingerprint: Option<u64>,
    /// Lines so far.
    lines: u64,
    keeps_text: bool,
}

impl Reading {
    pub fn run(setting: Setting<'_>, stored: Reader, quoting: Quoting) -> (Self, Result<(), Stop>) {
        let mut reading = Self::default();
        let outcome = reading.read(setting, stored, quoting);
        if outcome.is_err() {
            reading.release_text(setting);
        }
        (reading, outcome)
    }

    pub fn rows(&self) -> usize {
        self.blocks.iter().map(|block| block.rows).sum()
    }

    pub fn release_text(&mut self, setting: Setting<'_>) {
        self.keeps_text = false;
        let kept = self.blocks.iter_mut().filter_map(|block| block.text.take());
        setting.cache_room.fetch_add(kept.map(|text| text.capacity()).sum(), Relaxed);
    }

    fn read(&mut self, setting: Setting<'_>, stored: Reader, quoting: Quoting) -> Result<(), Stop> {
        let Setting { path, options, .. } = setting;
        let text = decode(stored, options.encoding, setting.workers).map_err(failed_to_read(path))?;
        self.keeps_text = text.fingerprint.is_some();
        let mut cutter = Cutter::new(path, text.reader);
        let layout = self.take_top(setting, &mut cutter, text.encoding, quoting)?;

        let width = if options.typing.names_columns() { layout.shape.widest } else { 0 };
        let written = names::as_written(&options.names, &layout.header, layout.shape.has_row_names, width);
        let names = names::make_unique(&written).0;
        let rules = options.typing.rules(&names);
        let has_value_for_name =
            layout.header.iter().enumerate().any(|(column, name)| rules.of(column).kind_of(name).is_typed());
        let questions = Questions {
            shape: layout.shape.clone(),
            encoding: text.encoding,
            typing: options.typing.clone(),
            rules,
            names,
            all_columns_vote: options.header.is_none() && has_value_for_name,
        };
        self.widths.filled = layout.shape.named;
        self.sightings.quoted_separator = layout.has_quoted_separator.then_some(layout.first_line);
        self.sightings.has_quoted_empty = layout.has_quoted_empty;
        self.layout = Some(layout);
        self.read_rows(setting, &mut cutter, &Arc::new(questions))?;
        self.fingerprint = text.fingerprint.map(|fingerprint| fingerprint.value());
        Ok(())
    }

    /// Finds the layout, and takes all that comes before the rows.
    fn take_top(
        &mut self,
        setting: Setting<'_>,
        cutter: &mut Cutter<'_>,
        encoding: &'static Encoding,
        quoting: Quoting,
    ) -> Result<Layout, Stop> {
        let Setting { path, options, block_bytes, .. } = setting;
        let delimiter = options.delimiter.unwrap_or(b'\t');
        let cr_ends_lines = cutter.look(block_bytes, |text, is_all| layout::cr_ends_lines(text, is_all, delimiter))?;
        let cr_ends_lines = cr_ends_lines.ok_or(Fault::RowTooLong.at(1))?;
        let comment = options.comment.clone().map(String::into_bytes);
        let dialect = Dialect { delimiter, quoting, cr_ends_lines, comment };
        let literal = dialect.with_quoting(Quoting::Literal);
        let pass = |reading: &mut Self, text: Vec<u8>| {
            check_text(&text, encoding, &literal).map_err(|(line, fault)| fault.at(reading.lines + 1 + line))?;
            let (hash, lines) = (hash(&text), literal.count_lines(&text) as u64);
            reading.add_block(setting, Arc::new(text), hash, 0, lines);
            (setting.check_interrupt)().map_err(Stop::from)
        };

        const BOM: &[u8] = "\u{FEFF}".as_bytes();
        if cutter.look(BOM.len(), |text, _| Some(text == BOM))? == Some(true) {
            pass(self, cutter.take(BOM.len()))?;
        }
        while let Some(left) = options.skip.map(|skip| skip.saturating_sub(self.lines)).filter(|&left| left > 0) {
            let whole = cutter.measure(&literal, block_bytes)?.ok_or(Fault::RowTooLong.at(self.lines + 1))?;
            if whole == 0 {
                break;
            }
            let mut len = 0;
            for _ in 0..left.min(whole as u64) {
                len += literal.first_row_end(&cutter.ahead()[len..whole]).unwrap_or(whole - len);
            }
            pass(self, cutter.take(len))?;
        }

        let first_line = self.lines + 1;
        let found = cutter.look(block_bytes, |text, is_all| {
            match layout::find(Lines::new(text, is_all, &dialect, first_line), &dialect, options) {
                Ok(layout) => Some(Ok(layout)),
                Err(Pause::Stop(stop)) => Some(Err(stop)),
                Err(Pause::NeedsMoreText) => None,
            }
        })?;
        self.saw_quote = memchr::memchr(b'"', cutter.ahead()).is_some();
        let whole_lines = &cutter.ahead()[..literal.last_row_end(cutter.ahead()).unwrap_or(0)];
        let layout = match found {
            Some(Ok(layout)) => layout,
            Some(Err(stop)) => {
                // What is no text at all should be called that, whatever else it looks like.
                let invalid = check_text(whole_lines, encoding, &literal).err();
                return Err(invalid.map_or(stop, |(line, fault)| fault.at(first_line + line)));
            }
            None => return Err(too_long(cutter.ahead(), &dialect, first_line)),
        };
        let Some(layout) = layout else {
            let after = if self.lines > 0 || !cutter.ahead().is_empty() { " but for skipped lines" } else { "" };
            return Err(Error::Invalid(format!("{path}: the file is empty{after}")).into());
        };
        pass(self, cutter.take(layout.data_offset))?;
        Ok(layout)
    }

    fn read_rows(&mut self, setting: Setting<'_>, cutter: &mut Cutter<'_>, asked: &Arc<Questions>) -> Result<(), Stop> {
        let dialect = &asked.shape.dialect;
        // A wide table gets larger blocks, so that each column has enough cells to be worth a visit.
        let block_bytes = setting.block_bytes * (asked.shape.named / 512).clamp(1, 32);
        let mut known: Arc<[Kinds]> = Arc::new([]);
        let mut tallying = VecDeque::new();
        let mut first_text = None;
        loop {
            (setting.check_interrupt)()?;
            let len = cutter.measure(dialect, block_bytes)?;
            let has_more = len.is_some_and(|len| len > 0);
            if let Some(len) = len.filter(|_| has_more) {
                let text = Arc::new(cutter.take(len));
                self.saw_quote = self.saw_quote || memchr::memchr(b'"', &text).is_some();
                first_text.get_or_insert_with(|| text.clone());
                let (asked, known, block) = (asked.clone(), known.clone(), text.clone());
                tallying.push_back((text, setting.workers.spawn(move || Ok(asked.tally(&block, &known)))));
            }
            // One giant block is enough to have in memory.
            let is_giant = len.is_some_and(|len| len > 16 * block_bytes);
            let may_wait = if has_more && !is_giant { setting.workers.window() - 1 } else { 0 };
            while tallying.len() > may_wait
                && let Some((text, task)) = tallying.pop_front()
            {
                let tally = setting.workers.wait(task)?.map_err(|stop| self.explain(stop, first_text.as_deref()))?;
                self.add_tally(setting, text, tally);
                if !self.ballots.iter().map(|ballot| &ballot.kinds).eq(known.iter()) {
                    known = self.ballots.iter().map(|ballot| ballot.kinds).collect();
                }
            }
            match len {
                Some(0) => return Ok(()),
                Some(_) => {}
                None => {
                    self.saw_quote |= memchr::memchr(b'"', cutter.ahead()).is_some();
                    return Err(Fault::RowTooLong.at(self.lines + 1));
                }
            }
        }
    }

    fn add_tally(&mut self, setting: Setting<'_>, text: Arc<Vec<u8>>, tally: Tally) {
        let first_line = self.lines + 1;
        self.ballots.resize_with(self.ballots.len().max(tally.ballots.len()), TypeEvidence::default);
        for (ballot, mut later) in self.ballots.iter_mut().zip(tally.ballots) {
            later.first_text.iter_mut().for_each(|blame| blame.place += first_line);
            ballot.merge(later);
        }
        let (widths, later) = (&mut self.widths, tally.widths);
        let narrowest = later.narrowest.map(|(width, line)| (width, first_line + line));
        widths.narrowest = widths.narrowest.into_iter().chain(narrowest).min();
        widths.filled = widths.filled.max(later.filled);
        widths.broadest = widths.broadest.max(later.broadest);
        widths.bare_at_end = later.bare_at_end + if later.bare_at_end == tally.rows { widths.bare_at_end } else { 0 };
        self.sightings.merge(tally.sightings, first_line);
        self.add_block(setting, text, tally.hash, tally.rows, tally.lines);
    }

    fn add_block(&mut self, setting: Setting<'_>, text: Arc<Vec<u8>>, hash: u64, rows: usize, lines: u64) {
        let take_room = |room: usize| room.checked_sub(text.capacity());
        if self.keeps_text && setting.cache_room.fetch_update(Relaxed, Relaxed, take_room).is_err() {
            self.release_text(setting);
        }
        let offset = self.blocks.last().map_or(0, |last| last.offset + last.len as u64);
        let (len, first_line) = (text.len(), self.lines + 1);
        self.blocks.push(Block { offset, len, hash, first_line, rows, text: self.keeps_text.then_some(text) });
        self.lines += lines;
    }

    /// Gives a fault in the next block its line in the file, and the advice that takes the top of the file to give.
    fn explain(&self, stop: Stop, first_text: Option<&Vec<u8>>) -> Stop {
        let (Stop::Fault { line, mut fault }, Some(layout), Some(text)) = (stop, &self.layout, first_text) else {
            return Error::Bug("a fault with no place".into()).into();
        };
        let mut line = self.lines + 1 + line;
        let lines = || Lines::new(text, true, &layout.shape.dialect, layout.data_line);
        match &mut fault {
            Fault::WrongWidth { fix, .. } if line < layout.data_line + 200 => {
                *fix = layout::skip_past_preamble(lines(), line).map_or(*fix, WidthFix::Skip);
            }
            Fault::UnevenRowNames { other_line, skip } => {
                (*other_line, *skip) = (line, layout.first_line);
                let mut lines = lines();
                let mut rows = std::iter::from_fn(|| lines.next().ok().flatten());
                line = rows.find(|row| row.kind != LineKind::Blank).map_or(layout.data_line, |row| row.number);
            }
            _ => {}
        }
        fault.at(line)
    }
}

/// Why the top of a file did not show its layout within the limit.
fn too_long(text: &[u8], dialect: &Dialect, first_line: u64) -> Stop {
    let whole = dialect.last_row_end(text).unwrap_or(0);
    let fault = if whole < text.len() / 2 { Fault::RowTooLong } else { Fault::PreambleTooLong };
    fault.at(first_line + dialect.count_lines(&text[..whole]) as u64)
}
