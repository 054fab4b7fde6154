//! Many files as one table.

mod checks;
mod columns;
mod files;
mod headings;
mod join;
mod remembered;
mod schema;

use std::{
    ops::Range,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use self::join::Join;
use super::{
    ReadOptions,
    bytes::source::Source,
    expand,
    fault::{RefusedNumbers, changed},
    repair::Call,
    survey::{Survey, kept::KeptText},
};
use crate::{
    advice::Message,
    error::{Error, Result},
    infer::{ColumnType, Kinds, Rule, Rules},
    runtime::{Host, Resources, is_url},
    wording::Note,
};

/// A first scan that starts this soon after the survey belongs to the same run of the same statement.
const SAME_RUN: Duration = Duration::from_secs(1);

pub struct Table {
    pub columns: Vec<Column>,
    pub options: Arc<ReadOptions>,
    pub(super) files: Vec<File>,
    pub(super) refused_numbers: RefusedNumbers,
    rules: Rules,
    /// On the table as a whole. Each file's survey has its own.
    notes: Vec<Note>,
    patterns: Vec<String>,
    surveyed_at: Instant,
    was_scanned: AtomicBool,
}

pub struct Column {
    pub name: String,
    pub column_type: ColumnType,
    pub is_pinned: bool,
    /// What its cells were, where the type is inferred.
    pub kinds: Kinds,
    pub(super) origin: Origin,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Origin {
    /// The files' cells, found through this place in each [`File::cells`].
    Cells(usize),
    /// The folder `key=value` in each file's path.
    Folder(String),
    Filename,
    /// Only `schema_of` has it.
    Nowhere,
}

pub(super) struct File {
    pub source: Source,
    /// Its evidence on types has moved to the table.
    pub survey: Survey,
    pub kept: Option<KeptText>,
    /// For each of the table's columns of cells, the file's column. Past its end, the file has none.
    pub cells: Arc<[Option<usize>]>,
    pub folders: Vec<(String, Option<String>)>,
    /// Under `BadRowPolicy::List`, each way in which its header differs from the others or the schema, by column.
    pub header_faults: Vec<(Option<String>, Message)>,
}

/// Where one file has the values of one column.
#[derive(Clone, Copy)]
pub(super) enum Values<'a> {
    Column(usize),
    /// The same in every row, or NULL.
    Constant(Option<&'a str>),
}

impl Table {
    /// Reads all of each file that `patterns` name.
    pub fn survey(host: &dyn Host, patterns: &[String], options: ReadOptions, resources: &Resources) -> Result<Self> {
        let options = Arc::new(schema::resolved(host, options)?);
        let paths = expand(host, patterns)?;
        let mut join = Join::new(Call { host, paths: &paths, options: &options, resources });
        files::survey_each(host, &paths, &options, resources, |source, verdict| join.add(source, verdict))?;
        checks::check_layouts(&join)?;
        checks::check_headings(&mut join)?;
        let columns::Described { columns, rules, notes } = columns::describe(&mut join)?;
        checks::check_bad_rows(&join)?;
        Ok(Self {
            columns,
            options: join.options,
            files: join.files,
            refused_numbers: join.summary.faults.refused_numbers,
            rules,
            notes,
            patterns: patterns.to_vec(),
            surveyed_at: Instant::now(),
            was_scanned: false.into(),
        })
    }

    pub fn rows(&self) -> usize {
        self.files.iter().map(|file| file.survey.summary.rows).sum()
    }

    /// How many rows of these files are left out.
    pub fn bad_rows(&self, files: Range<usize>) -> u64 {
        self.files[files].iter().map(|file| file.survey.summary.faults.bad_rows).sum()
    }

    pub fn text_bytes(&self) -> usize {
        self.files.iter().flat_map(|file| &file.survey.blocks).map(|block| block.len).sum()
    }

    pub fn names(&self) -> Vec<String> {
        self.columns.iter().map(|column| column.name.clone()).collect()
    }

    /// The first file's header, before any option or rule has changed its names.
    pub fn written_header(&self) -> &[String] {
        self.files.first().map_or(&[], |file| &file.survey.layout.header)
    }

    /// What the options say about a column.
    pub fn rule(&self, column: usize) -> &Rule {
        self.rules.of(column)
    }

    /// Each file's path, size on disk and rows.
    pub fn inputs(&self) -> impl Iterator<Item = (&str, u64, usize)> {
        self.files.iter().map(|file| (file.source.path.as_str(), file.source.size, file.survey.summary.rows))
    }

    /// The lines above the table in each of these files. Empty without [`ReadOptions::keeps_preamble`].
    pub fn preambles(&self, files: Range<usize>) -> impl Iterator<Item = &str> {
        self.files[files].iter().map(|file| file.survey.preamble.as_str())
    }

    pub fn notes(&self) -> impl Iterator<Item = &Note> {
        self.notes_on(0..self.files.len())
    }

    /// The notes on some of the files, and on the table.
    pub fn notes_on(&self, files: Range<usize>) -> impl Iterator<Item = &Note> {
        self.files[files].iter().flat_map(|file| &file.survey.notes).chain(&self.notes)
    }

    pub fn is_filename(&self, column: usize) -> bool {
        self.columns[column].origin == Origin::Filename
    }

    /// Checks, before a scan, what the scan will not: that the globs still match the same files, and that the files
    /// whose text we kept are as they were.
    pub fn check_unchanged(&self, host: &dyn Host) -> Result<()> {
        let is_same_run = !self.was_scanned.swap(true, Relaxed) && self.surveyed_at.elapsed() < SAME_RUN;
        let paths = expand(host, &self.patterns)?;
        if !paths.iter().eq(self.files.iter().map(|file| &file.source.path)) {
            return Err(changed(&format!("the list of files in {}", self.patterns.join(", "))));
        }
        for File { source, survey, .. } in self.files.iter().filter(|file| file.kept.is_some()) {
            // An object is replaced whole, so what was fetched of it is no mixture, and a second fetch is costly.
            let is_trusted = is_same_run && is_url(&source.path);
            if !is_trusted && !survey.matches_stored_bytes(source, host)? {
                return Err(changed(&source.path));
            }
        }
        Ok(())
    }
}

impl Survey {
    /// Whether the stored bytes are still those that were surveyed.
    fn matches_stored_bytes(&self, source: &Source, host: &dyn Host) -> Result<bool> {
        if let Some(fingerprint) = self.fingerprint {
            return Ok(source.fingerprint(host)? == fingerprint);
        }
        let mut reader = source.open(host, 0)?;
        for block in &self.blocks {
            if !block.is(&block.read(&mut reader, &source.path)?) {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

impl File {
    /// The error for a file whose text is not the one that was surveyed.
    pub fn changed(&self) -> Error {
        remembered::forget(&self.source.path);
        changed(&self.source.path)
    }

    /// Whether a scan can start at any block.
    pub fn can_seek(&self) -> bool {
        self.kept.is_some() || self.survey.fingerprint.is_none() && self.source.can_seek()
    }

    pub fn values(&self, origin: &Origin) -> Values<'_> {
        match origin {
            Origin::Cells(place) => {
                self.cells.get(*place).copied().flatten().map_or(Values::Constant(None), Values::Column)
            }
            Origin::Folder(key) => Values::Constant(self.folder(key).and_then(Option::as_deref)),
            Origin::Filename => Values::Constant(Some(&self.source.path)),
            Origin::Nowhere => Values::Constant(None),
        }
    }

    /// `None` where the path has no such folder. Of two, the inner one counts.
    fn folder(&self, key: &str) -> Option<&Option<String>> {
        self.folders.iter().rfind(|(other, _)| other.to_lowercase() == key.to_lowercase()).map(|(_, value)| value)
    }

    /// Its own columns as it spells and orders them, then those of `table` that its path gives.
    fn column_names<'a>(&'a self, table: &'a [(String, Origin)]) -> impl Iterator<Item = &'a str> {
        let own = &self.survey.checker.columns.names[..self.survey.summary.widths.filled];
        let from_path = table.iter().filter(|(_, origin)| !matches!(origin, Origin::Cells(_)) && self.has(origin));
        own.iter().chain(from_path.map(|(name, _)| name)).map(String::as_str)
    }

    fn has(&self, origin: &Origin) -> bool {
        match origin {
            Origin::Folder(key) => self.folder(key).is_some(),
            origin => !matches!(self.values(origin), Values::Constant(None)),
        }
    }
}
