//! Kernels that read and write buffers, sub-buffers, images and shared virtual memory.

use std::any::Any;
use std::collections::HashMap;

use dyncl::pixel::{Format, R, Rgba};
use dyncl::vector::{Int2, Int4};
use dyncl::{Image2d, Kernel, KernelArgs, Program, Queue};

use super::Area;
use crate::command::{Command, Drawn, Form, Outcome, Stop, drawn, optional, submit};
use crate::draw::{Draw, Ingredient};
use crate::host::{Expected, Located, bytes, elements};
use crate::memory::picture::{Kind, Picture, PixelFormat, Region};
use crate::memory::svm::{Elements, with_grain};
use crate::memory::view::{Part, Use};
use crate::worker::Worker;

pub const AREA: Area = Area {
    name: "launches",
    about: "kernels on buffers, sub-buffers and images",
    adds: &[Ingredient::SubBuffers],
    commands: &[(4, add), (4, blend), (1, move_pixels), (1, drop_kernels)],
};

const ITEMS: usize = 16;

/// The most elements in one launch, which keeps a simulator quick.
const MOST: usize = 64;

/// One thread's instances of the kernels.
pub type Kernels = HashMap<&'static str, Kernel>;

/// # Safety
///
/// As for [`Queue::launch`], with [`ITEMS`] work-items.
unsafe fn launch<Kinds>(
    worker: &mut Worker<'_>,
    queue: &Queue,
    (name, form): (&'static str, Form),
    args: impl KernelArgs<Kinds>,
) -> Outcome {
    let program = worker.shared.program.get_or_init(|| build(queue));
    let mut kernel = match worker.kernels.remove(name) {
        Some(kernel) => kernel,
        None => program.as_ref().map_err(Clone::clone)?.kernel(name)?,
    };
    // SAFETY: the caller's promise.
    let launched = unsafe { submit!(worker, queue, form, launch(&mut kernel, ITEMS, args)) };
    worker.kernels.insert(name, kernel);
    // A device may lack images.
    if name == "move_pixels" {
        optional(launched)
    } else {
        Ok(launched?)
    }
}

fn build(queue: &Queue) -> Outcome<Program> {
    if !queue.device().compiler_available()? {
        return Err(Stop::Skipped(format!("{} has no compiler", queue.device())));
    }
    let source = format!("#define ITEMS {ITEMS}\n{}", include_str!("kernels.cl"));
    Ok(Program::build(queue.context(), &source)?)
}

#[derive(Clone, Copy, Debug)]
struct Addition {
    addend: u32,
    delay: u32,
    form: Form,
}

impl Addition {
    fn draw(draw: &mut Draw<'_>) -> Self {
        let delay = if draw.one_in(8) { 2000 } else { 0 };
        Self {
            addend: draw.rng.u32(..),
            delay,
            form: draw.form(),
        }
    }

    fn apply(self, expected: &mut Expected, to: &impl Located) {
        let mut values = elements::<u32>(&expected.read(to));
        values
            .iter_mut()
            .for_each(|value| *value = value.wrapping_add(self.addend));
        expected.write(to, bytes(&values));
    }
}

#[derive(Debug)]
struct LaunchAdd {
    /// Whether the buffer is passed as `&`, which must be ordered as `&mut` is.
    is_lent: bool,
    to: Part,
    addition: Addition,
}

pub fn add(draw: &mut Draw<'_>) -> Drawn {
    let (view, len) = (draw.view(Use::Write)?, draw.len(MOST));
    drawn(LaunchAdd {
        is_lent: draw.one_in(4),
        to: draw.part_of(view, 4, len)?,
        addition: Addition::draw(draw),
    })
}

impl Command for LaunchAdd {
    fn run(&self, worker: &mut Worker<'_>, queue: &Queue) -> Outcome {
        let (
            to,
            Addition {
                addend,
                delay,
                form,
            },
        ) = (&self.to, self.addition);
        let buffer = &mut *worker.memory.buffer::<u32>(queue, to.view)?;
        let (first, count, how) = (to.range().start as u32, to.len() as u32, ("add", form));
        // SAFETY: the range is within the buffer, and each element has one work-item. The buffer is
        // borrowed mutably here, so a write through `&` meets nothing but dyncl's commands.
        unsafe {
            match self.is_lent {
                true => launch(worker, queue, how, (&*buffer, first, count, addend, delay))?,
                false => launch(worker, queue, how, (buffer, first, count, addend, delay))?,
            }
        }
        self.addition.apply(&mut worker.memory.expected, to);
        Ok(())
    }
}

/// Drops the thread's instances, whose launches may still be queued.
#[derive(Debug)]
struct DropKernels;

fn drop_kernels(_: &mut Draw<'_>) -> Drawn {
    drawn(DropKernels)
}

impl Command for DropKernels {
    fn run(&self, worker: &mut Worker<'_>, queue: &Queue) -> Outcome {
        // Without a compiler this is skipped, as the launches are.
        let program = worker.shared.program.get_or_init(|| build(queue));
        program.as_ref().map_err(Clone::clone)?;
        worker.kernels.clear();
        Ok(())
    }
}

#[derive(Debug)]
struct LaunchAddSvm {
    to: Elements,
    addition: Addition,
}

pub fn add_svm(draw: &mut Draw<'_>) -> Drawn {
    let vector = draw.vector(|vector| vector.element == 4)?;
    let len = draw.len(vector.len.min(MOST));
    drawn(LaunchAddSvm {
        to: draw.elements_of(vector, len),
        addition: Addition::draw(draw),
    })
}

impl Command for LaunchAddSvm {
    fn run(&self, worker: &mut Worker<'_>, queue: &Queue) -> Outcome {
        let (
            to,
            Addition {
                addend,
                delay,
                form,
            },
        ) = (&self.to, self.addition);
        with_grain!(to.vector, |G| {
            let vector = worker.memory.vector::<u32, G>(queue, to.vector)?;
            let vector = &mut *vector.borrow_mut();
            let args = (
                vector,
                to.range.start as u32,
                to.range.len() as u32,
                addend,
                delay,
            );
            // SAFETY: the range is within the vector, and each element has one work-item.
            unsafe { launch(worker, queue, ("add", form), args)? };
        });
        self.addition.apply(&mut worker.memory.expected, to);
        Ok(())
    }
}

#[derive(Debug)]
struct LaunchBlend {
    kernel: &'static str,
    from: Part,
    to: Part,
    form: Form,
}

fn blend(draw: &mut Draw<'_>) -> Drawn {
    let (from, len) = (draw.view(Use::Read)?, draw.len(MOST));
    let to = draw.view(Use::Write).filter(|to| to.of != from.of)?;
    let (from, to) = (draw.part_of(from, 4, len)?, draw.part_of(to, 4, len)?);
    drawn(LaunchBlend {
        kernel: draw.pick(&["blend", "blend_loosely"]),
        from,
        to,
        form: draw.form(),
    })
}

impl Command for LaunchBlend {
    fn run(&self, worker: &mut Worker<'_>, queue: &Queue) -> Outcome {
        let Self {
            kernel,
            from,
            to,
            form,
        } = self;
        let [x, mut y] = worker.memory.buffers::<u32>(queue, [from.view, to.view])?;
        let [x_first, y_first] = [from, to].map(|part| part.range().start as u32);
        let args = (&*x, x_first, &mut *y, y_first, to.len() as u32);
        // SAFETY: the ranges are within two allocations, and each element has one work-item.
        unsafe { launch(worker, queue, (kernel, *form), args)? };
        let expected = &mut worker.memory.expected;
        let [xs, mut ys] = [from, to].map(|part| elements::<u32>(&expected.read(part)));
        ys.iter_mut()
            .zip(xs)
            .for_each(|(y, x)| *y = y.wrapping_mul(3).wrapping_add(x));
        expected.write(to, bytes(&ys));
        Ok(())
    }
}

#[derive(Debug)]
struct LaunchMovePixels {
    from: Region,
    to: Region,
    form: Form,
}

fn move_pixels(draw: &mut Draw<'_>) -> Drawn {
    let is_plane = |picture: &Picture| picture.kind == Kind::Image2d;
    let from = draw.picture(Use::Read, |from| {
        is_plane(from) && matches!(from.format, PixelFormat::RUint8 | PixelFormat::RgbaUint32)
    })?;
    let to = draw.picture(Use::Write, |to| {
        is_plane(to) && to.format == from.format && to.name() != from.name()
    })?;
    let extent = draw.extent([0, 1, 2].map(|axis| from.size[axis].min(to.size[axis]).min(8)));
    let (from, to) = (draw.region_of(from, extent), draw.region_of(to, extent));
    drawn(LaunchMovePixels {
        from,
        to,
        form: draw.form(),
    })
}

impl LaunchMovePixels {
    fn run_as<F: Format>(&self, worker: &mut Worker<'_>, queue: &Queue) -> Outcome {
        let Self { from, to, form } = *self;
        let source = worker.memory.image::<F>(queue, from.picture)?;
        let target = worker.memory.image::<F>(queue, to.picture)?;
        let (source, mut target) = (source.get(), target.get_mut());
        let (source, target): (&dyn Any, &mut dyn Any) = (&**source, &mut **target);
        let planes = source
            .downcast_ref::<Image2d<F>>()
            .zip(target.downcast_mut::<Image2d<F>>());
        let (source, target) = planes.expect("only 2D images are drawn");
        let origins = [from.origin[0], from.origin[1], to.origin[0], to.origin[1]];
        let origins = Int4::from(origins.map(|number| number as i32));
        let extent = Int2::from([to.extent[0] as i32, to.extent[1] as i32]);
        // SAFETY: the regions are within two images, and each pixel has one work-item.
        unsafe {
            launch(
                worker,
                queue,
                ("move_pixels", form),
                (source, target, origins, extent),
            )?
        };
        worker.memory.expected.copy(&from, &to);
        Ok(())
    }
}

impl Command for LaunchMovePixels {
    fn run(&self, worker: &mut Worker<'_>, queue: &Queue) -> Outcome {
        match self.to.picture.format {
            PixelFormat::RUint8 => self.run_as::<R<u8>>(worker, queue),
            _ => self.run_as::<Rgba<u32>>(worker, queue),
        }
    }
}
