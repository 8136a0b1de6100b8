//! The attribute of `dyncl-compute`. Use it through that crate, which documents it.
//!
//! Nothing here is trusted, and the generated code is safe. Spelling only chooses the form of that code:
//! rustc resolves each name in it, so a wrong guess is a compile error and never another result. The
//! library's `describe` module explains how.

mod body;
mod builtins;
mod configure;
mod declare;
mod impls;
mod kernels;
mod module;
mod names;
mod profile;
mod replaced;
mod signature;
mod stages;
mod tokens;
mod twin;

use proc_macro::TokenStream;
use syn::parse_macro_input;

#[allow(missing_docs)]
#[proc_macro_attribute]
pub fn device(arguments: TokenStream, item: TokenStream) -> TokenStream {
    let options = parse_macro_input!(arguments as module::Options);
    module::expand(&options, item.into()).into()
}

/// Turns a trait's signatures into the twins of standard methods. It serves `dyncl-compute` alone.
#[doc(hidden)]
#[proc_macro_attribute]
pub fn builtins(kind: TokenStream, item: TokenStream) -> TokenStream {
    let twins = builtins::expand(&kind.into(), parse_macro_input!(item));
    twins.unwrap_or_else(syn::Error::into_compile_error).into()
}

fn refuse<T>(at: impl quote::ToTokens, message: impl std::fmt::Display) -> syn::Result<T> {
    Err(syn::Error::new_spanned(at, message))
}
