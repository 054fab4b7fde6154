//! The names of the options that a function or a `COPY` was given.

use crate::{
    error::{Error, Result},
    options::Options,
    tsv::read_csv,
    value::Value,
};

/// Fails on a name that `function` does not have, in our spelling or in that of `read_csv`.
pub fn checked(function: &str, given: Vec<(String, Value)>, positional: &[&str], named: &[&str]) -> Result<Options> {
    let known = [positional, named].concat();
    let reads_tsv = named.contains(&"delim");
    let unknown =
        unknown_names(&given, &known).find(|name| !(reads_tsv && read_csv::is_option(name))).map(String::from);
    match unknown {
        Some(unknown) => Err(no_such_option(function, &unknown, &named.join(", "))),
        None => read_csv::respelled(&given.into_iter().collect(), &known),
    }
}

/// The same for a format of `COPY`, whose options are written in capitals.
pub fn checked_for_copy(format: &str, given: Vec<(String, Value)>, known: &[&str]) -> Result<Options> {
    let unknown = unknown_names(&given, known).next().map(str::to_uppercase);
    match unknown {
        Some(unknown) => Err(no_such_option(format, &unknown, &known.join(", ").to_uppercase())),
        None => Ok(given.into_iter().collect()),
    }
}

fn unknown_names<'a>(given: &'a [(String, Value)], known: &[&str]) -> impl Iterator<Item = &'a str> {
    given
        .iter()
        .map(|(name, _)| name.as_str())
        .filter(|name| !known.iter().any(|known| known.eq_ignore_ascii_case(name)))
}

fn no_such_option(taker: &str, unknown: &str, known: &str) -> Error {
    Error::Invalid(format!("{taker} has no option {unknown}; it takes {known}"))
}
