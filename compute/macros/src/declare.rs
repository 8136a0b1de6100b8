//! What kernels need to know of a struct or an enum.

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;
use syn::{Data, DeriveInput, Fields, GenericParam, Ident, ItemMacro, Member, parse_quote};

use crate::module::Context;
use crate::tokens::mentions;
use crate::twin::{allow_all, name_of};

/// A struct has one, whose path is `Self`.
struct Variant<'a> {
    name: &'a Ident,
    path: TokenStream,
    fields: &'a Fields,
    discriminant: TokenStream,
}

fn variants(item: &DeriveInput) -> Vec<Variant<'_>> {
    match &item.data {
        Data::Struct(data) => vec![Variant {
            name: &item.ident,
            path: quote!(Self),
            fields: &data.fields,
            discriminant: quote!(0),
        }],
        Data::Enum(data) => {
            let is_castable = data
                .variants
                .iter()
                .all(|own| matches!(own.fields, Fields::Unit));
            let variants = (0_i64..).zip(&data.variants).map(
                |(
                    index,
                    syn::Variant {
                        ident: name,
                        fields,
                        ..
                    },
                )| Variant {
                    name,
                    path: quote!(Self::#name),
                    fields,
                    discriminant: if is_castable {
                        quote!(Self::#name as ::core::primitive::i64)
                    } else {
                        quote!(#index)
                    },
                },
            );
            variants.collect()
        }
        Data::Union(_) => Vec::new(),
    }
}

/// Its impls of `Declared` and `Value`.
pub fn declare(item: &DeriveInput, context: &Context) -> TokenStream {
    let (name, private, allow, variants) =
        (&item.ident, context.private(), allow_all(), variants(item));
    let derives = |name| {
        item.attrs
            .iter()
            .any(|own| own.path().is_ident("derive") && mentions(&own.meta, name))
    };
    // Where the variants have fields, their own numbers cannot be read, and these decide the order.
    let hides_order = matches!(&item.data, Data::Enum(data) if data.variants.iter().any(|own| own.discriminant.is_some()) && data.variants.iter().any(|own| !own.fields.is_empty()));
    let (eq, ord, clone) = (
        derives("PartialEq"),
        derives("PartialOrd") && !hides_order,
        derives("Clone") || derives("Copy"),
    );
    let entries = variants.iter().map(|Variant { name, fields, discriminant, .. }| {
        let fields = fields.members().map(|member| match member {
            Member::Named(name) => name.unraw().to_string(),
            Member::Unnamed(index) => index.index.to_string(),
        });
        let name = name.unraw().to_string();
        quote!(#private::Variant { name: #name, fields: &[#(#fields),*], discriminant: #discriminant })
    });
    let (is_enum, implementations) = (matches!(item.data, Data::Enum(_)), &context.implementations);
    let ((generics, arguments, bounds), value) = (
        item.generics.split_for_impl(),
        value(item, &variants, context),
    );
    quote! {
        #allow
        impl #generics #private::Declared for #name #arguments #bounds {
            fn declaration() -> #private::Declaration {
                use #private::WithoutDeref as _;
                #private::Declaration {
                    name: ::core::any::type_name::<Self>(),
                    variants: const { &[#(#entries),*] },
                    is_enum: #is_enum,
                    derives_eq: #eq,
                    derives_ord: #ord,
                    derives_clone: #clone,
                    hidden_trait: #private::Derefs::<Self>::NEW.hidden_trait(),
                    implementations: #implementations,
                }
            }
        }

        #allow
        #value
    }
}

fn value(item: &DeriveInput, variants: &[Variant<'_>], context: &Context) -> TokenStream {
    let (name, root, private) = (&item.ident, &context.root, context.private());
    let (words, option) = (
        quote!(::std::vec::Vec<::core::primitive::u64>),
        quote!(::core::option::Option),
    );
    let mut generics = item.generics.clone();
    let (ty, encode, decode) = if generics.lifetimes().next().is_some() {
        (
            quote!(#private::Type::Borrowing(::core::any::type_name::<Self>())),
            quote!(),
            quote!(#option::None),
        )
    } else {
        // With `for`, a field that is no `Value` is an error only where a kernel needs one.
        let fields = variants
            .iter()
            .flat_map(|own| own.fields)
            .map(|field| &field.ty);
        let fields = fields.filter(|ty| !mentions(ty, "Self") && !mentions(ty, &name.to_string()));
        generics.make_where_clause().predicates.extend(
            fields.map(|ty| -> syn::WherePredicate { parse_quote!(for<'__any> #ty: #root::Value) }),
        );
        conversions(matches!(item.data, Data::Enum(_)), variants, context)
    };
    let is_recursive = variants
        .iter()
        .flat_map(|own| own.fields)
        .any(|field| mentions(&field.ty, "Self") || mentions(&field.ty, &name.to_string()));
    if is_recursive {
        return quote!(
            const _: () = ();
        );
    }
    let parameters = Vec::from_iter(
        generics
            .params
            .iter()
            .filter(|own| !matches!(own, GenericParam::Const(_)))
            .map(name_of),
    );
    generics.make_where_clause().predicates.extend(
        parameters
            .iter()
            .map(|own| -> syn::WherePredicate { parse_quote!(#own: 'static) }),
    );
    let (generics, arguments, bounds) = generics.split_for_impl();
    quote! {
        impl #generics #root::Value for #name #arguments #bounds {
            fn ty() -> #private::Type { #ty }
            fn encode(&self, __words: &mut #words) { #encode }
            fn decode(__words: &mut #private::Words<'_>) -> #option<Self> { #decode }
        }
    }
}

/// The bodies of `ty`, `encode` and `decode`. An enum has the words of all its variants.
fn conversions(
    is_enum: bool,
    variants: &[Variant<'_>],
    context: &Context,
) -> (TokenStream, TokenStream, TokenStream) {
    let (root, private, option) = (
        &context.root,
        context.private(),
        quote!(::core::option::Option),
    );
    let (mut lists, mut tags, mut encode, mut decode) = (
        Vec::new(),
        Vec::new(),
        TokenStream::new(),
        TokenStream::new(),
    );
    for Variant {
        path,
        fields,
        discriminant,
        ..
    } in variants
    {
        let (members, types) = (
            Vec::from_iter(fields.members()),
            Vec::from_iter(fields.iter().map(|field| &field.ty)),
        );
        let names =
            Vec::from_iter((0..members.len()).map(|index| format_ident!("__field_{index}")));
        lists.push(quote!(::std::vec![#(<#types as #root::Value>::ty()),*]));
        tags.push(quote!(#path { .. } => #discriminant,));
        encode.extend(quote! {
            if let #path { #(#members: #names),* } = self {
                #(<#types as #root::Value>::encode(#names, __words);)*
            } else {
                #(#private::encode_absent::<#types>(__words);)*
            }
        });
        decode.extend(quote! {
            if __tag == #discriminant {
                __found = #option::Some(#path { #(#members: <#types as #root::Value>::decode(__words)?),* });
            } else {
                #(#private::skip_absent::<#types>(__words);)*
            }
        });
    }
    let (write_tag, tag) = match is_enum {
        true => (
            quote!(let __tag: ::core::primitive::i64 = match *self { #(#tags)* }; __words.push(__tag.cast_unsigned());),
            quote!(#private::decode_tag::<Self>(__words)?),
        ),
        false => (quote!(), quote!(0)),
    };
    (
        quote!(#private::Type::declared(<Self as #private::Declared>::declaration(), ::std::vec![#(#lists),*])),
        quote!(#write_tag #encode),
        quote!(let (__tag, mut __found) = (#tag, #option::None); #decode __found),
    )
}

/// Makes each struct of a `kernel_struct!` a tensor's element.
pub fn tensor_elements(item: &ItemMacro, context: &Context) -> TokenStream {
    if item
        .mac
        .path
        .segments
        .last()
        .is_none_or(|last| last.ident != "kernel_struct")
    {
        return quote!();
    }
    let (tokens, root, option) = (
        Vec::from_iter(item.mac.tokens.to_token_stream()),
        &context.root,
        quote!(::core::option::Option),
    );
    let names = tokens.windows(2).filter_map(|pair| match pair {
        [TokenTree::Ident(keyword), TokenTree::Ident(name)] if keyword == "struct" => Some(name),
        _ => None,
    });
    quote! {#(
        impl #root::dyncl::TensorElement for #names {
            type Form = Self;

            fn to_form(self) -> #option<Self> { #option::Some(self) }
            fn from_form(form: Self) -> #option<Self> { #option::Some(form) }
            fn as_forms(values: &[Self]) -> #option<&[Self]> { #option::Some(values) }
            fn as_forms_mut(values: &mut [Self]) -> #option<&mut [Self]> { #option::Some(values) }
        }
    )*}
}
