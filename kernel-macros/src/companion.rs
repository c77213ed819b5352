//! The hidden items beside one function: its marker type, its stub and its definition.

use crate::{generics, names};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{
    FnArg, GenericParam, Generics, Ident, ReceiverKind, ReturnType, Signature, Type, Visibility,
};

/// One function, and the `impl` or trait that it stands in.
pub(crate) struct Companion<'a> {
    pub(crate) ak: &'a TokenStream,
    /// With twin bounds, from [`generics::prepared`].
    pub(crate) signature: &'a Signature,
    /// The type whose instances stand for the function's instances. Its arguments are `Self`,
    /// then those of the trait, then the function's own.
    pub(crate) marker: &'a Ident,
    /// The generics of the trait, if it is in one.
    pub(crate) trait_generics: &'a Generics,
}

impl Companion<'_> {
    fn marker_generics(&self) -> Generics {
        generics::joined(self.trait_generics, &self.signature.generics)
    }

    /// The marker of the instance that the generic parameters in scope name.
    pub(crate) fn marker_type(&self, this: &dyn ToTokens) -> TokenStream {
        let (marker, all) = (self.marker, self.marker_generics());
        let arguments = generics::arguments(&all);
        quote!(#marker<#this, #(#arguments),*>)
    }

    /// Declares the marker, and leads from it to the definition, which is found under `owner`.
    /// The statement `guard` comes first.
    pub(crate) fn marker(
        &self,
        outer: &Generics,
        this: &TokenStream,
        owner: &TokenStream,
        guard: Option<TokenStream>,
    ) -> [TokenStream; 2] {
        let Companion { ak, signature, marker, .. } = self;
        let own = self.marker_generics();
        let params = own.params.iter().filter_map(|param| match param {
            GenericParam::Type(syn::TypeParam { ident, .. }) => Some(quote!(#ident: ?Sized)),
            GenericParam::Const(syn::ConstParam { ident, ty, .. }) => {
                Some(quote!(const #ident: #ty))
            }
            GenericParam::Lifetime(_) => None,
        });
        let types = own.type_params().map(|param| &param.ident);
        let all = generics::joined(outer, &signature.generics);
        let (impl_generics, _, where_clause) = all.split_for_impl();
        let (marker_type, allow) = (self.marker_type(this), names::allow_lints());
        let (define, arguments) =
            (names::definition(&signature.ident), generics::arguments(&signature.generics));
        // In this impl `Self` is the marker, so the user's `Self` has to be spelt out.
        let def = quote! {
            impl #impl_generics #ak::Def for #marker_type #where_clause {
                #[inline]
                fn callee() -> #ak::Callee { #guard #owner::#define::<#(#arguments),*>() }
            }
        };
        let def = names::replace_self(def, this);
        let declaration = quote! {
            #[doc(hidden)]
            #allow
            pub struct #marker<__Owner: ?Sized, #(#params),*>(
                ::core::marker::PhantomData<(*const __Owner, #(*const #types),*)>
            );
        };
        [declaration, quote!(#allow #def)]
    }

    /// What witnesses call in place of the function.
    pub(crate) fn stub(&self, visibility: &Visibility, name: &Ident) -> TokenStream {
        stub(self.ak, self.signature, visibility, name, &self.marker_type(&quote!(Self)))
    }
}

/// A function with this signature and one more argument, a slot for `marker`.
pub(crate) fn stub(
    ak: &TokenStream,
    signature: &Signature,
    visibility: &Visibility,
    name: &Ident,
    marker: &TokenStream,
) -> TokenStream {
    if crate::editor::is_asking() {
        return TokenStream::new();
    }
    let Signature { generics, output, .. } = signature;
    let inputs = signature.inputs.iter().map(|input| match input {
        FnArg::Typed(syn::PatType { ty, .. }) => quote!(_: #ty),
        FnArg::Receiver(receiver) => {
            let ty = receiver_type(receiver);
            let token = &receiver.self_token;
            quote!(#token: #ty)
        }
    });
    let marker = signature
        .receiver()
        .map(receiver_type)
        .map_or(marker.clone(), |ty| quote!(#ak::probe::Taking<#marker, #ty>));
    let (where_clause, allow) = (&generics.where_clause, names::allow_lints());
    let body = match output {
        // The body's walk reports this. A stub that compiles keeps that to one error.
        ReturnType::Type(_, ty) if matches!(**ty, Type::ImplTrait(_)) => return TokenStream::new(),
        _ => quote!(#ak::never()),
    };
    quote! {
        #[doc(hidden)]
        #allow
        #[inline]
        #visibility fn #name #generics(#(#inputs,)* _: #ak::Slot<#marker>) #output #where_clause { #body }
    }
}

/// The head of the function that gives the tree and the sites.
pub(crate) fn definition_head(ak: &TokenStream, signature: &Signature) -> TokenStream {
    let (name, generics) = (names::definition(&signature.ident), &signature.generics);
    let (where_clause, allow) = (&generics.where_clause, names::allow_lints());
    quote! {
        #[doc(hidden)]
        #allow
        fn #name #generics() -> #ak::Callee #where_clause
    }
}

pub(crate) fn receiver_type(receiver: &syn::Receiver) -> TokenStream {
    match &receiver.kind {
        ReceiverKind::Reference(_, lifetime, mutability) => quote!(&#lifetime #mutability Self),
        ReceiverKind::Typed(_, ty) => ty.to_token_stream(),
        _ => quote!(Self),
    }
}
