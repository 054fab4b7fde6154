//! Finds the cells that may be no plain numbers, from bit masks of 64 bytes and with no look at any one cell.
//!
//! Each rule that a number can break marks the byte that breaks it. An addition then carries each mark to the separator
//! that ends its cell. With `|` for a tab, and the lowest bit on the left:
//!
//! ```text
//! text                 12|007|1.5|2.3.4|x|-8|
//! after a first zero   ....1.................
//! a second point       ...............1......
//! a stranger           ..................1...
//! doubts.number        .......1.........1.1..    007, 2.3.4 and x
//! a point              .........1...1.1......
//! doubts.whole         .......1...1.....1.1..    and 1.5
//! ```
//!
//! A cell with no doubt is surely of that kind. One in doubt may still be, as `1e5` and ` 7` are: the rule decides those.

/// A bit for each of 64 bytes that is of that class. A separator is of no other.
#[derive(Clone, Copy)]
pub struct ByteClasses {
    pub separators: u64,
    pub digits: u64,
    pub zeros: u64,
    pub points: u64,
    pub minuses: u64,
}

/// The separators that end a cell in doubt. An empty cell never is.
#[derive(Clone, Copy)]
pub struct Doubts {
    /// It may be no whole number of 32 bits.
    pub whole: u64,
    /// It may be no number.
    pub number: u64,
}

/// The bits that each mask carries over from one 64 bytes to the next.
#[derive(Default)]
pub struct BlockMasks {
    in_cell: Shift<1>,
    minus: Shift<1>,
    first_zero: Shift<1>,
    point: Shift<1>,
    for_two: Shift<1>,
    for_four: Shift<2>,
    for_eight: Shift<4>,
    for_ten: Shift<8>,
    for_sixteen: Shift<8>,
    for_nineteen: Shift<3>,
    fraction: Ripple,
    whole: Ripple,
    number: Ripple,
}

impl BlockMasks {
    #[inline(always)]
    pub fn next(&mut self, classes: ByteClasses) -> Doubts {
        let ByteClasses { separators, digits, zeros, points, minuses } = classes;
        let starts = !self.in_cell.after(!separators);
        let after_minus = self.minus.after(minuses);
        // Each digit or point that ends a run of that many.
        let one = digits | points;
        let two = one & self.for_two.after(one);
        let four = two & self.for_four.after(two);
        let eight = four & self.for_eight.after(four);
        let ten = eight & self.for_ten.after(two);
        let sixteen = eight & self.for_sixteen.after(eight);
        let nineteen = sixteen & self.for_nineteen.after(sixteen);

        let strangers = !(separators | digits | points | minuses & starts);
        let lacks_first_digit = after_minus & !digits | starts & points;
        let after_leading_zero = self.first_zero.after((starts | after_minus) & zeros) & digits;
        let (decimals, after_decimals) = self.fraction.through(digits, self.point.after(points));
        // Sixteen digits before a point may pass 2^53, and eighteen in all may be more than a DOUBLE keeps.
        let too_long = sixteen & digits & !decimals | nineteen;
        let no_number = strangers | lacks_first_digit | after_leading_zero | after_decimals & points | too_long;
        let no_whole = no_number | points | ten | after_minus & zeros;
        Doubts { whole: self.whole.past(!separators, no_whole), number: self.number.past(!separators, no_number) }
    }
}

/// Moves bits on by `N` bytes.
#[derive(Default)]
struct Shift<const N: u32>(u64);

impl<const N: u32> Shift<N> {
    #[inline(always)]
    fn after(&mut self, bits: u64) -> u64 {
        bits << N | std::mem::replace(&mut self.0, bits) >> (64 - N)
    }
}

/// Moves bits to the end of a run of ones. Adding a bit to such a run clears it, and sets the bit after it.
#[derive(Default)]
struct Ripple(bool);

impl Ripple {
    /// For each of `bits`, the first byte from there on that is not in `runs`.
    #[inline(always)]
    fn past(&mut self, runs: u64, bits: u64) -> u64 {
        self.through(runs, bits).1
    }

    /// The runs that begin at one of `bits`, and the same as `past`.
    #[inline(always)]
    fn through(&mut self, runs: u64, bits: u64) -> (u64, u64) {
        let sum;
        (sum, self.0) = runs.carrying_add(bits & runs, self.0);
        (runs & !sum, (sum | bits) & !runs)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The rule's slow twin checks that no other cell passes, in test/rust/numbers.rs.
    #[test]
    fn plain_numbers_are_not_doubted() {
        let text = b"0\t-123456789\t\t0.05\t-12.\t1234567890\t0.1234567890123456\t";
        let mask = |class: &[u8]| text.iter().rfold(0, |bits, byte| bits << 1 | u64::from(class.contains(byte)));
        let separators = mask(b"\t");
        let digits = mask(b"0123456789");
        let classes = ByteClasses { separators, digits, zeros: mask(b"0"), points: mask(b"."), minuses: mask(b"-") };
        let doubts = BlockMasks::default().next(classes);
        assert_eq!(doubts.whole, separators & u64::MAX << 14);
        assert_eq!(doubts.number, 0);
    }
}
