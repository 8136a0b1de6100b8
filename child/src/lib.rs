//! Child processes that may crash or hang, as those that load a driver do.
//!
//! dyncl's probe, `dyncl selftest` and the project's test harness all supervise their children with this crate.
//! Every wait has a deadline, and a child never outlives its [`Child`].

mod conversation;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

use std::process::{self, Command, ExitStatus};
use std::time::{Duration, Instant};
use std::{io, thread};

pub use self::conversation::{Conversation, Heard};

/// How long a parent sleeps between looks at its children.
pub const PAUSE: Duration = Duration::from_millis(2);
/// How long a killed child may take to go.
const GRACE: Duration = Duration::from_secs(1);

/// A child process. Dropping it kills the process and collects it, so that it does not stay a zombie.
#[derive(Debug)]
pub struct Child {
    process: process::Child,
    group: Option<system::Group>,
    killed_at: Option<Instant>,
}

impl Child {
    /// Starts a child that gets the terminal's Ctrl-C together with its parent.
    pub fn spawn(command: &mut Command) -> io::Result<Self> {
        command.spawn().map(|process| Self::new(process, None))
    }

    /// Starts a child apart from the terminal. Killing it also kills all processes that it has started.
    pub fn spawn_group(command: &mut Command) -> io::Result<Self> {
        system::spawn_group(command).map(|(process, group)| Self::new(process, group))
    }

    fn new(process: process::Child, group: Option<system::Group>) -> Self {
        Self {
            process,
            group,
            killed_at: None,
        }
    }

    /// Whether the child has ended. Never blocks.
    pub fn has_ended(&mut self) -> bool {
        match self.killed_at {
            None => system::has_ended(&mut self.process),
            Some(_) => !matches!(self.process.try_wait(), Ok(None)),
        }
    }

    /// Returns how the child ended, or `None` if it still runs at the deadline.
    ///
    /// It is also `None` if the program ignores or handles `SIGCHLD`, which takes the status away.
    pub fn wait_until(&mut self, deadline: Instant) -> Option<ExitStatus> {
        while !self.has_ended() {
            if Instant::now() >= deadline {
                return None;
            }
            thread::sleep(PAUSE);
        }
        // The group must be killed before the child is collected, as its id may then be reused.
        self.kill();
        self.process.try_wait().ok()?
    }

    /// Kills the child, without waiting for it. To end several, kill all before dropping any.
    pub fn kill(&mut self) {
        if self.killed_at.is_none() {
            self.killed_at = Some(Instant::now());
            drop(self.group.take());
            // It may have left its group. If this fails, it is gone already.
            let _ = self.process.kill();
        }
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        self.kill();
        self.wait_until(self.killed_at.unwrap_or_else(Instant::now) + GRACE);
        // A process that is stuck in a GPU's kernel module may outlast any signal.
        if !self.has_ended() {
            system::collect_later(&self.process);
        }
    }
}
