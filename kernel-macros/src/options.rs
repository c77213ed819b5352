//! What stands in the parentheses of an attribute.

use proc_macro2::TokenStream;
use quote::quote;
use syn::parse::Parser;
use syn::{Path, parse_quote};

pub(crate) struct Options {
    /// The path of the `anykern` crate.
    root: Path,
    pub(crate) fast_math: bool,
}

impl Default for Options {
    fn default() -> Self {
        Options { root: parse_quote!(::anykern), fast_math: false }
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
            } else if is_kernel {
                return Err(meta.error("expected `fast_math` or `crate = path`"));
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
