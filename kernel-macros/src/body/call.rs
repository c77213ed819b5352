//! Calls. The witness calls a stub, so that rustc picks the callee and its generic arguments.

use super::Walker;
use crate::{generics, names, unmarked};
use anykern_syntax::{ExprKind, SiteId};
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::{Expr, ExprPath, Ident, parse_quote};

/// Core's free functions that kernels have. They cannot be given a struct of the same name, so
/// they are known by their module. A bare name may be the first of those that have it.
const CORE_FUNCTIONS: [(&str, &str); 14] = [
    ("mem", "swap"),
    ("mem", "replace"),
    ("mem", "take"),
    ("mem", "drop"),
    ("mem", "size_of"),
    ("array", "from_fn"),
    ("cmp", "min"),
    ("cmp", "max"),
    ("iter", "zip"),
    ("iter", "once"),
    ("iter", "repeat"),
    ("iter", "repeat_n"),
    ("iter", "successors"),
    ("iter", "from_fn"),
];

/// The segment before a path's last.
fn owner(path: &ExprPath) -> Option<&Ident> {
    path.path.segments.iter().nth_back(1).map(|segment| &segment.ident)
}

fn is_type(name: &Ident) -> bool {
    names::is_capitalised(name) || names::is_primitive(name) || name == "f16" || name == "bf16"
}

/// Whether a `use` can name a path that is not called, and may find a constant in lower case there.
fn may_be_constant(path: &ExprPath) -> bool {
    let name = names::last(&path.path);
    path.qself.is_none()
        && path.path.segments.iter().all(|segment| segment.arguments.is_none())
        && !owner(path).is_some_and(is_type)
        && !is_type(name)
        // Other names are left alone, since a `use` of a function is ambiguous if a crate has its name.
        && (names::text(name).contains(char::is_uppercase) || unmarked::has_constant(name))
}

/// The stub of an item if it is a marked function, and else that of `fallback`. The inner `use` brings
/// a struct, which hides the outer one, just in the first case.
fn marked_or(fallback: &TokenStream, item: &dyn ToTokens, arguments: &dyn ToTokens) -> TokenStream {
    quote!({
        use #fallback as __Function;
        { use #item as __Function; __Function::__call #arguments }
    })
}

/// The module of the function of core's that a path names, or may name if it is bare.
fn core_module(path: &ExprPath) -> Option<&'static str> {
    let is_it = |(module, name): &&(&str, &str)| {
        path.qself.is_none()
            && names::last(&path.path) == name
            && owner(path).is_none_or(|owner| owner == module)
    };
    CORE_FUNCTIONS.iter().find(is_it).map(|(module, _)| *module)
}

/// The trait that has the stubs of one of core's, with the same arguments.
fn stub_trait(syn::PathSegment { ident, arguments }: &syn::PathSegment) -> Option<TokenStream> {
    let methods = format_ident!("{ident}Methods", span = ident.span());
    Some(match names::text(ident).as_str() {
        "Into" | "TryInto" => quote!(paths::#ident #arguments),
        "Add" | "Sub" | "Mul" | "Div" | "Rem" | "Neg" | "BitAnd" | "BitOr" | "BitXor" | "Shl"
        | "Shr" | "Not" | "Clone" | "Default" | "From" | "TryFrom" | "PartialEq" | "PartialOrd"
        | "Ord" => quote!(stubs::#methods #arguments),
        _ => return None,
    })
}

/// A trait whose methods, with these names, apply to every receiver before any is borrowed.
pub(super) fn rivals(ak: &TokenStream, methods: &[Ident]) -> Option<TokenStream> {
    (!methods.is_empty()).then(|| {
        quote! {
            trait __AnotherMethodNeedsDeviceAttribute: ::core::marker::Sized {
                #(fn #methods(self) -> #ak::probe::NoMethodWithoutDeviceAttribute { loop {} })*
            }
            impl<__T> __AnotherMethodNeedsDeviceAttribute for __T {}
        }
    })
}

impl Walker<'_> {
    /// The path of the stub of the function at `path`.
    fn stub_path(&self, path: &ExprPath) -> TokenStream {
        let mut path = path.clone();
        let (name, owner) = (names::last(&path.path).clone(), owner(&path).cloned());
        let (ak, stub) = (self.private(name.span()), names::stub(&name));
        let last = path.path.segments.last_mut().expect("a path has a segment");
        let arguments = std::mem::take(&mut last.arguments);
        if path.qself.is_none() && !owner.as_ref().is_some_and(is_type) {
            let call = format_ident!("__call", span = name.span());
            last.ident = names::struct_of(&name);
            return quote!(#path::#call #arguments);
        }
        if owner.as_ref().is_some_and(generics::is_core_trait) {
            // Their stubs are on traits of our own, which are in scope.
            let ty = path.qself.as_ref().map_or(quote!(_), |qself| qself.ty.to_token_stream());
            if let Some(ours) = path.path.segments.iter().nth_back(1).and_then(stub_trait) {
                return match path.qself {
                    Some(_) => quote!(<#ty as #ak::#ours>::#stub),
                    None => quote!(#ak::#ours::#stub),
                };
            }
            return quote!(<#ty>::#stub #arguments);
        }
        last.ident = stub;
        quote!(#path #arguments)
    }

    fn call_site(&mut self, at: Span) -> (Ident, Option<SiteId>) {
        let slot = self.slot(at);
        let site = self.site(at, quote_spanned!(names::generated(at)=> call_site(#slot)));
        (slot, site)
    }

    /// A function that is named but not called.
    pub(super) fn function_value(&mut self, expr: &mut Expr) -> ExprKind {
        let Expr::Path(path) = expr else { unreachable!() };
        let name = names::last(&path.path).clone();
        if let Some(module) = core_module(path) {
            return self.core_function(module, expr);
        }
        if self.ak.is_some() && may_be_constant(path) {
            return self.function_or_constant(expr);
        }
        let (ak, stub) = (self.private(name.span()), self.stub_path(path));
        let (slot, site) = self.call_site(name.span());
        *expr = Expr::Verbatim(quote!(#ak::function_value(#path, #stub, #slot)));
        ExprKind::Item { name: names::text(&name), site }
    }

    fn function_or_constant(&mut self, expr: &mut Expr) -> ExprKind {
        let Expr::Path(path) = &*expr else { unreachable!() };
        let (name, all) = (names::last(&path.path), super::constants());
        let (at, text) = (name.span(), names::text(name));
        let (ak, marker, real) = (self.private(at), self.slot(at), self.slot(at));
        let stub = marked_or(&quote!(#ak::NoFunction), path, &TokenStream::new());
        let read =
            quote_spanned!(names::generated(at)=> item_site(#marker, #real, &#path, &mut #all));
        let site = self.site(at, read);
        *expr = Expr::Verbatim(quote!(#ak::function_value(#ak::see(#real, #path), #stub, #marker)));
        ExprKind::Item { name: text, site }
    }

    /// One of core's functions as a value, or a marked one with the same bare name.
    fn core_function(&mut self, module: &str, expr: &mut Expr) -> ExprKind {
        let Expr::Path(path) = &*expr else { unreachable!() };
        let syn::PathSegment { ident: name, arguments } =
            path.path.segments.last().expect("a path has a segment");
        let (at, ours) = (name.span(), format_ident!("{module}_{name}"));
        let (ak, slot) = (self.private(at), self.slot(at));
        let (witness, site) = if let Some(module) = owner(path) {
            let real = quote!(#ak::either(#path, ::core::#module::#name));
            let stub = quote!(#ak::functions::#ours::__call #arguments);
            (quote!(#ak::function_value(#real, #stub, #slot)), quote!(call_site(#slot)))
        } else {
            let (real, stub, module, text) =
                (self.slot(at), self.slot(at), format!("core::{module}::"), names::text(name));
            let found = marked_or(&quote!(#ak::functions::#ours), name, arguments);
            (
                quote!(#ak::function_value(#ak::see(#real, #path), #ak::see(#stub, #found), #slot)),
                quote!(imported_site(#slot, #real, #stub, #module, #text)),
            )
        };
        *expr = Expr::Verbatim(witness);
        ExprKind::Item { name: ours.to_string(), site: self.site(at, site) }
    }

    pub(super) fn call(&mut self, expr: &mut Expr) -> ExprKind {
        let Expr::Call(call) = expr else { unreachable!() };
        let path = match names::ungrouped(&call.func) {
            Expr::Path(path)
                if !Self::local_name(path).is_some_and(|name| self.scope.is_local(&name)) =>
            {
                path.clone()
            }
            _ => {
                return ExprKind::Apply {
                    callee: self.boxed(&mut call.func),
                    args: self.list(&mut call.args),
                };
            }
        };
        if self.ak.is_some() && core_module(&path).is_some() {
            *call.func = Expr::Path(path);
            return ExprKind::Apply {
                callee: self.boxed(&mut call.func),
                args: self.list(&mut call.args),
            };
        }
        let name = names::last(&path.path).clone();
        if self.forwards_to_primitive(&path)
            && let Some(receiver) = call.args.first()
        {
            let rest = call.args.iter().skip(1);
            *expr = parse_quote!((#receiver).#name(#(#rest),*));
            return self.method_call(expr);
        }
        let args = self.list(&mut call.args);
        if names::is_capitalised(&name) {
            let fields =
                args.into_iter().enumerate().map(|(i, field)| (i.to_string(), field)).collect();
            let constructor = self.constructor_site(&path, &mut call.func);
            let built = self.construct(&name, fields, None, constructor, expr);
            self.probe_constructor(&path);
            return built;
        }
        let (stub, (slot, site)) = (self.stub_path(&path), self.call_site(name.span()));
        let passed = call.args.iter();
        *expr = Expr::Verbatim(quote!(#stub(#(#passed,)* #slot)));
        ExprKind::Call { name: names::text(&name), args, site }
    }

    /// Makes it an error if what was just taken for a constructor is a function with a capital.
    fn probe_constructor(&mut self, path: &ExprPath) {
        let (name, built) = (names::last(&path.path), self.slots.latest.clone());
        let is_known = ["Some", "Ok", "Err", "Self"].iter().any(|known| path.path.is_ident(known));
        if self.ak.is_none() || is_known && path.qself.is_none() {
            return;
        }
        let ak = self.private(name.span());
        // A pattern cannot start with `<`, so an alias names the type. A trait is none.
        let pattern = match &path.qself {
            None => path.to_token_stream(),
            Some(qself) if qself.position == 0 => {
                let (ty, rest) = (&qself.ty, path.path.segments.iter());
                quote!(#ak::Same::<#ty> #(::#rest)*)
            }
            Some(qself) if qself.position + 1 < path.path.segments.len() => {
                let mut ty = path.clone();
                ty.path.segments =
                    path.path.segments.iter().take(qself.position + 1).cloned().collect();
                quote!(#ak::Same::<#ty>::#name)
            }
            Some(_) => {
                self.reject(name, "a function that kernels call starts in lower case");
                return;
            }
        };
        let probe = quote!(if let #pattern(..) = *#ak::at(#built, #ak::never()) {});
        self.probes.extend(self.among_items(probe));
    }

    /// A site for the declared name of a variant, where a `use` could have changed it.
    fn constructor_site(&mut self, path: &ExprPath, function: &mut Expr) -> Option<SiteId> {
        let name = names::last(&path.path);
        if !super::variant::may_be_renamed(&path.path) {
            return None;
        }
        let slot = self.observe(name.span(), function);
        self.site(name.span(), quote!(name_site(#slot)))
    }

    /// Whether this is `f32::sqrt(self)` inside a user's `fn sqrt` for `f32`. Both stubs are in
    /// scope there, and only a method call prefers the built-in one, as the host does.
    fn forwards_to_primitive(&self, path: &ExprPath) -> bool {
        let Some((method, ty)) = self.primitive_impl else { return false };
        let owner = match (&path.qself, owner(path)) {
            (Some(qself), None) => names::bare_type(&qself.ty).to_token_stream().to_string(),
            (None, Some(owner)) => owner.to_string(),
            _ => return false,
        };
        names::last(&path.path) == method
            && (owner == "Self" || owner == names::bare_type(ty).to_token_stream().to_string())
    }

    pub(super) fn method_call(&mut self, expr: &mut Expr) -> ExprKind {
        let Expr::MethodCall(call) = expr else { unreachable!() };
        let receiver = self.boxed(&mut call.receiver);
        let args = match call.args.first() {
            Some(Expr::Lit(syn::ExprLit { lit: syn::Lit::Str(text), .. }))
                if call.method == "expect" =>
            {
                vec![anykern_syntax::Expr {
                    at: Default::default(),
                    kind: ExprKind::Text { text: text.value() },
                }]
            }
            _ => self.list(&mut call.args),
        };
        let (at, name) = (call.method.span(), names::text(&call.method));
        let (ak, stub) = (self.private(at), names::stub(&call.method));
        let (slot, own) = (self.slot(at), self.slot(at));
        let mut read = quote_spanned!(names::generated(at)=> call_site(#slot));
        // No impl that a kernel reaches has these methods, so none can say that they are hidden.
        if ["into", "try_into", "clone"].contains(&name.as_str()) {
            read = quote!(probe::unless_hidden(#ak::#read, #ak::probe::listed(#own).__has(#name)));
        }
        let site = self.site(at, read);
        self.probe_rivals(&call.method, &own, &slot);
        let syn::ExprMethodCall { receiver: on, turbofish, args: passed, .. } = call;
        let passed = passed.iter();
        *expr = Expr::Verbatim(
            quote_spanned!(names::generated(at)=> #ak::on(#own, &(#on)).#stub #turbofish(#(#passed,)* #slot)),
        );
        ExprKind::Method { name, receiver, args, site }
    }

    /// Makes it an error if the host finds an unmarked method before the one that has the stub.
    fn probe_rivals(&mut self, method: &Ident, receiver: &Ident, marker: &Ident) {
        // Every receiver has these two as it is.
        if self.ak.is_none() || method == "into" || method == "try_into" {
            return;
        }
        let (at, mut method) = (method.span(), method.clone());
        method.set_span(names::generated(at));
        if !self.probed.contains(&method) {
            self.probed.push(method.clone());
        }
        let (ak, passed) = (self.private(at), names::hidden("__passed", at));
        self.probes.extend(self.among_items(quote_spanned!(names::generated(at)=> {
            let #passed = #ak::probe::way(#receiver, #marker).__passed();
            let _: [#ak::probe::NoMethodWithoutDeviceAttribute; 2] = [#passed.0.#method(), #passed.1.#method()];
        })));
    }
}
