//! Random tables, written in random dialects.

use fastrand::Rng;
use tsv_strict::runtime::Resources;

use crate::{
    harness::MemoryHost,
    packing::{PACKINGS, utf16},
    twin::{self, Column, Options},
};

const AWKWARD: [&str; 14] = ["\t", "\n", "\r\n", "\r", "\"", "\"\"", "\\", " ", "#", ",", "é", "日本", "🦆", "x"];
const SPOILERS: [&str; 8] = ["NA", "007", "+1", "1e999", "2147483648", "-0", "true", "9007199254740993"];

pub fn pick<T: Clone>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())].clone()
}

/// Any number of threads, and from no memory and blocks of a byte up to plenty.
pub fn resources(rng: &mut Rng, host: &MemoryHost) -> Resources {
    let memory = pick(rng, &[0, 20_000, 1 << 30]);
    let most = pick(rng, &[8, 100, 5000]);
    host.resources(rng.usize(1..=4), memory, rng.usize(1..=most))
}

/// The cells of one column: of one kind, perhaps with gaps, perhaps with one cell that changes the type.
pub fn cells(rng: &mut Rng, rows: usize) -> Vec<String> {
    let (kind, gaps) = (rng.u8(..7), pick(rng, &[0.0, 0.0, 0.1, 0.9]));
    let mut cell = |_| match kind {
        _ if rng.f64() < gaps => pick(rng, &["", "", "", "  "]).to_owned(),
        0 => pick(rng, &["true", "false", "TRUE", " False"]).to_owned(),
        1 => (rng.i32(..) >> rng.u8(..32)).to_string(),
        2 => rng.u8(..4).to_string(),
        3 => format!("{:.*}", rng.usize(..18), (rng.f64() - 0.5) * 10f64.powi(rng.i32(..12))),
        4 => format!("{:e}", f64::from_bits(rng.u64(..) & !(1 << 52))),
        5 => (0..rng.usize(1..40)).map(|_| rng.alphabetic()).collect(),
        _ => (0..rng.usize(1..6)).map(|_| pick(rng, &AWKWARD)).collect(),
    };
    let mut cells: Vec<String> = (0..rows).map(&mut cell).collect();
    if rows > 0 && rng.u8(..4) == 0 {
        let anywhere = rng.usize(..rows);
        cells[pick(rng, &[anywhere, rows - 1])] = pick(rng, &SPOILERS).to_owned();
    }
    cells
}

pub struct Sample {
    pub text: String,
    /// The text, perhaps in UTF-16, perhaps compressed.
    pub stored: Vec<u8>,
    pub options: Options,
    /// From the cells before they were written, and so from no reader.
    pub columns: Vec<Column>,
}

impl Sample {
    pub fn new(rng: &mut Rng) -> Self {
        let most_rows = pick(rng, &[3, 40, 200]);
        let (width, rows) = (rng.usize(2..6), rng.usize(..=most_rows));
        let (is_quoted, line_end) = (rng.u8(..3) > 0, pick(rng, &["\n", "\r\n", "\r"]));
        let options = Options {
            quoted: Some(is_quoted),
            escapes_quotes: is_quoted && rng.bool(),
            delimiter: pick(rng, &[None, None, Some(b',')]),
            comment: pick(rng, &[None, Some("//".into())]),
            nullstr: pick(rng, &[vec![], vec!["NA".into()]]),
            keep_empty_rows: true,
            ..Options::default()
        };
        let delimiter = char::from(options.delimiter.unwrap_or(b'\t'));
        let separators = [delimiter, '\r', '\n'];
        let writable = |cell: String| match is_quoted {
            false => cell.replace(separators, "_"),
            // This dialect cannot write a last backslash.
            true if options.escapes_quotes && cell.ends_with('\\') => cell + "_",
            true => cell,
        };
        let mut cells: Vec<Vec<String>> =
            (0..width).map(|_| cells(rng, rows).into_iter().map(writable).collect()).collect();
        if line_end == "\r" && rows > 0 && cells[0][0].is_empty() {
            // A first CR with a delimiter after it is a character.
            cells[0][0] = " ".into();
        }
        let names: Vec<String> = (0..width).map(|column| format!("c{column}")).collect();

        let (quotes_all, escaped) = (rng.bool(), if options.escapes_quotes { "\\\"" } else { "\"\"" });
        let written =
            |cell: &String| match is_quoted && (quotes_all || cell.contains(separators) || cell.starts_with('"')) {
                true => format!("\"{}\"", cell.replace('"', escaped)),
                false => cell.clone(),
            };
        let line =
            |cells: Vec<&String>| cells.into_iter().map(written).collect::<Vec<_>>().join(&delimiter.to_string());
        let mut lines: Vec<String> =
            pick(rng, &[&[][..], &["## a \"remark"], &["A title", ""]]).iter().map(|&line| line.into()).collect();
        lines.push(line(names.iter().collect()));
        for row in 0..rows {
            lines.push(line(cells.iter().map(|column| &column[row]).collect()));
            if rng.u8(..20) == 0 {
                lines.push(options.comment.as_ref().map_or(String::new(), |start| format!("{start}{delimiter}\"")));
            }
        }
        if rows == 0 {
            // A title above no rows could be the header.
            lines.drain(..lines.len() - 1);
        }
        let text = lines.join(line_end) + pick(rng, &[line_end, ""]);

        let encoded = match rng.u8(..8) {
            0 => utf16(&text, u16::to_le_bytes),
            1 => utf16(&text, u16::to_be_bytes),
            2 => format!("\u{FEFF}{text}").into_bytes(),
            _ => text.clone().into_bytes(),
        };
        let stored = pick(rng, &PACKINGS).pack(&encoded, rng.usize(1 + encoded.len() / 30..=encoded.len()));
        let column = |(name, cells): (String, Vec<String>)| {
            twin::column(name, &cells.into_iter().map(Some).collect::<Vec<_>>(), &options)
        };
        let columns = names.into_iter().zip(cells).map(column).collect();
        Self { text, stored, options, columns }
    }
}
