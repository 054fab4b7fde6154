//! The part of DuckDB's second C API that we use, and the only raw calls in the project.
//!
//! A handle that we own frees itself, and one that DuckDB lends cannot outlive its callback. Every callback runs
//! inside [`callback::guard`], so that no panic reaches DuckDB.

/// Calls a function whose last parameter is an error slot. Needs `unsafe`, as the function does.
macro_rules! call {
    ($function:ident($($argument:expr),*)) => {{
        let mut slot = std::ptr::null_mut();
        let code = libduckdb_sys::v2::$function($($argument,)* &raw mut slot);
        $crate::sql::api::failure::check(code, slot)
    }};
}

/// As `call!`, for a function that gives its result through the parameter before the error slot.
macro_rules! get {
    ($function:ident($($argument:expr),*)) => {{
        let mut result = std::mem::MaybeUninit::uninit();
        call!($function($($argument,)* result.as_mut_ptr())).map(|()| result.assume_init())
    }};
}

mod callback;
mod chunks;
mod context;
mod copy_function;
mod extension;
mod failure;
mod files;
mod handle;
mod scalar_function;
mod table_function;
mod types;
mod values;
mod vectors;

pub use libduckdb_sys::v2::duckdb_v2_extension_input as ExtensionInput;

pub use self::{
    chunks::{Chunk, OwnedChunk, Rows},
    context::Context,
    copy_function::{CopyFunction, CopyStatement, FileStatistics},
    extension::{Extension, Setting, Signature, load},
    failure::Failure,
    files::{File, FileSystem},
    scalar_function::ScalarFunction,
    table_function::{Output, TableFunction},
    types::{LogicalType, TypeId},
    vectors::{FlatVector, INLINE_BYTES, OutputVector, Vector},
};
