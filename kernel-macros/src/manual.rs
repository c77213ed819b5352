//! The pages in `docs`, as modules for rustdoc, whose links lead to each other.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use std::path::PathBuf;
use std::{env, fs, io};

pub(crate) fn pages() -> io::Result<TokenStream> {
    let folder = PathBuf::from(env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default()).join("docs");
    let mut pages = Vec::new();
    for entry in fs::read_dir(&folder)? {
        let file = entry?.file_name().to_string_lossy().into_owned();
        if let Some(stem) = file.strip_suffix(".md") {
            pages.push((format_ident!("{}", stem.replace('-', "_")), file));
        }
    }
    let page = |(name, file): &(_, String)| {
        let text =
            pages.iter().fold(fs::read_to_string(folder.join(file))?, |text, (name, file)| {
                text.replace(&format!("]({file}"), &format!("](../{name}/index.html"))
            });
        Ok(quote!(#[doc = #text] pub mod #name {}))
    };
    pages.iter().map(page).collect()
}
