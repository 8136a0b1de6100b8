//! Checking arguments against a kernel's parameters, which drivers barely do.

use super::Kernel;
use super::arg::{ArgType, Class, Element};
use super::builtin::Builtin;
use crate::safe::driver::Quirk;
use crate::safe::error::{Error, Result, error};
use crate::safe::{AccessQualifier, AddressSpace, ErrorKind, Parameter};

impl Kernel {
    #[inline]
    pub(super) fn check_count(&self, given: usize) -> Result<()> {
        if given == self.slots.len() {
            Ok(())
        } else {
            Err(self.wrong_count(given))
        }
    }

    #[cold]
    #[inline(never)]
    fn wrong_count(&self, given: usize) -> Error {
        let (name, needed) = (&self.name, self.slots.len());
        error!(
            InvalidInput,
            "kernel `{name}`: expected {needed} arguments, got {given}"
        )
    }

    /// Refuses a type that the parameter is known not to take.
    pub(super) fn check_type(&self, index: usize, given: &ArgType) -> Result<()> {
        let Some(own) = self.parameter(index) else {
            return Ok(());
        };
        if !takes_class(own, given) || !takes_element(own, given, self.program.is_from_source()) {
            return Err(error!(InvalidInput, "{}", mismatch(own, given)));
        }
        if given.class == Class::Sampler
            && own.type_name != "sampler_t"
            && self.context().has(Quirk::MistakesSamplerTypedefs)
        {
            let name = &self.context().gate().name;
            return Err(error!(
                Unsupported,
                "{name:?} takes a sampler only for a parameter that is written `sampler_t`"
            ));
        }
        match (self.check_layout)(self, own, given) {
            Some(cause) => Err(error!(InvalidInput, "{}; {cause}", mismatch(own, given))),
            None => Ok(()),
        }
    }

    /// Adds both types to a driver's bare refusal of an argument.
    fn explain_refusal(&self, index: usize, error: Error) -> Error {
        let (Some(given), ErrorKind::Driver) = (self.slots[index].checked, error.kind()) else {
            return error;
        };
        let mut text = format!("got `{}`", describe(given));
        if let (Class::Value, Some(Element { size, .. })) = (given.class, given.element) {
            text = format!("{text} of {size} bytes");
        }
        if let Some(parameter) = self.parameter(index) {
            text = format!("expected `{}`, {text}", parameter.declared_type());
        }
        error.about(format_args!("{text}"))
    }

    /// Says which argument an error is about.
    #[cold]
    #[inline(never)]
    pub(super) fn blame(&self, index: usize, error: Error) -> Error {
        let (kernel, error) = (&self.name, self.explain_refusal(index, error));
        match self
            .parameter(index)
            .filter(|parameter| !parameter.name.is_empty())
        {
            Some(Parameter { name, .. }) => error.about(format_args!(
                "kernel `{kernel}`, argument {index} (`{name}`)"
            )),
            None => error.about(format_args!("kernel `{kernel}`, argument {index}")),
        }
    }

    fn parameter(&self, index: usize) -> Option<&Parameter> {
        self.parameters.as_ref()?.get(index)
    }
}

/// Whether the argument is of the parameter's kind, whatever its element.
pub(super) fn takes_class(parameter: &Parameter, given: &ArgType) -> bool {
    let (type_name, space) = (&parameter.type_name, parameter.address_space);
    let allows_access = given.writes || parameter.access == AccessQualifier::READ_ONLY;
    match given.class {
        Class::Pipe => parameter.is_pipe(),
        Class::Image(name) => {
            parameter.is_image()
                && parameter.image_type().is_none_or(|own| own == name)
                && allows_access
        }
        _ if parameter.is_pipe() || parameter.is_image() => false,
        // A sampler under a typedef looks like a value of an unknown type.
        Class::Sampler => {
            type_name == "sampler_t"
                || space == AddressSpace::PRIVATE && Builtin::named(type_name).is_none()
        }
        _ if type_name == "sampler_t" => false,
        Class::Value => space == AddressSpace::PRIVATE,
        Class::Local => space == AddressSpace::LOCAL,
        Class::Pointer => matches!(space, AddressSpace::GLOBAL | AddressSpace::CONSTANT),
    }
}

/// The type of a value or of a pointer's elements, if the parameter calls it by a built-in name.
fn builtin_element(parameter: &Parameter) -> Option<Builtin> {
    Builtin::named(parameter.element_name())
}

/// Refuses only what is surely wrong. So an unknown name on either side goes unchecked, except that
/// a value must have the right size, and a vector of three its padding.
///
/// Types that are not `is_exact` may have come through SPIR-V, which has no signs and no `void*`.
fn takes_element(parameter: &Parameter, given: &ArgType, is_exact: bool) -> bool {
    let (Some(expected), Some(element)) = (builtin_element(parameter), given.element) else {
        return true;
    };
    let is_value = matches!(given.class, Class::Value | Class::Pipe);
    match Builtin::of((element.id)()) {
        Some(given) if expected.takes(given) => true,
        Some(given) => {
            let is_untyped = !is_value && expected.size() == 1;
            !is_exact && (expected.matches_but_for_sign(given) || is_untyped)
        }
        None if is_value => expected.size() == element.size,
        None => !expected.is_unpadded(element.size),
    }
}

/// Both types, and the cure if there is one.
pub(super) fn mismatch(parameter: &Parameter, given: &ArgType) -> String {
    let expected = builtin_element(parameter).filter(|_| takes_class(parameter, given));
    let cure = expected.map_or(String::new(), |expected| cure(expected, given));
    let (expected, given) = (parameter.declared_type(), describe(given));
    format!("expected `{expected}`, got `{given}`{cure}")
}

/// What to pass where the elements are to be `expected`, as the end of a message.
pub(super) fn cure(expected: Builtin, given: &ArgType) -> String {
    let name = expected.rust_name();
    if given
        .element
        .is_some_and(|own| expected.is_unpadded(own.size))
    {
        format!("; a `{expected}` has the size of four numbers, so use `{name}`")
    } else if given.container == "Buffer" {
        let cast = if given.writes { "cast_mut" } else { "cast_ref" };
        format!("; if the bytes are right, pass `buffer.{cast}::<{name}>()?`")
    } else {
        String::new()
    }
}

/// The Rust type as its user would write it.
pub(super) fn describe(given: &ArgType) -> String {
    let element = given.element.map(Element::short_name);
    let lender = if matches!(given.class, Class::Image(_)) && !given.writes {
        "&"
    } else {
        ""
    };
    match (given.container, element) {
        ("", Some(element)) => element,
        (container, Some(element)) => format!("{lender}{container}<{element}>"),
        (container, None) => format!("{lender}{container}"),
    }
}
