//! The host's memory that outputs are downloaded to, before the caller's data changes.

use std::ops::{Deref, DerefMut, RangeInclusive};
use std::sync::Mutex;

use dyncl::{BufferSlice, Pinned, Queue};

use super::lock;
use crate::error::{Result, error};

/// A download of so many bytes goes to pinned memory, which saves it a copy. Fewer gain too little for the time
/// that pinning takes, and more would keep too much memory from being paged out.
const PINNED_BYTES: RangeInclusive<usize> = 1 << 16..=64 << 20;

/// So many bytes at the start of some memory.
#[derive(Debug)]
pub struct Landing(Memory, usize);

#[derive(Debug)]
enum Memory {
    Plain(Vec<u8>),
    Pinned(Pinned<u8>),
}

impl Memory {
    fn bytes(&self) -> &[u8] {
        match self {
            Self::Plain(bytes) => bytes,
            Self::Pinned(bytes) => bytes,
        }
    }
}

/// Those that are kept for later calls, as fresh pages take longer to touch than a download does.
pub(crate) struct Landings {
    idle: Mutex<Vec<Landing>>,
    /// It is there if its driver's pinned memory is fast.
    pinning: Option<Queue>,
}

impl Landings {
    pub fn new(pinning: Option<Queue>) -> Self {
        let idle = Mutex::default();
        Self { idle, pinning }
    }

    pub fn take(&self, len: usize) -> Result<Landing> {
        let earlier = lock(&self.idle).pop().unwrap_or_default();
        if earlier.0.bytes().len() >= len {
            return Ok(Landing(earlier.0, len));
        }
        drop(earlier);
        let pinning = self
            .pinning
            .as_ref()
            .filter(|_| PINNED_BYTES.contains(&len));
        // A system can run out of memory to pin long before it runs out of memory.
        if let Some(Ok(bytes)) = pinning.map(|queue| queue.pinned(len.next_power_of_two())) {
            return Ok(Landing(Memory::Pinned(bytes), len));
        }
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(len).map_err(|_| {
            error!(
                OutOfMemory,
                "the host has no room for a copy of {len} bytes"
            )
        })?;
        bytes.resize(len, 0);
        Ok(Landing(Memory::Plain(bytes), len))
    }

    /// Downloads a reduction's last results. NVIDIA returns them a few microseconds sooner if they go to pinned
    /// memory, and if the read itself does not block.
    pub fn download(&self, queue: &Queue, from: BufferSlice<'_, u8>) -> Result<Vec<u8>> {
        let (len, room) = (from.len(), *PINNED_BYTES.start());
        if self.pinning.is_none() || len > room {
            return queue.download(from);
        }
        let mut landing = self.take(room)?;
        match &mut landing.0 {
            Memory::Pinned(bytes) => {
                queue.scope(|scope| scope.read(from, &mut bytes[..len]).map(drop))?
            }
            // Into ordinary memory, a read that does not block takes 0.1 ms longer.
            Memory::Plain(bytes) => queue.read(from, &mut bytes[..len])?,
        }
        // A driver can free pinned memory as the process exits.
        let bytes = Queue::__delaying_exit(|| landing[..len].to_vec());
        lock(&self.idle).push(landing);
        Ok(bytes)
    }

    /// Takes those of a call's outputs back, so that the next call's outputs get them in the same order.
    pub fn keep(&self, landings: Vec<Landing>) {
        let has_memory = |own: &Landing| !own.0.bytes().is_empty();
        lock(&self.idle).extend(landings.into_iter().rev().filter(has_memory));
    }

    pub fn trim(&self) {
        lock(&self.idle).clear();
    }
}

impl Default for Landing {
    fn default() -> Self {
        Self(Memory::Plain(Vec::new()), 0)
    }
}

impl Deref for Landing {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0.bytes()[..self.1]
    }
}

impl DerefMut for Landing {
    fn deref_mut(&mut self) -> &mut [u8] {
        match &mut self.0 {
            Memory::Plain(bytes) => &mut bytes[..self.1],
            Memory::Pinned(bytes) => &mut bytes[..self.1],
        }
    }
}
