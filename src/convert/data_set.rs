//! The files of a partitioned data set: what they are called, and which of those in a folder are ours.
//!
//! A file is named after its keys, as in `chrom=X/by_chrom.parquet`. So a name that agrees with the folders between it
//! and the target shows that an earlier conversion into this very target wrote it, and no record is needed.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    path::is_separator,
};

use super::partitions::KeyValues;
use crate::{
    advice::Message,
    error::{Error, Result},
    hive,
    runtime::{Host, WILDCARDS, escape_wildcards, is_url},
    wording::shown,
};

/// Names the partition with no rows that [`DataSet::placeholder`] adds.
const PLACEHOLDER: &str = "__NO_ROWS__";
/// The longest name that common file systems take.
const MAX_NAME_BYTES: usize = 255;

pub struct Key {
    pub name: String,
    pub is_text: bool,
}

pub struct DataSet {
    /// Ends in a slash.
    pub folder: String,
    keys: Vec<Key>,
    /// The files of earlier conversions into this folder, by whatever keys.
    pub earlier: BTreeSet<String>,
}

fn refusal(text: String) -> Error {
    Message::about("partition_by", text).into()
}

impl DataSet {
    pub fn check_target(host: &dyn Host, target: &str) -> Result<()> {
        if is_url(target) && target.contains(WILDCARDS) {
            return Err(refusal(format!("cannot write to {target}, which the store would take for a pattern")));
        }
        // A sandbox may allow what lies in a folder, and not the folder itself.
        if host.metadata(target.trim_end_matches(is_separator)).ok().flatten().is_some_and(|found| !found.is_dir()) {
            return Err(refusal(format!("writes a folder, and {target} is a file")));
        }
        Ok(())
    }

    pub fn new(host: &dyn Host, target: &str, keys: Vec<Key>) -> Result<Self> {
        // Readers differ on escapes in a key, and pyarrow skips a folder that starts with `_` or `.`.
        let is_unsafe = |c: char| c.is_control() || r#"/\=%?*[]{}:"<>|"#.contains(c);
        if let Some(key) = keys.iter().find(|key| key.name.starts_with(['_', '.']) || key.name.contains(is_unsafe)) {
            let name = shown(&key.name);
            return Err(refusal(format!("names the column {name}, which cannot name a folder; rename it")));
        }
        let folder = if target.ends_with(is_separator) { target.to_owned() } else { format!("{target}/") };
        let mut data_set = Self { folder, keys, earlier: BTreeSet::new() };
        let pattern = format!("{}*=*/**/*.parquet", escape_wildcards(&data_set.folder));
        for path in host.glob(&pattern).map_err(Error::io("list", target))? {
            data_set.add_if_ours(host, &path)?;
        }
        Ok(data_set)
    }

    /// Adds the file to `earlier` if it is ours, and fails if it is not but readers would take it for a partition.
    fn add_if_ours(&mut self, host: &dyn Host, found: &str) -> Result<()> {
        let parts: Vec<&str> = found.split(is_separator).collect();
        let Some((name, folders)) = parts.split_last() else { return Ok(()) };
        let mut keys = Vec::new();
        for (at, folder) in folders.iter().enumerate().rev() {
            let Some((key, _)) = folder.split_once('=') else { break };
            keys.insert(0, key);
            let is_ours = is_file_name(name, &keys);
            // A glob may spell the target in another way, so the path is made anew and looked up.
            let path = format!("{}{}", self.folder, parts[at..].join("/"));
            if (is_ours || keys == self.key_names()) && host.is_file(&path).map_err(Error::io("find", &path))? {
                if !is_ours {
                    return Err(refusal(format!(
                        "did not write {path}, whose rows would be read with the new ones; move it, or name another target"
                    )));
                }
                self.earlier.insert(path);
            }
        }
        Ok(())
    }

    fn key_names(&self) -> Vec<&str> {
        self.keys.iter().map(|key| key.name.as_str()).collect()
    }

    /// The path of each partition, and after them perhaps that of one with no rows.
    pub fn paths(&self, partitions: &[KeyValues]) -> Result<Vec<String>> {
        // An object cannot be put back, so a new one never takes the name of an earlier one.
        let is_free = |name: &String| !is_url(&self.folder) || !self.earlier.iter().any(|path| path.ends_with(name));
        let name = (0..).map(|version| file_name(&self.key_names(), version)).find(is_free).unwrap_or_default();
        let placeholder = self.placeholder(partitions);
        let partitions: Vec<&KeyValues> = partitions.iter().chain(&placeholder).collect();
        let mut paths = vec![self.folder.clone(); partitions.len()];
        for (at, key) in self.keys.iter().enumerate() {
            let mut spellings: HashMap<String, HashSet<&str>> = HashMap::new();
            for value in partitions.iter().filter_map(|values| values[at].as_deref()).chain([hive::NULL_VALUE]) {
                spellings.entry(value.to_ascii_lowercase()).or_default().insert(value);
            }
            for (path, values) in paths.iter_mut().zip(&partitions) {
                let value = values[at].as_deref();
                let has_twin = value.is_some_and(|value| spellings[&value.to_ascii_lowercase()].len() > 1);
                *path += &(key.folder(value, has_twin)? + "/");
            }
        }
        Ok(paths.into_iter().map(|path| path + &name).collect())
    }

    /// Polars, pyarrow and Spark would read the folders `zip=007` and `zip=012` as 7 and 12. One more folder, named
    /// with a word, makes them all read text. A table with no rows needs such a file too, to keep its columns.
    fn placeholder(&self, partitions: &[KeyValues]) -> Option<KeyValues> {
        let could_be_mistyped = |at: usize| {
            self.keys[at].is_text && !partitions.iter().any(|values| values[at].as_deref().is_some_and(is_word))
        };
        let mistyped: Vec<usize> = (0..self.keys.len()).filter(|&at| could_be_mistyped(at)).collect();
        let mut values = partitions.first().cloned().unwrap_or_else(|| vec![None; self.keys.len()]);
        mistyped.iter().for_each(|&at| values[at] = Some(PLACEHOLDER.into()));
        (partitions.is_empty() || !mistyped.is_empty()).then_some(values)
    }
}

impl Key {
    fn folder(&self, value: Option<&str>, escapes_capitals: bool) -> Result<String> {
        let Some(value) = value else { return Ok(format!("{}={}", self.name, hive::NULL_VALUE)) };
        let folder = format!("{}={}", self.name, hive::escape(value, escapes_capitals));
        let why = match value {
            "" => "Spark cannot read a folder with no value",
            hive::NULL_VALUE => "readers would take it for NULL",
            _ if folder.len() > MAX_NAME_BYTES => "it is too long for the name of a folder",
            _ => return Ok(folder),
        };
        Err(refusal(format!("cannot take the value {} of column {}: {why}", shown(value), shown(&self.name))))
    }
}

/// Whether no reader could take `value` for a number, a date, a boolean or NULL.
fn is_word(value: &str) -> bool {
    const TYPED: [&str; 7] = ["true", "false", "null", "nan", "inf", "infinity", "epoch"];
    value.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && !TYPED.iter().any(|typed| typed.eq_ignore_ascii_case(value.trim_end()))
}

fn file_name(keys: &[&str], version: u32) -> String {
    let version = if version == 0 { String::new() } else { format!(".{version}") };
    format!("by_{}{version}.parquet", keys.join("_"))
}

fn is_file_name(name: &str, keys: &[&str]) -> bool {
    let version = name.rsplit('.').nth(1).and_then(|version| version.parse().ok());
    [0].into_iter().chain(version).any(|version| name == file_name(keys, version))
}
