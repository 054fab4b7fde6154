//! DuckDB's errors into ours, and ours into DuckDB's.

use std::io;

use libduckdb_sys::v2::{self as sys, DUCKDB_V2_ERROR as Code, duckdb_v2_error_info_handle as Slot};

use super::handle::{Owned, copy_text, lend};
use crate::{advice::Notation, error::Error};

/// A call that DuckDB refused.
#[derive(Debug, thiserror::Error)]
#[error("{reason}")]
pub struct Failure {
    code: Code,
    /// Without the kind of error, which DuckDB puts before it again.
    reason: String,
}

impl Failure {
    pub fn is_interrupt(&self) -> bool {
        self.code == Code::DUCKDB_V2_ERROR_RUNTIME_INTERRUPT
    }
}

impl From<Failure> for io::Error {
    fn from(failure: Failure) -> Self {
        Self::other(failure)
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        Self::Io { context: "in DuckDB".into(), source: failure.into() }
    }
}

/// # Safety
///
/// `code` and `slot` must be what one call left.
#[inline]
pub unsafe fn check(code: Code, slot: Slot) -> Result<(), Failure> {
    if code == Code::DUCKDB_V2_ERROR_NONE {
        return Ok(());
    }
    // SAFETY: a call that fails gives us the error in its slot, if it could make one.
    Err(Failure { code, reason: unsafe { take_reason(slot) } })
}

#[cold]
unsafe fn take_reason(slot: Slot) -> String {
    let mut text = sys::duckdb_v2_str::default();
    // SAFETY: the error is ours, and outlives the copy of its text. A null slot leaves the text empty.
    let message = unsafe {
        let error = Owned::new(slot, sys::duckdb_v2_error_info_destroy);
        sys::duckdb_v2_error_info_get_text(error.raw(), &raw mut text);
        copy_text(text)
    };
    reason_in(&message)
}

/// A file system that is written in Python fails with a whole traceback, of which only the end is for the user.
fn reason_in(message: &str) -> String {
    let reason = message.split_once(" Error: ").map_or(message, |(_, reason)| reason);
    match reason.rsplit_once("Traceback (most recent call last):\n") {
        Some((_, frames)) => frames.lines().skip_while(|line| line.starts_with(' ')).collect::<Vec<_>>().join("\n"),
        None => reason.to_owned(),
    }
}

/// Fails the statement.
///
/// # Safety
///
/// `slot` must be the error slot of the running callback.
pub unsafe fn report(slot: *mut Slot, error: &Error, notation: Notation) {
    let code = match error {
        Error::Interrupted => Code::DUCKDB_V2_ERROR_RUNTIME_INTERRUPT,
        // DuckDB's own code is kept, so that a denied access is still a permission error.
        Error::Io { source, .. } => {
            let failure = source.get_ref().and_then(|inner| inner.downcast_ref::<Failure>());
            failure.map_or(Code::DUCKDB_V2_ERROR_IO_GENERAL, |failure| failure.code)
        }
        // Bugs too: an internal error would invalidate the user's database.
        _ => Code::DUCKDB_V2_ERROR_INPUT_INVALID,
    };
    // SAFETY: a callback's slot always holds an error to fill in, which copies the text.
    unsafe {
        sys::duckdb_v2_error_info_set_code(*slot, code);
        sys::duckdb_v2_error_info_set_text(*slot, &lend(&error.in_notation(notation)));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reason_has_no_kind_and_no_traceback() {
        assert_eq!(reason_in("IO Error: No space left"), "No space left");
        let python =
            "IO Error: Traceback (most recent call last):\n  File \"spec.py\", line 1\nPermissionError: denied";
        assert_eq!(reason_in(python), "PermissionError: denied");
    }
}
