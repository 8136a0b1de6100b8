//! Fills, and buffers that begin filled.

use dyncl::Queue;

use super::Area;
use crate::command::{Command, Drawn, Form, Outcome, drawn, submit};
use crate::draw::Draw;
use crate::host::Value;
use crate::memory::element::with_element;
use crate::memory::view::{Allocation, Part, Use};
use crate::worker::Worker;

pub const AREA: Area = Area {
    name: "fills",
    about: "fills with elements of any size, and zeroed buffers",
    adds: &[],
    commands: &[(10, fill), (1, replace)],
};

#[derive(Debug)]
struct Fill {
    to: Part,
    value: Value,
    form: Form,
}

pub fn fill(draw: &mut Draw<'_>) -> Drawn {
    drawn(Fill {
        to: draw.part(Use::Write)?,
        value: draw.value(),
        form: draw.form(),
    })
}

impl Command for Fill {
    fn run(&self, worker: &mut Worker<'_>, queue: &Queue) -> Outcome {
        let Self { to, value, form } = self;
        with_element!(to.element, |T| {
            let mut buffer = worker.memory.buffer::<T>(queue, to.view)?;
            submit!(
                worker,
                queue,
                *form,
                fill(buffer.slice_mut(to.range())?, value.get())
            )?;
            worker
                .memory
                .expected
                .write(to, &value.repeated::<T>(to.len()));
        });
        Ok(())
    }
}

#[derive(Debug)]
struct ReplaceByFilled {
    buffer: Allocation,
    element: usize,
    value: Value,
}

fn replace(draw: &mut Draw<'_>) -> Drawn {
    let buffer = draw.private_buffer()?;
    let value = if draw.rng.bool() {
        Value::Zero
    } else {
        draw.value()
    };
    drawn(ReplaceByFilled {
        buffer,
        element: draw.element(&[buffer.size]),
        value,
    })
}

impl Command for ReplaceByFilled {
    fn run(&self, worker: &mut Worker<'_>, queue: &Queue) -> Outcome {
        let Self {
            buffer,
            element,
            value,
        } = *self;
        let len = buffer.size / element;
        // The driver may then reuse its memory, whose contents must not show.
        worker.memory.drop_buffer(buffer);
        with_element!(element, |T| {
            let new = match value {
                Value::Zero => queue.zeros::<T>(len)?,
                _ => queue.filled::<T>(len, value.get())?,
            };
            worker
                .memory
                .replace_buffer(buffer, new.cast()?, value.repeated::<T>(len));
        });
        Ok(())
    }
}
