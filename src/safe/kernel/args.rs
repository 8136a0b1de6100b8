//! All the arguments of a launch.

use std::fmt;
use std::marker::PhantomData;
use std::mem::{MaybeUninit, needs_drop};
use std::ptr::NonNull;

use self::sealed::AsArgs;
use super::KernelArg;
use super::arg::{Arg, AsArg};
use crate::safe::error::Result;

/// The arguments of a launch: a tuple of up to 24 [`KernelArg`]s, or a `&mut` [`ArgList`], or
/// either of those wrapped in an [`Indirect`](crate::Indirect).
///
/// A method from [`kernels!`](crate::kernels) takes up to 120 arguments. `Kinds` is always
/// inferred.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a kernel's arguments",
    note = "pass a tuple, such as `(2.0_f32, &x, &mut y)`, or `(&mut y,)` for a single one"
)]
pub trait KernelArgs<Kinds>: AsArgs<Kinds> {}

impl<Kinds, A: AsArgs<Kinds>> KernelArgs<Kinds> for A {}

pub(crate) mod sealed {
    use super::{Arg, Result};

    pub trait AsArgs<Kinds> {
        /// Lends the arguments as a list, which for a tuple is on the stack.
        fn with_args<R>(&mut self, launch: impl FnOnce(&[Arg<'_>]) -> Result<R>) -> Result<R>;

        /// How many at the end of that list are for no parameter, but reached through pointers.
        #[inline(always)]
        fn indirect(&self) -> usize {
            0
        }
    }
}

/// Implements the traits for the tuple of these, and for each shorter one.
macro_rules! tuples {
    (@one $($value:ident $arg:ident $kind:ident)*) => {
        impl<$($kind, $arg: AsArg<$kind>),*> AsArgs<($($kind,)*)> for ($($arg,)*) {
            #[inline(always)]
            fn with_args<R>(&mut self, launch: impl FnOnce(&[Arg<'_>]) -> Result<R>) -> Result<R> {
                // Not `?`, whose 300 uses here would slow the crate's build.
                let (($($value,)*), refusal) = (self, &mut None);
                let args = [$($value.as_arg_or_refuse(refusal)),*];
                match refusal.take() {
                    None => launch(&args),
                    Some(error) => Err(error),
                }
            }
        }
    };
    () => { tuples!(@one); };
    ($value:ident $arg:ident $kind:ident $($rest:ident)*) => {
        tuples!(@one $value $arg $kind $($rest)*);
        tuples!($($rest)*);
    };
}

tuples! {
    a1 A1 K1  a2 A2 K2  a3 A3 K3  a4 A4 K4  a5 A5 K5  a6 A6 K6
    a7 A7 K7  a8 A8 K8  a9 A9 K9  a10 A10 K10  a11 A11 K11  a12 A12 K12
    a13 A13 K13  a14 A14 K14  a15 A15 K15  a16 A16 K16  a17 A17 K17  a18 A18 K18
    a19 A19 K19  a20 A20 K20  a21 A21 K21  a22 A22 K22  a23 A23 K23  a24 A24 K24
}

/// What a method from `kernels!` passes. Tuples of each length up to 120 would slow the crate's build.
impl<const N: usize> AsArgs<[(); N]> for [Arg<'_>; N] {
    #[inline(always)]
    fn with_args<R>(&mut self, launch: impl FnOnce(&[Arg<'_>]) -> Result<R>) -> Result<R> {
        launch(self)
    }
}

/// Arguments whose number or types are known only at run time.
///
/// ```
/// use dyncl::{ArgList, Program};
///
/// # let queue = dyncl::Queue::auto()?;
/// let source = "kernel void add(global const int *a, global const int *b, global int *sum) {
///     size_t i = get_global_id(0);
///     sum[i] = a[i] + b[i];
/// }";
/// let mut add = Program::build(queue.context(), source)?.kernel("add")?;
/// let inputs = vec![queue.upload(&[1, 2])?, queue.upload(&[10, 20])?];
/// let mut sum = queue.zeros::<i32>(2)?;
///
/// let mut args = ArgList::new();
/// for input in &inputs {
///     args.push(input);
/// }
/// args.push(&mut sum);
/// // SAFETY: work-item i touches element i of each buffer, and all hold 2 elements.
/// unsafe { queue.launch(&mut add, 2, &mut args)? };
/// drop(args); // ends the borrow of `sum`
/// assert_eq!(queue.download(&sum)?, [11, 22]);
/// # Ok::<(), dyncl::Error>(())
/// ```
#[derive(Default)]
pub struct ArgList<'a>(Vec<Listed<'a>>);

impl<'a> ArgList<'a> {
    /// An empty list.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds the next argument.
    pub fn push<Kind: 'a>(&mut self, arg: impl KernelArg<Kind> + 'a) -> &mut Self {
        // Most lists then never grow.
        if self.0.capacity() == 0 {
            self.0 = Vec::with_capacity(16);
        }
        self.0.push(Listed::new((arg, PhantomData)));
        self
    }
}

impl AsArgs<ArgList<'static>> for &mut ArgList<'_> {
    fn with_args<R>(&mut self, launch: impl FnOnce(&[Arg<'_>]) -> Result<R>) -> Result<R> {
        let mut args = Vec::with_capacity(self.0.len());
        for arg in &mut self.0 {
            args.push(arg.get().as_erased_arg()?);
        }
        launch(&args)
    }
}

impl fmt::Debug for ArgList<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ArgList")
            .field("len", &self.0.len())
            .finish_non_exhaustive()
    }
}

/// One argument of a list. Numbers and references take no allocation.
enum Listed<'a> {
    /// With the function that gives the words their type.
    Small(
        MaybeUninit<[u64; 2]>,
        fn(NonNull<()>) -> NonNull<dyn Erased + 'a>,
    ),
    Large(Box<dyn Erased + 'a>),
}

impl<'a> Listed<'a> {
    fn new<A: Erased + 'a>(arg: A) -> Self {
        let mut words = MaybeUninit::<[u64; 2]>::uninit();
        if size_of::<A>() > size_of_val(&words)
            || align_of::<A>() > align_of_val(&words)
            || needs_drop::<A>()
        {
            return Self::Large(Box::new(arg));
        }
        // SAFETY: the words are large enough and aligned for it.
        unsafe { words.as_mut_ptr().cast::<A>().write(arg) };
        Self::Small(words, |words| words.cast::<A>())
    }

    #[inline]
    fn get(&mut self) -> &mut (dyn Erased + 'a) {
        match self {
            // SAFETY: `new` has put a value of that type in the words, which this borrows mutably.
            Self::Small(words, typed) => unsafe { typed(NonNull::from(words).cast()).as_mut() },
            Self::Large(arg) => &mut **arg,
        }
    }
}

trait Erased {
    fn as_erased_arg(&mut self) -> Result<Arg<'_>>;
}

impl<Kind, A: AsArg<Kind>> Erased for (A, PhantomData<Kind>) {
    fn as_erased_arg(&mut self) -> Result<Arg<'_>> {
        self.0.as_arg()
    }
}
