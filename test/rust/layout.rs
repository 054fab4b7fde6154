//! Titles, headers, quotes and widths, on untidy little files.

use proptest::{collection::vec, prelude::*, sample::select};

use crate::{
    check::layout::{check, check_with},
    seeded,
    twin::Options,
};

const CELLS: &[&str] = &[
    "a",
    "A",
    "b",
    "c",
    "1",
    "2.5",
    "true",
    "NA",
    "",
    "",
    " ",
    "#",
    "#a",
    "##",
    "a,b",
    "\"a\"",
    "\"1\"",
    "\"\"",
    "\"",
    "\"a",
    "a\"",
    "\"a\"\"\"",
    "\"a\\\"\"",
    "\"a\tb\"",
    "\"a\nb\"",
    "a\r",
    "é",
    "1,5",
    "1.500",
    "007",
    "2024-03-04",
    "a 1",
    "a\\",
    "\\N",
];

/// Lines of about one width, with some of any other.
fn lines() -> impl Strategy<Value = Vec<String>> {
    let line = |widths| vec(select(CELLS), widths).prop_map(|cells| cells.join("\t"));
    (1..4usize).prop_flat_map(move |width| vec(prop_oneof![4 => line(width..=width), 1 => line(0..=4)], 0..8))
}

fn check_at_every_block_size(options: Options, text: &str) {
    (1..=text.len() + 1).for_each(|block_bytes| check_with(&options, block_bytes, text.as_bytes()));
}

#[test]
fn a_quote_in_the_header_does_not_swallow_rows_that_make_a_table() {
    check_at_every_block_size(Options::default(), "part\t\"size\nbolt\t12\"\nnut\tsmall\n");
}

#[test]
fn the_first_lines_of_the_table_do_not_get_the_leeway_of_a_title() {
    for text in ["\"a\"b\n\"x\"\n", "#a\t\"b\n\"x\"\ty\n", "a\tb\n#x\t\"y\tz\nw\"\n"] {
        check_at_every_block_size(Options::default(), text);
    }
}

#[test]
fn an_escaped_quote_leaves_no_quote_open() {
    for text in ["\"a\\\"b\"\n\nx\ty\np\tq\n", "\"a\\\"\nb\"\tc\nx\ty\n"] {
        check_at_every_block_size(Options { escapes_quotes: true, ..Options::default() }, text);
    }
}

#[test]
fn quotes_in_a_comment_say_nothing_about_the_file() {
    let options = Options { comment: Some("#".into()), keep_empty_cells: true, ..Options::default() };
    for text in ["a\tb\n\"x\"\t\n#\t\"\"\n", "a\tb\n\"x\ty\n#\t\"p\"\"q\"\n"] {
        check_at_every_block_size(options.clone(), text);
    }
}

#[test]
fn two_quotes_inside_a_name_are_no_empty_cell() {
    check_at_every_block_size(Options { keep_empty_cells: true, ..Options::default() }, "\"a\t\"\"\tb\"\tc\nx\t\n");
}

#[test]
fn a_last_cr_that_ends_no_line_is_part_of_the_header() {
    check_at_every_block_size(Options::default(), "\na\t\"\t\"\"\r");
}

proptest! {
    #![proptest_config(seeded(10_000))]

    #[test]
    fn untidy_files_are_read_or_refused_as_by_the_twin(
        options in prop_oneof![Just([0; 3]), any::<[u8; 2]>().prop_map(|[first, second]| [first, second, 0]), any::<[u8; 3]>()],
        block in 0..40u8,
        lines in lines(),
        line_end in select(&["\n", "\n", "\r\n", "\r", "\r\r\n"][..]),
        ends_last_line: bool,
    ) {
        let text = lines.join(line_end) + if ends_last_line { line_end } else { "" };
        check([options[0], options[1], options[2], block], text.as_bytes());
    }
}
