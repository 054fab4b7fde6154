//! Hive's way to keep a column in the names of folders: `chrom=X/`.

use std::{fmt::Write, path::is_separator};

use percent_encoding::percent_decode_str;

/// Stands for NULL.
pub const NULL_VALUE: &str = "__HIVE_DEFAULT_PARTITION__";

/// The key and the value of each `key=value` folder above the file at `path`, from the outermost in.
pub fn partition_values(path: &str) -> Vec<(String, Option<String>)> {
    let folders = path.rsplit_once(is_separator).map_or("", |(folders, _)| folders).split(is_separator);
    let pairs = folders.filter_map(|folder| folder.split_once('=')).filter(|(key, _)| !key.is_empty());
    // Text that is not UTF-8 once decoded was never encoded, as in `100%fat`.
    let decoded = |text: &str| percent_decode_str(text).decode_utf8().map_or_else(|_| text.to_owned(), Into::into);
    pairs.map(|(key, value)| (decoded(key), (value != NULL_VALUE).then(|| decoded(value)))).collect()
}

/// `value` as the part of a folder's name after the `=`, safe on any file system. Escaping the capitals too keeps `A`
/// apart from `a` where case is ignored.
pub fn escape(value: &str, escapes_capitals: bool) -> String {
    let mut escaped = String::new();
    for (at, c) in value.char_indices() {
        let is_plain = match c {
            'A'..='Z' => !escapes_capitals,
            'a'..='z' | '0'..='9' | '-' | '_' => true,
            // Windows drops a last dot.
            '.' => at + 1 < value.len(),
            // Spark would take each escaped byte for a character, so no library's encoder will do.
            _ => !c.is_ascii(),
        };
        let _ = if is_plain { escaped.write_char(c) } else { write!(escaped, "%{:02X}", u32::from(c)) };
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_come_back_from_their_folders() {
        assert_eq!(escape("../É=A.b%", true), "..%2FÉ%3D%41.b%25");
        let path = format!("s3://b/k={}/plain/n={NULL_VALUE}/a=b.parquet", escape("a/b=%41.", false));
        assert_eq!(partition_values(&path), [("k".into(), Some("a/b=%41.".into())), ("n".into(), None)]);
    }
}
