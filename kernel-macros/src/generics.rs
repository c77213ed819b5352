//! Twin bounds: what a companion must know of a generic parameter beyond the user's bounds.

use crate::names;
use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::punctuated::Punctuated;
use syn::visit_mut::{self, VisitMut};
use syn::{
    GenericArgument, GenericParam, Generics, Ident, Path, PathArguments, Signature, Token, Type,
    TypeParamBound, WherePredicate, parse_quote,
};

/// Core's traits whose impls kernels reach through `Op`, and which have a type on the right.
const BINARY_TRAITS: &str = "Add Sub Mul Div Rem BitAnd BitOr BitXor Shl Shr AddAssign SubAssign \
    MulAssign DivAssign RemAssign BitAndAssign BitOrAssign BitXorAssign ShlAssign ShrAssign \
    Index IndexMut PartialEq PartialOrd From TryFrom";
/// Those that have none.
const UNARY_TRAITS: &str = "Neg Not Default Ord";
/// A parameter with one of these bounds is no data, and has no constants.
const CODE_TRAITS: &str =
    "Fn FnMut FnOnce Iterator IntoIterator DoubleEndedIterator ExactSizeIterator";

type Bounds = Punctuated<TypeParamBound, Token![+]>;

pub(crate) fn listed(list: &str, name: &Ident) -> bool {
    list.split_whitespace().any(|listed| name == listed)
}

/// Whether this names one of core's traits whose methods have stubs for every type.
pub(crate) fn is_core_trait(name: &Ident) -> bool {
    listed(BINARY_TRAITS, name)
        || listed(UNARY_TRAITS, name)
        || listed("Into TryInto Clone Float", name)
}

fn type_argument(path: &Path) -> Option<TokenStream> {
    let PathArguments::AngleBracketed(list) = &path.segments.last()?.arguments else { return None };
    list.args.iter().find_map(|argument| match argument {
        GenericArgument::Type(ty) => Some(ty.to_token_stream()),
        _ => None,
    })
}

/// The twin of one of core's traits: `Op<op::Add, R>` for `Add<R>`.
pub(crate) fn twin(ak: &TokenStream, path: &Path, this: &dyn ToTokens) -> Option<TokenStream> {
    let key = names::last(path);
    let right = if listed(BINARY_TRAITS, key) {
        type_argument(path).unwrap_or_else(|| this.to_token_stream())
    } else if listed(UNARY_TRAITS, key) {
        quote!(())
    } else {
        return None;
    };
    Some(quote!(#ak::Op<#ak::op::#key, #right>))
}

/// The twins of a list of bounds on `this`, and of their supertraits.
pub(crate) fn twins(ak: &TokenStream, bounds: &Bounds, this: &dyn ToTokens) -> Vec<TokenStream> {
    let mut twins = Vec::new();
    for path in trait_paths(bounds) {
        let supertraits: &[&str] = match names::text(names::last(path)).as_str() {
            "Ord" => &["PartialOrd", "PartialEq"],
            "PartialOrd" | "Eq" => &["PartialEq"],
            "IndexMut" => &["Index"],
            _ => &[],
        };
        twins.extend(twin(ak, path, this));
        for name in supertraits {
            let mut path = path.clone();
            path.segments
                .last_mut()
                .into_iter()
                .for_each(|last| last.ident = format_ident!("{name}"));
            twins.extend(twin(ak, &path, this));
        }
    }
    twins
}

fn trait_paths(bounds: &Bounds) -> impl Iterator<Item = &Path> {
    bounds.iter().filter_map(|bound| match bound {
        TypeParamBound::Trait(bound) => Some(&bound.path),
        _ => None,
    })
}

/// The user's generics, with a twin beside each of core's traits and `Data` on each data type.
pub(crate) fn twinned(ak: &TokenStream, generics: &Generics) -> Generics {
    let inline = generics.type_params().map(|p| (None, p.ident.to_token_stream(), &p.bounds));
    let predicates = generics.where_clause.iter().flat_map(|clause| &clause.predicates);
    let in_where = predicates.filter_map(|predicate| match predicate {
        WherePredicate::Type(p) => {
            Some((p.lifetimes.as_ref(), p.bounded_ty.to_token_stream(), &p.bounds))
        }
        _ => None,
    });
    let bounded: Vec<_> = inline.chain(in_where).collect();

    let mut added: Vec<WherePredicate> = Vec::new();
    for (binder, ty, bounds) in &bounded {
        added.extend(twins(ak, bounds, ty).iter().map(|twin| parse_quote!(#binder #ty: #twin)));
        if trait_paths(bounds).any(|path| listed("Sum Product", names::last(path))) {
            added.push(parse_quote!(#binder #ty: #ak::Operand));
        }
        for (into, from) in [("Into", quote!(From)), ("TryInto", quote!(TryFrom))] {
            let targets = trait_paths(bounds).filter(|path| names::last(path) == into);
            for target in targets.filter_map(type_argument) {
                added.push(parse_quote!(#binder #target: #ak::Op<#ak::op::#from, #ty>));
            }
        }
    }
    for name in generics.type_params().map(|param| &param.ident) {
        let own = bounded.iter().filter(|(_, ty, _)| *name == ty.to_string());
        let mut traits = own.flat_map(|(_, _, bounds)| trait_paths(bounds));
        if !traits.any(|path| listed(CODE_TRAITS, names::last(path))) {
            added.push(parse_quote!(#name: #ak::Data));
        }
    }
    let mut twinned = generics.clone();
    twinned.make_where_clause().predicates.extend(added);
    twinned
}

/// A function pointer that has these bounds, if they are a closure's. It can stand for any closure
/// in a witness, since the lowering takes closures by their value and not their type.
fn function_pointer(bounds: &Bounds) -> Option<Type> {
    let mut traits = bounds.iter().filter_map(|bound| match bound {
        TypeParamBound::Trait(bound)
            if !listed("Copy Clone Send Sync", names::last(&bound.path)) =>
        {
            Some(bound)
        }
        _ => None,
    });
    let only = traits.next().filter(|_| traits.next().is_none())?;
    let (binder, PathArguments::Parenthesized(signature)) =
        (&only.lifetimes, &only.path.segments.last()?.arguments)
    else {
        return None;
    };
    Some(parse_quote!(#binder fn #signature))
}

/// A signature with a function pointer for each `impl Fn` argument.
pub(crate) fn with_function_pointers(signature: &Signature) -> Signature {
    struct Replace;

    impl VisitMut for Replace {
        fn visit_type_mut(&mut self, ty: &mut Type) {
            match ty {
                Type::ImplTrait(anonymous)
                    if let Some(pointer) = function_pointer(&anonymous.bounds) =>
                {
                    *ty = pointer
                }
                _ => visit_mut::visit_type_mut(self, ty),
            }
        }
    }

    let mut signature = signature.clone();
    signature.inputs.iter_mut().for_each(|input| Replace.visit_fn_arg_mut(input));
    signature
}

/// A signature with a name for each `impl Trait` argument but closures, and with twin bounds.
pub(crate) fn prepared(ak: &TokenStream, signature: &Signature) -> Signature {
    struct NameImplTraits(Generics);

    impl VisitMut for NameImplTraits {
        fn visit_type_mut(&mut self, ty: &mut Type) {
            visit_mut::visit_type_mut(self, ty);
            if let Type::ImplTrait(anonymous) = ty
                && function_pointer(&anonymous.bounds).is_none()
            {
                let (name, bounds) =
                    (format_ident!("__Impl{}", self.0.params.len()), &anonymous.bounds);
                self.0.params.push(parse_quote!(#name: #bounds));
                *ty = parse_quote!(#name);
            }
        }
    }

    let mut signature = signature.clone();
    let mut namer = NameImplTraits(signature.generics.clone());
    signature.inputs.iter_mut().for_each(|input| namer.visit_fn_arg_mut(input));
    signature.generics = twinned(ak, &namer.0);
    signature
}

/// The names of the type and const parameters, as arguments.
pub(crate) fn arguments(generics: &Generics) -> Vec<&Ident> {
    let names = generics.params.iter().filter_map(|param| match param {
        GenericParam::Type(ty) => Some(&ty.ident),
        GenericParam::Const(constant) => Some(&constant.ident),
        GenericParam::Lifetime(_) => None,
    });
    names.collect()
}

/// The parameters and predicates of both lists.
pub(crate) fn joined(outer: &Generics, inner: &Generics) -> Generics {
    let mut all = outer.clone();
    all.params.extend(inner.params.clone());
    let predicates = inner.where_clause.iter().flat_map(|clause| clause.predicates.clone());
    all.make_where_clause().predicates.extend(predicates);
    all
}
