//! The lowering finds variants by name, and a `use` can change one. So wherever a path has no enum
//! before it, a site gives the declared name.

use super::Walker;
use crate::names;
use anykern_syntax::SiteId;
use proc_macro2::TokenStream;
use quote::quote;
use syn::punctuated::Punctuated;
use syn::{Expr, Ident, Pat, Path, Token};

/// Whether a `use` may have made up the last segment of the path of a struct or a variant.
pub(super) fn may_be_renamed(path: &Path) -> bool {
    let owner = path.segments.iter().nth_back(1);
    !owner.is_some_and(|owner| names::is_capitalised(&owner.ident))
        && !["Some", "None", "Ok", "Err", "Self"].iter().any(|known| names::last(path) == known)
}

/// Each path in a pattern that may be renamed, with a pattern that binds just its value to `name`.
fn isolated<'p>(pattern: &'p Pat, name: &Ident) -> Vec<(&'p Path, TokenStream)> {
    let inside = |inner: &'p Pat, around: &dyn Fn(TokenStream) -> TokenStream| {
        isolated(inner, name)
            .into_iter()
            .map(|(path, found)| (path, around(found)))
            .collect::<Vec<_>>()
    };
    let among = |all: &'p Punctuated<Pat, Token![,]>,
                 around: &dyn Fn(TokenStream) -> TokenStream| {
        let blanks: Vec<_> = all
            .iter()
            .map(|other| if super::pattern::is_rest(other) { quote!(..) } else { quote!(_) })
            .collect();
        let one = |(i, inner)| {
            let (before, after) = (&blanks[..i], &blanks[i + 1..]);
            inside(inner, &|found| around(quote!(#(#before,)* #found, #(#after),*)))
        };
        all.iter().enumerate().flat_map(one).collect::<Vec<_>>()
    };
    let (own, mut found) = match pattern {
        Pat::Paren(syn::PatParen { pat, .. })
        | Pat::Guard(syn::PatGuard { pat, .. })
        | Pat::Type(syn::PatType { pat, .. })
        | Pat::Ident(syn::PatIdent { subpat: Some((_, pat)), .. }) => (None, isolated(pat, name)),
        Pat::Or(or) => (None, or.cases.iter().flat_map(|case| isolated(case, name)).collect()),
        Pat::Reference(syn::PatReference { pat, mutability, .. }) => {
            (None, inside(pat, &|found| quote!(&#mutability (#found))))
        }
        Pat::Tuple(tuple) => (None, among(&tuple.elems, &|all| quote!((#all)))),
        Pat::Slice(slice) => (None, among(&slice.elems, &|all| quote!([#all]))),
        Pat::TupleStruct(syn::PatTupleStruct { path, elems, .. }) => {
            (Some(path), among(elems, &|all| quote!(#path(#all))))
        }
        Pat::Struct(syn::PatStruct { path, fields, .. }) => {
            let field = |syn::FieldPat { member, pat, .. }: &'p syn::FieldPat| {
                inside(pat, &|found| quote!(#path { #member: #found, .. }))
            };
            (Some(path), fields.iter().flat_map(field).collect())
        }
        Pat::Path(syn::ExprPath { qself: None, path, .. })
            if names::is_camel_case(names::last(path)) =>
        {
            (Some(path), Vec::new())
        }
        _ => (None, Vec::new()),
    };
    found.extend(
        own.filter(|path| may_be_renamed(path)).map(|path| (path, quote!(#name @ #path { .. }))),
    );
    found
}

impl Walker<'_> {
    fn variant_key(&self, path: &Path) -> String {
        self.among_items(quote!(#path)).to_string()
    }

    /// The site of the declared name, if there is one yet.
    pub(super) fn known_variant(&self, path: &Path) -> Option<SiteId> {
        let key = self.variant_key(path);
        self.variants.iter().find(|(known, _)| *known == key).map(|&(_, site)| site)
    }

    /// The site of the declared name of a variant of the type in `slot`.
    pub(super) fn variant_site(&mut self, path: &Path, slot: &Ident) -> Option<SiteId> {
        self.known_variant(path).or_else(|| {
            let (at, value) =
                (names::last(path).span(), names::hidden("__value", names::last(path).span()));
            let matches = quote!(|#value| match #value { #path { .. } => true, _ => false });
            let site = self.site(at, quote!(probe::variants(#slot).__name_site(#matches)))?;
            self.variants.push((self.variant_key(path), site));
            Some(site)
        })
    }

    /// Makes the sites for a pattern that is matched with `scrutinee`, which has been walked.
    pub(super) fn name_variants(&mut self, pattern: &Pat, scrutinee: &mut Expr) {
        let value = names::hidden("__value", proc_macro2::Span::call_site());
        for (path, isolated) in isolated(pattern, &value) {
            if self.ak.is_none() || self.known_variant(path).is_some() {
                continue;
            }
            let at = names::last(path).span();
            let (ak, whole, own) = (self.private(at), self.slot(at), self.slot(at));
            *scrutinee = Expr::Verbatim(quote!((*#ak::at(#whole, &(#scrutinee)))));
            let link = quote!(if let #isolated = *#ak::at(#whole, #ak::never()) { #ak::either(#own, #value.__slot()); });
            self.probes.extend(self.among_items(link));
            self.variant_site(path, &own);
        }
    }
}
