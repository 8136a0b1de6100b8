//! Host memory that a device reaches directly: a `CL_MEM_ALLOC_HOST_PTR` buffer that stays mapped.

use std::mem::ManuallyDrop;
use std::ptr::{self, NonNull};
use std::sync::{Arc, Mutex};

use super::Memory;
use crate::raw;
use crate::safe::driver::{create, lock};
use crate::safe::error::{Result, log_failure};
use crate::safe::object::{EventArgs, RawQueue, enqueue};
use crate::safe::{Context, Device, QueueProperties};

/// The context, start address and end address of every block, sorted.
static BLOCKS: Mutex<Vec<[usize; 3]>> = Mutex::new(Vec::new());

/// Pinned bytes, which begin uninitialised.
pub(crate) struct PinnedBlock {
    /// The buffer is leaked if it cannot be unmapped, as PoCL aborts on freeing a mapped buffer.
    buffer: ManuallyDrop<Memory>,
    device: Device,
    /// NULL if the map was refused.
    start: *mut u8,
    size: usize,
}

// SAFETY: a block owns its bytes as a `Box` does, and any thread may unmap them.
unsafe impl Send for PinnedBlock {}
// SAFETY: a `&PinnedBlock` exposes only the address of its bytes, and never accesses them.
unsafe impl Sync for PinnedBlock {}

impl PinnedBlock {
    /// Pins `size` bytes for the device of `queue`. `size` must not be 0.
    pub(crate) fn new(queue: &RawQueue, size: usize) -> Result<Self> {
        let flags = raw::CL_MEM_READ_WRITE | raw::CL_MEM_ALLOC_HOST_PTR;
        let block = Memory::allocate(&queue.context, flags, size).and_then(|buffer| {
            let (device, start) = (queue.device.clone(), ptr::null_mut());
            Self {
                buffer: ManuallyDrop::new(buffer),
                device,
                start,
                size,
            }
            .map()
        });
        block.map_err(|error| error.about(format_args!("{size} bytes of pinned memory")))
    }

    /// A queue for one map or unmap. On the app's queue that command would wait for the app's work,
    /// and keeping a queue for each block would cost a thread each on rusticl.
    fn temporary_queue(&self) -> Result<Arc<RawQueue>> {
        RawQueue::create(
            self.buffer.context(),
            &self.device,
            QueueProperties::empty(),
        )
        .map(Arc::new)
    }

    fn map(mut self) -> Result<Self> {
        let (queue, flags) = (
            self.temporary_queue()?,
            raw::CL_MAP_READ | raw::CL_MAP_WRITE,
        );
        let (raw, buffer, no_list) = (queue.handle.0, self.buffer.handle.0, ptr::null());
        let mapped = queue.take_event(|event| {
            // SAFETY: the range is the whole buffer, which is of the queue's context.
            let start = unsafe {
                create!(
                    queue.gate(),
                    clEnqueueMapBuffer(
                        raw,
                        buffer,
                        raw::CL_TRUE,
                        flags,
                        0,
                        self.size,
                        0,
                        no_list,
                        event
                    )
                )?
            };
            self.start = start.cast();
            Ok(())
        })?;
        queue.wait_and_release(mapped)?;
        let (mut blocks, entry) = (lock(&BLOCKS)?, self.entry());
        let place = blocks.partition_point(|other| *other < entry);
        blocks.insert(place, entry);
        Ok(self)
    }

    /// After an error, the block is still mapped.
    fn unmap(&self) -> Result<()> {
        lock(&BLOCKS)?.retain(|other| *other != self.entry());
        let queue = self.temporary_queue()?;
        let (buffer, start) = (self.buffer.handle.0, self.start.cast());
        // SAFETY: the address came from mapping this buffer, and its owner is done with it.
        unsafe {
            enqueue!(
                queue,
                EventArgs::NONE,
                clEnqueueUnmapMemObject(buffer, start)
            )?
        };
        log_failure(queue.wait_until_idle());
        Ok(())
    }

    pub(crate) fn bytes(&self) -> NonNull<[u8]> {
        // SAFETY: `new` gives out only a mapped block, and `create!` refuses NULL.
        NonNull::slice_from_raw_parts(unsafe { NonNull::new_unchecked(self.start) }, self.size)
    }

    /// Whether `address` lies in a block of `context`.
    pub(crate) fn any_holds(context: &Context, address: usize) -> bool {
        let context = context.as_raw().addr();
        lock(&BLOCKS).is_ok_and(|blocks| {
            let before = blocks.partition_point(|block| *block <= [context, address, usize::MAX]);
            (blocks[..before].last())
                .is_some_and(|&[owner, _, end]| owner == context && address < end)
        })
    }

    fn entry(&self) -> [usize; 3] {
        let (context, start) = (self.buffer.context().as_raw().addr(), self.start.addr());
        [context, start, start.saturating_add(self.size)]
    }
}

impl Drop for PinnedBlock {
    fn drop(&mut self) {
        if !self.start.is_null()
            // Try a second time before leaking the block.
            && let Err(error) = self.unmap().or_else(|_| self.unmap())
        {
            return log_failure(Err(error.about(format_args!("pinned memory is leaked"))));
        }
        // SAFETY: it is not used again.
        unsafe { ManuallyDrop::drop(&mut self.buffer) };
    }
}
