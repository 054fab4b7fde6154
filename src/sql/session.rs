//! DuckDB's settings and its log.

use duckdb_neo::{
    Result,
    connection::Context,
    log::{Log, LogLevel},
};

use super::options::text_of;
use crate::{runtime::Resources, wording::Note};

/// A table of 2,000 columns should not bury a terminal. The profile has them all.
const MAX_LOGGED_NOTES: usize = 20;

pub fn resources(context: &Context) -> Result<Resources> {
    let config = context.config()?;
    let setting = |name| text_of(context, &config.get_value(name)?.0);
    let threads = setting("threads")?.parse().unwrap_or(1);
    let memory = bytes_in(&setting("memory_limit")?).unwrap_or(usize::MAX);
    Ok(Resources::new(threads, memory, setting("temp_directory")?))
}

/// DuckDB reports a limit only as it shows it, such as `244.1 MiB`.
fn bytes_in(size: &str) -> Option<usize> {
    let (number, unit) = size.split_once(' ')?;
    let power = ["bytes", "KiB", "MiB", "GiB", "TiB", "PiB"].iter().position(|known| known.starts_with(unit))?;
    Some((number.parse::<f64>().ok()? * 1024f64.powi(power as i32)) as usize)
}

pub fn log_notes<'a>(context: &Context, notes: impl IntoIterator<Item = &'a Note>) -> Result<()> {
    let warn = |text: &str| Log::log_on_context(context, LogLevel::Warn, &format!("tsv_strict: {text}"), "");
    let mut notes = notes.into_iter();
    notes.by_ref().take(MAX_LOGGED_NOTES).try_for_each(|note| warn(&note.message.to_string()))?;
    match notes.count() {
        0 => Ok(()),
        more => warn(&format!("and {more} more notes")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_are_read_as_duckdb_shows_them() {
        assert_eq!(
            ["1.5 KiB", "2.0 GiB", "1 byte", "unlimited"].map(bytes_in),
            [Some(1536), Some(2 << 30), Some(1), None]
        );
    }
}
