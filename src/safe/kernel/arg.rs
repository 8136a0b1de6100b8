//! What can be one argument of a kernel.

use std::any::{TypeId, type_name};
use std::fmt;
use std::marker::PhantomData;

use bytemuck::Pod;

pub(crate) use self::sealed::{Arg, ArgType, AsArg, ByReference, ByValue};
use crate::safe::access::{HostAccess, Readable, Writable};
use crate::safe::driver::Handle;
use crate::safe::error::Result;
use crate::safe::program::struct_type_of;
use crate::safe::resource::{Mode, SvmAllocation, Use};
use crate::safe::{Buffer, CType, Context, Memory, Pipe};

/// One argument of a launch.
///
/// | Argument | Parameter |
/// |---|---|
/// | a number, a [vector](crate::vector) or any other [`Pod`] | the same by value |
/// | `&Buffer<T>` | a `global` or `constant T*` that the kernel only reads |
/// | `&mut Buffer<T>` | a `global T*` that it may write |
/// | an `Option` of either | the same; `None` is NULL |
/// | [`Local<T>`] | `local T*` |
/// | `&SvmVec<T>`, `&mut SvmVec<T>` | as for a buffer |
/// | `&SvmAtomics<T>` | a `global` pointer to atomics, which it may update |
/// | `&mut Pipe<T>` | either end of a `pipe T` |
///
/// Images, samplers and tensors are passed like buffers, and a part of a buffer is passed as a
/// [`sub_buffer`](Buffer::sub_buffer). A number must have its parameter's own type, so write
/// `1_u32` for a `uint` and `1.0_f32` for a `float`. A buffer of another element type is passed
/// through [`cast_ref`](Buffer::cast_ref) or [`cast_mut`](Buffer::cast_mut).
///
/// The type parameter `Kind` only distinguishes values from references, and is always inferred.
pub trait KernelArg<Kind>: AsArg<Kind> {}

impl<Kind, A: AsArg<Kind>> KernelArg<Kind> for A {}

/// The items are `pub` only because a public trait's bounds must be.
#[allow(missing_debug_implementations)]
pub(crate) mod sealed {
    use super::{Class, Element, Result, Use, Value};

    #[diagnostic::on_unimplemented(
        message = "`{Self}` cannot be a kernel argument",
        label = "not a kernel argument",
        note = "pass a `Pod` by value, `&buffer` for a kernel to read, or `&mut buffer` for it to \
                write; a buffer's device access must allow that",
        note = "upload host data first, pass a `bool` as an integer, and use `sub_buffer` for a \
                part of a buffer"
    )]
    pub trait AsArg<Kind> {
        const TYPE: &'static ArgType;

        fn as_arg(&mut self) -> Result<Arg<'_>>;

        /// After an error, which `refusal` keeps if it is the first, the result must not be used.
        #[inline(always)]
        fn as_arg_or_refuse(&mut self, refusal: &mut Option<crate::Error>) -> Arg<'_> {
            self.as_arg().unwrap_or_else(|error| {
                refusal.get_or_insert(error);
                let (ty, value, used) = (Self::TYPE, Value::Null, None);
                Arg { ty, value, used }
            })
        }
    }

    pub enum ByValue {}
    pub enum ByReference {}

    /// What is known of an argument from its Rust type.
    pub struct ArgType {
        pub(crate) class: Class,
        /// The name of the type around the element, such as `Buffer`; empty for a value.
        pub(crate) container: &'static str,
        pub(crate) element: Option<Element>,
        pub(crate) writes: bool,
    }

    /// An argument without its Rust type.
    #[derive(Clone, Copy)]
    pub struct Arg<'a> {
        pub(crate) ty: &'static ArgType,
        pub(crate) value: Value<'a>,
        /// The memory that the launch must be ordered by, if nothing is known of the parameter.
        pub(crate) used: Option<Use<'a>>,
    }
}

/// The kind of parameter that an argument is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Class {
    Value,
    /// A `global` or `constant` pointer.
    Pointer,
    Local,
    /// An image, with its type's name in OpenCL C.
    Image(&'static str),
    Sampler,
    Pipe,
}

/// The Rust type of a value, or of what a pointer points to.
#[derive(Clone, Copy)]
pub(crate) struct Element {
    pub(crate) id: fn() -> TypeId,
    pub(crate) name: fn() -> &'static str,
    pub(crate) size: usize,
    /// Its fields, if it is from `kernel_struct!`.
    pub(crate) struct_type: fn() -> Option<CType>,
}

impl Element {
    /// Its name without paths, as its user would write it.
    pub(super) fn short_name(self) -> String {
        let (mut name, mut path_start) = (String::new(), 0);
        for letter in (self.name)().chars() {
            match letter {
                ':' => name.truncate(path_start),
                _ => name.push(letter),
            }
            if matches!(letter, '<' | '>' | '[' | ']' | ',' | ';' | ' ') {
                path_start = name.len();
            }
        }
        name
    }
}

impl ArgType {
    /// An argument of `class` with elements of `T`.
    pub(crate) const fn of<T: Pod>(class: Class, container: &'static str, writes: bool) -> Self {
        let mut ty = Self::named::<T>(class, container, writes);
        if let Some(element) = &mut ty.element {
            element.struct_type = struct_type_of::<T>;
        }
        ty
    }

    /// As [`ArgType::of`], for a `T` that no kernel sees, such as the format of an image.
    pub(crate) const fn named<T: 'static>(
        class: Class,
        container: &'static str,
        writes: bool,
    ) -> Self {
        let element = Element {
            id: TypeId::of::<T>,
            name: type_name::<T>,
            size: size_of::<T>(),
            struct_type: || None,
        };
        Self {
            class,
            container,
            element: Some(element),
            writes,
        }
    }
}

/// What the driver is given.
#[derive(Clone, Copy)]
pub(crate) enum Value<'a> {
    Bytes(&'a [u8]),
    /// A memory object or a sampler of `context`, with its never-reused id.
    Object {
        handle: Handle,
        id: u64,
        context: &'a Context,
    },
    Svm(&'a SvmAllocation),
    Null,
    /// So many elements of local memory.
    Local(usize),
}

impl<'a> Arg<'a> {
    /// A memory object, used as `ty` says.
    #[inline]
    pub(crate) fn memory(ty: &'static ArgType, memory: &'a Memory) -> Self {
        let value = Value::Object {
            handle: memory.handle,
            id: memory.id,
            context: memory.context(),
        };
        let mode = if ty.writes {
            Mode::Write
        } else {
            Mode::SharedWrite
        };
        Self {
            ty,
            value,
            used: Some(memory.used(mode)),
        }
    }
}

#[diagnostic::do_not_recommend]
impl<T: Pod> AsArg<ByValue> for T {
    const TYPE: &'static ArgType = &ArgType::of::<T>(Class::Value, "", false);

    #[inline]
    fn as_arg(&mut self) -> Result<Arg<'_>> {
        Ok(Arg {
            ty: Self::TYPE,
            value: Value::Bytes(bytemuck::bytes_of(self)),
            used: None,
        })
    }
}

impl<T: Pod, D: Readable, H: HostAccess> AsArg<ByReference> for &Buffer<T, D, H> {
    const TYPE: &'static ArgType = &ArgType::of::<T>(Class::Pointer, "Buffer", false);

    #[inline]
    fn as_arg(&mut self) -> Result<Arg<'_>> {
        Ok(Arg::memory(
            <Self as AsArg<ByReference>>::TYPE,
            self.memory(),
        ))
    }
}

impl<T: Pod, D: Writable, H: HostAccess> AsArg<ByReference> for &mut Buffer<T, D, H> {
    const TYPE: &'static ArgType = &ArgType::of::<T>(Class::Pointer, "Buffer", true);

    #[inline]
    fn as_arg(&mut self) -> Result<Arg<'_>> {
        Ok(Arg::memory(
            <Self as AsArg<ByReference>>::TYPE,
            self.memory(),
        ))
    }
}

impl<T: Pod> AsArg<ByReference> for &mut Pipe<T> {
    const TYPE: &'static ArgType = &ArgType::of::<T>(Class::Pipe, "Pipe", true);

    #[inline]
    fn as_arg(&mut self) -> Result<Arg<'_>> {
        Ok(Arg::memory(
            <Self as AsArg<ByReference>>::TYPE,
            self.memory(),
        ))
    }
}

macro_rules! optional_buffer {
    ($access:ident, $($mutable:ident)?) => {
        impl<'a, T: Pod, D: $access, H: HostAccess> AsArg<ByReference>
            for Option<&'a $($mutable)? Buffer<T, D, H>>
        {
            const TYPE: &'static ArgType =
                <&'a $($mutable)? Buffer<T, D, H> as AsArg<ByReference>>::TYPE;

            #[inline]
            fn as_arg(&mut self) -> Result<Arg<'_>> {
                let ty = <Self as AsArg<ByReference>>::TYPE;
                let null = Arg { ty, value: Value::Null, used: None };
                Ok(self.as_ref().map_or(null, |buffer| Arg::memory(ty, buffer.memory())))
            }
        }
    };
}

optional_buffer!(Readable,);
optional_buffer!(Writable, mut);

/// The argument for a `local T*`: memory that each work-group has to itself, uninitialised.
///
/// ```
/// use dyncl::{Local, NdRange, Program};
///
/// # let queue = dyncl::Queue::auto()?;
/// let source = "kernel void reverse_groups(global int *x, local int *group) {
///     group[get_local_size(0) - 1 - get_local_id(0)] = x[get_global_id(0)];
///     barrier(CLK_LOCAL_MEM_FENCE);
///     x[get_global_id(0)] = group[get_local_id(0)];
/// }";
/// let mut kernel = Program::build(queue.context(), source)?.kernel("reverse_groups")?;
/// let mut x = queue.upload(&[1, 2, 3, 4, 5, 6])?;
/// if kernel.work_group_info(queue.device())?.max_size()? >= 3 {
///     let range = NdRange::new([x.len()]).local([3]);
///     // SAFETY: each work-item touches its own element of `x`, and stays within its group's 3.
///     unsafe { queue.launch(&mut kernel, range, (&mut x, Local::<i32>::new(3)))? };
///     assert_eq!(queue.download(&x)?, [3, 2, 1, 6, 5, 4]);
/// }
/// # Ok::<(), dyncl::Error>(())
/// ```
pub struct Local<T> {
    len: usize,
    element: PhantomData<fn() -> T>,
}

impl<T: Pod> Local<T> {
    /// Reserves `len` elements for each work-group. A launch is refused if its total local memory
    /// exceeds the device's [`local_mem_size`](crate::Device::local_mem_size).
    pub const fn new(len: usize) -> Self {
        Self {
            len,
            element: PhantomData,
        }
    }
}

impl<T: Pod> AsArg<ByReference> for Local<T> {
    const TYPE: &'static ArgType = &ArgType::of::<T>(Class::Local, "Local", false);

    #[inline]
    fn as_arg(&mut self) -> Result<Arg<'_>> {
        Ok(Arg {
            ty: <Self as AsArg<ByReference>>::TYPE,
            value: Value::Local(self.len),
            used: None,
        })
    }
}

impl<T> Clone for Local<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Local<T> {}

impl<T> fmt::Debug for Local<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Local").field("len", &self.len).finish()
    }
}
