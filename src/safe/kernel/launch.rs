//! Launching kernels.

use std::ptr;

use super::arg::Arg;
use super::range::Grid;
use super::{Kernel, KernelArgs, NdRange};
use crate::raw::{CL_INVALID_WORK_GROUP_SIZE, CL_INVALID_WORK_ITEM_SIZE, cl_uint};
use crate::safe::error::{Error, Result};
use crate::safe::queue::{Command, Order, Slots, Stream, enqueue};
use crate::safe::{Enqueue, Event, Queue};

impl Queue {
    /// Enqueues `kernel` once for each work-item of `range`, and returns without waiting.
    ///
    /// `args` is a tuple of [`KernelArg`](crate::KernelArg)s, in which `&` marks memory that the
    /// kernel only reads and `&mut` memory that it may write. Later commands that conflict wait for
    /// the kernel, and the buffers may be dropped at once.
    ///
    /// ```no_run
    /// # fn run(queue: &dyncl::Queue, saxpy: &mut dyncl::Kernel, x: &dyncl::Buffer<f32>, y: &mut dyncl::Buffer<f32>) -> dyncl::Result<()> {
    /// assert_eq!(x.len(), y.len());
    /// // SAFETY: work-item i touches element i of each buffer, and both are as long as the range.
    /// unsafe { queue.launch(saxpy, x.len(), (2.0_f32, x, y)) }
    /// # }
    /// ```
    ///
    /// # Errors
    ///
    /// [`InvalidInput`](crate::ErrorKind::InvalidInput) for the wrong number of arguments, and,
    /// where the kernel's [`parameters`](Kernel::parameters) are known, for one of the wrong
    /// address space or built-in type.
    ///
    /// # Safety
    ///
    /// A kernel is C code, and on a CPU device it runs in this process. For this range and these
    /// arguments:
    ///
    /// - it has no undefined behaviour of its own, such as an access out of bounds, a data race or
    ///   a barrier that not all work-items reach;
    /// - it writes only memory that is passed as `&mut`, reads none that is write-only, and stores
    ///   no uninitialised bytes;
    /// - memory that it writes overlaps no other argument;
    /// - it follows stored pointers only to elements of its arguments, or of what
    ///   [`Indirect`](crate::Indirect) declares. It may update [`SvmAtomics`](crate::SvmAtomics),
    ///   but touches them only atomically;
    /// - each argument has its parameter's layout. That is checked only for built-in types, and
    ///   only where the parameters are known.
    #[inline]
    #[doc(alias("clEnqueueNDRangeKernel", "clSetKernelArg"))]
    pub unsafe fn launch<const N: usize, Kinds>(
        &self,
        kernel: &mut Kernel,
        range: impl Into<NdRange<N>>,
        mut args: impl KernelArgs<Kinds>,
    ) -> Result<()> {
        let (stream, range) = (self.stream(), range.into());
        let (grid, indirect) = (range.grid(), args.indirect());
        args.with_args(
            #[inline(always)]
            |args| {
                // SAFETY: the caller's promise.
                unsafe {
                    self.prepare_launch(kernel, grid, args, indirect)?;
                    let at_home =
                        |arg: &Arg<'_>| arg.used.is_none_or(|used| used.is_at_home(stream));
                    // A tracing queue is no memory's home, so it is asked only if there is none.
                    let has_memory = args.iter().any(|arg| arg.used.is_some());
                    let is_untraced = has_memory || !stream.is_tracing();
                    if args.iter().all(at_home) && is_untraced && !grid.is_empty() {
                        return enqueue_kernel(stream, kernel, grid, Slots::NONE)
                            .map_err(|error| blame(kernel, error));
                    }
                    self.submit_launch(kernel, grid, args, Order::PLAIN)
                        .map(drop)
                }
            },
        )
    }

    /// # Safety
    ///
    /// As for [`Queue::launch`].
    #[inline(always)]
    unsafe fn prepare_launch(
        &self,
        kernel: &mut Kernel,
        grid: Grid<'_>,
        args: &[Arg<'_>],
        indirect: usize,
    ) -> Result<()> {
        let checked = self
            .context()
            .check_owns("kernel", kernel.context())
            .and_then(|()| grid.check())
            .and_then(|()| match grid.offset {
                Some(offset) => self.context().check_fits_int("a launch's offset", offset),
                None => Ok(()),
            });
        checked.map_err(|error| blame(kernel, error))?;
        // SAFETY: the caller's promise.
        unsafe { kernel.bind(args, indirect) }
    }

    /// # Safety
    ///
    /// As for [`Queue::launch`], and the launch is prepared.
    unsafe fn submit_launch(
        &self,
        kernel: &Kernel,
        grid: Grid<'_>,
        args: &[Arg<'_>],
        order: Order<'_>,
    ) -> Result<Option<Event>> {
        let uses: Vec<_> = args.iter().filter_map(|arg| arg.used).collect();
        let command = Command {
            name: &kernel.name,
            uses: &uses,
            order,
        };
        if grid.is_empty() {
            return self.submit_nothing(command);
        }
        // SAFETY: the caller's promise.
        self.submit(command, &mut |slots| unsafe {
            enqueue_kernel(self.stream(), kernel, grid, slots)
        })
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
            self.run(|queue, order| unsafe {
                queue.prepare_launch(kernel, range.grid(), args, indirect)?;
                queue.submit_launch(kernel, range.grid(), args, order)
            })
        })
    }
}

/// # Safety
///
/// As for [`Queue::launch`]. The launch is prepared, and ordered after what conflicts with it.
#[inline(always)]
unsafe fn enqueue_kernel(
    stream: &Stream,
    kernel: &Kernel,
    grid: Grid<'_>,
    slots: Slots<'_>,
) -> Result<()> {
    let dimensions = grid.global.len() as cl_uint;
    let [offset, local] =
        [grid.offset, grid.local].map(|sizes| sizes.map_or(ptr::null(), <[usize]>::as_ptr));
    // SAFETY: each list is NULL or has an entry for each dimension. The rest is the caller's promise.
    unsafe {
        enqueue!(
            stream,
            slots,
            clEnqueueNDRangeKernel(
                kernel.bound.0,
                dimensions,
                offset,
                grid.global.as_ptr(),
                local
            )
        )
    }
    .map_err(|error| explain(stream, kernel, grid, error))
}

/// Drivers have two codes for all that can be wrong with work-groups, so the cause is worked out.
#[cold]
fn explain(stream: &Stream, kernel: &Kernel, grid: Grid<'_>, error: Error) -> Error {
    let cause = match error.code() {
        Some(CL_INVALID_WORK_GROUP_SIZE | CL_INVALID_WORK_ITEM_SIZE) => {
            kernel.misfit(&stream.device, grid)
        }
        _ => None,
    };
    match cause {
        Some(cause) => error.about(format_args!("{grid}: {cause}")),
        None => error.about(format_args!("{grid}")),
    }
}

#[cold]
fn blame(kernel: &Kernel, error: Error) -> Error {
    error.about(format_args!("{}", kernel.name))
}
