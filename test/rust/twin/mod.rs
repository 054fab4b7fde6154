//! The slow twin: the manual's rules, applied a byte at a time to a text that is all in memory.
//!
//! It shares no code with the product, and has no blocks, threads or short cuts. It says whether a text is refused,
//! but not in which words.

pub mod number;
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
    pub backslash_escapes: bool,
    pub delimiter: Option<u8>,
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
pub enum Refusal {
    /// This reading of the quotes makes no table, though another might.
    NoTable,
    Other(&'static str),
}
