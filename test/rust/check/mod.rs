//! Compares the product with the twin on any bytes, and panics where they differ.
//!
//! The property tests and the fuzzers both call these, so whatever a fuzzer finds can be pasted into a test.

pub mod layout;
pub mod numbers;
pub mod scanner;
