//! Transfers that own their host memory, and stay in flight while other commands come.

use dyncl::{HostMemory, Pending, Pod, Queue};

use super::Area;
use crate::command::{Command, Drawn, Form, Outcome, drawn};
use crate::draw::Draw;
use crate::host::{Located, Noise, bytes, compare};
use crate::memory::picture::{Region, with_format};
use crate::memory::view::{Part, Use};
use crate::worker::Worker;

pub const AREA: Area = Area {
    name: "owned",
    about: "transfers in flight that own ordinary or pinned memory",
    adds: &[],
    commands: &[(4, write), (4, read), (1, write_image), (1, read_image)],
};

/// What becomes of the `Pending`, some commands later or at once.
#[derive(Clone, Copy, Debug)]
enum Ending {
    Wait,
    Await,
    Drop,
}

#[derive(Clone, Copy, Debug)]
struct Manner {
    form: Form,
    ending: Ending,
}

impl Manner {
    fn draw(draw: &mut Draw<'_>) -> Self {
        let ending = draw.pick(&[Ending::Wait, Ending::Wait, Ending::Await, Ending::Drop]);
        Self {
            form: draw.pick(&[Form::Event, Form::After]),
            ending,
        }
    }

    /// After a read or a write alike, the host's memory must be what `place` holds now.
    fn end<T: Pod, M: HostMemory<T> + std::ops::Deref<Target = [T]>>(
        self,
        worker: &mut Worker<'_>,
        pending: Pending<M>,
        place: impl Located + std::fmt::Debug + 'static,
    ) -> Outcome {
        worker.keep(pending.event().clone());
        if let Ending::Drop = self.ending {
            return Ok(());
        }
        let expected = worker.memory.expected.read(&place);
        worker.postpone(move || {
            let memory = match self.ending {
                Ending::Await => pollster::block_on(pending.into_future())?,
                _ => pending.wait()?,
            };
            compare(
                &("an earlier owned transfer of", place),
                bytes(&memory),
                &expected,
            )
        })
    }
}

fn bytes_of_buffer(draw: &mut Draw<'_>, purpose: Use) -> Option<Part> {
    let view = draw.view(purpose)?;
    let len = draw.len(view.size);
    draw.part_of(view, 1, len)
}

#[derive(Debug)]
struct OwnedWrite {
    to: Part,
    data: Noise,
    pinned: bool,
    manner: Manner,
}

pub fn write(draw: &mut Draw<'_>) -> Drawn {
    let to = bytes_of_buffer(draw, Use::Write)?;
    drawn(OwnedWrite {
        to,
        data: draw.noise(),
        pinned: draw.one_in(16),
        manner: Manner::draw(draw),
    })
}

impl Command for OwnedWrite {
    fn run(&self, worker: &mut Worker<'_>, queue: &Queue) -> Outcome {
        let Self {
            to,
            data,
            pinned,
            manner,
        } = self;
        let (mut buffer, data) = (
            worker.memory.buffer::<u8>(queue, to.view)?,
            data.bytes(to.len()),
        );
        let (enqueue, target) = (
            worker.enqueue(queue, manner.form),
            buffer.slice_mut(to.range())?,
        );
        worker.memory.expected.write(to, &data);
        if *pinned {
            let mut memory = queue.pinned(data.len())?;
            memory.copy_from_slice(&data);
            manner.end(worker, enqueue.write(target, memory)?, to.clone())
        } else {
            manner.end(worker, enqueue.write(target, data)?, to.clone())
        }
    }
}

#[derive(Debug)]
struct OwnedRead {
    from: Part,
    pinned: bool,
    manner: Manner,
}

pub fn read(draw: &mut Draw<'_>) -> Drawn {
    let from = bytes_of_buffer(draw, Use::Read)?;
    drawn(OwnedRead {
        from,
        pinned: draw.one_in(16),
        manner: Manner::draw(draw),
    })
}

impl Command for OwnedRead {
    fn run(&self, worker: &mut Worker<'_>, queue: &Queue) -> Outcome {
        let Self {
            from,
            pinned,
            manner,
        } = self;
        let buffer = worker.memory.buffer::<u8>(queue, from.view)?;
        let (enqueue, source) = (
            worker.enqueue(queue, manner.form),
            buffer.slice(from.range())?,
        );
        if *pinned {
            manner.end(
                worker,
                enqueue.read(source, queue.pinned(from.len())?)?,
                from.clone(),
            )
        } else {
            manner.end(
                worker,
                enqueue.read(source, Noise(0).bytes(from.len()))?,
                from.clone(),
            )
        }
    }
}

#[derive(Debug)]
struct OwnedWriteImage {
    to: Region,
    data: Noise,
    manner: Manner,
}

pub fn write_image(draw: &mut Draw<'_>) -> Drawn {
    drawn(OwnedWriteImage {
        to: draw.region(Use::Write)?,
        data: draw.noise(),
        manner: Manner::draw(draw),
    })
}

impl Command for OwnedWriteImage {
    fn run(&self, worker: &mut Worker<'_>, queue: &Queue) -> Outcome {
        let Self { to, data, manner } = *self;
        with_format!(to.picture.format, |F| {
            let (image, pixels) = (
                worker.memory.image::<F>(queue, to.picture)?,
                data.elements(to.len()),
            );
            worker.memory.expected.write(&to, bytes(&pixels));
            let enqueue = worker.enqueue(queue, manner.form);
            let pending = enqueue.write_image(image.get_mut().part_mut(to)?, pixels)?;
            manner.end(worker, pending, to)
        })
    }
}

#[derive(Debug)]
struct OwnedReadImage {
    from: Region,
    manner: Manner,
}

pub fn read_image(draw: &mut Draw<'_>) -> Drawn {
    drawn(OwnedReadImage {
        from: draw.region(Use::Read)?,
        manner: Manner::draw(draw),
    })
}

impl Command for OwnedReadImage {
    fn run(&self, worker: &mut Worker<'_>, queue: &Queue) -> Outcome {
        let Self { from, manner } = *self;
        with_format!(from.picture.format, |F| {
            let image = worker.memory.image::<F>(queue, from.picture)?;
            let (enqueue, pixels) = (
                worker.enqueue(queue, manner.form),
                Noise(0).elements(from.len()),
            );
            let pending = enqueue.read_image(image.get().part(from)?, pixels)?;
            manner.end(worker, pending, from)
        })
    }
}
