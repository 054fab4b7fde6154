//! From the paths and patterns that a user gave to a list of files.

use std::{collections::BTreeSet, io, path::is_separator};

use crate::{
    error::{Error, Result},
    runtime::{Host, WILDCARDS, escape_wildcards, is_draft, is_url},
    wording::literal,
};

/// The files that `patterns` name: each glob's in name order, and the globs in their own.
pub fn expand(host: &dyn Host, patterns: &[String]) -> Result<Vec<String>> {
    let mut paths = Vec::new();
    for pattern in patterns {
        let matches = matches(host, pattern).map_err(Error::io("find", pattern))?;
        if matches.is_empty() {
            check_is_no_folder(host, pattern)?;
            return Err(not_found(pattern, "no file matches"));
        }
        paths.extend(matches);
    }
    Ok(paths)
}

fn matches(host: &dyn Host, pattern: &str) -> io::Result<Vec<String>> {
    if host.is_folder(pattern) {
        return Ok(Vec::new());
    }
    // A name that exists is that file, and `w?.tsv` must then not read `wx.tsv` too.
    if host.is_file(pattern)? || host.is_pipe(pattern)? {
        return Ok(vec![pattern.to_owned()]);
    }
    // The same holds for the folder in `run[1]/*.tsv`.
    let mut folders = pattern.rmatch_indices(is_separator).map(|(end, _)| &pattern[..end]);
    let folder = folders.find(|folder| folder.contains(WILDCARDS) && host.is_folder(folder)).unwrap_or_default();
    let mut matches = host.glob(&(escape_wildcards(folder) + &pattern[folder.len()..]))?;
    // A store's console marks a folder with an empty object whose name ends in a slash.
    matches.retain(|path| !is_draft(path) && !path.ends_with('/') && !host.is_folder(path));
    check_names_are_text(host, pattern, &matches)?;
    matches.sort_unstable();
    Ok(matches)
}

/// DuckDB's glob may pass over a name that is not UTF-8. This looks for one in the local folder that `pattern` names,
/// and in those of its `matches`.
fn check_names_are_text(host: &dyn Host, pattern: &str, matches: &[String]) -> io::Result<()> {
    fn split_at_name(path: &str) -> (&str, &str) {
        path.split_at(path.rfind(is_separator).map_or(0, |at| at + 1))
    }

    let (own_folder, wanted) = split_at_name(pattern);
    let folders: BTreeSet<&str> = matches.iter().map(|path| split_at_name(path).0).chain([own_folder]).collect();
    for folder in folders {
        // A sandbox allows what lies in a folder, and not always the folder itself.
        let inside = host.local_path(&format!("{folder}file")).ok().flatten();
        let Some(Ok(entries)) = inside.map(|inside| inside.with_file_name(".").read_dir()) else { continue };
        for entry in entries.flatten() {
            if let Err(name) = entry.file_name().into_string()
                && could_match(&name.to_string_lossy(), wanted)
                && entry.path().is_file()
            {
                let name = name.as_encoded_bytes().escape_ascii();
                return Err(io::Error::other(format!("the name of {folder}{name} is not UTF-8; rename the file")));
            }
        }
    }
    Ok(())
}

/// Whether `name` has the text that stands between the wildcards of `pattern`.
fn could_match(name: &str, pattern: &str) -> bool {
    let texts: Vec<&str> =
        pattern.split(WILDCARDS).map(|text| text.split_once(']').map_or(text, |(_, after)| after)).collect();
    let [first, between @ .., last] = texts.as_slice() else { return false };
    name.starts_with(first) && name.ends_with(last) && between.iter().all(|text| name.contains(text))
}

/// For a path that gave no bytes. Some object stores open a prefix as if it were an empty file.
pub fn check_is_no_folder(host: &dyn Host, path: &str) -> Result<()> {
    let folder = path.trim_end_matches('/');
    let has_objects = || host.glob(&format!("{}/*", escape_wildcards(folder))).is_ok_and(|found| !found.is_empty());
    if host.is_folder(path) || is_url(path) && has_objects() {
        let why = format!("it is a folder; for the files in it, try {}", literal(&format!("{folder}/*")));
        return Err(not_found(path, &why));
    }
    Ok(())
}

fn not_found(path: &str, why: &str) -> Error {
    Error::io("read", path)(io::Error::new(io::ErrorKind::NotFound, why))
}
