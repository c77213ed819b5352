//! What is known of each value at one point of a function.

use super::graph::{Graph, Node, Rule};
use super::{Arrival, Flows};
use crate::analysis::linear::Linear;
use crate::analysis::shape::{Definitions, opposite};
use crate::ir::{Binary, Compare, Convert, Function, Module, Op, Type, Unary, Value};
use rustc_hash::FxHashMap;

/// How many operations deep an index or a test is worked out again, in the light of later tests.
const CLOSELY: u32 = 6;
/// The same for other values.
const ROUGHLY: u32 = 2;

/// A graph in which equal rules are one node.
#[derive(Default)]
pub(super) struct Rules {
    pub(super) graph: Graph,
    nodes: FxHashMap<(Rule, Type), Node>,
}

impl Rules {
    fn node(&mut self, ty: Type, rule: Rule) -> Node {
        *self.nodes.entry((rule, ty)).or_insert_with(|| self.graph.add(rule, ty))
    }

    fn constant(&mut self, ty: Type, bits: u64) -> Node {
        self.node(ty, Rule::Between(bits & ty.mask(), bits & ty.mask()))
    }

    fn binary_with(&mut self, ty: Type, op: Binary, a: Node, bits: u64) -> Node {
        if (op, bits) == (Binary::Add, 0) || (op, bits) == (Binary::Mul, 1) {
            return a;
        }
        let b = self.constant(ty, bits);
        self.node(ty, Rule::Binary(op, a, b))
    }

    fn union(&mut self, ty: Type, arrivals: &[Arrival], position: usize) -> Node {
        let nodes = arrivals.iter().filter_map(|arrival| arrival[position]);
        let union = nodes.reduce(|a, b| if a == b { a } else { self.node(ty, Rule::Union(a, b)) });
        union.unwrap_or_else(|| self.node(ty, Rule::Nothing))
    }
}

#[derive(Clone, Copy)]
struct Knowledge {
    best: Node,
    /// What its operation last gave, and the [`Facts::assumptions`] and the depth at that time.
    derived: (Node, u32, u32),
}

enum Learnt {
    Value(Value, Option<Knowledge>),
    Difference((Value, Value), Option<Node>),
}

pub(super) struct Facts<'a> {
    module: &'a Module,
    function: &'a Function,
    definitions: &'a Definitions,
    rules: &'a mut Rules,
    /// The node of each value where it is defined.
    pub(super) defined: Vec<Option<Node>>,
    values: Vec<Option<Knowledge>>,
    /// The first value less the second, for those that a test has put in order.
    differences: FxHashMap<(Value, Value), Node>,
    undo: Vec<Learnt>,
    /// How many have been made so far.
    assumptions: u32,
}

impl<'a> Facts<'a> {
    pub(super) fn new(
        module: &'a Module,
        function: &'a Function,
        definitions: &'a Definitions,
        rules: &'a mut Rules,
    ) -> Self {
        let (defined, values) =
            (vec![None; function.value_count()], vec![None; function.value_count()]);
        let (differences, undo, assumptions) = Default::default();
        Facts {
            module,
            function,
            definitions,
            rules,
            defined,
            values,
            differences,
            undo,
            assumptions,
        }
    }

    pub(super) fn mark(&self) -> usize {
        self.undo.len()
    }

    pub(super) fn forget_since(&mut self, mark: usize) {
        for learnt in self.undo.drain(mark..).rev() {
            match learnt {
                Learnt::Value(value, before) => self.values[value.index()] = before,
                Learnt::Difference(pair, Some(before)) => _ = self.differences.insert(pair, before),
                Learnt::Difference(pair, None) => _ = self.differences.remove(&pair),
            }
        }
    }

    fn define(&mut self, value: Value, node: Node) {
        self.defined[value.index()] = Some(node);
        self.values[value.index()] =
            Some(Knowledge { best: node, derived: (node, self.assumptions, 0) });
    }

    pub(super) fn define_by(&mut self, value: Value, rule: Rule) {
        let ty = self.function.ty(value);
        if !ty.is_float() {
            let node = self.rules.node(ty, rule);
            self.define(value, node);
        }
    }

    pub(super) fn define_as_anything(&mut self, value: Value) {
        self.define_by(value, Rule::Between(0, self.function.ty(value).mask()));
    }

    pub(super) fn define_as(&mut self, value: Value, op: Op) {
        let depth = if matches!(op, Op::Select(..)) { ROUGHLY } else { 0 };
        match self.derive(self.function.ty(value), op, depth) {
            Some(node) => self.define(value, node),
            None => self.define_as_anything(value),
        }
    }

    pub(super) fn define_as_any_of(&mut self, values: &[Value], arrivals: &[Arrival]) {
        for (position, &value) in values.iter().enumerate() {
            if !self.function.ty(value).is_float() {
                let node = self.rules.union(self.function.ty(value), arrivals, position);
                self.define(value, node);
            }
        }
    }

    pub(super) fn open_loop(&mut self, params: &[Value], first: &Arrival) {
        for (&param, _) in params.iter().zip(first).filter(|(_, first)| first.is_some()) {
            let node = self.rules.graph.add(Rule::Nothing, self.function.ty(param));
            self.define(param, node);
        }
    }

    /// No test bounds a count of matches, but it grows no more often than the loop's counter does.
    pub(super) fn close_loop(
        &mut self,
        params: &[Value],
        first: &Arrival,
        rounds: &[Arrival],
        flows: &Flows,
    ) {
        let next_values = |param: &Value| &flows[param][1..];
        let counter = params.iter().find(|&param| {
            let moves_by =
                |step| next_values(param).iter().all(|&next| self.split(next) == (*param, step));
            self.function.ty(*param).is_integer()
                && (moves_by(1) || moves_by(self.function.ty(*param).mask()))
        });
        for (position, (&param, &first)) in params.iter().zip(first).enumerate() {
            let (Some(node), Some(first)) = (self.defined[param.index()], first) else { continue };
            let ty = self.function.ty(param);
            let mut next = self.rules.union(ty, rounds, position);
            if let Some(&counter) = counter.filter(|&&counter| counter != param && ty.is_integer())
                && let Some(counter) = self.defined[counter.index()]
                && let Some(growth) = self.growth(param, next_values(&param), flows, CLOSELY)
            {
                let turns = self.rules.node(ty, Rule::Turns(counter));
                let grown = self.rules.node(ty, Rule::Binary(Binary::Mul, turns, growth));
                let reached = self.rules.node(ty, Rule::Binary(Binary::Add, first, grown));
                next = self.rules.node(ty, Rule::Intersection(next, reached));
            }
            self.rules.graph.replace(node, Rule::Carried { first, next });
        }
    }

    /// What any of some values adds to a loop's parameter, if that is all that they do.
    fn growth(
        &mut self,
        param: Value,
        values: &[Value],
        flows: &Flows,
        depth: u32,
    ) -> Option<Node> {
        let (ty, depth) =
            (self.function.ty(param), depth.checked_sub(values.len() as u32 / 2 + 1)?);
        let mut growth = self.rules.constant(ty, 0);
        for &value in values.iter().filter(|&&value| value != param) {
            let more = match self.definitions.get(value) {
                Some(Op::Binary(Binary::Add, a, b)) if a == param || b == param => {
                    self.defined[if a == param { b } else { a }.index()]
                }
                Some(Op::Select(_, a, b)) => self.growth(param, &[a, b], flows, depth),
                _ => self.growth(param, flows.get(&value)?, flows, depth),
            };
            growth = self.rules.node(ty, Rule::Union(growth, more?));
        }
        Some(growth)
    }

    /// The quotient that goes with an unsigned remainder.
    pub(super) fn quotient(
        &mut self,
        remainder: Value,
        a: Option<Node>,
        b: Option<Node>,
    ) -> Option<Node> {
        Some(self.rules.node(self.function.ty(remainder), Rule::Binary(Binary::DivU, a?, b?)))
    }

    /// The node of a value, as it was last worked out.
    pub(super) fn known(&mut self, value: Value) -> Option<Node> {
        if self.values[value.index()].is_none() {
            let bits = self.function.as_constant(value)?;
            self.define_by(value, Rule::Between(bits, bits));
        }
        self.values[value.index()].map(|known| known.best)
    }

    pub(super) fn closely(&mut self, value: Value) -> Option<Node> {
        self.reworked(value, CLOSELY)
    }

    pub(super) fn roughly(&mut self, value: Value) -> Option<Node> {
        self.reworked(value, ROUGHLY)
    }

    /// The node of a value that may have been computed ahead of the tests that bound its operands.
    fn reworked(&mut self, value: Value, depth: u32) -> Option<Node> {
        if depth > 0
            && let Some(Knowledge { mut best, derived: (old, when, how_deep) }) =
                self.values[value.index()]
            && (when != self.assumptions || how_deep < depth)
            && let Some(op) = self.definitions.get(value)
            && let Some(new) = self.derive(self.function.ty(value), op, depth - 1)
        {
            if new != old {
                best = self.rules.node(self.function.ty(value), Rule::Intersection(best, new));
            }
            self.learn(value, Knowledge { best, derived: (new, self.assumptions, depth) });
        }
        self.known(value)
    }

    fn learn(&mut self, value: Value, knowledge: Knowledge) {
        self.undo.push(Learnt::Value(value, self.values[value.index()].replace(knowledge)));
    }

    fn derive(&mut self, ty: Type, op: Op, depth: u32) -> Option<Node> {
        use Convert::{SignExtend, Truncate, ZeroExtend};
        let rule = match op {
            _ if ty.is_float() => return None,
            Op::Unary(Unary::Not, a) if ty == Type::Bool => {
                Rule::Binary(Binary::Xor, self.reworked(a, depth)?, self.rules.constant(ty, 1))
            }
            Op::Unary(op, a) => Rule::Unary(op, self.reworked(a, depth)?),
            Op::Convert(op @ (ZeroExtend | SignExtend | Truncate), a) => {
                Rule::Convert(op, self.reworked(a, depth)?)
            }
            Op::Binary(op, a, b) => {
                let plain = Rule::Binary(op, self.reworked(a, depth)?, self.reworked(b, depth)?);
                match (op == Binary::Sub).then(|| self.difference(a, b)).flatten() {
                    Some(known) => Rule::Intersection(self.rules.node(ty, plain), known),
                    None => plain,
                }
            }
            Op::Compare(op, a, b) => {
                let left = self.reworked(a, depth)?;
                let plain = Rule::Compare(op, left, self.reworked(b, depth)?);
                match self.difference(b, a) {
                    Some(gap) => Rule::Intersection(
                        self.rules.node(ty, plain),
                        self.rules.node(ty, Rule::CompareWithSum(op, left, gap)),
                    ),
                    None => plain,
                }
            }
            Op::Select(condition, a, b) => {
                let [a, b] = [(a, true), (b, false)].map(|(value, holds)| {
                    let mark = self.mark();
                    self.assume(condition, holds, true);
                    let node = self.reworked(value, depth.min(ROUGHLY));
                    self.forget_since(mark);
                    node
                });
                Rule::Union(a?, b?)
            }
            Op::LocalId(axis) => {
                Rule::Between(0, (self.module.group[usize::from(axis)] - 1).into())
            }
            Op::Convert(..) | Op::Fma(..) | Op::GroupId(_) => return None,
        };
        Some(self.rules.node(ty, rule))
    }

    /// A value as another plus a constant.
    fn split(&self, value: Value) -> (Value, u64) {
        match self.definitions.get(value) {
            Some(Op::Binary(Binary::Add, a, b))
                if let Some(bits) = self.function.as_constant(b) =>
            {
                (a, bits)
            }
            _ => (value, 0),
        }
    }

    /// `a − b`, if more is known of it than the ranges of the two would tell.
    fn difference(&mut self, a: Value, b: Value) -> Option<Node> {
        let ty = self.function.ty(a);
        if self.function.as_constant(a).or(self.function.as_constant(b)).is_some() {
            return None;
        }
        let ((x, ahead), (y, behind)) = (self.split(a), self.split(b));
        let tested = match (self.differences.get(&(x, y)), self.differences.get(&(y, x))) {
            (Some(&node), _) => node,
            (_, Some(&node)) => self.rules.binary_with(ty, Binary::Mul, node, u64::MAX),
            _ => return self.cancelled(ty, a, b),
        };
        Some(self.rules.binary_with(ty, Binary::Add, tested, ahead.wrapping_sub(behind)))
    }

    /// `a − b`, if the two share a term.
    fn cancelled(&mut self, ty: Type, a: Value, b: Value) -> Option<Node> {
        self.definitions.get(a).or(self.definitions.get(b))?;
        let [a, b] = [a, b].map(|value| Linear::of(self.function, self.definitions, value));
        let terms = a.terms.len() + b.terms.len();
        let difference = Some(a.plus(&b, u64::MAX)).filter(|sum| sum.terms.len() < terms)?;
        let mut sum = self.rules.constant(ty, difference.constant);
        for ((x, y), factor) in difference.terms {
            let mut term = self.known(x)?;
            if let Some(y) = y.and_then(|y| self.known(y)) {
                term = self.rules.node(ty, Rule::Binary(Binary::Mul, term, y));
            }
            term = self.rules.binary_with(ty, Binary::Mul, term, factor);
            sum = self.rules.node(ty, Rule::Binary(Binary::Add, sum, term));
        }
        Some(sum)
    }

    /// Takes a condition to have a value. A check has little to say of its right side, which is a
    /// length, and saying it would chain all checks of one array together.
    pub(super) fn assume(&mut self, condition: Value, holds: bool, of_both_sides: bool) {
        /// The most parts of one condition that are looked at.
        const MAX_PARTS: usize = 32;

        self.assumptions += 1;
        let mut pending = vec![(condition, holds)];
        for _ in 0..MAX_PARTS {
            let Some((condition, holds)) = pending.pop() else { break };
            match self.definitions.get(condition) {
                Some(Op::Unary(Unary::Not, a)) => pending.push((a, !holds)),
                Some(Op::Binary(op, a, b))
                    if op == if holds { Binary::And } else { Binary::Or } =>
                {
                    pending.extend([(b, holds), (a, holds)]);
                }
                Some(Op::Compare(op, a, b)) if self.function.ty(a).is_integer() => {
                    if let Some((op, a, b)) =
                        if holds { Some((op, a, b)) } else { opposite(op, a, b) }
                    {
                        self.relate(op, a, b, of_both_sides);
                    }
                }
                _ => {}
            }
        }
    }

    fn relate(&mut self, op: Compare, a: Value, b: Value, of_both_sides: bool) {
        let (Some(left), Some(right)) = (self.known(a), self.known(b)) else { return };
        let ty = self.function.ty(a);
        let [left_varies, right_varies] = [a, b].map(|v| self.function.as_constant(v).is_none());
        if left_varies {
            self.restrict(a, Rule::Given(left, op, right, true));
        }
        if right_varies && (of_both_sides || !left_varies) {
            self.restrict(b, Rule::Given(right, op, left, false));
        }
        if left_varies && right_varies && !matches!(op, Compare::Eq | Compare::Ne) {
            let ((x, ahead), (y, behind)) = (self.split(a), self.split(b));
            let gap = self.rules.node(ty, Rule::Gap(left, op, right));
            let node = self.rules.binary_with(ty, Binary::Add, gap, ahead.wrapping_sub(behind));
            self.undo.push(Learnt::Difference((y, x), self.differences.insert((y, x), node)));
        }
    }

    /// Narrows a value's range, and that of the value which it only shifts or extends.
    fn restrict(&mut self, value: Value, rule: Rule) {
        let (ty, Some(known)) = (self.function.ty(value), self.values[value.index()]) else {
            return;
        };
        let best = self.rules.node(ty, rule);
        self.learn(value, Knowledge { best, ..known });
        let (source, node) = match (self.split(value), self.definitions.get(value)) {
            ((source, ahead), _) if source != value => {
                (source, self.rules.binary_with(ty, Binary::Add, best, ahead.wrapping_neg()))
            }
            (_, Some(Op::Convert(Convert::ZeroExtend | Convert::SignExtend, source)))
                if self.function.ty(source) == Type::I32 =>
            {
                (source, self.rules.node(Type::I32, Rule::Convert(Convert::Truncate, best)))
            }
            _ => return,
        };
        if let Some(known) = self.values[source.index()]
            && self.function.as_constant(source).is_none()
        {
            let best =
                self.rules.node(self.function.ty(source), Rule::Intersection(known.best, node));
            self.learn(source, Knowledge { best, ..known });
        }
    }
}
