//! Moving memory from device to device.

pub(crate) use self::sealed::{HasMemory, Migration};
use super::{Enqueue, Queue};
use crate::safe::Event;
use crate::safe::error::Result;

/// What [`Queue::migrate`] can move: a [`Buffer`](crate::Buffer), an [`Image`](crate::Image), a
/// [`Pipe`](crate::Pipe) or an [`SvmVec`](crate::SvmVec).
pub trait MemoryObject: HasMemory {}

mod sealed {
    pub trait HasMemory {
        fn migration(&self, to_host: bool) -> Migration<'_>;
    }

    #[allow(missing_debug_implementations)]
    pub struct Migration<'a>(pub(crate) crate::safe::command::Op<'a>);
}

impl Queue {
    /// Enqueues moving `object` to this queue's device, ahead of its use there.
    ///
    /// It is a hint. It does nothing before OpenCL 1.2, or 2.1 for shared virtual memory, nor on
    /// NVIDIA's driver, which it can crash. The contents stay,
    /// but it is ordered as a write is, since no other use may overlap it (§5.5.5).
    #[doc(alias = "clEnqueueMigrateMemObjects")]
    pub fn migrate(&self, object: &mut impl MemoryObject) -> Result<()> {
        self.submit(&object.migration(false).0)
    }

    /// As [`Queue::migrate`], to the host.
    pub fn migrate_to_host(&self, object: &mut impl MemoryObject) -> Result<()> {
        self.submit(&object.migration(true).0)
    }
}

impl Enqueue<'_> {
    /// As [`Queue::migrate`].
    pub fn migrate(self, object: &mut impl MemoryObject) -> Result<Event> {
        self.submit(&object.migration(false).0)
    }

    /// As [`Queue::migrate_to_host`].
    pub fn migrate_to_host(self, object: &mut impl MemoryObject) -> Result<Event> {
        self.submit(&object.migration(true).0)
    }
}
