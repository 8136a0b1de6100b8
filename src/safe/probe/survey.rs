//! Runs one child for each device, and puts their replies together.
//!
//! The first child tries device 0:0, and on its way there names the platforms and that platform's
//! devices. Further children start as soon as they are known to be needed. So one device takes
//! one process, and a hang holds up nothing else.

use std::process::Command;
use std::thread;
use std::time::{Duration, Instant};

use super::reply::{End, Identity, PROTOCOL, Reply};
use super::task::Task;
use super::trial::{self, Trial};
use super::{DeviceReport, PlatformReport, Report, Verdict};
use crate::safe::error::{Error, Result, error};

/// Each child holds every driver in memory.
const MAX_RUNNING: usize = 16;

/// The first trial is that of 0:0.
struct Survey {
    command: Command,
    trials: Vec<Trial>,
}

pub(super) fn run(mut command: Command, timeout: Duration) -> Result<Report> {
    let start = Instant::now();
    Task::mark(&mut command);
    let mut first = Trial::new(Task {
        platform: 0,
        device: 0,
        timeout,
    });
    first.start(&mut command).map_err(|cause| {
        error!(
            System,
            "the probe cannot start {:?}: {cause}",
            command.get_program()
        )
    })?;

    let mut survey = Survey {
        command,
        trials: vec![first],
    };
    while survey.advance() && start.elapsed() < timeout {
        survey.start_waiting();
        thread::sleep(dyncl_child::PAUSE);
    }
    survey.trials.iter_mut().for_each(Trial::give_up);
    trial::bury(&mut survey.trials);
    survey.check_first_child()?;
    Ok(survey.report())
}

impl Survey {
    /// Hears the children, and plans a trial for all that they name. Tells whether work is left.
    fn advance(&mut self) -> bool {
        self.trials.iter_mut().for_each(Trial::poll);
        let timeout = self.trials[0].task.timeout;
        for platform in 0..self.platforms().len() {
            for device in 0..self.devices(platform).map_or(1, <[_]>::len) {
                if self.trial(platform, device).is_none() {
                    self.trials.push(Trial::new(Task {
                        platform,
                        device,
                        timeout,
                    }));
                }
            }
        }
        self.trials.iter().any(|trial| trial.verdict.is_none())
    }

    fn start_waiting(&mut self) {
        let running = self
            .trials
            .iter()
            .filter(|trial| trial.is_running())
            .count();
        let waiting = self.trials.iter_mut().filter(|trial| trial.is_waiting());
        for trial in waiting.take(MAX_RUNNING - running) {
            if let Err(cause) = trial.start(&mut self.command) {
                trial.verdict = Some(Verdict::Skipped(format!(
                    "no child could be started: {cause}"
                )));
            }
        }
    }

    fn trial(&self, platform: usize, device: usize) -> Option<&Trial> {
        self.trials
            .iter()
            .find(|trial| (trial.task.platform, trial.task.device) == (platform, device))
    }

    fn platforms(&self) -> &[Identity] {
        self.trials[0]
            .reply
            .platforms
            .as_deref()
            .unwrap_or_default()
    }

    /// The names of a platform's devices, if they were listed.
    fn devices(&self, platform: usize) -> Option<&[String]> {
        let reply = &self.trial(platform, 0)?.reply;
        reply
            .devices
            .as_deref()
            .filter(|_| reply.platforms.as_deref() == Some(self.platforms()))
    }

    /// Fails if no driver was reached, so that there is nothing to report.
    fn check_first_child(&self) -> Result<()> {
        let (first, program) = (&self.trials[0], self.command.get_program());
        match (first.reply.protocol, &first.reply.end) {
            (Some(PROTOCOL), Some(End::Refused(refusal, reason))) => {
                Err(Error::new(refusal.kind(), format_args!("{reason}")))
            }
            (Some(PROTOCOL), _) => Ok(()),
            (Some(other), _) => Err(error!(
                InvalidInput,
                "the probe's child {program:?} speaks protocol {other}, not {PROTOCOL}; build both \
                 with the same release of dyncl"
            )),
            (None, _) => {
                let what = match first.verdict {
                    Some(Verdict::Crashed(_)) => "ended without an answer".to_owned(),
                    _ => format!("did not answer within {:?}", first.task.timeout),
                };
                Err(error!(
                    InvalidInput,
                    "the probe's child {program:?} {what}; it must call `dyncl::probe::serve()` at \
                     the top of `main`"
                ))
            }
        }
    }

    fn report(&self) -> Report {
        let first = &self.trials[0].reply;
        Report {
            #[cfg(feature = "serde")]
            format: super::stored::Format,
            library: first.library.as_ref().map(Into::into),
            verdict: match first.platforms {
                Some(_) => Verdict::Works,
                None => self.verdict(0, 0),
            },
            platforms: (0..self.platforms().len())
                .map(|index| self.platform_report(index))
                .collect(),
        }
    }

    fn platform_report(&self, index: usize) -> PlatformReport {
        let Identity { name, version } = self.platforms()[index].clone();
        let names = self.devices(index);
        let devices = names.unwrap_or_default().iter().enumerate();
        PlatformReport {
            name,
            version,
            verdict: names.map_or_else(|| self.verdict(index, 0), |_| Verdict::Works),
            devices: devices
                .map(|(device, name)| self.device_report(name, (index, device)))
                .collect(),
        }
    }

    fn device_report(&self, name: &str, position: (usize, usize)) -> DeviceReport {
        let verdict = self.verdict(position.0, position.1);
        let trial = self
            .trial(position.0, position.1)
            .filter(|trial| self.agrees_with(trial));
        match trial.and_then(|trial| trial.reply.facts.as_deref()) {
            Some(facts) => DeviceReport {
                position,
                verdict,
                ..facts.clone()
            },
            None => DeviceReport::named(name, position, verdict),
        }
    }

    /// How a child ended. Nothing works unless the child reached the device that it was sent to.
    fn verdict(&self, platform: usize, device: usize) -> Verdict {
        let trial = self
            .trial(platform, device)
            .filter(|trial| self.agrees_with(trial));
        let verdict = trial.and_then(|trial| {
            let has_reached = trial.reply.facts.is_some();
            trial
                .verdict
                .clone()
                .filter(|verdict| *verdict != Verdict::Works || has_reached)
        });
        verdict.unwrap_or_else(|| {
            Verdict::Failed("to appear in the same place in every process".to_owned())
        })
    }

    /// Whether a child saw the same lists as those before it, as far as it came.
    fn agrees_with(&self, trial: &Trial) -> bool {
        let Reply {
            platforms, devices, ..
        } = &trial.reply;
        platforms
            .as_ref()
            .is_none_or(|seen| seen == self.platforms())
            && (devices.is_none() || devices.as_deref() == self.devices(trial.task.platform))
    }
}
