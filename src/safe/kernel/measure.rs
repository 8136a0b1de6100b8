//! Finding out what the driver does not report of a kernel's parameters, by building its source again.
//!
//! Whatever fails here leaves types unchecked, and fails no call: the program itself has built.
//!
//! All here and in what it calls is `#[inline]`. As with launches, the app that makes kernels compiles it.

use std::ptr;
use std::sync::Arc;

use super::Kernel;
use super::arg::{ArgType, Class};
use super::builtin::Builtin;
use super::check_layout::difference;
use crate::raw::{CL_MEM_READ_WRITE, CL_TRUE};
use crate::safe::driver::{Busy, Handle, call};
use crate::safe::error::{Result, error};
use crate::safe::object::{EventArgs, RawQueue, enqueue};
use crate::safe::program::{Layout, MEASURING_KERNEL, is_identifier};
use crate::safe::{Memory, Parameter, Program, QueueProperties, Version};

impl Kernel {
    /// Does here all that takes a build, so that no launch waits for one.
    #[inline]
    pub(super) fn with_measured_types(mut self) -> Self {
        if let Some(part) = self.program.part_to_check(&self.name) {
            self.recover_parameters(part);
            if self.parameters.iter().flatten().any(needs_measuring) {
                self.check_layout = Self::check_measured_type;
                (self.program.layouts()).get_or_init(|| {
                    let mut layouts = Vec::new();
                    if let Err(error) = measure_all(&self.program, &mut layouts) {
                        log::info!("typedefs and structs go unchecked: {error}");
                    }
                    layouts
                });
            }
        }
        self
    }

    /// How the argument surely differs from the measured layout of its parameter, if it does.
    #[inline]
    fn check_measured_type(&self, parameter: &Parameter, given: &ArgType) -> Option<String> {
        let (part, name) = (
            self.program.part_to_check(&self.name)?,
            parameter.element_name(),
        );
        let mut layouts = self.program.layouts().get()?.iter();
        let layout = layouts.find(|own| own.part == part && own.name == name)?;
        difference(
            given.element?,
            layout,
            matches!(given.class, Class::Pointer | Class::Local),
        )
    }

    /// Takes missing parameters from the program's twin. `part` declares this kernel.
    #[inline]
    pub(super) fn recover_parameters(&mut self, part: usize) {
        if self.parameters.is_some() || self.context().gate().version < Version::V1_2 {
            return;
        }
        let twin = self
            .program
            .twin()
            .get_or_init(|| twin(&self.program, part));
        let kernel = twin
            .as_ref()
            .and_then(|twin| twin.instance(&self.name).ok());
        let parameters = kernel.and_then(|mut kernel| kernel.parameters.take());
        self.set_parameters(parameters.filter(|all| all.len() == self.slots.len()));
    }
}

/// NVIDIA reports no parameters if any kernel of the program has none, so each such kernel gets one.
#[inline]
fn twin(program: &Program, part: usize) -> Option<Program> {
    let mut macros = String::new();
    for name in program.kernel_names().ok()? {
        if is_identifier(&name) && program.instance(&name).ok()?.slots.is_empty() {
            macros += &format!("#define {name}(dyncl_void) {name}(int dyncl_unused)\n");
        }
    }
    (!macros.is_empty()).then(|| program.rebuild(part, &macros, "").ok())?
}

/// Whether its type is data that the app's source has named.
#[inline]
fn needs_measuring(parameter: &Parameter) -> bool {
    let name = parameter.element_name();
    let is_opaque = parameter.is_image()
        || name.starts_with("atomic_")
        || matches!(
            name,
            "void" | "bool" | "sampler_t" | "queue_t" | "clk_event_t"
        );
    !is_opaque && Builtin::named(name).is_none() && name.split(' ').all(is_identifier)
}

#[inline]
fn measure_all(program: &Program, layouts: &mut Vec<Layout>) -> Result<()> {
    let devices = program.context().devices();
    for device in devices {
        // Otherwise a type could be right for one device and wrong for another.
        if device.address_bits()? != devices[0].address_bits()? {
            return Err(error!(
                Unsupported,
                "the devices have addresses of different widths"
            ));
        }
    }
    let mut by_part = Vec::<Vec<String>>::new();
    for name in program.kernel_names()? {
        let Some(part) = program.part_to_check(&name) else {
            continue;
        };
        let mut kernel = program.instance(&name)?;
        kernel.recover_parameters(part);
        by_part.resize(by_part.len().max(part + 1), Vec::new());
        for parameter in kernel.parameters.iter().flatten() {
            let (types, name) = (&mut by_part[part], parameter.element_name());
            if needs_measuring(parameter)
                && let Err(place) = types.binary_search_by(|known| known.as_str().cmp(name))
            {
                types.insert(place, name.to_owned());
            }
        }
    }
    for (part, types) in by_part.iter().enumerate() {
        if !types.is_empty() {
            program.measure(part, types, &run, layouts)?;
        }
    }
    Ok(())
}

/// This goes round `Queue`: no tracker knows the buffer, and an app's tests must not count the commands.
#[inline]
fn run(program: &Program, size: usize) -> Result<Vec<u8>> {
    let (context, _busy) = (program.context(), Busy::begin());
    let queue = Arc::new(RawQueue::create(
        context,
        &context.devices()[0],
        QueueProperties::empty(),
    )?);
    let (kernel, mut output) = (program.instance(MEASURING_KERNEL)?, vec![0; size]);
    let buffer = Memory::copy_of(context, CL_MEM_READ_WRITE, &output)?;
    let (kernel, buffer, items, none) =
        (kernel.as_raw(), &buffer.handle, size / 4, EventArgs::NONE);
    // SAFETY: the kernel is ours, and takes this one buffer. Work-item i writes word i, and reads only
    // within its constant. The read blocks, and the output has the buffer's size.
    let read = unsafe {
        call!(
            context.gate(),
            clSetKernelArg(kernel, 0, size_of::<Handle>(), ptr::from_ref(buffer).cast())
        )?;
        enqueue!(
            queue,
            none,
            clEnqueueNDRangeKernel(kernel, 1, ptr::null(), &items, ptr::null())
        )?;
        queue.finish()?;
        queue.take_event(|event| {
            let events = EventArgs { event, ..none };
            enqueue!(
                queue,
                events,
                clEnqueueReadBuffer(buffer.0, CL_TRUE, 0, size, output.as_mut_ptr().cast())
            )
        })?
    };
    queue.wait_and_release(read).map(|()| output)
}
