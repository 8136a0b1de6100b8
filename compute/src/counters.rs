//! Counters that all items add to.
//!
//! Cores that share a counter take turns. So each piece of a launch adds to sums of its own, and leaves them in a slot
//! for a later piece. The end of the launch adds the slots' sums to the counters.

use std::cell::Cell;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};
use std::{iter, mem, ptr};

use rayon::prelude::*;

use crate::run::{Items, lock};

/// A piece has its own sums for at least so many of the first counters.
const ALWAYS_OWN: usize = 4096;
/// With up to so many counters, it has sums for all, if the launch has enough items to repay clearing and adding them.
const MAX_OWN: usize = 1 << 18;
/// Clearing and adding this many sums takes about as long as one addition to a shared counter.
const SUMS_PER_ITEM: usize = 16;
/// Unused sums after the last, so that two threads never write to one cache line.
const PADDING: usize = 32;
/// With up to so many items for each, threads have only a piece or two. They then share slots, so that they add up most
/// of their sums in parallel, as they leave them. With more pieces, they would wait for each other.
const MAX_SHORT_SHARE: usize = 1 << 13;
const THREADS_PER_SHARED_SLOT: usize = 4;
/// The end of a launch adds up more sums than this on all cores, in chunks of [`CHUNK`] counters.
const MAX_SERIAL_SUMS: usize = 1 << 15;
const CHUNK: usize = 512;

/// Where sums are kept between the pieces of a launch. Each has a cache line to itself.
#[derive(Debug, Default)]
#[repr(align(64))]
struct Slot(Mutex<Vec<u32>>);

/// A kernel's view of `u32`s that any item may add to, as in a histogram. Sums wrap around.
///
/// ```
/// let mut bins = [0; 4];
/// dyncl_compute::Counters::new(&mut bins).add(2, 5);
/// assert_eq!(bins, [0, 0, 5, 0]);
/// ```
#[derive(Debug)]
pub struct Counters<'a> {
    shared: &'a [AtomicU32],
    /// What has been added to each of the first counters, and has not reached `shared` yet.
    own: Vec<Cell<u32>>,
    /// Whether `own` has at least 256 sums.
    owns_256: bool,
    /// Where `own` is kept for the rest of the launch. Without one, a drop adds it to `shared`.
    slot: Option<&'a Slot>,
}

impl<'a> Counters<'a> {
    /// A view for calling a kernel's function directly. The sums are in `counts` once the view is
    /// dropped.
    pub fn new(counts: &'a mut [u32]) -> Self {
        let own_len = counts.len().min(ALWAYS_OWN);
        Self::with_slot(atomics(counts), own_len, None)
    }

    #[inline]
    fn with_slot(shared: &'a [AtomicU32], own_len: usize, slot: Option<&'a Slot>) -> Self {
        let own = take_sums(own_len, slot);
        // If the compiler saw what this means, it would drop the second test in `add`.
        let owns_256 = std::hint::black_box(own.len() >= 256);
        Self {
            shared,
            own,
            owns_256,
            slot,
        }
    }

    /// The number of counters.
    #[inline]
    pub fn len(&self) -> usize {
        self.shared.len()
    }

    /// Whether there are no counters.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.shared.is_empty()
    }

    /// Adds to one counter.
    ///
    /// # Panics
    ///
    /// If `index` is out of bounds, which in a kernel is a failed check.
    #[inline]
    #[track_caller]
    pub fn add(&self, index: usize, amount: u32) {
        // The second test implies the first, and is only for speed. With a byte as the index, it has one result for all
        // items, so the compiler makes a loop with neither test. Other indices reach it only if the first test fails.
        if index < self.own.len() || seldom_reached((index < 256) & self.owns_256) {
            // SAFETY: either test shows that the index is below the length.
            let own = unsafe { self.own.get_unchecked(index) };
            own.set(own.get().wrapping_add(amount));
        } else {
            add_shared(self.shared, index, amount);
        }
    }
}

/// Marks the branch that calls it as cold, so that the compiler does not merge its test with the one before.
#[cold]
#[inline]
fn seldom_reached(condition: bool) -> bool {
    condition
}

/// Apart from `add`, which is then small enough for a tight loop.
#[cold]
#[inline(never)]
#[track_caller]
fn add_shared(shared: &[AtomicU32], index: usize, amount: u32) {
    shared[index].fetch_add(amount, Relaxed);
}

impl Drop for Counters<'_> {
    // If the view's address left the kernel's loop, each item would load its fields anew.
    #[inline]
    fn drop(&mut self) {
        leave_sums(mem::take(&mut self.own), self.slot, self.shared);
    }
}

/// Returns the slot's sums, or else `len` zeros.
fn take_sums(len: usize, slot: Option<&Slot>) -> Vec<Cell<u32>> {
    let mut sums = slot.map_or_else(Vec::new, |slot| mem::take(&mut *lock(&slot.0)));
    if sums.is_empty() {
        sums = vec![0; len + PADDING];
        sums.truncate(len);
    }
    sums.into_iter().map(Cell::new).collect()
}

fn leave_sums(own: Vec<Cell<u32>>, slot: Option<&Slot>, shared: &[AtomicU32]) {
    let mut sums: Vec<_> = own.into_iter().map(Cell::into_inner).collect();
    let Some(Slot(slot)) = slot else {
        for (counter, sum) in iter::zip(shared, sums).filter(|(_, sum)| *sum != 0) {
            counter.fetch_add(sum, Relaxed);
        }
        return;
    };
    loop {
        let mut kept = lock(slot);
        if kept.is_empty() {
            *kept = sums;
            return;
        }
        let others = mem::take(&mut *kept);
        drop(kept);
        add_to(&mut sums, &others);
    }
}

fn add_to<'a>(totals: impl IntoIterator<Item = &'a mut u32>, sums: &[u32]) {
    for (total, sum) in iter::zip(totals, sums) {
        *total = total.wrapping_add(*sum);
    }
}

fn atomics(counts: &mut [u32]) -> &mut [AtomicU32] {
    const { assert!(align_of::<AtomicU32>() == align_of::<u32>()) };
    // SAFETY: the two types have one layout, and nothing else reaches the counts during the borrow.
    unsafe { &mut *(ptr::from_mut(counts) as *mut [AtomicU32]) }
}

/// What the threads of a launch share. Their sums are in the counts once it is dropped.
#[derive(Debug)]
pub struct Counts<'a> {
    shared: &'a mut [AtomicU32],
    /// How many of the first counters each piece has sums for.
    own_len: usize,
    slots: Box<[Slot]>,
}

#[allow(missing_docs)]
impl<'a> Counts<'a> {
    pub fn new(counts: &'a mut [u32], items: &Items) -> Self {
        // Asking the pool for its size would wake it, which a small call must not do.
        let threads = match items.is_little_work() {
            true => 1,
            false => rayon::current_num_threads(),
        };
        let (len, share) = (counts.len(), items.len() / threads);
        let owns_all = len <= MAX_OWN.min(items.len()) && len / SUMS_PER_ITEM <= share;
        let slots = match share <= MAX_SHORT_SHARE && len <= ALWAYS_OWN {
            true => threads.div_ceil(THREADS_PER_SHARED_SLOT),
            false => threads,
        };
        Self {
            shared: atomics(counts),
            own_len: if owns_all { len } else { len.min(ALWAYS_OWN) },
            slots: (0..slots).map(|_| Slot::default()).collect(),
        }
    }

    /// One thread's view.
    #[inline]
    pub fn view(&self) -> Counters<'_> {
        let slot = rayon::current_thread_index().unwrap_or(0) % self.slots.len();
        Counters::with_slot(self.shared, self.own_len, Some(&self.slots[slot]))
    }
}

impl Drop for Counts<'_> {
    fn drop(&mut self) {
        let slots = self.slots.iter_mut();
        let all = slots.map(|slot| &**slot.0.get_mut().unwrap_or_else(PoisonError::into_inner));
        let all = Vec::from_iter(all.filter(|sums| !sums.is_empty()));
        let add_up = |(chunk, counters): (usize, &mut [AtomicU32])| {
            for sums in &all {
                let counters = counters.iter_mut().map(AtomicU32::get_mut);
                add_to(counters, &sums[chunk * CHUNK..]);
            }
        };
        let counters = &mut self.shared[..self.own_len];
        // Two cores would not repay a second trip to the pool, and a small call must not wake it.
        match all.len() > 2 && all.len() * self.own_len > MAX_SERIAL_SUMS {
            true => counters.par_chunks_mut(CHUNK).enumerate().for_each(add_up),
            false => add_up((0, counters)),
        }
    }
}
