//! Time limits that start again whenever a case shows that it is getting on.
//!
//! The sign is the length of a file, so it reaches the runner from any depth of child processes.

use std::env;
use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;
use std::time::{Duration, Instant};

pub(crate) const VARIABLE: &str = "DYNCL_TEST_PROGRESS";

/// Gives the calling case its whole time limit again. A long case that calls this after each step times out
/// if it hangs, but not because the machine is busy.
pub fn progress() {
    if let Some(path) = env::var_os(VARIABLE) {
        let file = File::options().create(true).append(true).open(path);
        file.and_then(|mut file| file.write_all(b"."))
            .expect("the file that shows progress can be written");
    }
}

pub(crate) struct Limit {
    duration: Duration,
    file: Option<PathBuf>,
    seen: u64,
    pub deadline: Instant,
}

impl Limit {
    pub fn new(duration: Duration, file: Option<PathBuf>) -> Self {
        let mut limit = Self {
            duration,
            file,
            seen: 0,
            deadline: Instant::now() + duration,
        };
        limit.renew();
        limit
    }

    /// Moves the deadline if there has been progress since the last look, and returns whether it did.
    pub fn renew(&mut self) -> bool {
        let file = self.file.as_ref().and_then(|path| fs::metadata(path).ok());
        let steps = file.map_or(0, |file| file.len());
        let has_progressed = std::mem::replace(&mut self.seen, steps) != steps;
        if has_progressed {
            self.deadline = Instant::now() + self.duration;
        }
        has_progressed
    }
}
