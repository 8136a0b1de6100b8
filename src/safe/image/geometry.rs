//! The axes of an image: the second parameter of [`Image`](crate::Image).
//!
//! Aliases such as [`Image2d`](crate::Image2d) name them, so only generic code needs this module.

use std::fmt::Debug;

use crate::safe::MemoryKind;

/// The axes of an image. It cannot be implemented outside this crate.
pub trait Geometry: sealed::Names {
    /// A size or a position, in pixels: one number for each axis.
    type Coords: Copy + Debug + Default + Eq + Send + Sync + AsRef<[usize]> + AsMut<[usize]>;

    /// The kind of memory object.
    const KIND: MemoryKind;
}

pub(super) mod sealed {
    pub trait Names: Send + Sync + 'static {
        const RUST_NAME: &'static str;
        const C_NAME: &'static str;
        /// The type in OpenCL C if the pixels are depths.
        const C_DEPTH_NAME: &'static str;
    }
}

macro_rules! geometries {
    ($($(#[$doc:meta])* $name:ident: $axes:literal, $kind:ident, $alias:ident, $stem:literal;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        pub enum $name {}

        impl Geometry for $name {
            type Coords = [usize; $axes];

            const KIND: MemoryKind = MemoryKind::$kind;
        }

        impl sealed::Names for $name {
            const RUST_NAME: &'static str = stringify!($alias);
            const C_NAME: &'static str = concat!($stem, "_t");
            const C_DEPTH_NAME: &'static str = concat!($stem, "_depth_t");
        }
    )*};
}

geometries! {
    /// `[x]`.
    Line: 1, IMAGE_1D, Image1d, "image1d";
    /// `[x, layer]`.
    LineArray: 2, IMAGE_1D_ARRAY, Image1dArray, "image1d_array";
    /// `[x]`, with the pixels in a buffer.
    LineBuffer: 1, IMAGE_1D_BUFFER, Image1dBuffer, "image1d_buffer";
    /// `[x, y]`.
    Plane: 2, IMAGE_2D, Image2d, "image2d";
    /// `[x, y, layer]`.
    PlaneArray: 3, IMAGE_2D_ARRAY, Image2dArray, "image2d_array";
    /// `[x, y, z]`.
    Volume: 3, IMAGE_3D, Image3d, "image3d";
}

/// Three axes, as the driver takes them, with `rest` for those that the image lacks.
#[inline]
pub(super) fn three_axes(coords: &[usize], rest: usize) -> [usize; 3] {
    std::array::from_fn(|axis| coords.get(axis).copied().unwrap_or(rest))
}
