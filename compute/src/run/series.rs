//! Launches whose checks are read together: those of one call, or of a batch.

use std::sync::{Arc, Mutex, MutexGuard};

use dyncl::{Buffer, Queue};

use super::{Prepared, lock};
use crate::error::{Error, Result, error, failed_check};
use crate::lower::stages::Stage;
use crate::trusted::check::CUT_LOOP;
use crate::trusted::launch::{Argument, Built, Extent, Faults};

#[derive(Default)]
pub(super) struct Series {
    pub faults: Faults,
    /// The unread launches, by their numbers.
    launches: Vec<(Arc<Prepared>, Stage)>,
    /// The first failure, which ends the series.
    failure: Option<Error>,
    /// The results of a reduction's last two passes.
    pub partials: [Option<Buffer<u8>>; 2],
    /// The totals and the starts of each level of a scan.
    pub levels: Vec<[Buffer<u8>; 2]>,
}

impl Series {
    /// Enqueues `kernel`, which is that stage of `prepared`, and keeps what would explain a failed check.
    #[inline]
    pub fn launch(
        &mut self,
        (prepared, stage): (&Arc<Prepared>, Stage),
        kernel: &Built,
        extent: Extent,
        arguments: &mut [Argument<'_>],
    ) -> Result<()> {
        if kernel
            .launch(extent, arguments, &mut self.faults)?
            .is_some()
        {
            self.launches.push((prepared.clone(), stage));
        }
        Ok(())
    }

    /// Waits for the launches that have checks, if there are any, and reports the first that failed.
    pub fn settle(&mut self, queue: &Queue) -> Result<()> {
        let found = self
            .faults
            .read(queue)
            .and_then(|found| found.map_or(Ok(()), |(launch, site)| self.explain(launch, site)));
        self.launches.clear();
        self.failure = self.failure.take().or(found.err());
        self.failure.clone().map_or(Ok(()), Err)
    }

    fn explain(&self, launch: usize, site: u16) -> Result<()> {
        let unknown = || error!(BadAnswer, "the device reported a check that no kernel has");
        let (prepared, stage) = self.launches.get(launch).ok_or_else(unknown)?;
        let found = prepared
            .lowered(*stage)?
            .sites
            .get(usize::from(crate::lower::flip_site(site)).wrapping_sub(1));
        prepared.named(Err(match found.copied().flatten() {
            _ if site == CUT_LOOP => error!(
                Unsupported,
                "this device ends an item's loops after 65,535 iterations, so the outputs are wrong"
            ),
            Some(site) => failed_check(site.message, site.location),
            None => unknown(),
        }))
    }
}

/// The series of a batch. A runner that outlives its batch finds none, and acts as any other.
pub(crate) struct Batch(Mutex<Option<Series>>);

impl Batch {
    pub(super) fn new(series: Series) -> Self {
        Self(Some(series).into())
    }

    pub(super) fn series(&self) -> MutexGuard<'_, Option<Series>> {
        lock(&self.0)
    }

    pub(super) fn is_open(&self) -> bool {
        self.series().is_some()
    }

    /// The failure that is known so far.
    pub(super) fn failure(&self) -> Result<()> {
        self.series()
            .as_ref()
            .and_then(|own| own.failure.clone())
            .map_or(Ok(()), Err)
    }

    pub fn fail(&self, error: &Error) {
        if let Some(series) = &mut *self.series() {
            series.failure.get_or_insert_with(|| error.clone());
        }
    }

    pub(super) fn settle(&self, queue: Option<&Queue>) -> Result<()> {
        if let (Some(series), Some(queue)) = (&mut *self.series(), queue) {
            series.settle(queue)?;
        }
        self.failure()
    }

    /// Returns the series, if it can serve again.
    pub(super) fn close(&self) -> Option<Series> {
        self.series()
            .take()
            .filter(|own| own.failure.is_none() && own.launches.is_empty())
    }
}
