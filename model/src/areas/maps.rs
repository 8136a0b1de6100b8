//! Maps of buffers, with every alignment of element.

use dyncl::{Queue, bytemuck};

use super::Area;
use crate::command::{Command, Drawn, Outcome, drawn, ensure};
use crate::draw::{Draw, Ingredient};
use crate::host::{Noise, bytes};
use crate::memory::element::with_element;
use crate::memory::view::{Part, Use};
use crate::worker::Worker;

pub const AREA: Area = Area {
    name: "maps",
    about: "maps of buffers and sub-buffers",
    adds: &[Ingredient::SubBuffers],
    commands: &[(2, map), (3, map_mut), (1, map_twice)],
};

#[derive(Debug)]
struct Map {
    from: Part,
}

pub fn map(draw: &mut Draw<'_>) -> Drawn {
    drawn(Map {
        from: draw.part(Use::MapRead)?,
    })
}

impl Command for Map {
    fn run(&self, worker: &mut Worker<'_>, queue: &Queue) -> Outcome {
        let Self { from } = self;
        with_element!(from.element, |T| {
            let buffer = worker.memory.buffer::<T>(queue, from.view)?;
            let guard = queue.map(buffer.slice(from.range())?)?;
            ensure(
                guard.as_ptr().is_aligned(),
                "a map is not aligned for its elements",
            )?;
            worker.memory.expected.check(from, bytes(&guard))
        })
    }
}

/// Writes only the first half, so that the rest must survive.
#[derive(Debug)]
struct MapMut {
    to: Part,
    data: Noise,
}

pub fn map_mut(draw: &mut Draw<'_>) -> Drawn {
    drawn(MapMut {
        to: draw.part(Use::MapWrite)?,
        data: draw.noise(),
    })
}

impl Command for MapMut {
    fn run(&self, worker: &mut Worker<'_>, queue: &Queue) -> Outcome {
        let Self { to, data } = self;
        with_element!(to.element, |T| {
            let mut buffer = worker.memory.buffer::<T>(queue, to.view)?;
            let mut guard = queue.map_mut(buffer.slice_mut(to.range())?)?;
            ensure(
                guard.as_ptr().is_aligned(),
                "a map is not aligned for its elements",
            )?;
            worker.memory.expected.check(to, bytes(&guard))?;
            let mapped: &mut [u8] = bytemuck::cast_slice_mut(&mut guard);
            let half = mapped.len().div_ceil(2);
            mapped[..half].copy_from_slice(&data.bytes(half));
            worker.memory.expected.write(to, mapped);
            Ok(guard.unmap()?)
        })
    }
}

/// Two guards at once, of which the second outlives the first.
#[derive(Debug)]
struct MapTwice {
    first: Part,
    second: Part,
}

fn map_twice(draw: &mut Draw<'_>) -> Drawn {
    let view = draw.view(Use::MapRead)?;
    let len = draw.len(view.size);
    let first = draw.part_of(view, 1, len)?;
    let second = if draw.one_in(4) {
        first.clone()
    } else {
        draw.part_of(view, 1, len)?
    };
    drawn(MapTwice { first, second })
}

impl Command for MapTwice {
    fn run(&self, worker: &mut Worker<'_>, queue: &Queue) -> Outcome {
        let Self { first, second } = self;
        let buffer = worker.memory.buffer::<u8>(queue, first.view)?;
        let older = queue.map(buffer.slice(first.range())?)?;
        let newer = queue.map(buffer.slice(second.range())?)?;
        worker.memory.expected.check(first, &older)?;
        older.unmap()?;
        worker.memory.expected.check(second, &newer)
    }
}
