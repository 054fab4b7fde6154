//! Finds the cells and rows of a text, 64 bytes at a time. There is no I/O here, and no other scanner.
//!
//! Each chunk becomes bit masks: delimiters, line ends, quotes. A running XOR of the quote bits marks what lies inside
//! quotes, and separators there are dropped. That alone would take the inch mark in `12"` for an opening quote, so an
//! opening quote that does not start a cell is struck from the mask, and the XOR is taken again.
//!
//! The CR of a CRLF counts as a separator too. The last cell then ends in the right place with no trimming, and the
//! row has an empty phantom cell, which [`Index::rows`] leaves out.

pub(super) mod blocks;
pub(super) mod masks;

use std::ops::{ControlFlow, Range};

use crate::tsv::split::masks::{Chunk, Kernel, Tools, dispatch, prefix_xor};

#[derive(Clone, Debug)]
pub struct Dialect {
    /// Never NUL, with which a walk fills up its last chunk.
    pub delimiter: u8,
    pub quoting: Quoting,
    pub cr_ends_lines: bool,
    /// Quotes mean nothing in a row that starts with this.
    pub comment: Option<Vec<u8>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quoting {
    /// A quote is a character.
    Literal,
    /// A quote inside a quoted cell is `""`.
    Doubled,
    /// A quote inside a quoted cell is `\"`.
    Backslash,
}

/// What a walk over a text has seen of quotes. Positions are bytes from the start of the text.
#[derive(Clone, Copy, Debug, Default)]
pub struct Quotes {
    /// Whether some cell is quoted.
    pub any: bool,
    /// Whether some quoted cell has a quote in it.
    pub any_escaped: bool,
    /// The first delimiter or line end inside quotes.
    pub separator: Option<usize>,
    /// The first byte that follows a closing quote and is no separator. The walk ends there.
    pub malformed: Option<usize>,
    /// Whether the text ends inside quotes.
    pub is_open: bool,
}

/// Where the cells of a text are.
#[derive(Default)]
pub struct Index {
    /// Cell `n` runs from `starts[n]` up to the separator before `starts[n + 1]`.
    pub starts: Vec<u32>,
    /// For each row, the number of cells up to its end.
    row_ends: Vec<u32>,
    /// Line ends, also those inside quotes.
    pub lines: usize,
    pub quotes: Quotes,
}

/// A row as a run of cells in an [`Index`].
#[derive(Clone, Copy, Debug)]
pub struct Row {
    pub first: u32,
    pub width: u32,
}

impl Index {
    /// Indexes `text`, whose last row needs no line end. A row with a bad or open quote is left out, as are later ones.
    pub fn fill(&mut self, text: &[u8], dialect: &Dialect) {
        let Self { starts, row_ends, lines, quotes } = self;
        starts.clear();
        starts.push(0);
        row_ends.clear();
        *quotes = dispatch(Fill { walk: Walk::new(text, dialect), starts, row_ends, lines });
        if self.end() < text.len() && self.quotes.malformed.is_none() && !self.quotes.is_open {
            self.row_ends.push(self.starts.len() as u32);
            self.starts.push(text.len() as u32 + 1);
        }
    }

    pub fn rows<'a>(&'a self, text: &'a [u8]) -> impl ExactSizeIterator<Item = Row> + 'a {
        let mut next = 0;
        self.row_ends.iter().map(move |&end| {
            let first = std::mem::replace(&mut next, end);
            let after = self.starts[end as usize] as usize;
            let ends_in_crlf = text.get(after.wrapping_sub(2)..after) == Some(b"\r\n");
            Row { first, width: end - first - u32::from(ends_in_crlf) }
        })
    }

    /// The bytes of a run of cells, with their quotes.
    pub fn bytes(&self, first: u32, width: u32) -> Range<usize> {
        self.starts[first as usize] as usize..self.starts[(first + width) as usize] as usize - 1
    }

    /// Where the text after the last whole row starts.
    pub fn end(&self) -> usize {
        self.row_ends.last().map_or(0, |&end| self.starts[end as usize] as usize)
    }
}

impl Dialect {
    pub fn with_quoting(&self, quoting: Quoting) -> Self {
        Self { quoting, ..self.clone() }
    }

    pub fn is_comment(&self, row: &[u8]) -> bool {
        self.comment.as_ref().is_some_and(|comment| row.starts_with(comment))
    }

    pub fn count_lines(&self, text: &[u8]) -> usize {
        let mut lines = 0;
        walk(text, &self.with_quoting(Quoting::Literal), |marks| {
            lines += marks.line_ends.count_ones() as usize;
            ControlFlow::Continue(())
        });
        lines
    }

    /// How many separators the first row has, with those of any short rows that end in the same chunk.
    pub fn first_row_separators(&self, text: &[u8]) -> usize {
        let mut separators = 0;
        walk(text, self, |marks| {
            separators += marks.separators.count_ones() as usize;
            if marks.row_ends == 0 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        separators
    }

    /// Where the first row of `text` ends, if more text could not change that. Here and in `last_row_end`, a first
    /// row with a bad quote ends just after it, and is refused when it is indexed.
    pub fn first_row_end(&self, text: &[u8]) -> Option<usize> {
        let mut end = None;
        let quotes = walk(settled(text), self, |marks| {
            end = (marks.row_ends != 0).then(|| marks.base + marks.row_ends.trailing_zeros() as usize + 1);
            if end.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        end.or(quotes.malformed.map(|at| at + 1))
    }

    /// Where the last whole row of `text` ends, if more text could not change that.
    pub fn last_row_end(&self, text: &[u8]) -> Option<usize> {
        let text = settled(text);
        if self.quoting == Quoting::Literal || memchr::memchr(b'"', text).is_none() {
            let other_end = if self.cr_ends_lines { b'\r' } else { b'\n' };
            return memchr::memrchr2(b'\n', other_end, text).map(|at| at + 1);
        }
        self.last_row_end_by_tail(text).or_else(|| self.walk_to_last_row_end(text))
    }

    /// Finds the end from the last few lines alone, where they cannot start inside quotes without a bad quote following.
    /// If they do all the same, that quote is in the block, and is reported.
    fn last_row_end_by_tail(&self, text: &[u8]) -> Option<usize> {
        let start = memchr::memrchr(b'\n', &text[..text.len() - text.len() / 32])? + 1;
        if self.is_comment(&text[start..]) {
            return None;
        }
        let if_inside = Walk { text: &text[start..], dialect: self, starts_inside: true };
        let bad_quote = dispatch(Visit(if_inside, |_| ControlFlow::Continue(()))).malformed?;
        let end = self.walk_to_last_row_end(&text[start..])?;
        (end > bad_quote && text[start + end - 1] == b'\n').then_some(start + end)
    }

    fn walk_to_last_row_end(&self, text: &[u8]) -> Option<usize> {
        let mut last = (0, 0);
        let quotes = walk(
            text,
            self,
            #[inline(always)]
            |marks| {
                last = if marks.row_ends == 0 { last } else { (marks.base, marks.row_ends) };
                ControlFlow::Continue(())
            },
        );
        let end = last.1.checked_ilog2().map(|bit| last.0 + bit as usize + 1);
        end.or(quotes.malformed.map(|at| at + 1))
    }
}

/// `text` without a last CR, which may be half of a CRLF.
fn settled(text: &[u8]) -> &[u8] {
    text.strip_suffix(b"\r").unwrap_or(text)
}

/// The structure of the 64 bytes from `base` on.
pub struct Marks {
    pub base: usize,
    pub separators: u64,
    row_ends: u64,
    line_ends: u64,
}

/// One walk over a text.
#[derive(Clone, Copy)]
pub struct Walk<'a> {
    text: &'a [u8],
    dialect: &'a Dialect,
    starts_inside: bool,
}

struct Visit<'a, V>(Walk<'a>, V);

impl<V: FnMut(Marks) -> ControlFlow<()>> Kernel for Visit<'_, V> {
    type Output = Quotes;

    #[inline(always)]
    fn run(self, tools: impl Tools) -> Quotes {
        let Self(walk, mut visit) = self;
        walk.run(
            tools,
            #[inline(always)]
            |_, marks| visit(marks),
        )
    }
}

fn walk(text: &[u8], dialect: &Dialect, visit: impl FnMut(Marks) -> ControlFlow<()>) -> Quotes {
    dispatch(Visit(Walk::new(text, dialect), visit))
}

struct Fill<'a> {
    walk: Walk<'a>,
    starts: &'a mut Vec<u32>,
    row_ends: &'a mut Vec<u32>,
    lines: &'a mut usize,
}

impl Kernel for Fill<'_> {
    type Output = Quotes;

    #[inline(always)]
    fn run(self, tools: impl Tools) -> Quotes {
        // As locals, their lengths can stay in registers.
        let (mut starts, mut row_ends, mut lines) = (std::mem::take(self.starts), std::mem::take(self.row_ends), 0);
        let quotes = self.walk.run(
            tools,
            #[inline(always)]
            |_, marks| {
                let before = starts.len() as u32;
                let mut ends = marks.row_ends;
                while ends != 0 {
                    row_ends.push(before + (marks.separators & (ends - 1) & !ends).count_ones());
                    ends &= ends - 1;
                }
                tools.push_positions(&mut starts, marks.base as u32 + 1, marks.separators);
                lines += marks.line_ends.count_ones() as usize;
                ControlFlow::Continue(())
            },
        );
        (*self.starts, *self.row_ends, *self.lines) = (starts, row_ends, lines);
        quotes
    }
}

impl<'a> Walk<'a> {
    pub fn new(text: &'a [u8], dialect: &'a Dialect) -> Self {
        Self { text, dialect, starts_inside: false }
    }

    /// The last chunk is filled up with NULs, and may be nothing else.
    #[inline(always)]
    pub fn run(self, tools: impl Tools, mut visit: impl FnMut(&Chunk, Marks) -> ControlFlow<()>) -> Quotes {
        let Self { text, dialect, starts_inside } = self;
        let (chunks, rest) = text.as_chunks::<64>();
        let mut last = [0; 64];
        last[..rest.len()].copy_from_slice(rest);
        let lone_crs = if dialect.cr_ends_lines { u64::MAX } else { 0 };
        let mut state = QuoteState { inside: if starts_inside { u64::MAX } else { 0 }, ..QuoteState::default() };
        for number in 0..=chunks.len() {
            let (chunk, base) = (chunks.get(number).unwrap_or(&last), number * 64);
            let (lf, cr) = (tools.find(chunk, b'\n'), tools.find(chunk, b'\r'));
            let mut line_ends = lf;
            let mut separators = tools.find(chunk, dialect.delimiter) | lf;
            if cr != 0 {
                let crlf = cr & (lf >> 1 | u64::from(text.get(base + 64) == Some(&b'\n')) << 63);
                line_ends |= cr & !crlf & lone_crs;
                separators |= crlf | line_ends;
            }
            let mut marks = Marks { base, separators, row_ends: line_ends, line_ends };
            if dialect.quoting != Quoting::Literal {
                let quotes = tools.find(chunk, b'"');
                if quotes | state.inside | state.after_closer != 0 {
                    let backslashes = if dialect.quoting == Quoting::Backslash { tools.find(chunk, b'\\') } else { 0 };
                    state.hide_quoted(&mut marks, quotes, backslashes, text, dialect);
                }
                if dialect.comment.is_some() {
                    state.row_start = state.row_start(base, marks.row_ends);
                }
                state.after_cell = !separators >> 63;
            }
            if visit(chunk, marks).is_break() || state.seen.malformed.is_some() {
                break;
            }
        }
        Quotes { is_open: state.inside != 0, ..state.seen }
    }
}

/// What one chunk tells the next about quotes. The `after_` fields describe the byte before the chunk, in bit 0.
#[derive(Default)]
struct QuoteState {
    /// All ones inside quotes.
    inside: u64,
    after_closer: u64,
    /// After any byte that is no separator.
    after_cell: u64,
    /// Kept only where there are comments.
    row_start: usize,
    seen: Quotes,
}

impl QuoteState {
    #[inline(always)]
    fn hide_quoted(&mut self, marks: &mut Marks, mut quotes: u64, backslashes: u64, text: &[u8], dialect: &Dialect) {
        let base = marks.base;
        let mut escaped = 0;
        if dialect.quoting == Quoting::Backslash {
            escaped = quotes & (backslashes << 1 | u64::from(base > 0 && text[base - 1] == b'\\'));
            quotes &= !escaped;
        }
        let cell_starts = marks.separators << 1 | self.after_cell ^ 1;
        if quotes & cell_starts | self.inside | self.after_closer == 0 {
            return;
        }
        let (inside, after_closers) = loop {
            let inside = prefix_xor(quotes) ^ self.inside;
            let after_closers = (quotes & !inside) << 1 | self.after_closer;
            let mut strays = quotes & inside & !(cell_starts | after_closers);
            if dialect.comment.is_some() {
                strays |= self.first_in_comment(quotes & inside, base, marks.row_ends & !inside, text, dialect);
            }
            if strays == 0 {
                break (inside, after_closers);
            }
            quotes ^= strays & strays.wrapping_neg();
        };
        self.seen.any |= quotes != 0;
        if after_closers & !marks.separators | (marks.separators | escaped) & inside != 0 {
            let doubled = if dialect.quoting == Quoting::Doubled { after_closers & quotes } else { 0 };
            let position = |bits: u64| (bits != 0).then(|| base + bits.trailing_zeros() as usize);
            let malformed = position(after_closers & !(marks.separators | doubled)).filter(|&at| at < text.len());
            self.seen.any_escaped |= doubled | escaped & inside != 0;
            self.seen.separator = self.seen.separator.or(position(marks.separators & inside));
            self.seen.malformed = malformed;
            marks.separators &= !inside;
            marks.row_ends &= !inside & malformed.map_or(u64::MAX, |at| (1 << (at - base)) - 1);
        }
        self.after_closer = (quotes & !inside) >> 63;
        self.inside = (inside.cast_signed() >> 63).cast_unsigned();
    }

    #[cold]
    fn first_in_comment(&self, mut openers: u64, base: usize, row_ends: u64, text: &[u8], dialect: &Dialect) -> u64 {
        while openers != 0 {
            let opener = openers & openers.wrapping_neg();
            if dialect.is_comment(&text[self.row_start(base, row_ends & (opener - 1))..]) {
                return opener;
            }
            openers ^= opener;
        }
        0
    }

    /// The start of the row that follows the last of `row_ends`.
    fn row_start(&self, base: usize, row_ends: u64) -> usize {
        row_ends.checked_ilog2().map_or(self.row_start, |bit| base + bit as usize + 1)
    }
}
