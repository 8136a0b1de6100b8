//! Two huge buffers, which kernels set and check. The commands under test have no part in that.

use std::fmt::Debug;

use dyncl::{Buffer, Kernel, KernelArg, Program, Queue};
use test_harness::{Outcome, skip};

/// The first value that a signed 32-bit integer cannot hold. Twice it, no unsigned one can.
pub const EDGE: usize = 1 << 31;
pub const LEN: usize = EDGE / 2 * 5;
/// What the target holds wherever nothing has been written.
pub const BLANK: u8 = 255;

const WORK_ITEMS: usize = 1 << 20;
const SOURCE: &str = "
    #define EACH(i) for (ulong i = get_global_id(0); i < LEN; i += get_global_size(0))
    uchar stamp(ulong i) { return i % 251; }

    kernel void stamp_all(global uchar *x) { EACH(i) x[i] = stamp(i); }
    kernel void blank_all(global uchar *x) { EACH(i) x[i] = BLANK; }
    kernel void find_wrong(global const uchar *x, constant ulong *at, int fill, global uint *wrong) {
        ulong from = at[0], to = at[1], row = at[5], slice = at[6];
        EACH(i) {
            ulong d = i - to, in_slice = d % slice;
            bool inside = i >= to && in_slice % row < at[2] && in_slice / row < at[3] && d / slice < at[4];
            if (x[i] != (!inside ? BLANK : fill < 0 ? stamp(from + d) : fill)) *wrong = 1;
        }
    }";

/// A box of bytes that goes from one offset to another, with the same pitches on both sides.
#[derive(Clone, Copy, Debug)]
pub struct Move {
    pub from: usize,
    pub to: usize,
    pub extent: [usize; 3],
    pub row_pitch: usize,
    pub slice_pitch: usize,
}

impl Move {
    pub const WHOLE: Self = Self::linear(0, 0, LEN);

    pub const fn linear(from: usize, to: usize, len: usize) -> Self {
        Self {
            from,
            to,
            extent: [len, 1, 1],
            row_pitch: LEN,
            slice_pitch: LEN,
        }
    }

    pub const fn len(self) -> usize {
        self.extent[0]
    }
}

pub struct Rig {
    pub queue: Queue,
    /// Each byte is its index modulo 251, so one from the wrong place shows.
    pub source: Buffer<u8>,
    pub target: Buffer<u8>,
    program: Program,
}

impl Rig {
    /// Runs `check` for each item, with a blank target.
    pub fn each<T: Debug + Copy>(
        items: &[T],
        mut check: impl FnMut(&mut Self, T) -> Outcome,
    ) -> Outcome {
        let queue = Queue::auto()?;
        let device = queue.device();
        if device.host_unified_memory()? || device.global_mem_size()? < 6 * LEN as u64 {
            return skip("it needs a device with 30 GiB of its own");
        }
        let builder = Program::builder(queue.context()).source(SOURCE);
        let program = builder.define("LEN", LEN).define("BLANK", BLANK).build()?;
        // SAFETY: a kernel sets each buffer before anything reads it.
        let (mut source, target) =
            unsafe { (queue.buffer().uninit(LEN)?, queue.buffer().uninit(LEN)?) };
        set(&queue, program.kernel("stamp_all")?, &mut source)?;
        let mut rig = Self {
            queue,
            source,
            target,
            program,
        };
        for &item in items {
            println!("{item:x?}");
            rig.blank_target()?;
            check(&mut rig, item)?;
        }
        Ok(())
    }

    pub fn blank_target(&mut self) -> dyncl::Result<()> {
        set(
            &self.queue,
            self.program.kernel("blank_all")?,
            &mut self.target,
        )
    }

    /// Checks that `memory` is blank but for the box, which holds `fill` or else the source's bytes.
    pub fn expect<K>(&self, memory: impl KernelArg<K>, moved: Move, fill: Option<u8>) -> Outcome {
        let Move {
            from,
            to,
            extent: [x, y, z],
            row_pitch,
            slice_pitch,
        } = moved;
        let at = self
            .queue
            .upload(&[from, to, x, y, z, row_pitch, slice_pitch].map(|n| n as u64))?;
        let mut wrong = self.queue.upload(&[0_u32])?;
        let args = (memory, &at, fill.map_or(-1, i32::from), &mut wrong);
        // SAFETY: the kernel reads `LEN` bytes, and all that write the flag write the same value.
        unsafe {
            self.queue
                .launch(&mut self.program.kernel("find_wrong")?, WORK_ITEMS, args)?
        };
        assert_eq!(self.queue.download(&wrong)?, [0], "wrong bytes");
        Ok(())
    }
}

fn set<K>(queue: &Queue, mut kernel: Kernel, memory: impl KernelArg<K>) -> dyncl::Result<()> {
    // SAFETY: the kernel writes each of `LEN` bytes once.
    unsafe { queue.launch(&mut kernel, WORK_ITEMS, (memory,)) }
}
