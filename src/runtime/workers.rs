//! A thread pool that lives as long as one piece of work.
//!
//! The thread that waits for a task runs queued tasks meanwhile, so `threads` counts it too. Threads start only when
//! tasks queue up, so a small file starts none, and all are joined on drop. Rayon offers none of the three.

use std::{
    ops::Deref,
    sync::{Arc, Mutex},
    thread::{self, JoinHandle},
};

use crossbeam_channel::{Receiver, Sender, bounded, select_biased, unbounded};

use super::lock;
use crate::error::{Error, Result, catch_panic};

type Job = Box<dyn FnOnce() + Send>;

/// Owns the threads.
pub struct Workers {
    queue: Queue,
    /// Dropped to tell the threads to end.
    alive: Option<Sender<()>>,
}

/// The way to the threads, which a task may hold to share out work of its own.
#[derive(Clone)]
pub struct Queue {
    threads: usize,
    sender: Sender<Job>,
    jobs: Receiver<Job>,
    ended: Receiver<()>,
    /// `None` once they have been joined.
    started: Arc<Mutex<Option<Vec<JoinHandle<()>>>>>,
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
        let ((sender, jobs), (alive, ended)) = (unbounded(), unbounded());
        let started = Arc::new(Mutex::new(Some(Vec::new())));
        Self { queue: Queue { threads: threads.max(1), sender, jobs, ended, started }, alive: Some(alive) }
    }
}

impl Deref for Workers {
    type Target = Queue;

    fn deref(&self) -> &Queue {
        &self.queue
    }
}

impl Queue {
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
        if !self.jobs.is_empty() {
            self.add_thread();
        }
        let (done, result) = bounded(1);
        // Sending fails only where nobody wants the result any more.
        let _ = self.sender.send(Box::new(move || drop(done.send(catch_panic(work)))));
        Task(result)
    }

    pub fn wait<T>(&self, task: Task<T>) -> Result<T> {
        loop {
            select_biased! {
                recv(task.0) -> result => return result.unwrap_or(Err(Error::Interrupted)),
                recv(self.ended) -> _ => return Err(Error::Interrupted),
                recv(self.jobs) -> job => job.into_iter().for_each(|job| job()),
            }
        }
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
        let Some(started) = started.as_mut().filter(|started| started.len() + 1 < self.threads) else { return };
        let (jobs, ended) = (self.jobs.clone(), self.ended.clone());
        let serve = move || {
            while let Some(job) = select_biased! { recv(ended) -> _ => None, recv(jobs) -> job => job.ok() } {
                job();
            }
        };
        // If the system has no thread to give, the waiting thread does the work.
        started.extend(thread::Builder::new().name("tsv_strict".into()).spawn(serve));
    }
}

impl Drop for Workers {
    fn drop(&mut self) {
        self.alive = None;
        let started = lock(&self.started).take();
        for thread in started.into_iter().flatten() {
            let _ = thread.join();
        }
        // A queued task may hold the queue, and so itself.
        self.jobs.try_iter().for_each(drop);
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
