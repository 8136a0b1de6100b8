//! Whether the crate that is being compiled checks for overflow.

use std::{env, fs};

use proc_macro2::TokenStream;
use quote::quote;

/// `cfg!(overflow_checks)` is unstable, and provoking a panic would abort some apps. But a macro runs
/// inside rustc, whose last such option counts, and which otherwise follows `debug_assertions`.
pub fn overflow_checks() -> TokenStream {
    let arguments = env::args_os().flat_map(|argument| {
        let argument = argument.to_string_lossy();
        match argument.strip_prefix('@').map(fs::read_to_string) {
            Some(Ok(file)) => file.lines().map(String::from).collect(),
            _ => vec![argument.into_owned()],
        }
    });
    let mut settings = arguments.filter_map(|argument| {
        let option = argument
            .trim_start_matches("-C")
            .trim_start_matches("--codegen=");
        match option.replace('_', "-").strip_prefix("overflow-checks")? {
            "" | "=y" | "=yes" | "=on" | "=true" => Some(true),
            "=n" | "=no" | "=off" | "=false" => Some(false),
            _ => None,
        }
    });
    match settings.next_back() {
        Some(is_on) => quote!(#is_on),
        None => quote!(::core::cfg!(debug_assertions)),
    }
}
