//! Where the table starts, decided from the first lines of the file.
//!
//! The lines are read down to the first with two filled cells, the *model*, which shows how wide the table is:
//!
//! ```text
//! 1  Stock report          a title, as only its first cell is filled
//! 2                        blank
//! 3  ## made today         a remark
//! 4  #item → qty           one `#` and a name for each column of the model: the header
//! 5  bolt  → 4             the model
//! ```
//!
//! Without line 4, the model is itself the header. With two lines like it, or a title that could belong to the table,
//! the reader asks.

use super::{
    HeaderEvidence, Layout,
    lines::{Line, LineKind, Lines, Pause},
    look::Look,
    rows::Shape,
};
use crate::{
    infer::{Kinds, trim_spaces},
    tsv::{
        MAX_COLUMNS, MAX_LINES_ABOVE, ReadOptions,
        fault::{Fault, FaultAt},
        split::{Delimiter, Dialect},
    },
    wording::shown,
};

const MAX_TITLES: usize = 100;
/// Past this, the lines are no titles but a column of long cells.
const MAX_TITLE_BYTES: usize = 16 << 20;

/// The layout as far as the lines above the rows show it.
pub struct Top {
    pub layout: Layout,
    /// The header, or the first row where there is none.
    pub first: Line,
    /// The byte at which the rows start.
    pub data_offset: usize,
}

/// Whether a lone CR, with no tab after it, comes before the first LF. `None` until the text shows it.
pub fn cr_ends_lines(text: &[u8], is_all: bool, delimiter: Delimiter) -> Option<bool> {
    for at in memchr::memchr2_iter(b'\n', b'\r', text) {
        match text[at..] {
            [b'\n', ..] | [_, b'\n', ..] | [_, b'\r', b'\n', ..] => return Some(false),
            [_] | [_, b'\r'] => return is_all.then_some(true),
            [_, next, ..] if delimiter != Delimiter::Byte(next) => return Some(true),
            _ => {}
        }
    }
    is_all.then_some(false)
}

/// `None` where `lines` hold no table.
pub fn find(mut lines: Lines<'_>, dialect: &Dialect, options: &ReadOptions) -> Result<Option<Top>, Pause> {
    let top = read_top(&mut lines, options)?;
    let is_one_column = top.iter().all(|line| line.width == 1);
    let start = match options.skip {
        _ if is_one_column => (!top.is_empty()).then_some(0),
        Some(_) => top.iter().position(|line| line.kind != LineKind::Blank || line.width > 1),
        None => table_start(&top, &mut lines, options)?,
    };
    let Some(start) = start else { return Ok(None) };
    let title_doubt = check_titles(&top[..start], &top[start], &lines, options)?;
    lines.start_table_at(&top[start]);
    let Some(first) = lines.next()? else { return Ok(None) };
    if first.width > MAX_COLUMNS && first.filled > MAX_COLUMNS || first.width > 2 * MAX_COLUMNS {
        return Err(Fault::TooManyColumns.at(first.number).into());
    }
    let first_text = lines.content(&first);
    if first_text.contains(&0) && options.has_header() {
        let utf16 = if first_text[0] == 0 { "utf-16be" } else { "utf-16le" };
        return Err(Fault::NulInHeader { utf16 }.at(first.number).into());
    }
    let mut layout = Layout {
        shape: Shape {
            dialect: dialect.clone(),
            named: first.filled.max(options.names.len().min(first.width)).max(1),
            widest: first.width.min(MAX_COLUMNS),
            is_one_column,
            null_padding: options.null_padding,
            header: None,
            end_at: options.end_at.clone(),
        },
        header: Vec::new(),
        first_text: first_text.to_vec(),
        first_line: first.number,
        line_under_header: lines.number,
        data_line: first.number,
        remarks: 0,
        has_row_names: false,
        header_evidence: HeaderEvidence::None,
        question: None,
        title_doubt,
    };
    if !options.has_header() {
        if options.null_padding {
            layout.shape.named = layout.shape.named.max(options.names.len());
            layout.shape.widest = MAX_COLUMNS;
        }
        return Ok(Some(Top { layout, data_offset: first.bytes.start, first }));
    }
    layout.header = lines.names(&first);
    // Under names such as `0` and `1`, a line with the same cells is a row.
    let has_word = layout.header.iter().any(|name| Look::of(name.as_bytes()) == Look::Word);
    layout.shape.header = has_word.then(|| first_text.to_vec());
    pass_under_header(&mut layout, &mut lines, options)?;
    Ok(Some(Top { layout, first, data_offset: lines.offset }))
}

/// The lines down to the model, or until there are too many for titles. Of a run of blank or `#` lines with no tab,
/// which may be millions long, only the first is kept.
fn read_top(lines: &mut Lines<'_>, options: &ReadOptions) -> Result<Vec<Line>, Pause> {
    let mut top: Vec<Line> = Vec::new();
    let mut titles = 0;
    let mut title_bytes = 0;
    let end_at = options.end_at.as_ref().filter(|end| !end.is_empty());
    while let Some(line) = lines.next()? {
        // What follows the end of a table of one column says nothing about it.
        if titles > 0 && end_at.is_some_and(|end| lines.content(&line).starts_with(end.as_bytes())) {
            break;
        }
        let is_text = matches!(line.kind, LineKind::Title | LineKind::Other);
        titles += usize::from(is_text);
        title_bytes += if is_text { line.bytes.len() } else { 0 };
        let is_in_table = is_text && line.filled > 1 || options.skip.is_some() && line.width > 1;
        let is_last = is_in_table || titles > MAX_TITLES || title_bytes > MAX_TITLE_BYTES;
        if top.len() > MAX_LINES_ABOVE {
            return Err(Fault::PreambleTooLong.at(line.number).into());
        }
        if is_text || line.width > 1 || top.last().is_none_or(|last| last.kind != line.kind) {
            top.push(line);
        }
        if is_last {
            break;
        }
    }
    Ok(top)
}

/// Which of the `top` lines is the header, or the first row where there is none.
fn table_start(top: &[Line], lines: &mut Lines<'_>, options: &ReadOptions) -> Result<Option<usize>, FaultAt> {
    let first_of = |kinds: &[LineKind]| top.iter().position(|line| kinds.contains(&line.kind));
    let ends_in_table = top.last().is_some_and(|line| line.kind == LineKind::Other && line.filled > 1);
    let plain_start =
        if ends_in_table { first_of(&[LineKind::Other]) } else { first_of(&[LineKind::Title, LineKind::Other]) };
    let could_name_columns =
        |line: &Line| line.kind == LineKind::Hash && line.filled > 1 && !line.has_gap && lines.content(line)[1] != b'#';
    let model = if ends_in_table { top.last() } else { top.iter().rfind(|line| could_name_columns(line)) };
    let Some(model) = model else { return Ok(plain_start) };
    let above = &top[..plain_start.filter(|_| ends_in_table).unwrap_or(top.len())];
    if !options.has_header() {
        return Ok(above.iter().position(|line| (model.filled..=model.width).contains(&line.width)).or(plain_start));
    }
    let widest = if options.null_padding { MAX_COLUMNS } else { model.width };
    let names_every_column = |line: &Line| could_name_columns(line) && (model.filled..=widest).contains(&line.filled);
    let Some(start) = above.iter().position(names_every_column) else { return Ok(plain_start) };
    let has_rival = above[start + 1..].iter().any(names_every_column);
    let header = &top[start];
    if has_rival || lines.names(header).iter().any(|name| Kinds::of_cell(name.as_bytes()).is_number()) {
        return Err(Fault::HeaderOrComment(shown(lines.content(header))).at(header.number));
    }
    Ok(Some(start))
}

/// Refuses a title that could belong to the table, and returns the fault for one that would if no rows followed.
fn check_titles(
    above: &[Line],
    first: &Line,
    lines: &Lines<'_>,
    options: &ReadOptions,
) -> Result<Option<FaultAt>, FaultAt> {
    let titles = || above.iter().filter(|line| line.kind == LineKind::Title);
    let doubt = |title: &Line| {
        Fault::TitleOrTable { title: shown(lines.content(title)), table_line: first.number }.at(title.number)
    };
    let could_be_short_row = options.null_padding && !options.has_header();
    let could_be_header = first.width == 2 && titles().count() == 1;
    let last_blank = above.iter().rfind(|line| line.kind == LineKind::Blank).map_or(0, |line| line.number);
    let is_doubtful = |title: &&Line| title.width > 1 || could_be_header || could_be_short_row;
    match titles().filter(|title| title.number > last_blank).find(is_doubtful).map(doubt) {
        Some(fault) => Err(fault),
        None => Ok(titles().next().map(doubt)),
    }
}

/// Passes the lines that `skip_after_header` drops, then blank lines, comments and remarks.
fn pass_under_header(layout: &mut Layout, lines: &mut Lines<'_>, options: &ReadOptions) -> Result<(), Pause> {
    let shape = &layout.shape;
    let mut left_to_skip = options.skip_after_header.unwrap_or(0);
    loop {
        let line = lines.peek()?;
        let has_one_cell =
            !shape.is_one_column && !line.iter().any(|&byte| shape.dialect.delimiter == Delimiter::Byte(byte));
        let content = line.strip_suffix(b"\n").unwrap_or(line);
        if line.is_empty() || left_to_skip == 0 && shape.ends_at(content) {
            break;
        }
        let is_blank = has_one_cell && trim_spaces(content).is_empty();
        let is_remark = has_one_cell && line.starts_with(b"#") && shape.dialect.delimiter != Delimiter::Whitespace;
        if left_to_skip > 0 {
            left_to_skip -= 1;
        } else if is_remark && !shape.dialect.is_comment(line) {
            layout.remarks += 1;
        } else if !is_blank && !shape.dialect.is_comment(line) {
            break;
        }
        lines.pass(line);
    }
    layout.data_line = lines.number;
    Ok(())
}
