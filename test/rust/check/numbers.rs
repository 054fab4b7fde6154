//! The typing rule and the number parsers, short cuts included, against the twin's.

use tsv_strict::infer::{Ballot, Builder, Cells, Kinds, NumberFormat, Span};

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
    let german = NumberFormat { decimal_separator: b',', thousands: Some('.') };
    check_in(german, Cells { text: text.as_bytes(), spans }, &from_german(cell).unwrap_or("text".into()));
}

fn check_in(format: NumberFormat, cells: Cells<'_>, plain: &str) {
    let case = format!("{} with {format:?}", cells.text.escape_ascii());
    for (before, earlier) in [(Kinds::NONE, ""), (Kinds::BOOLEAN, "true"), (Kinds::WHOLE, "1"), (Kinds::NUMBER, "0.5")]
    {
        let found = Ballot::cast(before, cells, format).kinds.column_type();
        assert_eq!(found.to_string(), type_of([earlier, plain]), "{case} after {earlier:?}");
    }
    for pin in PINS {
        let mut builder = Builder::new(pin.parse().unwrap(), format, 1);
        // SAFETY: no pin is text.
        let found = builder.append(cells, false).ok().map(|()| values_of(&unsafe { builder.finish() }).remove(0));
        assert_eq!(found, value_of(plain, pin), "{case} as {pin}");
    }
}
