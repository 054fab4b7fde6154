//! What the user's connection lends to one callback: its files, its settings and its log.

use super::{
    api::{Context, Extension, Setting},
    host::DuckHost,
    statement::{Limits, Statement},
};
use crate::{
    advice::Notation,
    error::{Error, Result},
    runtime::Resources,
    value::Value,
    wording::Note,
};

/// A table of 2,000 columns should not bury a terminal. The profile has them all.
const MAX_LOGGED_NOTES: usize = 20;

pub fn register_settings(extension: &Extension<'_>) -> Result<()> {
    extension.register_setting::<NotationSetting>()?;
    extension.register_setting::<PrintNotes>()
}

struct NotationSetting;

impl Setting for NotationSetting {
    const NAME: &str = "tsv_strict_notation";
    const DESCRIPTION: &str =
        "How tsv_strict writes the options that it suggests: as 'sql', or as the command's 'flags'";

    fn default() -> Value {
        "sql".into()
    }

    fn check(value: &Value) -> Result<()> {
        let refusal = || Error::invalid(format!("{} must be 'sql' or 'flags', not {value}", Self::NAME));
        notation_named(value).map(drop).ok_or_else(refusal)
    }
}

fn notation_named(name: &Value) -> Option<Notation> {
    match name.to_text().to_ascii_lowercase().as_str() {
        "sql" => Some(Notation::Function),
        "flags" => Some(Notation::Flags),
        _ => None,
    }
}

/// The notation of a table function's errors, notes and reasons.
pub fn notation(context: &Context) -> Notation {
    context.setting(NotationSetting::NAME).ok().as_ref().and_then(notation_named).unwrap_or_default()
}

struct PrintNotes;

impl Setting for PrintNotes {
    const NAME: &str = "tsv_strict_print_notes";
    const DESCRIPTION: &str =
        "Whether tsv_strict also writes its notes to standard error, for clients that show no log";

    fn default() -> Value {
        false.into()
    }
}

pub struct Session<'a> {
    pub context: &'a Context,
    statement: &'a Statement,
    pub host: DuckHost<'a>,
}

impl<'a> Session<'a> {
    pub fn new(context: &'a Context, statement: &'a Statement) -> Result<Self> {
        Ok(Self { context, statement, host: DuckHost::new(context)? })
    }

    pub fn notation(&self) -> Notation {
        notation(self.context)
    }

    pub fn resources(&self) -> Result<Resources> {
        let setting = |name| self.context.setting(name).map(|value| value.to_text());
        Ok(self.statement.resources(Limits {
            threads: setting("threads")?.parse().unwrap_or(1),
            memory: bytes_in(&setting("memory_limit")?).unwrap_or(usize::MAX),
            temp_directory: setting("temp_directory")?,
            // Its default, a share of the free disk, is no size.
            temp_bytes: bytes_in(&setting("max_temp_directory_size")?).map_or(u64::MAX, |bytes| bytes as u64),
        }))
    }

    pub fn log_notes<'n>(&self, notes: impl IntoIterator<Item = &'n Note>, notation: Notation) -> Result<()> {
        let mut notes = notes.into_iter();
        for note in notes.by_ref().take(MAX_LOGGED_NOTES) {
            self.warn(&notation.message(&note.message))?;
        }
        match notes.count() {
            0 => Ok(()),
            more => self.warn(&format!("and {more} more notes")),
        }
    }

    fn warn(&self, text: &str) -> Result<()> {
        let line = format!("tsv_strict: {text}");
        if self.context.setting(PrintNotes::NAME)? == Value::Boolean(true) {
            // A closed standard error is no reason to fail a statement.
            let _ = std::io::Write::write_all(&mut std::io::stderr(), format!("{line}\n").as_bytes());
        }
        Ok(self.context.log_warning(&line)?)
    }
}

/// DuckDB reports a limit only as it shows it, such as `244.1 MiB`.
#[expect(clippy::cast_possible_truncation, reason = "a part of a byte does not matter, and the cast saturates")]
fn bytes_in(size: &str) -> Option<usize> {
    let (number, unit) = size.split_once(' ')?;
    let (power, _) =
        (0..).zip(["bytes", "KiB", "MiB", "GiB", "TiB", "PiB"]).find(|(_, known)| known.starts_with(unit))?;
    Some((number.parse::<f64>().ok()? * 1024f64.powi(power)) as usize)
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
