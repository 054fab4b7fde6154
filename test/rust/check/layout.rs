//! The whole reader against the twin: titles, headers, quotes, widths and types.

use tsv_strict::error::Error;

use crate::{
    harness::{MemoryHost, read},
    twin::{self, Options},
};

/// The bits of `choices` pick the options, all zeros being the defaults, and then the size of a block.
pub fn check(choices: [u8; 3], text: &[u8]) {
    let bits = |at: usize, count: u8| usize::from(choices[at / 8]) >> (at % 8) & ((1 << count) - 1);
    let options = Options {
        header: [None, None, Some(true), Some(false)][bits(0, 2)],
        quoted: [None, None, Some(true), Some(false)][bits(2, 2)],
        skip: [None, None, Some(0), Some(2)][bits(4, 2)],
        comment: [None, None, Some("#"), Some("a,")][bits(6, 2)].map(String::from),
        backslash_escapes: bits(8, 1) == 1,
        null_padding: bits(9, 1) == 1,
        keep_empty_rows: bits(10, 1) == 1,
        keep_empty_cells: bits(11, 1) == 1,
        nullstr: [vec![], vec![], vec!["NA".into()], vec!["1".into(), "a".into()]][bits(12, 2)].clone(),
        delimiter: [None, None, Some(b'\t'), Some(b',')][bits(14, 2)],
    };
    check_with(&options, 1 + bits(16, 8), text);
}

pub fn check_with(options: &Options, block_bytes: usize, text: &[u8]) {
    // The twin knows only UTF-8, and these first bytes announce something else.
    let magic: [&[u8]; 9] =
        [b"\x1F\x8B", b"\x28\xB5", b"\xFE\xFF", b"\xFF\xFE", b"PK\x03\x04", b"BZh", b"PAR1", b"\xD0\xCF", b"\xFD7z"];
    if magic.iter().any(|magic| text.starts_with(magic)) || matches!(text, [0x50..=0x5F, 0x2A, 0x4D, 0x18, ..]) {
        return;
    }
    let host = MemoryHost::with("in", text);
    match (read(&host, "in", options, &host.resources(1, 1 << 30, block_bytes)), twin::read(text, options)) {
        (Ok(found), Ok(wanted)) if found == wanted => {}
        (Err(Error::Invalid(_) | Error::Advised(_)), Err(_)) => {}
        (found, wanted) => panic!(
            "b\"{}\" in blocks of {block_bytes} with {options:?}\nproduct: {found:?}\ntwin: {wanted:?}",
            text.escape_ascii()
        ),
    }
}
