//! The method of each form of function. It offers the call to the device, and loops over what the host is to run.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::{Expr, Generics, Ident, Result, Type, parse_quote, parse_quote_spanned};

use super::entry::{Entry, NUMBER, describer, entry, generics_of};
use crate::module::Context;
use crate::refuse;
use crate::signature::{Combined, Marked, Parameter, Role, result_of, ungrouped};
use crate::stages::{Stages, name_for};
use crate::twin::{self, turbofish};

/// The loop that `run/call.rs` describes. `step` is the method of `Call`, with its arguments after the first.
fn steps(
    entry: &TokenStream,
    stages: &Stages,
    [first_result, step, more, on_host]: [TokenStream; 4],
) -> TokenStream {
    let Stages {
        opening,
        arguments,
        on_host: views,
        ..
    } = stages;
    quote! {
        #opening
        let mut __call = self.0.0.call(__private::Entry::of::<#entry>(), #first_result);
        while let ::core::option::Option::Some(__items) = __call.#step(&mut [#(#arguments),*], #more)? {
            #views
            #on_host
        }
    }
}

/// Returns the type of the index, if there is one.
fn require_one_dimension<'a>(parameters: &'a [Parameter], what: &str) -> Result<Option<&'a Type>> {
    let index = parameters.iter().find(|own| matches!(own.role, Role::At));
    match index.map(|own| ungrouped(&own.ty)) {
        Some(ty @ Type::Array(_)) => refuse(
            ty,
            format!("{what} has one dimension; take a `usize` or a `u64`"),
        ),
        ty => Ok(ty),
    }
}

/// Adds the type parameter for keys or indices, and returns it.
fn add_number(generics: &mut Generics, bound: TokenStream) -> Ident {
    let name = format_ident!("{NUMBER}");
    generics.params.push(parse_quote!(#name));
    generics
        .make_where_clause()
        .predicates
        .push(parse_quote!(#name: #bound));
    name
}

/// A closure that sets each of `__values` to `value`, for the items of a row.
fn for_row(Stages { in_row, .. }: &Stages, value: TokenStream) -> TokenStream {
    quote! {
        #[inline(always)] move |__row, __values| {
            let __len = __values.len();
            #in_row
            for __item in 0..__len {
                __values[__item] = #value;
            }
        }
    }
}

pub fn launch(kernel: &Marked, context: &Context) -> Result<Entry> {
    let (stages, name) = (
        Stages::new(&kernel.parameters()?, false, context),
        kernel.name(),
    );
    let Stages {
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
    let row = quote! {
        let __len = __row.len;
        #in_row
        for __item in 0..__len { #call }
    };
    let run = if stages.has_group {
        quote! {
            let __first = __piece.first();
            for __group in __piece.groups() { #in_row #call #after_group }
        }
    } else if stages.has_counters {
        // A loop that adds to counters is never vectorized, and by itself LLVM unrolls it only twice.
        quote! {
            for __row in __piece.rows() {
                let (__chunks, __row) = __row.chunks();
                for __row in __chunks { #row }
                #row
            }
        }
    } else {
        quote!(for __row in __piece.rows() { #row })
    };
    let (count, places) = (lists.len(), 0..lists.len());
    let (result, lens) = match count {
        0 => (quote!(()), quote!(())),
        1 => (quote!(::core::primitive::usize), quote!(__call.result[0])),
        _ => (
            quote!([::core::primitive::usize; #count]),
            quote!([#(__call.result[#places]),*]),
        ),
    };
    let count_lists = (count > 0).then(|| {
        quote! {
            __call.result = ::std::vec![#(#lists.needed()),*];
            __items.require_room(&__call.result)?;
        }
    });
    let on_host = quote! {
        __items.for_each(#outputs, move |__piece, #outputs| { #in_piece #run })?;
        #count_lists
    };
    let body = |ty: &TokenStream| {
        let steps = steps(
            ty,
            &stages,
            [
                quote!(::std::vec![0; #count]),
                quote!(launch),
                quote!(),
                on_host,
            ],
        );
        quote!(#steps ::core::result::Result::Ok(#lens))
    };
    entry(
        kernel,
        &generics,
        &stages,
        [describer(kernel), quote!(Kernel), result],
        body,
        context,
    )
}

pub fn find(test: &Marked, context: &Context) -> Result<Entry> {
    let (parameters, name) = (test.map_parameters()?, test.name());
    let index = require_one_dimension(&parameters, "a search")?
        .map_or(quote!(::core::primitive::usize), |ty| quote!(#ty));
    let stages = Stages::new(&parameters, true, context);
    let Stages {
        in_piece,
        in_row,
        for_item,
        ..
    } = &stages;
    let (generics, given) = (
        generics_of(&[test], context),
        turbofish(&test.item.sig.generics),
    );
    let on_host = quote! {
        __call.result = __items.search(&mut __watcher, move |__row| {
            let __len = __row.len;
            #in_piece
            #in_row
            ::core::iter::Iterator::find(&mut (0..__len), |&__item| self::#name #given(#(#for_item),*))
        })?;
    };
    let body = |ty: &TokenStream| {
        let steps = steps(
            ty,
            &stages,
            [
                quote!(::core::option::Option::None),
                quote!(search),
                quote!(&mut __watcher),
                on_host,
            ],
        );
        quote! {
            let mut __watcher = __private::open_search(0..0).1;
            #steps
            ::core::result::Result::Ok(__call.result.map(|__index| __index as #index))
        }
    };
    entry(
        test,
        &generics,
        &stages,
        [
            describer(test),
            quote!(Search),
            quote!(::core::option::Option<#index>),
        ],
        body,
        context,
    )
}

pub fn filter(test: &Marked, keeps_indices: bool, context: &Context) -> Result<Entry> {
    let (mut parameters, name, root) = (test.map_parameters()?, test.name(), &context.root);
    require_one_dimension(&parameters, "a filter")?;
    let (mut generics, given) = (
        generics_of(&[test], context),
        turbofish(&test.item.sig.generics),
    );
    let (mut outputs, mut keep) = (Vec::new(), TokenStream::new());
    if keeps_indices {
        let (kept, ty) = (
            format_ident!("kept_indices"),
            add_number(&mut generics, quote!(#root::Position)),
        );
        keep.extend(quote!(__marks.keep_indices(#kept);));
        outputs.push(Parameter::of_method(&kept, Role::Indices, ty));
    }
    for (index, own) in parameters
        .iter()
        .enumerate()
        .filter(|(_, own)| !keeps_indices && matches!(own.role, Role::Each))
    {
        let column = name_for(&own.pattern, index);
        let kept = format_ident!("kept_{}", column.unraw());
        keep.extend(quote!(__marks.keep(#column, #kept);));
        outputs.push(Parameter::of_method(&kept, Role::Kept, &own.ty));
    }
    if outputs.is_empty() {
        return refuse(
            name,
            "a filter keeps the elements of each `#[each] x: T`; take one, or write `#[filter(indices)]`",
        );
    }
    parameters.extend(outputs);
    let stages = Stages::new(&parameters, false, context);
    let for_item = &stages.for_item;
    let test_row = for_row(&stages, quote!(self::#name #given(#(#for_item),*)));
    let parts = &stages.outputs;
    let on_host =
        quote!(__call.result = __items.filter(#parts, #test_row, |__marks, #parts| { #keep })?;);
    let body = |ty: &TokenStream| {
        let steps = steps(ty, &stages, [quote!(0), quote!(scan), quote!(), on_host]);
        quote!(#steps ::core::result::Result::Ok(__call.result))
    };
    entry(
        test,
        &generics,
        &stages,
        [
            describer(test),
            quote!(Filter),
            quote!(::core::primitive::usize),
        ],
        body,
        context,
    )
}

/// For reductions and scans.
pub fn reduce(
    combine: &Marked,
    identity: &Expr,
    map: Option<&Ident>,
    form: Combined,
    functions: &[Marked],
    context: &Context,
) -> Result<Entry> {
    let (name, signature, root) = (combine.name(), &combine.item.sig, &context.root);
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
    let (mut parameters, mut generics) =
        (map.map_parameters()?, generics_of(&[combine, map], context));
    let (start, all) = (format_ident!("__identity_{name}"), turbofish(&generics));
    let (declare, _, bounds) = generics.split_for_impl();
    items.extend(quote!(fn #start #declare() -> #ty #bounds { #identity }));

    let [results, keys, kept] =
        ["results_of_items", "keys_of_items", "kept_keys"].map(|own| format_ident!("{own}"));
    let results = match form {
        Combined::EachRow => format_ident!("results_of_rows"),
        Combined::ByKey => format_ident!("results_of_keys"),
        _ => results,
    };
    match form {
        Combined::All => {}
        Combined::EachRow => parameters.push(Parameter::of_method(&results, Role::RowResults, &ty)),
        Combined::ByKey => {
            require_one_dimension(&parameters, "a reduction by key")?;
            let key = add_number(&mut generics, quote!(#root::Key));
            parameters.insert(0, Parameter::of_method(&keys, Role::Keys, &key));
            parameters.extend([
                Parameter::of_method(&kept, Role::Kept, &key),
                Parameter::of_method(&results, Role::Kept, &ty),
            ]);
        }
        Combined::Inclusive | Combined::Exclusive => {
            require_one_dimension(&parameters, "a scan")?;
            parameters.push(Parameter::of_method(&results, Role::Results, &ty));
        }
    }
    let stages = Stages::new(&parameters, false, context);
    let (for_item, map_name) = (&stages.for_item, map.name());
    let (given, to_map) = (
        turbofish(&signature.generics),
        turbofish(&map.item.sig.generics),
    );
    let mapped = quote!(__map #to_map(#(#for_item),*));
    let add_row = for_row(
        &stages,
        quote!(self::#name #given(::core::clone::Clone::clone(&__values[__item]), #mapped)),
    );
    let (map_row, is_exclusive) = (for_row(&stages, mapped), form == Combined::Exclusive);
    let (result, returned, on_host) = match form {
        Combined::All => (
            ty,
            quote!(__call.result),
            quote!(__call.result = __items.reduce(&__monoid, #add_row)?;),
        ),
        Combined::EachRow => (
            quote!(()),
            quote!(()),
            quote!(__items.reduce_rows(&__monoid, #results, #add_row)?;),
        ),
        Combined::ByKey => (
            quote!(::core::primitive::usize),
            quote!(__call.result),
            quote!(__call.result = __items.reduce_by_key(&__monoid, #keys, (#kept, #results), #map_row)?;),
        ),
        _ => (
            quote!(()),
            quote!(()),
            quote!(__items.scan::<#is_exclusive, _>(&__monoid, #results, #map_row)?;),
        ),
    };
    let describe_combine = describer(combine);
    let reduction = quote!(__private::Reduction::new(#describe_combine, &#start #all()));
    let (described, step) = match form {
        Combined::All | Combined::EachRow => (
            quote!(Reduction(#reduction)),
            [
                quote!(#start #all()),
                quote!(reduce),
                quote!(&__monoid),
                on_host,
            ],
        ),
        _ => {
            let scan = match form {
                Combined::ByKey => quote!(ByKey),
                Combined::Exclusive => quote!(Exclusive),
                _ => quote!(Inclusive),
            };
            (
                quote!(Scan(#reduction, __private::Scan::#scan)),
                [quote!(0), quote!(scan), quote!(), on_host],
            )
        }
    };
    // The map gets another name, as a parameter of the method may hide its own.
    let body = |entry: &TokenStream| {
        let steps = steps(entry, &stages, step);
        quote! {
            use #map_name as __map;
            let __monoid = __private::Monoid(#start #all(), self::#name #given);
            #steps
            ::core::result::Result::Ok(#returned)
        }
    };
    let mut entry = entry(
        combine,
        &generics,
        &stages,
        [describer(map), described, result],
        body,
        context,
    )?;
    entry.items.extend(items);
    Ok(entry)
}
