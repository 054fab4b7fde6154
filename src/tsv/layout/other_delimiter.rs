//! Decides whether a file with no tabs is a list, or a table with another delimiter.

use super::{Layout, look::Look};
use crate::tsv::{
    fault::{Fault, FaultAt},
    split::{Delimiter, Dialect, Index, Quoting, cell},
};

const DELIMITERS: [Delimiter; 4] =
    [Delimiter::Byte(b','), Delimiter::Byte(b';'), Delimiter::Byte(b'|'), Delimiter::Whitespace];
const MAX_TITLES: usize = 20;

struct Line {
    number: u64,
    looks: Vec<Look>,
    is_under_blank: bool,
}

/// `sample` has the first rows of the file, read as one column.
pub fn find(layout: &Layout, sample: &[u8]) -> Option<FaultAt> {
    let header = if layout.header.is_empty() { &[][..] } else { &layout.first_text };
    let lines_to_rows =
        usize::try_from(layout.data_line - layout.first_line).ok()? - layout.shape.dialect.count_lines(header);
    let text = [header, &vec![b'\n'; lines_to_rows], sample].concat();
    let mut present = DELIMITERS.into_iter().filter(|delimiter| text.iter().any(|&byte| delimiter.has(byte)));
    present.find_map(|delimiter| {
        [Quoting::Doubled, Quoting::Literal].into_iter().find_map(|quoting| {
            let dialect = Dialect { delimiter, quoting, ..layout.shape.dialect.clone() };
            let lines = split(&text, &dialect, layout)?;
            let starts = || {
                (0..lines.len().min(MAX_TITLES + 1))
                    .filter_map(|start| Some((start, starts_table(&lines, start, delimiter)?)))
            };
            // A title may split into as many cells as the rows, but then a blank line and a header follow it.
            let under_title =
                starts().find(|&(start, is_proven)| is_proven && (start == 0 || lines[start].is_under_blank));
            let (start, _) = under_title.or(starts().next())?;
            // A title with the delimiter in it would be taken for the header.
            let has_split_title = lines[..start].iter().any(|title| title.looks.len() > 1);
            let skip = has_split_title.then(|| lines[start].number - 1);
            Some(Fault::OtherDelimiter { delimiter, skip }.at(lines[start].number))
        })
    })
}

/// The lines that are neither blank nor remarks. `None` where the quotes are bad.
fn split(text: &[u8], dialect: &Dialect, layout: &Layout) -> Option<Vec<Line>> {
    let mut index = Index::default();
    index.fill(text, dialect);
    let mut lines = Vec::new();
    let mut number = layout.first_line;
    let mut is_under_blank = false;
    for row in index.rows(text) {
        let written = &text[index.extent(text, row)];
        if layout.shape.ends_at(written) && !lines.is_empty() {
            return Some(lines);
        }
        let is_blank = written.trim_ascii().is_empty();
        if !is_blank && !index.cell(text, row.first).starts_with(b"#") && !dialect.is_comment(written) {
            let look = |cell| Look::of(cell::trimmed_value(cell, dialect.quoting).as_bytes());
            lines.push(Line { number, looks: index.cells(text, row).map(look).collect(), is_under_blank });
        }
        is_under_blank = is_blank;
        number += 1 + dialect.count_lines(written) as u64;
    }
    (index.end() >= text.len()).then_some(lines)
}

/// `None` where no table starts at `start`, and otherwise whether a word over numbers proves its header. The further
/// down a table starts, and the sooner it ends, the more it must look like one.
fn starts_table(lines: &[Line], start: usize, delimiter: Delimiter) -> Option<bool> {
    let first = &lines[start];
    let width = first.looks.len();
    let rows: Vec<&Line> = lines[start + 1..].iter().take_while(|row| row.looks.len() == width).collect();
    let reaches_end = start + 1 + rows.len() == lines.len();
    let holds_numbers = |&column: &usize| {
        let looks = || rows.iter().map(|row| row.looks[column]).filter(|&look| look != Look::Missing);
        looks().next().is_some() && looks().all(|look| look == Look::Number)
    };
    let number_columns: Vec<usize> = (0..width).filter(holds_numbers).collect();
    let is_names = !first.looks.iter().any(|look| look.is_value());
    let is_proven = is_names && number_columns.iter().any(|&column| first.looks[column] == Look::Word);
    let is_table = match delimiter {
        _ if width < 2 => false,
        _ if is_proven && (reaches_end || rows.len() >= 2) => true,
        _ if !reaches_end => false,
        Delimiter::Whitespace => !number_columns.is_empty() && (start == 0 || first.is_under_blank),
        _ => start == 0 || !rows.is_empty() && (first.is_under_blank || is_names && width >= 3),
    };
    is_table.then_some(is_proven)
}
