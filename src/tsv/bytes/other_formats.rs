//! What people hand us by mistake, known by first bytes that no text has.

/// Enough to hold the header of a tar archive.
pub const START_BYTES: usize = 512;

pub fn is_gzip(start: &[u8]) -> bool {
    start.starts_with(b"\x1F\x8B")
}

pub fn is_zstd(start: &[u8]) -> bool {
    // The second is a frame to skip, with which pzstd starts a file.
    matches!(start, [0x28, 0xB5, 0x2F, 0xFD, ..] | [0x50..=0x5F, 0x2A, 0x4D, 0x18, ..])
}

/// What the bytes that should be text are instead, and what to do about it.
pub fn other_format(start: &[u8]) -> Option<(&'static str, &'static str)> {
    const UNPACK: &str = "unpack it first";
    let is_tar = start.get(257..).is_some_and(|rest| rest.starts_with(b"ustar\0") || rest.starts_with(b"ustar  \0"));
    Some(match start {
        _ if is_tar => ("a tar archive", UNPACK),
        _ if is_gzip(start) => ("gzip", UNPACK),
        _ if is_zstd(start) => ("zstd", UNPACK),
        [b'B', b'Z', b'h', b'1'..=b'9', b'1', b'A', b'Y', b'&', b'S', b'Y', ..] => ("bzip2", UNPACK),
        [0xFD, b'7', b'z', b'X', b'Z', 0, ..] => ("xz", UNPACK),
        [b'P', b'K', 3, 4, ..] => ("a zip archive or an Excel workbook", "unpack it, or save the sheet as text"),
        [0xD0, 0xCF, 0x11, 0xE0, ..] => ("an Excel workbook", "save the sheet as text"),
        [b'P', b'A', b'R', b'1', 0x15, ..] => ("Parquet", "read it with read_parquet"),
        // A byte-order mark, or two characters, in either order of bytes.
        [0xFF, 0xFE, 0, 0, ..]
        | [0, 0, 0xFE, 0xFF, ..]
        | [1..=255, _, 0, 0, 1..=255, _, 0, 0, ..]
        | [0, 0, _, 1..=255, 0, 0, _, 1..=255, ..] => ("UTF-32", "convert it to UTF-8 first, as iconv does"),
        _ => return None,
    })
}
