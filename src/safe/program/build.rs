//! Having the driver create, compile and build a program.

use std::ffi::{CString, c_char};
use std::ptr;

use super::advice::{advise, lacks_file, logs};
use super::header::{alias, with_plain_includes};
use super::include::{COPY_NEEDED, expand};
use super::link::link;
use super::source::{NO_WARNINGS, Source};
use super::{BuildFlag, Program, ProgramBuilder};
use crate::raw::ext::khr_il_program;
use crate::safe::driver::{Busy, Handle, HandleList, Quirk, call, create, has, logs_programs};
use crate::safe::error::{Result, error};
use crate::safe::text::mentions;
use crate::safe::{Context, Device, ErrorKind, Feature, Version};

impl ProgramBuilder {
    /// Refuses inputs that are wrong, or do not go together.
    pub(super) fn check(&self) -> Result<()> {
        if let Some(refusal) = &self.refusal {
            return Err(refusal.clone());
        }
        let has_source = !self.source.is_empty() || !self.headers.is_empty();
        let kinds = [has_source, self.il.is_some(), self.binaries.is_some()];
        if kinds.iter().filter(|&&given| given).count() != 1 {
            return Err(error!(
                InvalidInput,
                "a program needs exactly one of: source with its headers and definitions, SPIR-V, binaries"
            ));
        }
        if self.il.is_none() && !self.constants.is_empty() {
            return Err(error!(
                InvalidInput,
                "only SPIR-V has specialisation constants"
            ));
        }
        Ok(())
    }

    /// Builds with parameter info, which launches are checked against, or failing that without:
    /// on NVIDIA, asking for it breaks any program that has a kernel without parameters.
    pub(super) fn with_parameter_info(
        &self,
        attempt: impl Fn(bool) -> Result<Program>,
    ) -> Result<Program> {
        let can_ask = self.asks_for_parameters
            && self.context.gate().version >= Version::V1_2
            && !self.source.is_empty();
        let built = match attempt(can_ask) {
            Err(error) if can_ask && error.kind() == ErrorKind::Build => attempt(false)
                .inspect(|_| log::debug!("built without parameter info, which broke the build")),
            built => built,
        };
        built.map_err(|error| match error.kind() {
            ErrorKind::Build => advise(&self.options, error),
            _ => error,
        })
    }

    pub(super) fn build_once(&self, parameter_info: bool) -> Result<Program> {
        match self.build_with_headers {
            Some(build) => build(self, parameter_info),
            None => self.build_created((self.create)(self)?, parameter_info),
        }
    }

    #[inline]
    pub(super) fn build_with_headers(&self, parameter_info: bool) -> Result<Program> {
        if let Some(expanded) = expand(&self.source, &self.headers, self.options.has_folders()) {
            match self.build_created(self.create_with(&expanded.text)?, parameter_info) {
                Err(error) if logs(&error).contains(COPY_NEEDED) => {}
                // A macro or a file on disk may have asked for one of the headers.
                Err(error)
                    if lacks_file(&error) && self.context.supports(Feature::CompileAndLink) => {}
                built => return built,
            }
        }
        let object = self.compile_once(parameter_info)?;
        link(&self.context, &[object], &self.options.for_link().join(" "))
    }

    fn build_created(&self, program: Program, parameter_info: bool) -> Result<Program> {
        let (options, _busy) = (self.options_text(parameter_info)?, Busy::begin());
        // SAFETY: nothing else has the program yet. No list means all devices, and no callback
        // means that the call blocks.
        let built = unsafe {
            call!(
                self.context.gate(),
                clBuildProgram(
                    program.as_raw(),
                    0,
                    ptr::null(),
                    options.as_ptr(),
                    None,
                    ptr::null_mut()
                )
            )
        };
        self.refuse_warnings(program.conclude(built)?)
    }

    #[inline]
    pub(super) fn compile_once(&self, parameter_info: bool) -> Result<Program> {
        self.context.require(Feature::CompileAndLink)?;
        let plain =
            |name, source: &Source| with_plain_includes(&self.headers, name, &source.text());
        let program = match self.headers.is_empty() {
            true => (self.create)(self)?,
            false => self.create_with(&plain("", &self.source))?,
        };
        let (options, _busy) = (self.options_text(parameter_info)?, Busy::begin());
        let (mut headers, mut names) = (Vec::new(), Vec::new());
        for (index, (name, source)) in self.headers.iter().enumerate() {
            for (name, text) in [
                (name.clone(), plain(name, source)),
                alias(&self.headers, index),
            ] {
                headers.push(from_source(&self.context, &text)?);
                names.push(CString::new(name).unwrap_or_default());
            }
        }
        let handles: Vec<_> = headers.iter().map(|header| header.0.handle).collect();
        let mut pointers: Vec<*const c_char> = names.iter().map(|name| name.as_ptr()).collect();
        let pointers = if pointers.is_empty() {
            ptr::null_mut()
        } else {
            pointers.as_mut_ptr()
        };
        let handles = HandleList(&handles);
        // SAFETY: as for building, and each header is a live program with a name.
        let compiled = unsafe {
            call!(
                self.context.gate(),
                clCompileProgram(
                    program.as_raw(),
                    0,
                    ptr::null(),
                    options.as_ptr(),
                    handles.count(),
                    handles.as_ptr(),
                    pointers,
                    None,
                    ptr::null_mut(),
                )
            )
        };
        self.refuse_warnings(program.conclude(compiled)?)
    }

    fn options_text(&self, parameter_info: bool) -> Result<CString> {
        let options = self
            .options
            .text(parameter_info, self.passes_warning_flags())?;
        debug_log("options", || options.to_string_lossy().into_owned());
        Ok(options)
    }

    pub(super) fn create_from_source(&self) -> Result<Program> {
        self.create_with(&self.source.text())
    }

    /// Where the driver mishandles these flags, the next two functions do their work.
    fn passes_warning_flags(&self) -> bool {
        !self.context.has(Quirk::MishandlesWarningFlags)
    }

    fn create_with(&self, text: &str) -> Result<Program> {
        if self.passes_warning_flags() || !self.options.has(BuildFlag::NoWarnings) {
            return from_source(&self.context, text);
        }
        from_source(&self.context, &format!("{NO_WARNINGS}#line 1\n{text}"))
    }

    fn refuse_warnings(&self, program: Program) -> Result<Program> {
        if self.passes_warning_flags() || !self.options.has(BuildFlag::WarningsAsErrors) {
            return Ok(program);
        }
        let logs = program.build_logs();
        match logs.iter().any(|log| mentions(&log.text, ": warning: ")) {
            true => Err(error!(
                Build,
                "the build has warnings, which are to count as errors"
            )
            .with_build_logs(logs)),
            false => Ok(program),
        }
    }

    #[inline]
    pub(super) fn create_from_il(&self) -> Result<Program> {
        let module = self.il.as_deref().unwrap_or_default();
        let (context, gate) = (&self.context, self.context.gate());
        context.require(Feature::Il)?;
        if !self.constants.is_empty() {
            context.require(Feature::SpecializationConstants)?;
        }
        // Drivers read SPIR-V as words, so it is copied to where those are aligned.
        let words = bytemuck::pod_collect_to_vec::<u8, u32>(module);
        let (owner, code, size) = (context.as_raw(), words.as_ptr().cast(), module.len());
        // SAFETY: whoever called `il` vouched for the module. The platform is of this library.
        let handle = unsafe {
            if has!(gate, clCreateProgramWithIL) {
                create!(gate, clCreateProgramWithIL(owner, code, size))?
            } else {
                let table = context.platform().extension(khr_il_program::Table::load)?;
                create!(gate, table => clCreateProgramWithILKHR(owner, code, size))?
            }
        };
        let program = Program::adopt(context, Handle(handle), false);
        for (id, value) in &self.constants {
            // The driver may read the value by its type.
            let aligned = bytemuck::pod_collect_to_vec::<u8, u64>(value);
            let (size, value) = (value.len(), aligned.as_ptr().cast());
            // SAFETY: the driver checks the size against the module's, and copies the value.
            unsafe {
                call!(
                    gate,
                    clSetProgramSpecializationConstant(handle, *id, size, value)
                )
            }
            .map_err(|error| error.about(format_args!("specialisation constant {id}")))?;
        }
        Ok(program)
    }

    #[inline]
    pub(super) fn create_from_binaries(&self) -> Result<Program> {
        let binaries = self.binaries.as_deref().unwrap_or_default();
        let context = &self.context;
        let devices: Vec<_> = context.devices().iter().map(Device::handle).collect();
        if binaries.len() != devices.len() {
            let (given, needed) = (binaries.len(), devices.len());
            return Err(error!(
                InvalidInput,
                "{given} binaries were given for {needed} devices"
            ));
        }
        let sizes: Vec<_> = binaries.iter().map(Vec::len).collect();
        let mut pointers: Vec<_> = binaries.iter().map(Vec::as_ptr).collect();
        let devices = HandleList(&devices);
        // SAFETY: the three lists are equally long. Whoever called `binaries` vouched for them.
        let handle = unsafe {
            create!(
                context.gate(),
                clCreateProgramWithBinary(
                    context.as_raw(),
                    devices.count(),
                    devices.as_ptr(),
                    sizes.as_ptr(),
                    pointers.as_mut_ptr(),
                    ptr::null_mut(),
                )
            )?
        };
        Ok(Program::adopt(
            context,
            Handle(handle),
            self.binaries_are_from_source,
        ))
    }
}

fn from_source(context: &Context, text: &str) -> Result<Program> {
    debug_log("source", || text.to_owned());
    // A terminator as well as a length, for drivers that go by either.
    let terminated = CString::new(text).unwrap_or_default();
    let (mut start, length) = (terminated.as_ptr(), terminated.count_bytes());
    // SAFETY: the lists hold one string and its length, and the driver copies the text.
    let handle = unsafe {
        create!(
            context.gate(),
            clCreateProgramWithSource(context.as_raw(), 1, &mut start, &length)
        )?
    };
    Ok(Program::adopt(context, Handle(handle), true))
}

impl Program {
    /// Gives the program if the step that made it succeeded, and else that error with the logs.
    pub(super) fn conclude(self, step: Result<()>) -> Result<Self> {
        debug_log("build logs", || format!("{:#?}", self.build_logs()));
        let error = match step {
            Ok(()) => return Ok(self),
            // Drivers have codes of their own for a failure in a late stage, such as assembly.
            Err(error) if error.kind() == ErrorKind::Driver => error.with_kind(ErrorKind::Build),
            Err(error) => error,
        };
        Err(error.with_build_logs(self.build_logs()))
    }
}

fn debug_log(what: &str, text: impl FnOnce() -> String) {
    if logs_programs() {
        log::debug!(target: "dyncl::program", "{what}:\n{}", text());
    }
}
