//! Patterns, and the constructs that test them. A pattern declares its bindings in the scope.

use crate::Generator;
use crate::scope::Right;
use crate::types::Ty;

impl Generator {
    fn binding(&mut self, ty: &Ty, may_be_mutable: bool) -> String {
        let (name, mutable) = (self.name("v"), may_be_mutable && self.percent(70));
        self.scope.declare(&name, ty, if mutable { Right::Write } else { Right::Read });
        if mutable { format!("mut {name}") } else { name }
    }

    pub(crate) fn irrefutable(&mut self, ty: &Ty, may_be_mutable: bool) -> String {
        match ty {
            Ty::Array(..) | Ty::Tuple(_) | Ty::Struct(_) if self.percent(30) => {
                self.compose(ty, &mut |g, ty| g.irrefutable(ty, may_be_mutable))
            }
            _ => self.binding(ty, may_be_mutable),
        }
    }

    pub(crate) fn refutable(&mut self, ty: &Ty, binds: bool) -> String {
        let part = &mut |g: &mut Self, ty: &Ty| match g.rng.u32(..4) {
            0 => "_".into(),
            1 | 2 if binds => g.binding(ty, false),
            _ => g.refutable(ty, binds),
        };
        match ty {
            _ if self.percent(10) => {
                format!("({} | {})", self.refutable(ty, false), self.refutable(ty, false))
            }
            Ty::Bool => self.rng.bool().to_string(),
            Ty::Float(_) => self.one_of(&["0.0", "(0.5..)", "(..=1.0)", "(-2.5..2.5)"]).into(),
            Ty::Integer(_) => {
                let (a, b) = (self.integer_value(ty), self.integer_value(ty));
                let (low, high) = (a.min(b), a.max(b));
                let range = match self.rng.u32(..5) {
                    0 => format!("{a}"),
                    1 => format!("({high}..)"),
                    2 => format!("(..={low})"),
                    3 if low < high => format!("({low}..{high})"),
                    _ => format!("({low}..={high})"),
                };
                let named = binds && self.percent(30);
                if named { format!("{} @ {range}", self.binding(ty, false)) } else { range }
            }
            Ty::Array(element, 2..) if self.percent(50) => match self.rng.u32(..3) {
                0 => format!("[{}, ..]", part(self, element)),
                1 => format!("[.., {}]", part(self, element)),
                _ => format!("[{}, .., {}]", part(self, element), part(self, element)),
            },
            Ty::Option(_) if self.percent(20) => "None".into(),
            Ty::Option(inner) => format!("Some({})", part(self, inner)),
            _ => self.compose(ty, part),
        }
    }

    /// Something to match, which often has variants.
    pub(crate) fn subject(&mut self) -> (String, Ty) {
        let has_variants = |ty: &Ty| matches!(ty, Ty::Option(_) | Ty::Enum(_));
        if self.percent(50)
            && let Some((_, place, ty)) = self.place(Right::Read, has_variants)
        {
            return (place, ty);
        }
        let ty = self.any_type();
        (self.expression(&ty), ty)
    }

    /// An `if`, with or without `let`, that gives a value of `ty`.
    pub(crate) fn conditional(&mut self, ty: Option<&Ty>) -> String {
        let first = self.scoped(|g| {
            let condition = |g: &mut Self| match g.percent(30) {
                false => g.expression(&Ty::Bool),
                true => {
                    let (value, ty) = g.subject();
                    format!("let {} = {value}", g.refutable(&ty, true))
                }
            };
            let mut chain = condition(g);
            if g.percent(15) {
                chain += &format!(" && {}", condition(g));
            }
            format!("if {chain} {}", g.block(ty))
        });
        match self.rng.u32(..10) {
            0 => format!("{first} else {}", self.conditional(ty)),
            1..5 if ty.is_none() => first,
            _ => format!("{first} else {}", self.block(ty)),
        }
    }

    pub(crate) fn matching(&mut self, ty: Option<&Ty>) -> String {
        let (value, subject) = self.subject();
        let mut arms = String::new();
        for _ in 0..self.rng.u32(1..4) {
            arms += &self.scoped(|g| {
                let mut pattern = g.refutable(&subject, true);
                if g.percent(25) {
                    pattern += &format!(" if {}", g.frozen(|g| g.expression(&Ty::Bool)));
                }
                let body = g.percent(10).then(|| g.jump()).flatten();
                format!("{pattern} => {},{}", body.unwrap_or_else(|| g.block(ty)), g.separator())
            });
        }
        format!("match {value} {{{}{arms}_ => {} }}", self.separator(), self.block(ty))
    }
}
