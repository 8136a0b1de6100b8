//! Counters that all items add to.

use std::cell::Cell;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};
use std::{mem, ptr};

use crate::run::lock;

/// So many counters are summed by each thread alone, since cores that share one take turns.
const MAX_OWN: usize = 4096;
/// A launch has this many slots for its threads' sums, and further threads share them. It is a constant because
/// asking the pool for its size would wake it.
const SLOTS: usize = 64;

/// What one thread has added to each of the first [`MAX_OWN`] counters, before that reaches the shared ones.
type Sums = Box<[Cell<u32>]>;

/// Where a thread keeps its sums between the pieces of a launch. Each has a cache line to itself.
#[derive(Debug, Default)]
#[repr(align(64))]
struct Slot(Mutex<Sums>);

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
    own: Sums,
    /// Whether `own` has at least 256 sums.
    owns_256: bool,
    /// Where `own` is kept for the thread's next piece of the launch. Without one, a drop adds it to `shared`.
    slot: Option<&'a Mutex<Sums>>,
}

impl<'a> Counters<'a> {
    /// A view for calling a kernel's function directly. The sums are in `counts` once the view is
    /// dropped.
    pub fn new(counts: &'a mut [u32]) -> Self {
        Self::with_slot(atomics(counts), None)
    }

    #[inline]
    fn with_slot(shared: &'a [AtomicU32], slot: Option<&'a Mutex<Sums>>) -> Self {
        let own = take_sums(shared.len().min(MAX_OWN), slot);
        // If the compiler saw what this means, it would merge the two tests in `add`.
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
        // Where the index is a byte, the first test is the same for all items, and leaves the kernel's loop.
        if (index < 256) & self.owns_256 | (index < self.own.len()) {
            // SAFETY: either test shows that the index is below the length.
            let own = unsafe { self.own.get_unchecked(index) };
            own.set(own.get().wrapping_add(amount));
        } else {
            add_shared(self.shared, index, amount);
        }
    }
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

fn take_sums(len: usize, slot: Option<&Mutex<Sums>>) -> Sums {
    let earlier = slot.map(|slot| mem::take(&mut *lock(slot)));
    (earlier.filter(|own| own.len() == len)).unwrap_or_else(|| vec![Cell::new(0); len].into())
}

fn leave_sums(own: Sums, slot: Option<&Mutex<Sums>>, shared: &[AtomicU32]) {
    let displaced = match slot {
        Some(slot) => mem::replace(&mut *lock(slot), own),
        None => own,
    };
    for (shared, own) in shared.iter().zip(displaced) {
        if own.get() != 0 {
            shared.fetch_add(own.get(), Relaxed);
        }
    }
}

fn atomics(counts: &mut [u32]) -> &[AtomicU32] {
    const { assert!(align_of::<AtomicU32>() == align_of::<u32>()) };
    // SAFETY: the two types have one layout, and nothing else reaches the counts during the borrow.
    unsafe { &*(ptr::from_mut(counts) as *const [AtomicU32]) }
}

/// What the threads of a launch share. Their sums are in the counts once it is dropped.
#[derive(Debug)]
pub struct Counts<'a> {
    shared: &'a [AtomicU32],
    slots: [Slot; SLOTS],
}

#[allow(missing_docs)]
impl<'a> Counts<'a> {
    pub fn new(counts: &'a mut [u32]) -> Self {
        Self {
            shared: atomics(counts),
            slots: std::array::from_fn(|_| Slot::default()),
        }
    }

    /// One thread's view.
    #[inline]
    pub fn view(&self) -> Counters<'_> {
        let thread = rayon::current_thread_index().unwrap_or(0);
        Counters::with_slot(self.shared, Some(&self.slots[thread % SLOTS].0))
    }
}

impl Drop for Counts<'_> {
    fn drop(&mut self) {
        let slots = self.slots.iter_mut();
        let all = slots.map(|slot| slot.0.get_mut().unwrap_or_else(PoisonError::into_inner));
        let totals = all.filter(|own| !own.is_empty()).reduce(|totals, own| {
            for (total, own) in totals.iter_mut().zip(own) {
                total.set(total.get().wrapping_add(own.get()));
            }
            totals
        });
        for (shared, total) in self.shared.iter().zip(totals.into_iter().flatten()) {
            // No view is left, and an atomic addition would take several times as long.
            shared.store(shared.load(Relaxed).wrapping_add(total.get()), Relaxed);
        }
    }
}
