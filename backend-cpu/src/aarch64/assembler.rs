//! Writes instructions, with labels, and with constants and offsets of any size.

use super::code::Code::{self, *};
use super::form::Condition;
use crate::machine::{Line, Source, Width, Width::*};
use rustc_hash::FxHashSet;

/// The registers that hold nothing from one operation to the next. The assembler may use the first.
pub(super) const SCRATCH: [u8; 2] = [16, 17];

/// The bytes that a conditional branch can cross. Tests need no huge kernel to pass a smaller limit.
const CONDITIONAL_REACH: usize = if cfg!(test) { 1 << 14 } else { 1 << 20 };

/// The bytes that any other can.
pub(super) const REACH: usize = 1 << 27;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Label(usize);

/// What a conditional branch looks at.
#[derive(Clone, Copy)]
pub(super) enum Test {
    Flags(Condition),
    /// Whether a register is zero, or whether it is not.
    Zero(bool, Width, u8),
}

impl Test {
    pub(super) fn inverse(self) -> Test {
        match self {
            Test::Flags(condition) => Test::Flags(condition.inverse()),
            Test::Zero(is, width, register) => Test::Zero(!is, width, register),
        }
    }
}

pub(super) struct Assembler {
    image: Vec<u8>,
    /// Whether a conditional branch only ever skips a plain one.
    far: bool,
    labels: Vec<usize>,
    /// Where each instruction is that holds the distance to a label.
    references: Vec<(usize, Code, Label)>,
    /// What the next instructions are written for.
    pub(super) source: Source,
    /// All that has been written, with the label that each line binds, if a listing is wanted.
    lines: Option<Vec<(Line, Option<Label>)>>,
}

impl Assembler {
    /// Goes on after the bytes of `image`.
    pub(super) fn new(image: Vec<u8>, far: bool, lists: bool) -> Self {
        let (labels, references, source) = Default::default();
        Assembler { image, far, labels, references, source, lines: lists.then(Vec::new) }
    }

    pub(super) fn position(&self) -> usize {
        self.image.len()
    }

    pub(super) fn start_function(&mut self, position: usize) {
        self.lines.iter_mut().for_each(|lines| lines.push((Line::Function(position), None)));
    }

    pub(super) fn put(&mut self, code: Code, width: Width, registers: &[u8]) {
        self.write(code, width, registers, 0, None);
    }

    pub(super) fn put_with(&mut self, code: Code, width: Width, registers: &[u8], immediate: i64) {
        self.write(code, width, registers, immediate, None);
    }

    fn write(&mut self, code: Code, width: Width, regs: &[u8], value: i64, to: Option<Label>) {
        let (description, offset) = (code.description(), self.position());
        let operands = description.form.encode(width, regs, value).expect("the immediate fits");
        self.image.extend_from_slice(&(description.bits | operands).to_le_bytes());
        if let Some(label) = to {
            self.references.push((offset, code, label));
        }
        if let Some(lines) = &mut self.lines {
            let operands =
                description.form.spell(width, regs, value, &to.map_or_else(String::new, name));
            let space = if code == BIf || operands.is_empty() { "" } else { " " };
            let text = format!("{}{space}{operands}", description.mnemonic).replace(", #0]", "]");
            lines.push((Line::Instruction { offset, text, source: self.source }, None));
        }
    }

    pub(super) fn label(&mut self) -> Label {
        self.labels.push(0);
        Label(self.labels.len() - 1)
    }

    pub(super) fn bind(&mut self, label: Label) {
        self.labels[label.0] = self.position();
        self.lines.iter_mut().for_each(|lines| lines.push((Line::Label(name(label)), Some(label))));
    }

    /// `B` or `Bl`.
    pub(super) fn jump(&mut self, code: Code, label: Label) {
        self.write(code, Wide, &[], 0, Some(label));
    }

    pub(super) fn jump_if(&mut self, test: Test, label: Label) {
        if !self.far {
            return self.skip_if(test, label);
        }
        let after = self.label();
        self.skip_if(test.inverse(), after);
        self.jump(B, label);
        self.bind(after);
    }

    /// A conditional branch to a label that is known to be near.
    pub(super) fn skip_if(&mut self, test: Test, label: Label) {
        match test {
            Test::Flags(condition) => self.write(BIf, Wide, &[], condition.0.into(), Some(label)),
            Test::Zero(is, width, register) => {
                self.write(if is { Cbz } else { Cbnz }, width, &[register], 0, Some(label));
            }
        }
    }

    /// The label must be near.
    pub(super) fn address_of(&mut self, to: u8, label: Label) {
        self.write(Adr, Wide, &[to], 0, Some(label));
    }

    pub(super) fn align(&mut self, bytes: usize) {
        while !self.position().is_multiple_of(bytes) {
            self.put(Nop, Wide, &[]);
        }
    }

    /// Starts from all zeros or all ones, and fills in the pieces that differ.
    pub(super) fn constant(&mut self, to: u8, bits: u64) {
        let width = if bits >> 32 == 0 { Narrow } else { Wide };
        let pieces = || (0..width.choose(2, 4)).map(|n| (n, (bits >> (16 * n)) as i64 & 0xffff));
        let count = |wanted| pieces().filter(|&(_, piece)| piece == wanted).count();
        let (start, ground) = if count(0xffff) > count(0) { (Movn, 0xffff) } else { (Movz, 0) };
        let mut differing = pieces().filter(|&(_, piece)| piece != ground);
        let (n, piece) = differing.next().unwrap_or((0, ground));
        self.put_with(start, width, &[to], n << 16 | piece ^ ground);
        differing.for_each(|(n, piece)| self.put_with(Movk, width, &[to], n << 16 | piece));
    }

    pub(super) fn add(&mut self, width: Width, to: u8, mut from: u8, offset: i64) {
        let (code, size) = (if offset < 0 { SubImm } else { AddImm }, offset.unsigned_abs());
        if size >= 1 << 24 {
            self.constant(SCRATCH[0], offset as u64);
            return self.put(Add, width, &[to, from, SCRATCH[0]]);
        }
        let (high, low) = (size as i64 & !0xfff, size as i64 & 0xfff);
        if high != 0 {
            self.put_with(code, width, &[to, from], high);
            from = to;
        }
        if low != 0 || high == 0 {
            self.put_with(code, width, &[to, from], low);
        }
    }

    /// Loads or stores a register.
    pub(super) fn access(&mut self, code: Code, width: Width, register: u8, base: u8, offset: i64) {
        if code.form().immediate.encode(width, offset).is_some() {
            return self.put_with(code, width, &[register, base], offset);
        }
        self.add(Wide, SCRATCH[0], base, offset);
        self.put(code, width, &[register, SCRATCH[0]]);
    }

    /// Gives the image, unless some branch cannot reach its label.
    pub(super) fn finish(mut self, listing: Option<&mut Vec<Line>>) -> Option<Vec<u8>> {
        for &(at, code, label) in &self.references {
            let target = self.labels[label.0];
            let words = (target.wrapping_sub(at) >> 2) as u32;
            let (reach, field) = match code {
                B | Bl => (REACH, words & 0x3ff_ffff),
                _ => (CONDITIONAL_REACH, (words & 0x7_ffff) << 5),
            };
            if target.abs_diff(at) >= reach {
                return None;
            }
            let word = self.image[at..].first_chunk_mut()?;
            *word = (u32::from_le_bytes(*word) | field).to_le_bytes();
        }
        if let (Some(listing), Some(mut lines)) = (listing, self.lines) {
            let used: FxHashSet<Label> = self.references.iter().map(|to| to.2).collect();
            lines.retain(|(_, binds)| binds.is_none_or(|label| used.contains(&label)));
            *listing = lines.into_iter().map(|(line, _)| line).collect();
        }
        Some(self.image)
    }
}

fn name(label: Label) -> String {
    format!(".L{}", label.0)
}
