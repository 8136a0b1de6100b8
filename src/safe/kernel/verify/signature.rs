//! Finding a kernel's parameters, and the source that their types are in.

use std::collections::HashMap;

use super::question::is_identifier;
use crate::safe::error::{Result, error};
use crate::safe::{Kernel, Parameter, Program, Version};

#[derive(Default)]
pub(super) struct Signature {
    /// The part of a linked program.
    pub(super) part: usize,
    pub(super) parameters: Vec<Parameter>,
}

/// Finds the signatures of one program's kernels.
#[derive(Default)]
pub(super) struct Signatures {
    /// By part, the program that [`with_parameters`] gave.
    rebuilt: HashMap<usize, Option<Program>>,
}

impl Signatures {
    /// Fails with `Unsupported` if the kernel has no source, or the driver hides its parameters.
    pub(super) fn of(&mut self, kernel: &Kernel) -> Result<Signature> {
        if kernel.slots.is_empty() {
            return Ok(Signature::default());
        }
        let (program, name) = (kernel.program(), kernel.name());
        let part = if is_identifier(name) {
            program.part_with(name)?
        } else {
            None
        };
        let refuse = |cause| error!(Unsupported, "cannot verify kernel `{name}`: {cause}");
        let part = part.ok_or_else(|| refuse("this crate did not build it from source"))?;
        if program.context().gate().version < Version::V1_2 {
            return Err(refuse(
                "drivers tell its parameters only from OpenCL 1.2 on",
            ));
        }
        let parameters = kernel.parameters().map(<[_]>::to_vec).or_else(|| {
            let rebuilt = self
                .rebuilt
                .entry(part)
                .or_insert_with(|| with_parameters(program, part));
            let again = rebuilt.as_ref()?.kernel(name).ok()?;
            again
                .parameters()
                .map(<[_]>::to_vec)
                .filter(|all| all.len() == kernel.slots.len())
        });
        let parameters =
            parameters.ok_or_else(|| refuse("the driver does not tell its parameters"))?;
        Ok(Signature { part, parameters })
    }
}

/// NVIDIA tells no parameters if any kernel of the program has none, so each such kernel gets one.
fn with_parameters(program: &Program, part: usize) -> Option<Program> {
    let mut macros = String::new();
    for name in program.kernel_names().ok()? {
        if is_identifier(&name) && program.kernel(&name).ok()?.slots.is_empty() {
            macros += &format!("#define {name}(dyncl_void) {name}(int dyncl_unused)\n");
        }
    }
    program.rebuild(part, &macros, "").ok()
}
