//! Blocking transfers that are forced through pinned chunks.

use super::{Area, buffers};
use crate::draw::Ingredient;
use crate::queues::QueueKind::Staged;

pub const AREA: Area = Area {
    name: "staging",
    about: "transfers through pinned memory, on several threads",
    adds: &[Ingredient::SubBuffers, Ingredient::Queue(Staged)],
    commands: &[(1, |draw| draw.on(Staged, &[buffers::write, buffers::read]))],
};
