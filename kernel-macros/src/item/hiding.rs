//! An inherent method wins over a trait's on the host. If it has no `#[device]`, it has no stub,
//! and a witness would find the trait's. These tests make that an error.
//!
//! Only an `impl` can name the type, and only the trait knows all its methods. So a marked trait
//! also declares a macro of its own name, which any `use` brings along, and which writes the test.
//! An `impl` for many types cannot see every such method, and also goes by the type's own list of
//! [`unmarked`](crate::unmarked) ones.

use crate::{editor, generics, names};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::atomic::{AtomicU32, Ordering};
use syn::{
    FnArg, GenericArgument, Generics, ItemImpl, ItemTrait, Path, PathArguments, Signature,
    TraitItem, Type, Visibility,
};

/// How the methods of an `impl` can be tested.
#[derive(PartialEq)]
enum Owner {
    /// A parameter, a reference, or a type that users cannot give inherent methods.
    Unnamed,
    Concrete,
    Generic,
}

fn owner(generics: &Generics, ty: &Type) -> Owner {
    let Type::Path(path) = names::bare_type(ty) else { return Owner::Unnamed };
    if editor::is_asking()
        || names::is_primitive_type(ty)
        || generics.type_params().any(|param| path.path.is_ident(&param.ident))
    {
        Owner::Unnamed
    } else if generics.params.is_empty() && !has_lifetime(&path.path) {
        Owner::Concrete
    } else {
        Owner::Generic
    }
}

/// A `bool` expression: whether `method`, one of `all`, is hidden on a type with no generics.
fn on_concrete(ty: &TokenStream, method: &TokenStream, all: &[Ident]) -> TokenStream {
    let (texts, stubs): (Vec<_>, Vec<_>) =
        all.iter().map(|real| (names::text(real), names::stub(real))).unzip();
    // In a module of its own no other trait is in scope, so a path is inherent or is `Absent`'s.
    // The trait of the nearest `impl` is in scope even there.
    quote!({
        struct __Outside;
        impl __Outside {
            fn hides(method: &::core::primitive::str) -> ::core::primitive::bool {
                #[no_implicit_prelude]
                mod __probe {
                    use ::core::any::type_name_of_val as name;
                    pub(super) trait Names { type This: ?::core::marker::Sized; }
                    trait Absent { #(fn #all() {} fn #stubs() {})* }
                    impl<T: ?::core::marker::Sized> Absent for T {}
                    type This = <() as Names>::This;
                    pub(super) fn hides(method: &str) -> bool {
                        match method {
                            #(#texts => name(&This::#all) != name(&<This as Absent>::#all)
                                && name(&This::#stubs) == name(&<This as Absent>::#stubs),)*
                            _ => false,
                        }
                    }
                }
                impl __probe::Names for () { type This = #ty; }
                __probe::hides(method)
            }
        }
        __Outside::hides(#method)
    })
}

/// A `bool` expression inside a generic `impl`, which such a module cannot share: whether a path
/// means another function than the trait's. `pin` gives it generic arguments.
fn on_generic(
    implemented: &TokenStream,
    real: &Ident,
    pin: impl Fn(TokenStream, bool) -> TokenStream,
) -> TokenStream {
    let [is_traits, stub_is_traits] =
        [(real.clone(), false), (names::stub(real), true)].map(|(name, is_stub)| {
            let [found, own] = [quote!(Self::#name), quote!(<Self as #implemented>::#name)]
                .map(|path| pin(path, is_stub));
            quote!((::core::any::type_name_of_val(&#found) == ::core::any::type_name_of_val(&#own)))
        });
    quote!(!#is_traits && #stub_is_traits)
}

/// The macro that has a trait's name.
pub(super) fn macro_of(declaration: &ItemTrait) -> TokenStream {
    if editor::is_asking() {
        return TokenStream::new();
    }
    let (mut all, mut defaults) = (Vec::new(), TokenStream::new());
    for item in &declaration.items {
        let TraitItem::Fn(method) = item else { continue };
        let real = method.sig.ident.clone();
        if method.default.is_some()
            && declaration.generics.params.is_empty()
            && needs_no_arguments(&method.sig)
            && super::conditions(&method.attrs).is_empty()
        {
            let (text, test) =
                (names::text(&real), on_generic(&quote!($implemented), &real, |path, _| path));
            defaults.extend(quote!(#text => #test,));
        }
        all.push(real);
    }
    let concrete = on_concrete(&quote!($ty), &quote!($method), &all);
    let (name, visibility, allow) = (&declaration.ident, &declaration.vis, names::allow_lints());
    let (unique, export) = (
        unique(name),
        matches!(visibility, Visibility::Public(_)).then(|| quote!(#[macro_export])),
    );
    quote! {
        #[doc(hidden)]
        #allow
        #export
        macro_rules! #unique {
            (concrete $method:ident $ty:ty) => { #concrete };
            (generic $method:ident $implemented:path) => { match $method { #defaults _ => false } };
        }
        #[doc(hidden)]
        #allow
        #visibility use #unique as #name;
    }
}

/// Exported macros share the crate's root, and a `macro_rules!` may declare a trait many times.
fn unique(name: &Ident) -> Ident {
    static COUNT: AtomicU32 = AtomicU32::new(0);
    let mut hasher = DefaultHasher::new();
    (name.span().unwrap().file(), COUNT.fetch_add(1, Ordering::Relaxed)).hash(&mut hasher);
    format_ident!("__{}_{:x}", name, hasher.finish(), span = Span::call_site())
}

/// Whether a path to the method is complete as it stands.
fn needs_no_arguments(method: &Signature) -> bool {
    let written = |predicate| quote!(#predicate).to_string();
    let mut predicates = method.generics.where_clause.iter().flat_map(|clause| &clause.predicates);
    let inputs = &method.inputs;
    generics::arguments(&method.generics).is_empty()
        && predicates.all(|predicate| written(predicate) == "Self : Sized")
        && !quote!(#inputs).to_string().contains("impl ")
}

/// A `bool` expression: whether `Self` lists `method` among its unmarked ones.
fn is_listed(ak: &TokenStream, method: &Ident) -> TokenStream {
    quote!({
        use #ak::probe::{Unlisted as _, ListedAsData as _};
        #ak::probe::listed(#ak::Slot::<Self>::NEW).__has(#method)
    })
}

/// The hidden method by which an `impl` of a marked trait says which methods are hidden.
pub(super) fn of_impl(ak: &TokenStream, block: &ItemImpl, implemented: &Path) -> TokenStream {
    let (ty, method, mut name) =
        (&block.self_ty, names::hidden("method", Span::call_site()), implemented.clone());
    name.segments.iter_mut().for_each(|segment| segment.arguments = PathArguments::None);
    let listed = is_listed(ak, &method);
    let test = match owner(&block.generics, ty) {
        Owner::Unnamed => listed,
        Owner::Concrete => quote!(#name!(concrete #method #ty)),
        Owner::Generic => quote!((#listed) || #name!(generic #method #implemented)),
    };
    let allow = names::allow_lints();
    quote!(#allow #[inline] fn __impl_needs_device_attribute(#method: &::core::primitive::str) -> ::core::primitive::bool { #test })
}

/// The statement that starts the definition of a method of a generic `impl`. `prepared` is its
/// signature with twin bounds.
pub(super) fn guard(
    ak: &TokenStream,
    block: &ItemImpl,
    implemented: &Path,
    method: &Signature,
    prepared: &Signature,
) -> Option<TokenStream> {
    let with_pointers = generics::with_function_pointers(prepared);
    let types = with_pointers.inputs.iter().map(|input| match input {
        FnArg::Typed(syn::PatType { ty, .. }) => quote!(#ty),
        FnArg::Receiver(receiver) => crate::companion::receiver_type(receiver),
    });
    let (types, output) = (types.collect::<Vec<_>>(), &prepared.output);
    let is_plain = needs_no_arguments(method)
        && implemented.segments.iter().all(|segment| segment.arguments.is_none());
    // A call that never runs supplies the arguments that cannot be written.
    let pin = |path, is_stub: bool| {
        let arguments =
            generics::arguments(if is_stub { &prepared.generics } else { &method.generics });
        let slot = is_stub.then(|| quote!(#ak::never()));
        if is_plain {
            return path;
        }
        quote!({
            let function = #path::<#(#arguments),*>;
            let _ = || #output { loop {}; function(#(#ak::never::<#types>(),)* #slot) };
            function
        })
    };
    let test = on_generic(&quote!(#implemented), &method.ident, pin);
    (owner(&block.generics, &block.self_ty) == Owner::Generic)
        .then(|| quote!(if #test { return #ak::Callee::Hidden; }))
}

/// The member `hides` of the twin of one of core's traits.
pub(super) fn of_twin(
    ak: &TokenStream,
    generics: &Generics,
    ty: &Type,
    key: &Ident,
) -> Option<TokenStream> {
    let key = names::text(key);
    let lower_case = key.to_lowercase();
    let methods = match key.as_str() {
        "Add" | "Sub" | "Mul" | "Div" | "Rem" | "Neg" | "BitAnd" | "BitOr" | "BitXor" | "Shl"
        | "Shr" | "Not" | "Default" | "From" => lower_case.as_str(),
        "TryFrom" => "try_from",
        "PartialEq" => "eq ne",
        "PartialOrd" => "partial_cmp lt le gt ge",
        "Ord" => "cmp min max clamp",
        _ => return None,
    };
    let all: Vec<_> = methods.split(' ').map(|name| format_ident!("{name}")).collect();
    let method = names::hidden("method", Span::call_site());
    let test = match owner(generics, ty) {
        Owner::Concrete => on_concrete(&quote!(#ty), &quote!(#method), &all),
        Owner::Generic | Owner::Unnamed => is_listed(ak, &method),
    };
    Some(quote!(#[inline] fn hides(#method: &str) -> bool { #test }))
}

fn has_lifetime(path: &Path) -> bool {
    path.segments.iter().any(|segment| {
        matches!(&segment.arguments, PathArguments::AngleBracketed(list)
            if list.args.iter().any(|argument| matches!(argument, GenericArgument::Lifetime(_) | GenericArgument::Type(Type::Reference(_)))))
    })
}
