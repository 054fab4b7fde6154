//! The advice that each fault calls for, before it is tried. All advice on the layout of a file starts here.

use super::{
    odd_rows,
    sheet::{Sheet, SheetRow, rows_from},
};
use crate::{
    advice::Advice,
    tsv::{
        ReadOptions,
        fault::Fault,
        layout::look::Look,
        split::{Delimiter, Dialect, Quoting},
        survey::Refusal,
    },
    wording::shown,
};

/// The advice for a fault that no look at the file could change.
pub fn without_trial(fault: &Fault) -> Option<Vec<Advice>> {
    match fault {
        Fault::PointOrThousands { commas_could_group, .. } => {
            let as_written = Advice::new("if the points are decimal points", "decimal_separator", ".");
            let german = Advice::new("if the points group thousands", "decimal_separator", ",").and("thousands", ".");
            let english = commas_could_group.then(|| Advice::new("if the commas do", "thousands", ","));
            Some([german, as_written].into_iter().chain(english).collect())
        }
        Fault::Misfit(_) | Fault::NotInEncoding { .. } | Fault::UnfinishedCell(_) => Some(Vec::new()),
        Fault::RowTooLong | Fault::PreambleTooLong | Fault::TooManyColumns => Some(Vec::new()),
        Fault::UnsettledQuotes => Some(both_quotings().into()),
        _ => None,
    }
}

pub fn for_fault(text: &[u8], options: &ReadOptions, refusal: &Refusal) -> Vec<Advice> {
    let line = refusal.fault.line;
    let sheet = || refusal.layout.as_ref().map(|layout| Sheet::new(text, layout));
    let first_line = refusal.layout.as_ref().map_or("this line".into(), |layout| shown(&layout.first_text));
    let is_data = || Advice::new(format!("if {first_line} is data"), "header", false);
    match &refusal.fault.fault {
        Fault::WrongWidth { .. } | Fault::LacksUnnamedColumn { .. } => {
            let Some(sheet) = sheet() else { return Vec::new() };
            let near = || sheet.rows.iter().filter(|row| (line.saturating_sub(1)..=line).contains(&row.line));
            let has_escaped_line_end = near().any(|row| row.text.ends_with(b"\\") && sheet.is_odd(row));
            let for_rows = if has_escaped_line_end { Vec::new() } else { odd_rows::advice(&sheet, options) };
            [other_dialects(text, options, near()), for_rows].concat()
        }
        Fault::NotUtf8 { .. } => {
            // Where most letters are UTF-8 already, another encoding would spoil those.
            let good = text.utf8_chunks().flat_map(|chunk| chunk.valid().chars()).filter(|c| !c.is_ascii()).count();
            let bad = text.utf8_chunks().filter(|chunk| !chunk.invalid().is_empty()).count();
            (good * 10 < bad)
                .then(|| Advice::new("if the file is Latin-1 or from Windows", "encoding", "latin1"))
                .into_iter()
                .collect()
        }
        Fault::NulInHeader { utf16 } => {
            // In UTF-16, every tab, line end and ASCII letter comes with a NUL.
            let is_utf16 = 4 * memchr::memchr_iter(0, text).count() >= text.len();
            is_utf16.then(|| Advice::new("if it is UTF-16", "encoding", *utf16)).into_iter().collect()
        }
        Fault::TextAfterQuote(_) | Fault::UnclosedQuote(_) => other_quotings(text, options),
        Fault::TwoQuoteReadings => both_quotings().into(),
        Fault::TitleOrTable { table_line, .. } => match mark_of_preamble(text, line, *table_line) {
            Some(mark) => vec![odd_rows::comment(options, &mark)],
            None => vec![
                Advice::new("if it is a title", "skip", table_line - 1),
                Advice::new("if the table starts there", "skip", line - 1),
            ],
        },
        Fault::HeaderOrComment(_) => {
            let as_data = has_rows_alike(text, options, line).then(is_data);
            let as_header = Advice::new("if this line is the header", "skip", line - 1);
            as_data.into_iter().chain([odd_rows::comment(options, "#"), as_header]).collect()
        }
        Fault::HeaderOrData(_) | Fault::HeaderComesAgain(_) => {
            vec![is_data(), Advice::new(format!("if {first_line} is names"), "header", true)]
        }
        Fault::ExtraCell => {
            let Some(sheet) = sheet() else { return Vec::new() };
            [other_dialects(text, options, sheet.rows.iter().take(1)), odd_rows::one_name_short(&sheet, options)]
                .concat()
        }
        Fault::WordsOverNumbers { last_line, lines_after_header, .. } => {
            let units = Advice::new("if the names are above it", "skip_after_header", *lines_after_header);
            let names = Advice::new(format!("if the names are on line {last_line}"), "skip", last_line - 1);
            // Names of groups stand once for several columns.
            let has_gaps = refusal.layout.as_ref().is_some_and(|layout| layout.header.iter().any(String::is_empty));
            if has_gaps { vec![names, units] } else { vec![units, names] }
        }
        Fault::OtherDelimiter { delimiter, skip } => {
            let mut table = Advice::new("if they are a table", "delim", delimiter.name());
            table.options.extend(skip.map(|lines| ("skip", lines.into())));
            vec![table, Advice::new("if they are one column", "delim", Delimiter::TAB.name())]
        }
        _ => Vec::new(),
    }
}

fn both_quotings() -> [Advice; 2] {
    [Advice::new("if cells are quoted", "quote", "\""), Advice::new("if they are not", "quote", "")]
}

fn other_quotings(text: &[u8], options: &ReadOptions) -> Vec<Advice> {
    let has_escaped_quote =
        options.quoting != Some(Quoting::Backslash) && memchr::memmem::find(text, b"\\\"").is_some();
    let backslash = has_escaped_quote.then(|| Advice::new("if a quote in a cell is written \\\"", "escape", "\\"));
    let literal = Advice::new("if quotes are plain characters", "quote", "");
    let literal = match options.quoting {
        Some(Quoting::Literal) => None,
        Some(Quoting::Backslash) => Some(literal.and("escape", "")),
        _ => Some(literal),
    };
    backslash.into_iter().chain(literal).collect()
}

/// For a row that may have the wrong width only because its separators are misread.
fn other_dialects<'a>(
    text: &[u8],
    options: &ReadOptions,
    mut near: impl Iterator<Item = &'a SheetRow<'a>> + Clone,
) -> Vec<Advice> {
    let escapes_separator = near.clone().any(|row| row.cells.iter().any(|cell| cell.ends_with('\\')));
    // `backslash_escapes` is refused beside the options that say that cells are quoted.
    let dump = (escapes_separator && matches!(options.quoting, None | Some(Quoting::Literal)))
        .then(|| Advice::new("if this is a database's dump", "backslash_escapes", true));
    let quotings = if near.any(|row| row.has_quoted_separator) { other_quotings(text, options) } else { Vec::new() };
    dump.into_iter().chain(quotings).collect()
}

/// The character, such as `!` in GAF, that starts every line from `line` down to the table, and no row of the table.
fn mark_of_preamble(text: &[u8], line: u64, table_line: u64) -> Option<String> {
    let rows = rows_from(text, &Dialect::plain(Delimiter::TAB), line);
    let (above, table) = rows.split_at(rows.partition_point(|row| row.line < table_line));
    let mark = above.first()?.mark();
    let is_shared = above.len() > 1 && above.iter().all(|row| row.mark() == mark || row.is_blank());
    mark.filter(|_| is_shared && table.iter().all(|row| row.mark() != mark)).map(String::from)
}

/// Whether the first few lines from `line` on could all be rows: no column has both words and values.
fn has_rows_alike(text: &[u8], options: &ReadOptions, line: u64) -> bool {
    let rows = rows_from(text, &Dialect::plain(options.delimiter.unwrap_or(Delimiter::TAB)), line);
    let Some(first) = rows.first() else { return false };
    (0..first.cells.len()).all(|column| {
        let looks =
            || rows.iter().filter(|row| row.cells.len() == first.cells.len()).take(20).map(|row| row.look(column));
        !looks().any(|look| look == Look::Word) || !looks().any(Look::is_value)
    })
}
