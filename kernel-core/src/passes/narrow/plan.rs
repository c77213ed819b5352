//! Chooses how wide each `I64` of a function is computed.

use crate::analysis::bounds::{Node, Nodes, Operands};
use crate::analysis::loops::Loops;
use crate::analysis::proof::Prover;
use crate::analysis::range::Range;
use crate::analysis::shape::each_flow;
use crate::backend::Capabilities;
use crate::ir::{
    Address, Binary, Block, Compare, Convert, Exit, Function, FunctionId, Inst, Module, Op, Space,
    Type, Unary, Value,
};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Width {
    /// Nothing needs more than its low word.
    Low,
    /// It is the extension of its low word.
    Extended(Convert),
    /// It has no twin.
    Whole,
    /// It is part of an address that the driver steps or displaces, which is exact only in 64 bits.
    /// Other uses have the twin.
    Both,
}

pub(super) struct Plan {
    pub(super) widths: Vec<Width>,
    /// The positions of the statements whose operands fit 32 bits: how, and what a `Let` becomes.
    pub(super) narrow: FxHashMap<usize, (Convert, Option<Op>)>,
}

/// Whether the low word of an `I64` result is the same operation on low words.
pub(super) fn keeps_low_word(function: &Function, op: Op) -> bool {
    use Binary::*;
    match op {
        Op::Binary(Shl, _, amount) => function.as_constant(amount).is_some_and(|bits| bits < 32),
        Op::Binary(op, ..) => matches!(op, Add | Sub | Mul | And | Or | Xor),
        Op::Convert(op, a) => op == Convert::ZeroExtend && function.ty(a) == Type::Bool,
        _ => matches!(op, Op::Select(..) | Op::Unary(Unary::Not, _)),
    }
}

struct Planner<'a, 'p> {
    module: &'a Module,
    function: &'a Function,
    nodes: &'a Nodes,
    prover: &'a mut Prover<'p>,
    loops: Loops,
    /// Whether the target's addresses are sums of 64 bits, and not lanes or 32-bit indices.
    wide_addresses: bool,
    position: usize,
    plan: Plan,
    /// Values of which something needs all bits.
    needed: Vec<Value>,
}

impl Plan {
    pub(super) fn of(
        module: &Module,
        id: FunctionId,
        nodes: &Nodes,
        prover: &mut Prover,
        target: &Capabilities,
    ) -> Plan {
        let function = module.function(id);
        let widths = vec![Width::Low; function.value_count()];
        let mut planner = Planner {
            module,
            function,
            nodes,
            prover,
            loops: Loops::of(function, &function.body),
            wide_addresses: target.int64 && !target.lanes,
            position: 0,
            plan: Plan { widths, narrow: FxHashMap::default() },
            needed: Vec::new(),
        };
        planner.block(&function.body, 0);
        planner.supply_needs();
        planner.plan
    }
}

impl Planner<'_, '_> {
    fn block(&mut self, block: &Block, depth: usize) {
        for inst in block.statements.iter().map(|statement| &statement.inst) {
            let (position, operands) = (self.position, self.nodes.operands[self.position]);
            self.position += 1;
            let mut spared = None;
            match *inst {
                Inst::Let(_, Op::Convert(Convert::Truncate, _)) | Inst::Loop { .. } => {}
                Inst::Let(result, op)
                    if self.is_wide(result) && keeps_low_word(self.function, op) => {}
                Inst::Let(result, op) if let Some((op, how)) = self.narrowed(op, operands) => {
                    self.plan.widths[result.index()] = Width::Extended(how);
                    self.plan.narrow.insert(position, (how, Some(op)));
                }
                _ => {
                    if let Some(address) = inst.address()
                        && self.narrows(address, operands[0], depth)
                    {
                        self.plan.narrow.insert(position, (Convert::ZeroExtend, None));
                        spared = Some(address.index);
                    }
                    inst.operands(|&value| {
                        if spared.take().is_none() {
                            self.needed.push(value);
                        }
                    });
                }
            }
            let depth = depth + usize::from(matches!(inst, Inst::Loop { .. }));
            inst.blocks(|inner| self.block(inner, depth));
        }
        if let Exit::Return(values) = &block.exit {
            self.needed.extend(values);
        }
    }

    fn is_wide(&self, value: Value) -> bool {
        self.function.ty(value) == Type::I64
    }

    /// Claims that values are the extensions of their low words.
    fn fit(&mut self, nodes: &[Option<Node>], how: Convert) -> bool {
        let range = match how {
            Convert::ZeroExtend => Range::between(Type::I64, 0, u32::MAX.into()),
            _ => Range::between_signed(Type::I64, i32::MIN.into(), i32::MAX.into()),
        };
        self.prover.claim(&nodes.iter().map(|&node| (node, range)).collect::<Vec<_>>())
    }

    /// What an operation becomes if its operands fit 32 bits, and how its result is then extended.
    fn narrowed(&mut self, op: Op, operands: Operands) -> Option<(Op, Convert)> {
        use Binary::*;
        use Convert::{FromSigned, FromUnsigned, SignExtend, ZeroExtend};
        let small = |amount| self.function.as_constant(amount).is_some_and(|bits| bits < 32);
        // A float that is compared with a length, or clamped to one, may saturate at 32 bits.
        let saturates = |value| {
            let definition = self.loops.definitions.get(value);
            self.is_wide(value) && matches!(definition, Some(Op::Convert(Convert::ToUnsigned, _)))
        };
        let bound = match op {
            Op::Compare(Compare::LtU, a, _) | Op::Binary(MinU, a, _) if saturates(a) => operands[1],
            Op::Compare(Compare::LeU, _, b) | Op::Binary(MinU, _, b) if saturates(b) => operands[0],
            _ => None,
        };
        if self.prover.claim(&[(bound, Range::between(Type::I64, 0, u32::MAX.into()))]) {
            return Some((op, ZeroExtend));
        }
        let natural = [(operands[0], Range::between(Type::I64, 0, i32::MAX as u64))];
        let (a, count, unsigned, signed) = match op {
            // Processors convert from signed integers alone.
            Op::Convert(FromUnsigned | FromSigned, a)
                if self.is_wide(a) && self.prover.claim(&natural) =>
            {
                return Some((Op::Convert(FromSigned, a), ZeroExtend));
            }
            Op::Compare(compare, a, b) => {
                let unsigned = match compare {
                    Compare::LtS => Compare::LtU,
                    Compare::LeS => Compare::LeU,
                    _ => compare,
                };
                (a, 2, Op::Compare(unsigned, a, b), Some(op))
            }
            Op::Convert(FromUnsigned, a) => (a, 1, op, None),
            Op::Convert(FromSigned, a) => (a, 1, Op::Convert(FromUnsigned, a), Some(op)),
            Op::Binary(DivU | RemU, a, _) => (a, 2, op, None),
            Op::Binary(MinU | MaxU, a, _) => (a, 2, op, Some(op)),
            Op::Binary(MinS, a, b) => (a, 2, Op::Binary(MinU, a, b), Some(op)),
            Op::Binary(MaxS, a, b) => (a, 2, Op::Binary(MaxU, a, b), Some(op)),
            Op::Binary(ShrU, a, b) if small(b) => (a, 1, op, None),
            Op::Binary(ShrS, a, b) if small(b) => (a, 1, Op::Binary(ShrU, a, b), Some(op)),
            _ => return None,
        };
        let operands = &operands[..count];
        match signed {
            _ if !self.is_wide(a) => None,
            _ if self.fit(operands, ZeroExtend) => Some((unsigned, ZeroExtend)),
            Some(signed) if self.fit(operands, SignExtend) => Some((signed, SignExtend)),
            _ => None,
        }
    }

    /// Whether an access is to use the low word of its index.
    fn narrows(&mut self, address: &Address, node: Option<Node>, depth: usize) -> bool {
        let index = address.index;
        if !self.is_wide(index) {
            return false;
        } else if !matches!(self.module.memory(address.memory).space, Space::Global { .. }) {
            return true;
        }
        let mut parts = Vec::new();
        if self.wide_addresses && (depth == 0 || !self.loops.is_linear(index, depth, &mut parts)) {
            parts.clear();
            if let Some(Op::Binary(Binary::Add, _, b)) = self.loops.definitions.get(index)
                && self.function.as_constant(b).is_some()
            {
                parts.push(index);
            }
        }
        parts.iter().for_each(|part| self.plan.widths[part.index()] = Width::Both);
        parts.is_empty() && self.fit(&[node], Convert::ZeroExtend)
    }

    fn supply_needs(&mut self) {
        let mut sources: FxHashMap<Value, Vec<Value>> = FxHashMap::default();
        each_flow(&self.function.body, &mut |receiver, value| {
            if self.is_wide(receiver) {
                sources.entry(receiver).or_default().push(value);
            }
        });
        let mut supplied = vec![false; self.function.value_count()];
        while let Some(value) = self.needed.pop() {
            if !self.is_wide(value) || std::mem::replace(&mut supplied[value.index()], true) {
                continue;
            }
            let op =
                self.loops.definitions.get(value).filter(|&op| keeps_low_word(self.function, op));
            let mut inputs = sources.remove(&value).unwrap_or_default();
            op.iter().for_each(|op| op.operands(|&operand| inputs.push(operand)));
            if self.plan.widths[value.index()] == Width::Low && !inputs.is_empty() {
                let node = [self.nodes.values[value.index()]];
                let mut ways = [Convert::ZeroExtend, Convert::SignExtend].into_iter();
                let how = ways.find(|&how| self.fit(&node, how));
                self.plan.widths[value.index()] = how.map_or(Width::Whole, Width::Extended);
            }
            if !matches!(self.plan.widths[value.index()], Width::Extended(_)) {
                self.needed.extend(inputs);
            }
        }
    }
}
