//! The attribute of `dyncl-compute`. Use it through that crate, which documents it.
//!
//! Nothing here is trusted. The generated code is safe, and the library checks the trees that it builds.

mod body;
mod calls;
mod emit;
mod kernels;
mod module;
mod patterns;
mod profile;
mod signature;

use proc_macro::TokenStream;
use syn::parse::Nothing;
use syn::{ItemMod, parse_macro_input};

#[allow(missing_docs)]
#[proc_macro_attribute]
pub fn device(arguments: TokenStream, item: TokenStream) -> TokenStream {
    parse_macro_input!(arguments as Nothing);
    module::expand(parse_macro_input!(item as ItemMod)).into()
}

fn refuse<T>(at: impl quote::ToTokens, message: impl std::fmt::Display) -> syn::Result<T> {
    Err(syn::Error::new_spanned(at, message))
}
