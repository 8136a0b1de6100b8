//! One call that reads or writes the host's memory.

use super::place::{BufferAt, ImageAt, RectAt};
use crate::raw::cl_bool;
use crate::safe::command::op::Direction;
use crate::safe::driver::Handle;
use crate::safe::error::Result;
use crate::safe::object::{EventArgs, RawQueue, enqueue};

#[derive(Clone, Copy)]
pub(crate) struct HostCopy {
    pub(crate) direction: Direction,
    pub(crate) target: Target,
    /// The first byte on the host.
    pub(crate) host: *mut u8,
    /// Whether to make a blocking call. Unlike a later wait, which could fail, that guarantees that
    /// the driver is done with borrowed memory.
    pub(crate) blocks: bool,
}

#[derive(Clone, Copy)]
pub(crate) enum Target {
    Bytes(BufferAt, usize),
    /// The box in the buffer, its region, and the pitches on the host.
    Rect(RectAt, [usize; 3], [usize; 2]),
    /// The origin in the image, the extent, and the size of a pixel. On the host, the pixels are
    /// tightly packed.
    Pixels(ImageAt, [usize; 3], usize),
}

impl Target {
    /// In bytes, rows and slices.
    #[inline]
    pub(super) fn region(self) -> [usize; 3] {
        match self {
            Self::Bytes(_, size) => [size, 1, 1],
            Self::Rect(_, region, _) => region,
            Self::Pixels(_, [width, rows, slices], pixel) => [width * pixel, rows, slices],
        }
    }

    #[inline]
    pub(super) fn size(self) -> usize {
        self.region().iter().product()
    }

    pub(super) fn object(self) -> Handle {
        let (Self::Bytes(BufferAt(object, _), _)
        | Self::Rect(RectAt(object, ..), ..)
        | Self::Pixels(ImageAt(object, _), ..)) = self;
        object
    }
}

impl HostCopy {
    /// # Safety
    ///
    /// As for `Call::enqueue`, and the host's memory is valid until the call has ended.
    pub(super) unsafe fn enqueue(self, queue: &RawQueue, events: EventArgs<'_>) -> Result<()> {
        let (blocks, host) = (cl_bool::from(self.blocks), self.host.cast());
        macro_rules! either {
            ($read:ident | $write:ident $arguments:tt) => {
                match self.direction {
                    Direction::Read => enqueue!(queue, events, $read $arguments),
                    Direction::Write => enqueue!(queue, events, $write $arguments),
                }
            };
        }
        // SAFETY: the caller's promise.
        unsafe {
            match self.target {
                Target::Bytes(BufferAt(buffer, offset), size) => {
                    either!(
                        clEnqueueReadBuffer
                            | clEnqueueWriteBuffer(buffer.0, blocks, offset, size, host)
                    )
                }
                Target::Rect(RectAt(buffer, origin, there), region, here) => either!(
                    clEnqueueReadBufferRect
                        | clEnqueueWriteBufferRect(
                            buffer.0,
                            blocks,
                            origin.as_ptr(),
                            [0; 3].as_ptr(),
                            region.as_ptr(),
                            there[0],
                            there[1],
                            here[0],
                            here[1],
                            host
                        )
                ),
                Target::Pixels(ImageAt(image, origin), extent, _) => either!(
                    clEnqueueReadImage
                        | clEnqueueWriteImage(
                            image.0,
                            blocks,
                            origin.as_ptr(),
                            extent.as_ptr(),
                            0,
                            0,
                            host
                        )
                ),
            }
        }
    }
}
