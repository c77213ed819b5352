//! The expansion of each kind of item.

pub(crate) mod builtin;
pub(crate) mod data;
pub(crate) mod device_type;
pub(crate) mod function;
mod hiding;
pub(crate) mod host;
pub(crate) mod impl_block;
pub(crate) mod kernel;
mod recursion;
pub(crate) mod trait_declaration;

use syn::Attribute;

/// The `#[cfg]` attributes of a member, which its companion must share.
fn conditions(attributes: &[Attribute]) -> Vec<&Attribute> {
    attributes.iter().filter(|attribute| attribute.path().is_ident("cfg")).collect()
}

/// Whether its signature shows that it stands in an `impl` block.
pub(crate) fn is_method(function: &syn::ItemFn) -> bool {
    function.sig.receiver().is_some() || crate::names::mentions(&function.sig, "Self")
}
