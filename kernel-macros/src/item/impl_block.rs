//! `#[device]` on an `impl` block: inherent, of one of core's traits, or of a `#[device]` trait.

use super::function::{Member, inherent_companion};
use super::{conditions, hiding};
use crate::options::Options;
use crate::{body, companion, generics, names};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{Error, ImplItem, ImplItemFn, ItemImpl, Path, Type, parse_quote};

/// Core's traits that run code where no call is written, or that kernels cannot call through.
const REFUSED_TRAITS: &str = "Deref DerefMut Drop Iterator IntoIterator Clone AsRef AsMut \
    FromIterator DoubleEndedIterator ExactSizeIterator";

pub(crate) fn expand(options: &Options, block: ItemImpl) -> syn::Result<TokenStream> {
    let ak = &options.private();
    let Some((path, _)) = block.trait_.clone() else { return Ok(inherent(ak, &block)) };
    let name = names::last(&path);
    let cure = match generics::twin(ak, &path, &block.self_ty) {
        Some(twin) => return Ok(of_core_trait(ak, &block, &path, &twin)),
        None if name == "Eq" || name == "Copy" => return Ok(block.into_token_stream()),
        None if name == "Into" => "implement `From`",
        None if name == "TryInto" => "implement `TryFrom`",
        None if names::is_from_std(&path) || generics::listed(REFUSED_TRAITS, name) => {
            "write a named method"
        }
        None => return Ok(of_device_trait(ak, block, &path)),
    };
    Err(Error::new_spanned(name, format!("kernels cannot use your own impl of `{name}`; {cure}")))
}

fn methods(block: &ItemImpl) -> impl Iterator<Item = &ImplItemFn> {
    block.items.iter().filter_map(|item| match item {
        ImplItem::Fn(method) => Some(method),
        _ => None,
    })
}

pub(super) fn full_name(block: &ItemImpl, method: &ImplItemFn) -> String {
    let owner = match names::bare_type(&block.self_ty) {
        Type::Path(ty) => names::text(names::last(&ty.path)),
        ty => ty.to_token_stream().to_string(),
    };
    format!("{owner}::{}", names::text(&method.sig.ident))
}

fn inherent(ak: &TokenStream, block: &ItemImpl) -> TokenStream {
    let (outer, this) = (generics::twinned(ak, &block.generics), block.self_ty.to_token_stream());
    let companions = methods(block).map(|method| {
        let member = Member {
            name: full_name(block, method),
            stub: names::stub(&method.sig.ident),
            visibility: &method.vis,
            signature: &method.sig,
            block: &method.block,
        };
        let conditions = conditions(&method.attrs);
        let companion = inherent_companion(ak, &outer, &this, &member, |_| TokenStream::new());
        quote!(#(#conditions)* #companion)
    });
    quote!(#block #(#companions)*)
}

/// The impl stays as it is, and gains an impl of the trait's twin.
fn of_core_trait(
    ak: &TokenStream,
    block: &ItemImpl,
    path: &Path,
    twin: &TokenStream,
) -> TokenStream {
    let arms = methods(block).map(|method| {
        let mut method = method.clone();
        QualifyOutput { ak, implemented: path }.visit_impl_item_fn_mut(&mut method);
        let (name, conditions) = (names::text(&method.sig.ident), conditions(&method.attrs));
        let definition =
            body::definition(ak, &full_name(block, &method), &method.sig, &method.block, None);
        quote!(#(#conditions)* #name => #definition)
    });
    // An index site names `Index` alone, since the macro cannot tell which uses write.
    let index_mut = (names::last(path) == "Index").then(|| {
        let arguments = path.segments.last().map(|last| &last.arguments);
        quote!("index_mut" => {
            use #ak::{WithIndexMut as _, WithoutIndexMut as _};
            (&#ak::IndexProbe::<Self, #ak::Same #arguments>::NEW).index_mut_callee()
        })
    });
    let (outer, this) = (generics::twinned(ak, &block.generics), &block.self_ty);
    let (impl_generics, _, where_clause) = outer.split_for_impl();
    let hides = hiding::of_twin(ak, &block.generics, this, names::last(path));
    let (allow, method) =
        (names::allow_lints(), names::hidden("method", proc_macro2::Span::call_site()));
    quote! {
        #block
        #allow
        impl #impl_generics #twin for #this #where_clause {
            #[inline]
            fn callee(#method: &str) -> #ak::Callee {
                match #method { #(#arms)* #index_mut _ => #ak::Callee::Missing }
            }
            #hides
        }
    }
}

/// The twin is an impl of another trait, where `Self::Output` would mean nothing.
struct QualifyOutput<'a> {
    ak: &'a TokenStream,
    implemented: &'a Path,
}

impl VisitMut for QualifyOutput<'_> {
    fn visit_path_mut(&mut self, path: &mut Path) {
        visit_mut::visit_path_mut(self, path);
        let mut segments = path.segments.iter();
        if segments.next().is_some_and(|first| first.ident == "Self")
            && let Some(name) =
                segments.next().filter(|second| second.ident == "Output" || second.ident == "Error")
        {
            let QualifyOutput { ak, implemented } = self;
            let output = if names::last(implemented) == "IndexMut" {
                let index = implemented.segments.last().map(|last| &last.arguments);
                quote!(<Self as ::core::ops::Index #index>::Output)
            } else {
                quote!(<Self as #implemented>::#name)
            };
            *path = parse_quote!(#ak::Same::<#output> #(::#segments)*);
        }
    }
}

/// The impl gains a definition beside each method.
fn of_device_trait(ak: &TokenStream, mut block: ItemImpl, path: &Path) -> TokenStream {
    let primitive = names::is_primitive_type(&block.self_ty).then_some(&*block.self_ty);
    let definitions: Vec<_> = methods(&block)
        .map(|method| {
            let (name, signature) =
                (full_name(&block, method), generics::prepared(ak, &method.sig));
            let head = companion::definition_head(ak, &signature);
            let definition = body::definition(ak, &name, &signature, &method.block, primitive);
            let guard = hiding::guard(ak, &block, path, &method.sig, &signature);
            let conditions = conditions(&method.attrs);
            ImplItem::Verbatim(quote!(#(#conditions)* #[inline] #head { #guard #definition }))
        })
        .collect();
    block.items.extend(definitions);
    block.items.push(ImplItem::Verbatim(hiding::of_impl(ak, &block, path)));
    block.generics = generics::twinned(ak, &block.generics);
    block.into_token_stream()
}
