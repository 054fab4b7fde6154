//! That the fast paths are taken. test/rust/numbers.rs checks their answers against the slow twin.

use std::cell::Cell;

use crate::infer::{Cells, ColumnType, Kinds, Rule, Span};

thread_local! {
    static SLOW_CELLS: Cell<usize> = const { Cell::new(0) };
    /// Those that reached the typing of single cells at all, by a fast path or not.
    pub static OBSERVED_CELLS: Cell<usize> = const { Cell::new(0) };
}

pub fn count_slow_cell() {
    SLOW_CELLS.set(SLOW_CELLS.get() + 1);
}

/// Calls `work` on `cells`, with the room after them that the fast paths need.
pub fn with_cells<T>(cells: &[&str], work: impl FnOnce(Cells<'_>) -> T) -> T {
    let mut text = String::new();
    let mut spans = Vec::new();
    for cell in cells {
        spans.push(Span::new(text.len(), cell.len()));
        text += &format!("{cell}\t");
    }
    work(Cells { text: format!("{text}{:32}", "").as_bytes(), spans: &spans })
}

fn slow_cells(cells: &str, work: impl FnOnce(Cells<'_>)) -> usize {
    SLOW_CELLS.set(0);
    with_cells(&cells.split(',').collect::<Vec<_>>(), work);
    SLOW_CELLS.get()
}

#[test]
fn common_cells_are_typed_without_the_slow_path() {
    for (kinds, cells) in [
        (Kinds::BOOLEAN, "true,FALSE,"),
        (Kinds::WHOLE, "0,-7,,123456789"),
        (Kinds::WIDE, "0,123456789012345"),
        (Kinds::NUMBER, "0,0.5,-.5,5.,12345678901.2345"),
        (Kinds::NUMBER, "0.12345678901234567,-0.00012345678901234567,-4.3637535848759304e-8,1E+05"),
    ] {
        let observe = |cells: Cells<'_>| assert_eq!(Rule::default().observe(kinds, cells).kinds, kinds);
        assert_eq!(slow_cells(cells, observe), 0, "{cells}");
        assert_eq!(slow_cells(&format!("{cells}, "), observe), 1, "{cells} and a space");
    }
}

#[test]
fn common_cells_are_parsed_without_the_slow_path() {
    for (column_type, cells) in [
        (ColumnType::Boolean, "true,FALSE,"),
        (ColumnType::SmallInt, "0,-7,,007"),
        (ColumnType::Integer, "0,-123456789"),
        (ColumnType::BigInt, "0,1234567890123456"),
        (ColumnType::Float, "0.1,-12345.678"),
        (ColumnType::Double, "-0.012345,12345678901.2345"),
    ] {
        let parse = |cells: Cells<'_>| Rule::default().builder(column_type, 0).append(cells, false).unwrap();
        assert_eq!(slow_cells(cells, parse), 0, "{cells}");
        assert_eq!(slow_cells(&format!("{cells}, "), parse), 1, "{cells} and a space");
    }
}
