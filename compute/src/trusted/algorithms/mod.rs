//! The algorithms that call no function of the user's, in OpenCL C: sorting, and keeping marked elements.
//!
//! Each function here checks the sizes and the overlap of the memory that it is given, so any arguments are safe.

mod keep;
mod sort;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use dyncl::{ArgList, Buffer, BufferPool, Kernel, NdRange, Program, ProgramCache, Queue, Version};

pub(crate) use self::keep::{Counted, Kept, RUN};
pub(crate) use self::sort::{KeyKind, Sorting};
use super::launch::{Memory, require_numbers};
use super::print::Target;
use crate::error::{ErrorKind, Result, error};
use crate::run::lock;

/// The work-items of a group, where the device allows. Below [`LEAST_GROUP`] a group has one.
const GROUP: usize = 256;
const LEAST_GROUP: usize = 32;
/// The local memory that a group takes for each of its work-items, with all that they share.
const LOCAL_BYTES: usize = 112;
/// So many blocks fill any GPU, and their counts are added up at once.
const ENOUGH_BLOCKS: usize = 1024;
/// The counts of so few blocks are added up by one work-item.
const FEW_BLOCKS: usize = 4;
const MAX_STEPS: usize = 64;
/// A sort's counts take 512 bytes for each tile. If a tile would hold fewer bytes than this, groups have one work-item.
const LEAST_TILE_BYTES: usize = 6 << 10;

/// An element that is only moved, as so many words of 1, 2, 4 or 8 bytes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Words {
    word: usize,
    count: usize,
}

impl Words {
    const NONE: Self = Self { word: 1, count: 0 };

    /// For elements of `size` bytes. OpenCL aligns the start of each buffer for all words.
    pub fn new(size: usize) -> Self {
        let word = 1 << (size.max(1) | 8).trailing_zeros();
        Self {
            word,
            count: size.max(1) / word,
        }
    }

    pub fn size(self) -> usize {
        self.word * self.count
    }
}

fn unsigned(bytes: usize) -> &'static str {
    match bytes {
        1 => "uchar",
        2 => "ushort",
        4 => "uint",
        _ => "ulong",
    }
}

/// Which program is meant.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Variant {
    /// The bytes of a sort's keys, and whether they are floats. Without them it is `keep.cl`.
    keys: Option<(usize, bool)>,
    element: Words,
    is_long: bool,
}

impl Variant {
    /// The elements that a work-item takes of each tile. Wide ones take two words of local memory.
    fn items(self, group: usize) -> usize {
        match self.keys {
            Some(_) if group == 1 => 4096,
            Some((key, _)) if key == 8 || self.element == Words::new(8) => 12,
            Some(_) => 24,
            None => RUN,
        }
    }

    /// The work-items of a group, if the device allows `most`.
    fn group(self, most: usize) -> usize {
        let group = 1 << most.max(1).ilog2();
        let tile_bytes = |(key, _)| group * self.items(group) * (key + self.element.size());
        match group < LEAST_GROUP
            || self
                .keys
                .is_some_and(|own| tile_bytes(own) < LEAST_TILE_BYTES)
        {
            true => 1,
            false => group,
        }
    }

    /// Only the usual form has narrow indices, so that small groups also test the wide ones.
    fn index_bytes(self, group: usize) -> usize {
        if self.is_long || group < GROUP { 8 } else { 4 }
    }

    fn source(self, group: usize, has_warps: bool) -> String {
        let (Words { word, count }, index) = (self.element, unsigned(self.index_bytes(group)));
        let own = match self.keys {
            Some((bytes, is_float)) => format!(
                "#define KEY {}\n#define IS_FLOAT {}\n#define ITEMS {}\n#define HAS_WARPS {}\n{}",
                unsigned(bytes),
                u8::from(is_float),
                self.items(group),
                u8::from(has_warps),
                include_str!("sort.cl")
            ),
            None => include_str!("keep.cl").into(),
        };
        format!(
            "#define GROUP {group}\n#define INDEX {index}\n#define WORD {}\n#define WORDS {count}\n{}{own}",
            unsigned(word),
            include_str!("common.cl")
        )
    }
}

/// What is kept for one queue between calls.
#[derive(Default)]
pub(crate) struct Retained {
    programs: Mutex<BTreeMap<Variant, Arc<Built>>>,
    /// The second place for a sort's keys, and for its values.
    spares: Mutex<[Option<Buffer<u8>>; 2]>,
    masks: Mutex<Option<Buffer<u8>>>,
}

impl Retained {
    pub fn trim(&self) {
        *lock(&self.spares) = [None, None];
        *lock(&self.masks) = None;
    }
}

/// What the algorithms run with.
#[derive(Clone, Copy)]
pub(crate) struct Launcher<'a> {
    pub queue: &'a Queue,
    pub pool: &'a BufferPool,
    pub retained: &'a Retained,
    pub cache: Option<&'a ProgramCache>,
    /// The most work-items in a group, beside the device's own limit.
    pub most_lanes: usize,
}

struct Built {
    variant: Variant,
    queue: Queue,
    /// They are locked only to enqueue a launch.
    kernels: Mutex<BTreeMap<&'static str, Kernel>>,
    group: usize,
    cuts_loops: bool,
}

/// How elements are shared out: to so many groups, of which each takes so many tiles.
#[derive(Clone, Copy)]
struct Blocks {
    count: usize,
    steps: u32,
    /// Those of all blocks.
    tiles: usize,
}

impl Launcher<'_> {
    fn built(&self, keys: Option<(usize, bool)>, element: Words, len: usize) -> Result<Arc<Built>> {
        let variant = Variant {
            keys,
            element,
            // A sort pads its last tile, so 32-bit indices must reach past `len`.
            is_long: i32::try_from(len).is_err(),
        };
        let mut all = lock(&self.retained.programs);
        if let Some(known) = all.get(&variant) {
            return Ok(known.clone());
        }
        let device = self.queue.device();
        let has_warps = keys.is_some()
            && device
                .compute_capability_major_nv()
                .is_ok_and(|own| own >= 3)
            && device.warp_size_nv().is_ok_and(|own| own == 32);
        let built = Arc::new(match self.build(variant, has_warps) {
            // An old driver may lack the instructions.
            Err(error) if has_warps && error.kind() == ErrorKind::Build => {
                self.build(variant, false)?
            }
            built => built?,
        });
        all.insert(variant, built.clone());
        Ok(built)
    }

    fn build(&self, variant: Variant, has_warps: bool) -> Result<Built> {
        let (device, target) = (self.queue.device(), Target::of(self.queue.device())?);
        require_numbers(device, false)?;
        let names: &[_] = match variant.keys {
            Some(_) => &[
                "add_up",
                "add_up_short",
                "count_digits",
                "move_keys",
                "copy_keys",
                "take_part",
            ],
            None => &["add_up", "add_up_short", "count_marks", "keep", "mark_ends"],
        };
        let local_bytes = usize::try_from(device.local_mem_size()?).unwrap_or(usize::MAX);
        let limits = [
            if target.is_cpu { 1 } else { GROUP },
            self.most_lanes,
            device.max_work_group_size()?,
            device.max_work_item_sizes()?.first().copied().unwrap_or(1),
            local_bytes.saturating_sub(256 * 8) / LOCAL_BYTES,
        ];
        let mut most = limits.into_iter().fold(GROUP, usize::min);
        loop {
            let group = variant.group(most);
            let language = if target.is_opencl_1_1 {
                Version::V1_1
            } else {
                Version::V1_2
            };
            // Only groups of the usual size vote in warps, so that small ones test the portable form on NVIDIA too.
            let mut builder = Program::builder(self.queue.context())
                .source(&variant.source(group, has_warps && group == GROUP))
                .language(language);
            if let Some(cache) = self.cache {
                builder = builder.cache(cache);
            }
            let (program, mut kernels) = (builder.build()?, BTreeMap::new());
            for &name in names {
                let kernel = program.kernel(name)?;
                most = most.min(kernel.work_group_info(device)?.max_size()?);
                kernels.insert(name, kernel);
            }
            // A kernel's own limit is known only once it is built.
            if group == 1 || group <= most {
                let (queue, cuts_loops) = (self.queue.clone(), target.detects_cut_loops);
                return Ok(Built {
                    variant,
                    queue,
                    kernels: kernels.into(),
                    group,
                    cuts_loops,
                });
            }
        }
    }

    /// An earlier call's memory if it is large enough, as the pool would have to clear its own each time.
    fn spare(&self, earlier: Option<Buffer<u8>>, bytes: usize) -> Result<Buffer<u8>> {
        earlier
            .filter(|own| own.len() >= bytes)
            .map_or_else(|| self.queue.zeros(bytes), Ok)
    }

    /// Room for at least so many bytes of counts.
    fn counts(&self, bytes: usize) -> Result<Buffer<u8>> {
        // The pool has sizes of four significant bits, and would clear the rest of one with a command.
        let bytes = bytes.next_multiple_of(1 << bytes.ilog2().saturating_sub(3));
        // SAFETY: a kernel writes each block's counts, and `add_up` the totals, before anything reads them.
        unsafe { self.pool.uninit(bytes) }
    }
}

impl Built {
    /// The size of a table of counts, as `add_up` takes it.
    fn table_bytes(&self, rows: usize, blocks: Blocks) -> usize {
        rows * (blocks.count + 1) * self.variant.index_bytes(self.group)
    }

    /// Each block has `least` elements or more.
    fn blocks(&self, len: usize, least: usize) -> Result<Blocks> {
        let items = self.variant.items(self.group);
        let (tile, tiles) = (items * self.group, len.div_ceil(items * self.group));
        // A sort counts the keys before a block's last tile in 16 bits.
        let most = if self.group == 1 {
            MAX_STEPS
        } else {
            MAX_STEPS.min(usize::from(u16::MAX) / tile + 1)
        };
        let steps = tiles
            .div_ceil(ENOUGH_BLOCKS)
            .min(most)
            .max(least.div_ceil(tile));
        let count = tiles.div_ceil(steps);
        let per_item = self.variant.element.count + if self.group == 1 { 2 } else { 16 };
        if self.cuts_loops && steps.min(tiles) * items * per_item + 2 * count / self.group > 60_000
        {
            return Err(error!(
                Unsupported,
                "this device ends a work-item's loops after 65,535 iterations, which is too few for such data"
            ));
        }
        Ok(Blocks {
            count,
            steps: steps as u32,
            tiles,
        })
    }

    /// # Safety
    ///
    /// The arguments must keep the accesses of so many groups of this kernel in range, and free of races.
    unsafe fn launch(&self, name: &str, groups: usize, list: &mut ArgList<'_>) -> Result<()> {
        let mut kernels = lock(&self.kernels);
        let kernel = kernels
            .get_mut(name)
            .ok_or_else(|| error!(InvalidInput, "there is no kernel `{name}`"))?;
        let range = NdRange::new([groups * self.group]).local([self.group]);
        // SAFETY: the caller's contract, and the group has the size that the program was built for.
        unsafe { self.queue.launch(kernel, range, list) }
    }

    /// `counts` has the [size](Self::table_bytes) for the same rows and blocks, or more.
    fn add_up(&self, counts: &mut Buffer<u8>, rows: usize, blocks: Blocks) -> Result<()> {
        let mut list = ArgList::new();
        list.push(counts).push(blocks.count as u64);
        let (name, groups) = match blocks.count <= FEW_BLOCKS || self.group == 1 {
            true => {
                list.push(rows as u32);
                ("add_up_short", rows.div_ceil(self.group))
            }
            false => ("add_up", rows),
        };
        // SAFETY: each group or work-item takes its own row and its own total, for which `counts` was made.
        unsafe { self.launch(name, groups, &mut list) }
    }
}

fn require_elements(memory: &dyn Memory, len: usize, size: usize) -> Result<()> {
    match memory.bytes() / size >= len {
        true => Ok(()),
        false => Err(error!(
            InvalidInput,
            "an argument has fewer than {len} elements"
        )),
    }
}
