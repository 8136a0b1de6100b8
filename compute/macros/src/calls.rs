//! Calls of helper functions, methods and macros.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Expr, ExprCall, ExprMethodCall, Lit, Macro, Result, Token};

use crate::body::Translator;
use crate::emit::{boxed, line, list, node, require, type_of};
use crate::refuse;
use crate::signature::Role;

const NUMBERS: &str = "u8 u16 u32 u64 usize i8 i16 i32 i64 isize f32 f64";

const METHODS: &str = "abs abs_diff acos asin atan atan2 cbrt ceil clamp copysign cos cosh count_ones \
    div_ceil div_euclid exp exp2 floor fract from_bits hypot is_finite is_infinite is_nan leading_zeros ln \
    log10 log2 max min mul_add pow powf powi recip rem_euclid rotate_left rotate_right round \
    round_ties_even saturating_add saturating_mul saturating_sub signum sin sinh sqrt tan tanh to_bits \
    trailing_zeros trunc unsigned_abs wrapping_add wrapping_mul wrapping_neg wrapping_shl wrapping_shr \
    wrapping_sub";

fn is_among(name: &syn::Ident, names: &str) -> bool {
    names.split(' ').any(|own| name == own)
}

impl Translator<'_> {
    pub fn call(&mut self, call: &mut ExprCall) -> Result<TokenStream> {
        let path = match &*call.func {
            Expr::Path(path) => {
                Vec::from_iter(path.path.segments.iter().map(|own| own.ident.clone()))
            }
            _ => Vec::new(),
        };
        let functions = self.functions;
        Ok(node(match &path[..] {
            [name] if functions.iter().any(|own| own.name() == name) => {
                let index = functions
                    .iter()
                    .take_while(|own| own.name() != name)
                    .count();
                self.calls.push((index, name.span()));
                let arguments = call.args.iter_mut().zip(&functions[index].parameters);
                let arguments =
                    arguments.map(|(argument, parameter)| self.argument(argument, parameter.role));
                let arguments = list(arguments.collect::<Result<Vec<_>>>()?);
                quote!(Call(#index, #arguments))
            }
            [ty, name] if is_among(ty, NUMBERS) && name == "from" && call.args.len() == 1 => {
                let (value, ty) = (boxed(self.number(&mut call.args[0])?), type_of(ty));
                quote!(Cast(#value, #ty))
            }
            [ty, name] if is_among(ty, NUMBERS) && is_among(name, METHODS) => {
                let (line, name, operands) = (
                    line(ty.span()),
                    name.to_string(),
                    list(self.values(&mut call.args)?),
                );
                quote!(Operation(#name, #operands, #line))
            }
            _ => {
                let advice = "a kernel calls only the functions of its module, by their bare names; move this one \
                              there, or keep its result in a `const`";
                return refuse(&call.func, advice);
            }
        }))
    }

    fn argument(&mut self, argument: &mut Expr, role: Role) -> Result<TokenStream> {
        let given = self.variable(argument).map(|(_, role)| role);
        match (role, argument) {
            (Role::Value | Role::Each | Role::At, argument) => self.value(argument),
            (Role::Ref, Expr::Reference(borrow)) => self.value(&mut borrow.expr),
            (Role::Mut, Expr::Reference(borrow)) => self.place(&mut borrow.expr),
            (_, argument)
                if given == Some(role) || (role, given) == (Role::Ref, Some(Role::Mut)) =>
            {
                self.base(argument)
            }
            (Role::Ref | Role::Mut, argument) => {
                refuse(argument, "borrow a variable here, with `&` or `&mut`")
            }
            (_, argument) => refuse(
                argument,
                "pass a parameter on by its name; a helper takes an array as `[T; N]`",
            ),
        }
    }

    pub fn method_call(&mut self, call: &mut ExprMethodCall) -> Result<TokenStream> {
        let (name, line) = (call.method.to_string(), line(call.method.span()));
        let (receiver, arguments) = (&mut call.receiver, &mut call.args);
        Ok(node(
            match (&*name, self.variable(receiver), arguments.len()) {
                ("shape", Some((grid, Role::Grid)), 0) => quote!(Shape(#grid)),
                ("clamped", Some((grid, Role::Grid)), 2) => {
                    let arguments = self.values(arguments)?;
                    let arguments = boxed(quote!([#(#arguments),*]));
                    quote!(Clamped(#grid, #arguments))
                }
                ("add", Some((counters, Role::Counters)), 2) => {
                    let arguments = self.values(arguments)?;
                    let arguments = boxed(quote!([#(#arguments),*]));
                    quote!(Count(#counters, #arguments, #line))
                }
                ("len", _, 0) => {
                    let of = boxed(self.base(receiver)?);
                    quote!(Len(#of))
                }
                ("is_empty", _, 0) => {
                    let of = boxed(self.base(receiver)?);
                    let operands =
                        list([node(quote!(Len(#of))), quote!(__private::constant(0_usize))]);
                    quote!(Operation("==", #operands, #line))
                }
                (_, variable, _) if is_among(&call.method, METHODS) => {
                    let at = receiver.span();
                    if let Some((_, Role::Ref | Role::Mut)) = variable {
                        **receiver = syn::parse_quote_spanned!(at=> *#receiver);
                    }
                    let mut operands = vec![self.number(receiver)?];
                    operands.append(&mut self.values(arguments)?);
                    // Integers alone have these on a device.
                    if name.ends_with("_euclid") {
                        **receiver = require("integer", at, &receiver);
                    }
                    let operands = list(operands);
                    quote!(Operation(#name, #operands, #line))
                }
                _ => {
                    let known = METHODS.replace(' ', ", ");
                    let advice = format!(
                        "a kernel has no method `{name}`; write it with operators and `for`, perhaps in a helper \
                     function. Slices have `len` and `is_empty`, and numbers have {known}"
                    );
                    return refuse(&call.method, advice);
                }
            },
        ))
    }

    /// Gives the tree, and what stands for the call in the copy.
    pub fn macro_call(&mut self, call: &Macro) -> Result<(TokenStream, Expr)> {
        const ADVICE: &str = "a kernel's only macros are `assert!`, `panic!` and `unreachable!`; use those, or a helper function";
        let mut message = match call.path.get_ident() {
            Some(name) if name == "panic" => "explicit panic".to_owned(),
            Some(name) if name == "unreachable" => {
                "internal error: entered unreachable code".into()
            }
            Some(name) if name == "assert" => "assertion failed: ".into(),
            _ => return refuse(&call.path, ADVICE),
        };
        let mut arguments = call
            .parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated)?
            .into_iter();
        let condition = call
            .path
            .is_ident("assert")
            .then(|| arguments.next())
            .flatten();
        match arguments.next() {
            Some(Expr::Lit(syn::ExprLit {
                lit: Lit::Str(text),
                ..
            })) => message = text.value(),
            _ => message += &condition.to_token_stream().to_string(),
        }
        let line = line(call.span());
        let (tree, copy) = match condition {
            Some(mut condition) => {
                let tree = boxed(self.value(&mut condition)?);
                (
                    quote!(Assert(#tree, #message, #line)),
                    quote!(if (#condition) {}),
                )
            }
            None => (quote!(Panic(#message, #line)), quote!(loop {})),
        };
        Ok((node(tree), Expr::Verbatim(copy)))
    }
}
