//! `#[kernel]`: a device function, and the functions that launch it.

use super::function::free_companion;
use crate::companion::Companion;
use crate::names;
use crate::options::Options;
use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{
    Error, FnArg, GenericArgument, Generics, Ident, ItemFn, Pat, PathArguments, ReturnType, Type,
    Visibility, parse_quote,
};

/// One parameter of a kernel.
struct Parameter {
    name: Ident,
    /// The type of the value or of the elements.
    ty: Type,
    kind: Kind,
    written: bool,
}

enum Kind {
    Thread,
    Value,
    Element,
    Slice,
    /// With the view's own type.
    View(Box<Type>),
}

/// `T`, if this is `name<T, ..>`.
fn wrapped<'a>(ty: &'a Type, name: &str) -> Option<&'a Type> {
    let Type::Path(path) = names::bare_type(ty) else { return None };
    let last = path.path.segments.last().filter(|last| last.ident == name)?;
    let PathArguments::AngleBracketed(list) = &last.arguments else { return None };
    list.args.iter().find_map(|argument| match argument {
        GenericArgument::Type(ty) => Some(ty),
        _ => None,
    })
}

impl Parameter {
    fn parse(position: usize, input: &FnArg) -> syn::Result<Self> {
        let FnArg::Typed(input) = input else {
            return Err(Error::new_spanned(
                input,
                "`#[kernel]` goes on a free function, not a method",
            ));
        };
        let name = match &*input.pat {
            Pat::Ident(binding) => binding.ident.clone(),
            _ => format_ident!("argument{position}"),
        };
        let (ty, kind, written) = match names::bare_type(&input.ty) {
            Type::Reference(reference) => {
                let written = reference.mutability.is_some();
                match names::bare_type(&reference.elem) {
                    Type::Slice(slice) => (&*slice.elem, Kind::Slice, written),
                    element => (element, Kind::Element, written),
                }
            }
            ty @ Type::Path(path) if names::last(&path.path) == "Thread" => {
                (ty, Kind::Thread, false)
            }
            view if let Some(ty) = wrapped(view, "View") => {
                (ty, Kind::View(view.clone().into()), false)
            }
            view if let Some(ty) = wrapped(view, "ViewMut") => {
                (ty, Kind::View(view.clone().into()), true)
            }
            ty => (ty, Kind::Value, false),
        };
        if let Type::ImplTrait(_) | Type::TraitObject(_) = ty {
            let message = "a kernel's parameter needs a named type: a number, a `DeviceType`, or `T` in `fn kernel<T>`";
            return Err(Error::new_spanned(ty, message));
        }
        Ok(Parameter { name, ty: ty.clone(), kind, written })
    }

    /// What the lowering is told.
    fn declared(&self, ak: &TokenStream) -> TokenStream {
        let (name, ty, written) = (names::text(&self.name), &self.ty, self.written);
        let passing = match &self.kind {
            Kind::Thread => return quote!(#ak::thread_parameter::<#ty>()),
            Kind::View(view) => return quote!(#ak::view_parameter::<#view>(#name)),
            Kind::Slice if self.atomic_number().is_some() => {
                return quote!(#ak::atomics_parameter::<#ty>(#name));
            }
            Kind::Value => quote!(Value),
            Kind::Element => quote!(Element { written: #written }),
            Kind::Slice => quote!(Slice { written: #written }),
        };
        quote!(#ak::parameter::<#ty>(#name, #ak::Passing::#passing))
    }

    fn atomic_number(&self) -> Option<&Type> {
        wrapped(&self.ty, "Atomic").filter(|_| matches!(self.kind, Kind::Slice | Kind::View(_)))
    }

    /// The launcher's parameter, and the `Argument` that it makes of it.
    fn launched(&self, ak: &TokenStream) -> Option<(TokenStream, TokenStream)> {
        let (name, ty) = (&self.name, self.atomic_number().unwrap_or(&self.ty));
        Some(match self.kind {
            Kind::Thread => return None,
            Kind::Value => (quote!(#name: #ty), quote!(#ak::Argument::value::<#ty>(&#name))),
            _ if self.written || self.atomic_number().is_some() => (
                quote!(#name: &mut (impl #ak::ArrayMut<#ty> + ?Sized)),
                quote!(#ak::Argument::write::<#ty, _>(#name)),
            ),
            _ => (
                quote!(#name: &(impl #ak::Array<#ty> + ?Sized)),
                quote!(#ak::Argument::read::<#ty, _>(#name)),
            ),
        })
    }
}

pub(crate) fn expand(options: &Options, function: ItemFn) -> syn::Result<TokenStream> {
    let ak = &options.private();
    let inputs = function.sig.inputs.iter().enumerate();
    let parameters =
        inputs.map(|(i, input)| Parameter::parse(i, input)).collect::<syn::Result<Vec<_>>>()?;
    let result = match &function.sig.output {
        ReturnType::Type(_, ty) if !matches!(&**ty, Type::Tuple(unit) if unit.elems.is_empty()) => {
            Some(&**ty)
        }
        _ => None,
    };
    let specialised = positions(&options.specialise, &parameters)?;
    let companion = free_companion(ak, &function, &function.sig.ident, |companion| {
        let kernel = Kernel { ak, function: &function, parameters: &parameters, result, companion };
        let source = kernel.source(options.fast_math, &specialised);
        let launchers = kernel.launchers();
        quote!(#source #launchers)
    });
    let (name, visibility, allow) = (&function.sig.ident, &function.vis, names::allow_lints());
    let doc = format!("Launches the kernel [`{0}`](fn@{0}).", names::text(name));
    // A kernel need never be called on the host, and the launch dictates its parameters.
    Ok(quote! {
        #[allow(dead_code, clippy::trivially_copy_pass_by_ref, clippy::too_many_arguments, clippy::large_types_passed_by_value)]
        #function
        #[doc = #doc]
        #allow
        #visibility struct #name {}
        #companion
    })
}

/// Where these parameters, which must be passed by value, are among a launch's arguments.
fn positions(names: &[Ident], parameters: &[Parameter]) -> syn::Result<Vec<usize>> {
    let position = |name: &Ident| {
        (parameters.iter().filter(|parameter| !matches!(parameter.kind, Kind::Thread)))
            .position(|parameter| parameter.name == *name && matches!(parameter.kind, Kind::Value))
            .ok_or_else(|| Error::new_spanned(name, "expected a parameter that is passed by value"))
    };
    names.iter().map(position).collect()
}

struct Kernel<'a> {
    ak: &'a TokenStream,
    function: &'a ItemFn,
    parameters: &'a [Parameter],
    result: Option<&'a Type>,
    companion: &'a Companion<'a>,
}

impl Kernel<'_> {
    /// The kernel's generics, where every type can be sent to a device.
    fn generics(&self) -> Generics {
        let ak = self.ak;
        super::data::bounded(&self.companion.signature.generics, |_| quote!(#ak::DeviceType))
    }

    fn marker(&self) -> TokenStream {
        self.companion.marker_type(&self.function.sig.ident)
    }

    fn source(&self, fast_math: bool, specialised: &[usize]) -> TokenStream {
        let (ak, marker, generics) = (self.ak, self.marker(), self.generics());
        let (impl_generics, _, where_clause) = generics.split_for_impl();
        let declared = self.parameters.iter().map(|parameter| parameter.declared(ak));
        let result = self.result.cloned().unwrap_or(parse_quote!(()));
        quote! {
            impl #impl_generics #ak::KernelFunction for #marker #where_clause {
                const SPECIALISED: &'static [::core::primitive::usize] = &[#(#specialised),*];

                fn definition() -> #ak::KernelDefinition {
                    #ak::KernelDefinition {
                        function: <Self as #ak::Def>::callee,
                        parameters: [#(#declared),*].into(),
                        result: #ak::DataType::of::<#result>(),
                        fast_math: #fast_math,
                    }
                }
            }
        }
    }

    fn launchers(&self) -> TokenStream {
        let (ak, name, visibility) = (self.ak, &self.function.sig.ident, &self.function.vis);
        let direct = self.verbs(visibility, None);
        let configured = self.verbs(visibility, Some(&quote!(&self,)));
        let (marker, generics) = (self.marker(), self.generics());
        let (result, where_clause) = (self.result.iter(), &generics.where_clause);
        quote! {
            /// A launch whose device, grid and group can be chosen.
            #[must_use]
            #[derive(Clone)]
            pub struct Launcher(#ak::Launch);

            impl #name {
                /// Prepares a launch on this device.
                #visibility fn on(device: &#ak::Device) -> Launcher {
                    Launcher(#ak::Launch::on(device))
                }

                /// The kernel, to be compiled without a device: to text, or into a bundle.
                #visibility fn source #generics() -> #ak::Source<#(#result)*> #where_clause {
                    #ak::Source::__of::<#marker>()
                }
                #direct
            }

            impl Launcher {
                /// Sets the number of threads, or their shape.
                #visibility fn grid(self, shape: impl #ak::Shape) -> Self {
                    Launcher(self.0.grid(shape))
                }

                /// Takes the number of threads from the one element of a buffer, as it is when the
                /// launch starts on the device. `most` is the largest grid, and the shape of any `&T`
                /// and `&mut T` arrays. If it has several axes, the count is along the first.
                #visibility fn grid_from(
                    self,
                    count: &(impl #ak::Array<::core::primitive::u32> + ?Sized),
                    most: impl #ak::Shape,
                ) -> Self {
                    Launcher(self.0.grid_from(count, most))
                }

                /// Sets the shape of a group of threads.
                #visibility fn group(self, shape: impl #ak::Shape) -> Self {
                    Launcher(self.0.group(shape))
                }
                #configured
            }
        }
    }

    /// `run`, or `sum` and its siblings: as methods of the launcher, or as plain functions.
    fn verbs(&self, visibility: &Visibility, receiver: Option<&TokenStream>) -> TokenStream {
        let (ak, marker) = (self.ak, self.marker());
        let (inputs, arguments): (Vec<_>, Vec<_>) =
            self.parameters.iter().filter_map(|p| p.launched(ak)).unzip();
        let launch = if receiver.is_some() { quote!(self.0) } else { quote!(#ak::Launch::new()) };
        let verb = |verb: &str, doc: &str, output: TokenStream, bound: Option<TokenStream>| {
            let (verb, result, mut generics) =
                (format_ident!("{verb}"), self.result.iter(), self.generics());
            if let (Some(result), Some(bound)) = (self.result, bound) {
                // The binder defers the check to the call, so that `sum` may exist where it cannot be used.
                let predicate = quote_spanned!(result.span()=> for<'__later> #result: #bound);
                generics.make_where_clause().predicates.push(parse_quote!(#predicate));
            }
            let where_clause = &generics.where_clause;
            quote! {
                #[doc = #doc]
                #[track_caller]
                #visibility fn #verb #generics(#receiver #(#inputs),*) -> #ak::Result<#output> #where_clause {
                    #launch.#verb::<#marker #(, #result)*>(&mut [#(#arguments),*])
                }
            }
        };
        let Some(result) = self.result else {
            return verb(
                "run",
                "Runs the kernel once for each thread of the grid.",
                quote!(()),
                None,
            );
        };
        let mut generics = self.generics();
        let lifetimes = generics.lifetimes().count();
        generics.params.insert(
            lifetimes,
            parse_quote!(__Merge: #ak::MergeFunction<fn(#result, #result) -> #result>),
        );
        let where_clause = &generics.where_clause;
        let reduce = quote! {
            /// Merges what the threads return, and the identity, with a `#[device]` function that is
            /// associative and commutative. The order is fixed.
            #[track_caller]
            #visibility fn reduce #generics(#receiver __identity: #result, #(#inputs),*) -> #ak::Result<#result> #where_clause {
                #launch.reduce::<#marker, #ak::Merging<__Merge, #result>, #result>(__identity, &mut [#(#arguments),*])
            }
        };
        [
            reduce,
            verb(
                "sum",
                "Adds what the threads return, in a fixed order.",
                quote!(#result),
                Some(quote!(#ak::Summable)),
            ),
            verb(
                "min",
                "Gives the least of what the threads return.",
                quote!(#result),
                Some(quote!(#ak::Number)),
            ),
            verb(
                "max",
                "Gives the greatest of what the threads return.",
                quote!(#result),
                Some(quote!(#ak::Number)),
            ),
            verb(
                "collect",
                "Gives what each thread returns, in order.",
                quote!(#ak::Vec<#result>),
                None,
            ),
        ]
        .into_iter()
        .collect()
    }
}
