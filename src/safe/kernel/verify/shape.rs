//! What is known of the Rust type of a value or an element.

use std::fmt;

use super::declaration::Argument;
use crate::safe::CType;
use crate::safe::kernel::Class;
use crate::safe::kernel::builtin::Builtin;

/// `Display` gives the name in Rust.
pub(super) struct Shape {
    pub(super) size: usize,
    pub(super) kind: Kind,
}

pub(super) enum Kind {
    Builtin(Builtin),
    Array(Box<Shape>, usize),
    /// With the fields that are not padding.
    Struct(&'static str, Vec<Field>),
    /// Any other `Pod`.
    Opaque(String),
}

pub(super) struct Field {
    pub(super) name: &'static str,
    pub(super) offset: usize,
    pub(super) shape: Shape,
}

impl Shape {
    /// There is none for an image or a sampler.
    pub(super) fn of_argument(argument: &Argument) -> Option<Self> {
        if let Some(c_type) = &argument.c_type {
            return Some(Self::of(c_type));
        }
        let is_image = matches!(argument.ty.class, Class::Image(_));
        let element = argument.ty.element.filter(|_| !is_image)?;
        let kind = match Builtin::of((element.id)()) {
            Some(builtin) => Kind::Builtin(builtin),
            None => Kind::Opaque(element.short_name()),
        };
        Some(Self {
            size: element.size,
            kind,
        })
    }

    fn of(c_type: &CType) -> Self {
        let kind = match *c_type {
            CType::Array { element, len } => Kind::Array(Box::new(Self::of(element)), len),
            CType::Struct { name, fields } => {
                let named = fields
                    .iter()
                    .filter(|own| !own.is_padding() && own.c_type.size() > 0);
                let fields = named.map(|field| Field {
                    name: field.name,
                    offset: field.offset,
                    shape: Self::of(&field.c_type),
                });
                Kind::Struct(name, fields.collect())
            }
            _ => {
                let name = c_type.to_string();
                Builtin::named(&name).map_or(Kind::Opaque(name), Kind::Builtin)
            }
        };
        Self {
            size: c_type.size(),
            kind,
        }
    }

    /// The type itself, and then the element of each array that it is.
    pub(super) fn levels(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |shape| match &shape.kind {
            Kind::Array(element, _) => Some(element),
            _ => None,
        })
    }

    pub(super) fn builtin(&self) -> Option<Builtin> {
        match self.kind {
            Kind::Builtin(builtin) => Some(builtin),
            _ => None,
        }
    }

    /// Whether each number in it passes `test`.
    pub(super) fn all_numbers(&self, test: &dyn Fn(Builtin) -> bool) -> bool {
        match &self.kind {
            Kind::Builtin(builtin) => test(builtin.lane()),
            Kind::Array(element, _) => element.all_numbers(test),
            Kind::Struct(_, fields) => fields.iter().all(|field| field.shape.all_numbers(test)),
            Kind::Opaque(_) => true,
        }
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.kind {
            Kind::Builtin(builtin) => match builtin.to_string().strip_prefix("half") {
                Some("") => f.write_str("f16"),
                Some(lanes) => write!(f, "Half{lanes}"),
                None => f.write_str(&builtin.rust_name()),
            },
            Kind::Array(element, len) => write!(f, "[{element}; {len}]"),
            Kind::Struct(name, _) => f.write_str(name),
            Kind::Opaque(name) => f.write_str(name),
        }
    }
}
