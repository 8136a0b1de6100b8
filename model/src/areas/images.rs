//! Transfers, fills and maps of every kind of image.

use dyncl::{Queue, bytemuck};

use super::Area;
use crate::command::{Command, Drawn, Form, Outcome, drawn, submit};
use crate::draw::Draw;
use crate::host::{Noise, Value, bytes};
use crate::memory::image::{Contents, create};
use crate::memory::picture::{Picture, Pixel, Region, with_format};
use crate::memory::view::Use;
use crate::worker::Worker;

pub const AREA: Area = Area {
    name: "images",
    about: "reads, writes, fills and maps of every kind of image",
    adds: &[],
    commands: &[
        (6, write),
        (6, read),
        (6, fill),
        (2, map),
        (3, map_mut),
        (1, migrate),
        (1, replace),
    ],
};

#[derive(Debug)]
struct WriteImage {
    to: Region,
    data: Noise,
}

pub fn write(draw: &mut Draw<'_>) -> Drawn {
    drawn(WriteImage {
        to: draw.region(Use::Write)?,
        data: draw.noise(),
    })
}

impl Command for WriteImage {
    fn run(&self, worker: &mut Worker<'_>, queue: &Queue) -> Outcome {
        let Self { to, data } = *self;
        with_format!(to.picture.format, |F| {
            let (image, pixels) = (
                worker.memory.image::<F>(queue, to.picture)?,
                data.elements(to.len()),
            );
            queue.write_image(image.get_mut().part_mut(to)?, &pixels)?;
            worker.memory.expected.write(&to, bytes(&pixels));
        });
        Ok(())
    }
}

#[derive(Debug)]
struct ReadImage {
    from: Region,
}

pub fn read(draw: &mut Draw<'_>) -> Drawn {
    drawn(ReadImage {
        from: draw.region(Use::Read)?,
    })
}

impl Command for ReadImage {
    fn run(&self, worker: &mut Worker<'_>, queue: &Queue) -> Outcome {
        let Self { from } = *self;
        with_format!(from.picture.format, |F| {
            let image = worker.memory.image::<F>(queue, from.picture)?;
            let mut found = Noise(0).elements(from.len());
            queue.read_image(image.get().part(from)?, &mut found)?;
            worker.memory.expected.check(&from, bytes(&found))
        })
    }
}

#[derive(Debug)]
struct FillImage {
    to: Region,
    value: Value,
    form: Form,
}

pub fn fill(draw: &mut Draw<'_>) -> Drawn {
    drawn(FillImage {
        to: draw.region(Use::Write)?,
        value: draw.value(),
        form: draw.form(),
    })
}

impl Command for FillImage {
    fn run(&self, worker: &mut Worker<'_>, queue: &Queue) -> Outcome {
        let Self { to, value, form } = *self;
        with_format!(to.picture.format, |F| {
            let image = worker.memory.image::<F>(queue, to.picture)?;
            submit!(
                worker,
                queue,
                form,
                fill_image(image.get_mut().part_mut(to)?, value.get())
            )?;
            worker
                .memory
                .expected
                .write(&to, &value.repeated::<Pixel<F>>(to.len()));
        });
        Ok(())
    }
}

#[derive(Debug)]
struct MapImage {
    from: Region,
}

pub fn map(draw: &mut Draw<'_>) -> Drawn {
    drawn(MapImage {
        from: draw.region(Use::MapRead)?,
    })
}

impl Command for MapImage {
    fn run(&self, worker: &mut Worker<'_>, queue: &Queue) -> Outcome {
        let Self { from } = *self;
        let mut found = Vec::new();
        with_format!(from.picture.format, |F| {
            let image = worker.memory.image::<F>(queue, from.picture)?;
            let image = image.get();
            let guard = queue.map_image(image.part(from)?)?;
            guard
                .rows()
                .for_each(|row| found.extend_from_slice(bytes(row)));
        });
        worker.memory.expected.check(&from, &found)
    }
}

/// Writes every other row, so that the rest must survive.
#[derive(Debug)]
struct MapImageMut {
    to: Region,
    data: Noise,
}

pub fn map_mut(draw: &mut Draw<'_>) -> Drawn {
    drawn(MapImageMut {
        to: draw.region(Use::MapWrite)?,
        data: draw.noise(),
    })
}

impl Command for MapImageMut {
    fn run(&self, worker: &mut Worker<'_>, queue: &Queue) -> Outcome {
        let Self { to, data } = *self;
        let (mut before, mut after) = (Vec::new(), Vec::new());
        let mut visit = |index: usize, row: &mut [u8]| {
            before.extend_from_slice(row);
            if index.is_multiple_of(2) {
                row.copy_from_slice(&Noise(data.0.wrapping_add(index as u16)).bytes(row.len()));
            }
            after.extend_from_slice(row);
        };
        with_format!(to.picture.format, |F| {
            let image = worker.memory.image::<F>(queue, to.picture)?;
            let mut image = image.get_mut();
            let mut guard = queue.map_image_mut(image.part_mut(to)?)?;
            for (index, row) in guard.rows_mut().enumerate() {
                visit(index, bytemuck::cast_slice_mut(row));
            }
            guard.unmap()?;
        });
        worker.memory.expected.check(&to, &before)?;
        worker.memory.expected.write(&to, &after);
        Ok(())
    }
}

#[derive(Debug)]
struct MigrateImage {
    picture: Picture,
    to_host: bool,
}

pub fn migrate(draw: &mut Draw<'_>) -> Drawn {
    drawn(MigrateImage {
        picture: draw.picture(Use::Write, |_| true)?,
        to_host: draw.rng.bool(),
    })
}

impl Command for MigrateImage {
    fn run(&self, worker: &mut Worker<'_>, queue: &Queue) -> Outcome {
        with_format!(self.picture.format, |F| {
            worker
                .memory
                .image::<F>(queue, self.picture)?
                .get_mut()
                .migrate(queue, self.to_host)?
        });
        Ok(())
    }
}

/// By a filled image, or else by a clone. The old one is dropped with its work in flight.
#[derive(Debug)]
struct ReplaceImage {
    picture: Picture,
    filled_with: Option<Value>,
}

fn replace(draw: &mut Draw<'_>) -> Drawn {
    let picture = draw.picture(Use::Write, |picture| !picture.is_over_buffer())?;
    drawn(ReplaceImage {
        picture,
        filled_with: draw.rng.bool().then(|| draw.value()),
    })
}

impl Command for ReplaceImage {
    fn run(&self, worker: &mut Worker<'_>, queue: &Queue) -> Outcome {
        let Self {
            picture,
            filled_with,
        } = *self;
        with_format!(picture.format, |F| {
            let image = worker.memory.image::<F>(queue, picture)?;
            let new = match filled_with {
                Some(value) => create(queue, picture, Contents::Filled(value.get()))?,
                None => image.get().duplicate(queue)?,
            };
            *image.get_mut() = new;
            if let Some(value) = filled_with {
                let contents = value.repeated::<Pixel<F>>(picture.whole().len());
                worker.memory.expected.set(picture.name(), contents);
            }
        });
        Ok(())
    }
}
