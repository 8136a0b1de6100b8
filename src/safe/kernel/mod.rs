//! Kernels and their launches.

mod arg;
mod args;
mod bind;
mod builtin;
mod check;
mod check_layout;
pub(crate) mod declare;
mod instance;
mod launch;
mod limits;
mod long_axis;
mod measure;
mod names;
mod parameter_info;
mod ptx;
mod range;
mod sub_group;
mod svm;
#[cfg(feature = "verify")]
pub(crate) mod verify;
mod work_group;

use std::ffi::CString;
use std::sync::{Arc, Weak};

pub(crate) use self::arg::{Arg, ArgType, AsArg, ByReference, Class, Value};
pub use self::arg::{KernelArg, Local};
pub use self::args::{ArgList, KernelArgs};
use self::bind::Slot;
use self::names::RENAMED;
pub use self::range::NdRange;
pub use self::sub_group::SubGroupInfo;
pub use self::svm::{Indirect, Reachable};
pub use self::work_group::WorkGroupInfo;
use crate::raw::{self, cl_kernel};
use crate::safe::driver::{Handle, Quirk, call, create, release};
use crate::safe::error::{Error, Result, error};
use crate::safe::info::{info_funcs, info_source, info_walk};
use crate::safe::resource::{TrackedQueue, Tracker};
use crate::safe::{Context, Parameter, Program};

/// A struct that [`kernels!`](crate::kernels) declared. Only that macro implements this trait.
// A trait, since an inherent method would clash with a kernel or an app's method of its name.
pub trait KernelSet: Sized {
    /// Makes a second instance of each kernel, such as for another thread.
    fn try_clone(&self) -> Result<Self>;

    #[cfg(feature = "verify")]
    #[doc(hidden)]
    fn __declarations() -> Vec<verify::declaration::Declaration>;
}

/// The most parameters accepted for one kernel.
const MAX_PARAMETERS: u32 = 1 << 16;

/// A function of a [`Program`], for [`Queue::launch`](crate::Queue::launch).
///
/// Each launch passes all the arguments, and borrows the kernel mutably while it enqueues. For
/// launches from another thread, make a second instance with [`Kernel::try_clone`], or share one
/// behind a mutex: the kernel can be launched again as soon as `launch` returns, even while the
/// device is still running it.
///
/// ```
/// # let queue = dyncl::Queue::auto()?;
/// let source = "kernel void twice(global int *x) { x[get_global_id(0)] *= 2; }";
/// let mut twice = dyncl::Program::build(queue.context(), source)?.kernel("twice")?;
/// let mut x = queue.upload(&[1, 2, 3])?;
/// for _ in 0..3 {
///     // SAFETY: there is one work-item for each element.
///     unsafe { queue.launch(&mut twice, x.len(), (&mut x,))? };
/// }
/// assert_eq!(queue.download(&x)?, [8, 16, 24]);
/// # Ok::<(), dyncl::Error>(())
/// ```
#[doc(alias("cl_kernel", "clGetKernelInfo"))]
pub struct Kernel {
    handle: Handle,
    /// The instance that takes arguments and is launched: `handle`, until it has to be replaced.
    bound: Handle,
    program: Program,
    name: String,
    /// What the driver holds for each parameter.
    slots: Box<[Slot]>,
    /// The parameters that have been given shared virtual memory. The list of [`Indirect`] memory
    /// counts as one more, after the last.
    svm_slots: Vec<usize>,
    /// The queues that may have a launch, on a driver that needs the kernel until that has ended.
    queues: Vec<Weak<TrackedQueue>>,
    /// The address of the last launch's queue. Its entry in `queues` keeps another from reusing it.
    last_queue: usize,
    /// `Local` arguments of fewer bytes than this are known to fit.
    local_bound: usize,
    parameters: Option<Vec<Parameter>>,
    /// For each known parameter, whether the kernel cannot write through it.
    only_reads: Vec<bool>,
    /// Finds what is wrong with an argument for a typedef or a struct. It is set once those are measured.
    check_layout: fn(&Self, &Parameter, &ArgType) -> Option<String>,
    launch_tracker: Option<Arc<Tracker>>,
}

impl Program {
    /// Makes an instance of the kernel of this name.
    ///
    /// The first kernel that has a typedef or a struct among its parameters costs [one more
    /// build](crate::ProgramBuilder::check_types), and a small launch on a separate queue, to
    /// measure those types.
    #[doc(alias = "clCreateKernel")]
    #[inline]
    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        self.instance(name).map(Kernel::with_measured_types)
    }

    /// As [`Program::kernel`], with only what the driver reports of the parameters.
    pub(crate) fn instance(&self, name: &str) -> Result<Kernel> {
        Kernel::adopt(self, self.create_instance(name)?)
    }

    fn create_instance(&self, name: &str) -> Result<Handle> {
        match self.create_named(name) {
            Err(error) if self.context().has(Quirk::RenamesKernels) => self
                .create_named(&format!("{RENAMED}{name}"))
                .or(Err(error)),
            made => made,
        }
        .map_err(|error| self.explain_missing(name, error))
    }

    fn create_named(&self, name: &str) -> Result<Handle> {
        let c_name = CString::new(name).map_err(|_| {
            error!(
                InvalidInput,
                "the kernel name {name:?} holds a NUL character"
            )
        })?;
        // SAFETY: the program is alive and built, and the name is terminated.
        let made = unsafe {
            create!(
                self.context().gate(),
                clCreateKernel(self.as_raw(), c_name.as_ptr())
            )
        };
        made.map(Handle)
    }

    #[cold]
    #[inline(never)]
    fn explain_missing(&self, name: &str, error: Error) -> Error {
        match self.kernel_names() {
            // Some drivers give this code too for a kernel that they fail to make.
            Ok(names)
                if error.code() == Some(raw::CL_INVALID_KERNEL_NAME)
                    && !names.iter().any(|own| own == name) =>
            {
                error.about(format_args!(
                    "the program has no kernel {name:?}, only {names:?}"
                ))
            }
            _ => error.about(format_args!("kernel {name:?}")),
        }
    }
}

impl Kernel {
    /// Takes over one reference to a kernel. After an error, the caller still owns it.
    ///
    /// # Safety
    ///
    /// `raw` is NULL, which is an error, or a live kernel of `program`, and the caller owns the
    /// reference. Nothing else sets its arguments from now on.
    #[inline]
    pub unsafe fn from_raw(program: &Program, raw: cl_kernel) -> Result<Self> {
        let (handle, gate) = (Handle::given(raw)?, program.context().gate());
        // SAFETY: the kernel is alive. `adopt` consumes this second reference, even if it fails.
        unsafe { call!(gate, clRetainKernel(raw))? };
        let kernel = Self::adopt(program, handle)?;
        // SAFETY: this is the caller's reference.
        unsafe { release!(gate, clReleaseKernel(Handle(raw))) };
        Ok(kernel.with_measured_types())
    }

    fn adopt(program: &Program, handle: Handle) -> Result<Self> {
        let (program, name, slots) = (program.clone(), String::new(), Box::default());
        let mut kernel = Self {
            handle,
            bound: handle,
            program,
            name,
            slots,
            svm_slots: Vec::new(),
            queues: Vec::new(),
            last_queue: 0,
            local_bound: 0,
            parameters: None,
            only_reads: Vec::new(),
            check_layout: |_, _, _| None,
            launch_tracker: None,
        };
        let drivers_name = kernel.function_name()?;
        kernel.name = kernel.program.source_name(&drivers_name);
        kernel.launch_tracker = kernel.program.launch_tracker(&kernel.name)?;
        let count = kernel.num_args()?;
        if count > MAX_PARAMETERS {
            return Err(error!(
                BadAnswer,
                "{count} parameters is over the limit of {MAX_PARAMETERS}"
            ));
        }
        kernel.slots = vec![Slot::UNSET; count as usize].into();
        kernel.set_parameters(kernel.ask_parameters(&drivers_name, count));
        Ok(kernel)
    }

    /// Makes a second instance, such as for another thread.
    ///
    /// The instance is created from the program on every OpenCL version. `clCloneKernel` would add
    /// only the previous arguments, which may have been dropped, and which the next launch
    /// replaces.
    #[doc(alias = "clCloneKernel")]
    #[inline]
    pub fn try_clone(&self) -> Result<Self> {
        self.program.kernel(&self.name)
    }

    /// The handle, which is valid while this kernel lives. No reference is handed over.
    ///
    /// Do not set arguments through the handle if you also launch the kernel through this crate: a
    /// launch does not set an argument again that is unchanged since the previous launch.
    #[inline]
    pub fn as_raw(&self) -> cl_kernel {
        self.handle.0
    }

    /// The function's name.
    #[doc(alias = "CL_KERNEL_FUNCTION_NAME")]
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The program that the kernel is from.
    #[doc(alias = "CL_KERNEL_PROGRAM")]
    pub fn program(&self) -> &Program {
        &self.program
    }

    /// The program's context.
    #[inline]
    #[doc(alias = "CL_KERNEL_CONTEXT")]
    pub fn context(&self) -> &Context {
        self.program.context()
    }

    /// The parameters, if the driver reports them. That needs OpenCL 1.2, and usually a program
    /// built from source. Without them, a launch can check only the number of arguments.
    pub fn parameters(&self) -> Option<&[Parameter]> {
        self.parameters.as_deref()
    }
}

info_source!(
    Kernel,
    |this| this.context().gate(),
    clGetKernelInfo(this.as_raw())
);
info_walk!(Kernel: QUERIES);
info_funcs! {
    impl Kernel as QUERIES;

    /// The number of parameters.
    pub fn num_args -> u32 = CL_KERNEL_NUM_ARGS;
    /// The attributes in the kernel's declaration.
    pub fn attributes -> String = CL_KERNEL_ATTRIBUTES, since 1.2;
    /// The driver's count of references, which is good only for finding leaks.
    pub fn reference_count -> u32 = CL_KERNEL_REFERENCE_COUNT;
    pub(crate) fn function_name -> String = CL_KERNEL_FUNCTION_NAME;
    fn context_handle -> Handle = CL_KERNEL_CONTEXT;
    fn program_handle -> Handle = CL_KERNEL_PROGRAM;
}
