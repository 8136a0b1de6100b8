//! Linking compiled programs.

use std::ffi::CString;
use std::ptr;
use std::sync::{Arc, Mutex};

use super::{Program, ProgramBuilder};
use crate::raw::{CL_INVALID_LINKER_OPTIONS, CL_SUCCESS, cl_program};
use crate::safe::driver::{Busy, Handle, HandleList, call_driver, lock, non_null};
use crate::safe::error::{Result, error};
use crate::safe::{BuildLog, Context, ErrorKind, Feature};

const CREATE_LIBRARY: &str = "-create-library";

/// rusticl locks a link's parts one after another, so two links with the same parts in another
/// order would wait for each other.
static LINKING: Mutex<()> = Mutex::new(());

/// Compiled code that has yet to be linked, from [`ProgramBuilder::compile`].
#[derive(Clone, Debug)]
pub struct CompiledProgram {
    object: Program,
    /// How to make it again without parameter info, which can break a link.
    origin: Arc<Origin>,
}

#[derive(Debug)]
enum Origin {
    Compiled(Box<ProgramBuilder>),
    Library(Vec<CompiledProgram>),
    /// Other code made it, so it stays as it is.
    Foreign,
}

impl ProgramBuilder {
    /// Compiles without linking, for [`Program::link`]. It needs
    /// [`Feature::CompileAndLink`](crate::Feature::CompileAndLink).
    #[doc(alias = "clCompileProgram")]
    #[inline]
    pub fn compile(self) -> Result<CompiledProgram> {
        self.check()?;
        let object = self.with_parameter_info(|wanted| self.compile_once(wanted))?;
        Ok(CompiledProgram::compiled(object, self))
    }
}

impl CompiledProgram {
    #[inline]
    fn compiled(object: Program, builder: ProgramBuilder) -> Self {
        Self {
            object,
            origin: Arc::new(Origin::Compiled(Box::new(builder))),
        }
    }

    /// Links `parts` into a library, which can be a part of later links.
    #[inline]
    pub fn library(context: &Context, parts: &[&Self]) -> Result<Self> {
        let object = link_parts(context, parts, CREATE_LIBRARY)?;
        let origin = Origin::Library(parts.iter().copied().cloned().collect());
        Ok(Self {
            object,
            origin: Arc::new(origin),
        })
    }

    /// Takes over one reference to a compiled program or a library.
    ///
    /// # Safety
    ///
    /// `raw` is NULL, which is an error, or a live program that is compiled for all the devices of
    /// `context` and will not be compiled again, and the caller owns the reference.
    #[inline]
    pub unsafe fn from_raw(context: &Context, raw: cl_program) -> Result<Self> {
        Ok(Self {
            object: Program::adopt_foreign(context, Handle::given(raw)?),
            origin: Arc::new(Origin::Foreign),
        })
    }

    /// The compiler's warnings for each device.
    #[inline]
    pub fn build_logs(&self) -> Vec<BuildLog> {
        self.object.build_logs()
    }

    /// The handle, which is valid while this lives. No reference is handed over.
    pub fn as_raw(&self) -> cl_program {
        self.object.as_raw()
    }

    pub(super) fn builder(&self) -> Option<&ProgramBuilder> {
        match &*self.origin {
            Origin::Compiled(builder) => Some(builder),
            _ => None,
        }
    }

    /// Itself, or what a library was linked from.
    #[inline]
    fn objects(&self) -> Vec<Self> {
        match &*self.origin {
            Origin::Library(parts) => parts.iter().flat_map(Self::objects).collect(),
            _ => vec![self.clone()],
        }
    }

    /// The options for a link that all its code was compiled with.
    #[inline]
    fn link_options(&self) -> Vec<&'static str> {
        match &*self.origin {
            Origin::Compiled(builder) => builder.options.for_link(),
            Origin::Foreign => Vec::new(),
            Origin::Library(parts) => shared_options(&Vec::from_iter(parts)),
        }
    }

    #[inline]
    fn without_parameter_info(&self) -> Result<Program> {
        match &*self.origin {
            Origin::Compiled(builder) => builder.compile_once(false),
            Origin::Foreign => Ok(self.object.clone()),
            Origin::Library(parts) => {
                let objects: Result<Vec<_>> =
                    parts.iter().map(Self::without_parameter_info).collect();
                link(self.object.context(), &objects?, CREATE_LIBRARY)
            }
        }
    }
}

impl Program {
    /// Links compiled programs and libraries of `context`, each given once.
    ///
    /// The link keeps the flags for floating-point arithmetic that all the parts were compiled
    /// with, unless the driver refuses them as link options, as PoCL does.
    #[doc(alias = "clLinkProgram")]
    #[inline]
    pub fn link(context: &Context, parts: &[&CompiledProgram]) -> Result<Self> {
        let program = link_parts(context, parts, &shared_options(parts).join(" "))?;
        program.remember(super::Recipe::Linked(
            parts.iter().flat_map(|part| part.objects()).collect(),
            relink,
        ));
        Ok(program)
    }
}

/// Links `parts` again, with what `builder` compiles in place of one of them.
#[inline]
fn relink(parts: &[CompiledProgram], part: usize, builder: ProgramBuilder) -> Result<Program> {
    let (changed, mut parts) = (builder.compile()?, Vec::from_iter(parts));
    parts[part] = &changed;
    Program::link(changed.object.context(), &parts)
}

#[inline]
fn shared_options(parts: &[&CompiledProgram]) -> Vec<&'static str> {
    let mut shared = parts.first().map_or(Vec::new(), |part| part.link_options());
    for part in parts.iter().skip(1) {
        let own = part.link_options();
        shared.retain(|option| own.contains(option));
    }
    shared
}

#[inline]
fn link_parts(context: &Context, parts: &[&CompiledProgram], options: &str) -> Result<Program> {
    let objects: Vec<_> = parts.iter().map(|part| part.object.clone()).collect();
    match link(context, &objects, options) {
        Err(error) if error.kind() == ErrorKind::Build => {
            let objects: Result<Vec<_>> = parts
                .iter()
                .map(|part| part.without_parameter_info())
                .collect();
            link(context, &objects?, options)
        }
        linked => linked,
    }
}

#[inline]
pub(super) fn link(context: &Context, objects: &[Program], options: &str) -> Result<Program> {
    match link_once(context, objects, options) {
        // PoCL takes flags only for a library.
        Err(error)
            if error.code() == Some(CL_INVALID_LINKER_OPTIONS) && options != CREATE_LIBRARY =>
        {
            log::debug!("linking without {options}, which the driver refuses");
            link_once(context, objects, "")
        }
        linked => linked,
    }
}

#[inline]
fn link_once(context: &Context, objects: &[Program], options: &str) -> Result<Program> {
    const FUNCTION: &str = "clLinkProgram";
    context.require(Feature::CompileAndLink)?;
    if objects.is_empty() {
        return Err(error!(InvalidInput, "there is nothing to link"));
    }
    for (index, object) in objects.iter().enumerate() {
        context.check_owns("compiled program", object.context())?;
        // rusticl would lock it twice.
        if let Some(first) = objects[..index].iter().position(|other| other == object) {
            return Err(error!(
                InvalidInput,
                "parts {first} and {index} of the link are the same program; give it once"
            ));
        }
    }
    let function = context
        .gate()
        .core
        .clLinkProgram
        .ok_or_else(|| context.gate().missing(FUNCTION))?;
    let handles: Vec<_> = objects.iter().map(|object| object.0.handle).collect();
    let inputs = HandleList(&handles);
    let text = CString::new(options).ok().filter(|text| !text.is_empty());
    let options = text.as_ref().map_or(ptr::null(), |text| text.as_ptr());
    let linking = (Busy::begin(), lock(&LINKING)?);
    // Unlike other calls, a failed link may give an object too, which holds the log.
    let mut handle = ptr::null_mut();
    let linked = call_driver(context.gate(), FUNCTION, || {
        let (owner, mut status) = (context.as_raw(), CL_SUCCESS);
        // SAFETY: the inputs are compiled programs of this context. No list means all devices, and
        // no callback means that the call blocks.
        handle = unsafe {
            function(
                owner,
                0,
                ptr::null(),
                options,
                inputs.count(),
                inputs.as_ptr(),
                None,
                ptr::null_mut(),
                &mut status,
            )
        };
        status
    });
    drop(linking);
    let is_from_source = objects.iter().all(Program::is_from_source);
    match non_null(FUNCTION, handle) {
        Ok(handle) => Program::adopt(context, Handle(handle), is_from_source).conclude(linked),
        Err(no_object) => Err(linked.err().unwrap_or(no_object)),
    }
}
