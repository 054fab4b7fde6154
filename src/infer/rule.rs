//! What the options come to for one column. Whoever types or parses cells does it through this.

use super::{
    Builder, Cells, ColumnType, Kinds, NumberFormat, Span, TimeFormat, TypeEvidence, kind::trim_spaces, parse,
};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rule {
    pub markers: Vec<String>,
    pub pin: Option<ColumnType>,
    /// Whether `schema_of` demands the pin. It then takes only the cells that inference would give such a type.
    pub is_from_schema: bool,
    pub format: NumberFormat,
    pub dateformat: TimeFormat,
    pub timestampformat: TimeFormat,
    pub big_integers: bool,
}

impl Rule {
    /// Whether numbers are spelled with a point and no groups, which is all that the fast paths know.
    pub fn has_plain_numbers(&self) -> bool {
        self.format == NumberFormat::default()
    }

    pub fn kind_of(&self, cell: &str) -> Kinds {
        self.format.with_plain(cell.as_bytes(), |plain| Kinds::of_plain(plain, self.big_integers))
    }

    pub fn kind_of_integer(&self, value: i64) -> Kinds {
        Kinds::of_integer(value, self.big_integers)
    }

    /// Adds `cells` to the kinds seen `before`.
    pub fn observe(&self, before: Kinds, cells: Cells<'_>) -> TypeEvidence {
        TypeEvidence::observe(before, cells, self)
    }

    /// `rows` is how many cells will come.
    pub fn builder(&self, column_type: ColumnType, rows: usize) -> Builder {
        Builder::new(column_type, self, rows)
    }

    /// The row of the first cell that does not fit the pin.
    pub fn first_misfit(&self, cells: Cells<'_>) -> Option<usize> {
        let pin = self.pin.filter(|pin| *pin != ColumnType::Varchar)?;
        if !self.is_from_schema || !pin.is_number() {
            return self.builder(pin, cells.spans.len()).append(cells, false).err();
        }
        // Inference is far faster than parsing, and it settles most blocks.
        let is_inferred = |kinds| self.observe(kinds, cells).kinds == kinds;
        if Kinds::of_type(pin).is_some_and(is_inferred) {
            return None;
        }
        let unparsed = self.builder(pin, cells.spans.len()).append(cells, false).err();
        let changed =
            self.format.respelled(cells, |plain| plain.iter().position(|cell| parse::would_change(cell, pin)));
        unparsed.into_iter().chain(changed).min()
    }

    pub fn is_null(&self, cell: &[u8]) -> bool {
        let trimmed = trim_spaces(cell);
        self.markers.iter().any(|marker| marker.as_bytes() == trimmed || marker.as_bytes() == cell)
    }

    /// Makes the cells that hold a marker NULL.
    pub fn erase_markers(&self, text: &[u8], spans: &mut [Span]) {
        if !self.markers.is_empty() {
            spans.iter_mut().filter(|span| self.is_null(span.of(text))).for_each(|span| *span = Span::NULL);
        }
    }
}
