//! Operators as they are written: the order of their operands, and the impl that they lead to.

use super::expr::Use;
use super::place::Form;
use super::value::{Place, Scalar, Value};
use super::{Lowered, Lowering};
use crate::front::{Adt, Site};
use crate::ir;
use crate::types::Primitive;
use anykern_syntax::{BinaryOp, Expr, ExprKind, SiteId, TypeRef, UnaryOp};

impl Lowering {
    pub(super) fn unary_operator(
        &mut self,
        op: UnaryOp,
        operand: &Expr,
        site: Option<SiteId>,
    ) -> Lowered {
        // The least integer is written as the negation of a literal that does not fit.
        if let ExprKind::Literal { .. } = operand.kind {
            let literal = self.expr(operand).and_then(|literal| self.scalar(&literal))?;
            return Ok(Value::Scalar(self.negate(op, literal)));
        }
        let (name, operand) = (if op == UnaryOp::Neg { "neg" } else { "not" }, self.expr(operand)?);
        match site {
            Some(_) => self.invoke(&self.function(name, site), vec![operand]),
            None => self.builtin_unary(op, &operand),
        }
    }

    pub(super) fn binary_operator(
        &mut self,
        op: BinaryOp,
        left: &Expr,
        right: &Expr,
        site: Option<SiteId>,
    ) -> Lowered {
        if site.is_some() {
            let mut operands = vec![self.expr(left)?, self.expr(right)?];
            if op.compares() {
                operands = operands
                    .into_iter()
                    .map(|operand| Value::reference(Place::Value(operand)))
                    .collect();
            }
            return self.invoke(&self.function(op.method(), site), operands);
        }
        let (a, b) = if let ExprKind::Literal { .. } = left.kind {
            let b = self.expr(right)?;
            (self.literal_like(left, Some(&b))?, b)
        } else {
            let a = self.expr(left)?;
            (a.clone(), self.literal_like(right, Some(&a))?)
        };
        self.builtin_binary(op, &a, &b)
    }

    pub(super) fn compound_assign(
        &mut self,
        op: BinaryOp,
        place: &Expr,
        value: &Expr,
        site: Option<SiteId>,
        order: Option<SiteId>,
    ) -> Lowered {
        let function = self.function(&format!("{}_assign", op.method()), site);
        if site.is_some() && !self.is_builtin(&function) {
            let place = self.place(place, Use::Write)?;
            let args = vec![Value::reference(place), self.expr(value)?];
            return self.invoke(&function, args);
        }
        // Where it sees primitives, Rust evaluates the right side first.
        let is_late = matches!(value.kind, ExprKind::Literal { .. })
            || order.is_some_and(|order| matches!(self.site(order), Site::RightFirst(false)));
        let early = if is_late { None } else { Some(self.expr(value)?) };
        let place = self.place(place, Use::Write)?;
        let (old, operand) = match early {
            None if let ExprKind::Literal { .. } = value.kind => {
                let old = self.load(&place)?;
                (old.clone(), self.literal_like(value, Some(&old))?)
            }
            _ => {
                let operand = early.map_or_else(|| self.expr(value), Ok)?;
                (self.load(&place)?, operand)
            }
        };
        let new = self.builtin_binary(op, &old, &operand)?;
        self.store(&place, &new).map(|()| Value::unit())
    }

    pub(super) fn assign(&mut self, target: &Expr, value: &Value) -> Lowered<()> {
        match (&target.kind, value) {
            (ExprKind::Discard, _) => Ok(()),
            (ExprKind::Tuple { fields }, Value::Record(_, values)) => fields
                .iter()
                .zip(&values[..])
                .try_for_each(|(field, value)| self.assign(field, value)),
            (ExprKind::Array { elements }, &Value::Array(_, len)) => {
                let values = self.elements(value, len)?;
                elements
                    .iter()
                    .zip(&values[..])
                    .try_for_each(|(element, value)| self.assign(element, value))
            }
            _ => {
                let place = self.place(target, Use::Write)?;
                self.store(&place, value)
            }
        }
    }

    pub(super) fn cast_expr(&mut self, operand: &Expr, ty: &TypeRef) -> Lowered {
        let (Some(ty), value) = (self.type_of(ty), self.expr(operand)?) else {
            return self.mismatch("a cast to a number");
        };
        let scalar = match value {
            Value::Enum(adt, tag, _) => self.discriminant(adt, tag),
            value => self.scalar(&value)?,
        };
        Ok(Value::Scalar(self.cast(scalar, ty)))
    }

    /// What `as i64` gives for the variant at this position.
    pub(super) fn discriminant(&mut self, adt: &Adt, tag: ir::Value) -> Scalar {
        let position = Scalar { ty: Primitive::U32, ir: tag };
        let mut found = self.cast(position, Primitive::I64);
        for (number, variant) in
            (0..).zip(adt.variants).filter(|(number, variant)| variant.discriminant != *number)
        {
            let (number, discriminant) = (
                self.number(Primitive::U32, number as u64),
                self.index_constant(variant.discriminant as u64),
            );
            let is_it = self.relation(BinaryOp::Eq, position, number);
            found.ir = self.op(ir::Type::I64, ir::Op::Select(is_it, discriminant, found.ir));
        }
        found
    }

    pub(super) fn index(
        &mut self,
        base: Place,
        index: Value,
        site: Option<SiteId>,
        used: Use,
    ) -> Lowered<Place> {
        let shared = self.function("index", site);
        let element = if site.is_some() && !self.is_builtin(&shared) {
            let unique = self.function("index_mut", site);
            let function = match used {
                Use::Write if self.is_missing(&unique) => {
                    return self.reject("this type's `impl IndexMut` needs `#[device]`");
                }
                Use::Read => shared,
                _ if self.is_missing(&unique) => shared,
                _ => unique,
            };
            self.invoke(&function, vec![Value::reference(base), index])?
        } else {
            let base = self.strip(base)?;
            match (self.form(&base)?, index) {
                (Form::Elements, Value::Scalar(index)) => {
                    let len = self.len(&base)?;
                    self.check_index(index, len)?;
                    return self.element(&base, index.ir);
                }
                (Form::Elements, range) => {
                    self.library_function("subslice", vec![Value::reference(base), range])?
                }
                (_, index) => self.builtin_method("index", vec![Value::reference(base), index])?,
            }
        };
        self.referent(&Place::Value(element))?.map_or_else(|| self.mismatch("a reference"), Ok)
    }
}
