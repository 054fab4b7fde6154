//! What can go wrong.

use std::{io, panic::AssertUnwindSafe};

use arrow_schema::ArrowError;
use parquet::errors::ParquetError;

use crate::advice::{Message, Notation};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// An option or an input that we refuse. The message has the place and the fix.
    #[error("{0}")]
    Invalid(String),
    /// A refusal that names or suggests an option, and so is worded in the caller's notation.
    #[error("{0}")]
    Advised(Message),
    #[error("{context}: {source}")]
    Io { context: Message, source: io::Error },
    #[error("interrupted")]
    Interrupted,
    #[error("tsv_strict failed, which is a bug worth reporting: {0}")]
    Bug(String),
}

impl Error {
    pub fn invalid(message: impl Into<String>) -> Self {
        Self::Invalid(message.into())
    }

    pub fn in_notation(&self, notation: Notation) -> String {
        match self {
            Self::Advised(message) => notation.message(message),
            Self::Io { context, source } => {
                let cause = source.get_ref().and_then(|cause| cause.downcast_ref());
                let cause = cause.map_or_else(|| source.to_string(), |cause| notation.message(cause));
                format!("{}: {cause}", notation.message(context))
            }
            other => other.to_string(),
        }
    }

    /// For `map_err`: says what was being done to which file.
    pub fn io<'a>(action: &'a str, path: &'a str) -> impl Fn(io::Error) -> Self + 'a {
        move |source| Self::Io { context: format!("cannot {action} {path}").into(), source }
    }

    /// The same for a file in `temp_directory`, which has no name.
    pub fn scratch(action: &str) -> impl Fn(io::Error) -> Self {
        move |source| Self::Io {
            context: Message::from(format!("cannot {action} temp_directory")).naming("temp_directory"),
            source,
        }
    }
}

impl From<Message> for Error {
    fn from(message: Message) -> Self {
        Self::Advised(message)
    }
}

impl From<ArrowError> for Error {
    fn from(error: ArrowError) -> Self {
        Self::Bug(error.to_string())
    }
}

impl From<ParquetError> for Error {
    fn from(error: ParquetError) -> Self {
        match error {
            ParquetError::External(cause) => match cause.downcast::<io::Error>() {
                Ok(cause) => (*cause).into(),
                Err(cause) => Self::Bug(cause.to_string()),
            },
            other => Self::Bug(other.to_string()),
        }
    }
}

impl From<io::Error> for Error {
    /// Our own errors pass through `io::Write`, and come out whole.
    fn from(error: io::Error) -> Self {
        error.downcast().unwrap_or_else(|source| Self::Io { context: "cannot write".into(), source })
    }
}

/// Turns a panic into an error: one that reached DuckDB would invalidate the user's database.
pub fn catch_panic<T, E: From<Error>>(work: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
    std::panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(Error::Bug(message.unwrap_or("a panic").to_owned()).into())
    })
}
