//! The options of DuckDB's `read_csv`, for people who take a call of it and change its name.

mod names;

pub use self::names::normalized_name;
use crate::{
    advice::Message,
    error::Result,
    options::{Options, must_be},
    value::Value,
};

enum Meaning {
    /// Our option, under another name.
    Same(&'static str),
    /// Our option, with true and false swapped.
    Opposite(&'static str),
    NamesAndTypes,
    /// With these values, it asks for what we always do. With any other, it is refused as [`Meaning::Instead`] is.
    Only(&'static [&'static str], &'static str),
    /// What to write instead.
    Instead(&'static str),
}

use Meaning::{Instead, NamesAndTypes, Only, Opposite, Same};

const BAD_ROWS: &str = "tsv_strict_check lists the bad rows, and max_rejects leaves out as many as it says";
const NO_SAMPLE: &str = "every cell of every file is looked at, so leave it out";
const NO_NEED: &str = "it is not needed, so leave it out";

const SPELLINGS: &[(&[&str], Meaning)] = &[
    (&["sep", "separator", "delimiter"], Same("delim")),
    (&["dtypes", "column_types"], Same("types")),
    (&["column_names"], Same("names")),
    (&["null"], Same("nullstr")),
    (&["date_format"], Same("dateformat")),
    (&["timestamp_format"], Same("timestampformat")),
    (&["all_varchar"], Opposite("infer")),
    (&["columns"], NamesAndTypes),
    (
        &["compression"],
        Only(
            &["auto", "auto_detect", "gzip", "zstd", "none", "uncompressed"],
            "gzip and zstd are known by their first bytes, so leave it out",
        ),
    ),
    (&["ignore_errors", "strict_mode", "store_rejects"], Instead(BAD_ROWS)),
    (&["rejects_table", "rejects_scan", "rejects_limit", "rejects_line_size_limit"], Instead(BAD_ROWS)),
    (&["sample_size", "files_to_sniff"], Instead(NO_SAMPLE)),
    (&["auto_detect"], Instead("nothing is guessed, so leave it out; for text alone, set infer to false")),
    (&["auto_type_candidates"], Instead("pin columns with types, or set big_integers for BIGINT")),
    (&["hive_types", "hive_types_autocast"], Instead("pin the columns of folders with types")),
    (&["force_not_null", "allow_quoted_nulls"], Instead("set normalize_empty to false to keep empty text")),
    (&["new_line", "max_line_size", "maximum_line_size", "buffer_size", "parallel"], Instead(NO_NEED)),
];

pub fn is_option(name: &str) -> bool {
    meaning(&name.to_ascii_lowercase()).is_some()
}

fn meaning(name: &str) -> Option<&'static Meaning> {
    SPELLINGS.iter().find(|(spellings, _)| spellings.contains(&name)).map(|(_, meaning)| meaning)
}

/// `given` under our names. Those in `known` are ours already.
pub fn respelled(given: &Options, known: &[&str]) -> Result<Options> {
    let mut ours: Vec<(&str, Value)> = Vec::new();
    for (name, value) in given.iter() {
        let translated = match meaning(name).filter(|_| !known.contains(&name)) {
            None => vec![(name, value.clone())],
            Some(Same(option)) => vec![(*option, value.clone())],
            Some(Opposite(option)) => vec![(*option, given.flag(name)?.map(|flag| !flag).into())],
            Some(NamesAndTypes) => {
                let names = given.text_entries(name, "{'id': 'BIGINT'}")?.into_iter().map(|(column, _)| column);
                vec![("names", Value::list(names)), ("types", value.clone())]
            }
            Some(Only(values, _)) if values.contains(&value.to_text().to_ascii_lowercase().as_str()) => Vec::new(),
            Some(Only(_, instead) | Instead(instead)) => {
                return Err(Message::about(name, format!("is an option of read_csv only: {instead}")).into());
            }
        };
        for (option, value) in translated {
            if ours.iter().any(|(earlier, _)| *earlier == option) {
                return Err(must_be(option, "given once, under one of its names"));
            }
            ours.push((option, value));
        }
    }
    Ok(ours.into_iter().collect())
}
