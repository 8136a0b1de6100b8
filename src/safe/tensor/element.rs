//! What a tensor can hold.

use bytemuck::Pod;

use crate::safe::vector::{Lane, Vector};

/// An element of a [`Tensor`](crate::Tensor), whose representation on a device, its
/// [`Form`](Self::Form), may differ from the host's.
///
/// | Element | In a kernel |
/// |---|---|
/// | a number or a [vector](crate::vector); `half::f16` with the feature `half` | the same |
/// | `bool` | `uchar`: 0 or 1, and any other value reads as `true` |
/// | `usize`, `isize` | `size_t`, `ptrdiff_t`: as wide as the device's addresses |
/// | `Complex<f32>` and the like, with the feature `num-complex` | `float2` and the like |
///
/// If a conversion returns `None`, the tensor's method fails and changes nothing.
///
/// ```
/// use dyncl::{Place, Tensor};
///
/// #[derive(Clone, Copy, Debug, PartialEq)]
/// enum Cell {
///     Dead,
///     Alive,
/// }
///
/// impl dyncl::TensorElement for Cell {
///     type Form = u32;
///
///     fn to_form(self) -> Option<u32> {
///         Some(self as u32)
///     }
///
///     fn from_form(form: u32) -> Option<Self> {
///         [Self::Dead, Self::Alive].get(form as usize).copied()
///     }
/// }
///
/// let cells = Tensor::filled(&Place::auto(), &[2], Cell::Alive)?;
/// assert_eq!(cells.to_vec()?, [Cell::Alive; 2]);
/// # Ok::<(), dyncl::Error>(())
/// ```
pub trait TensorElement: Copy + Send + Sync + 'static {
    /// The element on a device. A `usize` or an `isize` is given the device's width.
    type Form: Pod;

    /// Converts this value to its device form, or returns `None` if it has none.
    fn to_form(self) -> Option<Self::Form>;

    /// Converts a device form back, or returns `None` if it is invalid. A kernel may have set any
    /// bits.
    fn from_form(form: Self::Form) -> Option<Self>;

    /// Reinterprets the values as their forms, if that needs no conversion. This saves a copy when
    /// the tensor is written.
    fn as_forms(_values: &[Self]) -> Option<&[Self::Form]> {
        None
    }

    /// As [`TensorElement::as_forms`], for reads.
    fn as_forms_mut(_values: &mut [Self]) -> Option<&mut [Self::Form]> {
        None
    }
}

/// The items of an element that is its own form.
macro_rules! own_form {
    () => {
        type Form = Self;

        #[inline]
        fn to_form(self) -> Option<Self> {
            Some(self)
        }

        #[inline]
        fn from_form(form: Self) -> Option<Self> {
            Some(form)
        }

        #[inline]
        fn as_forms(values: &[Self]) -> Option<&[Self]> {
            Some(values)
        }

        #[inline]
        fn as_forms_mut(values: &mut [Self]) -> Option<&mut [Self]> {
            Some(values)
        }
    };
}

macro_rules! numbers {
    ($($number:ty),*) => {$(
        impl TensorElement for $number {
            own_form!();
        }
    )*};
}

numbers!(i8, u8, i16, u16, i32, u32, i64, u64, isize, usize, f32, f64);
#[cfg(feature = "half")]
numbers!(half::f16);

impl<T: Lane<N> + Send + Sync, const N: usize> TensorElement for Vector<T, N> {
    own_form!();
}

impl TensorElement for bool {
    type Form = u8;

    #[inline]
    fn to_form(self) -> Option<u8> {
        Some(self.into())
    }

    #[inline]
    fn from_form(form: u8) -> Option<Self> {
        Some(form != 0)
    }

    #[inline]
    fn as_forms(values: &[Self]) -> Option<&[u8]> {
        Some(bytemuck::cast_slice(values))
    }
}

#[cfg(feature = "num-complex")]
impl<T: Lane<2> + Send + Sync> TensorElement for num_complex::Complex<T> {
    type Form = Vector<T, 2>;

    fn to_form(self) -> Option<Self::Form> {
        Some(Vector::new([self.re, self.im]))
    }

    fn from_form(form: Self::Form) -> Option<Self> {
        Some(Self::new(form[0], form[1]))
    }
}
