//! The slices, tensors and buffers that kernels take, and how each gets to a device and back.

use std::ops::Range;

use dyncl::access::{HostAccess, ReadWrite, Readable};
use dyncl::{
    Buffer, BufferSlice, BufferSliceMut, Context, KernelType, Place, Queue, Tensor, TensorElement,
};

pub(crate) use self::sealed::{Data, DataMut, Holds, HoldsMut, Written};
use crate::error::{Error, Result, error};
use crate::run::{Landing, OnQueue};
use crate::transfer::{Destination, decode, overwrite, upload};
use crate::trusted::launch::{Memory, MemoryMut};
use crate::value::Value;

/// Data that a kernel can read as elements of type `T`.
///
/// | Argument | On the host | On a device |
/// |---|---|---|
/// | A slice, an array or a `Vec` of any [`Value`] | Used in place | Copied there, and back if it is written |
/// | A `Tensor` on the host | Used in place | Copied there, and back if it is written |
/// | A `Tensor` on a device | Refused | Used in place, or copied if it is in another context |
/// | A `Buffer` | Refused | Used in place |
/// | A `BufferSlice` or a `BufferSliceMut` | Refused | Copied within the device |
///
/// A parameter of `[T; N]` takes `N` consecutive elements as one array, so it fits a tensor whose
/// last axis has length `N`. `&(&data, [rows, columns])` adds a shape to any argument.
///
/// The elements of a tensor or a buffer are numbers of a fixed width, arrays, vectors or structs from
/// `kernel_struct!`. No other crate can implement this trait:
///
/// ```compile_fail,E0277
/// struct Forged;
/// impl dyncl_compute::Input<f32> for Forged {}
/// ```
#[diagnostic::on_unimplemented(
    message = "a kernel cannot read `{T}`s from `{Self}`",
    note = "pass a reference to a slice, a `Vec`, a `Tensor` or a `Buffer` of them"
)]
pub trait Input<T>: Holds<T> {}

/// Data that a kernel can read and write as elements of type `T`: any [`Input`] with `&mut` in
/// place of each `&`.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot write `{T}`s to `{Self}`",
    note = "pass a `&mut` to a slice, a `Vec`, a `Tensor` or a `Buffer` of them, which kernels may both read and write"
)]
pub trait Output<T>: Input<T> + HoldsMut<T> {}

/// An [`Input`] whose element type is exactly `T`.
///
/// A `Vec<f32>` is an `Input` of both `f32` and `[f32; 3]`, but a `Column` only of `f32`. So the
/// compiler can infer the element types in a call of [`Algorithms`](crate::Algorithms).
#[diagnostic::on_unimplemented(
    message = "`{Self}` is no column of `{T}`s",
    note = "pass a reference to a slice, a `Vec`, a `Tensor` or a `Buffer`"
)]
pub trait Column<T>: Input<T> {}

#[diagnostic::do_not_recommend]
impl<T, S: Holds<T> + ?Sized> Input<T> for S {}
#[diagnostic::do_not_recommend]
impl<T, S: HoldsMut<T> + ?Sized> Output<T> for S {}

/// Rows with padding between them, as the argument for a kernel that takes one row for each item.
///
/// ```
/// #[dyncl_compute::device]
/// mod ops {
///     #[kernel]
///     pub fn mirror(row: &mut [u8]) {
///         row.reverse();
///     }
/// }
///
/// use dyncl_compute::{Padded, Place};
///
/// let mut pixels = [1, 2, 3, 0, 4, 5, 6];
/// ops::Kernels::new(&Place::auto())?.mirror(&mut Padded::new(&mut pixels, [2, 3], 4))?;
/// assert_eq!(pixels, [3, 2, 1, 0, 6, 5, 4]);
/// # Ok::<(), dyncl_compute::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Padded<S> {
    data: S,
    shape: [usize; 2],
    pitch: usize,
}

impl<S> Padded<S> {
    /// Views `data` with the shape `[rows, columns]`, in rows that start `pitch` apart. `columns`
    /// and `pitch` count elements of the parameter's type. The last row needs no padding after it.
    pub fn new(data: S, shape: [usize; 2], pitch: usize) -> Self {
        Self { data, shape, pitch }
    }
}

mod sealed {
    use super::{
        Buffer, BufferSlice, Context, Destination, Landing, Memory, MemoryMut, OnQueue, Queue,
        Range, Result,
    };

    pub trait Data {
        fn element_count(&self) -> usize;

        fn given_shape(&self) -> Option<&[usize]> {
            None
        }

        /// How far apart its rows start, if they are padded.
        fn pitch(&self) -> Option<usize> {
            None
        }

        /// The memory, if a kernel in this context can use it as it is.
        fn resident(&self, _: &Context) -> Result<Option<&dyn Memory>> {
            Ok(None)
        }

        /// A copy of these elements at the device.
        fn upload(&self, to: Destination<'_>, elements: Range<usize>) -> Result<Buffer<u8>>;

        fn is_on_host(&self) -> bool;
    }

    pub trait DataMut: Data {
        fn resident_mut(&mut self) -> Option<&mut dyn MemoryMut> {
            None
        }

        /// Reads what [`DataMut::accept`] needs of the written copy. It changes nothing.
        fn fetch(&self, from: &OnQueue, copy: BufferSlice<'_, u8>) -> Result<Landing> {
            let mut bytes = from.landings.take(copy.len())?;
            from.queue.read(copy, &mut bytes[..]).map(|()| bytes)
        }

        /// Fails where [`DataMut::accept`] would for these bytes.
        fn admit(&self, _fetched: &[u8]) -> Result<()> {
            Ok(())
        }

        /// Takes the copy's elements, as its own from `start` on.
        fn accept(&mut self, start: usize, written: Written<'_>) -> Result<()>;
    }

    /// A written copy, and what [`DataMut::fetch`] has read of it.
    #[derive(Debug)]
    pub struct Written<'a> {
        pub queue: &'a Queue,
        pub copy: BufferSlice<'a, u8>,
        pub fetched: &'a [u8],
    }

    pub trait Holds<T>: Data {
        /// How many elements make one `T`.
        const LANES: usize;

        fn on_host(&self) -> Result<&[T]>;
    }

    pub trait HoldsMut<T>: Holds<T> + DataMut {
        fn on_host_mut(&mut self) -> Result<&mut [T]>;
    }
}

pub(crate) fn not_on_host() -> Error {
    error!(
        InvalidInput,
        "it is on a device, and the kernels are on the host; `Tensor::to` moves a tensor"
    )
}

/// A type holds its own elements, and arrays of them. The closures give its elements on the host.
macro_rules! holds {
    ([$($generics:tt)*] $ty:ty, |$this:pat_param| $elements:expr $(, mut [$($generics_mut:tt)*] $ty_mut:ty, $elements_mut:expr)?) => {
        impl<$($generics)*> Holds<T> for $ty {
            const LANES: usize = 1;

            fn on_host(&self) -> Result<&[T]> {
                let $this = self;
                $elements
            }
        }

        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Column<T> for $ty {}

        impl<$($generics)*, const N: usize> Holds<[T; N]> for $ty {
            const LANES: usize = N;

            fn on_host(&self) -> Result<&[[T; N]]> {
                Holds::<T>::on_host(self).map(|elements| elements.as_chunks().0)
            }
        }

        $(impl<$($generics_mut)*> HoldsMut<T> for $ty_mut {
            fn on_host_mut(&mut self) -> Result<&mut [T]> {
                let $this = self;
                $elements_mut
            }
        }

        impl<$($generics_mut)*, const N: usize> HoldsMut<[T; N]> for $ty_mut {
            fn on_host_mut(&mut self) -> Result<&mut [[T; N]]> {
                HoldsMut::<T>::on_host_mut(self).map(|elements| elements.as_chunks_mut().0)
            }
        })?
    };
}

macro_rules! slices {
    ($([$($generics:tt)*] $ty:ty),+) => {$(
        holds!([$($generics)*] $ty, |this| Ok(&this[..]), mut [$($generics)*] $ty, Ok(&mut this[..]));

        impl<$($generics)*> Data for $ty {
            fn element_count(&self) -> usize {
                self.len()
            }

            fn upload(&self, to: Destination<'_>, elements: Range<usize>) -> Result<Buffer<u8>> {
                upload(&self[elements], to)
            }

            fn is_on_host(&self) -> bool {
                true
            }
        }

        impl<$($generics)*> DataMut for $ty {
            fn admit(&self, fetched: &[u8]) -> Result<()> {
                match T::as_bytes(self) {
                    Some(_) => Ok(()),
                    None => decode::<T>(fetched).try_for_each(|own| own.map(drop)),
                }
            }

            fn accept(&mut self, start: usize, written: Written<'_>) -> Result<()> {
                overwrite(&mut self[start..], written.fetched)
            }
        }
    )+};
}

slices!([T: Value] [T], [T: Value, const LEN: usize] [T; LEN], [T: Value] Vec<T>, [T: Value] Box<[T]>);

holds!(
    [T: KernelType + TensorElement<Form = T>] Tensor<T>, |this| this.as_slice(),
    mut [T: KernelType + TensorElement<Form = T>] Tensor<T>, this.as_mut_slice()
);

impl<T: KernelType + TensorElement<Form = T>> Data for Tensor<T> {
    fn element_count(&self) -> usize {
        self.len()
    }

    fn given_shape(&self) -> Option<&[usize]> {
        Some(self.shape())
    }

    fn resident(&self, context: &Context) -> Result<Option<&dyn Memory>> {
        let is_there = self.as_buffer().is_ok_and(|own| own.context() == context);
        Ok(is_there.then_some(self))
    }

    fn upload(&self, to: Destination<'_>, elements: Range<usize>) -> Result<Buffer<u8>> {
        let upload = |all: &[T]| {
            to.pool
                .upload(dyncl::bytemuck::cast_slice(&all[elements.clone()]))
        };
        match self.as_buffer() {
            Ok(buffer) if buffer.context() == to.queue.context() => {
                BufferSlice::from(buffer).upload(to, elements)
            }
            _ if self.is_on_host() => upload(self.as_slice()?),
            _ => upload(&self.to_vec()?),
        }
    }

    fn is_on_host(&self) -> bool {
        self.place() == Place::Host
    }
}

impl<T: KernelType + TensorElement<Form = T>> DataMut for Tensor<T> {
    fn resident_mut(&mut self) -> Option<&mut dyn MemoryMut> {
        Some(self)
    }

    fn accept(&mut self, start: usize, Written { fetched, .. }: Written<'_>) -> Result<()> {
        let write = |all: &mut [T]| {
            dyncl::bytemuck::cast_slice_mut(&mut all[start..])[..fetched.len()]
                .copy_from_slice(fetched)
        };
        if self.is_on_host() {
            return self.as_mut_slice().map(write);
        }
        let mut all = self.to_vec()?;
        write(&mut all);
        self.store(&all)
    }
}

holds!(
    [T: KernelType, D: Readable, H: HostAccess] Buffer<T, D, H>, |_| Err(not_on_host()),
    mut [T: KernelType, H: HostAccess] Buffer<T, ReadWrite, H>, Err(not_on_host())
);

impl<T: KernelType, D: Readable, H: HostAccess> Data for Buffer<T, D, H> {
    fn element_count(&self) -> usize {
        self.len()
    }

    fn resident(&self, context: &Context) -> Result<Option<&dyn Memory>> {
        match self.context() == context {
            true => Ok(Some(self)),
            false => Err(error!(
                InvalidInput,
                "it is in one context, and the kernels are in another"
            )),
        }
    }

    fn upload(&self, to: Destination<'_>, elements: Range<usize>) -> Result<Buffer<u8>> {
        BufferSlice::from(self).upload(to, elements)
    }

    fn is_on_host(&self) -> bool {
        false
    }
}

impl<T: KernelType, H: HostAccess> DataMut for Buffer<T, ReadWrite, H> {
    fn resident_mut(&mut self) -> Option<&mut dyn MemoryMut> {
        Some(self)
    }

    fn accept(&mut self, start: usize, written: Written<'_>) -> Result<()> {
        BufferSliceMut::from(self).accept(start, written)
    }
}

holds!([T: KernelType, H] BufferSlice<'_, T, H>, |_| Err(not_on_host()));

/// A kernel takes a buffer from its start, so a part of one is copied.
impl<T: KernelType, H> Data for BufferSlice<'_, T, H> {
    fn element_count(&self) -> usize {
        self.len()
    }

    fn upload(&self, to: Destination<'_>, elements: Range<usize>) -> Result<Buffer<u8>> {
        let mut copy = to.pool.zeros(elements.len() * size_of::<T>())?;
        to.queue
            .copy(self.slice(elements)?.cast()?, &mut copy)
            .map(|()| copy)
    }

    fn is_on_host(&self) -> bool {
        false
    }
}

holds!(
    [T: KernelType, H] BufferSliceMut<'_, T, H>, |_| Err(not_on_host()),
    mut [T: KernelType, H] BufferSliceMut<'_, T, H>, Err(not_on_host())
);

impl<T: KernelType, H> Data for BufferSliceMut<'_, T, H> {
    fn element_count(&self) -> usize {
        self.len()
    }

    fn upload(&self, to: Destination<'_>, elements: Range<usize>) -> Result<Buffer<u8>> {
        BufferSlice::from(self).upload(to, elements)
    }

    fn is_on_host(&self) -> bool {
        false
    }
}

impl<T: KernelType, H> DataMut for BufferSliceMut<'_, T, H> {
    fn fetch(&self, _: &OnQueue, _: BufferSlice<'_, u8>) -> Result<Landing> {
        Ok(Landing::default())
    }

    fn accept(&mut self, start: usize, Written { queue, copy, .. }: Written<'_>) -> Result<()> {
        let rest = BufferSliceMut::from(self)
            .slice_mut(start..)?
            .cast::<u8>()?;
        queue.copy(copy, rest.slice_mut(..copy.len())?)
    }
}

/// Types that stand for another: references, and data with a shape.
macro_rules! wrappers {
    ($([$($generics:tt)*] $ty:ty, |$this:ident| $inner:expr, $shape:expr, $pitch:expr $(, $is_mutable:ident)?;)+) => {$(
        impl<$($generics)*> Data for $ty where S: Data {
            fn element_count(&self) -> usize {
                let $this = self;
                S::element_count(&$inner)
            }

            fn given_shape(&self) -> Option<&[usize]> {
                let $this = self;
                $shape
            }

            fn pitch(&self) -> Option<usize> {
                let $this = self;
                $pitch
            }

            fn resident(&self, context: &Context) -> Result<Option<&dyn Memory>> {
                let $this = self;
                S::resident(&$inner, context)
            }

            fn upload(&self, to: Destination<'_>, elements: Range<usize>) -> Result<Buffer<u8>> {
                let $this = self;
                S::upload(&$inner, to, elements)
            }

            fn is_on_host(&self) -> bool {
                let $this = self;
                S::is_on_host(&$inner)
            }
        }

        impl<T, $($generics)*> Holds<T> for $ty where S: Holds<T> {
            const LANES: usize = S::LANES;

            fn on_host(&self) -> Result<&[T]> {
                let $this = self;
                S::on_host(&$inner)
            }
        }

        wrappers!(@$($is_mutable)? [$($generics)*] $ty, |$this| $inner);
    )+};
    (@ [$($generics:tt)*] $($rest:tt)*) => {};
    (@mutable [$($generics:tt)*] $ty:ty, |$this:ident| $inner:expr) => {
        impl<$($generics)*> DataMut for $ty where S: DataMut {
            fn resident_mut(&mut self) -> Option<&mut dyn MemoryMut> {
                let $this = self;
                S::resident_mut(&mut $inner)
            }

            fn fetch(&self, from: &OnQueue, copy: BufferSlice<'_, u8>) -> Result<Landing> {
                let $this = self;
                S::fetch(&$inner, from, copy)
            }

            fn admit(&self, fetched: &[u8]) -> Result<()> {
                let $this = self;
                S::admit(&$inner, fetched)
            }

            fn accept(&mut self, start: usize, written: Written<'_>) -> Result<()> {
                let $this = self;
                S::accept(&mut $inner, start, written)
            }
        }

        impl<T, $($generics)*> HoldsMut<T> for $ty where S: HoldsMut<T> {
            fn on_host_mut(&mut self) -> Result<&mut [T]> {
                let $this = self;
                S::on_host_mut(&mut $inner)
            }
        }
    };
}

wrappers! {
    [S: ?Sized] &S, |this| **this, S::given_shape(this), S::pitch(this);
    [S: ?Sized] &mut S, |this| **this, S::given_shape(this), S::pitch(this), mutable;
    [S, const AXES: usize] (S, [usize; AXES]), |this| this.0, Some(&this.1), this.0.pitch(), mutable;
    [S] Padded<S>, |this| this.data, Some(&this.shape), Some(this.pitch), mutable;
}

#[diagnostic::do_not_recommend]
impl<T, S: Column<T> + ?Sized> Column<T> for &S {}
#[diagnostic::do_not_recommend]
impl<T, S: Column<T> + ?Sized> Column<T> for &mut S {}
