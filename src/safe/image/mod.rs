//! Images, and the samplers that kernels read them through.

mod borrow;
mod copy;
mod create;
mod dynamic;
mod fill;
mod format;
pub mod geometry;
mod info;
mod map;
mod object;
pub mod pixel;
mod region;
mod rows;
mod sampler;
mod transfer;

#[cfg(feature = "sharing")]
pub(crate) use self::create::NewImage;
pub use self::dynamic::DynImage;
pub use self::format::{ChannelOrder, ChannelType, ImageFormat};
pub use self::info::ImageInfo;
pub use self::map::{ImageMap, ImageMapMut};
pub use self::object::{
    Image, Image1d, Image1dArray, Image1dBuffer, Image2d, Image2dArray, Image3d,
};
pub use self::region::{ImageRegion, ImageRegionMut};
pub use self::sampler::{AddressingMode, FilterMode, Sampler, SamplerBuilder};
