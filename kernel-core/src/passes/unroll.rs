//! Replaces a loop that makes few turns, known in advance, by a copy of its body for each.
//!
//! Drivers unroll for speed by themselves. This is for what follows here: an array that only
//! constants index becomes values, and a table becomes constants.

use super::edit::{Renamer, scope, take, values_like};
use crate::analysis::shape::{each_block, size};
use crate::interpret::evaluate;
use crate::ir::{
    Binary, Block, Exit, Function, Inst, Label, Memory, Module, Op, Space, Statement, Type, Value,
};
use rustc_hash::FxHashMap;

/// The most statements that a loop may become, and the most if an array's index becomes constant.
const LIMITS: [usize; 2] = [160, 2500];
/// No function is unrolled beyond this many statements.
const MAX_FUNCTION: usize = 12_000;

pub(super) fn run(module: &mut Module) -> bool {
    let mut changed = false;
    for function in &mut module.functions {
        let mut body = take(&mut function.body);
        let room = MAX_FUNCTION.saturating_sub(size(&body));
        changed |= Unroller { function, memories: &module.memories, room }.block(&mut body);
        function.body = body;
    }
    changed
}

struct Unroller<'a> {
    function: &'a mut Function,
    memories: &'a [Memory],
    room: usize,
}

impl Unroller<'_> {
    /// A loop waits until those inside it have been unrolled and simplified, to be judged fairly.
    fn block(&mut self, block: &mut Block) -> bool {
        let mut changed = false;
        for statement in &mut block.statements {
            let mut inside = false;
            statement.inst.blocks_mut(|inner| inside |= self.block(inner));
            changed |= inside;
            if !inside && let Some(turns) = self.turns(&statement.inst) {
                self.unroll(statement, turns);
                changed = true;
            }
        }
        changed
    }

    /// The most times that a loop's body starts, if it is to be unrolled.
    fn turns(&mut self, inst: &Inst) -> Option<usize> {
        let Inst::Loop { label, params, initial, body, .. } = inst else { return None };
        let mut next: Vec<Option<u64>> =
            initial.iter().map(|&v| self.function.as_constant(v)).collect();
        let (size, mut gains) = (size(body).max(1), false);
        for turns in 1.. {
            let known = params.iter().zip(&next).filter_map(|(&param, &bits)| Some((param, bits?)));
            let mut turn =
                Turn { pass: self, label: *label, known: known.collect(), next: None, gains };
            if turn.known.is_empty() && turns == 1 {
                break;
            }
            turn.block(body);
            gains = turn.gains;
            let Some(values) = turn.next else {
                self.room = self.room.checked_sub((turns - 1) * size)?;
                return Some(turns);
            };
            if turns * size > LIMITS[usize::from(gains)].min(self.room) || values == next {
                break;
            }
            next = values;
        }
        None
    }

    fn unroll(&mut self, statement: &mut Statement, turns: usize) {
        let Inst::Loop { label, params, initial, body, results } = &mut statement.inst else {
            return;
        };
        let is_round = |block: &Block| matches!(block.exit, Exit::Continue(to, _) if to == *label);
        let mut rounds = 0;
        each_block(body, &mut |block| rounds += usize::from(is_round(block)));
        let straight = rounds == 1 && is_round(body);

        let (mut unrolled, mut values) = (Block::new(Exit::Unreachable), initial.clone());
        for _ in 0..turns {
            let mut copy = body.clone();
            Renamer::within(self.function).binding(params, &values).block(&mut copy);
            if straight {
                values = copy.exit.values().to_vec();
                unrolled.statements.append(&mut copy.statements);
                continue;
            }
            let end = self.function.new_label();
            copy.walk_blocks_mut(&mut |block| {
                if is_round(block) {
                    block.exit = Exit::Break(end, block.exit.values().to_vec());
                }
            });
            values = values_like(self.function, params);
            unrolled.statements.push(scope(end, copy, values.clone(), statement.at));
        }
        *statement = scope(*label, unrolled, std::mem::take(results), statement.at);
    }
}

/// One turn of a loop, run on those values that are constants in it.
struct Turn<'a> {
    pass: &'a Unroller<'a>,
    label: Label,
    known: FxHashMap<Value, u64>,
    /// What all the `Continue`s that may be reached agree on. None if there is none.
    next: Option<Vec<Option<u64>>>,
    /// Whether the index of an array or a table has become constant.
    gains: bool,
}

impl Turn<'_> {
    fn bits(&self, value: Value) -> Option<u64> {
        self.pass.function.as_constant(value).or_else(|| self.known.get(&value).copied())
    }

    /// Whether the block may yield.
    fn block(&mut self, block: &Block) -> bool {
        if !block.statements.iter().all(|statement| self.statement(&statement.inst)) {
            return false;
        }
        if let Exit::Continue(label, values) = &block.exit
            && *label == self.label
        {
            let mut next: Vec<_> = values.iter().map(|&value| self.bits(value)).collect();
            for (bits, other) in next.iter_mut().zip(self.next.iter().flatten()) {
                *bits = bits.filter(|_| bits == other);
            }
            self.next = Some(next);
        }
        matches!(block.exit, Exit::Yield(_))
    }

    /// Whether control may go on after it.
    fn statement(&mut self, inst: &Inst) -> bool {
        match inst {
            Inst::Let(result, op) => {
                self.known.extend(self.value(*result, *op).map(|bits| (*result, bits)))
            }
            Inst::If { condition, then, otherwise, results } => {
                let Some(condition) = self.bits(*condition) else {
                    return self.block(then) | self.block(otherwise);
                };
                let arm = if condition != 0 { then } else { otherwise };
                if !self.block(arm) {
                    return false;
                }
                for (&result, &value) in results.iter().zip(arm.exit.values()) {
                    self.known.extend(self.bits(value).map(|bits| (result, bits)));
                }
            }
            Inst::Loop { initial, body, .. } => {
                // Its own counter may start from ours, and index an array once that is constant.
                if initial.iter().any(|value| self.known.contains_key(value)) {
                    body.walk(&mut |statement| self.gains |= self.indexes_array(&statement.inst));
                }
                self.block(body);
            }
            Inst::Scope { body, .. } => _ = self.block(body),
            _ => {
                let constant = inst.address().is_some_and(|a| self.known.contains_key(&a.index));
                self.gains |= constant && self.indexes_array(inst);
            }
        }
        true
    }

    fn indexes_array(&self, inst: &Inst) -> bool {
        inst.address().is_some_and(|address| {
            match self.pass.memories[address.memory.index()].space {
                Space::Private { len, .. } => len <= super::promote::MAX_CELLS,
                Space::Constant { .. } => true,
                Space::Global { .. } | Space::Shared { .. } => false,
            }
        })
    }

    fn value(&self, result: Value, op: Op) -> Option<u64> {
        let (function, mut complete) = (&*self.pass.function, true);
        op.operands(|&value| complete &= self.bits(value).is_some());
        match op {
            Op::Select(condition, a, b) => {
                self.bits(if self.bits(condition)? != 0 { a } else { b })
            }
            _ if complete => {
                evaluate(op, function.ty(result), |v| (function.ty(v), self.bits(v).unwrap_or(0)))
            }
            // A loop over an array may also stop early: `i < 4 && searching`.
            Op::Binary(op @ (Binary::And | Binary::Or), a, b) if function.ty(a) == Type::Bool => {
                self.bits(a).or(self.bits(b)).filter(|&bits| bits == u64::from(op == Binary::Or))
            }
            _ => None,
        }
    }
}
