//! One call of a method of `Kernels`, from its first item to its last.
//!
//! Only the generated method can run the user's function on the host, so it drives a loop:
//!
//! ```text
//! let mut call = runner.call(entry, first_result);
//! while let Some(items) = call.launch(&mut [arguments])? { /* run `items`, and update `call.result` */ }
//! ```
//!
//! At a device the body never runs, and on the host it runs once. On the faster side it may run for several parts.

use std::{fmt, mem};

use super::device::AtDevice;
use super::{Argument, Entry, Form, Items, Runner, Side};
use crate::auto::{Auto, Cut, Job, Step, Steps};
use crate::error::Result;
use crate::host::Monoid;
use crate::lower::stages::Stage;
use crate::search::Watcher;
use crate::transfer::overwrite;
use crate::value::Value;

#[allow(missing_docs)]
pub struct Call<'a, R> {
    pub result: R,
    runner: &'a Runner,
    entry: Entry,
    is_over: bool,
    progress: Option<Box<Progress<'a>>>,
}

struct Progress<'a> {
    /// Their part is what is left.
    items: Items,
    steps: Steps<'a>,
    /// The items of the step that is running, and whether they will have to run again.
    running: Option<(u64, bool)>,
}

impl Runner {
    /// `result` is that of a call without items.
    #[inline]
    pub fn call<R>(&self, entry: Entry, result: R) -> Call<'_, R> {
        Call {
            result,
            runner: self,
            entry,
            is_over: false,
            progress: None,
        }
    }
}

impl Call<'_, Vec<usize>> {
    /// The result is the lengths of the kernel's lists.
    pub fn launch(&mut self, arguments: &mut [Argument<'_>]) -> Result<Option<Items>> {
        self.next(
            arguments,
            |_| None,
            |device, arguments, lens, finished| match device.on.style.is_in_pieces {
                true => device.kernel_in_pieces(arguments, lens, finished),
                false if device.kernel_in_place(arguments)? => Ok(()),
                false => device.kernel(arguments, lens),
            },
        )
    }
}

impl Call<'_, Option<u64>> {
    /// The result is the least index that matches.
    pub fn search(
        &mut self,
        arguments: &mut [Argument<'_>],
        watcher: &mut Watcher<'_>,
    ) -> Result<Option<Items>> {
        self.next(
            arguments,
            |found| *found,
            |device, arguments, found, finished| {
                device
                    .search(arguments, watcher, finished)
                    .map(|own| *found = own)
            },
        )
    }
}

impl Call<'_, usize> {
    /// For a scan, a filter or a reduction by key. The result is how many elements are kept.
    pub fn scan(&mut self, arguments: &mut [Argument<'_>]) -> Result<Option<Items>> {
        self.next(
            arguments,
            |_| None,
            |device, arguments, kept, _| device.scan_or_keep(arguments).map(|own| *kept = own),
        )
    }
}

impl<A: Value + Clone + Send + Sync> Call<'_, A> {
    /// With a result for each row, its own result stays the identity.
    pub fn reduce(
        &mut self,
        arguments: &mut [Argument<'_>],
        monoid: &Monoid<A, impl Fn(A, A) -> A + Sync>,
    ) -> Result<Option<Items>> {
        self.next(
            arguments,
            |_| None,
            |device, arguments, result, _| {
                let (items, mut total) = (device.items, None);
                let size = items
                    .prepared
                    .description
                    .reduction()
                    .map_or(1, |own| own.ty.size().max(1));
                device.reduction(arguments, &mut |bytes, is_whole| {
                    let mut partials = vec![monoid.0.clone(); bytes.len() / size];
                    items.prepared.named(overwrite(&mut partials, bytes))?;
                    let own = partials
                        .pop_if(|_| is_whole)
                        .map_or_else(|| items.finish(partials, monoid), Ok)?;
                    total = Some(items.joined(total.take(), own, monoid)?);
                    Ok(())
                })?;
                *result = total.unwrap_or_else(|| monoid.0.clone());
                Ok(())
            },
        )
    }
}

impl<'a, R> Call<'a, R> {
    /// Runs what is for a device, until the call is over or the host has to run some items.
    ///
    /// `ended_at` finds the index at which a result ends the call early. Where `at_device` fails, it has
    /// counted the items that it has finished, and has left the data of all others as it was.
    fn next(
        &mut self,
        arguments: &mut [Argument<'_>],
        ended_at: fn(&R) -> Option<u64>,
        mut at_device: impl FnMut(AtDevice<'_>, &mut [Argument<'_>], &mut R, &mut u64) -> Result<()>,
    ) -> Result<Option<Items>> {
        let runner = self.runner;
        if self.progress.is_none() {
            if mem::replace(&mut self.is_over, true) {
                return Ok(None);
            }
            let items = Items::new(runner, runner.prepared(self.entry), arguments)?;
            let has_rows = items.prepared.description.is_by_row() && items.extent.0[1] > 0;
            match runner.side() {
                _ if items.part.is_empty() && !has_rows => return Ok(None),
                Side::Device(on) => {
                    return at_device(
                        AtDevice {
                            runner,
                            on,
                            items: &items,
                        },
                        arguments,
                        &mut self.result,
                        &mut 0,
                    )
                    .map(|()| None);
                }
                Side::Faster(auto) if !items.part.is_empty() => {
                    self.progress = Some(Progress::new(auto, runner, items, arguments).into())
                }
                _ => return Ok(Some(items)),
            }
        }
        let Some(progress) = &mut self.progress else {
            return Ok(None);
        };
        loop {
            progress.end_step(ended_at(&self.result));
            let Progress {
                items,
                steps,
                running,
            } = &mut **progress;
            let start = items.part.start;
            if items.part.is_empty() {
                return Ok(None);
            }
            // A sample would otherwise translate the kernel, on its own time.
            let is_small = || items.prepared.lowered(Stage::Items).is_ok() & items.is_little_work();
            match steps.next(items.part.end - start, is_small) {
                Step::Host { len, is_sample } => {
                    *running = Some((len, is_sample));
                    return Ok(Some(Items {
                        is_sample,
                        ..items.narrowed(start..start + len)
                    }));
                }
                Step::Device {
                    len,
                    is_sample,
                    runner,
                } => {
                    let part = Items {
                        prepared: runner.prepared(self.entry),
                        is_sample,
                        ..items.narrowed(start..start + len)
                    };
                    let mut finished = 0;
                    let outcome = runner.device().map(|on| {
                        at_device(
                            AtDevice {
                                runner: &runner,
                                on,
                                items: &part,
                            },
                            arguments,
                            &mut self.result,
                            &mut finished,
                        )
                    });
                    match outcome {
                        Some(Err(error)) => items.reported(steps.failed(error))?,
                        Some(Ok(())) => *running = Some((len, is_sample)),
                        None => {}
                    }
                    items.part.start += if running.is_none() { finished } else { 0 };
                }
            }
        }
    }
}

impl<'a> Progress<'a> {
    fn new(auto: &'a Auto, runner: &'a Runner, items: Items, arguments: &[Argument<'_>]) -> Self {
        let (Entry { id, name, .. }, description) =
            (items.prepared.entry, &items.prepared.description);
        let moved =
            description
                .parameters
                .iter()
                .zip(arguments)
                .filter_map(|(parameter, argument)| {
                    let trips = match parameter.role {
                        super::Role::Kept | super::Role::Indices => 0,
                        role => 1 + u64::from(role.is_written() && !role.is_result()),
                    };
                    argument.data().map(|(data, lanes)| {
                        let bytes =
                            (data.element_count() / lanes) as u64 * parameter.ty.size() as u64;
                        (
                            parameter.role.has_items() || parameter.role.is_result(),
                            trips * bytes,
                        )
                    })
                });
        let cut = match description.form {
            Form::Kernel => Cut::Anywhere,
            Form::Search => Cut::EndsEarly,
            _ => Cut::Nowhere,
        };
        let job = Job {
            id,
            name,
            items: items.part.end - items.part.start,
            bytes: moved.clone().map(|own| own.1).sum(),
            shared_bytes: moved.filter(|own| !own.0).map(|own| own.1).sum(),
            cut,
        };
        Self {
            steps: auto.steps(job, items.units(), runner.cache()),
            items,
            running: None,
        }
    }

    fn end_step(&mut self, ended_at: Option<u64>) {
        let (Some((mut len, is_sample)), left) = (self.running.take(), &mut self.items.part) else {
            return;
        };
        match ended_at {
            Some(index) => (len, left.start) = (index.saturating_sub(left.start) + 1, left.end),
            None if is_sample => {}
            None => left.start += len,
        }
        self.steps.done(len, left.is_empty());
    }
}

impl<R> fmt::Debug for Call<'_, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Call").field(&self.entry.name).finish()
    }
}
