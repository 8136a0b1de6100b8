//! One call into a driver, with nothing left to decide.

use std::cell::Cell;
use std::ffi::c_void;
use std::ptr;

use super::copy::HostCopy;
use super::place::{BufferAt, ImageAt, RectAt};
use crate::raw::{self, cl_mem_migration_flags};
use crate::safe::command::op::{MapKind, Mapped, WorkItems};
use crate::safe::driver::{Handle, call, create, has, release};
use crate::safe::error::Result;
use crate::safe::object::{EventArgs, RawQueue, enqueue};
use crate::safe::vector::UInt4;

/// The arguments of one `clEnqueue…` call. A copy's source comes before its destination. No size is 0.
#[derive(Clone, Copy)]
pub(crate) enum Call<'a> {
    Marker,
    Barrier,
    Launch(Handle, WorkItems<'a>),
    Transfer(HostCopy),
    /// The pattern's size is a power of two, up to 128 bytes.
    Fill {
        to: BufferAt,
        size: usize,
        pattern: &'a [u8],
        with_event: bool,
    },
    FillImage {
        to: ImageAt,
        extent: [usize; 3],
        color: [u32; 4],
        with_event: bool,
    },
    FillSvm {
        to: *mut c_void,
        size: usize,
        pattern: &'a [u8],
    },
    Copy(BufferAt, BufferAt, usize),
    CopyRect(RectAt, RectAt, [usize; 3]),
    CopyImage(ImageAt, ImageAt, [usize; 3]),
    CopyToImage(BufferAt, ImageAt, [usize; 3]),
    CopyFromImage(ImageAt, BufferAt, [usize; 3]),
    CopySvm(*mut c_void, *mut c_void, usize),
    Migrate(Handle, cl_mem_migration_flags),
    MigrateSvm(*mut c_void, usize, cl_mem_migration_flags),
    Map {
        what: MapWhat,
        kind: MapKind,
        result: &'a Cell<Mapped>,
    },
    Unmap(Mapped),
    #[cfg(feature = "sharing")]
    Sharing(super::SharingCall<'a>),
}

#[derive(Clone, Copy)]
pub(crate) enum MapWhat {
    Bytes(BufferAt, usize),
    Pixels(ImageAt, [usize; 3]),
    Svm(*mut c_void, usize),
}

impl Call<'_> {
    /// Whether this is a blocking call, which returns only once its command has ended.
    #[inline]
    pub(crate) fn blocks(&self) -> bool {
        match self {
            Self::Transfer(copy) => copy.blocks,
            Self::Map { kind, .. } => *kind != MapKind::WriteLater,
            _ => false,
        }
    }

    /// Whether the driver may still use the host's memory after the call has returned.
    pub(crate) fn touches_host(&self) -> bool {
        matches!(self, Self::Transfer(HostCopy { blocks: false, .. }))
    }

    /// # Safety
    ///
    /// The call's objects are alive and belong to the queue's context, and its offsets and sizes
    /// lie within them. The call races with no other use of them.
    pub(super) unsafe fn enqueue(&self, queue: &RawQueue, events: EventArgs<'_>) -> Result<()> {
        // SAFETY: the caller's promise. The driver copies a pattern or a colour before it returns.
        unsafe {
            match *self {
                Self::Marker => queue.enqueue_marker(events),
                Self::Barrier if has!(queue.gate(), clEnqueueBarrierWithWaitList) => {
                    enqueue!(queue, events, clEnqueueBarrierWithWaitList())
                }
                Self::Barrier => {
                    call!(queue.gate(), clEnqueueBarrier(queue.handle.0))?;
                    queue.enqueue_marker(events)
                }
                Self::Launch(kernel, items) => launch(queue, kernel, items, events),
                Self::Transfer(copy) => copy.enqueue(queue, events),
                Self::Fill {
                    with_event: true, ..
                }
                | Self::FillImage {
                    with_event: true, ..
                } if events.event.is_null() => {
                    let mut event = ptr::null_mut();
                    self.enqueue(
                        queue,
                        EventArgs {
                            event: &mut event,
                            ..events
                        },
                    )?;
                    if !event.is_null() {
                        release!(queue.gate(), clReleaseEvent(Handle(event)));
                    }
                    Ok(())
                }
                Self::Fill {
                    to, size, pattern, ..
                } => {
                    let aligned = Aligned::copy_of(pattern);
                    enqueue!(
                        queue,
                        events,
                        clEnqueueFillBuffer(to.0.0, aligned.as_ptr(), pattern.len(), to.1, size)
                    )
                }
                Self::FillImage {
                    to, extent, color, ..
                } => {
                    // Drivers load the colour as a vector, so it is aligned like one.
                    let color = UInt4::new(color);
                    enqueue!(
                        queue,
                        events,
                        clEnqueueFillImage(
                            to.0.0,
                            color.as_ptr().cast(),
                            to.1.as_ptr(),
                            extent.as_ptr()
                        )
                    )
                }
                Self::FillSvm { to, size, pattern } => {
                    let aligned = Aligned::copy_of(pattern);
                    enqueue!(
                        queue,
                        events,
                        clEnqueueSVMMemFill(to, aligned.as_ptr(), pattern.len(), size)
                    )
                }
                Self::Copy(from, to, size) => {
                    enqueue!(
                        queue,
                        events,
                        clEnqueueCopyBuffer(from.0.0, to.0.0, from.1, to.1, size)
                    )
                }
                Self::CopyRect(from, to, region) => enqueue!(
                    queue,
                    events,
                    clEnqueueCopyBufferRect(
                        from.0.0,
                        to.0.0,
                        from.1.as_ptr(),
                        to.1.as_ptr(),
                        region.as_ptr(),
                        from.2[0],
                        from.2[1],
                        to.2[0],
                        to.2[1]
                    )
                ),
                Self::CopyImage(from, to, extent) => {
                    let (source, target) = (from.1.as_ptr(), to.1.as_ptr());
                    enqueue!(
                        queue,
                        events,
                        clEnqueueCopyImage(from.0.0, to.0.0, source, target, extent.as_ptr())
                    )
                }
                Self::CopyToImage(from, to, extent) => {
                    let (origin, extent) = (to.1.as_ptr(), extent.as_ptr());
                    enqueue!(
                        queue,
                        events,
                        clEnqueueCopyBufferToImage(from.0.0, to.0.0, from.1, origin, extent)
                    )
                }
                Self::CopyFromImage(from, to, extent) => {
                    let (origin, extent) = (from.1.as_ptr(), extent.as_ptr());
                    enqueue!(
                        queue,
                        events,
                        clEnqueueCopyImageToBuffer(from.0.0, to.0.0, origin, extent, to.1)
                    )
                }
                Self::CopySvm(from, to, size) => enqueue!(
                    queue,
                    events,
                    clEnqueueSVMMemcpy(raw::CL_FALSE, to, from, size)
                ),
                Self::Migrate(object, flags) => enqueue!(
                    queue,
                    events,
                    clEnqueueMigrateMemObjects(1, &object.0, flags)
                ),
                Self::MigrateSvm(start, size, flags) => {
                    let mut start = start.cast_const();
                    enqueue!(
                        queue,
                        events,
                        clEnqueueSVMMigrateMem(1, &raw mut start, &size, flags)
                    )
                }
                Self::Map { what, kind, result } => map(queue, what, kind, result, events),
                #[cfg(feature = "sharing")]
                Self::Sharing(call) => call.enqueue(queue, events),
                Self::Unmap(Mapped {
                    object, address, ..
                }) => match object {
                    Some(object) => {
                        enqueue!(queue, events, clEnqueueUnmapMemObject(object.0, address))
                    }
                    None => enqueue!(queue, events, clEnqueueSVMUnmap(address)),
                },
            }
        }
    }
}

/// # Safety
///
/// As for [`Call::enqueue`].
#[inline(always)]
pub(super) unsafe fn launch(
    queue: &RawQueue,
    kernel: Handle,
    items: WorkItems<'_>,
    events: EventArgs<'_>,
) -> Result<()> {
    let (dimensions, global) = (items.global.len() as u32, items.global.as_ptr());
    let [offset, local] =
        [items.offset, items.local].map(|sizes| sizes.map_or(ptr::null(), <[usize]>::as_ptr));
    // SAFETY: each list is NULL or has an entry for each dimension. The rest is the caller's promise.
    unsafe {
        enqueue!(
            call_driver_hot;
            queue,
            events,
            clEnqueueNDRangeKernel(kernel.0, dimensions, offset, global, local)
        )
    }
}

/// # Safety
///
/// As for [`Call::enqueue`].
unsafe fn map(
    queue: &RawQueue,
    what: MapWhat,
    kind: MapKind,
    result: &Cell<Mapped>,
    events: EventArgs<'_>,
) -> Result<()> {
    let flags = match kind {
        MapKind::Read => raw::CL_MAP_READ,
        MapKind::Write | MapKind::WriteLater => raw::CL_MAP_READ | raw::CL_MAP_WRITE,
        MapKind::Discard => raw::CL_MAP_WRITE_INVALIDATE_REGION,
    };
    let blocks = raw::cl_bool::from(kind != MapKind::WriteLater);
    let (gate, on, mut mapped) = (queue.gate(), queue.handle.0, result.get());
    let (count, list, event) = (events.wait.count(), events.wait.as_ptr(), events.event);
    let [rows, slices] = &mut mapped.pitches;
    // SAFETY: the caller's promise.
    unsafe {
        (mapped.object, mapped.address) = match what {
            MapWhat::Bytes(BufferAt(buffer, offset), size) => (
                Some(buffer),
                create!(
                    gate,
                    clEnqueueMapBuffer(
                        on, buffer.0, blocks, flags, offset, size, count, list, event
                    )
                )?,
            ),
            MapWhat::Pixels(ImageAt(image, origin), extent) => (
                Some(image),
                create!(
                    gate,
                    clEnqueueMapImage(
                        on,
                        image.0,
                        blocks,
                        flags,
                        origin.as_ptr(),
                        extent.as_ptr(),
                        rows,
                        slices,
                        count,
                        list,
                        event
                    )
                )?,
            ),
            MapWhat::Svm(start, size) => {
                enqueue!(queue, events, clEnqueueSVMMap(blocks, flags, start, size))?;
                (None, start)
            }
        };
        // A map whose event is missing counts as refused, and no tracker records it. So unmap it
        // again.
        if !event.is_null() && event.read().is_null() {
            return Call::Unmap(mapped).enqueue(queue, EventArgs::NONE);
        }
    }
    result.set(mapped);
    Ok(())
}

/// A fill pattern. Drivers load it as a vector of its size, so it has the alignment of the largest
/// vector.
#[repr(C, align(128))]
struct Aligned([u8; 128]);

impl Aligned {
    fn copy_of(pattern: &[u8]) -> Self {
        let mut bytes = [0; 128];
        bytes[..pattern.len()].copy_from_slice(pattern);
        Self(bytes)
    }

    fn as_ptr(&self) -> *const c_void {
        self.0.as_ptr().cast()
    }
}
