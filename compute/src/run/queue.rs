//! What the kernels and algorithms at one device share.

use std::fmt;
use std::sync::{Mutex, OnceLock};

use dyncl::{BufferPool, ProgramCache, Queue};

use super::lock;
use super::series::Series;
use crate::error::{Result, error};
use crate::lower::entry::Style;
use crate::lower::tiles::{TILE_GROUP, TILE_LANES};
use crate::transfer::Destination;
use crate::trusted::algorithms::{Launcher, Retained};
use crate::trusted::print::Target;

/// Copies stay allocated between calls, up to these parts of the device's memory in the two pools.
const IDLE_SHARES: [u64; 2] = [5, 20];

pub struct OnQueue {
    pub(crate) queue: Queue,
    /// The queues for the uploads and downloads that overlap a kernel. They are `queue` itself unless calls run in pieces.
    pub(super) transfers: [Queue; 2],
    pub(super) style: Style,
    /// For `queue`, and for the uploads' queue. Waiting for another queue would double the time of a small call.
    pools: [OnceLock<BufferPool>; 2],
    retained: Retained,
    most_lanes: usize,
    /// They are kept for their buffers, as allocating is slow.
    pub(super) idle: Mutex<Vec<Series>>,
    /// The host's memory that outputs are downloaded to.
    landings: Mutex<Vec<Vec<u8>>>,
}

impl OnQueue {
    /// The library's own work-groups have at most `most_lanes` work-items.
    pub(crate) fn new(queue: &Queue, is_in_pieces: bool, most_lanes: usize) -> Result<Self> {
        let device = queue.device();
        let sides = device.max_work_item_sizes()?;
        let has_tiles = !Target::of(device)?.is_cpu
            && most_lanes.min(device.max_work_group_size()?) >= TILE_LANES
            && sides.len() >= 2
            && sides
                .iter()
                .zip(TILE_GROUP.iter().rev())
                .all(|(most, side)| most >= side);
        let local_bytes = match has_tiles {
            true => usize::try_from(device.local_mem_size()?).unwrap_or(usize::MAX),
            false => 0,
        };
        let other = || match is_in_pieces {
            true => Queue::builder(queue.context()).device(device).build(),
            false => Ok(queue.clone()),
        };
        Ok(Self {
            queue: queue.clone(),
            transfers: [other()?, other()?],
            style: Style {
                is_in_pieces,
                local_bytes,
            },
            pools: Default::default(),
            retained: Retained::default(),
            most_lanes,
            idle: Mutex::default(),
            landings: Mutex::default(),
        })
    }

    pub(crate) fn pool(&self) -> Result<&BufferPool> {
        self.destination(false).map(|own| own.pool)
    }

    /// With `is_ahead`, an upload does not wait for the kernels before it.
    pub(crate) fn destination(&self, is_ahead: bool) -> Result<Destination<'_>> {
        let index = usize::from(is_ahead);
        let queue = [&self.queue, &self.transfers[0]][index];
        let pool = match self.pools[index].get() {
            Some(pool) => pool,
            None => {
                let limit = queue.device().global_mem_size()? / IDLE_SHARES[index];
                let pool = BufferPool::new(queue, usize::try_from(limit).unwrap_or(usize::MAX))?;
                self.pools[index].get_or_init(|| pool)
            }
        };
        Ok(Destination { queue, pool })
    }

    pub(super) fn launcher<'a>(&'a self, cache: Option<&'a ProgramCache>) -> Result<Launcher<'a>> {
        Ok(Launcher {
            queue: &self.queue,
            pool: self.pool()?,
            retained: &self.retained,
            cache,
            most_lanes: self.most_lanes,
        })
    }

    /// So many bytes to download to. Fresh pages would take longer to touch than the download itself.
    pub(crate) fn landing(&self, len: usize) -> Result<Vec<u8>> {
        let mut bytes = lock(&self.landings).pop().unwrap_or_default();
        let room = bytes.try_reserve_exact(len.saturating_sub(bytes.len()));
        room.map_err(|_| {
            error!(
                OutOfMemory,
                "the host has no room for a copy of {len} bytes"
            )
        })?;
        bytes.resize(len, 0);
        Ok(bytes)
    }

    /// Takes those of a call's outputs back, so that the next call's outputs get them in the same order.
    pub(crate) fn keep_landings(&self, landings: Vec<Vec<u8>>) {
        lock(&self.landings).extend(landings.into_iter().rev().filter(|own| own.capacity() > 0));
    }

    pub(crate) fn trim(&self) {
        self.pools
            .iter()
            .filter_map(OnceLock::get)
            .for_each(|pool| pool.trim(0));
        self.retained.trim();
        lock(&self.idle).clear();
        lock(&self.landings).clear();
    }
}

impl fmt::Debug for OnQueue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "on {}", self.queue.device())
    }
}
