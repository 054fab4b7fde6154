//! The only code that names DuckDB: a file for each SQL function, what they share, and under them its C API.

mod allocator;
mod api;
mod check;
mod common_type;
mod convert;
mod copy;
mod copy_plan;
mod copy_writer;
mod earlier_files;
mod files;
mod from_vectors;
mod host;
mod options;
mod parquet_types;
mod pins;
mod profile;
mod query_column;
mod read;
mod report;
mod scan_ranges;
mod session;
mod statement;
mod survey;
mod to_vectors;
mod unwritten_target;
mod verify;

use self::api::{Extension, ExtensionInput};
use crate::error::Result;

/// DuckDB finds this by the name of the extension's file.
///
/// # Safety
///
/// Only DuckDB may call it.
#[unsafe(no_mangle)]
unsafe extern "C" fn tsv_strict_init_c_api_v2(input: &ExtensionInput) {
    allocator::configure();
    // SAFETY: as the caller promises.
    unsafe { api::load(input, register) }
}

fn register(extension: &Extension<'_>) -> Result<()> {
    session::register_settings(extension)?;
    read::register(extension)?;
    extension.register_copy_function::<copy::ParquetCopy>()?;
    report::register::<profile::Profiling>(extension)?;
    report::register::<check::Check>(extension)?;
    report::register::<crate::convert::Conversion>(extension)?;
    report::register::<verify::Verification>(extension)?;
    report::register::<files::Listing>(extension)?;
    report::register::<survey::Surveying>(extension)?;
    common_type::register(extension)
}
