//! Spells an instruction in Intel's syntax, as the GNU assembler reads it.
//!
//! The names come from the encoder's own enumerations, so users build no formatter's tables.

use iced_x86::{Instruction, OpKind, Register};
use std::fmt::Debug;

/// `target` is the label that it refers to, if any. Constants are addressed from `.Limage`.
pub(super) fn spell(instruction: &Instruction, target: Option<&str>) -> String {
    let operand = |position| match instruction.op_kind(position) {
        OpKind::Register => name(instruction.op_register(position)),
        OpKind::Memory => memory(instruction, target),
        OpKind::NearBranch64 => target.unwrap_or_default().into(),
        _ => number(instruction.immediate(position) as i64),
    };
    let mut operands: Vec<String> = (0..instruction.op_count()).map(operand).collect();
    if instruction.op_mask() != Register::None {
        let zeroing = if instruction.zeroing_masking() { "{z}" } else { "" };
        operands[0] += &format!("{{{}}}{zeroing}", name(instruction.op_mask()));
    }
    let lock = if instruction.has_lock_prefix() { "lock " } else { "" };
    let text = format!("{lock}{} {}", name(instruction.mnemonic()), operands.join(", "));
    text.trim_end().into()
}

fn name(variant: impl Debug) -> String {
    let name = format!("{variant:?}").to_ascii_lowercase();
    // The encoder calls the low byte of `r8` `r8l`.
    match name.strip_prefix('r').and_then(|rest| rest.strip_suffix('l')) {
        Some(number) if number.parse::<u8>().is_ok() => format!("r{number}b"),
        _ => name,
    }
}

fn number(value: i64) -> String {
    if value.unsigned_abs() < 1 << 16 { value.to_string() } else { format!("{value:#x}") }
}

fn memory(instruction: &Instruction, target: Option<&str>) -> String {
    let size = match instruction.memory_size().size() {
        1 => "byte ptr ",
        2 => "word ptr ",
        4 => "dword ptr ",
        8 => "qword ptr ",
        16 => "xmmword ptr ",
        32 => "ymmword ptr ",
        64 => "zmmword ptr ",
        _ => "",
    };
    let (base, index) = (instruction.memory_base(), instruction.memory_index());
    let mut terms = Vec::from_iter((base != Register::None).then(|| name(base)));
    if base == Register::RIP {
        terms.push(target.unwrap_or(".Limage").into());
    }
    if index != Register::None {
        terms.push(format!("{}*{}", name(index), instruction.memory_index_scale()));
    }
    let offset = match instruction.memory_displacement64() as i64 {
        0 => String::new(),
        offset @ 1.. => format!(" + {offset}"),
        offset => format!(" - {}", offset.unsigned_abs()),
    };
    format!("{size}[{}{offset}]", terms.join(" + "))
}
