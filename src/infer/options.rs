//! The options that the reader and the writer share.

use super::{Markers, NumberFormat, Typing};
use crate::{
    error::{Error, Result},
    options::{Options, texts_in},
    value::Value,
    wording::shown,
};

impl Typing {
    pub const OPTIONS: &[&str] = &["infer", "normalize_empty", "nullstr", "types", "decimal_separator", "thousands"];

    pub fn new(given: &Options) -> Result<Self> {
        let pin = |(column, name): (String, String)| {
            let pin =
                name.parse().map_err(|why| Error::Invalid(format!("types, for column {}: {why}", shown(&column))));
            Ok((column, pin?))
        };
        Ok(Self {
            format: number_format(given)?,
            infer: given.flag("infer")?.unwrap_or(true),
            normalize_empty: given.flag("normalize_empty")?.unwrap_or(true),
            nullstr: markers(given)?,
            types: given.text_entries("types", "{'id': 'BIGINT'}")?.into_iter().map(pin).collect::<Result<_>>()?,
        })
    }
}

fn number_format(given: &Options) -> Result<NumberFormat> {
    let decimal_separator = given.parsed("decimal_separator", "'.' or ','", |text| match text {
        "." | "," => text.bytes().next(),
        _ => None,
    })?;
    let decimal_separator = decimal_separator.unwrap_or(b'.');
    let rule = "one character that is no part of a number, and not the decimal_separator";
    let is_free = |mark: &char| !mark.is_alphanumeric() && !['+', '-', decimal_separator.into()].contains(mark);
    let thousands = given.parsed("thousands", rule, |text| text.parse().ok().filter(is_free))?;
    Ok(NumberFormat { decimal_separator, thousands })
}

fn markers(given: &Options) -> Result<Markers> {
    let Some(Value::Struct(entries)) = given.get("nullstr") else {
        return Ok(Markers::Everywhere(given.texts("nullstr")?.unwrap_or_default()));
    };
    let per_column = entries.iter().map(|(column, markers)| Ok((column.clone(), texts_in("nullstr", markers)?)));
    Ok(Markers::PerColumn(per_column.collect::<Result<_>>()?))
}
