//! What the user can say about a file. `None` leaves a matter to the rules.

use encoding_rs::Encoding;

use crate::{
    error::Result,
    infer::Typing,
    options::{Options, must_be},
};

#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    pub header: Option<bool>,
    pub names: Vec<String>,
    pub skip: Option<u64>,
    pub comment: Option<String>,
    pub quoted: Option<bool>,
    pub backslash_escapes: bool,
    pub delimiter: Option<u8>,
    pub encoding: Option<&'static Encoding>,
    pub null_padding: bool,
    pub keep_empty_rows: bool,
    pub filename: bool,
    pub typing: Typing,
}

impl ReadOptions {
    /// Besides [`Typing::OPTIONS`].
    pub const OPTIONS: &[&str] = &[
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

    pub fn new(given: &Options) -> Result<Self> {
        let one_of =
            |name, rule, (no, yes)| given.parsed(name, rule, |text| (text == no || text == yes).then_some(text == yes));
        let delimiter =
            given.parsed("delim", "one ASCII character, and not a quote or a line end", |text| {
                match *text.as_bytes() {
                    [b'\\', b't'] => Some(b'\t'),
                    [byte] if !b"\0\"\n\r".contains(&byte) => Some(byte),
                    _ => None,
                }
            })?;
        let is_one_line = |text: &str| (!text.contains(['\n', '\r'])).then(|| text.to_owned());
        let mut options = Self {
            header: given.flag("header")?,
            names: given.texts("names")?.unwrap_or_default(),
            skip: given.count("skip")?,
            comment: given.parsed("comment", "on one line", is_one_line)?.filter(|comment| !comment.is_empty()),
            quoted: one_of("quote", "'\"' or ''", ("", "\""))?,
            backslash_escapes: one_of("escape", "'\"' or '\\'", ("\"", "\\"))?.unwrap_or(false),
            delimiter,
            encoding: given.parsed("encoding", "a WHATWG label such as 'latin1' or 'utf-16le'", |label| {
                // DuckDB and Python spell it latin-1.
                Encoding::for_label_no_replacement(label.to_ascii_lowercase().replace("latin-", "latin").as_bytes())
            })?,
            null_padding: given.flag("null_padding")?.unwrap_or(false),
            keep_empty_rows: given.flag("keep_empty_rows")?.unwrap_or(false),
            filename: given.flag("filename")?.unwrap_or(false),
            typing: Typing::new(given)?,
        };
        // To give R's escape is to say that the file is quoted.
        options.quoted = options.quoted.or(options.backslash_escapes.then_some(true));
        if options.backslash_escapes && delimiter == Some(b'\\') {
            return Err(must_be("delim", "different from escape"));
        }
        Ok(options)
    }

    pub(super) fn has_header(&self) -> bool {
        self.header != Some(false)
    }
}
