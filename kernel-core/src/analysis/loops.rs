//! The counters of loops, and what changes from one turn to the next.

use super::shape::{Definitions, each_block};
use crate::ir::{Binary, Block, Exit, Function, Inst, Label, Op, Value};
use rustc_hash::FxHashMap;

/// A loop's parameter that every `Continue` moves by one amount, known before the loop.
#[derive(Clone, Debug)]
pub(crate) struct Counter {
    /// `Add` or `Sub`.
    pub(crate) op: Binary,
    pub(crate) step: Value,
    /// What each `Continue` passes for it.
    pub(crate) next: Vec<Value>,
}

pub(crate) struct Loops {
    pub(crate) definitions: Definitions,
    pub(crate) counters: FxHashMap<Value, Counter>,
    /// For each value, the number of loops around its definition.
    depths: Vec<usize>,
}

impl Loops {
    pub(crate) fn of(function: &Function, body: &Block) -> Loops {
        let mut rounds: FxHashMap<Label, Vec<&[Value]>> = FxHashMap::default();
        each_block(body, &mut |block| {
            if let Exit::Continue(label, values) = &block.exit {
                rounds.entry(*label).or_default().push(values);
            }
        });
        let mut loops = Loops {
            definitions: Definitions::of(body),
            counters: FxHashMap::default(),
            depths: vec![0; function.value_count()],
        };
        loops.survey(function, body, 0, &rounds);
        loops
    }

    pub(crate) fn depth(&self, value: Value) -> usize {
        self.depths.get(value.index()).copied().unwrap_or(0)
    }

    fn survey(
        &mut self,
        function: &Function,
        block: &Block,
        depth: usize,
        rounds: &FxHashMap<Label, Vec<&[Value]>>,
    ) {
        for inst in block.statements.iter().map(|statement| &statement.inst) {
            inst.results().iter().for_each(|result| self.depths[result.index()] = depth);
            let Inst::Loop { label, params, body, .. } = inst else {
                inst.blocks(|inner| self.survey(function, inner, depth, rounds));
                continue;
            };
            params.iter().for_each(|param| self.depths[param.index()] = depth + 1);
            self.survey(function, body, depth + 1, rounds);
            let rounds = rounds.get(label).map_or(&[][..], Vec::as_slice);
            for (position, &param) in params.iter().enumerate() {
                let next: Vec<Value> = rounds.iter().map(|values| values[position]).collect();
                let mut moves = next.iter().map(|&next| self.movement(param, next));
                if let Some(Some((op, step))) = moves.next()
                    && moves.all(|other| other == Some((op, step)))
                    && function.ty(param).is_integer()
                {
                    self.counters.insert(param, Counter { op, step, next });
                }
            }
        }
    }

    fn movement(&self, param: Value, next: Value) -> Option<(Binary, Value)> {
        let (op, step) = match self.definitions.get(next)? {
            Op::Binary(op @ (Binary::Add | Binary::Sub), a, step) if a == param => (op, step),
            Op::Binary(Binary::Add, step, b) if b == param => (Binary::Add, step),
            _ => return None,
        };
        (self.depth(step) < self.depth(param)).then_some((op, step))
    }

    /// Whether a value is base + stride × counter in the loop at this depth. If so, `parts` has
    /// gained the values of that loop which it is made of.
    pub(crate) fn is_linear(&self, value: Value, depth: usize, parts: &mut Vec<Value>) -> bool {
        /// The most operations in an index that are followed.
        const MAX_PARTS: usize = 24;

        let fixed = |value| self.depth(value) < depth;
        if fixed(value) {
            return true;
        }
        parts.push(value);
        if let Some(counter) = self.counters.get(&value) {
            parts.extend(&counter.next);
            return true;
        }
        let Some(Op::Binary(op, a, b)) = self.definitions.get(value) else { return false };
        let keeps_linear = match op {
            Binary::Add | Binary::Sub => true,
            Binary::Mul => fixed(a) || fixed(b),
            Binary::Shl => fixed(b),
            _ => false,
        };
        keeps_linear
            && parts.len() < MAX_PARTS
            && self.is_linear(a, depth, parts)
            && self.is_linear(b, depth, parts)
    }
}
