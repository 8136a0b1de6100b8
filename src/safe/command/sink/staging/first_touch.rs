//! Touches the pages of a new vector on several threads, so that its page faults happen before a
//! read fills it.
//!
//! During the read, several threads would fault on the same huge page, and the operating system
//! would zero a page for each of them.

use std::sync::Arc;
use std::sync::atomic::{
    AtomicUsize,
    Ordering::{Acquire, Relaxed, Release},
};
use std::thread;

use crate::safe::object::{Task, start_task};

const PAGE: usize = 4096;
const HUGE_PAGE: usize = 2 << 20;

struct Pages {
    first: *mut u8,
    /// This and the next two fields count huge pages.
    count: usize,
    claimed: AtomicUsize,
    touched: AtomicUsize,
}

// SAFETY: only a claimed page is written, and `touch_pages` waits for all of those.
unsafe impl Send for Pages {}
// SAFETY: as for `Send`.
unsafe impl Sync for Pages {}

/// Writes a 0 to each page of `zeros`.
pub(super) fn touch_pages(zeros: &mut [u8], threads: usize) {
    let skipped = (zeros.as_ptr().addr().wrapping_neg() % HUGE_PAGE).min(zeros.len());
    let (first, count) = (
        zeros[skipped..].as_mut_ptr(),
        (zeros.len() - skipped) / HUGE_PAGE,
    );
    let (claimed, touched) = Default::default();
    let pages = Arc::new(Pages {
        first,
        count,
        claimed,
        touched,
    });
    // A helper that cannot start leaves its share to the others.
    (1..threads.min(count / 2)).for_each(|_| drop(start_task(pages.clone(), threads)));
    pages.clone().run();
    while pages.touched.load(Acquire) < count {
        thread::yield_now();
    }
}

impl Task for Pages {
    fn run(self: Arc<Self>) {
        while let page = self.claimed.fetch_add(1, Relaxed)
            && page < self.count
        {
            for offset in (0..HUGE_PAGE).step_by(PAGE) {
                // SAFETY: the page lies in the borrowed slice, and is this thread's.
                unsafe { self.first.add(page * HUGE_PAGE + offset).write_volatile(0) };
            }
            self.touched.fetch_add(1, Release);
        }
    }
}
