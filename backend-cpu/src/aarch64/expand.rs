//! Writes the instructions of one operation, once it has its registers.

use super::Isa;
use super::assembler::{SCRATCH, Test};
use super::code::Code::{self, *};
use super::encode::{Encoder, FRAME, FRAME_BIAS, IMAGE, header};
use super::form::Condition;
use super::op::{Kind, Op, comparison_with};
use crate::machine::{INTEGER, Inst, Src, Width, Width::*, frame_header};
use regalloc2::Allocation;

/// The registers of an operation: that of its result if it has one, and then one for each source.
/// A constant that is encoded has zero.
fn registers(inst: &Inst<Op>, places: &[Allocation]) -> [u8; 6] {
    let (mut numbers, mut places) = ([0; 6], places.iter());
    for (number, src) in numbers.iter_mut().zip(inst.def.map(Src::Reg).iter().chain(&inst.srcs)) {
        *number = match src {
            Src::Reg(_) => {
                let register = places.next().and_then(|place| place.as_reg());
                register.expect("each operand is in a register").hw_enc() as u8
            }
            Src::Frame => FRAME,
            Src::Imm(_) | Src::Pool(_) => 0,
        };
    }
    numbers
}

impl Encoder {
    pub(super) fn instruction(&mut self, inst: &Inst<Op>, places: &[Allocation]) {
        let (Op { kind, width, immediate }, r) = (inst.op, registers(inst, places));
        match kind {
            Kind::Plain(code) => {
                let first = usize::from(code.form().updates);
                self.asm.put_with(code, width, &r[first..=inst.srcs.len()], immediate);
            }
            Kind::Constant(class) => match (class, inst.srcs[0]) {
                (INTEGER, Src::Imm(bits)) => self.asm.constant(r[0], bits),
                (INTEGER, Src::Pool(at)) => self.asm.add(Wide, r[0], IMAGE, self.in_pool(at)),
                (_, Src::Pool(at)) => self.asm.access(LdrQ, Wide, r[0], IMAGE, self.in_pool(at)),
                (_, Src::NO_LANES) => self.asm.put(Zeros, Wide, &r[..1]),
                _ => self.asm.put(Ones, Wide, &r[..1]),
            },
            Kind::Offset => self.asm.add(width, r[0], r[1], immediate),
            Kind::Set(condition) => {
                self.compare(inst, [r[1], r[2]]);
                self.asm.put_with(Cset, Narrow, &r[..1], condition.0.into());
            }
            Kind::Select(condition) => {
                self.compare(inst, [r[1], r[2]]);
                self.asm.put_with(Csel, Wide, &[r[0], r[3], r[4]], condition.0.into());
            }
            Kind::Load(code) => self.asm.access(code, width, r[0], r[1], immediate),
            Kind::Store(code) => self.asm.access(code, width, r[1], r[0], immediate),
            Kind::Gather { shift } => {
                self.lanes(inst, [r[0], r[1], r[2]], &r[3..=inst.srcs.len()], shift);
            }
            Kind::Scatter { shift } => {
                self.lanes(inst, [r[2], r[0], r[1]], &r[3..inst.srcs.len()], shift);
            }
            Kind::Atomic(code) => self.atomic(code, width, [r[0], r[1], r[2], r[3]]),
            Kind::Call => self.asm.jump(Bl, self.functions[immediate as usize]),
            Kind::CallNative => {
                self.asm.add(Wide, 0, FRAME, FRAME_BIAS + immediate);
                self.asm.put(Blr, Wide, &r[..1]);
            }
            Kind::TakeTurns => self.take_turns(),
            Kind::Compare(_) => unreachable!("a test only ends a block"),
        }
    }

    fn in_pool(&self, offset: u32) -> i64 {
        self.pool as i64 + i64::from(offset)
    }

    /// Compares an operation's first two sources.
    fn compare(&mut self, inst: &Inst<Op>, registers: [u8; 2]) {
        let width = inst.op.width;
        match inst.srcs[1] {
            Src::Imm(bits) if let Some((code, size)) = comparison_with(width, bits) => {
                self.asm.put_with(code, width, &registers[..1], size);
            }
            _ => self.asm.put(Cmp, width, &registers),
        }
    }

    pub(super) fn test(&mut self, test: &Inst<Op>, places: &[Allocation]) -> Test {
        let Kind::Compare(condition) = test.op.kind else { unreachable!("{test:?} is not a test") };
        let [a, b, ..] = registers(test, places);
        if let (Condition::EQUAL | Condition::NOT_EQUAL, Src::Imm(0)) = (condition, test.srcs[1]) {
            return Test::Zero(condition == Condition::EQUAL, test.op.width, a);
        }
        self.compare(test, [a, b]);
        Test::Flags(condition)
    }

    /// Loads or stores one lane at a time. A lane outside the mask reads the image or writes the
    /// frame instead, which needs no branch that the data would decide.
    fn lanes(&mut self, inst: &Inst<Op>, [vector, base, word]: [u8; 3], indices: &[u8], shift: u8) {
        let (asm, Op { width, immediate, .. }) = (&mut self.asm, inst.op);
        let (loads, [address, spare]) = (inst.def.is_some(), SCRATCH);
        let known = if let Src::Imm(bits) = inst.srcs[1] { Some(bits) } else { None };
        let done = asm.label();
        if indices.is_empty() && known.is_none() {
            let partial = asm.label();
            asm.put_with(CmnImm, Wide, &[word], 1);
            asm.skip_if(Test::Flags(Condition::NOT_EQUAL), partial);
            asm.access(if loads { LdrQ } else { StrQ }, Wide, vector, base, immediate);
            asm.jump(B, done);
            asm.bind(partial);
        }
        if loads {
            // Lanes are merged into the vector; clearing that first breaks the dependency.
            asm.put(Zeros, Wide, &[vector]);
        } else if known.is_none() {
            asm.add(Wide, spare, FRAME, header(frame_header::DISCARDED));
        }
        for lane in 0..width.choose(4, 2) {
            let bit: u64 = 1 << (lane * width.choose(16, 32));
            if known.is_some_and(|bits| bits & bit == 0) {
                continue;
            }
            match (indices, width) {
                ([], _) => asm.add(Wide, address, base, immediate + lane * width.bytes() as i64),
                (&[index], Narrow) => asm.put_with(Smov, Narrow, &[address, index], lane),
                _ => asm.put_with(Umov, Wide, &[address, indices[lane as usize / 2]], lane % 2),
            }
            if !indices.is_empty() {
                asm.put_with(AddScaled, Wide, &[address, base, address], shift.into());
            }
            if known.is_none() {
                let choice = [address, address, if loads { IMAGE } else { spare }];
                asm.put_with(TstImm, Wide, &[word], bit as i64);
                asm.put_with(Csel, Wide, &choice, Condition::NOT_EQUAL.0.into());
            }
            asm.put_with(if loads { Ld1 } else { St1 }, width, &[vector, address], lane);
        }
        asm.bind(done);
    }

    /// For `Cas`, the operand is what is expected.
    fn atomic(&mut self, code: Code, width: Width, [old, address, operand, new]: [u8; 4]) {
        let (asm, [sum, failed]) = (&mut self.asm, SCRATCH);
        if self.isa == Isa::NeonLse {
            if code != Cas {
                return asm.put(code, width, &[operand, old, address]);
            }
            asm.put(Mov, width, &[old, operand]);
            return asm.put(Cas, width, &[old, new, address]);
        }
        let (again, done) = (asm.label(), asm.label());
        asm.bind(again);
        asm.put(Ldxr, width, &[old, address]);
        let stored = match code {
            Ldadd => {
                asm.put(Add, width, &[sum, old, operand]);
                sum
            }
            Cas => {
                asm.put(Cmp, width, &[old, operand]);
                asm.skip_if(Test::Flags(Condition::NOT_EQUAL), done);
                new
            }
            _ => operand,
        };
        asm.put(Stxr, width, &[failed, stored, address]);
        asm.skip_if(Test::Zero(false, Narrow, failed), again);
        asm.bind(done);
    }

    /// Goes on with the next frame's gang.
    fn take_turns(&mut self) {
        let (asm, address) = (&mut self.asm, SCRATCH[1]);
        let resume = asm.label();
        asm.address_of(address, resume);
        asm.access(StrX, Wide, address, FRAME, header(frame_header::RESUME));
        asm.access(LdrX, Wide, FRAME, FRAME, header(frame_header::NEXT));
        asm.access(LdrX, Wide, address, FRAME, header(frame_header::RESUME));
        asm.put(Br, Wide, &[address]);
        asm.bind(resume);
    }
}
