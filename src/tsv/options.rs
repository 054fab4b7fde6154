//! What the user can say about a file. `None` leaves a matter to the rules.

use encoding_rs::Encoding;

use super::split::{Delimiter, Quoting};
use crate::{
    advice::{Advice, Message},
    error::Result,
    infer::{ColumnType, Typing},
    options::{Options, must_be},
    value::Value,
};

#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    // Where the table is, and how it is written. Advice can change these, and is tried through `with_layout`.
    pub header: Option<bool>,
    pub names: Vec<String>,
    pub row_names: Option<bool>,
    pub skip: Option<u64>,
    pub skip_after_header: Option<u64>,
    pub comments: Vec<String>,
    pub end_at: Option<String>,
    pub quoting: Option<Quoting>,
    pub delimiter: Option<Delimiter>,
    pub encoding: Option<&'static Encoding>,
    pub null_padding: bool,
    pub keep_empty_rows: bool,

    // How files and their rows make one table.
    pub bad_rows: BadRowPolicy,
    pub normalize_names: bool,
    pub rename: Vec<(String, String)>,
    pub union_by_name: bool,
    pub hive_partitioning: bool,
    pub filename: bool,
    pub schema_of: Option<Schema>,
    pub typing: Typing,
    /// Whether [`super::Table::preambles`] will be called.
    pub keeps_preamble: bool,
    /// Whether these files are only a part of the table, so that options may name columns that they lack.
    pub is_part: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum BadRowPolicy {
    #[default]
    Refuse,
    /// Leave out up to this many.
    Reject(u64),
    /// Leave out all, to be listed. A header that differs from the others or from the schema is listed too.
    List,
}

#[derive(Clone, Debug)]
pub enum Schema {
    OfParquet(String),
    Given(Vec<(String, ColumnType)>),
}

impl ReadOptions {
    /// Besides [`Typing::OPTIONS`].
    pub const OPTIONS: &[&str] = &[
        "header",
        "names",
        "row_names",
        "skip",
        "skip_after_header",
        "comment",
        "end_at",
        "quote",
        "escape",
        "backslash_escapes",
        "delim",
        "encoding",
        "null_padding",
        "keep_empty_rows",
        "max_rejects",
        "normalize_names",
        "rename",
        "union_by_name",
        "hive_partitioning",
        "filename",
        "schema_of",
    ];

    pub fn new(given: &Options) -> Result<Self> {
        let is_on = |name| given.flag(name).map(|flag| flag.unwrap_or(false));
        let max_rejects = given.count("max_rejects")?.filter(|&most| most > 0);
        let options = Self {
            bad_rows: max_rejects.map_or(BadRowPolicy::Refuse, BadRowPolicy::Reject),
            normalize_names: is_on("normalize_names")?,
            rename: given.text_entries("rename", "{'old': 'new'}")?,
            union_by_name: is_on("union_by_name")?,
            hive_partitioning: is_on("hive_partitioning")?,
            filename: is_on("filename")?,
            schema_of: schema(given)?,
            typing: Typing::new(given)?,
            ..Self::default()
        };
        options.with_layout(given)
    }

    /// These options, with those on the layout replaced where `given` has them.
    pub(super) fn with_layout(self, given: &Options) -> Result<Self> {
        let is_one_line = |text: &String| !text.contains(['\n', '\r']);
        let comments = given.texts("comment")?.unwrap_or(self.comments);
        if !comments.iter().all(is_one_line) {
            return Err(must_be("comment", "on one line"));
        }
        let options = Self {
            header: given.flag("header")?.or(self.header),
            names: given.texts("names")?.unwrap_or(self.names),
            row_names: given.flag("row_names")?.or(self.row_names),
            skip: given.count("skip")?.or(self.skip),
            skip_after_header: given.count("skip_after_header")?.or(self.skip_after_header),
            comments: comments.into_iter().filter(|comment| !comment.is_empty()).collect(),
            end_at: given
                .parsed("end_at", "on one line", |text| Some(text.into()).filter(is_one_line))?
                .or(self.end_at),
            quoting: quoting(given)?.or(self.quoting),
            delimiter: delimiter(given)?.or(self.delimiter),
            encoding: encoding(given)?.or(self.encoding),
            null_padding: given.flag("null_padding")?.unwrap_or(self.null_padding),
            keep_empty_rows: given.flag("keep_empty_rows")?.unwrap_or(self.keep_empty_rows),
            ..self
        };
        match (options.quoting, options.delimiter) {
            (Some(Quoting::Backslash | Quoting::Escaped), Some(Delimiter::Byte(b'\\'))) => {
                Err(Message::about("delim", "must be different from escape").naming("escape").into())
            }
            (Some(Quoting::Escaped), Some(Delimiter::Whitespace)) => Err(must_be("delim", "one character in a dump")),
            _ if !options.has_header() && options.skip_after_header > Some(0) => {
                Err(must_be("skip_after_header", "left out where there is no header"))
            }
            _ => Ok(options),
        }
    }

    /// The file that `schema_of` names.
    pub fn schema_file(&self) -> Option<&str> {
        match &self.schema_of {
            Some(Schema::OfParquet(path)) => Some(path),
            _ => None,
        }
    }

    pub(super) fn has_header(&self) -> bool {
        self.header != Some(false)
    }
}

fn quoting(given: &Options) -> Result<Option<Quoting>> {
    let is_quoted = given.parsed("quote", "'\"' or ''", |text| matches!(text, "" | "\"").then_some(text == "\""))?;
    let is_backslash =
        given.parsed("escape", "'\"' or '\\'", |text| matches!(text, "" | "\"" | "\\").then_some(text == "\\"))?;
    let has_backslash_quotes = is_backslash == Some(true);
    if given.flag("backslash_escapes")? == Some(true) {
        if is_quoted == Some(true) || has_backslash_quotes {
            return Err(must_be("backslash_escapes", "left out for a file whose cells are quoted"));
        }
        return Ok(Some(Quoting::Escaped));
    }
    if is_quoted == Some(false) && has_backslash_quotes {
        let dump = Advice::new("if this is a database's dump", "backslash_escapes", true).and("escape", "");
        let literal = Advice::new("if backslashes are plain characters", "escape", "");
        let message = Message::about("escape", "cannot be a backslash while quote is empty, as it is for quoted cells");
        return Err(message.naming("quote").advising([dump, literal]).into());
    }
    Ok(match is_quoted {
        Some(false) => Some(Quoting::Literal),
        // To give R's escape is to say that the file is quoted.
        _ if has_backslash_quotes => Some(Quoting::Backslash),
        Some(true) => Some(Quoting::Doubled),
        None => None,
    })
}

fn delimiter(given: &Options) -> Result<Option<Delimiter>> {
    let rule = "one ASCII character that is no quote or line end, or 'whitespace'";
    given.parsed("delim", rule, |text| match *text.as_bytes() {
        [b'\\', b't'] => Some(Delimiter::TAB),
        [byte] if !b"\0\"\n\r".contains(&byte) => Some(Delimiter::Byte(byte)),
        _ => text.eq_ignore_ascii_case("whitespace").then_some(Delimiter::Whitespace),
    })
}

fn encoding(given: &Options) -> Result<Option<&'static Encoding>> {
    given.parsed("encoding", "a WHATWG label such as 'latin1' or 'utf-16le'", |label| {
        // DuckDB and Python spell it latin-1.
        Encoding::for_label_no_replacement(label.to_ascii_lowercase().replace("latin-", "latin").as_bytes())
    })
}

fn schema(given: &Options) -> Result<Option<Schema>> {
    if !matches!(given.get("schema_of"), Some(Value::Struct(_))) {
        return Ok(given.path("schema_of")?.map(Schema::OfParquet));
    }
    let columns = given.text_entries("schema_of", "{'id': 'BIGINT'}")?.into_iter();
    let columns = columns.map(|(name, column_type)| Ok((name, column_type.parse()?)));
    Ok(Some(Schema::Given(columns.collect::<Result<_>>()?)))
}
