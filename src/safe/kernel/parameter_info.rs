//! Asking the driver for a kernel's parameters.

use super::Kernel;
use crate::safe::error::Result;
use crate::safe::info::{info_funcs, info_source};
use crate::safe::{AccessQualifier, AddressSpace, Parameter, TypeQualifiers};

impl Kernel {
    pub(super) fn set_parameters(&mut self, mut parameters: Option<Vec<Parameter>>) {
        let mut only_reads = Vec::new();
        for parameter in parameters.iter_mut().flatten() {
            parameter.name = self.program.source_name(&parameter.name);
            only_reads.push(!parameter.is_writable_pointer());
        }
        (self.parameters, self.only_reads) = (parameters, only_reads);
    }

    pub(super) fn ask_parameters(&self, drivers_name: &str, count: u32) -> Option<Vec<Parameter>> {
        #[cfg(feature = "cache")]
        if let Some(cached) = self.program.cached_parameters(drivers_name, count) {
            return Some(cached);
        }
        let mut parameters = Vec::new();
        for index in 0..count {
            let asked = ParameterInfo {
                kernel: self,
                index,
            }
            .ask();
            let unchecked =
                |error: &_| log::debug!("the arguments of `{drivers_name}` go unchecked: {error}");
            parameters.push(asked.inspect_err(unchecked).ok()?);
        }
        Some(parameters)
    }
}

struct ParameterInfo<'a> {
    kernel: &'a Kernel,
    index: u32,
}

impl ParameterInfo<'_> {
    fn ask(&self) -> Result<Parameter> {
        Ok(Parameter {
            type_name: self.type_name()?,
            // SPIR-V and binaries may keep the types, but not the names.
            name: self.name().unwrap_or_default(),
            address_space: self.address_space()?,
            access: self.access()?,
            qualifiers: self.qualifiers()?,
        })
    }
}

info_source!(
    ParameterInfo<'_>,
    |this| this.kernel.context().gate(),
    clGetKernelArgInfo(this.kernel.as_raw(), this.index)
);
info_funcs! {
    impl ParameterInfo<'_> as _QUERIES;

    fn name -> String = CL_KERNEL_ARG_NAME, since 1.2;
    fn type_name -> String = CL_KERNEL_ARG_TYPE_NAME, since 1.2;
    fn address_space -> AddressSpace = CL_KERNEL_ARG_ADDRESS_QUALIFIER, since 1.2;
    fn access -> AccessQualifier = CL_KERNEL_ARG_ACCESS_QUALIFIER, since 1.2;
    fn qualifiers -> TypeQualifiers = CL_KERNEL_ARG_TYPE_QUALIFIER, since 1.2;
}
