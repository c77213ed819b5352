//! Steps addresses through loops.
//!
//! The driver unrolls loops, but multiplies out every index again on each turn, which doubles the
//! time of a naive matrix product. So an address whose index is linear in a loop's counters gets a
//! register of its own, which is set before the loop and advanced at each `Continue`. The IR has
//! no addresses, so no pass can do this.
//!
//! Only 64-bit indices qualify. They wrap exactly as addresses do, so the stepped address is the
//! computed one on every turn, with nothing to prove.

use super::access::Row;
use super::function::FunctionEmitter;
use super::registers::Operand;
use anykern_core::ir::{
    Address, Binary, Block, Exit, Function, Inst, Label, Op, Space, Type, Value,
};
use std::collections::HashMap;

/// Each stepped address holds two registers through the whole loop.
const MAX_ADDRESSES_PER_LOOP: usize = 16;
/// The deepest index expression that is followed.
const MAX_DEPTH: u32 = 16;

/// The loops of one function.
pub(super) struct Loops<'a> {
    by_label: Vec<Loop<'a>>,
    /// For each value, the innermost loop that defines it anew on each turn.
    home: Vec<Option<Label>>,
    /// The loops around the statement that is being spelt.
    open: Vec<Label>,
}

#[derive(Clone, Default)]
struct Loop<'a> {
    params: &'a [Value],
    /// What each `Continue` passes.
    continues: Vec<&'a [Value]>,
    /// The accesses in the body, outside inner loops.
    accesses: Vec<&'a Address>,
    stepped: Vec<Stepped>,
}

#[derive(Clone)]
struct Stepped {
    row: Row,
    address: Operand,
    step: Operand,
}

/// A value that is `first` on a loop's first turn, and grows by `step` on each.
#[derive(Clone)]
struct Progression {
    first: Operand,
    /// None if the value stays as it is.
    step: Option<Operand>,
}

/// How a value changes from one turn of a loop to the next.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Change {
    Fixed,
    Linear,
    Other,
}

/// What is known so far of the values in one loop.
struct Findings {
    label: Label,
    changes: HashMap<Value, Change>,
    /// For each counter: whether it adds or subtracts, and what.
    counters: HashMap<Value, (Binary, Value)>,
    progressions: HashMap<Value, Progression>,
}

impl<'a> Loops<'a> {
    pub(super) fn of(function: &'a Function) -> Self {
        let mut loops = Loops {
            by_label: vec![Loop::default(); function.label_count()],
            home: vec![None; function.value_count()],
            open: Vec::new(),
        };
        loops.survey(&function.body, None);
        loops
    }

    pub(super) fn params(&self, label: Label) -> &'a [Value] {
        self.by_label[label.index()].params
    }

    fn survey(&mut self, block: &'a Block, inside: Option<Label>) {
        for statement in &block.statements {
            let inst = &statement.inst;
            inst.results().iter().for_each(|result| self.home[result.index()] = inside);
            if let (Some(address), Some(label)) = (inst.address(), inside) {
                self.by_label[label.index()].accesses.push(address);
            }
            if let Inst::Loop { label, params, body, .. } = inst {
                params.iter().for_each(|param| self.home[param.index()] = Some(*label));
                self.by_label[label.index()].params = params;
                self.survey(body, Some(*label));
            } else {
                inst.blocks(|block| self.survey(block, inside));
            }
        }
        if let Exit::Continue(label, values) = &block.exit {
            self.by_label[label.index()].continues.push(values);
        }
    }
}

impl FunctionEmitter<'_> {
    /// Sets up the stepped addresses of a loop whose parameters hold their first values.
    pub(super) fn enter_loop(&mut self, label: Label) {
        self.loops.open.push(label);
        let mut found = Findings {
            label,
            changes: HashMap::new(),
            counters: HashMap::new(),
            progressions: HashMap::new(),
        };
        self.find_counters(&mut found);

        let mut stepped: Vec<Stepped> = Vec::new();
        for access in std::mem::take(&mut self.loops.by_label[label.index()].accesses) {
            let (row, _) = self.split(access);
            if stepped.len() == MAX_ADDRESSES_PER_LOOP
                || !matches!(self.space(row.memory), Space::Global { .. })
                || stepped.iter().any(|other| other.row == row)
                || self.change(&mut found, row.index, 0) != Change::Linear
            {
                continue;
            }
            let Progression { first, step: Some(step) } = self.progression(&mut found, row.index)
            else {
                continue;
            };
            let name = format!("{}_at", self.layout.module.memory(row.memory).name);
            let address = self.registers.named(Type::I64, &name);
            let (base, stride) = (self.base(row.memory), row.stride.to_string());
            put!(self, "mad.lo.u64 {address}, {first}, {stride}, {base}");
            let step = self.compute(Type::I64, "mul.lo.s64", &[&step, &stride]);
            stepped.push(Stepped { row, address, step });
        }
        self.loops.by_label[label.index()].stepped = stepped;
    }

    pub(super) fn leave_loop(&mut self) {
        self.loops.open.pop();
    }

    /// Advances a loop's addresses to its next turn.
    pub(super) fn step_addresses(&mut self, label: Label) {
        for Stepped { address, step, .. } in self.loops.by_label[label.index()].stepped.clone() {
            put!(self, "add.s64 {address}, {address}, {step}");
        }
    }

    /// The register in which the innermost loop keeps this address, if it does.
    pub(super) fn stepped_address(&self, row: Row) -> Option<Operand> {
        let stepped = &self.loops.by_label[self.loops.open.last()?.index()].stepped;
        stepped.iter().find(|other| other.row == row).map(|other| other.address.clone())
    }

    /// Finds the parameters that every `Continue` moves by one amount, known before the loop.
    fn find_counters(&self, found: &mut Findings) {
        let the_loop = &self.loops.by_label[found.label.index()];
        for (position, &param) in the_loop.params.iter().enumerate() {
            let mut moves = the_loop.continues.iter().map(|next| {
                let (op, amount) = match self.definition(next[position])? {
                    Op::Binary(op @ (Binary::Add | Binary::Sub), a, b) if a == param => (op, b),
                    Op::Binary(Binary::Add, a, b) if b == param => (Binary::Add, a),
                    _ => return None,
                };
                // An inner loop may hold the `Continue`, and define the amount.
                let home = self.loops.home[amount.index()];
                let outside = |home| home != found.label && self.loops.open.contains(&home);
                home.is_none_or(outside).then_some((op, amount))
            });
            if let Some(Some(first)) = moves.next()
                && moves.all(|other| other == Some(first))
            {
                found.counters.insert(param, first);
            }
        }
    }

    /// How a value that is visible in the loop's body, outside inner loops, changes.
    fn change(&self, found: &mut Findings, value: Value, depth: u32) -> Change {
        if self.function.ty(value) != Type::I64 || depth > MAX_DEPTH {
            return Change::Other;
        } else if self.loops.home[value.index()] != Some(found.label) {
            return Change::Fixed;
        } else if found.counters.contains_key(&value) {
            return Change::Linear;
        } else if let Some(&known) = found.changes.get(&value) {
            return known;
        }
        let Some(Op::Binary(op, a, b)) = self.definition(value) else { return Change::Other };
        let [of_a, of_b] = [a, b].map(|operand| self.change(found, operand, depth + 1));
        let change = match op {
            Binary::Add | Binary::Sub => of_a.max(of_b),
            Binary::Mul if of_a.min(of_b) == Change::Fixed => of_a.max(of_b),
            Binary::Shl if self.function.as_constant(b).is_some_and(|bits| bits < 64) => of_a,
            _ => Change::Other,
        };
        found.changes.insert(value, change);
        change
    }

    /// Computes, ahead of the loop, the progression of a value that is fixed or linear.
    fn progression(&mut self, found: &mut Findings, value: Value) -> Progression {
        if let Some(known) = found.progressions.get(&value) {
            return known.clone();
        }
        let inside = self.loops.home[value.index()] == Some(found.label);
        let progression = match self.definition(value) {
            Some(Op::Binary(op, a, b)) if inside => {
                let [a, b] = [a, b].map(|operand| self.progression(found, operand));
                self.combine(op, a, b)
            }
            _ => {
                let step = found.counters.get(&value).map(|&(op, amount)| {
                    let amount = self.operand(amount);
                    self.wrapping(op, "0", &amount)
                });
                Progression { first: self.operand(value), step }
            }
        };
        found.progressions.insert(value, progression.clone());
        progression
    }

    fn combine(&mut self, op: Binary, a: Progression, b: Progression) -> Progression {
        let step = match (op, a.step.as_deref(), b.step.as_deref()) {
            (_, None, None) => None,
            (Binary::Add | Binary::Sub, of_a, of_b) => {
                Some(self.wrapping(op, of_a.unwrap_or("0"), of_b.unwrap_or("0")))
            }
            (_, Some(step), _) => Some(self.wrapping(op, step, &b.first)),
            (_, None, Some(step)) => Some(self.wrapping(op, &a.first, step)),
        };
        Progression { first: self.wrapping(op, &a.first, &b.first), step }
    }

    fn wrapping(&mut self, op: Binary, a: &str, b: &str) -> Operand {
        let name = match (op, a, b) {
            (Binary::Add | Binary::Sub, kept, "0")
            | (Binary::Add, "0", kept)
            | (Binary::Mul, "1", kept)
            | (Binary::Mul, kept, "1") => return kept.into(),
            (Binary::Add, ..) => "add.s64",
            (Binary::Sub, ..) => "sub.s64",
            (Binary::Mul, ..) => "mul.lo.s64",
            _ => "shl.b64",
        };
        self.compute(Type::I64, name, &[a, b])
    }
}
