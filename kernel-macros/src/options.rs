//! What stands in the parentheses of an attribute.

use proc_macro_crate::{FoundCrate, crate_name};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::parse::Parser;
use syn::{Ident, Path, parse_quote};

pub(crate) struct Options {
    /// The path of the `anykern` crate.
    root: Path,
    pub(crate) fast_math: bool,
    /// The parameters for whose values the kernel is compiled.
    pub(crate) specialise: Vec<Ident>,
}

impl Default for Options {
    fn default() -> Self {
        // The dependency may be renamed. Our own crates have none, and call themselves `anykern`.
        let name = match crate_name("anykern") {
            Ok(FoundCrate::Name(name)) => format_ident!("{name}"),
            _ => format_ident!("anykern"),
        };
        Options { root: parse_quote!(::#name), fast_math: false, specialise: Vec::new() }
    }
}

impl Options {
    pub(crate) fn parse(tokens: TokenStream, is_kernel: bool) -> syn::Result<Self> {
        let mut options = Options::default();
        let parser = syn::meta::parser(|meta| {
            if meta.path.is_ident("crate") {
                options.root = meta.value()?.parse()?;
            } else if meta.path.is_ident("fast_math") && is_kernel {
                options.fast_math = true;
            } else if meta.path.is_ident("specialise") && is_kernel {
                meta.parse_nested_meta(|name| {
                    options.specialise.push(name.path.require_ident()?.clone());
                    Ok(())
                })?;
            } else if is_kernel {
                return Err(meta.error("expected `fast_math`, `specialise(..)` or `crate = path`"));
            } else {
                return Err(meta.error("expected `crate = path`"));
            }
            Ok(())
        });
        parser.parse2(tokens)?;
        Ok(options)
    }

    /// The one module that expansions name.
    pub(crate) fn private(&self) -> TokenStream {
        let root = &self.root;
        quote!(#root::__private)
    }
}
