//! `#[device]` on a trait: the one place where the user's item changes. It gains a hidden stub and
//! definition for each method, and twins of its bounds.

use super::conditions;
use crate::companion::{self, Companion};
use crate::options::Options;
use crate::{body, generics, names};
use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use syn::{ItemTrait, TraitItem, TypeParamBound, Visibility, parse_quote};

pub(crate) fn expand(options: &Options, mut declaration: ItemTrait) -> TokenStream {
    let ak = &options.private();
    let name = declaration.ident.clone();
    let hiding = super::hiding::macro_of(&declaration);
    let own = declaration.generics.clone();
    let (_, arguments, _) = own.split_for_impl();
    let mut outer = generics::twinned(ak, &own);
    outer.params.push(parse_quote!(__Self: #name #arguments));

    let (mut hidden, mut markers) = (Vec::new(), TokenStream::new());
    for item in &mut declaration.items {
        match item {
            TraitItem::Type(associated) => {
                let name = &associated.ident;
                let twins = generics::twins(ak, &associated.bounds, &quote!(Self::#name));
                associated.bounds.extend(twins.into_iter().map(TypeParamBound::Verbatim));
            }
            TraitItem::Fn(method) => {
                let mut signature = generics::prepared(ak, &method.sig);
                // This keeps `dyn Trait` working on the host.
                signature.generics.make_where_clause().predicates.push(parse_quote!(Self: Sized));
                let marker =
                    &format_ident!("__{}_{}", name, signature.ident, span = Span::call_site());
                let companion =
                    Companion { ak, signature: &signature, marker, trait_generics: &own };
                let stub = companion.stub(&Visibility::Inherited, &names::stub(&signature.ident));
                let head = companion::definition_head(ak, &signature);
                let full_name = format!("{name}::{}", names::text(&signature.ident));
                let definition = match &method.default {
                    Some(block) => body::definition(ak, &full_name, &signature, block, None),
                    None => quote!(;),
                };
                let conditions = conditions(&method.attrs);
                hidden.push(quote!(#(#conditions)* #stub #(#conditions)* #head #definition));
                let (owner, text) =
                    (quote!(<__Self as #name #arguments>), names::text(&signature.ident));
                let guard = quote!(if #owner::__impl_needs_device_attribute(#text) { return #ak::Callee::Hidden; });
                let marker = companion.marker(&outer, &quote!(__Self), &owner, Some(guard));
                markers.extend(marker.into_iter().map(|item| quote!(#(#conditions)* #item)));
            }
            _ => {}
        }
    }
    // Without this, a plain impl could override a default method on the host alone.
    // It says whether an unmarked inherent method hides the named one.
    hidden.push(quote!(
        #[doc(hidden)]
        fn __impl_needs_device_attribute(
            method: &::core::primitive::str,
        ) -> ::core::primitive::bool
        where
            Self: Sized;
    ));
    declaration.items.extend(hidden.into_iter().map(TraitItem::Verbatim));
    let twins = generics::twins(ak, &declaration.supertraits, &quote!(Self));
    declaration.supertraits.extend(twins.into_iter().map(TypeParamBound::Verbatim));
    quote!(#declaration #markers #hiding)
}
