//! The twins of standard methods, from their signatures.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::punctuated::Punctuated;
use syn::{FnArg, Ident, ItemTrait, Result, Token, TraitItem, parse_quote};

use crate::names::twin_of;
use crate::signature::result_of;

/// `#[also(…)]` names more methods of the same signature. `#[marker(…)]` and `#[kind(…)]` replace the
/// twin's defaults.
pub fn expand(default_kind: &TokenStream, mut item: ItemTrait) -> Result<TokenStream> {
    for method in &mut item.items {
        let TraitItem::Fn(original) = method else {
            continue;
        };
        let (mut signature, mut names) = (original.sig.clone(), vec![original.sig.ident.clone()]);
        let (mut marker, mut kind) = (quote!(Builtin), default_kind.clone());
        for attribute in &original.attrs {
            match attribute.path().require_ident()?.to_string().as_str() {
                "marker" => marker = attribute.parse_args()?,
                "kind" => kind = attribute.parse_args()?,
                _ => names.extend(
                    attribute.parse_args_with(Punctuated::<Ident, Token![,]>::parse_terminated)?,
                ),
            }
        }
        for input in &mut signature.inputs {
            if let FnArg::Typed(input) = input {
                input.pat = parse_quote!(_);
            }
        }
        let result = result_of(&signature);
        signature.output = parse_quote!(-> Twin<#result, #marker, #kind>);
        let twins = names.iter().map(|name| {
            signature.ident = twin_of(name);
            quote!(#signature { Twin::NEW })
        });
        *method = TraitItem::Verbatim(twins.collect());
    }
    Ok(item.into_token_stream())
}
