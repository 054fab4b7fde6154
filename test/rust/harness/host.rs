//! Files in memory, where any one call can be made to go wrong.

use std::{
    collections::BTreeMap,
    io::{self, Cursor, Read, Seek, SeekFrom, Write},
    path::PathBuf,
    sync::{Arc, Mutex, MutexGuard},
};

use tsv_strict::runtime::{Host, Input, Output, Resources};

/// The system's reason for an injected failure.
pub const INJECTED: &str = "the disk is on fire";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Call {
    Find,
    Open,
    Read,
    Create,
    Write,
    Close,
    Rename,
    CreateSpill,
    WriteSpill,
    ReadSpill,
    PollInterrupt,
}

#[derive(Clone, Debug)]
pub enum Event {
    /// Only this call fails, so a failure that is ignored shows as a success.
    Failure,
    /// Someone rewrites a file in place, under those who have it open.
    Rewrite(String, Vec<u8>),
}

#[derive(Clone, Default)]
pub struct MemoryHost(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    files: BTreeMap<String, Vec<u8>>,
    calls: BTreeMap<Call, usize>,
    planned: Option<(Call, usize, Event)>,
    most_at_once: Option<usize>,
}

impl MemoryHost {
    pub fn with(path: &str, bytes: impl Into<Vec<u8>>) -> Self {
        let host = Self::default();
        host.put(path, bytes);
        host
    }

    pub fn put(&self, path: &str, bytes: impl Into<Vec<u8>>) {
        self.state().files.insert(path.to_owned(), bytes.into());
    }

    pub fn files(&self) -> BTreeMap<String, Vec<u8>> {
        self.state().files.clone()
    }

    /// Makes reads and writes short.
    pub fn move_at_most(&self, bytes: usize) {
        self.state().most_at_once = Some(bytes);
    }

    /// `nth` counts from 0.
    pub fn plan(&self, call: Call, nth: usize, event: Event) {
        self.state().planned = Some((call, nth, event));
    }

    /// How often each call has been made.
    pub fn calls(&self) -> BTreeMap<Call, usize> {
        self.state().calls.clone()
    }

    /// Open files, spills and `Resources`: whatever a thread that was left behind would hold.
    pub fn handles(&self) -> usize {
        Arc::strong_count(&self.0) - 1
    }

    pub fn resources(&self, threads: usize, memory: usize, block_bytes: usize) -> Resources {
        let host = self.clone();
        let mut resources = Resources::new(threads, memory, String::new());
        resources.block_bytes = block_bytes;
        resources.scratch = Arc::new(move || {
            drop(host.enter(Call::CreateSpill)?);
            Ok(Box::new(Spill(host.clone(), Cursor::default())) as _)
        });
        resources
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap()
    }

    fn enter(&self, call: Call) -> io::Result<MutexGuard<'_, State>> {
        let mut state = self.state();
        let count = state.calls.get(&call).copied().unwrap_or(0);
        state.calls.insert(call, count + 1);
        match state.planned.take_if(|(planned, nth, _)| (*planned, *nth) == (call, count)) {
            Some((.., Event::Failure)) => return Err(io::Error::other(INJECTED)),
            Some((.., Event::Rewrite(path, bytes))) => drop(state.files.insert(path, bytes)),
            None => {}
        }
        Ok(state)
    }
}

impl State {
    fn allowed(&self, len: usize) -> usize {
        len.min(self.most_at_once.unwrap_or(len))
    }
}

impl Host for MemoryHost {
    fn glob(&self, pattern: &str) -> io::Result<Vec<String>> {
        let matches = |path: &&String| match pattern.split_once('*').zip(pattern.rsplit_once('*')) {
            Some(((start, _), (_, end))) => path.starts_with(start) && path.ends_with(end),
            None => *path == pattern,
        };
        // Backwards, as the caller may count on no order.
        Ok(self.enter(Call::Find)?.files.keys().rev().filter(matches).cloned().collect())
    }

    fn is_file(&self, path: &str) -> io::Result<bool> {
        Ok(self.enter(Call::Find)?.files.contains_key(path) && !path.ends_with("pipe"))
    }

    fn local_path(&self, _: &str) -> io::Result<Option<PathBuf>> {
        Ok(None)
    }

    fn is_pipe(&self, path: &str) -> io::Result<bool> {
        Ok(self.enter(Call::Find)?.files.contains_key(path) && path.ends_with("pipe"))
    }

    fn open(&self, path: &str, offset: u64) -> io::Result<Input> {
        let len = self.enter(Call::Open)?.files.get(path).ok_or(io::ErrorKind::NotFound)?.len();
        let file = File { host: self.clone(), path: path.to_owned(), offset: offset.try_into().unwrap() };
        Ok(Input { bytes: Box::new(file), size: if path.ends_with("pipe") { 0 } else { len as u64 } })
    }

    fn create(&self, path: &str) -> io::Result<Box<dyn Output>> {
        drop(self.enter(Call::Create)?);
        Ok(Box::new(Upload { host: self.clone(), path: path.to_owned(), bytes: Some(Vec::new()) }))
    }

    fn hard_link(&self, path: &str, second_name: &str) -> io::Result<()> {
        let mut state = self.state();
        let bytes = state.files[path].clone();
        state.files.insert(second_name.to_owned(), bytes);
        Ok(())
    }

    fn create_draft(&self, path: &str, _replaced: &str) -> io::Result<Box<dyn Output>> {
        self.enter(Call::Create)?.files.insert(path.to_owned(), Vec::new());
        Ok(Box::new(File { host: self.clone(), path: path.to_owned(), offset: 0 }))
    }

    fn rename(&self, from: &str, to: &str) -> io::Result<()> {
        let mut state = self.enter(Call::Rename)?;
        let bytes = state.files.remove(from).ok_or(io::ErrorKind::NotFound)?;
        state.files.insert(to.to_owned(), bytes);
        Ok(())
    }

    fn remove(&self, path: &str) -> io::Result<()> {
        self.state().files.remove(path);
        Ok(())
    }

    fn is_interrupted(&self) -> bool {
        self.enter(Call::PollInterrupt).is_err()
    }
}

struct File {
    host: MemoryHost,
    path: String,
    offset: usize,
}

impl Read for File {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let state = self.host.enter(Call::Read)?;
        let (mut rest, room) = (state.files[&self.path].get(self.offset..).unwrap_or(&[]), state.allowed(out.len()));
        rest.read(&mut out[..room]).inspect(|len| self.offset += len)
    }
}

impl Write for File {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut state = self.host.enter(Call::Write)?;
        let len = state.allowed(bytes.len());
        state.files.get_mut(&self.path).unwrap().write(&bytes[..len])
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Output for File {
    fn close(&mut self) -> io::Result<()> {
        self.host.enter(Call::Close).map(drop)
    }

    fn discard(&mut self) {
        self.host.state().files.remove(&self.path);
    }
}

/// As in an object store, closing it stores what was written, and so does dropping it.
struct Upload {
    host: MemoryHost,
    path: String,
    bytes: Option<Vec<u8>>,
}

impl Write for Upload {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let len = self.host.enter(Call::Write)?.allowed(bytes.len());
        self.bytes.as_mut().unwrap().write(&bytes[..len])
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Output for Upload {
    fn close(&mut self) -> io::Result<()> {
        let bytes = self.bytes.take().unwrap();
        self.host.enter(Call::Close)?.files.insert(self.path.clone(), bytes);
        Ok(())
    }

    fn discard(&mut self) {
        self.bytes = None;
    }
}

impl Drop for Upload {
    fn drop(&mut self) {
        self.bytes.take().into_iter().for_each(|bytes| self.host.put(&self.path, bytes));
    }
}

struct Spill(MemoryHost, Cursor<Vec<u8>>);

impl Read for Spill {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let room = self.0.enter(Call::ReadSpill)?.allowed(out.len());
        self.1.read(&mut out[..room])
    }
}

impl Write for Spill {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let len = self.0.enter(Call::WriteSpill)?.allowed(bytes.len());
        self.1.write(&bytes[..len])
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Seek for Spill {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.1.seek(to)
    }
}
