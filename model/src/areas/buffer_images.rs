//! Images whose pixels are the elements of a buffer or a sub-buffer.

use dyncl::Queue;

use super::{Area, DrawCommand, image_copies, images};
use crate::command::{Command, Drawn, Outcome, drawn};
use crate::draw::{Draw, Ingredient};
use crate::memory::picture::{Picture, with_format};
use crate::memory::view::Use;
use crate::worker::Worker;

pub const AREA: Area = Area {
    name: "buffer-images",
    about: "images over buffers and sub-buffers",
    adds: &[Ingredient::SubBuffers, Ingredient::ImagesOverBuffers],
    commands: &[
        (3, |draw| over_buffer(draw, images::write)),
        (3, |draw| over_buffer(draw, images::read)),
        (3, |draw| over_buffer(draw, images::fill)),
        (1, |draw| over_buffer(draw, images::map)),
        (2, |draw| over_buffer(draw, images::map_mut)),
        (1, |draw| over_buffer(draw, images::migrate)),
        (3, |draw| over_buffer(draw, image_copies::copy)),
        (1, |draw| over_buffer(draw, image_copies::copy_within)),
        (2, |draw| over_buffer(draw, image_copies::from_buffer)),
        (2, |draw| over_buffer(draw, image_copies::to_buffer)),
        (1, |draw| over_buffer(draw, drop_image)),
    ],
};

fn over_buffer(draw: &mut Draw<'_>, command: DrawCommand) -> Drawn {
    draw.next_image_is_over_buffer = true;
    command(draw)
}

#[derive(Debug)]
struct DropImage {
    picture: Picture,
}

fn drop_image(draw: &mut Draw<'_>) -> Drawn {
    drawn(DropImage {
        picture: draw.picture(Use::Read, |_| true)?,
    })
}

impl Command for DropImage {
    fn run(&self, worker: &mut Worker<'_>, queue: &Queue) -> Outcome {
        with_format!(self.picture.format, |F| drop(
            worker.memory.image::<F>(queue, self.picture)?
        ));
        worker.memory.drop_image(self.picture);
        Ok(())
    }
}
