//! Writes a counter that only checks bound in terms of the one that ends its loop.
//!
//! In `for _ in 0..n { a[k]; k += stride }`, no range of `k` alone shows where it stops. As
//! `first + turn × stride` it has one, and the check can go.

use super::edit::{rebuild, take};
use crate::analysis::loops::Loops;
use crate::analysis::shape::as_guard;
use crate::ir::{Binary, Block, Builder, Convert, Exit, Inst, Module, Op, Statement, Type, Value};
use rustc_hash::FxHashSet;

/// How many operations deep a condition is searched for counters.
const DEPTH: u32 = 6;

pub(super) fn run(module: &mut Module) -> bool {
    let mut changed = false;
    for function in &mut module.functions {
        let loops = Loops::of(function, &function.body);
        if loops.counters.len() < 2 {
            continue;
        }
        let mut checked = FxHashSet::default();
        function.body.walk(&mut |statement| {
            if let Inst::Check { condition, .. } = statement.inst {
                find_counters(&loops, condition, DEPTH, &mut checked);
            }
        });
        let mut pass = Pass { loops, checked, changed: &mut changed };
        rebuild(function, |b, body| pass.statements(b, body));
    }
    changed
}

fn find_counters(loops: &Loops, value: Value, depth: u32, found: &mut FxHashSet<Value>) {
    match loops.definitions.get(value) {
        Some(op) if depth > 0 => {
            op.operands(|&operand| find_counters(loops, operand, depth - 1, found))
        }
        _ => found.extend(loops.counters.contains_key(&value).then_some(value)),
    }
}

struct Pass<'a> {
    loops: Loops,
    checked: FxHashSet<Value>,
    changed: &'a mut bool,
}

impl Pass<'_> {
    fn statements(&mut self, b: &mut Builder, block: Block) -> Exit {
        for Statement { mut inst, at } in block.statements {
            if let Inst::Loop { params, initial, body, .. } = &mut inst {
                b.at = at;
                *body = b.block(|b| {
                    self.redefine(b, params, initial, body);
                    self.statements(b, take(body))
                });
            } else {
                inst.blocks_mut(|inner| *inner = b.block(|b| self.statements(b, take(inner))));
            }
            b.at = at;
            b.push(inst);
        }
        block.exit
    }

    fn redefine(&mut self, b: &mut Builder, params: &mut [Value], initial: &[Value], body: &Block) {
        let mut tested = FxHashSet::default();
        for (condition, _) in body.statements.iter().filter_map(|s| as_guard(&s.inst)) {
            find_counters(&self.loops, condition, 2, &mut tested);
        }
        let leader = params.iter().zip(initial).find_map(|(&param, &first)| {
            let counter = self.loops.counters.get(&param).filter(|_| tested.contains(&param))?;
            match b.function.as_constant(counter.step).filter(|_| counter.op == Binary::Add)? {
                1 => Some((param, first)),
                step => (step == b.ty(param).mask()).then_some((first, param)),
            }
        });
        let Some((ahead, behind)) = leader else { return };
        for (param, &first) in params.iter_mut().zip(initial) {
            if !self.checked.contains(param) || tested.contains(param) {
                continue;
            }
            let (ty, counter) = (b.ty(*param), &self.loops.counters[param]);
            let turns = b.binary(Binary::Sub, ahead, behind);
            let turns = match (b.ty(turns), ty) {
                (Type::I64, Type::I32) => b.convert(Convert::Truncate, turns, ty),
                // The leader might wrap, and then tell too few turns.
                (Type::I32, Type::I64) => continue,
                _ => turns,
            };
            let moved = b.binary(Binary::Mul, turns, counter.step);
            let old = std::mem::replace(param, b.function.new_value(ty));
            b.push(Inst::Let(old, Op::Binary(counter.op, first, moved)));
            *self.changed = true;
        }
    }
}
