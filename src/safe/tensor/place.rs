//! Where a tensor lives.

use std::fmt;
use std::sync::Mutex;

use crate::safe::driver::lock;
use crate::safe::error::{Error, Result};
use crate::safe::object::WeakContext;
use crate::safe::{Device, Queue, Selector};

/// Where a [`Tensor`](crate::Tensor) lives. `Display` prints the device's name, or `the host`.
///
/// ```
/// let place = dyncl::Place::auto();
/// match place.reason() {
///     None => println!("on {place}"),
///     Some(reason) => println!("on the CPU: {reason}"),
/// }
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Place {
    /// The host's memory. It needs no OpenCL.
    Host,
    /// A buffer in this queue's context, which is moved through this queue.
    Device(Queue),
}

/// What [`Place::auto`] found last.
static LAST_FOUND: Mutex<Option<Result<WeakContext>>> = Mutex::new(None);

impl Place {
    /// The best GPU or accelerator that works, or the device that `DYNCL_DEVICE` names. Where there is
    /// none it is the host, and [`Place::reason`] says why.
    ///
    /// A CPU driver or a simulator is chosen only if `DYNCL_DEVICE` asks for it, because both are
    /// slower than the host's own code. Under MPICH, Open MPI or Slurm, the ranks on one machine
    /// are spread over its best devices, as with [`Selector::from_env`].
    ///
    /// Each call makes a new queue. These queues share one context for as long as anything uses
    /// that context, so memory made at one such place works at the others. Once a command has
    /// failed in the context, the next call makes a new one.
    pub fn auto() -> Self {
        let find = || {
            let mut last = lock(&LAST_FOUND)?;
            let open = |device: &Device| {
                let earlier = last.as_ref().and_then(|last| last.as_ref().ok()?.upgrade());
                let sound = earlier.filter(|context| context.failures().get() == 0);
                match sound.filter(|context| context.devices()[0] == *device) {
                    Some(context) => Queue::builder(&context).build(),
                    None => Queue::for_device(device),
                }
            };
            let queue = Selector::from_env_or_offload().and_then(|all| all.first_working(open));
            let found = queue.as_ref().map(|queue| queue.context().downgrade());
            *last = Some(found.map_err(Error::clone));
            queue
        };
        let queue = find().inspect_err(|reason| log::info!("tensors stay on the host: {reason}"));
        queue.map_or(Self::Host, Self::Device)
    }

    /// Why this place is the host: the error that kept the last [`Place::auto`] from choosing a
    /// device.
    ///
    /// It is `None` for a device. For the host, it is `None` if `Place::auto` has not been called,
    /// or if its last call found a device.
    pub fn reason(&self) -> Option<Error> {
        match self {
            Self::Host => lock(&LAST_FOUND).map_or_else(Some, |last| last.clone()?.err()),
            Self::Device(_) => None,
        }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Host => f.pad("the host"),
            Self::Device(queue) => queue.device().fmt(f),
        }
    }
}
