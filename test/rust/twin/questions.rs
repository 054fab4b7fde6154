//! What the reader asks about. It judges from the first 64 KiB, which here is always the whole text.

use super::{
    Cause, Options, Refusal,
    look::{Look, is_value, look, look_of_all},
    number::{PADDING, from_german, is_number},
    rows::{Grid, ends_table},
    split::{Quotes, Syntax},
    table::is_nullstr,
};

const SAMPLE_ROWS: usize = 1000;

#[derive(PartialEq)]
pub enum Evidence {
    Nothing,
    Proof,
    Doubt,
}

/// With markers and missing cells as empty.
fn column(grid: &Grid<'_>, at: usize, options: &Options) -> Vec<String> {
    let cells = grid.rows.iter().take(SAMPLE_ROWS).map(|(_, row)| row.cells.get(at).and_then(|cell| cell.text()));
    cells.map(|cell| cell.filter(|cell| !is_nullstr(cell, options)).unwrap_or_default()).collect()
}

pub fn evidence(grid: &Grid<'_>, options: &Options) -> Evidence {
    // One column of text keeps such a line as a row, but it raises the same doubt.
    let marked_header = ["\u{FEFF}".as_bytes(), grid.first.written].concat();
    let has_word = grid.names().iter().any(|name| look(name) == Look::Word);
    let mut is_doubtful =
        grid.repeated_headers > 0 || has_word && grid.rows.iter().any(|(_, row)| row.written == marked_header);
    for (at, name) in grid.names().iter().enumerate() {
        let cells = column(grid, at, options);
        match (look(name), look_of_all(&cells)) {
            _ if grid.has_row_names => return Evidence::Proof,
            (Look::Missing, _) => {}
            _ if is_nullstr(name, options) => {}
            (Look::Digits, Look::Number) => {}
            (Look::Number, Look::Digits) => is_doubtful = true,
            (name, below) if is_value(below) && name != below => return Evidence::Proof,
            (name, below) if is_value(name) && below != Look::Word => is_doubtful = true,
            _ => is_doubtful |= cells.iter().any(|cell| cell.trim_matches(PADDING) == name),
        }
    }
    if is_doubtful { Evidence::Doubt } else { Evidence::Nothing }
}

/// Any question but that of the delimiter and that of the header.
pub fn question(grid: &Grid<'_>, syntax: Syntax<'_>, options: &Options) -> Option<Refusal> {
    let columns: Vec<Vec<String>> = (0..grid.width()).map(|at| column(grid, at, options)).collect();
    let refusal = |cause, row: usize| Some(Refusal { cause, line: grid.rows[row].0 });

    let is_matrix = || {
        let never_repeats = columns[0].iter().enumerate().all(|(row, name)| !columns[0][..row].contains(name));
        never_repeats && columns[1..].iter().all(|cells| [Look::Number, Look::Missing].contains(&look_of_all(cells)))
    };
    if grid.has_extra_cell && !grid.rows.is_empty() && !has_quoted_name(grid, syntax) && !is_matrix() {
        return refusal(Cause::ExtraCell, 0);
    }

    let are_words_over_numbers = |lines: usize| {
        let numbers = || columns.iter().filter(move |cells| look_of_all(&cells[lines..]) == Look::Number);
        let is_words = |line: usize| {
            let looks: Vec<Look> =
                numbers().map(|cells| look(&cells[line])).filter(|look| *look != Look::Missing).collect();
            looks.len() >= 2 && !looks.contains(&Look::Number)
        };
        (0..lines).all(is_words)
    };
    if grid.has_header
        && options.skip_after_header.is_none()
        && (1..=3).any(|lines| lines + 3 <= columns[0].len() && are_words_over_numbers(lines))
    {
        return refusal(Cause::Units, 0);
    }

    let values =
        |cells: &'_ Vec<String>| cells.iter().filter(|cell| look(cell) != Look::Missing).cloned().collect::<Vec<_>>();
    let is_german = |cells: &&Vec<String>| {
        values(cells).iter().all(|cell| from_german(cell).is_some_and(|plain| is_number(&plain)))
    };
    let first_with = |cells: &Vec<String>, mark: char| {
        cells.iter().position(|cell| look(cell) != Look::Missing && cell.contains(mark))
    };
    columns.iter().filter(is_german).find_map(|cells| first_with(cells, ','))?;
    let mut both_ways =
        columns.iter().filter(is_german).filter(|cells| values(cells).iter().all(|cell| is_number(cell)));
    refusal(Cause::DecimalSeparator, both_ways.find_map(|cells| first_with(cells, '.'))?)
}

pub fn has_quoted_name(grid: &Grid<'_>, syntax: Syntax<'_>) -> bool {
    let mut cells = grid.first.written.split(|&byte| syntax.is_delimiter(byte));
    grid.has_header && cells.any(|cell| matches!(cell, [b'"', .., b'"']))
}

/// For a file with no tabs that is a table when split at something else.
pub fn other_delimiter(grid: &Grid<'_>, syntax: Syntax<'_>, options: &Options) -> Option<Refusal> {
    let mut text = Vec::new();
    if grid.has_header {
        text.extend(grid.first.written);
        text.extend(b"\n".repeat(grid.data_line - grid.first_line - syntax.count_lines(grid.first.written)));
    }
    text.extend(grid.below);
    let syntaxes = b",;| "
        .map(|delimiter| [Quotes::Doubled, Quotes::Literal].map(|quotes| Syntax { delimiter, quotes, ..syntax }));
    syntaxes.as_flattened().iter().filter(|_| grid.is_one_column && options.delimiter.is_none()).find_map(|&other| {
        let mut lines: Vec<(usize, bool, Vec<Look>)> = Vec::new();
        let mut rest = &text[..];
        let mut is_under_blank = false;
        while !rest.is_empty() {
            let row = other.row(rest)?;
            if !lines.is_empty() && ends_table(row.whole, syntax, options) {
                break;
            }
            let is_blank = row.written.trim_ascii().is_empty();
            if !is_blank && !row.written.starts_with(b"#") && !other.is_comment(row.whole) {
                let line = grid.first_line + other.count_lines(&text[..text.len() - rest.len()]);
                lines.push((line, is_under_blank, row.cells.iter().map(|cell| look(&cell.trimmed())).collect()));
            }
            is_under_blank = is_blank;
            rest = &rest[row.len..];
        }
        let starts: Vec<_> =
            (0..lines.len().min(21)).map(|start| (start, starts_table(&lines, start, other.delimiter))).collect();
        let proven = starts.iter().find(|(start, found)| *found == Some(true) && (*start == 0 || lines[*start].1));
        let &(start, _) = proven.or(starts.iter().find(|(_, found)| found.is_some()))?;
        Some(Refusal { cause: Cause::Delimiter, line: lines[start].0 })
    })
}

/// If so, whether its header is proven.
fn starts_table(lines: &[(usize, bool, Vec<Look>)], start: usize, delimiter: u8) -> Option<bool> {
    let (_, is_under_blank, first) = &lines[start];
    let rows: Vec<&Vec<Look>> =
        lines[start + 1..].iter().map(|line| &line.2).take_while(|row| row.len() == first.len()).collect();
    let reaches_end = start + 1 + rows.len() == lines.len();
    let holds_numbers = |at: usize| {
        rows.iter().any(|row| row[at] == Look::Number)
            && rows.iter().all(|row| [Look::Number, Look::Missing].contains(&row[at]))
    };
    let is_names = !first.iter().copied().any(is_value);
    let is_proven = is_names && (0..first.len()).any(|at| first[at] == Look::Word && holds_numbers(at));
    let is_even = match delimiter {
        b' ' => (0..first.len()).any(holds_numbers) && (start == 0 || *is_under_blank),
        _ => start == 0 || !rows.is_empty() && (*is_under_blank || is_names && first.len() >= 3),
    };
    (first.len() >= 2 && (is_proven && rows.len() >= 2 || reaches_end && (is_proven || is_even))).then_some(is_proven)
}
