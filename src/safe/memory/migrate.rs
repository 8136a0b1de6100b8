//! Moving memory objects from device to device.

use bytemuck::Pod;

pub(crate) use self::sealed::HasMemory;
use super::access::{DeviceAccess, HostAccess};
use super::{Buffer, Memory, Pipe};
use crate::raw::{CL_MIGRATE_MEM_OBJECT_HOST, cl_mem_migration_flags};
use crate::safe::error::Result;
use crate::safe::gate::has;
use crate::safe::queue::{Command, Mode, Order, enqueue};
use crate::safe::quirk::Quirk;
use crate::safe::{Queue, process};

/// What [`Queue::migrate`] can move: a [`Buffer`], an [`Image`](crate::Image) or a [`Pipe`].
pub trait MemoryObject: HasMemory {}

mod sealed {
    pub trait HasMemory {
        fn memory(&self) -> &super::Memory;
    }
}

impl<T: Pod, D: DeviceAccess, H: HostAccess> MemoryObject for Buffer<T, D, H> {}

impl<T: Pod, D: DeviceAccess, H: HostAccess> HasMemory for Buffer<T, D, H> {
    fn memory(&self) -> &Memory {
        self.memory()
    }
}

impl<T: Pod> MemoryObject for Pipe<T> {}

impl<T: Pod> HasMemory for Pipe<T> {
    fn memory(&self) -> &Memory {
        self.memory()
    }
}

impl Queue {
    /// Enqueues moving `object` to this queue's device, ahead of its use there.
    ///
    /// It is a hint, and does nothing before OpenCL 1.2. The contents stay, but it is ordered as a
    /// write is, since no other use may overlap it (§5.5.5).
    #[doc(alias = "clEnqueueMigrateMemObjects")]
    pub fn migrate(&self, object: &mut impl MemoryObject) -> Result<()> {
        self.migrate_with(object.memory(), 0)
    }

    /// As [`Queue::migrate`], to the host.
    pub fn migrate_to_host(&self, object: &mut impl MemoryObject) -> Result<()> {
        self.migrate_with(object.memory(), CL_MIGRATE_MEM_OBJECT_HOST)
    }

    fn migrate_with(&self, memory: &Memory, flags: cl_mem_migration_flags) -> Result<()> {
        let stream = self.stream();
        let command = Command {
            name: "migration",
            uses: &[memory.used(Mode::Write)],
            order: Order::PLAIN,
        };
        process::refuse_if_forked()?;
        let would_crash = flags == CL_MIGRATE_MEM_OBJECT_HOST
            && self.context().has(Quirk::CrashesMigratingSubBuffers)
            && memory.involves_views();
        if would_crash || !has!(self.gate(), clEnqueueMigrateMemObjects) {
            return self.submit_nothing(command).map(drop);
        }
        // SAFETY: the list is one object of this context, and the flags keep its contents.
        self.submit(command, &mut |slots| unsafe {
            enqueue!(
                stream,
                slots,
                clEnqueueMigrateMemObjects(1, &memory.handle.0, flags)
            )
        })
        .map(drop)
    }
}
