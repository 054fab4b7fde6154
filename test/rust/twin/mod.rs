//! The slow twin: the manual's rules, applied a byte at a time to a text that is all in memory.
//!
//! It shares no code with the product, and has no blocks, threads or short cuts. Of a refusal it knows the cause and
//! the line, but not the words or the advice.

mod look;
pub mod number;
mod questions;
mod rows;
pub mod sort;
pub mod split;
mod table;
mod top;

pub use table::{column, read};

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub header: Option<bool>,
    pub skip: Option<usize>,
    pub comment: Option<String>,
    pub quoted: Option<bool>,
    pub escapes_quotes: bool,
    pub is_dump: bool,
    /// A space stands for whitespace.
    pub delimiter: Option<u8>,
    pub row_names: Option<bool>,
    pub skip_after_header: Option<usize>,
    pub end_at: Option<String>,
    pub null_padding: bool,
    pub keep_empty_rows: bool,
    pub keep_empty_cells: bool,
    pub nullstr: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Column {
    pub name: String,
    pub sql_type: &'static str,
    pub values: Vec<Value>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Null,
    Boolean(bool),
    Integer(i128),
    /// As bits, so that the two zeros differ and NaN equals itself.
    Double(u64),
    Text(String),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Refusal {
    pub cause: Cause,
    /// 0 for an empty file.
    pub line: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cause {
    Empty,
    Encoding,
    Nul,
    Width,
    UnnamedColumn,
    BadQuote,
    UnfinishedCell,
    TwoQuoteReadings,
    TitleOrTable,
    HeaderOrComment,
    HeaderOrData,
    ExtraCell,
    Units,
    Delimiter,
    DecimalSeparator,
}
