//! The threads that the whole process shares. They start on first need, and sleep while idle.

use std::collections::VecDeque;
use std::hint;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use crate::safe::driver::{lock, spawn};
use crate::safe::error::{Result, catch_panic, error, log_failure};

/// The most threads in the pool, unless a queue's staging asks for more.
pub(crate) const POOL_THREADS: usize = 16;
/// How long a thread looks for more work before it sleeps. Waking one takes about as long.
const LINGER: Duration = Duration::from_micros(100);

pub(crate) trait Task: Send + Sync {
    fn run(self: Arc<Self>);
}

struct Pool {
    /// Never more than there are idle threads, so none waits for another to end.
    tasks: VecDeque<Arc<dyn Task>>,
    threads: usize,
    idle: usize,
    /// Those of the idle ones that need a notification.
    asleep: usize,
}

static POOL: Mutex<Pool> = Mutex::new(Pool {
    tasks: VecDeque::new(),
    threads: 0,
    idle: 0,
    asleep: 0,
});
static POSTED: Condvar = Condvar::new();
/// Whether the pool has tasks, for threads that linger.
static ANY_TASK: AtomicBool = AtomicBool::new(false);

/// Has a thread of the pool begin `task` at once. The pool grows to `wanted` threads, or to
/// [`POOL_THREADS`] if that is more.
pub(crate) fn start_task(task: Arc<dyn Task>, wanted: usize) -> Result<()> {
    let mut pool = lock(&POOL)?;
    if pool.idle == pool.tasks.len() {
        if pool.threads >= wanted.max(POOL_THREADS) {
            return Err(error!(
                System,
                "all {} staging threads are busy", pool.threads
            ));
        }
        start_thread("dyncl-staging", serve)?;
        (pool.threads, pool.idle) = (pool.threads + 1, pool.idle + 1);
    }
    pool.tasks.push_back(task);
    ANY_TASK.store(true, Relaxed);
    let wakes = pool.tasks.len() > pool.idle - pool.asleep;
    drop(pool);
    if wakes {
        POSTED.notify_one();
    }
    Ok(())
}

pub(super) fn start_thread(name: &str, body: fn() -> Result<()>) -> Result<()> {
    spawn(name, Box::new(move || log_failure(body()))).map(drop)
}

/// Spins until `is_ready`, and tells whether that came within `patience`.
pub(crate) fn spin_until(patience: Duration, is_ready: &mut dyn FnMut() -> bool) -> bool {
    let mut start = None;
    while !is_ready() {
        if start.get_or_insert_with(Instant::now).elapsed() > patience {
            return false;
        }
        hint::spin_loop();
    }
    true
}

fn serve() -> Result<()> {
    loop {
        spin_until(LINGER, &mut || ANY_TASK.load(Relaxed));
        let mut pool = lock(&POOL)?;
        let mut task = pool.tasks.pop_front();
        while task.is_none() {
            pool.asleep += 1;
            pool = POSTED.wait(pool).unwrap_or_else(PoisonError::into_inner);
            pool.asleep -= 1;
            task = pool.tasks.pop_front();
        }
        pool.idle -= 1;
        ANY_TASK.store(!pool.tasks.is_empty(), Relaxed);
        drop(pool);
        catch_panic(&mut || task.take().map_or((), Task::run));
        lock(&POOL)?.idle += 1;
    }
}
