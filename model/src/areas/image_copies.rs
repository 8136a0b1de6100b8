//! Copies between images of any two kinds, within one, and to and from buffers.

use dyncl::Queue;

use super::Area;
use crate::command::{Command, Drawn, Form, Outcome, drawn, submit};
use crate::draw::{Draw, Ingredient};
use crate::memory::picture::{Kind, Region, with_format};
use crate::memory::view::{Part, Use};
use crate::worker::Worker;

pub const AREA: Area = Area {
    name: "image-copies",
    about: "copies between images, and to and from buffers",
    adds: &[Ingredient::SubBuffers],
    commands: &[
        (2, copy),
        (1, copy_within),
        (2, from_buffer),
        (2, to_buffer),
    ],
};

#[derive(Debug)]
struct CopyImage {
    from: Region,
    to: Region,
    form: Form,
}

pub fn copy(draw: &mut Draw<'_>) -> Drawn {
    let one = draw.picture(Use::Write, |_| true)?;
    let is_source = draw.rng.bool();
    let other = draw.picture(if is_source { Use::Write } else { Use::Read }, |other| {
        other.format == one.format && other.name() != one.name()
    })?;
    let (from, to) = if is_source {
        (one, other)
    } else {
        (other, one)
    };
    let mut room = [0, 1, 2].map(|axis| from.size[axis].min(to.size[axis]));
    // The layers of a 1D array are not the rows of another kind of image.
    if (from.kind == Kind::Image1dArray) != (to.kind == Kind::Image1dArray) {
        room[1] = 1;
    }
    let extent = draw.extent(room);
    let (from, to) = (draw.region_of(from, extent), draw.region_of(to, extent));
    drawn(CopyImage {
        from,
        to,
        form: draw.form(),
    })
}

impl Command for CopyImage {
    fn run(&self, worker: &mut Worker<'_>, queue: &Queue) -> Outcome {
        let Self { from, to, form } = *self;
        with_format!(to.picture.format, |F| {
            let source = worker.memory.image::<F>(queue, from.picture)?;
            let target = worker.memory.image::<F>(queue, to.picture)?;
            let (source, mut target) = (source.get(), target.get_mut());
            submit!(
                worker,
                queue,
                form,
                copy_image(source.part(from)?, target.part_mut(to)?)
            )?;
        });
        worker.memory.expected.copy(&from, &to);
        Ok(())
    }
}

#[derive(Debug)]
struct CopyImageWithin {
    from: Region,
    to: [usize; 3],
    form: Form,
}

pub fn copy_within(draw: &mut Draw<'_>) -> Drawn {
    let from = draw.region(Use::Write)?;
    let to = draw.region_of(from.picture, from.extent).origin;
    (0..3).find(|&axis| from.origin[axis].abs_diff(to[axis]) >= from.extent[axis])?;
    drawn(CopyImageWithin {
        from,
        to,
        form: draw.form(),
    })
}

impl Command for CopyImageWithin {
    fn run(&self, worker: &mut Worker<'_>, queue: &Queue) -> Outcome {
        let Self { from, to, form } = *self;
        with_format!(from.picture.format, |F| {
            let image = worker.memory.image::<F>(queue, from.picture)?;
            match form {
                Form::Plain => image.get_mut().copy_within(queue, from, to)?,
                _ => worker.keep(image.get_mut().enqueue_copy_within(
                    worker.enqueue(queue, form),
                    from,
                    to,
                )?),
            }
        });
        worker
            .memory
            .expected
            .copy(&from, &Region { origin: to, ..from });
        Ok(())
    }
}

fn region_and_part(draw: &mut Draw<'_>, image: Use, buffer: Use) -> Option<(Region, Part)> {
    let region = draw.region(image)?;
    let view = draw
        .view(buffer)
        .filter(|view| view.of.name != region.picture.name())?;
    Some((
        region,
        draw.part_of(view, region.picture.format.size(), region.len())?,
    ))
}

#[derive(Debug)]
struct CopyBufferToImage {
    from: Part,
    to: Region,
    form: Form,
}

pub fn from_buffer(draw: &mut Draw<'_>) -> Drawn {
    let (to, from) = region_and_part(draw, Use::Write, Use::Read)?;
    drawn(CopyBufferToImage {
        from,
        to,
        form: draw.form(),
    })
}

impl Command for CopyBufferToImage {
    fn run(&self, worker: &mut Worker<'_>, queue: &Queue) -> Outcome {
        let Self { from, to, form } = self;
        with_format!(to.picture.format, |F| {
            let image = worker.memory.image::<F>(queue, to.picture)?;
            let (buffer, mut image) = (worker.memory.buffer(queue, from.view)?, image.get_mut());
            let (source, target) = (buffer.slice(from.range())?, image.part_mut(*to)?);
            submit!(worker, queue, *form, copy_buffer_to_image(source, target))?;
        });
        worker.memory.expected.copy(from, to);
        Ok(())
    }
}

#[derive(Debug)]
struct CopyImageToBuffer {
    from: Region,
    to: Part,
    form: Form,
}

pub fn to_buffer(draw: &mut Draw<'_>) -> Drawn {
    let (from, to) = region_and_part(draw, Use::Read, Use::Write)?;
    drawn(CopyImageToBuffer {
        from,
        to,
        form: draw.form(),
    })
}

impl Command for CopyImageToBuffer {
    fn run(&self, worker: &mut Worker<'_>, queue: &Queue) -> Outcome {
        let Self { from, to, form } = self;
        with_format!(from.picture.format, |F| {
            let image = worker.memory.image::<F>(queue, from.picture)?;
            let (image, mut buffer) = (image.get(), worker.memory.buffer(queue, to.view)?);
            let (source, target) = (image.part(*from)?, buffer.slice_mut(to.range())?);
            submit!(worker, queue, *form, copy_image_to_buffer(source, target))?;
        });
        worker.memory.expected.copy(from, to);
        Ok(())
    }
}
