//! A thread pool that lives as long as the work that uses it.
//!
//! The thread that waits for a task works meanwhile, unless many others do, so `threads` counts it too. Threads start
//! only when tasks queue up, so a small file starts none, and all are joined on drop. Rayon offers none of the three.

use std::{
    cell::Cell,
    ops::Deref,
    sync::{Arc, Mutex, Weak},
    thread::{self, JoinHandle},
};

use crossbeam_channel::{Receiver, Sender, bounded, select_biased, unbounded};

use super::lock;
use crate::error::{Error, Result, catch_panic};

/// Feeding so many threads is a full job. While the feeder worked on a task, they would run dry.
const THREADS_FOR_A_FEEDER: usize = 7;

thread_local! {
    static IS_IN_TASK: Cell<bool> = const { Cell::new(false) };
}

/// Owns the threads.
pub struct Workers {
    queue: Queue,
    /// Dropped to tell the threads to end.
    alive: Option<Sender<()>>,
}

/// The way to the threads, which a task may hold to share out work of its own.
#[derive(Clone)]
pub struct Queue(Arc<Pool>);

struct Pool {
    threads: usize,
    sender: Sender<Weak<Work>>,
    offered: Receiver<Weak<Work>>,
    /// Has a clone for each task that is on offer and has not started.
    backlog: Arc<()>,
    ended: Receiver<()>,
    /// `None` once they have been joined.
    started: Mutex<Option<Vec<JoinHandle<()>>>>,
}

/// Run by whichever thread comes to it first.
struct Work(Mutex<Option<Box<dyn FnOnce() + Send>>>);

impl Work {
    fn run(&self) {
        let Some(work) = lock(&self.0).take() else { return };
        let was_in_task = IS_IN_TASK.replace(true);
        work();
        IS_IN_TASK.set(was_in_task);
    }

    fn run_if_wanted(work: &Weak<Self>) {
        if let Some(work) = work.upgrade() {
            work.run();
        }
    }
}

/// Dropping a task that has not started cancels it.
#[must_use]
pub struct Task<T> {
    work: Arc<Work>,
    result: Receiver<Result<T>>,
    is_offered: bool,
}

impl<T> Task<T> {
    /// A task that only the thread that waits for it will run.
    pub(super) fn deferred(work: impl FnOnce() -> Result<T> + Send + 'static) -> Self
    where
        T: Send + 'static,
    {
        let (done, result) = bounded(1);
        // Sending fails only where nobody wants the result any more.
        let work = Box::new(move || drop(done.send(catch_panic(work))));
        Self { work: Arc::new(Work(Mutex::new(Some(work)))), result, is_offered: false }
    }

    pub fn is_done(&self) -> bool {
        !self.result.is_empty()
    }

    /// Runs the task on this thread, unless it has started.
    pub(super) fn run_here(&self) {
        self.work.run();
    }
}

impl Workers {
    pub fn new(threads: usize) -> Self {
        let (sender, offered) = unbounded();
        let (alive, ended) = unbounded();
        let started = Mutex::new(Some(Vec::new()));
        let pool = Pool { threads: threads.max(1), sender, offered, backlog: Arc::default(), ended, started };
        Self { queue: Queue(Arc::new(pool)), alive: Some(alive) }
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
        self.0.threads
    }

    /// How many tasks to keep in flight so that no thread runs dry.
    pub fn window(&self) -> usize {
        Self::window_for(self.threads())
    }

    pub fn window_for(threads: usize) -> usize {
        if threads > 1 { 2 * threads + 2 } else { 1 }
    }

    pub fn spawn<T: Send + 'static>(&self, work: impl FnOnce() -> Result<T> + Send + 'static) -> Task<T> {
        if self.threads() == 1 {
            return Task::deferred(work);
        }
        if Arc::strong_count(&self.0.backlog) > 1 {
            self.add_thread();
        }
        let place_in_backlog = self.0.backlog.clone();
        let task = Task::deferred(move || {
            drop(place_in_backlog);
            work()
        });
        // The pool holds the receiver too, so sending cannot fail.
        let _ = self.0.sender.send(Arc::downgrade(&task.work));
        Task { is_offered: true, ..task }
    }

    /// Whether this thread should leave the tasks to the pool, even while it waits.
    pub(super) fn only_feeds(&self) -> bool {
        !IS_IN_TASK.get() && lock(&self.0.started).as_ref().is_some_and(|started| started.len() >= THREADS_FOR_A_FEEDER)
    }

    /// Runs `task` here if it has not started, and otherwise any other task until it is done. A feeder just waits.
    ///
    /// A task that waits takes on no other's work. That work could wait in its turn, and so pile up without bound on
    /// one stack, each with its memory.
    pub fn wait<T>(&self, task: Task<T>) -> Result<T> {
        if task.is_offered && self.only_feeds() {
            select_biased! {
                recv(task.result) -> result => return result.unwrap_or(Err(Error::Interrupted)),
                // Another thread has dropped the pool.
                recv(self.0.ended) -> _ => {}
            }
        }
        task.run_here();
        let no_work = crossbeam_channel::never();
        let offered = if IS_IN_TASK.get() { &no_work } else { &self.0.offered };
        loop {
            select_biased! {
                recv(task.result) -> result => return result.unwrap_or(Err(Error::Interrupted)),
                recv(offered) -> work => work.iter().for_each(Work::run_if_wanted),
            }
        }
    }

    /// The results of `work` on each item, in order.
    pub fn map<I: Send + 'static, T: Send + 'static>(
        &self,
        items: impl IntoIterator<Item = I>,
        work: impl Fn(I) -> Result<T> + Clone + Send + 'static,
    ) -> Result<Vec<T>> {
        let mut tasks = super::OrderedTasks::new(self);
        for item in items {
            let work = work.clone();
            tasks.push(0, move || work(item));
        }
        tasks.collect()
    }

    fn add_thread(&self) {
        let mut started = lock(&self.0.started);
        let Some(started) = started.as_mut().filter(|started| started.len() + 1 < self.threads()) else { return };
        let offered = self.0.offered.clone();
        let ended = self.0.ended.clone();
        let serve = move || {
            while let Some(work) = select_biased! { recv(ended) -> _ => None, recv(offered) -> work => work.ok() } {
                Work::run_if_wanted(&work);
            }
        };
        // If the system has no thread to give, the waiting thread does the work.
        started.extend(thread::Builder::new().name("tsv_strict".into()).spawn(serve));
    }
}

impl Drop for Workers {
    fn drop(&mut self) {
        self.alive = None;
        let started = lock(&self.0.started).take();
        for thread in started.into_iter().flatten() {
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

    #[test]
    fn a_task_that_waits_never_runs_its_sibling() {
        thread_local!(static DEPTH: Cell<usize> = const { Cell::new(0) });
        for threads in [1, 2, 4] {
            let workers = Workers::new(threads);
            let queue = Queue::clone(&workers);
            let column = move |_| {
                DEPTH.set(DEPTH.get() + 1);
                queue.map(0..4, Ok)?;
                Ok(DEPTH.replace(DEPTH.get() - 1))
            };
            assert_eq!(workers.map(0..200, column).unwrap(), [1; 200]);
        }
    }

    #[test]
    fn the_thread_that_feeds_many_takes_no_task() {
        let workers = Workers::new(THREADS_FOR_A_FEEDER + 1);
        (0..THREADS_FOR_A_FEEDER).for_each(|_| workers.add_thread());
        let ran_on = workers.map(0..200, |_| Ok(thread::current().id())).unwrap();
        assert!(!ran_on.contains(&thread::current().id()));
        assert_eq!(workers.wait(Task::deferred(|| Ok(thread::current().id()))).unwrap(), thread::current().id());
    }

    #[test]
    fn tasks_that_never_queue_up_start_no_thread() {
        let workers = Workers::new(8);
        (0..10).for_each(|n| assert_eq!(workers.map([n], Ok).unwrap(), [n]));
        assert_eq!(lock(&workers.0.started).as_ref().unwrap().len(), 0);
    }
}
