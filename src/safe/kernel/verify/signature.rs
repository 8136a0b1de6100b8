//! Finding a kernel's parameters, and the source that their types are in.

use crate::safe::error::{Result, error};
use crate::safe::program::is_identifier;
use crate::safe::{Kernel, Parameter, Version};

#[derive(Default)]
pub(super) struct Signature {
    /// The part of a linked program.
    pub(super) part: usize,
    pub(super) parameters: Vec<Parameter>,
}

impl Signature {
    /// Fails with `Unsupported` if the kernel has no source, or the driver hides its parameters.
    pub(super) fn of(mut kernel: Kernel) -> Result<Self> {
        if kernel.slots.is_empty() {
            return Ok(Self::default());
        }
        let name = kernel.name.clone();
        let part = match is_identifier(&name) {
            true => kernel.program.part_with(&name)?,
            false => None,
        };
        let refuse = |cause| error!(Unsupported, "cannot verify kernel `{name}`: {cause}");
        let part = part.ok_or_else(|| refuse("this crate did not build it from source"))?;
        if kernel.context().gate().version < Version::V1_2 {
            return Err(refuse(
                "drivers tell its parameters only from OpenCL 1.2 on",
            ));
        }
        kernel.recover_parameters(part);
        let parameters = (kernel.parameters.take())
            .ok_or_else(|| refuse("the driver does not tell its parameters"))?;
        Ok(Self { part, parameters })
    }
}
