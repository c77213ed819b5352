//! One thread, run step by step.

use super::code::{Code, Register, Step, Transfer};
use super::races::{Races, TouchKind};
use super::{Bytes, Fault, Program, Stop, evaluate};
use crate::host::Journal;
use crate::ir::Cell;
use std::ops::Range;

/// Why a thread that nothing went wrong with is not running.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Pause {
    /// It waits at the barrier that is this step.
    Barrier(usize),
    Finished,
}

pub(super) struct Thread<'a> {
    program: &'a Program,
    pub(super) registers: Vec<u64>,
    /// The bytes of each memory, as this thread sees them.
    memories: Vec<Bytes<'a>>,
    /// A run has one if its program calls the host.
    journal: Option<&'a Journal>,
    /// The position of the next step.
    next: usize,
    /// How many more times it may start a loop's body again.
    fuel: u64,
}

impl<'a> Thread<'a> {
    pub(super) fn new(
        program: &'a Program,
        memories: Vec<Bytes<'a>>,
        journal: Option<&'a Journal>,
        params: &[u64],
    ) -> Self {
        let registers = program.code.registers.clone();
        let mut thread = Thread { program, registers, memories, journal, next: 0, fuel: 0 };
        thread.set_params(params);
        thread
    }

    pub(super) fn set_params(&mut self, params: &[u64]) {
        let Program { code, params: types, .. } = self.program;
        for ((&register, ty), bits) in code.entry.params.iter().zip(types).zip(params) {
            self.registers[register as usize] = bits & ty.mask();
        }
    }

    /// Goes back to the start, with the same parameters.
    pub(super) fn restart(&mut self) {
        self.next = self.program.code.entry.start as usize;
        self.fuel = self.program.iteration_limit;
        self.program.private.iter().for_each(|id| self.memories[id.index()].forget());
    }

    pub(super) fn values(&self, registers: &[Register]) -> Vec<u64> {
        registers.iter().map(|&register| self.registers[register as usize]).collect()
    }

    /// Runs until the next barrier, or the end.
    pub(super) fn resume(&mut self, mut races: Option<&mut Races<'_>>) -> Result<Pause, Stop> {
        let program = self.program;
        let Code { steps, .. } = &program.code;
        let registers = &mut self.registers[..];
        let mut next = self.next;
        macro_rules! reg {
            ($register:expr) => {
                registers[$register as usize]
            };
        }
        loop {
            let step = next;
            next += 1;
            let mut find = |kind, transfer: &Transfer, index| {
                let memory = self.memories[transfer.memory.index()];
                let bytes = locate(memory, transfer, index)
                    .map_err(|why| program.bad_access(step, transfer.memory, why))?;
                if let Some(races) = &mut races {
                    races.touch(kind, transfer.memory, bytes.clone(), step).map_err(Stop::Race)?;
                }
                Ok((&memory.cells[bytes], transfer.cell))
            };
            match steps[step] {
                Step::Unary(to, op, ty, a) => reg!(to) = evaluate::unary(op, ty, reg!(a)),
                Step::Binary(to, op, ty, a, b) => {
                    match evaluate::binary(op, ty, reg!(a), reg!(b)) {
                        Some(bits) => reg!(to) = bits,
                        None => {
                            return Err(
                                program.undefined(step, "a division is by zero or overflows")
                            );
                        }
                    }
                }
                Step::Compare(to, op, ty, a, b) => {
                    reg!(to) = evaluate::compare(op, ty, reg!(a), reg!(b)).into();
                }
                Step::Convert(to, op, from, ty, a) => {
                    reg!(to) = evaluate::convert(op, from, ty, reg!(a));
                }
                Step::Fma(to, ty, [a, b, c]) => {
                    reg!(to) = evaluate::fma(ty, reg!(a), reg!(b), reg!(c));
                }
                Step::Select(to, [condition, a, b]) => {
                    reg!(to) = reg!(if reg!(condition) != 0 { a } else { b });
                }
                Step::Move(to, from) => reg!(to) = reg!(from),
                Step::Load(ref transfer) => {
                    let (bytes, cell) = find(TouchKind::Read, transfer, reg!(transfer.index))?;
                    for (i, &to) in transfer.registers.iter().enumerate() {
                        reg!(to) = load(&bytes[i * cell.size() as usize..], cell);
                    }
                }
                Step::Store(ref transfer) => {
                    let (bytes, cell) = find(TouchKind::Write, transfer, reg!(transfer.index))?;
                    for (i, &from) in transfer.registers.iter().enumerate() {
                        store(&bytes[i * cell.size() as usize..], cell, reg!(from));
                    }
                }
                Step::Atomic(op, ref transfer, operand, expected) => {
                    let (bytes, cell) = find(TouchKind::Atomic, transfer, reg!(transfer.index))?;
                    let old = load(bytes, cell);
                    let new = evaluate::atomic(op, cell.ty(), old, reg!(operand), reg!(expected));
                    store(bytes, cell, new);
                    reg!(transfer.registers[0]) = old;
                }
                Step::Forget(memory) => self.memories[memory.index()].forget(),
                Step::Barrier => {
                    self.next = next;
                    return Ok(Pause::Barrier(step));
                }
                Step::Check(condition, site, ref values) => {
                    if reg!(condition) == 0 {
                        return Err(Stop::Fault(Fault { site, values: self.values(values) }));
                    }
                }
                Step::Host(function, ref transfer) => {
                    let [args, results] = &**transfer;
                    let mut words = args.iter().map(|&from| reg!(from) as u32).collect();
                    self.journal.expect("the program has this step").call(function, &mut words);
                    results.iter().zip(words).for_each(|(&to, word)| reg!(to) = word.into());
                }
                Step::Call(return_to, start) => {
                    reg!(return_to) = next as u64;
                    next = start as usize;
                }
                Step::Return(return_to) => next = reg!(return_to) as usize,
                Step::Jump(to) => next = to as usize,
                Step::JumpUnless(condition, to) => {
                    if reg!(condition) == 0 {
                        next = to as usize;
                    }
                }
                Step::Repeat(to) => {
                    self.fuel = self.fuel.checked_sub(1).ok_or(Stop::IterationLimit)?;
                    next = to as usize;
                }
                Step::Unreachable => {
                    return Err(program.undefined(step, "`Unreachable` is reached"));
                }
                Step::End => return Ok(Pause::Finished),
            }
        }
    }
}

type Cells = [std::cell::Cell<u8>];

/// The bytes that a transfer touches, or why there are none.
#[inline]
fn locate(memory: Bytes<'_>, transfer: &Transfer, index: u64) -> Result<Range<usize>, String> {
    let size = transfer.registers.len() * transfer.cell.size() as usize;
    let start = u128::from(index) * u128::from(transfer.stride) + u128::from(transfer.offset);
    let len = memory.cells.len();
    if start + size as u128 > len as u128 {
        return Err(format!("{size} bytes at {start} are outside its {len}"));
    }
    let start = start as usize;
    if (memory.offset + start) & (size - 1) != 0 {
        return Err(format!("{size} bytes at {} + {start} are misaligned", memory.offset));
    }
    Ok(start..start + size)
}

#[inline]
fn load(bytes: &Cells, cell: Cell) -> u64 {
    fn read<const N: usize>(bytes: &Cells) -> [u8; N] {
        let bytes = &bytes[..N];
        std::array::from_fn(|i| bytes[i].get())
    }
    match cell {
        Cell::Bool => u64::from(bytes[0].get() & 1),
        Cell::U8 => bytes[0].get().into(),
        Cell::U16 => u16::from_le_bytes(read(bytes)).into(),
        Cell::I32 | Cell::F32 => u32::from_le_bytes(read(bytes)).into(),
        Cell::I64 | Cell::F64 => u64::from_le_bytes(read(bytes)),
    }
}

#[inline]
fn store(bytes: &Cells, cell: Cell, bits: u64) {
    for (byte, value) in bytes[..cell.size() as usize].iter().zip(bits.to_le_bytes()) {
        byte.set(value);
    }
}
