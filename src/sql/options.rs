//! The names of the options that a function or a `COPY` was given.

use crate::{
    error::{Error, Result},
    options::Options,
    value::Value,
};

/// Fails on a name that `function` does not have.
pub fn checked(function: &str, given: Vec<(String, Value)>, positional: &[&str], named: &[&str]) -> Result<Options> {
    match unknown_name(&given, &[positional, named].concat()) {
        Some(unknown) => Err(no_such_option(function, unknown, &named.join(", "))),
        None => Ok(given.into_iter().collect()),
    }
}

/// The same for a format of `COPY`, whose options are written in capitals.
pub fn checked_for_copy(format: &str, given: Vec<(String, Value)>, known: &[&str]) -> Result<Options> {
    match unknown_name(&given, known) {
        Some(unknown) => Err(no_such_option(format, &unknown.to_uppercase(), &known.join(", ").to_uppercase())),
        None => Ok(given.into_iter().collect()),
    }
}

fn unknown_name<'a>(given: &'a [(String, Value)], known: &[&str]) -> Option<&'a str> {
    given.iter().map(|(name, _)| name.as_str()).find(|name| !known.iter().any(|known| known.eq_ignore_ascii_case(name)))
}

fn no_such_option(taker: &str, unknown: &str, known: &str) -> Error {
    Error::Invalid(format!("{taker} has no option {unknown}; it takes {known}"))
}
