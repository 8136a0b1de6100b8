//! When and how transfers are staged.

use std::num::NonZero;
use std::thread;

use super::lane::{HostBytes, SMALL_READ};
use crate::safe::driver::Quirk;
use crate::safe::error::{Result, error};
use crate::safe::{Device, DeviceKind};

/// How a queue speeds up large blocking transfers, for [`QueueBuilder::staging`].
///
/// A device with its own memory reaches only pinned host memory at full speed, and drivers copy
/// ordinary memory there on one thread. So [`read`](crate::Queue::read),
/// [`write`](crate::Queue::write), [`upload`](crate::Queue::upload) and
/// [`download`](crate::Queue::download) split a large transfer into chunks, which several threads
/// copy through pinned memory while the device transfers others. Ordering and errors are those of
/// a plain transfer.
///
/// The threads, of which the caller's is one, last for one transfer. Each needs two pinned chunks,
/// which the queue takes on first need and keeps: 24 MiB at most, by default. Without threads or
/// pinned memory, or while another transfer has the chunks, the plain path runs, as it
/// does on a queue that traces.
///
/// ```no_run
/// use dyncl::{Queue, Staging};
///
/// # fn run(context: &dyncl::Context) -> dyncl::Result<()> {
/// let frugal = Queue::builder(context).staging(Staging::new().threads(4)).build()?;
/// let plain = Queue::builder(context).staging(Staging::OFF).build()?;
/// # Ok(()) }
/// ```
///
/// [`QueueBuilder::staging`]: crate::QueueBuilder::staging
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct Staging {
    threshold: Option<usize>,
    threads: Option<usize>,
    chunk_size: Option<usize>,
}

const DEFAULT_THRESHOLD: usize = 16 << 20;
const DEFAULT_THREADS: usize = 12;
const DEFAULT_CHUNK_SIZE: usize = 1 << 20;
/// Pinning a chunk takes as long as it saves in about this many small reads.
pub(super) const SMALL_READS_BEFORE_PINNING: u32 = 1000;
/// With fewer cores, the driver's own copy is as fast.
const FEWEST_CORES: usize = 4;
const MOST_THREADS: usize = 64;
const LARGEST_CHUNK: usize = 64 << 20;

impl Staging {
    /// No staging: the queue starts no thread and pins nothing.
    pub const OFF: Self = Self::new().threshold(usize::MAX);

    /// The default, which acts only on an NVIDIA GPU with its own memory. It stages transfers of 16 MiB
    /// or more, if the host has at least four cores. After a queue's first 1,000 reads of up to
    /// 512 KiB, it also passes those through a chunk, on the caller's thread.
    pub const fn new() -> Self {
        Self {
            threshold: None,
            threads: None,
            chunk_size: None,
        }
    }

    /// Stages transfers of at least `bytes` and no others, whatever the device and the host.
    pub const fn threshold(mut self, bytes: usize) -> Self {
        self.threshold = Some(bytes);
        self
    }

    /// Copies on up to `count` threads, from 1 to 64. The default is one for each core, up to 12.
    pub const fn threads(mut self, count: usize) -> Self {
        self.threads = Some(count);
        self
    }

    /// Sets the size of a chunk, from 1 byte to 64 MiB. The default is 1 MiB.
    pub const fn chunk_size(mut self, bytes: usize) -> Self {
        self.chunk_size = Some(bytes);
        self
    }

    pub(crate) fn check(self) -> Result<()> {
        let limits = [
            ("threads", self.threads, MOST_THREADS),
            ("bytes in a chunk", self.chunk_size, LARGEST_CHUNK),
        ];
        for (what, given, most) in limits {
            if let Some(given) = given.filter(|given| !(1..=most).contains(given)) {
                return Err(error!(
                    InvalidInput,
                    "staging takes 1 to {most} {what}, not {given}"
                ));
            }
        }
        Ok(())
    }

    #[inline]
    pub(super) fn smallest_transfer(self) -> usize {
        self.threshold.unwrap_or(DEFAULT_THRESHOLD)
    }

    #[inline]
    pub(super) fn is_small_read(self, host: &HostBytes<'_>) -> bool {
        self.threshold.is_none()
            && matches!(host, HostBytes::Destination(bytes) if bytes.len() <= SMALL_READ)
    }

    /// Fills in the defaults, unless staging would not pay on `device`.
    pub(super) fn plan(self, device: &Device) -> Option<Plan> {
        let cores = thread::available_parallelism().map_or(1, NonZero::get);
        let pays = || {
            !device.has(Quirk::SlowPinnedMemory)
                && matches!(device.host_unified_memory(), Ok(false))
                && matches!(device.kind(), Ok(kind) if !kind.contains(DeviceKind::CPU))
        };
        let is_forced = self.threshold.is_some();
        (is_forced || pays()).then(|| Plan {
            takes_large: is_forced || cores >= FEWEST_CORES,
            threads: self.threads.unwrap_or(cores.min(DEFAULT_THREADS)),
            chunk_size: self.chunk_size.unwrap_or(DEFAULT_CHUNK_SIZE),
        })
    }
}

/// The options in effect. No number is 0.
#[derive(Clone, Copy)]
pub(super) struct Plan {
    pub(super) takes_large: bool,
    pub(super) threads: usize,
    pub(super) chunk_size: usize,
}
