//! Running a closure in a child process.

use crate::case::contain;
use crate::installation::Installation;
use crate::process::{child_timeout, run_within, this_executable};
use crate::{Case, Failure, Finished, Implementation, Outcome, driver, missing, skip};
use crate::{probe, verdict, worker};
use std::cell::RefCell;
use std::ffi::{OsStr, OsString};
use std::process::{self, ExitCode};
use std::{env, fs, thread, time::Duration};

pub(crate) const FLAG: &str = "--case";

/// Which closure a child is to run: `1/` is the test's second, `1/0/` the first within that one.
const TARGET: &str = "DYNCL_TEST_CHILD";

/// How far the running test has come.
#[derive(Default)]
struct Progress {
    case: Option<&'static str>,
    entered: String,
    children: usize,
}

thread_local!(static PROGRESS: RefCell<Progress> = RefCell::default());

pub(crate) fn begin_case(name: &'static str) {
    PROGRESS.set(Progress {
        case: Some(name),
        ..Progress::default()
    });
}

pub(crate) fn main(cases: &[Case], name: &str) -> ExitCode {
    let outcome = worker::run_case(cases, name);
    verdict::send(&outcome.and(Err("the child never reached its closure".into())));
    ExitCode::FAILURE
}

/// Runs a closure of a case, or of an ordinary `#[test]`, in a child process.
///
/// The child runs the same test from its start, passes over earlier `Child`ren, runs the closure
/// and exits. So keep what comes before cheap and away from OpenCL, call this on the test's own
/// thread, and pass the parent's values (a temporary path, say) through the environment.
///
/// ```no_run
/// # use test_harness::{Child, Outcome};
/// fn sees_the_variable() -> Outcome {
///     Child::new().env("DYNCL_DISABLE", "1").run(|| {
///         assert_eq!(std::env::var("DYNCL_DISABLE")?, "1");
///         Ok(())
///     })
/// }
/// ```
#[derive(Debug, Default)]
#[must_use]
pub struct Child {
    env: Vec<(OsString, Option<OsString>)>,
    timeout: Option<Duration>,
}

impl Child {
    /// A child with this process's environment.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets a variable.
    pub fn env(mut self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Self {
        self.env
            .push((name.as_ref().into(), Some(value.as_ref().into())));
        self
    }

    /// Sets several variables.
    pub fn envs(
        self,
        all: impl IntoIterator<Item = (impl AsRef<OsStr>, impl AsRef<OsStr>)>,
    ) -> Self {
        all.into_iter()
            .fold(self, |child, (name, value)| child.env(name, value))
    }

    /// Unsets a variable.
    pub fn env_remove(mut self, name: impl AsRef<OsStr>) -> Self {
        self.env.push((name.as_ref().into(), None));
        self
    }

    /// Kills the child after this long.
    pub fn timeout(mut self, limit: Duration) -> Self {
        self.timeout = Some(limit);
        self
    }

    /// Runs `body` in the child, and returns its outcome. The child must also exit with 0.
    pub fn run(self, body: impl FnOnce() -> Outcome) -> Outcome {
        self.observe(body, |child| {
            print!("{}", verdict::strip(&child.stdout));
            eprint!("{}", child.stderr);
            match child.stdout.lines().find_map(verdict::parse) {
                Some(outcome) if outcome.is_err() || child.success() => outcome,
                _ => Err(Failure::Failed(format!(
                    "the child ended badly ({})",
                    child.ending()
                ))),
            }
        })
    }

    /// Runs `body` in the child, which exits with 0 if it passes, then `judge` in the parent.
    pub fn observe(
        self,
        body: impl FnOnce() -> Outcome,
        judge: impl FnOnce(Finished) -> Outcome,
    ) -> Outcome {
        let target = env::var(TARGET).unwrap_or_default();
        let (this, is_parent) = PROGRESS.with_borrow_mut(|progress| {
            progress.children += 1;
            (
                format!("{}{}/", progress.entered, progress.children - 1),
                progress.entered == target,
            )
        });
        if is_parent {
            return judge(self.spawn(&this)?);
        }
        if !target.starts_with(&this) {
            return Ok(());
        }
        let is_target = this == target;
        PROGRESS.with_borrow_mut(|progress| (progress.entered, progress.children) = (this, 0));
        let outcome = contain(body);
        if is_target || outcome.is_err() {
            verdict::send(&outcome);
        }
        process::exit(i32::from(!is_target || outcome.is_err()))
    }

    fn spawn(self, target: &str) -> Result<Finished, Failure> {
        let mut command = this_executable()?;
        if let Some(case) = PROGRESS.with_borrow(|progress| progress.case) {
            command.args([FLAG, case]);
        } else {
            // The standard harness names each test's thread after the test.
            let thread = thread::current();
            let test = thread.name().ok_or("`Child` needs the test's own thread")?;
            command.args([test, "--exact", "--nocapture", "--include-ignored"]);
        }
        // The child exits without unwinding, so its temporary files are removed from here.
        let scratch = tempfile::tempdir()?;
        command.env(TARGET, target).env("TMPDIR", scratch.path());
        for (name, value) in self.env {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        Ok(run_within(
            &mut command,
            self.timeout.unwrap_or_else(child_timeout),
        )?)
    }
}

/// Runs `body` in a process that has not yet touched OpenCL. See [`Child`] for the rules.
pub fn in_fresh_process(body: impl FnOnce() -> Outcome) -> Outcome {
    Child::new().run(body)
}

/// Runs `body` in a process that sees two platforms, in no set order: the case's own driver, and the
/// first other one that is installed of Oclgrind, PoCL and rusticl. See [`Child`] for the rules.
pub fn with_two_drivers(body: impl FnOnce() -> Outcome) -> Outcome {
    let Ok(own_files) = fs::read_dir(env::var_os("OCL_ICD_VENDORS").unwrap_or_default()) else {
        return skip("the system's choice of drivers cannot be added to");
    };
    let alone = || {
        let reason = "there is no second driver";
        // Machines with NVIDIA's GPUs are not set up by `scripts/test`.
        if driver().is(Implementation::Nvidia) {
            skip(reason)
        } else {
            Err(missing(reason))
        }
    };
    let Some(partner) = Installation::partner_of(driver()) else {
        return alone();
    };
    let vendors = tempfile::tempdir()?;
    for file in own_files {
        let file = file?;
        fs::copy(file.path(), vendors.path().join(file.file_name()))?;
    }
    let env = partner.expose(vendors.path())?;
    let mut probe = this_executable()?;
    probe.envs(env.clone());
    if probe::devices(probe)?.len() < 2 {
        return alone();
    }
    Child::new().envs(env).run(body)
}
