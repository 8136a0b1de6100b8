//! What a program says about itself.

use std::iter;

use super::Program;
use crate::raw::CL_PROGRAM_BINARIES;
use crate::safe::driver::Handle;
use crate::safe::error::{Result, error};
use crate::safe::info::{Names, Queryable, Verbatim, info_funcs, info_source, info_walk};

/// The most bytes accepted for the binaries of one program.
const MAX_BINARIES: usize = 1 << 30;

impl Program {
    /// The binary for each device, in the order of [`Context::devices`](crate::Context::devices); 1
    /// GiB at most.
    #[doc(alias("CL_PROGRAM_BINARIES", "CL_PROGRAM_BINARY_SIZES"))]
    #[inline]
    pub fn binaries(&self) -> Result<Vec<Vec<u8>>> {
        let (devices, sizes) = (self.device_handles()?, self.binary_sizes()?);
        let total = sizes
            .iter()
            .fold(0, |total: usize, &size| total.saturating_add(size));
        if sizes.len() != devices.len() || total > MAX_BINARIES {
            let count = devices.len();
            return Err(error!(
                BadAnswer,
                "the binaries for {count} devices cannot have sizes {sizes:?}"
            ));
        }
        // One byte over, for drivers that end a textual binary with a NUL that they do not count.
        let (mut binaries, mut pointers) = (Vec::new(), Vec::new());
        for size in &sizes {
            let mut binary = vec![0_u8; size + 1];
            pointers.push(binary.as_mut_ptr());
            binaries.push(binary);
        }
        let (size, list) = (
            size_of_val(pointers.as_slice()),
            pointers.as_mut_ptr().cast(),
        );
        // SAFETY: this query reads pointers from the list, and each has room for its binary.
        unsafe { self.query(CL_PROGRAM_BINARIES, size, list, &mut 0)? };
        let mut in_context_order = Vec::new();
        for device in self.context().devices() {
            // PoCL builds once for all the parts of a device, and lists only the whole.
            let index = iter::successors(Some(device), |part| part.parent())
                .find_map(|device| devices.iter().position(|&handle| handle == device.handle()))
                .ok_or_else(|| {
                    error!(BadAnswer, "the program lacks one of its context's devices")
                })?;
            in_context_order.push(binaries[index][..sizes[index]].to_vec());
        }
        Ok(in_context_order)
    }
}

info_source!(
    Program,
    |this| this.context().gate(),
    clGetProgramInfo(this.as_raw())
);
info_walk!(Program: QUERIES);
info_funcs! {
    impl Program as QUERIES;

    /// The source that the compiler got, definitions included. It may be empty for a program that
    /// was not built from source.
    pub fn source -> String as Verbatim = CL_PROGRAM_SOURCE;
    /// The SPIR-V that the program was made from, which is empty for other programs.
    pub fn il -> Vec<u8> = CL_PROGRAM_IL, since 2.1, with "cl_khr_il_program";
    /// The number of kernels.
    pub fn num_kernels -> usize = CL_PROGRAM_NUM_KERNELS, since 1.2;
    pub(in crate::safe) fn listed_kernels -> Vec<String> as Names = CL_PROGRAM_KERNEL_NAMES, since 1.2;
    /// Whether constructors of program-scope variables run before the first kernel.
    pub fn scope_global_ctors_present -> bool = CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT, since 2.2;
    /// Whether destructors of program-scope variables run when the program is released.
    pub fn scope_global_dtors_present -> bool = CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT, since 2.2;
    /// The driver's count of references, which is good only for finding leaks.
    pub fn reference_count -> u32 = CL_PROGRAM_REFERENCE_COUNT;
    fn context_handle -> Handle = CL_PROGRAM_CONTEXT;
    fn num_devices -> u32 = CL_PROGRAM_NUM_DEVICES;
    fn device_handles -> Vec<Handle> = CL_PROGRAM_DEVICES;
    fn binary_sizes -> Vec<usize> = CL_PROGRAM_BINARY_SIZES;
}
