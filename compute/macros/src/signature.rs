//! What a function's attributes and parameters say.

use syn::{
    Attribute, Expr, FnArg, GenericArgument, Ident, ItemFn, Pat, PathArguments, Result, ReturnType,
    Type,
};

use crate::refuse;

/// The methods that each `Kernels` has.
const RESERVED: [&str; 5] = ["new", "with_cache", "build", "source", "batch"];

pub struct Function {
    /// Without the attributes that only this macro knows.
    pub item: ItemFn,
    pub kind: Kind,
    pub parameters: Vec<Parameter>,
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
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Value,
    /// `&T`, which the device passes by value.
    Ref,
    Each,
    At,
    Mut,
    Slice,
    Grid,
    Counters,
}

/// Removes the attributes that rustc would not know, and gives those of the function and of each parameter.
pub fn take_attributes(item: &mut ItemFn) -> (Vec<Attribute>, Vec<Vec<Attribute>>) {
    let take = |attributes: &mut Vec<Attribute>, names: [&str; 2]| {
        let is_own =
            |attribute: &mut Attribute| names.iter().any(|name| attribute.path().is_ident(name));
        attributes.extract_if(.., is_own).collect()
    };
    let of_parameters = item.sig.inputs.iter_mut().map(|input| match input {
        FnArg::Typed(input) => take(&mut input.attrs, ["each", "at"]),
        FnArg::Receiver(_) => Vec::new(),
    });
    let of_parameters = of_parameters.collect();
    (take(&mut item.attrs, ["kernel", "reduce"]), of_parameters)
}

impl Function {
    pub fn new(mut item: ItemFn) -> Result<Self> {
        let (attributes, marks) = take_attributes(&mut item);
        let signature = &item.sig;
        if !signature.generics.params.is_empty() {
            return refuse(
                &signature.generics,
                "a device has no generics; write a function for each type",
            );
        }
        if signature.asyncness.is_some() || signature.unsafety.is_some() || signature.abi.is_some()
        {
            return refuse(
                signature,
                "a device runs plain, safe functions; write `fn` or `const fn`",
            );
        }
        if let Some(cfg) = item
            .attrs
            .iter()
            .find(|attribute| attribute.path().is_ident("cfg"))
        {
            return refuse(
                cfg,
                "put `#[cfg]` on the whole module, or move this function out of it",
            );
        }
        let parameters = signature.inputs.iter().zip(&marks);
        let function = Self {
            kind: kind(&attributes)?,
            parameters: parameters
                .map(|(input, marks)| parameter(input, marks))
                .collect::<Result<_>>()?,
            item,
        };
        function.check_entry()?;
        Ok(function)
    }

    pub fn name(&self) -> &Ident {
        &self.item.sig.ident
    }

    pub fn result(&self) -> Option<&Type> {
        match &self.item.sig.output {
            ReturnType::Type(_, ty) if !matches!(&**ty, Type::Tuple(unit) if unit.elems.is_empty()) => {
                Some(ty)
            }
            _ => None,
        }
    }

    fn check_entry(&self) -> Result<()> {
        let name = self.name();
        match (&self.kind, self.result(), &self.parameters[..]) {
            (Kind::Helper, ..) => Ok(()),
            _ if RESERVED.iter().any(|reserved| name == reserved) => refuse(
                name,
                format!("`Kernels` has a method `{name}` of its own; choose another name"),
            ),
            (Kind::Kernel, Some(ty), _) => refuse(
                ty,
                "a kernel returns nothing; take an `out: &mut T`, and write to that",
            ),
            (Kind::Kernel, None, _) => self.check_launch(),
            (Kind::Reduce { .. }, Some(_), [a, b])
                if a.role == Role::Value && b.role == Role::Value =>
            {
                Ok(())
            }
            (Kind::Reduce { .. }, ..) => refuse(
                name,
                "a reduction combines two values; write `fn(a: T, b: T) -> T`",
            ),
        }
    }

    /// Checks a kernel or a map, whose arguments come from a launch.
    fn check_launch(&self) -> Result<()> {
        let with = |role| self.parameters.iter().filter(move |own| own.role == role);
        if let Some(own) = with(Role::Ref).next() {
            return refuse(
                &own.ty,
                "take this by value, or as `#[each] x: T` for each item's own",
            );
        }
        if let Some(second) = with(Role::At).nth(1) {
            return refuse(
                &second.pattern,
                "an item has one index; for two dimensions write `#[at] at: [usize; 2]`",
            );
        }
        if with(Role::Each).chain(with(Role::Mut)).next().is_none() {
            return refuse(
                self.name(),
                "nothing says how many items there are; take an `#[each] x: T` or an `out: &mut T`",
            );
        }
        Ok(())
    }

    pub fn check_map(&self) -> Result<()> {
        for own in &self.parameters {
            if let (Role::Mut | Role::Counters, _) | (Role::At, Type::Array(_)) =
                (own.role, &own.ty)
            {
                return refuse(
                    &own.pattern,
                    "a map only reads, in one dimension; do this in a `#[kernel]`",
                );
            }
        }
        self.check_launch()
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
        return refuse(
            input,
            "a device has no methods; take a parameter with a type",
        );
    };
    let (role, ty) = role(&input.ty)?;
    let role = match (marks, role) {
        ([], _) => role,
        ([mark], Role::Value) if mark.path().is_ident("each") => Role::Each,
        ([_], Role::Value) if is_index(&ty) => Role::At,
        ([_], Role::Value) => {
            return refuse(
                ty,
                "an item's index is a `usize`, or a `[usize; 2]` of row and column",
            );
        }
        _ => {
            return refuse(
                input,
                "write `#[each] x: T` by value for an input, and `x: &mut T` alone for an output",
            );
        }
    };
    let pattern = (*input.pat).clone();
    Ok(Parameter { pattern, role, ty })
}

fn role(ty: &Type) -> Result<(Role, Type)> {
    Ok(match ungrouped(ty) {
        Type::Reference(reference) => match (ungrouped(&reference.elem), reference.mutability) {
            (Type::Slice(_), Some(_)) => {
                return refuse(
                    ty,
                    "an item writes only its own element; take `&mut T` or `&mut [T; N]`, or add to `&Counters`",
                );
            }
            (Type::Slice(slice), None) => (Role::Slice, (*slice.elem).clone()),
            (to, None) if is_named(to, "Counters") => {
                (Role::Counters, syn::parse_quote!(::core::primitive::u32))
            }
            (to, _) if is_named(to, "Counters") => return refuse(ty, "write `&Counters`"),
            (to, _) if is_named(to, "Grid") => {
                return refuse(ty, "write `Grid<T>`, which is a view already");
            }
            (to, None) => (Role::Ref, to.clone()),
            (to, Some(_)) => (Role::Mut, to.clone()),
        },
        own if is_named(own, "Counters") => return refuse(ty, "write `&Counters`"),
        own => grid_element(own).map_or((Role::Value, own.clone()), |element| {
            (Role::Grid, element.clone())
        }),
    })
}

/// A type from a `macro_rules!` comes in invisible brackets.
fn ungrouped(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => ungrouped(&group.elem),
        Type::Paren(paren) => ungrouped(&paren.elem),
        _ => ty,
    }
}

fn is_named(ty: &Type, name: &str) -> bool {
    matches!(ungrouped(ty), Type::Path(ty) if ty.path.segments.last().is_some_and(|last| last.ident == name))
}

fn is_index(ty: &Type) -> bool {
    match ty {
        Type::Array(array) => {
            is_named(&array.elem, "usize")
                && quote::ToTokens::to_token_stream(&array.len).to_string() == "2"
        }
        _ => is_named(ty, "usize"),
    }
}

fn grid_element(ty: &Type) -> Option<&Type> {
    if let Type::Path(path) = ty
        && is_named(ty, "Grid")
        && let PathArguments::AngleBracketed(generics) = &path.path.segments.last()?.arguments
        && let GenericArgument::Type(element) = generics.args.last()?
    {
        return Some(element);
    }
    None
}
