//! Blocking transfers and copies.

use dyncl::Queue;

use super::Area;
use crate::command::{Command, Drawn, Form, Outcome, drawn, submit};
use crate::draw::Draw;
use crate::host::{Noise, bytes};
use crate::memory::element::with_element;
use crate::memory::view::{Allocation, Part, Use};
use crate::worker::Worker;

pub const AREA: Area = Area {
    name: "buffers",
    about: "reads, writes and copies",
    adds: &[],
    commands: &[
        (6, write),
        (6, read),
        (8, copy),
        (2, copy_within),
        (2, compare),
        (1, clone),
    ],
};

#[derive(Debug)]
struct Write {
    to: Part,
    data: Noise,
}

pub fn write(draw: &mut Draw<'_>) -> Drawn {
    drawn(Write {
        to: draw.part(Use::Write)?,
        data: draw.noise(),
    })
}

impl Command for Write {
    fn run(&self, worker: &mut Worker<'_>, queue: &Queue) -> Outcome {
        let Self { to, data } = self;
        with_element!(to.element, |T| {
            let data = data.elements::<T>(to.len());
            queue.write(
                worker
                    .memory
                    .buffer(queue, to.view)?
                    .slice_mut(to.range())?,
                &data,
            )?;
            worker.memory.expected.write(to, bytes(&data));
        });
        Ok(())
    }
}

#[derive(Debug)]
struct Read {
    from: Part,
}

pub fn read(draw: &mut Draw<'_>) -> Drawn {
    drawn(Read {
        from: draw.part(Use::Read)?,
    })
}

impl Command for Read {
    fn run(&self, worker: &mut Worker<'_>, queue: &Queue) -> Outcome {
        let Self { from } = self;
        with_element!(from.element, |T| {
            let mut found = Noise(0).elements::<T>(from.len());
            queue.read(
                worker
                    .memory
                    .buffer(queue, from.view)?
                    .slice(from.range())?,
                &mut found,
            )?;
            worker.memory.expected.check(from, bytes(&found))
        })
    }
}

#[derive(Debug)]
pub struct Copy {
    pub from: Part,
    pub to: Part,
    pub form: Form,
}

pub fn copy(draw: &mut Draw<'_>) -> Drawn {
    let (from, to) = (draw.view(Use::Read)?, draw.view(Use::Write)?);
    let (from, to) = draw.parts_of(from, to).filter(|_| from != to)?;
    drawn(Copy {
        from,
        to,
        form: draw.form(),
    })
}

impl Command for Copy {
    fn run(&self, worker: &mut Worker<'_>, queue: &Queue) -> Outcome {
        let Self { from, to, form } = self;
        with_element!(to.element, |T| {
            let [source, mut target] = worker.memory.buffers::<T>(queue, [from.view, to.view])?;
            let (source, target) = (source.slice(from.range())?, target.slice_mut(to.range())?);
            submit!(worker, queue, *form, copy(source, target))?;
        });
        worker.memory.expected.copy(from, to);
        Ok(())
    }
}

#[derive(Debug)]
struct CopyWithin {
    form: Form,
    from: Part,
    to: Part,
}

pub fn copy_within(draw: &mut Draw<'_>) -> Drawn {
    let view = draw.view(Use::Write)?;
    let (from, to) = draw.parts_of(view, view)?;
    drawn(CopyWithin {
        from,
        to,
        form: draw.form(),
    })
}

impl Command for CopyWithin {
    fn run(&self, worker: &mut Worker<'_>, queue: &Queue) -> Outcome {
        let Self { from, to, form } = self;
        with_element!(to.element, |T| {
            let mut buffer = worker.memory.buffer::<T>(queue, to.view)?;
            submit!(
                worker,
                queue,
                *form,
                copy_within(&mut buffer, from.range(), to.range().start)
            )?;
        });
        worker.memory.expected.copy(from, to);
        Ok(())
    }
}

#[derive(Debug)]
struct Compare {
    whole: Allocation,
}

pub fn compare(draw: &mut Draw<'_>) -> Drawn {
    drawn(Compare {
        whole: draw.view(Use::Read)?.of,
    })
}

impl Command for Compare {
    fn run(&self, worker: &mut Worker<'_>, queue: &Queue) -> Outcome {
        worker.memory.compare_buffer(queue, self.whole)
    }
}

/// The original is dropped while the copy from it is in flight.
#[derive(Debug)]
struct ReplaceByClone {
    buffer: Allocation,
}

fn clone(draw: &mut Draw<'_>) -> Drawn {
    drawn(ReplaceByClone {
        buffer: draw.private_buffer()?,
    })
}

impl Command for ReplaceByClone {
    fn run(&self, worker: &mut Worker<'_>, queue: &Queue) -> Outcome {
        let clone = worker
            .memory
            .buffer(queue, self.buffer.whole())?
            .try_clone(queue)?;
        let contents = worker.memory.expected.whole(self.buffer.name).to_vec();
        worker.memory.replace_buffer(self.buffer, clone, contents);
        Ok(())
    }
}
