//! Named arguments and `COPY` options, checked and turned into the options of the reader and the writer.

use std::collections::BTreeMap;

use duckdb_neo::{
    DuckDBType, Error, Result,
    bind_arguments::BindArgument,
    connection::Context,
    logical_type::LogicalTypeID,
    signature::{FunctionDocumentationBuilder, FunctionParameter, FunctionParameterKind, SignatureBuilder},
    types::Any,
    value::Value,
};
use encoding_rs::Encoding;

use crate::{
    infer::{ColumnType, Markers, NumberFormat, Typing},
    tsv::ReadOptions,
    wording::shown,
    write::{Codec, WriteOptions},
};

pub const TYPING: &[&str] =
    &["infer", "normalize_empty", "nullstr", "types", "decimal_separator", "thousands", "sort_key"];
pub const READING: &[&str] = &[
    "header",
    "names",
    "skip",
    "comment",
    "quote",
    "escape",
    "delim",
    "encoding",
    "null_padding",
    "keep_empty_rows",
    "filename",
];
pub const WRITING: &[&str] =
    &["compression", "compression_level", "row_group_size", "bloom_filter", "blob", "dictionary", "csv_copy"];

/// A table function's parameters. All are of any type, because many take a string, a list or a struct.
pub struct Parameters {
    pub positional: &'static [&'static str],
    pub named: &'static [&'static [&'static str]],
}

impl Parameters {
    pub fn signature(&self, description: &str, example: &str) -> SignatureBuilder {
        let docs = FunctionDocumentationBuilder::new().description(description).add_example("", example);
        let positional = self.positional.iter().map(|&name| FunctionParameter::new::<Any>(name));
        let named = self.named.concat().into_iter().map(|name| {
            FunctionParameter::new::<Any>(name).kind(FunctionParameterKind::Named).default_value(None::<bool>)
        });
        positional.chain(named).fold(SignatureBuilder::new(), SignatureBuilder::param).documentation(docs)
    }

    /// DuckDB passes every argument, in the order of the signature.
    pub fn bind<'a>(&self, context: &'a Context, arguments: Vec<BindArgument>) -> Result<Options<'a>> {
        let names = self.positional.iter().copied().chain(self.named.concat());
        Options::new(context, names.zip(arguments).filter_map(|(name, argument)| Some((name, argument.value?))))
    }
}

/// The values that were given. NULL stands for the default.
pub struct Options<'a> {
    context: &'a Context,
    values: BTreeMap<String, Value>,
}

pub fn text_of(context: &Context, value: &Value) -> Result<String> {
    Ok(value.cast(context, &String::logical_type(context)?)?.get()?.unwrap_or_default())
}

fn invalid<T>(name: &str, rule: &str) -> Result<T> {
    Err(Error::invalid_input(format!("{name} must be {rule}")))
}

impl<'a> Options<'a> {
    pub fn new(context: &'a Context, given: impl Iterator<Item = (impl AsRef<str>, Value)>) -> Result<Self> {
        let mut values = BTreeMap::new();
        for (name, value) in given {
            if !value.is_null()? {
                values.insert(name.as_ref().to_ascii_lowercase(), value);
            }
        }
        Ok(Self { context, values })
    }

    pub fn paths(&self) -> Result<Vec<String>> {
        let paths = self.texts("path")?.filter(|paths| !paths.is_empty());
        paths.map_or_else(|| invalid("path", "a file, a glob or a list of them"), Ok)
    }

    pub fn sort_key(&self) -> Result<Vec<String>> {
        Ok(self.texts("sort_key")?.unwrap_or_default())
    }

    pub fn typing(&self) -> Result<Typing> {
        let decimal_separator = self.parsed("decimal_separator", "'.' or ','", |text| match text {
            "." | "," => text.bytes().next(),
            _ => None,
        })?;
        let decimal_separator = decimal_separator.unwrap_or(b'.');
        let rule = "one character that is no part of a number, and not the decimal_separator";
        let is_free = |mark: &char| !mark.is_alphanumeric() && !['+', '-', decimal_separator.into()].contains(mark);
        let thousands = self.parsed("thousands", rule, |text| text.parse().ok().filter(is_free))?;
        Ok(Typing {
            infer: self.flag("infer")?.unwrap_or(true),
            normalize_empty: self.flag("normalize_empty")?.unwrap_or(true),
            nullstr: self.nullstr()?,
            types: self.types()?,
            format: NumberFormat { decimal_separator, thousands },
        })
    }

    pub fn reading(&self) -> Result<ReadOptions> {
        let one_of =
            |name, rule, (no, yes)| self.parsed(name, rule, |text| (text == no || text == yes).then_some(text == yes));
        let delimiter =
            self.parsed("delim", "one ASCII character, and not a quote or a line end", |text| {
                match *text.as_bytes() {
                    [b'\\', b't'] => Some(b'\t'),
                    [byte] if !b"\0\"\n\r".contains(&byte) => Some(byte),
                    _ => None,
                }
            })?;
        let is_one_line = |text: &str| (!text.contains(['\n', '\r'])).then(|| text.to_owned());
        let mut options = ReadOptions {
            header: self.flag("header")?,
            names: self.texts("names")?.unwrap_or_default(),
            skip: self.parsed("skip", "a whole number from 0 up", |text| text.parse().ok())?,
            comment: self.parsed("comment", "on one line", is_one_line)?.filter(|comment| !comment.is_empty()),
            quoted: one_of("quote", "'\"' or ''", ("", "\""))?,
            backslash_escapes: one_of("escape", "'\"' or '\\'", ("\"", "\\"))?.unwrap_or(false),
            delimiter,
            encoding: self.parsed("encoding", "a WHATWG label such as 'latin1' or 'utf-16le'", |label| {
                // DuckDB and Python spell it latin-1.
                Encoding::for_label_no_replacement(label.to_ascii_lowercase().replace("latin-", "latin").as_bytes())
            })?,
            null_padding: self.flag("null_padding")?.unwrap_or(false),
            keep_empty_rows: self.flag("keep_empty_rows")?.unwrap_or(false),
            filename: self.flag("filename")?.unwrap_or(false),
            typing: self.typing()?,
        };
        // To give R's escape is to say that the file is quoted.
        options.quoted = options.quoted.or(options.backslash_escapes.then_some(true));
        if options.backslash_escapes && delimiter == Some(b'\\') {
            return invalid("delim", "different from escape");
        }
        Ok(options)
    }

    pub fn writing(&self) -> Result<WriteOptions> {
        let level = self.parsed("compression_level", "a whole number", |text| text.parse().ok())?;
        let rows = |text: &str| text.parse().ok().filter(|rows| (1..=i32::MAX as usize).contains(rows));
        let csv_copy = self.path("csv_copy")?;
        if csv_copy.as_ref().is_some_and(|path| path.ends_with(".gz") || path.ends_with(".zst")) {
            return invalid("csv_copy", "named as the plain text that it is, without .gz or .zst");
        }
        Ok(WriteOptions {
            codec: Codec::new(self.text("compression")?.as_deref(), level)?,
            row_group_size: self.parsed("row_group_size", "a whole number from 1 to 2147483647", rows)?,
            sort_key: self.sort_key()?,
            bloom_filter: self.texts("bloom_filter")?,
            blob: self.texts("blob")?,
            dictionary: self.texts("dictionary")?,
            csv_copy,
        })
    }

    pub fn path(&self, name: &str) -> Result<Option<String>> {
        match self.values.get(name).map(|value| value.logical_type()?.id()).transpose()? {
            None | Some(LogicalTypeID::Varchar) => {
                self.parsed(name, "a path", |text| Some(text.to_owned()).filter(|path| !path.is_empty()))
            }
            Some(_) => invalid(name, "a path"),
        }
    }

    fn nullstr(&self) -> Result<Markers> {
        let Some(entries) = self.entries("nullstr")? else {
            return Ok(Markers::Everywhere(self.texts("nullstr")?.unwrap_or_default()));
        };
        let per_column = entries.into_iter().map(|(column, markers)| Ok((column, self.texts_in("nullstr", &markers)?)));
        Ok(Markers::PerColumn(per_column.collect::<Result<_>>()?))
    }

    fn types(&self) -> Result<Vec<(String, ColumnType)>> {
        let pin = |(column, name): (String, Value)| {
            let pin = text_of(self.context, &name)?.parse();
            let pin =
                pin.map_err(|why| Error::invalid_input(format!("types, for column {}: {why}", shown(&column))))?;
            Ok((column, pin))
        };
        match self.entries("types")? {
            None if self.values.contains_key("types") => invalid("types", "like {'id': 'BIGINT'}"),
            entries => entries.into_iter().flatten().map(pin).collect(),
        }
    }

    fn flag(&self, name: &str) -> Result<Option<bool>> {
        self.parsed(name, "true or false", |text| match text.to_ascii_lowercase().as_str() {
            "true" | "1" => Some(true),
            "false" | "0" => Some(false),
            _ => None,
        })
    }

    fn text(&self, name: &str) -> Result<Option<String>> {
        self.values.get(name).map(|value| text_of(self.context, value)).transpose()
    }

    fn parsed<T>(&self, name: &str, rule: &str, parse: impl Fn(&str) -> Option<T>) -> Result<Option<T>> {
        let refuse = |text: &str| invalid(name, &format!("{rule}, not {}", shown(text)));
        self.text(name)?.map(|text| parse(&text).map_or_else(|| refuse(&text), Ok)).transpose()
    }

    fn texts(&self, name: &str) -> Result<Option<Vec<String>>> {
        self.values.get(name).map(|value| self.texts_in(name, value)).transpose()
    }

    /// One string or a list. `COPY` gives `(a, b)` as a tuple.
    fn texts_in(&self, name: &str, value: &Value) -> Result<Vec<String>> {
        use LogicalTypeID::{Array, Boolean, List, Map, Struct, Tuple};

        let text = |value: &Value| match value.logical_type()?.id()? {
            List | Array | Tuple | Struct | Map | Boolean => invalid(name, "a string or a list of strings"),
            _ if value.is_null()? => invalid(name, "free of NULLs"),
            _ => text_of(self.context, value),
        };
        match value.logical_type()?.id()? {
            List | Array | Tuple => value.children()?.iter().map(text).collect(),
            _ => Ok(vec![text(value)?]),
        }
    }

    /// The keys and values of a struct or a map; `None` for anything else.
    fn entries(&self, name: &str) -> Result<Option<Vec<(String, Value)>>> {
        let Some(value) = self.values.get(name) else { return Ok(None) };
        let (logical_type, mut children) = (value.logical_type()?, value.children()?.into_iter());
        match logical_type.id()? {
            LogicalTypeID::Struct => {
                Ok(Some(logical_type.get_params()?.into_iter().map(|(key, _)| key).zip(children).collect()))
            }
            LogicalTypeID::Map => {
                let pairs = std::iter::from_fn(|| children.next().zip(children.next()));
                pairs.map(|(key, value)| Ok((text_of(self.context, &key)?, value))).collect::<Result<_>>().map(Some)
            }
            _ => Ok(None),
        }
    }
}
