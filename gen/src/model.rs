//! What the registry says, free of XML and of C syntax.

use std::collections::BTreeMap;

use crate::c::Expression;

pub struct Registry {
    pub types: Vec<Definition>,
    pub constants: Vec<Constant>,
    pub macros: Vec<Macro>,
    pub commands: BTreeMap<String, Command>,
    /// The core versions, oldest first, then the extensions.
    pub providers: Vec<Provider>,
}

impl Registry {
    /// The first core version or extension that has the item.
    pub fn provider_of(&self, item: &str) -> Option<&Provider> {
        self.providers.iter().find(|provider| {
            let mut names = provider.items.iter().chain(&provider.commands);
            names.any(|name| name == item)
        })
    }

    /// The extension whose module defines the item, because it may differ between revisions.
    pub fn owner_of(&self, item: &str) -> Option<&Extension> {
        let provider = self.provider_of(item)?;
        let extension = provider.extension()?;
        (extension.experimental && !provider.commands.is_empty()).then_some(extension)
    }

    /// Each core command with the version that added it.
    pub fn core_commands(&self) -> impl Iterator<Item = (&Command, (u32, u32))> {
        let versions = self.providers.iter().filter_map(|p| match p.origin {
            Origin::Core(major, minor) => Some((p, (major, minor))),
            Origin::Extension(_) => None,
        });
        versions.flat_map(move |(provider, version)| {
            let names = provider.commands.iter();
            names.map(move |name| (&self.commands[name], version))
        })
    }

    /// Each extension that has commands, with their names.
    pub fn tables(&self) -> impl Iterator<Item = (&Extension, &[String])> {
        let providers = self.providers.iter().filter(|p| !p.commands.is_empty());
        providers.filter_map(|p| Some((p.extension()?, p.commands.as_slice())))
    }
}

/// A core version or an extension, and what it adds.
pub struct Provider {
    pub origin: Origin,
    /// Types and constants.
    pub items: Vec<String>,
    pub commands: Vec<String>,
    /// The heading above each constant, which often names its type.
    pub headings: BTreeMap<String, String>,
}

impl Provider {
    pub fn extension(&self) -> Option<&Extension> {
        match &self.origin {
            Origin::Core(..) => None,
            Origin::Extension(extension) => Some(extension),
        }
    }
}

pub enum Origin {
    Core(u32, u32),
    Extension(Extension),
}

pub struct Extension {
    pub name: String,
    pub revision: [u32; 3],
    pub experimental: bool,
}

impl Extension {
    pub fn module(&self) -> String {
        let stem = self.name.trim_start_matches("cl_").to_lowercase();
        let [major, minor, patch] = self.revision;
        if self.experimental {
            format!("{stem}_{major}_{minor}_{patch}")
        } else {
            stem
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    /// A C type such as `unsigned int`, or one of the registry's.
    Named(String),
    Pointer {
        to: Box<Type>,
        constant: bool,
    },
    /// The length is the name of a constant.
    Array {
        of: Box<Type>,
        length: String,
    },
    /// A pointer to a function that returns nothing.
    Callback(Vec<Variable>),
}

impl Type {
    pub fn named(name: &str) -> Self {
        Self::Named(name.to_owned())
    }

    pub fn pointer(self, constant: bool) -> Self {
        let to = Box::new(self);
        Self::Pointer { to, constant }
    }

    pub fn is(&self, name: &str) -> bool {
        matches!(self, Self::Named(own) if own == name)
    }

    /// Every type name that this type mentions.
    pub fn names(&self) -> Vec<&str> {
        match self {
            Self::Named(name) => vec![name],
            Self::Pointer { to: inner, .. } | Self::Array { of: inner, .. } => inner.names(),
            Self::Callback(parameters) => parameters.iter().flat_map(|p| p.ty.names()).collect(),
        }
    }
}

/// A parameter or a field. A callback's parameters may have no name.
#[derive(Clone, Debug, PartialEq)]
pub struct Variable {
    pub name: String,
    pub ty: Type,
}

pub struct Definition {
    pub name: String,
    pub shape: Shape,
}

pub enum Shape {
    Alias(Type),
    /// A type of another API, with the stand-in that is passed the same way.
    Foreign(Type),
    Struct(Vec<Variable>),
}

impl Definition {
    pub fn mentions(&self) -> Vec<&str> {
        match &self.shape {
            Shape::Alias(ty) | Shape::Foreign(ty) => ty.names(),
            Shape::Struct(fields) => fields.iter().flat_map(|field| field.ty.names()).collect(),
        }
    }
}

pub struct Constant {
    pub name: String,
    pub ty: String,
    pub value: Value,
    pub is_error: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value {
    Integer(i128),
    Float(f32),
    Double(f64),
    SizeMax,
    /// One value where pointers have 32 bits, and another elsewhere.
    ByPointerWidth(i128, i128),
}

/// A function-like macro on packed versions.
pub struct Macro {
    pub name: String,
    pub ty: String,
    pub parameters: Vec<String>,
    pub body: Expression,
}

pub struct Command {
    pub name: String,
    pub parameters: Vec<Variable>,
    pub result: Type,
}

impl Command {
    pub fn mentions(&self) -> Vec<&str> {
        let types = self.parameters.iter().map(|parameter| &parameter.ty);
        types.chain([&self.result]).flat_map(Type::names).collect()
    }
}
