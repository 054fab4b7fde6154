//! Many files as one table: their surveys, joined.

use std::{
    collections::VecDeque,
    io::Cursor,
    ops::Range,
    sync::{Arc, atomic::AtomicUsize},
};

use bytes::Bytes;

use crate::tsv::{
    ReadOptions,
    bytes::decode::{failed_to_read, read_up_to},
    bytes::source::{self, Source},
    layout::fault::{Fault, changed},
    layout::names,
    layout::rows::Shape,
    split::blocks::Block,
    survey::file::{Survey, survey},
    survey::reading::Setting,
};
use crate::{
    error::{Error, Result},
    infer::{ColumnType, Kinds, Rules, TypeEvidence, is_marker},
    runtime::{Host, MIB, Resources, Task, Workers},
    wording::{Note, counted, shown},
};

pub struct Table {
    pub columns: Vec<Column>,
    /// Besides those of each file.
    notes: Vec<Note>,
    pub options: Arc<ReadOptions>,
    pub(in crate::tsv) files: Vec<File>,
    pub(in crate::tsv) rules: Rules,
    patterns: Vec<String>,
}

pub struct Column {
    pub name: String,
    pub column_type: ColumnType,
    pub is_pinned: bool,
    /// What its cells were, where the type is inferred.
    pub kinds: Kinds,
}

pub(in crate::tsv) struct File {
    pub source: Source,
    pub shape: Shape,
    pub blocks: Vec<Block>,
    pub rows: usize,
    pub has_quoted_empty: bool,
    /// Of the stored bytes, where they had to be decoded.
    pub fingerprint: Option<u64>,
    narrowest: Option<(usize, u64)>,
    notes: Vec<Note>,
}

impl Table {
    /// Reads all of each file that `patterns` name.
    pub fn survey(host: &dyn Host, patterns: &[String], options: ReadOptions, resources: &Resources) -> Result<Self> {
        let options = Arc::new(options);
        let workers = Arc::new(Workers::new(resources.threads));
        let cache_room = Arc::new(AtomicUsize::new((resources.memory / 8).min(128 * MIB)));
        let block_bytes = resources.block_bytes;
        let mut joined = Joined::default();
        let mut small_files: VecDeque<(u64, Task<_>)> = VecDeque::new();
        let paths = crate::tsv::expand(host, patterns)?;
        let are_many = paths.len() > resources.threads;
        for path in paths {
            host.check_interrupt()?;
            let (source, mut reader) = Source::new(host, path, resources)?;
            // A small file has too few blocks to share out, so it is one task. So is one of many compressed ones,
            // which only one thread can unpack.
            let largest =
                if are_many && source::is_named_compressed(&source.path) { 64 } else { 8 } * block_bytes as u64;
            let is_small = (1..=largest).contains(&source.size);
            while (!is_small
                || small_files.len() > 4 * workers.window()
                || small_files.iter().map(|(size, _)| size).sum::<u64>() > largest * workers.window() as u64)
                && let Some((_, task)) = small_files.pop_front()
            {
                joined.add(workers.wait(task)?, &options)?;
            }
            if is_small {
                let mut stored = Vec::new();
                read_up_to(&mut reader, source.size as usize, &mut stored).map_err(failed_to_read(&source.path))?;
                let (stored, options, cache_room) = (Bytes::from(stored), options.clone(), cache_room.clone());
                let size = source.size;
                let task = workers.spawn(move || {
                    let (path, workers, check_interrupt) = (&source.path, &Arc::new(Workers::new(1)), &|| Ok(()));
                    let (options, cache_room) = (&*options, &*cache_room);
                    let block_bytes = block_bytes.min(stored.len() + (4 << 10));
                    let setting = Setting { path, options, block_bytes, workers, cache_room, check_interrupt };
                    let survey = survey(setting, &mut || Ok(Box::new(Cursor::new(stored.clone()))))?;
                    Ok((source, survey))
                });
                small_files.push_back((size, task));
            } else {
                let (path, check_interrupt, mut first) = (&source.path, &|| host.check_interrupt(), Some(reader));
                let (options, workers, cache_room) = (&*options, &workers, &*cache_room);
                let setting = Setting { path, options, block_bytes, workers, cache_room, check_interrupt };
                let survey = survey(setting, &mut || first.take().map_or_else(|| source.open(host, 0), Ok))?;
                joined.add((source, survey), options)?;
            }
        }
        for (_, task) in small_files {
            host.check_interrupt()?;
            joined.add(workers.wait(task)?, &options)?;
        }
        joined.into_table(patterns, options)
    }

    pub fn rows(&self) -> usize {
        self.files.iter().map(|file| file.rows).sum()
    }

    pub fn text_bytes(&self) -> usize {
        self.files.iter().flat_map(|file| &file.blocks).map(|block| block.len).sum()
    }

    pub fn names(&self) -> Vec<String> {
        self.columns.iter().map(|column| column.name.clone()).collect()
    }

    /// Each file's path, size on disk and rows.
    pub fn inputs(&self) -> impl Iterator<Item = (&str, u64, usize)> {
        self.files.iter().map(|file| (file.source.path.as_str(), file.source.size, file.rows))
    }

    pub fn notes(&self) -> impl Iterator<Item = &Note> {
        self.notes_on(0..self.files.len())
    }

    /// The notes on some of the files, and on the table.
    pub fn notes_on(&self, files: Range<usize>) -> impl Iterator<Item = &Note> {
        self.files[files].iter().flat_map(|file| &file.notes).chain(&self.notes)
    }

    pub fn is_filename(&self, column: usize) -> bool {
        self.options.filename && column + 1 == self.columns.len()
    }

    /// Checks, before a scan, what the scan will not: that the globs still match the same files, and that the files
    /// whose text we kept are as they were.
    pub fn check_unchanged(&self, host: &dyn Host) -> Result<()> {
        let paths = crate::tsv::expand(host, &self.patterns)?;
        if !paths.iter().eq(self.files.iter().map(|file| &file.source.path)) {
            return Err(changed(&format!("the list of files in {}", self.patterns.join(", "))));
        }
        for file in self.files.iter().filter(|file| file.is_in_memory()) {
            if Some(file.source.fingerprint(host)?) != file.fingerprint {
                return Err(changed(&file.source.path));
            }
        }
        Ok(())
    }
}

impl File {
    pub fn is_in_memory(&self) -> bool {
        self.blocks.iter().all(|block| block.text.is_some())
    }

    /// Whether a scan can start at any block.
    pub fn can_seek(&self) -> bool {
        self.fingerprint.is_none() && self.source.can_seek() || self.is_in_memory()
    }
}

/// The surveys so far.
#[derive(Default)]
struct Joined {
    files: Vec<File>,
    /// The first file's, and its line.
    header: Vec<String>,
    header_line: u64,
    /// The first file that has rows, which shows whether they have names.
    model: Option<usize>,
    width: usize,
    ballots: Vec<TypeEvidence>,
    /// For each column, the file of the cell to blame.
    blamed_files: Vec<usize>,
}

impl Joined {
    fn add(&mut self, (source, mut survey): (Source, Survey), options: &ReadOptions) -> Result<()> {
        let header = &mut survey.layout.header;
        header.truncate(header.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1));
        if self.files.is_empty() {
            (self.header, self.header_line) = (std::mem::take(header), survey.layout.first_line);
        } else if let Some(difference) = self.difference(&survey, options) {
            let (first, path) = (&self.files[self.model.unwrap_or(0)].source.path, &source.path);
            return Err(Error::Invalid(format!("the headers of {first} and {path} differ: {difference}")));
        }
        self.model = self.model.or((survey.rows > 0).then_some(self.files.len()));
        self.width = self.width.max(survey.width);
        self.ballots.resize_with(self.width, TypeEvidence::default);
        self.blamed_files.resize(self.width, 0);
        for ((ballot, blamed_file), later) in self.ballots.iter_mut().zip(&mut self.blamed_files).zip(survey.ballots) {
            if ballot.merge(later) {
                *blamed_file = self.files.len();
            }
        }
        let Survey { layout, blocks, rows, has_quoted_empty, fingerprint, narrowest, notes, .. } = survey;
        self.files.push(File {
            source,
            shape: layout.shape,
            blocks,
            rows,
            has_quoted_empty,
            fingerprint,
            narrowest,
            notes,
        });
        Ok(())
    }

    fn has_row_names(&self) -> bool {
        self.model.is_some_and(|model| self.files[model].shape.has_row_names)
    }

    fn difference(&self, survey: &Survey, options: &ReadOptions) -> Option<String> {
        let (ours, theirs) = (&self.header, &survey.layout.header);
        let Some(column) = (0..ours.len().max(theirs.len())).find(|&at| ours.get(at) != theirs.get(at)) else {
            let both_have_rows = self.model.is_some() && survey.rows > 0;
            let differs = both_have_rows && self.has_row_names() != survey.layout.shape.has_row_names;
            return differs.then(|| "only one of them has row names".into());
        };
        let name = |header: &[String]| header.get(column).map_or("missing".into(), shown);
        let could_be_data = options.header.is_none()
            && ours.iter().any(|name| options.typing.rules(&[]).of(0).kind_of(name).is_typed());
        let fix = if could_be_data { "; if the files have no header, try header := false" } else { "" };
        Some(format!("column {} is {} in the first and {} in the second{fix}", column + 1, name(ours), name(theirs)))
    }

    /// A cell of the header that makes it look like data.
    fn value_for_name(&self, rules: &Rules) -> Option<&str> {
        let is_value = |name: &&String| rules.of(0).kind_of(name).is_typed();
        if self.model.is_none() {
            // With no rows to show otherwise, this may be the file's only row.
            return self.header.iter().find(is_value).map(String::as_str);
        }
        let mut value = None;
        for (column, ballot) in self.ballots.iter().enumerate().filter(|(_, ballot)| ballot.kinds.is_typed()) {
            let name = self.header.get(column).map_or("", String::as_str);
            let kind = rules.of(column).kind_of(name);
            if kind == Kinds::NONE || is_marker(name.as_bytes()) || rules.of(column).is_null(name.as_bytes()) {
                continue;
            }
            if kind | ballot.kinds == Kinds::TEXT {
                return None;
            }
            value = value.or(Some(name));
        }
        value
    }

    fn into_table(self, patterns: &[String], options: Arc<ReadOptions>) -> Result<Table> {
        let first = self.files.first().ok_or_else(|| Error::invalid("the list of files is empty"))?;
        if options.names.len() > self.width {
            let (names, columns) = (counted(options.names.len(), "name"), counted(self.width, "column"));
            return Err(Error::Invalid(format!("names has {names}, but {} has {columns}", first.source.path)));
        }
        for file in self.files.iter().filter(|_| !options.null_padding) {
            // A column with no name counts once it has a value, and then every row needs it.
            if let Some((found, line)) = file.narrowest.filter(|(found, _)| *found < self.width) {
                return Err(Fault::LacksUnnamedColumn { found, width: self.width }.in_file(&file.source.path, line));
            }
        }
        let mut written = names::as_written(&options.names, &self.header, self.has_row_names(), self.width);
        written.extend(options.filename.then_some("filename"));
        let (names, mut notes) = names::make_unique(&written);
        let rules = options.typing.rules(&names[..self.width]);
        if options.header.is_none()
            && !self.has_row_names()
            && let Some(value) = self.value_for_name(&rules)
        {
            return Err(Fault::HeaderOrData(shown(value)).in_file(&first.source.path, self.header_line));
        }
        rules.check(&names[..self.width])?;

        let describe = |(column, name): (usize, String)| {
            let pin = rules.of(column).pin.filter(|_| column < self.width);
            let ballot = self.ballots.get(column).filter(|_| options.typing.infer && pin.is_none());
            if let Some(blame) = ballot.and_then(TypeEvidence::surprise) {
                let (path, cell) = (&self.files[self.blamed_files[column]].source.path, &blame.cell);
                let text = format!("{path}, line {}: {cell} makes column {} text", blame.place, shown(&name));
                notes.push(Note::on_column(column, text));
            }
            let inferred = ballot.map_or(ColumnType::Varchar, |ballot| ballot.kinds.column_type());
            Column {
                name,
                column_type: pin.unwrap_or(inferred),
                is_pinned: pin.is_some(),
                kinds: ballot.map_or(Kinds::NONE, |ballot| ballot.kinds),
            }
        };
        let columns = names.into_iter().enumerate().map(describe).collect();
        Ok(Table { columns, notes, options, files: self.files, rules, patterns: patterns.to_vec() })
    }
}
