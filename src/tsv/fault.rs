//! What can be wrong with a file, and how we say it. What to try about it is in [`super::repair`].

use std::collections::BTreeMap;

use super::{MAX_COLUMNS, MAX_LINES_ABOVE, MAX_ROW_BYTES, split::Delimiter};
use crate::{
    advice::Message,
    error::Error,
    infer::{ColumnType, Numerals, Rule, Typing},
    wording::{counted, shown},
};

#[derive(Clone, Debug, thiserror::Error)]
pub enum Fault {
    // A bad row, which `max_rejects` can leave out.
    #[error("the row {row} has {} where the table has {expected}", counted(*.found, "cell"))]
    WrongWidth { row: String, found: usize, expected: usize },
    #[error("the byte 0x{byte:02X}{} is not valid UTF-8", in_column(.column.as_deref()))]
    NotUtf8 { byte: u8, column: Option<String> },
    #[error(transparent)]
    Misfit(Misfit),

    // A file that makes no table.
    #[error("the text{} is not valid {encoding}; check the encoding", in_column(.column.as_deref()))]
    NotInEncoding { encoding: &'static str, column: Option<String> },
    #[error("the header has a NUL byte, so this is not UTF-8 text")]
    NulInHeader { utf16: &'static str },
    #[error("the row has {}, but other rows have a value in column {width}, which has no name", counted(*.found, "cell"))]
    LacksUnnamedColumn { found: usize, width: usize },
    #[error("the quoted cell {0} goes on after its closing quote")]
    TextAfterQuote(String),
    #[error("the quoted cell {0} never closes")]
    UnclosedQuote(String),
    #[error("the file ends in the middle of the cell {0}, after an escaped line end")]
    UnfinishedCell(String),
    #[error("the row passes the limit of {} MiB", MAX_ROW_BYTES >> 20)]
    RowTooLong,
    #[error("the lines above the table pass the limit of {} MiB or {MAX_LINES_ABOVE} lines; skip them", MAX_ROW_BYTES >> 20)]
    PreambleTooLong,
    #[error("the table passes the limit of {MAX_COLUMNS} columns")]
    TooManyColumns,

    // A question, where a file has two readings.
    #[error(
        "a quoted cell holds a line end or a tab, but the file makes a table with its quotes as plain characters too"
    )]
    TwoQuoteReadings,
    #[error("the file has bad rows whether its cells are quoted or not, and which rows those are depends on it")]
    UnsettledQuotes,
    #[error("{title} could be a title or part of the table")]
    TitleOrTable { title: String, table_line: u64 },
    #[error("{0} could be the header or a comment")]
    HeaderOrComment(String),
    #[error("this line could be names or data, as {0} fits the column below it")]
    HeaderOrData(String),
    #[error("this line could be names or data, as {0} comes again as a value below it")]
    HeaderComesAgain(String),
    #[error("the rows have one cell more than the header, which could be their first or their last")]
    ExtraCell,
    #[error("{row} has words over columns of numbers, so it could be units or a second header")]
    WordsOverNumbers { row: String, last_line: u64, lines_after_header: u64 },
    #[error("there are no tabs, but the lines make a table when they are split at {}", described(*.delimiter))]
    OtherDelimiter { delimiter: Delimiter, skip: Option<u64> },
    #[error(
        "{} in column {} could be a decimal or a whole number in groups of three, as column {} has commas in its numbers",
        shown(.cell), shown(.column), shown(.comma_column)
    )]
    PointOrThousands { cell: String, column: String, comma_column: String, commas_could_group: bool },
}

fn in_column(column: Option<&str>) -> String {
    column.map_or(String::new(), |column| format!(" in column {}", shown(column)))
}

fn described(delimiter: Delimiter) -> String {
    if delimiter == Delimiter::Whitespace { "spaces".into() } else { shown(delimiter.name()) }
}

impl Fault {
    pub fn at(self, line: u64) -> FaultAt {
        FaultAt { line, fault: self }
    }

    pub fn is_bad_row(&self) -> bool {
        matches!(self, Self::WrongWidth { .. } | Self::NotUtf8 { .. } | Self::Misfit(_))
    }

    pub fn is_bad_quote(&self) -> bool {
        matches!(self, Self::TextAfterQuote(_) | Self::UnclosedQuote(_))
    }

    /// Without the advice that [`super::repair`] finds by looking at the file.
    pub fn message(&self, typing: &Typing, refused: &RefusedNumbers) -> Message {
        match self {
            Self::Misfit(misfit) => misfit.message(typing, refused.of(&misfit.column)),
            other => other.to_string().into(),
        }
    }

    /// Whether this says that the rows make no table, which another reading of the quotes might.
    pub fn breaks_the_table(&self) -> bool {
        self.is_bad_quote() || matches!(self, Self::WrongWidth { .. } | Self::RowTooLong)
    }
}

#[derive(Clone, Debug)]
pub struct FaultAt {
    /// Counted from 1, in whatever text was looked at.
    pub line: u64,
    pub fault: Fault,
}

impl FaultAt {
    /// The same fault, in a text that has `lines` more before it.
    pub fn below(self, lines: u64) -> Self {
        self.fault.at(self.line + lines)
    }
}

/// A cell that the pin of its column cannot hold.
#[derive(Clone, Debug, thiserror::Error)]
#[error("column {} {demand}, but {} does not fit", shown(.column), shown(.cell))]
pub struct Misfit {
    column: String,
    demand: String,
    cell: String,
}

impl Misfit {
    pub fn new(column: &str, rule: &Rule, cell: &str) -> Self {
        let pin = rule.pin.unwrap_or(ColumnType::Varchar);
        let demand =
            if rule.is_from_schema { format!("is {pin} in the schema") } else { format!("is pinned to {pin}") };
        Self { column: column.into(), demand, cell: cell.into() }
    }

    /// With advice that allows for the column's `others`.
    pub fn message(&self, typing: &Typing, others: Numerals) -> Message {
        Message::from(self.to_string()).advising(typing.misfit_advice(&self.column, self.cell.as_bytes(), others))
    }
}

/// The numbers that the pin of each column refuses, by its lower-case name. Advice to change the pin must hold them all.
#[derive(Clone, Default)]
pub struct RefusedNumbers(BTreeMap<String, Numerals>);

impl RefusedNumbers {
    pub fn add(&mut self, column: &str, numerals: Numerals) {
        self.0.entry(column.to_lowercase()).or_default().merge(numerals);
    }

    pub fn merge(&mut self, other: Self) {
        other.0.into_iter().for_each(|(column, numerals)| self.add(&column, numerals));
    }

    fn of(&self, column: &str) -> Numerals {
        self.0.get(&column.to_lowercase()).copied().unwrap_or_default()
    }
}

pub fn changed(path: &str) -> Error {
    Error::Invalid(format!("{path} changed after the query was planned; run or prepare the query again"))
}
