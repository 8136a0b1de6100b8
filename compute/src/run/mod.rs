//! What a module's `Kernels` holds: its place, and what has been built for it.

mod arguments;
mod device;
mod entry;
mod launch;
mod series;
pub(crate) mod shape;

use std::any::TypeId;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, RwLock};

use dyncl::{Place, ProgramCache, Queue};

pub use self::arguments::Argument;
pub(crate) use self::entry::Prepared;
pub use self::entry::{DescribeEntry, Description, Entry, Parameter, Reduction, Role};
pub(crate) use self::series::Batch;
use self::series::Series;
pub(crate) use self::shape::RowShape;
use crate::error::{Result, error};
use crate::host::{Items, Monoid};
use crate::lower::stages::Stage;
use crate::search::Watcher;
use crate::trusted::print::{Target, print};
use crate::value::Value;

/// What has become of a call.
#[derive(Debug)]
pub enum Outcome<R> {
    /// The device has run it, or it has no items.
    Done(R),
    /// The host is to run these.
    ForHost(Items),
}

/// Runs the kernels of one module at one place.
#[derive(Clone)]
pub struct Runner {
    shared: Arc<Shared>,
    cache: Option<ProgramCache>,
    /// Only the runner that [`Runner::batch`] lends has one.
    batch: Option<Arc<Batch>>,
}

struct Shared {
    /// Those that are not generic.
    entries: &'static [fn() -> Entry],
    /// `None` on the host.
    queue: Option<Queue>,
    prepared: RwLock<BTreeMap<TypeId, Arc<Prepared>>>,
    /// They are kept for their buffers, as allocating is slow.
    idle: Mutex<Vec<Series>>,
}

/// Nothing that is locked here is left half changed by a panic.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Runner {
    /// Builds nothing yet.
    pub fn new(entries: &'static [fn() -> Entry], place: &Place) -> Result<Self> {
        let queue = match place {
            Place::Host => None,
            Place::Device(queue) => Some(queue.clone()),
            other => return Err(error!(Unsupported, "no kernels run at {other:?}")),
        };
        let shared = Shared {
            entries,
            queue,
            prepared: RwLock::default(),
            idle: Mutex::default(),
        };
        Ok(Self {
            shared: shared.into(),
            cache: None,
            batch: None,
        })
    }

    /// Has later builds use `cache`.
    pub fn with_cache(self, cache: &ProgramCache) -> Self {
        let cache = Some(cache.clone());
        Self { cache, ..self }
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
        let new = Arc::new(Prepared::new(entry));
        all.write()
            .unwrap_or_else(PoisonError::into_inner)
            .entry(entry.id)
            .or_insert(new)
            .clone()
    }

    /// Builds what has not been built. On the host, it only translates.
    pub fn build(&self) -> Result<()> {
        for prepared in self
            .shared
            .entries
            .iter()
            .map(|entry| self.prepared(entry()))
        {
            for &stage in prepared.stages() {
                prepared.named(match &self.shared.queue {
                    Some(queue) => prepared.built(stage, queue, self.cache.as_ref()).map(drop),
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
            .shared
            .queue
            .as_ref()
            .map_or(Ok(Target::default()), |queue| Target::of(queue.device()))?;
        let printed = prepared
            .lowered(Stage::Items)
            .and_then(|lowered| print(&lowered.checked, target));
        Ok(prepared.named(printed)?.source)
    }

    /// Its result is the lengths of the kernel's lists.
    pub fn launch(
        &self,
        entry: Entry,
        arguments: &mut [Argument<'_>],
    ) -> Result<Outcome<Vec<usize>>> {
        let items = self.items(entry, arguments)?;
        match self.call(&items) {
            _ if items.indices().is_empty() => Ok(Outcome::Done(vec![0; items.lists.len()])),
            Some(call) => call.kernel(arguments).map(Outcome::Done),
            None => Ok(Outcome::ForHost(items)),
        }
    }

    /// With a result for each row, its own result is the identity.
    pub fn reduce<A: Value + Clone + Send + Sync>(
        &self,
        entry: Entry,
        arguments: &mut [Argument<'_>],
        monoid: &Monoid<A, impl Fn(A, A) -> A + Sync>,
    ) -> Result<Outcome<A>> {
        let (items, mut total) = (self.items(entry, arguments)?, None);
        let has_rows = items.prepared.description.is_by_row() && items.extent.0[1] > 0;
        match self.call(&items) {
            _ if items.indices().is_empty() && !has_rows => {}
            Some(call) => call.reduction(arguments, |bytes, is_whole| {
                let mut partials = items
                    .prepared
                    .named(crate::data::decode(bytes).collect::<Result<Vec<A>>>())?;
                let own = partials
                    .pop_if(|_| is_whole)
                    .map_or_else(|| items.finish(partials, monoid), Ok)?;
                total = Some(items.joined(total.take(), own, monoid)?);
                Ok(())
            })?,
            None => return Ok(Outcome::ForHost(items)),
        }
        Ok(Outcome::Done(total.unwrap_or_else(|| monoid.0.clone())))
    }

    /// Its result is the least index that matches.
    pub fn search(
        &self,
        entry: Entry,
        arguments: &mut [Argument<'_>],
        watcher: &mut Watcher<'_>,
    ) -> Result<Outcome<Option<u64>>> {
        let items = self.items(entry, arguments)?;
        match self.call(&items) {
            _ if items.indices().is_empty() => Ok(Outcome::Done(None)),
            Some(call) => call.search(arguments, watcher).map(Outcome::Done),
            None => Ok(Outcome::ForHost(items)),
        }
    }

    fn items(&self, entry: Entry, arguments: &[Argument<'_>]) -> Result<Items> {
        self.batch.as_deref().map_or(Ok(()), Batch::failure)?;
        let prepared = self.prepared(entry);
        let extent = prepared.named(arguments::check(
            &prepared.description,
            arguments,
            self.shared.queue.is_none(),
        ))?;
        let range = arguments.iter().find_map(|own| {
            if let Argument::Range(range) = own {
                Some(range.clone())
            } else {
                None
            }
        });
        let lists = prepared
            .description
            .parameters
            .iter()
            .zip(arguments)
            .filter(|(own, _)| own.role == Role::Append);
        // A device finds a list's element by a `u32`.
        let room = |(data, lanes): (&dyn crate::data::Data, usize)| {
            (data.element_count() / lanes).min(u32::MAX as usize)
        };
        let lists = lists
            .map(|(own, argument)| (own.name, argument.data().map_or(0, room)))
            .collect();
        Ok(Items {
            prepared,
            extent,
            range,
            lists,
            batch: self.batch.clone(),
        })
    }

    fn call<'a>(&'a self, items: &'a Items) -> Option<device::Call<'a>> {
        self.shared.queue.as_ref().map(|queue| device::Call {
            runner: self,
            queue,
            items,
        })
    }

    /// Runs `work`, whose launches do not wait for their checks, and then reads those once.
    pub fn batch<R>(&self, work: impl FnOnce(Self) -> Result<R>) -> Result<R> {
        let outer = self.batch.clone().filter(|batch| batch.is_open());
        let batch = outer.clone().unwrap_or_else(|| {
            Batch::new(lock(&self.shared.idle).pop().unwrap_or_default()).into()
        });
        let result = work(Self {
            batch: Some(batch.clone()),
            ..self.clone()
        });
        let checks = batch.settle(self.shared.queue.as_ref());
        if outer.is_none() {
            lock(&self.shared.idle).extend(batch.close());
        }
        checks.and(result)
    }

    /// Gives `work` the series that a call's launches join, and whether that is a batch's.
    fn in_series<R>(&self, work: impl FnOnce(&mut Series, bool) -> Result<R>) -> Result<R> {
        if let Some(batch) = &self.batch
            && let Some(series) = &mut *batch.series()
        {
            return work(series, true);
        }
        let mut series = lock(&self.shared.idle).pop().unwrap_or_default();
        let result = work(&mut series, false)?;
        lock(&self.shared.idle).push(series);
        Ok(result)
    }
}

impl fmt::Debug for Runner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.shared.queue {
            Some(queue) => write!(f, "on {}", queue.device()),
            None => f.write_str("on the host"),
        }
    }
}
