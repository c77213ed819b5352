//! A thin assembler over the `iced-x86` encoder: operands, labels and alignment.

use super::op::Condition;
use super::syntax;
use crate::machine::{Line, Source};
use anykern_core::backend::DriverError;
use iced_x86::{Code, Encoder, Instruction, OpKind, Register};
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::Range;
use std::sync::Once;
use std::thread;

/// Has another thread start on the tables that the first encoder of a process builds. That takes
/// about as long as all else in the compilation of a small kernel.
pub(super) fn prepare() {
    static STARTED: Once = Once::new();
    STARTED.call_once(|| _ = thread::Builder::new().spawn(|| drop(Encoder::new(64))));
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Arg {
    Reg(Register),
    /// With `RIP` as its base, the offset is from the start of the image.
    Mem {
        base: Register,
        index: Register,
        scale: u8,
        offset: i32,
    },
    Byte(u8),
    /// Extended with its sign if the first operand has 64 bits.
    Imm32(u32),
    Imm64(u64),
    /// A write mask, which may be `Register::None`.
    Mask {
        mask: Register,
        zeroing: bool,
    },
}

impl Arg {
    pub(super) fn at(base: Register, offset: i32) -> Arg {
        Arg::Mem { base, index: Register::None, scale: 1, offset }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Label(usize);

pub(super) struct Assembler {
    encoder: Encoder,
    at: usize,
    labels: Vec<usize>,
    /// The end of each instruction whose last four bytes are the distance to a label.
    references: Vec<(usize, Label)>,
    error: Option<String>,
    /// What the next instructions are written for.
    pub(super) source: Source,
    /// All that has been written, if a listing is wanted.
    written: Option<Vec<Written>>,
}

enum Written {
    Label(Label),
    Function(usize),
    Instruction(Range<usize>, Instruction, Source),
    Padding(usize, usize),
}

impl Assembler {
    /// Goes on after the bytes of `image`.
    pub(super) fn new(image: Vec<u8>, lists: bool) -> Self {
        let (mut encoder, at) = (Encoder::new(64), image.len());
        encoder.set_buffer(image);
        let (labels, references, error, source) = Default::default();
        Assembler { encoder, at, labels, references, error, source, written: lists.then(Vec::new) }
    }

    fn note(&mut self, written: Written) {
        if let Some(all) = &mut self.written {
            all.push(written);
        }
    }

    pub(super) fn start_function(&mut self, position: usize) {
        self.note(Written::Function(position));
    }

    pub(super) fn put(&mut self, code: Code, args: &[Arg]) {
        self.encode(&instruction(code, args));
    }

    pub(super) fn put_locked(&mut self, code: Code, args: &[Arg]) {
        let mut instruction = instruction(code, args);
        instruction.set_has_lock_prefix(true);
        self.encode(&instruction);
    }

    fn encode(&mut self, instruction: &Instruction) {
        match self.encoder.encode(instruction, self.at as u64) {
            Ok(length) => {
                self.note(Written::Instruction(
                    self.at..self.at + length,
                    *instruction,
                    self.source,
                ));
                self.at += length;
            }
            Err(error) => {
                let code = instruction.code();
                self.error.get_or_insert_with(|| format!("cannot encode {code:?}: {error}"));
            }
        }
    }

    fn bytes(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.encoder.write_u8(byte));
        self.at += bytes.len();
    }

    pub(super) fn label(&mut self) -> Label {
        self.labels.push(0);
        Label(self.labels.len() - 1)
    }

    pub(super) fn bind(&mut self, label: Label) {
        self.labels[label.0] = self.at;
        self.note(Written::Label(label));
    }

    /// A near jump or call.
    pub(super) fn jump(&mut self, code: Code, label: Label) {
        let mut instruction = instruction(code, &[]);
        instruction.set_op0_kind(OpKind::NearBranch64);
        self.encode(&instruction);
        self.references.push((self.at, label));
    }

    pub(super) fn jump_if(&mut self, condition: Condition, label: Label) {
        self.jump(conditional(condition).0, label);
    }

    pub(super) fn set_if(&mut self, condition: Condition, byte: Register) {
        self.put(conditional(condition).1, &[Arg::Reg(byte)]);
    }

    pub(super) fn move_if(&mut self, condition: Condition, args: &[Arg]) {
        self.put(conditional(condition).2, args);
    }

    pub(super) fn address_of(&mut self, to: Register, label: Label) {
        self.put(Code::Lea_r64_m, &[Arg::Reg(to), Arg::at(Register::RIP, 0)]);
        self.references.push((self.at, label));
    }

    pub(super) fn align(&mut self, bytes: usize) {
        // The padding is executed, so it uses few long no-ops.
        const NOPS: [&[u8]; 3] = [&[0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0], &[0x0f, 0x1f, 0], &[0x90]];
        let end = self.at.next_multiple_of(bytes);
        self.note(Written::Padding(self.at, bytes));
        while let Some(nop) = NOPS.iter().find(|nop| nop.len() <= end - self.at) {
            self.bytes(nop);
        }
    }

    pub(super) fn finish(
        mut self,
        listing: Option<&mut Vec<Line>>,
    ) -> Result<Vec<u8>, DriverError> {
        if let Some(error) = self.error {
            return Err(DriverError::Bug(error));
        }
        if let Some(listing) = listing {
            *listing = self.lines();
        }
        let mut image = self.encoder.take_buffer();
        for (end, label) in self.references {
            let distance = self.labels[label.0].wrapping_sub(end) as u32;
            image[end - 4..end].copy_from_slice(&distance.to_le_bytes());
        }
        Ok(image)
    }

    /// What was written, with only the labels that are used.
    fn lines(&self) -> Vec<Line> {
        let targets: FxHashMap<usize, Label> = self.references.iter().copied().collect();
        let used: FxHashSet<Label> = targets.values().copied().collect();
        let name = |label: &Label| format!(".L{}", label.0);
        let line = |written: &Written| match *written {
            Written::Label(label) => used.contains(&label).then(|| Line::Label(name(&label))),
            Written::Function(position) => Some(Line::Function(position)),
            Written::Instruction(Range { start, end }, ref instruction, source) => {
                let text = syntax::spell(instruction, targets.get(&end).map(name).as_deref());
                Some(Line::Instruction { offset: start, text, source })
            }
            Written::Padding(offset, bytes) => {
                let (text, source) = (format!(".balign {bytes}"), Source::default());
                Some(Line::Instruction { offset, text, source })
            }
        };
        self.written.iter().flatten().filter_map(line).collect()
    }
}

/// The jump on a condition, and the instructions that set a byte and that move by it.
fn conditional(condition: Condition) -> (Code, Code, Code) {
    use Code::*;
    match condition.0 {
        2 => (Jb_rel32_64, Setb_rm8, Cmovb_r64_rm64),
        3 => (Jae_rel32_64, Setae_rm8, Cmovae_r64_rm64),
        4 => (Je_rel32_64, Sete_rm8, Cmove_r64_rm64),
        5 => (Jne_rel32_64, Setne_rm8, Cmovne_r64_rm64),
        6 => (Jbe_rel32_64, Setbe_rm8, Cmovbe_r64_rm64),
        7 => (Ja_rel32_64, Seta_rm8, Cmova_r64_rm64),
        12 => (Jl_rel32_64, Setl_rm8, Cmovl_r64_rm64),
        13 => (Jge_rel32_64, Setge_rm8, Cmovge_r64_rm64),
        14 => (Jle_rel32_64, Setle_rm8, Cmovle_r64_rm64),
        15 => (Jg_rel32_64, Setg_rm8, Cmovg_r64_rm64),
        _ => (INVALID, INVALID, INVALID),
    }
}

fn instruction(code: Code, args: &[Arg]) -> Instruction {
    let mut instruction = Instruction::default();
    instruction.set_code(code);
    let wide = matches!(args, [Arg::Reg(r), ..] if (Register::RAX..=Register::R15).contains(r));
    for (position, &arg) in (0..).zip(args) {
        match arg {
            Arg::Reg(register) => instruction.set_op_register(position, register),
            Arg::Mem { base, index, scale, offset } => {
                instruction.set_op_kind(position, OpKind::Memory);
                instruction.set_memory_base(base);
                instruction.set_memory_index(index);
                instruction.set_memory_index_scale(scale.into());
                instruction.set_memory_displacement64(offset as u64);
                instruction.set_memory_displ_size(u32::from(offset != 0));
            }
            Arg::Byte(byte) => {
                instruction.set_op_kind(position, OpKind::Immediate8);
                instruction.set_immediate8(byte);
            }
            Arg::Imm32(bits) => {
                let kind = if wide { OpKind::Immediate32to64 } else { OpKind::Immediate32 };
                instruction.set_op_kind(position, kind);
                instruction.set_immediate32(bits);
            }
            Arg::Imm64(bits) => {
                instruction.set_op_kind(position, OpKind::Immediate64);
                instruction.set_immediate64(bits);
            }
            Arg::Mask { mask, zeroing } => {
                instruction.set_op_mask(mask);
                instruction.set_zeroing_masking(zeroing && mask != Register::None);
            }
        }
    }
    instruction
}
