//! `#[builtin]`: the methods that kernels have on core's types.
//!
//! On a trait, each method becomes a stub. A body becomes a tree without sites, which rustc never
//! sees; a method without one is built into the lowering. On an `impl`, only the trees are made.
//! Either way the trees go into a static table with the item's name in capitals. A last parameter
//! of type `Given<M>` is not passed by callers: it receives the value that the marker `M` supplies.
//! With `#[builtin(free)]`, the trait's members are free functions, each with a struct of its name.

use crate::options::Options;
use crate::{body, companion, names};
use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::{
    Block, Error, FnArg, ImplItem, Item, PathArguments, Signature, TraitItem, Type, Visibility,
};

pub(crate) fn expand(item: Item, is_free: bool) -> TokenStream {
    let ak = &Options::default().private();
    let (mut rows, mut stubs) = (Vec::new(), TokenStream::new());
    let name = match item {
        Item::Trait(mut declaration) => {
            for item in &mut declaration.items {
                let TraitItem::Fn(method) = item else { continue };
                rows.push(row(&method.sig, method.default.as_ref()));
                let (signature, marker) = split_given(&method.sig);
                if is_free {
                    let (name, call) = (&signature.ident, format_ident!("__call"));
                    let stub = companion::stub(ak, &signature, &declaration.vis, &call, &marker);
                    stubs.extend(quote!(#[allow(non_camel_case_types)] pub struct #name {} impl #name { #stub }));
                }
                let name = names::stub(&signature.ident);
                let stub = companion::stub(ak, &signature, &Visibility::Inherited, &name, &marker);
                *item = TraitItem::Verbatim(stub);
            }
            if !is_free {
                declaration.to_tokens(&mut stubs);
            }
            declaration.ident.to_string()
        }
        Item::Impl(block) => {
            for item in &block.items {
                let ImplItem::Fn(method) = item else { continue };
                rows.push(row(&method.sig, Some(&method.block)));
            }
            block.self_ty.to_token_stream().to_string()
        }
        other => {
            return Error::new_spanned(other, "expected a trait or an impl").into_compile_error();
        }
    };
    let words = name.chars().enumerate().flat_map(|(i, letter)| {
        (i > 0 && letter.is_uppercase()).then_some('_').into_iter().chain(letter.to_uppercase())
    });
    let table = format_ident!("{}", words.collect::<String>());
    quote! {
        #stubs
        pub(crate) static #table: &[crate::front::BuiltinMethod] = &[#(#rows),*];
    }
}

fn row(signature: &Signature, block: Option<&Block>) -> TokenStream {
    let name = names::text(&signature.ident);
    let receiver = match signature.receiver().map(|receiver| &receiver.kind) {
        Some(syn::ReceiverKind::Reference(_, _, None)) => quote!(Shared),
        Some(syn::ReceiverKind::Reference(_, _, Some(_))) => quote!(Mutable),
        Some(_) => quote!(Value),
        None => quote!(None),
    };
    let tree = block.map_or(quote!(b""), |block| body::tree_without_sites(signature, block));
    quote!(crate::front::BuiltinMethod { name: #name, receiver: crate::front::Receiver::#receiver, tree: #tree })
}

/// The signature without its `Given<M>` parameter, and `M`.
fn split_given(signature: &Signature) -> (Signature, TokenStream) {
    let mut signature = signature.clone();
    if let Some(FnArg::Typed(last)) = signature.inputs.last()
        && let Type::Path(ty) = &*last.ty
        && let Some(segment) = ty.path.segments.last()
        && segment.ident == "Given"
        && let PathArguments::AngleBracketed(marker) = &segment.arguments
    {
        let marker = marker.args.to_token_stream();
        signature.inputs.pop();
        return (signature, marker);
    }
    (signature, quote!(()))
}
