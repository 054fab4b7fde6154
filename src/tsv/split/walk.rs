//! Marks the separators of a text, 64 bytes at a time.
//!
//! Each chunk becomes bit masks: delimiters, line ends, quotes. A running XOR of the quote bits marks what lies inside
//! quotes, and separators there are dropped. With `→` for a tab and `¶` for a line end:
//!
//! ```text
//! text          7→"a→b"→12"→x¶
//! separators    .1..1..1...1.1
//! quotes        ..1...1...1...
//! XOR so far    ..1111....1111   the inch mark opens a quote, although it starts no cell
//! quotes        ..1...1.......   so it is struck from the mask
//! XOR again     ..1111........
//! separators    .1.....1...1.1   four cells
//! ```
//!
//! The CRs of a line end count as separators too. The last cell then ends in the right place with no trimming, and the
//! row has empty phantom cells, which [`super::Index::rows`] leaves out.

use std::ops::ControlFlow;

use super::{Delimiter, Dialect, Quoting};
use crate::simd::{Chunk, Kernel, Tools, dispatch, prefix_xor};

/// What a walk over a text has seen of quotes. Positions are bytes from the start of the text.
#[derive(Clone, Copy, Debug, Default)]
pub struct Quotes {
    /// Whether some cell is quoted.
    pub any: bool,
    /// Whether some quoted cell has a quote in it, or some cell of a dump a backslash.
    pub any_escaped: bool,
    /// The first delimiter or line end inside quotes.
    pub separator: Option<usize>,
    /// The first byte that follows a closing quote and is no separator. The walk ends there.
    pub malformed: Option<usize>,
    /// Whether the text ends inside quotes, or with an escaped line end.
    pub is_open: bool,
}

/// The structure of the 64 bytes from `base` on.
pub struct Marks {
    pub base: usize,
    pub separators: u64,
    pub(super) row_ends: u64,
    pub(super) line_ends: u64,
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

pub(super) fn walk(text: &[u8], dialect: &Dialect, visit: impl FnMut(Marks) -> ControlFlow<()>) -> Quotes {
    dispatch(Visit(Walk::new(text, dialect), visit))
}

pub(super) fn walk_from_inside_quotes(text: &[u8], dialect: &Dialect) -> Quotes {
    dispatch(Visit(Walk { text, dialect, starts_inside: true }, |_| ControlFlow::Continue(())))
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
        let mut escapes = EscapeState::default();
        let (delimiter, also_spaces) = match dialect.delimiter {
            Delimiter::Byte(delimiter) => (delimiter, false),
            Delimiter::Whitespace => (b'\t', true),
        };
        for number in 0..=chunks.len() {
            let chunk = chunks.get(number).unwrap_or(&last);
            let base = number * 64;
            let (lf, cr) = (tools.find(chunk, b'\n'), tools.find(chunk, b'\r'));
            let mut line_ends = lf;
            let mut separators = tools.find(chunk, delimiter) | lf;
            if also_spaces {
                separators |= tools.find(chunk, b' ');
            }
            let mut crlf = 0;
            if cr != 0 {
                let next = text.get(base + 64..).unwrap_or_default();
                crlf = cr & (lf >> 1 | u64::from(next.starts_with(b"\n")) << 63);
                let before_lf = crlf | cr & (crlf >> 1 | u64::from(next.starts_with(b"\r\n")) << 63);
                line_ends |= cr & !before_lf & lone_crs;
                separators |= before_lf | line_ends;
            }
            let mut marks = Marks { base, separators, row_ends: line_ends, line_ends };
            if dialect.quoting == Quoting::Escaped {
                escapes.hide_escaped(&mut marks, tools.find(chunk, b'\\'), crlf, text.len());
            } else if dialect.quoting != Quoting::Literal {
                let quotes = tools.find(chunk, b'"');
                if quotes | state.inside | state.after_closer != 0 {
                    let backslashes = if dialect.quoting == Quoting::Backslash { tools.find(chunk, b'\\') } else { 0 };
                    state.hide_quoted(&mut marks, quotes, backslashes, text, dialect);
                }
                if !dialect.comments.is_empty() {
                    state.row_start = state.row_start(base, marks.row_ends);
                }
                state.after_cell = !separators >> 63;
            }
            if visit(chunk, marks).is_break() || state.seen.malformed.is_some() {
                break;
            }
        }
        let any_escaped = state.seen.any_escaped || escapes.any;
        Quotes { is_open: state.inside != 0 || escapes.is_open, any_escaped, ..state.seen }
    }
}

/// What one chunk tells the next about backslashes.
#[derive(Default)]
struct EscapeState {
    /// 1 if the next chunk's first byte is escaped.
    carry: u64,
    any: bool,
    is_open: bool,
}

impl EscapeState {
    /// `crlf` has the CR of each CR LF, which is escaped as a whole.
    #[inline(always)]
    fn hide_escaped(&mut self, marks: &mut Marks, backslashes: u64, crlf: u64, text_len: usize) {
        let mut escaped = std::mem::take(&mut self.carry);
        let mut escapes = backslashes & !escaped | crlf & escaped;
        self.any |= backslashes != 0;
        while escapes != 0 {
            let escape = escapes & escapes.wrapping_neg();
            escaped |= escape << 1;
            self.carry = escape >> 63;
            escapes = escapes & !(escape | escape << 1) | crlf & escape << 1;
        }
        if let last @ ..64 = text_len.wrapping_sub(marks.base + 1) {
            self.is_open = (marks.line_ends & escaped) >> last & 1 == 1;
        }
        marks.separators &= !escaped;
        marks.row_ends &= !escaped;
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
            if !dialect.comments.is_empty() {
                strays |= self.first_in_comment(quotes & inside, base, marks.row_ends & !inside, text, dialect);
            }
            if strays == 0 {
                break (inside, after_closers);
            }
            // Only the first is surely a stray, as striking it turns all that follows inside out.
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
