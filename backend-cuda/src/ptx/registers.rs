//! Names and declarations of a function's virtual registers.

use anykern_core::emit::Namer;
use anykern_core::ir::{Function, Type, Value};
use std::fmt::Write;
use std::rc::Rc;

/// A register or an immediate, as PTX spells it.
pub(super) type Operand = Rc<str>;

const TYPES: [Type; 5] = [Type::Bool, Type::I32, Type::I64, Type::F32, Type::F64];

/// The suffix for instructions that only move a value.
pub(super) fn storage(ty: Type) -> &'static str {
    match ty {
        Type::Bool => "pred",
        Type::I32 => "b32",
        Type::I64 => "b64",
        Type::F32 => "f32",
        Type::F64 => "f64",
    }
}

fn prefix(ty: Type) -> &'static str {
    match ty {
        Type::Bool => "p",
        Type::I32 => "r",
        Type::I64 => "rd",
        Type::F32 => "f",
        Type::F64 => "fd",
    }
}

/// The spelling of a constant. Predicates have no immediates, so they come from two registers.
fn immediate(ty: Type, bits: u64) -> String {
    match ty {
        Type::Bool => format!("%{}", bits != 0),
        Type::I32 | Type::I64 if bits < 1 << 20 => bits.to_string(),
        Type::I32 | Type::I64 => format!("{bits:#x}"),
        Type::F32 => format!("0f{bits:08X}"),
        Type::F64 => format!("0d{bits:016X}"),
    }
}

/// Hands out registers on first use.
pub(super) struct Registers<'a> {
    function: &'a Function,
    of_value: Vec<Option<Operand>>,
    namer: Namer,
    /// For each type, how many numbered registers there are.
    numbered: [u32; TYPES.len()],
    /// The declarations that are not numbered.
    named: String,
}

impl<'a> Registers<'a> {
    pub(super) fn new(function: &'a Function) -> Self {
        Registers {
            function,
            of_value: vec![None; function.value_count()],
            namer: Namer::new(),
            numbered: [0; TYPES.len()],
            named: String::new(),
        }
    }

    /// Where a value is.
    pub(super) fn get(&mut self, value: Value) -> Operand {
        if let Some(operand) = &self.of_value[value.index()] {
            return operand.clone();
        }
        let ty = self.function.ty(value);
        let operand = match (self.function.as_constant(value), self.function.names.get(&value)) {
            (Some(bits), _) => {
                let operand = immediate(ty, bits);
                if ty == Type::Bool {
                    _ = writeln!(self.named, "\t.reg .pred {operand};");
                    _ = writeln!(self.named, "\tsetp.ne.u32 {operand}, {bits}, 0;");
                }
                operand.into()
            }
            (None, Some(name)) => self.named(ty, name),
            (None, None) => self.temporary(ty),
        };
        self.of_value[value.index()] = Some(operand.clone());
        operand
    }

    /// A new register with a readable name.
    pub(super) fn named(&mut self, ty: Type, name: &str) -> Operand {
        let register = format!("%{}", self.namer.name(name));
        _ = writeln!(self.named, "\t.reg .{} {register};", storage(ty));
        register.into()
    }

    /// A new register.
    pub(super) fn temporary(&mut self, ty: Type) -> Operand {
        let count = &mut self.numbered[ty as usize];
        *count += 1;
        format!("%{}{}", prefix(ty), *count - 1).into()
    }

    /// What must stand at the top of the function.
    pub(super) fn declarations(self) -> String {
        let mut text = String::new();
        for ty in TYPES.into_iter().filter(|&ty| self.numbered[ty as usize] > 0) {
            let count = self.numbered[ty as usize];
            _ = writeln!(text, "\t.reg .{} %{}<{count}>;", storage(ty), prefix(ty));
        }
        text + &self.named
    }
}
