//! Expanding a module: its functions stay as they are, and their descriptions and `Kernels` are added.

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::{Error, Ident, Item, ItemMod, Result, parse_quote, parse_quote_spanned};

use crate::body::{Description, describe};
use crate::emit::line;
use crate::signature::{Function, Kind, take_attributes};
use crate::{kernels, profile, refuse};

pub fn expand(mut module: ItemMod) -> TokenStream {
    let Some((_, items)) = &mut module.content else {
        return Error::new_spanned(module, "write the functions inside `mod name { … }`")
            .into_compile_error();
    };
    let added = generate(items).unwrap_or_else(Error::into_compile_error);
    for item in items.iter_mut() {
        if let Item::Fn(function) = item {
            take_attributes(function);
            // These lints advise what a kernel lacks.
            function.attrs.push(parse_quote!(#[allow(
                unknown_lints,
                clippy::manual_is_multiple_of,
                clippy::manual_memcpy,
                clippy::manual_range_contains,
                clippy::manual_swap,
                clippy::needless_range_loop
            )]));
            // The host's loops are only as fast as hand-written ones if these become part of them.
            if !function
                .attrs
                .iter()
                .any(|attribute| attribute.path().is_ident("inline"))
            {
                function.attrs.push(parse_quote!(#[inline]));
            }
        }
    }
    items.push(Item::Verbatim(added));
    module.into_token_stream()
}

fn generate(items: &[Item]) -> Result<TokenStream> {
    let mut functions = Vec::new();
    for item in items {
        if let Item::Fn(function) = item {
            functions.push(Function::new(function.clone())?);
        }
    }
    let implied_maps = add_implied_maps(&mut functions)?;
    let mut descriptions = Vec::from_iter(functions.iter().map(|own| describe(own, &functions)));
    refuse_recursion(&mut descriptions);
    let descriptions = descriptions
        .into_iter()
        .map(|own| own.code.unwrap_or_else(Error::into_compile_error));
    let names =
        Vec::from_iter((0..functions.len()).map(|index| format_ident!("__function_{index}")));

    let (mut entries, mut methods) = (Vec::new(), Vec::new());
    for (index, function) in functions.iter().enumerate() {
        let (item, reduction) = match &function.kind {
            Kind::Helper => continue,
            Kind::Kernel => {
                methods.push(kernels::launch_method(entries.len(), function));
                (index, quote!(None))
            }
            Kind::Reduce { identity, map } => {
                let Some(map) = functions
                    .iter()
                    .position(|own| Some(own.name()) == map.as_ref())
                else {
                    return refuse(map, "the map must be a function of this module");
                };
                functions[map].check_map()?;
                methods.push(kernels::reduce_method(
                    entries.len(),
                    function,
                    identity,
                    &functions[map],
                ));
                let ty = function.result();
                (
                    map,
                    quote!(Some((#index, || __private::constant::<#ty, _>(#identity)))),
                )
            }
        };
        let (name, line) = (
            syn::ext::IdentExt::unraw(function.name()).to_string(),
            line(function.name().span()),
        );
        entries.push(quote! {
            __private::Entry { name: #name, line: #line, function: #item, reduction: ::core::option::Option::#reduction }
        });
    }

    let (overflow_checks, common_methods) = (profile::overflow_checks(), kernels::common_methods());
    let elements = items.iter().flat_map(shared_structs).map(tensor_element);
    Ok(quote! {
        /// Runs this module's kernels and reductions, on a device or on the host's cores.
        #[derive(::core::fmt::Debug)]
        pub struct Kernels(::dyncl_compute::__private::Runner);

        #[allow(warnings, clippy::all, clippy::pedantic)]
        const _: () = {
            use ::dyncl_compute::__private;

            static __MODULE: __private::Module = __private::Module {
                file: ::core::file!(),
                overflow_checks: #overflow_checks,
                functions: &[#(#names),*],
                entries: &[#(#entries),*],
            };

            #(fn #names() -> __private::Function { #descriptions })*
            #(#implied_maps)*
            #(#elements)*

            impl Kernels {
                #common_methods
                #(#methods)*
            }
        };
    })
}

/// Gives each reduction without a map one that passes its item on, and returns those.
fn add_implied_maps(functions: &mut Vec<Function>) -> Result<Vec<TokenStream>> {
    let mut maps = Vec::new();
    for (index, function) in functions.iter_mut().enumerate() {
        let ty = function.result().cloned();
        if let Kind::Reduce {
            map: map @ None, ..
        } = &mut function.kind
        {
            let name = map.insert(format_ident!("__map_{index}"));
            let item = parse_quote_spanned!(name.span()=> #[inline] fn #name(#[each] items: #ty) -> #ty { items });
            maps.push(Function::new(item)?);
        }
    }
    let items = maps.iter().map(|map| map.item.to_token_stream()).collect();
    functions.append(&mut maps);
    Ok(items)
}

fn refuse_recursion(descriptions: &mut [Description]) {
    for start in 0..descriptions.len() {
        let leads_back = |&&(callee, _): &&(usize, Span)| {
            let (mut reached, mut next) = (vec![callee], 0);
            while let Some(&function) = reached.get(next) {
                for (further, _) in &descriptions[function].calls {
                    if !reached.contains(further) {
                        reached.push(*further);
                    }
                }
                next += 1;
            }
            reached.contains(&start)
        };
        if let Some(&(_, at)) = descriptions[start].calls.iter().find(leads_back) {
            descriptions[start].code =
                Err(Error::new(at, "a device has no recursion; write a loop"));
            descriptions[start].calls.clear();
        }
    }
}

/// The names that a `kernel_struct!` declares.
fn shared_structs(item: &Item) -> Vec<Ident> {
    let tokens = match item {
        Item::Macro(item)
            if item
                .mac
                .path
                .segments
                .last()
                .is_some_and(|last| last.ident == "kernel_struct") =>
        {
            Vec::from_iter(item.mac.tokens.clone())
        }
        _ => Vec::new(),
    };
    let names = tokens.windows(2).filter_map(|pair| match pair {
        [TokenTree::Ident(keyword), TokenTree::Ident(name)] if keyword == "struct" => {
            Some(name.clone())
        }
        _ => None,
    });
    names.collect()
}

fn tensor_element(name: Ident) -> TokenStream {
    let option = quote!(::core::option::Option);
    quote! {
        impl ::dyncl_compute::dyncl::TensorElement for #name {
            type Form = Self;

            fn to_form(self) -> #option<Self> { #option::Some(self) }
            fn from_form(form: Self) -> #option<Self> { #option::Some(form) }
            fn as_forms(values: &[Self]) -> #option<&[Self]> { #option::Some(values) }
            fn as_forms_mut(values: &mut [Self]) -> #option<&mut [Self]> { #option::Some(values) }
        }
    }
}
