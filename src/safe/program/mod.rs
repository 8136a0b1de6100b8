//! Programs: built kernels.

mod advice;
mod build;
mod build_info;
mod builder;
mod c_type;
#[cfg(feature = "cache")]
mod cache;
#[cfg(feature = "cache")]
mod cache_settings;
mod header;
mod include;
mod info;
mod kernel_struct;
mod layout;
mod lines;
mod link;
mod literal;
mod locate;
mod measure;
mod options;
mod parameter;
mod rebuild;
mod source;
#[cfg(test)]
mod tests;

use std::sync::{Arc, Mutex, OnceLock};

pub use self::build_info::{BinaryKind, BuildInfo, BuildStatus};
pub use self::builder::ProgramBuilder;
pub(crate) use self::c_type::struct_type_of;
pub use self::c_type::{CType, KernelType, StructField};
#[cfg(feature = "cache")]
pub use self::cache_settings::ProgramCache;
#[doc(hidden)]
pub use self::kernel_struct::__KernelStruct;
pub(crate) use self::layout::{Layout, Number};
pub use self::link::CompiledProgram;
pub use self::literal::DefineValue;
pub(crate) use self::measure::MEASURING_KERNEL;
pub use self::options::BuildFlag;
pub use self::parameter::{AccessQualifier, AddressSpace, Parameter, TypeQualifiers};
pub(crate) use self::rebuild::is_identifier;
#[cfg(feature = "verify")]
pub(crate) use self::rebuild::{QUESTION_FILE, blamed_questions};
use crate::raw::cl_program;
use crate::safe::Context;
use crate::safe::driver::{Handle, Quirk, identified_by_handle, lock, release};
use crate::safe::error::Result;
use crate::safe::resource::Tracker;

/// Kernels that are built for all the devices of a context. Clones share the program.
///
/// ```
/// use dyncl::{ErrorKind, Program, Queue};
///
/// let queue = Queue::auto()?;
/// let source = "kernel void twice(global int *x) { x[get_global_id(0)] *= 2; }";
/// let kernel = Program::build(queue.context(), source)?.kernel("twice")?;
/// assert_eq!(kernel.num_args()?, 1);
///
/// // The message of a failed build includes the compiler's log.
/// let error = Program::build(queue.context(), "kernel void broken(").unwrap_err();
/// assert_eq!(error.kind(), ErrorKind::Build);
/// # Ok::<(), dyncl::Error>(())
/// ```
#[derive(Clone)]
#[doc(alias("cl_program", "clGetProgramInfo"))]
pub struct Program(Arc<Shared>);

struct Shared {
    handle: Handle,
    context: Context,
    /// Whether all its code is known to come from OpenCL C.
    is_from_source: bool,
    /// By kernel name, as the driver shares state among all instances of a kernel.
    launch_trackers: Mutex<Vec<(String, Arc<Tracker>)>>,
    /// Set if the program came from a cache.
    #[cfg(feature = "cache")]
    cached: OnceLock<cache::Report>,
    recipe: OnceLock<Recipe>,
    /// Those of the typedefs and structs among its kernels' parameters.
    layouts: OnceLock<Vec<Layout>>,
    /// The same kernels in a program whose parameters the driver reports, if this one's it does not.
    twin: OnceLock<Option<Program>>,
}

/// How a program was made. A driver forgets headers, and knows no source for a cached program.
enum Recipe {
    Built(Box<ProgramBuilder>),
    /// None of the parts is a library that this crate made.
    Linked(Vec<CompiledProgram>, Relink),
}

/// It is set by the link, so that only apps that link compile it.
type Relink = fn(&[CompiledProgram], usize, ProgramBuilder) -> Result<Program>;

impl Program {
    /// Builds OpenCL C source with the default options.
    ///
    /// # Errors
    ///
    /// [`Build`](crate::ErrorKind::Build), with the compiler's log for each device.
    #[doc(alias = "clBuildProgram")]
    pub fn build(context: &Context, source: &str) -> Result<Self> {
        Self::builder(context).source(source).build()
    }

    /// Returns a builder, for a program with options, or from several sources, SPIR-V or binaries.
    pub fn builder(context: &Context) -> ProgramBuilder {
        ProgramBuilder::new(context)
    }

    /// Takes over one reference to a program.
    ///
    /// # Safety
    ///
    /// `raw` is NULL, which is an error, or a live program that is built for all the devices of
    /// `context` and will not be built again, and the caller owns the reference.
    #[inline]
    pub unsafe fn from_raw(context: &Context, raw: cl_program) -> Result<Self> {
        Ok(Self::adopt_foreign(context, Handle::given(raw)?))
    }

    /// Takes over one reference. The app gets the program only once it is built.
    fn adopt(context: &Context, handle: Handle, is_from_source: bool) -> Self {
        Self(Arc::new(Shared {
            handle,
            context: context.clone(),
            is_from_source,
            launch_trackers: Mutex::default(),
            #[cfg(feature = "cache")]
            cached: OnceLock::new(),
            recipe: OnceLock::new(),
            layouts: OnceLock::new(),
            twin: OnceLock::new(),
        }))
    }

    /// Takes over one reference to a program that other code made.
    #[inline]
    fn adopt_foreign(context: &Context, handle: Handle) -> Self {
        let mut program = Self::adopt(context, handle, false);
        let has_source = program.source().is_ok_and(|text| !text.is_empty());
        if let Some(shared) = Arc::get_mut(&mut program.0) {
            shared.is_from_source = has_source;
        }
        program
    }

    pub(crate) fn is_from_source(&self) -> bool {
        self.0.is_from_source
    }

    pub(crate) fn layouts(&self) -> &OnceLock<Vec<Layout>> {
        &self.0.layouts
    }

    pub(crate) fn twin(&self) -> &OnceLock<Option<Self>> {
        &self.0.twin
    }

    /// What keeps a kernel's launches apart, where the driver cannot run two at once.
    pub(crate) fn launch_tracker(&self, kernel: &str) -> Result<Option<Arc<Tracker>>> {
        if !self.context().has(Quirk::SharesKernelState) {
            return Ok(None);
        }
        let mut trackers = lock(&self.0.launch_trackers)?;
        if let Some((_, tracker)) = trackers.iter().find(|(name, _)| name == kernel) {
            return Ok(Some(Arc::clone(tracker)));
        }
        let tracker = Arc::new(Tracker::new(self.context()));
        trackers.push((kernel.into(), Arc::clone(&tracker)));
        Ok(Some(tracker))
    }

    /// The handle, which is valid while this program lives. No reference is handed over.
    pub fn as_raw(&self) -> cl_program {
        self.0.handle.0
    }

    /// The context, for all of whose devices the program is built.
    #[inline]
    #[doc(alias("CL_PROGRAM_CONTEXT", "CL_PROGRAM_DEVICES", "CL_PROGRAM_NUM_DEVICES"))]
    pub fn context(&self) -> &Context {
        &self.0.context
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        // SAFETY: this owns one reference.
        unsafe { release!(self.context.gate(), clReleaseProgram(self.handle)) };
    }
}

identified_by_handle!(Program);
