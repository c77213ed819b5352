//! Patterns. The witness keeps them as they are.

use super::expr::number;
use super::known::Known;
use super::{Walker, variant};
use crate::names;
use anykern_syntax::{Bound, Pattern, SiteId};
use quote::{ToTokens, quote};
use std::ops::Range;
use syn::{Expr, Ident, Lit, Pat, PatIdent, Path, RangeLimits, UnOp};

#[derive(Clone)]
struct Context {
    /// Whether a bare name can be a constant.
    refutable: bool,
    /// Whether it is inside an or-pattern.
    is_alternative: bool,
    /// The locals that the first case of the enclosing or-pattern declared. Other cases share them.
    shared: Range<usize>,
}

impl Walker<'_> {
    pub(super) fn refutable(&mut self, pattern: &Pat) -> Pattern {
        self.pattern(pattern, &Context { refutable: true, is_alternative: false, shared: 0..0 })
    }

    /// `known` describes the whole value.
    pub(super) fn irrefutable(&mut self, pattern: &Pat, known: Known) -> Pattern {
        if let Pat::Ident(PatIdent { by_ref: None, mutability, ident, subpat: None, .. }) = pattern
        {
            let local = self.scope.declare(ident, mutability.is_some(), known);
            return Pattern::Bind { local, by_ref: None, inner: None };
        }
        self.pattern(pattern, &Context { refutable: false, is_alternative: false, shared: 0..0 })
    }

    fn pattern(&mut self, pattern: &Pat, context: &Context) -> Pattern {
        match pattern {
            Pat::Wild(_) | Pat::Rest(_) => Pattern::Wild,
            Pat::Paren(syn::PatParen { pat, .. }) | Pat::Type(syn::PatType { pat, .. }) => {
                self.pattern(pat, context)
            }
            Pat::Ident(binding) => self.name(binding, context),
            Pat::Lit(literal) => self.equal(&Expr::Lit(literal.clone())),
            Pat::Path(path) if names::is_camel_case(names::last(&path.path)) => {
                unit_variant(names::last(&path.path), self.declared(&path.path, context))
            }
            Pat::Path(path) => self.equal(&Expr::Path(path.clone())),
            Pat::Range(range) => Pattern::Range {
                start: range.start.as_deref().and_then(|start| self.bound(start)),
                end: range.end.as_deref().and_then(|end| self.bound(end)),
                inclusive: matches!(range.limits, RangeLimits::Closed(_)),
            },
            Pat::Reference(reference) => {
                Pattern::Reference { inner: Box::new(self.pattern(&reference.pat, context)) }
            }
            Pat::Tuple(tuple) => {
                let (first, _, last) = self.sequence(&tuple.elems, context);
                Pattern::Positional { name: None, declared: None, first, last }
            }
            Pat::TupleStruct(tuple) => {
                let (first, _, last) = self.sequence(&tuple.elems, context);
                Pattern::Positional {
                    name: Some(names::text(names::last(&tuple.path))),
                    declared: self.declared(&tuple.path, context),
                    first,
                    last,
                }
            }
            Pat::Slice(slice) => {
                let (first, rest, last) = self.sequence(&slice.elems, context);
                Pattern::Slice { first, rest: rest.map(Box::new), last }
            }
            Pat::Struct(record) => {
                let fields = record.fields.iter();
                let fields = fields
                    .map(|field| (names::member(&field.member), self.pattern(&field.pat, context)));
                Pattern::Named {
                    name: names::text(names::last(&record.path)),
                    fields: fields.collect(),
                    declared: self.declared(&record.path, context),
                    is_path: false,
                }
            }
            Pat::Or(or) => {
                let (mut context, start) = (context.clone(), self.scope.mark());
                context.is_alternative = true;
                let mut cases = Vec::new();
                for case in &or.cases {
                    cases.push(self.pattern(case, &context));
                    if context.shared.is_empty() {
                        context.shared = start..self.scope.mark();
                    }
                }
                Pattern::Or { cases }
            }
            _ => {
                self.reject(pattern, "kernels cannot contain this kind of pattern");
                Pattern::Wild
            }
        }
    }

    /// The site of a variant's declared name. Where a pattern must match, only `|` leaves a choice.
    fn declared(&mut self, path: &Path, context: &Context) -> Option<SiteId> {
        if !variant::may_be_renamed(path) || !context.refutable && !context.is_alternative {
            return None;
        }
        self.known_variant(path)
            .or_else(|| self.site(names::last(path).span(), quote!(Site::Unknown)))
    }

    /// The patterns before `..`, the pattern for the rest itself, and those after it.
    fn sequence<'p>(
        &mut self,
        patterns: impl IntoIterator<Item = &'p Pat>,
        context: &Context,
    ) -> (Vec<Pattern>, Option<Pattern>, Vec<Pattern>) {
        let (mut first, mut rest, mut last) = (Vec::new(), None, Vec::new());
        for pattern in patterns {
            let walked = self.pattern(pattern, context);
            match pattern {
                _ if is_rest(pattern) => rest = Some(walked),
                _ if rest.is_none() => first.push(walked),
                _ => last.push(walked),
            }
        }
        (first, rest, last)
    }

    /// A bare name is a constant or a new local. Its case gives a guess, which rustc then checks.
    fn name(&mut self, binding: &PatIdent, context: &Context) -> Pattern {
        let PatIdent { by_ref, mutability, ident, subpat, .. } = binding;
        if by_ref.is_none() && mutability.is_none() && subpat.is_none() {
            if ident == "None" || self.ak.is_none() && names::is_capitalised(ident) {
                return unit_variant(ident, None);
            } else if context.refutable && names::is_capitalised(ident) {
                return self.equal(&syn::parse_quote!(#ident));
            }
            // With `@`, a name that is a constant is an error.
            let check = self.among_items(quote!(let #ident @ _ = ();));
            self.assertions.extend(quote!({ #check }));
        }
        let mutable = mutability.is_some();
        let local = self.scope.declared_in(context.shared.clone(), ident);
        let local = local.unwrap_or_else(|| {
            self.scope.declare(ident, mutable && by_ref.is_none(), Known::Nothing)
        });
        let inner = subpat.as_ref().map(|(_, inner)| Box::new(self.pattern(inner, context)));
        Pattern::Bind { local, by_ref: by_ref.map(|_| mutable), inner }
    }

    fn equal(&mut self, value: &Expr) -> Pattern {
        self.bound(value).map_or(Pattern::Wild, |value| Pattern::Equal { value })
    }

    fn bound(&mut self, value: &Expr) -> Option<Bound> {
        let why = match names::ungrouped(value) {
            Expr::Lit(syn::ExprLit { lit: Lit::Bool(literal), .. }) => {
                return Some(Bound::Bool { value: literal.value });
            }
            Expr::Lit(literal) => match number(&literal.lit) {
                Ok((negative, number, _)) => return Some(Bound::Literal { negative, number }),
                Err(why) => why,
            },
            Expr::Unary(syn::ExprUnary { op: UnOp::Neg(_), expr, .. }) => {
                let Bound::Literal { number, .. } = self.bound(expr)? else { return None };
                return Some(Bound::Literal { negative: true, number });
            }
            Expr::Path(path) => {
                let at = names::last(&path.path).span();
                let slot = self.slot(at);
                return self.constant_site(at, &slot, path).map(|site| Bound::Constant { site });
            }
            _ => "kernels cannot contain this kind of pattern",
        };
        self.reject(&value.to_token_stream(), why);
        None
    }
}

/// By name, since a variant of a generic enum cannot be evaluated without its arguments.
fn unit_variant(name: &Ident, declared: Option<SiteId>) -> Pattern {
    Pattern::Named { name: names::text(name), declared, fields: Vec::new(), is_path: true }
}

/// Whether this is `..`, with or without a name.
pub(super) fn is_rest(pattern: &Pat) -> bool {
    match pattern {
        Pat::Ident(PatIdent { subpat: Some((_, inner)), .. }) => is_rest(inner),
        _ => matches!(pattern, Pat::Rest(_)),
    }
}
