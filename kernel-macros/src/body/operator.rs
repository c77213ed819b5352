//! Operators. The witness keeps the real operator, because the types of literals depend on it.

use super::Walker;
use super::known::Known;
use crate::names;
use anykern_syntax::{BinaryOp, ExprKind, SiteId, UnaryOp};
use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{BinOp, Expr, UnOp};

/// The operator, and whether it assigns. `&&` and `||` have none.
fn classify(op: &BinOp) -> Option<(BinaryOp, bool)> {
    macro_rules! table {
        ($($plain:ident $(/ $assign:ident)?),*) => {
            match op {
                $(BinOp::$plain(_) => Some((BinaryOp::$plain, false)),
                $(BinOp::$assign(_) => Some((BinaryOp::$plain, true)),)?)*
                _ => None,
            }
        };
    }
    table! {
        Add / AddAssign, Sub / SubAssign, Mul / MulAssign, Div / DivAssign, Rem / RemAssign,
        BitAnd / BitAndAssign, BitOr / BitOrAssign, BitXor / BitXorAssign,
        Shl / ShlAssign, Shr / ShrAssign, Eq, Ne, Lt, Le, Gt, Ge
    }
}

/// Whether evaluating an expression can change a variable.
fn may_write(expr: &Expr) -> bool {
    match expr {
        Expr::Lit(_) | Expr::Path(_) => false,
        Expr::Paren(syn::ExprParen { expr, .. })
        | Expr::Group(syn::ExprGroup { expr, .. })
        | Expr::Unary(syn::ExprUnary { expr, .. })
        | Expr::Cast(syn::ExprCast { expr, .. })
        | Expr::Field(syn::ExprField { base: expr, .. }) => may_write(expr),
        Expr::Index(index) => may_write(&index.expr) || may_write(&index.index),
        Expr::Array(array) => array.elems.iter().any(may_write),
        Expr::Binary(binary) => {
            classify(&binary.op).is_some_and(|(_, assigns)| assigns)
                || may_write(&binary.left)
                || may_write(&binary.right)
        }
        _ => true,
    }
}

/// Whether this is a bare name, which means one place whenever it is evaluated.
fn is_variable(expr: &Expr) -> bool {
    matches!(names::ungrouped(expr), Expr::Path(_))
}

impl Walker<'_> {
    /// Makes the witness show the type of an operand, which may be a place. Gives its slot.
    fn observe_operand(&mut self, at: Span, operand: &mut Expr, known: Known) -> TokenStream {
        let (ak, slot) = (self.private(at), self.slot(at));
        *operand = Expr::Verbatim(quote!((*#ak::at(#slot, &(#operand)))));
        // The bound on the site must not choose a literal's type before the real operator has.
        if known == Known::Primitive { quote!(#ak::settled(#slot)) } else { quote!(#slot) }
    }

    fn operator_site(
        &mut self,
        at: Span,
        key: &str,
        left: &TokenStream,
        right: &TokenStream,
    ) -> Option<SiteId> {
        let (ak, key) = (self.private(at), format_ident!("{key}"));
        self.site(at, quote_spanned!(names::generated(at)=> operator_site::<#ak::op::#key, _, _>(#left, #right)))
    }

    pub(super) fn unary(&mut self, expr: &mut Expr, cast: Option<SiteId>) -> ExprKind {
        let Expr::Unary(unary) = expr else { unreachable!() };
        let (op, key) = match unary.op {
            UnOp::Neg(_) => (UnaryOp::Neg, "Neg"),
            UnOp::Not(_) => (UnaryOp::Not, "Not"),
            _ => return ExprKind::Deref { operand: self.boxed(&mut unary.expr) },
        };
        if self.ak.is_none() || self.known(&unary.expr).is_operand() {
            return ExprKind::Unary {
                op,
                operand: Box::new(self.hinted(&mut unary.expr, cast)),
                site: None,
            };
        }
        if cast.is_some() && matches!(*unary.expr, Expr::Block(_)) {
            return self.reject(
                &unary.expr,
                "put this block in a `let`, so that its type does not depend on the cast",
            );
        }
        let (at, operand) = (unary.op.span(), self.boxed(&mut unary.expr));
        let (ak, slot) =
            (self.private(at), self.observe_operand(at, &mut unary.expr, Known::Nothing));
        ExprKind::Unary {
            op,
            operand,
            site: self.operator_site(at, key, &slot, &quote!(#ak::Slot::<()>::NEW)),
        }
    }

    pub(super) fn binary(&mut self, expr: &mut Expr) -> ExprKind {
        let Expr::Binary(binary) = expr else { unreachable!() };
        let Some((op, assigns)) = classify(&binary.op) else {
            let (left, right) = (self.boxed(&mut binary.left), self.boxed(&mut binary.right));
            let is_and = matches!(binary.op, BinOp::And(_));
            return if is_and {
                ExprKind::And { left, right }
            } else {
                ExprKind::Or { left, right }
            };
        };
        let known = (self.known(&binary.left), self.known(&binary.right));
        let order_matters = assigns
            && (may_write(&binary.left) || may_write(&binary.right) && !is_variable(&binary.left));
        let (left, right) = (self.boxed(&mut binary.left), self.boxed(&mut binary.right));
        let mut order = None;
        let site = if self.ak.is_none() || known.0.is_operand() && known.1.is_operand() {
            None
        } else {
            let key = match op {
                BinaryOp::Eq | BinaryOp::Ne => "PartialEq".to_owned(),
                _ if op.compares() => "PartialOrd".to_owned(),
                _ if assigns => format!("{op:?}Assign"),
                _ => format!("{op:?}"),
            };
            let at = binary.op.span();
            let left = self.observe_operand(at, &mut binary.left, known.0);
            let right = self.observe_operand(at, &mut binary.right, known.1);
            if order_matters {
                order = self.site(at, quote!(probe::sides(#left, #right).__order_site()));
            }
            self.operator_site(at, &key, &left, &right)
        };
        if assigns {
            ExprKind::CompoundAssign { op, place: left, value: right, site, order }
        } else {
            ExprKind::Binary { op, left, right, site }
        }
    }

    pub(super) fn index(&mut self, expr: &mut Expr) -> ExprKind {
        let needs_site = self.ak.is_some() && self.known(expr) != Known::Primitive;
        let Expr::Index(access) = expr else { unreachable!() };
        let (base, index) = (self.boxed(&mut access.expr), self.boxed(&mut access.index));
        let site = needs_site.then(|| {
            let at = access.bracket_token.span.join();
            let base = self.observe_operand(at, &mut access.expr, Known::Nothing);
            let index = self.observe(at, &mut access.index);
            self.operator_site(at, "Index", &base, &quote!(#index))
        });
        ExprKind::Index { base, index, site: site.flatten() }
    }
}
