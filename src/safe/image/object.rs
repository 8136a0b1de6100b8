//! Typed images.

use std::fmt;
use std::marker::PhantomData;

use bytemuck::Zeroable;

use super::create::NewImage;
use super::geometry::{
    Geometry, Line, LineArray, LineBuffer, Plane, PlaneArray, Volume, three_axes,
};
use super::pixel::Format;
use super::{ChannelOrder, ImageInfo};
use crate::raw::cl_mem;
use crate::safe::access::{DeviceAccess, ReadWrite, Readable, Writable};
use crate::safe::command::Op;
use crate::safe::driver::Handle;
use crate::safe::error::{Result, error};
use crate::safe::kernel::{Arg, ArgType, AsArg, ByReference, Class};
use crate::safe::queue::{HasMemory, Migration};
use crate::safe::resource::{Area, ImageStorage, check_lengths};
use crate::safe::{Buffer, Context, Memory, MemoryObject, Queue};

/// Pixels in a device's memory, which kernels read through a [`Sampler`](crate::Sampler).
///
/// `F` is a [format](crate::pixel), `G` a [geometry](crate::geometry), and `D` what kernels may
/// do. A [`Queue`] moves the contents. On the host, pixels lie row after row without gaps.
///
/// ```
/// use dyncl::pixel::{Rgba, Unorm8};
/// use dyncl::{Feature, Image2d};
///
/// # let queue = dyncl::Queue::auto()?;
/// if queue.context().supports(Feature::Images) {
///     let mut image = Image2d::<Rgba<Unorm8>>::zeros(&queue, [640, 480])?;
///     queue.fill_image(image.region_mut([1, 0], [8, 8])?, [255, 0, 0, 255])?;
///     let corner = queue.download_image(image.region([0, 0], [2, 1])?)?;
///     assert_eq!(corner, [[0, 0, 0, 0], [255, 0, 0, 255]]);
/// }
/// # Ok::<(), dyncl::Error>(())
/// ```
///
/// # As a kernel's argument
///
/// `&image` is for a `read_only` parameter, and `&mut image` for one that is written. `D` must
/// allow that access, so neither of these compiles:
///
/// ```compile_fail,E0277
/// # use dyncl::{Image2d, Kernel, Queue, access::ReadOnly, pixel::R};
/// # fn run(queue: &Queue, kernel: &mut Kernel, mut image: Image2d<R<f32>, ReadOnly>) {
/// unsafe { queue.launch(kernel, [8, 8], (&mut image,)) };
/// # }
/// ```
///
/// ```compile_fail,E0277
/// # use dyncl::{Image2d, Kernel, Queue, access::WriteOnly, pixel::R};
/// # fn run(queue: &Queue, kernel: &mut Kernel, image: Image2d<R<f32>, WriteOnly>) {
/// unsafe { queue.launch(kernel, [8, 8], (&image,)) };
/// # }
/// ```
pub struct Image<F, G, D = ReadWrite> {
    pub(super) storage: ImageStorage,
    types: PhantomData<fn(F, G) -> D>,
}

/// An `image1d_t`, of the size `[width]`. It needs OpenCL 1.2.
pub type Image1d<F, D = ReadWrite> = Image<F, Line, D>;
/// An `image1d_array_t`, of the size `[width, layers]`. It needs OpenCL 1.2.
pub type Image1dArray<F, D = ReadWrite> = Image<F, LineArray, D>;
/// An `image1d_buffer_t`, of the size `[width]`. It needs OpenCL 1.2.
pub type Image1dBuffer<F, D = ReadWrite> = Image<F, LineBuffer, D>;
/// An `image2d_t`, of the size `[width, height]`.
pub type Image2d<F, D = ReadWrite> = Image<F, Plane, D>;
/// An `image2d_array_t`, of the size `[width, height, layers]`. It needs OpenCL 1.2.
pub type Image2dArray<F, D = ReadWrite> = Image<F, PlaneArray, D>;
/// An `image3d_t`, of the size `[width, height, depth]`. A depth of 1 needs OpenCL 1.2.
pub type Image3d<F, D = ReadWrite> = Image<F, Volume, D>;

impl<F: Format, G: Geometry, D: DeviceAccess> Image<F, G, D> {
    /// Makes an image whose bytes are all 0.
    ///
    /// # Errors
    ///
    /// [`Unsupported`](crate::ErrorKind::Unsupported) if a device lacks images, this geometry, this
    /// format or this size, and [`InvalidInput`](crate::ErrorKind::InvalidInput) if an axis is 0.
    #[doc(alias("clCreateImage", "clCreateImage2D", "clCreateImage3D"))]
    pub fn zeros(queue: &Queue, size: G::Coords) -> Result<Self> {
        Self::filled(queue, size, F::Pixel::zeroed())
    }

    /// Makes an image whose pixels are all `pixel`. It fails as [`Image::zeros`] does.
    pub fn filled(queue: &Queue, size: G::Coords, pixel: F::Pixel) -> Result<Self> {
        let mut image = Self::allocate(queue, NewImage::of::<F, G, D>(size.as_ref())?)?;
        queue.fill_image(&mut image, pixel)?;
        Ok(image)
    }

    /// Makes an image that holds a copy of `pixels`. It fails as [`Image::zeros`] does.
    pub fn from_slice(queue: &Queue, size: G::Coords, pixels: &[F::Pixel]) -> Result<Self> {
        let new = NewImage::of::<F, G, D>(size.as_ref())?;
        check_lengths("upload", pixels.len(), new.layout.extent.iter().product())?;
        let mut image = Self::allocate(queue, new)?;
        queue.write_image(&mut image, pixels)?;
        Ok(image)
    }

    /// Makes a copy with its own storage, on a queue of the same context.
    pub fn try_clone(&self, queue: &Queue) -> Result<Self> {
        let mut clone = Self::allocate(queue, NewImage::of::<F, G, D>(self.size().as_ref())?)?;
        queue.copy_image(self, &mut clone)?;
        Ok(clone)
    }

    /// Takes over one reference to an image, whose size is queried from the driver and whose format
    /// is checked against `F`. After an error, the caller still owns it.
    ///
    /// # Safety
    ///
    /// `raw` is NULL, which is an error, or a live image of `context` of the kind `G`, which the
    /// host may read and write and kernels may use as `D` says, and the caller owns the reference.
    /// Its contents are initialised, and it is neither mapped nor in use. While the result is in
    /// use, nothing else touches its storage.
    pub unsafe fn from_raw(context: &Context, raw: cl_mem) -> Result<Self> {
        let info = ImageInfo {
            context,
            handle: Handle::given(raw)?,
        };
        let format = info.format()?;
        if format != F::FORMAT {
            return Err(error!(
                InvalidInput,
                "the image is in {format}, not in {}",
                F::FORMAT
            ));
        }
        let new = NewImage::of::<F, G, D>(&info.extent(G::KIND)?)?;
        new.adopt(context, info.handle).map(Self::new)
    }

    /// The number of pixels on each axis.
    pub fn size(&self) -> G::Coords {
        let mut size = G::Coords::default();
        size.as_mut()
            .iter_mut()
            .zip(self.storage.layout.extent)
            .for_each(|(axis, side)| *axis = side);
        size
    }

    /// The context that the image belongs to.
    pub fn context(&self) -> &Context {
        self.storage.memory.context()
    }

    /// The memory object, for queries.
    pub fn memory(&self) -> &Memory {
        &self.storage.memory
    }

    /// The queries that only an image has.
    pub fn info(&self) -> ImageInfo<'_> {
        ImageInfo::of(&self.storage.memory)
    }

    /// The handle, which is valid while this image lives. No reference is handed over.
    ///
    /// Use the handle on the in-order queue that last wrote the image: see [`Queue::as_raw`].
    pub fn as_raw(&self) -> cl_mem {
        self.storage.memory.handle.0
    }

    pub(super) fn whole(&self) -> Area<'_> {
        Area {
            image: &self.storage,
            origin: [0; 3],
            extent: self.storage.layout.extent,
        }
    }

    pub(super) fn part(&self, origin: G::Coords, extent: G::Coords) -> Result<Area<'_>> {
        let part = self.whole().part(
            three_axes(origin.as_ref(), 0),
            three_axes(extent.as_ref(), 1),
        );
        part.ok_or_else(|| {
            error!(
                InvalidInput,
                "a region of {extent:?} at {origin:?} is not within an image of {:?}",
                self.size()
            )
        })
    }

    /// The caller initialises the contents before anyone else can read them.
    fn allocate(queue: &Queue, new: NewImage) -> Result<Self> {
        new.allocate(queue.context()).map(Self::new)
    }

    fn over(buffer: &mut Buffer<F::Pixel, D>, size: &[usize], row_pitch: usize) -> Result<Self> {
        let (new, room) = (NewImage::of::<F, G, D>(size)?, buffer.span().size);
        new.create_over(buffer.memory().share(), room, row_pitch)
            .map(Self::new)
    }

    pub(crate) fn new(storage: ImageStorage) -> Self {
        Self {
            storage,
            types: PhantomData,
        }
    }

    const fn arg_type(writes: bool) -> ArgType {
        let is_depth = F::FORMAT.order.as_raw() == ChannelOrder::DEPTH.as_raw();
        let name = if is_depth { G::C_DEPTH_NAME } else { G::C_NAME };
        ArgType::named::<F>(Class::Image(name), G::RUST_NAME, writes)
    }
}

impl<F: Format, D: DeviceAccess> Image1dBuffer<F, D> {
    /// Makes an image whose pixels are the elements of `buffer`. The image may outlive the buffer.
    ///
    /// For the order of commands and for mapping, the image and the buffer count as one object.
    pub fn from_buffer(buffer: &mut Buffer<F::Pixel, D>) -> Result<Self> {
        let width = buffer.len();
        Self::over(buffer, &[width], width)
    }
}

impl<F: Format, D: DeviceAccess> Image2d<F, D> {
    /// Makes an image whose pixels are elements of `buffer`. The image may outlive the buffer.
    ///
    /// The rows are `row_pitch` pixels apart, which must be a multiple of the devices'
    /// [`image_pitch_alignment`](crate::Device::image_pitch_alignment). For the order of commands
    /// and for mapping, the image and the buffer count as one object. This needs OpenCL 2.x or
    /// `cl_khr_image2d_from_buffer`.
    pub fn from_buffer(
        buffer: &mut Buffer<F::Pixel, D>,
        size: [usize; 2],
        row_pitch: usize,
    ) -> Result<Self> {
        Self::over(buffer, &size, row_pitch)
    }
}

impl<F: Format, G: Geometry, D: Readable> AsArg<ByReference> for &Image<F, G, D> {
    const TYPE: &'static ArgType = &Image::<F, G, D>::arg_type(false);

    #[inline]
    fn as_arg(&mut self) -> Result<Arg<'_>> {
        Ok(Arg::memory(
            <Self as AsArg<ByReference>>::TYPE,
            &self.storage.memory,
        ))
    }
}

impl<F: Format, G: Geometry, D: Writable> AsArg<ByReference> for &mut Image<F, G, D> {
    const TYPE: &'static ArgType = &Image::<F, G, D>::arg_type(true);

    #[inline]
    fn as_arg(&mut self) -> Result<Arg<'_>> {
        Ok(Arg::memory(
            <Self as AsArg<ByReference>>::TYPE,
            &self.storage.memory,
        ))
    }
}

impl<F: Format, G: Geometry, D: DeviceAccess> MemoryObject for Image<F, G, D> {}

impl<F: Format, G: Geometry, D: DeviceAccess> HasMemory for Image<F, G, D> {
    fn migration(&self, to_host: bool) -> Migration<'_> {
        Migration(Op::Migrate {
            memory: self.memory(),
            to_host,
        })
    }
}

impl<F: Format, G: Geometry, D: DeviceAccess> fmt::Debug for Image<F, G, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct(G::RUST_NAME)
            .field("format", &F::FORMAT)
            .field("size", &self.size())
            .field("memory", &self.storage.memory)
            .finish()
    }
}
