//! Pipes: queues of packets from one kernel to another.

use std::any::type_name;
use std::fmt;
use std::marker::PhantomData;
use std::ptr;

use bytemuck::Pod;

use crate::raw::{self, cl_mem};
use crate::safe::command::Op;
use crate::safe::driver::{Handle, create};
use crate::safe::error::{Result, error};
use crate::safe::info::{info_funcs, info_source, info_walk};
use crate::safe::queue::{HasMemory, Migration};
use crate::safe::resource::size_of_elements;
use crate::safe::{Context, Feature, Memory, MemoryObject};

/// A first-in, first-out queue of packets that kernels write and read. The host cannot access the
/// packets.
///
/// Reading takes packets out, so a kernel takes either end as `&mut Pipe<T>`. A consumer therefore
/// runs after the producers that were launched before it, on whichever queue.
///
/// ```
/// use dyncl::{Feature, Pipe, Program, Version};
///
/// # let queue = dyncl::Queue::auto()?;
/// if !queue.context().supports(Feature::Pipes) {
///     return Ok(());
/// }
/// let source = "
///     kernel void produce(write_only pipe int out) { int packet = 7; write_pipe(out, &packet); }
///     kernel void consume(read_only pipe int in, global int *received) {
///         int packet;
///         if (read_pipe(in, &packet) == 0) *received = packet;
///     }";
/// let language = match queue.device().version() >= Version::V3_0 {
///     true => Version::V3_0,
///     false => Version::V2_0,
/// };
/// let program = Program::builder(queue.context()).language(language).source(source).build()?;
///
/// let mut pipe = Pipe::<i32>::new(queue.context(), 64)?;
/// let mut received = queue.zeros::<i32>(1)?;
/// // SAFETY: one work-item writes a packet, and one reads it into the only element.
/// unsafe {
///     queue.launch(&mut program.kernel("produce")?, 1, (&mut pipe,))?;
///     queue.launch(&mut program.kernel("consume")?, 1, (&mut pipe, &mut received))?;
/// }
/// assert_eq!(queue.download(&received)?, [7]);
/// # Ok::<(), dyncl::Error>(())
/// ```
///
/// Passing `&Pipe` does not compile:
///
/// ```compile_fail,E0277
/// fn peek(queue: &dyncl::Queue, consume: &mut dyncl::Kernel, pipe: &dyncl::Pipe<i32>) {
///     let _ = unsafe { queue.launch(consume, 1, (pipe,)) };
/// }
/// ```
pub struct Pipe<T> {
    memory: Memory,
    packet: PhantomData<fn() -> T>,
}

impl<T: Pod> Pipe<T> {
    /// Makes an empty pipe that holds up to `max_packets`. It needs [`Feature::Pipes`].
    #[doc(alias = "clCreatePipe")]
    pub fn new(context: &Context, max_packets: u32) -> Result<Self> {
        context.require(Feature::Pipes)?;
        check_size::<T>(context, max_packets)?;
        let flags = raw::CL_MEM_READ_WRITE | raw::CL_MEM_HOST_NO_ACCESS;
        let size = size_of::<T>() as u32;
        // SAFETY: the context is alive, its devices have pipes, and there are no properties.
        let handle = unsafe {
            create!(
                context.gate(),
                clCreatePipe(context.as_raw(), flags, size, max_packets, ptr::null())
            )?
        };
        // SAFETY: it is a new pipe of such packets.
        unsafe { Self::from_raw(context, handle) }
    }

    /// Takes over one reference to a pipe.
    ///
    /// # Safety
    ///
    /// `raw` is NULL, which is an error, or a live pipe of `context` whose packets have the size of
    /// `T`, and the caller owns the reference. The pipe is not in use, and nothing else accesses it
    /// while the result is in use.
    pub unsafe fn from_raw(context: &Context, raw: cl_mem) -> Result<Self> {
        Ok(Self {
            memory: Memory::adopt(context, Handle::given(raw)?),
            packet: PhantomData,
        })
    }

    /// The handle, which is valid while this pipe lives. No reference is handed over.
    pub fn as_raw(&self) -> cl_mem {
        self.memory.handle.0
    }

    /// The context that the pipe belongs to.
    pub fn context(&self) -> &Context {
        self.memory.context()
    }

    /// The memory object, for queries.
    pub fn memory(&self) -> &Memory {
        &self.memory
    }

    /// The queries that only pipes have.
    pub fn info(&self) -> PipeInfo<'_> {
        PipeInfo(&self.memory)
    }
}

impl<T: Pod> MemoryObject for Pipe<T> {}

impl<T: Pod> HasMemory for Pipe<T> {
    fn migration(&self, to_host: bool) -> Migration<'_> {
        Migration(Op::Migrate {
            memory: &self.memory,
            to_host,
        })
    }
}

/// A driver may multiply the two numbers in 32 bits, and then allocate too little.
fn check_size<T>(context: &Context, max_packets: u32) -> Result<()> {
    if max_packets == 0 {
        return Err(error!(InvalidInput, "a pipe must hold at least one packet"));
    }
    let (each, size) = (size_of::<T>(), size_of_elements::<T>(max_packets as usize)?);
    for device in context.devices() {
        let (name, largest) = (&device.gate().name, device.pipe_max_packet_size()?);
        if each > largest as usize {
            return Err(error!(
                InvalidInput,
                "a packet of {each} bytes is over the {largest} that {name:?} allows"
            ));
        }
        let most = device.max_mem_alloc_size()?.min(i32::MAX as u64);
        if size as u64 > most {
            return Err(error!(
                InvalidInput,
                "a pipe of {size} bytes is over the limit of {most} on {name:?}"
            ));
        }
    }
    Ok(())
}

impl<T> fmt::Debug for Pipe<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pipe")
            .field("packet", &type_name::<T>())
            .field("info", &PipeInfo(&self.memory))
            .finish()
    }
}

/// The queries of a pipe, from [`Pipe::info`].
#[derive(Clone, Copy)]
#[doc(alias = "clGetPipeInfo")]
pub struct PipeInfo<'a>(&'a Memory);

info_source!(
    PipeInfo<'_>,
    |this| this.0.context().gate(),
    clGetPipeInfo(this.0.handle.0)
);
info_walk!(PipeInfo<'_>: QUERIES);
info_funcs! {
    impl PipeInfo<'_> as QUERIES;

    /// The size of a packet, in bytes.
    pub fn packet_size -> u32 = CL_PIPE_PACKET_SIZE, since 2.0;
    /// How many packets the pipe can hold.
    pub fn max_packets -> u32 = CL_PIPE_MAX_PACKETS, since 2.0;
    /// The keys and values that it was made with, and a closing 0.
    pub fn properties -> Vec<isize> = CL_PIPE_PROPERTIES, since 3.0;
}
