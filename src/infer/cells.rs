//! A run of cells from one column, as places in a buffer.

use super::fast::short_cells::LANES;

pub(super) type Window = [u8; 32];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    pub start: u32,
    pub len: u32,
}

impl Span {
    /// A cell that is NULL even where empty cells are kept.
    pub const NULL: Self = Self { start: u32::MAX, len: 0 };

    #[expect(clippy::cast_possible_truncation, reason = "rows and batches are limited to far less than 4 GiB")]
    pub fn new(start: usize, len: usize) -> Self {
        Self { start: start as u32, len: len as u32 }
    }

    #[inline(always)]
    pub fn of(self, text: &[u8]) -> &[u8] {
        let start = self.start as usize;
        text.get(start..start + self.len as usize).unwrap_or_default()
    }

    /// The cell and the bytes after it, which fixed-size loads may touch. `None` near the end of `text`.
    #[inline(always)]
    pub(super) fn window(self, text: &[u8]) -> Option<&Window> {
        let start = self.start as usize;
        text.get(start..start + size_of::<Window>())?.first_chunk()
    }
}

#[derive(Clone, Copy)]
pub struct Cells<'a> {
    pub text: &'a [u8],
    pub spans: &'a [Span],
}

impl<'a> Cells<'a> {
    pub fn get(&self, row: usize) -> &'a [u8] {
        self.spans[row].of(self.text)
    }

    /// As many cells from `row` on as are read at a time.
    pub(super) fn group(self, row: usize) -> Self {
        Self { spans: &self.spans[row..self.spans.len().min(row + LANES)], ..self }
    }

    /// Whether so many cells are empty, going by the first, that it pays to pass them over in bulk.
    pub(super) fn is_sparse(&self) -> bool {
        self.spans.first_chunk::<32>().is_some_and(|first| first.iter().filter(|span| span.len > 0).count() <= 8)
    }

    pub(super) fn filled_spans(&self) -> Vec<Span> {
        let mut filled = self.spans.to_vec();
        let mut count = 0;
        for &span in self.spans {
            filled[count] = span;
            count += usize::from(span.len > 0);
        }
        filled.truncate(count);
        filled
    }

    pub fn iter(&self) -> impl Iterator<Item = &'a [u8]> + use<'a> {
        let text = self.text;
        self.spans.iter().map(move |span| span.of(text))
    }
}
