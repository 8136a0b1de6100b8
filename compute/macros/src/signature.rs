//! What the attributes and parameters of a kernel or a reduction say.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{
    Attribute, Block, Expr, FnArg, GenericArgument, Ident, ItemFn, Meta, Pat, PathArguments,
    Result, ReturnType, Signature, Type,
};

use crate::refuse;
use crate::replaced::is_replaced;

/// The methods that each `Kernels` has.
const RESERVED: [&str; 7] = [
    "new",
    "auto",
    "with_cache",
    "build",
    "source",
    "batch",
    "clone",
];

/// A free function, and the attributes that only this macro knows.
pub struct Marked {
    pub item: ItemFn,
    attributes: Vec<Attribute>,
    of_parameters: Vec<Vec<Attribute>>,
}

pub enum Kind {
    Helper,
    Kernel,
    Find,
    Filter {
        keeps_indices: bool,
    },
    Reduce {
        form: Combined,
        identity: Box<Expr>,
        map: Option<Ident>,
    },
}

/// What a function that combines two values is used for.
#[derive(Clone, Copy, PartialEq)]
pub enum Combined {
    All,
    EachRow,
    ByKey,
    Inclusive,
    Exclusive,
}

pub struct Parameter {
    pub pattern: Pat,
    pub role: Role,
    /// Of the value, or of each element.
    pub ty: Type,
    /// Whether the function takes a value or an item's element as `&T`.
    pub is_borrowed: bool,
    /// Whether it is a group's output, which the function replaces without reading it.
    pub is_replaced: bool,
}

impl Parameter {
    /// One that only the method has.
    pub fn of_method(name: &Ident, role: Role, ty: impl ToTokens) -> Self {
        Self {
            pattern: syn::parse_quote!(#name),
            role,
            ty: syn::parse_quote!(#ty),
            is_borrowed: false,
            is_replaced: false,
        }
    }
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
    Row,
    RowMut,
    Atomics,
    Append,
    Scatter,
    /// Its type is the parameter's.
    Group,
    Lanes,
    LanesMut,
    // The function has no parameter for the rest, but its method does.
    /// The output of a reduction that has a result for each row.
    RowResults,
    /// The output of a scan.
    Results,
    Keys,
    Kept,
    Indices,
}

impl Role {
    pub fn gives_items(&self) -> bool {
        matches!(
            self,
            Self::Each
                | Self::Keys
                | Self::Mut
                | Self::Row
                | Self::RowMut
                | Self::Lanes
                | Self::LanesMut
        )
    }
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
            attributes: take(
                &mut item.attrs,
                &["kernel", "reduce", "find", "scan", "filter"],
            ),
            item: item.clone(),
        }
    }

    pub fn name(&self) -> &Ident {
        &self.item.sig.ident
    }

    pub fn is_helper(&self) -> bool {
        self.attributes.is_empty()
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
            Kind::Find if result_of(signature).to_string() != "bool" => {
                refuse(name, "a search tests one item; have it return a `bool`")
            }
            Kind::Filter { .. } if result_of(signature).to_string() != "bool" => {
                refuse(name, "a filter tests one item; have it return a `bool`")
            }
            Kind::Reduce { .. } if !returns || signature.inputs.len() != 2 => refuse(
                name,
                "a reduction or a scan combines two values; write `fn(a: T, b: T) -> T`",
            ),
            _ => Ok(kind),
        }
    }

    /// Those of a kernel or a map, whose arguments come from a launch.
    pub fn parameters(&self) -> Result<Vec<Parameter>> {
        let inputs = self.item.sig.inputs.iter().zip(&self.of_parameters);
        let all: Vec<_> = inputs
            .map(|(input, marks)| parameter(input, marks, &self.item.block))
            .collect::<Result<_>>()?;
        if let Some(second) = all.iter().filter(|own| matches!(own.role, Role::At)).nth(1) {
            return refuse(
                &second.pattern,
                "an item has one index; for two dimensions write `#[at] at: [usize; 2]`",
            );
        }
        let groups = Vec::from_iter(all.iter().filter(|own| matches!(own.role, Role::Group)));
        for own in &all {
            let advice = match (&own.role, &groups[..]) {
                (Role::Lanes | Role::LanesMut, []) => {
                    "only a group has lanes; take a `group: Group<ROWS, COLUMNS>` too"
                }
                (Role::Each | Role::Mut | Role::Row | Role::RowMut | Role::At, [_, ..]) => {
                    "a group has an item for each lane; take `#[each] x: &Lanes<T, ROWS, COLUMNS>` or `x: &mut Lanes<…>`"
                }
                (Role::Group, [first, _, ..]) if !std::ptr::eq(own, *first) => {
                    "a kernel has one group"
                }
                _ => continue,
            };
            return refuse(&own.pattern, advice);
        }
        if !all
            .iter()
            .any(|own| own.role.gives_items() || matches!(own.role, Role::At | Role::Group))
        {
            return refuse(
                self.name(),
                "nothing says how many items there are; take an `#[at] i: usize`, an `#[each] x: T` or an `out: &mut T`",
            );
        }
        Ok(all)
    }

    /// Those of a map, a filter or a search.
    pub fn map_parameters(&self) -> Result<Vec<Parameter>> {
        let all = self.parameters()?;
        let reads = |own: &&Parameter| {
            matches!(
                own.role,
                Role::Value | Role::Each | Role::Row | Role::At | Role::Slice | Role::Grid(_)
            )
        };
        match all.iter().find(|own| !reads(own)) {
            Some(own) => refuse(
                &own.pattern,
                "a map, a filter or a search only reads, item by item; do this in a `#[kernel]`",
            ),
            None => Ok(all),
        }
    }
}

fn kind(attributes: &[Attribute]) -> Result<Kind> {
    let attribute = match attributes {
        [] => return Ok(Kind::Helper),
        [one] if one.path().is_ident("kernel") => {
            return one.meta.require_path_only().map(|_| Kind::Kernel);
        }
        [one] if one.path().is_ident("find") => {
            return one.meta.require_path_only().map(|_| Kind::Find);
        }
        [one] if one.path().is_ident("filter") => {
            return match &one.meta {
                Meta::Path(_) => Ok(Kind::Filter {
                    keeps_indices: false,
                }),
                Meta::List(list) if list.tokens.to_string() == "indices" => Ok(Kind::Filter {
                    keeps_indices: true,
                }),
                _ => refuse(one, "write `#[filter]` or `#[filter(indices)]`"),
            };
        }
        [one] => one,
        [_, second, ..] => {
            return refuse(
                second,
                "a function has one of `#[kernel]`, `#[reduce]` and their kin; call it from a second one",
            );
        }
    };
    let (usage, mut form, others) = match attribute.path().is_ident("scan") {
        true => (
            "write `#[scan(identity = VALUE)]`, perhaps with `map = FUNCTION` and `exclusive`",
            Combined::Inclusive,
            &[("exclusive", Combined::Exclusive)][..],
        ),
        false => (
            "write `#[reduce(identity = VALUE)]`, perhaps with `map = FUNCTION`, and with `each_row` or `by_key`",
            Combined::All,
            &[("each_row", Combined::EachRow), ("by_key", Combined::ByKey)][..],
        ),
    };
    let (mut identity, mut map, plain) = (None, None, form);
    if attribute.meta.require_list().is_ok() {
        attribute.parse_nested_meta(|option| {
            match option.path.get_ident() {
                Some(name) if name == "identity" => identity = Some(option.value()?.parse()?),
                Some(name) if name == "map" => map = Some(option.value()?.parse()?),
                _ => match others
                    .iter()
                    .find(|own| option.path.is_ident(own.0) && form == plain)
                {
                    Some(own) => form = own.1,
                    None => return Err(option.error(usage)),
                },
            }
            Ok(())
        })?;
    }
    match identity {
        Some(identity) => Ok(Kind::Reduce {
            identity,
            map,
            form,
        }),
        None => refuse(attribute, usage),
    }
}

fn parameter(input: &FnArg, marks: &[Attribute], body: &Block) -> Result<Parameter> {
    let FnArg::Typed(input) = input else {
        return refuse(input, "a kernel is a free function");
    };
    let (role, ty, is_borrowed) = role(&input.ty)?;
    let role = match (marks, role) {
        ([], Role::Lanes) => return refuse(input, "write `#[each]` before an input's `&Lanes`"),
        ([], role) => role,
        ([mark], Role::Slice) if mark.path().is_ident("each") => Role::Row,
        ([mark], Role::Lanes) if mark.path().is_ident("each") => Role::Lanes,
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
        is_replaced: matches!(role, Role::LanesMut) && is_replaced(&pattern, body),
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
        (Type::Slice(slice), Some(true)) => (Role::RowMut, (*slice.elem).clone()),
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
        _ if is_named(target, "Group") && arguments_of(target).len() == 2 => {
            (Role::Group, target.clone())
        }
        (_, Some(is_mutable)) if view(target).is_some() => match view(target) {
            Some((Role::Lanes, element)) => (
                if is_mutable {
                    Role::LanesMut
                } else {
                    Role::Lanes
                },
                element,
            ),
            Some(found) if !is_mutable => found,
            _ => return refuse(ty, "all items share this; write `&` without `mut`"),
        },
        (_, None) if view(target).is_some() => return refuse(ty, "take this by reference"),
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

/// The arguments of a type's last name, without lifetimes.
fn arguments_of(ty: &Type) -> Vec<&GenericArgument> {
    let last = if let Type::Path(path) = ty {
        path.path.segments.last()
    } else {
        None
    };
    match last.map(|last| &last.arguments) {
        Some(PathArguments::AngleBracketed(all)) => all
            .args
            .iter()
            .filter(|own| !matches!(own, GenericArgument::Lifetime(_)))
            .collect(),
        _ => Vec::new(),
    }
}

fn grid(ty: &Type) -> Option<(Role, Type)> {
    match &arguments_of(ty)[..] {
        [GenericArgument::Type(element), axes @ ..] if is_named(ty, "Grid") => Some((
            Role::Grid(axes.first().map_or(quote!(2), ToTokens::to_token_stream)),
            element.clone(),
        )),
        _ => None,
    }
}

fn view(ty: &Type) -> Option<(Role, Type)> {
    let all = [
        ("Atomics", Role::Atomics),
        ("Append", Role::Append),
        ("Scatter", Role::Scatter),
        ("Lanes", Role::Lanes),
    ];
    match (
        all.into_iter().find(|(name, _)| is_named(ty, name)),
        arguments_of(ty).first(),
    ) {
        (Some((_, role)), Some(GenericArgument::Type(element))) => Some((role, element.clone())),
        _ => None,
    }
}
