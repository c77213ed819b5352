//! Lays out allocated functions.
//!
//! The code keeps to Arm's procedure call standard, and to what Apple and Windows add to it: `x18`
//! is never touched, `x29` always heads a chain of frame records, and nothing lies below `sp`. The
//! stack holds only saved registers. It grows by 16 bytes at a time, each of them written, so no
//! guard page needs a probe.

use super::Isa;
use super::assembler::{Assembler, Label, REACH, SCRATCH, Test};
use super::code::Code::*;
use super::form::Condition;
use super::op::Op;
use crate::machine::{
    Allocated, Frames, INTEGER, Item, Line, SLOT_BYTES, Source, Width::*, frame_header,
};
use anykern_core::backend::DriverError;
use regalloc2::Allocation;

/// The register that points to the image, and so to the pool.
pub(super) const IMAGE: u8 = 27;
/// The register that points [`FRAME_BIAS`] below the gang's frame pointer.
pub(super) const FRAME: u8 = 28;
/// Loads and stores reach far only upwards, and a frame lies on both sides of its pointer.
pub(super) const FRAME_BIAS: i64 = 8192;

const FRAME_RECORD: [u8; 2] = [29, 30];
const SAVED: [[u8; 2]; 5] = [[19, 20], [21, 22], [23, 24], [25, 26], [27, 28]];
const SAVED_VECTORS: [[u8; 2]; 4] = [[8, 9], [10, 11], [12, 13], [14, 15]];

/// The distance from [`FRAME`] to a word of the frame's header.
pub(super) fn header(field: i32) -> i64 {
    FRAME_BIAS + i64::from(field)
}

pub(super) struct Encoder {
    pub(super) asm: Assembler,
    pub(super) isa: Isa,
    pub(super) pool: usize,
    pub(super) functions: Vec<Label>,
    /// The offset of the current function's spill slots.
    spills: usize,
    epilogue: Label,
}

pub(super) fn encode(
    isa: Isa,
    image: Vec<u8>,
    pool: usize,
    functions: &[Allocated<Op>],
    spills: &[usize],
    frames: Frames,
    mut listing: Option<&mut Vec<Line>>,
) -> Result<Vec<u8>, DriverError> {
    let mut needed = 0;
    for far in [false, true] {
        let mut asm = Assembler::new(image.clone(), far, listing.is_some());
        let (labels, epilogue) = (functions.iter().map(|_| asm.label()).collect(), asm.label());
        let mut encoder = Encoder { asm, isa, pool, functions: labels, spills: 0, epilogue };
        encoder.prologue(frames);
        for (position, function) in functions.iter().enumerate() {
            encoder.spills = spills[position];
            encoder.asm.start_function(position);
            encoder.asm.bind(encoder.functions[position]);
            encoder.function(function, position == 0);
        }
        encoder.epilogue();
        needed = (encoder.asm.position() - image.len()) as u64;
        if let Some(image) = encoder.asm.finish(listing.as_deref_mut()) {
            return Ok(image);
        }
    }
    Err(DriverError::Limit { what: "bytes of machine code", needed, limit: REACH as u64 })
}

impl Encoder {
    /// Saves registers, and fills the header of each frame.
    fn prologue(&mut self, frames: Frames) {
        let [scratch, gang, next, resume, stack, frame, count] = [0, 1, 2, 3, 4, 5, 6];
        let (entry, offset) = (self.asm.label(), self.asm.position());
        self.asm.bind(entry);
        self.push_frame_record();
        let asm = &mut self.asm;
        SAVED.iter().for_each(|pair| asm.put(Push, Wide, pair));
        SAVED_VECTORS.iter().for_each(|pair| asm.put(PushD, Wide, pair));
        asm.address_of(IMAGE, entry);
        asm.add(Wide, IMAGE, IMAGE, -(offset as i64));
        asm.add(Wide, FRAME, scratch, i64::from(frames.first) - FRAME_BIAS);
        asm.put(Mov, Wide, &[next, FRAME]);
        asm.constant(gang, 0);
        asm.constant(count, frames.count as u64);
        asm.address_of(resume, self.functions[0]);
        asm.put(FromSp, Wide, &[stack]);
        let again = asm.label();
        asm.bind(again);
        asm.put(Mov, Wide, &[frame, next]);
        asm.add(Wide, next, next, frames.stride.into());
        for (field, register) in [
            (frame_header::SCRATCH, scratch),
            (frame_header::GANG, gang),
            (frame_header::NEXT, next),
            (frame_header::RESUME, resume),
            (frame_header::STACK, stack),
        ] {
            asm.access(StrX, Wide, register, frame, header(field));
        }
        asm.add(Narrow, gang, gang, 1);
        asm.put(Cmp, Narrow, &[gang, count]);
        asm.skip_if(Test::Flags(Condition::LOWER), again);
        asm.access(StrX, Wide, FRAME, frame, header(frame_header::NEXT));
    }

    fn epilogue(&mut self) {
        let asm = &mut self.asm;
        asm.source = Source::default();
        asm.bind(self.epilogue);
        asm.access(LdrX, Wide, SCRATCH[0], FRAME, header(frame_header::STACK));
        asm.put(ToSp, Wide, &SCRATCH[..1]);
        SAVED_VECTORS.iter().rev().for_each(|pair| asm.put(PopD, Wide, pair));
        SAVED.iter().rev().for_each(|pair| asm.put(Pop, Wide, pair));
        self.pop_and_return();
    }

    fn push_frame_record(&mut self) {
        self.asm.put(Push, Wide, &FRAME_RECORD);
        self.asm.put(FromSp, Wide, &FRAME_RECORD[..1]);
    }

    fn pop_and_return(&mut self) {
        self.asm.put(Pop, Wide, &FRAME_RECORD);
        self.asm.put(Ret, Wide, &[]);
    }

    fn function(&mut self, allocated: &Allocated<Op>, entry: bool) {
        let labels: Vec<_> = allocated.function.blocks.iter().map(|_| self.asm.label()).collect();
        if !entry {
            self.push_frame_record();
        }
        allocated.for_each_item(|item| {
            self.asm.source = item.source();
            match item {
                Item::Label { block, heads_hot_loop } => {
                    if heads_hot_loop {
                        self.asm.align(16);
                    }
                    self.asm.bind(labels[block]);
                }
                Item::Move { from, to } => self.copy(from, to),
                Item::Inst(inst, places) => self.instruction(inst, places),
                Item::Branch { test, places, when, to } => {
                    let holds = self.test(test, places);
                    self.asm.jump_if(if when { holds } else { holds.inverse() }, labels[to]);
                }
                Item::Jump(to) => self.asm.jump(B, labels[to]),
                Item::Return if !entry => self.pop_and_return(),
                Item::Return | Item::Abandon => self.asm.jump(B, self.epilogue),
            }
        });
    }

    fn copy(&mut self, from: Allocation, to: Allocation) {
        let either = from.as_reg().or(to.as_reg()).expect("no move is between two slots");
        let [copy, load, store] =
            if either.class() == INTEGER { [Mov, LdrX, StrX] } else { [VMov, LdrQ, StrQ] };
        let (code, slot) = match (from.as_reg(), to.as_reg()) {
            (Some(from), Some(to)) => {
                return self.asm.put(copy, Wide, &[to.hw_enc() as u8, from.hw_enc() as u8]);
            }
            (None, _) => (load, from),
            (_, None) => (store, to),
        };
        let offset = FRAME_BIAS + (self.spills + slot.index() * SLOT_BYTES) as i64;
        self.asm.access(code, Wide, either.hw_enc() as u8, FRAME, offset);
    }
}
