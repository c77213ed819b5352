//! Expressions. Each can be a method's receiver as it is, and has its type with no context.

use crate::scope::{Label, Right};
use crate::types::Ty;
use crate::{Generator, templates};
use std::collections::HashMap;

const MAX_DEPTH: u32 = 5;

impl Generator {
    pub(crate) fn expression(&mut self, ty: &Ty) -> String {
        if self.fuel == 0 || self.depth >= MAX_DEPTH || self.percent(12 * self.depth) {
            return self.leaf(ty);
        }
        self.fuel -= 1;
        self.depth += 1;
        let text = self.compound(ty).unwrap_or_else(|| self.operation(ty));
        self.depth -= 1;
        text
    }

    /// For a context that gives the type.
    pub(crate) fn inferred(&mut self, ty: &Ty) -> String {
        if self.percent(20) { self.literal(ty, false) } else { self.expression(ty) }
    }

    fn leaf(&mut self, ty: &Ty) -> String {
        if self.percent(85)
            && let Some((_, place, _)) = self.place(Right::Read, |part| part == ty)
        {
            return place;
        }
        let is_number = |ty: &Ty| matches!(ty, Ty::Integer(_) | Ty::Float(_));
        match ty {
            Ty::Bool | Ty::Integer(_) | Ty::Float(_) => match self.place(Right::Read, is_number) {
                Some((_, place, from)) if *ty == Ty::Bool => {
                    format!("({place} > {})", self.literal(&from, false))
                }
                Some((_, place, _)) if self.percent(70) => format!("({place} as {ty})"),
                _ => self.literal(ty, true),
            },
            _ => self.compose(ty, &mut Self::leaf),
        }
    }

    /// Control flow and calls.
    fn compound(&mut self, ty: &Ty) -> Option<String> {
        Some(match self.rng.u32(..36) {
            0 | 1 => format!("({})", self.conditional(Some(ty))),
            2 => format!("({})", self.matching(Some(ty))),
            3 => format!("({})", self.block(Some(ty))),
            4 => self.scoped(|g| {
                let name = g.name("'b");
                g.scope.labels.push(Label {
                    name: name.clone(),
                    is_loop: false,
                    value: Some(ty.clone()),
                });
                format!("({name}: {})", g.block(Some(ty)))
            }),
            5 => format!("({})", self.counted_loop(Some(ty))),
            6..=8 => self.call(|result| result == ty)?,
            9..=12 => self.call_closure(ty)?,
            13 | 14 => self.consumed_iterator(ty),
            15 | 16 if matches!(self.scope.result, Some(Ty::Option(_))) => {
                format!("{}?", self.expression(&Ty::Option(ty.clone().into())))
            }
            17 | 18 if *ty == Ty::Bool => self.scoped(|g| {
                let subject = g.any_type();
                let value = g.expression(&subject);
                format!("matches!({value}, {})", g.refutable(&subject, false))
            }),
            19 => {
                let value = self.expression(ty);
                let (_, place, _) = self.place(Right::Write, |part| part == ty)?;
                format!("({{ let new = {value}; core::mem::replace(&mut {place}, new) }})")
            }
            _ => return None,
        })
    }

    pub(crate) fn call_closure(&mut self, ty: &Ty) -> Option<String> {
        let fitting: Vec<_> =
            self.scope.closures.iter().filter(|c| c.result == *ty).cloned().collect();
        let closure = self.pick(&fitting)?;
        let argument = self.scoped(|g| {
            g.scope.closures.clear();
            g.expression(&closure.param)
        });
        Some(match closure.param == closure.result && self.percent(40) {
            true => format!("twice({argument}, &mut {})", closure.name),
            false => format!("{}({argument})", closure.name),
        })
    }

    fn operation(&mut self, ty: &Ty) -> String {
        let table = match ty {
            _ if self.percent(6) => templates::ANY,
            Ty::Bool => templates::BOOL,
            Ty::Integer(_) if self.percent(1) => templates::RISKY_INTEGER,
            Ty::Integer(_) if self.percent(92) => templates::INTEGER,
            Ty::Integer(_) if ty.is_signed() => templates::SIGNED,
            Ty::Integer(_) => templates::UNSIGNED,
            Ty::Float(_) => templates::FLOAT,
            Ty::Option(_) if self.percent(60) => templates::OPTION,
            Ty::Array(element, len) if self.percent(15) => {
                return format!("[{}; {len}]", self.expression(element));
            }
            Ty::Array(element, len) if self.percent(15) => {
                let closure = self.pure_closure(&[Ty::USIZE], element);
                return format!(
                    "({{ let made: [{element}; {len}] = core::array::from_fn({closure}); made }})"
                );
            }
            Ty::Array(..) if self.percent(30) => templates::ARRAY,
            &Ty::Struct(id) if self.percent(30) => {
                let first = self.expression(&self.structs[id][0].clone());
                return format!("(S{id} {{ f0: {first}, ..{} }})", self.expression(ty));
            }
            _ => return self.compose(ty, &mut Self::expression),
        };
        let template = self.one_of(table);
        match template.strip_prefix('&') {
            None => self.fill(template, ty),
            Some(template) => self.frozen(|g| {
                // Some operands are the bodies of closures.
                (g.scope.labels, g.scope.result) = (Vec::new(), None);
                g.fill(template, ty)
            }),
        }
    }

    fn fill(&mut self, template: &str, ty: &Ty) -> String {
        let (mut text, mut chosen) = (String::new(), HashMap::new());
        let mut characters = template.chars();
        while let Some(character) = characters.next() {
            if !matches!(character, '$' | '#') {
                text.push(character);
                continue;
            }
            let letter = characters.next().expect("a letter follows");
            let operand: &Ty = chosen.entry(letter).or_insert_with(|| match (letter, ty) {
                ('T' | 't', _) => ty.clone(),
                ('E', Ty::Array(inner, _) | Ty::Option(inner)) => (**inner).clone(),
                ('I', _) => self.integer(),
                ('F', _) => self.float(),
                ('N', _) => self.number(),
                ('A', _) => self.any_type(),
                ('O', _) => Ty::Option(ty.clone().into()),
                ('R', _) => Ty::Array(ty.clone().into(), self.rng.usize(1..4)),
                ('b', _) => Ty::Bool,
                ('u', _) => Ty::Integer("u32"),
                _ => unreachable!("{template} has {letter}"),
            });
            text += &match (character, letter) {
                ('#', _) => operand.to_string(),
                (_, 't') => self.inferred(operand),
                _ => self.expression(operand),
            };
        }
        text
    }

    /// A closure that borrows nothing and changes nothing.
    pub(crate) fn pure_closure(&mut self, params: &[Ty], result: &Ty) -> String {
        self.pure_closure_with("", params, result)
    }

    /// The same, with `prefix` before each parameter's pattern.
    pub(crate) fn pure_closure_with(&mut self, prefix: &str, params: &[Ty], result: &Ty) -> String {
        self.frozen(|g| {
            g.scope.enter_closure(result);
            let params = g.list(params, |g, ty| format!("{prefix}{}", g.irrefutable(ty, false)));
            format!("move |{params}| {}", g.expression(result))
        })
    }
}
