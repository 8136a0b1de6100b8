//! The pieces of generated code that call the library: a tree's nodes, its types and its bounds.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::{Expr, Ident};

/// Passes `expr` through a method of the library's `Bounds`, whose error then points to `at`.
pub fn require(bound: &str, at: Span, expr: &impl ToTokens) -> Expr {
    let at = Span::call_site().located_at(at);
    let bound = Ident::new(bound, at);
    Expr::Verbatim(quote_spanned!(at=> __bounds.#bound(#expr)))
}

pub fn type_of(ty: &impl ToTokens) -> TokenStream {
    quote!(__private::type_of::<#ty, _>())
}

pub fn line(at: Span) -> TokenStream {
    quote_spanned!(at=> ::core::line!())
}

pub fn node(variant: TokenStream) -> TokenStream {
    quote!(__private::Expr::#variant)
}

pub fn boxed(tree: TokenStream) -> TokenStream {
    quote!(::std::boxed::Box::new(#tree))
}

/// Not `vec!`, as macros nest only so deep.
pub fn list(items: impl IntoIterator<Item = TokenStream>) -> TokenStream {
    let items = items.into_iter();
    quote!(::std::vec::Vec::from([#(#items),*]))
}

pub fn block(statements: Vec<TokenStream>) -> TokenStream {
    let statements = list(statements);
    node(quote!(Block(#statements)))
}

pub fn unit() -> TokenStream {
    block(Vec::new())
}

pub fn if_(condition: TokenStream, then: TokenStream, otherwise: TokenStream) -> TokenStream {
    let parts = boxed(quote!([#condition, #then, #otherwise]));
    node(quote!(If(#parts)))
}

pub fn and(a: TokenStream, b: TokenStream) -> TokenStream {
    if_(a, b, quote!(__private::constant(false)))
}

pub fn assign(
    place: TokenStream,
    operator: Option<TokenStream>,
    value: TokenStream,
) -> TokenStream {
    let operator = operator.map_or(quote!(None), |operator| quote!(Some(#operator)));
    let (place, value) = (boxed(place), boxed(value));
    node(
        quote!(Assign { place: #place, operator: ::core::option::Option::#operator, value: #value }),
    )
}
