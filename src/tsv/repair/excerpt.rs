//! The part of a refused file that advice is tried on: its top, the lines around the fault, and its end.

use std::{collections::BTreeMap, sync::Arc};

use bytes::Bytes;

use crate::{
    advice::Advice,
    error::Result,
    runtime::{Host, MIB, Workers},
    tsv::{
        ReadOptions,
        bytes::{decode::decode, source::Source, stream::failed_to_read},
        split::{Delimiter, Dialect, Quoting, blocks::Cutter},
        survey::Refusal,
    },
    value::Value,
};

const BLOCK_BYTES: usize = 64 << 10;
/// How much is kept from the first row on, and again from the fault on.
const WINDOW_BYTES: usize = MIB / 2;
/// An error should not wait long for the end of a huge file.
const MAX_BYTES_PAST_FAULT: usize = 512 * MIB;

pub struct Excerpt {
    pub text: Bytes,
    /// A line of the excerpt, and how many lines of the file are left out after it.
    gaps: BTreeMap<u64, u64>,
}

impl Excerpt {
    pub fn read(host: &dyn Host, source: &Source, options: &ReadOptions, refusal: &Refusal) -> Result<Self> {
        let decoded = decode(source.open(host, 0)?, options.encoding, &Arc::new(Workers::new(1)));
        let mut cutter = Cutter::new(&source.path, decoded.map_err(failed_to_read(&source.path))?.reader);
        let plain = Dialect::plain(Delimiter::TAB);
        let dialect = refusal.layout.as_ref().map_or(&plain, |layout| &layout.shape.dialect);
        let literal = dialect.with_quoting(Quoting::Literal);
        let fault_line = refusal.fault.line;
        let data_line = refusal.layout.as_ref().map_or(fault_line, |layout| layout.data_line);

        let mut text = Vec::new();
        let mut gaps = BTreeMap::new();
        let mut lines_kept = 0;
        let mut lines_read = 0;
        let mut bytes_of_rows = 0;
        let mut bytes_past_fault = 0;
        // The last block outside the windows. It is kept only if it comes just before one, or ends the file.
        let mut held: Option<(Vec<u8>, u64)> = None;
        while bytes_past_fault < MAX_BYTES_PAST_FAULT {
            host.check_interrupt()?;
            // Only between the first row and the fault are the quotes known to be sound.
            let is_sound = lines_read >= data_line && (lines_read < fault_line || !refusal.fault.fault.is_bad_quote());
            let Some(len @ 1..) = cutter.measure(if is_sound { dialect } else { &literal }, BLOCK_BYTES)? else {
                break;
            };
            let block = cutter.take(len);
            let lines = literal.count_lines(&block) as u64;
            lines_read += lines;
            let is_past_fault = lines_read + 1 >= fault_line;
            if bytes_of_rows < WINDOW_BYTES || is_past_fault && bytes_past_fault < WINDOW_BYTES {
                for (block, lines) in held.take().into_iter().chain([(block, lines)]) {
                    text.extend(block);
                    lines_kept += lines;
                }
            } else if let Some((_, left_out)) = held.replace((block, lines)) {
                *gaps.entry(lines_kept).or_default() += left_out;
            }
            bytes_of_rows += if lines_read >= data_line { len } else { 0 };
            bytes_past_fault += if is_past_fault { len } else { 0 };
        }
        text.extend(held.into_iter().flat_map(|(block, _)| block));
        Ok(Self { text: text.into(), gaps })
    }

    pub fn is_whole(&self) -> bool {
        self.gaps.is_empty()
    }

    /// `refusal`, with the line that its fault has in the excerpt.
    pub fn locate(&self, refusal: &Refusal) -> Refusal {
        let mut fault = refusal.fault.clone();
        for (after, gap) in &self.gaps {
            if fault.line > after + gap {
                fault.line -= gap;
            }
        }
        Refusal { fault, layout: refusal.layout.clone() }
    }

    /// Makes a `skip` in `advice` count lines of the file, and not of the excerpt.
    pub fn with_lines_of_file(&self, mut advice: Advice) -> Advice {
        for (name, value) in &mut advice.options {
            if let ("skip", Value::Integer(skip)) = (*name, &value) {
                let skip = skip.unsigned_abs();
                let left_out: u64 = self.gaps.range(..=skip).map(|(_, gap)| gap).sum();
                *value = (skip + left_out).into();
            }
        }
        advice
    }
}
