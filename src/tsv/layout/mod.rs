//! The rules for the top of a file and for odd rows.

pub mod fault;
pub mod lines;
pub mod names;
pub mod rows;
pub mod top;
