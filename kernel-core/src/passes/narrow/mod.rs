//! Computes in 32 bits what needs no more.
//!
//! The low word of a sum or a product depends on the low words of its operands alone. So each such
//! `I64` gets an `I32` twin, and a comparison or an address whose operands fit uses the twins. What
//! is left of the 64-bit code is then mostly dead.

mod plan;

use super::edit::{Substitution, carried, rebuild, take};
use crate::analysis::bounds::Bounds;
use crate::analysis::proof::{Condition, Prover};
use crate::backend::Capabilities;
use crate::ir::{Block, Builder, Convert, Exit, Inst, Label, Module, Op, Statement, Type, Value};
use plan::{Plan, Width, keeps_low_word};
use rustc_hash::FxHashMap;

/// Adds what it relies on to the condition.
pub(super) fn run(
    module: &mut Module,
    target: &Capabilities,
    launch: Option<&[(u64, u64)]>,
    condition: &mut Condition,
) {
    let bounds = Bounds::of(module);
    let mut prover = Prover::new(&bounds.graph, launch);
    for id in module.callees_first() {
        let plan = Plan::of(module, id, &bounds.functions[id.index()], &mut prover, target);
        let function = &mut module.functions[id.index()];
        let mut truncated = Substitution::default();
        let twins = vec![None; function.value_count()];
        rebuild(function, |b, body| {
            let ((labels, floats), truncated) = (Default::default(), &mut truncated);
            Rewriter { b, plan: &plan, position: 0, twins, labels, floats, truncated }
                .statements(body, &[])
        });
        truncated.apply(&mut function.body);
    }
    prover.demand(condition);
}

struct Rewriter<'a> {
    b: &'a mut Builder,
    plan: &'a Plan,
    position: usize,
    twins: Vec<Option<Value>>,
    /// The positions of each label's parameters and results that have twins.
    labels: FxHashMap<Label, [Vec<usize>; 2]>,
    /// The float that each `ToUnsigned` converts.
    floats: FxHashMap<Value, Value>,
    truncated: &'a mut Substitution,
}

impl Rewriter<'_> {
    fn block(&mut self, block: &mut Block, params: &[(Value, Value)], yielded: &[usize]) {
        self.b.open();
        self.extend(params);
        let exit = self.statements(take(block), yielded);
        *block = self.b.close(exit);
    }

    fn statements(&mut self, Block { statements, mut exit }: Block, yielded: &[usize]) -> Exit {
        statements.into_iter().for_each(|statement| self.statement(statement));
        let positions = match &exit {
            Exit::Yield(_) => yielded.to_vec(),
            Exit::Continue(label, _) => self.labels[label][0].clone(),
            Exit::Break(label, _) => self.labels[label][1].clone(),
            Exit::Return(_) | Exit::Unreachable => Vec::new(),
        };
        carried(&mut exit).into_iter().for_each(|values| self.pass_twins(values, &positions));
        exit
    }

    fn pass_twins(&mut self, values: &mut Vec<Value>, positions: &[usize]) {
        for &position in positions {
            values.push(self.low(values[position]));
        }
    }

    fn low(&mut self, value: Value) -> Value {
        match self.twins[value.index()] {
            Some(twin) => twin,
            None if self.b.ty(value) != Type::I64 => value,
            None => self.b.convert(Convert::Truncate, value, Type::I32),
        }
    }

    /// A value as `I32`, where it either fits or may saturate.
    fn unsigned(&mut self, value: Value) -> Value {
        match self.floats.get(&value) {
            Some(&float) => self.b.convert(Convert::ToUnsigned, float, Type::I32),
            None => self.low(value),
        }
    }

    fn statement(&mut self, Statement { mut inst, at }: Statement) {
        self.b.at = at;
        let narrow = self.plan.narrow.get(&self.position).copied();
        self.position += 1;
        let mut receivers = Vec::new();
        match &mut inst {
            Inst::Let(result, op) => return self.operation(*result, *op, narrow),
            Inst::Load { address, .. }
            | Inst::Store { address, .. }
            | Inst::Atomic { address, .. }
                if narrow.is_some() =>
            {
                address.index = self.unsigned(address.index);
            }
            Inst::If { then, otherwise, results, .. } => {
                let positions = self.add_twins(results, &mut receivers);
                self.block(then, &[], &positions);
                self.block(otherwise, &[], &positions);
            }
            Inst::Scope { label, body, results } => {
                let positions = [Vec::new(), self.add_twins(results, &mut receivers)];
                self.labels.insert(*label, positions);
                self.block(body, &[], &[]);
            }
            Inst::Loop { label, params, initial, body, results } => {
                let mut inside = Vec::new();
                let positions =
                    [self.add_twins(params, &mut inside), self.add_twins(results, &mut receivers)];
                self.pass_twins(initial, &positions[0]);
                self.labels.insert(*label, positions);
                self.block(body, &inside, &[]);
            }
            _ => {}
        }
        self.b.at = at;
        self.b.push(inst);
        self.extend(&receivers);
    }

    fn operation(&mut self, result: Value, op: Op, narrow: Option<(Convert, Option<Op>)>) {
        if let Op::Convert(Convert::ToUnsigned, float) = op {
            self.floats.insert(result, float);
        }
        let (ty, width) = (self.b.ty(result), self.plan.widths[result.index()]);
        let mut twin = match op {
            Op::Convert(Convert::Truncate, wide) if let Some(twin) = self.twins[wide.index()] => {
                return self.truncated.set(result, twin);
            }
            Op::Convert(Convert::ZeroExtend | Convert::SignExtend, x)
                if self.b.ty(x) == Type::I32 =>
            {
                self.twins[result.index()] = Some(x);
                return self.b.push(Inst::Let(result, op));
            }
            _ if ty == Type::I64
                && width != Width::Whole
                && keeps_low_word(&self.b.function, op) =>
            {
                op
            }
            _ => match narrow {
                Some((_, Some(narrow))) => narrow,
                _ => return self.b.push(Inst::Let(result, op)),
            },
        };
        let unsigned = matches!(narrow, Some((Convert::ZeroExtend, _)));
        twin.operands_mut(|value| {
            *value = if unsigned { self.unsigned(*value) } else { self.low(*value) }
        });
        if ty != Type::I64 {
            return self.b.push(Inst::Let(result, twin));
        }
        let twin = self.b.op(Type::I32, twin);
        self.twins[result.index()] = Some(twin);
        match width {
            Width::Extended(_) => self.extend(&[(result, twin)]),
            _ => self.b.push(Inst::Let(result, op)),
        }
    }

    /// Adds twins to some parameters or results, and gives their positions. Those that their twins
    /// replace are moved to `replaced`.
    fn add_twins(
        &mut self,
        values: &mut Vec<Value>,
        replaced: &mut Vec<(Value, Value)>,
    ) -> Vec<usize> {
        let mut positions = Vec::new();
        for position in 0..values.len() {
            let (value, function) = (values[position], &mut self.b.function);
            let width = self.plan.widths[value.index()];
            if function.ty(value) == Type::I64 && width != Width::Whole {
                let twin = function.new_value(Type::I32);
                function.names.extend(function.names.get(&value).cloned().map(|name| (twin, name)));
                if let Width::Extended(_) = width {
                    values[position] = function.new_value(Type::I64);
                    replaced.push((value, twin));
                }
                self.twins[value.index()] = Some(twin);
                values.push(twin);
                positions.push(position);
            }
        }
        positions
    }

    /// Defines values from their twins.
    fn extend(&mut self, pairs: &[(Value, Value)]) {
        for &(value, twin) in pairs {
            if let Width::Extended(how) = self.plan.widths[value.index()] {
                self.b.push(Inst::Let(value, Op::Convert(how, twin)));
            }
        }
    }
}
