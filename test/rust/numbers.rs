//! What a cell is, and its value.

use proptest::prelude::*;

use crate::{check::numbers::check, seeded, twin::number::is_number};

#[test]
fn cells_at_the_limits_agree_with_the_twin() {
    let limits = "2147483647 2147483648 2147483649 9007199254740992 9007199254740993 9007199254740992.5 \
                  9223372036854775807 9223372036854775808 18014398509481984 1.7976931348623157e308 \
                  1.7976931348623159e308 2.2250738585072011e-308 5e-324 2.4703282292062327e-324 \
                  2.4703282292062328e-324 0 0.0 0e999999999999999999999 99.99 99.995 100 nan inf Infinity \
                  3E10 3e10 3E+10 3.E10 1700000000.1234567 1700000000.12345678 1700000000.123456700 \
                  0.00012345678901234567 0.000123456789012345678 .10000000000000000555 900719925474099.25 \
                  127 128 129 65535 65536 18446744073709551615 18446744073709551616 16777216 16777217 16777218 \
                  3.4028235e38 3.5e38 1e-46 8.88178419700126 1.00000005960465 1.00000017881393";
    for cell in limits.split(' ') {
        ["", "-", "+", "0", " "].iter().for_each(|start| check(&format!("{start}{cell}")));
    }
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn near_numbers_agree_with_the_twin(text in "[-+0-9.,eE \r\t]{0,8}|(?i:true|false|nan|inf)[ x]?") {
        check(&text);
    }

    #[test]
    fn numbers_agree_with_the_twin(text in "[-+]?[0-9]{0,18}([.,][0-9]{0,20})?([eE][-+]?[0-9]{1,3})?(\t[0-9.]{3})?") {
        check(&text);
    }

    #[test]
    fn short_numbers_agree_with_the_twin(text in "-?[0-9]{0,10}[-./:é]?[0-9]{0,9}(\\.[0-9]{0,3})?(\t[-0-9.]{3})?") {
        check(&text);
    }

    #[test]
    fn grouped_numbers_agree_with_the_twin(text in "-?[0-9]{0,4}(\\.[0-9]{3}){0,4}(\\.[0-9]{0,4})?(,[0-9]{0,4})?") {
        check(&text);
    }

    #[test]
    fn long_decimals_agree_with_the_twin(text in "-?(0|[1-9][0-9]{0,16})\\.0{0,9}[0-9]{0,19}0{0,4}") {
        check(&text);
    }

    #[test]
    fn a_double_printed_to_any_length_is_a_number(number in -1e9..1e9f64, decimals in 1..60usize) {
        let cell = format!("{number:.decimals$}");
        prop_assert!(is_number(&cell));
        check(&cell);
    }

    #[test]
    fn any_double_is_read_as_the_standard_parser_reads_it(bits: u64, digits in 0..25usize) {
        let number = f64::from_bits(bits);
        check(&format!("{number}"));
        check(&format!("{number:.digits$e}"));
    }
}
