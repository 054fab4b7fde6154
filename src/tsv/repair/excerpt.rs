//! The part of a refused file that advice is tried on: its top, the lines around the fault, and its end.

use std::sync::Arc;

use crate::{
    advice::Advice,
    error::Result,
    runtime::{Host, MIB, Workers},
    tsv::{
        ReadOptions,
        bytes::{decode::decode, source::Source, stream::failed_to_read},
        fault::Fault,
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

#[derive(Default)]
pub struct Excerpt {
    pub text: Vec<u8>,
    /// After each such line of the excerpt, so many of the file are left out.
    gaps: Vec<(u64, u64)>,
    lines: u64,
}

impl Excerpt {
    pub fn read(host: &dyn Host, source: &Source, options: &ReadOptions, refusal: &Refusal) -> Result<Self> {
        let text = decode(source.open(host, 0)?, options.encoding, &Arc::new(Workers::new(1)));
        let mut cutter = Cutter::new(&source.path, text.map_err(failed_to_read(&source.path))?.reader);
        let any_line_end =
            Dialect { delimiter: Delimiter::TAB, quoting: Quoting::Literal, cr_ends_lines: true, comments: Vec::new() };
        let dialect = refusal.layout.as_ref().map_or(&any_line_end, |layout| &layout.shape.dialect);
        let literal = dialect.with_quoting(Quoting::Literal);
        let fault_line = refusal.fault.line;
        let data_line = refusal.layout.as_ref().map_or(fault_line, |layout| layout.data_line);

        let mut excerpt = Self::default();
        let mut lines_read = 0;
        let mut bytes_of_rows = 0;
        let mut bytes_past_fault = 0;
        // Held back, as it is wanted only if the next block is, or if none follows.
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
                held.take().into_iter().chain([(block, lines)]).for_each(|(block, lines)| excerpt.keep(&block, lines));
            } else if let Some((_, lines)) = held.replace((block, lines)) {
                excerpt.leave_out(lines);
            }
            bytes_of_rows += if lines_read >= data_line { len } else { 0 };
            bytes_past_fault += if is_past_fault { len } else { 0 };
        }
        held.into_iter().for_each(|(block, lines)| excerpt.keep(&block, lines));
        Ok(excerpt)
    }

    fn keep(&mut self, block: &[u8], lines: u64) {
        self.text.extend_from_slice(block);
        self.lines += lines;
    }

    fn leave_out(&mut self, lines: u64) {
        match self.gaps.last_mut() {
            Some((after, gap)) if *after == self.lines => *gap += lines,
            _ => self.gaps.push((self.lines, lines)),
        }
    }

    /// `refusal`, with the line that its fault has in the excerpt.
    pub fn locate(&self, refusal: &Refusal) -> Refusal {
        let line = self
            .gaps
            .iter()
            .fold(refusal.fault.line, |line, &(after, gap)| if line > after + gap { line - gap } else { line });
        Refusal { fault: Fault::at(refusal.fault.fault.clone(), line), layout: refusal.layout.clone() }
    }

    /// `advice`, whose `skip` counts lines of the excerpt, with one that counts those of the file.
    pub fn with_lines_of_file(&self, mut advice: Advice) -> Advice {
        for (name, value) in &mut advice.options {
            if let ("skip", Value::Integer(skip)) = (*name, &value) {
                let skip = skip.unsigned_abs();
                *value = (skip + self.gaps.iter().filter(|(after, _)| *after <= skip).map(|(_, gap)| gap).sum::<u64>())
                    .into();
            }
        }
        advice
    }
}
