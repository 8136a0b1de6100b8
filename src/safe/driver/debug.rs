//! `DYNCL_DEBUG`.

use std::sync::Once;

use super::state::{self, LOG_CALLS, LOG_PROGRAMS};
use crate::raw;

pub(crate) fn read_debug_flags() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        let flags = raw::env::var("DYNCL_DEBUG").unwrap_or_default();
        for flag in flags.to_string_lossy().split(',') {
            match flag.trim().to_ascii_lowercase().as_str() {
                "" => {}
                "calls" => state::set(LOG_CALLS),
                "program" => state::set(LOG_PROGRAMS),
                _ => log::warn!(
                    "DYNCL_DEBUG: unknown flag {flag:?}; the flags are calls and program"
                ),
            }
        }
    });
}

/// Whether sources, options and build logs are to be logged.
pub(crate) fn logs_programs() -> bool {
    state::any_of(LOG_PROGRAMS)
}
