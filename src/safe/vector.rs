//! OpenCL C's vector types, such as [`Float4`], with their size and alignment.

use std::ops::{self, Deref, DerefMut};
use std::{array, fmt};

use bytemuck::{Pod, Zeroable};

/// `N` numbers, laid out as in a kernel. It derefs to an array.
///
/// A vector is aligned to its size, and a vector of three numbers has the size of one of four. A
/// struct that holds vectors thus needs its padding spelled out to derive [`Pod`].
///
/// `+`, `-`, `*` and `/` work lane by lane, with another vector or with a number on the right. A float
/// may also multiply from the left.
///
/// ```
/// use dyncl::vector::Float3;
///
/// let position = Float3::new([1.0, 2.0, 3.0]);
/// assert_eq!((position * 2.0 - position)[2], 3.0);
/// assert_eq!((size_of::<Float3>(), align_of::<Float3>()), (16, 16));
/// ```
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Vector<T: Lane<N>, const N: usize> {
    alignment: [T::Alignment; 0],
    lanes: [T; N],
    padding: T::Padding,
}

/// A number of which OpenCL C has vectors of `N`.
pub trait Lane<const N: usize>: sealed::Layout<N> {}

mod sealed {
    use bytemuck::Pod;

    pub trait Layout<const N: usize>: Pod {
        type Alignment: Copy + Send + Sync + 'static;
        type Padding: Pod + Send + Sync;
        const PADDING: Self::Padding;
    }

    macro_rules! alignments {
        ($($name:ident $bytes:literal),*) => {$(
            #[derive(Clone, Copy, Debug)]
            #[repr(align($bytes))]
            pub struct $name;
        )*};
    }

    alignments!(A2 2, A4 4, A8 8, A16 16, A32 32, A64 64, A128 128);
}

impl<T: Lane<N>, const N: usize> Vector<T, N> {
    /// The vector of these numbers.
    pub const fn new(lanes: [T; N]) -> Self {
        Self {
            alignment: [],
            lanes,
            padding: T::PADDING,
        }
    }

    /// The vector whose numbers are all `value`.
    pub const fn splat(value: T) -> Self {
        Self::new([value; N])
    }
}

// SAFETY: every field that has a size is `Pod`.
unsafe impl<T: Lane<N>, const N: usize> Zeroable for Vector<T, N> {}
// SAFETY: as above, and `vectors!` asserts that those fields leave no byte over.
unsafe impl<T: Lane<N>, const N: usize> Pod for Vector<T, N> {}

impl<T: Lane<N>, const N: usize> Default for Vector<T, N> {
    fn default() -> Self {
        Self::zeroed()
    }
}

impl<T: Lane<N>, const N: usize> Deref for Vector<T, N> {
    type Target = [T; N];

    fn deref(&self) -> &[T; N] {
        &self.lanes
    }
}

impl<T: Lane<N>, const N: usize> DerefMut for Vector<T, N> {
    fn deref_mut(&mut self) -> &mut [T; N] {
        &mut self.lanes
    }
}

impl<T: Lane<N>, const N: usize> From<[T; N]> for Vector<T, N> {
    fn from(lanes: [T; N]) -> Self {
        Self::new(lanes)
    }
}

impl<T: Lane<N>, const N: usize> From<Vector<T, N>> for [T; N] {
    fn from(vector: Vector<T, N>) -> Self {
        vector.lanes
    }
}

/// The padding of a three-component vector is not compared, since kernels may leave any value
/// there.
impl<T: Lane<N> + PartialEq, const N: usize> PartialEq for Vector<T, N> {
    fn eq(&self, other: &Self) -> bool {
        self.lanes == other.lanes
    }
}

impl<T: Lane<N> + Eq, const N: usize> Eq for Vector<T, N> {}

impl<T: Lane<N> + fmt::Debug, const N: usize> fmt::Debug for Vector<T, N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.lanes.fmt(f)
    }
}

macro_rules! operators {
    ($($op:ident $method:ident $assign:ident $assign_method:ident),*) => {$(
        impl<T: Lane<N> + ops::$op<Output = T>, const N: usize> ops::$op for Vector<T, N> {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                Self::new(array::from_fn(|lane| self[lane].$method(other[lane])))
            }
        }

        impl<T: Lane<N> + ops::$op<Output = T>, const N: usize> ops::$op<T> for Vector<T, N> {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                self.$method(Self::splat(other))
            }
        }

        impl<T: Lane<N>, const N: usize, Other> ops::$assign<Other> for Vector<T, N>
        where
            Self: ops::$op<Other, Output = Self>,
        {
            fn $assign_method(&mut self, other: Other) {
                *self = ops::$op::$method(*self, other);
            }
        }
    )*};
}

operators! {
    Add add AddAssign add_assign, Sub sub SubAssign sub_assign,
    Mul mul MulAssign mul_assign, Div div DivAssign div_assign
}

macro_rules! factors {
    ($($float:ty),*) => {$(
        impl<const N: usize> ops::Mul<Vector<Self, N>> for $float
        where
            Self: Lane<N>,
        {
            type Output = Vector<Self, N>;

            fn mul(self, vector: Self::Output) -> Self::Output {
                Vector::splat(self) * vector
            }
        }
    )*};
}

factors!(f32, f64);

impl<T: Lane<N> + ops::Neg<Output = T>, const N: usize> ops::Neg for Vector<T, N> {
    type Output = Self;

    fn neg(self) -> Self {
        Self::new(self.lanes.map(T::neg))
    }
}

macro_rules! vectors {
    ($lane:ty, $c_name:literal: $($name:ident $n:literal $alignment:ident),*) => {$(
        #[doc = concat!("OpenCL C's `", $c_name, $n, "`.")]
        pub type $name = Vector<$lane, $n>;

        impl Lane<$n> for $lane {}

        impl sealed::Layout<$n> for $lane {
            type Alignment = sealed::$alignment;
            type Padding = [u8; $n % 2 * size_of::<$lane>()];
            const PADDING: Self::Padding = [0; $n % 2 * size_of::<$lane>()];
        }

        const _: () = assert!(size_of::<$name>() == ($n + $n % 2) * size_of::<$lane>());
    )*};
}

vectors!(i8, "char": Char2 2 A2, Char3 3 A4, Char4 4 A4, Char8 8 A8, Char16 16 A16);
vectors!(u8, "uchar": UChar2 2 A2, UChar3 3 A4, UChar4 4 A4, UChar8 8 A8, UChar16 16 A16);
vectors!(i16, "short": Short2 2 A4, Short3 3 A8, Short4 4 A8, Short8 8 A16, Short16 16 A32);
vectors!(u16, "ushort": UShort2 2 A4, UShort3 3 A8, UShort4 4 A8, UShort8 8 A16, UShort16 16 A32);
vectors!(i32, "int": Int2 2 A8, Int3 3 A16, Int4 4 A16, Int8 8 A32, Int16 16 A64);
vectors!(u32, "uint": UInt2 2 A8, UInt3 3 A16, UInt4 4 A16, UInt8 8 A32, UInt16 16 A64);
vectors!(i64, "long": Long2 2 A16, Long3 3 A32, Long4 4 A32, Long8 8 A64, Long16 16 A128);
vectors!(u64, "ulong": ULong2 2 A16, ULong3 3 A32, ULong4 4 A32, ULong8 8 A64, ULong16 16 A128);
vectors!(f32, "float": Float2 2 A8, Float3 3 A16, Float4 4 A16, Float8 8 A32, Float16 16 A64);
vectors!(f64, "double": Double2 2 A16, Double3 3 A32, Double4 4 A32, Double8 8 A64, Double16 16 A128);
#[cfg(feature = "half")]
vectors!(half::f16, "half": Half2 2 A4, Half3 3 A8, Half4 4 A8, Half8 8 A16, Half16 16 A32);
