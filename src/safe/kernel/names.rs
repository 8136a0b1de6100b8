//! Listing a program's kernels.

use std::ptr;

use super::Kernel;
use crate::safe::driver::{Handle, Quirk, call};
use crate::safe::error::{Result, error};
use crate::safe::{ErrorKind, Program};

/// The most kernels accepted for one program.
const MAX_KERNELS: u32 = 1 << 20;

/// What PoCL puts before any name that a built-in function has too.
pub(super) const RENAMED: &str = "_cl_";

impl Program {
    /// The names of the kernels.
    #[doc(alias("CL_PROGRAM_KERNEL_NAMES", "clCreateKernelsInProgram"))]
    pub fn kernel_names(&self) -> Result<Vec<String>> {
        match self.listed_kernels() {
            Err(error) if error.kind() == ErrorKind::Unsupported => self.ask_each_kernel(),
            // Intel's runtime refuses to give an empty list.
            Err(_) if matches!(self.num_kernels(), Ok(0)) => Ok(Vec::new()),
            names => Ok(names?.iter().map(|name| self.source_name(name)).collect()),
        }
    }

    /// What the source calls a kernel or a parameter that the driver calls `name`.
    pub(super) fn source_name(&self, name: &str) -> String {
        let renames = self.context().has(Quirk::RenamesKernels);
        (name.strip_prefix(RENAMED).filter(|_| renames))
            .unwrap_or(name)
            .to_owned()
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
        // All are adopted even after a failure, so that all are released.
        let mut names = Ok(Vec::new());
        for &raw in &handles {
            let kernel = Handle::given(raw).and_then(|handle| Kernel::adopt(self, handle));
            match (&mut names, kernel) {
                (Ok(names), Ok(kernel)) => names.push(kernel.name.clone()),
                (Ok(_), Err(error)) => names = Err(error),
                (Err(_), _) => {}
            }
        }
        names
    }
}
