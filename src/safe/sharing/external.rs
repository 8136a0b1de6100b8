//! Buffers and images in memory that another API has exported.

#[cfg(unix)]
use std::fs::File;
#[cfg(unix)]
use std::io::{Seek, SeekFrom};
use std::marker::PhantomData;
#[cfg(unix)]
use std::os::fd::OwnedFd;
#[cfg(windows)]
use std::os::windows::io::{AsRawHandle, BorrowedHandle};
use std::ptr;

use bytemuck::Pod;

use super::named;
use super::os_handle::OsHandle;
use crate::raw::{self, ext::khr_external_memory};
use crate::safe::access::DeviceAccess;
use crate::safe::driver::{Handle, Quirk, create};
use crate::safe::error::{Result, error};
use crate::safe::geometry::Geometry;
use crate::safe::image::NewImage;
use crate::safe::pixel::Format;
use crate::safe::resource::{Handover, ImageStorage, release, size_of_elements};
use crate::safe::{Buffer, Context, DynImage, Image, ImageFormat, Memory, MemoryKind};

/// Memory that another API has exported, for [`Buffer::import`] or [`Image::import`].
///
/// A file descriptor is always closed: by the driver after an import, and otherwise when this value
/// is dropped. A Windows handle is not closed; the app must close it.
#[derive(Debug)]
#[must_use]
#[doc(alias = "cl_khr_external_memory")]
pub struct ExternalMemory<'a> {
    handle: OsHandle,
    size: u64,
    row_pitch: usize,
    borrows: PhantomData<&'a ()>,
}

#[cfg(unix)]
impl ExternalMemory<'static> {
    /// An allocation of `size` bytes from `vkGetMemoryFdKHR` or an equivalent, for the device and
    /// driver that made it.
    pub fn opaque_fd(fd: OwnedFd, size: u64) -> Self {
        let key = raw::CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_FD_KHR;
        let extension = "cl_khr_external_memory_opaque_fd";
        Self::new(OsHandle { key, extension, fd }, size)
    }

    /// A Linux `dma_buf`. Its size is read from the descriptor.
    ///
    /// # Errors
    ///
    /// [`InvalidInput`](crate::ErrorKind::InvalidInput) for a descriptor without a size, such as a
    /// pipe or a sync file.
    pub fn dma_buf(fd: OwnedFd) -> Result<Self> {
        let mut file = File::from(fd);
        let size = (file.seek(SeekFrom::End(0)).ok())
            .filter(|&size| size > 0 && file.rewind().is_ok())
            .ok_or_else(|| {
                error!(
                    InvalidInput,
                    "the descriptor has no size, so it is no dma-buf"
                )
            })?;
        let key = raw::CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR;
        let (extension, fd) = ("cl_khr_external_memory_dma_buf", file.into());
        Ok(Self::new(OsHandle { key, extension, fd }, size))
    }
}

#[cfg(windows)]
impl<'a> ExternalMemory<'a> {
    /// An allocation of `size` bytes from `vkGetMemoryWin32HandleKHR` or an equivalent, as an NT
    /// handle.
    pub fn opaque_win32(handle: BorrowedHandle<'a>, size: u64) -> Self {
        let key = raw::CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_WIN32_KHR;
        let (extension, value) = (
            "cl_khr_external_memory_win32",
            handle.as_raw_handle() as usize,
        );
        Self::new(
            OsHandle {
                key,
                extension,
                value,
            },
            size,
        )
    }
}

impl ExternalMemory<'_> {
    /// Declares that a 2D image has a linear layout, with rows `bytes` apart, as in most dma-bufs.
    /// Without this, an opaque image has the driver's own layout, which Vulkan calls optimal
    /// tiling.
    pub fn row_pitch(self, bytes: usize) -> Self {
        Self {
            row_pitch: bytes,
            ..self
        }
    }

    fn new(handle: OsHandle, size: u64) -> Self {
        Self {
            handle,
            size,
            row_pitch: 0,
            borrows: PhantomData,
        }
    }

    /// Has `make` create an object of `size` bytes from a list of properties.
    fn import(
        self,
        context: &Context,
        size: usize,
        make: impl FnOnce(*const u64) -> Result<raw::cl_mem>,
    ) -> Result<(Handle, Handover)> {
        (context.devices().iter()).try_for_each(|device| self.handle.check_support(device))?;
        if size == 0 || size as u64 > self.size {
            let room = self.size;
            return Err(error!(
                InvalidInput,
                "{size} bytes cannot be imported from memory of {room} bytes"
            ));
        }
        let table = (context.platform()).extension(khr_external_memory::Table::load)?;
        let handover = Handover {
            acquire: named!(table.clEnqueueAcquireExternalMemObjectsKHR)?,
            release: named!(table.clEnqueueReleaseExternalMemObjectsKHR)?,
        };
        let made = (self.handle).import(|[key, value]| make([key, value, 0].as_ptr()));
        let made = made.map_err(|error| {
            if error.code().is_some() {
                error.advising(ADVICE)
            } else {
                error
            }
        })?;
        Ok((Handle(made), handover))
    }

    /// # Safety
    ///
    /// As for [`Buffer::import`].
    unsafe fn import_buffer(
        self,
        context: &Context,
        flags: raw::cl_mem_flags,
        size: usize,
    ) -> Result<Memory> {
        // SAFETY: the context is alive, the list ends with 0, and the caller vouches for the memory.
        let (handle, handover) = self.import(context, size, |list| unsafe {
            create!(
                context.gate(),
                clCreateBufferWithProperties(context.as_raw(), list, flags, size, ptr::null_mut())
            )
        })?;
        let memory = Memory::adopt(context, handle);
        memory.share_through(handover)?;
        Ok(memory)
    }

    /// # Safety
    ///
    /// As for [`Image::import`].
    unsafe fn import_image(self, context: &Context, new: NewImage) -> Result<ImageStorage> {
        let (mut layout, [width, rows, _]) = (new.layout, new.layout.extent);
        new.check_support(context)?;
        if layout.kind == MemoryKind::IMAGE_1D_BUFFER {
            return Err(error!(
                InvalidInput,
                "an image over a buffer is not imported: import the buffer, and call `from_buffer`"
            ));
        }
        if let pitch @ 1.. = self.row_pitch {
            let is_whole = pitch.is_multiple_of(layout.pixel_size);
            if layout.kind != MemoryKind::IMAGE_2D || !is_whole || pitch < width * layout.pixel_size
            {
                return Err(error!(
                    InvalidInput,
                    "a row pitch is for a 2D image, and is {width} or more whole pixels, not {pitch} bytes"
                ));
            }
            (layout.row_pitch, layout.size) = (pitch, pitch.saturating_mul(rows));
            if context.has(Quirk::RefusesImportedPitch) {
                // SAFETY: the caller's promise.
                let buffer = unsafe { self.import_buffer(context, layout.flags, layout.size)? };
                return new.create_over(buffer, layout.size, pitch / layout.pixel_size);
            }
        }
        let (description, host) = (layout.description(ptr::null_mut()), ptr::null_mut());
        // SAFETY: the context is alive, the list ends with 0, and the caller vouches for the memory.
        let (handle, handover) = self.import(context, layout.size, |list| unsafe {
            create!(
                context.gate(),
                clCreateImageWithProperties(
                    context.as_raw(),
                    list,
                    layout.flags,
                    &layout.format,
                    &description,
                    host
                )
            )
        })?;
        let storage =
            (new.adopt(context, handle)).inspect_err(|_| release(context.gate(), handle))?;
        storage.memory.share_through(handover)?;
        Ok(storage)
    }
}

const ADVICE: &str = "check that the handle is one of memory, that its size and layout are as stated, \
                      and that it comes from this device";

impl<T: Pod, D: DeviceAccess> Buffer<T, D> {
    /// Makes a buffer of the first `len` elements of another API's memory. It can be used between
    /// [`Queue::acquire`](crate::Queue::acquire) and [`Queue::release`](crate::Queue::release).
    ///
    /// # Errors
    ///
    /// [`Unsupported`](crate::ErrorKind::Unsupported) if a device does not take this kind of handle,
    /// and [`InvalidInput`](crate::ErrorKind::InvalidInput) if `len` is 0 or more than the memory holds.
    ///
    /// # Safety
    ///
    /// The handle and the size are those of one allocation, which the context's devices can reach.
    /// From when each acquire runs until the next release has ended, nothing else touches that
    /// allocation, not even another import of it. No element is read before an API has written it.
    #[doc(alias = "clCreateBufferWithProperties")]
    pub unsafe fn import(
        context: &Context,
        memory: ExternalMemory<'_>,
        len: usize,
    ) -> Result<Self> {
        let size = size_of_elements::<T>(len)?;
        // SAFETY: the caller's promise.
        let memory = unsafe { memory.import_buffer(context, D::DEVICE_FLAGS, size)? };
        Ok(Self::new(memory, len))
    }
}

impl<F: Format, G: Geometry, D: DeviceAccess> Image<F, G, D> {
    /// Makes an image in another API's memory. It is used, and fails, as [`Buffer::import`] says.
    ///
    /// # Safety
    ///
    /// As for [`Buffer::import`], and the memory holds an image of this format, size and layout.
    #[doc(alias = "clCreateImageWithProperties")]
    pub unsafe fn import(
        context: &Context,
        memory: ExternalMemory<'_>,
        size: G::Coords,
    ) -> Result<Self> {
        let new = NewImage::of::<F, G, D>(size.as_ref())?;
        // SAFETY: the caller's promise.
        unsafe { memory.import_image(context, new) }.map(Self::new)
    }
}

impl<G: Geometry, D: DeviceAccess> DynImage<G, D> {
    /// As [`Image::import`].
    ///
    /// # Safety
    ///
    /// As for [`Image::import`].
    pub unsafe fn import(
        context: &Context,
        memory: ExternalMemory<'_>,
        format: ImageFormat,
        size: G::Coords,
    ) -> Result<Self> {
        let new = NewImage::in_format::<G, D>(format, size.as_ref())?;
        // SAFETY: the caller's promise.
        unsafe { memory.import_image(context, new) }.map(Self::new)
    }
}
