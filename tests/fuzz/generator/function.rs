//! Functions, calls of them, and whole programs.

use crate::Generator;
use crate::scope::{Right, Scope};
use crate::types::Ty;

#[derive(Clone)]
pub(crate) struct Signature {
    name: String,
    values: Vec<Ty>,
    /// A last parameter that is a reference.
    borrowed: Option<(Ty, Right)>,
    result: Ty,
}

impl Generator {
    pub(crate) fn program(&mut self) -> String {
        let mut text = String::from("use crate::support::*;\nuse anykern::prelude::*;\n\n");
        for _ in 0..self.rng.u32(1..4) {
            text += &if self.rng.bool() { self.declare_struct() } else { self.declare_enum() };
        }
        for _ in 0..3 {
            let values = (0..self.rng.u32(1..4)).map(|_| self.new_type(2)).collect();
            let right = self.one_of(&[Right::Read, Right::Write, Right::Write]);
            let borrowed = self.percent(60).then(|| (self.new_type(1), right));
            text += &self.function(values, borrowed, 5);
        }
        let (uniform, changed) = (self.new_type(2), self.new_type(2));
        let own = vec![self.integer(), self.number(), self.new_type(2)];
        let values = [&own[..], std::slice::from_ref(&uniform)].concat();
        text += &self.function(values, Some((changed.clone(), Right::Write)), 9);

        let Signature { name, result, .. } = self.functions.last().expect("one was added").clone();
        let own = Ty::Tuple(own);
        let [drawn_own, drawn_uniform, drawn_changed] =
            [&own, &uniform, &changed].map(|ty| self.drawn(ty));
        text + &format!(
            "#[kernel]\npub fn case(uniform: {uniform}, own: &{own}, changed: &mut {changed}) -> ({result}, u64) {{\n\
             let mut h = 0;\n\
             ({name}(own.0, own.1, own.2, uniform, changed, &mut h), h)\n}}\n\n\
             pub fn draw(rng: &mut Rng) -> ({uniform}, {own}, {changed}) {{\n\
             ({drawn_uniform}, {drawn_own}, {drawn_changed})\n}}\n"
        )
    }

    fn function(
        &mut self,
        values: Vec<Ty>,
        borrowed: Option<(Ty, Right)>,
        statements: u32,
    ) -> String {
        let (name, result) = (self.name("function"), self.new_type(2));
        self.scope = Scope { result: Some(result.clone()), hashes: true, ..Scope::default() };
        let mut params = self.list(&values, |g, ty| format!("{}: {ty}", g.irrefutable(ty, true)));
        if let Some((ty, right)) = &borrowed {
            self.scope.declare("(*r)", ty, *right);
            params += &format!(", r: &{}{ty}", if *right == Right::Write { "mut " } else { "" });
        }
        // Each function is called at least by the next.
        self.fuel = 0;
        let first = self.functions.last().cloned().map_or_else(String::new, |previous| {
            let call = self.call_of(&previous);
            format!("let {} = {call};\n", self.irrefutable(&previous.result, true))
        });
        self.fuel = 7 * statements;
        let rest = self.block_of(statements, 0, Some(&result));
        let body = format!("{{\n{first}{rest}\n}}");
        self.functions.push(Signature {
            name: name.clone(),
            values,
            borrowed,
            result: result.clone(),
        });
        format!("#[device]\nfn {name}({params}, h: &mut u64) -> {result} {body}\n\n")
    }

    /// A call of an earlier function whose result is `wanted`.
    pub(crate) fn call(&mut self, wanted: impl Fn(&Ty) -> bool) -> Option<String> {
        let fitting: Vec<Signature> =
            self.functions.iter().filter(|f| wanted(&f.result)).cloned().collect();
        self.pick(&fitting).map(|callee| self.call_of(&callee))
    }

    fn call_of(&mut self, Signature { name, values, borrowed, .. }: &Signature) -> String {
        let mut arguments = self.list(values, Self::inferred);
        if let Some((ty, right)) = borrowed.clone() {
            let place = self.place(right, |part| *part == ty).map(|(_, place, _)| place);
            let place = place.unwrap_or_else(|| format!("{{ {} }}", self.expression(&ty)));
            arguments += &format!(", &{}{place}", if right == Right::Write { "mut " } else { "" });
        }
        format!("{name}({arguments}, {})", if self.scope.hashes { "h" } else { "&mut 0" })
    }
}
