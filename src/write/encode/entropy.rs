//! What the frequencies of symbols let a compressor save.

/// The entropy of symbols that were seen so many times each.
pub fn bits_a_symbol(counts: &[u32]) -> f64 {
    let total: f64 = counts.iter().map(|&count| u64::from(count)).sum::<u64>().max(1) as f64;
    let weights = counts.iter().map(|&count| f64::from(count) * log2(f64::from(count.max(1))));
    log2(total) - weights.sum::<f64>() / total
}

/// The entropy of a sample of `bytes`.
pub fn bits_a_byte(bytes: &[u8]) -> f64 {
    const RUNS: usize = 32;
    const RUN: usize = 40;
    let mut counts = [0; 256];
    for run in bytes.chunks(RUN).step_by(bytes.len().div_ceil(RUNS * RUN).max(1)) {
        run.iter().for_each(|&byte| counts[usize::from(byte)] += 1);
    }
    bits_a_symbol(&counts)
}

/// Within 0.01, for a number from 1 up. The system's logarithm may round differently on another machine, and so
/// choose another encoding.
fn log2(number: f64) -> f64 {
    const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;
    let exponent = (number.to_bits() >> FRACTION_BITS) as f64 - 1023.0;
    let fraction = (number.to_bits() % (1 << FRACTION_BITS)) as f64 / (1u64 << FRACTION_BITS) as f64;
    exponent + fraction + 0.346 * fraction * (1.0 - fraction)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn entropy_is_close_to_the_exact_one() {
        for (counts, exact) in [(&[7][..], 0.0), (&[5, 5, 0], 1.0), (&[1; 100], 6.644), (&[90, 10], 0.469)] {
            assert!((bits_a_symbol(counts) - exact).abs() < 0.02, "{counts:?}");
        }
    }
}
