//! The typing rule and the number parsers, short cuts included, against the twin's.

use arrow_schema::DataType;
use tsv_strict::infer::{BlockMasks, ByteClasses, Cells, NumberFormat, Rule, Span};

use crate::{
    harness::values_of,
    twin::number::{big_type_of, from_german, type_of, value_of},
};

const PINS: [&str; 11] = [
    "BOOLEAN",
    "TINYINT",
    "USMALLINT",
    "UBIGINT",
    "FLOAT",
    "INTEGER",
    "BIGINT",
    "DOUBLE",
    "DECIMAL(4,2)",
    "DECIMAL(18,0)",
    "DECIMAL(38,10)",
];

/// Checks the first cell of `text`. The short cuts look past its end, so the rest matters too.
pub fn check(text: &str) {
    let cell = text.split('\t').next().unwrap();
    let spans = &[Span::new(0, cell.len())];
    // They need room to look, and leave a cell near the end of a block to the slow path.
    for text in [cell, &format!("{text}\t{}", "7".repeat(32))] {
        let cells = Cells { text: text.as_bytes(), spans };
        check_in(NumberFormat::default(), cells, cell);
    }
    check_block_masks(text, cell);
    let german = NumberFormat { decimal_separator: b',', thousands: Some('.') };
    check_in(german, Cells { text: text.as_bytes(), spans }, &from_german(cell).unwrap_or("text".into()));
}

/// A cell that the masks do not doubt is a number, wherever the border between two chunks falls.
fn check_block_masks(text: &str, cell: &str) {
    for before_border in 0..=cell.len().min(40) {
        let start = 64 - before_border;
        let all = format!("{:.>start$}{text}\t", "\t");
        let mut masks = BlockMasks::default();
        let doubts_in = |chunk: &[u8]| {
            let mask = |class: &[u8]| chunk.iter().rfold(0, |bits, byte| bits << 1 | u64::from(class.contains(byte)));
            let separators = mask(b"\t");
            let digits = mask(b"0123456789");
            masks.next(ByteClasses { separators, digits, zeros: mask(b"0"), points: mask(b"."), minuses: mask(b"-") })
        };
        let end = start + cell.len();
        let doubts = all.as_bytes().chunks(64).map(doubts_in).collect::<Vec<_>>()[end / 64];
        for (doubts, earlier) in [(doubts.whole, "1"), (doubts.number, "0.5")] {
            let is_doubted = doubts >> (end % 64) & 1 == 1;
            assert!(is_doubted || type_of([earlier, cell]) == type_of([earlier]), "{all:?} after {earlier}");
        }
    }
}

fn check_in(format: NumberFormat, cells: Cells<'_>, plain: &str) {
    let case = format!("{} with {format:?}", cells.text.escape_ascii());
    let rule = Rule { format, ..Rule::default() };
    for big_integers in [false, true] {
        let rule = Rule { big_integers, ..rule.clone() };
        for earlier in ["", "true", "1", "5000000000", "1e3", "9007199254740993"] {
            let found = rule.observe(rule.kind_of(earlier), cells).kinds.column_type();
            let wanted = if big_integers { big_type_of([earlier, plain]) } else { type_of([earlier, plain]) };
            assert_eq!(found.to_string(), wanted, "{case} after {earlier:?}");
        }
    }
    for pin in PINS {
        let mut builder = rule.builder(pin.parse().unwrap(), 1);
        let found = builder.append(cells, false).ok().map(|()| {
            // SAFETY: no pin is text.
            let array = unsafe { builder.finish() };
            let widest = match array.data_type() {
                DataType::Float32 => DataType::Float64,
                integer if integer.is_integer() => DataType::Decimal128(38, 0),
                other => other.clone(),
            };
            values_of(&arrow_cast::cast(&array, &widest).unwrap()).remove(0)
        });
        assert_eq!(found, value_of(plain, pin), "{case} as {pin}");
    }
    // A schema takes the cells that inference would give its type, and no others.
    for (demanded, earlier) in [("INTEGER", "1"), ("BIGINT", "9007199254740993"), ("DOUBLE", "0.5")] {
        let rule = Rule { pin: demanded.parse().ok(), is_from_schema: true, ..rule.clone() };
        let fits = big_type_of([earlier, plain]) == demanded;
        assert_eq!(rule.first_misfit(cells).is_none(), fits, "{case} demanded as {demanded}");
    }
}
