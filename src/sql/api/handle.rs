//! The conventions that all of the API shares: who frees a handle, and how text and counts cross.

use std::slice;

use libduckdb_sys::v2::{DUCKDB_V2_ERROR, duckdb_v2_str};

/// A handle that is ours to destroy.
pub struct Owned<T> {
    raw: *mut T,
    destroy: unsafe extern "C" fn(*mut *mut T) -> DUCKDB_V2_ERROR,
}

impl<T> Owned<T> {
    /// # Safety
    ///
    /// DuckDB must have given us `raw` to own, and `destroy` must be its destructor.
    pub unsafe fn new(raw: *mut T, destroy: unsafe extern "C" fn(*mut *mut T) -> DUCKDB_V2_ERROR) -> Self {
        Self { raw, destroy }
    }

    pub fn raw(&self) -> *mut T {
        self.raw
    }
}

impl<T> Drop for Owned<T> {
    fn drop(&mut self) {
        // SAFETY: the handle is ours, and this is its last use.
        unsafe { (self.destroy)(&raw mut self.raw) };
    }
}

/// A view of `text` for the length of one call.
pub fn lend(text: &str) -> duckdb_v2_str {
    text.into()
}

/// # Safety
///
/// What lent the text must still be alive.
pub unsafe fn copy_text(text: duckdb_v2_str) -> String {
    if text.ptr.is_null() {
        return String::new();
    }
    // SAFETY: a view that is not null has `len` bytes.
    String::from_utf8_lossy(unsafe { slice::from_raw_parts(text.ptr.cast(), to_usize(text.len)) }).into_owned()
}

#[expect(clippy::cast_possible_truncation, reason = "these count things that DuckDB holds in memory")]
pub fn to_usize(count: u64) -> usize {
    count as usize
}
