//! Blocks, branches and loops.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::spanned::Spanned;
use syn::{Attribute, BinOp, Block, Expr, ExprMatch, Item, Label, Local, Pat, Stmt};

use super::{Part, Translator, line, optional, remove_hints, split};
use crate::twin;

impl Translator {
    pub fn block(&mut self, block: &Block) -> Part {
        let is_outermost = self.tables.exprs.is_empty() && self.items.is_empty();
        let items = Vec::from_iter(block.stmts.iter().filter_map(|statement| match statement {
            Stmt::Item(item) => Some(item.clone()),
            _ => None,
        }));
        let outer_names = (!items.is_empty()).then(|| self.context.names.clone());
        items
            .iter()
            .for_each(|item| std::rc::Rc::make_mut(&mut self.context.names).add(item));
        let (mut items, mut declared) = (items, Vec::from_iter(None));
        declared.extend(items.iter_mut().map(|item| self.item(item)));
        if is_outermost {
            self.tables.items.append(&mut declared);
            items.clear();
        }
        self.items.push(items);

        let (mut statements, mut last) = (Vec::new(), None);
        self.scoped(|this| {
            for statement in &block.stmts {
                let (part, is_value) = match statement {
                    Stmt::Local(local) => (this.let_(local), false),
                    Stmt::Expr(expr, end) => (this.expr(expr), end.is_none()),
                    Stmt::Macro(call) => (this.macro_call(&call.mac), call.semi_token.is_none()),
                    Stmt::Item(_) => continue,
                };
                statements.extend(last.take());
                match is_value {
                    true => last = Some(part),
                    false => statements.push(part),
                }
            }
        });
        self.items.pop();
        if let Some(names) = outer_names {
            self.context.names = names;
        }
        let ((ids, copies), (value, copy)) = (
            split(statements),
            last.map(|part| (part.id, part.copy)).unzip(),
        );
        let value = optional(value);
        self.node(
            quote!(Block(#ids, #value)),
            quote!({ #(#declared)* #(#copies;)* #copy }),
        )
    }

    /// An item of a block, as the copy declares it.
    fn item(&mut self, item: &mut Item) -> TokenStream {
        match item {
            Item::Const(_) | Item::Static(_) | Item::Use(_) | Item::Type(_) => {
                item.to_token_stream()
            }
            Item::Fn(function) => {
                let twin = twin::of_function(function, false, &self.context);
                remove_hints(&mut function.block);
                quote!(#function #twin)
            }
            _ => {
                let error = syn::Error::new_spanned(
                    &item,
                    "move this out of the function, into the module",
                )
                .into_compile_error();
                quote!(#item #error)
            }
        }
    }

    fn let_(&mut self, local: &Local) -> Part {
        let (value, copy) = self.optional_expr(local.init.as_ref().map(|init| &*init.expr));
        let otherwise = local.init.as_ref().and_then(|init| init.diverge.as_ref());
        let (otherwise, block) = self.optional_expr(otherwise.map(|(_, block)| &**block));
        let (pattern, ty) = match &local.pat {
            Pat::Type(typed) => (&*typed.pat, Some(&typed.ty)),
            pattern => (pattern, None),
        };
        let Part { id, copy: pattern } = match block {
            Some(_) => self.pattern(pattern),
            None => self.binding_pattern(pattern),
        };
        let (line, ty, copy, block) = (
            line(local.let_token.span),
            ty.iter(),
            copy.iter(),
            block.iter(),
        );
        self.node(
            quote!(Let(#id, #value, #otherwise, #line)),
            quote!(let #pattern #(: #ty)* #(= #copy)* #(else { #block })*),
        )
    }

    /// That of `if` or `while`, whose copy has no parentheses round a `let`.
    fn condition(&mut self, expr: &Expr) -> Part {
        match expr {
            Expr::Let(test) => {
                let (value, pattern, keyword) = (
                    self.expr(&test.expr),
                    self.pattern(&test.pat),
                    test.let_token,
                );
                let ([a, b], [pattern, value]) =
                    ([pattern.id, value.id], [pattern.copy, value.copy]);
                self.node(
                    quote!(Matches(#a, #b)),
                    quote!(#keyword #pattern = (#value)),
                )
            }
            Expr::Binary(syn::ExprBinary {
                left,
                op: op @ BinOp::And(_),
                right,
                ..
            }) => {
                let (left, right) = (self.condition(left), self.condition(right));
                let ([a, b], [left, right]) = ([left.id, right.id], [left.copy, right.copy]);
                self.node(quote!(And(#a, #b)), quote!(#left #op #right))
            }
            _ => {
                let Part { id, copy } = self.expr(expr);
                Part {
                    id,
                    copy: quote!((#copy)),
                }
            }
        }
    }

    fn labelled<T>(
        &mut self,
        label: &Option<Label>,
        is_loop: bool,
        inside: impl FnOnce(&mut Self) -> T,
    ) -> (TokenStream, T) {
        let name = self.new_name();
        self.labels.push((
            label.as_ref().map(|label| label.name.clone()),
            name,
            is_loop,
        ));
        let inside = self.scoped(inside);
        self.labels.pop();
        (quote!(__Name(#name)), inside)
    }

    pub fn control(&mut self, expr: &Expr) -> Part {
        let (node, copy) = match expr {
            Expr::Block(syn::ExprBlock {
                label: None, block, ..
            }) => {
                let Part { id, copy } = self.block(block);
                return Part {
                    id,
                    copy: quote!((#copy)),
                };
            }
            Expr::Block(syn::ExprBlock { label, block, .. }) => {
                let (name, Part { id, copy }) =
                    self.labelled(label, false, |this| this.block(block));
                (quote!(Labelled(#name, #id)), quote!(#label #copy))
            }
            Expr::If(branch) => {
                let (test, then) = self.scoped(|this| {
                    (
                        this.condition(&branch.cond),
                        this.block(&branch.then_branch),
                    )
                });
                let (otherwise, other) =
                    self.optional_expr(branch.else_branch.as_ref().map(|(_, own)| &**own));
                let ([a, b], [test, then], other) =
                    ([test.id, then.id], [test.copy, then.copy], other.iter());
                (
                    quote!(If(#a, #b, #otherwise)),
                    quote!(if #test #then #(else { #other })*),
                )
            }
            Expr::Match(choice) => self.match_(choice),
            Expr::ForLoop(own) => {
                let unroll = match unroll(&own.attrs) {
                    Ok(unroll) => unroll,
                    Err(attribute) => {
                        return self.refuse(
                            attribute,
                            "write `#[unroll]`, or `#[unroll(N)]` with N from 1 to 255",
                        );
                    }
                };
                let (items, label, line) =
                    (self.expr(&own.expr), &own.label, line(own.for_token.span));
                let (name, (pattern, body)) = self.labelled(label, true, |this| {
                    (this.binding_pattern(&own.pat), this.block(&own.body))
                });
                let ([a, b, c], [pattern, items, body]) = (
                    [pattern.id, items.id, body.id],
                    [pattern.copy, items.copy, body.copy],
                );
                (
                    quote!(For(#name, #a, #b, #c, #unroll, #line)),
                    quote!(#label for #pattern in (#items) #body),
                )
            }
            Expr::While(own) => {
                let (label, line) = (&own.label, line(own.while_token.span));
                let (name, (test, body, target)) = self.labelled(label, true, |this| {
                    (
                        this.condition(&own.cond),
                        this.block(&own.body),
                        this.label(None),
                    )
                });
                let ([a, b], [test, body]) = ([test.id, body.id], [test.copy, body.copy]);
                let leave = self.node(quote!(Break(#target, None)), quote!()).id;
                let iteration = self.node(quote!(If(#a, #b, Some(#leave))), quote!()).id;
                (
                    quote!(Loop(#name, #iteration, #line)),
                    quote!(#label while #test #body),
                )
            }
            Expr::Loop(own) => {
                let (label, line) = (&own.label, line(own.loop_token.span));
                let (name, Part { id, copy }) =
                    self.labelled(label, true, |this| this.block(&own.body));
                (quote!(Loop(#name, #id, #line)), quote!(#label loop #copy))
            }
            Expr::Break(syn::ExprBreak { label, expr, .. }) => {
                let (target, (value, copy)) = (
                    self.label(label.as_ref()),
                    self.optional_expr(expr.as_deref()),
                );
                (quote!(Break(#target, #value)), quote!(break #label #copy))
            }
            Expr::Continue(syn::ExprContinue { label, .. }) => {
                let target = self.label(label.as_ref());
                (quote!(Continue(#target)), quote!(continue #label))
            }
            Expr::Return(exit) => {
                let (value, copy) = self.optional_expr(exit.expr.as_deref());
                let copy = match (&self.returns, copy) {
                    (Some(returns), Some(copy)) => quote!({ #returns(#copy); loop {} }),
                    (Some(_), None) => quote!(loop {}),
                    (None, copy) => quote!(return #copy),
                };
                (quote!(Return(#value)), copy)
            }
            Expr::Try(tried) => {
                let (Part { id, copy }, at) = (
                    self.expr(&tried.expr),
                    crate::names::hidden(tried.question_token.span),
                );
                let exit = self.returns.as_ref().map_or(
                    quote!(return __exit),
                    |returns| quote!({ #returns(__exit); loop {} }),
                );
                let (tried, result) = (
                    quote::quote_spanned!(at=> __probe.tried(#copy)),
                    quote!(::core::result::Result),
                );
                (
                    quote!(Try(#id)),
                    quote!(match #tried { #result::Ok(__value) => __value, #result::Err(__exit) => #exit }),
                )
            }
            Expr::Let(_) => {
                return self.refuse(
                    expr,
                    "a kernel has no `let` in a guard; put an `if let` in the arm",
                );
            }
            _ => {
                return self.refuse(
                    expr,
                    "a device cannot run this; compute it on the host, and pass it as a parameter",
                );
            }
        };
        self.node(node, quote!((#copy)))
    }

    pub fn match_(&mut self, choice: &ExprMatch) -> (TokenStream, TokenStream) {
        let Part { id, copy } = self.expr(&choice.expr);
        let arms = choice.arms.iter().map(|arm| {
            self.scoped(|this| {
                let (pattern, guard) = match &arm.pat {
                    syn::Pat::Guard(own) => (&*own.pat, Some(&*own.guard)),
                    pattern => (pattern, None),
                };
                let pattern = this.pattern(pattern);
                let (guard, test) = this.optional_expr(guard);
                let (body, test) = (this.expr(&arm.body), test.iter());
                let ([a, b], [pattern, body]) = ([pattern.id, body.id], [pattern.copy, body.copy]);
                (
                    quote!((#a, #guard, #b)),
                    quote!(#pattern #(if #test)* => #body,),
                )
            })
        });
        let (arms, copies): (Vec<_>, Vec<_>) = arms.unzip();
        (
            quote!(Match(#id, &[#(#arms),*])),
            quote!(match (#copy) { #(#copies)* }),
        )
    }
}

fn unroll(attributes: &[Attribute]) -> Result<TokenStream, &Attribute> {
    let Some(attribute) = attributes.iter().find(|own| own.path().is_ident("unroll")) else {
        return Ok(quote!(Unroll::By(1)));
    };
    if attribute.meta.require_path_only().is_ok() {
        return Ok(quote!(Unroll::Fully));
    }
    let factor = attribute
        .parse_args::<syn::LitInt>()
        .and_then(|own| own.base10_parse::<std::num::NonZeroU8>());
    let factor = factor.map_err(|_| attribute)?.get();
    Ok(quote::quote_spanned!(attribute.span()=> Unroll::By(#factor)))
}
