//! Expanding a module. Its items stay as they are, and their twins and `Kernels` are added.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use proc_macro_crate::{FoundCrate, crate_name};
use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::parse::{Parse, ParseStream};
use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, Error, Expr, Ident, Item, LitBool, Path, Result, Token, parse_quote};

use crate::names::{Names, marker_of};
use crate::signature::{Marked, take};
use crate::tokens::{any_ident, continues_path, is_punct, keep_precedence, regroup};
use crate::twin::allow_all;
use crate::{body, configure, declare, impls, kernels, profile, twin};

/// What stands in the attribute's parentheses.
#[derive(Default)]
pub struct Options {
    /// `crate = PATH`
    root: Option<Path>,
    /// `library`: the module holds `dyncl-compute`'s own code for standard methods.
    is_library: bool,
    /// `assume(CONDITION) = BOOL`, with which the macro calls itself.
    assumed: Option<(TokenStream, bool)>,
}

impl Parse for Options {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        let mut options = Self::default();
        while !input.is_empty() {
            let name = input.call(<Ident as syn::ext::IdentExt>::parse_any)?;
            if name == "crate" {
                options.root = Some(input.parse::<Token![=]>().and_then(|_| input.parse())?);
            } else if name == "assume" {
                let (condition, _) = (
                    input.parse::<proc_macro2::Group>()?,
                    input.parse::<Token![=]>()?,
                );
                options.assumed = Some((condition.stream(), input.parse::<LitBool>()?.value));
            } else if name == "library" {
                options.is_library = true;
            } else {
                return Err(Error::new(
                    name.span(),
                    "write `#[device]` or `#[device(crate = PATH)]`",
                ));
            }
            input.parse::<Option<Token![,]>>()?;
        }
        Ok(options)
    }
}

/// What all of a module's descriptions share.
#[derive(Clone)]
pub struct Context {
    /// The path of `dyncl-compute`.
    pub root: TokenStream,
    pub names: Rc<Names>,
    pub overflow_checks: TokenStream,
    /// The expression of the module's `Implementations`.
    pub implementations: TokenStream,
}

impl Context {
    pub fn private(&self) -> TokenStream {
        let root = &self.root;
        quote!(#root::__private)
    }
}

pub fn expand(options: &Options, mut tokens: TokenStream) -> TokenStream {
    let root = options
        .root
        .as_ref()
        .map_or_else(default_root, Path::to_token_stream);
    if let Some((condition, holds)) = &options.assumed {
        tokens = configure::assume(tokens, condition, *holds);
    }
    if let Some(condition) = configure::open_condition(&tokens) {
        return quote! {
            #[cfg_attr(#condition, #root::device(crate = #root, assume(#condition) = true))]
            #[cfg_attr(not(#condition), #root::device(crate = #root, assume(#condition) = false))]
            #tokens
        };
    }
    let mut item = match syn::parse2(keep_precedence(tokens.clone())) {
        Ok(item) => item,
        Err(error) => return error.into_compile_error(),
    };
    configure::remove_excluded(&mut item);
    let mut context = Context {
        root,
        names: Rc::default(),
        overflow_checks: profile::overflow_checks(),
        implementations: quote!(&[]),
    };
    match &mut item {
        Item::Mod(syn::ItemMod {
            ident,
            content: Some((_, items)),
            ..
        }) if ident == OF_A_MACRO => expand_alone(items, &mut context),
        Item::Mod(syn::ItemMod {
            content: Some((_, items)),
            ..
        }) => {
            context.implementations = quote!(&__IMPLEMENTATIONS);
            let (functions, table, mut added) = expand_items(items, &mut context);
            let (private, len, allow) = (context.private(), table.len(), allow_all());
            added.extend(quote!(#allow static __IMPLEMENTATIONS: [#private::Implementation; #len] = [#(#table),*];));
            added.extend(match options.is_library {
                true => library(&functions, &context),
                false if functions.iter().all(Marked::is_helper) => quote!(),
                false => kernels::kernels(&functions, &context),
            });
            items.push(Item::Verbatim(added));
            item.into_token_stream()
        }
        Item::Fn(_) | Item::Impl(_) | Item::Struct(_) | Item::Enum(_) | Item::Trait(_) => {
            expand_alone(std::slice::from_mut(&mut item), &mut context)
        }
        _ => Error::new_spanned(item, "write the functions inside `mod name { … }`")
            .into_compile_error(),
    }
}

/// Items that have no `Kernels` and no `Implementations`.
fn expand_alone(items: &mut [Item], context: &mut Context) -> TokenStream {
    let (functions, _, mut added) = expand_items(items, context);
    if functions.iter().any(|own| !own.is_helper()) {
        added.extend(
            Error::new(
                Span::call_site(),
                "a kernel must stand in a `#[device]` module itself",
            )
            .into_compile_error(),
        );
    }
    quote!(#(#items)* #added)
}

/// The module that the items of a `macro_rules!` are put in, and taken out of again.
const OF_A_MACRO: &str = "__items_of_a_macro";

/// Has each `macro_rules!` that makes items of the module pass them through this macro.
fn follow_macros(items: &mut [&mut Item], context: &Context) {
    let called = items.iter().filter_map(|item| match item {
        Item::Macro(call) => call.mac.path.get_ident().cloned(),
        _ => None,
    });
    let (called, root, name) = (
        Vec::from_iter(called),
        &context.root,
        format_ident!("{OF_A_MACRO}"),
    );
    for item in items {
        if let Item::Macro(syn::ItemMacro {
            ident: Some(own),
            mac,
            ..
        }) = item
            && called.contains(own)
        {
            let mut tokens = Vec::from_iter(mac.tokens.clone());
            for index in 1..tokens.len() {
                if let (true, TokenTree::Group(group)) =
                    (is_punct(tokens.get(index - 1), '>'), &tokens[index])
                {
                    let body = group.stream();
                    tokens[index] = regroup(
                        group,
                        group.delimiter(),
                        quote!(#[#root::device(crate = #root)] mod #name { #body }),
                    );
                }
            }
            mac.tokens = tokens.into_iter().collect();
        }
    }
}

/// The crate's name in the user's `Cargo.toml`.
fn default_root() -> TokenStream {
    let name = match crate_name("dyncl-compute") {
        Ok(FoundCrate::Name(name)) => name,
        Ok(FoundCrate::Itself) | Err(_) => "dyncl_compute".into(),
    };
    let name = format_ident!("{name}");
    quote!(::#name)
}

/// Whether an item is marked `#[host]`, which is removed, or is a test.
pub fn is_for_host(attributes: &mut Vec<Attribute>) -> bool {
    !take(attributes, &["host"]).is_empty()
        || attributes.iter().any(|own| own.path().is_ident("test"))
}

/// The host's loops are only as fast as hand-written ones if the functions become part of them.
pub fn inline(attributes: &mut Vec<Attribute>) {
    if !attributes
        .iter()
        .any(|attribute| attribute.path().is_ident("inline"))
    {
        attributes.push(parse_quote!(#[inline]));
    }
}

/// Returns the free functions, the entries of the `Implementations`, and the items to add.
fn expand_items(
    items: &mut [Item],
    context: &mut Context,
) -> (Vec<Marked>, Vec<TokenStream>, TokenStream) {
    let (mut for_device, mut others) = (Vec::new(), Vec::new());
    let mut prefixes = HashSet::new();
    any_ident(&quote!(#(#items)*), &mut |name, rest| {
        prefixes.extend(
            (continues_path(rest) && !is_punct(rest.get(2), '<')).then(|| name.to_string()),
        );
        false
    });
    for item in items {
        let is_for_device = match item {
            Item::Fn(syn::ItemFn { attrs, .. })
            | Item::Impl(syn::ItemImpl { attrs, .. })
            | Item::Struct(syn::ItemStruct { attrs, .. })
            | Item::Enum(syn::ItemEnum { attrs, .. })
            | Item::Macro(syn::ItemMacro { attrs, .. })
            | Item::Trait(syn::ItemTrait { attrs, .. }) => !is_for_host(attrs),
            _ => true,
        };
        if is_for_device {
            Rc::make_mut(&mut context.names).add(item);
            others.extend(if let Item::Impl(own) = item {
                Some(own.clone())
            } else {
                None
            });
            for_device.push(item);
        }
    }
    follow_macros(&mut for_device, context);
    let (mut functions, mut table, mut added) = (Vec::new(), Vec::new(), TokenStream::new());
    for item in for_device {
        added.extend(match item {
            Item::Fn(function) => {
                functions.push(Marked::take_from(function));
                // A type of the function's name would hide a module or a type of that name.
                let name = &function.sig.ident;
                let is_taken = crate::names::is_type(name)
                    && !crate::names::is_capitalized(&name.to_string())
                    || context.names.imported(name).is_some()
                    || prefixes.contains(&name.to_string());
                let twin = twin::of_function(function, !is_taken, context);
                body::remove_hints(&mut function.block);
                inline(&mut function.attrs);
                twin
            }
            Item::Impl(own) => impls::of_impl(own, &others, context, &mut table),
            Item::Trait(own) => impls::of_trait(own, context),
            Item::Struct(own) => declare::declare(&own.clone().into(), context),
            Item::Enum(own) => declare::declare(&own.clone().into(), context),
            Item::Macro(own) => declare::tensor_elements(own, context),
            _ => quote!(),
        });
    }
    added.extend(refuse_recursion(&functions));
    (functions, table, added)
}

/// The plain case, for an error at the call. The library finds the others when it builds a kernel.
fn refuse_recursion(functions: &[Marked]) -> TokenStream {
    /// The names that a function calls, and those that it binds or declares.
    #[derive(Default)]
    struct Calls(Vec<Ident>, Vec<Ident>);
    impl VisitMut for Calls {
        fn visit_expr_call_mut(&mut self, call: &mut syn::ExprCall) {
            if let Expr::Path(path) = &*call.func {
                self.0.extend(path.path.get_ident().cloned());
            }
            visit_mut::visit_expr_call_mut(self, call);
        }

        fn visit_pat_ident_mut(&mut self, pattern: &mut syn::PatIdent) {
            self.1.push(pattern.ident.clone());
        }

        fn visit_item_mut(&mut self, item: &mut Item) {
            self.1.extend(if let Item::Fn(own) = item {
                Some(own.sig.ident.clone())
            } else {
                None
            });
        }
    }
    let places =
        HashMap::<_, _>::from_iter(functions.iter().map(|own| own.name().to_string()).zip(0..));
    let mut calls = Vec::from_iter(functions.iter().map(|function| {
        let mut found = Calls::default();
        found.visit_item_fn_mut(&mut function.item.clone());
        let named = found.0.into_iter().filter(|name| !found.1.contains(name));
        Vec::from_iter(named.filter_map(|name| Some((*places.get(&name.to_string())?, name))))
    }));
    let mut errors = TokenStream::new();
    for start in 0..calls.len() {
        let leads_back = |&&(callee, _): &&(usize, Ident)| {
            let (mut reached, mut open) = (HashSet::from([callee]), vec![callee]);
            while let Some(function) = open.pop() {
                open.extend(
                    calls[function]
                        .iter()
                        .map(|own| own.0)
                        .filter(|&own| reached.insert(own)),
                );
            }
            reached.contains(&start)
        };
        if let Some((_, name)) = calls[start].iter().find(leads_back) {
            errors.extend(
                Error::new(name.span(), "a device has no recursion; write a loop")
                    .into_compile_error(),
            );
            calls[start].clear();
        }
    }
    errors
}

fn library(functions: &[Marked], context: &Context) -> TokenStream {
    let (names, markers) = (
        functions.iter().map(|own| own.name().to_string()),
        functions.iter().map(|own| marker_of(own.name())),
    );
    let private = context.private();
    quote!(pub const FUNCTIONS: &[(&str, #private::Describer)] = &[#((#names, #markers::function)),*];)
}
