//! Patterns.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Error, Expr, ExprPath, Lit, Pat, PatIdent, RangeLimits, Token, parse_quote};

use super::expression::{bare, member_name};
use super::{Part, Translator, optional, push, split};
use crate::names::{Kind, is_capitalized};

#[derive(Clone, Copy)]
struct Mode {
    /// Whether a capitalized name is taken for a constant or a variant.
    is_refutable: bool,
    /// Whether an earlier alternative has declared the names.
    repeats: bool,
}

impl Translator {
    pub fn pattern(&mut self, pattern: &Pat) -> Part {
        self.pattern_in(
            pattern,
            Mode {
                is_refutable: true,
                repeats: false,
            },
        )
    }

    /// One that always matches, where `let N` can only declare a variable.
    pub fn binding_pattern(&mut self, pattern: &Pat) -> Part {
        self.pattern_in(
            pattern,
            Mode {
                is_refutable: false,
                repeats: false,
            },
        )
    }

    fn pattern_in(&mut self, pattern: &Pat, mode: Mode) -> Part {
        let (node, copy) = match pattern {
            Pat::Paren(inner) => return self.pattern_in(&inner.pat, mode),
            Pat::Wild(_) | Pat::Rest(_) => (quote!(Wild), pattern.to_token_stream()),
            Pat::Ident(PatIdent {
                ident,
                by_ref: None,
                mutability: None,
                subpat: None,
                ..
            }) if mode.is_refutable && self.is_item(ident) => {
                self.path_pattern(&parse_quote!(#ident))
            }
            Pat::Ident(name) => self.bind(name, mode),
            Pat::Path(path) => self.path_pattern(path),
            Pat::Lit(literal) => {
                let value = self.literal(&syn::Expr::Lit(literal.clone()));
                (quote!(Equal(#value)), literal.to_token_stream())
            }
            Pat::Range(range) => {
                let [start, end] = [&range.start, &range.end]
                    .map(|bound| optional(bound.as_ref().map(|own| self.literal(own))));
                let is_inclusive = matches!(range.limits, RangeLimits::Closed(_));
                (quote!(Range(#start, #end, #is_inclusive)), quote!((#range)))
            }
            Pat::Reference(borrow) => {
                let (Part { id, copy }, mutability) =
                    (self.pattern_in(&borrow.pat, mode), borrow.mutability);
                (quote!(Reference(#id)), quote!(&#mutability (#copy)))
            }
            Pat::Or(choices) => {
                let cases = choices.cases.iter().enumerate();
                let cases = cases.map(|(index, case)| {
                    self.pattern_in(
                        case,
                        Mode {
                            repeats: mode.repeats || index > 0,
                            ..mode
                        },
                    )
                });
                let (ids, copies) = split(cases.collect());
                (quote!(Or(#ids)), quote!((#(#copies)|*)))
            }
            Pat::Tuple(tuple) => {
                let (fields, copies) = self.positions(&tuple.elems, mode);
                (quote!(Fields("", #fields)), quote!((#(#copies,)*)))
            }
            Pat::TupleStruct(syn::PatTupleStruct { path, elems, .. }) => {
                let ((fields, copies), variant) = (
                    self.positions(elems, mode),
                    self.context.names.original(path),
                );
                (
                    quote!(Fields(#variant, #fields)),
                    quote!(#path(#(#copies),*)),
                )
            }
            Pat::Struct(syn::PatStruct {
                path, fields, rest, ..
            }) => {
                let fields = fields.iter().map(|syn::FieldPat { member, pat, .. }| {
                    let (name, Part { id, copy }) =
                        (member_name(member), self.pattern_in(pat, mode));
                    (quote!((Member::Named(#name), #id)), quote!(#member: #copy,))
                });
                let (fields, copies): (Vec<_>, Vec<_>) = fields.unzip();
                let variant = self.context.names.original(path);
                (
                    quote!(Fields(#variant, &[#(#fields),*])),
                    quote!(#path { #(#copies)* #rest }),
                )
            }
            Pat::Slice(slice) => {
                let (ids, copies) = split(
                    slice
                        .elems
                        .iter()
                        .map(|own| self.pattern_in(own, mode))
                        .collect(),
                );
                let rest = optional(slice.elems.iter().position(is_rest));
                (quote!(Slice(#ids, #rest)), quote!([#(#copies),*]))
            }
            _ => {
                let error = Error::new_spanned(
                    pattern,
                    "a kernel cannot see into this; write the pattern out",
                );
                (quote!(Wild), error.into_compile_error())
            }
        };
        let id = push(&mut self.tables.patterns, quote!(P::#node));
        Part { id, copy }
    }

    fn is_item(&self, name: &syn::Ident) -> bool {
        is_capitalized(&name.to_string())
            || self.context.names.declared(&name.clone().into()) == Some(Kind::Constant)
    }

    /// With `@`, the copy fails to compile if the name is a constant's after all.
    fn bind(
        &mut self,
        PatIdent {
            by_ref,
            mutability,
            ident,
            subpat,
            ..
        }: &PatIdent,
        mode: Mode,
    ) -> (TokenStream, TokenStream) {
        let used = mode
            .repeats
            .then(|| self.variable(ident))
            .flatten()
            .unwrap_or_else(|| {
                let name = self.new_name();
                self.variables.push((ident.clone(), name));
                self.use_of(name)
            });
        let binding = match (by_ref, mutability) {
            (None, None) => quote!(Value),
            (None, Some(_)) => quote!(Mutable),
            (Some(_), None) => quote!(Ref),
            (Some(_), Some(_)) => quote!(RefMut),
        };
        let inner = subpat
            .as_ref()
            .map(|(_, inner)| self.pattern_in(inner, mode));
        let (inner, copy) = inner.map(|part| (part.id, part.copy)).unzip();
        let (inner, copy) = (optional(inner), copy.unwrap_or(quote!(_)));
        (
            quote!(Bind(#used, Binding::#binding, #inner)),
            quote!(#by_ref #mutability #ident @ #copy),
        )
    }

    fn path_pattern(&mut self, path: &ExprPath) -> (TokenStream, TokenStream) {
        if self.context.names.kind(&path.path) == Kind::Constructor && path.qself.is_none() {
            let variant = self.context.names.original(&path.path);
            return (quote!(Fields(#variant, &[])), quote!(#path {}));
        }
        let value = self.literal(&syn::Expr::Path(path.clone()));
        (quote!(Equal(#value)), path.to_token_stream())
    }

    fn positions(
        &mut self,
        elements: &Punctuated<Pat, Token![,]>,
        mode: Mode,
    ) -> (TokenStream, Vec<TokenStream>) {
        let (rest, mut fields, mut copies) =
            (elements.iter().position(is_rest), Vec::new(), Vec::new());
        for (index, element) in elements.iter().enumerate() {
            let Part { id, copy } = self.pattern_in(element, mode);
            let (name, from_end) = (index.to_string(), elements.len() - index);
            fields.extend(match rest {
                Some(rest) if index == rest => None,
                Some(rest) if index > rest => Some(quote!((Member::FromEnd(#from_end), #id))),
                _ => Some(quote!((Member::Named(#name), #id))),
            });
            copies.push(copy);
        }
        (quote!(&[#(#fields),*]), copies)
    }

    fn literal(&mut self, expr: &Expr) -> TokenStream {
        let (sign, literal) = match bare(expr) {
            Expr::Unary(unary) => ("-", bare(&unary.expr)),
            other => ("", other),
        };
        let integer = match literal {
            Expr::Lit(literal) => match &literal.lit {
                Lit::Bool(own) => Some(own.value.into()),
                Lit::Byte(own) => Some(own.value().into()),
                Lit::Char(own) => Some(own.value().into()),
                Lit::Int(own) if !own.suffix().starts_with('f') => {
                    let digits = format!("{sign}{}", own.base10_digits());
                    digits
                        .parse()
                        .ok()
                        .or(digits.parse().ok().map(i128::cast_unsigned))
                }
                Lit::Float(own) => {
                    let digits = format!("{sign}{}", own.base10_digits());
                    let single = digits.parse().map_or(0, f32::to_bits);
                    let double = digits.parse().map_or(0, f64::to_bits);
                    return quote!(Literal::Float(::core::primitive::f32::from_bits(#single), ::core::primitive::f64::from_bits(#double)));
                }
                _ => None,
            },
            _ => None,
        };
        if let Some::<u128>(integer) = integer {
            return quote!(Literal::Integer(#integer));
        }
        let (_, fact) = self.constant_fact(&quote!((#expr)), expr.span());
        quote!(Literal::Constant(#fact))
    }
}

fn is_rest(pattern: &Pat) -> bool {
    match pattern {
        Pat::Ident(PatIdent {
            subpat: Some((_, inner)),
            ..
        }) => is_rest(inner),
        other => matches!(other, Pat::Rest(_)),
    }
}
