//! Advice for rows of the wrong width, by what they seem to be.
//!
//! | The odd row is | Advice |
//! |---|---|
//! | A row that lacks its last cells, as all the odd ones are | `null_padding` |
//! | A remark, marked by its first character | `comment` |
//! | The start of a footer | `end_at` |
//! | Above or part of another table | `end_at` for this one, `skip` for that |
//! | Part of a row with a line end in a cell, or a row with a cell too many or too few | None, as any would lose or shift a value |

use super::sheet::{Sheet, SheetRow};
use crate::{
    advice::Advice,
    tsv::{
        ReadOptions,
        layout::{HeaderEvidence, look::Look},
        split::Delimiter,
    },
    value::Value,
    wording::shown,
};

const MAX_END_BYTES: usize = 40;
/// More would make the advice too long to read.
const MAX_NAMES: usize = 40;
/// So many rows are a table, and no longer details above one.
const TABLE_ROWS: usize = 20;

pub fn advice(sheet: &Sheet<'_>, options: &ReadOptions) -> Vec<Advice> {
    let is_sound =
        |at: usize| sheet.is_like_row(&sheet.rows[at]) && !sheet.is_part_of_broken_row(at) && !starts_table(sheet, at);
    // With no odd row, the fault is a row that lacks only a column with no name.
    let odd = || (0..sheet.rows.len()).filter(|&at| sheet.is_odd(&sheet.rows[at]));
    let header_mark = header_mark(sheet);
    match odd().find(|&at| !is_sound(at)).or(odd().next().filter(|_| header_mark.is_some())) {
        None => ragged(sheet, options),
        Some(culprit) => {
            let culprit = start_of_footer(sheet, culprit).unwrap_or(culprit);
            let next_table = (culprit..sheet.rows.len()).find(|&at| starts_table(sheet, at));
            let prefix = header_mark.or_else(|| remark_prefix(sheet, culprit));
            let skip = next_table.map(|at| skip_to(&sheet.rows[at]));
            [prefix.map(|prefix| comment(options, &prefix)), end_at(sheet, culprit, next_table), skip]
                .into_iter()
                .flatten()
                .collect()
        }
    }
}

/// Lines of one cell between a blank line and the row at `at` belong with that row, even if they start like the table's.
fn start_of_footer(sheet: &Sheet<'_>, at: usize) -> Option<usize> {
    let above = sheet.rows[..at].iter().rposition(|row| row.filled() != 1 || !sheet.is_odd(row))?;
    sheet.rows[above].is_blank().then_some(above + 1)
}

pub fn comment(options: &ReadOptions, prefix: &str) -> Advice {
    let all = options.comments.iter().map(String::as_str).chain([prefix]);
    let value = if options.comments.is_empty() { prefix.into() } else { Value::list(all) };
    Advice::new("if such lines are comments", "comment", value)
}

fn extra_cell() -> [Advice; 2] {
    [
        Advice::new("if each row starts with its name", "row_names", true),
        Advice::new("if it ends with a cell that has none", "row_names", false),
    ]
}

/// For rows that have one cell more than the header. The first of them may be the real header, or there may be none.
pub fn one_name_short(sheet: &Sheet<'_>, options: &ReadOptions) -> Vec<Advice> {
    if options.header.is_none() && sheet.has_header_like_row() {
        return vec![no_header_and_any_width()];
    }
    let first = sheet.rows.iter().position(|row| !row.is_blank()).filter(|&first| names_values(sheet, first));
    first.map(|first| skip_to(&sheet.rows[first])).into_iter().chain(extra_cell()).collect()
}

fn no_header_and_any_width() -> Advice {
    Advice::new("if there is no header, and rows differ in width", "header", false).and("null_padding", true)
}

fn skip_to(header: &SheetRow<'_>) -> Advice {
    Advice::new(format!("for the table that starts with {}", shown(header.text)), "skip", header.line - 1)
}

/// For odd rows that differ from the others only in their number of cells.
fn ragged(sheet: &Sheet<'_>, options: &ReadOptions) -> Vec<Advice> {
    let long_rows = sheet.filled_rows().filter(|row| sheet.is_long(row)).count();
    let header = &sheet.layout.header;
    let evidence = &sheet.layout.header_evidence;
    if long_rows == 0 {
        vec![Advice::new("to fill short rows with NULL", "null_padding", true)]
    } else if !header.is_empty() && sheet.filled_rows().all(|row| row.cells.len() == header.len() + 1) {
        extra_cell().into()
    } else if long_rows * 10 < sheet.filled_rows().count() {
        // A few long rows more likely have a tab inside a cell.
        Vec::new()
    } else if header.is_empty() {
        vec![Advice::new("if rows differ in width", "null_padding", true)]
    } else if options.header.is_none() && (sheet.has_header_like_row() || matches!(evidence, HeaderEvidence::Doubt(_)))
    {
        vec![no_header_and_any_width()]
    } else if header.len() <= MAX_NAMES {
        let names = options.names.iter().chain(header.iter().skip(options.names.len())).map(String::as_str);
        let below_header = Advice::new("if the first line names only some columns", "skip", sheet.layout.data_line - 1)
            .and("header", false)
            .and("names", Value::list(names))
            .and("null_padding", true);
        let may_be_row =
            options.header.is_none() && matches!(evidence, HeaderEvidence::None) && sheet.header_starts_like_row();
        may_be_row.then(no_header_and_any_width).into_iter().chain([below_header]).collect()
    } else {
        Vec::new()
    }
}

/// The mark of the first line, where that is itself a remark or a record of another kind, as `@SQ` is in SAM.
fn header_mark(sheet: &Sheet<'_>) -> Option<String> {
    let mark = char::from(*sheet.layout.first_text.first()?);
    let marked_lines = usize::from(!sheet.layout.header.is_empty())
        + sheet.filled_rows().take_while(|row| row.mark() == Some(mark)).count();
    let mut unmarked = sheet.filled_rows().skip_while(|row| row.mark() == Some(mark));
    let first = unmarked.next().filter(|_| mark.is_ascii_punctuation() && !"\"-+.".contains(mark))?;
    let is_header = marked_lines < 2 && unmarked.clone().chain([first]).any(|row| sheet.has_table_width(row));
    let loses_row = unmarked.any(|row| row.mark() == Some(mark) && row.cells.len() == first.cells.len());
    // Rows that start with the mark, like colours under `#name`, are the table itself.
    let is_table = first.filled() > 1
        && (!sheet.has_table_width(first) || sheet.filled_rows().any(|row| row.line < first.line && sheet.is_odd(row)));
    (is_table && !is_header && !loses_row).then(|| mark.into())
}

/// The shortest start of the row at `at` that no row of the table has.
fn remark_prefix(sheet: &Sheet<'_>, at: usize) -> Option<String> {
    let row = &sheet.rows[at];
    // In a dump, a backslash also starts a row whose first cell is NULL.
    row.mark().filter(|&mark| mark != '\\')?;
    let signs = row.text.iter().take_while(|byte| byte.is_ascii_punctuation()).count();
    let longest = signs + usize::from(row.text.get(signs) == Some(&b' '));
    // Split at spaces, a remark may have the table's width by chance.
    let is_prose = |row: &SheetRow<'_>| {
        sheet.layout.shape.dialect.delimiter == Delimiter::Whitespace && sheet.contradicts_every_column(row)
    };
    let table_lines =
        || sheet.filled_rows().filter(|row| sheet.has_table_width(row) && !is_prose(row) || sheet.is_like_row(row));
    let is_free = |prefix: &&[u8]| {
        !sheet.layout.first_text.starts_with(prefix) && !table_lines().any(|row| row.text.starts_with(prefix))
    };
    let joins_two_tables = (at..sheet.rows.len()).any(|at| starts_table(sheet, at));
    let prefix = (1..=longest).map(|len| &row.text[..len]).find(is_free).filter(|_| !joins_two_tables)?;
    Some(String::from_utf8_lossy(prefix).into_owned())
}

/// Whether the row at `at` is all words, over a row of its width that has a value.
fn names_values(sheet: &Sheet<'_>, at: usize) -> bool {
    let row = &sheet.rows[at];
    let is_under_word = |next: &SheetRow<'_>, column| row.look(column) == Look::Word && next.look(column).is_value();
    let mut below = sheet.rows[at + 1..].iter().take(3).take_while(|next| next.is_as_wide_as(row));
    row.is_all_words() && below.any(|next| (0..row.cells.len()).any(|column| is_under_word(next, column)))
}

/// Whether the row at `at` is the header of another table.
fn starts_table(sheet: &Sheet<'_>, at: usize) -> bool {
    let row = &sheet.rows[at];
    if !row.is_all_words() {
        return false;
    }
    let run = sheet.rows[at..].iter().take_while(|other| other.is_as_wide_as(row)).count();
    let ends_cleanly = sheet.rows.get(at + run).is_none_or(|after| after.filled() <= 1 || after.mark().is_some());
    let above = at.checked_sub(1).map(|above| &sheet.rows[above]);
    let is_set_apart = above.is_some_and(|above| above.filled() <= 1 || above.mark().is_some());
    let is_first_of_its_width = above.is_none_or(|above| !above.is_as_wide_as(row)) || is_set_apart;
    let is_another = match sheet.has_table_width(row) {
        true => is_set_apart && sheet.contradicts_every_column(row),
        false => {
            names_values(sheet, at)
                || is_set_apart && !sheet.is_like_row(row)
                || sheet.is_long(row) && !sheet.has_typed_column()
        }
    };
    run > 1 && ends_cleanly && is_first_of_its_width && is_another
}

/// Advice to end the table above `culprit`, if no line from there to `next_table`, or to the end, could be its row.
fn end_at(sheet: &Sheet<'_>, culprit: usize, next_table: Option<usize>) -> Option<Advice> {
    let last_row = sheet.rows[..culprit].iter().rposition(|row| !row.is_blank())?;
    let is_table = next_table.is_none() || sheet.has_typed_column() || culprit >= TABLE_ROWS;
    let is_under_blank = last_row + 1 < culprit;
    let is_no_row = |at: usize| match &sheet.rows[at] {
        row if row.is_blank() => true,
        row if sheet.has_table_width(row) && row.filled() > 1 => false,
        row if row.mark().is_some() || row.is_total() => true,
        row if row.filled() == 1 => {
            !sheet.has_lost_its_tabs(row) && (at > culprit || is_under_blank || !sheet.starts_like_row(row))
        }
        row => is_under_blank && !sheet.starts_like_row(row) && !sheet.is_part_of_broken_row(at),
    };
    if !is_table || !(culprit..next_table.unwrap_or(sheet.rows.len())).all(is_no_row) {
        return None;
    }
    let text = if is_under_blank && !sheet.rows[..last_row].iter().any(SheetRow::is_blank) {
        ""
    } else {
        let row = sheet.rows[culprit].text;
        let start = row.split(|byte| b"\t\r\n".contains(byte)).next()?;
        let start = start[..start.len().min(MAX_END_BYTES)].utf8_chunks().next()?.valid();
        let ends_sooner = sheet.rows[..culprit].iter().any(|row| row.text.starts_with(start.as_bytes()));
        Some(start).filter(|start| !start.is_empty() && !ends_sooner)?
    };
    Some(Advice::new("if the table ends above it", "end_at", text))
}
