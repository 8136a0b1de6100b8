//! Shared virtual memory in a launch: as an argument, or behind stored pointers.

use std::fmt;

use bytemuck::Pod;

use self::sealed::IntoArg;
use super::Kernel;
use super::arg::{Arg, ArgType, AsArg, ByReference, Class, Value};
use super::args::sealed::AsArgs;
use crate::raw::CL_KERNEL_EXEC_INFO_SVM_PTRS;
use crate::safe::driver::call;
use crate::safe::error::{Error, Result};
use crate::safe::grain::Grain;
use crate::safe::resource::{Mode, SvmAllocation};
use crate::safe::{AtomicElement, SvmAtomics, SvmBox, SvmVec};

/// The arguments of a launch, with the shared virtual memory that the kernel reaches only through
/// stored [pointers](crate::SvmPtr).
///
/// Memory declared with [`reach`](Self::reach) counts as an argument, both for the order of
/// commands and for the safety contract of the launch. The declaration holds for that one launch.
///
/// ```
/// use dyncl::{Feature, Indirect, Program, SvmPtr, SvmVec};
///
/// # let queue = dyncl::Queue::auto()?;
/// let same_pointer_size = queue.device().address_bits()? == usize::BITS;
/// if !(queue.context().supports(Feature::SvmCoarse) && same_pointer_size) {
///     return Ok(());
/// }
/// let source = "
///     typedef struct { global int *target; } Link;
///     kernel void copy(global const Link *links) { *links[1].target = *links[0].target; }";
/// let mut copy = Program::build(queue.context(), source)?.kernel("copy")?;
///
/// let from = SvmVec::<i32>::from_slice(&queue, &[7])?;
/// let mut to = SvmVec::<i32>::zeros(&queue, 1)?;
/// let links = SvmVec::<SvmPtr<i32>>::from_slice(&queue, &[from.ptr(0)?, to.ptr(0)?])?;
/// let args = Indirect::new((&links,)).reach(&from).reach(&mut to);
/// // SAFETY: the kernel reads `from[0]` and writes `to[0]`, and both are declared.
/// unsafe { queue.launch(&mut copy, 1, args)? };
/// assert_eq!(to.to_vec(&queue)?, [7]);
/// # Ok::<(), dyncl::Error>(())
/// ```
#[doc(alias("clSetKernelExecInfo", "CL_KERNEL_EXEC_INFO_SVM_PTRS"))]
#[must_use]
pub struct Indirect<'a, A> {
    args: A,
    reached: Vec<Arg<'a>>,
}

impl<'a, A> Indirect<'a, A> {
    /// Takes the kernel's [arguments](crate::KernelArgs).
    pub fn new(args: A) -> Self {
        let reached = Vec::new();
        Self { args, reached }
    }

    /// Declares one more allocation: `&` if the kernel only reads it, `&mut` if it may write it.
    /// Both are ordered as writes, because no driver reports whether the kernel's pointer is
    /// `const`.
    pub fn reach(mut self, memory: impl Reachable<'a>) -> Self {
        self.reached.push(memory.into_arg());
        self
    }
}

impl<Kinds, A: AsArgs<Kinds>> AsArgs<Kinds> for Indirect<'_, A> {
    fn with_args<R>(&mut self, launch: impl FnOnce(&[Arg<'_>]) -> Result<R>) -> Result<R> {
        (self.args).with_args(|args| launch(&[args, &self.reached].concat()))
    }

    fn indirect(&self) -> usize {
        self.args.indirect() + self.reached.len()
    }
}

impl<A> fmt::Debug for Indirect<'_, A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Indirect")
            .field("reached", &self.reached.len())
            .finish_non_exhaustive()
    }
}

/// What [`Indirect`] can declare: `&` or `&mut` of an `SvmVec` or an `SvmBox`, or `&SvmAtomics`.
pub trait Reachable<'a>: IntoArg<'a> {}

mod sealed {
    pub trait IntoArg<'a> {
        fn into_arg(self) -> super::Arg<'a>;
    }
}

macro_rules! svm_arg {
    ([$($generics:tt)+] $borrow:ty, $container:literal, writes: $writes:literal, $mode:ident $(, in $field:tt)?) => {
        impl<'a, $($generics)+> AsArg<ByReference> for $borrow {
            const TYPE: &'static ArgType = &ArgType::of::<T>(Class::Pointer, $container, $writes);

            #[inline]
            fn as_arg(&mut self) -> Result<Arg<'_>> {
                Ok(Arg::svm(<Self as AsArg<ByReference>>::TYPE, &self$(.$field)?.allocation, Mode::$mode))
            }
        }

        impl<'a, $($generics)+> IntoArg<'a> for $borrow {
            fn into_arg(self) -> Arg<'a> {
                Arg::svm(<Self as AsArg<ByReference>>::TYPE, &self$(.$field)?.allocation, Mode::$mode)
            }
        }

        impl<'a, $($generics)+> Reachable<'a> for $borrow {}
    };
}

svm_arg!([T: Pod, G: Grain] &'a SvmVec<T, G>, "SvmVec", writes: false, SharedWrite);
svm_arg!([T: Pod, G: Grain] &'a mut SvmVec<T, G>, "SvmVec", writes: true, Write);
svm_arg!([T: Pod, G: Grain] &'a SvmBox<T, G>, "SvmBox", writes: false, SharedWrite, in 0);
svm_arg!([T: Pod, G: Grain] &'a mut SvmBox<T, G>, "SvmBox", writes: true, Write, in 0);
// Atomic updates do not conflict, so they are ordered as reads are.
svm_arg!([T: AtomicElement] &'a SvmAtomics<T>, "SvmAtomics", writes: true, Read);

impl<'a> Arg<'a> {
    #[inline]
    fn svm(ty: &'static ArgType, allocation: &'a SvmAllocation, mode: Mode) -> Self {
        Self {
            ty,
            value: Value::Svm(allocation),
            used: Some(allocation.used(mode)),
        }
    }
}

impl Kernel {
    /// Tells the driver of memory that the kernel reaches only through pointers.
    #[inline]
    pub(super) fn declare_reached(&mut self, reached: &[Arg<'_>]) -> Result<()> {
        let blame = |error: Error| error.about(format_args!("kernel `{}`", self.name));
        let mut addresses = Vec::with_capacity(reached.len());
        for arg in reached {
            if let Value::Svm(allocation) = arg.value {
                let owned = (self.context()).check_owns("indirect memory", allocation.context());
                owned.map_err(blame)?;
                addresses.push(allocation.start);
            }
        }
        if !self.svm_slots.contains(&self.slots.len()) {
            self.svm_slots.push(self.slots.len());
        }
        let (size, list) = (size_of_val(&*addresses), addresses.as_ptr().cast());
        // SAFETY: the kernel is borrowed mutably. The driver copies the list, whose addresses are
        // of live allocations of its context.
        unsafe {
            call!(
                self.context().gate(),
                clSetKernelExecInfo(self.bound.0, CL_KERNEL_EXEC_INFO_SVM_PTRS, size, list)
            )
        }
        .map_err(blame)
    }
}
