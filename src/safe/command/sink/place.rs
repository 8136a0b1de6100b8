//! Places in memory objects, as drivers take them.

use crate::safe::driver::Handle;

/// A place in a buffer, in bytes.
#[derive(Clone, Copy)]
pub(crate) struct BufferAt(pub(crate) Handle, pub(crate) usize);

/// A place in an image, in pixels.
#[derive(Clone, Copy)]
pub(crate) struct ImageAt(pub(crate) Handle, pub(crate) [usize; 3]);

/// A box in a buffer: its origin, and its pitches.
#[derive(Clone, Copy)]
pub(crate) struct RectAt(
    pub(crate) Handle,
    pub(crate) [usize; 3],
    pub(crate) [usize; 2],
);
