//! The whole reader against the twin: titles, headers, quotes, widths and types.

use tsv_strict::error::Error;

use crate::{
    harness::{MemoryHost, read},
    twin::{self, Cause, Options, Refusal},
};

/// The bits of `choices` pick the options, all zeros being the defaults, and then the size of a block.
pub fn check(choices: [u8; 4], text: &[u8]) {
    let bits = |at: usize, count: u8| usize::from(choices[at / 8]) >> (at % 8) & ((1 << count) - 1);
    let options = Options {
        header: [None, None, Some(true), Some(false)][bits(0, 2)],
        quoted: [None, None, Some(true), Some(false)][bits(2, 2)],
        skip: [None, None, Some(0), Some(2)][bits(4, 2)],
        comment: [None, None, Some("#"), Some("a,")][bits(6, 2)].map(String::from),
        escapes_quotes: bits(8, 1) == 1,
        null_padding: bits(9, 1) == 1,
        keep_empty_rows: bits(10, 1) == 1,
        keep_empty_cells: bits(11, 1) == 1,
        nullstr: [vec![], vec![], vec!["NA".into()], vec!["1".into(), "a".into()]][bits(12, 2)].clone(),
        delimiter: [None, None, Some(b'\t'), Some(b',')][bits(14, 2)].or((bits(16, 2) == 3).then_some(b' ')),
        is_dump: bits(16, 2) == 2,
        row_names: [None, None, Some(true), Some(false)][bits(18, 2)],
        skip_after_header: [None, None, Some(0), Some(1)][bits(20, 2)],
        end_at: [None, None, Some(""), Some("##")][bits(22, 2)].map(String::from),
    };
    let skip_after_header = options.skip_after_header.filter(|_| options.header != Some(false));
    check_with(&Options { skip_after_header, ..options }, 1 + bits(24, 8), text);
}

pub fn check_with(options: &Options, block_bytes: usize, text: &[u8]) {
    // The twin knows only UTF-8, and these first bytes announce something else.
    let magic: [&[u8]; 9] =
        [b"\x1F\x8B", b"\x28\xB5", b"\xFE\xFF", b"\xFF\xFE", b"PK\x03\x04", b"BZh", b"PAR1", b"\xD0\xCF", b"\xFD7z"];
    let is_utf32 = matches!(
        text,
        [0, 0, 0xFE, 0xFF, ..] | [0, 0, _, 1..=255, 0, 0, _, 1..=255, ..] | [1..=255, _, 0, 0, 1..=255, _, 0, 0, ..]
    );
    if is_utf32
        || magic.iter().any(|magic| text.starts_with(magic))
        || matches!(text, [0x50..=0x5F, 0x2A, 0x4D, 0x18, ..])
    {
        return;
    }
    let host = MemoryHost::with("in", text);
    match (read(&host, "in", options, &host.resources(1, 1 << 30, block_bytes)), twin::read(text, options)) {
        (Ok(found), Ok(wanted)) if found == wanted => {}
        (Err(found @ (Error::Invalid(_) | Error::Advised(_))), Err(wanted))
            if is_worded(wanted, &found.to_string()) => {}
        (found, wanted) => panic!(
            "b\"{}\" in blocks of {block_bytes} with {options:?}\nproduct: {found:?}\ntwin: {wanted:?}",
            text.escape_ascii()
        ),
    }
}

/// Whether `message` has the line of `refusal`, and says what its cause is.
fn is_worded(Refusal { cause, line }: Refusal, message: &str) -> bool {
    let words: &[&str] = match cause {
        Cause::Empty => return message.starts_with("in: the file is empty"),
        Cause::Encoding => &["is not valid UTF-8"],
        Cause::Nul => &["has a NUL byte"],
        Cause::Width => &["where the table has"],
        Cause::UnnamedColumn => &["which has no name"],
        Cause::BadQuote => &["after its closing quote", "never closes"],
        Cause::UnfinishedCell => &["after an escaped line end"],
        Cause::TwoQuoteReadings => &["as plain characters too"],
        Cause::TitleOrTable => &["could be a title"],
        Cause::HeaderOrComment => &["the header or a comment"],
        Cause::HeaderOrData => &["could be names or data"],
        Cause::ExtraCell => &["one cell more than the header"],
        Cause::Units => &["could be units"],
        Cause::Delimiter => &["there are no tabs"],
        Cause::DecimalSeparator => &["in groups of three"],
    };
    message.starts_with(&format!("in, line {line}: ")) && words.iter().any(|words| message.contains(words))
}
