//! Settles what only the whole of a file can show: whether it is quoted, and whether it is tab-separated at all.

use crate::tsv::{
    ReadOptions,
    bytes::source::Reader,
    layout::fault::{Fault, Stop},
    layout::rows::is_quoted,
    layout::top::Layout,
    split::Quoting,
    split::blocks::Block,
    survey::reading::{Reading, Setting},
};
use crate::{
    error::{Error, Result},
    infer::{TypeEvidence, Typing},
    wording::{Note, counted},
};

/// Opens the stored bytes of the file, each time from the start.
pub type Opener<'a> = &'a mut dyn FnMut() -> Result<Reader>;

pub struct Survey {
    pub layout: Layout,
    pub blocks: Vec<Block>,
    pub ballots: Vec<TypeEvidence>,
    pub rows: usize,
    pub width: usize,
    /// The fewest cells in a row, and its line.
    pub narrowest: Option<(usize, u64)>,
    /// Whether the file writes `""`, and so tells two kinds of blank apart.
    pub has_quoted_empty: bool,
    pub fingerprint: Option<u64>,
    pub notes: Vec<Note>,
}

pub fn survey(setting: Setting<'_>, open: Opener<'_>) -> Result<Survey> {
    let (reading, outcome) = read_either_way(setting, open)?;
    if let Some(layout) = &reading.layout
        && layout.shape.is_one_column
        && !matches!(outcome, Err(Stop::Other(_)))
        && let Some(delimiter) = other_delimiter(setting, layout, open)?
    {
        return Err(Fault::OtherDelimiter(delimiter).in_file(setting.path, layout.first_line));
    }
    outcome.and_then(|()| conclude(setting, reading)).map_err(|stop| stop.in_file(setting.path))
}

/// Reads the file as quoted, and a second time, literally, only where that could matter.
fn read_either_way(setting: Setting<'_>, open: Opener<'_>) -> Result<(Reading, Result<(), Stop>)> {
    let options = setting.options;
    let quoting = match options.quoted {
        Some(false) => Quoting::Literal,
        _ if options.backslash_escapes => Quoting::Backslash,
        _ => Quoting::Doubled,
    };
    let (quoted, outcome) = Reading::run(setting, open()?, quoting);
    let (line, fault) = match outcome {
        Ok(()) if options.quoted.is_none() => {
            return match quoted.sightings.quoted_separator {
                Some(line) if is_exact_table(setting, options.clone(), Quoting::Literal, open)? => {
                    Ok((quoted, Err(Fault::TwoQuoteReadings.at(line))))
                }
                _ => Ok((quoted, Ok(()))),
            };
        }
        Err(Stop::Fault { line, fault }) if fault.breaks_the_table() && quoted.saw_quote => (line, fault),
        other => return Ok((quoted, other)),
    };
    let broken = |fault: Fault| Err(Fault::BrokenQuotes(Box::new(fault)).at(line));
    if options.quoted.is_some() {
        let outcome = if fault.is_bad_quote() { broken(fault) } else { Err(fault.at(line)) };
        return Ok((quoted, outcome));
    }
    let (literal, outcome) = Reading::run(setting, open()?, Quoting::Literal);
    let looks_quoted =
        literal.sightings.has_doubled_quote || literal.layout.iter().flat_map(Layout::literal_header).any(is_quoted);
    let outcome = match outcome {
        Err(Stop::Other(error)) => return Err(error),
        _ if looks_quoted => broken(fault),
        // Where neither reading makes a table, the one that got further is more likely the one meant.
        Err(Stop::Fault { line: sooner, fault: other }) if other.breaks_the_table() && sooner < line => {
            if fault.is_bad_quote() { broken(fault) } else { Err(fault.at(line)) }
        }
        outcome => outcome,
    };
    Ok((literal, outcome))
}

/// Whether, with `options`, every row is exactly as wide as the header.
fn is_exact_table(setting: Setting<'_>, options: ReadOptions, quoting: Quoting, open: Opener<'_>) -> Result<bool> {
    let options = &ReadOptions { typing: Typing { infer: false, ..Typing::default() }, null_padding: false, ..options };
    let cache_room = &0.into();
    match Reading::run(Setting { options, cache_room, ..setting }, open()?, quoting) {
        (_, Err(Stop::Other(error @ (Error::Io { .. } | Error::Interrupted | Error::Bug(_))))) => Err(error),
        (Reading { layout: Some(Layout { shape, .. }), widths, .. }, Ok(()))
            if !shape.has_row_names && (shape.widest > 1 || options.delimiter == setting.options.delimiter) =>
        {
            Ok(widths.narrowest.is_none_or(|(width, _)| width == shape.widest && widths.broadest == width))
        }
        _ => Ok(false),
    }
}

/// The comma, semicolon or bar that would make a table of a file with no tabs.
fn other_delimiter(setting: Setting<'_>, layout: &Layout, open: Opener<'_>) -> Result<Option<char>> {
    for delimiter in [b',', b';', b'|'] {
        // Under remarks, the rules find the header. Otherwise it is the first line, and must have the delimiter.
        let is_remark = layout.first_text.starts_with(b"#") && setting.options.skip.is_none();
        if setting.options.delimiter.is_some() || !(is_remark || layout.first_text.contains(&delimiter)) {
            continue;
        }
        let skip = (!is_remark).then_some(layout.first_line - 1);
        let options = ReadOptions { delimiter: Some(delimiter), skip, header: Some(true), ..setting.options.clone() };
        if is_exact_table(setting, options.clone(), Quoting::Literal, open)?
            || is_exact_table(setting, options, Quoting::Doubled, open)?
        {
            return Ok(Some(delimiter.into()));
        }
    }
    Ok(None)
}

fn conclude(setting: Setting<'_>, reading: Reading) -> Result<Survey, Stop> {
    let (options, mut rows) = (setting.options, reading.rows());
    let Reading { layout: Some(mut layout), mut blocks, widths, .. } = reading else {
        return Err(Error::Bug("a table with no layout".into()).into());
    };
    let dropped = if options.keep_empty_rows { 0 } else { widths.bare_at_end };
    let mut left = dropped;
    for block in blocks.iter_mut().rev() {
        let fewer = left.min(block.rows);
        (block.rows, left, rows) = (block.rows - fewer, left - fewer, rows - fewer);
    }
    if let Some((line, fault)) = layout.title_doubt.take().filter(|_| rows == 0).or(reading.sightings.misfit) {
        return Err(fault.at(line));
    }

    let mut notes = Vec::new();
    let mut note = |count: u64, what: &str, how: &str| {
        if count > 0 {
            notes.push(Note::on_file(format!("{}: skipped {} {how}", setting.path, counted(count, what))));
        }
    };
    note(layout.first_line - 1 - options.skip.unwrap_or(0), "line", "above the table");
    note(layout.remarks as u64, "remark", "under the header");
    note(dropped as u64, "empty row", "at the end; keep_empty_rows := true keeps them");
    if layout.shape.has_row_names {
        let text = "each row has one cell more than the header, so the first column holds row names";
        notes.push(Note::on_column(0, format!("{}: {text}", setting.path)));
    }
    Ok(Survey {
        layout,
        blocks,
        ballots: reading.ballots,
        rows,
        width: widths.filled,
        narrowest: widths.narrowest,
        has_quoted_empty: reading.sightings.has_quoted_empty,
        fingerprint: reading.fingerprint,
        notes,
    })
}
