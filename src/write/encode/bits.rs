//! Parquet's two bit-packed encodings of integers.

use arrow_buffer::NullBuffer;

const DELTA_BLOCK: usize = 128;
const DELTA_MINIBLOCKS: usize = 4;
pub const DELTA_MINIBLOCK: usize = DELTA_BLOCK / DELTA_MINIBLOCKS;
/// Repeats are looked for in pieces of this many values. Shorter runs are left to the compressor.
const RUN_PIECE: usize = 32;

pub fn width_of(largest: u64) -> u8 {
    (u64::BITS - largest.leading_zeros()).to_le_bytes()[0]
}

pub fn put_varint(mut value: u64, out: &mut Vec<u8>) {
    while value >= 0x80 {
        out.push(value.to_le_bytes()[0] | 0x80);
        value >>= 7;
    }
    out.push(value.to_le_bytes()[0]);
}

fn put_zigzag(value: i64, out: &mut Vec<u8>) {
    put_varint((value << 1 ^ value >> 63).cast_unsigned(), out);
}

/// Packs `values`, and zeros up to the next multiple of eight, into `width` bits each.
fn pack<T: Copy + Default + Into<u64>>(values: &[T], width: u8, out: &mut Vec<u8>) {
    let (whole, rest) = values.as_chunks::<8>();
    let last = (!rest.is_empty()).then(|| std::array::from_fn(|at| rest.get(at).copied().unwrap_or_default()));
    let groups = whole.iter().chain(&last);
    if width == 8 {
        out.extend(values.iter().map(|&value| value.into().to_le_bytes()[0]));
        out.resize(out.len() + values.len().next_multiple_of(8) - values.len(), 0);
        return;
    }
    if width <= 16 {
        // Eight values fit one store. The next overwrites the excess.
        let four = |four: &[T]| four.iter().rev().fold(0, |bits, &value| bits << width | value.into());
        out.reserve(values.len().div_ceil(8) * width as usize + 16);
        groups.for_each(|group| {
            let bits = u128::from(four(&group[..4])) | u128::from(four(&group[4..])) << (4 * width);
            out.extend_from_slice(&bits.to_le_bytes());
            out.truncate(out.len() - 16 + width as usize);
        });
        return;
    }
    let mut bits = 0u128;
    let mut count = 0;
    for &value in groups.flatten() {
        bits |= u128::from(value.into()) << count;
        count += width;
        if count >= 64 {
            out.extend_from_slice(&bits.to_le_bytes()[..8]);
            bits >>= 64;
            count -= 64;
        }
    }
    out.extend_from_slice(&bits.to_le_bytes()[..count as usize / 8]);
}

/// The hybrid of run lengths and bit packing, for the ids of a dictionary.
pub fn put_hybrid(values: &[u32], width: u8, out: &mut Vec<u8>) {
    let put_packed = |values: &[u32], out: &mut Vec<u8>| {
        if !values.is_empty() {
            put_varint((values.len().div_ceil(8) as u64) << 1 | 1, out);
            pack(values, width, out);
        }
    };
    let mut unwritten = 0;
    let mut at = 0;
    while let Some(piece) = values[at..].first_chunk::<RUN_PIECE>() {
        let value = piece[0];
        if piece.iter().fold(0, |differs, other| differs | other ^ value) != 0 {
            at += RUN_PIECE;
            continue;
        }
        put_packed(&values[unwritten..at], out);
        let run = values[at..].iter().take_while(|&&other| other == value).count();
        put_varint((run as u64) << 1, out);
        out.extend_from_slice(&value.to_le_bytes()[..width.div_ceil(8) as usize]);
        at += run;
        unwritten = at;
    }
    put_packed(&values[unwritten..], out);
}

/// Which rows of a flat column have a value. Arrow's bitmap is a bit-packed run already.
pub fn put_levels(rows: usize, nulls: Option<&NullBuffer>, out: &mut Vec<u8>) {
    let start = out.len();
    out.extend([0; 4]);
    if let Some(nulls) = nulls.filter(|nulls| (1..rows).contains(&nulls.null_count())) {
        let len = rows.div_ceil(8);
        put_varint((len as u64) << 1 | 1, out);
        let end = out.len() + len;
        out.extend(nulls.inner().bit_chunks().iter_padded().flat_map(u64::to_le_bytes));
        out.truncate(end);
    } else {
        put_varint((rows as u64) << 1, out);
        out.push(u8::from(nulls.is_none_or(|nulls| nulls.null_count() == 0)));
    }
    let len = out.len() - start - 4;
    out[start..start + 4].copy_from_slice(&len.to_le_bytes()[..4]);
}

/// DELTA_BINARY_PACKED. Differences wrap around in the width of `T`, as readers expect.
pub fn put_deltas<T: Copy + Into<i64>>(values: &[T], out: &mut Vec<u8>) {
    let spare_bits = 64 - 8 * size_of::<T>();
    for count in [DELTA_BLOCK, DELTA_MINIBLOCKS, values.len()] {
        put_varint(count as u64, out);
    }
    put_zigzag(values.first().map_or(0, |&first| first.into()), out);
    for start in (1..values.len()).step_by(DELTA_BLOCK) {
        let block = &values[start - 1..values.len().min(start + DELTA_BLOCK)];
        let deltas =
            || block.windows(2).map(|pair| pair[1].into().wrapping_sub(pair[0].into()) << spare_bits >> spare_bits);
        let least = deltas().min().unwrap_or(0);
        let mut excess = [0; DELTA_BLOCK];
        excess.iter_mut().zip(deltas()).for_each(|(excess, delta)| *excess = delta.abs_diff(least));
        let miniblocks = excess.as_chunks::<DELTA_MINIBLOCK>().0;
        let widths: [u8; DELTA_MINIBLOCKS] =
            std::array::from_fn(|at| width_of(miniblocks[at].iter().fold(0, |all, excess| all | excess)));
        put_zigzag(least, out);
        out.extend(widths);
        miniblocks.iter().zip(widths).for_each(|(miniblock, width)| pack(miniblock, width, out));
    }
}
