//! The typing rule and the number parsers, short cuts included, against the twin's.

use tsv_strict::infer::{Builder, Cells, Classes, Glance, Kinds, NumberFormat, Span, TypeEvidence};

use crate::{
    harness::values_of,
    twin::number::{from_german, type_of, value_of},
};

const PINS: [&str; 7] = ["BOOLEAN", "INTEGER", "BIGINT", "DOUBLE", "DECIMAL(4,2)", "DECIMAL(18,0)", "DECIMAL(38,10)"];

/// Checks the first cell of `text`. The short cuts look past its end, so the rest matters too.
pub fn check(text: &str) {
    let cell = text.split('\t').next().unwrap();
    let spans = &[Span::new(0, cell.len())];
    // They need room to look, and leave a cell near the end of a block to the slow path.
    for text in [cell, &format!("{text}\t{}", "7".repeat(32))] {
        let cells = Cells { text: text.as_bytes(), spans };
        check_in(NumberFormat::default(), cells, cell);
    }
    check_glance(text, cell);
    let german = NumberFormat { decimal_separator: b',', thousands: Some('.') };
    check_in(german, Cells { text: text.as_bytes(), spans }, &from_german(cell).unwrap_or("text".into()));
}

/// What a glance does not doubt is so, wherever the border between two chunks falls.
fn check_glance(text: &str, cell: &str) {
    for before_border in 0..=cell.len().min(40) {
        let start = 64 - before_border;
        let all = format!("{:.>start$}{text}\t", "\t");
        let mut glance = Glance::default();
        let glance_at = |chunk: &[u8]| {
            let mask = |class: &[u8]| chunk.iter().rfold(0, |bits, byte| bits << 1 | u64::from(class.contains(byte)));
            let (separators, digits) = (mask(b"\t"), mask(b"0123456789"));
            glance.next(Classes { separators, digits, zeros: mask(b"0"), points: mask(b"."), minuses: mask(b"-") })
        };
        let end = start + cell.len();
        let doubts = all.as_bytes().chunks(64).map(glance_at).collect::<Vec<_>>()[end / 64];
        for (doubts, earlier) in [(doubts.whole, "1"), (doubts.number, "0.5")] {
            let is_doubted = doubts >> (end % 64) & 1 == 1;
            assert!(is_doubted || type_of([earlier, cell]) == type_of([earlier]), "{all:?} after {earlier}");
        }
    }
}

fn check_in(format: NumberFormat, cells: Cells<'_>, plain: &str) {
    let case = format!("{} with {format:?}", cells.text.escape_ascii());
    for (before, earlier) in [(Kinds::NONE, ""), (Kinds::BOOLEAN, "true"), (Kinds::WHOLE, "1"), (Kinds::NUMBER, "0.5")]
    {
        let found = TypeEvidence::observe(before, cells, format).kinds.column_type();
        assert_eq!(found.to_string(), type_of([earlier, plain]), "{case} after {earlier:?}");
    }
    for pin in PINS {
        let mut builder = Builder::new(pin.parse().unwrap(), format, 1);
        // SAFETY: no pin is text.
        let found = builder.append(cells, false).ok().map(|()| values_of(&unsafe { builder.finish() }).remove(0));
        assert_eq!(found, value_of(plain, pin), "{case} as {pin}");
    }
}
