//! Work done on all threads, whose results are taken in the order in which it was given.

use std::collections::VecDeque;

use super::{Queue, Task};
use crate::error::Result;

/// Push until it is full, then take the oldest result with `next`, which waits for it. Dropping it cancels the rest.
///
/// ```
/// # use tsv_strict::runtime::{OrderedTasks, Workers};
/// let workers = Workers::new(2);
/// let mut tasks = OrderedTasks::new(&workers);
/// let mut lengths = Vec::new();
/// for text in ["a", "bb", "ccc"] {
///     while tasks.is_full() {
///         lengths.extend(tasks.next().transpose()?);
///     }
///     tasks.push(text.len(), move || Ok(text.len()));
/// }
/// lengths.extend(tasks.collect::<Result<Vec<_>, _>>()?);
/// assert_eq!(lengths, [1, 2, 3]);
/// # Ok::<(), tsv_strict::error::Error>(())
/// ```
pub struct OrderedTasks<T> {
    queue: Queue,
    /// Oldest first, each with the bytes that it holds.
    tasks: VecDeque<(Task<T>, usize)>,
    /// How many of the oldest are known to have started.
    started: usize,
    bytes: usize,
    window: usize,
}

impl<T: Send + 'static> OrderedTasks<T> {
    pub fn new(queue: &Queue) -> Self {
        Self { queue: queue.clone(), tasks: VecDeque::new(), started: 0, bytes: 0, window: queue.window() }
    }

    /// Sets how many tasks make it full. With 1, all the work is done by the thread that takes the results.
    pub fn set_window(&mut self, window: usize) {
        self.window = window.max(1);
    }

    /// `bytes` is the memory that the task holds until its result is taken.
    pub fn push(&mut self, bytes: usize, work: impl FnOnce() -> Result<T> + Send + 'static) {
        let task = if self.window == 1 { Task::deferred(work) } else { self.queue.spawn(work) };
        self.tasks.push_back((task, bytes));
        self.bytes += bytes;
    }

    /// Whether more tasks would keep no more threads busy.
    pub fn is_full(&self) -> bool {
        self.tasks.len() >= self.window
    }

    pub fn is_empty(&self) -> bool {
        self.tasks.is_empty()
    }

    /// Whether `next` has a result to give without waiting.
    pub fn is_ready(&self) -> bool {
        self.tasks.front().is_some_and(|(task, _)| task.is_done())
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn clear(&mut self) {
        self.tasks.clear();
        self.started = 0;
        self.bytes = 0;
    }
}

impl<T: Send + 'static> Iterator for OrderedTasks<T> {
    type Item = Result<T>;

    fn next(&mut self) -> Option<Result<T>> {
        // While another thread has the oldest task, this one works on the later ones.
        while !self.is_ready()
            && !self.queue.only_feeds()
            && let Some((task, _)) = self.tasks.get(self.started)
        {
            task.run_here();
            self.started += 1;
        }
        let (task, bytes) = self.tasks.pop_front()?;
        self.started = self.started.saturating_sub(1);
        self.bytes -= bytes;
        Some(self.queue.wait(task))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.tasks.len(), Some(self.tasks.len()))
    }
}

impl<T: Send + 'static> ExactSizeIterator for OrderedTasks<T> {}
