//! The first pass.

mod confirm;
mod file;
mod reading;
pub mod table;
mod tally;
