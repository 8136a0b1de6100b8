//! The slices, tensors and buffers that kernels take, and how each gets to a device and back.

use dyncl::access::{HostAccess, ReadWrite, Readable};
use dyncl::{
    Buffer, BufferSlice, BufferSliceMut, Context, KernelType, Place, Queue, Tensor, TensorElement,
};

pub(crate) use self::sealed::{Data, DataMut, Holds, HoldsMut};
use crate::error::{Error, Result, error};
use crate::trusted::launch::{Memory, MemoryMut};
use crate::value::Value;

/// What a kernel can read `T`s from.
///
/// | Argument | On the host | At a device |
/// |---|---|---|
/// | A slice, an array or a `Vec` of any [`Value`] | Used in place | Copied there, and back if it is written |
/// | A `Tensor` on the host | The same | The same |
/// | A `Tensor` on a device | Refused | Used in place, or copied if it is in another context |
/// | A `Buffer` | Refused | Used in place |
/// | A `BufferSlice` or a `BufferSliceMut` | Refused | Copied within the device |
///
/// A parameter of `[T; N]` takes each `N` elements as one array, and a tensor's last axis may be those `N`.
/// `&(&data, [rows, columns])` gives any argument a shape.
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

/// What a kernel can read and write `T`s in: any [`Input`] with `&mut` in place of each `&`.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot write `{T}`s to `{Self}`",
    note = "pass a `&mut` to a slice, a `Vec`, a `Tensor` or a `Buffer` of them, which kernels may both read and write"
)]
pub trait Output<T>: Input<T> + HoldsMut<T> {}

#[diagnostic::do_not_recommend]
impl<T, S: Holds<T> + ?Sized> Input<T> for S {}
#[diagnostic::do_not_recommend]
impl<T, S: HoldsMut<T> + ?Sized> Output<T> for S {}

/// Rows with gaps between them, for a parameter that gives each item a row.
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
    /// `[rows, columns]` of `data`, in rows that start `pitch` apart. Columns and the pitch count the
    /// parameter's elements. The last row needs no gap after it.
    pub fn new(data: S, shape: [usize; 2], pitch: usize) -> Self {
        Self { data, shape, pitch }
    }
}

mod sealed {
    use super::{Buffer, Context, Memory, MemoryMut, Queue, Result};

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

        fn upload(&self, queue: &Queue) -> Result<Buffer<u8>>;

        fn is_on_host(&self) -> bool;
    }

    pub trait DataMut: Data {
        fn resident_mut(&mut self) -> Option<&mut dyn MemoryMut> {
            None
        }

        /// Reads what [`DataMut::accept`] needs of the written copy. It changes nothing.
        fn fetch(&self, queue: &Queue, copy: &Buffer<u8>) -> Result<Vec<u8>> {
            queue.download(copy)
        }

        fn accept(&mut self, queue: &Queue, copy: &Buffer<u8>, fetched: &[u8]) -> Result<()>;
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

fn upload<T: Value>(values: &[T], queue: &Queue) -> Result<Buffer<u8>> {
    if let Some(bytes) = T::as_bytes(values) {
        return queue.upload(bytes);
    }
    let (layout, mut words, mut bytes) = (T::ty().layout(), Vec::new(), Vec::new());
    let room = bytes.try_reserve_exact(values.len().saturating_mul(layout.size));
    room.map_err(|_| {
        error!(
            OutOfMemory,
            "the host has no room for a copy of {} elements",
            values.len()
        )
    })?;
    for value in values {
        words.clear();
        value.encode(&mut words);
        layout.write(&words, &mut bytes);
    }
    queue.upload(&bytes)
}

/// The values that a device has laid out in `bytes`.
pub(crate) fn decode<T: Value>(bytes: &[u8]) -> impl Iterator<Item = Result<T>> {
    let (layout, mut words) = (T::ty().layout(), Vec::new());
    bytes.chunks_exact(layout.size).map(move |bytes| {
        words.clear();
        layout.read(bytes, &mut words);
        let misfit = || {
            error!(
                BadAnswer,
                "the device's result is no `{}`",
                std::any::type_name::<T>()
            )
        };
        T::decode(&mut words.iter()).ok_or_else(misfit)
    })
}

fn overwrite<T: Value>(values: &mut [T], fetched: &[u8]) -> Result<()> {
    match T::as_bytes_mut(values).filter(|bytes| bytes.len() == fetched.len()) {
        Some(bytes) => bytes.copy_from_slice(fetched),
        None => {
            let all = decode(fetched).collect::<Result<Vec<T>>>()?;
            values.iter_mut().zip(all).for_each(|(old, new)| *old = new);
        }
    }
    Ok(())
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

            fn upload(&self, queue: &Queue) -> Result<Buffer<u8>> {
                upload(self, queue)
            }

            fn is_on_host(&self) -> bool {
                true
            }
        }

        impl<$($generics)*> DataMut for $ty {
            fn accept(&mut self, _: &Queue, _: &Buffer<u8>, fetched: &[u8]) -> Result<()> {
                overwrite(self, fetched)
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
        let is_there = matches!(self.place(), Place::Device(queue) if queue.context() == context);
        Ok(is_there.then_some(self))
    }

    fn upload(&self, queue: &Queue) -> Result<Buffer<u8>> {
        queue.upload(dyncl::bytemuck::cast_slice(
            self.to(&Place::Host)?.as_slice()?,
        ))
    }

    fn is_on_host(&self) -> bool {
        self.place() == Place::Host
    }
}

impl<T: KernelType + TensorElement<Form = T>> DataMut for Tensor<T> {
    fn resident_mut(&mut self) -> Option<&mut dyn MemoryMut> {
        Some(self)
    }

    fn accept(&mut self, _: &Queue, _: &Buffer<u8>, fetched: &[u8]) -> Result<()> {
        self.store(&dyncl::bytemuck::pod_collect_to_vec(fetched))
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

    fn upload(&self, queue: &Queue) -> Result<Buffer<u8>> {
        BufferSlice::from(self).upload(queue)
    }

    fn is_on_host(&self) -> bool {
        false
    }
}

impl<T: KernelType, H: HostAccess> DataMut for Buffer<T, ReadWrite, H> {
    fn resident_mut(&mut self) -> Option<&mut dyn MemoryMut> {
        Some(self)
    }

    fn accept(&mut self, queue: &Queue, copy: &Buffer<u8>, fetched: &[u8]) -> Result<()> {
        BufferSliceMut::from(self).accept(queue, copy, fetched)
    }
}

holds!([T: KernelType, H] BufferSlice<'_, T, H>, |_| Err(not_on_host()));

/// A kernel takes a buffer from its start, so a part of one is copied.
impl<T: KernelType, H> Data for BufferSlice<'_, T, H> {
    fn element_count(&self) -> usize {
        self.len()
    }

    fn upload(&self, queue: &Queue) -> Result<Buffer<u8>> {
        let mut copy = queue.zeros(self.len() * size_of::<T>())?;
        queue.copy(self.cast()?, &mut copy).map(|()| copy)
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

    fn upload(&self, queue: &Queue) -> Result<Buffer<u8>> {
        BufferSlice::from(self).upload(queue)
    }

    fn is_on_host(&self) -> bool {
        false
    }
}

impl<T: KernelType, H> DataMut for BufferSliceMut<'_, T, H> {
    fn fetch(&self, _: &Queue, _: &Buffer<u8>) -> Result<Vec<u8>> {
        Ok(Vec::new())
    }

    fn accept(&mut self, queue: &Queue, copy: &Buffer<u8>, _: &[u8]) -> Result<()> {
        queue.copy(copy, BufferSliceMut::from(self).cast()?)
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

            fn upload(&self, queue: &Queue) -> Result<Buffer<u8>> {
                let $this = self;
                S::upload(&$inner, queue)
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

            fn fetch(&self, queue: &Queue, copy: &Buffer<u8>) -> Result<Vec<u8>> {
                let $this = self;
                S::fetch(&$inner, queue, copy)
            }

            fn accept(&mut self, queue: &Queue, copy: &Buffer<u8>, fetched: &[u8]) -> Result<()> {
                let $this = self;
                S::accept(&mut $inner, queue, copy, fetched)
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
