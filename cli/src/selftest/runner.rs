//! Running a child, and telling how it ended.

use std::collections::VecDeque;
use std::error::Error;
use std::process::Command;
use std::time::{Duration, Instant};
use std::{env, io};

use dyncl_child::{Conversation, Heard};
use dyncl_model::Plan;

use super::cure;
use super::protocol::{Counts, DeviceFacts, MARK, Message, Request, Task};

/// How many of the last lines that the driver printed are kept.
const OUTPUT_LINES: usize = 20;

pub struct Runner {
    /// How long a child may be silent.
    pub timeout: Duration,
    /// When all must have ended.
    pub deadline: Option<Instant>,
}

#[derive(Default)]
pub struct Run {
    pub counts: Counts,
    pub ending: Ending,
    device: Option<DeviceFacts>,
    listing: Vec<String>,
}

#[derive(Default)]
pub enum Ending {
    Done,
    Failed(Fault),
    #[default]
    OutOfTime,
}

pub struct Fault {
    pub kind: FaultKind,
    pub message: String,
    /// Its first round is the one that failed.
    pub plan: Plan,
    pub listing: Vec<String>,
    pub output: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FaultKind {
    Wrong,
    Crashed,
    Hung,
}

impl Runner {
    pub fn device(&self) -> Result<DeviceFacts, Box<dyn Error>> {
        let nothing = Plan {
            seed: 0,
            operations: 0,
            threads: 1,
            areas: Vec::new(),
        };
        let run = self.run(&Request::new(&nothing, Task::List), &[], &|_| {})?;
        run.device.ok_or_else(|| {
            let why = match &run.ending {
                Ending::Failed(fault) => &fault.message,
                _ => "out of time",
            };
            format!("no device could be opened: {why}; `dyncl doctor` may tell more").into()
        })
    }

    /// Runs a child with the workarounds `forced` on. `progress` hears how many operations have run.
    pub fn run(
        &self,
        request: &Request,
        forced: &[String],
        progress: &dyn Fn(u64),
    ) -> io::Result<Run> {
        let mut run = Run::default();
        if self
            .deadline
            .is_some_and(|deadline| Instant::now() >= deadline)
        {
            return Ok(run);
        }
        let mut child = start_child(request, forced)?;
        let (mut plan, mut wrong, mut output) = (request.plan(), None, VecDeque::new());
        let (mut is_done, mut allowed) = (false, Instant::now() + self.timeout);
        let status = loop {
            let until = self
                .deadline
                .map_or(allowed, |deadline| deadline.min(allowed));
            let line = match child.listen(until) {
                Heard::Line(line) => line,
                Heard::End(status) => break Some(status),
                Heard::Nothing => break None,
            };
            let message = line
                .split_once(MARK)
                .and_then(|(_, json)| serde_json::from_str(json).ok());
            let Some(message) = message else {
                output.drain(..(output.len() + 1).saturating_sub(OUTPUT_LINES));
                output.push_back(line.chars().take(500).collect());
                continue;
            };
            allowed = Instant::now() + self.timeout;
            match message {
                Message::Device(facts) => run.device = Some(facts),
                Message::Error(message) => wrong = Some(message),
                Message::Round { seed, counts } => {
                    let ran = counts.values().map(|count| count.ran).sum();
                    progress(ran);
                    (plan.seed, plan.operations) = (seed, request.plan().operations - ran);
                    run.counts = counts;
                }
                Message::Wrong {
                    message,
                    operations,
                } => {
                    if let (None, Task::Run { patience, .. }) = (&wrong, &request.task) {
                        allowed += *patience;
                    }
                    (wrong, plan.operations) = (Some(message), operations);
                }
                Message::Listing(listing) => run.listing = listing,
                Message::Done(counts) => (run.counts, is_done) = (counts, true),
            }
        };
        let when = if is_done { " at its exit" } else { "" };
        let (kind, message) = match (wrong, status) {
            (Some(message), _) => (FaultKind::Wrong, message),
            (None, Some(status)) if status.success() && is_done => {
                return Ok(Run {
                    ending: Ending::Done,
                    ..run
                });
            }
            (None, Some(status)) => (
                FaultKind::Crashed,
                format!("the process died{when} ({status})"),
            ),
            (None, None) if Instant::now() < allowed => return Ok(run),
            (None, None) => (
                FaultKind::Hung,
                format!("no progress for {:?}{when}", self.timeout),
            ),
        };
        let fault = Fault {
            kind,
            message,
            plan,
            listing: run.listing.clone(),
            output: output.into(),
        };
        Ok(Run {
            ending: Ending::Failed(fault),
            ..run
        })
    }

    /// Lists the operations of a fault that ended its process. Each attempt at fewer takes a child.
    pub fn shorten(&self, fault: &mut Fault, patience: Duration) -> io::Result<()> {
        if !fault.listing.is_empty() {
            return Ok(());
        }
        let run = |task| self.run(&Request::new(&fault.plan, task), &[], &|_| {});
        let all = run(Task::List)?.listing;
        let fails = |steps: &[usize]| {
            run(Task::Replay(steps.to_vec()))
                .is_ok_and(|run| matches!(run.ending, Ending::Failed(_)))
        };
        let mut steps: Vec<_> = (0..all.len()).collect();
        if fault.kind != FaultKind::Hung || patience > self.timeout {
            steps = dyncl_model::shorten(steps, Instant::now() + patience, fails);
        }
        fault.listing = steps.into_iter().map(|step| all[step].clone()).collect();
        if !all.is_empty() {
            fault.plan.operations = all.len() as u64;
        }
        Ok(())
    }
}

fn start_child(request: &Request, forced: &[String]) -> io::Result<Conversation> {
    let mut command = Command::new(env::current_exe()?);
    command.args(["selftest", "--child"]);
    if !forced.is_empty() {
        command.env(cure::VARIABLE, cure::setting(forced));
    }
    let mut child = Conversation::start(command)?;
    child.say(&serde_json::to_string(request)?);
    Ok(child)
}
