//! What the syntax alone proves about a value. An operator on primitives needs no site, and most
//! of a companion's compile time goes to sites.

use super::Walker;
use crate::names;
use syn::{Expr, Lit, Type, UnOp};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Known {
    Nothing,
    Primitive,
    /// A reference to a primitive.
    Reference,
    /// An array or a slice of primitives, or a reference to one.
    Elements,
}

pub(super) fn of_type(ty: &Type) -> Known {
    match names::bare_type(ty) {
        ty if names::is_primitive_type(ty) => Known::Primitive,
        Type::Slice(syn::TypeSlice { elem, .. }) | Type::Array(syn::TypeArray { elem, .. })
            if names::is_primitive_type(elem) =>
        {
            Known::Elements
        }
        Type::Reference(reference) => match of_type(&reference.elem) {
            Known::Primitive => Known::Reference,
            Known::Elements => Known::Elements,
            _ => Known::Nothing,
        },
        _ => Known::Nothing,
    }
}

impl Known {
    /// Whether only core's own operators can apply, given a like operand on the other side.
    pub(super) fn is_operand(self) -> bool {
        matches!(self, Known::Primitive | Known::Reference)
    }
}

impl Walker<'_> {
    /// What is known of an expression that has not yet been walked.
    pub(super) fn known(&self, expr: &Expr) -> Known {
        let primitive_if = |holds| if holds { Known::Primitive } else { Known::Nothing };
        match expr {
            Expr::Path(path) => {
                path.path.get_ident().map_or(Known::Nothing, |name| self.scope.known(name))
            }
            Expr::Paren(syn::ExprParen { expr, .. }) | Expr::Group(syn::ExprGroup { expr, .. }) => {
                self.known(expr)
            }
            Expr::Cast(cast) => of_type(&cast.ty),
            Expr::Lit(literal) => {
                primitive_if(matches!(literal.lit, Lit::Int(_) | Lit::Float(_) | Lit::Bool(_)))
            }
            Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => {
                primitive_if(self.known(&unary.expr) == Known::Reference)
            }
            Expr::Unary(unary) => primitive_if(self.known(&unary.expr).is_operand()),
            Expr::Binary(binary) => primitive_if(
                self.known(&binary.right).is_operand() && self.known(&binary.left).is_operand(),
            ),
            Expr::Index(index) => primitive_if(
                self.known(&index.expr) == Known::Elements
                    && self.known(&index.index) == Known::Primitive,
            ),
            Expr::Repeat(repeat) if self.known(&repeat.expr) == Known::Primitive => Known::Elements,
            _ => Known::Nothing,
        }
    }
}
