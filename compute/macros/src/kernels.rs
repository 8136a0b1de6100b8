//! The type `Kernels`. Each of its methods tries the device, and else loops over the user's function.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::{Expr, GenericParam, Generics, Ident, Result, Type, parse_quote, parse_quote_spanned};

use crate::module::Context;
use crate::names::marker_of;
use crate::refuse;
use crate::signature::{Kind, Marked, Parameter, Role, result_of, ungrouped};
use crate::stages::Stages;
use crate::twin::{self, allow_all, name_of, turbofish};

pub fn kernels(functions: &[Marked], context: &Context) -> TokenStream {
    let (mut items, mut methods, mut entries) = (TokenStream::new(), Vec::new(), Vec::new());
    for function in functions {
        let made = function.kind().and_then(|kind| match kind {
            Kind::Helper => Ok(None),
            // Its twin has the error.
            _ if twin::require_plain(&function.item.sig).is_err() => Ok(None),
            Kind::Kernel => launch(function, context).map(Some),
            Kind::Find => find(function, context).map(Some),
            Kind::Reduce {
                identity,
                map,
                is_by_row,
            } => reduce(
                function,
                &identity,
                map.as_ref(),
                is_by_row,
                functions,
                context,
            )
            .map(Some),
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
    let is_search = matches!(function.kind(), Ok(Kind::Find));
    let watcher = is_search.then(|| quote!('__watcher,));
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
                        is_search: #is_search,
                    }
                }
            }
        },
        method: quote! {
            #(#docs)*
            #visibility fn #name<#watcher #parameters>(&self, #(#declared),*) -> #root::Result<#result> #bounds { #body }
        },
        plain: parameters.is_empty().then_some(ty),
    })
}

fn launch(kernel: &Marked, context: &Context) -> Result<Entry> {
    let (stages, name) = (
        Stages::new(&kernel.parameters()?, false, context),
        kernel.name(),
    );
    let Stages {
        arguments,
        on_host,
        outputs,
        in_piece,
        in_row,
        for_item,
        after_group,
        lists,
        ..
    } = &stages;
    let (generics, given) = (
        generics_of(&[kernel], context),
        turbofish(&kernel.item.sig.generics),
    );
    let call = quote!(self::#name #given(#(#for_item),*););
    let run = match stages.has_group {
        true => quote! {
            let __first = __piece.first();
            for __group in __piece.groups() { #in_row #call #after_group }
        },
        false => quote! {
            for __row in __piece.rows() {
                let __len = __row.len;
                #in_row
                for __item in 0..__len { #call }
            }
        },
    };
    let (count, places) = (lists.len(), 0..lists.len());
    let (result, lens) = match count {
        0 => (quote!(()), quote!(())),
        1 => (quote!(::core::primitive::usize), quote!(__lens[0])),
        _ => (
            quote!([::core::primitive::usize; #count]),
            quote!([#(__lens[#places]),*]),
        ),
    };
    let body = |ty: &TokenStream| {
        quote! {
            let __items = match self.0.launch(__private::Entry::of::<#ty>(), &mut [#(#arguments),*])? {
                __private::Outcome::Done(__lens) => return ::core::result::Result::Ok(#lens),
                __private::Outcome::ForHost(__items) => __items,
            };
            #on_host
            __items.for_each(#outputs, move |__piece, #outputs| { #in_piece #run })?;
            let __lens = [#(#lists.needed()),*];
            __items.require_room(&__lens).map(|()| #lens)
        }
    };
    entry(
        kernel,
        &generics,
        &stages,
        [
            describer(kernel),
            quote!(::core::option::Option::None),
            result,
        ],
        body,
        context,
    )
}

fn find(test: &Marked, context: &Context) -> Result<Entry> {
    let (parameters, name) = (test.map_parameters()?, test.name());
    let index = parameters.iter().find(|own| matches!(own.role, Role::At));
    let index = match index.map(|own| ungrouped(&own.ty)) {
        Some(ty @ Type::Array(_)) => {
            return refuse(ty, "a search has one dimension; take a `usize` or a `u64`");
        }
        ty => ty.map_or(quote!(::core::primitive::usize), |ty| quote!(#ty)),
    };
    let stages = Stages::new(&parameters, true, context);
    let Stages {
        arguments,
        on_host,
        in_piece,
        in_row,
        for_item,
        ..
    } = &stages;
    let (generics, given) = (
        generics_of(&[test], context),
        turbofish(&test.item.sig.generics),
    );
    let body = |ty: &TokenStream| {
        quote! {
            let mut __watcher = __private::open_search(0..0).1;
            let __found = match self.0.search(__private::Entry::of::<#ty>(), &mut [#(#arguments),*], &mut __watcher)? {
                __private::Outcome::Done(__found) => __found,
                __private::Outcome::ForHost(__items) => {
                    #on_host
                    __items.search(&mut __watcher, move |__row| {
                        let __len = __row.len;
                        #in_piece
                        #in_row
                        ::core::iter::Iterator::find(&mut (0..__len), |&__item| self::#name #given(#(#for_item),*))
                    })?
                }
            };
            ::core::result::Result::Ok(__found.map(|__index| __index as #index))
        }
    };
    let parts = [
        describer(test),
        quote!(::core::option::Option::None),
        quote!(::core::option::Option<#index>),
    ];
    entry(test, &generics, &stages, parts, body, context)
}

fn reduce(
    combine: &Marked,
    identity: &Expr,
    map: Option<&Ident>,
    is_by_row: bool,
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
    let mut parameters = map.map_parameters()?;
    parameters.extend(is_by_row.then(|| Parameter {
        pattern: parse_quote!(results_of_rows),
        role: Role::Results,
        ty: parse_quote!(#ty),
        is_borrowed: false,
    }));
    let (stages, generics) = (
        Stages::new(&parameters, false, context),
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
    let (result, done, method, output) = match is_by_row {
        true => (
            quote!(()),
            quote!(()),
            quote!(reduce_rows),
            quote!(results_of_rows,),
        ),
        false => (ty, quote!(__result), quote!(reduce), quote!()),
    };
    // The map gets another name, as a parameter of the method may hide its own.
    let body = |entry: &TokenStream| {
        quote! {
            use #map_name as __map;
            let __monoid = __private::Monoid(#start #all(), self::#name #given);
            let __items = match self.0.reduce(__private::Entry::of::<#entry>(), &mut [#(#arguments),*], &__monoid)? {
                __private::Outcome::Done(__result) => return ::core::result::Result::Ok(#done),
                __private::Outcome::ForHost(__items) => __items,
            };
            #on_host
            __items.#method(&__monoid, #output #[inline(always)] move |__row, __lanes| {
                let __len = __lanes.len();
                #in_row
                for __item in 0..__len {
                    __lanes[__item] = self::#name #given(::core::clone::Clone::clone(&__lanes[__item]), __map #to_map(#(#for_item),*));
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
        [describer(map), reduction, result],
        body,
        context,
    )?;
    entry.items.extend(items);
    Ok(entry)
}
