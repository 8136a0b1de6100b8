//! Building and launching kernels on a device.

use std::mem;

use dyncl::{
    ArgList, Buffer, BuildFlag, DeviceKind, Feature, FpConfig, Kernel, NdRange, Pod, Program,
    ProgramCache, Queue, Version, bytemuck,
};

use super::arguments::{self, Argument, Extent, push_len};
use super::entry::{BLOCK, CUT_LOOP, LANES, Printed, is_two_dimensional, partial_count, print};
use super::program::{SITE_BITS, Target};
use super::tree::{Module, Role};
use crate::error::{Error, Result, error};

/// The work-items of a group, where the kernel allows. A driver would choose 1 for a prime count.
const GROUP: usize = 256;
const GPU_GROUP_COLUMNS: usize = 32;
const MAX_RANK: u32 = u32::MAX >> SITE_BITS;

/// One module's kernels on one queue.
pub(crate) struct Device {
    module: &'static Module,
    queue: Queue,
    target: Target,
    pub cache: Option<ProgramCache>,
    built: Vec<Option<Built>>,
    faults: Faults,
    /// The results of a reduction's last two passes. They are kept, as allocating is slow.
    partials: [Option<Buffer<u8>>; 2],
}

struct Built {
    printed: Printed,
    /// `run`, and a reduction's `merge`.
    kernels: Vec<Kernel>,
    /// The most work-items in a group, and in each of its first two axes.
    group: [usize; 3],
}

/// The word that failed checks are stored in, with `atomic_max`. Its upper half is the launch's rank,
/// which falls, so that the first launch to fail is the one that shows.
#[derive(Default)]
struct Faults {
    /// It holds 0 unless a launch is unread.
    word: Option<Buffer<u32>>,
    /// The entry of each launch that has not been read.
    unread: Vec<usize>,
}

impl Faults {
    fn push<'a>(&'a mut self, queue: &Queue, entry: usize, list: &mut ArgList<'a>) -> Result<()> {
        let word = match &mut self.word {
            Some(word) => word,
            none => none.insert(queue.zeros(1)?),
        };
        let rank = MAX_RANK.saturating_sub(self.unread.len() as u32);
        self.unread.push(entry);
        list.push(word).push(rank << SITE_BITS);
        Ok(())
    }
}

/// Whether a workaround of dyncl's table is on. A name that the table lacks is an error, never "off".
fn needs(device: &dyncl::Device, workaround: &str) -> Result<bool> {
    let entry = device.workarounds().find(|entry| entry.name == workaround);
    entry.map(|entry| entry.on).ok_or_else(|| {
        error!(
            Unsupported,
            "this dyncl lacks the workaround `{workaround}`"
        )
    })
}

impl Device {
    pub fn new(module: &'static Module, queue: &Queue) -> Result<Self> {
        let device = queue.device();
        let target = Target {
            is_cpu: device.kind()?.contains(DeviceKind::CPU)
                && !needs(device, "gpu-style-kernels")?,
            is_opencl_1_1: device.version() < Version::V1_2,
            hides_zeros: needs(device, "hide-zeros")?,
            detects_cut_loops: needs(device, "detect-cut-loops")?,
            limits_nesting: needs(device, "shallow-branches")?,
        };
        Ok(Self {
            module,
            queue: queue.clone(),
            target,
            cache: None,
            built: module.entries.iter().map(|_| None).collect(),
            faults: Faults::default(),
            partials: [None, None],
        })
    }

    pub fn queue(&self) -> &Queue {
        &self.queue
    }

    pub fn target(&self) -> Target {
        self.target
    }

    pub fn build(&mut self, entry: usize) -> Result<()> {
        if let Some(None) = self.built.get(entry) {
            self.built[entry] = Some(self.compile(entry)?);
        }
        Ok(())
    }

    #[cold]
    fn compile(&self, entry: usize) -> Result<Built> {
        let printed = print(self.module, self.module.entry(entry)?, self.target)?;
        let device = self.queue.device();
        if printed.uses_f64 {
            device.require(Feature::Fp64)?;
        }
        // Each is counted with the padding that may precede it, and six more are the launch's own.
        let sizes = printed.parameters.iter().map(|own| match own.role {
            Role::Value => own.ty.size().next_multiple_of(8),
            _ => 16,
        });
        let (needed, most) = (sizes.sum::<usize>() + 6 * 8, device.max_parameter_size()?);
        if needed > most {
            return Err(error!(
                Unsupported,
                "its arguments take {needed} bytes, and the device's limit is {most}; pass large values as slices"
            ));
        }

        let language = if self.target.is_opencl_1_1 {
            Version::V1_1
        } else {
            Version::V1_2
        };
        let mut builder = Program::builder(self.queue.context())
            .source(&printed.source)
            // `print` lays out each type as Rust does, and `arguments` checks what is passed.
            .check_types(false)
            .language(language);
        let mut devices = self.queue.context().devices().iter();
        let rounds = |config: FpConfig| config.contains(FpConfig::CORRECTLY_ROUNDED_DIVIDE_SQRT);
        if language >= Version::V1_2
            && devices.all(|device| device.single_fp_config().is_ok_and(rounds))
        {
            builder = builder.flag(BuildFlag::CorrectlyRoundedDivideSqrt);
        }
        if needs(device, "no-optimization")? {
            builder = builder.flag(BuildFlag::NoOptimization);
        }
        if let Some(cache) = &self.cache {
            builder = builder.cache(cache);
        }
        let program = builder.build()?;

        let (mut kernels, mut most) = (Vec::new(), GROUP);
        for name in ["run"]
            .into_iter()
            .chain(printed.reduction.map(|_| "merge"))
        {
            let kernel = program.kernel(name)?;
            most = most.min(kernel.work_group_info(device)?.max_size()?);
            kernels.push(kernel);
        }
        let axes = device.max_work_item_sizes()?;
        let along = |axis: usize| axes.get(axis).map_or(1, |&limit| limit.min(most));
        Ok(Built {
            printed,
            kernels,
            group: [most, along(0), along(1)].map(|size| size.max(1)),
        })
    }

    /// Enqueues a kernel, and does not wait.
    pub fn launch(&mut self, entry: usize, arguments: &mut [Argument<'_>]) -> Result<()> {
        self.build(entry)?;
        let Some(Some(
            built @ Built {
                printed: Printed {
                    reduction: None, ..
                },
                ..
            },
        )) = self.built.get_mut(entry)
        else {
            return Err(error!(InvalidInput, "it is no kernel"));
        };
        let (queue, parameters) = (&self.queue, &built.printed.parameters);
        let extent = arguments::check(parameters, arguments, Some(queue.context()))?;
        if extent.count() == 0 {
            return Ok(());
        }
        let stand_ins = arguments::stand_ins(parameters, arguments, queue)?;
        let mut list = arguments::list(parameters, arguments, &stand_ins)?;
        let (Extent { rows, columns }, is_flat) = (extent, !is_two_dimensional(parameters));
        if is_flat {
            push_len(&mut list, columns);
        } else {
            list.push(rows as u32).push(columns as u32);
        }
        if built.printed.can_fail {
            self.faults.push(queue, entry, &mut list)?;
        }
        let [most, wide, high] = built.group;
        let width = match (is_flat, self.target.is_cpu) {
            (true, _) => wide,
            (false, true) => wide.min(columns.next_power_of_two()),
            (false, false) => wide.min(columns.next_power_of_two()).min(GPU_GROUP_COLUMNS),
        };
        let group = [width, if is_flat { 1 } else { high.min(most / width) }];
        let range = NdRange::new([columns, rows]).local(group).round_up();
        // SAFETY: the kernel is what `print` made, and `check` accepted the arguments for its parameters.
        // Work-items past the extent do nothing. The rules at the top of `trusted` do the rest.
        unsafe { queue.launch(&mut built.kernels[0], range, &mut list)? };
        Ok(())
    }

    /// Makes passes of a reduction until their results are few, and reads those.
    pub fn reduce<A: Pod>(
        &mut self,
        entry: usize,
        arguments: &mut [Argument<'_>],
    ) -> Result<(Extent, Vec<A>)> {
        self.build(entry)?;
        let Some(Some(Built {
            printed,
            kernels,
            group,
        })) = self.built.get_mut(entry)
        else {
            return Err(error!(InvalidInput, "it is no reduction"));
        };
        let Some(reduction) = printed
            .reduction
            .filter(|own| own.result_bytes == size_of::<A>())
        else {
            return Err(error!(InvalidInput, "it is no reduction to this type"));
        };
        let (queue, parameters) = (&self.queue, &printed.parameters);
        let extent = arguments::check(parameters, arguments, Some(queue.context()))?;
        if extent.count() == 0 {
            return Ok((extent, Vec::new()));
        }
        let stand_ins = arguments::stand_ins(parameters, arguments, queue)?;
        let group = if reduction.lanes_per_work_item == 1 {
            group[1]
        } else {
            1
        };
        let [mut results, mut earlier] = self.partials.each_mut();
        let (mut count, mut is_first) = (extent.count(), true);
        loop {
            let partials = partial_count(count);
            let bytes = partials.saturating_mul(size_of::<A>());
            results.take_if(|small| small.len() < bytes);
            let written = match results {
                Some(buffer) => buffer,
                None => results.insert(queue.zeros(bytes)?),
            };
            let mut list = match is_first {
                true => arguments::list(parameters, arguments, &stand_ins)?,
                false => ArgList::new(),
            };
            if !is_first {
                list.push(earlier.as_ref());
            }
            push_len(&mut list, count);
            list.push(&mut *written);
            if printed.can_fail {
                self.faults.push(queue, entry, &mut list)?;
            }
            let range = NdRange::new([partials / reduction.lanes_per_work_item]).local([group]);
            let kernel = &mut kernels[usize::from(!is_first)];
            // SAFETY: as in `launch`. A pass reads `count` values, which the arguments or the earlier
            // results hold, and each of its lanes writes one result, for which there is room.
            unsafe { queue.launch(kernel, range.round_up(), &mut list)? };
            drop(list);
            if partials <= BLOCK {
                let mut values = vec![A::zeroed(); partials];
                queue.read(
                    written.slice(..bytes)?,
                    bytemuck::cast_slice_mut(&mut values),
                )?;
                return Ok((extent, values));
            }
            (count, is_first) = (partials, false);
            mem::swap(&mut results, &mut earlier);
        }
    }

    /// Whether ranks are about to run out. A reduction takes one for each pass.
    pub fn is_batch_full(&self) -> bool {
        self.faults.unread.len() + LANES >= MAX_RANK as usize
    }

    /// Waits for the launches that have checks, if there are any, and reports the first that failed.
    pub fn read_faults(&mut self) -> Result<()> {
        let Faults { word, unread } = &mut self.faults;
        let Some(buffer) = word.as_ref().filter(|_| !unread.is_empty()) else {
            return Ok(());
        };
        let mut found = [0];
        let read = self.queue.read(buffer, &mut found);
        if read.is_ok() && found == [0] {
            unread.clear();
            return Ok(());
        }
        let Faults { unread, .. } = mem::take(&mut self.faults);
        read?;
        let explained = self.explain(found[0], &unread);
        Err(explained
            .unwrap_or_else(|| error!(Device, "the device reported a check that no kernel has")))
    }

    fn explain(&self, word: u32, launches: &[usize]) -> Option<Error> {
        let entry = *launches.get((MAX_RANK - (word >> SITE_BITS)) as usize)?;
        let error = match word & CUT_LOOP {
            CUT_LOOP => error!(
                Unsupported,
                "this device ends an item's loops after 65,535 turns, so the outputs are wrong"
            ),
            number => {
                let sites = &self.built.get(entry)?.as_ref()?.printed.sites;
                let site = sites.get((number as usize).checked_sub(1)?)?;
                Error::failed_check(site.message, self.module.file, site.line)
            }
        };
        Some(error.in_kernel(self.module.entries.get(entry)?.name))
    }
}
