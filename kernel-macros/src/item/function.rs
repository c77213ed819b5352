//! `#[device]` on a free function, and on the methods of an inherent `impl`.

use crate::companion::{self, Companion};
use crate::names::mentions;
use crate::options::Options;
use crate::{body, generics, names};
use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::{
    Block, FnArg, GenericParam, Generics, Ident, ItemFn, ReturnType, Signature, Type, Visibility,
};

pub(crate) fn expand(options: &Options, function: &ItemFn) -> TokenStream {
    let ItemFn { vis, sig, .. } = function;
    let (name, allow) = (&names::struct_of(&sig.ident), names::allow_lints());
    let ak = &options.private();
    let companion = free_companion(ak, function, name, |companion| {
        let (marker, is_generic) =
            (companion.marker_type(name), !companion.signature.generics.params.is_empty());
        let routine = quote! {
            impl #ak::Routine for #name {
                #[inline]
                fn callee() -> #ak::Callee { <#marker as #ak::Def>::callee() }
            }
        };
        let named = named_function(companion, name);
        if is_generic { quote!(#named) } else { quote!(#routine #named) }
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

/// Lets `reduce` and the library name a function that may be of type `fn(T, T) -> T` or `fn(T) -> bool`.
fn named_function(companion: &Companion<'_>, name: &Ident) -> Option<TokenStream> {
    let Companion { ak, signature, .. } = companion;
    let ReturnType::Type(_, result) = &signature.output else { return None };
    let text = |ty: &Type| ty.to_token_stream().to_string();
    let (role, operand, inputs) = match signature.inputs.iter().collect::<Vec<_>>()[..] {
        [FnArg::Typed(a), FnArg::Typed(b)] => (quote!(MergeFunction), result, vec![&a.ty, &b.ty]),
        [FnArg::Typed(a)] if text(result) == "bool" => {
            (quote!(PredicateFunction), &a.ty, vec![&a.ty])
        }
        _ => return None,
    };
    let spelt = text(operand);
    // The type must decide every generic argument, or the impl would be an error.
    let decides = |param: &GenericParam| match param {
        GenericParam::Type(syn::TypeParam { ident, .. })
        | GenericParam::Const(syn::ConstParam { ident, .. }) => {
            mentions(operand, &ident.to_string())
                && !spelt.contains(&format!("{ident} ::"))
                && !mentions(operand, "as")
                && inputs.iter().all(|ty| text(ty) == spelt)
        }
        GenericParam::Lifetime(_) => false,
    };
    let borrows = inputs.iter().any(|ty| matches!(***ty, Type::Reference(_)));
    let anonymous = inputs.iter().chain([&result]).any(|ty| mentions(ty, "impl"));
    if borrows || anonymous || !signature.generics.params.iter().all(decides) {
        return None;
    }
    let (impl_generics, _, where_clause) = signature.generics.split_for_impl();
    let function = &signature.ident;
    let (marker, pointer) = (companion.marker_type(name), quote!(fn(#(#inputs),*) -> #result));
    Some(quote! {
        impl #impl_generics #ak::#role<#pointer> for #name #where_clause {
            const FUNCTION: #pointer = #function;
            #[inline]
            fn callee() -> #ak::Callee { <#marker as #ak::Def>::callee() }
        }
    })
}

/// The companion of a free function, on the struct `this`.
pub(super) fn free_companion(
    ak: &TokenStream,
    function: &ItemFn,
    this: &Ident,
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
    inherent_companion(ak, &Generics::default(), &quote!(#this), &member, more)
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
    let marker = companion.marker(outer, this, &quote!(<#this>), None);
    let stub = companion.stub(member.visibility, &member.stub);
    let head = companion::definition_head(ak, signature);
    let definition = body::definition(ak, &member.name, signature, member.block, None);
    let (impl_generics, _, where_clause) = outer.split_for_impl();
    let (more, allow) = (more(&companion), names::allow_lints());
    let recursion = super::recursion::find(member.signature, member.block, member.stub != "__call");
    let recursion = recursion.map(syn::Error::into_compile_error);
    quote! {
        #recursion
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
