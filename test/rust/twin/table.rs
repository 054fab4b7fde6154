//! A whole file to named and typed columns.

use super::{
    Cause, Column, Options, Refusal, Value,
    number::{type_of, value_of},
    questions::{self, Evidence, has_quoted_name},
    rows::Grid,
    split::{Cell, Quotes, Syntax, Text},
    top::find_start,
};

pub fn read(file: &[u8], options: &Options) -> Result<Vec<Column>, Refusal> {
    let file = file.strip_suffix(b"\x1A").unwrap_or(file);
    let whole = file.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(file);
    let delimiter = options.delimiter.unwrap_or(b'\t');
    let quotes = match options.quoted {
        _ if options.is_dump => Quotes::Escaped,
        Some(false) => Quotes::Literal,
        _ if options.escapes_quotes => Quotes::Backslash,
        _ => Quotes::Doubled,
    };
    let text = Text { whole, cr_ends_lines: cr_ends_lines(whole, delimiter) };
    let syntax = Syntax { delimiter, quotes, cr_ends_lines: text.cr_ends_lines, comment: options.comment.as_deref() };

    let mut grid = read_either_way(text, syntax, options)?;
    let question = questions::other_delimiter(&grid, syntax, options).or(grid.stop);
    if let Some(refusal) = question.or_else(|| questions::question(&grid, syntax, options)) {
        return Err(refusal);
    }
    let evidence = questions::evidence(&grid, options);
    while !options.keep_empty_rows && grid.rows.pop_if(|(_, row)| row.is_bare_tabs()).is_some() {}
    if let Some(line) = grid.title_line.filter(|_| grid.rows.is_empty()) {
        return Err(Refusal { cause: Cause::TitleOrTable, line });
    }
    let narrowest =
        grid.rows.iter().filter(|(_, row)| !row.is_bare_tabs()).map(|(line, row)| (row.width(), *line)).min();
    if let Some((_, line)) = narrowest.filter(|(width, _)| *width < grid.width() && !options.null_padding) {
        return Err(Refusal { cause: Cause::UnnamedColumn, line });
    }
    if options.header.is_none() && evidence == Evidence::Doubt {
        return Err(Refusal { cause: Cause::HeaderOrData, line: grid.first_line });
    }
    Ok(columns(&grid, options))
}

fn cr_ends_lines(text: &[u8], delimiter: u8) -> bool {
    let is_before_lf = |at: usize| text[at..].starts_with(b"\r\n") || text[at..].starts_with(b"\r\r\n");
    let is_before_delimiter = |at: usize| delimiter != b' ' && text.get(at + 1) == Some(&delimiter);
    let mut first_line = (0..text.len()).take_while(|&at| text[at] != b'\n');
    first_line.any(|at| text[at] == b'\r' && !is_before_lf(at) && !is_before_delimiter(at))
}

fn read_as<'a>(text: Text<'a>, syntax: Syntax<'_>, options: &Options) -> Result<Grid<'a>, Refusal> {
    let mut rest = text.whole;
    for _ in 0..options.skip.unwrap_or(0) {
        rest = &rest[syntax.line(rest).len..];
    }
    text.check_encoding(&text.whole[..text.whole.len() - rest.len()])?;
    Grid::read(text, &find_start(text, rest, syntax, options)?, syntax, options)
}

fn read_either_way<'a>(text: Text<'a>, syntax: Syntax<'_>, options: &Options) -> Result<Grid<'a>, Refusal> {
    let stop_of =
        |reading: &Result<Grid<'_>, Refusal>| reading.as_ref().map_or_else(|&stop| Some(stop), |grid| grid.stop);
    let breaks_the_table = |stop: &Refusal| [Cause::Width, Cause::BadQuote].contains(&stop.cause);
    let quoted = read_as(text, syntax, options);
    if options.quoted.is_some() || syntax.quotes != Quotes::Doubled {
        return quoted;
    }
    let Some(stop) = stop_of(&quoted) else {
        let mut grid = quoted?;
        let literal = read_as(text, syntax.literal(), &Options { null_padding: false, ..options.clone() });
        let first_separator = grid
            .header_and_rows()
            .find_map(|(line, row)| row.cells.iter().any(|cell| cell.holds_separator).then_some(line));
        let line = first_separator.filter(|_| literal.is_ok_and(|literal| literal.is_exact()));
        grid.stop = line.map(|line| Refusal { cause: Cause::TwoQuoteReadings, line });
        return Ok(grid);
    };
    if !breaks_the_table(&stop) {
        return quoted;
    }
    let literal = read_as(text, syntax.literal(), options);
    let literal_stop = stop_of(&literal);
    if literal_stop.is_some_and(|other| other.cause == Cause::Empty) {
        return literal;
    }
    let has_doubled_quote = |cell: &Cell<'_>| {
        let reread = Syntax { quotes: Quotes::Doubled, comment: None, ..syntax }.row(cell.written);
        matches!(cell.written, [b'"', .., b'"']) && reread.is_some_and(|row| row.cells[0].value.contains(&b'"'))
    };
    let looks_quoted = literal.as_ref().is_ok_and(|grid| {
        let mut rows = grid.rows.iter().filter(|(line, _)| grid.stop.is_none_or(|stop| *line < stop.line));
        has_quoted_name(grid, syntax) || rows.any(|(_, row)| row.cells.iter().any(has_doubled_quote))
    });
    let fails_sooner = literal_stop.is_some_and(|other| breaks_the_table(&other) && other.line < stop.line);
    if looks_quoted || fails_sooner { quoted } else { literal }
}

fn columns(grid: &Grid<'_>, options: &Options) -> Vec<Column> {
    let mut written = [vec![String::new(); grid.has_row_names.into()], grid.names()].concat();
    written.resize(grid.width(), String::new());

    let has_two_blanks =
        grid.header_and_rows().flat_map(|(_, row)| &row.cells).any(|cell| cell.is_quoted && cell.value.is_empty());
    let text_of = |cell: &Cell<'_>| cell.text().filter(|_| !has_two_blanks || !cell.written.is_empty());
    let typed = |(at, name): (usize, String)| {
        let cells: Vec<_> = grid.rows.iter().map(|(_, row)| row.cells.get(at).and_then(text_of)).collect();
        column(name, &cells, options)
    };
    unique(&written).into_iter().enumerate().map(typed).collect()
}

/// Types cells as the reader and the writer both should.
pub fn column(name: String, cells: &[Option<String>], options: &Options) -> Column {
    let is_kept = |cell: &&str| !is_nullstr(cell, options) && (options.keep_empty_cells || !cell.is_empty());
    let cells: Vec<Option<&str>> = cells.iter().map(|cell| cell.as_deref().filter(is_kept)).collect();
    let sql_type = type_of(cells.iter().flatten().copied());
    let values = cells.iter().map(|cell| cell.map_or(Value::Null, |cell| value_of(cell, sql_type).unwrap()));
    Column { name, sql_type, values: values.collect() }
}

pub fn is_nullstr(cell: &str, options: &Options) -> bool {
    options.nullstr.iter().any(|marker| marker == cell || marker == cell.trim_matches(super::number::PADDING))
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
