//! Joins the surveys of files: matches their columns by name, and merges their summaries.

use std::{collections::HashMap, sync::Arc};

use super::{File, headings};
use crate::{
    advice::{Advice, Message},
    error::{Error, Result},
    hive,
    tsv::{
        BadRowPolicy, ReadOptions,
        bytes::source::Source,
        fault::FaultAt,
        repair::Call,
        survey::{Survey, Verdict, summary::Summary},
    },
    wording::shown,
};

pub struct Join<'a> {
    call: Call<'a>,
    pub options: Arc<ReadOptions>,
    pub files: Vec<File>,
    /// The names in the files' headers, in order of first appearance.
    pub names: Vec<String>,
    /// The place in `names` of each, by its lower-case spelling.
    places: HashMap<String, usize>,
    /// Its lines run on from file to file.
    pub summary: Summary,
}

impl<'a> Join<'a> {
    pub fn new(call: Call<'a>) -> Self {
        Self {
            call,
            options: call.options.clone(),
            files: Vec::new(),
            names: Vec::new(),
            places: HashMap::new(),
            summary: Summary::default(),
        }
    }

    pub fn add(&mut self, source: Source, verdict: Verdict) -> Result<()> {
        let (mut survey, kept) =
            verdict.map_err(|refusal| self.call.explain(&source, &refusal, &self.summary.faults.refused_numbers))?;
        let cells = self.match_columns(&survey);
        let mut evidence = std::mem::take(&mut survey.summary.columns);
        let take = |column: &Option<usize>| column.and_then(|at| evidence.get_mut(at)).map(std::mem::take);
        let columns = cells.iter().map(take).map(Option::unwrap_or_default).collect();
        self.summary.merge(Summary { columns, ..survey.summary.clone() });
        let folders = if self.options.hive_partitioning { hive::partition_values(&source.path) } else { Vec::new() };
        let mut file = File { source, survey, kept, cells, folders, header_faults: Vec::new() };
        if let Some(difference) = self.difference_from_first(&file) {
            file.add_header_fault(None, difference?)?;
        }
        self.files.push(file);
        Ok(())
    }

    /// For each column so far, the file's column of that name.
    fn match_columns(&mut self, survey: &Survey) -> Arc<[Option<usize>]> {
        let width = survey.summary.widths.filled;
        // A header alone does not show whether the rows have names, so the first file with rows sets the order.
        if !self.options.union_by_name && self.summary.rows == 0 && survey.summary.rows > 0 {
            self.names.clear();
            self.places.clear();
        } else if !self.options.union_by_name && self.summary.rows > 0 && survey.summary.rows == 0 {
            return Arc::new([]);
        } else if let Some(last) = self.files.last()
            && Arc::ptr_eq(&last.survey.checker.columns, &survey.checker.columns)
            && last.cells.iter().flatten().count() == width
        {
            return last.cells.clone();
        }
        let mut cells = vec![None; self.names.len()];
        for (column, name) in survey.checker.columns.names[..width].iter().enumerate() {
            let place = *self.places.entry(name.to_lowercase()).or_insert(self.names.len());
            if place == self.names.len() {
                self.names.push(name.clone());
                cells.push(None);
            }
            cells[place] = Some(column);
        }
        cells.into()
    }

    fn difference_from_first(&self, file: &File) -> Option<Result<Message>> {
        let has_rows = |file: &File| file.survey.summary.rows > 0;
        // Only rows show whether they have names.
        let first = self.files.iter().find(|first| has_rows(first)).or(self.files.first());
        // With a schema, each file is held to that instead.
        let first = first.filter(|_| !self.options.union_by_name && self.options.schema_of.is_none())?;
        let differs = |what: &str, how: String| {
            Message::from(format!("the {what} of {} and {} differ: {how}", first.source.path, file.source.path))
        };
        let union = || Advice::new("to match columns by name and fill the gaps with NULL", "union_by_name", true);
        let keys = |file: &File| file.folders.iter().map(|(key, _)| key.clone()).collect::<Vec<_>>();
        if let Some(how) = first_difference("key", &keys(first), &keys(file)) {
            return Some(Ok(differs("folders", how).advising([union()])));
        }
        let Some(how) = first_difference("column", first.survey.header(), file.survey.header()) else {
            let is_one_sided = first.survey.layout.has_row_names != file.survey.layout.has_row_names;
            let how = "only one of them has row names".into();
            return (is_one_sided && has_rows(first) && has_rows(file)).then(|| Ok(differs("headers", how)));
        };
        if first.survey.header_doubt().or(file.survey.header_doubt()).is_some() {
            // A trial reads every file, so where faults are listed, only the first gets one.
            if self.files.iter().any(|file| !file.header_faults.is_empty()) {
                return Some(Ok(differs("headers", how)));
            }
            let no_header = Advice::new("if the files have no header", "header", false);
            return Some(self.call.advising(differs("headers", how), no_header));
        }
        let clash = headings::clashes([first, file]).pop().map(|(_, message)| message);
        Some(Ok(clash.unwrap_or_else(|| differs("headers", how).advising([union()]))))
    }

    /// The error for a fault of `file`, with advice.
    pub fn refuse(&self, file: &File, fault: FaultAt) -> Error {
        self.call.explain(&file.source, &file.survey.refusal(fault), &self.summary.faults.refused_numbers)
    }

    /// The file that has this line of the table's summary, and the line's number there.
    pub fn locate(&self, mut line: u64) -> (&str, u64) {
        for file in &self.files {
            if line <= file.survey.summary.lines {
                return (&file.source.path, line);
            }
            line -= file.survey.summary.lines;
        }
        ("", line)
    }
}

impl File {
    /// Fails with `message`, unless faults are being listed. A message with no `column` names its files already.
    pub fn add_header_fault(&mut self, column: Option<String>, message: Message) -> Result<()> {
        if self.survey.checker.options.bad_rows != BadRowPolicy::List {
            let place = format!("{}, line {}", self.source.path, self.survey.layout.first_line);
            return Err(if column.is_some() { message.at(place) } else { message }.into());
        }
        self.header_faults.push((column, message));
        Ok(())
    }
}

fn first_difference(noun: &str, first: &[String], second: &[String]) -> Option<String> {
    let at = (0..first.len().max(second.len())).find(|&at| first.get(at) != second.get(at))?;
    let name = |names: &[String]| names.get(at).map_or("missing".into(), shown);
    Some(format!("{noun} {} is {} in the first and {} in the second", at + 1, name(first), name(second)))
}
