//! Objects that a context releases later than their owners are dropped.

use std::collections::VecDeque;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

use super::Context;
use crate::safe::driver::{Gate, Handle, lock, release};
use crate::safe::error::{Result, log_failure};

/// Bounds a wait that would never end if other code held a reference too.
const PATIENCE: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(super) struct Kept {
    pub(super) samplers: Mutex<Vec<KeptSampler>>,
    /// Never locked while an entry runs, so an entry may take any other lock.
    deferred: Mutex<VecDeque<Box<dyn DeferredRelease>>>,
    /// Whether `deferred` has entries, which most calls need not lock it for.
    any_deferred: AtomicBool,
}

/// One reference to a sampler, which is released with the context, after all of its queues. PoCL
/// frees a released sampler that a queued launch has yet to read.
#[derive(Clone, Copy)]
pub(crate) struct KeptSampler {
    pub(crate) handle: Handle,
    /// Tells a kernel whether its argument has changed.
    pub(crate) id: u64,
    /// What it was made with, unless it was taken over.
    pub(crate) modes: Option<[u32; 3]>,
}

/// Objects that must outlive some commands, which a drop may not wait for.
///
/// The app's own later calls release them. A thread of ours could be doing so as the process exits.
pub(crate) trait DeferredRelease: Send {
    /// Releases what is no longer in use, or everything if `forced`. Tells whether that was all.
    fn try_release(&mut self, gate: &Gate, forced: bool) -> bool;
}

impl Context {
    pub(crate) fn defer(&self, entry: Box<dyn DeferredRelease>) {
        self.0.kept.push(entry);
    }

    /// Runs deferred releases in turn, until `misses` of them have had to stay.
    #[inline(never)]
    pub(crate) fn release_deferred(&self, misses: usize) {
        if self.0.kept.any_deferred.load(Relaxed) {
            log_failure(self.0.kept.release(self.gate(), misses));
        }
    }
}

impl Kept {
    fn push(&self, entry: Box<dyn DeferredRelease>) {
        if let Ok(mut deferred) = lock(&self.deferred) {
            deferred.push_back(entry);
            self.any_deferred.store(true, Relaxed);
        }
    }

    fn pop(&self) -> Result<Option<Box<dyn DeferredRelease>>> {
        let mut deferred = lock(&self.deferred)?;
        self.any_deferred.store(deferred.len() > 1, Relaxed);
        Ok(deferred.pop_front())
    }

    fn release(&self, gate: &Gate, misses: usize) -> Result<()> {
        let mut misses = misses.min(lock(&self.deferred)?.len());
        while misses > 0
            && let Some(mut entry) = self.pop()?
        {
            if !entry.try_release(gate, false) {
                self.push(entry);
                misses -= 1;
            }
        }
        Ok(())
    }

    /// Runs when every queue has finished. A driver may still be letting go of their commands.
    pub(super) fn release_all(&self, gate: &Gate) -> Result<()> {
        let start = Instant::now();
        while let Some(mut entry) = self.pop()? {
            while !entry.try_release(gate, start.elapsed() > PATIENCE) {
                thread::sleep(Duration::from_micros(50));
            }
        }
        for sampler in lock(&self.samplers)?.iter() {
            // SAFETY: each entry owns one reference.
            unsafe { release!(gate, clReleaseSampler(sampler.handle)) };
        }
        Ok(())
    }
}
