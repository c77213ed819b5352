//! One walk over a function's body, which gives its tree and turns a copy of it into the witness.

mod call;
mod control;
mod expr;
pub(crate) mod format;
mod known;
pub(crate) mod macros;
mod operator;
mod pattern;
mod scope;
mod slots;
mod unsupported;
mod variant;

use crate::{companion, names};
use anykern_syntax as tree;
use anykern_syntax::{Encode, ExprKind, Line, SiteId};
use proc_macro2::{Literal, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use scope::Scope;
use slots::Slots;
use syn::{Block, Error, FnArg, Ident, Item, Pat, ReturnType, Signature, Stmt, Type, parse_quote};

struct Walker<'a> {
    /// The path of `anykern::__private`. There is none in a tree without sites.
    ak: Option<&'a TokenStream>,
    /// The method and the type, inside an impl of a user's trait for a primitive.
    primitive_impl: Option<(&'a Ident, &'a Type)>,
    scope: Scope,
    files: Vec<String>,
    slots: Slots,
    /// For each site, the expression that reads it after the witness.
    sites: Vec<TokenStream>,
    /// The items of the enclosing inner blocks, which a site must declare again to see them.
    inner_items: Vec<TokenStream>,
    /// Statements that make rustc check the walk's guesses.
    assertions: TokenStream,
    /// Statements that need the types which the witness finds.
    probes: TokenStream,
    /// The names of the methods that those call.
    probed: Vec<Ident>,
    const_parameters: Vec<Ident>,
    /// The names of the macros that it calls.
    macros: Vec<Ident>,
    /// For each path that may rename a variant, the site of the declared name.
    variants: Vec<(String, SiteId)>,
    errors: Vec<Error>,
}

/// The body of the function that gives the tree and the sites.
pub(crate) fn definition(
    ak: &TokenStream,
    name: &str,
    signature: &Signature,
    block: &Block,
    primitive_self: Option<&Type>,
) -> TokenStream {
    definition_after(ak, name, signature, block, primitive_self, &TokenStream::new())
}

/// The same, where the witness starts with a `prologue` that settles the types written as `_`.
pub(crate) fn definition_after(
    ak: &TokenStream,
    name: &str,
    signature: &Signature,
    block: &Block,
    primitive_self: Option<&Type>,
    prologue: &TokenStream,
) -> TokenStream {
    let mut walker = Walker::new(Some(ak));
    walker.primitive_impl =
        primitive_self.filter(|_| signature.receiver().is_some()).map(|ty| (&signature.ident, ty));
    walker.const_parameters =
        signature.generics.const_params().map(|it| it.ident.clone()).collect();
    walker.errors = unsupported::find(signature, block);
    let (signature, mut block) =
        (&crate::generics::with_function_pointers(signature), block.clone());
    // The outermost items are declared once, where the witness and the sites both see them.
    let items: Vec<_> = block.stmts.extract_if(.., |stmt| matches!(stmt, Stmt::Item(_))).collect();
    let (function, params) = walker.function(name, signature, &mut block);
    if !walker.errors.is_empty() || crate::editor::is_asking() {
        let errors = walker.errors.into_iter().map(Error::into_compile_error);
        return quote!({ #(#errors;)* #ak::never() });
    }
    let rivals = call::rivals(ak, &walker.probed);
    let Walker { slots, sites, assertions, probes, .. } = walker;
    let [slots, batches] = slots.declarations(ak);
    let (tree, output, constants) = (encoded(&function), &signature.output, constants());
    quote!({
        use #ak::stubs::*;
        #(#items)*
        #slots
        // Unreachable code is type-checked, but not borrow-checked.
        '__witness: {
            break '__witness;
            #assertions
            let _ = |#(#params),*| #output { loop {}; #prologue #block };
        }
        #batches
        '__probes: {
            break '__probes;
            { #rivals #probes }
        }
        let mut #constants = #ak::Constants::default();
        #ak::body(#tree, &[#(#sites),*], #constants)
    })
}

/// The encoded tree of a method of one of core's types.
pub(crate) fn tree_without_sites(signature: &Signature, block: &Block) -> TokenStream {
    let mut walker = Walker::new(None);
    let (function, _) =
        walker.function(&names::text(&signature.ident), signature, &mut block.clone());
    walker.errors.pop().map_or(encoded(&function).into_token_stream(), Error::into_compile_error)
}

fn encoded(function: &tree::Function) -> Literal {
    let mut bytes = Vec::new();
    function.encode(&mut bytes);
    Literal::byte_string(&bytes)
}

/// The variable that gathers the values of constants.
fn constants() -> Ident {
    names::hidden("__constants", Span::call_site())
}

/// What the witness, a closure, has in place of `self`.
fn self_variable(at: Span) -> Ident {
    names::hidden("__self", at)
}

fn unit() -> ExprKind {
    ExprKind::Tuple { fields: Vec::new() }
}

impl<'a> Walker<'a> {
    fn new(ak: Option<&'a TokenStream>) -> Self {
        Walker {
            ak,
            primitive_impl: None,
            scope: Scope::default(),
            files: Vec::new(),
            slots: Slots::default(),
            sites: Vec::new(),
            inner_items: Vec::new(),
            assertions: TokenStream::new(),
            probes: TokenStream::new(),
            probed: Vec::new(),
            const_parameters: Vec::new(),
            macros: Vec::new(),
            variants: Vec::new(),
            errors: Vec::new(),
        }
    }

    /// The tree, and the parameters of the witness.
    fn function(
        &mut self,
        name: &str,
        signature: &Signature,
        block: &mut Block,
    ) -> (tree::Function, Vec<TokenStream>) {
        let at = self.line(signature.ident.span());
        let (mut params, mut witness) = (Vec::new(), Vec::new());
        for input in &signature.inputs {
            let (pattern, ty): (Pat, Type) = match input {
                FnArg::Typed(typed) => ((*typed.pat).clone(), (*typed.ty).clone()),
                FnArg::Receiver(receiver) => {
                    let (name, ty) = (
                        self_variable(receiver.self_token.span),
                        companion::receiver_type(receiver),
                    );
                    let mutability = receiver.mutability;
                    (parse_quote!(#mutability #name), parse_quote!(#ty))
                }
            };
            let site = self.type_site(&ty);
            params.push(tree::Typed {
                pattern: self.irrefutable(&pattern, known::of_type(&ty)),
                ty: site,
            });
            witness.push(quote!(#pattern: #ty));
        }
        let result = match &signature.output {
            ReturnType::Type(_, ty) => self.type_site(ty),
            ReturnType::Default => None,
        };
        let body = tree::Expr {
            at,
            kind: ExprKind::Block { label: None, block: self.block(block, None) },
        };
        let (files, locals) = (std::mem::take(&mut self.files), self.scope.take_locals());
        (tree::Function { name: name.to_owned(), files, at, locals, params, result, body }, witness)
    }

    fn line(&mut self, span: Span) -> Line {
        if self.ak.is_none() {
            return Line::default();
        }
        let (span, name) = (span.unwrap(), span.unwrap().file());
        let file = self.files.iter().position(|file| *file == name).unwrap_or_else(|| {
            self.files.push(name);
            self.files.len() - 1
        });
        Line { file: file as u32, line: span.line() as u32 }
    }

    /// The path of `anykern::__private`, placed so that errors point at the user's code.
    fn private(&self, at: Span) -> TokenStream {
        let tokens = self.ak.into_iter().flat_map(|ak| ak.clone());
        let place = |mut token: proc_macro2::TokenTree| {
            token.set_span(token.span().located_at(at));
            token
        };
        tokens.map(place).collect()
    }

    /// Adds a site that `read`, a function of `anykern::__private` with its arguments, gives.
    fn site(&mut self, at: Span, read: TokenStream) -> Option<SiteId> {
        self.ak?;
        let ak = self.private(at);
        let read = quote_spanned!(names::generated(at)=> #ak::#read);
        self.sites.push(self.among_items(read));
        Some(self.sites.len() as SiteId - 1)
    }

    /// Code that sees the items of the enclosing inner blocks.
    fn among_items(&self, code: TokenStream) -> TokenStream {
        self.inner_items.iter().rfold(code, |inner, items| quote!({ #items #inner }))
    }

    /// A site for a type to which values are coerced, where a coercion could change them.
    fn type_site(&mut self, ty: &Type) -> Option<SiteId> {
        if names::is_primitive_type(ty)
            || matches!(ty, Type::Never(_))
            || has_placeholder(ty.to_token_stream())
        {
            return None;
        }
        self.site(Span::call_site(), quote!(type_site::<#ty>()))
    }

    /// A site for the value of a constant expression, which goes through `slot` in the witness.
    fn constant_site(&mut self, at: Span, slot: &Ident, value: &dyn ToTokens) -> Option<SiteId> {
        let constants = constants();
        self.site(at, quote!(constant_site(#slot, &#value, &mut #constants)))
    }

    fn reject(&mut self, tokens: &dyn ToTokens, why: impl std::fmt::Display) -> ExprKind {
        self.errors.push(Error::new_spanned(tokens, why));
        unit()
    }

    /// Notes the items of an inner block. Returns whether there are any.
    fn enter_items(&mut self, block: &Block) -> bool {
        let mut items = TokenStream::new();
        for stmt in &block.stmts {
            match stmt {
                Stmt::Item(
                    item @ (Item::Const(_) | Item::Static(_) | Item::Use(_) | Item::Type(_)),
                ) => {
                    item.to_tokens(&mut items);
                }
                Stmt::Item(item) => {
                    _ = self.reject(item, "move this item to the top of the function, or out of it")
                }
                _ => {}
            }
        }
        let any = !items.is_empty();
        self.inner_items.extend(any.then_some(items));
        any
    }
}

fn has_placeholder(tokens: TokenStream) -> bool {
    tokens.into_iter().any(|token| match token {
        proc_macro2::TokenTree::Ident(name) => name == "_",
        proc_macro2::TokenTree::Group(group) => has_placeholder(group.stream()),
        _ => false,
    })
}
