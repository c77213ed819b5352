//! Patterns: a test that changes nothing, and then the bindings.

use super::expr::Use;
use super::place::Form;
use super::value::{Len, Place, Scalar, Value};
use super::{Lowered, Lowering, UNREACHABLE};
use crate::ir::{self, Binary, Compare};
use crate::types::Primitive;
use anykern_syntax::{BinaryOp, Bound, LocalId, Pattern, Typed, UnaryOp};
use std::rc::Rc;

fn children(pattern: &Pattern) -> Vec<&Pattern> {
    match pattern {
        Pattern::Wild | Pattern::Equal { .. } | Pattern::Range { .. } => Vec::new(),
        Pattern::Bind { inner, .. } => inner.as_deref().into_iter().collect(),
        Pattern::Positional { first, last, .. } => first.iter().chain(last).collect(),
        Pattern::Named { fields, .. } => fields.iter().map(|(_, field)| field).collect(),
        Pattern::Slice { first, rest, last } => {
            first.iter().chain(rest.as_deref()).chain(last).collect()
        }
        Pattern::Reference { inner } => vec![inner],
        Pattern::Or { cases } => cases.iter().collect(),
    }
}

fn children_mut(pattern: &mut Pattern) -> Vec<&mut Pattern> {
    match pattern {
        Pattern::Wild | Pattern::Equal { .. } | Pattern::Range { .. } => Vec::new(),
        Pattern::Bind { inner, .. } => inner.as_deref_mut().into_iter().collect(),
        Pattern::Positional { first, last, .. } => first.iter_mut().chain(last).collect(),
        Pattern::Named { fields, .. } => fields.iter_mut().map(|(_, field)| field).collect(),
        Pattern::Slice { first, rest, last } => {
            first.iter_mut().chain(rest.as_deref_mut()).chain(last).collect()
        }
        Pattern::Reference { inner } => vec![inner],
        Pattern::Or { cases } => cases.iter_mut().collect(),
    }
}

fn contains(pattern: &Pattern, wanted: fn(&Pattern) -> bool) -> bool {
    wanted(pattern) || children(pattern).into_iter().any(|child| contains(child, wanted))
}

fn binds(pattern: &Pattern) -> bool {
    contains(pattern, |part| matches!(part, Pattern::Bind { .. }))
}

pub(super) fn has_slice(pattern: &Pattern) -> bool {
    contains(pattern, |part| matches!(part, Pattern::Slice { .. }))
}

/// What the pattern does with the place that it matches.
pub(super) fn use_of(pattern: &Pattern) -> Use {
    Use::writing_if(contains(pattern, |part| {
        matches!(part, Pattern::Bind { by_ref: Some(true), .. })
    }))
}

/// The pattern as a list with no `|` that binds, in the order in which Rust tries them.
pub(super) fn alternatives(pattern: &Pattern) -> Vec<Pattern> {
    match pattern {
        _ if !binds(pattern) => vec![pattern.clone()],
        Pattern::Or { cases } => cases.iter().flat_map(alternatives).collect(),
        _ => children(pattern).into_iter().enumerate().fold(
            vec![pattern.clone()],
            |so_far, (position, child)| {
                let options = alternatives(child);
                let with = |whole: &Pattern, option: &Pattern| {
                    let mut whole = whole.clone();
                    *children_mut(&mut whole)[position] = option.clone();
                    whole
                };
                so_far
                    .iter()
                    .flat_map(|whole| options.iter().map(|option| with(whole, option)))
                    .collect()
            },
        ),
    }
}

type Parts<'p> = Vec<(&'p Pattern, Place)>;

impl Lowering {
    /// Whether the value in a place fits a pattern.
    pub(super) fn matches(&mut self, pattern: &Pattern, place: &Place) -> Lowered<ir::Value> {
        match pattern {
            Pattern::Wild | Pattern::Bind { inner: None, .. } => Ok(self.truth(true)),
            Pattern::Bind { inner: Some(inner), .. } | Pattern::Reference { inner } => {
                self.matches(inner, place)
            }
            Pattern::Or { cases } => cases.iter().try_fold(self.truth(false), |so_far, case| {
                self.or_else(so_far, |this| this.matches(case, place))
            }),
            Pattern::Equal { value: Bound::Constant { site } } => {
                let constant = self.constant(*site)?;
                self.equals_constant(place, &constant)
            }
            Pattern::Equal { value } => self.is_within(place, &[(BinaryOp::Eq, Some(value))]),
            Pattern::Range { start, end, inclusive } => {
                let below = if *inclusive { BinaryOp::Le } else { BinaryOp::Lt };
                self.is_within(place, &[(BinaryOp::Ge, start.as_ref()), (below, end.as_ref())])
            }
            Pattern::Positional { .. } | Pattern::Named { .. } | Pattern::Slice { .. } => {
                let place = &self.strip(place.clone())?;
                let has_shape = self.has_shape(pattern, place)?;
                if children(pattern)
                    .iter()
                    .all(|child| matches!(child, Pattern::Wild | Pattern::Bind { inner: None, .. }))
                {
                    return Ok(has_shape);
                }
                self.and_then(has_shape, |this| {
                    this.parts(pattern, place)?.iter().try_fold(
                        this.truth(true),
                        |so_far, (pattern, place)| {
                            this.and_then(so_far, |this| this.matches(pattern, place))
                        },
                    )
                })
            }
        }
    }

    fn is_within(
        &mut self,
        place: &Place,
        bounds: &[(BinaryOp, Option<&Bound>)],
    ) -> Lowered<ir::Value> {
        let value = self.scalar(&Value::reference(place.clone()))?;
        let mut all = None;
        for &(op, bound) in bounds {
            let Some(bound) = bound else { continue };
            let bound = self.bound(bound, value.ty)?;
            let holds = self.relation(op, value, bound);
            all = Some(all.map_or(holds, |others| self.binary(Binary::And, others, holds)));
        }
        Ok(all.unwrap_or_else(|| self.truth(true)))
    }

    fn bound(&mut self, bound: &Bound, ty: Primitive) -> Lowered<Scalar> {
        match bound {
            Bound::Bool { value } => Ok(self.number(Primitive::Bool, (*value).into())),
            Bound::Literal { negative: false, number } => self.literal(number, ty),
            Bound::Literal { negative: true, number } => {
                self.literal(number, ty).map(|size| self.negate(UnaryOp::Neg, size))
            }
            Bound::Constant { site } => {
                self.constant(*site).and_then(|constant| self.scalar(&constant))
            }
        }
    }

    /// A constant in a pattern is compared field by field.
    pub(super) fn equals_constant(
        &mut self,
        place: &Place,
        constant: &Value,
    ) -> Lowered<ir::Value> {
        let (place, constant) = (&self.strip(place.clone())?, self.stripped(constant)?);
        let (has_shape, variant, fields) = match &constant {
            Value::Record(_, fields) => (self.truth(true), Some(0), fields.clone()),
            Value::Enum(_, _, variants) => {
                let variant = variants.iter().position(Option::is_some).ok_or(UNREACHABLE)?;
                (
                    self.is_variant(place, variant)?,
                    Some(variant),
                    variants[variant].clone().unwrap_or_default(),
                )
            }
            Value::Array(_, len) => {
                let (found, wanted) = (self.len(place)?, self.index_constant((*len).into()));
                (self.compare(Compare::Eq, found, wanted), None, self.elements(&constant, *len)?)
            }
            Value::Scalar(_) | Value::Ref(_) => {
                let (value, constant) =
                    (self.scalar(&Value::reference(place.clone()))?, self.scalar(&constant)?);
                return Ok(self.relation(BinaryOp::Eq, value, constant));
            }
        };
        fields.iter().enumerate().try_fold(has_shape, |so_far, (position, field)| {
            self.and_then(so_far, |this| {
                let index = this.index_constant(position as u64);
                let part = match variant {
                    Some(variant) => this.field(place, variant, position)?,
                    None => this.element(place, index)?,
                };
                this.equals_constant(&part, field)
            })
        })
    }

    /// The variant that a pattern names, and the number of its fields.
    fn variant_of(&mut self, pattern: &Pattern, place: &Place) -> Lowered<(Option<usize>, usize)> {
        match (self.form(place)?, pattern) {
            (Form::Record(_, count), _) => Ok((None, count)),
            (
                Form::Enum(adt),
                Pattern::Named { name, declared, .. }
                | Pattern::Positional { name: Some(name), declared, .. },
            ) => {
                let variant = self.variant_position(adt, name, *declared)?;
                Ok((Some(variant), adt.variants[variant].fields.len()))
            }
            _ => self.reject("in a kernel, write a constant in a pattern in capitals"),
        }
    }

    /// Whether the variant or the length is the pattern's.
    fn has_shape(&mut self, pattern: &Pattern, place: &Place) -> Lowered<ir::Value> {
        if let Pattern::Slice { first, rest, last } = pattern {
            let (len, needed) =
                (self.len(place)?, self.index_constant((first.len() + last.len()) as u64));
            return Ok(self.compare(
                if rest.is_some() { Compare::LeU } else { Compare::Eq },
                needed,
                len,
            ));
        }
        match (self.variant_of(pattern, place)?, pattern) {
            ((Some(variant), _), _) => self.is_variant(place, variant),
            ((None, 1..), Pattern::Named { is_path: true, .. }) => {
                self.reject("in a kernel, write a constant in a pattern in capitals")
            }
            _ => Ok(self.truth(true)),
        }
    }

    /// Each inner pattern with its place, once the shape is known to fit.
    fn parts<'p>(&mut self, pattern: &'p Pattern, place: &Place) -> Lowered<Parts<'p>> {
        if let Pattern::Slice { first, rest, last } = pattern {
            return self.slice_parts(first, rest.as_deref(), last, place);
        }
        let (variant, count) = self.variant_of(pattern, place)?;
        let positions: Option<Vec<usize>> = match (pattern, self.form(place)?) {
            (Pattern::Positional { first, last, .. }, _) => count
                .checked_sub(last.len())
                .map(|start| (0..first.len()).chain(start..count).collect()),
            (Pattern::Named { fields, .. }, Form::Record(kind, _)) => {
                fields.iter().map(|(name, _)| kind.position(name)).collect()
            }
            (Pattern::Named { fields, .. }, Form::Enum(adt)) => {
                let declared = adt.variants[variant.unwrap_or_default()].fields;
                fields
                    .iter()
                    .map(|(name, _)| declared.iter().position(|field| field == name))
                    .collect()
            }
            _ => None,
        };
        let Some(positions) = positions else { return self.mismatch("a value with these fields") };
        let part = |(child, position)| {
            Ok((child, self.field(place, variant.unwrap_or_default(), position)?))
        };
        children(pattern).into_iter().zip(positions).map(part).collect()
    }

    fn slice_parts<'p>(
        &mut self,
        first: &'p [Pattern],
        rest: Option<&'p Pattern>,
        last: &'p [Pattern],
        place: &Place,
    ) -> Lowered<Parts<'p>> {
        let (len, named) = (self.len(place)?, (first.len() + last.len()) as u64);
        let mut parts = Vec::new();
        for (position, pattern) in (0..).zip(first) {
            let index = self.index_constant(position);
            parts.push((pattern, self.element(place, index)?));
        }
        if let Some(rest) = rest {
            let (start, left) = (
                self.index_constant(first.len() as u64),
                self.binary_with(Binary::Sub, len, named),
            );
            let is_array = !matches!(place, Place::Run(_, Len::Dynamic(_)));
            let left =
                match self.b.function.as_constant(left).and_then(|left| u32::try_from(left).ok()) {
                    Some(left) if is_array => Len::Fixed(left),
                    _ => Len::Dynamic(left),
                };
            parts.push((rest, self.part(place, start, left)?));
        }
        for (back, pattern) in (1..=last.len() as u64).rev().zip(last) {
            let index = self.binary_with(Binary::Sub, len, back);
            parts.push((pattern, self.element(place, index)?));
        }
        Ok(parts)
    }

    /// Declares the variables of a pattern that is known to match.
    pub(super) fn bind(&mut self, pattern: &Pattern, place: &Place) -> Lowered<()> {
        let mut found = Vec::new();
        self.bindings(pattern, place, false, &mut found)?;
        for (local, value) in found {
            let instance = self.frame.instance.clone();
            let declared = &instance.tree.locals[local as usize];
            if let Value::Scalar(scalar) = value
                && !instance.is_library
                && self.b.function.as_constant(scalar.ir).is_none()
            {
                self.b.function.names.entry(scalar.ir).or_insert_with(|| declared.name.clone());
            }
            let place = if declared.mutable {
                self.variable(&declared.name, &value)?
            } else {
                Place::Value(value)
            };
            self.frame.locals.insert(local, place);
        }
        Ok(())
    }

    pub(super) fn bind_value(&mut self, pattern: &Pattern, value: Value) -> Lowered<()> {
        let place = Place::Value(value);
        let place = if use_of(pattern) == Use::Write { self.writable(place)? } else { place };
        self.bind(pattern, &place)
    }

    pub(super) fn bind_typed(&mut self, target: &Typed, value: Value) -> Lowered<()> {
        let value = match self.frame.instance.type_name(target.ty) {
            Some(ty) => self.coerce(value, ty)?,
            None => value,
        };
        self.bind_value(&target.pattern, value)
    }

    /// `let x;`
    pub(super) fn declare_unset(&mut self, pattern: &Pattern) {
        if let Pattern::Bind { local, .. } = *pattern {
            let node = self.nodes.variable(&self.frame.instance.tree.locals[local as usize].name);
            let place = self.whole(node);
            self.frame.locals.insert(local, place);
        }
        children(pattern).into_iter().for_each(|child| self.declare_unset(child));
    }

    /// `borrowed` says whether the pattern has looked through a reference with no `&` of its own.
    fn bindings(
        &mut self,
        pattern: &Pattern,
        place: &Place,
        borrowed: bool,
        found: &mut Vec<(LocalId, Value)>,
    ) -> Lowered<()> {
        match pattern {
            _ if !binds(pattern) => {}
            Pattern::Bind { local, by_ref, inner } => {
                let mutable = self.frame.instance.tree.locals[*local as usize].mutable;
                found.push((
                    *local,
                    if by_ref.is_some() || borrowed && !mutable {
                        Value::reference(place.clone())
                    } else if mutable {
                        self.peek(place)?
                    } else {
                        self.load(place)?
                    },
                ));
                inner.iter().try_for_each(|inner| self.bindings(inner, place, borrowed, found))?;
            }
            Pattern::Reference { inner } => {
                let Some(target) = self.referent(place)? else {
                    return self.mismatch("a reference");
                };
                self.bindings(inner, &target, false, found)?;
            }
            Pattern::Or { cases } => {
                let mut locals = Vec::new();
                let values = self.first_match(cases, place, borrowed, &mut locals)?;
                found.extend(locals.into_iter().zip(values.fields().cloned()));
            }
            _ => {
                let borrowed = borrowed || matches!(self.form(place)?, Form::Ref);
                let place = self.strip(place.clone())?;
                for (child, part) in self.parts(pattern, &place)? {
                    self.bindings(child, &part, borrowed, found)?;
                }
            }
        }
        Ok(())
    }

    /// The values that the first matching case binds to `locals`, as a tuple.
    fn first_match(
        &mut self,
        cases: &[Pattern],
        place: &Place,
        borrowed: bool,
        locals: &mut Vec<LocalId>,
    ) -> Lowered {
        let (case, rest) = cases.split_first().ok_or(UNREACHABLE)?;
        let mut own = Vec::new();
        let mut bound = |this: &mut Self| {
            let mut found = Vec::new();
            this.bindings(case, place, borrowed, &mut found)?;
            found.sort_by_key(|(local, _)| *local);
            own = found.iter().map(|(local, _)| *local).collect();
            Ok(Value::tuple(found.into_iter().map(|(_, value)| value).collect::<Rc<_>>()))
        };
        let values = if rest.is_empty() && !has_slice(case) {
            bound(self)?
        } else {
            let matches = self.matches(case, place)?;
            self.branch(matches, bound, |this| match rest {
                [] => this.changed_while_matched(),
                _ => this.first_match(rest, place, borrowed, locals),
            })?
        };
        if !own.is_empty() {
            *locals = own;
        }
        Ok(values)
    }

    /// Where no case of an exhaustive list matches, which only a race can bring about.
    pub(super) fn changed_while_matched(&mut self) -> Lowered {
        self.fail("another thread changed a value while it was matched")
    }
}
