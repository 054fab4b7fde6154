//! Lists the rows that the survey left out. It only counted them, so the blocks that have any are read again.

use std::sync::Arc;

use super::blocks::{BlockReader, Fetched};
use crate::{
    advice::Message,
    error::Result,
    runtime::{Host, OrderedTasks, Resources, Workers},
    tsv::{
        Table,
        layout::{Layout, rows::Flaw},
        split::{LineCounter, Row},
        table::File,
    },
};

pub struct BadRow {
    pub file: String,
    /// On which the row starts.
    pub line: u64,
    /// As the file has it once decompressed, and in UTF-8 if that is not its encoding. With no line end.
    pub text: Vec<u8>,
    pub faults: Vec<RowFault>,
}

pub struct RowFault {
    pub column: Option<String>,
    pub kind: FaultKind,
    pub message: Message,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FaultKind {
    Width,
    Encoding,
    Pin,
    Schema,
}

impl FaultKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Width => "width",
            Self::Encoding => "encoding",
            Self::Pin => "pin",
            Self::Schema => "schema",
        }
    }
}

/// Every bad row of a table, in file order and in bounded memory.
pub struct BadRows {
    table: Arc<Table>,
    workers: Arc<Workers>,
    /// The next block to look at.
    file: usize,
    block: usize,
    reader: BlockReader,
    listing: OrderedTasks<Vec<BadRow>>,
    listed: std::vec::IntoIter<BadRow>,
}

impl BadRows {
    pub fn new(table: &Arc<Table>, resources: &Resources) -> Self {
        table.files.iter().for_each(|file| file.source.mark_as_read());
        let workers = resources.workers();
        Self {
            table: table.clone(),
            listing: OrderedTasks::new(&workers),
            workers,
            file: 0,
            block: 0,
            reader: BlockReader::default(),
            listed: Vec::new().into_iter(),
        }
    }

    pub fn next(&mut self, host: &dyn Host) -> Result<Option<BadRow>> {
        loop {
            if let Some(row) = self.listed.next() {
                return Ok(Some(row));
            }
            while !self.listing.is_full() && self.file < self.table.files.len() {
                self.look_at_next_block(host)?;
            }
            let Some(rows) = self.listing.next().transpose()? else { return Ok(None) };
            self.listed = rows.into_iter();
        }
    }

    fn look_at_next_block(&mut self, host: &dyn Host) -> Result<()> {
        let Self { file, block, .. } = *self;
        let content = &self.table.files[file];
        if block == 0 && !content.header_faults.is_empty() {
            let row = header_row(content, &content.survey.layout);
            self.listing.push(0, move || Ok(vec![row]));
        }
        if content.survey.blocks[block].has_bad_rows {
            host.check_interrupt()?;
            let fetched = self.reader.fetch(host, content, block, &self.workers)?;
            let table = self.table.clone();
            self.listing.push(0, move || list(&table, &table.files[file], block, fetched));
        }
        self.block += 1;
        if self.block == content.survey.blocks.len() {
            self.file += 1;
            self.block = 0;
            self.reader = BlockReader::default();
        }
        Ok(())
    }
}

fn header_row(file: &File, layout: &Layout) -> BadRow {
    let fault = |(column, message): &(Option<String>, Message)| RowFault {
        column: column.clone(),
        kind: FaultKind::Schema,
        message: message.clone(),
    };
    let faults = file.header_faults.iter().map(fault).collect();
    BadRow { file: file.source.path.clone(), line: layout.first_line, text: layout.first_text.clone(), faults }
}

fn list(table: &Table, file: &File, block: usize, fetched: Fetched) -> Result<Vec<BadRow>> {
    let text = fetched.text(file, block)?;
    let checker = &file.survey.checker;
    let mut lines = LineCounter::new(&text, &checker.shape.dialect, file.survey.blocks[block].first_line);
    Ok(checker.with_good_rows(&text, |rows| {
        let describe = |&(row, flaw): &(Row, Flaw)| {
            let (fault, column, _) = checker.describe(&rows, row, flaw);
            let kind = match flaw {
                Flaw::Width => FaultKind::Width,
                Flaw::Encoding => FaultKind::Encoding,
                Flaw::Misfit(column) if checker.columns.rules.of(column).is_from_schema => FaultKind::Schema,
                Flaw::Misfit(_) => FaultKind::Pin,
            };
            let message = fault.message(&table.options.typing, &table.refused_numbers);
            RowFault { column: column.map(String::from), kind, message }
        };
        let bad_row = |flaws: &[(Row, Flaw)]| {
            let (row, _) = flaws[0];
            BadRow {
                file: file.source.path.clone(),
                line: lines.line_of(rows.index().bytes(row.first, 1).start),
                text: rows.written(row).to_vec(),
                faults: flaws.iter().map(describe).collect(),
            }
        };
        rows.flaws.chunk_by(|(one, _), (next, _)| one == next).map(bad_row).collect()
    }))
}
