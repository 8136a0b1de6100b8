//! Image formats as types: the first parameter of [`Image`](crate::Image).
//!
//! A format is a channel order, such as [`Rgba`], with a [`Channel`] type as its parameter:
//! `Rgba<Unorm8>`. The format determines the type of the host's pixels, so their size always
//! matches the image's.
//!
//! | Channel | On the host | Kernels use |
//! |---|---|---|
//! | [`Unorm8`], [`Unorm16`] | `u8`, `u16` | `read_imagef`, from 0.0 to 1.0 |
//! | [`Snorm8`], [`Snorm16`] | `i8`, `i16` | `read_imagef`, from -1.0 to 1.0 |
//! | `f32`; `half::f16` with the feature `half` | the same | `read_imagef` |
//! | `u8`, `u16`, `u32` | the same | `read_imageui` |
//! | `i8`, `i16`, `i32` | the same | `read_imagei` |
//!
//! The Rust compiler checks OpenCL's rules on which channel types an order allows:
//!
//! ```compile_fail,E0277
//! fn takes<F: dyncl::pixel::Format>() {}
//! takes::<dyncl::pixel::Bgra<f32>>(); // `Bgra` has channels of one byte
//! ```

use std::fmt::Debug;
use std::marker::PhantomData;

use bytemuck::Pod;

use super::{ChannelOrder, ChannelType, ImageFormat};

/// The format of an image. It cannot be implemented outside this crate.
pub trait Format: sealed::Fill {
    /// One pixel on the host: a number, or an array of the channels in the order of the name.
    type Pixel: Pod + Debug + PartialEq + Send + Sync;

    /// The format as a value.
    const FORMAT: ImageFormat;
}

/// How one channel is stored. It cannot be implemented outside this crate.
pub trait Channel: sealed::Channel {
    /// The channel on the host.
    type Value: Pod + Debug + PartialEq + Send + Sync;
}

/// A channel of one byte.
pub trait ByteChannel: Channel {}

/// A channel that kernels see as a `float`.
pub trait FloatChannel: Channel {}

pub(super) mod sealed {
    pub trait Fill: Send + Sync + 'static {
        /// The colour that `clEnqueueFillImage` turns into exactly these bytes, if there is one.
        fn color(_pixel: &[u8]) -> Option<[u32; 4]> {
            None
        }
    }

    pub trait Channel: Send + Sync + 'static {
        const TYPE: super::ChannelType;

        /// As [`Fill::color`], for one channel.
        fn component(value: &[u8]) -> Option<u32>;
    }
}

macro_rules! markers {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        pub enum $name {}
    )*};
}

markers! {
    /// A `u8` that kernels see as 0.0 to 1.0.
    Unorm8;
    /// A `u16` that kernels see as 0.0 to 1.0.
    Unorm16;
    /// An `i8` that kernels see as -1.0 to 1.0.
    Snorm8;
    /// An `i16` that kernels see as -1.0 to 1.0.
    Snorm16;
}

macro_rules! channels {
    ($($name:ty: $type:ident $(+ $class:ident)*, |$value:ident: $host:ty| $component:expr;)*) => {$(
        impl Channel for $name {
            type Value = $host;
        }

        $(impl $class for $name {})*

        impl sealed::Channel for $name {
            const TYPE: ChannelType = ChannelType::$type;

            #[inline]
            fn component(value: &[u8]) -> Option<u32> {
                let $value: $host = bytemuck::try_pod_read_unaligned(value).ok()?;
                $component
            }
        }
    )*};
}

channels! {
    Unorm8: UNORM_INT8 + ByteChannel + FloatChannel, |value: u8| fraction(value, u8::MAX);
    Unorm16: UNORM_INT16 + FloatChannel, |value: u16| fraction(value, u16::MAX);
    Snorm8: SNORM_INT8 + ByteChannel + FloatChannel, |value: i8| fraction(value, i8::MAX);
    Snorm16: SNORM_INT16 + FloatChannel, |value: i16| fraction(value, i16::MAX);
    u8: UNSIGNED_INT8 + ByteChannel, |value: u8| Some(value.into());
    u16: UNSIGNED_INT16, |value: u16| Some(value.into());
    u32: UNSIGNED_INT32, |value: u32| Some(value);
    i8: SIGNED_INT8 + ByteChannel, |value: i8| Some(i32::from(value).cast_unsigned());
    i16: SIGNED_INT16, |value: i16| Some(i32::from(value).cast_unsigned());
    i32: SIGNED_INT32, |value: i32| Some(value.cast_unsigned());
    // A device may flush a subnormal number to 0, and change the bits of a NaN.
    f32: FLOAT + FloatChannel, |value: f32| (value.is_normal() || value == 0.0).then(|| value.to_bits());
}

#[cfg(feature = "half")]
channels! {
    half::f16: HALF_FLOAT + FloatChannel,
        |value: half::f16| (value.is_normal() || value.to_bits() == 0).then(|| value.to_f32().to_bits());
}

/// The bits of `value / one`. No colour gives the lowest signed value, which lies below -1.0.
fn fraction<T: Into<f32>>(value: T, one: T) -> Option<u32> {
    let fraction = value.into() / one.into();
    (fraction >= -1.0).then(|| fraction.to_bits())
}

/// `lanes` say where red, green, blue and alpha are. An order without them is filled by copying.
macro_rules! orders {
    ($($(#[$doc:meta])* $name:ident<$class:ident>: $order:ident, $pixel:ty $(, lanes $lanes:expr)?;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        pub struct $name<C>(PhantomData<C>);

        impl<C: $class> Format for $name<C> {
            type Pixel = $pixel;

            const FORMAT: ImageFormat = ImageFormat { order: ChannelOrder::$order, channel_type: C::TYPE };
        }

        impl<C: $class> sealed::Fill for $name<C> {
            $(fn color(pixel: &[u8]) -> Option<[u32; 4]> {
                color_of::<C>(pixel, &$lanes)
            })?
        }
    )*};
}

orders! {
    /// Red alone.
    R<Channel>: R, C::Value, lanes [0];
    /// Alpha alone.
    A<Channel>: A, C::Value;
    /// Red and green.
    Rg<Channel>: RG, [C::Value; 2], lanes [0, 1];
    /// Red and alpha.
    Ra<Channel>: RA, [C::Value; 2];
    /// Red, green, blue and alpha.
    Rgba<Channel>: RGBA, [C::Value; 4], lanes [0, 1, 2, 3];
    /// Blue, green, red and alpha.
    Bgra<ByteChannel>: BGRA, [C::Value; 4], lanes [2, 1, 0, 3];
    /// Alpha, red, green and blue.
    Argb<ByteChannel>: ARGB, [C::Value; 4];
    /// Alpha, blue, green and red.
    Abgr<ByteChannel>: ABGR, [C::Value; 4];
    /// One value that kernels see as red, green, blue and alpha.
    Intensity<FloatChannel>: INTENSITY, C::Value;
    /// One value that kernels see as red, green and blue.
    Luminance<FloatChannel>: LUMINANCE, C::Value;
}

fn color_of<C: Channel>(pixel: &[u8], lanes: &[usize]) -> Option<[u32; 4]> {
    let mut color = [0; 4];
    for (value, &lane) in pixel.chunks(size_of::<C::Value>()).zip(lanes) {
        color[lane] = C::component(value)?;
    }
    Some(color)
}

macro_rules! whole_formats {
    ($($(#[$doc:meta])* $name:ident: $order:ident, $type:ident, $pixel:ty;)*) => {$(
        markers!($(#[$doc])* $name;);

        impl Format for $name {
            type Pixel = $pixel;

            const FORMAT: ImageFormat =
                ImageFormat { order: ChannelOrder::$order, channel_type: ChannelType::$type };
        }

        impl sealed::Fill for $name {}
    )*};
}

whole_formats! {
    /// Red, green and blue in the sRGB space, which kernels see as linear, and alpha.
    Srgba8: SRGBA, UNORM_INT8, [u8; 4];
    /// As [`Srgba8`], with blue first.
    Sbgra8: SBGRA, UNORM_INT8, [u8; 4];
    /// From the highest bit down: 5 of red, 6 of green and 5 of blue.
    Rgb565: RGB, UNORM_SHORT_565, u16;
    /// From the highest bit down: 1 unused, then 5 each of red, green and blue.
    Rgb555: RGB, UNORM_SHORT_555, u16;
    /// From the highest bit down: 2 unused, then 10 each of red, green and blue.
    Rgb101010: RGB, UNORM_INT_101010, u32;
    /// From the highest bit down: 10 each of red, green and blue, then 2 of alpha.
    Rgba1010102: RGBA, UNORM_INT_101010_2, u32;
    /// A depth from 0.0 to 1.0, for an `image2d_depth_t` or an array of them.
    Depth16: DEPTH, UNORM_INT16, u16;
    /// A depth of any value, for an `image2d_depth_t` or an array of them.
    Depth32: DEPTH, FLOAT, f32;
}
