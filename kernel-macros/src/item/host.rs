//! `#[host]` on a free function or an inherent `impl`. The body is never looked at: the companion
//! hands over a pointer to the function in place of a tree.

use super::conditions;
use crate::companion::{self, Companion};
use crate::options::Options;
use crate::{editor, generics, names};
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::visit_mut::{self, VisitMut};
use syn::{
    Error, FnArg, Generics, Ident, ImplItem, ItemFn, ItemImpl, ReceiverKind, ReturnType, Safety,
    Signature, Type, Visibility, parse_quote,
};

/// The most fields of a tuple. More arguments than that go in a tuple of tuples.
const TUPLE_LEN: usize = 12;

const NO_REFERENCES: &str = "a `#[host]` function takes and returns values, never references or \
    pointers; pass a copy, or let the function find its data in a `static`";

pub(crate) fn function(options: &Options, function: &ItemFn) -> syn::Result<TokenStream> {
    let ItemFn { vis, sig, .. } = function;
    if let Some(receiver) = sig.receiver() {
        return Err(Error::new_spanned(receiver, "put `#[host]` on an `impl` block of its own"));
    }
    let (name, this, allow) = (&sig.ident, names::struct_of(&sig.ident), names::allow_lints());
    let member = Member {
        name: names::text(name),
        path: quote!(#name),
        stub: format_ident!("__call"),
        visibility: vis,
        signature: sig,
    };
    let companion = member.companion(&options.private(), &Generics::default(), &quote!(#this));
    Ok(quote! {
        #function
        #[doc(hidden)]
        #allow
        #vis struct #this {}
        #companion
    })
}

pub(crate) fn impl_block(options: &Options, block: &ItemImpl) -> syn::Result<TokenStream> {
    if let Some((path, _)) = &block.trait_ {
        let message = "a trait's `impl` cannot be `#[host]`; make it `#[device]`, and let its \
            methods call `#[host]` functions";
        return Err(Error::new_spanned(path, message));
    }
    let (ak, this) = (&options.private(), block.self_ty.to_token_stream());
    let companions = block.items.iter().filter_map(|item| {
        let ImplItem::Fn(method) = item else { return None };
        let (name, conditions) = (&method.sig.ident, conditions(&method.attrs));
        let member = Member {
            name: super::impl_block::full_name(block, method),
            path: quote!(Self::#name),
            stub: names::stub(name),
            visibility: &method.vis,
            signature: &method.sig,
        };
        let companion = member.companion(ak, &block.generics, &this);
        Some(quote!(#(#conditions)* #companion))
    });
    Ok(quote!(#block #(#companions)*))
}

struct Member<'a> {
    /// What messages call it.
    name: String,
    path: TokenStream,
    stub: Ident,
    visibility: &'a Visibility,
    signature: &'a Signature,
}

impl Member<'_> {
    /// It has a stub even if the signature is refused, which spares the user errors at the calls.
    fn companion(&self, ak: &TokenStream, outer: &Generics, this: &TokenStream) -> TokenStream {
        let errors = refusals(self.signature);
        let mut signature = self.signature.clone();
        let types = signature.inputs.iter().map(|input| match input {
            FnArg::Typed(typed) => typed.ty.to_token_stream(),
            FnArg::Receiver(receiver) => companion::receiver_type(receiver),
        });
        let types: Vec<_> = types.collect();
        let result = match &signature.output {
            ReturnType::Type(_, ty) => ty.to_token_stream(),
            ReturnType::Default => quote!(()),
        };
        if errors.is_empty() && !(outer.params.is_empty() && signature.generics.params.is_empty()) {
            let bound = |ty| -> syn::WherePredicate { parse_quote!(#ty: #ak::DeviceType) };
            let bounds = types.iter().chain([&result]).map(bound);
            signature.generics.make_where_clause().predicates.extend(bounds);
        }
        let definition = if errors.is_empty() && !editor::is_asking() {
            let at = signature.paren_token.span.join();
            let variables = (0..types.len()).map(|nth| names::hidden(&format!("__{nth}"), at));
            let variables: Vec<_> = variables.collect();
            let (Member { name, path, .. }, arguments) =
                (self, generics::arguments(&signature.generics));
            let (tuple, pattern) = (tuple(&types, at), tuple(&variables, at));
            quote! {
                #ak::host_function::<#tuple, #result>(
                    #name,
                    |#pattern| #path::<#(#arguments),*>(#(#variables),*),
                )
            }
        } else {
            let errors = errors.into_iter().map(Error::into_compile_error);
            quote!(#(#errors;)* #ak::never())
        };

        let (signature, marker) = (&signature, &format_ident!("__Marker"));
        let companion = Companion { ak, signature, marker, trait_generics: &Generics::default() };
        let marker = companion.marker(outer, this, &quote!(<#this>), None);
        let stub = companion.stub(self.visibility, &self.stub);
        let (head, allow) = (companion::definition_head(ak, signature), names::allow_lints());
        let (impl_generics, _, where_clause) = outer.split_for_impl();
        quote! {
            #allow
            const _: () = {
                #(#marker)*
                impl #impl_generics #this #where_clause {
                    #stub
                    // With one copy of this, the function has one address and so one number.
                    #[inline(never)]
                    #head { #definition }
                }
            };
        }
    }
}

fn tuple(fields: &[impl ToTokens], at: Span) -> TokenStream {
    let (span, chunks) = (names::generated(at), fields.chunks(TUPLE_LEN));
    match fields.len() {
        0..=TUPLE_LEN => quote_spanned!(span=> (#(#fields,)*)),
        _ => {
            let chunks = chunks.map(|chunk| quote_spanned!(span=> (#(#chunk,)*)));
            quote_spanned!(span=> (#(#chunks,)*))
        }
    }
}

fn refusals(signature: &Signature) -> Vec<Error> {
    struct Finder(Vec<Error>);

    impl VisitMut for Finder {
        fn visit_type_mut(&mut self, ty: &mut Type) {
            let why = match ty {
                Type::Reference(_) | Type::Ptr(_) => NO_REFERENCES,
                Type::ImplTrait(_) => {
                    "a `#[host]` function cannot have `impl Trait`; name the type"
                }
                Type::Never(_) => "a `#[host]` function cannot return `!`; return `()`",
                _ => return visit_mut::visit_type_mut(self, ty),
            };
            self.0.push(Error::new_spanned(ty, why));
        }
    }

    let mut finder = Finder(Vec::new());
    if let Safety::Unsafe(token) = &signature.safety {
        let why = "a `#[host]` function must be safe to call; put an `unsafe` block inside it";
        finder.0.push(Error::new_spanned(token, why));
    }
    if let Some(token) = &signature.asyncness {
        finder.0.push(Error::new_spanned(token, "a `#[host]` function cannot be `async`"));
    }
    for input in &signature.inputs {
        match input {
            FnArg::Typed(typed) => finder.visit_type_mut(&mut (*typed.ty).clone()),
            FnArg::Receiver(receiver) => match &receiver.kind {
                ReceiverKind::Reference(..) => {
                    finder.0.push(Error::new_spanned(receiver, NO_REFERENCES));
                }
                ReceiverKind::Typed(_, ty) => finder.visit_type_mut(&mut parse_quote!(#ty)),
                _ => {}
            },
        }
    }
    finder.visit_return_type_mut(&mut signature.output.clone());
    finder.0
}
