//! Images whose format is a value.

use std::fmt;
use std::marker::PhantomData;

use super::create::NewImage;
use super::geometry::{Geometry, Plane};
use super::pixel::Format;
use super::{ChannelOrder, ChannelType, Image, ImageFormat};
use crate::raw::cl_mem;
use crate::safe::access::{DeviceAccess, ReadWrite, Readable, Writable};
use crate::safe::command::{Op, TransferSide};
use crate::safe::error::{ErrorWith, Result, error};
use crate::safe::kernel::{Arg, ArgType, AsArg, ByReference, Class};
use crate::safe::queue::{HasMemory, Migration};
use crate::safe::resource::{Area, ImageStorage};
use crate::safe::{Memory, MemoryObject, Queue};

/// An [`Image`] whose format is chosen at run time, such as by a file or by a plug-in's host
/// application.
///
/// Kernels take it like any other image. The host can only read or write the whole image, as bytes.
/// For regions, maps and copies, convert it to an `Image` with [`into_typed`](Self::into_typed).
///
/// ```
/// use dyncl::{ChannelOrder, ChannelType, DynImage, Feature, ImageFormat};
///
/// # let queue = dyncl::Queue::auto()?;
/// if queue.context().supports(Feature::Images) {
///     let bits = 10; // from a file's header, say
///     let depth = if bits > 8 { ChannelType::UNORM_INT16 } else { ChannelType::UNORM_INT8 };
///     let format = ImageFormat::new(ChannelOrder::RGBA, depth);
///     let frame: DynImage = DynImage::zeros(&queue, format, [64, 48])?;
///
///     let mut bytes = vec![1; frame.byte_len()];
///     frame.read(&queue, &mut bytes)?;
///     assert_eq!(bytes, [0; 64 * 48 * 8]);
/// }
/// # Ok::<(), dyncl::Error>(())
/// ```
pub struct DynImage<G = Plane, D = ReadWrite> {
    storage: ImageStorage,
    types: PhantomData<fn(G) -> D>,
}

impl<G: Geometry, D: DeviceAccess> DynImage<G, D> {
    /// Makes an image whose bytes are all 0. It fails as [`Image::zeros`] does.
    pub fn zeros(queue: &Queue, format: ImageFormat, size: G::Coords) -> Result<Self> {
        let new = NewImage::in_format::<G, D>(format, size.as_ref())?;
        let image = Self::new(new.allocate(queue.context())?);
        let pixel = &[0; 16][..new.layout.pixel_size];
        queue.submit(&Op::FillImage(image.whole(), pixel, None))?;
        Ok(image)
    }

    /// How it stores a pixel.
    pub fn format(&self) -> ImageFormat {
        let format = self.storage.layout.format;
        ImageFormat::new(
            ChannelOrder::from_raw(format.image_channel_order),
            ChannelType::from_raw(format.image_channel_data_type),
        )
    }

    /// The number of pixels on each axis.
    pub fn size(&self) -> G::Coords {
        let mut size = G::Coords::default();
        let axes = size.as_ref().len();
        (size.as_mut()).copy_from_slice(&self.storage.layout.extent[..axes]);
        size
    }

    /// The size of all its pixels in bytes, as the host stores them: row after row, without
    /// padding.
    pub fn byte_len(&self) -> usize {
        self.whole().size()
    }

    /// Reads all pixels into [`byte_len`](Self::byte_len) bytes. It blocks until they are there.
    pub fn read(&self, queue: &Queue, to: &mut [u8]) -> Result<()> {
        queue.read_into(TransferSide::Pixels(self.whole()), to)
    }

    /// Writes all pixels from [`byte_len`](Self::byte_len) bytes. It blocks until they are there.
    pub fn write(&mut self, queue: &Queue, from: &[u8]) -> Result<()> {
        queue.write_from(TransferSide::Pixels(self.whole()), from)
    }

    /// Converts this into an [`Image`] of the format `F`. If the image has another format, the
    /// error holds the image.
    pub fn into_typed<F: Format>(self) -> Result<Image<F, G, D>, ErrorWith<Box<Self>>> {
        let (format, wanted) = (self.format(), F::FORMAT);
        if format != wanted {
            let error = error!(InvalidInput, "the image is in {format}, not in {wanted}");
            return Err(ErrorWith::new(error, Some(Box::new(self))));
        }
        Ok(Image::new(self.storage))
    }

    /// The memory object, for queries and its context.
    pub fn memory(&self) -> &Memory {
        &self.storage.memory
    }

    /// As [`Image::as_raw`].
    pub fn as_raw(&self) -> cl_mem {
        self.storage.memory.handle.0
    }

    pub(crate) fn new(storage: ImageStorage) -> Self {
        let types = PhantomData;
        Self { storage, types }
    }

    fn whole(&self) -> Area<'_> {
        Area {
            image: &self.storage,
            origin: [0; 3],
            extent: self.storage.layout.extent,
        }
    }

    const fn arg_type(name: &'static str, writes: bool) -> ArgType {
        ArgType::named::<ImageFormat>(Class::Image(name), "DynImage", writes)
    }

    /// A depth is another type in OpenCL C.
    fn arg<'a>(&'a self, [color, depth]: [&'static ArgType; 2]) -> Arg<'a> {
        let is_depth = self.format().order == ChannelOrder::DEPTH;
        Arg::memory(if is_depth { depth } else { color }, &self.storage.memory)
    }
}

impl<F: Format, G: Geometry, D: DeviceAccess> From<Image<F, G, D>> for DynImage<G, D> {
    fn from(image: Image<F, G, D>) -> Self {
        Self::new(image.storage)
    }
}

impl<G: Geometry, D: Readable> AsArg<ByReference> for &DynImage<G, D> {
    const TYPE: &'static ArgType = &DynImage::<G, D>::arg_type(G::C_NAME, false);

    #[inline]
    fn as_arg(&mut self) -> Result<Arg<'_>> {
        let depth = const { &DynImage::<G, D>::arg_type(G::C_DEPTH_NAME, false) };
        Ok(self.arg([<Self as AsArg<ByReference>>::TYPE, depth]))
    }
}

impl<G: Geometry, D: Writable> AsArg<ByReference> for &mut DynImage<G, D> {
    const TYPE: &'static ArgType = &DynImage::<G, D>::arg_type(G::C_NAME, true);

    #[inline]
    fn as_arg(&mut self) -> Result<Arg<'_>> {
        let depth = const { &DynImage::<G, D>::arg_type(G::C_DEPTH_NAME, true) };
        Ok(self.arg([<Self as AsArg<ByReference>>::TYPE, depth]))
    }
}

impl<G: Geometry, D: DeviceAccess> MemoryObject for DynImage<G, D> {}

impl<G: Geometry, D: DeviceAccess> HasMemory for DynImage<G, D> {
    fn migration(&self, to_host: bool) -> Migration<'_> {
        let memory = self.memory();
        Migration(Op::Migrate { memory, to_host })
    }
}

impl<G: Geometry, D: DeviceAccess> fmt::Debug for DynImage<G, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DynImage")
            .field("format", &self.format())
            .field("size", &self.size())
            .field("memory", &self.storage.memory)
            .finish()
    }
}
