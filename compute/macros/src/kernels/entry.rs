//! What every method of `Kernels` has: its generics, its signature, and the type that describes it.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::{GenericParam, Generics, Result, parse_quote_spanned};

use crate::module::Context;
use crate::names::marker_of;
use crate::refuse;
use crate::signature::{Kind, Marked};
use crate::stages::Stages;
use crate::twin::{name_of, turbofish};

/// The type parameter that a method has for its keys or its indices.
pub const NUMBER: &str = "__Number";

/// What one kernel or reduction adds.
pub struct Entry {
    pub items: TokenStream,
    pub method: TokenStream,
    /// The type that describes it, unless that is generic.
    pub plain: Option<TokenStream>,
}

/// The generics of an entry: those of its functions, whose types must cross threads.
pub fn generics_of(functions: &[&Marked], context: &Context) -> Generics {
    let (mut all, root) = (Generics::default(), &context.root);
    for generics in functions.iter().map(|function| &function.item.sig.generics) {
        for parameter in &generics.params {
            let mut bare = parameter.clone();
            if let GenericParam::Type(syn::TypeParam { ident, bounds, .. }) = &mut bare {
                let bounds = std::mem::take(bounds).into_iter();
                let predicate = parse_quote_spanned!(ident.span()=> #ident: #(#bounds +)* #root::Value + ::core::clone::Clone + ::core::marker::Send + ::core::marker::Sync);
                all.make_where_clause().predicates.push(predicate);
            }
            if !all
                .params
                .iter()
                .any(|known| name_of(known).to_string() == name_of(parameter).to_string())
            {
                all.params.push(bare);
            }
        }
        let predicates = generics
            .where_clause
            .iter()
            .flat_map(|clause| clause.predicates.clone());
        all.make_where_clause().predicates.extend(predicates);
    }
    all
}

pub fn describer(function: &Marked) -> TokenStream {
    let (marker, given) = (
        marker_of(function.name()),
        turbofish(&function.item.sig.generics),
    );
    quote!(#marker #given::function)
}

/// `body` is given the type that describes the entry.
pub fn entry(
    function: &Marked,
    generics: &Generics,
    Stages {
        described,
        declared,
        ..
    }: &Stages,
    [item, form, result]: [TokenStream; 3],
    body: impl FnOnce(&TokenStream) -> TokenStream,
    context: &Context,
) -> Result<Entry> {
    if let Some(lifetime) = generics.lifetimes().next() {
        return refuse(lifetime, "a launch chooses the lifetimes; leave them out");
    }
    let (name, visibility, root) = (function.name(), &function.item.vis, &context.root);
    let (marker, shown) = (format_ident!("__Entry_{name}"), name.unraw().to_string());
    let (parameters, (declare, arguments, bounds)) = (&generics.params, generics.split_for_impl());
    let (ty, types) = (
        quote!(#marker #arguments),
        generics.type_params().map(|own| &own.ident),
    );
    let (body, line) = (
        body(&ty),
        quote::quote_spanned!(name.span()=> ::core::line!()),
    );
    let watcher = matches!(function.kind(), Ok(Kind::Find)).then(|| quote!('__watcher,));
    let docs = function
        .item
        .attrs
        .iter()
        .filter(|attribute| attribute.path().is_ident("doc"));
    Ok(Entry {
        items: quote! {
            struct #marker<#parameters>(::core::marker::PhantomData<(#(#types,)*)>);

            impl #declare __private::DescribeEntry for #ty #bounds {
                const NAME: &'static str = #shown;

                fn description() -> __private::Description {
                    __private::Description {
                        location: (::core::file!(), #line),
                        parameters: ::std::vec![#(#described),*],
                        item: #item,
                        form: __private::Form::#form,
                    }
                }
            }
        },
        method: quote! {
            #(#docs)*
            #visibility fn #name<#watcher #parameters>(&self, #(#declared),*) -> #root::Result<#result> #bounds { #body }
        },
        plain: match parameters.first() {
            None => Some(ty),
            // The user's functions do not depend on it.
            Some(only) if parameters.len() == 1 && name_of(only).to_string() == NUMBER => {
                Some(quote!(#marker<::core::primitive::u32>))
            }
            Some(_) => None,
        },
    })
}
