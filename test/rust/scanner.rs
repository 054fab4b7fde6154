//! Splitting text into cells and rows.

use proptest::{collection::vec, prelude::*, sample::select};

use crate::{check::scanner::check, seeded};

/// Mostly well formed, so that the walk gets past the first chunks of 64 bytes.
const PIECES: &[&str] = &[
    "a",
    "12\"",
    "é",
    "\t",
    "\t",
    ",",
    "\n",
    "\n",
    "\r\n",
    "\r",
    "\r\r\n",
    "  ",
    "\n#",
    "\\",
    "\t\"\"\t",
    "\t\"a\tb,\"\t",
    "\n\"\r\n\"\n",
    "\t\"a\"\"\"\r\n",
    "\n\"\\\"\"\n",
    ",\"#\",",
    "a cell that is long enough to fill half a chunk",
];

proptest! {
    #![proptest_config(seeded(3000))]

    #[test]
    fn long_texts_split_as_the_twin_splits_them(choice: u8, pieces in vec(select(PIECES), 0..60)) {
        check(choice, pieces.concat().as_bytes());
    }

    #[test]
    fn any_marks_split_alike_across_a_chunk_border(choice: u8, before in 54..66usize, marks in "[\"\"\t,\n\r\\\\#a ]{0,10}") {
        for opening in ["a", "\""] {
            check(choice, format!("{opening}{}{marks}", "a".repeat(before)).as_bytes());
        }
    }
}
