//! Shared virtual memory of both grains.

use dyncl::grain::{Coarse, Fine};
use dyncl::{Queue, bytemuck};

use super::{Area, launches};
use crate::command::{Command, Drawn, Form, Outcome, drawn, submit};
use crate::draw::Draw;
use crate::host::{Noise, Value, bytes};
use crate::memory::svm::{Elements, Vector, with_grain, with_svm_element};
use crate::worker::Worker;

pub const AREA: Area = Area {
    name: "svm",
    about: "shared virtual memory",
    adds: &[],
    commands: &[
        (4, fill),
        (4, copy),
        (3, read),
        (3, write),
        (1, migrate),
        (1, regrow),
        (3, launches::add_svm),
    ],
};

#[derive(Debug)]
struct FillSvm {
    to: Elements,
    value: Value,
    form: Form,
}

fn fill(draw: &mut Draw<'_>) -> Drawn {
    drawn(FillSvm {
        to: draw.elements()?,
        value: draw.value(),
        form: draw.form(),
    })
}

impl Command for FillSvm {
    fn run(&self, worker: &mut Worker<'_>, queue: &Queue) -> Outcome {
        let Self { to, value, form } = self;
        with_svm_element!(to.vector, |T| with_grain!(to.vector, |G| {
            let vector = worker.memory.vector::<T, G>(queue, to.vector)?;
            let (vector, range) = (&mut *vector.borrow_mut(), to.range.clone());
            match *form {
                Form::Plain => vector.fill(queue, range, value.get())?,
                form => worker.keep(worker.enqueue(queue, form).fill_svm(
                    vector,
                    range,
                    value.get(),
                )?),
            }
            worker
                .memory
                .expected
                .write(to, &value.repeated::<T>(to.range.len()));
        }));
        Ok(())
    }
}

#[derive(Debug)]
struct CopySvm {
    from: Elements,
    to: Elements,
    form: Form,
}

fn copy(draw: &mut Draw<'_>) -> Drawn {
    let from = draw.vector(|_| true)?;
    let to = draw.vector(|to| to.element == from.element && *to != from)?;
    let len = draw.len(from.len.min(to.len));
    drawn(CopySvm {
        from: draw.elements_of(from, len),
        to: draw.elements_of(to, len),
        form: draw.form(),
    })
}

impl Command for CopySvm {
    fn run(&self, worker: &mut Worker<'_>, queue: &Queue) -> Outcome {
        let Self { from, to, form } = self;
        with_svm_element!(to.vector, |T| with_grain!(from.vector, |S| {
            let source = worker.memory.vector::<T, S>(queue, from.vector)?;
            with_grain!(to.vector, |G| {
                let target = worker.memory.vector::<T, G>(queue, to.vector)?;
                let (source, mut target) = (source.borrow(), target.borrow_mut());
                let (range, at) = (from.range.clone(), to.range.start);
                match *form {
                    Form::Plain => target.copy_from(queue, &source, range, at)?,
                    form => worker.keep(worker.enqueue(queue, form).copy_svm(
                        &source,
                        range,
                        &mut target,
                        at,
                    )?),
                }
            })
        }));
        worker.memory.expected.copy(from, to);
        Ok(())
    }
}

/// Through a slice or, if it is coarse, through a map that outlives another.
#[derive(Debug)]
struct ReadSvm {
    from: Vector,
}

fn read(draw: &mut Draw<'_>) -> Drawn {
    drawn(ReadSvm {
        from: draw.vector(|_| true)?,
    })
}

impl Command for ReadSvm {
    fn run(&self, worker: &mut Worker<'_>, queue: &Queue) -> Outcome {
        let (from, memory) = (self.from, &mut worker.memory);
        let found = with_svm_element!(from, |T| if from.is_fine {
            bytes(memory.vector::<T, Fine>(queue, from)?.borrow().as_slice()?).to_vec()
        } else {
            let vector = memory.vector::<T, Coarse>(queue, from)?;
            let vector = vector.borrow();
            let (older, newer) = (vector.map(queue)?, vector.map(queue)?);
            older.unmap()?;
            bytes(&newer).to_vec()
        });
        memory.expected.check(&from.whole(), &found)
    }
}

#[derive(Debug)]
struct WriteSvm {
    to: Elements,
    data: Noise,
}

fn write(draw: &mut Draw<'_>) -> Drawn {
    drawn(WriteSvm {
        to: draw.elements()?,
        data: draw.noise(),
    })
}

impl Command for WriteSvm {
    fn run(&self, worker: &mut Worker<'_>, queue: &Queue) -> Outcome {
        let (Self { to, data }, memory) = (self, &mut worker.memory);
        let data = data.bytes(to.range.len() * to.vector.element);
        with_svm_element!(to.vector, |T| {
            let write = |all: &mut [T]| {
                bytemuck::cast_slice_mut(&mut all[to.range.clone()]).copy_from_slice(&data)
            };
            if to.vector.is_fine {
                write(
                    memory
                        .vector::<T, Fine>(queue, to.vector)?
                        .borrow_mut()
                        .as_mut_slice()?,
                );
            } else {
                write(
                    &mut memory
                        .vector::<T, Coarse>(queue, to.vector)?
                        .borrow_mut()
                        .map_mut(queue)?,
                );
            }
        });
        memory.expected.write(to, &data);
        Ok(())
    }
}

#[derive(Debug)]
struct MigrateSvm {
    vector: Vector,
    to_host: bool,
    form: Form,
}

fn migrate(draw: &mut Draw<'_>) -> Drawn {
    drawn(MigrateSvm {
        vector: draw.vector(|_| true)?,
        to_host: draw.rng.bool(),
        form: draw.form(),
    })
}

impl Command for MigrateSvm {
    fn run(&self, worker: &mut Worker<'_>, queue: &Queue) -> Outcome {
        with_svm_element!(self.vector, |T| with_grain!(self.vector, |G| {
            let vector = worker.memory.vector::<T, G>(queue, self.vector)?;
            if self.to_host {
                submit!(
                    worker,
                    queue,
                    self.form,
                    migrate_to_host(&mut *vector.borrow_mut())
                )?;
            } else {
                submit!(worker, queue, self.form, migrate(&mut *vector.borrow_mut()))?;
            }
        }));
        Ok(())
    }
}

/// Cuts off the end, appends to it again, and mostly makes the vector move.
#[derive(Debug)]
struct RegrowSvm {
    end: Elements,
    data: Noise,
}

fn regrow(draw: &mut Draw<'_>) -> Drawn {
    let Elements { vector, range } = draw.elements()?;
    drawn(RegrowSvm {
        end: Elements {
            vector,
            range: range.start..vector.len,
        },
        data: draw.noise(),
    })
}

impl Command for RegrowSvm {
    fn run(&self, worker: &mut Worker<'_>, queue: &Queue) -> Outcome {
        let Self { end, data } = self;
        with_svm_element!(end.vector, |T| with_grain!(end.vector, |G| {
            let vector = worker.memory.vector::<T, G>(queue, end.vector)?;
            let (mut vector, data) = (vector.borrow_mut(), data.elements(end.range.len()));
            vector.truncate(end.range.start);
            let capacity = vector.capacity();
            vector.reserve(queue, capacity.min(8 * end.vector.len))?;
            vector.extend_from_slice(queue, &data)?;
            worker.memory.expected.write(end, bytes(&data));
        }));
        Ok(())
    }
}
