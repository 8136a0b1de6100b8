//! What work-groups a device can run a kernel in.

use super::Kernel;
use crate::safe::Device;
use crate::safe::command::WorkItems;
use crate::safe::error::Result;
use crate::safe::info::{info_funcs, info_source, info_walk};

/// The work-group limits and memory use of a kernel on one device, from
/// [`Kernel::work_group_info`].
///
/// ```
/// use dyncl::{NdRange, Program};
///
/// # let queue = dyncl::Queue::auto()?;
/// let source = "kernel void twice(global int *x) { x[get_global_id(0)] *= 2; }";
/// let kernel = Program::build(queue.context(), source)?.kernel("twice")?;
/// let local = kernel.work_group_info(queue.device())?.max_size()?.min(256);
/// let range = NdRange::new([1000]).local([local]).round_up();
/// assert_eq!(range.global()[0] % local, 0);
/// # Ok::<(), dyncl::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct WorkGroupInfo<'a> {
    kernel: &'a Kernel,
    device: &'a Device,
}

impl Kernel {
    /// Returns the queries of the kernel's work-group limits and memory use on one of the context's
    /// devices.
    #[doc(alias = "clGetKernelWorkGroupInfo")]
    pub fn work_group_info<'a>(&'a self, device: &'a Device) -> Result<WorkGroupInfo<'a>> {
        self.context().check_has(device)?;
        Ok(WorkGroupInfo {
            kernel: self,
            device,
        })
    }

    /// Why `device` cannot run the kernel in these work-groups, if the driver's answers show it.
    pub(super) fn misfit(&self, device: &Device, items: WorkItems<'_>) -> Option<String> {
        let info = self.work_group_info(device).ok()?;
        let (local, required) = (items.local.unwrap_or_default(), info.required_size().ok()?);
        let padded = [0, 1, 2].map(|axis| local.get(axis).copied().unwrap_or(1));
        if required != [0; 3] && (local.is_empty() || padded != required) {
            return Some(format!("the kernel demands work-groups of {required:?}"));
        }
        let (most, axes) = (info.max_size().ok()?, device.max_work_item_sizes().ok()?);
        if local.iter().product::<usize>() > most {
            Some(format!(
                "the kernel takes at most {most} work-items in a group on this device"
            ))
        } else if local.iter().zip(&axes).any(|(size, limit)| size > limit) {
            Some(format!("the device's limits along the axes are {axes:?}"))
        } else if items
            .global
            .iter()
            .zip(local)
            .any(|(range, size)| range % size != 0)
        {
            Some("work-groups must divide the range, as after `NdRange::round_up`".into())
        } else {
            None
        }
    }
}

info_source!(
    WorkGroupInfo<'_>,
    |this| this.device.gate(),
    clGetKernelWorkGroupInfo(this.kernel.bound.0, this.device.as_raw())
);
info_walk!(WorkGroupInfo<'_>: QUERIES);
info_funcs! {
    impl WorkGroupInfo<'_> as QUERIES;

    /// The most work-items in a work-group of this kernel.
    pub fn max_size -> usize = CL_KERNEL_WORK_GROUP_SIZE;
    /// The local size that `reqd_work_group_size` demands, or zeros.
    pub fn required_size -> [usize; 3] = CL_KERNEL_COMPILE_WORK_GROUP_SIZE;
    /// What a work-group's size should be a multiple of, for speed.
    pub fn preferred_size_multiple -> usize = CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE;
    /// The bytes of local memory that a work-group takes, with the last launch's arguments.
    pub fn local_mem_size -> u64 = CL_KERNEL_LOCAL_MEM_SIZE;
    /// The bytes of private memory that a work-item takes at least.
    pub fn private_mem_size -> u64 = CL_KERNEL_PRIVATE_MEM_SIZE;
    /// The largest global size. Only built-in kernels and custom devices have one.
    pub fn global_work_size -> [usize; 3] = CL_KERNEL_GLOBAL_WORK_SIZE, since 1.2;
}
