//! What a module's `Kernels` holds: its place, and what has been built for it.

mod arguments;
mod call;
mod device;
mod entry;
mod in_place;
mod items;
mod landing;
mod launch;
mod moved;
mod pieces;
mod queue;
mod scan;
mod series;
pub(crate) mod shape;

use std::any::TypeId;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, RwLock};

use dyncl::{Place, ProgramCache};

pub use self::arguments::Argument;
pub(crate) use self::entry::Prepared;
pub use self::entry::{DescribeEntry, Description, Entry, Form, Parameter, Reduction, Role, Scan};
pub use self::items::Items;
pub(crate) use self::items::{MAX_PIECE, require_room};
pub use self::landing::Landing;
pub use self::queue::OnQueue;
pub(crate) use self::series::Batch;
pub(crate) use self::shape::RowShape;
use crate::auto::{Auto, Surroundings};
use crate::error::{Result, error};
use crate::host::Spare;
use crate::lower::stages::Stage;
use crate::trusted::algorithms::Launcher;
use crate::trusted::print::{Target, print};

/// The kernels of a module that are not generic.
type Entries = &'static [fn() -> Entry];

/// Runs the kernels of one module at one place.
#[derive(Clone)]
pub struct Runner {
    shared: Arc<Shared>,
    cache: Option<ProgramCache>,
    /// Only the runner that [`Runner::batch`] lends has one.
    batch: Option<Arc<Batch>>,
}

struct Shared {
    entries: Entries,
    side: Side,
    prepared: RwLock<BTreeMap<TypeId, Arc<Prepared>>>,
    spare: Spare,
}

pub(crate) enum Side {
    Host,
    Device(Box<OnQueue>),
    /// The host, with a second runner for the device once that is open.
    Faster(Auto),
}

/// Nothing that is locked here is left half changed by a panic.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Runner {
    /// Builds nothing yet.
    pub fn new(entries: Entries, place: &Place) -> Result<Self> {
        Self::with_small_groups(entries, place, usize::MAX)
    }

    /// For tests: the algorithms act as on a device whose groups have at most `most_lanes` work-items.
    pub fn with_small_groups(entries: Entries, place: &Place, most_lanes: usize) -> Result<Self> {
        let side = match place {
            Place::Host => Side::Host,
            Place::Device(queue) => Side::Device(OnQueue::new(queue, false, most_lanes)?.into()),
            other => return Err(error!(Unsupported, "no kernels run at {other:?}")),
        };
        Ok(Self::on(side, entries))
    }

    /// Opens nothing yet.
    pub fn auto(entries: Entries, surroundings: Surroundings) -> Self {
        Self::on(Side::Faster(Auto::new(surroundings)), entries)
    }

    pub(crate) fn on(side: Side, entries: Entries) -> Self {
        let shared = Shared {
            entries,
            side,
            prepared: RwLock::default(),
            spare: Spare::default(),
        };
        Self {
            shared: shared.into(),
            cache: None,
            batch: None,
        }
    }

    /// Has later builds use `cache`.
    pub fn with_cache(self, cache: &ProgramCache) -> Self {
        let cache = Some(cache.clone());
        Self { cache, ..self }
    }

    pub(crate) fn cache(&self) -> Option<&ProgramCache> {
        self.cache.as_ref()
    }

    pub(crate) fn side(&self) -> &Side {
        &self.shared.side
    }

    pub(crate) fn spare(&self) -> &Spare {
        &self.shared.spare
    }

    pub(crate) fn device(&self) -> Option<&OnQueue> {
        match self.side() {
            Side::Device(on) => Some(on),
            _ => None,
        }
    }

    pub(crate) fn launcher<'a>(&'a self, on: &'a OnQueue) -> Result<Launcher<'a>> {
        on.launcher(self.cache())
    }

    fn prepared(&self, entry: Entry) -> Arc<Prepared> {
        let all = &self.shared.prepared;
        if let Some(known) = all
            .read()
            .unwrap_or_else(PoisonError::into_inner)
            .get(&entry.id)
        {
            return known.clone();
        }
        let new = Arc::new(Prepared::new(
            entry,
            self.device().map(|on| on.style).unwrap_or_default(),
        ));
        all.write()
            .unwrap_or_else(PoisonError::into_inner)
            .entry(entry.id)
            .or_insert(new)
            .clone()
    }

    /// Builds what has not been built. Without a device, it only translates.
    pub fn build(&self) -> Result<()> {
        for prepared in self
            .shared
            .entries
            .iter()
            .map(|entry| self.prepared(entry()))
        {
            for &stage in prepared.stages() {
                prepared.named(match self.device() {
                    Some(on) => prepared.built(stage, &on.queue, self.cache()).map(drop),
                    None => prepared.lowered(stage).map(drop),
                })?;
            }
        }
        Ok(())
    }

    /// The OpenCL C of a kernel, or of a reduction's first pass.
    pub fn source(&self, name: &str) -> Result<String> {
        let entry = self
            .shared
            .entries
            .iter()
            .map(|entry| entry())
            .find(|entry| entry.name == name);
        let prepared = self.prepared(entry.ok_or_else(|| {
            error!(
                InvalidInput,
                "there is no kernel {name:?} that is not generic"
            )
        })?);
        let target = self
            .device()
            .map_or(Ok(Target::default()), |on| Target::of(on.queue.device()))?;
        let printed = prepared
            .lowered(Stage::Items)
            .and_then(|lowered| print(&lowered.checked, target));
        Ok(prepared.named(printed)?.source)
    }

    /// Frees the memory that is kept for later calls.
    pub(crate) fn trim(&self) {
        self.spare().clear();
        let all = self
            .shared
            .prepared
            .read()
            .unwrap_or_else(PoisonError::into_inner);
        all.values().for_each(|own| own.spare.clear());
        match self.side() {
            Side::Host => {}
            Side::Device(on) => on.trim(),
            Side::Faster(auto) => auto.opened().iter().for_each(Self::trim),
        }
    }

    /// Runs `work`, whose launches do not wait for their checks, and then reads those once.
    pub fn batch<R>(&self, work: impl FnOnce(Self) -> Result<R>) -> Result<R> {
        let (outer, idle) = (
            self.batch.clone().filter(|batch| batch.is_open()),
            self.device().map(|on| &on.idle),
        );
        let batch = outer.clone().unwrap_or_else(|| {
            Batch::new(idle.and_then(|own| lock(own).pop()).unwrap_or_default()).into()
        });
        let inner = Self {
            batch: Some(batch.clone()),
            ..self.clone()
        };
        let result = work(inner.clone());
        let checks = inner.settle_batch();
        if let (Some(series), Some(idle)) = (outer.is_none().then(|| batch.close()).flatten(), idle)
        {
            lock(idle).push(series);
        }
        checks.and(result)
    }

    /// Reports a failed check of the batch so far. Launches that cannot tell by themselves come after this.
    pub(crate) fn settle_batch(&self) -> Result<()> {
        self.batch.as_deref().map_or(Ok(()), |batch| {
            batch.settle(self.device().map(|on| &on.queue))
        })
    }
}

impl fmt::Debug for Runner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.side() {
            Side::Host => f.write_str("on the host"),
            Side::Device(on) => on.fmt(f),
            Side::Faster(_) => f.write_str("on the faster side"),
        }
    }
}
