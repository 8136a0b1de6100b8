//! Describing a function's body: its nodes, its copy, and the facts that rustc infers from that copy.

mod call;
mod control;
mod expression;
mod macros;
mod pattern;

use std::collections::BTreeMap;

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::visit_mut::{self, VisitMut};
use syn::{Error, Ident, Item, Lifetime, Type};

use crate::module::Context;
use crate::names::hidden;
use crate::signature::take;
use crate::tokens::mentions;
use crate::twin::{Standalone, turbofish};

/// A node's index, and its part of the copy, which can stand before a dot.
struct Part {
    id: u32,
    copy: TokenStream,
}

#[derive(Default)]
struct Tables {
    exprs: Vec<TokenStream>,
    patterns: Vec<TokenStream>,
    uses: Vec<TokenStream>,
    /// The variables that hold slots and constants.
    slots: Vec<TokenStream>,
    facts: Vec<TokenStream>,
    /// The slots of method calls, by the method's name and its number of arguments.
    guards: BTreeMap<(String, usize), Vec<(Ident, Ident)>>,
    /// The standard macros that are used, by their names.
    macros: BTreeMap<String, Ident>,
    /// The items of the outermost block.
    items: Vec<TokenStream>,
}

struct Translator {
    /// With the items of the blocks around this point.
    context: Context,
    tables: Tables,
    variables: Vec<(Ident, u32)>,
    /// The loops and labelled blocks around this point, and whether each is a loop.
    labels: Vec<(Option<Lifetime>, u32, bool)>,
    names: u32,
    /// The items of inner blocks around this point, which a constant may name.
    items: Vec<Vec<Item>>,
    /// What a result is passed to. In a closure there is none, and the copy has a real `return`.
    returns: Option<TokenStream>,
    is_generic: bool,
}

/// The body of a function that returns the library's `Function`.
pub fn describe(function: &Standalone, context: &Context) -> TokenStream {
    let Standalone {
        generics,
        inputs,
        result,
        block,
        path,
        ..
    } = function;
    let bounds = &generics.where_clause;
    let (returns, declare_returns) = match result {
        Type::Never(_) => (quote!(__probe.pass::<()>), quote!()),
        _ if mentions(result, "impl") => {
            let given = turbofish(generics);
            let (mut result, declared) = (result.clone(), &generics.params);
            AsParameter.visit_type_mut(&mut result);
            (
                quote!(__returns #given),
                quote!(fn __returns<'__any, #declared>(_: #result) #bounds {}),
            )
        }
        _ => (quote!(__probe.pass::<#result>), quote!()),
    };
    let mut translator = Translator {
        context: context.clone(),
        tables: Tables::default(),
        variables: Vec::new(),
        labels: Vec::new(),
        names: 0,
        items: Vec::new(),
        returns: Some(returns.clone()),
        is_generic: generics.type_params().next().is_some(),
    };
    let (mut parameters, mut bind) = (Vec::new(), TokenStream::new());
    for (pattern, ty) in inputs {
        let (slot, fact) = translator.slot(Span::call_site(), quote!(reference));
        let Part { id, copy } = translator.binding_pattern(pattern);
        parameters.push(quote!((#id, #fact)));
        bind.extend(quote!(let #copy = #slot.first(__probe.any::<#ty>());));
    }
    let copy = translator.block(block).copy;

    let Tables {
        exprs,
        patterns,
        uses,
        slots,
        facts,
        guards,
        macros,
        items,
    } = translator.tables;
    let Context {
        overflow_checks,
        implementations,
        ..
    } = context;
    let (private, probe, guards) = (context.private(), probe(function), guards.iter().map(guard));
    let (types, macros) = (inputs.iter().map(|(_, ty)| ty), macros.values());
    quote! {
        use #private as __private;
        use __private::{traits::*, InGenericCode as _, NoSubject as _};
        #declare_returns
        #probe
        let __identity = __probe.slot::<_, ()>();
        if false {
            loop {}
            __identity.first(#path)(#(__probe.any::<#types>()),*);
            // A macro of the user's with such a name would be ambiguous here.
            use __private::macros::*;
            #(use #macros as _;)*
        }
        {
            #(#items)*
            static __BODY: __private::Body = {
                use ::core::option::Option::{None, Some};
                use __private::{Binding, Expr as E, Literal, Member, Name as __Name, Pattern as P, Unroll};
                __private::Body {
                    file: ::core::file!(),
                    overflow_checks: #overflow_checks,
                    parameters: &[#(#parameters),*],
                    exprs: &[#(#exprs),*],
                    patterns: &[#(#patterns),*],
                    uses: &[#(#uses),*],
                    implementations: #implementations,
                }
            };
            #(#slots)*
            if false {
                loop {}
                #bind
                #returns(#copy);
                #(#guards)*
            }
            let mut __facts = <__private::Facts as ::core::default::Default>::default();
            #(#facts)*
            __facts.finish(&__BODY, __identity)
        }
    }
}

/// Makes a result's `impl Trait` fit for a parameter, where it has no `use` and elides no lifetime.
struct AsParameter;

impl VisitMut for AsParameter {
    fn visit_type_impl_trait_mut(&mut self, own: &mut syn::TypeImplTrait) {
        let traits = own
            .bounds
            .iter()
            .filter(|own| matches!(own, syn::TypeParamBound::Trait(_)));
        own.bounds = traits.cloned().collect();
        visit_mut::visit_type_impl_trait_mut(self, own);
    }

    fn visit_type_reference_mut(&mut self, own: &mut syn::TypeReference) {
        own.lifetime.get_or_insert_with(|| syn::parse_quote!('_));
        visit_mut::visit_type_reference_mut(self, own);
    }

    fn visit_lifetime_mut(&mut self, own: &mut Lifetime) {
        if own.ident == "_" {
            *own = syn::parse_quote!('__any);
        }
    }

    // The arguments of `Fn(&T)` have lifetimes of their own.
    fn visit_parenthesized_generic_arguments_mut(
        &mut self,
        _: &mut syn::ParenthesizedGenericArguments,
    ) {
    }
}

/// Declares `__probe`. After a type error in the function, a constant with the same body has no value,
/// and so `__probe` no type, which silences the copy. rustc then has the same error from the function and
/// from the constant, and reports it once. A constant cannot be generic.
fn probe(function: &Standalone) -> TokenStream {
    let Standalone {
        generics,
        inputs,
        result,
        block,
        ..
    } = function;
    let names_self = block.to_token_stream().to_string().contains("{self");
    if !generics.params.is_empty() || mentions(result, "impl") || names_self {
        return quote!(let __probe = __private::Probe;);
    }
    let (inputs, mut block) = (
        inputs.iter().map(|(pattern, ty)| quote!(#pattern: #ty)),
        block.clone(),
    );
    remove_hints(&mut block);
    // A closure's borrows are checked by other rules than a function's, unless it ends at once.
    block.stmts.insert(0, syn::parse_quote!(loop {};));
    quote! {
        const __ONE: usize = {
            let _ = |#(#inputs),*| -> #result #block;
            1
        };
        let __probe = [__private::Probe; __ONE][0];
    }
}

/// Removes each `#[unroll]`, which rustc would not know.
pub fn remove_hints(block: &mut syn::Block) {
    struct Remover;
    impl VisitMut for Remover {
        fn visit_expr_for_loop_mut(&mut self, own: &mut syn::ExprForLoop) {
            take(&mut own.attrs, &["unroll"]);
            visit_mut::visit_expr_for_loop_mut(self, own);
        }
    }
    Remover.visit_block_mut(block);
}

/// The library's `guard` module explains this.
fn guard((&(_, arguments), calls): (&(String, usize), &Vec<(Ident, Ident)>)) -> TokenStream {
    let (name, clear) = (&calls[0].1, vec![quote!(__private::Clear); arguments]);
    let calls = calls.iter().map(|(slot, name)| {
        let arguments = vec![quote!(__probe.any()); arguments];
        quote_spanned!(hidden(name.span())=> __private::Clear.require(#slot.subject(__StandIn).#name(#(#arguments),*));)
    });
    quote! {{
        trait __First { fn #name(&mut self, #(_: #clear),*) -> __private::Clear { loop {} } }
        impl<T: __private::Hop> __First for T {}
        struct __StandIn;
        impl __StandIn { fn #name(self, #(_: #clear),*) -> __private::Clear { loop {} } }
        trait __Second: ::core::marker::Sized { fn #name(self, #(_: #clear),*) -> __private::Clear { loop {} } }
        impl<T: __private::Final> __Second for T {}
        #(#calls)*
    }}
}

fn line(at: Span) -> TokenStream {
    quote_spanned!(at=> ::core::line!())
}

fn optional(value: Option<impl ToTokens>) -> TokenStream {
    value.map_or(quote!(None), |value| quote!(Some(#value)))
}

/// The ids as a slice, and the copies.
fn split(parts: Vec<Part>) -> (TokenStream, Vec<TokenStream>) {
    let (ids, copies): (Vec<_>, _) = parts.into_iter().map(|part| (part.id, part.copy)).unzip();
    (quote!(&[#(#ids),*]), copies)
}

fn push(table: &mut Vec<TokenStream>, entry: TokenStream) -> u32 {
    table.push(entry);
    table.len() as u32 - 1
}

impl Translator {
    fn node(&mut self, node: TokenStream, copy: TokenStream) -> Part {
        let id = push(&mut self.tables.exprs, quote!(E::#node));
        Part { id, copy }
    }

    /// The error takes the place of the copy, so that rustc says nothing of what depends on it.
    fn refuse(&mut self, at: impl ToTokens, message: &str) -> Part {
        let error = Error::new_spanned(at, message).into_compile_error();
        self.node(quote!(Discard), quote!(({ #error })))
    }

    fn fact(&mut self, call: TokenStream) -> u32 {
        push(&mut self.tables.facts, call)
    }

    fn new_slot(&mut self, at: Span) -> Ident {
        let slot = format_ident!("__slot_{}", self.tables.slots.len(), span = hidden(at));
        self.tables.slots.push(quote!(let #slot = __probe.slot();));
        slot
    }

    /// A new slot, and the fact that this method of `Facts` makes of it.
    fn slot(&mut self, at: Span, method: TokenStream) -> (Ident, u32) {
        let slot = self.new_slot(at);
        let fact = self.fact(quote_spanned!(hidden(at)=> __facts.#method(#slot);));
        (slot, fact)
    }

    /// A constant, which the host computes outside the copy.
    fn constant_fact(&mut self, value: &impl ToTokens, at: Span) -> (Ident, u32) {
        let name = format_ident!("__constant_{}", self.tables.slots.len(), span = hidden(at));
        let value = self.items.iter().rfold(
            quote!(&#value),
            |inner, items| quote!({ #(#items)* #inner }),
        );
        self.tables.slots.push(quote!(let #name = #value;));
        let fact = self.fact(quote_spanned!(hidden(at)=> __facts.constant(__probe.pass(#name));));
        (name, fact)
    }

    fn new_name(&mut self) -> u32 {
        self.names += 1;
        self.names
    }

    fn use_of(&mut self, name: u32) -> u32 {
        push(&mut self.tables.uses, quote!(__Name(#name)))
    }

    /// Has rustc choose among the variables of this spelling, as only it knows which are hidden from a
    /// `macro_rules!`. It is an error if it finds an item instead.
    fn variable(&mut self, name: &Ident) -> Option<u32> {
        let alike = self
            .variables
            .iter()
            .filter(|(own, _)| own.unraw() == name.unraw());
        let declared =
            Vec::from_iter(alike.map(|(own, number)| quote!(let #own = __Name(#number);)));
        (!declared.is_empty()).then(|| push(&mut self.tables.uses, quote!({ #(#declared)* #name })))
    }

    /// The same for a label. A `break` out of blocks with these labels counts those that it does not leave.
    fn label(&mut self, label: Option<&Lifetime>) -> u32 {
        let alike = self.labels.iter().filter(|(own, _, is_loop)| match label {
            Some(_) => own.as_ref() == label,
            None => *is_loop,
        });
        let alike = Vec::from_iter(alike);
        if label.is_none() || alike.len() < 2 {
            return self.use_of(alike.last().map_or(0, |own| own.1));
        }
        let place = (alike.iter()).rfold(
            quote!(if true { break #label 0 } else { 0 }),
            |inner, (own, ..)| quote!(#own: { (#inner) + 1 }),
        );
        let numbers = alike.iter().map(|own| own.1);
        let entry = quote!(__Name([#(#numbers),*][#place]));
        push(&mut self.tables.uses, entry)
    }

    fn scoped<T>(&mut self, translate: impl FnOnce(&mut Self) -> T) -> T {
        let variables = self.variables.len();
        let result = translate(self);
        self.variables.truncate(variables);
        result
    }
}
