//! `kernels!`: a program's kernels as typed methods.

/// Declares a program's kernels as the methods of a struct, with typed arguments.
/// `dyncl check --rust FILE` writes the declarations for a file.
///
/// The struct's `new(&program)` makes the kernels, and checks each declaration as a launch checks
/// its arguments. The struct is a [`KernelSet`](crate::KernelSet), which gives it `try_clone`.
///
/// Each method takes a queue and a range before the kernel's own arguments, and is `unsafe` for the
/// same reasons as [`Queue::launch`](crate::Queue::launch). A parameter that is written
/// `&Buffer<T>` or `&mut Buffer<T>` accepts a buffer with any [access](crate::access) that allows
/// that use. Each [`Kernel`](crate::Kernel) is also a field of the same name, for queries and for
/// launches with events.
///
/// ```
/// use dyncl::{Buffer, Program};
///
/// const SOURCE: &str = "kernel void saxpy(float a, global const float *x, global float *y) {
///     y[get_global_id(0)] += a * x[get_global_id(0)];
/// }";
///
/// dyncl::kernels! {
///     /// The kernels of `SOURCE`.
///     pub struct Blas {
///         /// Adds `a * x` to `y`.
///         fn saxpy(a: f32, x: &Buffer<f32>, y: &mut Buffer<f32>);
///     }
/// }
///
/// # let queue = dyncl::Queue::auto()?;
/// let mut blas = Blas::new(&Program::build(queue.context(), SOURCE)?)?;
/// let (x, mut y) = (queue.upload(&[1.0, 2.0])?, queue.upload(&[10.0, 20.0])?);
/// // SAFETY: work-item i touches element i of each buffer, and both are as long as the range.
/// unsafe { blas.saxpy(&queue, x.len(), 2.0, &x, &mut y)? };
/// assert_eq!(queue.download(&y)?, [12.0, 24.0]);
/// # Ok::<(), dyncl::Error>(())
/// ```
///
/// The struct may have type parameters, for source that is built once for each type. Each needs a
/// bound, such as `KernelType`:
///
/// ```
/// use dyncl::{Buffer, Context, KernelType, Program};
///
/// dyncl::kernels! {
///     struct Scale<T: KernelType> {
///         fn scale(by: T, x: &mut Buffer<T>);
///     }
/// }
///
/// fn build<T: KernelType>(context: &Context) -> dyncl::Result<Scale<T>> {
///     let source = "kernel void scale(T by, global T *x) { x[get_global_id(0)] *= by; }";
///     Scale::new(&Program::builder(context).define("T", T::C_TYPE).source(source).build()?)
/// }
///
/// # let queue = dyncl::Queue::auto()?;
/// let mut x = queue.upload(&[1_u32, 2])?;
/// // SAFETY: there is one work-item for each element.
/// unsafe { build::<u32>(queue.context())?.scale(&queue, x.len(), 3, &mut x)? };
/// assert_eq!(queue.download(&x)?, [3, 6]);
/// # Ok::<(), dyncl::Error>(())
/// ```
#[macro_export]
macro_rules! kernels {
    (
        $(#[$attribute:meta])*
        $visibility:vis struct $name:ident
        $(<$($generic:ident: $($bound:ident)::+ $(+ $($more:ident)::+)*),+ $(,)?>)?
        {$(
            $(#[doc = $doc:expr])*
            fn $kernel:ident $parameters:tt;
        )*}
    ) => {
        $(#[$attribute])*
        #[derive(Debug)]
        #[allow(non_snake_case)]
        $visibility struct $name $(<$($generic),+>)? {
            $(
                #[doc = concat!("The kernel `", stringify!($kernel), "`.")]
                pub $kernel: $crate::Kernel,
            )*
            $(__types: ::core::marker::PhantomData<fn() -> ($($generic,)+)>,)?
        }

        #[allow(dead_code, non_snake_case, clippy::too_many_arguments)]
        impl $(<$($generic: $($bound)::+ $(+ $($more)::+)*),+>)? $name $(<$($generic),+>)? {
            /// Makes the kernels, and checks their declarations against the program.
            pub fn new(program: &$crate::Program) -> $crate::Result<Self> {
                ::core::result::Result::Ok(Self {
                    $($kernel: $crate::__kernels::kernel(
                        program,
                        stringify!($kernel),
                        &$crate::__kernel_types!$parameters,
                    )?,)*
                    $(__types: ::core::marker::PhantomData::<fn() -> ($($generic,)+)>,)?
                })
            }

            $($crate::__kernel_method!({ $(#[doc = $doc])* $kernel } [] $parameters);)*
        }

        impl $(<$($generic: $($bound)::+ $(+ $($more)::+)*),+>)? $crate::KernelSet
            for $name $(<$($generic),+>)?
        {
            fn try_clone(&self) -> $crate::Result<Self> {
                ::core::result::Result::Ok(Self {
                    $($kernel: self.$kernel.try_clone()?,)*
                    $(__types: ::core::marker::PhantomData::<fn() -> ($($generic,)+)>,)?
                })
            }

            $crate::__kernel_declarations!($($kernel $parameters)*);
        }
    };
}

/// The array of a declaration's types.
#[doc(hidden)]
#[macro_export]
macro_rules! __kernel_types {
    ($($arg:ident: $type:ty),* $(,)?) => { [$($crate::__kernels::type_of::<_, $type>()),*] };
}

/// Moves the parameters into the brackets one by one, widening plain buffers to any access.
#[doc(hidden)]
#[macro_export]
macro_rules! __kernel_method {
    ($head:tt [$($done:tt)*] ($arg:ident: &$(dyncl::)?Buffer<$element:ty> $(, $($rest:tt)*)?)) => {
        $crate::__kernel_method!($head [$($done)* $arg: &$crate::Buffer<
            $element, impl $crate::access::Readable, impl $crate::access::HostAccess
        >,] ($($($rest)*)?));
    };
    ($head:tt [$($done:tt)*] ($arg:ident: &mut $(dyncl::)?Buffer<$element:ty> $(, $($rest:tt)*)?)) => {
        $crate::__kernel_method!($head [$($done)* $arg: &mut $crate::Buffer<
            $element, impl $crate::access::Writable, impl $crate::access::HostAccess
        >,] ($($($rest)*)?));
    };
    ($head:tt [$($done:tt)*] ($arg:ident: $type:ty $(, $($rest:tt)*)?)) => {
        $crate::__kernel_method!($head [$($done)* $arg: $type,] ($($($rest)*)?));
    };
    ({ $(#[$doc:meta])* $kernel:ident } [$($arg:ident: $type:ty,)*] ($(,)?)) => {
        $(#[$doc])*
        ///
        /// # Safety
        ///
        /// As for `dyncl::Queue::launch`.
        pub unsafe fn $kernel<const DIMENSIONS: usize>(
            &mut self,
            queue: &$crate::Queue,
            range: impl ::core::convert::Into<$crate::NdRange<DIMENSIONS>>,
            $(mut $arg: $type,)*
        ) -> $crate::Result<()> {
            let arguments = $crate::__kernels::list([$($crate::__kernels::argument(&mut $arg)?),*]);
            // SAFETY: the caller's promise.
            unsafe { queue.launch(&mut self.$kernel, range, arguments) }
        }
    };
}

/// Only verifying needs the declarations.
#[cfg(not(feature = "verify"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __kernel_declarations {
    ($($declarations:tt)*) => {};
}

/// What `kernels!` calls. It is public only for that macro.
#[doc(hidden)]
pub mod support {
    use crate::safe::kernel::{Arg, ArgType};
    use crate::safe::{Kernel, KernelArg, Program, Result};

    #[inline]
    pub fn kernel(program: &Program, name: &str, types: &[&ArgType]) -> Result<Kernel> {
        let kernel = program.kernel(name.trim_start_matches("r#"))?;
        kernel.check_count(types.len())?;
        for (index, ty) in types.iter().enumerate() {
            (kernel.check_type(index, ty)).map_err(|error| kernel.blame(index, error))?;
        }
        Ok(kernel)
    }

    pub fn type_of<Kind, A: KernelArg<Kind>>() -> &'static ArgType {
        A::TYPE
    }

    #[inline(always)]
    pub fn argument<Kind>(argument: &mut impl KernelArg<Kind>) -> Result<Arg<'_>> {
        argument.as_arg()
    }

    /// Gives an empty array its type.
    #[inline(always)]
    pub fn list<const N: usize>(arguments: [Arg<'_>; N]) -> [Arg<'_>; N] {
        arguments
    }
}
