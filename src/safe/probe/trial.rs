//! One child, as its parent sees it.

use std::io;
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use super::Verdict;
use super::reply::{self, End, Reply};
use super::system::Process;
use super::task::Task;

/// How long the parent sleeps between looks at its children.
pub(super) const PAUSE: Duration = Duration::from_millis(2);
/// How long killed children may take to go.
const GRACE: Duration = Duration::from_secs(1);

pub(super) struct Trial {
    pub(super) task: Task,
    pub(super) reply: Reply,
    /// The verdict on the last thing that the child tried, once there is one.
    pub(super) verdict: Option<Verdict>,
    received: Vec<u8>,
    /// Dropping it kills the child, with all that it started.
    process: Option<Process>,
}

impl Trial {
    pub(super) fn new(task: Task) -> Self {
        Self {
            task,
            reply: Reply::default(),
            verdict: None,
            received: Vec::new(),
            process: None,
        }
    }

    pub(super) fn is_waiting(&self) -> bool {
        self.verdict.is_none() && self.process.is_none()
    }

    pub(super) fn is_running(&self) -> bool {
        self.verdict.is_none() && self.process.is_some()
    }

    /// The reply comes through the child's standard input, to which no driver prints.
    pub(super) fn start(&mut self, command: &mut Command) -> io::Result<()> {
        self.task.assign(command);
        command.stdout(Stdio::null()).stderr(Stdio::null());
        let process = Process::spawn(command);
        // The command would keep the child's end of the channel open.
        command.stdin(Stdio::null());
        self.process = Some(process?);
        Ok(())
    }

    /// Takes in what the child has said, and judges it if it is through. Never blocks.
    pub(super) fn poll(&mut self) {
        let (Some(process), None) = (&mut self.process, &self.verdict) else {
            return;
        };
        // Asked first, so that its last words are read below. The end of the channel is no sign:
        // a process that the driver forked may hold it open.
        let has_ended = process.has_ended();
        let known = self.received.len();
        let mut chunk = [0; 4096];
        while self.received.len() <= reply::MAX_BYTES {
            match process.read_available(&mut chunk) {
                Ok(0) | Err(_) => break,
                Ok(length) => self.received.extend(&chunk[..length]),
            }
        }
        if self.received.len() > known {
            self.reply = reply::parse(&self.received);
        }
        if !has_ended && !self.reply.is_over() {
            return;
        }

        let child = process.kill();
        let during = format!("while {}", self.reply.step.activity());
        self.verdict = Some(match &self.reply.end {
            Some(End::Done) => Verdict::Works,
            Some(End::Skipped(reason)) => Verdict::Skipped(reason.clone()),
            Some(End::Failed(reason) | End::Refused(_, reason)) => {
                Verdict::Failed(super::field::plain(&format!("{during}: {reason}")))
            }
            None if self.reply.is_over() => {
                Verdict::Crashed(format!("{during} (its reply is unreadable)"))
            }
            None => Verdict::Crashed(match child.try_wait() {
                Ok(Some(status)) => format!("{during} ({status})"),
                // An app that ignores or handles SIGCHLD takes the status away.
                _ => during,
            }),
        });
    }

    /// Ends a trial that is not through at the time-out.
    pub(super) fn give_up(&mut self) {
        let (activity, timeout) = (self.reply.step.activity(), self.task.timeout);
        self.verdict
            .get_or_insert_with(|| match self.reply.protocol {
                Some(_) => {
                    Verdict::Hung(format!("while {activity} (no answer within {timeout:?})"))
                }
                None => Verdict::Skipped(format!("the time-out of {timeout:?} came first")),
            });
    }
}

/// Kills the children and collects them, so that none stays a zombie.
pub(super) fn bury(trials: &mut [Trial]) {
    let mut left: Vec<_> = trials
        .iter_mut()
        .filter_map(|trial| trial.process.take())
        .collect();
    let is_there = |child: &mut Child| matches!(child.try_wait(), Ok(None));
    let start = Instant::now();
    loop {
        left.retain_mut(|process| is_there(process.kill()));
        if left.is_empty() {
            return;
        }
        if start.elapsed() > GRACE {
            break;
        }
        thread::sleep(PAUSE);
    }
    // A process that is stuck in a GPU's kernel module may outlast any signal.
    let wait = move || {
        left.iter_mut()
            .for_each(|process| drop(process.kill().wait()))
    };
    if let Err(error) = thread::Builder::new()
        .name("dyncl-probe".into())
        .spawn(wait)
    {
        log::warn!("a killed child of the probe cannot be waited for: {error}");
    }
}
