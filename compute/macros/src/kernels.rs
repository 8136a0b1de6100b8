//! The methods of `Kernels`. Each tries the device, and else loops over the user's function.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{Expr, Ident, Pat};

use crate::signature::{Function, Role};

pub fn common_methods() -> TokenStream {
    quote! {
        /// Kernels that run at `place`. Each is built when it is first used.
        pub fn new(place: &::dyncl_compute::Place) -> ::dyncl_compute::Result<Self> {
            __private::Runner::new(&__MODULE, place).map(Self)
        }

        /// Keeps the programs that are built from now on in `cache`.
        #[must_use]
        pub fn with_cache(mut self, cache: &::dyncl_compute::dyncl::ProgramCache) -> Self {
            self.0.set_cache(cache);
            self
        }

        /// Builds all kernels now, to learn whether the device can run them.
        pub fn build(&mut self) -> ::dyncl_compute::Result<()> {
            self.0.build()
        }

        /// The OpenCL C of the kernel or reduction of this name. On the host, it is the form for a GPU.
        pub fn source(&self, name: &str) -> ::dyncl_compute::Result<::std::string::String> {
            self.0.source(name)
        }

        /// Runs `work`, whose kernels do not wait for their checks. Those are read once, at the end.
        pub fn batch<__R>(
            &mut self,
            work: impl ::core::ops::FnOnce(&mut Self) -> ::dyncl_compute::Result<__R>,
        ) -> ::dyncl_compute::Result<__R> {
            __private::batch(self, |kernels| &mut kernels.0, work)
        }
    }
}

/// What the parameters of a kernel or a map become, at each stage of a launch.
#[derive(Default)]
struct Stages {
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

fn stages(function: &Function) -> Stages {
    let mut all = Stages {
        outputs: quote!(()),
        ..Stages::default()
    };
    for (index, parameter) in function.parameters.iter().enumerate() {
        let (ty, name): (_, Ident) = match &parameter.pattern {
            Pat::Ident(pattern) => (&parameter.ty, pattern.ident.clone()),
            _ => (&parameter.ty, format_ident!("argument_{index}")),
        };
        let (declared, argument) = match parameter.role {
            Role::At => (None, quote!(index())),
            Role::Value | Role::Ref => (
                Some(quote!(#ty)),
                quote!(value(&<#ty as __private::Value<_>>::form(#name))),
            ),
            Role::Each | Role::Slice | Role::Grid => (
                Some(quote!(&impl ::dyncl_compute::Input<#ty>)),
                quote!(input::<#ty>(#name)),
            ),
            Role::Mut | Role::Counters => (
                Some(quote!(&mut impl ::dyncl_compute::Output<#ty>)),
                quote!(output::<#ty>(#name)),
            ),
        };
        all.declared.extend(declared.map(|ty| quote!(#name: #ty)));
        all.arguments.push(quote!(__private::Argument::#argument));
        all.on_host.extend(match parameter.role {
            Role::Each | Role::Slice => quote!(let #name = __private::slice::<#ty>(#name)?;),
            Role::Grid => quote!(let #name = __private::grid::<#ty>(#name)?;),
            Role::Mut => quote!(let #name = __private::slice_mut::<#ty>(#name)?;),
            Role::Counters => quote!(let #name = __private::atomics(__private::slice_mut(#name)?);),
            Role::Value | Role::Ref | Role::At => quote!(),
        });
        all.for_item.push(match parameter.role {
            Role::At if matches!(ty, syn::Type::Array(_)) => quote!([__at[0], __at[1] + __item]),
            Role::At => quote!(__first + __item),
            Role::Each => {
                all.in_row
                    .extend(quote!(let #name = &#name[__first..][..__len];));
                quote!(#name[__item])
            }
            Role::Mut => {
                let others = &all.outputs;
                all.outputs = quote!((#name, #others));
                all.in_row
                    .extend(quote!(let #name = &mut #name[__offset..][..__len];));
                quote!(&mut #name[__item])
            }
            Role::Counters => {
                all.in_piece
                    .extend(quote!(let #name = __private::counters(#name);));
                quote!(&#name)
            }
            Role::Value | Role::Ref | Role::Slice | Role::Grid => {
                all.in_piece.extend(quote!(let #name = #name;));
                quote!(#name)
            }
        });
    }
    all
}

/// The function's documentation and visibility, and the method's name.
fn head(function: &Function) -> TokenStream {
    let docs = function
        .item
        .attrs
        .iter()
        .filter(|attribute| attribute.path().is_ident("doc"));
    let (visibility, name) = (&function.item.vis, function.name());
    quote!(#(#docs)* #visibility fn #name)
}

pub fn launch_method(entry: usize, kernel: &Function) -> TokenStream {
    let Stages {
        declared,
        arguments,
        on_host,
        outputs,
        in_piece,
        in_row,
        for_item,
    } = stages(kernel);
    let (head, name) = (head(kernel), kernel.name());
    quote! {
        #head(&mut self, #(#declared),*) -> ::dyncl_compute::Result<()> {
            let ::core::option::Option::Some(__items) = self.0.launch(#entry, &mut [#(#arguments),*])? else {
                return ::core::result::Result::Ok(());
            };
            #on_host
            __items.for_each(#outputs, move |__piece, #outputs| {
                #in_piece
                for __row in __piece.rows() {
                    let (__first, __offset, __at, __len) = (__row.first, __row.offset, __row.at, __row.len);
                    #in_row
                    for __item in 0..__len {
                        self::#name(#(#for_item),*);
                    }
                }
            })
        }
    }
}

pub fn reduce_method(
    entry: usize,
    reduction: &Function,
    identity: &Expr,
    map: &Function,
) -> TokenStream {
    let Stages {
        declared,
        arguments,
        on_host,
        in_row,
        for_item,
        ..
    } = stages(map);
    let (head, name, ty, map) = (
        head(reduction),
        reduction.name(),
        reduction.result(),
        map.name(),
    );
    // The identity and the map are items, as the method's parameters may shadow their names.
    quote! {
        #head(&mut self, #(#declared),*) -> ::dyncl_compute::Result<#ty> {
            fn __identity() -> #ty {
                #identity
            }
            use #map as __map;
            let __items = match self.0.reduce(#entry, &mut [#(#arguments),*], __identity(), self::#name)? {
                ::core::result::Result::Ok(__result) => return ::core::result::Result::Ok(__result),
                ::core::result::Result::Err(__items) => __items,
            };
            #on_host
            __items.reduce(__identity(), self::#name, #[inline(always)] move |__first, __lanes| {
                let __len = __lanes.len();
                #in_row
                for __item in 0..__len {
                    __lanes[__item] = self::#name(__lanes[__item], __map(#(#for_item),*));
                }
            })
        }
    }
}
