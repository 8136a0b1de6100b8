//! The memory and semaphores of Vulkan, OpenGL and other APIs. [The manual](crate::manual::sharing) shows
//! how they are used.

mod external;
mod gl;
mod gl_buffer;
mod gl_context;
mod object;
mod os_handle;
mod semaphore;

pub use self::external::ExternalMemory;
pub use self::object::SharedObject;
pub use self::semaphore::Semaphore;
use crate::safe::error::Result;
use crate::safe::resource::Mode;
use crate::safe::{MemoryObject, Queue};

impl Queue {
    /// Enqueues an acquire, which takes [shared](crate::sharing) objects over from the API that
    /// they belong to. Until they are [released](Queue::release), every queue of the context can
    /// use them.
    ///
    /// The other API's work on them must have ended by the time the acquire runs: see
    /// [`Queue::wait_semaphore`]. Acquiring a sub-buffer, or an image made from a buffer, acquires
    /// the whole buffer.
    ///
    /// # Errors
    ///
    /// [`InvalidInput`](crate::ErrorKind::InvalidInput) if an object is not shared or is acquired
    /// already, or if they belong to different APIs. Then none is acquired.
    #[doc(alias("clEnqueueAcquireExternalMemObjectsKHR", "clEnqueueAcquireGLObjects"))]
    pub fn acquire(&self, objects: &mut [&mut dyn MemoryObject]) -> Result<()> {
        self.hand_over("acquire", objects, Mode::Acquire)
    }

    /// Enqueues a release, which returns acquired objects to their API. It runs after every command
    /// that uses them, on any queue.
    ///
    /// The other API may use them once the release has ended: see [`Queue::signal_semaphore`] and
    /// [`Queue::finish`].
    ///
    /// # Errors
    ///
    /// [`InvalidInput`](crate::ErrorKind::InvalidInput) if an object is not acquired, and
    /// [`Mapped`](crate::ErrorKind::Mapped) if one is still mapped. Then none is released.
    #[doc(alias("clEnqueueReleaseExternalMemObjectsKHR", "clEnqueueReleaseGLObjects"))]
    pub fn release(&self, objects: &mut [&mut dyn MemoryObject]) -> Result<()> {
        self.hand_over("release", objects, Mode::Release)
    }

    fn hand_over(&self, name: &str, objects: &[&mut dyn MemoryObject], mode: Mode) -> Result<()> {
        let objects = Vec::from_iter(objects.iter().map(|object| object.migration(false).0));
        (self.sink().hand_over(name, &objects, mode))
            .map_err(|error| error.about(format_args!("{name}")))
    }
}

/// A function of an extension's table with its name, or the error for a driver that lacks it.
macro_rules! named {
    ($table:ident.$function:ident) => {
        match $table.$function {
            Some(function) => Ok((stringify!($function), function)),
            None => Err($crate::safe::error::error!(
                Unsupported,
                "the driver lacks {}",
                stringify!($function)
            )),
        }
    };
}
use named;
