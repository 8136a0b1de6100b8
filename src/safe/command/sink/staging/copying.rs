//! The host's half of a staged transfer: copying between the app's memory and the ring. Helpers
//! only copy, and never call the driver.
//!
//! Each piece is split into grains, which threads claim in order. A grain may be claimed only while
//! its piece is *open*: in a write, once its chunk is free; in a read, once the device has filled
//! its chunk. Only the caller opens pieces.

use std::sync::Arc;
use std::sync::atomic::{
    AtomicUsize,
    Ordering::{AcqRel, Acquire, Relaxed, Release},
};
use std::thread;
use std::time::Duration;

use super::options::Pace;
use super::pieces::Pieces;
use crate::safe::driver::Busy;
use crate::safe::object::{Task, spin_until, start_task};

/// How long a helper spins for the next open piece before it leaves.
const PATIENCE: Duration = Duration::from_micros(200);
/// How long the caller spins for a helper before it yields. On a busy host, yielding costs a time
/// slice.
const CALLERS_PATIENCE: Duration = Duration::from_millis(2);
/// How long the caller waits for a helper to finish a grain, before it copies grains of later
/// pieces.
const LATE: Duration = Duration::from_micros(100);

struct Shared {
    pieces: Pieces,
    ring: *mut u8,
    pace: Pace,
    /// The number of grains in each piece.
    grains: usize,
    /// How many grains have been claimed. `open` is how many may be claimed so far.
    claimed: Counter,
    open: Counter,
    /// For each chunk of the ring, how many grains have been copied through it, over all its
    /// pieces.
    copied: Vec<Counter>,
    helpers: AtomicUsize,
}

/// In a cache line of its own.
#[derive(Default)]
#[repr(align(64))]
struct Counter(AtomicUsize);

// SAFETY: the pointers are dereferenced only for a claimed grain, which no other thread has.
// `Copying` borrows their memory, and its drop waits for every claimed grain.
unsafe impl Send for Shared {}
// SAFETY: as for `Send`.
unsafe impl Sync for Shared {}

pub(super) struct Copying(Arc<Shared>);

impl Copying {
    /// # Safety
    ///
    /// The result must be dropped, not leaked. Until then the host memory of the whole transfer is
    /// valid, and `ring` is valid for `chunks * pieces.chunk_size` bytes.
    pub(super) unsafe fn new(pieces: Pieces, ring: *mut u8, chunks: usize, pace: Pace) -> Self {
        Self(Arc::new(Shared {
            pieces,
            ring,
            pace,
            grains: pieces.chunk_size.div_ceil(pace.grain_size),
            claimed: Counter::default(),
            open: Counter::default(),
            copied: (0..chunks).map(|_| Counter::default()).collect(),
            helpers: AtomicUsize::new(0),
        }))
    }

    pub(super) fn chunk(&self, piece: usize) -> *mut u8 {
        self.0.chunk(piece)
    }

    /// Wakes helpers. They take a while to start, so this is worth calling before a piece is open.
    pub(super) fn call_helpers(&self) {
        self.0.recruit(1);
    }

    /// Opens the first `count` pieces.
    ///
    /// # Safety
    ///
    /// The driver is done with these pieces' chunks, and the earlier pieces in the same chunks have
    /// been copied.
    pub(super) unsafe fn open(&self, count: usize) {
        let count = count.min(self.0.pieces.count);
        self.0.open.0.store(count * self.0.grains, Release);
        self.call_helpers();
    }

    pub(super) fn is_copied(&self, piece: usize) -> bool {
        let (chunks, grains) = (&self.0.copied, self.0.grains);
        chunks[piece % chunks.len()].0.load(Acquire) >= (piece / chunks.len() + 1) * grains
    }

    /// Copies grains on the calling thread until `piece`, which is open, has been copied.
    pub(super) fn finish(&self, piece: usize) {
        // As for a helper, the process must not exit while this thread uses the ring.
        let _busy = Busy::begin();
        // At first, claim no grain of a later piece: that would delay this piece's next driver
        // call.
        let limit = (piece + 1) * self.0.grains;
        let mut is_done = || self.is_copied(piece);
        while self.0.copy_grain(limit) {}
        if spin_until(LATE, &mut is_done) {
            return;
        }
        while !is_done() && self.0.copy_grain(usize::MAX) {}
        while !spin_until(CALLERS_PATIENCE, &mut is_done) {
            thread::yield_now();
        }
    }
}

impl Drop for Copying {
    fn drop(&mut self) {
        let claimed = self.0.claimed.0.swap(usize::MAX, AcqRel);
        let copied = || {
            self.0
                .copied
                .iter()
                .map(|count| count.0.load(Acquire))
                .sum::<usize>()
        };
        while copied() < claimed {
            thread::yield_now();
        }
    }
}

impl Shared {
    fn chunk(&self, piece: usize) -> *mut u8 {
        (self.ring).wrapping_add(piece % self.copied.len() * self.pieces.chunk_size)
    }

    fn is_all_claimed(&self) -> bool {
        self.claimed.0.load(Relaxed) >= self.pieces.count * self.grains
    }

    /// Copies the next open grain below `limit`, and returns whether there was one.
    fn copy_grain(&self, limit: usize) -> bool {
        let open = self.open.0.load(Acquire).min(limit);
        let Ok(grain) =
            (self.claimed.0).fetch_update(AcqRel, Acquire, |next| (next < open).then(|| next + 1))
        else {
            return false;
        };
        let (piece, start) = (
            grain / self.grains,
            grain % self.grains * self.pace.grain_size,
        );
        let bytes = start..start + self.pace.grain_size;
        // SAFETY: the device is not using this piece's chunk, as the piece is open, and no other thread
        // copies these bytes, as this one claimed them. The memory stays valid, because dropping
        // `Copying` waits until `copied` has counted them.
        unsafe { self.pieces.copy(piece, bytes, self.chunk(piece), self.pace) };
        self.copied[piece % self.copied.len()]
            .0
            .fetch_add(1, Release);
        true
    }

    /// Starts up to `count` helpers. Each helper starts two more, since a thread that woke them all
    /// would be late to start copying itself.
    fn recruit(self: &Arc<Self>, count: usize) {
        let more = |helpers| (helpers + 1 < self.pace.threads).then_some(helpers + 1);
        for _ in 0..count {
            if self.is_all_claimed() || self.helpers.fetch_update(Relaxed, Relaxed, more).is_err() {
                return;
            }
            if start_task(self.clone(), self.pace.threads).is_err() {
                // Other transfers are using the pool's threads. Opening the next piece tries again.
                self.helpers.fetch_sub(1, Relaxed);
                return;
            }
        }
    }
}

impl Task for Shared {
    fn run(self: Arc<Self>) {
        // The ring is the driver's memory, so the process must not exit while this thread uses it.
        let _busy = Busy::begin();
        self.recruit(2);
        let mut step = || self.is_all_claimed() || self.copy_grain(usize::MAX);
        while spin_until(PATIENCE, &mut step) && !self.is_all_claimed() {}
        self.helpers.fetch_sub(1, Relaxed);
    }
}
