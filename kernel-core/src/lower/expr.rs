//! Expressions, as values and as places.

use super::call::{Function, Source};
use super::value::{Kind, Place, Value};
use super::{Lowered, Lowering};
use crate::front::{Adt, Declared, Site, last_segment};
use crate::types::Primitive;
use anykern_syntax::{Expr, ExprKind, SiteId, TypeRef, Variable};
use num_complex::Complex;
use std::cmp::Ordering;
use std::ops::{Range, RangeInclusive};
use std::rc::Rc;

/// What will be done with a place.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Use {
    Read,
    /// It depends on a type that is not yet known.
    MaybeWrite,
    Write,
}

impl Use {
    pub(super) fn writing_if(writes: bool) -> Use {
        if writes { Use::Write } else { Use::Read }
    }
}

fn primitive(name: &str) -> Option<Primitive> {
    use Primitive::{Bool, F32, F64, I8, I16, I32, I64, U8, U16, U32, U64};
    let names = [
        "bool", "u8", "u16", "u32", "u64", "usize", "i8", "i16", "i32", "i64", "isize", "f32",
        "f64",
    ];
    let types = [Bool, U8, U16, U32, U64, U64, I8, I16, I32, I64, I64, F32, F64];
    names.iter().position(|known| *known == name).map(|position| types[position])
}

/// The type of core's that a tree without sites means by this struct or variant.
pub(super) fn core_type(name: &str) -> Option<&'static Adt> {
    match name {
        "None" | "Some" => Some(Option::<()>::ADT),
        "Ok" | "Err" => Some(Result::<(), ()>::ADT),
        "Less" | "Equal" | "Greater" => Some(Ordering::ADT),
        "Complex" => Some(Complex::<()>::ADT),
        _ => None,
    }
}

impl Lowering {
    pub(super) fn site(&self, site: SiteId) -> Site {
        self.frame.instance.sites[site as usize]
    }

    pub(super) fn expr(&mut self, expr: &Expr) -> Lowered {
        self.on_line(expr.at, |this| this.value_of(expr))
    }

    pub(super) fn exprs(&mut self, exprs: &[Expr]) -> Lowered<Vec<Value>> {
        exprs.iter().map(|expr| self.expr(expr)).collect()
    }

    fn value_of(&mut self, expr: &Expr) -> Lowered {
        match &expr.kind {
            ExprKind::Bool { value } => Ok(Value::bool(self.truth(*value))),
            ExprKind::Literal { .. } => self.literal_like(expr, None),
            ExprKind::Text { text } => {
                Ok(Value::Record(Kind::Text(text.as_str().into()), Rc::default()))
            }
            ExprKind::Constant { site } => self.constant(*site),
            ExprKind::Item { site: Some(site), .. }
                if !matches!(self.site(*site), Site::Call(_)) =>
            {
                self.constant(*site)
            }
            ExprKind::Item { name, site } => Ok(self.function(name, *site).into()),
            ExprKind::Local { .. }
            | ExprKind::Field { .. }
            | ExprKind::Index { .. }
            | ExprKind::Deref { .. } => {
                let place = self.place_of(expr, Use::Read)?;
                self.load(&place)
            }
            ExprKind::Tuple { fields } => self.exprs(fields).map(Value::tuple),
            ExprKind::Array { elements } => {
                let elements = self.exprs(elements)?;
                self.array(&elements)
            }
            ExprKind::Repeat { element, len } => self.repeated(element, *len),
            ExprKind::Construct { name, site, constructor, fields, base } => {
                self.construct((name, *constructor), *site, fields, base.as_deref())
            }
            ExprKind::Range { start, end, inclusive } => {
                self.range(start.as_deref(), end.as_deref(), *inclusive)
            }
            ExprKind::Borrow { mutable, operand } => {
                let place = self.place(operand, Use::writing_if(*mutable))?;
                Ok(Value::reference(if *mutable { self.writable(place)? } else { place }))
            }
            ExprKind::Unary { op, operand, site } => self.unary_operator(*op, operand, *site),
            ExprKind::Binary { op, left, right, site } => {
                self.binary_operator(*op, left, right, *site)
            }
            ExprKind::Assign { place, value } => {
                let value = self.expr(value)?;
                self.assign(place, &value).map(|()| Value::unit())
            }
            ExprKind::CompoundAssign { op, place, value, site, order } => {
                self.compound_assign(*op, place, value, *site, *order)
            }
            ExprKind::Cast { operand, ty } => self.cast_expr(operand, ty),
            ExprKind::Call { name, args, site } => {
                let args = self.exprs(args)?;
                self.invoke(&self.function(name, *site), args)
            }
            ExprKind::Method { name, receiver, args, site } => {
                self.method_call(&self.function(name, *site), receiver, args)
            }
            ExprKind::Apply { callee, args } => {
                let (callee, args) = (self.place(callee, Use::MaybeWrite)?, self.exprs(args)?);
                self.apply(callee, args)
            }
            ExprKind::Closure { closure } => self.closure(closure),
            ExprKind::Panic { message } => self.panic(message),
            ExprKind::Print { to_stderr, message } => self.print(*to_stderr, message),
            _ => self.control(expr),
        }
    }

    pub(super) fn place(&mut self, expr: &Expr, used: Use) -> Lowered<Place> {
        self.on_line(expr.at, |this| this.place_of(expr, used))
    }

    fn place_of(&mut self, expr: &Expr, used: Use) -> Lowered<Place> {
        match &expr.kind {
            ExprKind::Local { variable } => {
                let local = match *variable {
                    Variable::Only { local } => local,
                    Variable::Shadowed { site } if let Site::Local(local) = self.site(site) => {
                        local
                    }
                    Variable::Shadowed { .. } => unreachable!("the macro wrote this site"),
                };
                self.frame
                    .locals
                    .get(&local)
                    .cloned()
                    .map_or_else(|| self.mismatch("a variable"), Ok)
            }
            ExprKind::Field { base, name } => {
                let base = self.place(base, used)?;
                self.named_field(base, name)
            }
            ExprKind::Deref { operand } => {
                let pointer = self.place(operand, used)?;
                self.referent(&pointer)?.map_or_else(|| self.mismatch("a reference"), Ok)
            }
            ExprKind::Index { base, index, site } => {
                let (base, index) = (self.place(base, used)?, self.expr(index)?);
                self.index(base, index, *site, used)
            }
            _ => match self.value_of(expr)? {
                value if used == Use::Read || matches!(value, Value::Ref(_)) => {
                    Ok(Place::Value(value))
                }
                value => self.variable("temporary", &value),
            },
        }
    }

    pub(super) fn constant(&mut self, site: SiteId) -> Lowered {
        let position = match self.site(site) {
            Site::Constant(position) => position,
            Site::Dropped(ty) => return self.has_destructor(ty),
            Site::Constructor(adt, position) => {
                let (name, source) = (adt.name.into(), Source::Constructor(adt, position));
                return Ok(Function { name, source }.into());
            }
            _ => {
                return self.reject(
                    "kernels take a function only by its own name, which must start in lower case",
                );
            }
        };
        let instance = self.frame.instance.clone();
        self.datum(&instance.constants[position])
    }

    pub(super) fn function(&self, name: &str, site: Option<SiteId>) -> Function {
        let source = match site.map(|site| self.site(site)) {
            Some(Site::Call(callee)) => Source::Call(callee),
            Some(Site::Operator(methods)) => Source::Impl(methods),
            _ => Source::Library,
        };
        Function { name: name.into(), source }
    }

    pub(super) fn type_of(&self, ty: &TypeRef) -> Option<Primitive> {
        match ty {
            TypeRef::Site { site } | TypeRef::CastTo { site }
                if let Site::Scalar(ty) = self.site(*site) =>
            {
                Some(ty)
            }
            TypeRef::Named { name } => primitive(name),
            _ => None,
        }
    }

    /// Any expression, where a literal with no type of its own takes that of `other`.
    pub(super) fn literal_like(&mut self, expr: &Expr, other: Option<&Value>) -> Lowered {
        let ExprKind::Literal { number, ty } = &expr.kind else { return self.expr(expr) };
        let is_float = matches!(number, anykern_syntax::Number::Float { .. });
        let ty = match (self.type_of(ty), ty) {
            // A cast gives its type only to a literal of the same kind.
            (Some(target), TypeRef::CastTo { .. }) if target.is_float() != is_float => {
                if is_float {
                    Primitive::F64
                } else {
                    Primitive::I32
                }
            }
            (Some(ty), _) => ty,
            (None, _) => match other.map(|other| self.stripped(other)).transpose()? {
                Some(Value::Scalar(other)) => other.ty,
                _ if is_float => Primitive::F64,
                _ => Primitive::U64,
            },
        };
        self.literal(number, ty).map(Value::Scalar)
    }

    fn repeated(&mut self, element: &Expr, len: SiteId) -> Lowered {
        let Site::Length(len) = self.site(len) else { unreachable!("the macro wrote this site") };
        Ok(Value::Array(Rc::new(Place::Value(self.expr(element)?)), self.array_len(len)?))
    }

    fn construct(
        &mut self,
        (name, declared): (&str, Option<SiteId>),
        site: Option<SiteId>,
        given: &[(String, Expr)],
        base: Option<&Expr>,
    ) -> Lowered {
        let values =
            given.iter().map(|(_, field)| self.expr(field)).collect::<Lowered<Vec<_>>>()?;
        let adt = match site.map(|site| self.site(site)) {
            Some(Site::Adt(adt)) => adt,
            Some(Site::Dropped(ty)) => return self.has_destructor(ty),
            _ if let Some(adt) = core_type(name) => adt,
            _ => {
                let names: Vec<_> = given.iter().map(|(name, _)| name.as_str()).collect();
                return Ok(Value::Record(Kind::library(name, &names), values.into()));
            }
        };
        let (position, base) = (
            self.variant_position(adt, name, declared)?,
            base.map(|base| self.place(base, Use::Read)).transpose()?,
        );
        let mut fields = Vec::new();
        for (i, field) in adt.variants[position].fields.iter().enumerate() {
            fields.push(match (given.iter().position(|(name, _)| name == field), &base) {
                (Some(written), _) => values[written].clone(),
                (None, Some(base)) => self.field(base, 0, i).and_then(|field| self.load(&field))?,
                (None, None) => return self.renamed(adt, name),
            });
        }
        if base.is_none() && fields.len() != values.len() {
            return self.renamed(adt, name);
        }
        Ok(self.variant(adt, position, fields.into()))
    }

    /// `declared` has the variant's own name, where `name` may not be that.
    pub(super) fn variant_position(
        &self,
        adt: &Adt,
        name: &str,
        declared: Option<SiteId>,
    ) -> Lowered<usize> {
        let name = match declared.map(|site| self.site(site)) {
            Some(Site::Type(path)) => &last_segment(path),
            Some(_) if adt.is_enum => {
                let ty = adt.own_name();
                return self.reject(format!(
                    "in a kernel, write this variant with its enum: `{ty}::{name}`"
                ));
            }
            _ => name,
        };
        let found = adt.variants.iter().position(|variant| !adt.is_enum || variant.name == name);
        found.map_or_else(|| self.renamed(adt, name), Ok)
    }

    fn has_destructor(&self, ty: &str) -> Lowered {
        self.reject(format!("`{ty}` needs `Drop`, and kernels run no destructors"))
    }

    fn renamed<T>(&self, adt: &Adt, name: &str) -> Lowered<T> {
        self.reject(format!("`{name}` is not how `{}` names a variant; in a kernel, use the name that it was declared with", adt.name))
    }

    fn range(&mut self, start: Option<&Expr>, end: Option<&Expr>, inclusive: bool) -> Lowered {
        let mut bounds = start
            .into_iter()
            .chain(end)
            .map(|bound| self.expr(bound))
            .collect::<Lowered<Vec<_>>>()?;
        let kind = match (start, end, inclusive) {
            (Some(_), Some(_), false) => Kind::Struct(Range::<()>::ADT),
            (Some(_), Some(_), true) => {
                bounds.push(Value::bool(self.truth(false)));
                Kind::Struct(RangeInclusive::<()>::ADT)
            }
            (Some(_), None, _) => Kind::library("RangeFrom", &["start"]),
            (None, Some(_), false) => Kind::library("RangeTo", &["end"]),
            (None, Some(_), true) => Kind::library("RangeToInclusive", &["end"]),
            (None, None, _) => Kind::library("RangeFull", &[]),
        };
        Ok(Value::Record(kind, bounds.into()))
    }
}
