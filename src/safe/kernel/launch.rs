//! Launching kernels.

use super::arg::Arg;
use super::{Kernel, KernelArgs, NdRange};
use crate::raw::{CL_INVALID_WORK_GROUP_SIZE, CL_INVALID_WORK_ITEM_SIZE, CL_OUT_OF_RESOURCES};
use crate::safe::command::{Request, WorkItems};
use crate::safe::error::{Error, Result};
use crate::safe::resource::{Mode, Use};
use crate::safe::{Enqueue, Event, Queue};

impl Queue {
    /// Enqueues `kernel` over the work-items of `range`, and returns without waiting.
    ///
    /// `args` is a tuple of [`KernelArg`](crate::KernelArg)s, in which `&` marks memory that the
    /// kernel only reads and `&mut` memory that it may write. Later commands that conflict with
    /// those accesses wait for the kernel, and the buffers may be dropped as soon as this call
    /// returns.
    ///
    /// Declare a read-only pointer `const` in the kernel, so that the launch can run concurrently
    /// with other reads of that memory. Any other pointer is ordered as a write, even if it is
    /// passed as `&`.
    ///
    /// ```
    /// # let queue = dyncl::Queue::auto()?;
    /// let source = "kernel void saxpy(float a, global const float *x, global float *y) {
    ///     y[get_global_id(0)] += a * x[get_global_id(0)];
    /// }";
    /// let mut saxpy = dyncl::Program::build(queue.context(), source)?.kernel("saxpy")?;
    /// let x = queue.upload(&[1.0_f32, 2.0])?;
    /// let mut y = queue.upload(&[10.0_f32, 20.0])?;
    /// // SAFETY: work-item i touches element i of each buffer, and both are as long as the range.
    /// unsafe { queue.launch(&mut saxpy, x.len(), (2.0_f32, &x, &mut y))? };
    /// assert_eq!(queue.download(&y)?, [12.0, 24.0]);
    /// # Ok::<(), dyncl::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`InvalidInput`](crate::ErrorKind::InvalidInput) for the wrong number of arguments, and,
    /// where the kernel's [`parameters`](Kernel::parameters) are known, for one of the wrong
    /// address space or [type](crate::manual::kernels#what-is-found).
    ///
    /// # Safety
    ///
    /// A kernel is C code, and on a CPU device it runs in this process. For this range and these
    /// arguments, the following must hold of the kernel:
    ///
    /// - it has no undefined behaviour of its own, such as an access out of bounds, a data race or
    ///   a barrier that not all work-items reach;
    /// - it writes only memory that is passed as `&mut`, reads none that is write-only, and stores
    ///   no uninitialised bytes;
    /// - memory that it writes overlaps no other argument;
    /// - it follows stored pointers only to elements of its arguments, or of what
    ///   [`Indirect`](crate::Indirect) declares. It may update [`SvmAtomics`](crate::SvmAtomics),
    ///   but touches them only atomically;
    /// - each argument has its parameter's type. A definite mismatch is refused, but only where the
    ///   driver reports the types. On OpenCL 1.1 it reports none, so a `float` needs an `f32` and a
    ///   `global int *` a buffer of `i32` with no check at all. Typedefs and structs are not
    ///   checked for SPIR-V, for binaries, or after
    ///   [`check_types(false)`](crate::ProgramBuilder::check_types).
    #[inline]
    #[doc(alias("clEnqueueNDRangeKernel", "clSetKernelArg", "clSetKernelArgSVMPointer"))]
    pub unsafe fn launch<const N: usize, Kinds>(
        &self,
        kernel: &mut Kernel,
        range: impl Into<NdRange<N>>,
        mut args: impl KernelArgs<Kinds>,
    ) -> Result<()> {
        let (range, indirect) = (range.into(), args.indirect());
        args.with_args(
            #[inline(always)]
            // SAFETY: the caller's promise.
            |args| unsafe {
                self.submit_launch(kernel, range.items(), args, indirect, Request::PLAIN)
                    .map(drop)
            },
        )
    }

    /// The last `indirect` of `args` are only reached through pointers.
    ///
    /// # Safety
    ///
    /// As for [`Queue::launch`].
    #[inline(always)]
    unsafe fn submit_launch(
        &self,
        kernel: &mut Kernel,
        items: WorkItems<'_>,
        args: &[Arg<'_>],
        indirect: usize,
        request: Request<'_>,
    ) -> Result<Option<Event>> {
        let checked = self
            .context()
            .check_owns("kernel", kernel.context())
            .and_then(|()| items.check())
            .and_then(|()| kernel.fit_long_axes(self.device(), items));
        let chosen = checked.map_err(|error| explain(self, kernel, items, error))?;
        let chosen = chosen.as_ref().map(|local| &local[..items.global.len()]);
        let items = WorkItems {
            local: items.local.or(chosen),
            ..items
        };
        // SAFETY: the caller's promise, and the kernel is of this context.
        unsafe {
            kernel.bind(args, indirect)?;
            kernel.note_launch(&self.sink().tracked);
            let uses = kernel.uses(args);
            let turns = kernel.launch_tracker.as_deref();
            self.sink()
                .launch((&kernel.name, kernel.bound, turns), items, uses, request)
        }
        .map_err(|error| explain(self, kernel, items, error))
    }
}

impl Enqueue<'_> {
    /// As [`Queue::launch`].
    ///
    /// # Safety
    ///
    /// As for [`Queue::launch`].
    pub unsafe fn launch<const N: usize, Kinds>(
        self,
        kernel: &mut Kernel,
        range: impl Into<NdRange<N>>,
        mut args: impl KernelArgs<Kinds>,
    ) -> Result<Event> {
        let (range, indirect) = (range.into(), args.indirect());
        args.with_args(|args| {
            // SAFETY: the caller's promise.
            self.run(|request| unsafe {
                self.queue
                    .submit_launch(kernel, range.items(), args, indirect, request)
            })
        })
    }
}

impl Kernel {
    /// How a launch is ordered on each argument's memory. `&` counts as a write unless the parameter
    /// is known to forbid one, as a kernel that writes all the same must not overtake an earlier read.
    #[inline(always)]
    fn uses<'a>(&self, args: &[Arg<'a>]) -> impl Iterator<Item = Option<Use<'a>>> + Clone {
        let only_reads = &*self.only_reads;
        args.iter().enumerate().map(
            #[inline(always)]
            move |(index, arg)| {
                let mut used = arg.used?;
                if used.mode == Mode::SharedWrite && only_reads.get(index) == Some(&true) {
                    used.mode = Mode::Read;
                }
                Some(used)
            },
        )
    }
}

/// Drivers have two codes for all that can be wrong with work-groups, so the cause is worked out.
#[cold]
#[inline(never)]
fn explain(queue: &Queue, kernel: &Kernel, items: WorkItems<'_>, error: Error) -> Error {
    let name = &kernel.name;
    if error.function() != Some("clEnqueueNDRangeKernel") {
        return error.about(format_args!("{name}"));
    }
    let cause = match error.code() {
        Some(CL_INVALID_WORK_GROUP_SIZE | CL_INVALID_WORK_ITEM_SIZE) => {
            kernel.misfit(queue.device(), items)
        }
        Some(CL_OUT_OF_RESOURCES) => kernel.shortage(queue.device()),
        _ => None,
    };
    match cause {
        Some(cause) => error.about(format_args!("{name}: {items}: {cause}")),
        None => error.about(format_args!("{name}: {items}")),
    }
}
