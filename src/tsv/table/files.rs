//! Shares the first pass over many files among the threads: a large file block by block, and a small one whole.

use std::sync::Arc;

use super::remembered::{OptionsKey, Slot};
use crate::{
    error::Result,
    runtime::{Host, OrderedTasks, Resources, is_named_compressed},
    tsv::{
        ReadOptions,
        bytes::{
            source::Source,
            stream::{failed_to_read, read_up_to},
        },
        layout::columns::LastColumns,
        survey::{Context, Verdict, survey, survey_in_memory},
    },
};

/// Gives `take` the verdict on each file, in order.
pub fn survey_each(
    host: &dyn Host,
    paths: &[String],
    options: &Arc<ReadOptions>,
    resources: &Resources,
    mut take: impl FnMut(Source, Verdict) -> Result<()>,
) -> Result<()> {
    let workers = resources.workers();
    let last_columns = Arc::new(LastColumns::default());
    let mut small_files = OrderedTasks::new(&workers);
    small_files.set_window(4 * workers.window());
    let are_many = paths.len() > resources.threads;
    let options_key = OptionsKey::new(options, resources.block_bytes);
    for path in paths {
        host.check_interrupt()?;
        let (source, mut reader) = Source::new(host, path.clone(), resources)?;
        let slot = Slot::of(host, &source, options_key);
        let recalled = slot.as_ref().and_then(|slot| slot.recall(&options.typing));
        if slot.is_some() && recalled.is_none() {
            // The first reader was opened before the file's version was taken, and so may be of an earlier file.
            reader = source.open(host, 0)?;
        }
        // A small file has too few blocks to share out. Many compressed ones are better unpacked side by side.
        let largest = resources.block_bytes * if are_many && is_named_compressed(&source.path) { 64 } else { 8 };
        let small_size =
            usize::try_from(source.size).ok().filter(|size| (1..=largest).contains(size) && recalled.is_none());
        // Verdicts are taken in order, so the small files before any other one are finished first.
        while (small_size.is_none() || small_files.is_full() || small_files.bytes() > largest * workers.window())
            && let Some((source, verdict)) = small_files.next().transpose()?
        {
            take(source, verdict)?;
        }
        if let Some(survey) = recalled {
            take(source, Ok((survey, None)))?;
            continue;
        }
        if let Some(size) = small_size {
            let mut stored = Vec::new();
            read_up_to(&mut reader, size, &mut stored).map_err(failed_to_read(&source.path))?;
            let (options, last_columns, resources) = (options.clone(), last_columns.clone(), resources.clone());
            small_files.push(size, move || {
                let verdict = survey_in_memory(&source.path, stored.into(), &options, &last_columns, Some(&resources))?;
                Ok((source, remembered(slot, verdict)))
            });
            continue;
        }
        let context = Context {
            path: &source.path,
            options,
            block_bytes: resources.block_bytes,
            workers: &workers,
            last_columns: &last_columns,
            keeps_text_in: Some(resources),
            check_interrupt: &|| host.check_interrupt(),
        };
        let mut first = Some(reader);
        let verdict = survey(context, &mut || first.take().map_or_else(|| source.open(host, 0), Ok))?;
        take(source, remembered(slot, verdict))?;
    }
    small_files.try_for_each(|done| {
        host.check_interrupt()?;
        done.and_then(|(source, verdict)| take(source, verdict))
    })
}

fn remembered(slot: Option<Slot>, verdict: Verdict) -> Verdict {
    if let (Some(slot), Ok((survey, _))) = (slot, &verdict) {
        slot.remember(survey);
    }
    verdict
}
