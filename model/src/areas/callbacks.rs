//! Completion callbacks and futures.

use std::sync::mpsc;

use dyncl::Queue;

use super::Area;
use crate::command::{Command, Drawn, Form, Outcome, Stop, drawn};
use crate::draw::Draw;
use crate::host::{Noise, compare};
use crate::memory::view::{Part, Use};
use crate::worker::Worker;

pub const AREA: Area = Area {
    name: "callbacks",
    about: "completion callbacks and futures",
    adds: &[],
    commands: &[(4, read_then_call), (1, await_marker)],
};

/// The callback owns the transfer and a clone of its queue, and hands the bytes over.
#[derive(Debug)]
struct ReadThenCall {
    from: Part,
}

fn read_then_call(draw: &mut Draw<'_>) -> Drawn {
    let view = draw.view(Use::Read)?;
    let len = draw.len(view.size);
    drawn(ReadThenCall {
        from: draw.part_of(view, 1, len)?,
    })
}

impl Command for ReadThenCall {
    fn run(&self, worker: &mut Worker<'_>, queue: &Queue) -> Outcome {
        let from = self.from.clone();
        let buffer = worker.memory.buffer::<u8>(queue, from.view)?;
        let pending = queue
            .enqueue()
            .read(buffer.slice(from.range())?, Noise(0).bytes(from.len()))?;
        let (event, queue, (sender, receiver)) =
            (pending.event().clone(), queue.clone(), mpsc::channel());
        event.on_complete(move |result| {
            let found = result.and_then(|()| Ok(pending.wait()?));
            drop(queue);
            // Nobody listens if the round has failed meanwhile.
            sender.send(found).ok();
        })?;
        let expected = worker.memory.expected.read(&from);
        worker.postpone(move || {
            let lost = |_| Stop::Failed("a callback was dropped without being called".into());
            compare(
                &("a callback's read of", from),
                &receiver.recv().map_err(lost)??,
                &expected,
            )
        })
    }
}

#[derive(Debug)]
struct AwaitMarker {
    form: Form,
}

fn await_marker(draw: &mut Draw<'_>) -> Drawn {
    drawn(AwaitMarker {
        form: draw.pick(&[Form::Event, Form::After]),
    })
}

impl Command for AwaitMarker {
    fn run(&self, worker: &mut Worker<'_>, queue: &Queue) -> Outcome {
        let marker = worker.enqueue(queue, self.form).marker()?;
        worker.postpone(move || Ok(pollster::block_on(marker.into_future())?))
    }
}
