//! The name that each input gets in a target folder.

use std::{
    collections::HashSet,
    path::{Path, is_separator},
};

use crate::runtime::{Host, is_named_compressed};

/// `in/a.tsv.gz` becomes `a.parquet`. If two inputs would get one name, all keep the folders that they do not share:
/// `s/1/quant.sf` and `s/2/quant.sf` become `1/quant.parquet` and `2/quant.parquet`.
pub fn parquet_names(host: &dyn Host, inputs: &[String]) -> Vec<String> {
    let names: Vec<String> = inputs.iter().map(|input| format!("{}.parquet", stem(input))).collect();
    if names.iter().collect::<HashSet<_>>().len() == names.len() {
        return names;
    }
    let folders: Vec<Vec<String>> = inputs.iter().map(|input| folders_of(host, input)).collect();
    let is_shared = |&level: &usize| folders.iter().all(|other| other.get(level) == folders[0].get(level));
    let shared = (0..folders[0].len()).take_while(is_shared).count();
    folders.iter().zip(names).map(|(folders, name)| [&folders[shared..], &[name]].concat().join("/")).collect()
}

/// The name of a file without its folder, its extension, and a last `.gz` or the like.
fn stem(path: &str) -> String {
    let name = if is_named_compressed(path) { Path::new(path).with_extension("") } else { path.into() };
    name.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

/// From the root down, and with no `..` that could lead out of the target. Links keep the names that the user knows.
fn folders_of(host: &dyn Host, input: &str) -> Vec<String> {
    let local = host.local_path(input).ok().flatten().and_then(|path| std::path::absolute(path).ok());
    let path = local.as_deref().map_or(input.into(), Path::to_string_lossy);
    let mut folders = Vec::new();
    for part in path.split(is_separator) {
        match part {
            "" | "." => {}
            ".." => drop(folders.pop()),
            // The colon is that of a scheme or a drive.
            name if folders.is_empty() => folders.push(name.replace(':', "")),
            name => folders.push(name.to_owned()),
        }
    }
    folders.pop();
    folders
}
