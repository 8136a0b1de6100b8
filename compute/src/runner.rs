//! What a module's `Kernels` holds: its place, and what has been built for it.

use std::fmt;
use std::panic::{self, AssertUnwindSafe};

use dyncl::{Place, Pod, ProgramCache};

use crate::error::{Result, error};
use crate::host::Items;
use crate::trusted::arguments::{self, Argument};
use crate::trusted::device::Device;
use crate::trusted::tree::{Entry, Module, Parameter};
use crate::trusted::{Target, print};

/// Runs the kernels of one module at one place.
pub struct Runner {
    module: &'static Module,
    /// `None` on the host.
    device: Option<Device>,
    /// For the host, each entry's parameters once it has run.
    parameters: Vec<Option<Vec<Parameter>>>,
    is_in_batch: bool,
}

impl Runner {
    /// Builds nothing yet.
    pub fn new(module: &'static Module, place: &Place) -> Result<Self> {
        let device = match place {
            Place::Host => None,
            Place::Device(queue) => Some(Device::new(module, queue)?),
            other => return Err(error!(Unsupported, "no kernels run at {other:?}")),
        };
        Ok(Self {
            module,
            device,
            parameters: vec![None; module.entries.len()],
            is_in_batch: false,
        })
    }

    /// Has later builds use `cache`.
    pub fn set_cache(&mut self, cache: &ProgramCache) {
        if let Some(device) = &mut self.device {
            device.cache = Some(cache.clone());
        }
    }

    /// Builds what has not been built.
    pub fn build(&mut self) -> Result<()> {
        let Some(device) = &mut self.device else {
            return Ok(());
        };
        let mut entries = self.module.entries.iter().enumerate();
        entries.try_for_each(|(index, entry)| named(entry, device.build(index)))
    }

    /// The OpenCL C of a kernel.
    pub fn source(&self, name: &str) -> Result<String> {
        let entry = (self.module.entries.iter().find(|entry| entry.name == name))
            .ok_or_else(|| error!(InvalidInput, "there is no kernel {name:?}"))?;
        let target = self
            .device
            .as_ref()
            .map_or_else(Target::default, Device::target);
        Ok(named(entry, print(self.module, entry, target))?.source)
    }

    /// Launches a kernel on the device, or gives the items that the host is to run.
    pub fn launch(
        &mut self,
        index: usize,
        arguments: &mut [Argument<'_>],
    ) -> Result<Option<Items>> {
        let entry = self.module.entry(index)?;
        let Some(device) = &mut self.device else {
            return self.host_items(index, arguments);
        };
        named(entry, device.launch(index, arguments))?;
        if !self.is_in_batch || device.is_batch_full() {
            device.read_faults()?;
        }
        Ok(None)
    }

    /// Reduces on the device, or gives the items that the host is to reduce.
    pub fn reduce<A: Pod + Send + Sync>(
        &mut self,
        index: usize,
        arguments: &mut [Argument<'_>],
        identity: A,
        combine: impl Fn(A, A) -> A + Sync,
    ) -> Result<Result<A, Items>> {
        let (module, entry) = (self.module, self.module.entry(index)?);
        let Some(device) = &mut self.device else {
            return Ok(self.host_items(index, arguments)?.map_or(Ok(identity), Err));
        };
        let (extent, partials) = named(entry, device.reduce(index, arguments))?;
        device.read_faults()?;
        let items = Items {
            module,
            entry,
            extent,
        };
        match extent.count() {
            0 => Ok(Ok(identity)),
            _ => items.finish(partials, identity, combine).map(Ok),
        }
    }

    fn host_items(&mut self, index: usize, arguments: &[Argument<'_>]) -> Result<Option<Items>> {
        let (module, entry) = (self.module, self.module.entry(index)?);
        let parameters = match &mut self.parameters[index] {
            Some(parameters) => parameters,
            unknown => unknown.insert(module.function(entry.function)?.parameters),
        };
        let extent = named(entry, arguments::check(parameters, arguments, None))?;
        Ok((extent.count() > 0).then_some(Items {
            module,
            entry,
            extent,
        }))
    }
}

/// Runs `work`, whose launches do not wait for their checks, and then reads those once.
pub fn batch<K, R>(
    kernels: &mut K,
    runner: fn(&mut K) -> &mut Runner,
    work: impl FnOnce(&mut K) -> Result<R>,
) -> Result<R> {
    let was_in_batch = std::mem::replace(&mut runner(kernels).is_in_batch, true);
    let result = panic::catch_unwind(AssertUnwindSafe(|| work(kernels)));
    let runner = runner(kernels);
    runner.is_in_batch = was_in_batch;
    // Also after a panic, or a later launch would be blamed.
    let checks = runner.device.as_mut().map_or(Ok(()), Device::read_faults);
    checks.and(result.unwrap_or_else(|payload| panic::resume_unwind(payload)))
}

fn named<T>(entry: &Entry, result: Result<T>) -> Result<T> {
    result.map_err(|error| error.in_kernel(entry.name))
}

impl fmt::Debug for Runner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.device {
            Some(device) => write!(f, "on {}", device.queue().device()),
            None => f.write_str("on the host"),
        }
    }
}
