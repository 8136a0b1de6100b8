//! Checking what is asked of a new image, and making it.

use std::ptr;

use super::geometry::{Geometry, three_axes};
use super::pixel::Format;
use super::{ImageFormat, ImageInfo, format};
use crate::raw::{cl_image_desc, cl_mem, cl_mem_flags};
use crate::safe::access::DeviceAccess;
use crate::safe::error::{Result, error};
use crate::safe::gate::{Need, call, create, has, non_null};
use crate::safe::handle::Handle;

use crate::safe::{Context, Device, Feature, Memory, MemoryKind, Version};

/// An image without its Rust types.
pub(super) struct Storage {
    pub(super) memory: Memory,
    /// The buffer that holds the pixels, if one does.
    pub(super) buffer: Option<Memory>,
    pub(super) layout: Layout,
}

/// What kind of image it is, and how large.
#[derive(Clone, Copy)]
pub(super) struct Layout {
    pub(super) kind: MemoryKind,
    format: ImageFormat,
    pub(super) pixel_size: usize,
    flags: cl_mem_flags,
    /// No axis is 0. The layers of a 1D array are on the second, as in a region.
    pub(super) extent: [usize; 3],
    /// The bytes that it takes, or covers of a buffer. At most `isize::MAX`.
    pub(super) size: usize,
}

impl Layout {
    pub(super) fn of<F: Format, G: Geometry, D: DeviceAccess>(size: &[usize]) -> Result<Self> {
        let pixel_size = size_of::<F::Pixel>();
        Ok(Self {
            kind: G::KIND,
            format: F::FORMAT,
            pixel_size,
            flags: D::DEVICE_FLAGS,
            extent: three_axes(size, 1),
            size: size_in_bytes(size, pixel_size)?,
        })
    }

    /// Makes an image whose contents are unspecified.
    pub(super) fn allocate(self, context: &Context) -> Result<Storage> {
        self.check_support(context)?;
        (context.check_room(self.size))
            .map_err(|error| error.about(format_args!("an image of {:?}", self.extent)))?;
        if self.kind == MemoryKind::IMAGE_1D_BUFFER {
            let buffer = Memory::allocate(context, self.flags, self.size)?;
            return self.create_over(buffer, self.size, self.extent[0]);
        }
        // SAFETY: there is no buffer.
        let memory = Memory::adopt(context, unsafe {
            self.create(context, ptr::null_mut(), 0)?
        });
        self.check_pixel_size(ImageInfo::of(&memory))?;
        Ok(Storage {
            memory,
            buffer: None,
            layout: self,
        })
    }

    /// Makes an image of `buffer`, which holds `room` bytes, with rows `row_pitch` pixels apart.
    pub(super) fn create_over(
        self,
        mut buffer: Memory,
        room: usize,
        row_pitch: usize,
    ) -> Result<Storage> {
        let (context, [width, height, _]) = (buffer.context(), self.extent);
        self.check_support(context)?;
        let size = size_in_bytes(&[row_pitch, height], self.pixel_size)?;
        if width > row_pitch || size > room {
            return Err(error!(
                InvalidInput,
                "an image of [{width}, {height}] with rows of {row_pitch} does not fit a buffer of {} pixels",
                room / self.pixel_size
            ));
        }
        let mut row_bytes = 0;
        if self.kind == MemoryKind::IMAGE_2D {
            context
                .devices()
                .iter()
                .try_for_each(|device| check_pitch(device, row_pitch))?;
            row_bytes = row_pitch * self.pixel_size;
        }
        // SAFETY: the buffer is of this context, and holds every row.
        let handle = unsafe { self.create(context, buffer.handle.0, row_bytes)? };
        let memory = buffer.adopt_view(handle, 0);
        self.check_pixel_size(ImageInfo::of(&memory))?;
        Ok(Storage {
            memory,
            buffer: Some(buffer),
            layout: Self { size, ..self },
        })
    }

    /// Takes over one reference to the image of this layout that `info` asks, unless it fails.
    pub(super) fn adopt(self, info: ImageInfo<'_>) -> Result<Storage> {
        let ImageInfo { context, handle } = info;
        context.require(Feature::Images)?;
        self.check_pixel_size(info)?;
        if self.kind != MemoryKind::IMAGE_1D_BUFFER {
            return Ok(Storage {
                memory: Memory::adopt(context, handle),
                buffer: None,
                layout: self,
            });
        }
        let buffer = Handle(non_null("clGetImageInfo", info.buffer_handle()?.0)?);
        // SAFETY: the image keeps its buffer alive.
        unsafe { call!(context.gate(), clRetainMemObject(buffer.0))? };
        let mut buffer = Memory::adopt(context, buffer);
        Ok(Storage {
            memory: buffer.adopt_view(handle, 0),
            buffer: Some(buffer),
            layout: self,
        })
    }

    /// A driver that reckons with larger pixels would run past the host's slices.
    fn check_pixel_size(self, info: ImageInfo<'_>) -> Result<()> {
        let Self {
            format, pixel_size, ..
        } = self;
        match info.element_size()? {
            size if size == pixel_size => Ok(()),
            size => Err(error!(
                BadAnswer,
                "the driver takes a pixel of {format} for {size} bytes, not {pixel_size}"
            )),
        }
    }

    /// Refuses a format or a size that a device lacks, which not every driver does.
    fn check_support(self, context: &Context) -> Result<()> {
        let Self {
            kind,
            format,
            extent,
            ..
        } = self;
        if !format::supported(context, kind, self.flags)?.contains(&format) {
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

    /// # Safety
    ///
    /// `buffer` is NULL, or a buffer of `context` that holds the image at this pitch.
    unsafe fn create(self, context: &Context, buffer: cl_mem, row_pitch: usize) -> Result<Handle> {
        let Self {
            kind,
            flags,
            extent: [width, rows, slices],
            ..
        } = self;
        let (gate, raw) = (context.gate(), context.as_raw());
        let (format, host) = (&self.format.as_raw(), ptr::null_mut());
        let (image_height, image_depth, image_array_size) = match kind {
            MemoryKind::IMAGE_1D_ARRAY => (0, 0, rows),
            MemoryKind::IMAGE_2D => (rows, 0, 0),
            MemoryKind::IMAGE_2D_ARRAY => (rows, 0, slices),
            MemoryKind::IMAGE_3D => (rows, slices, 0),
            _ => (0, 0, 0),
        };
        let description = &cl_image_desc {
            image_type: kind.as_raw(),
            image_width: width,
            image_height,
            image_depth,
            image_array_size,
            image_row_pitch: row_pitch,
            image_slice_pitch: 0,
            num_mip_levels: 0,
            num_samples: 0,
            buffer,
        };
        let is_old = !has!(gate, clCreateImage) && buffer.is_null();
        // SAFETY: the context is alive, there is no host pointer, and the caller vouches for the
        // buffer. `clCreateImage3D` takes no depth of 1.
        unsafe {
            match kind {
                MemoryKind::IMAGE_2D if is_old => {
                    create!(
                        gate,
                        clCreateImage2D(raw, flags, format, width, rows, 0, host)
                    )
                }
                MemoryKind::IMAGE_3D if is_old && slices > 1 => {
                    create!(
                        gate,
                        clCreateImage3D(raw, flags, format, width, rows, slices, 0, 0, host)
                    )
                }
                _ => create!(gate, clCreateImage(raw, flags, format, description, host)),
            }
        }
        .map(Handle)
        .map_err(|error| error.about(format_args!("an image of {:?}", self.extent)))
    }
}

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
