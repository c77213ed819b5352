//! `#[derive(DeviceType)]`: a type's layout on the device, and how its values get there and back.

use super::data::{self, Variant};
use crate::names;
use crate::options::Options;
use proc_macro2::TokenStream;
use quote::quote;
use syn::{Data, DeriveInput, Error};

pub(crate) fn expand(input: &DeriveInput) -> syn::Result<TokenStream> {
    let options =
        match input.attrs.iter().find(|attribute| attribute.path().is_ident("device_type")) {
            Some(attribute) => {
                Options::parse(attribute.meta.require_list()?.tokens.clone(), false)?
            }
            None => Options::default(),
        };
    if let Some(lifetime) = input.generics.lifetimes().next() {
        let message = "a type that borrows cannot be sent to a device; \
            to use it inside kernels alone, put `#[device]` on it in place of this derive";
        return Err(Error::new_spanned(lifetime, message));
    }
    let (ak, variants) = (&options.private(), data::variants(input)?);
    let is_enum = matches!(input.data, Data::Enum(_));

    // An enum is laid out as a struct of its tag and the fields of all its variants.
    let types: Vec<_> = variants.iter().flat_map(Variant::types).collect();
    let count = types.len() + usize::from(is_enum);
    let layouts = quote!(#(<#types as #ak::DeviceType>::LAYOUT),*);
    let placed = if is_enum {
        quote!(#ak::Layout::in_order([#ak::Layout::TAG, #layouts]))
    } else {
        let members = variants[0].fields.members();
        quote!(#ak::Layout::of_struct::<Self, #count>([#layouts], [#(::core::mem::offset_of!(Self, #members)),*]))
    };

    let mut next = usize::from(is_enum);
    let (mut described, mut encoders, mut decoders) = (Vec::new(), Vec::new(), Vec::new());
    for (tag, variant) in (0u32..).zip(&variants) {
        let offsets: Vec<_> =
            (next..).take(variant.fields.len()).map(|i| quote!(Self::__PLACED.1[#i])).collect();
        next += offsets.len();
        let (types, variables) = (variant.types().collect::<Vec<_>>(), variant.variables());
        described.push(quote!([#(#ak::Field::of::<#types>(#offsets)),*].into()));
        let pattern = variant.with(&variables);
        let write_tag = is_enum.then(|| quote!(#ak::DeviceType::__encode(&#tag, __bytes);));
        encoders.push(quote!(#pattern => {
            #write_tag
            #(#ak::DeviceType::__encode(&#variables, &mut __bytes[#offsets..]);)*
        }));
        let decoded: Vec<_> =
            offsets.iter().map(|at| quote!(#ak::DeviceType::__decode(&__bytes[#at..])?)).collect();
        let value = variant.with(&decoded);
        decoders.push(quote!(#tag => ::core::option::Option::Some(#value),));
    }
    let adt = quote!(<Self as #ak::Declared>::ADT);
    let (structure, tag) = if is_enum {
        (
            quote!(Enum(#adt, [#(#described),*].into())),
            quote!(<u32 as #ak::DeviceType>::__decode(__bytes)?),
        )
    } else {
        (quote!(Record(::core::option::Option::Some(#adt), #(#described)*)), quote!(0u32))
    };

    let generics = data::bounded(&input.generics, |_| quote!(#ak::DeviceType));
    let (impl_generics, arguments, where_clause) = generics.split_for_impl();
    let (name, allow) = (&input.ident, names::allow_lints());
    let declaration = data::declaration(ak, input, &variants);
    Ok(quote! {
        #declaration
        #allow
        impl #impl_generics #name #arguments #where_clause {
            const __PLACED: (#ak::Layout, [usize; #count]) = #placed;
        }
        #allow
        unsafe impl #impl_generics #ak::DeviceType for #name #arguments #where_clause {
            const LAYOUT: #ak::Layout = Self::__PLACED.0;

            fn __structure() -> #ak::Structure {
                #ak::Structure::#structure
            }

            #[inline]
            fn __encode(&self, __bytes: &mut [u8]) {
                match *self { #(#encoders)* }
            }

            #[inline]
            fn __decode(__bytes: &[u8]) -> ::core::option::Option<Self> {
                match #tag { #(#decoders)* _ => ::core::option::Option::None }
            }
        }
    })
}
