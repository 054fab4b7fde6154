//! Checks that the columns which share a name across files are the same by what their headers say.
//!
//! Each file names its columns on its own, since its pins and formats go by those names. But `names`, `normalize_names`
//! and the suffix of a repeated name can give one name to different columns, as `cd4` to `CD4+` and to `CD4-`.

use std::{
    collections::{HashMap, HashSet},
    fmt,
    hash::Hash,
};

use super::File;
use crate::{advice::Message, tsv::read_csv::normalized_name, wording::shown};

/// One column of one file.
#[derive(Clone, Copy)]
struct Heading<'a> {
    file: &'a File,
    column: usize,
    /// Empty where the header has no name for it.
    written: &'a str,
    /// After `normalize_names` and `rename`.
    renamed: &'a str,
    /// In the table.
    name: &'a str,
}

/// The files with a column that would join a different one of an earlier file, each by its place and with the cause.
/// Of a run of files with one header, only the first is looked at.
pub fn clashes<'a>(files: impl IntoIterator<Item = &'a File>) -> Vec<(usize, Message)> {
    let has_values = |(_, file): &(usize, &File)| file.survey.summary.rows > 0 && file.header_faults.is_empty();
    let mut files: Vec<_> = files.into_iter().enumerate().filter(has_values).collect();
    files.dedup_by_key(|(_, file)| (&file.survey.layout.header, file.survey.layout.has_row_names));
    if files.len() < 2 {
        return Vec::new();
    }
    let repeated = |spell| files.iter().flat_map(|(_, file)| repeated(&file.survey.layout.header, spell)).collect();
    let mut seen = Seen {
        loosely_repeated: repeated(loose_spelling),
        exactly_repeated: repeated(str::to_owned),
        ..Seen::default()
    };
    files.into_iter().filter_map(|(at, file)| Some((at, seen.add(file)?))).collect()
}

/// Only the column before it tells one `unit` from another. This is that column's name, and how far back it is.
type Landmark = (String, usize);

#[derive(Default)]
struct Seen<'a> {
    /// The spellings that any header has twice.
    loosely_repeated: HashSet<String>,
    exactly_repeated: HashSet<String>,
    /// What each of the table's names was made from.
    sources: HashMap<String, (String, Heading<'a>)>,
    /// The other way round, for each time that a header has a name.
    names: HashMap<(String, usize), (String, Heading<'a>)>,
    /// By the table's name and the name before `rename`, which may join columns of any spelling.
    spellings: HashMap<(String, String), ((String, Landmark), Heading<'a>)>,
}

impl<'a> Seen<'a> {
    /// Gives the file's first clash with those before it.
    fn add(&mut self, file: &'a File) -> Option<Message> {
        let options = &file.survey.checker.options;
        let mut landmark = Landmark::default();
        let mut occurrences = HashMap::new();
        for heading in headings(file) {
            let Heading { written, renamed, name, .. } = heading;
            let name = name.to_lowercase();
            let source = if renamed.is_empty() { name.clone() } else { renamed.to_lowercase() };
            let occurrence = *occurrences.entry(source.clone()).and_modify(|count| *count += 1).or_insert(0);
            if !(renamed.is_empty() || options.names.is_empty())
                && let Some(other) = disagreeing(&mut self.names, (source.clone(), occurrence), name.clone(), heading)
            {
                return Some(split_by_position(other, heading));
            }
            // A given name stands for whatever the headers have in its place.
            if heading.column >= options.names.len()
                && let Some(other) = disagreeing(&mut self.sources, name.clone(), source, heading)
            {
                return Some(clash(repeated_name(), other, heading));
            }
            let is_twin = self.exactly_repeated.contains(written);
            landmark = if is_twin { (landmark.0, landmark.1 + 1) } else { (name.clone(), 0) };
            if written.is_empty() {
                continue;
            }
            let old_name = if options.normalize_names { normalized_name(written) } else { written.to_lowercase() };
            let loose = loose_spelling(written);
            let spelling = if self.loosely_repeated.contains(&loose) { written } else { &loose }.to_owned();
            let said = (spelling, landmark.clone());
            if let Some(other) = disagreeing(&mut self.spellings, (name, old_name), said, heading) {
                let is_alike = loose_spelling(other.written) == loose;
                return Some(clash(if is_alike { repeated_name() } else { dropped_signs() }, other, heading));
            }
        }
        None
    }
}

fn headings(file: &File) -> impl Iterator<Item = Heading<'_>> {
    let survey = &file.survey;
    survey.checker.columns.names[..survey.summary.widths.filled].iter().enumerate().map(move |(column, name)| {
        let at = column.checked_sub(survey.layout.has_row_names.into());
        let [written, renamed] = [&survey.layout.header, survey.header()]
            .map(|header| at.and_then(|at| header.get(at)).map_or("", String::as_str));
        Heading { file, column, written, renamed, name }
    })
}

/// The same for `Sample ID` and `sample_id`.
fn loose_spelling(name: &str) -> String {
    let words = name.split(|c: char| c.is_whitespace() || c == '_').filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("_").to_lowercase()
}

fn repeated(header: &[String], spell: fn(&str) -> String) -> impl Iterator<Item = String> {
    let mut seen = HashSet::new();
    let spellings = header.iter().filter(|name| !name.is_empty()).map(move |name| spell(name));
    spellings.filter(move |spelling| !seen.insert(spelling.clone()))
}

/// The first heading that had this `key`, if it had another `value`.
fn disagreeing<'a, K: Eq + Hash, V: Clone + Eq>(
    firsts: &mut HashMap<K, (V, Heading<'a>)>,
    key: K,
    value: V,
    heading: Heading<'a>,
) -> Option<Heading<'a>> {
    let (first_value, first) = firsts.entry(key).or_insert_with(|| (value.clone(), heading));
    (*first_value != value).then_some(*first)
}

fn split_by_position(first: Heading<'_>, second: Heading<'_>) -> Message {
    let [one, other] = [first, second].map(|heading| format!("{heading} would be {}", shown(heading.name)));
    let text = format!("goes by position, so columns that move need rename in its place: {one}, and {other}");
    Message::about("names", text).naming("rename")
}

fn dropped_signs() -> Message {
    let text = "drops what tells two names apart, so leave it out, and join any that mean the same with rename";
    Message::about("normalize_names", text).naming("rename")
}

fn repeated_name() -> Message {
    "a header repeats a name, which then cannot match columns across files".into()
}

fn clash(mut cause: Message, first: Heading<'_>, second: Heading<'_>) -> Message {
    cause.text += &format!(": {first} and {second} would both be {}", shown(first.name));
    cause
}

impl fmt::Display for Heading<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} (column {} of {})", shown(self.written), self.column + 1, self.file.source.path)
    }
}
