//! Listing a program's kernels.

use std::ptr;

use super::Kernel;
use crate::safe::driver::{Handle, call};
use crate::safe::error::{Result, error};
use crate::safe::{ErrorKind, Program};

/// The most kernels accepted for one program.
const MAX_KERNELS: u32 = 1 << 20;

impl Program {
    /// The names of the kernels.
    #[doc(alias("CL_PROGRAM_KERNEL_NAMES", "clCreateKernelsInProgram"))]
    pub fn kernel_names(&self) -> Result<Vec<String>> {
        match self.listed_kernels() {
            Err(error) if error.kind() == ErrorKind::Unsupported => self.ask_each_kernel(),
            // Intel's runtime refuses to give an empty list.
            Err(_) if matches!(self.num_kernels(), Ok(0)) => Ok(Vec::new()),
            names => names,
        }
    }

    /// OpenCL 1.1 tells the names only through instances of all the kernels.
    fn ask_each_kernel(&self) -> Result<Vec<String>> {
        let (gate, program, mut count) = (self.context().gate(), self.as_raw(), 0);
        // SAFETY: the program is alive and built. Without a list, the driver only counts.
        unsafe {
            call!(
                gate,
                clCreateKernelsInProgram(program, 0, ptr::null_mut(), &mut count)
            )?
        };
        if count > MAX_KERNELS {
            return Err(error!(
                BadAnswer,
                "{count} kernels is over the limit of {MAX_KERNELS}"
            ));
        }
        let mut handles = vec![ptr::null_mut(); count as usize];
        if count > 0 {
            let list = handles.as_mut_ptr();
            // SAFETY: the list has room for `count` handles.
            unsafe {
                call!(
                    gate,
                    clCreateKernelsInProgram(program, count, list, ptr::null_mut())
                )?
            };
        }
        // All are adopted before any failure is looked at, so that all are released.
        let kernels: Vec<_> = handles
            .into_iter()
            .map(|raw| Kernel::adopt(self, Handle::given(raw)?))
            .collect();
        kernels
            .into_iter()
            .map(|kernel| Ok(kernel?.name.clone()))
            .collect()
    }
}
