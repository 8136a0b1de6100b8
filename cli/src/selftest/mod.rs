//! `dyncl selftest`. No driver is loaded into this process: the model runs in children.

mod child;
mod cure;
mod output;
mod protocol;
mod runner;

use std::io::Write;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use dyncl_model::{Area, Plan};
use indicatif::{ProgressBar, ProgressStyle};

use self::cure::Cure;
use self::protocol::{DeviceFacts, Request, Task};
use self::runner::{Ending, Run, Runner};
use crate::{Outcome, terminal};

/// Without `--operations`: the most for one area, in operations and in time, and the time for all.
const OPERATIONS: u64 = 6000;
const AREA_TIME: Duration = Duration::from_secs(1);
const TOTAL_TIME: Duration = Duration::from_secs(55);

#[derive(clap::Args)]
#[command(after_help = output::list_areas())]
pub struct Options {
    /// Print all that was found as JSON, for a bug report
    #[arg(long)]
    json: bool,
    /// Try only these areas, each alone
    #[arg(long, value_name = "AREA,...", value_parser = parse_areas)]
    areas: Option<Areas>,
    /// Try only a mix of these areas, or of `all`
    #[arg(long, value_name = "AREA,...", value_parser = parse_areas)]
    mix: Option<Areas>,
    /// The seed of the first round; later rounds count up from it
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Run this many in each area or mix, however long that takes
    #[arg(long, value_name = "COUNT", value_parser = clap::value_parser!(u64).range(1..))]
    operations: Option<u64>,
    /// How many threads share the queues
    #[arg(long, value_name = "COUNT", default_value_t = 4, value_parser = clap::value_parser!(u8).range(1..=64))]
    threads: u8,
    /// How long without progress is a hang [default: 12, or 60 with --operations]
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u64).range(1..=3600))]
    timeout: Option<u64>,
    /// Be the child process
    #[arg(long, hide = true)]
    child: bool,
}

#[derive(Clone)]
struct Areas(Vec<&'static Area>);

fn parse_areas(list: &str) -> Result<Areas, String> {
    if list == "all" {
        return Ok(Areas(Area::ALL.to_vec()));
    }
    let names: Vec<_> = Area::ALL.iter().map(|area| area.name).collect();
    let unknown = |name| format!("`{}` is none of {}", terminal::line(name), names.join(", "));
    let areas = list
        .split(',')
        .map(|name| Area::named(name).ok_or_else(|| unknown(name)));
    areas.collect::<Result<_, _>>().map(Areas)
}

/// An area, or the mix, and what came of it.
struct Trial {
    name: &'static str,
    plan: Plan,
    run: Run,
    /// For one that failed.
    cure: Option<Cure>,
}

const MIX: &str = "mix";

impl Options {
    /// The child has the model's logger in place of the command's.
    pub fn is_child(&self) -> bool {
        self.child
    }

    fn plans(&self) -> Vec<(&'static str, Plan)> {
        let all = (self.areas.is_none() && self.mix.is_none()).then_some(Area::ALL);
        let [alone, mix] =
            [&self.areas, &self.mix].map(|given| given.as_ref().map(|areas| &areas.0[..]).or(all));
        let plan = |areas: &[&'static Area]| Plan {
            seed: self.seed,
            operations: self.operations.unwrap_or(OPERATIONS),
            threads: self.threads.into(),
            areas: areas.to_vec(),
        };
        let alone = alone
            .into_iter()
            .flatten()
            .map(|&area| (area.name, plan(&[area])));
        alone.chain(mix.map(|areas| (MIX, plan(areas)))).collect()
    }
}

pub fn run(options: &Options, out: &mut dyn Write) -> Outcome {
    if options.child {
        return child::serve();
    }
    let is_quick = options.operations.is_none();
    let runner = Runner {
        timeout: Duration::from_secs(options.timeout.unwrap_or(if is_quick { 12 } else { 60 })),
        deadline: is_quick.then(|| Instant::now() + TOTAL_TIME),
    };
    let device = runner.device()?;
    if !options.json {
        // If nobody reads it, the exit status must still be the verdict.
        output::write_device(out, &device)
            .and_then(|()| out.flush())
            .ok();
    }
    let trials = try_all(options, &runner, &device)?;
    let passed = output::passed(&trials);
    let written = if options.json {
        terminal::write_json(out, &output::document(&device, &trials))
    } else {
        output::write_text(out, &trials)
    };
    // A reader that has left does not turn a failure into a success.
    written.or_else(|error| if passed { Err(error) } else { Ok(()) })?;
    Ok(if passed {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}

fn try_all(
    options: &Options,
    runner: &Runner,
    device: &DeviceFacts,
) -> std::io::Result<Vec<Trial>> {
    let is_quick = options.operations.is_none();
    let patience = Duration::from_secs(if is_quick { 1 } else { 20 });
    let plans = options.plans();
    let bar = progress_bar(plans.len());
    let mut trials = Vec::new();
    for (name, plan) in plans {
        bar.set_message(name);
        let (start, operations) = (trials.len() as u64 * 100, plan.operations as f64);
        let task = Task::Run {
            time: is_quick.then_some(AREA_TIME),
            patience,
        };
        let progress = |ran| bar.set_position(start + (100.0 * ran as f64 / operations) as u64);
        let run = runner.run(&Request::new(&plan, task), &[], &progress)?;
        trials.push(Trial {
            name,
            plan,
            run,
            cure: None,
        });
    }
    // Every area has its verdict before time goes into explaining one.
    bar.set_position(trials.len() as u64 * 100);
    let mut known = Vec::new();
    for trial in &mut trials {
        if let Ending::Failed(fault) = &mut trial.run.ending {
            bar.set_message(format!("{}: looking for a cure", trial.name));
            trial.cure = Some(cure::find(runner, device, fault, &mut known)?);
            runner.shorten(fault, 2 * patience)?;
        }
    }
    bar.finish_and_clear();
    Ok(trials)
}

/// It is drawn on stderr, if that is a terminal.
fn progress_bar(trials: usize) -> ProgressBar {
    let style =
        ProgressStyle::with_template("[{bar:30}] {elapsed} {msg}").expect("the template is valid");
    let bar = ProgressBar::new(trials as u64 * 100).with_style(style.progress_chars("=> "));
    bar.enable_steady_tick(Duration::from_millis(500));
    bar
}
