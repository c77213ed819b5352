//! `#[device]` on a free function, and on the methods of an inherent `impl`.

use crate::companion::{self, Companion};
use crate::options::Options;
use crate::{body, generics, names};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{Block, Generics, Ident, ItemFn, Signature, Visibility};

pub(crate) fn expand(options: &Options, function: &ItemFn) -> TokenStream {
    let ItemFn { vis, sig, .. } = function;
    let (name, allow) = (&sig.ident, names::allow_lints());
    let ak = &options.private();
    let companion = free_companion(ak, function, |companion| {
        let (marker, is_generic) =
            (companion.marker_type(name), !companion.signature.generics.params.is_empty());
        let routine = quote! {
            impl #ak::Routine for #name {
                #[inline]
                fn callee() -> #ak::Callee { <#marker as #ak::Def>::callee() }
            }
        };
        if is_generic { TokenStream::new() } else { routine }
    });
    // A struct with braces lives in the type namespace alone, so any `use` of the function
    // brings it along.
    quote! {
        #function
        #[doc(hidden)]
        #allow
        #vis struct #name {}
        #companion
    }
}

/// The companion of a free function, on the struct of the same name.
pub(super) fn free_companion(
    ak: &TokenStream,
    function: &ItemFn,
    more: impl FnOnce(&Companion<'_>) -> TokenStream,
) -> TokenStream {
    let name = &function.sig.ident;
    let member = Member {
        name: names::text(name),
        stub: format_ident!("__call"),
        visibility: &function.vis,
        signature: &function.sig,
        block: &function.block,
    };
    inherent_companion(ak, &Generics::default(), &quote!(#name), &member, more)
}

/// A function that belongs to a type.
pub(super) struct Member<'a> {
    /// What messages call it.
    pub(super) name: String,
    pub(super) stub: Ident,
    pub(super) visibility: &'a Visibility,
    pub(super) signature: &'a Signature,
    pub(super) block: &'a Block,
}

/// The companion of a member of `this`, and `more` items that can name its marker.
pub(super) fn inherent_companion(
    ak: &TokenStream,
    outer: &Generics,
    this: &TokenStream,
    member: &Member<'_>,
    more: impl FnOnce(&Companion<'_>) -> TokenStream,
) -> TokenStream {
    let signature = &generics::prepared(ak, member.signature);
    let marker = &format_ident!("__Marker");
    let companion = Companion { ak, signature, marker, trait_generics: &Generics::default() };
    let marker = companion.marker(outer, this, &quote!(<#this>));
    let stub = companion.stub(member.visibility, &member.stub);
    let head = companion::definition_head(ak, signature);
    let definition = body::definition(ak, &member.name, signature, member.block, None);
    let (impl_generics, _, where_clause) = outer.split_for_impl();
    let (more, allow) = (more(&companion), names::allow_lints());
    quote! {
        #allow
        const _: () = {
            #(#marker)*
            impl #impl_generics #this #where_clause {
                #stub
                #[inline]
                #head #definition
            }
            #more
        };
    }
}
