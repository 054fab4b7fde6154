//! The physical types that we encode ourselves, and how each is written with no dictionary.

use std::hash::BuildHasher;

use arrow_buffer::BooleanBuffer;
use parquet::{basic::Encoding, bloom_filter::Sbbf};

use super::bits::{DELTA_MINIBLOCK, put_deltas, width_of};

/// An odd number with no pattern in its bits: 2^64 over the golden ratio.
const SCRAMBLE: u64 = 0x9E37_79B9_7F4A_7C15;

/// The best way to write some values with no dictionary, going by a sample. It decides size and speed, nothing else.
pub struct Direct {
    pub encoding: Encoding,
    /// About how many bits a value takes once compressed.
    pub packed_bits: f64,
    /// The share of the values' plain bytes that the encoding hands to the compressor.
    pub share_of_plain: f64,
}

pub trait Value: Copy {
    const MAY_HAVE_DICTIONARY: bool = true;
    type Rank: Ord + Copy;

    fn plain_bytes(self) -> usize {
        size_of::<Self>()
    }

    /// Orders values as statistics do, with any NaN first or last.
    fn rank(self) -> Self::Rank;

    /// A hash whose high bits are well mixed.
    fn key(self) -> u64;

    /// Whether two values with one key are the same. For numbers, no two share a key.
    fn is_same(self, _other: Self) -> bool {
        true
    }

    fn direct(values: &[Self]) -> Direct;

    /// Writes `values` as PLAIN, or in an encoding that [`Self::direct`] gives.
    fn put(values: &[Self], encoding: Encoding, out: &mut Vec<u8>);

    fn add_to(self, filter: &mut Sbbf);
}

/// Some short runs of `values`, spread evenly.
fn sample<T>(values: &[T]) -> impl Iterator<Item = &[T]> {
    values.chunks(DELTA_MINIBLOCK + 1).step_by((values.len() / (32 * DELTA_MINIBLOCK)).max(1))
}

fn mean(numbers: impl Iterator<Item = usize>) -> f64 {
    let (sum, count) = numbers.fold((0, 0), |(sum, count), number| (sum + number, count + 1));
    sum as f64 / f64::from(count.max(1))
}

fn plain(packed_bits: f64) -> Direct {
    Direct { encoding: Encoding::PLAIN, packed_bits, share_of_plain: 1.0 }
}

macro_rules! integer_value {
    ($integer:ty) => {
        impl Value for $integer {
            type Rank = Self;

            fn rank(self) -> Self {
                self
            }

            fn key(self) -> u64 {
                (self as u64).wrapping_mul(SCRAMBLE)
            }

            fn direct(values: &[Self]) -> Direct {
                let delta_bits = mean(sample(values).map(|run| {
                    let deltas = || run.windows(2).map(|pair| pair[1].wrapping_sub(pair[0]));
                    width_of(deltas().max().unwrap_or(0).abs_diff(deltas().min().unwrap_or(0)).into()) as usize
                }));
                // The compressor squeezes the zero bytes out of plain integers, but slowly, and not for free.
                let own_bits = |value: &Self| width_of(value.unsigned_abs().into()) as usize + 10;
                let plain_bits = mean(sample(values).flatten().map(own_bits)).min(Self::BITS.into());
                if plain_bits <= delta_bits {
                    return plain(plain_bits);
                }
                let share_of_plain = delta_bits / f64::from(Self::BITS);
                Direct { encoding: Encoding::DELTA_BINARY_PACKED, packed_bits: delta_bits, share_of_plain }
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
    type Rank = i64;

    fn rank(self) -> i64 {
        let bits = self.to_bits().cast_signed();
        bits ^ (bits >> 63 & i64::MAX)
    }

    fn key(self) -> u64 {
        (self.to_bits() ^ self.to_bits() >> 32).wrapping_mul(SCRAMBLE)
    }

    /// BYTE_STREAM_SPLIT is often smaller, but Spark 3.5 cannot read it.
    fn direct(_: &[Self]) -> Direct {
        plain(36.0)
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
    type Rank = Self;

    fn rank(self) -> Self {
        self
    }

    fn key(self) -> u64 {
        self.into()
    }

    fn direct(_: &[Self]) -> Direct {
        Direct { share_of_plain: 0.125, ..plain(1.0) }
    }

    fn put(values: &[Self], _: Encoding, out: &mut Vec<u8>) {
        let bits = BooleanBuffer::collect_bool(values.len(), |at| values[at]);
        out.extend_from_slice(&bits.values()[..values.len().div_ceil(8)]);
    }

    fn add_to(self, filter: &mut Sbbf) {
        filter.insert(&self);
    }
}

impl<'a> Value for &'a [u8] {
    type Rank = &'a [u8];

    fn plain_bytes(self) -> usize {
        4 + self.len()
    }

    fn rank(self) -> Self {
        self
    }

    fn key(self) -> u64 {
        foldhash::fast::FixedState::default().hash_one(self)
    }

    fn is_same(self, other: Self) -> bool {
        self == other
    }

    fn direct(values: &[Self]) -> Direct {
        let len = mean(sample(values).flatten().map(|value| value.len()));
        let shared = mean(sample(values).flat_map(|run| run.windows(2)).map(|pair| shared_prefix(pair[0], pair[1])));
        let (encoding, stored) = match shared > len / 4.0 {
            true => (Encoding::DELTA_BYTE_ARRAY, len - shared + 1.5),
            false => (Encoding::DELTA_LENGTH_BYTE_ARRAY, len + 0.75),
        };
        Direct { encoding, packed_bits: 4.0 * stored, share_of_plain: stored / (4.0 + len) }
    }

    fn put(values: &[Self], encoding: Encoding, out: &mut Vec<u8>) {
        let len_of = |value: &[u8]| value.len() as i32;
        match encoding {
            Encoding::DELTA_BYTE_ARRAY => {
                let pairs = std::iter::once(&[][..]).chain(values.iter().copied()).zip(values);
                let split = |(last, value): (&[u8], &Self)| value.split_at(shared_prefix(last, value));
                let (shared, suffixes): (Vec<i32>, Vec<Self>) =
                    pairs.map(split).map(|(prefix, suffix)| (len_of(prefix), suffix)).unzip();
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
    let words = last.as_chunks::<8>().0.iter().zip(value.as_chunks::<8>().0);
    let mut len = 8 * words.take_while(|(ours, theirs)| ours == theirs).count();
    len += last[len..].iter().zip(&value[len..]).take_while(|(ours, theirs)| ours == theirs).count();
    while value.get(len).is_some_and(|byte| byte & 0xC0 == 0x80) {
        len -= 1;
    }
    len
}
