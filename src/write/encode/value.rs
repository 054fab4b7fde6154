//! The physical types that we encode ourselves, and how each is written with no dictionary.

use std::hash::BuildHasher;

use arrow_buffer::BooleanBuffer;
use parquet::{basic::Encoding, bloom_filter::Sbbf};

use super::{
    bits::{DELTA_MINIBLOCK, put_deltas, width_of},
    bounds::Bounded,
    effort::Content,
};
use crate::write::ParquetVersion;

/// An odd number with no pattern in its bits: 2^64 over the golden ratio.
const SCRAMBLE: u64 = 0x9E37_79B9_7F4A_7C15;

/// The best way to write some values with no dictionary, going by a sample. It decides size and speed, nothing else.
pub struct Direct {
    pub encoding: Encoding,
    pub content: Content,
    /// About how many bits a value takes once compressed.
    pub packed_bits: usize,
    /// How much of the values' plain bytes the encoding hands to the compressor.
    pub percent_of_plain: usize,
}

pub trait Value: Copy {
    const MAY_HAVE_DICTIONARY: bool = true;
    const CONTENT: Content = Content::Integers;
    /// Whether even a small dictionary compresses better in order.
    const GAINS_BY_ORDER: bool = true;
    type Rank: Ord + Copy;

    fn plain_bytes(self) -> usize {
        size_of::<Self>()
    }

    /// Orders values as statistics do, with any NaN first or last.
    fn rank(self) -> Self::Rank;

    /// Orders values as [`Self::rank`] does, but may tie some that differ. It is short enough for a radix sort.
    fn rough_rank(self) -> i32;

    /// A hash whose high bits are well mixed.
    fn key(self) -> u64;

    /// Whether two values with one key are the same. For numbers, no two share a key.
    fn is_same(self, _other: Self) -> bool {
        true
    }

    /// What [`super::dictionary`] builds with a hash table, where there is a quicker way. It is in order.
    fn dense_dictionary(_values: &[Self]) -> Option<(Vec<Self>, Vec<u32>)> {
        None
    }

    fn direct(values: &[Self], version: ParquetVersion) -> Direct;

    /// Writes `values` as PLAIN, or in an encoding that [`Self::direct`] gives.
    fn put(values: &[Self], encoding: Encoding, out: &mut Vec<u8>);

    fn add_to(self, filter: &mut Sbbf);
}

/// Some short runs of `values`, spread evenly.
fn sample<T>(values: &[T]) -> impl Iterator<Item = &[T]> {
    values.chunks(DELTA_MINIBLOCK + 1).step_by((values.len() / (32 * DELTA_MINIBLOCK)).max(4))
}

/// Rounded up.
fn mean(numbers: impl Iterator<Item = usize>) -> usize {
    let (sum, count) = numbers.fold((0usize, 0), |(sum, count), number| (sum + number, count + 1));
    sum.div_ceil(count.max(1))
}

fn plain<T: Value>(packed_bits: usize) -> Direct {
    Direct { encoding: Encoding::PLAIN, content: T::CONTENT, packed_bits, percent_of_plain: 100 }
}

macro_rules! integer_value {
    ($integer:ty) => {
        impl Value for $integer {
            type Rank = Self;

            fn rank(self) -> Self {
                self
            }

            fn rough_rank(self) -> i32 {
                i64::from(self).try_into().unwrap_or(if self < 0 { i32::MIN } else { i32::MAX })
            }

            fn key(self) -> u64 {
                (self as u64).wrapping_mul(SCRAMBLE)
            }

            /// Integers of a small range are their own places in a table.
            fn dense_dictionary(values: &[Self]) -> Option<(Vec<Self>, Vec<u32>)> {
                let (least, greatest) = Self::bounds(values)?;
                let range = usize::try_from(greatest.abs_diff(least)).ok().filter(|&range| range < values.len())?;
                let place = |value: Self| value.abs_diff(least).try_into().unwrap_or(range);
                let mut ids = vec![0; range + 1];
                values.iter().for_each(|&value| ids[place(value)] = 1);
                let mut distinct = Vec::new();
                let used = (least..=greatest).zip(&mut ids).filter(|(_, is_used)| **is_used == 1);
                for ((value, id), next_id) in used.zip(0..) {
                    *id = next_id;
                    distinct.push(value);
                }
                Some((distinct, values.iter().map(|&value| ids[place(value)]).collect()))
            }

            fn direct(values: &[Self], version: ParquetVersion) -> Direct {
                // The compressor squeezes the zero bytes out of plain integers, but not for free.
                let own_bits = |value: &Self| usize::from(width_of(value.unsigned_abs().into())) + 6;
                let plain_bits = mean(sample(values).flatten().map(own_bits)).min(Self::BITS as usize);
                if version == ParquetVersion::V1 {
                    let is_close = |pair: &[Self]| (1..256).contains(&(pair[0] ^ pair[1]));
                    let steps = sample(values).flat_map(|run| run.windows(2));
                    let are_close = Self::BITS == 32 && mean(steps.map(|pair| 100 * usize::from(is_close(pair)))) > 50;
                    let content = if are_close { Content::CloseIntegers } else { Self::CONTENT };
                    return Direct { content, ..plain::<Self>(plain_bits) };
                }
                let delta_bits = mean(sample(values).map(|run| {
                    let deltas = || run.windows(2).map(|pair| pair[1].wrapping_sub(pair[0]));
                    width_of(deltas().max().unwrap_or(0).abs_diff(deltas().min().unwrap_or(0)).into()).into()
                }));
                // Differences are far quicker to compress, so they win a near tie.
                if plain_bits + 4 <= delta_bits || delta_bits >= Self::BITS as usize {
                    return plain::<Self>(plain_bits);
                }
                let percent_of_plain = 100 * delta_bits / Self::BITS as usize;
                Direct {
                    encoding: Encoding::DELTA_BINARY_PACKED,
                    content: Self::CONTENT,
                    packed_bits: delta_bits,
                    percent_of_plain,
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
    const CONTENT: Content = Content::Doubles;
    type Rank = i64;

    fn rank(self) -> i64 {
        let bits = self.to_bits().cast_signed();
        bits ^ (bits >> 63 & i64::MAX)
    }

    fn rough_rank(self) -> i32 {
        (self.rank() >> 32) as i32
    }

    fn key(self) -> u64 {
        (self.to_bits() ^ self.to_bits() >> 32).wrapping_mul(SCRAMBLE)
    }

    /// BYTE_STREAM_SPLIT is often smaller, but Spark 3.5 cannot read it.
    fn direct(_: &[Self], _: ParquetVersion) -> Direct {
        plain::<Self>(36)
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

    fn rough_rank(self) -> i32 {
        self.into()
    }

    fn key(self) -> u64 {
        self.into()
    }

    fn direct(_: &[Self], _: ParquetVersion) -> Direct {
        Direct { percent_of_plain: 13, ..plain::<Self>(1) }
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
    const CONTENT: Content = Content::Text;
    const GAINS_BY_ORDER: bool = false;
    type Rank = &'a [u8];

    fn plain_bytes(self) -> usize {
        4 + self.len()
    }

    fn rank(self) -> Self {
        self
    }

    fn rough_rank(self) -> i32 {
        i32::from_be_bytes(std::array::from_fn(|at| self.get(at).copied().unwrap_or(0))) ^ i32::MIN
    }

    fn key(self) -> u64 {
        // Short text fits in its key, with its length in the top byte.
        let byte = |at: usize| u64::from(self[at]) << (8 * at);
        let bytes = match (self.len(), self.first_chunk(), self.last_chunk()) {
            (8.., ..) => return foldhash::fast::FixedState::default().hash_one(self),
            (len, Some(&first), Some(&last)) => {
                u64::from(u32::from_le_bytes(first)) | u64::from(u32::from_le_bytes(last)) << (8 * (len - 4))
            }
            (0, ..) => 0,
            (len, ..) => byte(0) | byte(len / 2) | byte(len - 1),
        };
        (bytes | (self.len() as u64) << 56).wrapping_mul(SCRAMBLE)
    }

    fn is_same(self, other: Self) -> bool {
        self.len().max(other.len()) < 8 || self == other
    }

    fn direct(values: &[Self], version: ParquetVersion) -> Direct {
        let len = mean(sample(values).flatten().map(|value| value.len()));
        let shared = mean(sample(values).flat_map(|run| run.windows(2)).map(|pair| shared_prefix(pair[0], pair[1])));
        let shares_prefixes = 4 * shared > len;
        let stored = if shares_prefixes { len.saturating_sub(shared) + 2 } else { len + 1 };
        let encoding = match version {
            ParquetVersion::V1 => return plain::<Self>(4 * (stored + 1)),
            ParquetVersion::V2 if shares_prefixes => Encoding::DELTA_BYTE_ARRAY,
            ParquetVersion::V2 => Encoding::DELTA_LENGTH_BYTE_ARRAY,
        };
        Direct { encoding, content: Self::CONTENT, packed_bits: 4 * stored, percent_of_plain: 100 * stored / (4 + len) }
    }

    fn put(values: &[Self], encoding: Encoding, out: &mut Vec<u8>) {
        #[expect(clippy::cast_possible_truncation, reason = "Arrow's offsets have 32 bits too")]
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
