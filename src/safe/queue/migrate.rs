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
    /// Enqueues a migration of `object` to this queue's device, ahead of its use there.
    ///
    /// Migration is a hint. It does nothing before OpenCL 1.2, or before 2.1 for shared virtual
    /// memory. It is also skipped on NVIDIA's driver, which can crash on it. The contents do not
    /// change, but a migration is ordered like a write, because no other use of the object may
    /// overlap it (OpenCL specification, §5.5.5).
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
