//! Checking one kernel's declaration, and wording what is wrong with it.

use super::compare::{Found, compare, foresee};
use super::compiler::Compiler;
use super::declaration::Argument;
use super::question::{Place, Topic};
use super::shape::Shape;
use super::signature::Signature;
use crate::safe::kernel::Class;
use crate::safe::kernel::check::{cure, describe, mismatch, takes_class};
use crate::safe::{AccessQualifier, Parameter};

/// The lines of the error.
#[derive(Default)]
pub(super) struct Findings {
    pub(super) mismatches: Vec<String>,
    pub(super) unchecked: Vec<String>,
    /// The differences between structs that have been listed.
    structs: Vec<Vec<String>>,
}

impl Findings {
    pub(super) fn check_kernel(
        &mut self,
        compiler: &mut Compiler<'_>,
        kernel: &str,
        arguments: &[Argument],
        signature: &Signature,
    ) {
        let Signature { part, parameters } = signature;
        for (index, (argument, parameter)) in arguments.iter().zip(parameters).enumerate() {
            let subject = format!("kernel `{kernel}`, argument {index} (`{}`)", argument.name);
            let mut sentences = Vec::new();
            if let Some(place) = swapped_place(index, arguments, parameters) {
                let own = &parameter.name;
                sentences.push(format!(
                    "the kernel has `{own}` here, and `{}` as argument {place}",
                    argument.name
                ));
            }
            if !takes_class(parameter, argument.ty) {
                sentences.push(mismatch(parameter, argument.ty));
            } else {
                sentences.extend(unprotected(parameter, argument));
                match self.check_type(compiler, *part, parameter, argument) {
                    Some(differences) => sentences.extend(differences),
                    None => self.unchecked.push(format!(
                        "{subject}: cannot verify `{}`, as the compiler knows no size by that name",
                        parameter.type_name.escape_debug()
                    )),
                }
            }
            let lines = sentences
                .iter()
                .map(|sentence| format!("{subject}: {sentence}"));
            self.mismatches.extend(lines);
        }
    }

    /// What is wrong with an argument of the right class, or `None` if that cannot be told.
    fn check_type(
        &mut self,
        compiler: &mut Compiler<'_>,
        part: usize,
        parameter: &Parameter,
        argument: &Argument,
    ) -> Option<Vec<String>> {
        let (given, type_name) = (argument.ty, parameter.type_name.as_str());
        if matches!(type_name, "void*" | "sampler_t") || parameter.image_type().is_some() {
            return Some(Vec::new());
        }
        let place = Place::root(part, type_name)?;
        let Some(rust) = Shape::of_argument(argument) else {
            let agrees = match given.class {
                Class::Image(name) => {
                    compiler.says(&place, Topic::IsImage(access(parameter), name))
                }
                // Nothing can point to a sampler, so it has no layout.
                _ => compiler.layout(&place, None).is_none(),
            };
            return Some(Vec::from_iter(
                (!agrees).then(|| mismatch(parameter, given)),
            ));
        };
        foresee(compiler, &rust, &place);
        let c = Found::at(
            compiler,
            &place,
            rust.levels().last().and_then(Shape::builtin),
        )?;
        let is_pointee = matches!(given.class, Class::Pointer | Class::Local);
        let differences = compare(compiler, &rust, &c, is_pointee);
        let mut sentences = differences.in_fields;
        if sentences.len() > 1 && self.structs.contains(&sentences) {
            sentences = vec![format!("{rust} differs as above")];
        } else {
            self.structs.push(sentences.clone());
        }
        if differences.in_type {
            let (expected, c_name) = (parameter.declared_type(), type_name.trim_end_matches('*'));
            let (own, other) = (rust.size, c.whole.size);
            let mut text = format!("expected `{expected}`, got `{}`", describe(given));
            if let Some(name) = c.name().filter(|name| name != c_name) {
                text += &format!("; `{c_name}` is `{name}`");
            }
            if own != other && (rust.builtin().is_none() || c.whole.builtin.is_none()) {
                text +=
                    &format!("; {rust} has {own} bytes in Rust, and {c_name} {other} in OpenCL C");
            }
            sentences.push(
                text + &c
                    .whole
                    .builtin
                    .map_or(String::new(), |own| cure(own, given)),
            );
        }
        Some(sentences)
    }
}

pub(super) fn access(image: &Parameter) -> &'static str {
    match image.access {
        AccessQualifier::WRITE_ONLY => "__write_only",
        AccessQualifier::READ_WRITE => "__read_write",
        _ => "__read_only",
    }
}

/// A kernel that writes through `&` breaks the contract of its launch.
fn unprotected(parameter: &Parameter, argument: &Argument) -> Option<String> {
    let is_lent = argument.ty.class == Class::Pointer && !argument.ty.writes;
    (is_lent && parameter.is_writable_pointer()).then(|| {
        let declared = parameter.declared_type();
        format!("`&` is given to `{declared}`, which the kernel may write; make it `const` there, or pass `&mut`")
    })
}

/// Where the kernel has the name of argument `start`, if that is one of a ring of names that have
/// changed places. A name that only one side has is no mismatch.
fn swapped_place(start: usize, arguments: &[Argument], parameters: &[Parameter]) -> Option<usize> {
    let plain = |name: &str| name.replace('_', "").to_lowercase();
    let place_of = |index: usize| {
        let name = arguments[index].name;
        let exact = parameters.iter().position(|own| own.name == name);
        let similar = || {
            let mut places = [index].into_iter().chain(0..parameters.len());
            places.find(|&place| plain(&parameters[place].name) == plain(name))
        };
        exact.or_else(similar)
    };
    let first = place_of(start).filter(|&place| place != start)?;
    let mut ring =
        std::iter::successors(Some(first), |&place| place_of(place)).take(arguments.len());
    ring.any(|place| place == start).then_some(first)
}
