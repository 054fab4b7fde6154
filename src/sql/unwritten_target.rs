//! Keeps an existing target as it is where `WRITE_EMPTY_FILE false` finds no row to write.
//!
//! DuckDB then creates no `tmp_NAME`, but still renames it to the target, and fails. A rename between two names of
//! one file succeeds and changes nothing. So when a reader ends before `COPY` has been asked for a file, the target
//! gets `tmp_NAME` as a second name. A query with no such reader gives us no call between its planning and the rename,
//! and a name made during planning would double the file's rows for every glob while the statement stays prepared.

use std::{fs, path::PathBuf, sync::Mutex};

use crate::runtime::{Host, lock};

pub struct UnwrittenTarget {
    target: PathBuf,
    second_name: PathBuf,
    state: Mutex<State>,
}

#[derive(PartialEq)]
enum State {
    Waiting,
    Linked,
    BeingWritten,
}

impl UnwrittenTarget {
    /// `None` unless `target` is a local file, and the sandbox allows both its names.
    pub fn new(host: &dyn Host, target: &str) -> Option<Self> {
        let target = host.local_path(target).ok()?.filter(|local| local.is_file())?;
        let second_name = target.with_file_name(format!("tmp_{}", target.file_name()?.to_str()?));
        host.local_path(second_name.to_str()?).ok()?;
        Some(Self { target, second_name, state: State::Waiting.into() })
    }

    pub fn reader_ended(&self) {
        let mut state = lock(&self.state);
        // Without the link, DuckDB reports its failed rename, and the target is as safe.
        if *state == State::Waiting && fs::hard_link(&self.target, &self.second_name).is_ok() {
            *state = State::Linked;
        }
    }

    pub fn file_created(&self) {
        self.unlink_for(State::BeingWritten);
    }

    pub fn statement_ended(&self) {
        self.unlink_for(State::Waiting);
    }

    fn unlink_for(&self, next: State) {
        let mut state = lock(&self.state);
        if std::mem::replace(&mut *state, next) == State::Linked {
            let _ = fs::remove_file(&self.second_name);
        }
    }
}
