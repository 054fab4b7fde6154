//! Everything outside `sql`, tested against an independent answer and under injected faults.
//!
//! Every random test is seeded, and names the seed or the input that fails.

#![cfg(test)]

mod check;
mod harness;
mod packing;
mod random;
mod twin;
mod writing;

mod budget;
mod changes;
mod damage;
mod encodings;
mod faults;
mod feeds;
mod footers;
mod layout;
mod numbers;
mod publishing;
mod scanner;
mod sorting;
mod tables;

use proptest::test_runner::{Config, RngSeed};

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
