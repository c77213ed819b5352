//! Instructions, described well enough that one routine constrains them and one encodes them.

use crate::machine::{INTEGER, Inst, Operation, PREDICATE, Registers, Src, VECTOR, Width, signed};
use iced_x86::Code;
use regalloc2::{Operand, PReg, PRegSet, RegClass, VReg};
use std::hash::{Hash, Hasher};

pub(super) const RAX: u8 = 0;
pub(super) const RCX: u8 = 1;
pub(super) const RDX: u8 = 2;

/// The part of a register that an operand names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Size {
    Byte,
    Word,
    Dword,
    Qword,
    /// `Dword` or `Qword`, by the instruction's width.
    Int,
    Xmm,
    /// The lower half of a vector.
    Half,
    Full,
    Predicate,
}

impl Size {
    fn class(self) -> RegClass {
        match self {
            Size::Byte | Size::Word | Size::Dword | Size::Qword | Size::Int => INTEGER,
            Size::Xmm | Size::Half | Size::Full => VECTOR,
            Size::Predicate => PREDICATE,
        }
    }
}

/// One operand of an instruction, in the order of Intel's manual.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Slot {
    /// The result.
    Out(Size),
    /// The result, in a register that no source shares.
    EarlyOut(Size),
    /// The result, in this general register.
    FixedOut(u8),
    /// A register that no source shares.
    Temporary(Size),
    /// The instruction's [`Op::byte`].
    Byte,
    // Each of the rest takes one source.
    /// A source that the result replaces.
    Update(Size),
    In(Size),
    FixedIn(u8),
    /// A register, a spill slot or a vector of the pool.
    Any(Size),
    /// A register, a spill slot or a small integer.
    AnyOrImm,
    /// The constant that [`Kind::Constant`] loads, or a table.
    Constant,
    /// The base of an address.
    Base,
    /// The index of an address, which it completes with [`Op::scale`] and [`Op::offset`].
    Index(Size),
    /// A mask outside which the destination is kept.
    Merging,
    /// A mask outside which the result is zero.
    Zeroing,
}

impl Slot {
    pub(super) fn takes_source(self) -> bool {
        use Slot::*;
        !matches!(self, Out(_) | EarlyOut(_) | FixedOut(_) | Temporary(_) | Byte)
    }
}

/// A condition on the flags, numbered as the processor does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Condition(pub(super) u8);

impl Condition {
    pub(super) const BELOW: Condition = Condition(2);
    pub(super) const EQUAL: Condition = Condition(4);
    pub(super) const NOT_EQUAL: Condition = Condition(5);
    pub(super) const BELOW_OR_EQUAL: Condition = Condition(6);
    pub(super) const LESS: Condition = Condition(12);
    pub(super) const LESS_OR_EQUAL: Condition = Condition(14);

    pub(super) fn inverse(self) -> Condition {
        Condition(self.0 ^ 1)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    Plain(Code),
    /// With the `lock` prefix.
    Locked(Code),
    /// The first code, or the second if the last operand is an immediate.
    Arithmetic(Code, Code),
    Constant,
    /// Compares two integers, and gives 0 or 1.
    Set(Condition),
    /// Compares two integers, for a branch.
    Compare(Condition),
    /// Runs an instruction that sets the zero flag if no lane is set, for a branch.
    AnyLane(Code),
    /// Replaces the first source by the second, if the other two compare so.
    Select(Condition),
    /// Divides `rax` by `rcx`.
    Divide {
        signed: bool,
    },
    /// Multiplies `rax` by `rcx` into `rdx`.
    MulHigh {
        signed: bool,
    },
    CompareExchange,
    /// Negates a mask that is a vector.
    VectorNot,
    /// A gather or a scatter, which destroys its mask and so gets a copy.
    Gather(Code),
    Scatter(Code),
    /// Calls the function whose position is [`Op::offset`].
    Call,
    /// Calls the C function in `rax`, with the address [`Op::offset`] of the frame.
    CallNative,
    TakeTurns,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Op {
    pub(super) kind: Kind,
    pub(super) slots: &'static [Slot],
    pub(super) width: Width,
    pub(super) byte: u8,
    pub(super) scale: u8,
    pub(super) offset: i32,
}

impl Hash for Op {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.kind, self.byte, self.offset).hash(state);
    }
}

impl Op {
    pub(super) fn new(kind: Kind, slots: &'static [Slot]) -> Op {
        Op { kind, slots, width: Width::Wide, byte: 0, scale: 1, offset: 0 }
    }

    pub(super) fn plain(code: Code, slots: &'static [Slot]) -> Op {
        Op::new(Kind::Plain(code), slots)
    }

    pub(super) fn of_width(self, width: Width) -> Op {
        Op { width, ..self }
    }

    pub(super) fn with_byte(self, byte: u8) -> Op {
        Op { byte, ..self }
    }

    /// The class of the result.
    pub(super) fn class(&self) -> RegClass {
        let size = self.slots.iter().find_map(|slot| match *slot {
            Slot::Out(size) | Slot::EarlyOut(size) | Slot::Update(size) => Some(size),
            _ => None,
        });
        size.map_or(INTEGER, Size::class)
    }
}

/// Whether an integer can be the 32-bit immediate of an instruction of this width.
pub(super) fn fits_immediate(width: Width, bits: u64) -> bool {
    i32::try_from(signed(width.integer(), bits)).is_ok()
}

fn general(number: u8) -> PReg {
    PReg::new(number.into(), INTEGER)
}

impl Operation for Op {
    fn constant(class: RegClass) -> Op {
        let slots: &[Slot] = match class {
            INTEGER => &[Slot::Out(Size::Qword), Slot::Constant],
            VECTOR => &[Slot::Out(Size::Full), Slot::Constant],
            PREDICATE => &[Slot::Out(Size::Predicate), Slot::Constant],
        };
        Op::new(Kind::Constant, slots)
    }

    fn needs_register(&self, position: usize, constant: Src) -> Option<RegClass> {
        let slot = self.slots.iter().filter(|slot| slot.takes_source()).nth(position)?;
        match (*slot, constant) {
            (Slot::Constant, _) | (Slot::Any(_), Src::Pool(_)) | (Slot::Base, Src::Frame) => None,
            (Slot::Index(Size::Qword), Src::Imm(0)) => None,
            (Slot::Merging | Slot::Zeroing, Src::ALL_LANES) => None,
            (Slot::AnyOrImm, Src::Imm(bits)) if fits_immediate(self.width, bits) => None,
            (Slot::Merging | Slot::Zeroing, _) => Some(PREDICATE),
            (Slot::Update(size) | Slot::In(size) | Slot::Any(size) | Slot::Index(size), _) => {
                Some(size.class())
            }
            _ => Some(INTEGER),
        }
    }

    fn constrain(inst: &Inst<Op>, new: &mut impl FnMut(RegClass) -> VReg, to: &mut Vec<Operand>) {
        let (first, mut srcs) = (to.len(), inst.srcs.iter());
        for &slot in inst.op.slots {
            let src = if slot.takes_source() { srcs.next().and_then(|s| s.reg()) } else { None };
            if let Slot::Update(_) = slot {
                let reused = to.len() - first + 1;
                to.extend(inst.def.map(|def| Operand::reg_reuse_def(def, reused)));
            }
            to.extend(match slot {
                Slot::Out(_) => inst.def.map(Operand::reg_def),
                Slot::EarlyOut(_) => inst.def.map(Operand::reg_temp),
                Slot::FixedOut(n) => inst.def.map(|def| Operand::reg_fixed_def(def, general(n))),
                Slot::Temporary(size) => Some(Operand::reg_temp(new(size.class()))),
                Slot::FixedIn(n) => src.map(|reg| Operand::reg_fixed_use(reg, general(n))),
                Slot::Any(_) | Slot::AnyOrImm => src.map(Operand::any_use),
                _ => src.map(Operand::reg_use),
            });
        }
    }

    fn clobbers(&self, registers: &Registers) -> PRegSet {
        match self.kind {
            Kind::Call | Kind::CallNative | Kind::TakeTurns => {
                registers.by_class.into_iter().fold(PRegSet::empty(), |all, class| all | class)
            }
            Kind::Divide { .. } | Kind::MulHigh { .. } => {
                let other = if self.slots[0] == Slot::FixedOut(RAX) { RDX } else { RAX };
                PRegSet::empty().with(general(other))
            }
            _ => PRegSet::empty(),
        }
    }
}
