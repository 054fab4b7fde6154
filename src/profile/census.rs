//! Counts the kinds of cell in one column, in bounded memory.

use arrow_array::{Array, ArrayRef, cast::AsArray};

use crate::{
    infer::{Kinds, Remedies, Rule},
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
    hash: u64,
}

#[derive(Default)]
pub struct Census {
    rule: Rule,
    pub values: u64,
    pub booleans: u64,
    pub numbers: u64,
    pub number_kinds: Kinds,
    /// Both are kept, as only the last cell settles whether the column is nearer to numbers or to booleans.
    pub not_numbers: Vec<Offender>,
    pub not_booleans: Vec<Offender>,
    /// Only for a column of text.
    pub remedies: Option<Box<Remedies>>,
}

impl Census {
    pub fn new(rule: Rule) -> Self {
        Self { rule, ..Self::default() }
    }

    pub fn count(&mut self, array: &ArrayRef, first_row: usize, lines: &[i64]) {
        let Some(array) = array.as_string_opt::<i32>() else {
            self.values += (array.len() - array.null_count()) as u64;
            return;
        };
        let remedies = self.remedies.get_or_insert_with(|| Remedies::new(self.rule.clone()).into());
        for (row, cell) in array.iter().enumerate().filter_map(|(row, cell)| Some((row, cell?))) {
            let kind = self.rule.kind_of(cell);
            if kind == Kinds::NONE {
                continue;
            }
            self.values += 1;
            remedies.observe(cell, kind);
            let hash = twox_hash::XxHash3_64::oneshot(cell.as_bytes());
            let note = |offenders: &mut Vec<Offender>| note(offenders, cell, hash, first_row + row, lines[row]);
            if kind.is_number() {
                self.numbers += 1;
                self.number_kinds |= kind;
            } else {
                note(&mut self.not_numbers);
            }
            if kind == Kinds::BOOLEAN {
                self.booleans += 1;
            } else {
                note(&mut self.not_booleans);
            }
        }
    }
}

fn note(offenders: &mut Vec<Offender>, cell: &str, hash: u64, row: usize, line: i64) {
    if let Some(offender) = offenders.iter_mut().find(|offender| offender.hash == hash) {
        offender.count += 1;
    } else if offenders.len() < MAX_OFFENDERS {
        let value = shortened(cell.as_bytes(), MAX_VALUE_BYTES);
        offenders.push(Offender { value, count: 1, file: String::new(), line, row, hash });
    }
}
