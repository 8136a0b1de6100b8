//! The areas: each file has some kinds of command, how they are drawn, and what they must do.

mod borrowed;
mod buffer_images;
mod buffers;
mod callbacks;
mod failures;
mod fills;
mod host_visible;
mod image_copies;
mod images;
mod launches;
mod maps;
mod owned;
mod pools;
mod queues;
mod rectangles;
mod scoped;
mod staging;
mod sub_buffers;
mod svm;
mod threads;

pub(crate) use launches::Kernels;

use crate::command::Drawn;
use crate::draw::{Draw, Ingredient};

/// A part of the safe layer that can be tried alone.
#[derive(Debug)]
pub struct Area {
    /// As the command line spells it.
    pub name: &'static str,
    /// What it tries, in a few words.
    pub about: &'static str,
    pub(crate) adds: &'static [Ingredient],
    /// Each with its weight.
    pub(crate) commands: &'static [(u32, DrawCommand)],
}

pub(crate) type DrawCommand = fn(&mut Draw<'_>) -> Drawn;

/// The area whose commands come between those of all others.
pub(crate) const PLAIN: &Area = &buffers::AREA;

impl Area {
    /// Every area. Later ones rest on earlier ones.
    pub const ALL: &[&Self] = &[
        &buffers::AREA,
        &fills::AREA,
        &sub_buffers::AREA,
        &rectangles::AREA,
        &maps::AREA,
        &images::AREA,
        &image_copies::AREA,
        &buffer_images::AREA,
        &svm::AREA,
        &pools::AREA,
        &launches::AREA,
        &owned::AREA,
        &scoped::AREA,
        &callbacks::AREA,
        &staging::AREA,
        &queues::AREA,
        &host_visible::AREA,
        &borrowed::AREA,
        &threads::AREA,
        &failures::AREA,
    ];

    /// The area of this name.
    pub fn named(name: &str) -> Option<&'static Self> {
        Self::ALL.iter().copied().find(|area| area.name == name)
    }

    pub(crate) fn pick_command(&self, draw: &mut Draw<'_>) -> DrawCommand {
        let mut ticket = draw
            .rng
            .u32(..self.commands.iter().map(|(weight, _)| weight).sum::<u32>());
        for &(weight, command) in self.commands {
            if ticket < weight {
                return command;
            }
            ticket -= weight;
        }
        unreachable!("the ticket is below the sum of the weights")
    }
}

impl PartialEq for Area {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}
