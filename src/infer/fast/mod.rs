//! Fast paths in front of the typing rule. Each either gives the rule's answer or declines, and the rule then decides.
//!
//! | Module | Looks at | Gives |
//! |---|---|---|
//! | `block_masks` | 64 bytes of a block at a time, across its cells | The cells that may be no plain numbers |
//! | `short_cells` | Up to 256 cells of one column, each of up to 16 bytes | Their kinds or their values |
//! | `long_number` | One cell of up to 31 bytes | Whether it is a number |

pub mod block_masks;
pub mod long_number;
pub mod short_cells;
#[cfg(test)]
pub mod tests;
