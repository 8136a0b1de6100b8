//! A long-lived process that runs the cases named on its standard input.

use crate::case::contain;
use crate::process::case_timeout;
use crate::progress::{self, Limit};
use crate::{Case, Failure, Outcome, child, verdict};
use dyncl_child::{Conversation, Heard};
use std::io;
use std::path::PathBuf;
use std::process::{Command, ExitCode};

pub(crate) const FLAG: &str = "--worker";

/// The most output that is kept of one case.
const OUTPUT_LIMIT: usize = 4 << 20;

/// The worker's side.
pub(crate) fn main(cases: &[Case]) -> ExitCode {
    for name in io::stdin().lines().map_while(Result::ok) {
        verdict::send(&run_case(cases, &name));
    }
    ExitCode::SUCCESS
}

pub(crate) fn run_case(cases: &[Case], name: &str) -> Outcome {
    let case = cases
        .iter()
        .find(|case| case.name() == name)
        .ok_or("no such case")?;
    child::begin_case(case.name());
    contain(case.body)
}

/// The runner's side.
pub(crate) struct Worker {
    process: Conversation,
    progress: PathBuf,
}

impl Worker {
    /// Its cases show their progress in the file `progress`.
    pub fn start(mut command: Command, progress: PathBuf) -> io::Result<Self> {
        command.arg(FLAG).env(progress::VARIABLE, &progress);
        Conversation::start(command).map(|process| Self { process, progress })
    }

    /// Runs a case, and collects what it prints.
    pub fn run(&mut self, case: &Case, output: &mut String) -> Outcome {
        let mut limit = Limit::new(case_timeout(), Some(self.progress.clone()));
        self.process.say(case.name());
        let failure = loop {
            match self.process.listen(limit.deadline) {
                Heard::Line(line) => match verdict::parse(&line) {
                    Some(outcome) => return outcome,
                    None if output.len() < OUTPUT_LIMIT => output.extend([&line, "\n"]),
                    None => {}
                },
                Heard::End(status) => break format!("the worker died ({status})"),
                Heard::Nothing if limit.renew() => {}
                Heard::Nothing => break format!("timed out after {:?}", case_timeout()),
            }
        };
        Err(Failure::Failed(failure))
    }
}
