//! Shows the library's log on stderr: warnings always, and everything if `DYNCL_DEBUG` is set.

use std::env;
use std::io::{self, Write};

use log::{Level, LevelFilter, Log, Metadata, Record};

use crate::terminal;

struct Stderr;

pub fn install() {
    log::set_logger(prepare()).ok();
}

/// Sets the level, and gives the logger.
pub fn prepare() -> &'static dyn Log {
    let verbose = env::var_os("DYNCL_DEBUG").is_some_and(|flags| !flags.is_empty());
    log::set_max_level(if verbose {
        LevelFilter::Debug
    } else {
        LevelFilter::Warn
    });
    &Stderr
}

impl Log for Stderr {
    fn enabled(&self, _: &Metadata<'_>) -> bool {
        true
    }

    fn log(&self, record: &Record<'_>) {
        let level = match record.level() {
            Level::Error => "error",
            Level::Warn => "warning",
            Level::Info | Level::Debug | Level::Trace => "debug",
        };
        // If stderr is closed, there is nowhere left to say so.
        let _ = writeln!(io::stderr(), "{level}: {}", terminal::lines(record.args()));
    }

    fn flush(&self) {}
}
