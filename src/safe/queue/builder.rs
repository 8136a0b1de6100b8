//! Making queues.

use std::sync::{Mutex, OnceLock};

use super::Queue;
use crate::raw;
use crate::safe::command::Sink;
use crate::safe::driver::lock;
use crate::safe::error::Result;
use crate::safe::object::RawQueue;
use crate::safe::{Context, Device, Feature, QueueProperties, Selector, Staging};

impl Queue {
    /// Opens the best device that works, or the one that `DYNCL_DEVICE` names, in a new context.
    ///
    /// Under MPICH, Open MPI or Slurm, the ranks on one machine are spread over its best devices:
    /// see [clusters](crate::manual::clusters).
    ///
    /// # Errors
    ///
    /// The error says why no device could be opened: no library, no driver, no device, or each
    /// device's fault.
    pub fn auto() -> Result<Self> {
        Selector::from_env()?.queue()
    }

    /// One queue for the whole process, made by [`Queue::auto`] on first use. A failure is not
    /// cached, so a later call tries again.
    #[inline]
    pub fn shared() -> Result<&'static Self> {
        static SHARED: OnceLock<Queue> = OnceLock::new();
        static MAKING: Mutex<()> = Mutex::new(());
        let _turn = lock(&MAKING)?;
        match SHARED.get() {
            Some(queue) => Ok(queue),
            None => Self::auto().map(|queue| SHARED.get_or_init(|| queue)),
        }
    }

    /// Makes an in-order queue for `device`, in a new context.
    pub fn for_device(device: &Device) -> Result<Self> {
        Self::builder(&Context::new(device)?).build()
    }

    /// Returns a builder, for a queue with options or for another queue in `context`.
    pub fn builder(context: &Context) -> QueueBuilder {
        QueueBuilder::new(context)
    }
}

impl Selector {
    /// Opens the best of the selected devices that works, in a new context.
    pub fn queue(&self) -> Result<Queue> {
        self.first_working(Queue::for_device)
    }
}

/// The options of a new queue, from [`Queue::builder`].
///
/// ```
/// use dyncl::{Queue, QueueProperties};
///
/// // A profiling queue on the best device that works.
/// let queue = Queue::builder(Queue::auto()?.context()).profiling(true).build()?;
/// assert!(queue.properties()?.contains(QueueProperties::PROFILING));
/// # Ok::<(), dyncl::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct QueueBuilder {
    context: Context,
    device: Device,
    properties: QueueProperties,
    staging: Staging,
    sleeps: bool,
    trace_limit: Option<usize>,
    priority: Option<QueueLevel>,
    throttle: Option<QueueLevel>,
}

/// A hint for [`QueueBuilder::priority`] and [`QueueBuilder::throttle`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum QueueLevel {
    /// For work in the background.
    Low = 4,
    /// What a queue has without a hint.
    Medium = 2,
    /// For work that someone waits for.
    High = 1,
}

impl QueueBuilder {
    fn new(context: &Context) -> Self {
        let device = context.devices()[0].clone();
        Self {
            context: context.clone(),
            device,
            properties: QueueProperties::empty(),
            staging: Staging::new(),
            sleeps: false,
            trace_limit: None,
            priority: None,
            throttle: None,
        }
    }

    /// Chooses one of the context's devices. The default is its first.
    pub fn device(mut self, device: &Device) -> Self {
        self.device = device.clone();
        self
    }

    /// Lets commands that share no memory run in any order. It needs [`Feature::OutOfOrderQueues`],
    /// and costs an event for each command. Intel's CPU runtime can deadlock on such a queue, so on
    /// that driver the commands still run in order.
    pub fn out_of_order(mut self, on: bool) -> Self {
        self.properties.set(QueueProperties::OUT_OF_ORDER, on);
        self
    }

    /// Makes events record profiling times, for [`Event::profile`](crate::Event::profile).
    pub fn profiling(mut self, on: bool) -> Self {
        self.properties.set(QueueProperties::PROFILING, on);
        self
    }

    /// Records the first `limit` commands after each [`Trace::take`](crate::Trace::take), and
    /// counts the rest. It implies profiling, and costs an event for each command.
    #[cfg(feature = "trace")]
    pub fn trace(mut self, limit: usize) -> Self {
        self.trace_limit = Some(limit);
        self
    }

    /// Makes the thread sleep while it waits for the queue's commands. Otherwise the driver does
    /// the waiting, and some drivers, such as NVIDIA's, keep a core busy. This applies to
    /// [`Queue::finish`], events, and blocking transfers and maps.
    ///
    /// A wait can then return late, by up to 12.5% of its duration and by 2 ms at most.
    pub fn sleep_while_waiting(mut self, on: bool) -> Self {
        self.sleeps = on;
        self
    }

    /// Tunes how large transfers are sped up, or turns that off.
    pub fn staging(mut self, staging: Staging) -> Self {
        self.staging = staging;
        self
    }

    /// Sets the priority of this queue's work against other work on the device, such as the
    /// desktop's. It is ignored where the driver lacks `cl_khr_priority_hints`, or refuses the
    /// level.
    #[inline]
    #[doc(alias = "CL_QUEUE_PRIORITY_KHR")]
    pub fn priority(mut self, level: QueueLevel) -> Self {
        self.priority = Some(level);
        self
    }

    /// Sets how much power this queue's work may draw: [`High`](QueueLevel::High) is full throttle.
    /// It is ignored where the driver lacks `cl_khr_throttle_hints`, or refuses the level.
    #[inline]
    #[doc(alias = "CL_QUEUE_THROTTLE_KHR")]
    pub fn throttle(mut self, level: QueueLevel) -> Self {
        self.throttle = Some(level);
        self
    }

    /// Makes the queue.
    #[doc(alias("clCreateCommandQueue", "clCreateCommandQueueWithProperties"))]
    pub fn build(self) -> Result<Queue> {
        let Self {
            context,
            device,
            mut properties,
            trace_limit,
            staging,
            sleeps,
            priority,
            throttle,
        } = self;
        staging.check()?;
        if trace_limit.is_some() {
            properties.insert(QueueProperties::PROFILING);
        }
        context.check_has(&device)?;
        if properties.contains(QueueProperties::OUT_OF_ORDER) {
            device.require(Feature::OutOfOrderQueues)?;
        }
        // PoCL lists these extensions only for its platform.
        let offers = |name| {
            device.extensions().contains(name) || device.platform().extensions().contains(name)
        };
        let (mut hints, mut len) = ([0; 4], 0);
        for (level, key, extension) in [
            (
                priority,
                raw::CL_QUEUE_PRIORITY_KHR,
                "cl_khr_priority_hints",
            ),
            (
                throttle,
                raw::CL_QUEUE_THROTTLE_KHR,
                "cl_khr_throttle_hints",
            ),
        ] {
            if let Some(level) = level
                && offers(extension)
            {
                (hints[len], hints[len + 1], len) = (key, level as u64, len + 2);
            }
        }
        let mut queue = match RawQueue::with_hints(&context, &device, properties, &hints[..len]) {
            Err(_) if len > 0 => RawQueue::create(&context, &device, properties)?,
            made => made?,
        };
        queue.sleeps = sleeps;
        let sink = Sink::new(queue, staging);
        #[cfg(feature = "trace")]
        let sink = sink.recording(trace_limit);
        Ok(Queue::new(sink))
    }
}
