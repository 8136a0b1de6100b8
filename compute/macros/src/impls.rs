//! The twins of the methods of impls and traits.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::{
    Error, FnArg, GenericArgument, ImplItem, ImplItemFn, ItemImpl, ItemTrait, PathArguments,
    Result, TraitItem, Type, parse_quote,
};

use crate::body::remove_hints;
use crate::module::{Context, is_for_host};
use crate::signature::is_named;
use crate::twin::{self, Owner, Standalone, Twin, allow_all, name_of, value_bounds};

/// The methods of the operators' traits. Each also has a form that ends in `_assign`.
const OPERATORS: [&str; 12] = [
    "add", "sub", "mul", "div", "rem", "bitand", "bitor", "bitxor", "shl", "shr", "neg", "not",
];

/// Standard traits whose impls the library looks up by their types' names.
const LOOKED_UP: &str =
    "From Into TryFrom Iterator IntoIterator PartialEq PartialOrd Ord Clone Sum Product";

/// Traits that no kernel calls, or that the host calls for it.
const LEFT_ALONE: &str = "AsMut AsRef Binary Borrow BorrowMut Copy Debug Default Deref DerefMut Deserialize Display \
    DoubleEndedIterator Drop Eq Error ExactSizeIterator Extend FromIterator FromStr FusedIterator Hash LowerExp LowerHex \
    Serialize TensorElement UpperHex";

/// Tells an operator from the others in the library's `Implements`.
pub fn operator_number(method: &str) -> Option<usize> {
    let plain = method.strip_suffix("_assign");
    let place = OPERATORS
        .iter()
        .position(|own| *own == plain.unwrap_or(method))?;
    Some(2 * place + usize::from(plain.is_some()))
}

fn is_among(name: &syn::Ident, names: &str) -> bool {
    names.split(' ').any(|own| name == own)
}

fn methods(item: &ItemImpl) -> impl Iterator<Item = &ImplItemFn> {
    item.items.iter().filter_map(|own| match own {
        ImplItem::Fn(method) => Some(method),
        _ => None,
    })
}

/// The trait's name, and its first parameter.
fn trait_of(item: &ItemImpl) -> Option<(&syn::Ident, Option<&Type>)> {
    let last = item.trait_.as_ref()?.0.segments.last()?;
    let parameter = match &last.arguments {
        PathArguments::AngleBracketed(arguments) => {
            arguments.args.iter().find_map(|own| match own {
                GenericArgument::Type(ty) => Some(ty),
                _ => None,
            })
        }
        _ => None,
    };
    Some((&last.ident, parameter))
}

fn owner_of(item: &ItemImpl) -> Owner {
    let (self_ty, mut generics) = ((*item.self_ty).clone(), item.generics.clone());
    let mut owner = Owner {
        generics: generics.clone(),
        self_parameter: None,
        self_ty,
        qualifier: quote!(),
        types: Default::default(),
    };
    let (ty, path) = (
        &item.self_ty,
        item.trait_.as_ref().map(|(path, _)| owner.substitute(path)),
    );
    owner.qualifier = path.map_or(quote!(<#ty>), |path| quote!(<#ty as #path>));
    let types = item.items.iter().filter_map(|own| match own {
        ImplItem::Type(ty) => Some(ty.ident.clone()),
        _ => None,
    });
    generics.make_where_clause();
    Owner {
        generics,
        types: (types.collect(), owner.qualifier.clone()),
        ..owner
    }
}

fn with_value_bounds(mut owner: Owner, context: &Context) -> Owner {
    let bounds = value_bounds(&owner.generics, context);
    owner.generics.make_where_clause().predicates.extend(bounds);
    owner
}

/// The items to add beside an impl. It may gain twins itself. `others` are the module's impls.
pub fn of_impl(
    item: &mut ItemImpl,
    others: &[ItemImpl],
    context: &Context,
    table: &mut Vec<TokenStream>,
) -> TokenStream {
    let original = item.clone();
    let mut kept = Vec::new();
    for own in &mut item.items {
        if let ImplItem::Fn(method) = own
            && !is_for_host(&mut method.attrs)
        {
            kept.push(method.clone());
            remove_hints(&mut method.block);
            crate::module::inline(&mut method.attrs);
        }
    }
    let added = match trait_of(&original) {
        _ if item.unsafety.is_some() || is_named(&item.self_ty, "Kernels") => Ok(quote!()),
        None => Ok(inherent(&original, &kept, context)),
        Some((name, _)) if is_among(name, LEFT_ALONE) || name == "IndexMut" => Ok(quote!()),
        Some((name, _)) if name == "Index" => index(&original, others, context),
        Some((name, _)) if is_among(name, LOOKED_UP) => looked_up(&original, &kept, context, table),
        Some((name, _)) => match &kept[..] {
            [method]
                if operator_number(&method.sig.ident.to_string()).is_some()
                    && name.to_string().to_lowercase()
                        == method.sig.ident.to_string().replace('_', "") =>
            {
                operator(&original, method, context, table)
            }
            _ => Ok(of_device_trait(item, &kept, context)),
        },
    };
    added.unwrap_or_else(Error::into_compile_error)
}

fn inherent(item: &ItemImpl, methods: &[ImplItemFn], context: &Context) -> TokenStream {
    let (owner, allow) = (with_value_bounds(owner_of(item), context), allow_all());
    let twins = methods.iter().map(|method| {
        let kind = match method.sig.inputs.first() {
            Some(FnArg::Receiver(receiver))
                if matches!(receiver.kind, syn::ReceiverKind::Reference(..)) =>
            {
                quote!(ByRef<Self>)
            }
            _ => quote!(ByValue),
        };
        let twin = Twin::of_method(
            &method.sig,
            &owner,
            kind,
            value_bounds(&item.generics, context),
        );
        let (visibility, twin) = (
            &method.vis,
            twin::of_method(&owner, twin, &method.block, context),
        );
        twin.map_or_else(
            Error::into_compile_error,
            |twin| quote!(#[doc(hidden)] #visibility #twin),
        )
    });
    let ((generics, _, bounds), ty) = (item.generics.split_for_impl(), &item.self_ty);
    quote!(#allow impl #generics #ty #bounds { #(#twins)* })
}

/// The twins go into the impl, so that a bound on the trait brings them along.
fn of_device_trait(item: &mut ItemImpl, methods: &[ImplItemFn], context: &Context) -> TokenStream {
    let (owner, allow) = (owner_of(item), allow_all());
    let is_whole = methods.len() == self::methods(item).count();
    let mut errors = TokenStream::new();
    for method in methods {
        let twin = Twin::of_method(&method.sig, &owner, quote!(Unguarded), Vec::new());
        match twin::of_method(&owner, twin, &method.block, context) {
            Ok(twin) => item.items.push(ImplItem::Verbatim(quote!(#allow #twin))),
            Err(error) => errors.extend(error.into_compile_error()),
        }
    }
    let at = crate::names::hidden(syn::spanned::Spanned::span(
        &item.trait_.as_ref().map(|own| &own.1),
    ));
    item.items.push(ImplItem::Verbatim(
        quote::quote_spanned!(at=> fn is_from_a_device_module() -> bool { #is_whole }),
    ));
    errors
}

/// The marker of a method whose twin is no method, and the expression of its describer.
fn described(owner: &Owner, method: &ImplItemFn, context: &Context) -> Result<TokenStream> {
    let (mut function, name) = (
        Standalone::new(Some(owner), &method.sig, &method.block, context)?,
        format_ident!("__Body"),
    );
    // Lowering goes by values, so any iterator can stand for the one that `sum` is given.
    if let Some(iterator) = function
        .arguments
        .last_mut()
        .filter(|_| is_among(&method.sig.ident, "sum product"))
    {
        *iterator = quote!(::core::iter::Empty<_>);
    }
    let (marker, ty) = (function.marker(&name, context), function.marker_type(&name));
    Ok(quote!({ #marker #ty::function }))
}

/// An impl of one of the library's traits, with the generics of `owner`.
fn implement(
    owner: &Owner,
    name: TokenStream,
    callee: TokenStream,
    context: &Context,
) -> TokenStream {
    let ((generics, _, bounds), ty) = (owner.generics.split_for_impl(), &owner.self_ty);
    let (private, allow) = (context.private(), allow_all());
    quote! {
        #allow
        impl #generics #private::#name for #ty #bounds {
            fn callee() -> #private::Callee { #private::Callee::#callee }
        }
    }
}

/// A table has one entry for each type, so an impl with parameters other than lifetimes has none.
fn has_entry(item: &ItemImpl) -> bool {
    item.generics.params.len() == item.generics.lifetimes().count()
}

fn entry(
    item: &ItemImpl,
    method: &ImplItemFn,
    right: &TokenStream,
    callee: TokenStream,
    context: &Context,
) -> TokenStream {
    let (name, ty, private) = (
        method.sig.ident.to_string(),
        &item.self_ty,
        context.private(),
    );
    let (lifetimes, _, bounds) = item.generics.split_for_impl();
    quote! {{
        fn __types #lifetimes() -> #private::TypeNames #bounds { [::core::any::type_name::<#ty>(), ::core::any::type_name::<#right>()] }
        fn __callee #lifetimes() -> #private::Callee #bounds { #callee }
        #private::Implementation { method: #name, types: __types, callee: __callee }
    }}
}

fn operator(
    item: &ItemImpl,
    method: &ImplItemFn,
    context: &Context,
    table: &mut Vec<TokenStream>,
) -> Result<TokenStream> {
    let (owner, number) = (
        with_value_bounds(owner_of(item), context),
        operator_number(&method.sig.ident.to_string()),
    );
    let right = match (
        trait_of(item).and_then(|(_, right)| right),
        method.sig.inputs.len(),
    ) {
        (_, 1) => quote!(()),
        (right, _) => owner.substitute(&right.map_or(quote!(Self), Type::to_token_stream)),
    };
    let (describer, ty, private) = (
        described(&owner, method, context)?,
        &item.self_ty,
        context.private(),
    );
    if has_entry(item) {
        let again = quote!(<#ty as #private::Implements<#right, #number>>::callee());
        table.push(entry(item, method, &right, again, context));
    }
    Ok(implement(
        &owner,
        quote!(Implements<#right, #number>),
        quote!(Function(#describer)),
        context,
    ))
}

fn index(item: &ItemImpl, others: &[ItemImpl], context: &Context) -> Result<TokenStream> {
    let key = |own: &ItemImpl| {
        let (ty, index) = (&own.self_ty, trait_of(own).and_then(|(_, index)| index));
        quote!(#ty #index).to_string()
    };
    let mutable = others.iter().find(|own| {
        trait_of(own).is_some_and(|(name, _)| name == "IndexMut") && key(own) == key(item)
    });
    let (reader, position) = (owner_of(item), trait_of(item).and_then(|(_, index)| index));
    let mut owner = with_value_bounds(owner_of(mutable.unwrap_or(item)), context);
    owner.types = reader.types.clone();
    let reader = Owner {
        generics: owner.generics.clone(),
        ..reader
    };
    let describe = |own: &ItemImpl, owner| {
        methods(own)
            .next()
            .map(|method| described(owner, method, context))
            .transpose()
    };
    let (read, write) = (
        describe(item, &reader)?,
        mutable
            .map(|own| describe(own, &owner))
            .transpose()?
            .flatten(),
    );
    let write = write.map_or(quote!(None), |write| quote!(Some(#write)));
    Ok(implement(
        &owner,
        quote!(Indexes<#position>),
        quote!(Index(#read, ::core::option::Option::#write)),
        context,
    ))
}

fn looked_up(
    item: &ItemImpl,
    methods: &[ImplItemFn],
    context: &Context,
    table: &mut Vec<TokenStream>,
) -> Result<TokenStream> {
    let owner = owner_of(item);
    let right = trait_of(item).and_then(|(_, right)| right);
    let right = owner.substitute(&right.map_or(quote!(Self), Type::to_token_stream));
    let is_wanted = |method: &&ImplItemFn| {
        has_entry(item)
            && (method.sig.generics.params.is_empty() || is_among(&method.sig.ident, "sum product"))
            && method.sig.ident != "size_hint"
    };
    for method in methods.iter().filter(is_wanted) {
        let (describer, private) = (described(&owner, method, context)?, context.private());
        table.push(entry(
            item,
            method,
            &right,
            quote!(#private::Callee::Function(#describer)),
            context,
        ));
    }
    Ok(quote!())
}

/// Adds a twin for each method. In an impl outside any `#[device]` module, they all refuse.
pub fn of_trait(item: &mut ItemTrait, context: &Context) -> TokenStream {
    let (name, root, private, allow) = (&item.ident, &context.root, context.private(), allow_all());
    let (parameter, mut generics) = (format_ident!("__Self"), item.generics.clone());
    let arguments = generics.params.iter().map(name_of);
    let path = quote!(#name<#(#arguments),*>);
    let bounds = value_bounds(&generics, context);
    generics
        .params
        .push(parse_quote!(#parameter: #path + #root::Value));
    generics
        .make_where_clause()
        .predicates
        .extend(bounds.clone());
    let owner = Owner {
        generics,
        self_ty: parse_quote!(#parameter),
        qualifier: quote!(<#parameter as #path>),
        self_parameter: Some(parameter),
        types: Default::default(),
    };
    let (mut twins, mut errors) = (Vec::new(), TokenStream::new());
    for own in &mut item.items {
        let TraitItem::Fn(method) = own else { continue };
        if is_for_host(&mut method.attrs) {
            continue;
        }
        let mut twin = Twin::of_method(
            &method.sig,
            &owner,
            quote!(Unguarded),
            vec![parse_quote!(Self: ::core::marker::Sized)],
        );
        let twin = match &mut method.default {
            Some(block) => {
                twin.bounds.extend(
                    bounds
                        .iter()
                        .cloned()
                        .chain([parse_quote!(Self: #root::Value)]),
                );
                twin.only_if = Some(quote!(<__Self as #path>::is_from_a_device_module()));
                let twin = twin::of_method(&owner, twin, block, context);
                remove_hints(block);
                twin
            }
            None => Ok(twin.emit(context, |_| quote!(#private::Foreign))),
        };
        match twin {
            Ok(twin) => twins.push(TraitItem::Verbatim(quote!(#[doc(hidden)] #allow #twin))),
            Err(error) => errors.extend(error.into_compile_error()),
        }
    }
    item.items.append(&mut twins);
    item.items.push(parse_quote! {
        #[doc(hidden)]
        #allow
        fn is_from_a_device_module() -> bool where Self: ::core::marker::Sized { false }
    });
    errors
}
