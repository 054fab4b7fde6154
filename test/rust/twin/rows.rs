//! The header and the rows that one reading of the quotes gives.

use super::{
    Options, Refusal,
    split::{Row, Syntax},
    top::Start,
};

pub struct Grid<'a> {
    /// The header, or the first row where there is none.
    pub first: Row<'a>,
    pub has_header: bool,
    pub has_row_names: bool,
    pub rows: Vec<Row<'a>>,
}

impl<'a> Grid<'a> {
    pub fn read(text: &'a [u8], start: &Start, syntax: Syntax<'_>, options: &Options) -> Result<Self, Refusal> {
        let mut rest = &text[start.offset..];
        let first = syntax.row(rest).ok_or(Refusal::NoTable)?;
        let has_header = options.header != Some(false);
        if has_header && first.written.contains(&0) {
            return Err(Refusal::Other("NUL in the header"));
        }
        if has_header {
            rest = &rest[first.len..];
        }
        let mut rows = Vec::new();
        while !rest.is_empty() {
            let row = syntax.row(rest).ok_or(Refusal::NoTable)?;
            let is_remark = has_header && rows.is_empty() && row.written.starts_with(b"#");
            let is_skipped = !start.is_one_column && row.width() == 1 && (row.is_blank() || is_remark);
            let is_kept = !is_skipped && !syntax.is_comment(rest);
            rest = &rest[row.len..];
            rows.extend(is_kept.then_some(row));
        }

        let has_row_name = |row: &Row<'_>| row.width() == first.width() + 1 && row.filled() == row.width();
        let has_row_names =
            has_header && !start.is_one_column && rows.iter().find(|row| !row.is_blank()).is_some_and(has_row_name);
        let fits = |row: &Row<'_>| match (has_row_names, options.null_padding) {
            (true, _) => has_row_name(row),
            (false, true) => !has_header || row.filled() <= first.width(),
            (false, false) => row.width() >= first.filled() && row.filled() <= first.width(),
        };
        if !rows.iter().all(|row| row.is_bare_tabs() || fits(row)) {
            return Err(Refusal::NoTable);
        }
        Ok(Self { first, has_header, has_row_names, rows })
    }

    pub fn header_and_rows(&self) -> impl Iterator<Item = &Row<'a>> {
        self.has_header.then_some(&self.first).into_iter().chain(&self.rows)
    }

    /// Up to the last column with a name or a value.
    pub fn width(&self) -> usize {
        self.header_and_rows().map(Row::filled).max().unwrap_or(0).max(1)
    }

    /// Whether each row is exactly as wide as the header.
    pub fn is_exact(&self) -> bool {
        self.rows.iter().all(|row| row.is_bare_tabs() || row.width() == self.first.width())
    }
}
