//! Each `clGet*Info` function, and an object that it serves.

use dyncl::pixel::R;
use dyncl::{
    Context, Device, ErrorKind, Event, Image2d, Info, InfoValue, Kernel, Pipe, Program, Queue,
    Result, Sampler,
};

/// Queries by their C names, with their answers.
pub type Listing = Vec<(&'static str, Result<InfoValue, ErrorKind>)>;

pub struct Table {
    pub function: &'static str,
    /// The oldest version on which the object can be made.
    pub since: &'static str,
    /// Makes the object, calls the closure, which scripts the answer, and lists the queries.
    pub list: fn(&Device, &dyn Fn()) -> Result<Listing>,
}

macro_rules! table {
    ($function:ident since $since:literal, |$device:ident| $object:expr) => {
        table!($function since $since, |$device, script| {
            Ok(list_after(script, &$object, |object| object.queries()))
        })
    };
    ($function:ident since $since:literal, $list:expr) => {
        Table { function: stringify!($function), since: $since, list: $list }
    };
}

pub const TABLES: &[Table] = &[
    table!(clGetPlatformInfo since "1.0", |d| d.platform()),
    table!(clGetDeviceInfo since "1.0", |d| d),
    table!(clGetContextInfo since "1.1", |d| Context::new(d)?),
    table!(clGetCommandQueueInfo since "1.1", |d| Queue::for_device(d)?),
    table!(clGetEventInfo since "1.1", |d| event(d)?),
    table!(clGetEventProfilingInfo since "1.1", |d| event(d)?.profile()?),
    table!(clGetMemObjectInfo since "1.1", |d| Queue::for_device(d)?.upload(&[1_u8])?.memory()),
    table!(clGetImageInfo since "1.1", |d| Image2d::<R<u8>>::zeros(&Queue::for_device(d)?, [1, 1])?.info()),
    table!(clGetSamplerInfo since "1.1", |d| Sampler::builder(&Context::new(d)?).build()?),
    table!(clGetPipeInfo since "2.0", |d| Pipe::<u32>::new(&Context::new(d)?, 1)?.info()),
    table!(clGetProgramInfo since "1.1", program_with_binaries),
    table!(clGetProgramBuildInfo since "1.1", |d| program(d)?.build_info(d)?),
    table!(clGetKernelInfo since "1.1", |d| kernel(d)?),
    table!(clGetKernelWorkGroupInfo since "1.1", |d| kernel(d)?.work_group_info(d)?),
    table!(clGetKernelSubGroupInfo since "2.0", |d| kernel(d)?.sub_group_info(d, &[1])?),
    table!(clGetKernelArgInfo since "1.1", parameter),
];

fn list_after<T>(script: &dyn Fn(), object: &T, queries: impl FnOnce(&T) -> Vec<Info>) -> Listing {
    script();
    let entry = |info: Info| (info.name, info.value.map_err(|error| error.kind()));
    queries(object).into_iter().map(entry).collect()
}

fn event(device: &Device) -> Result<Event> {
    let queue = Queue::builder(&Context::new(device)?)
        .profiling(true)
        .build()?;
    let event = queue.enqueue().marker()?;
    event.wait()?;
    Ok(event)
}

fn program(device: &Device) -> Result<Program> {
    Program::build(&Context::new(device)?, "kernel void k(global int* p) {}")
}

fn kernel(device: &Device) -> Result<Kernel> {
    program(device)?.kernel("k")
}

/// The binaries are in no listing, because the driver writes them through pointers.
fn program_with_binaries(device: &Device, script: &dyn Fn()) -> Result<Listing> {
    let program = program(device)?;
    let sizes = program
        .binaries()?
        .into_iter()
        .map(|binary| InfoValue::Unsigned(binary.len() as u64));
    let mut listing = list_after(script, &program, Program::queries);
    listing.push(("CL_PROGRAM_BINARIES", Ok(InfoValue::List(sizes.collect()))));
    Ok(listing)
}

/// A kernel asks for its parameters when it is made, and has none if an answer does not fit.
fn parameter(device: &Device, script: &dyn Fn()) -> Result<Listing> {
    let program = program(device)?;
    script();
    let kernel = program.kernel("k")?;
    let first = kernel
        .parameters()
        .map(|all| &all[0])
        .ok_or(ErrorKind::Unsupported);
    let number = |value: u32| InfoValue::Unsigned(value.into());
    Ok(vec![
        (
            "CL_KERNEL_ARG_NAME",
            first.map(|p| InfoValue::Text(p.name.clone())),
        ),
        (
            "CL_KERNEL_ARG_TYPE_NAME",
            first.map(|p| InfoValue::Text(p.type_name.clone())),
        ),
        (
            "CL_KERNEL_ARG_ADDRESS_QUALIFIER",
            first.map(|p| number(p.address_space.as_raw())),
        ),
        (
            "CL_KERNEL_ARG_ACCESS_QUALIFIER",
            first.map(|p| number(p.access.as_raw())),
        ),
        (
            "CL_KERNEL_ARG_TYPE_QUALIFIER",
            first.map(|p| InfoValue::Unsigned(p.qualifiers.bits())),
        ),
    ])
}
