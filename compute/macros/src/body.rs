//! Turning a function's body into code that builds its tree.
//!
//! A macro sees no types, and the library needs those of the literals and constants. So each is moved
//! into a variable, and a copy of the body that uses these variables is put in a closure that never
//! runs. rustc infers their types from that copy, and the tree then takes their values.

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{
    BinOp, Block, Expr, ExprBinary, ExprForLoop, Ident, Member, RangeLimits, Result, Stmt, UnOp,
};

use crate::emit::{and, assign, block, boxed, if_, line, list, node, require, type_of, unit};
use crate::refuse;
use crate::signature::{Function, Kind, Role};

pub struct Description {
    /// The body of a function that returns the library's `Function`.
    pub code: Result<TokenStream>,
    /// The functions that it calls, and where.
    pub calls: Vec<(usize, Span)>,
}

pub struct Translator<'a> {
    pub functions: &'a [Function],
    /// Each name's variable. What is no parameter has the role of a value.
    pub scope: Vec<(Ident, usize, Role)>,
    pub calls: Vec<(usize, Span)>,
    variables: usize,
    constants: Vec<TokenStream>,
}

pub fn describe(function: &Function, functions: &[Function]) -> Description {
    let mut translator = Translator {
        functions,
        scope: Vec::new(),
        calls: Vec::new(),
        variables: function.parameters.len(),
        constants: Vec::new(),
    };
    Description {
        code: translator.function(function),
        calls: translator.calls,
    }
}

impl Translator<'_> {
    fn function(&mut self, function: &Function) -> Result<TokenStream> {
        let (original, mut copy) = (&function.item.block, function.item.block.clone());
        refuse_cfg(original.to_token_stream())?;
        let (mut statements, mut parameters) = (Vec::new(), Vec::new());
        for (index, parameter) in function.parameters.iter().enumerate() {
            self.bind_parameter(index, parameter, &mut statements)?;
            let (name, ty) = (
                parameter.pattern.to_token_stream().to_string(),
                &parameter.ty,
            );
            let (role, is_in_memory) = match parameter.role {
                Role::Value | Role::Ref => (quote!(Value), false),
                Role::At => (quote!(At), false),
                Role::Mut => (quote!(Mut), matches!(function.kind, Kind::Kernel)),
                Role::Each => (quote!(Each), true),
                Role::Slice => (quote!(Slice), true),
                Role::Grid => (quote!(Grid), true),
                Role::Counters => (quote!(Counters), true),
            };
            let ty = if is_in_memory {
                quote!(__private::element_type::<#ty>())
            } else {
                type_of(ty)
            };
            let name = name.trim_start_matches("mut ");
            parameters.push(
                quote!(__private::Parameter { name: #name, role: __private::Role::#role, ty: #ty }),
            );
        }
        statements.push(self.block(&mut copy)?);
        let result = function
            .result()
            .map_or(quote!(__private::Type::Unit), type_of);
        let (parameters, body, constants) = (list(parameters), block(statements), &self.constants);
        let inputs = &function.item.sig.inputs;
        let output = match &function.item.sig.output {
            syn::ReturnType::Default => quote!(-> ()),
            output => output.to_token_stream(),
        };
        // After a type error, the constant has no value and so `__bounds` no type, which silences the copy.
        // rustc then has the same error from the function and from the constant, and gives it once.
        Ok(quote! {
            const __ONE: usize = {
                let _ = |#inputs| #output #original;
                1
            };
            let __bounds = [__private::Bounds; __ONE][0];
            #(#constants)*
            let _ = |#inputs| #output #copy;
            __private::Function { parameters: #parameters, result: #result, body: #body }
        })
    }

    pub fn new_variable(&mut self) -> usize {
        self.variables += 1;
        self.variables - 1
    }

    /// The variable that `expr` is the bare name of.
    pub fn variable(&self, expr: &Expr) -> Option<(usize, Role)> {
        let name = match expr {
            Expr::Path(path) => path.path.get_ident()?,
            Expr::Paren(inner) => return self.variable(&inner.expr),
            Expr::Group(inner) => return self.variable(&inner.expr),
            _ => return None,
        };
        let found = self
            .scope
            .iter()
            .rfind(|(own, ..)| own.unraw() == name.unraw());
        found.map(|&(_, variable, role)| (variable, role))
    }

    pub fn block(&mut self, block: &mut Block) -> Result<TokenStream> {
        let (names, mut statements) = (self.scope.len(), Vec::new());
        let has_value = match block.stmts.last() {
            Some(Stmt::Macro(last)) => last.semi_token.is_none(),
            last => matches!(last, Some(Stmt::Expr(_, None))),
        };
        for statement in &mut block.stmts {
            match statement {
                Stmt::Local(local) => match &mut local.init {
                    Some(syn::LocalInit {
                        expr,
                        diverge: None,
                        ..
                    }) => {
                        let value = self.value(expr)?;
                        self.bind(&local.pat, value, &mut statements)?;
                    }
                    Some(_) => return refuse(local, "a kernel has no `let … else`; use `if`"),
                    None => {
                        return refuse(
                            local,
                            "give the variable a value here, as in `let x = if … { … } else { … };`",
                        );
                    }
                },
                Stmt::Expr(expr, _) => statements.push(self.value(expr)?),
                Stmt::Macro(call) => {
                    let (tree, copy) = self.macro_call(&call.mac)?;
                    statements.push(tree);
                    *statement = Stmt::Expr(copy, call.semi_token);
                }
                Stmt::Item(item) => {
                    return refuse(item, "move this out of the function, into the module");
                }
            }
        }
        self.scope.truncate(names);
        statements.extend((!has_value).then(unit));
        Ok(self::block(statements))
    }

    /// Gives the tree, and turns `expr` into its part of the copy.
    pub fn value(&mut self, expr: &mut Expr) -> Result<TokenStream> {
        if let Some((variable, role)) = self.variable(expr) {
            let name = expr.to_token_stream();
            return match role {
                Role::Value | Role::Each | Role::At => Ok(node(quote!(Variable(#variable)))),
                Role::Ref | Role::Mut => refuse(
                    &name,
                    format!("a kernel's variables hold no references; write `*{name}`"),
                ),
                _ => refuse(
                    &name,
                    format!("use `{name}` by its own name, or pass it to a helper function"),
                ),
            };
        }
        if is_constant(expr) {
            let name = format_ident!("__constant_{}", self.constants.len(), span = expr.span());
            self.constants
                .push(quote!(let #name = __bounds.any(#expr);));
            *expr = Expr::Verbatim(name.to_token_stream());
            return Ok(quote_spanned!(name.span()=> __private::constant(#name)));
        }
        let line = line(expr.span());
        Ok(node(match expr {
            Expr::Paren(inner) => return self.value(&mut inner.expr),
            Expr::Group(inner) => return self.value(&mut inner.expr),
            Expr::Block(inner) if inner.label.is_none() => return self.block(&mut inner.block),
            Expr::Tuple(tuple) if tuple.elems.is_empty() => return Ok(unit()),
            Expr::Binary(_) => return self.binary(expr, line),
            Expr::Call(call) => return self.call(call),
            Expr::MethodCall(call) => return self.method_call(call),
            Expr::Match(choice) => return self.match_(choice),
            Expr::Macro(call) => {
                let (tree, copy) = self.macro_call(&call.mac)?;
                *expr = copy;
                return Ok(tree);
            }
            Expr::Unary(unary) => match (unary.op, self.variable(&unary.expr)) {
                (UnOp::Deref(_), Some((variable, Role::Ref | Role::Mut))) => {
                    quote!(Variable(#variable))
                }
                (UnOp::Deref(_), _) => {
                    return refuse(
                        unary,
                        "only a `&T` or `&mut T` parameter has a `*`; leave it out",
                    );
                }
                (operator, _) => {
                    let (name, operand) = (
                        operator.to_token_stream().to_string(),
                        list([self.number(&mut unary.expr)?]),
                    );
                    quote!(Operation(#name, #operand, #line))
                }
            },
            Expr::Cast(cast) if !matches!(*cast.ty, syn::Type::Infer(_)) => {
                let (value, ty) = (boxed(self.number(&mut cast.expr)?), type_of(&cast.ty));
                quote!(Cast(#value, #ty))
            }
            Expr::Field(syn::ExprField {
                base,
                member: Member::Named(name),
                ..
            }) => {
                let (base, name) = (boxed(self.base(base)?), name.unraw().to_string());
                quote!(Field(#base, #name))
            }
            Expr::Index(access) => {
                let (base, index) = (
                    boxed(self.base(&mut access.expr)?),
                    boxed(self.index(&mut access.index)?),
                );
                quote!(Index(#base, #index, #line))
            }
            Expr::Array(array) => {
                let elements = list(self.values(&mut array.elems)?);
                quote!(Array(#elements))
            }
            Expr::Repeat(repeat) => {
                let (element, len) = (boxed(self.value(&mut repeat.expr)?), &repeat.len);
                quote!(Repeat(#element, #len))
            }
            Expr::Struct(literal) if literal.rest.is_none() => {
                let mut fields = Vec::new();
                for field in &mut literal.fields {
                    let name = field.member.to_token_stream().to_string();
                    let (name, value) =
                        (name.trim_start_matches("r#"), self.value(&mut field.expr)?);
                    field.colon_token.get_or_insert_default();
                    fields.push(quote!((#name, #value)));
                }
                let (ty, fields) = (type_of(&literal.path), list(fields));
                quote!(Struct(#ty, #fields))
            }
            Expr::Assign(syn::ExprAssign { left, right, .. }) => {
                return Ok(assign(self.place(left)?, None, self.value(right)?));
            }
            Expr::If(branch) => {
                let (condition, then) = (
                    self.value(&mut branch.cond)?,
                    self.block(&mut branch.then_branch)?,
                );
                let otherwise = branch
                    .else_branch
                    .as_mut()
                    .map(|(_, expr)| self.value(expr));
                return Ok(if_(
                    condition,
                    then,
                    otherwise.transpose()?.unwrap_or_else(unit),
                ));
            }
            Expr::ForLoop(turns) if turns.label.is_none() => self.for_(turns)?,
            Expr::While(turns) if turns.label.is_none() => {
                let (condition, body) =
                    (self.value(&mut turns.cond)?, self.block(&mut turns.body)?);
                let body = boxed(if_(condition, body, node(quote!(Break))));
                quote!(Loop(#body, #line))
            }
            Expr::Loop(turns) if turns.label.is_none() => {
                let body = boxed(self.block(&mut turns.body)?);
                quote!(Loop(#body, #line))
            }
            Expr::Break(syn::ExprBreak {
                label: None,
                expr: None,
                ..
            }) => quote!(Break),
            Expr::Continue(syn::ExprContinue { label: None, .. }) => quote!(Continue),
            Expr::Return(exit) => {
                let value = exit
                    .expr
                    .as_mut()
                    .map(|value| self.value(value))
                    .transpose()?;
                let value = boxed(value.unwrap_or_else(unit));
                quote!(Return(#value))
            }
            _ => return refuse(&expr, advice(expr)),
        }))
    }

    pub fn values<'e>(
        &mut self,
        exprs: impl IntoIterator<Item = &'e mut Expr>,
    ) -> Result<Vec<TokenStream>> {
        exprs.into_iter().map(|expr| self.value(expr)).collect()
    }

    /// A value that the copy requires to be a number, as an operator may be a user's own.
    pub fn number(&mut self, expr: &mut Expr) -> Result<TokenStream> {
        let (at, tree) = (expr.span(), self.value(expr)?);
        *expr = require("number", at, &expr);
        Ok(tree)
    }

    /// An index, which the copy requires to be a `usize`, as Rust also takes ranges.
    fn index(&mut self, expr: &mut Expr) -> Result<TokenStream> {
        let (at, tree) = (expr.span(), self.value(expr)?);
        *expr = require("index", at, &expr);
        Ok(tree)
    }

    /// What stands before a dot or a bracket, where Rust follows references by itself.
    pub fn base(&mut self, expr: &mut Expr) -> Result<TokenStream> {
        match self.variable(expr) {
            Some((variable, _)) => Ok(node(quote!(Variable(#variable)))),
            None => self.value(expr),
        }
    }

    /// What is assigned to.
    pub fn place(&mut self, expr: &mut Expr) -> Result<TokenStream> {
        let mut root = &*expr;
        while let Expr::Field(syn::ExprField { base: inner, .. })
        | Expr::Index(syn::ExprIndex { expr: inner, .. })
        | Expr::Paren(syn::ExprParen { expr: inner, .. })
        | Expr::Group(syn::ExprGroup { expr: inner, .. })
        | Expr::Unary(syn::ExprUnary { expr: inner, .. }) = root
        {
            root = inner;
        }
        match self.variable(root) {
            Some(_) => self.value(expr),
            None => refuse(expr, "write to one variable, field or element at a time"),
        }
    }

    fn binary(&mut self, expr: &mut Expr, line: TokenStream) -> Result<TokenStream> {
        let Expr::Binary(ExprBinary {
            left, op, right, ..
        }) = expr
        else {
            return self.value(expr);
        };
        let name = op.to_token_stream().to_string();
        let is_comparison = matches!(
            op,
            BinOp::Eq(_) | BinOp::Ne(_) | BinOp::Le(_) | BinOp::Ge(_)
        );
        if let Some(name) = name.strip_suffix('=').filter(|_| !is_comparison) {
            let (at, value, place) = (left.span(), self.number(right)?, self.place(left)?);
            let requirement = require("number", at, &left);
            *expr = Expr::Verbatim(quote!(({ #expr; #requirement; })));
            return Ok(assign(place, Some(quote!((#name, #line))), value));
        }
        let (a, b) = (self.number(left)?, self.number(right)?);
        Ok(match op {
            BinOp::And(_) => and(a, b),
            BinOp::Or(_) => if_(a, quote!(__private::constant(true)), b),
            _ => {
                let operands = list([a, b]);
                node(quote!(Operation(#name, #operands, #line)))
            }
        })
    }

    fn for_(&mut self, turns: &mut ExprForLoop) -> Result<TokenStream> {
        let Expr::Range(syn::ExprRange {
            start: Some(start),
            limits,
            end: Some(end),
            ..
        }) = &mut *turns.expr
        else {
            return refuse(
                &turns.expr,
                "a kernel's `for` takes `a..b` or `a..=b`; index with that, or use `while` for other steps",
            );
        };
        let (start, end) = (self.value(start)?, self.value(end)?);
        let (names, variable, mut body) = (self.scope.len(), self.new_variable(), Vec::new());
        self.bind_variable(&turns.pat, variable, &mut body)?;
        body.push(self.block(&mut turns.body)?);
        self.scope.truncate(names);
        let (range, body) = (boxed(quote!([#start, #end])), boxed(block(body)));
        let is_inclusive = matches!(limits, RangeLimits::Closed(_));
        Ok(
            quote!(For { variable: #variable, range: #range, is_inclusive: #is_inclusive, body: #body }),
        )
    }
}

/// Whether the host can compute it once. A cast must stay with its literal, whose type it decides.
fn is_constant(expr: &Expr) -> bool {
    fn is_literal(expr: &Expr) -> bool {
        match expr {
            Expr::Lit(_) => true,
            Expr::Paren(syn::ExprParen { expr, .. })
            | Expr::Group(syn::ExprGroup { expr, .. })
            | Expr::Unary(syn::ExprUnary { expr, .. }) => is_literal(expr),
            _ => false,
        }
    }
    match expr {
        Expr::Path(_) | Expr::Const(_) => true,
        Expr::Cast(cast) => is_literal(&cast.expr),
        _ => is_literal(expr),
    }
}

fn advice(expr: &Expr) -> &'static str {
    match expr {
        Expr::Block(_) | Expr::ForLoop(_) | Expr::While(_) | Expr::Loop(_) | Expr::Continue(_) => {
            "a kernel has no labels; move the loops into a helper function, and `return` from it"
        }
        Expr::Break(_) => {
            "a kernel's `break` has no label or value; set a variable first, or `return` from a helper function"
        }
        Expr::Cast(_) => "name the type of the cast",
        Expr::Closure(_) => "a kernel has no closures; write a helper function in this module",
        Expr::Field(_) | Expr::Tuple(_) => {
            "a kernel has no tuples; use an array, or a struct from `kernel_struct!`"
        }
        Expr::Let(_) => "a kernel has no `if let` or `while let`; use `match` or a comparison",
        Expr::Range(_) => {
            "a kernel has ranges only in `for` and `match`; use indices and comparisons"
        }
        Expr::Reference(_) => {
            "a kernel borrows only in the call of a helper function; copy the value"
        }
        Expr::Struct(_) => {
            "a kernel has no `..`; give each field, or copy the struct and assign to some"
        }
        Expr::Try(_) => "a kernel has no `?`; use `assert!` or `return`",
        Expr::Unsafe(_) => {
            "a kernel has no `unsafe`; write such code in OpenCL C, on the same buffers"
        }
        _ => "a device cannot run this; compute it on the host, and pass it as a parameter",
    }
}

/// The macro sees code before `#[cfg]` removes any.
fn refuse_cfg(tokens: TokenStream) -> Result<()> {
    let mut follows_hash = false;
    for token in tokens {
        if let TokenTree::Group(group) = &token {
            if follows_hash && group.stream().to_string().starts_with("cfg") {
                return refuse(
                    group,
                    "a kernel has no `#[cfg]`; put it on a constant, and test that with `if`",
                );
            }
            refuse_cfg(group.stream())?;
        }
        follows_hash = matches!(&token, TokenTree::Punct(punct) if punct.as_char() == '#');
    }
    Ok(())
}
