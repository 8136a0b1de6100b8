//! Transfers of borrowed memory in a scope: a read, a write that may overlap it, and another read.

use dyncl::Queue;

use super::Area;
use crate::command::{Command, Drawn, Outcome, drawn};
use crate::draw::Draw;
use crate::host::{Expected, Located, Noise, bytes};
use crate::memory::picture::{Region, with_format};
use crate::memory::view::{Part, Use};
use crate::worker::Worker;

pub const AREA: Area = Area {
    name: "scoped",
    about: "transfers in flight that borrow their memory",
    adds: &[],
    commands: &[(3, on_buffer), (1, on_image)],
};

fn check<P: Located + std::fmt::Debug>(
    expected: &mut Expected,
    (from, to): (&P, &P),
    [before, data, after]: [&[u8]; 3],
) -> Outcome {
    expected.check(from, before)?;
    expected.write(to, data);
    expected.check(from, after)
}

#[derive(Debug)]
struct ScopeOnBuffer {
    from: Part,
    to: Part,
    data: Noise,
}

pub fn on_buffer(draw: &mut Draw<'_>) -> Drawn {
    let view = draw.view(Use::Write)?;
    let len = draw.len(view.size);
    let (from, to) = (draw.part_of(view, 1, len)?, draw.part_of(view, 1, len)?);
    drawn(ScopeOnBuffer {
        from,
        to,
        data: draw.noise(),
    })
}

impl Command for ScopeOnBuffer {
    fn run(&self, worker: &mut Worker<'_>, queue: &Queue) -> Outcome {
        let Self { from, to, data } = self;
        let mut buffer = worker.memory.buffer::<u8>(queue, to.view)?;
        let [mut before, data, mut after] =
            [Noise(0), *data, Noise(0)].map(|noise| noise.bytes(to.len()));
        let written = queue.try_scope(|scope| -> Outcome<_> {
            scope.read(buffer.slice(from.range())?, &mut before)?;
            let written = scope.write(buffer.slice_mut(to.range())?, &data)?;
            scope.read(buffer.slice(from.range())?, &mut after)?;
            Ok(written)
        })?;
        worker.keep(written);
        check(
            &mut worker.memory.expected,
            (from, to),
            [&before, &data, &after],
        )
    }
}

#[derive(Debug)]
struct ScopeOnImage {
    from: Region,
    to: Region,
    data: Noise,
}

pub fn on_image(draw: &mut Draw<'_>) -> Drawn {
    let to = draw.region(Use::Write)?;
    drawn(ScopeOnImage {
        from: draw.region_of(to.picture, to.extent),
        to,
        data: draw.noise(),
    })
}

impl Command for ScopeOnImage {
    fn run(&self, worker: &mut Worker<'_>, queue: &Queue) -> Outcome {
        let Self { from, to, data } = *self;
        with_format!(to.picture.format, |F| {
            let image = worker.memory.image::<F>(queue, to.picture)?;
            let mut image = image.get_mut();
            let [mut before, data, mut after] =
                [Noise(0), data, Noise(0)].map(|noise| noise.elements(to.len()));
            queue.scope(|scope| {
                scope.read_image(image.part(from)?, &mut before)?;
                scope.write_image(image.part_mut(to)?, &data)?;
                scope.read_image(image.part(from)?, &mut after)
            })?;
            let transfers = [bytes(&before), bytes(&data), bytes(&after)];
            check(&mut worker.memory.expected, (&from, &to), transfers)
        })
    }
}
