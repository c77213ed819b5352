//! The names that expansions make up, and what the case of a user's name suggests.

use proc_macro2::{Group, Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;
use syn::{Expr, Member, Path, Type};

const PRIMITIVES: [&str; 13] =
    ["bool", "u8", "u16", "u32", "u64", "usize", "i8", "i16", "i32", "i64", "isize", "f32", "f64"];

/// The stub of a method. rustc shows this name when there is none, so it says what to do.
pub(crate) fn stub(method: &Ident) -> Ident {
    format_ident!("{}__needs_device_attribute", method, span = method.span())
}

/// The struct that goes with a helper. It has the helper's name, unless it would hide a primitive
/// type, as that of `f32` among `f31` and `f33` would.
pub(crate) fn struct_of(function: &Ident) -> Ident {
    match is_primitive(function) {
        true => format_ident!("{}__function", function, span = function.span()),
        false => function.clone(),
    }
}

/// The function that gives a method's tree and sites.
pub(crate) fn definition(method: &Ident) -> Ident {
    format_ident!("__define_{}", method, span = Span::call_site())
}

/// A variable of the expansion, which no name of the user's can capture.
pub(crate) fn hidden(name: &str, at: Span) -> Ident {
    Ident::new(name, Span::mixed_site().located_at(at))
}

/// The span of generated code, whose errors should point at the user's.
pub(crate) fn generated(at: Span) -> Span {
    Span::call_site().located_at(at)
}

pub(crate) fn text(name: &Ident) -> String {
    name.unraw().to_string()
}

/// Stable Rust shows a span's hygiene only in its `Debug` text, as `#12 bytes(..)`.
pub(crate) fn hygiene(name: &Ident) -> Option<u32> {
    format!("{:?}", name.span()).strip_prefix('#')?.split(' ').next()?.parse().ok()
}

pub(crate) fn member(member: &Member) -> String {
    match member {
        Member::Named(name) => text(name),
        Member::Unnamed(index) => index.index.to_string(),
    }
}

pub(crate) fn last(path: &Path) -> &Ident {
    &path.segments.last().expect("a path has a segment").ident
}

/// Whether a path starts at `std` or `core`.
pub(crate) fn is_from_std(path: &Path) -> bool {
    path.segments.first().is_some_and(|first| first.ident == "std" || first.ident == "core")
}

/// Whether a word stands anywhere in some code.
pub(crate) fn mentions(code: &dyn ToTokens, word: &str) -> bool {
    let text = code.to_token_stream().to_string();
    text.split(|c: char| !c.is_alphanumeric() && c != '_').any(|found| found == word)
}

/// Types, variants and constants start with a capital. Functions, modules and locals do not.
pub(crate) fn is_capitalised(name: &Ident) -> bool {
    text(name).trim_start_matches('_').starts_with(char::is_uppercase)
}

/// Whether a name looks like a variant or a struct, and not like a constant.
pub(crate) fn is_camel_case(name: &Ident) -> bool {
    is_capitalised(name) && text(name).contains(char::is_lowercase)
}

pub(crate) fn is_primitive(name: &Ident) -> bool {
    PRIMITIVES.iter().any(|primitive| name == primitive)
}

/// A type without the parentheses, or the invisible group of a `macro_rules!` argument, around it.
pub(crate) fn bare_type(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => bare_type(&group.elem),
        Type::Paren(paren) => bare_type(&paren.elem),
        ty => ty,
    }
}

/// An expression without the invisible group of a `macro_rules!` argument around it.
pub(crate) fn ungrouped(expr: &Expr) -> &Expr {
    if let Expr::Group(group) = expr { ungrouped(&group.expr) } else { expr }
}

pub(crate) fn is_primitive_type(ty: &Type) -> bool {
    matches!(bare_type(ty), Type::Path(ty) if ty.qself.is_none() && ty.path.get_ident().is_some_and(is_primitive))
}

/// Replaces every `Self`.
pub(crate) fn replace_self(tokens: TokenStream, with: &TokenStream) -> TokenStream {
    let replace = |token| match token {
        TokenTree::Ident(name) if name == "Self" => with.clone(),
        TokenTree::Group(old) => {
            let mut new = Group::new(old.delimiter(), replace_self(old.stream(), with));
            new.set_span(old.span());
            new.into_token_stream()
        }
        token => token.into(),
    };
    tokens.into_iter().flat_map(replace).collect()
}

/// Silences the lints that generated code would set off in a strict crate.
pub(crate) fn allow_lints() -> TokenStream {
    quote! {
        #[allow(
            warnings, unused, nonstandard_style, overflowing_literals, unused_qualifications,
            unused_results, trivial_casts, trivial_numeric_casts, unreachable_pub, private_bounds,
            private_interfaces, single_use_lifetimes, unused_lifetimes, let_underscore_drop,
            missing_debug_implementations, missing_copy_implementations,
            clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction
        )]
    }
}
