//! Queues that are out of order, traced, or dropped with work in flight.

use dyncl::{Queue, Trace};

use super::{Area, DrawCommand, buffers, fills, maps, owned, rectangles, scoped};
use crate::command::{Command, Drawn, Form, Outcome, drawn};
use crate::draw::{Draw, Ingredient};
use crate::memory::view::{Part, Use};
use crate::queues::QueueKind::{First, OutOfOrder, Private, Second, Traced};
use crate::worker::Worker;

pub const AREA: Area = Area {
    name: "queues",
    about: "queues that are out of order, traced, or dropped with work in flight",
    adds: &[
        Ingredient::Queue(OutOfOrder),
        Ingredient::Queue(Traced),
        Ingredient::Queue(Private),
    ],
    commands: &[
        (12, |draw| draw.on(OutOfOrder, WORK)),
        (6, |draw| draw.on(Traced, WORK)),
        (6, |draw| draw.on(Private, WORK)),
        (1, |draw| draw.on(Private, &[|_| drawn(DropQueue)])),
        (1, fill_and_drop),
        (4, synchronise),
        (1, |draw| draw.on(Traced, &[|_| drawn(TakeTrace)])),
        (1, |draw| draw.on(First, &[take_turns])),
    ],
};

const WORK: &[DrawCommand] = &[
    buffers::write,
    buffers::read,
    buffers::copy,
    buffers::copy,
    fills::fill,
    fills::fill,
    maps::map,
    maps::map_mut,
    owned::read,
    owned::write,
    rectangles::copy,
    scoped::on_buffer,
];

fn some_bytes(draw: &mut Draw<'_>) -> Option<Part> {
    let view = draw.view(Use::Write)?;
    let len = draw.number(1..=view.size);
    draw.part_of(view, 1, len)
}

/// Ends the thread's own queue, with whatever is in flight there.
#[derive(Debug)]
struct DropQueue;

impl Command for DropQueue {
    fn run(&self, worker: &mut Worker<'_>, _: &Queue) -> Outcome {
        worker.private_queue = None;
        Ok(())
    }
}

/// Fills with 1, 2 and so on through a new queue, drops that, and reads at once.
#[derive(Debug)]
struct FillAndDropQueue {
    to: Part,
    fills: u8,
    flush: bool,
}

fn fill_and_drop(draw: &mut Draw<'_>) -> Drawn {
    drawn(FillAndDropQueue {
        to: some_bytes(draw)?,
        fills: draw.rng.u8(1..=8),
        flush: draw.rng.bool(),
    })
}

impl Command for FillAndDropQueue {
    fn run(&self, worker: &mut Worker<'_>, queue: &Queue) -> Outcome {
        let Self { to, fills, flush } = self;
        let mut buffer = worker.memory.buffer::<u8>(queue, to.view)?;
        let brief = Private.build(queue.context())?;
        (1..=*fills).try_for_each(|value| brief.fill(buffer.slice_mut(to.range())?, value))?;
        if *flush {
            brief.flush()?;
        }
        drop(brief);
        worker.memory.expected.write(to, &vec![*fills; to.len()]);
        let found = queue.download(buffer.slice(to.range())?)?;
        worker.memory.expected.check(to, &found)
    }
}

#[derive(Clone, Copy, Debug)]
enum Synchronise {
    Flush,
    Finish,
    Marker(Form),
    Barrier(Form),
}

fn synchronise(draw: &mut Draw<'_>) -> Drawn {
    use Synchronise::*;
    let form = draw.pick(&[Form::Event, Form::After]);
    drawn(draw.pick(&[Flush, Flush, Finish, Marker(form), Barrier(form)]))
}

impl Command for Synchronise {
    fn run(&self, worker: &mut Worker<'_>, queue: &Queue) -> Outcome {
        match *self {
            Self::Flush => queue.flush()?,
            Self::Finish => queue.finish()?,
            Self::Marker(form) => worker.keep(worker.enqueue(queue, form).marker()?),
            Self::Barrier(form) => worker.keep(worker.enqueue(queue, form).barrier()?),
        }
        Ok(())
    }
}

#[derive(Debug)]
struct TakeTrace;

impl Command for TakeTrace {
    fn run(&self, _: &mut Worker<'_>, queue: &Queue) -> Outcome {
        Ok(Trace::take([queue]).map(drop)?)
    }
}

/// Two queues fill in turn, so that each event waits for the one before. Seldom, the chain is long
/// enough to overflow the stack of a driver that frees it by recursion.
#[derive(Debug)]
struct TakeTurns {
    to: Part,
    turns: usize,
}

fn take_turns(draw: &mut Draw<'_>) -> Drawn {
    let turns = if draw.one_in(64) {
        10_000
    } else {
        draw.number(2..=8)
    };
    let (view, len) = (draw.view(Use::MapWrite)?, draw.number(1..=16));
    drawn(TakeTurns {
        to: draw.part_of(view, 1, len)?,
        turns,
    })
}

impl Command for TakeTurns {
    fn run(&self, worker: &mut Worker<'_>, queue: &Queue) -> Outcome {
        let Self { to, turns } = self;
        let other = worker.queue(Second)?;
        let mut buffer = worker.memory.buffer::<u8>(queue, to.view)?;
        for (turn, queue) in (1..=*turns).zip([queue, &other].into_iter().cycle()) {
            queue
                .enqueue()
                .fill(buffer.slice_mut(to.range())?, turn as u8)?;
        }
        worker
            .memory
            .expected
            .write(to, &vec![*turns as u8; to.len()]);
        Ok(())
    }
}
