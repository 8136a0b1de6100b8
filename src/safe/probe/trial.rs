//! One child, as its parent sees it.

use std::io;
use std::process::{Command, Stdio};
use std::time::Instant;

use dyncl_child::Child;

use super::Verdict;
use super::reply::{self, End, Reply};
use super::system::ChildChannel;
use super::task::Task;

pub(super) struct Trial {
    pub(super) task: Task,
    pub(super) reply: Reply,
    /// The verdict on the last thing that the child tried, once there is one.
    pub(super) verdict: Option<Verdict>,
    received: Vec<u8>,
    /// Dropping it kills the child, with all that it started.
    process: Option<(Child, ChildChannel)>,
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
        let (channel, theirs) = ChildChannel::new()?;
        let child = Child::spawn_group(command.stdin(theirs));
        // The command would keep the child's end of the channel open.
        command.stdin(Stdio::null());
        self.process = Some((child?, channel));
        Ok(())
    }

    /// Takes in what the child has said, and judges it if it is through. Never blocks.
    pub(super) fn poll(&mut self) {
        let (Some((child, channel)), None) = (&mut self.process, &self.verdict) else {
            return;
        };
        // Asked first, so that its last words are read below. The end of the channel is no sign:
        // a process that the driver forked may hold it open.
        let has_ended = child.has_ended();
        let known = self.received.len();
        let mut chunk = [0; 4096];
        while self.received.len() <= reply::MAX_BYTES {
            match channel.read_available(&mut chunk) {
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

        child.kill();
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
            None => Verdict::Crashed(match child.wait_until(Instant::now()) {
                Some(status) => format!("{during} ({status})"),
                None => during,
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

/// Kills the children and collects them. All are killed first, so that they share one wait.
pub(super) fn bury(trials: &mut [Trial]) {
    let mut left = Vec::from_iter(trials.iter_mut().filter_map(|trial| trial.process.take()));
    left.iter_mut().for_each(|(child, _)| child.kill());
}
