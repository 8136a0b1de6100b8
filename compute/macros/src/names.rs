//! Guessing what kind of item a name is, and naming twins.

use std::collections::HashMap;

use proc_macro2::Span;
use quote::format_ident;
use syn::ext::IdentExt;
use syn::{Fields, Ident, Item, UseTree};

const PRIMITIVES: &str = "bool char f32 f64 i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize";

/// Its name reads well where rustc reports it missing: "no method named `sort_in_a_kernel`".
pub fn twin_of(method: &Ident) -> Ident {
    format_ident!("{method}_in_a_kernel", span = hidden(method.span()))
}

/// The type whose `in_a_kernel` is a free function's twin.
pub fn holder_of(function: &Ident) -> Ident {
    format_ident!("__Twin_{function}", span = hidden(function.span()))
}

/// The type that describes a free function.
pub fn marker_of(function: &Ident) -> Ident {
    format_ident!("__Body_{function}", span = hidden(function.span()))
}

/// A span at which errors point to the user's code, and lints know that a macro wrote it.
pub fn hidden(at: Span) -> Span {
    Span::call_site().located_at(at)
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Function,
    Constant,
    /// A struct or a variant.
    Constructor,
}

/// The items that the module or a block declares or imports.
#[derive(Clone, Default)]
pub struct Names {
    declared: HashMap<String, Kind>,
    /// For each name of a `use`, its whole path.
    imported: HashMap<String, Vec<Ident>>,
    /// Each struct's or variant's type and name, and how many unnamed fields it has.
    constructors: Vec<(Ident, Ident, usize)>,
}

impl Names {
    pub fn add(&mut self, item: &Item) {
        let unnamed = |fields: &Fields| {
            if let Fields::Unnamed(own) = fields {
                own.unnamed.len()
            } else {
                0
            }
        };
        match item {
            Item::Struct(item) => self.constructors.push((
                item.ident.clone(),
                item.ident.clone(),
                unnamed(&item.fields),
            )),
            Item::Enum(item) => self.constructors.extend(
                item.variants
                    .iter()
                    .map(|own| (item.ident.clone(), own.ident.clone(), unnamed(&own.fields))),
            ),
            _ => {}
        }
        let (name, kind) = match item {
            Item::Fn(item) => (&item.sig.ident, Kind::Function),
            Item::Const(item) => (&item.ident, Kind::Constant),
            Item::Static(item) => (&item.ident, Kind::Constant),
            Item::Struct(item) => (&item.ident, Kind::Constructor),
            Item::Use(item) => return self.import(&item.tree, Vec::new()),
            _ => return,
        };
        self.declared.insert(name.unraw().to_string(), kind);
    }

    fn import(&mut self, tree: &UseTree, mut path: Vec<Ident>) {
        let (last, name) = match tree {
            UseTree::Path(tree) => {
                path.push(tree.ident.clone());
                return self.import(&tree.tree, path);
            }
            UseTree::Group(group) => {
                return group
                    .items
                    .iter()
                    .for_each(|tree| self.import(tree, path.clone()));
            }
            UseTree::Name(tree) => (&tree.ident, &tree.ident),
            UseTree::Rename(tree) => (&tree.ident, &tree.rename),
            UseTree::Glob(_) => return,
        };
        path.push(last.clone());
        let name = path
            .iter()
            .rfind(|_| name == "self")
            .and(path.iter().nth_back(1))
            .unwrap_or(name);
        self.declared.remove(&name.unraw().to_string());
        self.imported.insert(name.unraw().to_string(), path.clone());
    }

    pub fn declared(&self, path: &syn::Path) -> Option<Kind> {
        match &Vec::from_iter(&path.segments)[..] {
            [only] if path.leading_colon.is_none() => {
                self.declared.get(&only.ident.unraw().to_string()).copied()
            }
            _ => None,
        }
    }

    pub fn imported(&self, name: &Ident) -> Option<&[Ident]> {
        self.imported
            .get(&name.unraw().to_string())
            .map(Vec::as_slice)
    }

    /// How many arguments the path takes as a constructor, as far as this module tells.
    pub fn tuple_fields(&self, path: &syn::Path) -> usize {
        let (name, owner) = (self.original(path), path.segments.iter().nth_back(1));
        let mut known = self.constructors.iter().filter(|own| own.1 == name);
        match known.find(|own| owner.is_none_or(|owner| owner.ident == own.0)) {
            Some(own) => own.2,
            None => ["Some", "Ok", "Err"].contains(&&*name).into(),
        }
    }

    /// The last name of a path, as it was before any `use … as`.
    pub fn original(&self, path: &syn::Path) -> String {
        let last = &path.segments[path.segments.len() - 1].ident;
        let imported = self.imported(last).filter(|_| path.segments.len() == 1);
        imported
            .and_then(<[_]>::last)
            .unwrap_or(last)
            .unraw()
            .to_string()
    }

    /// By Rust's conventions, unless the item is declared here. A variant in capitals passes as a constant.
    pub fn kind(&self, path: &syn::Path) -> Kind {
        let name = self.original(path);
        self.declared(path).unwrap_or(match is_capitalized(&name) {
            false => Kind::Function,
            true if name.contains(char::is_lowercase) => Kind::Constructor,
            true => Kind::Constant,
        })
    }
}

pub fn is_capitalized(name: &str) -> bool {
    name.trim_start_matches('_').starts_with(char::is_uppercase)
}

/// Whether the name before a `::` is a type's or a trait's, and not a module's.
pub fn is_type(name: &Ident) -> bool {
    is_capitalized(&name.to_string()) || PRIMITIVES.split(' ').any(|own| name == own)
}
