//! The parameters of kernels, as their source declares them.

use std::fmt;

use crate::safe::info::{flags, open_enum};

/// One parameter of a kernel. `Display` shows its declaration.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[doc(alias = "clGetKernelArgInfo")]
pub struct Parameter {
    /// Its name.
    #[doc(alias = "CL_KERNEL_ARG_NAME")]
    pub name: String,
    /// Its type without qualifiers, such as `float4*`. Typedefs are not resolved.
    #[doc(alias = "CL_KERNEL_ARG_TYPE_NAME")]
    pub type_name: String,
    /// Where a pointer points; private for a value.
    #[doc(alias = "CL_KERNEL_ARG_ADDRESS_QUALIFIER")]
    pub address_space: AddressSpace,
    /// What the kernel may do with an image or a pipe.
    #[doc(alias = "CL_KERNEL_ARG_ACCESS_QUALIFIER")]
    pub access: AccessQualifier,
    /// The qualifiers of its type.
    #[doc(alias = "CL_KERNEL_ARG_TYPE_QUALIFIER")]
    pub qualifiers: TypeQualifiers,
}

impl Parameter {
    pub(crate) fn is_pipe(&self) -> bool {
        self.qualifiers.contains(TypeQualifiers::PIPE)
    }

    /// Under a typedef, only the access qualifier gives an image away.
    pub(crate) fn is_image(&self) -> bool {
        let is_value = self.address_space == AddressSpace::PRIVATE;
        let has_access = self.access != AccessQualifier::NONE && !is_value && !self.is_pipe();
        self.image_type().is_some() || has_access && !self.type_name.ends_with('*')
    }

    /// Whether it is a `global` pointer that is not `const`.
    pub(crate) fn is_writable_pointer(&self) -> bool {
        self.address_space == AddressSpace::GLOBAL
            && !self.qualifiers.contains(TypeQualifiers::CONST)
            && !self.is_image()
    }

    /// The type of a value, or of a pointer's elements.
    pub(crate) fn element_name(&self) -> &str {
        let name = self.type_name.as_str();
        name.strip_suffix('*').unwrap_or(name).trim_end()
    }

    /// The name of its type, if that is one of OpenCL C's images.
    pub(crate) fn image_type(&self) -> Option<&str> {
        let name = self.type_name.rsplit(' ').next()?;
        let is_image = ["image1d_", "image2d_", "image3d_"]
            .iter()
            .any(|start| name.starts_with(start));
        (is_image && name.ends_with("_t")).then_some(name)
    }

    /// The type as source would spell it, such as `global const float*`.
    pub(crate) fn declared_type(&self) -> String {
        let place = match (self.access, self.address_space) {
            (AccessQualifier::READ_ONLY, _) if self.is_image() || self.is_pipe() => "read_only ",
            (AccessQualifier::WRITE_ONLY, _) if self.is_image() || self.is_pipe() => "write_only ",
            (AccessQualifier::READ_WRITE, _) if self.is_image() => "read_write ",
            (_, AddressSpace::GLOBAL) => "global ",
            (_, AddressSpace::CONSTANT) => "constant ",
            (_, AddressSpace::LOCAL) => "local ",
            _ => "",
        };
        let is_const = self.qualifiers.contains(TypeQualifiers::CONST) && place != "constant ";
        let qualifier = match (self.is_pipe(), is_const) {
            (true, _) => "pipe ",
            (_, true) => "const ",
            _ => "",
        };
        format!("{place}{qualifier}{}", self.type_name)
    }
}

impl fmt::Display for Parameter {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.declared_type(), self.name)
    }
}

open_enum! {
    /// The memory that a kernel's parameter lies in or points to.
    #[doc(alias = "cl_kernel_arg_address_qualifier")]
    pub struct AddressSpace(u32) {
        /// The device's memory.
        GLOBAL = CL_KERNEL_ARG_ADDRESS_GLOBAL;
        /// A work-group's memory.
        LOCAL = CL_KERNEL_ARG_ADDRESS_LOCAL;
        /// The device's read-only memory.
        CONSTANT = CL_KERNEL_ARG_ADDRESS_CONSTANT;
        /// A work-item's memory.
        PRIVATE = CL_KERNEL_ARG_ADDRESS_PRIVATE;
    }
}

open_enum! {
    /// What a kernel may do with an image or a pipe.
    #[doc(alias = "cl_kernel_arg_access_qualifier")]
    pub struct AccessQualifier(u32) {
        /// Read it.
        READ_ONLY = CL_KERNEL_ARG_ACCESS_READ_ONLY;
        /// Write it.
        WRITE_ONLY = CL_KERNEL_ARG_ACCESS_WRITE_ONLY;
        /// Both.
        READ_WRITE = CL_KERNEL_ARG_ACCESS_READ_WRITE;
        /// The parameter is neither an image nor a pipe.
        NONE = CL_KERNEL_ARG_ACCESS_NONE;
    }
}

flags! {
    /// The qualifiers of a parameter's type.
    #[doc(alias = "cl_kernel_arg_type_qualifier")]
    pub struct TypeQualifiers {
        /// It points to `const`.
        CONST = CL_KERNEL_ARG_TYPE_CONST;
        /// It is `restrict`.
        RESTRICT = CL_KERNEL_ARG_TYPE_RESTRICT;
        /// It points to `volatile`.
        VOLATILE = CL_KERNEL_ARG_TYPE_VOLATILE;
        /// It is a pipe.
        PIPE = CL_KERNEL_ARG_TYPE_PIPE;
    }
}
