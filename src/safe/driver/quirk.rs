//! Faults of drivers that no query shows, and whose workarounds cost too much for every driver.
//!
//! A workaround that costs next to nothing has no flag: `command/lower/` makes the plainer call on
//! every driver. An unknown or newer release of a driver keeps that driver's flags.

use crate::raw;
use crate::safe::error::{Result, error};

/// The most that survives where a driver keeps a `size_t` in an `int`.
pub(crate) const INT_MAX: usize = i32::MAX as usize;

/// A way round a driver's fault, from [`Device::workarounds`](crate::Device::workarounds).
///
/// `DYNCL_WORKAROUNDS=NAME,-NAME` forces one on and another off, for every device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Workaround {
    /// Its name in `DYNCL_WORKAROUNDS`.
    pub name: &'static str,
    /// What a driver that needs it gets wrong.
    pub fault: &'static str,
    /// Whether the device uses it.
    pub on: bool,
}

/// An implementation of OpenCL, as far as its faults go.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Driver {
    Amd,
    /// Apple's, for an Intel Mac's processor or GPU.
    Apple,
    AppleSilicon,
    Clvk,
    IntelCpu,
    Nvidia,
    Oclgrind,
    /// PoCL up to release 6.
    OldPocl,
    OpenClOn12,
    Pocl,
    /// PoCL's client for devices on other machines.
    RemotePocl,
    Rusticl,
    Other,
}

impl Driver {
    /// Tells a driver by its platform's name, and what its device says of vendor, version and release.
    pub(crate) fn identify(platform: &str, vendor: &str, version: &str, release: &str) -> Self {
        let release = release.split('.').next().and_then(|n| n.parse().ok());
        match platform {
            "AMD Accelerated Parallel Processing" => Self::Amd,
            "Apple" if vendor == "Apple" => Self::AppleSilicon,
            "Apple" => Self::Apple,
            "clvk" => Self::Clvk,
            "Intel(R) OpenCL" => Self::IntelCpu,
            "NVIDIA CUDA" => Self::Nvidia,
            "Oclgrind" => Self::Oclgrind,
            "Portable Computing Language" if version.contains("pocl-remote") => Self::RemotePocl,
            "Portable Computing Language" if matches!(release, Some(..7_u32)) => Self::OldPocl,
            "Portable Computing Language" => Self::Pocl,
            "OpenCLOn12" => Self::OpenClOn12,
            "rusticl" => Self::Rusticl,
            _ => Self::Other,
        }
    }
}

/// One entry is a flag: its name in the code, that of its workaround, the drivers, and the fault.
macro_rules! quirks {
    ($($quirk:ident, $name:literal, $($all_but:ident)? ($drivers:pat), $fault:literal;)+) => {
        #[derive(Clone, Copy)]
        pub(crate) enum Quirk {
            $(#[doc = $fault] $quirk),+
        }

        const WORKAROUNDS: &[(&str, &str)] = &[$(($name, $fault)),+];

        impl Quirks {
            pub(crate) fn of(driver: Driver) -> Self {
                use Driver::*;
                Self(0 $(| u32::from(quirks!(@$($all_but)? matches!(driver, $drivers))) << Quirk::$quirk as u32)+)
            }
        }
    };
    (@all_but $listed:expr) => { !$listed };
    (@ $listed:expr) => { $listed };
}

quirks! {
    NotThreadSafe, "one-call-at-a-time", (Oclgrind),
        "Two threads in the driver at once corrupt its memory.";
    FlushBlocks, "late-flush", (Oclgrind),
        "A flush runs the commands, so it hangs on one that waits for an open user event.";
    CallbacksDeadlock, "poll-events", (Nvidia),
        "Event callbacks can deadlock the driver when threads share a context.";
    KeepsWaitLists, "short-event-chains", (Rusticl),
        "An event keeps those that it waited for, and freeing a long chain overflows the stack.";
    // Seen on llvmpipe in release 26. radeonsi's source has the same flaw.
    SharesKernelState, "one-launch-at-a-time", (Rusticl),
        "Two queues that run one kernel at once free each other's buffers.";
    FreesBusySubDevices, "keep-sub-devices", (OldPocl | Pocl | RemotePocl),
        "A released sub-device is freed while the driver's threads read it.";
    CrashesOnImagesOfSubDevices, "no-images-on-sub-devices", (OldPocl | Pocl | RemotePocl),
        "A command on an image crashes if the queue's device is a sub-device.";
    // PoCL 7 gets them right, and a command on their parent costs it the square of their number.
    MisplacesSubBuffers, "whole-buffers", all_but (Pocl),
        "A transfer, fill, copy or map that names a sub-buffer may touch other bytes.";
    FreesBusySubBuffers, "keep-busy-sub-buffers", (Pocl | RemotePocl),
        "A sub-buffer is freed while a command on its parent uses it.";
    NestsSubBuffers, "free-sub-buffers-newest-first", (Nvidia),
        "Freeing a sub-buffer that a newer one overlaps can crash.";
    CorruptsSubBufferList, "wait-before-sub-buffers", (Nvidia),
        "Making a sub-buffer while a command on its parent is queued can corrupt the driver's memory.";
    CrashesMigrating, "no-migration", (Nvidia | RemotePocl),
        "A migration can crash the driver, or free the memory under a map.";
    MisplacesSubBufferArguments, "no-sub-buffer-arguments", (RemotePocl),
        "A kernel that is given a sub-buffer gets the start of the parent.";
    IgnoresHostPitches, "packed-host-rows", (RemotePocl),
        "A rectangle or a mapped region is taken to have no gaps on the host.";
    IgnoresSpecialization, "no-specialization", (RemotePocl),
        "Specialization constants keep their defaults.";
    MisplacesImagesOverSubBuffers, "no-images-over-sub-buffers", (Rusticl | OldPocl | Pocl | RemotePocl),
        "An image over a sub-buffer is refused, or shows the start of the parent.";
    ScalesImageCopyOffsets, "image-copy-via-scratch", (Rusticl),
        "A copy from an image multiplies the buffer's offset by the size of a pixel.";
    RefusesLineLayers, "copy-layers-singly", (Nvidia),
        "Only the first layer of a 1D image array copies to or from a buffer.";
    MixesUpMaps, "one-map-at-a-time", (IntelCpu),
        "Pending unmaps refuse each other, and maps on two devices break the order of queues.";
    RefusesEarlyUnmaps, "wait-before-unmap", (Rusticl),
        "Release 22 refuses to unmap what a queued command has yet to map.";
    StallsOutOfOrder, "in-order-queues", (IntelCpu),
        "An out-of-order queue can deadlock inside the driver when threads wait on it.";
    CutsOffsets, "31-bit-offsets", (Nvidia),
        "A launch's offset and a rectangle's numbers are cut to 32 bits.";
    CutsSizes, "31-bit-sizes", (Nvidia),
        "On a long axis, the global size, the numbers of work-groups and later IDs are cut to 32 bits.";
    CountsItemsInInt, "31-bit-ranges", (IntelCpu),
        "A launch of over 2^31 work-items leaves some out, or runs them twice.";
    CutsRanges, "32-bit-ranges", (Amd | Clvk | OpenClOn12),
        "A launch's size and offset on each axis are cut to 32 bits.";
    DoublesLocalVariables, "halve-local-variables", (Rusticl),
        "A kernel's local variables are reported at twice their size, so that they seem not to fit.";
    FillsOnlyWithEvent, "fill-with-event", (Apple | AppleSilicon),
        "A fill that gives no event writes garbage.";
    ProfilesInTicks, "ticks-to-nanoseconds", (AppleSilicon),
        "Profiling counts the ticks of a 24 MHz clock, not nanoseconds.";
    // Only NVIDIA's has been measured. OpenCLOn12's is write-combined, and clvk's is not pinned.
    SlowPinnedMemory, "no-staging", all_but (Nvidia),
        "Copying a transfer through the driver's host memory may be slower than a plain one.";
}

/// A set of [`Quirk`]s.
#[derive(Clone, Copy, Default)]
pub(crate) struct Quirks(u32);

impl Quirks {
    #[inline]
    pub(crate) fn contains(self, quirk: Quirk) -> bool {
        self.0 & 1 << quirk as u32 != 0
    }

    pub(crate) fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub(crate) fn workarounds(self) -> impl ExactSizeIterator<Item = Workaround> {
        let entries = WORKAROUNDS.iter().enumerate();
        entries.map(move |(bit, &(name, fault))| Workaround {
            name,
            fault,
            on: self.0 & 1 << bit != 0,
        })
    }
}

/// What `DYNCL_WORKAROUNDS` forces.
#[derive(Clone, Copy, Default)]
pub(crate) struct Forced {
    on: u32,
    off: u32,
}

impl Forced {
    pub(crate) fn from_env() -> Result<Self> {
        let list = raw::env::var("DYNCL_WORKAROUNDS").unwrap_or_default();
        let mut forced = Self::default();
        for entry in list.to_string_lossy().split(',').map(str::trim) {
            let name = entry.strip_prefix('-').unwrap_or(entry);
            let is_named = |known: &str| known.eq_ignore_ascii_case(name);
            let bits = match WORKAROUNDS.iter().position(|(known, _)| is_named(known)) {
                Some(bit) => 1 << bit,
                None if is_named("all") => u32::MAX,
                None if entry.is_empty() => continue,
                None => return Err(unknown(entry)),
            };
            match entry.starts_with('-') {
                true => (forced.on, forced.off) = (forced.on & !bits, forced.off | bits),
                false => forced.on |= bits,
            }
        }
        Ok(forced)
    }

    pub(crate) fn apply(self, quirks: Quirks) -> Quirks {
        Quirks(quirks.0 & !self.off | self.on)
    }
}

fn unknown(entry: &str) -> crate::Error {
    let mut names = String::from("all");
    for (name, _) in WORKAROUNDS {
        names = names + ", " + name;
    }
    error!(
        InvalidInput,
        "DYNCL_WORKAROUNDS: {entry:?} is no workaround; a name forces one on, and `-` before it \
         forces it off. The names are {names}"
    )
}
