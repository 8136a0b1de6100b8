//! Image formats as run-time values, and which of them a context supports.

use std::{fmt, ptr};

use crate::raw::{self, cl_image_format, cl_mem_flags, cl_uint};
use crate::safe::access::DeviceAccess;
use crate::safe::driver::{Need, Quirk, call};
use crate::safe::error::{Result, error};
use crate::safe::info::{Fixed, open_enum};
use crate::safe::{Context, Feature, InfoValue, MemoryKind, Version};

/// The longest list of formats accepted. Real ones have a few hundred at most.
const MAX_FORMATS: cl_uint = 1 << 16;

/// How an image stores a pixel. For a format type, this is
/// [`Format::FORMAT`](crate::pixel::Format::FORMAT).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[doc(alias = "cl_image_format")]
pub struct ImageFormat {
    /// The channels, in the order in which they are stored.
    pub order: ChannelOrder,
    /// How each channel is stored.
    pub channel_type: ChannelType,
}

impl ImageFormat {
    /// The format of these channels, for a [`DynImage`](crate::DynImage).
    #[inline]
    pub const fn new(order: ChannelOrder, channel_type: ChannelType) -> Self {
        Self {
            order,
            channel_type,
        }
    }

    /// The size of one pixel in bytes, or `None` if [`pixel`](crate::pixel) has no type for this
    /// format.
    #[inline]
    pub fn pixel_size(self) -> Option<usize> {
        use {ChannelOrder as O, ChannelType as T};
        let channel = match (self.order, self.channel_type) {
            (O::RGB | O::RGBX, T::UNORM_SHORT_565 | T::UNORM_SHORT_555) => return Some(2),
            (O::RGB | O::RGBX, T::UNORM_INT_101010) | (O::RGBA, T::UNORM_INT_101010_2) => {
                return Some(4);
            }
            (_, T::SNORM_INT8 | T::UNORM_INT8 | T::SIGNED_INT8 | T::UNSIGNED_INT8) => 1,
            (_, T::SNORM_INT16 | T::UNORM_INT16 | T::SIGNED_INT16 | T::UNSIGNED_INT16) => 2,
            (_, T::HALF_FLOAT) => 2,
            (_, T::SIGNED_INT32 | T::UNSIGNED_INT32 | T::FLOAT) => 4,
            _ => return None,
        };
        // Drivers disagree on whether an ignored channel, as in `RX`, takes room.
        match self.order {
            O::R | O::A | O::INTENSITY | O::LUMINANCE | O::DEPTH => Some(channel),
            O::RG | O::RA => Some(2 * channel),
            O::RGBA | O::BGRA | O::ARGB | O::ABGR | O::SRGBA | O::SBGRA => Some(4 * channel),
            _ => None,
        }
    }

    pub(super) fn as_raw(self) -> cl_image_format {
        cl_image_format {
            image_channel_order: self.order.as_raw(),
            image_channel_data_type: self.channel_type.as_raw(),
        }
    }
}

impl fmt::Display for ImageFormat {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} of {:?}", self.order, self.channel_type)
    }
}

impl Fixed for ImageFormat {
    type Raw = [u32; 2];

    fn from_raw([order, channel_type]: Self::Raw) -> Self {
        Self {
            order: ChannelOrder(order),
            channel_type: ChannelType(channel_type),
        }
    }

    #[inline]
    fn into_value(self) -> InfoValue {
        InfoValue::Record(vec![
            ("order", self.order.into_value()),
            ("channel_type", self.channel_type.into_value()),
        ])
    }
}

impl Context {
    /// The formats that every device of the context supports for images of this kind and this
    /// kernel access.
    ///
    /// ```
    /// use dyncl::pixel::{Format, Rgba, Unorm8};
    /// use dyncl::{Feature, MemoryKind, access::ReadOnly};
    ///
    /// # let context = dyncl::Queue::auto()?.context().clone();
    /// if context.supports(Feature::Images) {
    ///     let formats = context.image_formats(MemoryKind::IMAGE_2D, ReadOnly)?;
    ///     // OpenCL requires this format of every device that has images.
    ///     assert!(formats.contains(&Rgba::<Unorm8>::FORMAT));
    /// }
    /// # Ok::<(), dyncl::Error>(())
    /// ```
    #[doc(alias = "clGetSupportedImageFormats")]
    pub fn image_formats<D: DeviceAccess>(
        &self,
        kind: MemoryKind,
        _access: D,
    ) -> Result<Vec<ImageFormat>> {
        supported(self, kind, D::DEVICE_FLAGS)
    }
}

#[inline]
pub(super) fn supported(
    context: &Context,
    kind: MemoryKind,
    flags: cl_mem_flags,
) -> Result<Vec<ImageFormat>> {
    require_kind(context, kind)?;
    let ask = |room: cl_uint, list: *mut cl_image_format| {
        let mut count = 0;
        // SAFETY: the context is alive, and both calls below pass a list that has the room.
        unsafe {
            call!(
                context.gate(),
                clGetSupportedImageFormats(
                    context.as_raw(),
                    flags,
                    kind.as_raw(),
                    room,
                    list,
                    &mut count
                )
            )
        }
        .map(|()| count)
    };
    let room = match ask(0, ptr::null_mut())? {
        0 => return Ok(Vec::new()),
        room @ ..=MAX_FORMATS => room,
        room => {
            return Err(error!(
                BadAnswer,
                "{room} image formats is over the limit of {MAX_FORMATS}"
            ));
        }
    };
    let mut list = vec![[0_u32; 2]; room as usize];
    let count = ask(room, list.as_mut_ptr().cast())?;
    let formats = list.into_iter().take(count as usize).map(Fixed::from_raw);
    Ok(formats
        .filter(|format| !is_garbled(context, format))
        .collect())
}

#[inline]
fn is_garbled(context: &Context, format: &ImageFormat) -> bool {
    let raw = format.as_raw();
    context.has(Quirk::GarblesSingleHalves)
        && raw.image_channel_data_type == raw::CL_HALF_FLOAT
        && matches!(raw.image_channel_order, raw::CL_R | raw::CL_A)
}

#[inline]
fn require_kind(context: &Context, kind: MemoryKind) -> Result<()> {
    context.require(Feature::Images)?;
    let what = match kind {
        MemoryKind::IMAGE_2D | MemoryKind::IMAGE_3D => return Ok(()),
        MemoryKind::IMAGE_1D | MemoryKind::IMAGE_1D_BUFFER => "a 1D image",
        MemoryKind::IMAGE_1D_ARRAY | MemoryKind::IMAGE_2D_ARRAY => "an image array",
        _ => return Err(error!(InvalidInput, "{kind:?} is not a kind of image")),
    };
    context.gate().require(what, Need::version(Version::V1_2))
}

open_enum! {
    /// The channels of a pixel, in the order in which they are stored.
    #[doc(alias = "cl_channel_order")]
    pub struct ChannelOrder(u32) {
        /// Red.
        R = CL_R;
        /// Alpha.
        A = CL_A;
        /// Red and green.
        RG = CL_RG;
        /// Red and alpha.
        RA = CL_RA;
        /// Red, green and blue, packed.
        RGB = CL_RGB;
        /// Red, green, blue and alpha.
        RGBA = CL_RGBA;
        /// Blue, green, red and alpha.
        BGRA = CL_BGRA;
        /// Alpha, red, green and blue.
        ARGB = CL_ARGB;
        /// Alpha, blue, green and red.
        ABGR = CL_ABGR;
        /// One value for red, green, blue and alpha.
        INTENSITY = CL_INTENSITY;
        /// One value for red, green and blue.
        LUMINANCE = CL_LUMINANCE;
        /// Red, with an ignored channel.
        RX = CL_Rx;
        /// Red and green, with an ignored channel.
        RGX = CL_RGx;
        /// Red, green and blue, with an ignored channel.
        RGBX = CL_RGBx;
        /// A depth.
        DEPTH = CL_DEPTH;
        /// Red, green and blue in the sRGB space.
        SRGB = CL_sRGB;
        /// Red, green and blue in the sRGB space, with an ignored channel.
        SRGBX = CL_sRGBx;
        /// Red, green and blue in the sRGB space, and alpha.
        SRGBA = CL_sRGBA;
        /// Blue, green and red in the sRGB space, and alpha.
        SBGRA = CL_sBGRA;
    }
}

open_enum! {
    /// How the channels of a pixel are stored.
    #[doc(alias = "cl_channel_type")]
    pub struct ChannelType(u32) {
        /// 8 bits for -1.0 to 1.0.
        SNORM_INT8 = CL_SNORM_INT8;
        /// 16 bits for -1.0 to 1.0.
        SNORM_INT16 = CL_SNORM_INT16;
        /// 8 bits for 0.0 to 1.0.
        UNORM_INT8 = CL_UNORM_INT8;
        /// 16 bits for 0.0 to 1.0.
        UNORM_INT16 = CL_UNORM_INT16;
        /// 5, 6 and 5 bits in 16.
        UNORM_SHORT_565 = CL_UNORM_SHORT_565;
        /// Three times 5 bits in 16.
        UNORM_SHORT_555 = CL_UNORM_SHORT_555;
        /// Three times 10 bits in 32.
        UNORM_INT_101010 = CL_UNORM_INT_101010;
        /// Three times 10 bits, and 2 of alpha.
        UNORM_INT_101010_2 = CL_UNORM_INT_101010_2;
        /// An `i8`.
        SIGNED_INT8 = CL_SIGNED_INT8;
        /// An `i16`.
        SIGNED_INT16 = CL_SIGNED_INT16;
        /// An `i32`.
        SIGNED_INT32 = CL_SIGNED_INT32;
        /// A `u8`.
        UNSIGNED_INT8 = CL_UNSIGNED_INT8;
        /// A `u16`.
        UNSIGNED_INT16 = CL_UNSIGNED_INT16;
        /// A `u32`.
        UNSIGNED_INT32 = CL_UNSIGNED_INT32;
        /// A 16-bit float.
        HALF_FLOAT = CL_HALF_FLOAT;
        /// An `f32`.
        FLOAT = CL_FLOAT;
    }
}
