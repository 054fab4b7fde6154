//! The vector scanner against the twin's.

use tsv_strict::tsv::split::{Dialect, Index, Quoting};

use crate::{
    harness,
    twin::split::{Quotes, Row, Syntax},
};

/// `choice` picks the dialect.
pub fn check(choice: u8, text: &[u8]) {
    let choice = usize::from(choice);
    let (quoting, quotes) = [
        (Quoting::Doubled, Quotes::Doubled),
        (Quoting::Backslash, Quotes::Backslash),
        (Quoting::Escaped, Quotes::Escaped),
        (Quoting::Literal, Quotes::Literal),
    ][choice & 3];
    let delimiter = if choice >> 6 == 3 && quoting != Quoting::Escaped { b' ' } else { b"\t,"[choice >> 2 & 1] };
    let cr_ends_lines = choice & 8 != 0;
    let comment = [None, None, Some("#"), Some("\"#")][choice >> 4 & 3];
    let dialect = Dialect {
        delimiter: harness::delimiter(delimiter),
        quoting,
        cr_ends_lines,
        comments: comment.map(String::from).into_iter().collect(),
    };
    let syntax = Syntax { delimiter, quotes, cr_ends_lines, comment };
    let case = format!("{syntax:?} on {}", text.escape_ascii());

    let (mut rows, mut ends) = (Vec::<Row<'_>>::new(), vec![0]);
    while let Some(rest @ [_, ..]) = text.get(ends[rows.len()]..)
        && let Some(row) = syntax.row(rest)
    {
        ends.push(ends[rows.len()] + row.len);
        rows.push(row);
    }
    let is_well_formed = ends[rows.len()] == text.len();

    let mut index = Index::default();
    index.fill(text, &dialect);
    let found: Vec<Vec<&[u8]>> = index.rows(text).map(|row| index.cells(text, row).collect()).collect();
    let wanted: Vec<Vec<&[u8]>> = rows.iter().map(|row| row.cells.iter().map(|cell| cell.written).collect()).collect();
    assert_eq!(found, wanted, "{case}");
    assert_eq!(index.quotes.malformed.is_none() && !index.quotes.is_open, is_well_formed, "{case}");

    let lines = syntax.count_lines(text);
    assert_eq!(dialect.count_lines(text), lines, "{case}");
    if is_well_formed {
        let quoted = || rows.iter().flat_map(|row| &row.cells).filter(|cell| cell.is_quoted);
        assert_eq!(index.lines, lines, "{case}");
        assert_eq!(index.quotes.any, quoted().next().is_some(), "{case}");
        assert_eq!(
            index.quotes.any_escaped,
            quoted().any(|cell| cell.value.contains(&b'"')) || quoting == Quoting::Escaped && text.contains(&b'\\'),
            "{case}"
        );
        assert_eq!(index.quotes.separator.is_some(), quoted().any(|cell| cell.holds_separator), "{case}");
        // However much of the text has come, a block must end where a row does.
        for len in (0..text.len()).rev().step_by(1 + text.len() / 16) {
            // The last two CRs may yet turn out to start one line end.
            let last_crs = text[..len].iter().rev().take(2).take_while(|&&byte| byte == b'\r').count();
            let is_settled = |end: &usize| (1..=len - last_crs).contains(end);
            let mut settled = ends.iter().copied().filter(is_settled);
            assert_eq!(dialect.first_row_end(&text[..len]), settled.clone().next(), "{len} bytes of {case}");
            assert_eq!(dialect.last_row_end(&text[..len]), settled.next_back(), "{len} bytes of {case}");
        }
    }
}
