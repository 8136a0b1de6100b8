//! A round: drawing its operations, and playing them.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{OnceLock, RwLock};
use std::thread;

use fastrand::Rng;

use crate::areas::{self, Area};
use crate::command::{Command, Outcome, Stop};
use crate::draw::Draw;
use crate::memory::{Layout, Limits, SharedMemory};
use crate::queues::QueueKind;
use crate::worker::{Shared, Worker};
use crate::{Model, Plan, Tally, warnings};

pub struct Step {
    pub thread: usize,
    area: &'static Area,
    queue: QueueKind,
    command: Box<dyn Command>,
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "thread {}, {:?} queue: {:?}",
            self.thread, self.queue, self.command
        )
    }
}

pub struct Round {
    /// The threads take turns in this list, though not in time.
    pub steps: Vec<Step>,
    layout: Layout,
}

impl Round {
    /// The first round of `plan`. Fewer operations give the beginning of the same round.
    pub fn draw(plan: &Plan, limits: Limits) -> Self {
        let mut rng = Rng::with_seed(plan.seed);
        let mut areas = plan.areas.clone();
        rng.shuffle(&mut areas);
        areas.truncate([2, 3, 5, usize::MAX][rng.usize(..4)]);
        let ingredients: Vec<_> = areas.iter().flat_map(|area| area.adds).copied().collect();
        let threads = plan.threads.max(1);
        let layout = Layout::draw(&mut rng, limits, threads);
        let each = if rng.u8(..32) == 0 { 2000 } else { 150 };
        let len = plan.operations.min((each * threads) as u64) as usize;
        let mut draws: Vec<_> = (0..threads)
            .map(|_| Draw::new(rng.fork(), &layout, &ingredients))
            .collect();
        let steps = (0..len)
            .map(|index| Step::draw(index % threads, &mut draws, &areas))
            .collect();
        Self { steps, layout }
    }

    /// Runs the steps at the places `chosen`, and compares all memory.
    pub fn play(&self, model: &Model, chosen: &[usize]) -> Result<Tally, String> {
        let steps: Vec<_> = chosen
            .iter()
            .filter_map(|&index| self.steps.get(index))
            .collect();
        // The shared objects too are dropped on a spawned thread, which has the smaller stack.
        let outcome = thread::scope(|scope| {
            let play = scope.spawn(|| self.play_threads(model, &steps));
            contain(|| play.join().unwrap_or_else(|panic| resume_unwind(panic)))
        });
        // A driver that has failed may never call back.
        let outcome =
            outcome.and_then(|tally| warnings::await_delivery(&model.queue).map(|()| tally));
        match (outcome, warnings::take()) {
            (Ok(tally), None) => Ok(tally),
            (Ok(_), Some(warning)) => Err(warning),
            (Err(Stop::Failed(why) | Stop::Skipped(why)), None) => Err(why),
            (Err(Stop::Failed(why) | Stop::Skipped(why)), Some(warning)) => {
                Err(format!("{why}; {warning}"))
            }
        }
    }

    fn play_threads(&self, model: &Model, steps: &[&Step]) -> Outcome<Tally> {
        let shared = &Shared {
            context: model.queue.context(),
            program: &model.program,
            queues: Default::default(),
            memory: SharedMemory::new(self.layout.threads),
            pool: OnceLock::new(),
            turn: RwLock::new(()),
        };
        let first_stop = &OnceLock::new();
        let mut total = Tally::default();
        thread::scope(|scope| {
            let spawn = |thread| {
                let own = steps
                    .iter()
                    .copied()
                    .filter(move |step| step.thread == thread);
                let play = move || play_thread(Worker::new(shared, thread), own, first_stop);
                scope.spawn(move || contain(play).map_err(|stop| first_stop.set(stop)))
            };
            let threads: Vec<_> = (0..self.layout.threads).map(spawn).collect();
            for thread in threads {
                if let Ok(Ok(tally)) = thread.join() {
                    total.add(tally);
                }
            }
        });
        if let Some(stop) = first_stop.get() {
            return Err(stop.clone());
        }
        shared.memory.compare(&model.queue).map(|()| total)
    }
}

impl Step {
    fn draw(thread: usize, draws: &mut [Draw<'_>], areas: &[&'static Area]) -> Self {
        let draw = &mut draws[thread];
        draw.next_queue();
        loop {
            // Plain transfers come between the commands of every area, to show a wrong order.
            let is_plain = areas.is_empty() || draw.one_in(6);
            let area = if is_plain {
                areas::PLAIN
            } else {
                draw.pick(areas)
            };
            let attempt = area.pick_command(draw);
            if let Some(command) = (0..8).find_map(|_| attempt(draw)) {
                return Self {
                    thread,
                    area,
                    queue: draw.queue,
                    command,
                };
            }
        }
    }
}

fn play_thread<'a>(
    mut worker: Worker<'_>,
    steps: impl Iterator<Item = &'a Step>,
    first_stop: &OnceLock<Stop>,
) -> Outcome<Tally> {
    let mut tally = Tally::default();
    for step in steps.take_while(|_| first_stop.get().is_none()) {
        let count = tally.0.entry(step.area.name).or_default();
        let (turn, is_alone) = (&worker.shared.turn, step.command.runs_alone());
        let _turn = (
            is_alone.then(|| turn.write()),
            (!is_alone).then(|| turn.read()),
        );
        match worker
            .queue(step.queue)
            .and_then(|queue| step.command.run(&mut worker, &queue))
        {
            Ok(()) => count.ran += 1,
            Err(Stop::Skipped(reason)) => {
                count.skipped += 1;
                count.reason.get_or_insert(reason);
            }
            Err(Stop::Failed(why)) => return Err(Stop::Failed(format!("{why}, at {step}"))),
        }
    }
    // The worker drops its objects during this turn too.
    let _turn = worker.shared.turn.read();
    let mut worker = worker;
    worker.check_postponed(0)?;
    let queue = worker.queue(QueueKind::First)?;
    worker.memory.finish(&queue).map(|()| tally)
}

fn contain<T>(work: impl FnOnce() -> Outcome<T>) -> Outcome<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text
            .or(panic.downcast_ref::<&str>().copied())
            .unwrap_or_default();
        Err(Stop::Failed(format!("a panic: {text}")))
    })
}
