//! What every callback needs: a guard against panics, and a way to leave our state with DuckDB.

use std::ffi::c_void;

use libduckdb_sys::v2 as sys;

pub use libduckdb_sys::v2::duckdb_v2_context_handle as RawContext;

use super::{Context, failure::report};
use crate::{
    advice::Notation,
    error::{Error, Result, catch_panic},
};

pub type ErrorSlot = *mut sys::duckdb_v2_error_info_handle;

/// Runs the body of a callback. An error or a panic fails the statement, in the notation that `notation` picks.
///
/// # Safety
///
/// `context` and `slot` must be those of the running callback.
pub unsafe fn guard(
    context: RawContext,
    slot: ErrorSlot,
    notation: fn(&Context) -> Notation,
    body: impl FnOnce(&Context) -> Result<()>,
) {
    // SAFETY: the context is lent for the whole callback, and `body` cannot keep a reference to it.
    let context = unsafe { Context::new(context) };
    if let Err(error) = catch_panic(|| body(&context)) {
        // SAFETY: as the caller promises.
        unsafe { report(slot, &error, notation(&context)) };
    }
}

/// `state` in the form in which DuckDB keeps it, and drops it when it is done.
pub fn hand_over<T: Send>(state: T) -> sys::duckdb_v2_opaque {
    unsafe extern "C" fn destroy<T>(state: *mut c_void) {
        // SAFETY: DuckDB destroys once, with the pointer that `hand_over` made.
        let state = unsafe { Box::from_raw(state.cast::<T>()) };
        // No statement is left to fail.
        let _: Result<()> = catch_panic(|| {
            drop(state);
            Ok(())
        });
    }

    sys::duckdb_v2_opaque { ptr: Box::into_raw(Box::new(state)).cast(), destroy: Some(destroy::<T>), equals: None }
}

/// # Safety
///
/// `state` must be null or a `T` that was handed over, and the reference must end with the callback.
pub unsafe fn borrow<'a, T: Sync>(state: *mut c_void) -> Result<&'a T> {
    // SAFETY: as the caller promises.
    unsafe { state.cast::<T>().as_ref() }.ok_or_else(no_state)
}

/// # Safety
///
/// As for [`borrow`], and DuckDB must give the state to one thread at a time.
pub unsafe fn borrow_mut<'a, T>(state: *mut c_void) -> Result<&'a mut T> {
    // SAFETY: as the caller promises.
    unsafe { state.cast::<T>().as_mut() }.ok_or_else(no_state)
}

fn no_state() -> Error {
    Error::Bug("DuckDB called back without the state that it was given".into())
}
