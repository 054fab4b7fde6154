//! The rows that wait in memory for their sort.
//!
//! A column must be in one piece to be rearranged quickly. Text is joined as it comes, on threads that would be idle,
//! and the memory of its batches serves again for the next ones.

use std::sync::Arc;

use arrow_array::{Array, ArrayRef, RecordBatch, builder::StringBuilder, cast::AsArray};
use arrow_schema::{DataType, SchemaRef};

use crate::{
    error::Result,
    runtime::{MIB, Queue, Task, array_bytes},
};

/// Enough of one column to be worth a task.
const JOIN_BYTES: usize = MIB;

#[derive(Default)]
pub struct Held {
    schema: Option<SchemaRef>,
    columns: Vec<Column>,
}

#[derive(Default)]
struct Column {
    /// The text that came before `parts`.
    joined: Option<Task<StringBuilder>>,
    parts: Vec<ArrayRef>,
    bytes: usize,
}

impl Held {
    pub fn push(&mut self, batch: RecordBatch, workers: &Queue) -> Result<()> {
        let (schema, arrays, _) = batch.into_parts();
        self.schema = Some(schema);
        self.columns.resize_with(arrays.len(), Column::default);
        self.columns.iter_mut().zip(arrays).try_for_each(|(column, array)| column.push(array, workers))
    }

    /// Each column in as few parts as are at hand. `None` where nothing came.
    pub fn finish(self, workers: &Queue) -> Result<Option<(SchemaRef, Vec<Vec<ArrayRef>>)>> {
        let columns = self.columns.into_iter().map(|column| column.finish(workers)).collect::<Result<_>>()?;
        Ok(self.schema.map(|schema| (schema, columns)))
    }
}

impl Column {
    fn push(&mut self, array: ArrayRef, workers: &Queue) -> Result<()> {
        self.bytes += if array.data_type() == &DataType::Utf8 { array_bytes(&array) } else { 0 };
        self.parts.push(array);
        if self.bytes >= JOIN_BYTES {
            let Self { joined, parts, .. } = std::mem::take(self);
            let earlier = joined.map(|task| workers.wait(task)).transpose()?.unwrap_or_default();
            self.joined = Some(workers.spawn(move || join(earlier, &parts)));
        }
        Ok(())
    }

    fn finish(self, workers: &Queue) -> Result<Vec<ArrayRef>> {
        let Some(joined) = self.joined else { return Ok(self.parts) };
        Ok(vec![Arc::new(join(workers.wait(joined)?, &self.parts)?.finish())])
    }
}

fn join(mut text: StringBuilder, parts: &[ArrayRef]) -> Result<StringBuilder> {
    parts.iter().try_for_each(|part| text.append_array(part.as_string()))?;
    Ok(text)
}
