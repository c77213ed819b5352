//! Calls. The witness calls a stub, so that rustc picks the callee and its generic arguments.

use super::Walker;
use crate::{generics, names};
use anykern_syntax::{ExprKind, SiteId};
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::{Expr, ExprPath, Ident, parse_quote};

/// Core's free functions that kernels have. They cannot be given a struct of the same name, so
/// they are known by their module.
const CORE_FUNCTIONS: [(&str, &str); 7] = [
    ("mem", "swap"),
    ("mem", "replace"),
    ("mem", "take"),
    ("array", "from_fn"),
    ("cmp", "min"),
    ("cmp", "max"),
    ("iter", "zip"),
];

/// The segment before a path's last.
fn owner(path: &ExprPath) -> Option<&Ident> {
    path.path.segments.iter().nth_back(1).map(|segment| &segment.ident)
}

/// Our name for one of core's functions.
fn core_function(path: &ExprPath) -> Option<Ident> {
    let (module, name) = (owner(path).filter(|_| path.qself.is_none())?, names::last(&path.path));
    let is_known = CORE_FUNCTIONS.iter().any(|known| module == known.0 && name == known.1);
    is_known.then(|| format_ident!("{module}_{name}", span = name.span()))
}

impl Walker<'_> {
    /// The path of the stub of the function at `path`.
    fn stub_path(&self, path: &ExprPath) -> TokenStream {
        let mut path = path.clone();
        let (name, owner) = (names::last(&path.path).clone(), owner(&path).cloned());
        let (ak, stub) = (self.private(name.span()), names::stub(&name));
        if let Some(stub) = core_function(&path).as_ref().map(names::stub) {
            return quote!(<() as #ak::stubs::Functions>::#stub);
        }
        if name == "Some" {
            return quote!(<() as #ak::stubs::Functions>::some__needs_device_attribute);
        }
        let is_type = |owner: &Ident| names::is_capitalised(owner) || names::is_primitive(owner);
        let last = path.path.segments.last_mut().expect("a path has a segment");
        let arguments = std::mem::take(&mut last.arguments);
        if path.qself.is_none() && !owner.as_ref().is_some_and(is_type) {
            let call = format_ident!("__call", span = name.span());
            return quote!(#path::#call #arguments);
        }
        if owner.as_ref().is_some_and(generics::is_core_trait) {
            // Their stubs are on traits of our own, which are in scope.
            let ty = path.qself.as_ref().map_or(quote!(_), |qself| qself.ty.to_token_stream());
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
        let (ak, stub) = (self.private(name.span()), self.stub_path(path));
        let (slot, site) = self.call_site(name.span());
        let real = if core_function(path).is_some() {
            let module = owner(path);
            quote!(#ak::either(#path, ::core::#module::#name))
        } else {
            quote!(#path)
        };
        let name = if name == "Some" {
            "some".to_owned()
        } else {
            names::text(&core_function(path).unwrap_or(name))
        };
        *expr = Expr::Verbatim(quote!(#ak::function_value(#real, #stub, #slot)));
        ExprKind::Item { name, site }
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
        if core_function(&path).is_some() {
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
            return self.construct(&name, fields, None, constructor, expr);
        }
        let (stub, (slot, site)) = (self.stub_path(&path), self.call_site(name.span()));
        let passed = call.args.iter();
        *expr = Expr::Verbatim(quote!(#stub(#(#passed,)* #slot)));
        ExprKind::Call { name: names::text(&name), args, site }
    }

    /// A site for the declared name of a variant, where a `use` could have changed it.
    fn constructor_site(&mut self, path: &ExprPath, function: &mut Expr) -> Option<SiteId> {
        let name = names::last(&path.path);
        if owner(path).is_some_and(names::is_capitalised)
            || ["Some", "Ok", "Err", "Self"].iter().any(|known| name == known)
        {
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
        let (ak, stub, (slot, site)) =
            (self.private(at), names::stub(&call.method), self.call_site(at));
        let syn::ExprMethodCall { receiver: on, turbofish, args: passed, .. } = call;
        let passed = passed.iter();
        *expr = Expr::Verbatim(
            quote_spanned!(names::generated(at)=> #ak::on(&(#on)).#stub #turbofish(#(#passed,)* #slot)),
        );
        ExprKind::Method { name, receiver, args, site }
    }
}
