//! The tensors and buffers that kernels take.

use dyncl::access::{HostAccess, ReadWrite, Readable};
use dyncl::raw::{CL_MEM_ASSOCIATED_MEMOBJECT, cl_mem};
use dyncl::{
    ArgList, Buffer, Context, KernelType, Memory, Place, Queue, Tensor, TensorElement, bytemuck,
};

pub(crate) use self::sealed::{Elements, ElementsMut, Layout};
use crate::error::{Result, error};

/// What a kernel can read `T`s from.
///
/// | Argument | Gives |
/// |---|---|
/// | `&Tensor<T>`, `&Buffer<T>` | Its elements |
/// | The same, for a parameter of `[T; N]` | Each `N` elements as one array. A tensor's last axis may be those `N`. |
/// | `&(&buffer, [rows, columns])` | Its elements, in two dimensions |
///
/// A tensor's element is its own [form](TensorElement::Form): a number of a fixed width, a vector or a
/// shared struct. No other crate can implement this trait:
///
/// ```compile_fail,E0277
/// struct Forged;
/// impl dyncl_compute::Input<f32> for Forged {}
/// ```
#[diagnostic::on_unimplemented(
    message = "a kernel cannot read `{T}`s from `{Self}`",
    note = "pass a `&Tensor` or a `&Buffer` of them; `Tensor::from_slice` makes one"
)]
pub trait Input<T>: Elements + sealed::Holds<T> {}

/// What a kernel can read and write `T`s in: any [`Input`] with `&mut` in place of each `&`.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot write `{T}`s to `{Self}`",
    note = "pass a `&mut Tensor` or a `&mut Buffer` of them, which kernels may both read and write"
)]
pub trait Output<T>: Input<T> + ElementsMut {}

#[diagnostic::do_not_recommend]
impl<T, S: Elements + sealed::Holds<T>> Input<T> for S {}
#[diagnostic::do_not_recommend]
impl<T, S: ElementsMut + sealed::Holds<T>> Output<T> for S {}

/// Launches believe these answers, so only this file gives any.
mod sealed {
    use super::{ArgList, Context, Memory, Queue, Result, cl_mem};

    pub trait Holds<T> {}

    pub trait Elements {
        fn layout(&self) -> Layout<'_>;
        fn on_host(&self) -> Result<&[u8]>;
        fn push<'a>(&'a self, arguments: &mut ArgList<'a>);
        /// A buffer of so many zeros, of the same type.
        fn zeros(&self, queue: &Queue, len: usize) -> Result<Box<dyn Elements>>;
    }

    pub trait ElementsMut: Elements {
        fn on_host_mut(&mut self) -> Result<&mut [u8]>;
        fn push_mut<'a>(&'a mut self, arguments: &mut ArgList<'a>);
    }

    #[derive(Debug)]
    pub struct Layout<'a> {
        /// `None` on the host.
        pub(crate) context: Option<Context>,
        pub(crate) len: usize,
        pub(crate) element_size: usize,
        /// It may be a user's claim.
        pub(crate) shape: &'a [usize],
        /// Only buffers can overlap: a tensor that is written has its elements to itself.
        pub(super) buffer: Option<(cl_mem, &'a Memory)>,
    }
}

impl Layout<'_> {
    /// How many elements make one value of `size` bytes.
    pub(super) fn lanes(&self, size: usize) -> Result<usize, String> {
        match size.checked_rem(self.element_size) {
            Some(0) if size > 0 => Ok(size / self.element_size),
            _ => Err("has elements that do not fit the parameter".into()),
        }
    }

    /// The number of values of `size` bytes.
    pub(super) fn count(&self, size: usize) -> Result<usize, String> {
        match (self.len, self.lanes(size)?) {
            (len, lanes) if len.is_multiple_of(lanes) => Ok(len / lanes),
            (len, lanes) => Err(format!(
                "has {len} elements, which do not divide into arrays of {lanes}"
            )),
        }
    }

    /// The rows and columns of values of `size` bytes, whose product is their number.
    pub(crate) fn sides(&self, size: usize) -> Result<[usize; 2], String> {
        let (count, lanes, shape) = (self.count(size)?, self.lanes(size)?, self.shape);
        let [rows, columns] = match *shape {
            [rows, columns, last] if last == lanes => [rows, columns],
            [rows, columns] if columns.is_multiple_of(lanes) => [rows, columns / lanes],
            [] if self.buffer.is_some() => {
                return Err("needs a shape, as in `&(&buffer, [rows, columns])`".into());
            }
            _ => {
                return Err(format!(
                    "has the shape {shape:?}, but needs rows and columns"
                ));
            }
        };
        match rows.checked_mul(columns) == Some(count) {
            true => Ok([rows, columns]),
            false => Err(format!(
                "has {} elements, which is not the shape {shape:?}",
                self.len
            )),
        }
    }

    pub(super) fn overlaps(&self, other: &Self) -> Result<bool> {
        let (Some(own), Some(others)) = (self.buffer, other.buffer) else {
            return Ok(false);
        };
        if allocation(own)? != allocation(others)? {
            return Ok(false);
        }
        let (start, other_start) = (own.1.offset()?, others.1.offset()?);
        let end = start.saturating_add(self.len * self.element_size);
        let other_end = other_start.saturating_add(other.len * other.element_size);
        Ok(start.max(other_start) < end.min(other_end))
    }
}

/// The address of a sub-buffer's parent, or of the buffer itself.
fn allocation((handle, memory): (cl_mem, &Memory)) -> Result<usize> {
    // SAFETY: each memory object answers this query, by writing a handle.
    let answer = unsafe { memory.raw_query(CL_MEM_ASSOCIATED_MEMOBJECT)? };
    match answer.try_into().map(usize::from_ne_bytes) {
        Ok(0) => Ok(handle.addr()),
        Ok(parent) => Ok(parent),
        Err(_) => Err(error!(Device, "the driver does not tell a buffer's parent")),
    }
}

impl<T: KernelType + TensorElement<Form = T>> sealed::Holds<T> for Tensor<T> {}
impl<T: KernelType + TensorElement<Form = T>, const N: usize> sealed::Holds<[T; N]> for Tensor<T> {}

impl<T: KernelType + TensorElement<Form = T>> Elements for Tensor<T> {
    fn layout(&self) -> Layout<'_> {
        Layout {
            context: match self.place() {
                Place::Device(queue) => Some(queue.context().clone()),
                _ => None,
            },
            len: self.len(),
            element_size: size_of::<T>(),
            shape: self.shape(),
            buffer: None,
        }
    }

    fn on_host(&self) -> Result<&[u8]> {
        Ok(bytemuck::cast_slice(self.as_slice()?))
    }

    fn push<'a>(&'a self, arguments: &mut ArgList<'a>) {
        arguments.push(self);
    }

    fn zeros(&self, queue: &Queue, len: usize) -> Result<Box<dyn Elements>> {
        Ok(Box::new(queue.zeros::<T>(len)?))
    }
}

impl<T: KernelType + TensorElement<Form = T>> ElementsMut for Tensor<T> {
    fn on_host_mut(&mut self) -> Result<&mut [u8]> {
        Ok(bytemuck::cast_slice_mut(self.as_mut_slice()?))
    }

    fn push_mut<'a>(&'a mut self, arguments: &mut ArgList<'a>) {
        arguments.push(self);
    }
}

impl<T, D, H> sealed::Holds<T> for Buffer<T, D, H> {}
impl<T, D, H, const N: usize> sealed::Holds<[T; N]> for Buffer<T, D, H> {}

impl<T: KernelType, D: Readable, H: HostAccess> Elements for Buffer<T, D, H> {
    fn layout(&self) -> Layout<'_> {
        Layout {
            context: Some(self.context().clone()),
            len: self.len(),
            element_size: size_of::<T>(),
            shape: &[],
            buffer: Some((self.as_raw(), self.memory())),
        }
    }

    fn on_host(&self) -> Result<&[u8]> {
        Err(error!(InvalidInput, "a buffer is not on the host"))
    }

    fn push<'a>(&'a self, arguments: &mut ArgList<'a>) {
        arguments.push(self);
    }

    fn zeros(&self, queue: &Queue, len: usize) -> Result<Box<dyn Elements>> {
        Ok(Box::new(queue.zeros::<T>(len)?))
    }
}

impl<T: KernelType, H: HostAccess> ElementsMut for Buffer<T, ReadWrite, H> {
    fn on_host_mut(&mut self) -> Result<&mut [u8]> {
        Err(error!(InvalidInput, "a buffer is not on the host"))
    }

    fn push_mut<'a>(&'a mut self, arguments: &mut ArgList<'a>) {
        arguments.push(self);
    }
}

/// Only for references, as another `Deref` could give a different buffer at each call.
macro_rules! with_shape {
    ($($reference:ty),+) => {$(
        impl<T, S: sealed::Holds<T>> sealed::Holds<T> for ($reference, [usize; 2]) {}

        impl<S: Elements> Elements for ($reference, [usize; 2]) {
            fn layout(&self) -> Layout<'_> {
                Layout { shape: &self.1, ..self.0.layout() }
            }

            fn on_host(&self) -> Result<&[u8]> {
                self.0.on_host()
            }

            fn push<'a>(&'a self, arguments: &mut ArgList<'a>) {
                self.0.push(arguments);
            }

            fn zeros(&self, queue: &Queue, len: usize) -> Result<Box<dyn Elements>> {
                self.0.zeros(queue, len)
            }
        }
    )+};
}

with_shape!(&S, &mut S);

impl<S: ElementsMut> ElementsMut for (&mut S, [usize; 2]) {
    fn on_host_mut(&mut self) -> Result<&mut [u8]> {
        self.0.on_host_mut()
    }

    fn push_mut<'a>(&'a mut self, arguments: &mut ArgList<'a>) {
        self.0.push_mut(arguments);
    }
}
