//! Semaphores, by which a queue and another API wait for each other without the host.

#[cfg(unix)]
use std::os::fd::OwnedFd;
#[cfg(windows)]
use std::os::windows::io::{AsRawHandle, BorrowedHandle};

use super::named;
use super::os_handle::OsHandle;
use crate::raw::{self, clEnqueueWaitSemaphoresKHR_fn, ext::khr_semaphore::Table};
use crate::safe::driver::{Handle, call, create};
use crate::safe::error::{Result, error, log_failure};
use crate::safe::{Context, Device, Queue};

/// A binary semaphore that another API has exported, for [`Queue::wait_semaphore`] and
/// [`Queue::signal_semaphore`].
///
/// It works on neither rusticl nor Intel's GPUs. Without a semaphore, wait on the host for the
/// other API before [`Queue::acquire`], and call [`Queue::finish`] after [`Queue::release`].
#[derive(Debug)]
#[doc(alias = "cl_semaphore_khr")]
pub struct Semaphore {
    handle: Handle,
    context: Context,
    device: Device,
    table: &'static Table,
}

impl Semaphore {
    /// Imports a semaphore from `vkGetSemaphoreFdKHR` or an equivalent, for all queues that have
    /// the context and the device of `queue`. The descriptor is closed, also after an error.
    ///
    /// # Safety
    ///
    /// It is a binary semaphore of that device. Counting both APIs, signals and waits alternate for
    /// as long as the semaphore lives, and each wait is enqueued after its signal.
    #[cfg(unix)]
    #[doc(alias = "clCreateSemaphoreWithPropertiesKHR")]
    pub unsafe fn import_opaque_fd(queue: &Queue, fd: OwnedFd) -> Result<Self> {
        let key = raw::CL_SEMAPHORE_HANDLE_OPAQUE_FD_KHR;
        let extension = "cl_khr_external_semaphore_opaque_fd";
        // SAFETY: the caller's promise.
        unsafe { Self::import(queue, OsHandle { key, extension, fd }) }
    }

    /// Imports a semaphore from `vkGetSemaphoreWin32HandleKHR` or an equivalent, for all queues
    /// that have the context and the device of `queue`. The NT handle is not closed; the app must
    /// close it.
    ///
    /// # Safety
    ///
    /// It is a binary semaphore of that device. Counting both APIs, signals and waits alternate for
    /// as long as the semaphore lives, and each wait is enqueued after its signal.
    #[cfg(windows)]
    pub unsafe fn import_opaque_win32(queue: &Queue, handle: BorrowedHandle<'_>) -> Result<Self> {
        let key = raw::CL_SEMAPHORE_HANDLE_OPAQUE_WIN32_KHR;
        let (extension, value) = (
            "cl_khr_external_semaphore_win32",
            handle.as_raw_handle() as usize,
        );
        // SAFETY: the caller's promise.
        unsafe {
            Self::import(
                queue,
                OsHandle {
                    key,
                    extension,
                    value,
                },
            )
        }
    }

    /// The handle, which is valid while this semaphore lives. No reference is handed over.
    pub fn as_raw(&self) -> raw::cl_semaphore_khr {
        self.handle.0
    }

    /// # Safety
    ///
    /// As for the public constructors.
    unsafe fn import(queue: &Queue, handle: OsHandle) -> Result<Self> {
        let (context, device) = (queue.context().clone(), queue.device().clone());
        handle.check_support(&device)?;
        let table = context.platform().extension(Table::load)?;
        let made = handle.import(|[key, value]| {
            let (kind, binary) = (
                raw::CL_SEMAPHORE_TYPE_KHR,
                raw::CL_SEMAPHORE_TYPE_BINARY_KHR,
            );
            let mut list = vec![kind.into(), binary.into(), key, value];
            // Only where it is needed, since its key changed while the extension was provisional.
            if context.devices().len() > 1 {
                let own = device.as_raw().expose_provenance() as u64;
                list.extend([raw::CL_SEMAPHORE_DEVICE_HANDLE_LIST_KHR.into(), own, 0]);
            }
            list.push(0);
            // SAFETY: the context is alive, the list ends with 0, and the caller vouches for the handle.
            unsafe {
                create!(
                    context.gate(),
                    table => clCreateSemaphoreWithPropertiesKHR(context.as_raw(), list.as_ptr())
                )
            }
        });
        let advice =
            "check that the handle is one of a binary semaphore, and comes from this device";
        Ok(Self {
            handle: Handle(made.map_err(|error| error.advising(advice))?),
            context,
            device,
            table,
        })
    }
}

impl Drop for Semaphore {
    fn drop(&mut self) {
        // SAFETY: this owns one reference. The driver keeps the semaphore until its commands have ended.
        log_failure(unsafe {
            call!(self.context.gate(), self.table => clReleaseSemaphoreKHR(self.handle.0))
        });
    }
}

impl Queue {
    /// Makes this queue's later commands wait until `semaphore` is signalled. It does not block.
    #[doc(alias = "clEnqueueWaitSemaphoresKHR")]
    pub fn wait_semaphore(&self, semaphore: &Semaphore) -> Result<()> {
        let table = semaphore.table;
        let function = named!(table.clEnqueueWaitSemaphoresKHR)?;
        self.use_semaphore("semaphore wait", function, semaphore)
    }

    /// Signals `semaphore` once this queue's earlier commands have ended. It flushes the queue, so that
    /// the other API may wait at once.
    #[doc(alias = "clEnqueueSignalSemaphoresKHR")]
    pub fn signal_semaphore(&self, semaphore: &Semaphore) -> Result<()> {
        let table = semaphore.table;
        let function = named!(table.clEnqueueSignalSemaphoresKHR)?;
        self.use_semaphore("semaphore signal", function, semaphore)?;
        self.flush()
    }

    fn use_semaphore(
        &self,
        name: &str,
        function: (&'static str, clEnqueueWaitSemaphoresKHR_fn),
        semaphore: &Semaphore,
    ) -> Result<()> {
        self.context().check_owns("semaphore", &semaphore.context)?;
        if *self.device() != semaphore.device {
            let device = &semaphore.device.gate().name;
            return Err(error!(
                InvalidInput,
                "the semaphore was imported for another device, {device:?}"
            ));
        }
        // SAFETY: it is alive, and of this context and device.
        unsafe { self.sink().use_semaphore(name, function, semaphore.handle) }
            .map_err(|error| error.about(format_args!("{name}")))
    }
}
