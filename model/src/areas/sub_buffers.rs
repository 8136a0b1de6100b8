//! Sub-buffers that overlap, are dropped with work in flight, and migrate.

use dyncl::Queue;

use super::{Area, buffers, fills};
use crate::command::{Command, Drawn, Form, Outcome, drawn, submit};
use crate::draw::{Draw, Ingredient};
use crate::memory::view::{Use, View};
use crate::worker::Worker;

pub const AREA: Area = Area {
    name: "sub-buffers",
    about: "overlapping sub-buffers, and migration",
    adds: &[Ingredient::SubBuffers],
    commands: &[
        (3, buffers::write),
        (3, buffers::read),
        (4, buffers::copy),
        (1, buffers::copy_within),
        (3, fills::fill),
        (2, drop_sub_buffer),
        (1, migrate),
    ],
};

#[derive(Debug)]
struct DropSubBuffer {
    view: View,
}

fn drop_sub_buffer(draw: &mut Draw<'_>) -> Drawn {
    drawn(DropSubBuffer {
        view: draw.view(Use::Read).filter(|view| view.start.is_some())?,
    })
}

impl Command for DropSubBuffer {
    fn run(&self, worker: &mut Worker<'_>, queue: &Queue) -> Outcome {
        worker.memory.buffer::<u8>(queue, self.view)?;
        worker.memory.drop_view(self.view);
        Ok(())
    }
}

#[derive(Debug)]
struct Migrate {
    view: View,
    to_host: bool,
    form: Form,
}

fn migrate(draw: &mut Draw<'_>) -> Drawn {
    drawn(Migrate {
        view: draw.view(Use::Write)?,
        to_host: draw.rng.bool(),
        form: draw.form(),
    })
}

impl Command for Migrate {
    fn run(&self, worker: &mut Worker<'_>, queue: &Queue) -> Outcome {
        let buffer = &mut *worker.memory.buffer::<u8>(queue, self.view)?;
        if self.to_host {
            submit!(worker, queue, self.form, migrate_to_host(buffer))?;
        } else {
            submit!(worker, queue, self.form, migrate(buffer))?;
        }
        Ok(())
    }
}
