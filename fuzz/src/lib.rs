//! The twin and the comparisons with it, shared with the tests.

#[path = "../../test/rust/check/mod.rs"]
pub mod check;
#[path = "../../test/rust/harness/mod.rs"]
pub mod harness;
#[path = "../../test/rust/twin/mod.rs"]
pub mod twin;
