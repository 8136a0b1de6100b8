//! Rectangles and boxes, whose sides and pitches often coincide, in elements or in bytes.

use dyncl::{Placement, Queue};

use super::Area;
use crate::command::{Command, Drawn, Form, Outcome, drawn, submit};
use crate::draw::{Draw, Ingredient};
use crate::host::{Located, Name, Noise, Rows, bytes, compare};
use crate::memory::element::with_element;
use crate::memory::view::{Use, View, are_apart};
use crate::worker::Worker;

pub const AREA: Area = Area {
    name: "rectangles",
    about: "reads, writes and copies of rectangles and boxes",
    adds: &[Ingredient::SubBuffers],
    commands: &[(1, write), (1, read), (2, copy)],
};

/// The most bytes of host memory that a box lies in.
const HOST_ROOM: usize = 1 << 15;

#[derive(Clone, Copy, Debug)]
struct Shape {
    element: usize,
    extent: [usize; 3],
    /// Whether it is passed with two axes.
    is_plane: bool,
}

/// Counts elements.
#[derive(Clone, Copy, Debug)]
struct Place {
    origin: [usize; 3],
    row_pitch: usize,
    slice_pitch: usize,
}

/// Evaluates `$body` with `$extent` and `$placement` for as many axes as the [`Shape`] has.
macro_rules! with_axes {
    ($shape:expr, |$extent:ident, $placement:ident| $body:expr) => {
        if $shape.is_plane {
            let $extent = [$shape.extent[0], $shape.extent[1]];
            let $placement =
                |at: Place| Placement::plane([at.origin[0], at.origin[1]], at.row_pitch);
            $body
        } else {
            let $extent = $shape.extent;
            let $placement = |at: Place| Placement::volume(at.origin, at.row_pitch, at.slice_pitch);
            $body
        }
    };
}

impl Shape {
    /// A shape, and the row pitch that its numbers go with.
    fn draw(draw: &mut Draw<'_>, views: &[View]) -> (Self, usize) {
        let element = draw.element(&views.iter().map(|view| view.size).collect::<Vec<_>>());
        let widest = draw.pick(&[4, 4, 16, 64]);
        let width = draw.number(1..=widest);
        let pitch = Self::pitch(draw, width);
        let any = draw.number(1..=8);
        let height = draw.pick(&[
            any,
            any,
            any,
            width,
            pitch,
            width * element,
            pitch * element,
        ]);
        let is_plane = draw.rng.bool();
        let depth = if is_plane { 1 } else { draw.number(1..=4) };
        (
            Self {
                element,
                extent: [width, height, depth],
                is_plane,
            },
            pitch,
        )
    }

    fn pitch(draw: &mut Draw<'_>, width: usize) -> usize {
        let any = draw.number(1..=8);
        width + draw.pick(&[0, width, any, any])
    }

    /// A place within `room` bytes, often with this `pitch`.
    fn place(self, draw: &mut Draw<'_>, pitch: usize, room: usize) -> Option<Place> {
        let [width, height, depth] = self.extent;
        let row_pitch = if draw.one_in(3) {
            Self::pitch(draw, width)
        } else {
            pitch
        };
        let x = draw.number(0..=row_pitch - width);
        // The last row need not be whole.
        let rows = (room / self.element).checked_sub(x + width)? / row_pitch + 1;
        if self.is_plane {
            let y = draw.number(0..=rows.checked_sub(height)?);
            return Some(Place {
                origin: [x, y, 0],
                row_pitch,
                slice_pitch: 0,
            });
        }
        let slice_rows = height + draw.number(0..=3);
        let y = draw.number(0..=slice_rows - height);
        let slices = rows.checked_sub(y + height)? / slice_rows + 1;
        let z = draw.number(0..=slices.checked_sub(depth)?);
        Some(Place {
            origin: [x, y, z],
            row_pitch,
            slice_pitch: slice_rows * row_pitch,
        })
    }

    fn rows(
        self,
        Place {
            origin: [x, y, z],
            row_pitch,
            slice_pitch,
        }: Place,
    ) -> Rows {
        let [width, height, depth] = self.extent;
        Rows {
            start: (x + y * row_pitch + z * slice_pitch) * self.element,
            extent: [width * self.element, height, depth],
            row_pitch: row_pitch * self.element,
            slice_pitch: slice_pitch * self.element,
        }
    }

    /// The elements of host memory that end with the box.
    fn host_len(self, place: Place) -> usize {
        self.rows(place).span().end / self.element
    }
}

impl Located for (Shape, (View, Place)) {
    fn locate(&self) -> (Name, Rows) {
        let (shape, (view, place)) = *self;
        let rows = shape.rows(place);
        (
            view.of.name,
            Rows {
                start: view.offset() + rows.start,
                ..rows
            },
        )
    }
}

fn sides(draw: &mut Draw<'_>, purpose: Use) -> Option<(Shape, (View, Place), Place)> {
    let view = draw.view(purpose)?;
    let (shape, pitch) = Shape::draw(draw, &[view]);
    let place = shape.place(draw, pitch, view.size)?;
    Some((
        shape,
        (view, place),
        shape.place(draw, pitch, HOST_ROOM.min(2 * view.size))?,
    ))
}

#[derive(Debug)]
struct WriteRect {
    shape: Shape,
    to: (View, Place),
    from: Place,
    data: Noise,
    form: Form,
}

pub fn write(draw: &mut Draw<'_>) -> Drawn {
    let (shape, to, from) = sides(draw, Use::Write)?;
    drawn(WriteRect {
        shape,
        to,
        from,
        data: draw.noise(),
        form: draw.form(),
    })
}

impl Command for WriteRect {
    fn run(&self, worker: &mut Worker<'_>, queue: &Queue) -> Outcome {
        let Self {
            shape,
            to,
            from,
            data,
            form,
        } = *self;
        with_element!(shape.element, |T| {
            let host = data.elements::<T>(shape.host_len(from));
            let mut buffer = worker.memory.buffer::<T>(queue, to.0)?;
            with_axes!(shape, |extent, at| {
                match form {
                    Form::Plain => {
                        queue.write_rect(&mut buffer, at(to.1), &host, at(from), extent)?
                    }
                    // The transfer is left in flight.
                    _ => drop(worker.enqueue(queue, form).write_rect(
                        &mut buffer,
                        at(to.1),
                        host.clone(),
                        at(from),
                        extent,
                    )?),
                }
            });
            worker
                .memory
                .expected
                .write(&(shape, to), &shape.rows(from).gather(bytes(&host)));
        });
        Ok(())
    }
}

#[derive(Debug)]
struct ReadRect {
    shape: Shape,
    from: (View, Place),
    to: Place,
    form: Form,
}

pub fn read(draw: &mut Draw<'_>) -> Drawn {
    let (shape, from, to) = sides(draw, Use::Read)?;
    drawn(ReadRect {
        shape,
        from,
        to,
        form: draw.form(),
    })
}

impl Command for ReadRect {
    fn run(&self, worker: &mut Worker<'_>, queue: &Queue) -> Outcome {
        let Self {
            shape,
            from,
            to,
            form,
        } = *self;
        with_element!(shape.element, |T| {
            // One row more, which must stay as it is, like the gaps.
            let mut host = Noise(0).elements::<T>(shape.host_len(to) + to.row_pitch);
            let mut expected = bytes(&host).to_vec();
            let buffer = worker.memory.buffer::<T>(queue, from.0)?;
            with_axes!(shape, |extent, at| {
                match form {
                    Form::Plain => {
                        queue.read_rect(&buffer, at(from.1), &mut host, at(to), extent)?
                    }
                    _ => {
                        host = worker
                            .enqueue(queue, form)
                            .read_rect(&buffer, at(from.1), host, at(to), extent)?
                            .wait()?
                    }
                }
            });
            shape
                .rows(to)
                .scatter(&mut expected, &worker.memory.expected.read(&(shape, from)));
            compare(&format_args!("the host's memory"), bytes(&host), &expected)
        })
    }
}

#[derive(Debug)]
struct CopyRect {
    shape: Shape,
    from: (View, Place),
    to: (View, Place),
    form: Form,
}

pub fn copy(draw: &mut Draw<'_>) -> Drawn {
    let (source, target) = (draw.view(Use::Read)?, draw.view(Use::Write)?);
    let (shape, pitch) = Shape::draw(draw, &[source, target]);
    let from = (source, shape.place(draw, pitch, source.size)?);
    let to = (target, shape.place(draw, pitch, target.size)?);
    (source != target && are_apart(&(shape, from), &(shape, to))).then_some(())?;
    drawn(CopyRect {
        shape,
        from,
        to,
        form: draw.form(),
    })
}

impl Command for CopyRect {
    fn run(&self, worker: &mut Worker<'_>, queue: &Queue) -> Outcome {
        let Self {
            shape,
            from,
            to,
            form,
        } = *self;
        with_element!(shape.element, |T| {
            let [source, mut target] = worker.memory.buffers::<T>(queue, [from.0, to.0])?;
            with_axes!(shape, |extent, at| {
                submit!(
                    worker,
                    queue,
                    form,
                    copy_rect(&source, at(from.1), &mut target, at(to.1), extent)
                )?
            });
        });
        worker.memory.expected.copy(&(shape, from), &(shape, to));
        Ok(())
    }
}
