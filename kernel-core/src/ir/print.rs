//! The IR as text, for people. It shows invalid modules too, since those most need reading.

use super::{
    Address, AtomicOp, Block, Cell, Exit, Function, Inst, Module, Op, Space, Statement, Type, Value,
};
use crate::emit::Writer;
use std::fmt::{self, Debug, Display, Formatter};

impl Display for Type {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&word(self))
    }
}

impl Display for Cell {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&word(self))
    }
}

impl Display for Space {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Space::Global { binding, access } => write!(f, "global {binding} {}", word(access)),
            Space::Constant { cell, values } => {
                write!(f, "constant {cell} [{}]", list(values, |bits| format!("{bits:#x}")))
            }
            Space::Shared { cell, len } => write!(f, "shared [{cell}; {len}]"),
            Space::Private { cell, len } => write!(f, "private [{cell}; {len}]"),
        }
    }
}

impl Display for Module {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut out = Writer::new();
        let mode = if self.fast_math { ", fast_math" } else { "" };
        let Module { name, entry, group, .. } = self;
        out.line(format_args!("module {name:?}: entry f{}, group {group:?}{mode}", entry.0));
        for (i, memory) in self.memories.iter().enumerate() {
            out.line(format_args!("m{i} {:?}: {}", memory.name, memory.space));
        }
        for (i, function) in self.functions.iter().enumerate() {
            out.blank();
            Printer { function, files: &self.files }.function(&format!("f{i}"), &mut out);
        }
        f.write_str(&out.finish())
    }
}

impl Display for Function {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut out = Writer::new();
        Printer { function: self, files: &[] }.function("fn", &mut out);
        f.write_str(&out.finish())
    }
}

impl Function {
    /// An instruction of this function as one line, without the blocks inside it.
    pub fn show_inst(&self, inst: &Inst) -> String {
        Printer { function: self, files: &[] }.inst(inst)
    }

    /// An exit of this function as one line.
    pub fn show_exit(&self, exit: &Exit) -> String {
        Printer { function: self, files: &[] }.exit(exit)
    }
}

/// A variant's name in snake case.
fn word(variant: impl Debug) -> String {
    let mut word = String::new();
    for c in format!("{variant:?}").chars() {
        if c.is_ascii_uppercase() && !word.is_empty() {
            word.push('_');
        }
        word.push(c.to_ascii_lowercase());
    }
    word
}

fn list<T>(items: &[T], show: impl Fn(&T) -> String) -> String {
    items.iter().map(show).collect::<Vec<_>>().join(", ")
}

/// Small integers are decimal and signed. Others are bit patterns more often than not.
fn constant(ty: Type, bits: u64) -> String {
    let signed = if ty == Type::I32 { bits as i32 as i64 } else { bits as i64 };
    let (single, double) = (f32::from_bits(bits as u32), f64::from_bits(bits));
    match ty {
        Type::Bool => (bits != 0).to_string(),
        Type::I32 | Type::I64 if signed.unsigned_abs() <= 1 << 20 => format!("{signed}_{ty}"),
        Type::F32 if !single.is_nan() => format!("{single:?}_{ty}"),
        Type::F64 if !double.is_nan() => format!("{double:?}_{ty}"),
        _ => format!("{bits:#x}_{ty}"),
    }
}

struct Printer<'a> {
    function: &'a Function,
    files: &'a [String],
}

impl Printer<'_> {
    fn function(&self, id: &str, out: &mut Writer) {
        let Function { name, params, results, body, .. } = self.function;
        let (params, results) = (self.definitions(params), list(results, Type::to_string));
        out.open(format_args!("{id} {name:?}({params}) -> ({results}) {{"));
        self.block(body, out);
        out.close("}");
    }

    fn block(&self, block: &Block, out: &mut Writer) {
        for statement in &block.statements {
            self.statement(statement, out);
        }
        if block.exit != Exit::Yield(Vec::new()) {
            out.line(self.exit(&block.exit));
        }
    }

    fn statement(&self, Statement { inst, at }: &Statement, out: &mut Writer) {
        let head = self.inst(inst);
        let place = match self.files.get(at.file as usize) {
            Some(file) if at.line != 0 => format!("  // {}:{}", file.escape_debug(), at.line),
            _ => String::new(),
        };
        match inst {
            Inst::If { then: body, .. } | Inst::Loop { body, .. } | Inst::Scope { body, .. } => {
                out.open(format_args!("{head} {{{place}"));
                self.block(body, out);
                if let Inst::If { otherwise, .. } = inst
                    && *otherwise != Block::new(Exit::Yield(Vec::new()))
                {
                    out.reopen("} else {");
                    self.block(otherwise, out);
                }
                out.close("}");
            }
            _ => out.line(format_args!("{head}{place}")),
        }
    }

    fn inst(&self, inst: &Inst) -> String {
        let action = match inst {
            Inst::Let(_, op) => self.op(op),
            Inst::Load { address, .. } => format!("load {}", self.address(address)),
            Inst::Store { address, values } => {
                format!("store {} <- {}", self.address(address), self.values(values))
            }
            Inst::Atomic { op, address, operand, .. } => {
                let (address, operand) = (self.address(address), self.value(*operand));
                match op {
                    AtomicOp::CompareExchange(expected) => {
                        format!("atomic exchange {address}, {operand} if {}", self.value(*expected))
                    }
                    _ => format!("atomic {} {address}, {operand}", word(op)),
                }
            }
            Inst::Forget(memory) => format!("forget m{}", memory.0),
            Inst::Barrier => "barrier".into(),
            Inst::Check { condition, site, values } => {
                let (condition, values) = (self.value(*condition), self.values(values));
                format!("check {condition} else site{}({values})", site.0)
            }
            Inst::Call { function, args, .. } => {
                format!("call f{}({})", function.0, self.values(args))
            }
            Inst::Host { function, args, .. } => {
                let name = crate::host::function(*function).map_or("", |function| function.name);
                format!("host h{} {name:?}({})", function.0, self.values(args))
            }
            Inst::If { condition, .. } => format!("if {}", self.value(*condition)),
            Inst::Loop { label, params, initial, .. } => {
                let (params, initial) = (self.definitions(params), self.values(initial));
                format!("loop l{}({params}) from ({initial})", label.0)
            }
            Inst::Scope { label, .. } => format!("scope l{}", label.0),
        };
        match inst.results() {
            [] => action,
            results => format!("{} = {action}", self.definitions(results)),
        }
    }

    fn op(&self, op: &Op) -> String {
        let name = match op {
            Op::Unary(op, _) => word(op),
            Op::Binary(op, ..) => word(op),
            Op::Compare(op, ..) => word(op),
            Op::Convert(op, _) => word(op),
            Op::Fma(..) => "fma".into(),
            Op::Select(..) => "select".into(),
            Op::GroupId(axis) => return format!("group_id {axis}"),
            Op::LocalId(axis) => return format!("local_id {axis}"),
        };
        let mut operands = Vec::new();
        op.operands(|&value| operands.push(value));
        format!("{name} {}", self.values(&operands))
    }

    fn exit(&self, exit: &Exit) -> String {
        let values = self.values(exit.values());
        match exit {
            Exit::Yield(_) => format!("yield ({values})"),
            Exit::Break(label, _) => format!("break l{}({values})", label.0),
            Exit::Continue(label, _) => format!("continue l{}({values})", label.0),
            Exit::Return(_) => format!("return ({values})"),
            Exit::Unreachable => "unreachable".into(),
        }
    }

    fn address(&self, &Address { memory, cell, index, stride, offset }: &Address) -> String {
        let offset = if offset == 0 { String::new() } else { format!(" + {offset}") };
        format!("{cell} m{}[{} * {stride}{offset}]", memory.0, self.value(index))
    }

    fn definitions(&self, values: &[Value]) -> String {
        list(values, |&value| match self.exists(value) {
            true => format!("{}: {}", self.value(value), self.function.ty(value)),
            false => self.value(value),
        })
    }

    fn values(&self, values: &[Value]) -> String {
        list(values, |&value| self.value(value))
    }

    fn value(&self, value: Value) -> String {
        let bits = self.exists(value).then(|| self.function.as_constant(value)).flatten();
        match (bits, self.function.names.get(&value)) {
            (Some(bits), _) => constant(self.function.ty(value), bits),
            (None, Some(name)) => format!("v{}.{}", value.0, name.escape_debug()),
            (None, None) => format!("v{}", value.0),
        }
    }

    fn exists(&self, value: Value) -> bool {
        value.index() < self.function.value_count()
    }
}
