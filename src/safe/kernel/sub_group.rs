//! How a device divides a kernel's work-groups into sub-groups.

use std::ffi::c_void;
use std::ptr;

use super::Kernel;
use crate::raw::cl_uint;
use crate::raw::ext::khr_subgroups;
use crate::safe::driver::{Gate, call, has};
use crate::safe::error::{Result, error};
use crate::safe::info::{Queryable, info_funcs, info_walk};
use crate::safe::{Device, Feature};

/// The sub-groups of a kernel on one device, for one local size, from [`Kernel::sub_group_info`].
#[derive(Clone, Copy)]
pub struct SubGroupInfo<'a> {
    kernel: &'a Kernel,
    device: &'a Device,
    /// The query's input: a local size or, for one query, a count.
    input: &'a [usize],
}

impl Kernel {
    /// Returns the sub-group queries for work-groups of `local_size`, which has one to three
    /// dimensions. It needs [`Feature::SubGroups`].
    #[doc(alias = "clGetKernelSubGroupInfo")]
    #[inline]
    pub fn sub_group_info<'a>(
        &'a self,
        device: &'a Device,
        local_size: &'a [usize],
    ) -> Result<SubGroupInfo<'a>> {
        self.context().check_has(device)?;
        device.require(Feature::SubGroups)?;
        let items = local_size
            .iter()
            .try_fold(1_usize, |items, &size| items.checked_mul(size));
        if !(1..=3).contains(&local_size.len()) || items.is_none_or(|items| items == 0) {
            return Err(error!(InvalidInput, "{local_size:?} is not a local size"));
        }
        Ok(SubGroupInfo {
            kernel: self,
            device,
            input: local_size,
        })
    }

    /// The local size that gives `count` sub-groups, or zeros if none does. It needs
    /// [`Feature::SubGroups`] and OpenCL 2.1.
    #[doc(alias = "CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT")]
    #[inline]
    pub fn local_size_for_sub_groups(&self, device: &Device, count: usize) -> Result<[usize; 3]> {
        self.sub_group_info(device, &[count])?
            .local_size_for_count()
    }
}

impl Queryable for SubGroupInfo<'_> {
    fn gate(&self) -> &Gate {
        self.device.gate()
    }

    #[inline]
    unsafe fn query(
        &self,
        param: cl_uint,
        size: usize,
        value: *mut c_void,
        size_ret: *mut usize,
    ) -> Result<()> {
        let (gate, kernel, device) = (self.gate(), self.kernel.as_raw(), self.device.as_raw());
        let (input_size, input) = match param {
            crate::raw::CL_KERNEL_MAX_NUM_SUB_GROUPS
            | crate::raw::CL_KERNEL_COMPILE_NUM_SUB_GROUPS => (0, ptr::null()),
            _ => (size_of_val(self.input), self.input.as_ptr().cast()),
        };
        // SAFETY: the device is one of the live kernel's, and the caller vouches for the storage.
        unsafe {
            if has!(gate, clGetKernelSubGroupInfo) {
                return call!(
                    gate,
                    clGetKernelSubGroupInfo(
                        kernel, device, param, input_size, input, size, value, size_ret
                    )
                );
            }
            let table = self
                .device
                .platform()
                .extension(khr_subgroups::Table::load)?;
            call!(gate, table => clGetKernelSubGroupInfoKHR(kernel, device, param, input_size, input, size, value, size_ret))
        }
    }
}

info_walk!(SubGroupInfo<'_>: QUERIES);
info_funcs! {
    impl SubGroupInfo<'_> as QUERIES;

    /// The most work-items in a sub-group.
    pub fn max_size -> usize = CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, since 2.1, with "cl_khr_subgroups";
    /// The number of sub-groups in a work-group.
    pub fn count -> usize = CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE, since 2.1, with "cl_khr_subgroups";
    /// The most sub-groups in a work-group of any size.
    pub fn max_count -> usize = CL_KERNEL_MAX_NUM_SUB_GROUPS, since 2.1;
    /// The number of sub-groups that the kernel's code demands, or 0.
    pub fn required_count -> usize = CL_KERNEL_COMPILE_NUM_SUB_GROUPS, since 2.1;
    fn local_size_for_count -> [usize; 3] = CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT, since 2.1;
}
