//! The patterns of `let`, of parameters and of `match`.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{ExprMatch, Lit, Member, Pat, PatIdent, RangeLimits, Result};

use crate::body::Translator;
use crate::emit::{and, assign, block, boxed, if_, line, list, node, require, unit};
use crate::refuse;
use crate::signature::{Parameter, Role};

fn read(variable: usize) -> TokenStream {
    node(quote!(Variable(#variable)))
}

fn matches(variable: usize, ranges: Vec<TokenStream>) -> TokenStream {
    let (value, ranges) = (boxed(read(variable)), list(ranges));
    node(quote!(Matches(#value, #ranges)))
}

fn is_from(variable: usize, lowest: u32) -> TokenStream {
    let (low, high) = (i128::from(lowest), i128::MAX);
    matches(variable, vec![quote!((#low, #high))])
}

/// Runs the body whose number is in `chosen`. The first of these has the number `first`.
fn bisect(chosen: usize, first: u32, bodies: &[TokenStream]) -> TokenStream {
    if bodies.len() < 2 {
        return block(bodies.into());
    }
    let (lower, upper) = bodies.split_at(bodies.len() / 2);
    let middle = first + lower.len() as u32;
    if_(
        is_from(chosen, middle),
        bisect(chosen, middle, upper),
        bisect(chosen, first, lower),
    )
}

impl Translator<'_> {
    pub fn bind_parameter(
        &mut self,
        index: usize,
        parameter: &Parameter,
        statements: &mut Vec<TokenStream>,
    ) -> Result<()> {
        match (parameter.role, &parameter.pattern) {
            (Role::Value | Role::Each | Role::At, pattern) => {
                self.bind_variable(pattern, index, statements)?
            }
            (_, Pat::Wild(_)) => {}
            (
                role,
                Pat::Ident(PatIdent {
                    by_ref: None,
                    subpat: None,
                    ident,
                    ..
                }),
            ) => {
                self.scope.push((ident.clone(), index, role));
            }
            (_, pattern) => return refuse(pattern, "give this parameter a plain name"),
        }
        Ok(())
    }

    /// Binds an immutable variable that exists already.
    pub fn bind_variable(
        &mut self,
        pattern: &Pat,
        variable: usize,
        statements: &mut Vec<TokenStream>,
    ) -> Result<()> {
        if let Pat::Ident(PatIdent {
            by_ref: None,
            mutability: None,
            subpat: None,
            ident,
            ..
        }) = pattern
        {
            self.scope.push((ident.clone(), variable, Role::Value));
            return Ok(());
        }
        self.bind(pattern, read(variable), statements)
    }

    pub fn bind(
        &mut self,
        pattern: &Pat,
        value: TokenStream,
        statements: &mut Vec<TokenStream>,
    ) -> Result<()> {
        let is_mutable = match pattern {
            Pat::Type(typed) => return self.bind(&typed.pat, value, statements),
            Pat::Ident(name) => name.mutability.is_some(),
            _ => false,
        };
        let variable = self.declare(value, is_mutable, statements);
        let whole = boxed(read(variable));
        match pattern {
            Pat::Wild(_) => {}
            Pat::Ident(PatIdent {
                by_ref: None,
                subpat: None,
                ident,
                ..
            }) => {
                self.scope.push((ident.clone(), variable, Role::Value));
            }
            Pat::Slice(array) => {
                for (index, element) in array.elems.iter().enumerate() {
                    let (index, line) = (
                        boxed(quote!(__private::constant(#index))),
                        line(element.span()),
                    );
                    self.bind(
                        element,
                        node(quote!(Index(#whole, #index, #line))),
                        statements,
                    )?;
                }
            }
            Pat::Struct(fields) => {
                for field in &fields.fields {
                    let Member::Named(name) = &field.member else {
                        return refuse(field, "name the field");
                    };
                    let name = name.unraw().to_string();
                    self.bind(&field.pat, node(quote!(Field(#whole, #name))), statements)?;
                }
            }
            _ => {
                return refuse(
                    pattern,
                    "a kernel binds a name, `_`, each element of an array, or the fields of a struct; write one of those",
                );
            }
        }
        Ok(())
    }

    fn declare(
        &mut self,
        value: TokenStream,
        is_mutable: bool,
        statements: &mut Vec<TokenStream>,
    ) -> usize {
        let (variable, value) = (self.new_variable(), boxed(value));
        statements.push(node(
            quote!(Let { variable: #variable, is_mutable: #is_mutable, value: #value }),
        ));
        variable
    }

    /// Finds the number of the first arm that matches, and then that arm by bisection, as a chain of
    /// `if`s would nest too deep. rustc has seen that some arm matches, so the last is the default.
    pub fn match_(&mut self, choice: &mut ExprMatch) -> Result<TokenStream> {
        let (value, mut statements, mut bodies) =
            (self.value(&mut choice.expr)?, Vec::new(), Vec::new());
        *choice.expr = require("integer", choice.match_token.span, &choice.expr);
        let variable = self.declare(value, false, &mut statements);
        let last = choice.arms.len().saturating_sub(1) as u32;
        let chosen = self.declare(quote!(__private::constant(#last)), true, &mut statements);
        for (number, arm) in (0_u32..).zip(&mut choice.arms) {
            let names = self.scope.len();
            let mut test = matches(variable, self.ranges(&mut arm.pat, variable)?);
            if let Some((_, guard)) = &mut arm.guard {
                test = and(test, self.value(guard)?);
            }
            if number < last {
                let choose = assign(read(chosen), None, quote!(__private::constant(#number)));
                statements.push(if_(and(is_from(chosen, last), test), choose, unit()));
            }
            bodies.push(self.value(&mut arm.body)?);
            self.scope.truncate(names);
        }
        statements.push(bisect(chosen, 0, &bodies));
        Ok(block(statements))
    }

    /// The inclusive ranges that a pattern matches. Its names stand for `variable`.
    fn ranges(&mut self, pattern: &mut Pat, variable: usize) -> Result<Vec<TokenStream>> {
        let wide = |bound: &dyn ToTokens| quote!((#bound) as ::core::primitive::i128);
        let [lowest, highest] = [
            quote!(::core::primitive::i128::MIN),
            quote!(::core::primitive::i128::MAX),
        ];
        let (low, high) = match pattern {
            Pat::Wild(_) => (lowest, highest),
            Pat::Paren(inner) => return self.ranges(&mut inner.pat, variable),
            Pat::Or(choices) => {
                let ranges = choices
                    .cases
                    .iter_mut()
                    .map(|case| self.ranges(case, variable));
                return Ok(ranges.collect::<Result<Vec<_>>>()?.concat());
            }
            Pat::Lit(literal)
                if matches!(literal.lit, Lit::Int(_) | Lit::Byte(_) | Lit::Bool(_)) =>
            {
                (wide(literal), wide(literal))
            }
            Pat::Path(path) => (wide(path), wide(path)),
            Pat::Ident(name) if name.ident.to_string().starts_with(char::is_uppercase) => {
                (wide(name), wide(name))
            }
            // With `@`, the copy fails to compile if the name is a constant's after all.
            Pat::Ident(PatIdent {
                by_ref: None,
                mutability: None,
                ident,
                subpat,
                ..
            }) => {
                self.scope.push((ident.clone(), variable, Role::Value));
                let (_, inner) =
                    subpat.get_or_insert_with(|| (Default::default(), syn::parse_quote!(_)));
                return self.ranges(inner, variable);
            }
            Pat::Range(range) => {
                let beyond = i128::from(matches!(range.limits, RangeLimits::HalfOpen(_)));
                let high = range
                    .end
                    .as_ref()
                    .map(|end| wide(end))
                    .map(|end| quote!(#end - #beyond));
                (
                    range.start.as_ref().map_or(lowest, |start| wide(start)),
                    high.unwrap_or(highest),
                )
            }
            _ => {
                return refuse(
                    pattern,
                    "a kernel matches integers by literals, constants, ranges, names and `_`; use `if` for the rest",
                );
            }
        };
        Ok(vec![quote!((#low, #high))])
    }
}
