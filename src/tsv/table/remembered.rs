//! The surveys of local files, remembered for as long as the files do not change. A view is planned on every use, and
//! some clients plan each query twice.
//!
//! Nothing but speed rests on this. The file is opened through the sandbox each time, and the scan checks the hash of
//! each block. Decompressed text is not remembered, so the scan of a remembered file decompresses it as it goes.

use std::{
    collections::HashMap,
    fs::Metadata,
    sync::{LazyLock, Mutex},
    time::{Duration, Instant, SystemTime, UNIX_EPOCH},
};

use crate::{
    infer::{Kinds, Rule, Typing},
    runtime::{Host, MIB, lock},
    tsv::{ReadOptions, bytes::source::Source, survey::Survey},
};

/// For the whole process. The survey of a gigabyte takes about a third of a megabyte.
const MAX_BYTES: usize = 32 * MIB;
/// About what a survey holds for each column: its name twice, its evidence and its rule.
const COLUMN_BYTES: usize = 256;
/// A smaller file is surveyed about as soon as it is looked up.
const SMALLEST_FILE: u64 = 256 << 10;

static CACHE: LazyLock<Mutex<Cache>> = LazyLock::new(Mutex::default);

/// All that a survey depends on, besides the file.
#[derive(Clone, Copy)]
pub struct OptionsKey {
    hash: u64,
    /// Of the same options without `schema_of`.
    hash_without_schema: u64,
    /// About what the options take in memory.
    bytes: usize,
}

impl OptionsKey {
    pub fn new(options: &ReadOptions, block_bytes: usize) -> Self {
        // The derived text has every field, so a new option cannot be forgotten here.
        let text = |options: &ReadOptions| format!("{options:?} {block_bytes}");
        let hash = |text: &str| twox_hash::XxHash3_64::oneshot(text.as_bytes());
        // `is_part` matters only once surveys are joined.
        let options = &ReadOptions { is_part: false, ..options.clone() };
        let mut without_schema = ReadOptions { schema_of: None, ..options.clone() };
        without_schema.typing.schema.clear();
        let whole = text(options);
        Self { hash: hash(&whole), hash_without_schema: hash(&text(&without_schema)), bytes: whole.len() }
    }
}

/// Where the survey of one version of one file is remembered.
pub struct Slot {
    /// As the user spelled it, which the survey's notes do too.
    path: String,
    options_key: OptionsKey,
    version: Version,
}

impl Slot {
    /// `None` where the file is not worth remembering, or could change without showing it.
    pub fn of(host: &dyn Host, source: &Source, options_key: OptionsKey) -> Option<Self> {
        if source.size < SMALLEST_FILE {
            return None;
        }
        let metadata = host.metadata(&source.path).ok()??;
        let version = Version {
            identity: host.identity(&source.path),
            size: metadata.len(),
            modified: metadata.modified().ok()?,
            changed: change_time(&metadata)?,
        };
        let is_usable = metadata.is_file() && version.size == source.size && is_settled(version.changed);
        is_usable.then(|| Self { path: source.path.clone(), options_key, version })
    }

    /// A survey with no schema also serves a call with one, as when a cluster types files apart and then converts them.
    pub fn recall(&self, typing: &Typing) -> Option<Survey> {
        self.find(self.options_key.hash)
            .or_else(|| under_schema(self.find(self.options_key.hash_without_schema)?, typing))
    }

    fn find(&self, hash: u64) -> Option<Survey> {
        let mut cache = lock(&CACHE);
        let entry = cache.0.get_mut(&(self.path.clone(), hash)).filter(|entry| entry.version == self.version)?;
        entry.used_at = Instant::now();
        Some(entry.survey.clone())
    }

    pub fn remember(self, survey: &Survey) {
        let bytes = size_of::<Entry>()
            + size_of_val(survey.blocks.as_slice())
            + survey.checker.columns.names.len() * COLUMN_BYTES
            + 3 * survey.layout.first_text.len()
            + survey.preamble.len()
            + self.options_key.bytes;
        if bytes <= MAX_BYTES {
            let entry = Entry { version: self.version, survey: survey.clone(), bytes, used_at: Instant::now() };
            lock(&CACHE).insert((self.path, self.options_key.hash), entry);
        }
    }
}

/// `survey`, if the kinds that it found prove that every cell fits the schema.
fn under_schema(mut survey: Survey, typing: &Typing) -> Option<Survey> {
    let rules = typing.rules(&survey.checker.columns.names);
    for (column, evidence) in survey.summary.columns.iter_mut().enumerate() {
        if let Rule { is_from_schema: true, pin: Some(demanded), .. } = rules.of(column) {
            // A pinned column has no evidence.
            let found = std::mem::take(evidence).kinds;
            Kinds::of_type(*demanded).filter(|&allowed| found | allowed == allowed)?;
        }
    }
    (typing.infer && survey.summary.faults.bad_rows == 0).then_some(survey)
}

/// For a file that has changed without showing it, as one that is mapped into memory can.
pub fn forget(path: &str) {
    lock(&CACHE).0.retain(|(remembered, _), _| remembered != path);
}

#[derive(PartialEq)]
struct Version {
    identity: String,
    size: u64,
    modified: SystemTime,
    changed: SystemTime,
}

/// Unlike the time of modification, no program can set it back.
#[cfg(unix)]
fn change_time(metadata: &Metadata) -> Option<SystemTime> {
    use std::os::unix::fs::MetadataExt;

    UNIX_EPOCH.checked_add(Duration::new(metadata.ctime().try_into().ok()?, metadata.ctime_nsec().try_into().ok()?))
}

#[cfg(not(unix))]
fn change_time(metadata: &Metadata) -> Option<SystemTime> {
    metadata.modified().ok()
}

/// Whether another change would get a later time. File systems count in ticks of up to 16 ms, or else of up to 2 seconds.
fn is_settled(changed: SystemTime) -> bool {
    let has_fine_ticks = changed.duration_since(UNIX_EPOCH).is_ok_and(|time| time.subsec_nanos() != 0);
    let enough = if has_fine_ticks { Duration::from_millis(100) } else { Duration::from_secs(3) };
    changed.elapsed().is_ok_and(|age| age > enough)
}

/// By path, and the hash of the options.
#[derive(Default)]
struct Cache(HashMap<(String, u64), Entry>);

struct Entry {
    version: Version,
    survey: Survey,
    bytes: usize,
    used_at: Instant,
}

impl Cache {
    /// Makes room by dropping the entries that were used longest ago.
    fn insert(&mut self, key: (String, u64), entry: Entry) {
        self.0.insert(key, entry);
        while self.0.values().map(|entry| entry.bytes).sum::<usize>() > MAX_BYTES
            && let Some(oldest) = self.0.values().map(|entry| entry.used_at).min()
        {
            self.0.retain(|_, entry| entry.used_at != oldest);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_trusted_only_once_its_clock_has_moved_on() {
        let now = SystemTime::now();
        let this_second = UNIX_EPOCH + Duration::from_secs(now.duration_since(UNIX_EPOCH).unwrap().as_secs());
        assert!(!is_settled(now + Duration::from_secs(3600)));
        assert!(!is_settled(this_second));
        assert!(is_settled(this_second - Duration::from_secs(4)));
        assert!(is_settled(this_second - Duration::from_millis(500)));
    }
}
