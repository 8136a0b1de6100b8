//! Faults of drivers that no query shows, and whose workarounds cost too much for every driver.
//!
//! A workaround that costs next to nothing has no flag: `command/lower/` makes the plainer call on
//! every driver. An unknown or newer release of a driver keeps the flags that tighten a check. A flag
//! that loosens one is only for the releases that are known to need it.
//!
//! `dyncl-compute` reads its flags from this table too, by their names.

use super::identity::{Driver, MesaDevice, PoclDevice};
use crate::raw;
use crate::safe::error::{Result, error};

/// The most that survives where a driver keeps a `size_t` in an `int`.
pub(crate) const INT_MAX: usize = i32::MAX as usize;

/// A workaround for a driver bug, from [`Device::workarounds`](crate::Device::workarounds).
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

/// One entry is a flag: its name in the code, that of its workaround, the drivers, and the fault.
macro_rules! quirks {
    ($($(#[$attribute:meta])? $quirk:ident, $name:literal, $($all_but:ident)? ($drivers:pat), $fault:literal;)+) => {
        #[derive(Clone, Copy)]
        pub(crate) enum Quirk {
            $(#[doc = $fault] $(#[$attribute])? $quirk),+
        }

        const WORKAROUNDS: &[(&str, &str)] = &[$(($name, $fault)),+];

        impl Quirks {
            pub(crate) fn of(driver: Driver) -> Self {
                use {Driver::*, MesaDevice::*, PoclDevice::*};
                Self(0 $(| Bits::from(quirks!(@$($all_but)? matches!(driver, $drivers))) << Quirk::$quirk as u32)+)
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
    KeepsWaitLists, "short-event-chains", (Rusticl(..)),
        "An event keeps those that it waited for, and freeing a long chain overflows the stack.";
    // Seen on llvmpipe in release 26. radeonsi's source has the same flaw.
    SharesKernelState, "one-launch-at-a-time", (Rusticl(..)),
        "Two queues that run one kernel at once free each other's buffers.";
    FreesBusySubDevices, "keep-sub-devices", (Pocl(..)),
        "A released sub-device is freed while the driver's threads read it.";
    CrashesOnImagesOfSubDevices, "no-images-on-sub-devices", (Pocl(..)),
        "A command on an image crashes if the queue's device is a sub-device.";
    // Off for PoCL 7: it handles sub-buffers correctly, and there a command on a parent with n
    // sub-buffers takes O(n²) time.
    MisplacesSubBuffers, "whole-buffers", all_but (Pocl(7.., _)),
        "A transfer, fill, copy or map that names a sub-buffer may touch other bytes.";
    FreesBusySubBuffers, "keep-busy-sub-buffers", (Pocl(7.., _)),
        "A sub-buffer is freed while a command on its parent uses it.";
    NestsSubBuffers, "free-sub-buffers-newest-first", (Nvidia),
        "Freeing a sub-buffer that a newer one overlaps can crash.";
    CorruptsSubBufferList, "wait-before-sub-buffers", (Nvidia),
        "Making a sub-buffer while a command on its parent is queued can corrupt the driver's memory.";
    ReadsReleasedKernels, "keep-busy-kernels", (Nvidia),
        "A queued launch reads its kernel after that has been released.";
    CrashesMigrating, "no-migration", (Nvidia),
        "A migration can crash the driver, or free the memory under a map.";
    // Besides rusticl and PoCL, TensorFlow Lite has found it on Mali and PowerVR.
    MisplacesImagesOverSubBuffers, "no-images-over-sub-buffers", all_but (IntelCpu | Nvidia | Oclgrind),
        "An image over a sub-buffer may show other bytes, or crash the driver.";
    GarblesSingleHalves, "no-single-half-images", (Pocl(..7, _)),
        "Kernels read wrong numbers from an image of one `half` channel, and write nothing to it.";
    ScalesImageCopyOffsets, "image-copy-via-scratch", (Rusticl(..)),
        "A copy from an image multiplies the buffer's offset by the size of a pixel.";
    RefusesLineLayers, "copy-layers-singly", (Nvidia),
        "Only the first layer of a 1D image array copies to or from a buffer.";
    MixesUpMaps, "one-map-at-a-time", (IntelCpu),
        "Pending unmaps refuse each other, and maps on two devices break the order of queues.";
    RefusesEarlyUnmaps, "wait-before-unmap", (Rusticl(..)),
        "Release 22 refuses to unmap what a queued command has yet to map.";
    StallsOutOfOrder, "in-order-queues", (IntelCpu),
        "An out-of-order queue can deadlock inside the driver when threads wait on it.";
    CutsOffsets, "31-bit-offsets", (Nvidia),
        "A launch's offset and a rectangle's numbers are cut to 32 bits.";
    CutsSizes, "31-bit-sizes", (Nvidia),
        "On a long axis, the global size, the numbers of work-groups and later IDs are cut to 32 bits.";
    CountsItemsInInt, "31-bit-ranges", (IntelCpu),
        "A launch of over 2^31 work-items leaves some out, or runs them twice.";
    CutsRanges, "32-bit-ranges", (Amd | Clvk | IntelGpu | OpenClOn12),
        "A launch's size and offset on each axis are cut to 32 bits.";
    DoublesLocalVariables, "halve-local-variables", (Rusticl(22, _)),
        "A kernel's local variables are reported at twice their size, so that they seem not to fit.";
    FillsOnlyWithEvent, "fill-with-event", (Apple | AppleSilicon),
        "A fill that gives no event writes garbage.";
    ProfilesInTicks, "ticks-to-nanoseconds", (AppleSilicon),
        "Profiling counts the ticks of a 24 MHz clock, not nanoseconds.";
    InventsTimes, "no-profiling", (Rusticl(..23, _)),
        "Profiling reports 1 ns for every command.";
    CorruptsItsClient, "no-context", (Pocl(_, Remote)),
        "The driver corrupts the app's memory, and reports failed commands as complete.";
    ReturnsBeforeOtherDevices, "one-device-contexts", (Pocl(_, Basic)),
        "A blocking read that must follow another device's command returns before it has read.";
    RunsSystemLinker, "check-linker", (Pocl(_, Threaded | Basic)),
        "A kernel's first launch runs `ld`, and ends the process if it cannot.";
    AllocatesAtFirstUse, "allocate-at-once", (Pocl(_, Threaded | Basic)),
        "Memory is allocated at its first use, which crashes if there is none left.";
    ThrowsWithoutMemory, "check-free-memory", (Oclgrind),
        "An allocation that fails throws a C++ exception.";
    RenamesKernels, "restore-names", (Pocl(..)),
        "A kernel or parameter with the name of a built-in function gets the prefix `_cl_`.";
    MistakesSamplerTypedefs, "plain-samplers", (Pocl(..)),
        "A launch crashes if the type of a sampler parameter is a typedef.";
    PacksConstantVectors, "fold-constants", (Nvidia),
        "A vector of three in `constant` memory has no padding, so all behind it is misplaced.";
    CrashesOnPointerConstants, "no-pointer-samples", all_but (IntelCpu | IntelGpu | Nvidia | Pocl(..)),
        "A constant that holds an integer as a pointer ends the process on Mesa, and fails on Oclgrind.";
    MishandlesWarningFlags, "no-warning-flags", (Nvidia | Oclgrind),
        "`-w` and `-Werror` stay on for every later build of the process, or `-Werror` is ignored.";
    #[cfg_attr(not(feature = "sharing"), allow(dead_code))]
    OverstatesGlBuffers, "ask-opengl-for-sizes", (IntelGpu),
        "A shared OpenGL buffer has the size of the allocation that its data store is in.";
    #[cfg_attr(not(feature = "sharing"), allow(dead_code))]
    RefusesImportedPitch, "import-rows-as-buffer", (IntelGpu),
        "An imported image cannot have a row pitch.";
    // Only NVIDIA's has been measured. OpenCLOn12's is write-combined, and clvk's is not pinned.
    SlowPinnedMemory, "no-staging", all_but (Nvidia),
        "Copying a transfer through the driver's host memory may be slower than a plain one.";

    // These decide what OpenCL C `dyncl-compute` writes, and how it is built.
    #[allow(dead_code)]
    SimplifiesZeros, "hide-zeros", (Clover | Rusticl(..)),
        "The compiler takes `x * 0.0` for 0, and gives a zero from `fma` the wrong sign.";
    #[allow(dead_code)]
    CutsLoops, "detect-cut-loops", (Rusticl(_, Llvmpipe)),
        "Release 22 silently ends a work-item's loops after 65,535 iterations in all.";
    #[allow(dead_code)]
    IgnoresDeepBranches, "shallow-branches", (Rusticl(_, Llvmpipe)),
        "Branches that nest more than 80 deep are ignored.";
    #[allow(dead_code)]
    RunsItemsInLanes, "gpu-style-kernels", (Rusticl(_, Llvmpipe)),
        "The CPU runs work-items in the lanes of vectors, so code that suits other CPUs is slow.";
    #[allow(dead_code)]
    MiscompilesBarriers, "lanes-in-loops", (IntelCpu | Pocl(..)),
        "On a CPU, barriers can crash the compiler, or make a whole group take one work-item's branch.";
    #[allow(dead_code)]
    NeedsVectorAccesses, "vector-elements", (Nvidia),
        "A struct is read number by number unless it is read as vectors, for which all buffers are aligned.";
    // It was seen on llvmpipe and radeonsi. Clover and AMD's own drivers use LLVM's same back end.
    #[allow(dead_code)]
    CrashesOnNarrowSelects, "hide-narrow-integers", (Rusticl(..) | Clover | Amd),
        "LLVM 15 and 19 crash, or never end, on some choices between signed integers of 8 or 16 bits.";
    #[allow(dead_code)]
    MiscomparesWidenedInts, "hide-sign-extensions", (Rusticl(..25, _)),
        "Comparing a constant with an `int` that was cast to `long` gives the same answer for every value.";
    // These releases run a pass that LLVM 18 ends the process in, unless it is done after one round.
    #[allow(dead_code)]
    AbortsOnKernelLoops, "items-in-a-function", (Pocl(5..7, _)),
        "The compiler can end the process on loops and branches in a kernel's own body.";
    #[allow(dead_code)]
    MisvectorizesBranches, "no-vectorizer", (IntelCpu),
        "The vectoriser gets some divergent branches wrong, and reorders a loop's sum of floats.";
    #[allow(dead_code)]
    CannotRunOptimizedCode, "no-optimization", (Oclgrind),
        "The driver cannot run `llvm.abs` and `llvm.fshl`, which its optimiser makes of ordinary code.";
}

/// One bit for each [`Quirk`].
type Bits = u128;

/// The flags that refuse a whole device. `all` leaves them out, as nothing would be left to try.
const REFUSING: Bits = 1 << Quirk::CorruptsItsClient as u32 | 1 << Quirk::RunsSystemLinker as u32;

/// A set of [`Quirk`]s.
#[derive(Clone, Copy, Default)]
pub(crate) struct Quirks(Bits);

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
    on: Bits,
    off: Bits,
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
                None if is_named("all") => !REFUSING,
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
