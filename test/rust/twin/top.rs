//! Where the table starts.

use super::{
    Cause, Options, Refusal,
    number::is_number,
    split::{Quotes, Row, Syntax, Text},
};

const MAX_TITLES: usize = 100;

pub struct Start<'a> {
    /// The text from the table's first line on.
    pub rest: &'a [u8],
    pub is_one_column: bool,
    /// The same from the first title.
    pub title: Option<&'a [u8]>,
}

#[derive(Clone, Copy, PartialEq)]
enum Look {
    Blank,
    Hash,
    Title,
    Cells,
}

struct Line<'a> {
    /// The text from here on.
    rest: &'a [u8],
    row: Row<'a>,
    look: Look,
}

pub fn find_start<'a>(
    text: Text<'a>,
    rest: &'a [u8],
    syntax: Syntax<'_>,
    options: &Options,
) -> Result<Start<'a>, Refusal> {
    let top = top_lines(text, rest, syntax, options)?;
    let is_one_column = top.iter().all(|line| line.row.width() == 1);
    let start = if is_one_column {
        (!top.is_empty()).then_some(0)
    } else if options.skip.is_some() {
        top.iter().position(|line| line.look != Look::Blank || line.row.width() > 1)
    } else {
        start_by_the_rule(text, &top, options)?
    };
    let start = start.ok_or(Refusal { cause: Cause::Empty, line: 0 })?;

    let titles = top[..start].iter().filter(|line| line.look == Look::Title).count();
    let could_be_header = titles == 1 && top[start].row.width() == 2;
    let could_be_short_row = options.header == Some(false) && options.null_padding;
    let after_blank = top[..start].iter().rposition(|line| line.look == Look::Blank).map_or(0, |blank| blank + 1);
    for line in &top[after_blank..start] {
        if line.look == Look::Title && (line.row.width() > 1 || could_be_header || could_be_short_row) {
            return Err(text.refuse_top(Cause::TitleOrTable, line.rest));
        }
    }
    let title = top[..start].iter().find(|line| line.look == Look::Title).map(|line| line.rest);
    Ok(Start { rest: top[start].rest, is_one_column, title })
}

/// The lines down to the first with two filled cells, or to one title too many.
fn top_lines<'a>(
    text: Text<'a>,
    mut rest: &'a [u8],
    syntax: Syntax<'_>,
    options: &Options,
) -> Result<Vec<Line<'a>>, Refusal> {
    let mut top = Vec::new();
    let mut titles = 0;
    while !rest.is_empty() && titles <= MAX_TITLES {
        let literal = syntax.line(rest);
        if syntax.is_comment(rest) {
            rest = &rest[literal.len..];
            continue;
        }
        let row = match syntax.row(&rest[..literal.len]) {
            Some(row) => row,
            // What is skipped may do what it likes with quotes.
            None if look(&literal, syntax) == Look::Hash => literal,
            None if look(&literal, syntax) == Look::Title && syntax.quotes != Quotes::Escaped => literal,
            None => syntax.row(rest).ok_or_else(|| text.bad_quote_in_top(rest, syntax))?,
        };
        if titles > 0
            && options.end_at.as_ref().is_some_and(|end| !end.is_empty() && row.written.starts_with(end.as_bytes()))
        {
            break;
        }
        let line = Line { rest, look: look(&row, syntax), row };
        rest = &rest[line.row.len..];
        titles += usize::from(matches!(line.look, Look::Title | Look::Cells));
        let is_in_table = is_in_table(&line) || options.skip.is_some() && line.row.width() > 1;
        top.push(line);
        if is_in_table {
            break;
        }
    }
    Ok(top)
}

fn is_in_table(line: &Line<'_>) -> bool {
    line.look == Look::Cells && line.row.filled() > 1
}

fn look(row: &Row<'_>, syntax: Syntax<'_>) -> Look {
    let text = row.written;
    let is_escaped = |at: usize| syntax.quotes == Quotes::Backslash && text[..at].ends_with(b"\\");
    let quotes = (0..text.len()).filter(|&at| text[at] == b'"' && !is_escaped(at)).count();
    let leaves_quote_open = text.starts_with(b"\"") && quotes % 2 == 1;
    let is_one_line = syntax.count_lines(text) == 0;
    if text.starts_with(b"#") {
        Look::Hash
    } else if row.is_blank() {
        Look::Blank
    } else if row.filled() == 1 && is_one_line && !leaves_quote_open {
        Look::Title
    } else {
        Look::Cells
    }
}

fn start_by_the_rule(text: Text<'_>, top: &[Line<'_>], options: &Options) -> Result<Option<usize>, Refusal> {
    let could_be_header = |line: &Line<'_>| {
        let Line { row, look, .. } = line;
        let has_gap = row.cells[..row.filled()].iter().any(|cell| cell.is_empty());
        *look == Look::Hash && !row.written.starts_with(b"##") && row.filled() > 1 && !has_gap
    };
    // The model shows how wide the table is.
    let (plain_start, above, model) = match top.last().filter(|last| is_in_table(last)) {
        Some(last) => {
            let start = top.iter().position(|line| line.look == Look::Cells).unwrap();
            (Some(start), &top[..start], Some(last))
        }
        None => {
            let start = top.iter().position(|line| matches!(line.look, Look::Title | Look::Cells));
            (start, top, top.iter().rfind(|line| could_be_header(line)))
        }
    };
    let Some(Line { row: model, .. }) = model else { return Ok(plain_start) };
    let fits = |width: usize| model.filled() <= width && width <= model.width();
    if options.header == Some(false) {
        return Ok(above.iter().position(|line| fits(line.row.width())).or(plain_start));
    }
    let names_all = |row: &Row<'_>| fits(row.filled()) || options.null_padding && row.filled() > model.width();
    let headers: Vec<usize> =
        (0..above.len()).filter(|&at| could_be_header(&top[at]) && names_all(&top[at].row)).collect();
    match headers[..] {
        [] => Ok(plain_start),
        [only] if !top[only].row.cells.iter().any(|cell| is_number(&cell.trimmed())) => Ok(Some(only)),
        [first, ..] => Err(text.refuse_top(Cause::HeaderOrComment, top[first].rest)),
    }
}
