//! Commands that fail. That makes every queue of the context suspect, so the other commands of the round
//! then take the paths of recovery, and must stay exact.

use dyncl::{ErrorKind, Queue, UserEvent};

use super::Area;
use crate::command::{Command, Drawn, Outcome, Stop, drawn};
use crate::draw::{Draw, Ingredient};
use crate::host::Noise;
use crate::memory::view::{Part, Use};
use crate::queues::QueueKind;
use crate::warnings;
use crate::worker::Worker;

pub const AREA: Area = Area {
    name: "failures",
    about: "commands behind a user event that fails, and the work around them",
    adds: &[Ingredient::Queue(QueueKind::Staged)],
    commands: &[(1, fail), (3, super::owned::read), (3, super::owned::write)],
};

/// Writes a part on a new queue, and has a later command of that queue fail. The part must then be
/// there for every other queue.
#[derive(Debug)]
struct Fail {
    part: Part,
    data: Noise,
    queue: QueueKind,
    /// Whether the app sees the failure in the command's event, before the queue is dropped.
    is_awaited: bool,
}

fn fail(draw: &mut Draw<'_>) -> Drawn {
    // The failure is reported to whoever uses the allocation next, which must not be another thread.
    let view = draw.view(Use::MapWrite)?;
    let len = draw.number(1..=view.size);
    drawn(Fail {
        part: draw.part_of(view, 1, len)?,
        data: draw.noise(),
        queue: draw.pick(&[QueueKind::First, QueueKind::Staged]),
        is_awaited: draw.rng.bool(),
    })
}

impl Command for Fail {
    fn runs_alone(&self) -> bool {
        true
    }

    fn run(&self, worker: &mut Worker<'_>, queue: &Queue) -> Outcome {
        if queue.device().platform().name()? == "Oclgrind" {
            return Err(Stop::Skipped(
                "the simulator reports a failed command as a misuse".into(),
            ));
        }
        warnings::expect_driver_messages();
        let (part, data) = (&self.part, self.data.bytes(self.part.len()));
        let mut buffer = worker.memory.buffer::<u8>(queue, part.view)?;
        let doomed = self.queue.build(queue.context())?;
        let mut copy = doomed.zeros::<u8>(part.len())?;
        doomed.write(buffer.slice_mut(part.range())?, &data)?;
        worker.memory.expected.write(part, &data);
        // SAFETY: no other command of the round runs now, so nothing is dropped while the copy waits.
        // The write has ended, and with it all that the copy must follow.
        let copied = unsafe {
            let gate = UserEvent::new(queue.context())?;
            let copied =
                (doomed.enqueue().after([&gate])).copy(buffer.slice(part.range())?, &mut copy)?;
            gate.fail()?;
            copied
        };
        // Whether these fail too is up to the driver, but the one that succeeds has done its work.
        if self.is_awaited {
            may_fail(copied.wait())?;
        }
        let read = doomed
            .enqueue()
            .read(buffer.slice(part.range())?, vec![0; part.len()]);
        if let Some(found) = may_fail(read.and_then(|read| read.wait()).map_err(Into::into))? {
            worker.memory.expected.check(part, &found)?;
        }
        drop(doomed);
        let found = queue.download(buffer.slice(part.range())?)?;
        worker.memory.expected.check(part, &found)
    }
}

fn may_fail<T>(result: dyncl::Result<T>) -> Outcome<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::CommandFailed => Ok(None),
        result => Ok(Some(result?)),
    }
}
