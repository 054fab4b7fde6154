//! A thread pool that lives as long as one piece of work.
//!
//! The thread that waits for a task runs queued tasks meanwhile, so `threads` counts it too. Threads start only when
//! tasks queue up, so a small file starts none, and all are joined on drop. Rayon offers none of the three.

use std::{
    sync::Mutex,
    thread::{self, JoinHandle},
};

use crossbeam_channel::{Receiver, Sender, bounded, select_biased, unbounded};

use super::lock;
use crate::error::{Error, Result, catch_panic};

/// `None` tells a thread to end.
type Job = Option<Box<dyn FnOnce() + Send>>;

pub struct Workers {
    threads: usize,
    sender: Sender<Job>,
    queue: Receiver<Job>,
    started: Mutex<Vec<JoinHandle<()>>>,
}

#[must_use]
pub struct Task<T>(Receiver<Result<T>>);

impl<T> Task<T> {
    pub fn is_done(&self) -> bool {
        !self.0.is_empty()
    }
}

impl Workers {
    pub fn new(threads: usize) -> Self {
        let (sender, queue) = unbounded();
        Self { threads: threads.max(1), sender, queue, started: Mutex::default() }
    }

    pub fn threads(&self) -> usize {
        self.threads
    }

    /// How many tasks to keep in flight so that no thread runs dry.
    pub fn window(&self) -> usize {
        Self::window_for(self.threads)
    }

    pub fn window_for(threads: usize) -> usize {
        if threads > 1 { 2 * threads + 2 } else { 1 }
    }

    pub fn spawn<T: Send + 'static>(&self, work: impl FnOnce() -> Result<T> + Send + 'static) -> Task<T> {
        if !self.queue.is_empty() {
            self.add_thread();
        }
        let (done, result) = bounded(1);
        // Sending fails only where nobody wants the result any more.
        let _ = self.sender.send(Some(Box::new(move || drop(done.send(catch_panic(work))))));
        Task(result)
    }

    pub fn wait<T>(&self, task: Task<T>) -> Result<T> {
        loop {
            select_biased! {
                recv(task.0) -> result => return result.unwrap_or(Err(Error::Interrupted)),
                recv(self.queue) -> job => job.into_iter().flatten().for_each(|job| job()),
            }
        }
    }

    /// Runs one queued task on this thread, and says whether there was one.
    pub fn help(&self) -> bool {
        self.queue.try_recv().ok().flatten().map(|job| job()).is_some()
    }

    /// The results of `work` on each item, in order.
    pub fn map<I: Send + 'static, T: Send + 'static>(
        &self,
        items: impl IntoIterator<Item = I>,
        work: impl Fn(I) -> Result<T> + Clone + Send + 'static,
    ) -> Result<Vec<T>> {
        let spawn = |item| {
            let work = work.clone();
            self.spawn(move || work(item))
        };
        let tasks: Vec<_> = items.into_iter().map(spawn).collect();
        tasks.into_iter().map(|task| self.wait(task)).collect()
    }

    fn add_thread(&self) {
        let mut started = lock(&self.started);
        if started.len() + 1 < self.threads {
            let queue = self.queue.clone();
            let serve = move || queue.iter().map_while(|job| job).for_each(|job| job());
            // If the system has no thread to give, the waiting thread does the work.
            started.extend(thread::Builder::new().name("tsv_strict".into()).spawn(serve));
        }
    }
}

impl Drop for Workers {
    fn drop(&mut self) {
        self.queue.try_iter().for_each(drop);
        let started = std::mem::take(&mut *lock(&self.started));
        for _ in &started {
            let _ = self.sender.send(None);
        }
        for thread in started {
            let _ = thread.join();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_keep_their_order() {
        for threads in [1, 4] {
            let squares = Workers::new(threads).map(0..100u32, |n| Ok(n * n)).unwrap();
            assert_eq!(squares, (0..100).map(|n| n * n).collect::<Vec<_>>());
        }
    }

    #[test]
    fn a_panic_is_an_error_and_the_pool_lives_on() {
        let workers = Workers::new(3);
        let error = workers.map(0..8, |n| if n == 5 { panic!("boom") } else { Ok(n) }).unwrap_err();
        assert!(error.to_string().contains("boom"));
        assert_eq!(workers.map([7], Ok).unwrap(), [7]);
    }
}
