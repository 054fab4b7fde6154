//! Counts the kinds of cell in one column, in bounded memory.

use arrow_array::{Array, ArrayRef, cast::AsArray};

use super::remedy::Remedy;
use crate::{
    infer::{Cells, Kinds, NumberFormat, Span, is_marker},
    wording::shortened,
};

const MAX_OFFENDERS: usize = 10;
const MAX_VALUE_BYTES: usize = 256;

#[derive(Clone, Debug)]
pub struct Offender {
    /// Cut where it is very long.
    pub value: String,
    pub count: u64,
    /// Where it comes first.
    pub file: String,
    pub line: i64,
    pub(super) row: usize,
    pub(super) is_whole: bool,
    hash: u64,
}

#[derive(Default)]
pub struct Census {
    format: NumberFormat,
    pub values: u64,
    pub booleans: u64,
    pub numbers: u64,
    pub number_kinds: Kinds,
    /// Which of the two is wanted shows only at the end.
    pub not_numbers: Vec<Offender>,
    pub not_booleans: Vec<Offender>,
    /// The spellings of "missing" that were seen. There are only so many.
    pub markers: Vec<String>,
    pub marker_count: u64,
    /// Those that hold every value but the markers.
    pub remedies: Vec<Remedy>,
}

impl Census {
    pub fn new(format: NumberFormat) -> Self {
        Self { format, remedies: Remedy::all(), ..Self::default() }
    }

    pub fn count(&mut self, array: &ArrayRef, first_row: usize, lines: &[i64]) {
        let Some(array) = array.as_string_opt::<i32>() else {
            self.values += (array.len() - array.null_count()) as u64;
            return;
        };
        let (mut odd, mut numbers) = (Vec::new(), Vec::new());
        for (row, cell) in array.iter().enumerate().filter_map(|(row, cell)| Some((row, cell?))) {
            let kind = self.format.kind_of(cell);
            if kind == Kinds::NONE {
                continue;
            }
            self.values += 1;
            let span = Span::new(array.value_offsets()[row] as usize, cell.len());
            let hash = twox_hash::XxHash3_64::oneshot(cell.as_bytes());
            let note = |offenders: &mut Vec<Offender>| note(offenders, cell, hash, first_row + row, lines[row]);
            if kind.is_number() {
                self.numbers += 1;
                self.number_kinds |= kind;
                // Plain digits read the same under every remedy for numbers.
                numbers.extend((kind != Kinds::WHOLE || self.format.thousands.is_some()).then_some(span));
            } else {
                note(&mut self.not_numbers);
                self.count_no_number(cell, span, &mut odd);
            }
            if kind == Kinds::BOOLEAN {
                self.booleans += 1;
            } else {
                note(&mut self.not_booleans);
            }
        }
        let [odd, numbers] = [&odd, &numbers].map(|spans| Cells { text: array.value_data(), spans });
        let has_numbers = self.numbers > 0;
        self.remedies
            .retain(|remedy| (remedy.is_for_numbers() || !has_numbers) && remedy.holds(odd, numbers, self.format));
    }

    fn count_no_number(&mut self, cell: &str, span: Span, odd: &mut Vec<Span>) {
        if !is_marker(cell.as_bytes()) {
            return odd.extend((!self.remedies.is_empty()).then_some(span));
        }
        self.marker_count += 1;
        let marker = cell.trim_matches(' ');
        if !self.markers.iter().any(|known| known == marker) {
            self.markers.push(marker.to_owned());
        }
    }
}

fn note(offenders: &mut Vec<Offender>, cell: &str, hash: u64, row: usize, line: i64) {
    if let Some(offender) = offenders.iter_mut().find(|offender| offender.hash == hash) {
        offender.count += 1;
    } else if offenders.len() < MAX_OFFENDERS {
        let (value, is_whole) = (shortened(cell.as_bytes(), MAX_VALUE_BYTES), cell.len() <= MAX_VALUE_BYTES);
        offenders.push(Offender { value, count: 1, file: String::new(), line, row, is_whole, hash });
    }
}
