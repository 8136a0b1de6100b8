//! A function's twin, and the type that describes the function.

use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::visit_mut::{self, VisitMut};
use syn::{
    Block, FnArg, GenericParam, Generics, ItemFn, Pat, Result, Signature, Type, WherePredicate,
    parse_quote,
};

use crate::module::Context;
use crate::names::{hidden, holder_of, marker_of, twin_of};
use crate::signature::{result_of, ungrouped};
use crate::tokens::{any_ident, continues_path, mentions, rewrite_groups};
use crate::{body, refuse};

/// The impl or the trait that a method is in.
pub struct Owner {
    /// With all the bounds that the method's description may rely on.
    pub generics: Generics,
    /// How the twin names those parameters, where that differs.
    pub self_parameter: Option<Ident>,
    pub self_ty: Type,
    /// What stands before a method's name in its path.
    pub qualifier: TokenStream,
    /// The associated types, and what stands before their names.
    pub types: (Vec<Ident>, TokenStream),
}

/// A function or a method, as a free function with named type parameters.
pub struct Standalone {
    pub generics: Generics,
    pub inputs: Vec<(Pat, Type)>,
    pub result: Type,
    pub block: Block,
    /// The original, with the parameters that can be given to it.
    pub path: TokenStream,
    /// How a twin names each of `generics`.
    pub arguments: Vec<TokenStream>,
    /// The inputs whose types had an `impl Trait`.
    inferred: Vec<usize>,
    only_if: Option<TokenStream>,
}

impl Owner {
    /// Replaces `Self` and `self`, which have no meaning outside the impl.
    pub fn substitute(&self, tokens: &impl ToTokens) -> TokenStream {
        let mut path = None;
        if let Type::Path(syn::TypePath {
            qself: None,
            path: own,
            ..
        }) = ungrouped(&self.self_ty)
        {
            for segment in &mut path.insert(own.clone()).segments {
                if let syn::PathArguments::AngleBracketed(arguments) = &mut segment.arguments {
                    arguments.colon2_token.get_or_insert_default();
                }
            }
        }
        let (ty, (types, of_types)) = (&self.self_ty, &self.types);
        rewrite_groups(tokens.to_token_stream(), &mut |tokens| {
            let replaced = tokens.iter().enumerate().map(|(index, token)| {
                let (TokenTree::Ident(name), rest) = (token, &tokens[index + 1..]) else {
                    return token.to_token_stream();
                };
                let is_type =
                    matches!(rest.get(2), Some(TokenTree::Ident(next)) if types.contains(next));
                match (name.to_string().as_str(), continues_path(rest), &path) {
                    ("self", false, _) => Ident::new("__self", name.span()).into_token_stream(),
                    ("Self", true, _) if is_type => of_types.clone(),
                    ("Self", _, Some(path)) => located(path, name),
                    ("Self", true, None) => quote!(<#ty>),
                    ("Self", false, None) => ty.to_token_stream(),
                    _ => name.to_token_stream(),
                }
            });
            replaced.collect()
        })
    }
}

/// The tokens, with errors pointing to `at`.
fn located(tokens: &impl ToTokens, at: &Ident) -> TokenStream {
    let moved = tokens.to_token_stream().into_iter().map(|mut token| {
        token.set_span(token.span().located_at(at.span()));
        token
    });
    moved.collect()
}

/// Whether bounds are those of code or of a view, which no `Value` is.
fn is_no_value(bounds: &impl ToTokens) -> bool {
    any_ident(bounds, &mut |name, _| {
        let name = name.to_string();
        name.ends_with("Iterator") || ["Fn", "FnMut", "FnOnce", "AsRef", "AsMut"].contains(&&*name)
    }) || bounds.to_token_stream().to_string().contains("? Sized")
}

/// `T: Value` for each type parameter that may stand for one, as a constant of that type needs it.
pub fn value_bounds(generics: &Generics, context: &Context) -> Vec<WherePredicate> {
    let predicates = generics
        .where_clause
        .iter()
        .flat_map(|clause| &clause.predicates);
    let values = generics.type_params().filter(|parameter| {
        let is_about = |own: &&WherePredicate| matches!(own, WherePredicate::Type(own) if mentions(&own.bounded_ty, &parameter.ident.to_string()));
        !is_no_value(&parameter.bounds) && !predicates.clone().filter(is_about).any(is_no_value)
    });
    let (names, root) = (values.map(|parameter| &parameter.ident), &context.root);
    names
        .map(|name| parse_quote!(#name: #root::Value))
        .collect()
}

/// Calls `replace` for each `impl Trait`.
struct Opaque<F>(F);

impl<F: FnMut(&syn::TypeImplTrait) -> Type> VisitMut for Opaque<F> {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        visit_mut::visit_type_mut(self, ty);
        if let Type::ImplTrait(opaque) = ty {
            *ty = (self.0)(opaque);
        }
    }
}

/// The signature, with the bounds that a description needs.
fn bounded(signature: &Signature, context: &Context) -> Signature {
    let (mut signature, root) = (signature.clone(), &context.root);
    let bounds = value_bounds(&signature.generics, context);
    signature
        .generics
        .make_where_clause()
        .predicates
        .extend(bounds);
    let mut add_value = Opaque(|opaque: &syn::TypeImplTrait| match is_no_value(opaque) {
        true => Type::ImplTrait(opaque.clone()),
        false => parse_quote!((#opaque + #root::Value)),
    });
    signature
        .inputs
        .iter_mut()
        .for_each(|input| add_value.visit_fn_arg_mut(input));
    signature
}

pub fn name_of(parameter: &GenericParam) -> TokenStream {
    match parameter {
        GenericParam::Lifetime(own) => own.lifetime.to_token_stream(),
        GenericParam::Type(own) => own.ident.to_token_stream(),
        GenericParam::Const(own) => own.ident.to_token_stream(),
    }
}

/// The arguments that follow a function's name, which are never lifetimes.
pub fn turbofish(generics: &Generics) -> TokenStream {
    let given = generics
        .params
        .iter()
        .filter(|own| !matches!(own, GenericParam::Lifetime(_)));
    let given = given.map(name_of);
    quote!(::<#(#given),*>)
}

pub fn require_plain(signature: &Signature) -> Result<()> {
    if signature.asyncness.is_some()
        || !matches!(signature.safety, syn::Safety::Default)
        || signature.abi.is_some()
    {
        return refuse(
            signature,
            "a device runs plain, safe functions; mark this one `#[host]`",
        );
    }
    if mentions(signature, "dyn") {
        return refuse(
            signature,
            "a device has no `dyn`; take a type parameter or an enum, or mark this `#[host]`",
        );
    }
    Ok(())
}

impl Standalone {
    pub fn new(
        owner: Option<&Owner>,
        signature: &Signature,
        block: &Block,
        context: &Context,
    ) -> Result<Self> {
        require_plain(signature)?;
        let (name, own_arguments) = (&signature.ident, turbofish(&signature.generics));
        let mut signature = bounded(signature, context);
        for input in &mut signature.inputs {
            if let FnArg::Receiver(receiver) = input {
                let (mutability, span) = (receiver.mutability, receiver.self_token.span);
                let (name, own) = (Ident::new("__self", span), Ident::new("Self", span));
                let ty = match &receiver.kind {
                    syn::ReceiverKind::Reference(and, lifetime, mutability) => {
                        quote!(#and #lifetime #mutability #own)
                    }
                    syn::ReceiverKind::Typed(_, ty) => quote!(#ty),
                    _ => quote!(#own),
                };
                *input = parse_quote!(#mutability #name: #ty);
            }
        }
        let (mut path, mut block) = (quote!(#name #own_arguments), block.clone());
        if let Some(owner) = owner {
            let Generics {
                params,
                where_clause,
                ..
            } = &owner.generics;
            let mut all = Vec::from_iter(params.iter().chain(&signature.generics.params).cloned());
            all.sort_by_key(|parameter| !matches!(parameter, GenericParam::Lifetime(_)));
            signature.generics.params = all.into_iter().collect();
            let predicates = where_clause
                .iter()
                .flat_map(|clause| clause.predicates.clone());
            signature
                .generics
                .make_where_clause()
                .predicates
                .extend(predicates);
            let function: ItemFn = syn::parse2(owner.substitute(&quote!(#signature #block)))?;
            let qualifier = &owner.qualifier;
            (signature, block, path) = (function.sig, *function.block, quote!(#qualifier::#path));
        }

        let is_self = |name: &TokenStream| {
            owner
                .and_then(|owner| owner.self_parameter.as_ref())
                .is_some_and(|own| *own == name.to_string())
        };
        let arguments = signature.generics.params.iter().map(name_of);
        let mut arguments =
            Vec::from_iter(arguments.map(|name| if is_self(&name) { quote!(Self) } else { name }));
        let (result, mut generics) = (result_of(&signature), signature.generics);
        let (mut inputs, mut inferred) = (Vec::new(), Vec::new());
        for input in signature.inputs {
            let FnArg::Typed(mut input) = input else {
                continue;
            };
            inferred.extend(mentions(&input.ty, "impl").then_some(inputs.len()));
            Opaque(|opaque: &syn::TypeImplTrait| {
                let (name, bounds) = (format_ident!("__Impl{}", arguments.len()), &opaque.bounds);
                generics.params.push(parse_quote!(#name: #bounds));
                arguments.push(quote!(_));
                parse_quote!(#name)
            })
            .visit_type_mut(&mut input.ty);
            inputs.push((*input.pat, *input.ty));
        }
        let result = syn::parse2(result)?;
        Ok(Self {
            generics,
            inputs,
            result,
            block,
            path,
            arguments,
            inferred,
            only_if: None,
        })
    }

    /// The type `name`, which describes the function.
    pub fn marker(&self, name: &Ident, context: &Context) -> TokenStream {
        let (private, body) = (context.private(), body::describe(self, context));
        let (declared, held): (Vec<_>, Vec<_>) = (self.generics.params.iter())
            .map(|parameter| match (parameter, name_of(parameter)) {
                (GenericParam::Lifetime(_), name) => (name.clone(), quote!(&#name ())),
                (GenericParam::Type(_), name) => (quote!(#name: ?Sized), quote!(*const #name)),
                (GenericParam::Const(syn::ConstParam { ty, .. }), name) => {
                    (quote!(const #name: #ty), quote!(()))
                }
            })
            .unzip();
        let (generics, arguments, bounds) = self.generics.split_for_impl();
        let inferred = self.inferred.iter().map(|&index| &self.inputs[index].1);
        let infer = (!self.inferred.is_empty())
            .then(|| quote!(fn infer(self, #(_: &#inferred),*) -> Self { self }));
        let (allow, only_if) = (allow_all(), self.only_if.iter());
        quote! {
            #allow
            struct #name<#(#declared),*>(::core::marker::PhantomData<(#(#held,)*)>);

            #allow
            impl #generics #private::Describe for #name #arguments #bounds {
                fn callee() -> #private::Callee {
                    #(if !#only_if { return #private::Callee::Foreign; })*
                    #private::Callee::Function(Self::function)
                }
            }

            #allow
            impl #generics #name #arguments #bounds {
                fn function() -> #private::Function { #body }
                #infer
            }
        }
    }

    /// The marker's type, as a twin names it.
    pub fn marker_type(&self, name: &Ident) -> TokenStream {
        let arguments = &self.arguments;
        quote!(#name::<#(#arguments),*>)
    }

    /// The marker's value in a twin whose inputs have these names.
    fn marker_value(&self, name: &Ident, inputs: &[TokenStream]) -> TokenStream {
        let (ty, inferred) = (
            self.marker_type(name),
            self.inferred.iter().map(|&index| &inputs[index]),
        );
        let infer = (!self.inferred.is_empty()).then(|| quote!(.infer(#(&#inferred),*)));
        quote!(#ty(::core::marker::PhantomData) #infer)
    }
}

pub fn allow_all() -> TokenStream {
    quote!(#[allow(warnings, unused, overflowing_literals, clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction)])
}

/// A twin, whose marker is an expression that may follow items.
pub struct Twin<'a> {
    pub original: &'a Signature,
    /// The path that calls the original.
    pub call: TokenStream,
    pub name: Ident,
    pub kind: TokenStream,
    pub bounds: Vec<WherePredicate>,
    /// For a trait's default method: whether the impl is known not to replace it.
    pub only_if: Option<TokenStream>,
}

impl Twin<'_> {
    /// `marker` is given the names of the twin's inputs.
    pub fn emit(
        self,
        context: &Context,
        marker: impl FnOnce(&[TokenStream]) -> TokenStream,
    ) -> TokenStream {
        let (mut signature, private) = (bounded(self.original, context), context.private());
        let mut inputs = Vec::new();
        for input in &mut signature.inputs {
            inputs.push(match input {
                FnArg::Receiver(receiver) => receiver.self_token.to_token_stream(),
                FnArg::Typed(input) => {
                    let name = format_ident!("__input_{}", inputs.len());
                    (input.attrs, *input.pat) = (Vec::new(), parse_quote!(#name));
                    name.into_token_stream()
                }
            });
        }
        let (mut result, marker) = (result_of(&signature), marker(&inputs));
        if result.to_string() == "!" {
            result = quote!(());
        }
        let (call, given, kind) = (self.call, turbofish(&signature.generics), self.kind);
        let (twin, rest) = match mentions(&result, "impl") {
            true => (
                quote!(#private::OpaqueTwin),
                quote!(, #call #given(#(#inputs),*)),
            ),
            false => (quote!(#private::Twin), quote!()),
        };
        signature.output =
            parse_quote!(-> #twin<#result, impl #private::Describe, #private::#kind>);
        signature
            .generics
            .make_where_clause()
            .predicates
            .extend(self.bounds);
        (signature.ident, signature.constness) = (self.name, None);
        quote!(#signature { #twin::of({ #marker } #rest) })
    }
}

/// The twin of a method, without its visibility. It has the marker inside.
pub fn of_method(
    owner: &Owner,
    twin: Twin<'_>,
    block: &Block,
    context: &Context,
) -> Result<TokenStream> {
    let mut function = Standalone::new(Some(owner), twin.original, block, context)?;
    function.only_if.clone_from(&twin.only_if);
    let name = format_ident!("__Body");
    let marker = function.marker(&name, context);
    Ok(twin.emit(context, |inputs| {
        let value = function.marker_value(&name, inputs);
        quote!(#marker #value)
    }))
}

impl<'a> Twin<'a> {
    pub fn of_method(
        original: &'a Signature,
        owner: &Owner,
        kind: TokenStream,
        bounds: Vec<WherePredicate>,
    ) -> Self {
        let (method, qualifier) = (&original.ident, &owner.qualifier);
        let call = match owner.self_parameter {
            Some(_) => quote!(Self::#method),
            None => quote!(#qualifier::#method),
        };
        Self {
            original,
            call,
            name: twin_of(method),
            kind,
            bounds,
            only_if: None,
        }
    }
}

/// The twin and the marker of a free function. With `is_exported`, the twin's holder also has the
/// function's own name, as a type, so that each `use` of the function brings it along.
pub fn of_function(item: &ItemFn, is_exported: bool, context: &Context) -> TokenStream {
    let (visibility, name, allow) = (&item.vis, &item.sig.ident, allow_all());
    let (holder, marker_name) = (holder_of(name), marker_of(name));
    let function = match Standalone::new(None, &item.sig, &item.block, context) {
        Ok(function) => function,
        Err(error) => {
            let error = error.into_compile_error();
            return quote!(#allow type #holder = #error; #allow type #marker_name = #holder;);
        }
    };
    let twin = Twin {
        original: &item.sig,
        call: name.to_token_stream(),
        name: format_ident!("in_a_kernel"),
        kind: quote!(Unguarded),
        bounds: Vec::new(),
        only_if: None,
    };
    let twin = twin.emit(context, |inputs| {
        function.marker_value(&marker_name, inputs)
    });
    let marker = function.marker(&marker_name, context);
    let alias = is_exported.then(|| quote_spanned!(hidden(name.span())=> #[doc(hidden)] #allow #visibility type #name = #holder;));
    quote! {
        #[doc(hidden)]
        #allow
        #visibility struct #holder;

        #alias

        #allow
        impl #holder {
            #visibility #twin
        }

        #marker
    }
}
