//! The memory of a round: what there is to choose from, and the objects once they are made.

pub mod buffer;
pub mod element;
pub mod image;
pub mod picture;
pub mod svm;
pub mod view;

use dyncl::{Device, Queue};
use fastrand::Rng;

use crate::command::Outcome;
use crate::host::Expected;

/// What the choices must respect of a device.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// Of a sub-buffer's start, in bytes.
    alignment: usize,
    /// Of the rows and the start of a 2D image over a buffer, in pixels.
    pitch_alignment: usize,
    image_alignment: usize,
}

impl Limits {
    pub fn of(device: &Device) -> dyncl::Result<Self> {
        // A device that lacks these refuses such images, whatever their pitch.
        let pixels = |answer: dyncl::Result<u32>| answer.map_or(1, |count| count.max(1) as usize);
        Ok(Self {
            alignment: (device.mem_base_addr_align()? as usize / 8).clamp(1, 1 << 16),
            pitch_alignment: pixels(device.image_pitch_alignment()),
            image_alignment: pixels(device.image_base_address_alignment()),
        })
    }
}

/// The memory that commands choose from. Every thread has its own of each, unless that is shared.
pub struct Layout {
    pub threads: usize,
    pub views: Vec<view::View>,
    pub pictures: Vec<picture::Picture>,
    pub vectors: Vec<svm::Vector>,
}

impl Layout {
    pub fn draw(rng: &mut Rng, limits: Limits, threads: usize) -> Self {
        let views = view::lay_out(rng, limits, threads);
        let pictures = picture::lay_out(rng, limits, &views);
        Self {
            threads,
            views,
            pictures,
            vectors: svm::lay_out(rng),
        }
    }
}

/// The objects that all threads use.
pub struct SharedMemory {
    buffers: buffer::Parents,
    images: image::SharedImages,
}

impl SharedMemory {
    pub fn new(threads: usize) -> Self {
        Self {
            buffers: buffer::Parents::new(threads),
            images: Default::default(),
        }
    }

    /// Compares what no thread sees whole, after all have [finished](Memory::finish).
    pub fn compare(&self, queue: &Queue) -> Outcome {
        self.buffers.compare(queue)
    }
}

/// One thread's objects, and what they must hold.
pub struct Memory<'a> {
    pub expected: Expected,
    shared: &'a SharedMemory,
    thread: usize,
    buffers: buffer::Buffers,
    images: image::Images,
    vectors: svm::Vectors,
}

impl<'a> Memory<'a> {
    pub fn new(shared: &'a SharedMemory, thread: usize) -> Self {
        Self {
            expected: Expected::default(),
            shared,
            thread,
            buffers: Default::default(),
            images: Default::default(),
            vectors: Default::default(),
        }
    }

    /// Compares every allocation whole, so that a write beside its target shows.
    pub fn finish(&mut self, queue: &Queue) -> Outcome {
        self.finish_buffers(queue)?;
        self.finish_images(queue)?;
        self.finish_vectors(queue)
    }
}
