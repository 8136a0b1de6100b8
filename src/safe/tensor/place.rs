//! Where a tensor lives.

use crate::safe::{Queue, Selector};

/// Where a [`Tensor`](crate::Tensor) lives.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Place {
    /// The host's memory. It needs no OpenCL.
    Host,
    /// A buffer in this queue's context, which is moved through this queue.
    Device(Queue),
}

impl Place {
    /// The best GPU or accelerator that works, or the device that `DYNCL_DEVICE` names. Where there is
    /// none it is the host, and the reason is logged.
    ///
    /// A CPU's driver or a simulator is taken only if `DYNCL_DEVICE` asks for it, as either is slower
    /// than the host's own code.
    pub fn auto() -> Self {
        let queue = Selector::from_env_or_offload()
            .and_then(|selector| selector.queue())
            .inspect_err(|reason| log::info!("tensors stay on the host: {reason}"));
        queue.map_or(Self::Host, Self::Device)
    }
}
