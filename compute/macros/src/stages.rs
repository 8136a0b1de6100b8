//! What the parameters of a kernel, a map or a search become, at each stage of a call.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Ident, Pat, Type};

use crate::module::Context;
use crate::names::hidden;
use crate::signature::{Parameter, Role, ungrouped};

#[derive(Default)]
pub struct Stages {
    pub described: Vec<TokenStream>,
    /// The method's parameters.
    pub declared: Vec<TokenStream>,
    /// What comes before the first of the call's steps.
    pub opening: TokenStream,
    pub arguments: Vec<TokenStream>,
    pub on_host: TokenStream,
    /// Nested pairs, which are split among threads.
    pub outputs: TokenStream,
    pub in_piece: TokenStream,
    /// Cuts the slices to `__len` items, so that the innermost loop has no checks. Or loads a group's lanes.
    pub in_row: TokenStream,
    pub for_item: Vec<TokenStream>,
    pub after_group: TokenStream,
    pub has_group: bool,
    pub has_counters: bool,
    /// The names of the lists that are appended to.
    pub lists: Vec<Ident>,
}

pub fn name_for(pattern: &Pat, index: usize) -> Ident {
    match pattern {
        Pat::Ident(pattern) => pattern.ident.clone(),
        _ => format_ident!("argument_{index}"),
    }
}

impl Stages {
    /// The range of a search comes with a `__watcher`.
    pub fn new(parameters: &[Parameter], is_search: bool, context: &Context) -> Self {
        let mut all = Self {
            outputs: quote!(()),
            ..Self::default()
        };
        let is_bare = !parameters.iter().any(|own| own.role.gives_items());
        let index = parameters
            .iter()
            .find(|own| matches!(own.role, Role::At))
            .map(|own| &own.ty);
        let axes = match parameters.last() {
            Some(Parameter {
                role: Role::RowResults,
                ..
            }) => quote!(2),
            _ => index.map_or(quote!(1), |ty| quote!(<#ty as __private::At>::AXES)),
        };
        for (index, parameter) in parameters.iter().enumerate() {
            let name = name_for(&parameter.pattern, index);
            all.describe(parameter, &name);
            match parameter.role {
                Role::At | Role::Group if is_bare => {
                    all.take_items(parameter, &name, is_search, context)
                }
                _ => all.take(parameter, &name, context),
            }
            all.prepare_host(parameter, &name, &axes, context);
            all.pass_to_item(parameter, &name);
        }
        all
    }

    fn describe(&mut self, Parameter { role, ty, .. }: &Parameter, name: &Ident) {
        let variant = match role {
            Role::At => quote!(At(<#ty as __private::At>::AXES)),
            Role::Value => quote!(Value),
            Role::Each | Role::Lanes => quote!(Each),
            Role::Mut | Role::LanesMut => quote!(Mut),
            Role::Slice => quote!(Slice),
            Role::Grid(axes) => quote!(Grid(#axes)),
            Role::Counters => quote!(Counters),
            Role::Row => quote!(Row),
            Role::RowMut => quote!(RowMut),
            Role::Atomics => quote!(Atomics),
            Role::Append => quote!(Append),
            Role::Scatter => quote!(Scatter {
                is_checked: ::core::cfg!(debug_assertions)
            }),
            Role::Group => quote!(Group(<#ty>::__SIDES)),
            Role::RowResults | Role::Results => quote!(Results),
            Role::Keys => quote!(Keys),
            Role::Kept => quote!(Kept),
            Role::Indices => quote!(Indices),
        };
        let (shown, make) = (
            name.unraw().to_string(),
            match role {
                Role::Lanes | Role::LanesMut => quote!(of_lanes::<#ty>),
                Role::Group => quote!(new::<()>),
                _ => quote!(new::<#ty>),
            },
        );
        self.described
            .push(quote!(__private::Parameter::#make(#shown, __private::Role::#variant)));
    }

    fn take_items(
        &mut self,
        Parameter { role, ty, .. }: &Parameter,
        name: &Ident,
        is_search: bool,
        context: &Context,
    ) {
        let (root, shape) = (&context.root, quote!([::core::primitive::usize; 2]));
        let (index, declared) = match (role, ungrouped(ty)) {
            (Role::Group, _) => (shape.clone(), shape),
            (_, Type::Array(_)) => (quote!(#ty), quote!(#ty)),
            _ if is_search => (
                quote!(#ty),
                quote!(impl ::core::convert::Into<#root::Search<'__watcher, #ty>>),
            ),
            _ => (quote!(#ty), quote!(::core::ops::Range<#ty>)),
        };
        self.declared.push(quote!(#name: #declared));
        self.opening.extend(
            is_search.then(|| quote!(let (#name, mut __watcher) = __private::open_search(#name);)),
        );
        self.arguments
            .push(quote!(<#index as __private::At>::argument(::core::clone::Clone::clone(&#name))));
    }

    fn take(
        &mut self,
        Parameter {
            role,
            ty,
            is_borrowed,
            ..
        }: &Parameter,
        name: &Ident,
        context: &Context,
    ) {
        let root = &context.root;
        let (declared, argument) = match role {
            Role::At | Role::Group => (None, quote!(Index)),
            Role::Value if *is_borrowed => (Some(quote!(&#ty)), quote!(Value(#name))),
            Role::Value => (Some(quote!(#ty)), quote!(Value(&#name))),
            Role::Each | Role::Row | Role::Lanes | Role::Slice | Role::Grid(_) => (
                Some(quote!(&(impl #root::Input<#ty> + ?Sized))),
                quote!(input::<#ty, _>(&#name)),
            ),
            Role::Keys => (
                Some(quote!(&(impl #root::Column<#ty> + ?Sized))),
                quote!(input::<#ty, _>(&#name)),
            ),
            Role::Indices => (
                Some(quote!(&mut (impl #root::Output<#ty> + #root::Column<#ty> + ?Sized))),
                quote!(output::<#ty, _>(&mut &mut *#name)),
            ),
            _ => (
                Some(quote!(&mut (impl #root::Output<#ty> + ?Sized))),
                quote!(output::<#ty, _>(&mut &mut *#name)),
            ),
        };
        self.declared.extend(declared.map(|ty| quote!(#name: #ty)));
        self.arguments.push(quote!(__private::Argument::#argument));
    }

    fn prepare_host(
        &mut self,
        Parameter {
            role,
            ty,
            is_borrowed,
            ..
        }: &Parameter,
        name: &Ident,
        axes: &TokenStream,
        context: &Context,
    ) {
        let (root, elements, at) = (
            &context.root,
            quote!(__private::slice_mut::<#ty, _>(#name)?),
            hidden(ty.span()),
        );
        let view = match role {
            // Each step moves its own into a closure.
            Role::Value if !is_borrowed => quote!(::core::clone::Clone::clone(&#name)),
            Role::Value | Role::At | Role::Group => return,
            Role::Each | Role::Keys | Role::Lanes | Role::Slice => {
                quote!(__private::slice::<#ty, _>(#name)?)
            }
            Role::Grid(axes) => quote!(__private::grid::<#ty, _, #axes>(#name)?),
            Role::Row => quote!(__private::rows::<#ty, _>(#name, #axes)?),
            Role::Mut
            | Role::LanesMut
            | Role::RowResults
            | Role::Results
            | Role::Kept
            | Role::Indices => elements,
            Role::RowMut => quote!(__private::rows_mut::<#ty, _>(#name, #axes)?),
            Role::Counters => quote!(&__private::Counts::new(#elements, &__items)),
            Role::Atomics => quote!(&#root::Atomics::new(#elements)),
            Role::Append => {
                let place = self.lists.len();
                quote!(&__private::List::new(#elements, __call.result[#place]))
            }
            Role::Scatter => {
                quote_spanned!(at=> &__private::scatter::<#ty>(#elements, ::core::cfg!(debug_assertions)))
            }
        };
        self.on_host.extend(quote!(let #name = #view;));
        if matches!(
            role,
            Role::Mut | Role::LanesMut | Role::RowMut | Role::Kept | Role::Indices
        ) {
            let (others, mutable) = (
                &self.outputs,
                matches!(role, Role::RowMut).then(|| quote!(let mut #name = #name;)),
            );
            self.outputs = quote!((#name, #others));
            self.in_piece.extend(mutable);
        }
    }

    fn pass_to_item(
        &mut self,
        Parameter {
            role,
            ty,
            is_borrowed,
            is_replaced,
            ..
        }: &Parameter,
        name: &Ident,
    ) {
        let passed = |value| {
            if *is_borrowed {
                quote!(&#value)
            } else {
                quote!(::core::clone::Clone::clone(&#value))
            }
        };
        let (lend, lanes) = (
            is_borrowed.then(|| quote!(&)),
            format_ident!("__lanes_{name}"),
        );
        let (in_piece, in_row, for_item) = match role {
            Role::RowResults | Role::Results | Role::Keys | Role::Kept | Role::Indices => return,
            Role::At => (
                quote!(),
                quote!(),
                quote!(<#ty as __private::At>::along(__row, __item)),
            ),
            Role::Group => (
                quote!(),
                quote!(let __group: #ty = __group;),
                quote!(#lend __group),
            ),
            Role::Each => (
                quote!(),
                quote!(let #name = &#name[__row.first..][..__len];),
                passed(quote!(#name[__item])),
            ),
            Role::Mut => (
                quote!(),
                quote!(let #name = &mut #name[__row.offset..][..__len];),
                quote!(&mut #name[__item]),
            ),
            Role::Row => (quote!(), quote!(), quote!(#name.get(__row.first + __item))),
            Role::RowMut => (
                quote!(),
                quote!(),
                quote!(#name.get_mut(__row.offset + __item)),
            ),
            Role::Lanes => (
                quote!(),
                quote!(let #lanes = __private::load(__group, #name, 0);),
                quote!(&#lanes),
            ),
            Role::LanesMut => {
                let initial = match is_replaced {
                    true => quote!(skip_load(__group, #name, __first)),
                    false => quote!(load(__group, #name, __first)),
                };
                (
                    quote!(),
                    quote!(let mut #lanes = __private::#initial;),
                    quote!(&mut #lanes),
                )
            }
            Role::Counters | Role::Append => {
                (quote!(let #name = #name.view();), quote!(), quote!(&#name))
            }
            // A copy of the thread's own stays in registers.
            Role::Value if !is_borrowed => (
                quote!(let #name = ::core::clone::Clone::clone(&#name);),
                quote!(),
                passed(quote!(#name)),
            ),
            Role::Grid(_) => (quote!(let #name = #name;), quote!(), quote!(#lend #name)),
            Role::Scatter => (
                quote!(let #name = __private::own_scatter(#name);),
                quote!(),
                quote!(&#name),
            ),
            Role::Value | Role::Slice | Role::Atomics => {
                (quote!(let #name = #name;), quote!(), quote!(#name))
            }
        };
        self.in_piece.extend(in_piece);
        self.in_row.extend(in_row);
        self.for_item.push(for_item);
        self.has_group |= matches!(role, Role::Group);
        self.has_counters |= matches!(role, Role::Counters);
        self.lists
            .extend(matches!(role, Role::Append).then(|| name.clone()));
        self.after_group.extend(
            matches!(role, Role::LanesMut)
                .then(|| quote!(__private::store(__group, &#lanes, #name, __first);)),
        );
    }
}
