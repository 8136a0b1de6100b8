//! Values, places and operators.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{
    BinOp, Expr, ExprBinary, ExprCast, ExprPath, Member, RangeLimits, Stmt, UnOp, parse_quote,
};

use super::{Part, Translator, line, optional, split};
use crate::impls::operator_number;
use crate::names::{Kind, hidden};

pub fn member_name(member: &Member) -> String {
    match member {
        Member::Named(name) => name.unraw().to_string(),
        Member::Unnamed(index) => index.index.to_string(),
    }
}

pub fn bare(expr: &Expr) -> &Expr {
    match expr {
        Expr::Paren(syn::ExprParen { expr, .. }) | Expr::Group(syn::ExprGroup { expr, .. }) => {
            bare(expr)
        }
        _ => expr,
    }
}

impl Translator {
    pub fn exprs<'e>(
        &mut self,
        exprs: impl IntoIterator<Item = &'e Expr>,
    ) -> (TokenStream, Vec<TokenStream>) {
        split(exprs.into_iter().map(|expr| self.expr(expr)).collect())
    }

    pub fn optional_expr(&mut self, expr: Option<&Expr>) -> (TokenStream, Option<TokenStream>) {
        let (id, copy) = expr
            .map(|expr| self.expr(expr))
            .map(|part| (part.id, part.copy))
            .unzip();
        (optional(id), copy)
    }

    pub fn expr(&mut self, expr: &Expr) -> Part {
        let expr = bare(expr);
        if is_literal(expr) || matches!(expr, Expr::Const(_)) {
            return self.constant(expr);
        }
        let (node, copy) = match expr {
            Expr::Path(path) => return self.path(path),
            Expr::Binary(binary) => return self.binary(binary),
            Expr::Cast(cast) => return self.cast(cast),
            Expr::Call(call) => return self.call(call),
            Expr::MethodCall(call) => return self.method_call(call),
            Expr::Closure(closure) => return self.closure(closure),
            Expr::Macro(call) => return self.macro_call(&call.mac),
            Expr::Struct(literal) if literal.qself.is_none() => {
                let fields = literal
                    .fields
                    .iter()
                    .map(|field| (field.member.clone(), &field.expr));
                return self.construct(&literal.path, fields.collect(), literal.rest.as_deref());
            }
            Expr::Unary(unary) => {
                let (at, Part { id, copy }) = (unary.op.span(), self.expr(&unary.expr));
                let method = match unary.op {
                    UnOp::Neg(_) => "neg",
                    UnOp::Not(_) => "not",
                    _ => {
                        let (slot, fact) = self.slot(at, quote!(reference));
                        return self
                            .node(quote!(Deref(#id, #fact)), quote!((*#slot.place(&*#copy))));
                    }
                };
                let ((slot, fact), op, line) = (self.operator(method, at), unary.op, line(at));
                self.tables.slots.push(quote!(#slot.second(());));
                (
                    quote!(Unary(#method, #id, #fact, #line)),
                    quote!(#op #slot.first(#copy)),
                )
            }
            Expr::Reference(borrow) => {
                let (Part { id, copy }, mutability) = (self.expr(&borrow.expr), borrow.mutability);
                let is_mutable = mutability.is_some();
                (quote!(Borrow(#id, #is_mutable)), quote!(&#mutability #copy))
            }
            Expr::Field(field) => {
                let (Part { id, copy }, member) = (self.expr(&field.base), &field.member);
                let name = member_name(member);
                (quote!(Field(#id, #name)), quote!(#copy.#member))
            }
            Expr::Index(access) => {
                let (base, index) = (self.expr(&access.expr), self.expr(&access.index));
                let at = access.bracket_token.span.join();
                let ((slot, fact), line) = (self.slot(at, quote!(index)), line(at));
                let ([a, b], [base, index]) = ([base.id, index.id], [base.copy, index.copy]);
                (
                    quote!(Index(#a, #b, #fact, #line)),
                    quote!((*#slot.place(&#base))[#slot.second(#index)]),
                )
            }
            Expr::Tuple(tuple) => {
                let (ids, copies) = self.exprs(&tuple.elems);
                (quote!(Tuple(#ids)), quote!((#(#copies,)*)))
            }
            Expr::Array(array) => {
                let (ids, copies) = self.exprs(&array.elems);
                (quote!(Array(#ids)), quote!([#(#copies),*]))
            }
            Expr::Repeat(repeat) => {
                let (Part { id, copy }, len, at) =
                    (self.expr(&repeat.expr), &repeat.len, repeat.semi_token.span);
                let ((slot, fact), line) = (self.slot(at, quote!(length)), line(at));
                (
                    quote!(Repeat(#id, #fact, #line)),
                    quote!(#slot.first([#copy; #len])),
                )
            }
            Expr::Range(range) => {
                let (start, from) = self.optional_expr(range.start.as_deref());
                let ((end, to), limits) = (self.optional_expr(range.end.as_deref()), range.limits);
                let is_inclusive = matches!(limits, RangeLimits::Closed(_));
                (
                    quote!(Range(#start, #end, #is_inclusive)),
                    quote!(#from #limits #to),
                )
            }
            Expr::Assign(assign) => {
                let (target, value) = (self.target(&assign.left), self.expr(&assign.right));
                let ([a, b], [target, value]) = ([target.id, value.id], [target.copy, value.copy]);
                (quote!(Assign(#a, #b)), quote!(#target = #value))
            }
            Expr::Unsafe(block) => {
                return self.refuse(
                    block.unsafe_token,
                    "a kernel has no `unsafe`; write such code in OpenCL C, on the same buffers",
                );
            }
            _ => return self.control(expr),
        };
        self.node(node, quote!((#copy)))
    }

    pub fn constant(&mut self, value: &impl ToTokens) -> Part {
        let (name, fact) = self.constant_fact(&quote!((#value)), value.span());
        self.node(quote!(Constant(#fact)), quote!((*__probe.pass(#name))))
    }

    pub fn path(&mut self, expr: &ExprPath) -> Part {
        if let Some(used) = self.local(expr) {
            return self.node(quote!(Variable(#used)), expr.to_token_stream());
        }
        match self.context.names.kind(&expr.path) {
            Kind::Constructor if expr.qself.is_none() => {
                self.construct(&expr.path, Vec::new(), None)
            }
            Kind::Function
                if expr
                    .path
                    .get_ident()
                    .is_some_and(|name| self.context.names.imported(name).is_none()) =>
            {
                self.function(expr, quote!(_))
            }
            _ => self.constant(expr),
        }
    }

    pub fn local(&mut self, expr: &ExprPath) -> Option<u32> {
        self.variable(expr.path.get_ident().filter(|_| expr.qself.is_none())?)
    }

    /// The copy has braces for any kind of struct or variant, which no function or constant takes.
    pub fn construct(
        &mut self,
        path: &syn::Path,
        fields: Vec<(Member, &Expr)>,
        rest: Option<&Expr>,
    ) -> Part {
        let (mut entries, mut copies) = (Vec::new(), Vec::new());
        for (member, value) in fields {
            let (name, Part { id, copy }) = (member_name(&member), self.expr(value));
            entries.push(quote!((#name, #id)));
            copies.push(quote!(#member: #copy,));
        }
        let ((rest, base), at) = (self.optional_expr(rest), path.span());
        let (variant, line, base) = (self.context.names.original(path), line(at), base.iter());
        let (slot, fact) = self.slot(at, quote!(declaration));
        self.node(
            quote!(Construct(#fact, #variant, &[#(#entries),*], #rest, #line)),
            quote!(#slot.first(#path { #(#copies)* #(..#base)* })),
        )
    }

    fn target(&mut self, expr: &Expr) -> Part {
        let mut all = |elements: &syn::punctuated::Punctuated<Expr, _>| {
            split(elements.iter().map(|own| self.target(own)).collect())
        };
        let (node, copy) = match bare(expr) {
            Expr::Infer(_) => (quote!(Discard), quote!(_)),
            Expr::Tuple(tuple) => {
                let (ids, copies) = all(&tuple.elems);
                (quote!(Tuple(#ids)), quote!((#(#copies,)*)))
            }
            Expr::Array(array) => {
                let (ids, copies) = all(&array.elems);
                (quote!(Array(#ids)), quote!([#(#copies),*]))
            }
            Expr::Struct(_) | Expr::Call(_) | Expr::Range(_) => {
                return self.refuse(
                    expr,
                    "a kernel assigns to whole tuples and arrays; take this apart with `let`",
                );
            }
            _ => return self.expr(expr),
        };
        self.node(node, copy)
    }

    fn operator(&mut self, method: &str, at: Span) -> (syn::Ident, u32) {
        let (slot, number) = (self.new_slot(at), operator_number(method));
        let fact = self.fact(match self.is_generic {
            true => quote!(__facts.callee(__private::Operands::<#number, _, _>(#slot).callee());),
            false => quote_spanned!(hidden(at)=> __facts.operator::<#number, _, _>(#slot);),
        });
        (slot, fact)
    }

    fn binary(
        &mut self,
        ExprBinary {
            left, op, right, ..
        }: &ExprBinary,
    ) -> Part {
        let (left, right, at) = (self.expr(left), self.expr(right), op.span());
        let ([a, b], [left, right], line) =
            ([left.id, right.id], [left.copy, right.copy], line(at));
        let (node, copy) = match (op, method_of(op)) {
            (BinOp::And(_), _) => (quote!(And(#a, #b)), quote!(#left #op #right)),
            (BinOp::Or(_), _) => (quote!(Or(#a, #b)), quote!(#left #op #right)),
            (_, method) if method.len() == 2 => (
                quote!(Compare(#method, #a, #b, #line)),
                quote!(#left #op #right),
            ),
            (_, method) => {
                let (slot, fact) = self.operator(&method, at);
                match method.ends_with("_assign") {
                    true => (
                        quote!(Compound(#method, #a, #b, #fact, #line)),
                        quote!(*#slot.place(&#left) #op #slot.second(#right)),
                    ),
                    false => (
                        quote!(Binary(#method, #a, #b, #fact, #line)),
                        quote!(#slot.first(#left) #op #slot.second(#right)),
                    ),
                }
            }
        };
        self.node(node, quote!((#copy)))
    }

    fn cast(&mut self, cast: &ExprCast) -> Part {
        let ty = &cast.ty;
        if is_literal(&cast.expr) {
            return self.constant(cast);
        }
        if let Some(inner) = cast_last_literal(bare(&cast.expr).clone(), ty) {
            return self.expr(&inner);
        }
        let (Part { id, copy }, (slot, fact)) = (
            self.expr(&cast.expr),
            self.slot(cast.as_token.span, quote!(ty)),
        );
        self.node(quote!(Cast(#id, #fact)), quote!(#slot.first(#copy as #ty)))
    }
}

/// The method of an operator's trait.
fn method_of(op: &BinOp) -> String {
    const METHODS: &str = "== eq != ne < lt <= le > gt >= ge + add - sub * mul / div % rem & bitand | bitor ^ bitxor << shl >> shr";
    let (symbol, words) = (
        op.to_token_stream().to_string(),
        Vec::from_iter(METHODS.split(' ')),
    );
    let find = |symbol: &str| {
        words
            .chunks(2)
            .find(|pair| pair[0] == symbol)
            .map(|pair| pair[1])
    };
    let assigning = || Some(format!("{}_assign", find(symbol.strip_suffix('=')?)?));
    find(&symbol)
        .map(String::from)
        .or_else(assigning)
        .unwrap_or_default()
}

fn is_literal(expr: &Expr) -> bool {
    match bare(expr) {
        Expr::Lit(_) => true,
        Expr::Unary(unary) => !matches!(unary.op, UnOp::Deref(_)) && is_literal(&unary.expr),
        Expr::Block(block) => {
            matches!(&block.block.stmts[..], [Stmt::Expr(only, None)] if is_literal(only))
        }
        _ => false,
    }
}

/// A cast decides the type of a literal at the end of a block too, so it is moved to that literal.
fn cast_last_literal(expr: Expr, ty: &syn::Type) -> Option<Expr> {
    let (mut operators, mut inner) = (Vec::new(), &expr);
    while let Expr::Unary(
        unary @ syn::ExprUnary {
            op: UnOp::Neg(_) | UnOp::Not(_),
            ..
        },
    ) = bare(inner)
    {
        operators.push(unary.op);
        inner = &unary.expr;
    }
    let Expr::Block(mut block) = bare(inner).clone() else {
        return None;
    };
    let Stmt::Expr(last, None) = block
        .block
        .stmts
        .last_mut()
        .filter(|_| block.label.is_none())?
    else {
        return None;
    };
    let whole = parse_quote!(#(#operators)* (#last));
    *last = match is_literal(&whole) {
        true => parse_quote!(#whole as #ty),
        false => cast_last_literal(whole, ty)?,
    };
    Some(Expr::Block(block))
}
