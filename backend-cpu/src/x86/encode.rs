//! Lays out allocated functions, and spells their instructions.
//!
//! The entry follows the System V convention on every operating system. `rbp` points to the gang's
//! frame in the scratch memory, and the stack holds only saved registers and return addresses.
//! Nothing lies below `rsp`, which Windows forbids, and no guard page needs a probe.

use super::assembler::{Arg, Assembler, Label};
use super::op::{Condition, Kind, Op, Size, Slot};
use super::{Isa, X86};
use crate::machine::{
    Allocated, Frames, INTEGER, Inst, Item, Line, PREDICATE, SLOT_BYTES, Src, VECTOR, Width,
    frame_header,
};
use anykern_core::backend::DriverError;
use iced_x86::Code::*;
use iced_x86::Register::{self, *};
use regalloc2::{Allocation, RegClass};
use smallvec::SmallVec;
use std::option::Option::None;

const SAVED: [Register; 6] = [RBX, RBP, R12, R13, R14, R15];

struct Encoder {
    asm: Assembler,
    isa: Isa,
    pool: usize,
    /// The offset of the current function's spill slots.
    spills: usize,
    functions: Vec<Label>,
    epilogue: Label,
    /// Where a gang goes on after each barrier, and how many of those have been written.
    resumes: Vec<Label>,
    barriers_passed: usize,
}

pub(super) fn encode(
    &X86 { isa, streams, .. }: &X86,
    image: Vec<u8>,
    pool: usize,
    functions: &[Allocated<Op>],
    spills: &[usize],
    frames: Frames,
    listing: Option<&mut Vec<Line>>,
) -> Result<Vec<u8>, DriverError> {
    let mut asm = Assembler::new(image, listing.is_some());
    let (labels, epilogue) = (functions.iter().map(|_| asm.label()).collect(), asm.label());
    let insts = functions[0].function.blocks.iter().flat_map(|block| &block.insts);
    let resumes =
        insts.filter(|inst| inst.op.kind == Kind::TakeTurns).map(|_| asm.label()).collect();
    let mut encoder = Encoder {
        asm,
        isa,
        pool,
        spills: 0,
        functions: labels,
        epilogue,
        resumes,
        barriers_passed: 0,
    };
    encoder.prologue(frames);
    for (position, function) in functions.iter().enumerate() {
        encoder.spills = spills[position];
        encoder.asm.start_function(position);
        encoder.asm.bind(encoder.functions[position]);
        encoder.function(function, position == 0);
    }
    encoder.epilogue(streams);
    encoder.asm.finish(listing)
}

impl Encoder {
    /// Saves registers, and fills the header of each frame.
    fn prologue(&mut self, frames: Frames) {
        use Arg::{Imm32, Reg};
        let (asm, start) = (&mut self.asm, self.functions[0]);
        SAVED.iter().for_each(|&register| asm.put(Push_r64, &[Reg(register)]));
        asm.put(Lea_r64_m, &[Reg(RBP), Arg::at(RDI, frames.first)]);
        asm.put(Mov_r64_rm64, &[Reg(RSI), Reg(RBP)]);
        asm.put(Xor_r32_rm32, &[Reg(ECX), Reg(ECX)]);
        asm.address_of(RAX, start);
        let again = asm.label();
        asm.bind(again);
        asm.put(Mov_r64_rm64, &[Reg(RDX), Reg(RSI)]);
        asm.put(Add_rm64_imm32, &[Reg(RSI), Imm32(frames.stride as u32)]);
        for (field, register) in [
            (frame_header::SCRATCH, RDI),
            (frame_header::GANG, RCX),
            (frame_header::NEXT, RSI),
            (frame_header::RESUME, RAX),
            (frame_header::STACK, RSP),
        ] {
            asm.put(Mov_rm64_r64, &[Arg::at(RDX, field), Reg(register)]);
        }
        asm.put(Inc_rm32, &[Reg(ECX)]);
        asm.put(Cmp_rm32_imm32, &[Reg(ECX), Imm32(frames.count as u32)]);
        asm.jump_if(Condition::BELOW, again);
        asm.put(Mov_rm64_r64, &[Arg::at(RDX, frame_header::NEXT), Reg(RBP)]);
    }

    fn epilogue(&mut self, streams: bool) {
        self.asm.bind(self.epilogue);
        if streams {
            self.asm.put(Sfence, &[]);
        }
        self.asm.put(Mov_r64_rm64, &[Arg::Reg(RSP), Arg::at(RBP, frame_header::STACK)]);
        SAVED.iter().rev().for_each(|&register| self.asm.put(Pop_r64, &[Arg::Reg(register)]));
        self.asm.put(VEX_Vzeroupper, &[]);
        self.asm.put(Retnq, &[]);
    }

    fn function(&mut self, allocated: &Allocated<Op>, entry: bool) {
        let labels: Vec<_> = allocated.function.blocks.iter().map(|_| self.asm.label()).collect();
        allocated.for_each_item(|item| {
            self.asm.source = item.source();
            match item {
                Item::Label { block, heads_hot_loop } => {
                    if heads_hot_loop {
                        self.asm.align(32);
                    }
                    self.asm.bind(labels[block]);
                }
                Item::Move { from, to } => self.copy(from, to),
                Item::Inst(inst, places) => self.instruction(inst, places),
                Item::Branch { test, places, when, to } => {
                    let holds = self.test(test, places);
                    self.asm.jump_if(if when { holds } else { holds.inverse() }, labels[to]);
                }
                Item::Jump(to) => self.asm.jump(Jmp_rel32_64, labels[to]),
                Item::Return if !entry => self.asm.put(Retnq, &[]),
                Item::Return | Item::Abandon => self.asm.jump(Jmp_rel32_64, self.epilogue),
            }
        });
    }

    fn register(&self, number: usize, size: Size, width: Width) -> Register {
        let first = match size {
            // The enumeration lists AH to BH after the first four.
            Size::Byte if number >= 4 => AL + 4,
            Size::Byte => AL,
            Size::Word => AX,
            Size::Dword => EAX,
            Size::Qword => RAX,
            Size::Int => width.choose(EAX, RAX),
            Size::Xmm => XMM0,
            Size::Half => self.isa.choose(XMM0, YMM0),
            Size::Full => self.isa.choose(YMM0, ZMM0),
            Size::Predicate => K0,
        };
        first + number as u32
    }

    fn location(&self, place: Allocation, size: Size, width: Width) -> Arg {
        match place.as_reg() {
            Some(register) => Arg::Reg(self.register(register.hw_enc(), size, width)),
            None => Arg::at(RBP, (self.spills + place.index() * SLOT_BYTES) as i32),
        }
    }

    /// The operands that an instruction's slots describe.
    fn args(&self, inst: &Inst<Op>, places: &[Allocation]) -> SmallVec<[Arg; 6]> {
        let (op, mut srcs, mut places) = (&inst.op, inst.srcs.iter(), places.iter());
        let mut args = SmallVec::new();
        for &slot in op.slots {
            let src = if slot.takes_source() { srcs.next().copied() } else { None };
            let size = match slot {
                Slot::Byte => {
                    args.push(Arg::Byte(op.byte));
                    continue;
                }
                Slot::Update(size) => {
                    places.next();
                    size
                }
                Slot::Out(size) | Slot::EarlyOut(size) | Slot::Temporary(size) => size,
                Slot::In(size) | Slot::Any(size) | Slot::Index(size) => size,
                Slot::FixedOut(_) | Slot::FixedIn(_) | Slot::AnyOrImm => Size::Int,
                Slot::Base | Slot::Constant => Size::Qword,
                Slot::Merging | Slot::Zeroing => Size::Predicate,
            };
            let arg = match src {
                Some(Src::Imm(bits)) if slot == Slot::AnyOrImm => Arg::Imm32(bits as u32),
                Some(Src::Imm(bits)) => Arg::Imm64(bits),
                Some(Src::Pool(offset)) => Arg::at(RIP, (self.pool + offset as usize) as i32),
                Some(Src::Frame) => Arg::Reg(RBP),
                Some(Src::Reg(_)) | None => self.location(
                    *places.next().expect("each register has a place"),
                    size,
                    op.width,
                ),
            };
            let arg = match slot {
                Slot::Index(_) => {
                    let (base, index) = (args.pop().map_or(RBP, register_of), register_of(arg));
                    let scale = if index == Register::None { 1 } else { op.scale };
                    Arg::Mem { base, index, scale, offset: op.offset }
                }
                Slot::Merging | Slot::Zeroing => {
                    Arg::Mask { mask: register_of(arg), zeroing: slot == Slot::Zeroing }
                }
                _ => arg,
            };
            args.push(arg);
        }
        args
    }

    fn copy(&mut self, from: Allocation, to: Allocation) {
        let class = from.as_reg().or(to.as_reg()).expect("no move is between two slots").class();
        let size = match class {
            INTEGER => Size::Qword,
            VECTOR => Size::Full,
            PREDICATE => Size::Predicate,
        };
        let [to, from] = [to, from].map(|place| self.location(place, size, Width::Wide));
        self.mov(class, to, from);
    }

    fn mov(&mut self, class: RegClass, to: Arg, from: Arg) {
        let [load, store] = match class {
            INTEGER => [Mov_r64_rm64, Mov_rm64_r64],
            VECTOR => self.isa.choose(
                [VEX_Vmovups_ymm_ymmm256, VEX_Vmovups_ymmm256_ymm],
                [EVEX_Vmovups_zmm_k1z_zmmm512, EVEX_Vmovups_zmmm512_k1z_zmm],
            ),
            PREDICATE => [VEX_Kmovw_kr_km16, VEX_Kmovw_m16_kr],
        };
        self.asm.put(if let Arg::Reg(_) = to { load } else { store }, &[to, from]);
    }

    fn compare(&mut self, width: Width, a: Arg, b: Arg) {
        let code = match b {
            Arg::Imm32(_) => width.choose(Cmp_rm32_imm32, Cmp_rm64_imm32),
            _ => width.choose(Cmp_r32_rm32, Cmp_r64_rm64),
        };
        self.asm.put(code, &[a, b]);
    }

    /// Sets the flags, and gives the condition under which the test holds.
    fn test(&mut self, test: &Inst<Op>, places: &[Allocation]) -> Condition {
        let args = self.args(test, places);
        match test.op.kind {
            Kind::Compare(condition) => {
                self.compare(test.op.width, args[0], args[1]);
                condition
            }
            Kind::AnyLane(code) => {
                self.asm.put(code, &args);
                Condition::NOT_EQUAL
            }
            kind => unreachable!("{kind:?} is not a test"),
        }
    }

    fn constant(&mut self, class: RegClass, to: Arg, constant: Arg) {
        match (class, constant) {
            (INTEGER, Arg::Imm64(bits)) => match u32::try_from(bits) {
                Ok(bits) => {
                    let low = EAX + (register_of(to) as u32 - RAX as u32);
                    self.asm.put(Mov_r32_imm32, &[Arg::Reg(low), Arg::Imm32(bits)]);
                }
                Err(_) => self.asm.put(Mov_r64_imm64, &[to, constant]),
            },
            (VECTOR, Arg::Imm64(0)) => self.clear(to),
            (VECTOR, Arg::Imm64(_)) => self.asm.put(VEX_Vpcmpeqd_ymm_ymm_ymmm256, &[to; 3]),
            // Nothing writes k0, so these wait for nothing.
            (PREDICATE, Arg::Imm64(bits)) => {
                let code = if bits == 0 { VEX_Kxorw_kr_kr_kr } else { VEX_Kxnorw_kr_kr_kr };
                self.asm.put(code, &[to, Arg::Reg(K0), Arg::Reg(K0)]);
            }
            _ => self.mov(class, to, constant),
        }
    }

    fn clear(&mut self, vector: Arg) {
        let code = self.isa.choose(VEX_Vpxor_ymm_ymm_ymmm256, EVEX_Vpxord_zmm_k1z_zmm_zmmm512b32);
        self.asm.put(code, &[self.whole(vector); 3]);
    }

    /// The whole of the vector register that `part` is in.
    fn whole(&self, part: Arg) -> Arg {
        let number = (register_of(part) as usize - XMM0 as usize) % 32;
        Arg::Reg(self.register(number, Size::Full, Width::Wide))
    }

    /// Copies a mask to a temporary, and gives that as the operand of a gather or a scatter.
    fn expendable(&mut self, mask: Arg, temporary: Arg) -> Arg {
        if self.isa == Isa::Avx2 {
            self.mov(VECTOR, self.whole(temporary), mask);
            return temporary;
        }
        match mask {
            Arg::Mask { mask: Register::None, .. } => {
                self.constant(PREDICATE, temporary, Arg::Imm64(u64::MAX));
            }
            _ => self.mov(PREDICATE, temporary, Arg::Reg(register_of(mask))),
        }
        Arg::Mask { mask: register_of(temporary), zeroing: false }
    }

    /// Goes on with the next frame's gang. That is mostly at the barrier before this one, and direct
    /// jumps are tried first, since systems may keep the processor from predicting indirect ones.
    fn take_turns(&mut self) {
        let (own, slot) = (self.barriers_passed, Arg::at(RBP, frame_header::RESUME));
        self.barriers_passed += 1;
        self.asm.address_of(RAX, self.resumes[own]);
        self.asm.put(Mov_rm64_r64, &[slot, Arg::Reg(RAX)]);
        self.asm.put(Mov_r64_rm64, &[Arg::Reg(RBP), Arg::at(RBP, frame_header::NEXT)]);
        for likely in [own.wrapping_sub(1), own + 1, own, own + 2] {
            let Some(&label) = self.resumes.get(likely) else { continue };
            self.asm.address_of(RAX, label);
            self.compare(Width::Wide, Arg::Reg(RAX), slot);
            self.asm.jump_if(Condition::EQUAL, label);
        }
        self.asm.put(Jmp_rm64, &[slot]);
        self.asm.bind(self.resumes[own]);
    }

    /// The stack's alignment depends on the depth of calls. The callee keeps `rbx` and `rbp`.
    fn call_native(&mut self, function: Arg, offset: i32) {
        use Arg::{Imm32, Reg};
        self.asm.put(Lea_r64_m, &[Reg(RDI), Arg::at(RBP, offset)]);
        self.asm.put(Mov_r64_rm64, &[Reg(RBX), Reg(RSP)]);
        self.asm.put(And_rm64_imm32, &[Reg(RSP), Imm32(!15)]);
        // SSE code is slow while the upper halves of the vectors are in use.
        self.asm.put(VEX_Vzeroupper, &[]);
        self.asm.put(Call_rm64, &[function]);
        self.asm.put(Mov_r64_rm64, &[Reg(RSP), Reg(RBX)]);
    }

    fn instruction(&mut self, inst: &Inst<Op>, places: &[Allocation]) {
        let (op, width, a) = (&inst.op, inst.op.width, self.args(inst, places));
        match op.kind {
            Kind::Plain(code) => self.asm.put(code, &a),
            Kind::Locked(code) => self.asm.put_locked(code, &a),
            Kind::Arithmetic(general, immediate) => {
                self.asm.put(if let Arg::Imm32(_) = a[1] { immediate } else { general }, &a);
            }
            Kind::Constant => self.constant(op.class(), a[0], a[1]),
            Kind::Set(condition) => {
                let number = register_of(a[0]) as usize - EAX as usize;
                let byte = self.register(number, Size::Byte, width);
                self.compare(width, a[1], a[2]);
                self.asm.set_if(condition, byte);
                self.asm.put(Movzx_r32_rm8, &[a[0], Arg::Reg(byte)]);
            }
            Kind::Select(condition) => {
                self.compare(width, a[2], a[3]);
                self.asm.move_if(condition, &a[..2]);
            }
            Kind::Divide { signed: true } => {
                self.asm.put(width.choose(Cdq, Cqo), &[]);
                self.asm.put(width.choose(Idiv_rm32, Idiv_rm64), &a[2..]);
            }
            Kind::Divide { signed: false } => {
                self.asm.put(Xor_r32_rm32, &[Arg::Reg(EDX); 2]);
                self.asm.put(width.choose(Div_rm32, Div_rm64), &a[2..]);
            }
            Kind::MulHigh { signed } => {
                let codes = if signed { [Imul_rm32, Imul_rm64] } else { [Mul_rm32, Mul_rm64] };
                self.asm.put(width.choose(codes[0], codes[1]), &a[2..]);
            }
            Kind::CompareExchange => {
                self.asm.put_locked(width.choose(Cmpxchg_rm32_r32, Cmpxchg_rm64_r64), &a[2..]);
            }
            // A set lane is a NaN and a clear one is zero, so "ordered" negates with no constant.
            Kind::VectorNot => {
                self.asm.put(VEX_Vcmpps_ymm_ymm_ymmm256_imm8, &[a[0], a[1], a[1], Arg::Byte(7)]);
            }
            Kind::Gather(code) => {
                // A gather merges into its result; clearing that first breaks the dependency.
                self.clear(a[0]);
                let mask = self.expendable(a[2], a[3]);
                self.asm.put(code, &[a[0], a[1], mask]);
            }
            Kind::Scatter(code) => {
                let mask = self.expendable(a[2], a[3]);
                self.asm.put(code, &[a[0], a[1], mask]);
            }
            Kind::Call => self.asm.jump(Call_rel32_64, self.functions[op.offset as usize]),
            Kind::CallNative => self.call_native(a[0], op.offset),
            Kind::TakeTurns => self.take_turns(),
            Kind::Compare(_) | Kind::AnyLane(_) => unreachable!("a test only ends a block"),
        }
    }
}

/// The register that an operand names, if any.
fn register_of(arg: Arg) -> Register {
    match arg {
        Arg::Reg(register) | Arg::Mask { mask: register, .. } => register,
        _ => Register::None,
    }
}
