//! Verifying a `kernels!` block against a program, by asking the driver's compiler.

mod compare;
mod compiler;
#[doc(hidden)]
pub mod declaration;
mod findings;
mod question;
mod shape;
mod signature;
mod to_rust;

use self::compiler::Compiler;
use self::declaration::Declaration;
use self::findings::Findings;
use self::signature::Signature;
use super::KernelSet;
use crate::raw::CL_INVALID_KERNEL_NAME;
use crate::safe::error::{Result, error};
use crate::safe::{ErrorKind, Program};

impl Program {
    /// Checks a [`kernels!`](crate::kernels) block against the source, and reports all mismatches
    /// in one error. Call it in a test, or at start-up.
    ///
    /// ```
    /// use dyncl::{Buffer, ErrorKind, Program};
    ///
    /// dyncl::kernels! {
    ///     struct Twice {
    ///         fn twice(x: &Buffer<i32>); // should be `&mut`: the kernel writes `x`
    ///     }
    /// }
    ///
    /// # let queue = dyncl::Queue::auto()?;
    /// let source = "kernel void twice(global int *x) { x[get_global_id(0)] *= 2; }";
    /// let program = Program::build(queue.context(), source)?;
    /// let error = program.verify::<Twice>().unwrap_err();
    /// // A driver of OpenCL 1.1 does not report a kernel's parameters.
    /// if error.kind() != ErrorKind::Unsupported {
    ///     assert_eq!(error.kind(), ErrorKind::InvalidInput);
    /// }
    /// # Ok::<(), dyncl::Error>(())
    /// ```
    ///
    /// A launch refuses only definite mismatches. This method also finds likely mistakes:
    ///
    /// - behind a typedef, any type other than the kernel's, such as one of the other signedness;
    /// - for a struct from [`kernel_struct!`](crate::kernel_struct), each field of another name,
    ///   offset or type;
    /// - for any other `Pod`, any other size;
    /// - parameters whose names are swapped;
    /// - `&` for a `global` pointer that is not `const`, which the kernel might write.
    ///
    /// Where typedefs or structs are involved, it builds the source again, with a kernel that
    /// measures them, and runs that on each device. The program's cache keeps that build too.
    ///
    /// # Errors
    ///
    /// [`InvalidInput`](ErrorKind::InvalidInput), with a line for each mismatch.
    /// [`Unsupported`](ErrorKind::Unsupported) if no mismatch is found but something cannot be
    /// checked: on OpenCL 1.1, or for a program from SPIR-V, binaries or `from_raw`.
    pub fn verify<K: KernelSet>(&self) -> Result<()> {
        verify(self, &K::__declarations())
    }
}

fn verify(program: &Program, declarations: &[Declaration]) -> Result<()> {
    let (mut all, mut kernels) = (Findings::default(), Vec::new());
    for Declaration { name, arguments } in declarations {
        let name = name.trim_start_matches("r#");
        let signature = program.instance(name).and_then(|kernel| {
            kernel.check_count(arguments.len())?;
            Signature::of(kernel)
        });
        match signature {
            Ok(signature) => kernels.push((name, arguments, signature)),
            Err(error) => match (error.kind(), error.code()) {
                (ErrorKind::Unsupported, _) => all.unchecked.push(error.to_string()),
                (ErrorKind::InvalidInput, _) | (_, Some(CL_INVALID_KERNEL_NAME)) => {
                    all.mismatches.push(error.to_string());
                }
                _ => return Err(error),
            },
        }
    }
    let by_device = Compiler::new(program).settle(|compiler| {
        let mut findings = Findings::default();
        for (name, arguments, signature) in &kernels {
            findings.check_kernel(compiler, name, arguments, signature);
        }
        findings
    })?;
    for findings in by_device {
        add_new(&mut all.mismatches, findings.mismatches);
        add_new(&mut all.unchecked, findings.unchecked);
    }
    let text = [&all.mismatches[..], &all.unchecked].concat().join("\n");
    match (all.mismatches.len(), all.unchecked.len()) {
        (0, 0) => Ok(()),
        (0, _) => Err(error!(Unsupported, "{text}")),
        _ => Err(error!(InvalidInput, "{text}")),
    }
}

fn add_new(lines: &mut Vec<String>, more: Vec<String>) {
    for line in more {
        if !lines.contains(&line) {
            lines.push(line);
        }
    }
}
