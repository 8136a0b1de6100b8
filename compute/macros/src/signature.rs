//! What the attributes and parameters of a kernel or a reduction say.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{
    Attribute, Expr, FnArg, GenericArgument, Ident, ItemFn, Pat, PathArguments, Result, ReturnType,
    Signature, Type,
};

use crate::refuse;

/// The methods that each `Kernels` has.
const RESERVED: [&str; 6] = ["new", "with_cache", "build", "source", "batch", "clone"];

/// A free function, and the attributes that only this macro knows.
pub struct Marked {
    pub item: ItemFn,
    attributes: Vec<Attribute>,
    of_parameters: Vec<Vec<Attribute>>,
}

pub enum Kind {
    Helper,
    Kernel,
    Reduce {
        identity: Box<Expr>,
        map: Option<Ident>,
    },
}

pub struct Parameter {
    pub pattern: Pat,
    pub role: Role,
    /// Of the value, or of each element.
    pub ty: Type,
    /// Whether the function takes a value or an item's element as `&T`.
    pub is_borrowed: bool,
}

pub enum Role {
    Value,
    Each,
    At,
    Mut,
    Slice,
    /// With its number of axes, as the type has it.
    Grid(TokenStream),
    Counters,
}

/// Removes the attributes of these names, which rustc would not know.
pub fn take(attributes: &mut Vec<Attribute>, names: &[&str]) -> Vec<Attribute> {
    let is_own =
        |attribute: &mut Attribute| names.iter().any(|name| attribute.path().is_ident(name));
    attributes.extract_if(.., is_own).collect()
}

pub fn result_of(signature: &Signature) -> TokenStream {
    match &signature.output {
        ReturnType::Type(_, ty) => ty.to_token_stream(),
        ReturnType::Default => quote!(()),
    }
}

impl Marked {
    pub fn take_from(item: &mut ItemFn) -> Self {
        let of_parameters = item.sig.inputs.iter_mut().map(|input| match input {
            FnArg::Typed(input) => take(&mut input.attrs, &["each", "at"]),
            FnArg::Receiver(_) => Vec::new(),
        });
        Self {
            of_parameters: of_parameters.collect(),
            attributes: take(&mut item.attrs, &["kernel", "reduce"]),
            item: item.clone(),
        }
    }

    pub fn name(&self) -> &Ident {
        &self.item.sig.ident
    }

    pub fn kind(&self) -> Result<Kind> {
        let (kind, name, signature) = (kind(&self.attributes)?, self.name(), &self.item.sig);
        let returns = result_of(signature).to_string() != "()";
        match kind {
            Kind::Helper => Ok(kind),
            _ if RESERVED.iter().any(|reserved| name == reserved) => refuse(
                name,
                format!("`Kernels` has a method `{name}` of its own; choose another name"),
            ),
            Kind::Kernel if returns => refuse(
                &signature.output,
                "a kernel returns nothing; take an `out: &mut T`, and write to that",
            ),
            Kind::Reduce { .. } if !returns || signature.inputs.len() != 2 => refuse(
                name,
                "a reduction combines two values; write `fn(a: T, b: T) -> T`",
            ),
            _ => Ok(kind),
        }
    }

    /// Those of a kernel or a map, whose arguments come from a launch.
    pub fn parameters(&self) -> Result<Vec<Parameter>> {
        let inputs = self.item.sig.inputs.iter().zip(&self.of_parameters);
        let all: Vec<_> = inputs
            .map(|(input, marks)| parameter(input, marks))
            .collect::<Result<_>>()?;
        if let Some(second) = all.iter().filter(|own| matches!(own.role, Role::At)).nth(1) {
            return refuse(
                &second.pattern,
                "an item has one index; for two dimensions write `#[at] at: [usize; 2]`",
            );
        }
        if !all
            .iter()
            .any(|own| matches!(own.role, Role::Each | Role::Mut))
        {
            return refuse(
                self.name(),
                "nothing says how many items there are; take an `#[each] x: T` or an `out: &mut T`",
            );
        }
        Ok(all)
    }

    pub fn map_parameters(&self) -> Result<Vec<Parameter>> {
        let all = self.parameters()?;
        for own in &all {
            if let (Role::Mut | Role::Counters, _) | (Role::At, Type::Array(_)) =
                (&own.role, &own.ty)
            {
                return refuse(
                    &own.pattern,
                    "a map only reads, in one dimension; do this in a `#[kernel]`",
                );
            }
        }
        Ok(all)
    }
}

fn kind(attributes: &[Attribute]) -> Result<Kind> {
    let attribute = match attributes {
        [] => return Ok(Kind::Helper),
        [one] if one.path().is_ident("kernel") => {
            return one.meta.require_path_only().map(|_| Kind::Kernel);
        }
        [one] => one,
        [_, second, ..] => {
            return refuse(
                second,
                "a function is one kernel or one reduction; call it from a second one",
            );
        }
    };
    const USAGE: &str =
        "write `#[reduce(identity = VALUE)]` or `#[reduce(identity = VALUE, map = FUNCTION)]`";
    let (mut identity, mut map) = (None, None);
    if attribute.meta.require_list().is_ok() {
        attribute.parse_nested_meta(|option| {
            match option.path.get_ident() {
                Some(name) if name == "identity" => identity = Some(option.value()?.parse()?),
                Some(name) if name == "map" => map = Some(option.value()?.parse()?),
                _ => return Err(option.error(USAGE)),
            }
            Ok(())
        })?;
    }
    match identity {
        Some(identity) => Ok(Kind::Reduce { identity, map }),
        None => refuse(attribute, USAGE),
    }
}

fn parameter(input: &FnArg, marks: &[Attribute]) -> Result<Parameter> {
    let FnArg::Typed(input) = input else {
        return refuse(input, "a kernel is a free function");
    };
    let (role, ty, is_borrowed) = role(&input.ty)?;
    let role = match (marks, role) {
        ([], role) => role,
        ([mark], Role::Value) if mark.path().is_ident("each") => Role::Each,
        ([_], Role::Value) if !is_borrowed => Role::At,
        _ => {
            return refuse(
                input,
                "write `#[each] x: T` for an item's input, and `x: &mut T` alone for its output",
            );
        }
    };
    let pattern = (*input.pat).clone();
    Ok(Parameter {
        pattern,
        role,
        ty,
        is_borrowed,
    })
}

fn role(ty: &Type) -> Result<(Role, Type, bool)> {
    let (target, mutability) = match ungrouped(ty) {
        Type::Reference(reference) => (
            ungrouped(&reference.elem),
            Some(reference.mutability.is_some()),
        ),
        own => (own, None),
    };
    let (role, element) = match (target, mutability) {
        (Type::Slice(_), Some(true)) => {
            return refuse(
                ty,
                "an item writes only its own element; take `&mut T` or `&mut [T; N]`, or add to `&Counters`",
            );
        }
        (Type::ImplTrait(_) | Type::TraitObject(_), _) => {
            return refuse(
                ty,
                "a launch passes data, not code; take a type parameter or an enum",
            );
        }
        (Type::Slice(slice), _) => (Role::Slice, (*slice.elem).clone()),
        (_, Some(false)) if is_named(target, "Counters") => {
            (Role::Counters, syn::parse_quote!(::core::primitive::u32))
        }
        _ if is_named(target, "Counters") => return refuse(ty, "write `&Counters`"),
        (_, Some(true)) => (Role::Mut, target.clone()),
        _ => grid(target).unwrap_or((Role::Value, target.clone())),
    };
    Ok((role, element, mutability == Some(false)))
}

/// A type from a `macro_rules!` comes in invisible brackets.
pub fn ungrouped(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => ungrouped(&group.elem),
        Type::Paren(paren) => ungrouped(&paren.elem),
        _ => ty,
    }
}

pub fn is_named(ty: &Type, name: &str) -> bool {
    matches!(ungrouped(ty), Type::Path(ty) if ty.path.segments.last().is_some_and(|last| last.ident == name))
}

fn grid(ty: &Type) -> Option<(Role, Type)> {
    let Type::Path(path) = ty else { return None };
    let PathArguments::AngleBracketed(generics) = &path.path.segments.last()?.arguments else {
        return None;
    };
    let mut arguments = generics
        .args
        .iter()
        .filter(|own| !matches!(own, GenericArgument::Lifetime(_)));
    let GenericArgument::Type(element) = arguments.next().filter(|_| is_named(ty, "Grid"))? else {
        return None;
    };
    let axes = arguments
        .next()
        .map_or(quote!(2), ToTokens::to_token_stream);
    Some((Role::Grid(axes), element.clone()))
}
