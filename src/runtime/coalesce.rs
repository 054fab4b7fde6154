//! Joins the batches of a very wide table.
//!
//! An array costs about 200 bytes and some time whatever its length. A batch of 50,000 columns has a few dozen rows,
//! so kept as it came, it would take several times the memory that its values do.

use arrow_array::{Array, ArrayRef, RecordBatch};

use super::{Queue, batch_bytes};
use crate::error::Result;

/// With fewer, batches are short only where the table is.
const MIN_COLUMNS: usize = 2048;
/// The bytes of an array that make its own cost small.
pub const WORTHY_ARRAY_BYTES: usize = 1024;
/// About 64 MiB of that cost.
const MAX_WAITING_ARRAYS: usize = 300_000;
const COLUMNS_A_TASK: usize = 512;

#[derive(Default)]
pub struct Coalescer {
    waiting: Vec<RecordBatch>,
    bytes: usize,
}

impl Coalescer {
    /// Returns the batches that are long enough by now.
    pub fn push(&mut self, batch: RecordBatch, queue: &Queue) -> Result<Vec<RecordBatch>> {
        let columns = batch.num_columns();
        if columns < MIN_COLUMNS {
            return Ok(vec![batch]);
        }
        let fits_the_others = self.waiting.first().is_none_or(|first| first.schema_ref() == batch.schema_ref());
        let mut ready = Vec::from_iter(if fits_the_others { None } else { self.finish(queue)? });
        self.bytes += batch_bytes(&batch);
        self.waiting.push(batch);
        if self.bytes >= WORTHY_ARRAY_BYTES / 2 * columns || self.waiting.len() * columns >= MAX_WAITING_ARRAYS {
            ready.extend(self.finish(queue)?);
        }
        Ok(ready)
    }

    /// The rows that still wait.
    pub fn finish(&mut self, queue: &Queue) -> Result<Option<RecordBatch>> {
        let mut waiting = std::mem::take(self).waiting;
        let [first, _, ..] = &waiting[..] else { return Ok(waiting.pop()) };
        let schema = first.schema();
        let mut batches: Vec<_> = waiting.into_iter().map(|batch| batch.into_parts().1.into_iter()).collect();
        let columns = (0..schema.fields().len()).map(|_| batches.iter_mut().filter_map(Iterator::next).collect());
        let joined = map_columns(columns.collect(), queue, |parts: Vec<ArrayRef>| concat(&parts))?;
        Ok(Some(RecordBatch::try_new(schema, joined)?))
    }
}

pub fn concat(parts: &[ArrayRef]) -> Result<ArrayRef> {
    Ok(arrow_select::concat::concat(&parts.iter().map(AsRef::as_ref).collect::<Vec<&dyn Array>>())?)
}

/// Does `work` on each column, on all threads. Where there are thousands, a task takes several.
pub fn map_columns<C: Send + 'static>(
    columns: Vec<C>,
    queue: &Queue,
    work: impl Fn(C) -> Result<ArrayRef> + Clone + Send + 'static,
) -> Result<Vec<ArrayRef>> {
    let columns_a_task = (columns.len() / (16 * queue.threads())).clamp(1, COLUMNS_A_TASK);
    let mut columns = columns.into_iter();
    let tasks = std::iter::from_fn(|| (columns.len() > 0).then(|| columns.by_ref().take(columns_a_task).collect()));
    let done = queue.map(tasks, move |some: Vec<C>| some.into_iter().map(&work).collect::<Result<Vec<_>>>())?;
    Ok(done.into_iter().flatten().collect())
}
