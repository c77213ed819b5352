//! `#[device]` on a struct or an enum: its declaration, its constants and its derived traits.

use crate::names;
use crate::options::Options;
use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::punctuated::Punctuated;
use syn::{Data, DeriveInput, Error, Fields, Generics, Ident, Path, Token, Type, parse_quote};

/// A variant of an enum, or a struct.
pub(super) struct Variant<'a> {
    pub(super) name: Option<&'a Ident>,
    pub(super) fields: &'a Fields,
    discriminant: TokenStream,
    is_default: bool,
}

impl Variant<'_> {
    /// The variant with one expression or pattern for each field.
    pub(super) fn with(&self, values: &[impl quote::ToTokens]) -> TokenStream {
        let (name, members) = (self.name.iter(), self.fields.members());
        quote!(Self #(::#name)* { #(#members: #values),* })
    }

    /// A variable for each field.
    pub(super) fn variables(&self) -> Vec<Ident> {
        (0..self.fields.len()).map(|i| format_ident!("__field{i}")).collect()
    }

    pub(super) fn types(&self) -> impl Iterator<Item = &Type> {
        self.fields.iter().map(|field| &field.ty)
    }
}

pub(super) fn variants(input: &DeriveInput) -> syn::Result<Vec<Variant<'_>>> {
    let data = match &input.data {
        Data::Enum(data) => data,
        Data::Struct(data) => {
            let fields = &data.fields;
            return Ok(vec![Variant {
                name: None,
                fields,
                discriminant: quote!(0),
                is_default: true,
            }]);
        }
        Data::Union(data) => {
            return Err(Error::new_spanned(data.union_token, "kernels cannot use unions"));
        }
    };
    if data.variants.is_empty() {
        return Err(Error::new_spanned(
            &input.ident,
            "kernels cannot use an enum with no variants",
        ));
    }
    let repr = integer_repr(input);
    let (mut base, mut steps) = (quote!(0i64), 0i64);
    let variants = data.variants.iter().map(|variant| {
        if let Some((_, value)) = &variant.discriminant {
            (base, steps) = (quote!({ let value: #repr = #value; value as i64 }), 0);
        }
        let discriminant = quote!(i64::wrapping_add(#base, #steps));
        steps += 1;
        let is_default = variant.attrs.iter().any(|attribute| attribute.path().is_ident("default"));
        Variant { name: Some(&variant.ident), fields: &variant.fields, discriminant, is_default }
    });
    Ok(variants.collect())
}

/// The last segment of each path in the attributes of one name: `derive` or `repr`.
fn listed_in(input: &DeriveInput, attribute: &str) -> Vec<Ident> {
    let lists = input.attrs.iter().filter(|candidate| candidate.path().is_ident(attribute));
    let lists = lists.filter_map(|list| {
        list.parse_args_with(Punctuated::<Path, Token![,]>::parse_terminated).ok()
    });
    lists.flatten().map(|path| names::last(&path).clone()).collect()
}

fn integer_repr(input: &DeriveInput) -> Ident {
    listed_in(input, "repr").into_iter().find(names::is_primitive).unwrap_or(format_ident!("isize"))
}

/// The type's generics, with one more bound on each type parameter.
pub(super) fn bounded(generics: &Generics, bound: impl Fn(&Ident) -> TokenStream) -> Generics {
    let mut bounded = generics.clone();
    for name in generics.type_params().map(|param| &param.ident) {
        let bound = bound(name);
        bounded.make_where_clause().predicates.push(parse_quote!(#name: #bound));
    }
    bounded
}

pub(crate) fn expand(options: &Options, input: &DeriveInput) -> syn::Result<TokenStream> {
    let (ak, derived) = (&options.private(), listed_in(input, "derive"));
    let variants = variants(input)?;
    let mut expansion = quote!(#input);
    if !derived.iter().any(|name| name == "DeviceType") {
        expansion.extend(declaration(ak, input, &variants));
    }
    for key in derived
        .iter()
        .filter(|key| ["PartialEq", "PartialOrd", "Ord", "Default"].iter().any(|k| key == k))
    {
        expansion.extend(derived_twin(ak, input, &variants, key));
    }
    Ok(expansion)
}

/// Implements `Declared`, `Data`, and the twin of `From<Self>`.
pub(super) fn declaration(
    ak: &TokenStream,
    input: &DeriveInput,
    variants: &[Variant<'_>],
) -> TokenStream {
    let (name, is_enum) = (&input.ident, matches!(input.data, Data::Enum(_)));
    let (label, unmarked) = (names::text(name), crate::unmarked::methods_of(input));
    let declared = variants.iter().map(|variant| {
        let (name, discriminant) =
            (variant.name.map(names::text).unwrap_or_default(), &variant.discriminant);
        let fields = variant.fields.members().map(|member| names::member(&member));
        quote!(#ak::Variant { name: #name, discriminant: #discriminant, fields: &[#(#fields),*] })
    });
    // The fields of a packed struct cannot be borrowed, only copied.
    let is_packed = input.attrs.iter().any(|attribute| {
        attribute.path().is_ident("repr") && quote!(#attribute).to_string().contains("packed")
    });
    let scrutinee = if is_packed { quote!(*self) } else { quote!(self) };
    let borrow = is_packed.then(|| quote!(&));
    let arms = variants.iter().enumerate().map(|(position, variant)| {
        let variables = variant.variables();
        let pattern = variant.with(&variables);
        let adt = quote!(<Self as #ak::Declared>::ADT);
        quote!(#pattern => #ak::Datum::Adt(#adt, #position, [#(#ak::Data::__datum(#borrow #variables)),*].into()))
    });
    let examples = variants.iter().enumerate().map(|(position, variant)| {
        let example = variant.with(&vec![quote!(#ak::Data::__example(0)?); variant.fields.len()]);
        quote!(#position => ::core::option::Option::Some(#example))
    });
    let (plain_generics, arguments, plain_where) = input.generics.split_for_impl();
    let data = bounded(&input.generics, |_| quote!(#ak::Data));
    let (data_generics, _, data_where) = data.split_for_impl();
    let allow = names::allow_lints();
    quote! {
        #allow
        #[diagnostic::do_not_recommend]
        impl #plain_generics #ak::Declared for #name #arguments #plain_where {
            const ADT: &'static #ak::Adt = &#ak::Adt { name: #label, is_enum: #is_enum, variants: &[#(#declared),*] };
            const __UNMARKED: &'static [&'static ::core::primitive::str] = &[#(#unmarked),*];
        }
        #allow
        impl #plain_generics #ak::Op<#ak::op::From, Self> for #name #arguments #plain_where {
            #[inline]
            fn callee(_: &::core::primitive::str) -> #ak::Callee { #ak::Callee::identity() }
        }
        #allow
        impl #data_generics #ak::Data for #name #arguments #data_where {
            const __UNMARKED: &'static [&'static ::core::primitive::str] = <Self as #ak::Declared>::__UNMARKED;
            fn __datum(&self) -> #ak::Datum {
                match #scrutinee { #(#arms),* }
            }
            #[inline]
            fn __example(__variant: ::core::primitive::usize) -> ::core::option::Option<Self> {
                match __variant { #(#examples,)* _ => ::core::option::Option::None }
            }
        }
    }
}

/// The twin of a derived trait, which leads to the same trait of each field.
fn derived_twin(
    ak: &TokenStream,
    input: &DeriveInput,
    variants: &[Variant<'_>],
    key: &Ident,
) -> TokenStream {
    let compares = key == "PartialEq" || key == "PartialOrd";
    let twin = |ty: &dyn quote::ToTokens| {
        let right = if compares { quote!(#ty) } else { quote!(()) };
        quote!(#ak::Op<#ak::op::#key, #right>)
    };
    let is_default = key == "Default";
    let default = variants.iter().position(|variant| variant.is_default).unwrap_or(0);
    let used = variants.iter().filter(|variant| variant.is_default || !is_default);
    let fields = used.flat_map(Variant::types).map(|ty| {
        let twin = twin(ty);
        quote!(<#ty as #twin>::callee as #ak::Methods)
    });
    let (name, own) = (&input.ident, twin(&quote!(Self)));
    let hides = super::hiding::of_twin(ak, &input.generics, &parse_quote!(#name), key);
    let generics = bounded(&input.generics, |param| twin(param));
    let (impl_generics, arguments, where_clause) = generics.split_for_impl();
    let allow = names::allow_lints();
    quote! {
        #allow
        impl #impl_generics #own for #name #arguments #where_clause {
            fn callee(_: &str) -> #ak::Callee {
                let shape = #ak::Fields::Adt(<Self as #ak::Declared>::ADT, #default);
                #ak::Callee::Fieldwise(shape, [#(#fields),*].into())
            }
            #hides
        }
    }
}
