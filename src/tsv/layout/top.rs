//! Where the table starts and what its rows should look like, decided from the top of the file.

use crate::tsv::{
    MAX_COLUMNS, MAX_LINES_ABOVE, ReadOptions,
    layout::fault::{Fault, Stop},
    layout::lines::{Line, LineKind, Lines, Pause},
    layout::rows::Shape,
    split::Dialect,
};
use crate::{infer::Kinds, wording::shown};

const MAX_TITLES: usize = 100;
/// More than this is a column of long cells, of which the top of a file could not hold so many.
const MAX_TITLE_BYTES: usize = 16 << 20;

pub struct Layout {
    pub shape: Shape,
    /// The header's cells; none with `header := false`.
    pub header: Vec<String>,
    /// The line of the header, or of the first row where there is none.
    pub first_line: u64,
    /// That line as it is written.
    pub first_text: Vec<u8>,
    /// As in [`Line`], for that line.
    pub has_quoted_separator: bool,
    pub has_quoted_empty: bool,
    /// Where the rows start.
    pub data_offset: usize,
    pub data_line: u64,
    /// Lines that start with `#`, skipped right under the header.
    pub remarks: usize,
    /// What is wrong with the title above the header, should the table turn out to have no rows.
    pub title_doubt: Option<(u64, Fault)>,
}

impl Layout {
    /// The header's cells with their quotes, split at every delimiter.
    pub fn literal_header(&self) -> impl Iterator<Item = &[u8]> {
        let cells = self.first_text.split(|&byte| byte == self.shape.dialect.delimiter);
        cells.filter(|_| !self.header.is_empty())
    }
}

/// Whether a lone CR, with no tab after it, comes before the first LF. `None` until the text shows it.
pub fn cr_ends_lines(text: &[u8], is_all: bool, delimiter: u8) -> Option<bool> {
    for at in memchr::memchr2_iter(b'\n', b'\r', text) {
        match (text[at], text.get(at + 1)) {
            (b'\n', _) | (_, Some(b'\n')) => return Some(false),
            (_, None) => return is_all.then_some(true),
            (_, Some(&next)) if next != delimiter => return Some(true),
            _ => {}
        }
    }
    is_all.then_some(false)
}

/// `None` where `lines` hold no table.
pub fn find(mut lines: Lines<'_>, dialect: &Dialect, options: &ReadOptions) -> Result<Option<Layout>, Pause> {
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
    let Some(first) = &lines.next()? else { return Ok(None) };
    if first.width > MAX_COLUMNS && first.filled > MAX_COLUMNS || first.width > 2 * MAX_COLUMNS {
        return Err(Fault::TooManyColumns.at(first.number).into());
    }
    if lines.content(first).contains(&0) && options.has_header() {
        let encoding = if lines.content(first)[0] == 0 { "utf-16be" } else { "utf-16le" };
        return Err(Fault::NulInHeader(encoding).at(first.number).into());
    }
    let named = first.filled.max(options.names.len().min(first.width)).max(1);
    let mut layout = Layout {
        shape: Shape {
            dialect: dialect.clone(),
            named,
            widest: first.width.min(MAX_COLUMNS),
            has_row_names: false,
            is_one_column,
            null_padding: options.null_padding,
        },
        header: Vec::new(),
        first_line: first.number,
        first_text: lines.content(first).to_vec(),
        has_quoted_separator: first.has_quoted_separator,
        has_quoted_empty: first.has_quoted_empty,
        data_offset: first.bytes.start,
        data_line: first.number,
        remarks: 0,
        title_doubt,
    };
    if options.has_header() {
        layout.header = lines.names(first);
        look_under_header(&mut layout, &mut lines)?;
    } else if options.null_padding {
        layout.shape.named = named.max(options.names.len());
        layout.shape.widest = MAX_COLUMNS;
    }
    Ok(Some(layout))
}

/// The lines down to the first that must belong to a table of several columns, or to one title too many.
/// Blank and `#` lines with no tab, of which there may be millions, stand here once for each run.
fn read_top(lines: &mut Lines<'_>, options: &ReadOptions) -> Result<Vec<Line>, Pause> {
    let mut top: Vec<Line> = Vec::new();
    let (mut titles, mut title_bytes) = (0, 0);
    while let Some(line) = lines.next()? {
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
fn table_start(top: &[Line], lines: &mut Lines<'_>, options: &ReadOptions) -> Result<Option<usize>, Stop> {
    let first_of = |kinds: &[LineKind]| top.iter().position(|line| kinds.contains(&line.kind));
    let ends_in_table = top.last().is_some_and(|line| line.kind == LineKind::Other && line.filled > 1);
    let plain_start =
        if ends_in_table { first_of(&[LineKind::Other]) } else { first_of(&[LineKind::Title, LineKind::Other]) };
    let could_name_columns =
        |line: &Line| line.kind == LineKind::Hash && line.filled > 1 && !line.has_gap && lines.content(line)[1] != b'#';
    let Some(model) = (if ends_in_table { top.last() } else { top.iter().rfind(|line| could_name_columns(line)) })
    else {
        return Ok(plain_start);
    };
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
        let (row, before) = (shown(lines.content(header)), header.number - 1);
        return Err(Fault::HeaderOrComment { row, before }.at(header.number));
    }
    Ok(Some(start))
}

/// Refuses a title that could belong to the table, and returns the fault for one that would if no rows followed.
fn check_titles(
    above: &[Line],
    first: &Line,
    lines: &Lines<'_>,
    options: &ReadOptions,
) -> Result<Option<(u64, Fault)>, Stop> {
    let titles = || above.iter().filter(|line| line.kind == LineKind::Title);
    let doubt = |title: &Line| {
        let (past, before) = (first.number - 1, title.number - 1);
        (title.number, Fault::TitleOrTable { title: shown(lines.content(title)), past, before })
    };
    let could_be_short_row = options.null_padding && !options.has_header();
    let could_be_header = first.width == 2 && titles().count() == 1;
    let last_blank = above.iter().rfind(|line| line.kind == LineKind::Blank).map_or(0, |line| line.number);
    let is_doubtful = |title: &&Line| title.width > 1 || could_be_header || could_be_short_row;
    match titles().filter(|title| title.number > last_blank).find(is_doubtful).map(doubt) {
        Some((line, fault)) => Err(fault.at(line)),
        None => Ok(titles().next().map(doubt)),
    }
}

/// Passes the remarks under the header, and sees from the first row whether the rows have names.
fn look_under_header(layout: &mut Layout, lines: &mut Lines<'_>) -> Result<(), Pause> {
    let mut is_under_header = !layout.shape.is_one_column;
    (layout.data_offset, layout.data_line) = (lines.offset, lines.number);
    while !layout.shape.is_one_column {
        // A bad quote in a row is for the pass over the rows to report.
        let line = match lines.next() {
            Ok(Some(line)) => line,
            Ok(None) | Err(Pause::Stop(_)) => break,
            Err(pause) => return Err(pause),
        };
        is_under_header &= line.width == 1 && matches!(line.kind, LineKind::Blank | LineKind::Hash);
        if is_under_header {
            layout.remarks += usize::from(line.kind == LineKind::Hash);
            (layout.data_offset, layout.data_line) = (lines.offset, lines.number);
        } else if line.kind != LineKind::Blank {
            let shape = &mut layout.shape;
            if line.filled == line.width && line.width == layout.header.len() + 1 && line.width <= MAX_COLUMNS {
                (shape.has_row_names, shape.named, shape.widest) = (true, line.width, line.width);
            }
            break;
        }
    }
    Ok(())
}

/// Where the row on `bad_line` has the wrong width because all above it is a preamble: the `skip` that passes that.
pub fn skip_past_preamble(mut lines: Lines<'_>, bad_line: u64) -> Option<u64> {
    let mut header: Option<Line> = None;
    let mut rows = 0;
    while let Ok(Some(line)) = lines.next() {
        if line.kind == LineKind::Blank {
            continue;
        }
        rows += 1;
        if header.as_ref().is_none_or(|header| header.width != line.width) {
            (header, rows) = (Some(line), 0);
        }
        if rows > 2 * MAX_TITLES {
            break;
        }
    }
    let header = header.filter(|header| header.number >= bad_line && header.filled > 1 && rows > 0)?;
    let has_number = lines.names(&header).iter().any(|name| Kinds::of_cell(name.as_bytes()).is_number());
    (!has_number).then_some(header.number - 1)
}
