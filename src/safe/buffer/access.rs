//! Who may read and write a memory object: the second and third parameters of
//! [`Buffer`](crate::Buffer).
//!
//! The second limits kernels, and the third the host.
//! Copies and fills on the device are always allowed.

use crate::raw::{self, cl_mem_flags};

/// Reading and writing are both allowed.
#[derive(Clone, Copy, Debug)]
pub struct ReadWrite;

/// Only reading is allowed.
#[derive(Clone, Copy, Debug)]
pub struct ReadOnly;

/// Only writing is allowed.
#[derive(Clone, Copy, Debug)]
pub struct WriteOnly;

/// Neither reading nor writing is allowed. This applies only to the host, not to kernels.
#[derive(Clone, Copy, Debug)]
pub struct NoAccess;

/// What kernels may do: [`ReadWrite`], [`ReadOnly`] or [`WriteOnly`].
pub trait DeviceAccess: sealed::Device {}

/// What the host may do: [`ReadWrite`], [`ReadOnly`], [`WriteOnly`] or [`NoAccess`].
pub trait HostAccess: sealed::Host {}

/// Access that allows reading.
#[diagnostic::on_unimplemented(message = "memory with `{Self}` access cannot be read this way")]
pub trait Readable: DeviceAccess + HostAccess {}

/// Access that allows writing.
#[diagnostic::on_unimplemented(message = "memory with `{Self}` access cannot be written this way")]
pub trait Writable: DeviceAccess + HostAccess {}

pub(crate) mod sealed {
    use super::cl_mem_flags;

    pub trait Device: Send + Sync + 'static {
        const DEVICE_FLAGS: cl_mem_flags;
    }

    pub trait Host: Send + Sync + 'static {
        const HOST_FLAGS: cl_mem_flags;
    }
}

macro_rules! access {
    ($public:ident, $sealed:ident::$flags:ident: $($marker:ident = $value:expr),*) => {$(
        impl $public for $marker {}

        impl sealed::$sealed for $marker {
            const $flags: cl_mem_flags = $value;
        }
    )*};
}

access!(DeviceAccess, Device::DEVICE_FLAGS:
    ReadWrite = raw::CL_MEM_READ_WRITE,
    ReadOnly = raw::CL_MEM_READ_ONLY,
    WriteOnly = raw::CL_MEM_WRITE_ONLY
);
access!(HostAccess, Host::HOST_FLAGS:
    ReadWrite = 0,
    ReadOnly = raw::CL_MEM_HOST_READ_ONLY,
    WriteOnly = raw::CL_MEM_HOST_WRITE_ONLY,
    NoAccess = raw::CL_MEM_HOST_NO_ACCESS
);

impl Readable for ReadWrite {}
impl Readable for ReadOnly {}
impl Writable for ReadWrite {}
impl Writable for WriteOnly {}

/// The flags for a new object. Before OpenCL 1.2, the types alone restrict the host.
pub(crate) fn flags<D: DeviceAccess, H: HostAccess>(context: &crate::Context) -> cl_mem_flags {
    let knows_host_flags = context.gate().version >= crate::Version::V1_2;
    D::DEVICE_FLAGS | if knows_host_flags { H::HOST_FLAGS } else { 0 }
}
