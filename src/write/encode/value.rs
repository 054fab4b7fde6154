//! The physical types that we encode ourselves, and how each is written with no dictionary.

use std::hash::BuildHasher;

use arrow_buffer::BooleanBuffer;
use parquet::{basic::Encoding, bloom_filter::Sbbf};

use super::bits::{DELTA_MINIBLOCK, put_deltas, width_of};

/// An odd number with no pattern in its bits: 2^64 over the golden ratio.
const SCRAMBLE: u64 = 0x9E37_79B9_7F4A_7C15;

pub trait Value: Copy {
    const MAY_HAVE_DICTIONARY: bool = true;

    fn plain_bytes(self) -> usize {
        size_of::<Self>()
    }

    /// Equal for the same bits, and then only, where [`Self::is_same`] needs no second look. Its high bits are mixed.
    fn key(self) -> u64;

    /// Whether two values with one key are the same.
    fn is_same(self, _other: Self) -> bool {
        true
    }

    /// The best encoding with no dictionary, and about how many bits it takes for a value.
    fn direct_encoding(values: &[Self]) -> (Encoding, f64);

    /// Writes `values` as PLAIN, or in an encoding that [`Self::direct_encoding`] gives.
    fn put(values: &[Self], encoding: Encoding, out: &mut Vec<u8>);

    fn add_to(self, filter: &mut Sbbf);
}

/// Some short runs of `values`, spread evenly.
fn sample<T>(values: &[T]) -> impl Iterator<Item = &[T]> {
    values.chunks(DELTA_MINIBLOCK).step_by((values.len() / (16 * DELTA_MINIBLOCK)).max(1))
}

fn mean(numbers: impl Iterator<Item = usize>) -> f64 {
    let (sum, count) = numbers.fold((0, 0), |(sum, count), number| (sum + number, count + 1));
    sum as f64 / f64::from(count.max(1))
}

macro_rules! integer_value {
    ($integer:ty) => {
        impl Value for $integer {
            fn key(self) -> u64 {
                (self as u64).wrapping_mul(SCRAMBLE)
            }

            fn direct_encoding(values: &[Self]) -> (Encoding, f64) {
                let delta_bits = mean(sample(values).map(|run| {
                    let deltas = || run.windows(2).map(|pair| pair[1].wrapping_sub(pair[0]));
                    width_of(deltas().max().unwrap_or(0).abs_diff(deltas().min().unwrap_or(0)).into()) as usize
                }));
                // The compressor squeezes out the high bytes that are zero, at a price.
                let own_bits = |value: &Self| width_of(value.unsigned_abs().into()) as usize;
                let plain_bits =
                    (mean(sample(values).flatten().map(own_bits)) + tune("PLAIN_EXTRA", 5.0)).min(Self::BITS.into());
                if delta_bits < plain_bits {
                    (Encoding::DELTA_BINARY_PACKED, delta_bits)
                } else {
                    (Encoding::PLAIN, plain_bits)
                }
            }

            fn put(values: &[Self], encoding: Encoding, out: &mut Vec<u8>) {
                match encoding {
                    Encoding::DELTA_BINARY_PACKED => put_deltas(values, out),
                    _ => out.extend(values.iter().flat_map(|value| value.to_le_bytes())),
                }
            }

            fn add_to(self, filter: &mut Sbbf) {
                filter.insert(&self);
            }
        }
    };
}

integer_value!(i32);
integer_value!(i64);

impl Value for f64 {
    fn key(self) -> u64 {
        (self.to_bits() ^ self.to_bits() >> 32).wrapping_mul(SCRAMBLE)
    }

    fn direct_encoding(_: &[Self]) -> (Encoding, f64) {
        (Encoding::PLAIN, tune("DOUBLE_BITS", 40.0))
    }

    fn put(values: &[Self], _: Encoding, out: &mut Vec<u8>) {
        out.extend(values.iter().flat_map(|value| value.to_le_bytes()));
    }

    fn add_to(self, filter: &mut Sbbf) {
        filter.insert(&self);
        if self == 0.0 {
            // A filter hashes bits, but a query for either zero wants both.
            filter.insert(&-self);
        }
    }
}

impl Value for bool {
    const MAY_HAVE_DICTIONARY: bool = false;

    fn key(self) -> u64 {
        self.into()
    }

    fn direct_encoding(_: &[Self]) -> (Encoding, f64) {
        (Encoding::PLAIN, 1.0)
    }

    fn put(values: &[Self], _: Encoding, out: &mut Vec<u8>) {
        let bits = BooleanBuffer::collect_bool(values.len(), |at| values[at]);
        out.extend_from_slice(&bits.values()[..values.len().div_ceil(8)]);
    }

    fn add_to(self, filter: &mut Sbbf) {
        filter.insert(&self);
    }
}

impl Value for &[u8] {
    fn plain_bytes(self) -> usize {
        4 + self.len()
    }

    fn key(self) -> u64 {
        foldhash::fast::FixedState::default().hash_one(self)
    }

    fn is_same(self, other: Self) -> bool {
        self == other
    }

    fn direct_encoding(values: &[Self]) -> (Encoding, f64) {
        let len = mean(sample(values).flatten().map(|value| value.len()));
        let shared = mean(sample(values).flat_map(|run| run.windows(2)).map(|pair| shared_prefix(pair[0], pair[1])));
        let encoding = if shared > len * tune("PREFIX", 0.5) {
            Encoding::DELTA_BYTE_ARRAY
        } else if tune("DLBA", 1.0) > 0.0 {
            Encoding::DELTA_LENGTH_BYTE_ARRAY
        } else {
            Encoding::PLAIN
        };
        (encoding, 6.0 + 4.0 * (len - shared))
    }

    fn put(values: &[Self], encoding: Encoding, out: &mut Vec<u8>) {
        let len_of = |value: &[u8]| value.len() as i32;
        match encoding {
            Encoding::DELTA_BYTE_ARRAY => {
                let previous = std::iter::once(&[][..]).chain(values.iter().copied());
                let shared: Vec<i32> =
                    previous.zip(values).map(|(last, value)| shared_prefix(last, value) as i32).collect();
                let suffixes: Vec<&[u8]> =
                    values.iter().zip(&shared).map(|(value, &len)| &value[len as usize..]).collect();
                put_deltas(&shared, out);
                Self::put(&suffixes, Encoding::DELTA_LENGTH_BYTE_ARRAY, out);
            }
            Encoding::DELTA_LENGTH_BYTE_ARRAY => {
                put_deltas(&values.iter().copied().map(len_of).collect::<Vec<_>>(), out);
                values.iter().for_each(|value| out.extend_from_slice(value));
            }
            _ => values.iter().for_each(|value| {
                out.extend_from_slice(&len_of(value).to_le_bytes());
                out.extend_from_slice(value);
            }),
        }
    }

    fn add_to(self, filter: &mut Sbbf) {
        filter.insert(self);
    }
}

/// In whole characters: some readers check each suffix for UTF-8 by itself.
fn shared_prefix(last: &[u8], value: &[u8]) -> usize {
    let mut len = last.iter().zip(value).take_while(|(ours, theirs)| ours == theirs).count();
    while value.get(len).is_some_and(|byte| byte & 0xC0 == 0x80) {
        len -= 1;
    }
    len
}

pub fn tune(name: &str, default: f64) -> f64 {
    std::env::var(name).ok().and_then(|v| v.parse().ok()).unwrap_or(default)
}
