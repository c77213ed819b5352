//! What code may use where it stands, and so all that the borrow checker asks of it.

use crate::Generator;
use crate::types::Ty;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(crate) enum Right {
    None,
    Read,
    Write,
}

#[derive(Clone)]
pub(crate) struct Variable {
    /// A name, or `(*name)` for a reference.
    pub(crate) place: String,
    pub(crate) ty: Ty,
    pub(crate) right: Right,
}

impl Variable {
    pub(crate) fn is_reference(&self) -> bool {
        self.place.starts_with('(')
    }
}

#[derive(Clone)]
pub(crate) struct Closure {
    pub(crate) name: String,
    pub(crate) param: Ty,
    pub(crate) result: Ty,
}

#[derive(Clone)]
pub(crate) struct Label {
    pub(crate) name: String,
    pub(crate) is_loop: bool,
    /// What a `break` carries.
    pub(crate) value: Option<Ty>,
}

#[derive(Clone, Default)]
pub(crate) struct Scope {
    pub(crate) variables: Vec<Variable>,
    pub(crate) closures: Vec<Closure>,
    pub(crate) labels: Vec<Label>,
    /// What `return` carries.
    pub(crate) result: Option<Ty>,
    /// Whether `h` is in reach.
    pub(crate) hashes: bool,
}

impl Scope {
    pub(crate) fn readable(&self) -> impl Iterator<Item = &Variable> {
        self.variables.iter().filter(|variable| variable.right >= Right::Read)
    }

    /// Hides any variable of the same name.
    pub(crate) fn declare(&mut self, place: &str, ty: &Ty, right: Right) {
        self.limit(place, Right::None);
        self.variables.push(Variable { place: place.into(), ty: ty.clone(), right });
    }

    pub(crate) fn limit(&mut self, place: &str, right: Right) {
        self.limit_where(right, |variable| variable.place == place);
    }

    pub(crate) fn limit_where(&mut self, right: Right, mut which: impl FnMut(&Variable) -> bool) {
        for variable in self.variables.iter_mut().filter(|variable| variable.right > right) {
            if which(variable) {
                variable.right = right;
            }
        }
    }

    /// Forbids all that changes what is in scope now.
    pub(crate) fn freeze(&mut self) {
        self.limit_where(Right::Read, |_| true);
        self.closures.clear();
        self.hashes = false;
    }

    /// Leaves what the body of a closure may use.
    pub(crate) fn enter_closure(&mut self, result: &Ty) {
        self.limit_where(Right::None, Variable::is_reference);
        let variables = std::mem::take(&mut self.variables);
        *self = Scope { variables, result: Some(result.clone()), ..Scope::default() };
    }
}

impl Generator {
    /// Undoes what `write` does to the scope.
    pub(crate) fn scoped<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scope.clone();
        let written = write(self);
        self.scope = outer;
        written
    }

    /// For code that runs while something may be borrowed.
    pub(crate) fn frozen<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        self.scoped(|g| {
            g.scope.freeze();
            write(g)
        })
    }

    /// A variable with this right or a part of one, of a type that is `wanted`: the variable's own
    /// place, the part's, and the part's type.
    pub(crate) fn place(
        &mut self,
        right: Right,
        wanted: impl Fn(&Ty) -> bool,
    ) -> Option<(String, String, Ty)> {
        let mut found = Vec::new();
        for variable in self.scope.variables.iter().filter(|variable| variable.right >= right) {
            self.parts(&variable.ty, Vec::new(), &mut |steps, ty| {
                found.extend(wanted(ty).then(|| (variable.place.clone(), steps, ty.clone())));
            });
        }
        let (root, steps, ty) = self.pick(&found)?;
        let steps = steps.into_iter().map(|step| match step {
            Step::Field(name) => format!(".{name}"),
            Step::Element(len) => format!("[{}]", self.frozen(|g| g.index(len))),
        });
        let place = root.clone() + &steps.collect::<String>();
        Some((root, place, ty))
    }

    fn parts(&self, ty: &Ty, steps: Vec<Step>, visit: &mut dyn FnMut(Vec<Step>, &Ty)) {
        let mut inside = |step, ty| self.parts(ty, [&steps[..], &[step]].concat(), visit);
        match ty {
            Ty::Array(element, len) => inside(Step::Element(*len), element),
            Ty::Tuple(fields) => {
                fields.iter().zip(0..).for_each(|(ty, i)| inside(Step::Field(format!("{i}")), ty));
            }
            &Ty::Struct(id) => {
                let fields = self.structs[id].iter().zip(0..);
                fields.for_each(|(ty, i)| inside(Step::Field(format!("f{i}")), ty));
            }
            _ => {}
        }
        visit(steps, ty);
    }

    /// A `usize` that is nearly always below `len`.
    pub(crate) fn index(&mut self, len: usize) -> String {
        if self.fuel == 0 || self.percent(35) {
            return self.rng.usize(..len).to_string();
        }
        self.fuel -= 1;
        let (ty, modulus) = (self.integer(), len + usize::from(self.percent(1)));
        format!("{} as usize % {modulus}", self.expression(&ty))
    }
}

#[derive(Clone)]
enum Step {
    Field(String),
    Element(usize),
}
