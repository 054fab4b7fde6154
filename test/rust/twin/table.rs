//! A whole file to named and typed columns.

use super::{
    Column, Options, Refusal, Value,
    number::{type_of, value_of},
    rows::Grid,
    split::{Cell, Quotes, Syntax},
    top::{Start, find_start},
};

const MARKERS: &str = r"NA . - -- n/a NULL #N/A \N NaN Inf -Inf None ? <NA> ND N.A.";

pub fn read(file: &[u8], options: &Options) -> Result<Vec<Column>, Refusal> {
    let text = str::from_utf8(file).map_err(|_| Refusal::Other("not UTF-8"))?;
    let text = text.strip_suffix('\x1A').unwrap_or(text);
    let whole = text.strip_prefix('\u{FEFF}').unwrap_or(text).as_bytes();
    let (text, syntax) = open(whole, options);
    let (start, mut grid) = read_either_way(text, syntax, options)?;
    let above = &whole[..whole.len() - text.len() + start.offset];
    let lines_above = (0..above.len()).filter(|&at| syntax.line_end(&above[at..]) == Some(1)).count();
    if start.is_one_column && options.delimiter.is_none() && has_other_delimiter(whole, lines_above, &grid, options) {
        return Err(Refusal::Other("another delimiter"));
    }
    while !options.keep_empty_rows && grid.rows.pop_if(|row| row.is_bare_tabs()).is_some() {}
    if start.is_under_title && grid.rows.is_empty() {
        return Err(Refusal::Other("title or table"));
    }
    if !options.null_padding && grid.rows.iter().any(|row| !row.is_bare_tabs() && row.width() < grid.width()) {
        return Err(Refusal::Other("a short row"));
    }
    columns(&grid, options)
}

/// The text after the lines that `skip` drops, and how to split it.
fn open<'a, 'b>(mut text: &'a [u8], options: &'b Options) -> (&'a [u8], Syntax<'b>) {
    let delimiter = options.delimiter.unwrap_or(b'\t');
    let quotes = match (options.quoted, options.backslash_escapes) {
        (Some(false), _) => Quotes::Literal,
        (_, true) => Quotes::Backslash,
        (_, false) => Quotes::Doubled,
    };
    let cr_ends_lines = cr_ends_lines(text, delimiter);
    let syntax = Syntax { delimiter, quotes, cr_ends_lines, comment: options.comment.as_deref() };
    for _ in 0..options.skip.unwrap_or(0) {
        text = &text[syntax.line(text).len..];
    }
    (text, syntax)
}

fn cr_ends_lines(text: &[u8], delimiter: u8) -> bool {
    let is_lone_cr = |at: usize| text[at] == b'\r' && ![Some(&b'\n'), Some(&delimiter)].contains(&text.get(at + 1));
    (0..text.len()).take_while(|&at| text[at] != b'\n').any(is_lone_cr)
}

fn read_as<'a>(text: &'a [u8], syntax: Syntax<'_>, options: &Options) -> Result<(Start, Grid<'a>), Refusal> {
    let start = find_start(text, syntax, options)?;
    let grid = Grid::read(text, &start, syntax, options)?;
    Ok((start, grid))
}

fn read_either_way<'a>(text: &'a [u8], syntax: Syntax<'_>, options: &Options) -> Result<(Start, Grid<'a>), Refusal> {
    match read_as(text, syntax, options) {
        chosen if options.quoted.is_some() => chosen,
        Ok((start, grid)) => {
            let readings_part = grid.header_and_rows().flat_map(|row| &row.cells).any(|cell| cell.holds_separator);
            let literal = read_as(text, syntax.literal(), &Options { null_padding: false, ..options.clone() });
            if readings_part && literal.is_ok_and(|(_, literal)| literal.is_exact()) {
                return Err(Refusal::Other("two readings of the quotes"));
            }
            Ok((start, grid))
        }
        Err(Refusal::NoTable) => {
            let (start, grid) = read_as(text, syntax.literal(), options)?;
            let is_in_quotes = |cell: &Cell<'_>| matches!(cell.written, [b'"', .., b'"']);
            let has_doubled_quote = |cell: &Cell<'_>| {
                let reread = Syntax { quotes: Quotes::Doubled, comment: None, ..syntax }.row(cell.written);
                is_in_quotes(cell) && reread.is_some_and(|row| row.cells[0].value.contains(&b'"'))
            };
            if grid.has_header && grid.first.cells.iter().any(is_in_quotes)
                || grid.rows.iter().flat_map(|row| &row.cells).any(has_doubled_quote)
            {
                return Err(Refusal::Other("broken quotes"));
            }
            Ok((start, grid))
        }
        refused => refused,
    }
}

fn has_other_delimiter(whole: &[u8], lines_above: usize, grid: &Grid<'_>, options: &Options) -> bool {
    let is_under_remarks = grid.first.written.starts_with(b"#") && options.skip.is_none();
    let skip = (!is_under_remarks).then_some(lines_above);
    b",;|".iter().filter(|delimiter| is_under_remarks || grid.first.written.contains(delimiter)).any(|&delimiter| {
        let (header, delimiter, comment) = (Some(true), Some(delimiter), options.comment.clone());
        let options = Options { header, delimiter, comment, skip, ..Options::default() };
        let (text, syntax) = open(whole, &options);
        [syntax.literal(), syntax].into_iter().any(|syntax| {
            read_as(text, syntax, &options).is_ok_and(|(_, other)| other.is_exact() && other.first.width() > 1)
        })
    })
}

fn columns(grid: &Grid<'_>, options: &Options) -> Result<Vec<Column>, Refusal> {
    let mut written = vec![String::new(); grid.has_row_names.into()];
    if grid.has_header {
        written.extend(grid.first.cells.iter().map(|cell| cell.text().trim_matches(super::number::PADDING).to_owned()));
    }
    written.resize(grid.width(), String::new());

    let has_two_blanks =
        grid.header_and_rows().flat_map(|row| &row.cells).any(|cell| cell.is_quoted && cell.is_empty());
    let text_of = |cell: &Cell<'_>| (!has_two_blanks || !cell.written.is_empty()).then(|| cell.text());
    let mut columns = Vec::new();
    for (at, name) in unique(&written).into_iter().enumerate() {
        let cells: Vec<_> = grid.rows.iter().map(|row| row.cells.get(at).and_then(text_of)).collect();
        columns.push(column(name, &cells, options));
    }
    if options.header.is_none() && !grid.has_row_names && could_be_data(&written, &columns, options) {
        return Err(Refusal::Other("header or data"));
    }
    Ok(columns)
}

/// Types cells as the reader and the writer both should.
pub fn column(name: String, cells: &[Option<String>], options: &Options) -> Column {
    let is_kept = |cell: &&str| !is_nullstr(cell, options) && (options.keep_empty_cells || !cell.is_empty());
    let cells: Vec<Option<&str>> = cells.iter().map(|cell| cell.as_deref().filter(is_kept)).collect();
    let sql_type = type_of(cells.iter().flatten().copied());
    let values = cells.iter().map(|cell| cell.map_or(Value::Null, |cell| value_of(cell, sql_type).unwrap()));
    Column { name, sql_type, values: values.collect() }
}

fn is_nullstr(cell: &str, options: &Options) -> bool {
    options.nullstr.iter().any(|marker| marker == cell || marker == cell.trim_matches(super::number::PADDING))
}

fn could_be_data(names: &[String], columns: &[Column], options: &Options) -> bool {
    if columns[0].values.is_empty() {
        return names.iter().any(|name| type_of([name.as_str()]) != "VARCHAR");
    }
    let is_marker = |name: &str| MARKERS.split(' ').any(|marker| marker.eq_ignore_ascii_case(name));
    let is_own_kind = |name: &str, column: &Column| match type_of([name]) {
        "VARCHAR" => false,
        kind => (kind == "BOOLEAN") == (column.sql_type == "BOOLEAN"),
    };
    let fits: Vec<bool> = (names.iter().zip(columns))
        .filter(|(name, column)| column.sql_type != "VARCHAR" && !name.is_empty())
        .filter(|(name, _)| !is_marker(name) && !is_nullstr(name, options))
        .map(|(name, column)| is_own_kind(name, column))
        .collect();
    fits.contains(&true) && !fits.contains(&false)
}

fn unique(written: &[String]) -> Vec<String> {
    let has = |names: &[String], name: &str| names.iter().any(|other| other.to_lowercase() == name.to_lowercase());
    let mut names = Vec::new();
    for (at, name) in written.iter().enumerate() {
        if !name.is_empty() && !has(&written[..at], name) {
            names.push(name.clone());
            continue;
        }
        let base = if name.is_empty() { format!("column{at}") } else { name.clone() };
        let mut choices = [base.clone()].into_iter().chain((1..).map(|number| format!("{base}_{number}")));
        names.push(choices.find(|choice| !has(written, choice) && !has(&names, choice)).unwrap());
    }
    names
}
