//! Describing a program.

use std::path::Path;

use bytemuck::Pod;

use super::options::Options;
use super::source::{Source, check_header_name};
use super::{BuildFlag, DefineValue, Program};
use crate::safe::error::{Error, Result};
use crate::safe::{Context, Device, Version};

/// The code and options of a program, from [`Program::builder`].
///
/// The code is source, or SPIR-V, or binaries. Whatever is wrong with an input is reported by
/// [`build`](ProgramBuilder::build).
///
/// ```
/// use dyncl::{BuildFlag, Program};
///
/// # let queue = dyncl::Queue::auto()?;
/// let program = Program::builder(queue.context())
///     .header("tile.h", "#define AREA (TILE * TILE)")
///     .source("#include \"tile.h\"\nkernel void area(global INDEX *x) { *x = AREA; }")
///     .define("TILE", 16)
///     .define("INDEX", "unsigned int")
///     .flag(BuildFlag::FastRelaxedMath)
///     .build()?;
/// assert_eq!(program.kernel_names()?, ["area"]);
/// # Ok::<(), dyncl::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct ProgramBuilder {
    pub(super) context: Context,
    pub(super) source: Source,
    pub(super) headers: Vec<(String, Source)>,
    // These two are set along with their inputs, so that an app compiles only the code that it uses.
    pub(super) build_with_headers: Option<fn(&Self, bool) -> Result<Program>>,
    pub(super) create: fn(&Self) -> Result<Program>,
    pub(super) il: Option<Vec<u8>>,
    pub(super) constants: Vec<(u32, Vec<u8>)>,
    pub(super) binaries: Option<Vec<Vec<u8>>>,
    /// Only a cache knows.
    pub(super) binaries_are_from_source: bool,
    pub(super) asks_for_parameters: bool,
    pub(super) checks_types: bool,
    pub(super) options: Options,
    #[cfg(feature = "cache")]
    pub(super) cache: Option<super::ProgramCache>,
    /// The first input that was refused.
    pub(super) refusal: Option<Error>,
}

impl ProgramBuilder {
    pub(super) fn new(context: &Context) -> Self {
        Self {
            context: context.clone(),
            source: Source::default(),
            headers: Vec::new(),
            build_with_headers: None,
            create: Self::create_from_source,
            il: None,
            constants: Vec::new(),
            binaries: None,
            binaries_are_from_source: false,
            asks_for_parameters: true,
            checks_types: true,
            options: Options::default(),
            #[cfg(feature = "cache")]
            cache: None,
            refusal: None,
        }
    }

    fn with(mut self, change: impl FnOnce(&mut Self) -> Result<()>) -> Self {
        let refusal = change(&mut self).err();
        self.refusal = self.refusal.or(refusal);
        self
    }

    /// Adds OpenCL C source after what is already there, up to 32 MiB in all.
    #[doc(alias = "clCreateProgramWithSource")]
    pub fn source(self, text: &str) -> Self {
        self.with(|this| this.source.push(None, text))
    }

    /// As [`source`](ProgramBuilder::source). The compiler's messages then refer to `name`, with
    /// line numbers within `text`.
    #[inline]
    pub fn named_source(self, name: &str, text: &str) -> Self {
        self.with(|this| this.source.push(Some(name), text))
    }

    /// Provides `text` as the header for `#include "name"`, as if it were a file in an include
    /// folder.
    ///
    /// The text replaces the directive, so the program builds in one step. Where only the compiler
    /// can tell what is included, as with `#include MACRO` or `__has_include`, the program is
    /// compiled and then linked, which needs
    /// [`Feature::CompileAndLink`](crate::Feature::CompileAndLink).
    #[inline]
    pub fn header(self, name: &str, text: &str) -> Self {
        self.with(|this| {
            check_header_name(name)?;
            let mut source = Source::default();
            source.push(None, text)?;
            this.headers.push((name.to_owned(), source));
            this.build_with_headers = Some(Self::build_with_headers);
            Ok(())
        })
    }

    /// Defines a macro for the source. The value may contain spaces and quotes, but no line break
    /// or comment.
    ///
    /// An `f32` becomes the same `float` and an `f64` the same `double`: `2.0_f32` is `2.0f`, and
    /// infinity is `INFINITY`. A `half::f16` becomes a `float`. Integers and text are written as they are.
    pub fn define(self, name: &str, value: impl DefineValue) -> Self {
        self.with(|this| this.source.define(name, &value.literal()))
    }

    /// Adds a folder that `#include` searches. A path with double quotes or backslashes in its
    /// names is refused, and some drivers fail on one with a space or an apostrophe.
    /// [`header`](ProgramBuilder::header) needs no path.
    pub fn include_dir(self, path: impl AsRef<Path>) -> Self {
        self.with(|this| this.options.push_include_dir(path.as_ref()))
    }

    /// Chooses the version of OpenCL C. Most drivers default to their latest 1.x, which lacks the
    /// built-ins of 2.0, but PoCL defaults to 3.0. So source that needs a version should ask for it.
    #[inline]
    pub fn language(mut self, version: Version) -> Self {
        self.options.push_language(version);
        self
    }

    /// Sets a standard switch of the compiler.
    #[inline]
    pub fn flag(self, flag: BuildFlag) -> Self {
        self.vendor_flag(flag.as_str())
    }

    /// Sets any other switch, such as `-cl-nv-verbose`. It must be one word.
    #[inline]
    pub fn vendor_flag(self, flag: &str) -> Self {
        self.with(|this| this.options.push_word(flag))
    }

    /// Chooses whether arguments are checked against typedefs and structs too, which is the default.
    ///
    /// The check costs one more build, when the first kernel with such a parameter is created. A
    /// program cache stores the result. Turn the check off for a program that builds slowly and
    /// cannot be cached.
    pub fn check_types(mut self, on: bool) -> Self {
        self.checks_types = on;
        self
    }

    /// Takes the code from SPIR-V. It needs [`Feature::Il`](crate::Feature::Il).
    ///
    /// # Safety
    ///
    /// `module` must be valid for the devices. Drivers do not check it, and crash.
    #[doc(alias("clCreateProgramWithIL", "spirv"))]
    #[inline]
    pub unsafe fn il(mut self, module: &[u8]) -> Self {
        self.il = Some(module.to_vec());
        self.create = Self::create_from_il;
        self
    }

    /// Sets a specialisation constant of the SPIR-V; a boolean is a `u8`. It needs
    /// [`Feature::SpecializationConstants`](crate::Feature::SpecializationConstants).
    #[doc(alias = "clSetProgramSpecializationConstant")]
    pub fn specialize<T: Pod>(mut self, id: u32, value: T) -> Self {
        self.constants
            .push((id, bytemuck::bytes_of(&value).to_vec()));
        self
    }

    /// Takes the code from binaries, one for each device of the context, in the order of
    /// [`Context::devices`].
    ///
    /// # Safety
    ///
    /// Each must be, unchanged, what [`Program::binaries`] returned for the same device and driver.
    /// Drivers crash on a damaged one, or run it.
    #[doc(alias = "clCreateProgramWithBinary")]
    #[inline]
    pub unsafe fn binaries(mut self, binaries: Vec<Vec<u8>>) -> Self {
        self.binaries = Some(binaries);
        self.create = Self::create_from_binaries;
        self
    }

    /// Builds the program for all the context's devices.
    ///
    /// # Errors
    ///
    /// [`Build`](crate::ErrorKind::Build), with the compiler's log for each device, or
    /// [`InvalidInput`](crate::ErrorKind::InvalidInput) for the first input that was refused.
    pub fn build(self) -> Result<Program> {
        self.check()?;
        (self.context.devices().iter()).try_for_each(Device::check_linker)?;
        #[cfg(feature = "cache")]
        let program = match &self.cache {
            Some(cache) => cache.build(&self)?,
            None => self.build_afresh()?,
        };
        #[cfg(not(feature = "cache"))]
        let program = self.build_afresh()?;
        if !self.source.is_empty() {
            program.remember(super::Recipe::Built(Box::new(self)));
        }
        Ok(program)
    }

    pub(super) fn build_afresh(&self) -> Result<Program> {
        self.with_parameter_info(|wanted| self.build_once(wanted))
    }
}
