//! When and how transfers are staged.

use std::num::NonZero;
use std::thread;

use crate::safe::command::Direction;
use crate::safe::driver::Quirk;
use crate::safe::error::{Result, error};
use crate::safe::object::POOL_THREADS;
use crate::safe::{Device, DeviceKind};

/// How a queue speeds up transfers, for [`QueueBuilder::staging`].
///
/// A device with its own memory transfers at full speed only to and from pinned host memory, and
/// drivers copy ordinary memory into pinned memory on one thread. *Staging* splits a large read or
/// write of a buffer, a rectangle or an image into chunks. Several threads copy some chunks through
/// pinned memory while the device transfers others. Ordering and errors are the same as without
/// staging.
///
/// All queues share the threads, which start when first needed and sleep while idle. A context's
/// queues share up to four rings of pinned memory. A ring has two chunks for each thread, which by
/// default makes at most 32 MiB. The rings are freed with the last queue that has used them. A
/// transfer is not staged if no ring is free, or if its queue is being traced.
///
/// A non-blocking transfer is staged on a background thread, which the driver cannot wait for. So
/// enqueuing a command that needs the transfer's memory or event blocks until the transfer has
/// ended, unless that command is a background transfer too. A marker or a barrier on the same queue
/// also blocks. To avoid blocking, await the transfer first.
///
/// A non-blocking transfer is not staged if it waits for a [`UserEvent`](crate::UserEvent), if its
/// memory is borrowed from a plug-in's host, or if its queue has profiling on or has seen a command
/// fail.
///
/// ```
/// use dyncl::{Queue, Staging};
///
/// let context = Queue::auto()?.context().clone();
/// let frugal = Queue::builder(&context).staging(Staging::new().threads(4)).build()?;
/// let plain = Queue::builder(&context).staging(Staging::OFF).build()?;
/// // Staging changes how fast a transfer is, and nothing else.
/// let data = vec![7_u8; 8 << 20];
/// assert!(plain.download(&frugal.upload(&data)?)? == data);
/// # Ok::<(), dyncl::Error>(())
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

/// From these sizes on, waking helper threads saves time.
const LARGE_WRITE: usize = 2 << 20;
const LARGE_READ: usize = 512 << 10;
/// From this size on, a non-blocking transfer is worth passing to a background thread.
const LARGE_IN_BACKGROUND: usize = 4 << 20;
/// From this size on, a read on several threads is fastest with `memcpy`. Below it, `memcpy` runs
/// on some hosts at half the speed of stores that bypass the cache.
const READ_WITH_MEMCPY: usize = 16 << 20;
const DEFAULT_THREADS: usize = POOL_THREADS;
const DEFAULT_CHUNK_SIZE: usize = 1 << 20;
/// With fewer cores, the driver's own copy is as fast.
const FEWEST_CORES: usize = 4;
const MOST_THREADS: usize = 64;
const LARGEST_CHUNK: usize = 64 << 20;

impl Staging {
    /// No staging: the queue starts no thread and pins nothing.
    pub const OFF: Self = Self::new().threshold(usize::MAX);

    /// The default, which stages only on an NVIDIA GPU with its own memory. It stages blocking
    /// reads of any size, blocking writes from 2 MiB, and non-blocking transfers from 4 MiB. A host
    /// with fewer than four cores stages only blocking reads of up to 512 KiB. If a busy host
    /// stalls the threads, staging pauses for up to 4 s at a time, unless a threshold or a chunk
    /// size is set.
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

    /// Copies on up to `count` threads, from 1 to 64. The default is one for each core, up to 16.
    pub const fn threads(mut self, count: usize) -> Self {
        self.threads = Some(count);
        self
    }

    /// Sets the size of a chunk, from 1 byte to 64 MiB. The default grows with the transfer,
    /// up to 1 MiB.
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

    /// Adds what depends on the machine. Returns `None` if staging is off, or would not save time
    /// on `device`.
    pub(super) fn on(self, device: &Device) -> Option<Rules> {
        let pays = || {
            !device.has(Quirk::SlowPinnedMemory)
                && matches!(device.host_unified_memory(), Ok(false))
                && matches!(device.kind(), Ok(kind) if !kind.contains(DeviceKind::CPU))
        };
        self.threshold
            .map_or_else(pays, |bytes| bytes < usize::MAX)
            .then(|| Rules {
                options: self,
                cores: thread::available_parallelism().map_or(1, NonZero::get),
            })
    }
}

#[derive(Clone, Copy)]
pub(super) struct Rules {
    options: Staging,
    cores: usize,
}

/// How one transfer is staged. No number is 0.
#[derive(Clone, Copy)]
pub(super) struct Pace {
    pub(super) threads: usize,
    /// Whether this transfer is timed for stalls, and takes the plain path while staging is paused.
    pub(super) minds_stalls: bool,
    pub(super) reads_past_cache: bool,
    pub(super) chunk_size: usize,
    /// How many bytes a thread copies at a time.
    pub(super) grain_size: usize,
    /// The most chunks in its ring.
    pub(super) chunks: usize,
    /// How many bytes to pin if a new ring is needed. This may be more than the transfer needs, so
    /// that slightly larger transfers can reuse the ring.
    pub(super) pinned: usize,
}

impl Rules {
    #[inline]
    pub(super) fn takes(self, direction: Direction, size: usize, blocks: bool) -> bool {
        let has_cores = self.cores >= FEWEST_CORES;
        match (self.options.threshold, direction) {
            (Some(threshold), _) => size >= threshold,
            _ if !blocks => has_cores && size >= LARGE_IN_BACKGROUND,
            (_, Direction::Read) => has_cores || size <= LARGE_READ,
            (_, Direction::Write) => has_cores && size >= LARGE_WRITE,
        }
    }

    pub(super) fn pace(self, size: usize) -> Pace {
        let Staging {
            threshold,
            threads,
            chunk_size,
        } = self.options;
        let most = threads.unwrap_or(self.cores.min(DEFAULT_THREADS));
        let is_small = threshold.is_none() && size <= LARGE_READ;
        let threads = match threshold {
            Some(_) => most,
            None if is_small => 1,
            // Waking more threads takes longer than transferring a few MiB.
            None => most.min(6 + size / (4 << 20)),
        };
        let grown = (size / 8)
            .next_power_of_two()
            .clamp(256 << 10, DEFAULT_CHUNK_SIZE);
        let chunk = chunk_size.unwrap_or(if is_small { LARGE_READ } else { grown });
        Pace {
            threads,
            minds_stalls: threads > 1 && threshold.or(chunk_size).is_none(),
            reads_past_cache: threads > 1 && size < READ_WITH_MEMCPY,
            chunk_size: chunk,
            grain_size: if is_small {
                chunk
            } else {
                (chunk / 8).max(64 << 10)
            },
            chunks: 2 * most,
            pinned: match chunk_size {
                Some(_) => 0,
                None => size
                    .max(LARGE_READ)
                    .next_power_of_two()
                    .min(2 * most * DEFAULT_CHUNK_SIZE),
            },
        }
    }
}
