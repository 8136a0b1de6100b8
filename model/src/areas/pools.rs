//! Buffers from a pool that all threads share. They take the place of others, so that every
//! command meets them, and go back with work in flight.

use dyncl::{BufferPool, Queue};

use super::Area;
use crate::command::{Command, Drawn, Outcome, drawn};
use crate::draw::{Draw, Ingredient};
use crate::host::{Noise, Value};
use crate::memory::element::with_element;
use crate::memory::view::Allocation;
use crate::queues::QueueKind;
use crate::worker::Worker;

pub const AREA: Area = Area {
    name: "pools",
    about: "buffers that reuse the memory of dropped ones",
    adds: &[Ingredient::SubBuffers],
    commands: &[(12, replace), (1, trim)],
};

fn pool<'a>(worker: &mut Worker<'a>) -> Outcome<&'a BufferPool> {
    let queue = worker.queue(QueueKind::Second)?;
    let pool = worker
        .shared
        .pool
        .get_or_init(|| Ok(BufferPool::new(&queue, 1 << 17)?));
    pool.as_ref().map_err(Clone::clone)
}

#[derive(Clone, Copy, Debug)]
enum Contents {
    Uploaded(Noise),
    Filled(Value),
}

/// The old buffer is dropped with a read in flight, which must not see the new contents.
#[derive(Debug)]
struct ReplaceFromPool {
    buffer: Allocation,
    element: usize,
    contents: Contents,
}

fn replace(draw: &mut Draw<'_>) -> Drawn {
    let buffer = draw.private_buffer()?;
    let contents = match draw.rng.u8(..3) {
        0 => Contents::Uploaded(draw.noise()),
        1 => Contents::Filled(Value::Zero),
        _ => Contents::Filled(draw.value()),
    };
    drawn(ReplaceFromPool {
        buffer,
        element: draw.element(&[buffer.size]),
        contents,
    })
}

impl Command for ReplaceFromPool {
    fn run(&self, worker: &mut Worker<'_>, queue: &Queue) -> Outcome {
        let Self {
            buffer,
            element,
            contents,
        } = *self;
        let (pool, len) = (pool(worker)?, buffer.size / element);
        let old = worker.memory.buffer::<u8>(queue, buffer.whole())?;
        let witness = queue.enqueue().read(&*old, vec![0; buffer.size])?;
        let expected = worker.memory.expected.whole(buffer.name).to_vec();
        drop(old);
        worker.memory.drop_buffer(buffer);
        let (new, bytes) = with_element!(element, |T| match contents {
            Contents::Uploaded(data) => {
                (
                    pool.upload::<T>(&data.elements(len))?.cast()?,
                    data.bytes(buffer.size),
                )
            }
            Contents::Filled(Value::Zero) => (pool.zeros::<T>(len)?.cast()?, vec![0; buffer.size]),
            Contents::Filled(value) => {
                (
                    pool.filled::<T>(len, value.get())?.cast()?,
                    value.repeated::<T>(len),
                )
            }
        });
        worker.memory.replace_buffer(buffer, new, bytes);
        worker.postpone(move || {
            crate::host::compare(&("dropped", buffer), &witness.wait()?, &expected)
        })
    }
}

#[derive(Debug)]
struct TrimPool {
    bytes: usize,
}

fn trim(draw: &mut Draw<'_>) -> Drawn {
    drawn(TrimPool {
        bytes: draw.number(0..=1 << 14),
    })
}

impl Command for TrimPool {
    fn run(&self, worker: &mut Worker<'_>, _: &Queue) -> Outcome {
        pool(worker)?.trim(self.bytes);
        Ok(())
    }
}
