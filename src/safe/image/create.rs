//! Checking what is asked of a new image, and making it.

use std::ptr;

use super::geometry::{Geometry, three_axes};
use super::pixel::Format;
use super::{ImageFormat, ImageInfo, format};
use crate::safe::access::DeviceAccess;
use crate::safe::driver::{Handle, Need, Quirk, call, non_null};
use crate::safe::error::{Result, error};
use crate::safe::resource::{ImageLayout, ImageStorage, wait_for_dropped_memory};
use crate::safe::{Context, Device, Feature, Memory, MemoryKind, Version};

/// What is asked of a new image.
#[derive(Clone, Copy)]
pub(crate) struct NewImage {
    pub(crate) layout: ImageLayout,
    format: ImageFormat,
}

impl NewImage {
    pub(crate) fn of<F: Format, G: Geometry, D: DeviceAccess>(size: &[usize]) -> Result<Self> {
        Self::with_pixels::<G, D>(F::FORMAT, size_of::<F::Pixel>(), size)
    }

    pub(crate) fn in_format<G: Geometry, D: DeviceAccess>(
        format: ImageFormat,
        size: &[usize],
    ) -> Result<Self> {
        let pixel_size = (format.pixel_size())
            .ok_or_else(|| error!(Unsupported, "the size of a pixel of {format} is not known"))?;
        Self::with_pixels::<G, D>(format, pixel_size, size)
    }

    /// Describes an image that other code made, unless it does not fit `G`, `D` and `wanted`.
    ///
    /// # Safety
    ///
    /// `handle` is a live memory object of the context's library.
    pub(crate) unsafe fn inspect<G: Geometry, D: DeviceAccess>(
        context: &Context,
        handle: Handle,
        wanted: Option<ImageFormat>,
    ) -> Result<Self> {
        // SAFETY: the caller's promise.
        unsafe { Memory::inspect(context, handle, G::KIND, D::DEVICE_FLAGS)? };
        let info = ImageInfo { context, handle };
        match (info.format()?, wanted) {
            (format, Some(wanted)) if format != wanted => Err(error!(
                InvalidInput,
                "the image is in {format}, not in {wanted}; a `DynImage` takes any format"
            )),
            (format, _) => Self::in_format::<G, D>(format, &info.extent(G::KIND)?),
        }
    }

    fn with_pixels<G: Geometry, D: DeviceAccess>(
        format: ImageFormat,
        pixel_size: usize,
        size: &[usize],
    ) -> Result<Self> {
        let layout = ImageLayout {
            kind: G::KIND,
            format: format.as_raw(),
            pixel_size,
            flags: D::DEVICE_FLAGS,
            extent: three_axes(size, 1),
            row_pitch: 0,
            size: size_in_bytes(size, pixel_size)?,
        };
        Ok(Self { layout, format })
    }

    /// Makes an image whose contents are unspecified.
    #[inline]
    pub(super) fn allocate(self, context: &Context) -> Result<ImageStorage> {
        self.check_support(context)?;
        (context.check_room(self.layout.size))
            .map_err(|error| error.about(format_args!("an image of {:?}", self.layout.extent)))?;
        if self.layout.kind == MemoryKind::IMAGE_1D_BUFFER {
            let buffer = Memory::allocate(context, self.layout.flags, self.layout.size)?;
            return self.create_over(buffer, self.layout.size, self.layout.extent[0]);
        }
        wait_for_dropped_memory(context)?;
        // SAFETY: there is no buffer.
        let handle = unsafe { self.layout.create(context, ptr::null_mut())? };
        let memory = Memory::allocated(context, handle, self.layout.size);
        self.check_pixel_size(ImageInfo::of(&memory))?;
        Ok(ImageStorage {
            memory,
            buffer: None,
            layout: self.layout,
        })
    }

    /// Makes an image of `buffer`, which holds `room` bytes, with rows `row_pitch` pixels apart.
    #[inline]
    pub(crate) fn create_over(
        self,
        mut buffer: Memory,
        room: usize,
        row_pitch: usize,
    ) -> Result<ImageStorage> {
        let (context, [width, height, _]) = (buffer.context(), self.layout.extent);
        self.check_support(context)?;
        let size = size_in_bytes(&[row_pitch, height], self.layout.pixel_size)?;
        if width > row_pitch || size > room {
            return Err(error!(
                InvalidInput,
                "an image of [{width}, {height}] with rows of {row_pitch} does not fit a buffer of {} pixels",
                room / self.layout.pixel_size
            ));
        }
        let mut layout = ImageLayout {
            size,
            ..self.layout
        };
        if self.layout.kind == MemoryKind::IMAGE_2D {
            context
                .devices()
                .iter()
                .try_for_each(|device| check_pitch(device, row_pitch))?;
            layout.row_pitch = row_pitch * self.layout.pixel_size;
        }
        let storage = match buffer.start {
            0 => buffer.whole(),
            start if context.has(Quirk::MisplacesImagesOverSubBuffers) => {
                let name = &context.gate().name;
                return Err(error!(
                    Unsupported,
                    "{name:?} makes no image over a sub-buffer that starts {start} bytes in"
                ));
            }
            _ => buffer.handle,
        };
        // SAFETY: the buffer is of this context, and holds every row.
        let handle = unsafe { layout.create(context, storage.0)? };
        let memory = buffer.adopt_view(handle, 0);
        self.check_pixel_size(ImageInfo::of(&memory))?;
        Ok(ImageStorage {
            memory,
            buffer: Some(buffer),
            layout,
        })
    }

    /// Takes over one reference to a live image of this layout and of `context`, unless it fails.
    #[inline]
    pub(crate) fn adopt(self, context: &Context, handle: Handle) -> Result<ImageStorage> {
        self.adopt_as(context, handle, |whole| Memory::adopt(context, whole))
    }

    /// As [`NewImage::adopt`], where `adopt` takes over one reference to the allocation.
    pub(super) fn adopt_as(
        self,
        context: &Context,
        handle: Handle,
        adopt: impl FnOnce(Handle) -> Memory,
    ) -> Result<ImageStorage> {
        let info = ImageInfo { context, handle };
        context.require(Feature::Images)?;
        self.check_pixel_size(info)?;
        if self.layout.kind != MemoryKind::IMAGE_1D_BUFFER {
            return Ok(ImageStorage {
                memory: adopt(handle),
                buffer: None,
                layout: self.layout,
            });
        }
        let buffer = Handle(non_null("clGetImageInfo", info.buffer_handle()?.0)?);
        // SAFETY: the image keeps its buffer alive.
        unsafe { call!(context.gate(), clRetainMemObject(buffer.0))? };
        let mut buffer = adopt(buffer);
        Ok(ImageStorage {
            memory: buffer.adopt_view(handle, 0),
            buffer: Some(buffer),
            layout: self.layout,
        })
    }

    /// A driver that reckons with larger pixels would run past the host's slices.
    #[inline]
    fn check_pixel_size(self, info: ImageInfo<'_>) -> Result<()> {
        let (format, pixel_size) = (self.format, self.layout.pixel_size);
        match info.element_size()? {
            size if size == pixel_size => Ok(()),
            size => Err(error!(
                BadAnswer,
                "the driver takes a pixel of {format} for {size} bytes, not {pixel_size}"
            )),
        }
    }

    /// Refuses a format or a size that a device lacks, which not every driver does.
    #[inline]
    pub(crate) fn check_support(self, context: &Context) -> Result<()> {
        let (format, ImageLayout { kind, extent, .. }) = (self.format, self.layout);
        if !format::supported(context, kind, self.layout.flags)?.contains(&format) {
            let name = &context.gate().name;
            return Err(error!(
                Unsupported,
                "{name:?} has no {kind:?} in {format} with this access"
            ));
        }
        for device in context.devices() {
            let (most, name) = (largest(device, kind)?, &device.gate().name);
            if extent.iter().zip(most).any(|(&side, most)| side > most) {
                return Err(error!(
                    Unsupported,
                    "an image of {extent:?} is over the {most:?} that {name:?} allows"
                ));
            }
        }
        Ok(())
    }
}

#[inline]
fn size_in_bytes(size: &[usize], pixel_size: usize) -> Result<usize> {
    let bytes = size
        .iter()
        .try_fold(pixel_size, |bytes, &side| bytes.checked_mul(side));
    match bytes.filter(|&bytes| isize::try_from(bytes).is_ok()) {
        Some(0) => Err(error!(InvalidInput, "an image of {size:?} has no pixel")),
        Some(bytes) => Ok(bytes),
        None => Err(error!(
            InvalidInput,
            "an image of {size:?} overflows the address space"
        )),
    }
}

#[inline]
fn largest(device: &Device, kind: MemoryKind) -> Result<[usize; 3]> {
    let (width, height) = (
        || device.image2d_max_width(),
        || device.image2d_max_height(),
    );
    Ok(match kind {
        MemoryKind::IMAGE_1D => [width()?, 1, 1],
        MemoryKind::IMAGE_1D_ARRAY => [width()?, device.image_max_array_size()?, 1],
        MemoryKind::IMAGE_1D_BUFFER => [device.image_max_buffer_size()?, 1, 1],
        MemoryKind::IMAGE_2D => [width()?, height()?, 1],
        MemoryKind::IMAGE_2D_ARRAY => [width()?, height()?, device.image_max_array_size()?],
        _ => [
            device.image3d_max_width()?,
            device.image3d_max_height()?,
            device.image3d_max_depth()?,
        ],
    })
}

/// A 3.0 device without 2D images over buffers gives an alignment of 0 (appendix H).
#[inline]
fn check_pitch(device: &Device, row_pitch: usize) -> Result<()> {
    let (what, name) = ("a 2D image over a buffer", &device.gate().name);
    let need = Need {
        version: Some(Version::V2_0),
        extension: Some("cl_khr_image2d_from_buffer"),
    };
    device.gate().require(what, need)?;
    match device.image_pitch_alignment()? as usize {
        0 => Err(error!(Unsupported, "{name:?} does not offer {what}")),
        alignment if row_pitch.is_multiple_of(alignment) => Ok(()),
        alignment => Err(error!(
            InvalidInput,
            "the rows of {what} on {name:?} must be a multiple of {alignment} pixels apart, not {row_pitch}"
        )),
    }
}
