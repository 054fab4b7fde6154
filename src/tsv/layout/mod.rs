//! The rules for the top of a file and for odd rows.
//!
//! [`top::find`] goes through the first lines to the header, and [`questions`] looks at the first rows for anything that
//! has two readings. Together they give the [`Layout`], to which [`rows`] then holds every row.

pub mod columns;
pub mod lines;
pub mod look;
mod other_delimiter;
pub mod questions;
pub mod rows;
pub mod top;

use self::rows::Shape;
use super::fault::FaultAt;

#[derive(Clone)]
pub struct Layout {
    pub shape: Shape,
    /// The header's cells; none with `header := false`.
    pub header: Vec<String>,
    /// The header, or the first row where there is none, as it is written.
    pub first_text: Vec<u8>,
    pub first_line: u64,
    /// The line after the header.
    pub line_under_header: u64,
    /// Where the rows start.
    pub data_line: u64,
    /// Lines that start with `#`, skipped right under the header.
    pub remarks: u64,
    /// Whether each row starts with a cell that the header has no name for.
    pub has_row_names: bool,
    pub header_evidence: HeaderEvidence,
    /// Asked only once the quotes are settled, as the other reading of them may raise none.
    pub question: Option<FaultAt>,
    /// Asked only if the table has no rows, since a title above the header may then be the real header.
    pub title_doubt: Option<FaultAt>,
}

/// What a file shows about its first line being names. Another file with the same header can remove a doubt.
#[derive(Clone, Default)]
pub enum HeaderEvidence {
    #[default]
    None,
    Proof,
    Doubt(FaultAt),
}

impl Layout {
    /// Whether the header has a cell in quotes, however the file is being read.
    pub fn has_quoted_name(&self) -> bool {
        let mut cells = self.first_text.split(|&byte| self.shape.dialect.delimiter.has(byte));
        !self.header.is_empty() && cells.any(super::split::cell::is_quoted)
    }
}
