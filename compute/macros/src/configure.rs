//! `#[cfg]` and `#[cfg_attr]` within the module, which a macro sees before rustc has applied them.
//!
//! So the macro asks: it calls itself under the first condition that it finds, and under the opposite.

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, Expr, Fields, Item};

use crate::tokens::{is_punct, regroup, rewrite_groups};

/// The condition of what is to be removed.
const NEVER: &str = "any ()";

/// The condition of such an attribute, and for `cfg_attr` the attributes that follow.
fn parts(brackets: &Group) -> Option<(TokenStream, Option<Vec<TokenStream>>)> {
    let [TokenTree::Ident(name), TokenTree::Group(arguments)] =
        &Vec::from_iter(brackets.stream())[..]
    else {
        return None;
    };
    let arguments = Vec::from_iter(arguments.stream());
    let arguments = arguments
        .split(|token| is_punct(Some(token), ','))
        .filter(|part| !part.is_empty());
    let mut arguments = arguments.map(|part| TokenStream::from_iter(part.iter().cloned()));
    let condition = arguments
        .next()
        .filter(|_| name == "cfg" || name == "cfg_attr")?;
    Some((condition, (name == "cfg_attr").then(|| arguments.collect())))
}

fn is_same(a: &impl ToString, b: &impl ToString) -> bool {
    a.to_string().replace(' ', "") == b.to_string().replace(' ', "")
}

/// Has `replace` say what becomes of each outer attribute with a condition.
fn rewrite(
    tokens: TokenStream,
    mut replace: impl FnMut(TokenStream, Option<Vec<TokenStream>>) -> Option<Vec<TokenStream>>,
) -> TokenStream {
    rewrite_groups(tokens, &mut |tokens| {
        let mut kept: Vec<TokenTree> = Vec::new();
        for token in tokens {
            if let TokenTree::Group(group) = &token
                && is_punct(kept.last(), '#')
                && let Some((condition, attributes)) = parts(group)
                && let Some(attributes) = replace(condition, attributes)
                && let Some(hash) = kept.pop()
            {
                for attribute in attributes {
                    kept.extend([hash.clone(), regroup(group, Delimiter::Bracket, attribute)]);
                }
            } else {
                kept.push(token);
            }
        }
        kept.into_iter().collect()
    })
}

/// The first condition that is still open. One of a `macro_rules!` may have no value yet.
pub fn open_condition(tokens: &TokenStream) -> Option<TokenStream> {
    let mut found = None;
    rewrite(tokens.clone(), |condition, attributes| {
        let is_decided = attributes.is_none() && is_same(&condition, &NEVER);
        if !is_decided && !condition.to_string().contains('$') {
            found.get_or_insert(condition);
        }
        None
    });
    found
}

pub fn assume(tokens: TokenStream, decided: &TokenStream, holds: bool) -> TokenStream {
    rewrite(tokens, |condition, attributes| {
        is_same(&condition, decided).then(|| match (attributes, holds) {
            (Some(attributes), true) => attributes,
            (None, false) => vec![quote!(cfg(any()))],
            _ => Vec::new(),
        })
    })
}

/// Removes what a condition has ruled out.
pub fn remove_excluded(item: &mut Item) {
    if crate::tokens::mentions(item, "cfg") {
        Remover.visit_item_mut(item);
    }
}

fn stays(node: &impl ToTokens) -> bool {
    let leading = |input: ParseStream<'_>| {
        Ok((
            input.call(Attribute::parse_outer)?,
            input.parse::<TokenStream>()?,
        ))
    };
    let (attributes, _) = leading.parse2(node.to_token_stream()).unwrap_or_default();
    !attributes.iter().any(|own| own.path().is_ident("cfg"))
}

fn retain<T: ToTokens + Clone, P: Default>(list: &mut Punctuated<T, P>) {
    if !list.iter().all(stays) {
        *list = list.iter().filter(|&own| stays(own)).cloned().collect();
    }
}

struct Remover;

impl VisitMut for Remover {
    fn visit_item_mut(&mut self, item: &mut Item) {
        match item {
            Item::Mod(syn::ItemMod {
                content: Some((_, items)),
                ..
            }) => items.retain(stays),
            Item::Impl(item) => item.items.retain(stays),
            Item::Trait(item) => item.items.retain(stays),
            Item::Enum(item) => retain(&mut item.variants),
            _ => {}
        }
        visit_mut::visit_item_mut(self, item);
    }

    fn visit_fields_mut(&mut self, fields: &mut Fields) {
        match fields {
            Fields::Named(fields) => retain(&mut fields.named),
            Fields::Unnamed(fields) => retain(&mut fields.unnamed),
            Fields::Unit => {}
        }
    }

    fn visit_signature_mut(&mut self, signature: &mut syn::Signature) {
        retain(&mut signature.inputs);
    }

    fn visit_block_mut(&mut self, block: &mut syn::Block) {
        block.stmts.retain(stays);
        visit_mut::visit_block_mut(self, block);
    }

    fn visit_pat_struct_mut(&mut self, pattern: &mut syn::PatStruct) {
        retain(&mut pattern.fields);
        visit_mut::visit_pat_struct_mut(self, pattern);
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        match expr {
            Expr::Array(syn::ExprArray { elems, .. })
            | Expr::Tuple(syn::ExprTuple { elems, .. }) => retain(elems),
            Expr::Call(syn::ExprCall { args, .. })
            | Expr::MethodCall(syn::ExprMethodCall { args, .. }) => retain(args),
            Expr::Match(choice) => choice.arms.retain(stays),
            Expr::Struct(literal) => retain(&mut literal.fields),
            _ => {}
        }
        visit_mut::visit_expr_mut(self, expr);
    }
}
