//! What the kernels and algorithms at one device share.

use std::fmt;
use std::sync::{Mutex, OnceLock};

use dyncl::{BufferPool, ProgramCache, Queue};

use super::landing::Landings;
use super::lock;
use super::series::Series;
use crate::error::Result;
use crate::lower::entry::Style;
use crate::lower::tiles::{TILE_GROUP, TILE_LANES};
use crate::transfer::Destination;
use crate::trusted::algorithms::{Launcher, Retained};
use crate::trusted::launch::needs;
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
    pub(crate) landings: Landings,
}

impl OnQueue {
    /// The library's own work-groups have at most `most_lanes` work-items.
    pub(crate) fn new(queue: &Queue, is_in_pieces: bool, most_lanes: usize) -> Result<Self> {
        let device = queue.device();
        let sides = device.max_work_item_sizes()?;
        let is_cpu = Target::of(device)?.is_cpu;
        let has_tiles = !is_cpu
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
                is_cpu,
            },
            pools: Default::default(),
            retained: Retained::default(),
            most_lanes,
            idle: Mutex::default(),
            landings: Landings::new((!needs(device, "no-staging")?).then(|| queue.clone())),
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

    pub(crate) fn trim(&self) {
        self.pools
            .iter()
            .filter_map(OnceLock::get)
            .for_each(|pool| pool.trim(0));
        self.retained.trim();
        lock(&self.idle).clear();
        self.landings.trim();
    }
}

impl fmt::Debug for OnQueue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "on {}", self.queue.device())
    }
}
