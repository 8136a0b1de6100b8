//! Tries OpenCL in child processes, so that a broken driver cannot take the app down.
//!
//! Each device runs a small kernel in a process of its own. The app's process loads no driver
//! until it calls [`Report::open`].
//!
//! ```standalone_crate
//! use dyncl::Queue;
//! use dyncl::probe::{self, Probe};
//!
//! fn healthy_queue() -> dyncl::Result<Queue> {
//!     let report = Probe::new().run()?;
//!     Queue::for_device(&report.open(report.working()?[0])?)
//! }
//!
//! fn main() -> dyncl::Result<()> {
//!     probe::serve();
//!     let sevens = match healthy_queue() {
//!         Ok(queue) => queue.download(&queue.filled(3, 7)?)?,
//!         Err(reason) => {
//!             println!("running on the CPU: {reason}");
//!             vec![7; 3]
//!         }
//!     };
//!     assert_eq!(sevens, [7, 7, 7]);
//!     Ok(())
//! }
//! ```

mod child;
mod field;
mod open;
mod reply;
mod report;
#[cfg(feature = "serde")]
mod stored;
mod survey;
mod task;
mod trial;

#[cfg_attr(unix, path = "system/unix.rs")]
#[cfg_attr(windows, path = "system/windows.rs")]
mod system;

use std::env;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

pub use self::report::{DeviceReport, PlatformReport, Report, Verdict};
use self::task::Task;
use crate::raw;
use crate::safe::error::{Result, error};
use crate::safe::object::load_error;
use crate::safe::{Device, Library, Selector};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(12);

/// Whether this executable is known to call [`serve`].
static SERVES: AtomicBool = AtomicBool::new(false);

/// Lets this executable act as the probe's child. Call it first in `main`.
///
/// In a process that a [`Probe`] started, it does the probe's work and exits. In any other, and in
/// every set-uid process, it returns at once.
pub fn serve() {
    SERVES.store(true, Relaxed);
    if let Some(request) = Task::requested() {
        child::main(&request);
    }
}

/// Finds out which devices work, without loading a driver into this process.
#[derive(Debug)]
#[must_use]
pub struct Probe {
    helper: Option<Command>,
    timeout: Duration,
}

impl Default for Probe {
    fn default() -> Self {
        Self::new()
    }
}

impl Probe {
    /// A probe whose children run this executable, which must have called [`serve`].
    pub fn new() -> Self {
        Self {
            helper: None,
            timeout: DEFAULT_TIMEOUT,
        }
    }

    /// Runs `command` as the child instead: a program whose `main` calls [`serve`], such as `dyncl`.
    ///
    /// The probe adds an argument and an environment variable, and replaces the standard streams.
    pub fn helper(self, command: Command) -> Self {
        Self {
            helper: Some(command),
            ..self
        }
    }

    /// Sets the time limit of the whole probe; 12 seconds by default. Whatever is still running at
    /// the limit is reported as [hung](Verdict::Hung). Killing a child that is stuck in the
    /// operating system's kernel can add a second.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Lists the devices and tries them in parallel: all of them, or only those that `DYNCL_DEVICE`
    /// names.
    ///
    /// Whatever a driver does ends up in the report, and what it prints is discarded. The children
    /// and the processes that they start are killed before this returns, or when this process dies.
    ///
    /// # Errors
    ///
    /// Those of [`Library::load`](crate::Library::load) and
    /// [`Selector::from_env`](crate::Selector::from_env);
    /// [`InvalidInput`](crate::ErrorKind::InvalidInput) if the child does not call [`serve`];
    /// [`Unsupported`](crate::ErrorKind::Unsupported) in a set-uid process; and
    /// [`System`](crate::ErrorKind::System) if no child can be started.
    pub fn run(self) -> Result<Report> {
        self.run_for(None)
    }

    /// Tries the devices, and opens the best that works and that `selector` accepts.
    ///
    /// The children use the selector's library, and obey `DYNCL_DEVICE` if the selector does. The
    /// selector's filters run in this process, on devices that have passed. It fails as
    /// [`Probe::run`] and [`Report::select`] do.
    pub fn select(self, selector: &Selector) -> Result<Device> {
        self.run_for(Some(selector))?.select(selector)
    }

    fn run_for(self, selector: Option<&Selector>) -> Result<Report> {
        raw::check_switch().map_err(|error| load_error(&error))?;
        if raw::env::is_privileged() {
            // A child could end up with the privileges, and yet trust the caller's environment.
            return Err(error!(
                Unsupported,
                "a set-uid process cannot run the probe"
            ));
        }
        Task::refuse_in_child()?;
        let mut command = self.helper.map_or_else(this_executable, Ok)?;
        let (library, choice) = selector.map(Selector::sources).unzip();
        if let Some(choice) = choice {
            command.env("DYNCL_DEVICE", choice.unwrap_or_default());
        }
        name_library(&mut command, library.flatten())?;
        survey::run(command, self.timeout)
    }
}

/// Has the children use the library that this process will, which a host may have linked.
fn name_library(command: &mut Command, library: Option<Library>) -> Result<()> {
    const VARIABLE: &str = "OPENCL_LIBRARY";
    let path = match library.map(|library| library.path()) {
        Some(None) => {
            return Err(error!(
                Unsupported,
                "a library without a file cannot be probed"
            ));
        }
        Some(path) => path.map(Into::into),
        None if raw::env::var(VARIABLE).is_some()
            || command.get_envs().any(|(name, _)| name == VARIABLE) =>
        {
            None
        }
        None => raw::Loader::file_in_process(),
    };
    command.envs(path.map(|path| (VARIABLE, path)));
    Ok(())
}

fn this_executable() -> Result<Command> {
    if !SERVES.load(Relaxed) {
        return Err(error!(
            InvalidInput,
            "the probe has no child to run: call `dyncl::probe::serve()` at the top of `main`, or \
             name a helper that does"
        ));
    }
    let path = env::current_exe()
        .map_err(|cause| error!(System, "the probe cannot find this executable: {cause}"))?;
    Ok(Command::new(path))
}
