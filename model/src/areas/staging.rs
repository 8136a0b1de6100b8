//! Transfers of every kind that are forced through pinned chunks, blocking or in the background.

use super::{Area, DrawCommand, buffers, images, owned, rectangles, scoped};
use crate::draw::Ingredient;
use crate::queues::QueueKind::Staged;

pub const AREA: Area = Area {
    name: "staging",
    about: "transfers through pinned memory, on several threads",
    adds: &[Ingredient::SubBuffers, Ingredient::Queue(Staged)],
    commands: &[(1, |draw| draw.on(Staged, TRANSFERS))],
};

const TRANSFERS: &[DrawCommand] = &[
    buffers::write,
    buffers::read,
    rectangles::write,
    rectangles::read,
    images::write,
    images::read,
    owned::write,
    owned::read,
    owned::write_image,
    owned::read_image,
    scoped::on_buffer,
    scoped::on_image,
];
