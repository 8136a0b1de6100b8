//! Calls of functions and methods, and closures.

use std::mem;

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Expr, ExprCall, ExprClosure, ExprMethodCall, ExprPath, Lit, Member, Pat, parse_quote};

use super::expression::bare;
use super::{Part, Translator, line, split};
use crate::names::{Kind, hidden, holder_of, is_type, twin_of};

/// The standard traits whose functions are called by the trait's name.
const CALLED_TRAITS: [&str; 3] = ["Default", "From", "TryFrom"];
const OPERATORS: [&str; 5] = ["Add", "BitAnd", "BitOr", "BitXor", "Mul"];

impl Translator {
    pub fn call(&mut self, call: &ExprCall) -> Part {
        let callee = match bare(&call.func) {
            Expr::Path(path) if !self.is_local(path) => {
                if self.context.names.kind(&path.path) != Kind::Function && path.qself.is_none() {
                    let members = (0..).map(|index: usize| Member::from(index));
                    return self.construct(&path.path, members.zip(&call.args).collect(), None);
                }
                let arguments = call.args.iter().map(|_| quote!(_));
                self.function(path, quote!((#(#arguments,)*)))
            }
            callee => self.expr(callee),
        };
        let (Part { id, copy }, (ids, copies)) = (callee, self.arguments(&call.args));
        let line = line(call.paren_token.span.open());
        self.node(quote!(Call(#id, #ids, #line)), quote!(#copy(#(#copies),*)))
    }

    fn is_local(&self, path: &ExprPath) -> bool {
        let is_spelled = |name: &syn::Ident| {
            self.variables
                .iter()
                .any(|(own, _)| own.unraw() == name.unraw())
        };
        path.qself.is_none() && path.path.get_ident().is_some_and(is_spelled)
    }

    /// An argument may be a function's name.
    fn arguments<'e>(
        &mut self,
        arguments: impl IntoIterator<Item = &'e Expr>,
    ) -> (TokenStream, Vec<TokenStream>) {
        let parts = arguments.into_iter().map(|argument| match bare(argument) {
            Expr::Path(path) if self.is_local(path) => self.path(path),
            Expr::Path(path) if self.context.names.tuple_fields(&path.path) > 0 => {
                let names = (0..self.context.names.tuple_fields(&path.path))
                    .map(|index| format_ident!("__field_{index}"));
                let names = Vec::from_iter(names);
                self.closure(&parse_quote!(|#(#names),*| #path(#(#names),*)))
            }
            Expr::Path(path) if self.context.names.kind(&path.path) == Kind::Function => {
                self.function(path, quote!(_))
            }
            argument => self.expr(argument),
        });
        split(parts.collect())
    }

    pub fn function(&mut self, path: &ExprPath, arguments: TokenStream) -> Part {
        let at = path.path.segments[path.path.segments.len() - 1]
            .ident
            .span();
        let (twin, (slot, fact)) = (self.twin(path), self.slot(at, quote!(function)));
        let (name, line) = (self.context.names.original(&path.path), line(at));
        self.node(
            quote!(Function(#fact, #name, #line)),
            quote_spanned!(hidden(at)=> #slot.link(::core::marker::PhantomData::<#arguments>, #path, #twin)),
        )
    }

    fn twin(&self, ExprPath { qself, path, .. }: &ExprPath) -> TokenStream {
        let mut prefix = Vec::from_iter(&path.segments);
        let Some(syn::PathSegment {
            ident: name,
            arguments,
        }) = prefix.pop()
        else {
            return quote!();
        };
        let (root, names, at) = (path.leading_colon, &self.context.names, hidden(name.span()));
        if qself.is_some() || prefix.last().is_some_and(|last| is_type(&last.ident)) {
            let twin = twin_of(name);
            if let Some(operator) = prefix
                .last()
                .filter(|last| OPERATORS.iter().any(|own| last.ident == own))
            {
                let twins = format_ident!("Of{}", operator.ident);
                return quote!(__private::builtins::#twins::#twin);
            }
            let is_standard = prefix
                .last()
                .is_some_and(|last| CALLED_TRAITS.iter().any(|own| last.ident == own));
            return match (qself.as_ref().map(|own| &own.ty), is_standard) {
                (Some(ty), true) => quote!(<#ty>::#twin),
                (None, true) => quote!(<_>::#twin),
                _ => {
                    let mut whole = ExprPath {
                        attrs: Vec::new(),
                        qself: qself.clone(),
                        path: path.clone(),
                    };
                    whole.path.segments[prefix.len()].ident = twin;
                    whole.into_token_stream()
                }
            };
        }
        if names.declared(path).is_some() {
            let holder = holder_of(name);
            return quote_spanned!(at=> #holder::in_a_kernel #arguments);
        }
        // The twin is a type of the function's name. Each block here hides the one around it, so rustc
        // takes that type if there is one, then a standard function's, and last the stand-in.
        let (module, name) = match names.imported(name).and_then(<[_]>::split_last) {
            Some((name, module @ [_, ..])) if prefix.is_empty() => (quote!(#(#module)::*), name),
            _ if prefix.is_empty() => (quote!(self), name),
            _ => (quote!(#root #(#prefix)::*), name),
        };
        let is_of_iter = name == "from_fn" && module.to_string().ends_with("iter");
        let standard = if is_of_iter {
            quote!(functions::of_iter)
        } else {
            quote!(functions)
        };
        quote_spanned! {at=> {
            use #module as __module;
            {
                type #name = __private::Foreign;
                {
                    use __private::#standard::*;
                    { use __module::*; #name::in_a_kernel #arguments }
                }
            }
        }}
    }

    pub fn method_call(&mut self, call: &ExprMethodCall) -> Part {
        let ExprMethodCall {
            method,
            turbofish,
            args,
            ..
        } = call;
        let Part { id, copy } = self.expr(&call.receiver);
        let (ids, copies) = match args.first().map(bare) {
            Some(Expr::Lit(syn::ExprLit {
                lit: Lit::Str(text),
                ..
            })) if method == "expect" => {
                split(vec![self.node(quote!(Text(#text)), text.to_token_stream())])
            }
            _ => self.arguments(args),
        };
        let (name, at, twin) = (method.unraw().to_string(), method.span(), twin_of(method));
        let ((slot, fact), line) = (self.slot(at, quote!(method)), line(at));
        let calls = self
            .tables
            .guards
            .entry((name.clone(), args.len()))
            .or_default();
        calls.push((slot.clone(), method.clone()));
        self.node(
            quote!(Method(#name, #fact, #id, #ids, #line)),
            quote_spanned!(hidden(at)=> #slot.returned((*#slot.place(&#copy)).#twin #turbofish(#(#copies),*))),
        )
    }

    pub fn closure(&mut self, closure: &ExprClosure) -> Part {
        if closure.asyncness.is_some() {
            return self.refuse(closure.asyncness, "a device has no `async`");
        }
        let (returns, labels) = (self.returns.take(), mem::take(&mut self.labels));
        let first_use = self.tables.uses.len() as u32;
        let (parameters, Part { id, copy }) = self.scoped(|this| {
            let parameters = closure.inputs.iter().map(|input| match input {
                Pat::Type(syn::PatType { pat, ty, .. }) => {
                    let Part { id, copy } = this.binding_pattern(pat);
                    Part {
                        id,
                        copy: quote!(#copy: #ty),
                    }
                }
                _ => this.binding_pattern(input),
            });
            (split(parameters.collect()), this.expr(&closure.body))
        });
        (self.returns, self.labels) = (returns, labels);
        let ((ids, inputs), capture, output) = (parameters, closure.capture, &closure.output);
        let (uses, is_move) = (first_use..self.tables.uses.len() as u32, capture.is_some());
        // A closure's own borrows are checked, unless they cannot be reached.
        self.node(
            quote!(Closure(#ids, #id, &[#(#uses),*], #is_move)),
            quote_spanned!(hidden(closure.inputs_begin.span())=> (#capture |#(#inputs),*| #output { loop {} #copy })),
        )
    }
}
