//! The order in which devices are preferred. It works on plain data, without a driver.

use std::cmp::Reverse;

use crate::safe::text::mentions;
use crate::{Device, DeviceKind};

/// What a device's rank depends on. What a driver does not answer counts as empty, false or 0.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct RankCriteria {
    pub(crate) platform: String,
    pub(crate) name: String,
    pub(crate) kind: DeviceKind,
    /// Whether the device uses the host's memory.
    pub(crate) integrated: bool,
    pub(crate) compute_units: u32,
    pub(crate) memory: u64,
}

/// From the most preferred to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Class {
    Gpu,
    Accelerator,
    Cpu,
    Other,
    Simulator,
}

/// A key to sort by: the best device has the least.
///
/// A layer, and behind that Clover, rank behind every other device of their class, since they may show
/// the same hardware with more memory, or as discrete. Memory comes before compute units, which each vendor counts in its
/// own way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Rank {
    class: Class,
    clover: bool,
    layered: bool,
    integrated_gpu: bool,
    memory: Reverse<u64>,
    compute_units: Reverse<u32>,
}

impl Rank {
    /// Whether a device is as good as the `best` one, give or take an eighth of its memory and compute
    /// units. Cards of one model differ a little, as where one has ECC on or drives a display.
    pub(super) fn is_level_with(&self, best: &Self) -> bool {
        let tier = |rank: &Self| (rank.class, rank.clover, rank.layered, rank.integrated_gpu);
        let reaches = |own: u64, best: u64| own >= best - best / 8;
        tier(self) == tier(best)
            && reaches(self.memory.0, best.memory.0)
            && reaches(self.compute_units.0.into(), best.compute_units.0.into())
    }
}

impl RankCriteria {
    pub(crate) fn of(device: &Device) -> Self {
        Self {
            platform: device.platform().gate().name.clone(),
            name: device.name().unwrap_or_default(),
            kind: device.kind().unwrap_or_default(),
            integrated: device.host_unified_memory().unwrap_or(false)
                || device.integrated_memory_nv().unwrap_or(false),
            compute_units: device.max_compute_units().unwrap_or(0),
            memory: device.global_mem_size().unwrap_or(0),
        }
    }

    pub(crate) fn rank(&self) -> Rank {
        let class = self.class();
        Rank {
            class,
            clover: self.platform == "Clover",
            layered: self.is_layered(),
            integrated_gpu: class == Class::Gpu && (self.integrated || self.is_amd_apu()),
            memory: Reverse(self.memory),
            compute_units: Reverse(self.compute_units),
        }
    }

    /// Whether the driver translates OpenCL to Direct3D or Vulkan.
    fn is_layered(&self) -> bool {
        match self.platform.as_str() {
            "OpenCLOn12" | "clvk" => true,
            "rusticl" => self.name.starts_with("zink"),
            _ => false,
        }
    }

    /// ROCm 5.7 reports no unified memory for an APU, but names each device by its processor.
    fn is_amd_apu(&self) -> bool {
        const APUS: &str = "gfx700 gfx703 gfx705 gfx801 gfx810 gfx902 gfx909 gfx90c gfx1013 gfx1033 \
            gfx1035 gfx1036 gfx1103 gfx1150 gfx1151 gfx1152 gfx1153";
        let processor = self.name.split(':').next();
        APUS.split(' ').any(|apu| Some(apu) == processor)
    }

    pub(crate) fn is_simulator(&self) -> bool {
        self.class() == Class::Simulator
    }

    fn class(&self) -> Class {
        let name = self.name.to_ascii_lowercase();
        let is = |kind| self.kind.contains(kind);
        // No hardware is both a CPU and a GPU.
        if is(DeviceKind::CPU | DeviceKind::GPU)
            || mentions(&name, "simulat")
            || mentions(&name, "emulat")
        {
            Class::Simulator
        } else if is(DeviceKind::GPU) {
            Class::Gpu
        } else if is(DeviceKind::ACCELERATOR) {
            Class::Accelerator
        } else if is(DeviceKind::CPU) {
            Class::Cpu
        } else {
            Class::Other
        }
    }
}
