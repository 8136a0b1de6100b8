//! Running rounds on a device.

use std::error::Error;
use std::fmt;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use dyncl::{Program, Queue};

use crate::command::Outcome;
use crate::memory::Limits;
use crate::round::Round;
use crate::{Area, Failure, Tally, shorten, warnings};

/// What to run. It is displayed as the options of `dyncl selftest` that run it.
#[derive(Clone, Debug)]
pub struct Plan {
    /// The seed of the first round.
    pub seed: u64,
    /// How many operations are to run, on all threads together. Skipped ones do not count.
    pub operations: u64,
    /// How many threads share the queues.
    pub threads: usize,
    /// The areas to mix.
    pub areas: Vec<&'static Area>,
}

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> = self.areas.iter().map(|area| area.name).collect();
        let areas = if self.areas == Area::ALL {
            "all".into()
        } else {
            names.join(",")
        };
        let Self {
            seed,
            operations,
            threads,
            ..
        } = self;
        write!(
            f,
            "--mix {areas} --seed {seed} --operations {operations} --threads {threads}"
        )
    }
}

/// A context on the device under test.
#[derive(Debug)]
pub struct Model {
    pub(crate) queue: Queue,
    pub(crate) program: OnceLock<Outcome<Program>>,
    limits: Limits,
}

impl Model {
    /// Takes the context of `queue`, and becomes the process's logger, since a driver's message is a failure.
    /// Records other than dyncl's warnings go to `forward`. Run one model at a time in a process.
    ///
    /// # Errors
    ///
    /// If the device does not tell its alignment, or the process has another logger.
    pub fn new(
        queue: Queue,
        forward: Option<&'static dyn log::Log>,
    ) -> Result<Self, Box<dyn Error>> {
        if !warnings::listen(forward) {
            return Err("the model cannot hear the driver: the process has another logger".into());
        }
        let limits = Limits::of(queue.device())?;
        Ok(Self {
            queue,
            program: OnceLock::new(),
            limits,
        })
    }

    /// Runs `plan`. Before each round, `proceed` gets its seed and the tally so far, and may end
    /// the run with `false`. Record the seed there, in case the driver crashes or hangs.
    ///
    /// # Errors
    ///
    /// The first round that fails.
    pub fn run(
        &self,
        plan: &Plan,
        mut proceed: impl FnMut(u64, &Tally) -> bool,
    ) -> Result<Tally, Failure> {
        let (mut rest, mut tally) = (plan.clone(), Tally::default());
        while rest.operations > 0 && proceed(rest.seed, &tally) {
            let round = Round::draw(&rest, self.limits);
            let steps: Vec<_> = (0..round.steps.len()).collect();
            tally.add(self.play(&rest, &round, &steps)?);
            rest.operations = plan.operations - tally.ran();
            rest.seed = rest.seed.wrapping_add(1);
        }
        Ok(tally)
    }

    /// Describes each operation in the first round of `plan`, and runs none.
    pub fn list(&self, plan: &Plan) -> Vec<String> {
        Round::draw(plan, self.limits)
            .steps
            .iter()
            .map(ToString::to_string)
            .collect()
    }

    /// Runs only the operations at these places in the first round of `plan`.
    ///
    /// # Errors
    ///
    /// If they fail.
    pub fn replay(&self, plan: &Plan, steps: &[usize]) -> Result<Tally, Failure> {
        self.play(plan, &Round::draw(plan, self.limits), steps)
    }

    /// Looks for fewer operations that still fail, for about `patience`, and lists them.
    pub fn shorten(&self, mut failure: Failure, patience: Duration) -> Failure {
        let round = Round::draw(&failure.plan, self.limits);
        let fails = |steps: &[usize]| {
            round
                .play(self, steps)
                .map_err(|message| failure.message = message)
                .is_err()
        };
        failure.steps = shorten(failure.steps, Instant::now() + patience, fails);
        failure.listing = failure
            .steps
            .iter()
            .map(|&at| round.steps[at].to_string())
            .collect();
        failure
    }

    fn play(&self, plan: &Plan, round: &Round, steps: &[usize]) -> Result<Tally, Failure> {
        round.play(self, steps).map_err(|message| Failure {
            plan: Plan {
                operations: round.steps.len() as u64,
                ..plan.clone()
            },
            message,
            steps: steps.to_vec(),
            listing: Vec::new(),
        })
    }
}
