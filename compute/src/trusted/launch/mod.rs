//! Building a checked kernel for a device, and launching it.

mod arguments;
mod faults;
mod memory;

use std::sync::{Mutex, PoisonError};

use dyncl::raw::{CL_INVALID_WORK_GROUP_SIZE, CL_OUT_OF_RESOURCES};
use dyncl::{
    BuildFlag, DeviceKind, Feature, FpConfig, NdRange, Program, ProgramCache, Queue, Version,
};

pub(crate) use self::arguments::{Argument, Extent, Layout};
pub(crate) use self::faults::Faults;
pub(crate) use self::memory::require_apart;
pub use self::memory::{Memory, MemoryMut};
use super::check::Checked;
use super::ir::{Access, Parameter};
use super::print::{Target, print};
use super::scalar::Scalar;
use crate::error::{Result, error};

/// The work-items of a group, where the kernel allows. A driver would choose 1 for a prime count.
const GROUP: usize = 256;
const GPU_GROUP_COLUMNS: usize = 32;
/// A work-item takes several items only while so many work-items are left, which fill any GPU.
const ENOUGH_WORK_ITEMS: usize = 1 << 19;
const MAX_STEPS: usize = 64;

/// Whether a workaround of dyncl's table is on. A name that the table lacks is an error, never "off".
pub(crate) fn needs(device: &dyncl::Device, workaround: &str) -> Result<bool> {
    let entry = device.workarounds().find(|entry| entry.name == workaround);
    let lack = || {
        error!(
            Unsupported,
            "this dyncl lacks the workaround `{workaround}`"
        )
    };
    entry.map(|entry| entry.on).ok_or_else(lack)
}

impl Target {
    pub fn of(device: &dyncl::Device) -> Result<Self> {
        // A simulator is of all kinds, and checks the form for a GPU.
        let is_cpu = device.kind()? & (DeviceKind::CPU | DeviceKind::GPU) == DeviceKind::CPU;
        Ok(Self {
            is_cpu: is_cpu && !needs(device, "gpu-style-kernels")?,
            loops_over_lanes: is_cpu && needs(device, "lanes-in-loops")?,
            uses_vectors: needs(device, "vector-elements")?,
            is_opencl_1_1: device.version() < Version::V1_2,
            hides_narrow_integers: needs(device, "hide-narrow-integers")?,
            hides_sign_extensions: needs(device, "hide-sign-extensions")?,
            avoids_vectorizer: needs(device, "no-vectorizer")?,
            calls_items: needs(device, "items-in-a-function")?,
            hides_zeros: needs(device, "hide-zeros")?,
            detects_cut_loops: needs(device, "detect-cut-loops")?,
            limits_nesting: needs(device, "shallow-branches")?,
        })
    }
}

/// A kernel on one queue. Any number of threads may launch it.
pub(crate) struct Built {
    queue: Queue,
    /// It is locked only to enqueue a launch.
    kernel: Mutex<dyncl::Kernel>,
    /// It takes that one's place in a launch that follows no unread one.
    first: Option<Mutex<dyncl::Kernel>>,
    parameters: Vec<Parameter>,
    axes: usize,
    can_fail: bool,
    has_steps: bool,
    loops_over_lanes: bool,
    /// Whether a work-item without an item costs about as much as one with.
    is_interpreted: bool,
    /// The size that its groups must have, along OpenCL's axes.
    lanes: Option<[usize; 3]>,
    /// The kernel's limit on them. NVIDIA and rusticl 22 run more, so it only explains a refused launch.
    most_lanes: usize,
    /// The most work-items in a group, and along each of OpenCL's axes.
    group: (usize, [usize; 3]),
}

impl Built {
    pub fn new(checked: &Checked, queue: &Queue, cache: Option<&ProgramCache>) -> Result<Self> {
        let (device, form) = (queue.device(), checked.kernel());
        let target = Target::of(device)?;
        require_features(checked, device)?;
        require_room_for_arguments(&form.parameters, device)?;
        let (printed, limits) = (print(checked, target)?, device.max_work_item_sizes()?);
        let lanes = form
            .required_group()
            .map(|[rows, columns]| [columns, rows, 1]);
        let lane_count = lanes.map_or(0, |own| own[0] * own[1]);
        require_room(
            "lanes in a group",
            lane_count,
            device.max_work_group_size()?,
        )?;
        for (&side, &most) in lanes.iter().flatten().zip(&limits) {
            require_room("lanes along one side of a group", side, most)?;
        }
        let local_bytes = usize::try_from(device.local_mem_size()?).unwrap_or(usize::MAX);
        require_room(
            "bytes that a group shares",
            printed.local_bytes,
            local_bytes,
        )?;

        let language = if target.is_opencl_1_1 {
            Version::V1_1
        } else {
            Version::V1_2
        };
        let mut builder = Program::builder(queue.context())
            .source(&printed.source)
            .language(language);
        let mut devices = queue.context().devices().iter();
        let rounds = |config: FpConfig| config.contains(FpConfig::CORRECTLY_ROUNDED_DIVIDE_SQRT);
        if !target.is_opencl_1_1 && devices.all(|own| own.single_fp_config().is_ok_and(rounds)) {
            builder = builder.flag(BuildFlag::CorrectlyRoundedDivideSqrt);
        }
        let is_interpreted = needs(device, "no-optimization")?;
        if is_interpreted {
            builder = builder.flag(BuildFlag::NoOptimization);
        }
        if let Some(cache) = cache {
            builder = builder.cache(cache);
        }
        let program = builder.build()?;
        let (kernel, first) = (
            program.kernel("run")?,
            printed
                .has_first
                .then(|| program.kernel("run_first"))
                .transpose()?,
        );

        let limit = |kernel: &dyncl::Kernel| kernel.work_group_info(device)?.max_size();
        let most_lanes = limit(&kernel)?.min(first.as_ref().map_or(Ok(usize::MAX), limit)?);
        let most = most_lanes.clamp(1, GROUP);
        let mut along = [0, 1, 2].map(|axis| limits.get(axis).map_or(1, |&own| own.clamp(1, most)));
        if form.axes > 1 && !target.is_cpu {
            along[0] = along[0].min(GPU_GROUP_COLUMNS);
        }
        Ok(Self {
            queue: queue.clone(),
            kernel: Mutex::new(kernel),
            first: first.map(Mutex::new),
            parameters: form.parameters.clone(),
            axes: form.axes,
            can_fail: printed.can_fail,
            has_steps: printed.has_steps,
            loops_over_lanes: target.loops_over_lanes && form.group.is_some(),
            is_interpreted,
            lanes,
            most_lanes,
            group: (most, along),
        })
    }

    /// Enqueues the kernel, and does not wait. Returns its number among `faults`, if it can fail.
    pub fn launch(
        &self,
        extent: Extent,
        arguments: &mut [Argument<'_>],
        faults: &mut Faults,
    ) -> Result<Option<usize>> {
        arguments::check(&self.parameters, arguments, self.axes, extent)?;
        if extent.count() == 0 {
            return Ok(None);
        }
        let mut stand_ins =
            arguments::stand_ins(&self.parameters, arguments, extent.count(), &self.queue)?;
        let mut list = arguments::list(&self.parameters, arguments, &mut stand_ins);
        extent.push(&mut list, self.axes);

        let ((mut room, along), Extent([layers, rows, columns])) = (self.group, extent);
        let mut sides = [columns, rows, layers];
        let mut lanes = self.lanes;
        if let Some(own) = lanes.as_mut().filter(|_| self.loops_over_lanes) {
            (sides, *own) = (
                [0, 1, 2].map(|axis| sides[axis].div_ceil(own[axis])),
                [1; 3],
            );
        }
        if self.has_steps {
            let first = &mut sides[self.axes - 1];
            let steps = (extent.count() / ENOUGH_WORK_ITEMS)
                .clamp(1, MAX_STEPS)
                .min(*first);
            *first = first.div_ceil(steps);
            list.push(steps as u32);
        }
        // One size serves all lengths, as some drivers compile a kernel anew for each.
        let mut group = [along[0], 1, 1];
        if self.axes > 1 || self.is_interpreted {
            for axis in 0..3 {
                group[axis] = along[axis].min(room).min(sides[axis].next_power_of_two());
                room /= group[axis];
            }
        }
        let range = NdRange::new(sides).local(lanes.unwrap_or(group)).round_up();
        let number = faults.pass(&self.queue, self.can_fail, &mut list)?;
        let first = self
            .first
            .as_ref()
            .filter(|_| matches!(number, None | Some(0)));
        let mut kernel = first
            .unwrap_or(&self.kernel)
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        // SAFETY: the kernel is what `print` made, and `check` accepted the arguments for its parameters.
        // Work-items past the extent do nothing. The rules at the top of `trusted` do the rest.
        let launched = unsafe { self.queue.launch(&mut kernel, range, &mut list) };
        if let (Err(error), Some([columns, rows, _])) = (&launched, self.lanes)
            && matches!(
                error.code(),
                Some(CL_INVALID_WORK_GROUP_SIZE | CL_OUT_OF_RESOURCES)
            )
        {
            require_room(
                "lanes in a group of this kernel",
                rows * columns,
                self.most_lanes,
            )?;
        }
        launched?;
        drop(list);
        faults.count(number);
        Ok(number)
    }
}

fn require_room(what: &str, needed: usize, most: usize) -> Result<()> {
    match needed <= most {
        true => Ok(()),
        false => Err(error!(
            Unsupported,
            "it needs {needed} {what}, and the device's limit is {most}"
        )),
    }
}

fn require_features(checked: &Checked, device: &dyncl::Device) -> Result<()> {
    if checked.scalars.contains(&Scalar::F64) {
        device.require(Feature::Fp64)?;
    }
    if let Some(name) = checked
        .extensions
        .iter()
        .find(|name| !device.extensions().contains(name))
    {
        return Err(error!(
            Unsupported,
            "its atomics of 64 bits need `{name}`, which {device} lacks"
        ));
    }
    require_numbers(device, checked.scalars.contains(&Scalar::F32))
}

/// Refuses a device whose numbers are not Rust's, which the embedded profile allows.
pub(super) fn require_numbers(device: &dyncl::Device, has_floats: bool) -> Result<()> {
    let lack = |what| {
        Err(error!(
            Unsupported,
            "{device} is of the embedded profile, and lacks {what}"
        ))
    };
    if device.profile()? != "EMBEDDED_PROFILE" {
        Ok(())
    } else if !device.extensions().contains("cles_khr_int64") {
        lack("64-bit integers")
    } else if has_floats
        && !(device.single_fp_config()?).contains(FpConfig::ROUND_TO_NEAREST | FpConfig::INF_NAN)
    {
        lack("floats that round to nearest and can be infinite")
    } else {
        Ok(())
    }
}

fn require_room_for_arguments(parameters: &[Parameter], device: &dyncl::Device) -> Result<()> {
    // Each is counted with the padding that may precede it.
    let sizes = parameters.iter().map(|own| match own {
        Parameter::Number(_) | Parameter::Memory(Access::Each | Access::Own, _) => 8,
        Parameter::Memory(Access::Grid(3) | Access::EachRow | Access::OwnRow, _) => 24,
        Parameter::Memory(..) => 16,
    });
    require_room(
        "bytes of arguments",
        sizes.sum::<usize>() + 32,
        device.max_parameter_size()?,
    )
}
