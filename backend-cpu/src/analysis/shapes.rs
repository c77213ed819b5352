//! Finds how each value differs between the lanes of a gang, and where the lanes part ways.

use super::{Flow, Fork, Gang, Goal};
use anykern_core::ir::{Binary, Block, Convert, Function, Inst, Module, Op, Space, Type, Value};
use rustc_hash::FxHashSet;

/// What holds for the active lanes, wherever a value is defined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shape {
    /// Each lane has this much more than the one before, in wrapping arithmetic.
    Affine(i64),
    Varying,
}

impl Shape {
    pub(crate) const UNIFORM: Shape = Shape::Affine(0);

    fn stride(self) -> Option<i64> {
        if let Shape::Affine(stride) = self { Some(stride) } else { None }
    }
}

pub(crate) struct Shapes {
    /// None until a definition has been seen.
    values: Vec<Option<Shape>>,
    /// The greatest that each integer can be, in any lane.
    bounds: Vec<u64>,
    /// The goals at which some lanes may have to wait for others.
    divergent: FxHashSet<Goal>,
    /// By their `Continue`, the loops that some lanes may leave while others go round again.
    leaky: FxHashSet<Goal>,
}

impl Shapes {
    /// The parameters of the entry are uniform, and those of other functions vary.
    pub(crate) fn of(module: &Module, function: &Function, flow: &Flow, gang: &Gang) -> Shapes {
        let values = (0..function.value_count() as u32).map(Value);
        let bound = |value| function.as_constant(value).unwrap_or(function.ty(value).mask());
        let mut shapes = Shapes {
            values: values
                .clone()
                .map(|v| function.as_constant(v).map(|_| Shape::UNIFORM))
                .collect(),
            bounds: values.map(bound).collect(),
            divergent: FxHashSet::default(),
            leaky: FxHashSet::default(),
        };
        let is_entry = std::ptr::eq(function, module.function(module.entry));
        for param in &function.params {
            shapes.values[param.index()] =
                Some(if is_entry { Shape::UNIFORM } else { Shape::Varying });
        }
        function.body.walk(&mut |statement| {
            if let Inst::Let(result, op) = statement.inst {
                let most = &shapes.bounds[result.index()];
                let bound = shapes.bound_of(function, gang, op).filter(|bound| bound < most);
                shapes.bounds[result.index()] = bound.unwrap_or(*most);
            }
        });

        let mut solver = Solver {
            module,
            function,
            flow,
            gang,
            shapes,
            first_argument: vec![None; function.value_count()],
            open: vec![(Some(Goal::Return), &[])],
            changed: true,
        };
        while std::mem::take(&mut solver.changed) {
            solver.block(&function.body, Goal::Return);
        }
        solver.shapes
    }

    fn bound_of(&self, function: &Function, gang: &Gang, op: Op) -> Option<u64> {
        let bound = |value: Value| self.bounds[value.index()];
        let amount = |b| Some(function.as_constant(b)? % u64::from(function.ty(b).bits()));
        match op {
            Op::LocalId(axis) => Some(gang.greatest_id(axis).into()),
            Op::Binary(Binary::Add, a, b) if function.ty(a).is_integer() => {
                bound(a).checked_add(bound(b))
            }
            Op::Binary(Binary::Mul, a, b) if function.ty(a).is_integer() => {
                bound(a).checked_mul(bound(b))
            }
            Op::Binary(Binary::Shl, a, b) => bound(a).checked_mul(1 << amount(b)?),
            Op::Binary(Binary::ShrU, a, b) => Some(bound(a) >> amount(b)?),
            Op::Binary(Binary::And | Binary::MinU, a, b) => Some(bound(a).min(bound(b))),
            Op::Convert(Convert::ZeroExtend | Convert::Truncate, a) => Some(bound(a)),
            _ => None,
        }
    }

    pub(crate) fn get(&self, value: Value) -> Shape {
        self.values[value.index()].unwrap_or(Shape::UNIFORM)
    }

    /// Whether the top bit of an integer is clear in every lane. If so, an affine one does not wrap.
    pub(crate) fn is_small(&self, value: Value, ty: Type) -> bool {
        self.bounds[value.index()] <= ty.mask() / 2
    }

    pub(crate) fn is_divergent(&self, goal: Goal) -> bool {
        self.divergent.contains(&goal)
    }

    pub(crate) fn is_leaky(&self, again: Goal) -> bool {
        self.leaky.contains(&again)
    }
}

/// The stride of an operation's result, from its operands'. An extension keeps its operand's only
/// if that does not wrap between the lanes, which is for the caller to see to.
pub(crate) fn stride_of(
    function: &Function,
    op: Op,
    ty: Type,
    stride: impl Fn(Value) -> Option<i64>,
) -> Option<i64> {
    let mut uniform = true;
    op.operands(|&operand| uniform &= stride(operand) == Some(0));
    let constant = |value| function.as_constant(value);
    let wide = match op {
        _ if uniform => 0,
        _ if !ty.is_integer() => return None,
        Op::Binary(Binary::Add, a, b) => stride(a)?.wrapping_add(stride(b)?),
        Op::Binary(Binary::Sub, a, b) => stride(a)?.wrapping_sub(stride(b)?),
        Op::Binary(Binary::Mul, a, b) => match constant(a) {
            Some(factor) => stride(b)?.wrapping_mul(factor as i64),
            None => stride(a)?.wrapping_mul(constant(b)? as i64),
        },
        Op::Binary(Binary::Shl, a, b) => stride(a)? << (constant(b)? % u64::from(ty.bits())),
        Op::Convert(Convert::Truncate | Convert::ZeroExtend | Convert::SignExtend, a) => stride(a)?,
        Op::Select(c, a, b) if stride(c) == Some(0) && stride(a) == stride(b) => stride(a)?,
        _ => return None,
    };
    Some(if ty == Type::I32 { (wide as i32).into() } else { wide })
}

/// Starts from the best shapes, and makes them worse until nothing changes.
struct Solver<'a> {
    module: &'a Module,
    function: &'a Function,
    flow: &'a Flow,
    gang: &'a Gang,
    shapes: Shapes,
    /// For each result of a goal, what the first exit to it passes.
    first_argument: Vec<Option<Value>>,
    /// The enclosing goals with their results, innermost last. None stands for a guard's arm.
    open: Vec<(Option<Goal>, &'a [Value])>,
    changed: bool,
}

impl<'a> Solver<'a> {
    fn widen(&mut self, value: Value, shape: Shape) {
        let known = &mut self.shapes.values[value.index()];
        let wider =
            Some(if known.is_none_or(|known| known == shape) { shape } else { Shape::Varying });
        self.changed |= std::mem::replace(known, wider) != wider;
    }

    fn inside(&mut self, goal: Option<Goal>, results: &'a [Value], f: impl FnOnce(&mut Self)) {
        self.open.push((goal, results));
        f(self);
        self.open.pop();
    }

    fn block(&mut self, block: &'a Block, end: Goal) {
        block.statements.iter().for_each(|statement| self.inst(&statement.inst));
        if let Some(goal) = Goal::of(&block.exit, end) {
            self.exit(goal, block.exit.values());
        }
    }

    fn inst(&mut self, inst: &'a Inst) {
        let after = Goal::after(inst);
        match inst {
            Inst::Let(result, op) => {
                self.widen(*result, self.shape_of(*op, self.function.ty(*result)))
            }
            Inst::Load { address, results }
                if self.shapes.get(address.index) == Shape::UNIFORM
                    && !matches!(
                        self.module.memory(address.memory).space,
                        Space::Private { .. }
                    ) =>
            {
                results.iter().for_each(|&result| self.widen(result, Shape::UNIFORM));
            }
            Inst::If { condition, then, otherwise, results } => {
                let arms = [then, otherwise];
                let varies = self.shapes.get(*condition) == Shape::Varying;
                let fork = varies.then(|| self.flow.fork(arms, after));
                if let Some(Fork::Diamond(_)) = fork {
                    self.changed |= self.shapes.divergent.insert(after);
                }
                self.inside(Some(after), results, |solver| {
                    for (position, arm) in arms.into_iter().enumerate() {
                        match fork == Some(Fork::Guard(position)) {
                            true => solver.inside(None, &[], |solver| solver.block(arm, after)),
                            false => solver.block(arm, after),
                        }
                    }
                });
            }
            Inst::Scope { body, results, .. } => {
                self.inside(Some(after), results, |solver| solver.block(body, after));
            }
            Inst::Loop { label, params, initial, body, results } => {
                for (&param, &value) in params.iter().zip(initial) {
                    self.widen(param, self.shapes.get(value));
                }
                self.inside(Some(after), results, |solver| {
                    let again = Some(Goal::Continue(*label));
                    solver.inside(again, params, |solver| solver.block(body, after));
                });
            }
            _ => inst.results().iter().for_each(|&result| self.widen(result, Shape::Varying)),
        }
    }

    fn shape_of(&self, op: Op, ty: Type) -> Shape {
        match op {
            Op::LocalId(axis) => self.gang.shape_of_id(axis),
            Op::Convert(Convert::ZeroExtend | Convert::SignExtend, a)
                if self.shapes.get(a) != Shape::UNIFORM && !self.shapes.is_small(a, Type::I32) =>
            {
                Shape::Varying
            }
            _ => stride_of(self.function, op, ty, |value| self.shapes.get(value).stride())
                .map_or(Shape::Varying, Shape::Affine),
        }
    }

    fn exit(&mut self, goal: Goal, arguments: &[Value]) {
        // One lane alone goes on to a doomed goal, so its results stay uniform.
        if self.flow.is_doomed(goal) {
            return;
        }
        let (mut others_wait, mut repeats, mut results) = (false, false, &[][..]);
        for &(crossed, values) in self.open.iter().rev() {
            if crossed == Some(goal) {
                results = values;
                break;
            }
            others_wait |= crossed.is_none_or(|crossed| self.shapes.is_divergent(crossed));
            if let Some(again @ Goal::Continue(_)) = crossed {
                self.changed |= others_wait && self.shapes.leaky.insert(again);
                repeats |= self.shapes.is_leaky(again);
            }
        }
        self.changed |= others_wait && self.shapes.divergent.insert(goal);
        for (&result, &argument) in results.iter().zip(arguments) {
            let first = *self.first_argument[result.index()].get_or_insert(argument);
            let mixed = self.shapes.is_divergent(goal) && (repeats || first != argument);
            self.widen(result, if mixed { Shape::Varying } else { self.shapes.get(argument) });
        }
    }
}
