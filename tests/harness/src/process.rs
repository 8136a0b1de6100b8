//! Running a command to its end, within a time limit.

use std::io::{self, Read, Seek};
use std::process::{Command, ExitStatus, Stdio};
use std::time::Duration;
use std::{env, fmt, fs::File};

use crate::progress::{self, Limit};

/// How long one case may take.
pub(crate) fn case_timeout() -> Duration {
    Duration::from_secs(env::var("DYNCL_TEST_TIMEOUT").map_or(120, |seconds| {
        seconds
            .parse()
            .expect("DYNCL_TEST_TIMEOUT is a number of seconds")
    }))
}

/// What a process left behind.
#[derive(Debug)]
pub struct Finished {
    /// How it ended; `None` if it was killed for taking too long.
    pub status: Option<ExitStatus>,
    /// Its standard output.
    pub stdout: String,
    /// Its standard error.
    pub stderr: String,
}

impl Finished {
    /// Whether it exited with 0.
    pub fn success(&self) -> bool {
        self.status.is_some_and(|status| status.success())
    }

    /// Asserts that it exited with 0, and with this last line.
    #[track_caller]
    pub fn assert_ends_with(&self, line: &str) {
        assert!(
            self.success() && self.last_line() == line,
            "expected {line:?}: {self}"
        );
    }

    /// The last line of its standard output.
    pub fn last_line(&self) -> &str {
        self.stdout.lines().last().unwrap_or_default()
    }

    pub(crate) fn ending(&self) -> String {
        self.status
            .map_or("timed out".into(), |status| status.to_string())
    }
}

impl fmt::Display for Finished {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // A verdict that is repeated in a message would be taken for that of the running case.
        let stdout = crate::verdict::strip(&self.stdout);
        write!(f, "{}\n{stdout}{}", self.ending(), self.stderr)
    }
}

/// Runs a command, and kills it if it would outlast the case.
///
/// Its standard error is repeated in the case's output, so Oclgrind's diagnostics count there too.
pub fn run(command: &mut Command) -> io::Result<Finished> {
    let finished = run_within(command, child_timeout())?;
    eprint!("{}", finished.stderr);
    Ok(finished)
}

/// Shorter than a case's, so that a case outlives its child and can kill it.
pub(crate) fn child_timeout() -> Duration {
    case_timeout() * 3 / 4
}

pub(crate) fn run_within(command: &mut Command, limit: Duration) -> io::Result<Finished> {
    // Files, unlike pipes, never fill up and are not held open by a stray grandchild.
    let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
    command
        .stdin(Stdio::null())
        .stdout(stdout.try_clone()?)
        .stderr(stderr.try_clone()?);
    let mut limit = Limit::new(limit, env::var_os(progress::VARIABLE).map(Into::into));
    let mut process = dyncl_child::Child::spawn(command)?;
    let status = loop {
        match process.wait_until(limit.deadline) {
            None if limit.renew() => {}
            status => break status,
        }
    };
    drop(process);
    Ok(Finished {
        status,
        stdout: text_of(stdout)?,
        stderr: text_of(stderr)?,
    })
}

fn text_of(mut file: File) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// A command that runs this test binary again.
pub(crate) fn this_executable() -> io::Result<Command> {
    env::current_exe().map(Command::new)
}
