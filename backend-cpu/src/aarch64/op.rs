//! The operations of the machine graph, and what they ask of the register allocator.

use super::code::Code;
use super::form::{Condition, Immediate};
use crate::machine::{INTEGER, Inst, Operation, Registers, Src, VECTOR, Width, signed};
use regalloc2::{Operand, PReg, PRegSet, RegClass, VReg};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    /// One instruction. Its first register is the result, and the first source if it updates.
    Plain(Code),
    /// An integer, a mask, a vector of the pool, or the address of a table.
    Constant(RegClass),
    /// Adds the immediate to an integer.
    Offset,
    /// Compares two integers, and gives 0 or 1.
    Set(Condition),
    /// Compares two integers, for a branch.
    Compare(Condition),
    /// The third source if the first two compare so, and else the fourth.
    Select(Condition),
    /// Reads at the immediate's distance from an address.
    Load(Code),
    /// Writes the second source there.
    Store(Code),
    /// Reads one lane at a time. The sources are an address, a
    /// [mask's word](super::Aarch64::word_of), and the vectors of indices, if lanes are not adjacent.
    Gather {
        shift: u8,
    },
    /// The reverse, with the value before the indices.
    Scatter {
        shift: u8,
    },
    /// `Ldadd`, `Swp` or `Cas`, of an address and the operands.
    Atomic(Code),
    /// Calls the function whose position is the immediate.
    Call,
    /// Calls the C function at an address, with the address that lies the immediate from the frame.
    CallNative,
    TakeTurns,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Op {
    pub(super) kind: Kind,
    pub(super) width: Width,
    pub(super) immediate: i64,
}

impl Op {
    pub(super) fn new(kind: Kind, width: Width) -> Op {
        Op { kind, width, immediate: 0 }
    }

    /// The class of the result.
    pub(super) fn class(&self) -> RegClass {
        match self.kind {
            Kind::Plain(code) | Kind::Load(code) => code.form().class(0),
            Kind::Constant(class) => class,
            Kind::Gather { .. } => VECTOR,
            _ => INTEGER,
        }
    }
}

/// The instruction and the immediate that compare with this constant, if any do.
pub(super) fn comparison_with(width: Width, bits: u64) -> Option<(Code, i64)> {
    let value = signed(width.integer(), bits);
    let (code, size) =
        if value < 0 { (Code::CmnImm, value.wrapping_neg()) } else { (Code::CmpImm, value) };
    Immediate::Arithmetic.encode(width, size).map(|_| (code, size))
}

impl Operation for Op {
    fn constant(class: RegClass) -> Op {
        Op::new(Kind::Constant(class), Width::Wide)
    }

    fn needs_register(&self, position: usize, constant: Src) -> Option<RegClass> {
        use Kind::*;
        match (self.kind, position, constant) {
            (Constant(_), ..) | (.., Src::Frame) | (Gather { .. } | Scatter { .. }, 1, _) => None,
            (Set(_) | Compare(_) | Select(_), 1, Src::Imm(bits)) => {
                comparison_with(self.width, bits).is_none().then_some(INTEGER)
            }
            (Plain(code), ..) => {
                Some(code.form().class(position + usize::from(!code.form().updates)))
            }
            (Store(code), 1, _) => Some(code.form().class(0)),
            (Gather { .. } | Scatter { .. }, 2.., _) => Some(VECTOR),
            _ => Some(INTEGER),
        }
    }

    fn constrain(inst: &Inst<Op>, _: &mut impl FnMut(RegClass) -> VReg, to: &mut Vec<Operand>) {
        to.extend(inst.def.map(|def| match inst.op.kind {
            Kind::Plain(code) if code.form().updates => Operand::reg_reuse_def(def, 1),
            // These write their result before they have read all their sources.
            Kind::Gather { .. } | Kind::Atomic(_) => Operand::reg_temp(def),
            _ => Operand::reg_def(def),
        }));
        to.extend(inst.srcs.iter().filter_map(|src| src.reg()).map(|reg| match inst.op.kind {
            Kind::CallNative => Operand::reg_fixed_use(reg, PReg::new(1, INTEGER)),
            _ => Operand::reg_use(reg),
        }));
    }

    fn clobbers(&self, registers: &Registers) -> PRegSet {
        match self.kind {
            Kind::Call | Kind::CallNative | Kind::TakeTurns => {
                registers.by_class[INTEGER as usize] | registers.by_class[VECTOR as usize]
            }
            _ => PRegSet::empty(),
        }
    }
}
