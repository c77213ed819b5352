//! An inherent method wins over a trait's on the host. If it has no `#[device]`, it has no stub,
//! and a witness would find the trait's. These tests make that an error.

use crate::names;
use proc_macro2::TokenStream;
use quote::quote;
use syn::{GenericArgument, ItemImpl, Path, PathArguments, Signature, Type};

/// Methods of traits that are commonly in scope, with which a path would be ambiguous.
const COMMON: &str =
    "add sub mul div rem neg not index eq ne lt le gt ge cmp min max clamp clone default from into";

/// A `bool` expression: whether an unmarked inherent method hides this one of `block`.
pub(super) fn test(
    ak: &TokenStream,
    block: &ItemImpl,
    implemented: &Path,
    method: &Signature,
) -> Option<TokenStream> {
    let Type::Path(ty) = names::bare_type(&block.self_ty) else { return None };
    let (real, stub) = (&method.ident, names::stub(&method.ident));
    if names::is_primitive_type(&block.self_ty) || has_lifetime(&ty.path) {
        None
    } else if block.generics.params.is_empty() {
        // In a module of its own no other trait is in scope, so a path is inherent or is `Absent`'s.
        let probe = quote!({
            #[no_implicit_prelude]
            mod __probe {
                use ::core::any::type_name_of_val as name;
                pub(super) trait Names { type This: ?::core::marker::Sized; }
                trait Absent { fn #real() {} fn #stub() {} }
                impl<T: ?::core::marker::Sized> Absent for T {}
                type This = <() as Names>::This;
                pub(super) fn is_hidden() -> bool {
                    name(&This::#real) != name(&<This as Absent>::#real) && name(&This::#stub) == name(&<This as Absent>::#stub)
                }
            }
            impl __probe::Names for () { type This = #ty; }
            __probe::is_hidden()
        });
        // The trait of the nearest `impl` is in scope even there.
        Some(quote!({
            struct __Outside;
            impl __Outside { fn is_hidden() -> bool #probe }
            __Outside::is_hidden()
        }))
    } else {
        // Such a module cannot have the impl's generics. Here a path must have only one meaning.
        let is_plain = method.generics.params.is_empty()
            && implemented.segments.iter().all(|segment| segment.arguments.is_none())
            && !COMMON.split(' ').any(|common| real == common);
        is_plain.then(|| quote! {
            !#ak::same_function(Self::#real, <Self as #implemented>::#real) && #ak::same_function(Self::#stub, <Self as #implemented>::#stub)
        })
    }
}

fn has_lifetime(path: &Path) -> bool {
    path.segments.iter().any(|segment| {
        matches!(&segment.arguments, PathArguments::AngleBracketed(list)
            if list.args.iter().any(|argument| matches!(argument, GenericArgument::Lifetime(_) | GenericArgument::Type(Type::Reference(_)))))
    })
}
