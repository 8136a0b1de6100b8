//! State of the whole process that every call into a driver checks.

use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

pub(super) const FORKED: u8 = 1;
pub(super) const LOG_CALLS: u8 = 2;
pub(super) const LOG_PROGRAMS: u8 = 4;
pub(super) const TAKE_TURNS: u8 = 8;
pub(super) const EXITING: u8 = 16;

/// One word for all flags, so that an ordinary call pays one load and one branch.
static STATE: AtomicU8 = AtomicU8::new(0);

pub(super) fn set(flag: u8) {
    STATE.fetch_or(flag, Relaxed);
}

#[inline(always)]
pub(super) fn any_of(flags: u8) -> bool {
    STATE.load(Relaxed) & flags != 0
}
