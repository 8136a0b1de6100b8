//! The type `Kernels`. Each of its methods tries the device, and else loops over the user's function.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::{Expr, GenericParam, Generics, Ident, Pat, Result, parse_quote_spanned};

use crate::module::Context;
use crate::names::marker_of;
use crate::refuse;
use crate::signature::{Kind, Marked, Parameter, Role, result_of};
use crate::twin::{self, allow_all, name_of, turbofish};

pub fn kernels(functions: &[Marked], context: &Context) -> TokenStream {
    let (mut items, mut methods, mut entries) = (TokenStream::new(), Vec::new(), Vec::new());
    for function in functions {
        let made = function.kind().and_then(|kind| match kind {
            Kind::Helper => Ok(None),
// Its twin has the error.
_ if twin::require_plain(&function.item.sig).is_err() => Ok(None),
            Kind::Kernel => launch(function, context).map(Some),
            Kind::Reduce { identity, map } => {
                reduce(function, &identity, map.as_ref(), functions, context).map(Some)
            }
        });
        match made {
            Ok(Some(entry)) => {
                items.extend(entry.items);
                methods.push(entry.method);
                entries.extend(entry.plain);
            }
            Ok(None) => {}
            Err(error) => items.extend(error.into_compile_error()),
        }
    }
    let (root, private, allow) = (&context.root, context.private(), allow_all());
    quote! {
        /// Runs this module's kernels and reductions, on a device or on the host's cores.
        ///
        /// Threads may share it, and its clones share what has been built.
        #[derive(::core::clone::Clone, ::core::fmt::Debug)]
        #[allow(dead_code)]
        pub struct Kernels(#private::Runner);

        #allow
        const _: () = {
            use #private as __private;

            #items

            impl Kernels {
                /// Kernels that run at `place`. Each is built when it is first used.
                pub fn new(place: &#root::Place) -> #root::Result<Self> {
                    __private::Runner::new(&[#(__private::Entry::of::<#entries>),*], place).map(Self)
                }

                /// Keeps the programs that are built from now on in `cache`.
                #[must_use]
                pub fn with_cache(self, cache: &#root::dyncl::ProgramCache) -> Self {
                    Self(self.0.with_cache(cache))
                }

                /// Builds all kernels that are not generic, to learn whether the device can run them. On the
                /// host, it reports what no device could.
                pub fn build(&self) -> #root::Result<()> {
                    self.0.build()
                }

                /// The OpenCL C of the kernel or reduction of this name. On the host, it is the form for a GPU.
                pub fn source(&self, name: &str) -> #root::Result<::std::string::String> {
                    self.0.source(name)
                }

                /// Runs `work`, whose kernels do not wait for their checks. Those are read once, at the end.
                /// After a failed check, later kernels do nothing.
                pub fn batch<__R>(&self, work: impl ::core::ops::FnOnce(&mut Self) -> #root::Result<__R>) -> #root::Result<__R> {
                    self.0.batch(|runner| work(&mut Self(runner)))
                }

                #(#methods)*
            }
        };
    }
}

/// What one kernel or reduction adds.
struct Entry {
    items: TokenStream,
    method: TokenStream,
    /// The type that describes it, unless that is generic.
    plain: Option<TokenStream>,
}

/// What the parameters of a kernel or a map become, at each stage of a launch.
#[derive(Default)]
struct Stages {
    described: Vec<TokenStream>,
    declared: Vec<TokenStream>,
    arguments: Vec<TokenStream>,
    on_host: TokenStream,
    /// Nested pairs, which are split among threads.
    outputs: TokenStream,
    in_piece: TokenStream,
    /// Cuts the slices to `__len` items, so that the innermost loop has no checks.
    in_row: TokenStream,
    for_item: Vec<TokenStream>,
}

fn stages(parameters: &[Parameter], context: &Context) -> Stages {
    let (mut all, root) = (
        Stages {
            outputs: quote!(()),
            ..Stages::default()
        },
        &context.root,
    );
    for (
        index,
        Parameter {
            pattern,
            role,
            ty,
            is_borrowed,
        },
    ) in parameters.iter().enumerate()
    {
        let (name, lend) = (name_for(pattern, index), is_borrowed.then(|| quote!(&)));
        let (input, output) = (
            quote!(&(impl #root::Input<#ty> + ?Sized)),
            quote!(&mut (impl #root::Output<#ty> + ?Sized)),
        );
        let (variant, declared, argument) = match role {
            Role::At => (
                quote!(At(<#ty as __private::At>::AXES)),
                None,
                quote!(Index),
            ),
            Role::Value if *is_borrowed => {
                (quote!(Value), Some(quote!(&#ty)), quote!(Value(#name)))
            }
            Role::Value => (quote!(Value), Some(quote!(#ty)), quote!(Value(&#name))),
            Role::Each => (quote!(Each), Some(input), quote!(input::<#ty, _>(&#name))),
            Role::Slice => (quote!(Slice), Some(input), quote!(input::<#ty, _>(&#name))),
            Role::Grid(axes) => (
                quote!(Grid(#axes)),
                Some(input),
                quote!(input::<#ty, _>(&#name)),
            ),
            Role::Mut => (
                quote!(Mut),
                Some(output),
                quote!(output::<#ty, _>(&mut &mut *#name)),
            ),
            Role::Counters => (
                quote!(Counters),
                Some(output),
                quote!(output::<#ty, _>(&mut &mut *#name)),
            ),
        };
        let shown = name.unraw().to_string();
        all.described.push(quote!(__private::Parameter { name: #shown, role: __private::Role::#variant, ty: <#ty as #root::Value>::ty() }));
        all.declared.extend(declared.map(|ty| quote!(#name: #ty)));
        all.arguments.push(quote!(__private::Argument::#argument));
        all.on_host.extend(match role {
            Role::Each | Role::Slice => quote!(let #name = __private::slice::<#ty, _>(#name)?;),
            Role::Grid(axes) => quote!(let #name = __private::grid::<#ty, _, #axes>(#name)?;),
            Role::Mut => quote!(let #name = __private::slice_mut::<#ty, _>(#name)?;),
            Role::Counters => quote!(let #name = __private::atomics(__private::slice_mut(#name)?);),
            Role::Value | Role::At => quote!(),
        });
        let passed = |value| {
            if *is_borrowed {
                quote!(&#value)
            } else {
                quote!(::core::clone::Clone::clone(&#value))
            }
        };
        all.for_item.push(match role {
            Role::At => quote!(<#ty as __private::At>::along(__row, __item)),
            Role::Each => {
                all.in_row
                    .extend(quote!(let #name = &#name[__row.first..][..__len];));
                passed(quote!(#name[__item]))
            }
            Role::Mut => {
                let others = &all.outputs;
                all.outputs = quote!((#name, #others));
                all.in_row
                    .extend(quote!(let #name = &mut #name[__row.offset..][..__len];));
                quote!(&mut #name[__item])
            }
            Role::Counters => {
                all.in_piece
                    .extend(quote!(let #name = __private::counters(#name);));
                quote!(&#name)
            }
            // A copy of the thread's own stays in registers.
            Role::Value if !is_borrowed => {
                all.in_piece
                    .extend(quote!(let #name = ::core::clone::Clone::clone(&#name);));
                passed(quote!(#name))
            }
            Role::Value | Role::Slice | Role::Grid(_) => {
                all.in_piece.extend(quote!(let #name = #name;));
                if matches!(role, Role::Grid(_)) {
                    quote!(#lend #name)
                } else {
                    quote!(#name)
                }
            }
        });
    }
    all
}

fn name_for(pattern: &Pat, index: usize) -> Ident {
    match pattern {
        Pat::Ident(pattern) => pattern.ident.clone(),
        _ => format_ident!("argument_{index}"),
    }
}

/// The generics of an entry: those of its functions, whose types must cross threads.
fn generics_of(functions: &[&Marked], context: &Context) -> Generics {
    let (mut all, root) = (Generics::default(), &context.root);
    for generics in functions.iter().map(|function| &function.item.sig.generics) {
        for parameter in &generics.params {
            let mut bare = parameter.clone();
            if let GenericParam::Type(syn::TypeParam { ident, bounds, .. }) = &mut bare {
                let bounds = std::mem::take(bounds).into_iter();
                let predicate = parse_quote_spanned!(ident.span()=> #ident: #(#bounds +)* #root::Value + ::core::clone::Clone + ::core::marker::Send + ::core::marker::Sync);
                all.make_where_clause().predicates.push(predicate);
            }
            if !all
                .params
                .iter()
                .any(|known| name_of(known).to_string() == name_of(parameter).to_string())
            {
                all.params.push(bare);
            }
        }
        let predicates = generics
            .where_clause
            .iter()
            .flat_map(|clause| clause.predicates.clone());
        all.make_where_clause().predicates.extend(predicates);
    }
    all
}

fn describer(function: &Marked) -> TokenStream {
    let (marker, given) = (
        marker_of(function.name()),
        turbofish(&function.item.sig.generics),
    );
    quote!(#marker #given::function)
}

/// `body` is given the type that describes the entry.
fn entry(
    function: &Marked,
    generics: &Generics,
    Stages {
        described,
        declared,
        ..
    }: &Stages,
    [item, reduction, result]: [TokenStream; 3],
    body: impl FnOnce(&TokenStream) -> TokenStream,
    context: &Context,
) -> Result<Entry> {
    if let Some(lifetime) = generics.lifetimes().next() {
        return refuse(lifetime, "a launch chooses the lifetimes; leave them out");
    }
    let (name, visibility, root) = (function.name(), &function.item.vis, &context.root);
    let (marker, shown) = (format_ident!("__Entry_{name}"), name.unraw().to_string());
    let (parameters, (declare, arguments, bounds)) = (&generics.params, generics.split_for_impl());
    let (ty, types) = (
        quote!(#marker #arguments),
        generics.type_params().map(|own| &own.ident),
    );
    let (body, line) = (
        body(&ty),
        quote::quote_spanned!(name.span()=> ::core::line!()),
    );
    let docs = function
        .item
        .attrs
        .iter()
        .filter(|attribute| attribute.path().is_ident("doc"));
    Ok(Entry {
        items: quote! {
            struct #marker<#parameters>(::core::marker::PhantomData<(#(#types,)*)>);

            impl #declare __private::DescribeEntry for #ty #bounds {
                const NAME: &'static str = #shown;

                fn description() -> __private::Description {
                    __private::Description {
                        location: (::core::file!(), #line),
                        parameters: ::std::vec![#(#described),*],
                        item: #item,
                        reduction: #reduction,
                    }
                }
            }
        },
        method: quote! {
            #(#docs)*
            #visibility fn #name #declare(&self, #(#declared),*) -> #root::Result<#result> #bounds { #body }
        },
        plain: parameters.is_empty().then_some(ty),
    })
}

fn launch(kernel: &Marked, context: &Context) -> Result<Entry> {
    let (stages, name) = (stages(&kernel.parameters()?, context), kernel.name());
    let Stages {
        arguments,
        on_host,
        outputs,
        in_piece,
        in_row,
        for_item,
        ..
    } = &stages;
    let (generics, given) = (
        generics_of(&[kernel], context),
        turbofish(&kernel.item.sig.generics),
    );
    let body = |ty: &TokenStream| {
        quote! {
            let __items = self.0.launch(__private::Entry::of::<#ty>(), &mut [#(#arguments),*])?;
            let ::core::option::Option::Some(__items) = __items else {
                return ::core::result::Result::Ok(());
            };
            #on_host
            __items.for_each(#outputs, move |__piece, #outputs| {
                #in_piece
                for __row in __piece.rows() {
                    let __len = __row.len;
                    #in_row
                    for __item in 0..__len {
                        self::#name #given(#(#for_item),*);
                    }
                }
            })
        }
    };
    entry(
        kernel,
        &generics,
        &stages,
        [
            describer(kernel),
            quote!(::core::option::Option::None),
            quote!(()),
        ],
        body,
        context,
    )
}

fn reduce(
    combine: &Marked,
    identity: &Expr,
    map: Option<&Ident>,
    functions: &[Marked],
    context: &Context,
) -> Result<Entry> {
    let (name, signature) = (combine.name(), &combine.item.sig);
    let (ty, (declare, _, bounds)) = (result_of(signature), signature.generics.split_for_impl());
    let (implied, mut items);
    let map = match map {
        Some(map) => {
            items = quote!();
            let found = functions.iter().find(|own| own.name() == map);
            found.map_or_else(
                || refuse(map, "the map must be a function of this module"),
                Ok,
            )?
        }
        None => {
            let map = format_ident!("__map_{name}");
            let mut item = parse_quote_spanned!(name.span()=> #[inline] fn #map #declare(#[each] items: #ty) -> #ty #bounds { items });
            implied = Marked::take_from(&mut item);
            let twin = twin::of_function(&item, false, context);
            items = quote!(#item #twin);
            &implied
        }
    };
    let (stages, generics) = (
        stages(&map.map_parameters()?, context),
        generics_of(&[combine, map], context),
    );
    let Stages {
        arguments,
        on_host,
        in_row,
        for_item,
        ..
    } = &stages;
    let (start, all) = (format_ident!("__identity_{name}"), turbofish(&generics));
    let (given, to_map, map_name) = (
        turbofish(&signature.generics),
        turbofish(&map.item.sig.generics),
        map.name(),
    );
    let (declare, _, bounds) = generics.split_for_impl();
    items.extend(quote!(fn #start #declare() -> #ty #bounds { #identity }));
    // The map gets another name, as a parameter of the method may hide its own.
    let body = |entry: &TokenStream| {
        quote! {
            use #map_name as __map;
            let (__identity, __combine) = (#start #all(), self::#name #given);
            let __items = match self.0.reduce(__private::Entry::of::<#entry>(), &mut [#(#arguments),*], &__identity, __combine)? {
                ::core::result::Result::Ok(__result) => return ::core::result::Result::Ok(__result),
                ::core::result::Result::Err(__items) => __items,
            };
            #on_host
            __items.reduce(&__identity, __combine, #[inline(always)] move |__row, __lanes| {
                let __len = __lanes.len();
                #in_row
                for __item in 0..__len {
                    __lanes[__item] = __combine(::core::clone::Clone::clone(&__lanes[__item]), __map #to_map(#(#for_item),*));
                }
            })
        }
    };
    let describe_combine = describer(combine);
    let reduction = quote!(::core::option::Option::Some(__private::Reduction::new(#describe_combine, &#start #all())));
    let mut entry = entry(
        combine,
        &generics,
        &stages,
        [describer(map), reduction, ty.clone()],
        body,
        context,
    )?;
    entry.items.extend(items);
    Ok(entry)
}
