//! What can be wrong with a file, and how we say it.

use crate::tsv::{MAX_COLUMNS, MAX_LINES_ABOVE, MAX_ROW_BYTES};
use crate::{error::Error, infer::ColumnType, wording::counted};

/// Why a reading of a file ended early.
#[derive(Debug)]
pub enum Stop {
    Fault { line: u64, fault: Fault },
    Other(Error),
}

#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("the byte 0x{0:02X} is not valid UTF-8; if the file is Latin-1 or from Windows, try encoding := 'latin1'")]
    NotUtf8(u8),
    #[error("the text is not valid {0}; check the encoding")]
    NotInEncoding(&'static str),
    #[error("the header has a NUL byte, so this is not UTF-8 text; if it is UTF-16, try encoding := '{0}'")]
    NulInHeader(&'static str),
    #[error("the row passes the limit of {} MiB", MAX_ROW_BYTES >> 20)]
    RowTooLong,
    #[error("the lines above the table pass the limit of {} MiB or {MAX_LINES_ABOVE} lines; try skip", MAX_ROW_BYTES >> 20)]
    PreambleTooLong,
    #[error("the table passes the limit of {MAX_COLUMNS} columns")]
    TooManyColumns,
    #[error("{}", wrong_width(*.found, *.expected, .row, *.fix))]
    WrongWidth { found: usize, expected: usize, row: String, fix: WidthFix },
    #[error(
        "the row has one cell more than the header, as if it began with a row name, but line {other_line} does not \
         end in such an extra value; to name the columns yourself, try skip := {skip}, header := false, names := [...]"
    )]
    UnevenRowNames { other_line: u64, skip: u64 },
    #[error(
        "the row has {}, but other rows have a value in column {width}, which has no name; to fill short rows with \
         NULL, try null_padding := true",
        counted(*.found, "cell")
    )]
    LacksUnnamedColumn { found: usize, width: usize },
    #[error("the quoted cell {0} goes on after its closing quote")]
    TextAfterQuote(String),
    #[error("the quoted cell {0} never closes")]
    UnclosedQuote(String),
    #[error(
        "{0}. If the file writes a quote in a cell as \\\", try escape := '\\'; if its \
         quotes are plain characters, try quote := ''"
    )]
    BrokenQuotes(Box<Fault>),
    #[error(
        "a quoted cell holds a line end or a tab, but the file makes a table with its quotes as plain characters \
         too; try quote := '\"' if cells are quoted, or quote := '' if not"
    )]
    TwoQuoteReadings,
    #[error(
        "{title} could be a title or part of the table; try skip := {past} to drop it, or skip := {before} to start \
         the table there"
    )]
    TitleOrTable { title: String, past: u64, before: u64 },
    #[error(
        "{row} could be the header or a comment; try comment := '#' if lines that start with # are comments, or \
         skip := {before} if this one is the header"
    )]
    HeaderOrComment { row: String, before: u64 },
    #[error(
        "this line could be names or data, as {0} fits the column below it; try header := false if it is data, or \
         header := true if it is names"
    )]
    HeaderOrData(String),
    #[error(
        "there are no tabs, and every line has the same number of '{0}'; try delim := '{0}', or delim := '\\t' if \
         this is one column"
    )]
    OtherDelimiter(char),
    #[error("column {column} is pinned to {pin} by types, but {cell} does not fit{fix}")]
    Misfit { column: String, pin: ColumnType, cell: String, fix: String },
}

#[derive(Clone, Copy, Debug)]
pub enum WidthFix {
    Comment,
    NullPadding,
    /// The lines above the table look like a preamble.
    Skip(u64),
    MoreNames,
}

fn wrong_width(found: usize, expected: usize, row: &str, fix: WidthFix) -> String {
    let fix = match fix {
        WidthFix::Comment => "if such lines are comments, try comment := '#'".into(),
        WidthFix::NullPadding => "to fill short rows with NULL, try null_padding := true".into(),
        WidthFix::Skip(lines) => format!("if the table starts on line {}, try skip := {lines}", lines + 1),
        WidthFix::MoreNames => "look for a tab inside a cell or a name that the header lacks, or read rows of any \
                                width with header := false, null_padding := true"
            .into(),
    };
    format!("the row {row} has {} where the table has {expected}; {fix}", counted(found, "cell"))
}

impl Fault {
    pub fn at(self, line: u64) -> Stop {
        Stop::Fault { line, fault: self }
    }

    pub fn in_file(&self, path: &str, line: u64) -> Error {
        Error::Invalid(format!("{path}, line {line}: {self}"))
    }

    pub fn is_bad_quote(&self) -> bool {
        matches!(self, Self::TextAfterQuote(_) | Self::UnclosedQuote(_))
    }

    /// Whether this says that the rows make no table, which another reading of the quotes might.
    pub fn breaks_the_table(&self) -> bool {
        self.is_bad_quote() || matches!(self, Self::WrongWidth { .. } | Self::UnevenRowNames { .. } | Self::RowTooLong)
    }
}

impl Stop {
    pub fn in_file(self, path: &str) -> Error {
        match self {
            Self::Fault { line, fault } => fault.in_file(path, line),
            Self::Other(error) => error,
        }
    }
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}

pub fn changed(path: &str) -> Error {
    Error::Invalid(format!("{path} changed after the query was planned; run or prepare the query again"))
}
