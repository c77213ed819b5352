//! Expressions that make values.

use super::{Walker, self_variable, unit};
use crate::names;
use anykern_syntax as tree;
use anykern_syntax::{ExprKind, Line, Number, SiteId, TypeRef};
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::{Expr, ExprPath, Lit, RangeLimits, Type};

/// The digits of a numeric literal and its suffix, or why kernels cannot have this literal.
pub(super) fn number(literal: &Lit) -> Result<(bool, Number, &str), &'static str> {
    let (digits, suffix, is_float) = match literal {
        Lit::Byte(byte) => {
            return Ok((false, Number::Integer { value: byte.value().into() }, "u8"));
        }
        Lit::Int(int) => (int.base10_digits(), int.suffix(), int.suffix().starts_with('f')),
        Lit::Float(float) => (float.base10_digits(), float.suffix(), true),
        _ => return Err("kernels have no text, only numbers and `bool`s"),
    };
    let (negative, digits) =
        digits.strip_prefix('-').map_or((false, digits), |digits| (true, digits));
    let number = match digits.parse() {
        _ if is_float => Number::Float { digits: digits.to_owned() },
        Ok(value) if !suffix.ends_with("128") => Number::Integer { value },
        _ => return Err("kernels have integers of up to 64 bits"),
    };
    Ok((negative, number, suffix))
}

impl Walker<'_> {
    pub(super) fn expr(&mut self, expr: &mut Expr) -> tree::Expr {
        self.hinted(expr, None)
    }

    pub(super) fn boxed(&mut self, expr: &mut Expr) -> Box<tree::Expr> {
        Box::new(self.expr(expr))
    }

    pub(super) fn optional(&mut self, expr: &mut Option<Box<Expr>>) -> Option<Box<tree::Expr>> {
        expr.as_mut().map(|expr| self.boxed(expr))
    }

    pub(super) fn list<'e>(
        &mut self,
        exprs: impl IntoIterator<Item = &'e mut Expr>,
    ) -> Vec<tree::Expr> {
        exprs.into_iter().map(|expr| self.expr(expr)).collect()
    }

    /// Walks an expression that may be the operand of a cast to the type in site `cast`. rustc
    /// gives that type to a literal there, unless a wrapper in the witness hides it.
    pub(super) fn hinted(&mut self, expr: &mut Expr, cast: Option<SiteId>) -> tree::Expr {
        let at = anchor(expr).map_or(Line::default(), |span| self.line(span));
        let kind = match expr {
            Expr::Paren(syn::ExprParen { expr, .. }) | Expr::Group(syn::ExprGroup { expr, .. }) => {
                return self.hinted(expr, cast);
            }
            Expr::Lit(_) => self.literal(expr, cast),
            Expr::Path(_) => self.path(expr),
            Expr::Const(block) => self.constant(block.const_token.span, expr),
            Expr::Infer(_) => ExprKind::Discard,
            Expr::Tuple(tuple) => ExprKind::Tuple { fields: self.list(&mut tuple.elems) },
            Expr::Array(array) => ExprKind::Array { elements: self.list(&mut array.elems) },
            Expr::Repeat(_) => self.repeat(expr),
            Expr::Struct(_) => self.struct_literal(expr),
            Expr::Range(range) => ExprKind::Range {
                start: self.optional(&mut range.start),
                end: self.optional(&mut range.end),
                inclusive: matches!(range.limits, RangeLimits::Closed(_)),
            },
            Expr::Field(field) => ExprKind::Field {
                base: self.boxed(&mut field.base),
                name: names::member(&field.member),
            },
            Expr::Reference(borrow) => {
                let (mutable, operand) =
                    (borrow.mutability.is_some(), self.boxed(&mut borrow.expr));
                if mutable {
                    self.scope.note_replaced(&operand);
                }
                ExprKind::Borrow { mutable, operand }
            }
            Expr::Cast(_) => self.cast(expr),
            Expr::Assign(assign) => self.assign(assign),
            Expr::Unary(_) => self.unary(expr, cast),
            Expr::Binary(_) => self.binary(expr),
            Expr::Index(_) => self.index(expr),
            Expr::Call(_) => self.call(expr),
            Expr::MethodCall(_) => self.method_call(expr),
            Expr::Macro(_) => self.macro_call(expr),
            Expr::Unsafe(block) => self.reject(
                &block.unsafe_token,
                "kernels cannot contain `unsafe`; their checks are optimised for you",
            ),
            _ => self.control(expr, cast),
        };
        tree::Expr { at, kind }
    }

    /// Passes an expression through a new slot in the witness.
    pub(super) fn observe(&mut self, at: Span, expr: &mut Expr) -> syn::Ident {
        let (ak, slot) = (self.private(at), self.slot(at));
        *expr = Expr::Verbatim(quote_spanned!(names::generated(at)=> #ak::see(#slot, #expr)));
        slot
    }

    fn literal(&mut self, expr: &mut Expr, cast: Option<SiteId>) -> ExprKind {
        let Expr::Lit(syn::ExprLit { lit, .. }) = expr else { unreachable!() };
        if let Lit::Bool(literal) = lit {
            return ExprKind::Bool { value: literal.value };
        }
        let at = lit.span();
        if let Lit::ByteStr(_) = lit {
            return self.constant(at, expr);
        }
        let (negative, number, suffix) = match number(lit) {
            Ok((negative, number, suffix)) => (negative, number, suffix.to_owned()),
            Err(why) => return self.reject(expr, why),
        };
        let ty = if !suffix.is_empty() {
            TypeRef::Named { name: suffix }
        } else if let Some(site) = cast {
            TypeRef::CastTo { site }
        } else {
            let slot = self.observe(at, expr);
            self.site(at, quote!(scalar_site(#slot)))
                .map_or(TypeRef::Open, |site| TypeRef::Site { site })
        };
        let kind = ExprKind::Literal { number, ty };
        if negative {
            let operand = Box::new(tree::Expr { at: Line::default(), kind });
            return ExprKind::Unary { op: tree::UnaryOp::Neg, operand, site: None };
        }
        kind
    }

    /// The name in a path that could be a local, with `self` as the witness spells it.
    pub(super) fn local_name(path: &ExprPath) -> Option<syn::Ident> {
        let name = path.path.get_ident().filter(|_| path.qself.is_none())?;
        Some(if name == "self" { self_variable(name.span()) } else { name.clone() })
    }

    fn path(&mut self, expr: &mut Expr) -> ExprKind {
        let Expr::Path(path) = expr else { unreachable!() };
        if let Some(name) = Self::local_name(path)
            && let Some(variable) = self.variable(&name)
        {
            path.path = name.into();
            return ExprKind::Local { variable };
        }
        let name = names::last(&path.path).clone();
        if name == "None" || self.ak.is_none() && names::is_capitalised(&name) {
            self.construct(&name, Vec::new(), None, None, expr)
        } else if path.path.get_ident().is_some_and(|name| self.const_parameters.contains(name)) {
            self.constant(name.span(), expr)
        } else if !names::is_capitalised(&name) {
            self.function_value(expr)
        } else {
            self.constant_or_constructor(name.span(), expr)
        }
    }

    fn constant_or_constructor(&mut self, at: Span, expr: &mut Expr) -> ExprKind {
        let (ak, slot, all) = (self.private(at), self.slot(at), super::constants());
        let read = quote_spanned!(names::generated(at)=> probe::capitalised(#slot).__value_site(&#expr, &mut #all));
        let site = self.site(at, read);
        *expr = Expr::Verbatim(quote!((*#ak::at(#slot, &#expr))));
        site.map_or_else(unit, |site| ExprKind::Constant { site })
    }

    fn constant(&mut self, at: Span, expr: &mut Expr) -> ExprKind {
        let (ak, slot) = (self.private(at), self.slot(at));
        let site = self.constant_site(at, &slot, expr);
        *expr = Expr::Verbatim(quote!((*#ak::at(#slot, &#expr))));
        site.map_or_else(unit, |site| ExprKind::Constant { site })
    }

    fn repeat(&mut self, expr: &mut Expr) -> ExprKind {
        let Expr::Repeat(repeat) = expr else { unreachable!() };
        let (element, at) = (self.boxed(&mut repeat.expr), repeat.semi_token.span);
        let read = if let Expr::Infer(_) = *repeat.len {
            let slot = self.observe(at, expr);
            quote!(length_site(#slot))
        } else {
            let len = &repeat.len;
            quote!(Site::Length(#len))
        };
        self.site(at, read).map_or_else(unit, |len| ExprKind::Repeat { element, len })
    }

    fn struct_literal(&mut self, expr: &mut Expr) -> ExprKind {
        let Expr::Struct(literal) = expr else { unreachable!() };
        let mut fields = Vec::new();
        for field in &mut literal.fields {
            field.colon_token.get_or_insert_default();
            fields.push((names::member(&field.member), self.expr(&mut field.expr)));
        }
        let (path, base) = (literal.path.clone(), self.optional(&mut literal.rest));
        let mut built = self.construct(names::last(&path), fields, base, None, expr);
        if let ExprKind::Construct { constructor, base: None, .. } = &mut built
            && super::variant::may_be_renamed(&path)
        {
            *constructor =
                self.slots.latest.clone().and_then(|slot| self.variant_site(&path, &slot));
        }
        built
    }

    /// A struct or a variant, whose fields have been walked.
    pub(super) fn construct(
        &mut self,
        name: &syn::Ident,
        fields: Vec<(String, tree::Expr)>,
        base: Option<Box<tree::Expr>>,
        constructor: Option<SiteId>,
        expr: &mut Expr,
    ) -> ExprKind {
        let slot = self.observe(name.span(), expr);
        let site =
            self.site(name.span(), quote_spanned!(names::generated(name.span())=> adt_site(#slot)));
        ExprKind::Construct { name: names::text(name), site, constructor, fields, base }
    }

    fn cast(&mut self, expr: &mut Expr) -> ExprKind {
        let Expr::Cast(cast) = expr else { unreachable!() };
        let (at, target) = (cast.as_token.span, cast.ty.to_token_stream());
        let site = if let Type::Infer(_) = *cast.ty {
            None
        } else {
            let ak = self.private(at);
            self.site(at, quote!(scalar_site(#ak::Slot::<#target>::NEW)))
        };
        let operand = Box::new(self.hinted(&mut cast.expr, site));
        let site = site.or_else(|| {
            let slot = self.observe(at, expr);
            self.site(at, quote!(scalar_site(#slot)))
        });
        let ty =
            site.map_or(TypeRef::Named { name: target.to_string() }, |site| TypeRef::Site { site });
        ExprKind::Cast { operand, ty }
    }

    fn assign(&mut self, assign: &mut syn::ExprAssign) -> ExprKind {
        if let Some(part) = unsupported_assignee(&assign.left) {
            return self.reject(
                &part,
                "kernels can take apart only whole tuples and arrays in an assignment; use `let`",
            );
        }
        let place = self.boxed(&mut assign.left);
        self.scope.note_replaced(&place);
        ExprKind::Assign { place, value: self.boxed(&mut assign.right) }
    }
}

fn unsupported_assignee(place: &Expr) -> Option<TokenStream> {
    match place {
        Expr::Struct(_) | Expr::Call(_) | Expr::Range(_) => Some(place.to_token_stream()),
        Expr::Tuple(syn::ExprTuple { elems, .. }) | Expr::Array(syn::ExprArray { elems, .. }) => {
            elems.iter().find_map(unsupported_assignee)
        }
        Expr::Paren(paren) => unsupported_assignee(&paren.expr),
        _ => None,
    }
}

/// The token whose line stands for an expression that can fault or be refused.
fn anchor(expr: &Expr) -> Option<Span> {
    use syn::spanned::Spanned;
    Some(match expr {
        Expr::Assign(assign) => assign.eq_token.span,
        Expr::Binary(binary) => binary.op.span(),
        Expr::Unary(unary) => unary.op.span(),
        Expr::Index(index) => index.bracket_token.span.open(),
        Expr::Field(field) => field.dot_token.span,
        Expr::Call(call) => call.paren_token.span.open(),
        Expr::MethodCall(call) => call.method.span(),
        Expr::Macro(call) => call.mac.bang_token.span,
        Expr::Struct(literal) => literal.brace_token.span.open(),
        Expr::Repeat(repeat) => repeat.semi_token.span,
        Expr::Cast(cast) => cast.as_token.span,
        Expr::If(branch) => branch.if_token.span,
        Expr::Match(branch) => branch.match_token.span,
        Expr::ForLoop(repeat) => repeat.for_token.span,
        Expr::While(repeat) => repeat.while_token.span,
        Expr::Loop(repeat) => repeat.loop_token.span,
        _ => return None,
    })
}
