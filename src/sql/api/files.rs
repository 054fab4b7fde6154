//! DuckDB's file system, which brings `s3://` and the sandbox.

use std::{ffi::c_void, marker::PhantomData};

use libduckdb_sys::v2::{self as sys, DUCKDB_V2_FILE_FLAG as Flag};

use super::{
    Context, Failure,
    callback::ErrorSlot,
    handle::{Owned, copy_text, lend, to_usize},
};

pub struct FileSystem<'a> {
    raw: sys::duckdb_v2_file_system_handle,
    context: PhantomData<&'a Context>,
}

/// Adds `text` to the `Vec<String>` that `texts` points to.
unsafe extern "C" fn collect(text: *const sys::duckdb_v2_str, texts: *mut c_void, _: ErrorSlot) {
    // SAFETY: DuckDB lends the text for this call, and passes on the pointer that our caller gave it.
    unsafe { (*texts.cast::<Vec<String>>()).push(copy_text(*text)) }
}

impl<'a> FileSystem<'a> {
    pub fn new(context: &'a Context) -> Result<Self, Failure> {
        // SAFETY: the file system lives as long as the context.
        Ok(Self { raw: unsafe { get!(duckdb_v2_context_get_file_system(context.raw()))? }, context: PhantomData })
    }

    pub fn glob(&self, pattern: &str) -> Result<Vec<String>, Failure> {
        let mut paths = Vec::<String>::new();
        // SAFETY: `collect` is given the vector that it expects, and only during this call.
        unsafe {
            call!(duckdb_v2_file_system_path_glob(self.raw, &lend(pattern), Some(collect), (&raw mut paths).cast()))?
        };
        Ok(paths)
    }

    /// `path` with `~` and `file://` resolved.
    pub fn expand(&self, path: &str) -> Result<String, Failure> {
        let mut parts = Vec::<String>::new();
        // SAFETY: `collect` is given the vector that it expects, and only during this call.
        unsafe {
            call!(duckdb_v2_file_system_path_expand(self.raw, &lend(path), Some(collect), (&raw mut parts).cast()))?
        };
        Ok(parts.concat())
    }

    /// Whether `path` is a regular file.
    pub fn exists(&self, path: &str) -> Result<bool, Failure> {
        // SAFETY: the file system is alive.
        unsafe { get!(duckdb_v2_file_system_path_exists(self.raw, &lend(path))) }
    }

    pub fn rename(&self, from: &str, to: &str) -> Result<(), Failure> {
        // SAFETY: the file system is alive.
        unsafe { call!(duckdb_v2_file_system_path_move(self.raw, &lend(from), &lend(to))) }
    }

    /// Whether there was a file to remove.
    pub fn remove(&self, path: &str) -> Result<bool, Failure> {
        // SAFETY: the file system is alive.
        unsafe { get!(duckdb_v2_file_system_path_remove(self.raw, &lend(path))) }
    }

    pub fn open(&self, path: &str) -> Result<File, Failure> {
        self.open_with(path, &[Flag::DUCKDB_V2_FILE_FLAG_READ])
    }

    /// Creates or truncates.
    pub fn create(&self, path: &str) -> Result<File, Failure> {
        self.open_with(path, &[Flag::DUCKDB_V2_FILE_FLAG_WRITE, Flag::DUCKDB_V2_FILE_FLAG_CREATE_NEW])
    }

    fn open_with(&self, path: &str, flags: &[Flag]) -> Result<File, Failure> {
        // SAFETY: the file system is alive, and the options and the file are ours.
        unsafe {
            let options = get!(duckdb_v2_file_open_options_create(self.raw))?;
            let options = Owned::new(options, sys::duckdb_v2_file_open_options_destroy);
            for &flag in flags {
                call!(duckdb_v2_file_open_options_set_flag(options.raw(), flag))?;
            }
            let file = get!(duckdb_v2_file_system_open(self.raw, &lend(path), options.raw()))?;
            Ok(File(Owned::new(file, sys::duckdb_v2_file_destroy)))
        }
    }
}

/// An open file. It may be kept from one callback to the next, in state that ends with the statement.
pub struct File(Owned<sys::_duckdb_v2_file>);

// SAFETY: DuckDB ties a file to no thread, and each call takes `&mut self`.
unsafe impl Send for File {}

impl File {
    pub fn size(&mut self) -> Result<u64, Failure> {
        // SAFETY: the file is alive.
        unsafe { get!(duckdb_v2_file_size(self.0.raw())) }
    }

    pub fn seek(&mut self, offset: u64) -> Result<(), Failure> {
        // SAFETY: the file is alive.
        unsafe { call!(duckdb_v2_file_seek(self.0.raw(), offset)) }
    }

    pub fn read(&mut self, out: &mut [u8]) -> Result<usize, Failure> {
        // SAFETY: DuckDB writes no more than the length that it is told.
        unsafe { get!(duckdb_v2_file_read(self.0.raw(), out.as_mut_ptr().cast(), out.len() as u64)).map(to_usize) }
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<usize, Failure> {
        // SAFETY: DuckDB reads no more than the length that it is told.
        unsafe { get!(duckdb_v2_file_write(self.0.raw(), bytes.as_ptr().cast(), bytes.len() as u64)).map(to_usize) }
    }

    pub fn close(&mut self) -> Result<(), Failure> {
        // SAFETY: the handle stays alive when the file is closed.
        unsafe { call!(duckdb_v2_file_close(self.0.raw())) }
    }
}
