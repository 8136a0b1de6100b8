//! The process that Cargo starts: makes the trials, and hands each to its configuration's worker.

use crate::configuration::Configuration;
use crate::probe::{self, Found};
use crate::worker::{self, Worker};
use crate::{Case, Failure, Outcome, child, identity, missing, record, verdict};
use libtest_mimic::{Arguments, Completion, Trial};
use std::path::PathBuf;
use std::process::{Command, ExitCode};
use std::sync::{Arc, Mutex};

/// Runs every case on every selected driver, and again under the caps that it names. Call it from `main`.
pub fn main(modules: &[&[Case]]) -> ExitCode {
    take_role(&modules.concat(), run_trials)
}

/// Runs each case once, in this process, like a `#[test]` that can also be skipped. Such a case has
/// no [`driver`](crate::driver).
pub fn main_without_drivers(modules: &[&[Case]]) -> ExitCode {
    take_role(&modules.concat(), |cases| {
        let trials = cases.iter().map(|&case| {
            trial(case.name().into(), case, move || {
                worker::run_case(&[case], case.name())
            })
        });
        libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit_code()
    })
}

fn take_role(cases: &[Case], as_runner: fn(&[Case]) -> ExitCode) -> ExitCode {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [worker::FLAG] => worker::main(cases),
        [probe::FLAG] => probe::main(),
        [child::FLAG, name] => child::main(cases, name),
        _ => as_runner(cases),
    }
}

fn trial(name: String, case: Case, run: impl FnOnce() -> Outcome + Send + 'static) -> Trial {
    Trial::ignorable_test(name, move || {
        let outcome = run();
        record::add(&case, &outcome);
        match outcome {
            Ok(()) => Ok(Completion::Completed),
            Err(Failure::Skipped(reason)) => Ok(Completion::ignored_with(reason)),
            Err(Failure::Failed(message)) => Err(message.into()),
        }
    })
}

fn run_trials(cases: &[Case]) -> ExitCode {
    let arguments = Arguments::from_args();
    let scratch = tempfile::tempdir().expect("a temporary folder");
    let station = |configuration: Configuration| {
        let station = Station {
            configuration: configuration.clone(),
            scratch: scratch.path().into(),
            show_output: arguments.nocapture,
            presence: None,
            worker: None,
        };
        (configuration, Arc::new(Mutex::new(station)))
    };
    let stations: Vec<_> = Configuration::selected().into_iter().map(station).collect();

    let mut trials = Vec::new();
    for &case in cases {
        for (configuration, station) in stations.iter().filter(|own| own.0.runs(&case)) {
            let station = Arc::clone(station);
            let name = format!("{configuration}::{}", case.name());
            trials.push(trial(name, case, move || station.lock()?.run(&case)));
        }
    }
    let conclusion = libtest_mimic::run(&arguments, trials);
    for (name, station) in &stations {
        if let Some(Ok(device)) = station
            .lock()
            .ok()
            .and_then(|station| station.presence.clone())
        {
            let driver = device.identity.replace('\t', " ");
            println!("{name} ran on {} ({driver})", device.name);
        }
    }
    conclusion.exit_code()
}

/// Where one configuration's cases run.
struct Station {
    configuration: Configuration,
    scratch: PathBuf,
    show_output: bool,
    /// The first device, once it has been asked for.
    presence: Option<Result<Found, Failure>>,
    worker: Option<Worker>,
}

impl Station {
    fn command(&self) -> Result<Command, Failure> {
        self.configuration.command(&self.scratch).map_err(missing)
    }

    fn device(&self) -> Result<Found, Failure> {
        Ok(probe::devices(self.command()?)?.remove(0))
    }

    fn run(&mut self, case: &Case) -> Outcome {
        let presence = self.presence.take().unwrap_or_else(|| self.device());
        let device = self.presence.insert(presence).clone()?;
        let mut worker = match self.worker.take() {
            Some(worker) => worker,
            None => {
                let mut command = self.command()?;
                command.env(identity::VARIABLE, device.identity);
                Worker::start(
                    command,
                    self.scratch
                        .join(format!("{}.progress", self.configuration)),
                )?
            }
        };
        let mut output = String::new();
        let mut outcome = worker.run(case, &mut output);
        if self.show_output {
            print!("{output}");
        }
        // A failed case may leave work in flight or a lock poisoned, so it too ends the worker.
        if !matches!(outcome, Err(Failure::Failed(_))) {
            self.worker = Some(worker);
            if verdict::has_unexpected_diagnostic(&output) {
                outcome = Err(Failure::Failed("Oclgrind reported a fault".into()));
            }
        }
        outcome.map_err(|failure| match failure {
            Failure::Failed(how) => Failure::Failed(format!("{how}\n{}", output.trim())),
            skipped => skipped,
        })
    }
}
