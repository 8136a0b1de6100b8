//! Counters that all items add to.

use std::cell::Cell;
use std::ptr;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// So many counters are summed by each thread alone, since cores that share one take turns.
const MAX_OWN: usize = 4096;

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
    /// What is yet to be added to the first of those.
    own: Box<[Cell<u32>]>,
    /// Whether it has 256 or more of those.
    owns_256: bool,
}

impl<'a> Counters<'a> {
    /// A view for calling a kernel's function directly. The sums are in `counts` once the view is
    /// dropped.
    pub fn new(counts: &'a mut [u32]) -> Self {
        counters(atomics(counts))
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
        pass_on(self.shared, &self.own);
    }
}

fn pass_on(shared: &[AtomicU32], own: &[Cell<u32>]) {
    for (shared, own) in shared.iter().zip(own) {
        if own.get() != 0 {
            shared.fetch_add(own.get(), Relaxed);
        }
    }
}

/// The counts, for threads to share.
pub fn atomics(counts: &mut [u32]) -> &[AtomicU32] {
    const { assert!(align_of::<AtomicU32>() == align_of::<u32>()) };
    // SAFETY: the two types have one layout, and nothing else reaches the counts during the borrow.
    unsafe { &*(ptr::from_mut(counts) as *const [AtomicU32]) }
}

/// One thread's view.
#[inline]
pub fn counters(shared: &[AtomicU32]) -> Counters<'_> {
    let own = vec![Cell::new(0); shared.len().min(MAX_OWN)].into();
    // If the compiler saw what this means, it would merge the two tests in `add`.
    let owns_256 = std::hint::black_box(shared.len().min(MAX_OWN) >= 256);
    Counters {
        shared,
        own,
        owns_256,
    }
}
