//! A function's signature and prologue, and calls between functions.
//!
//! Arguments and results travel in `.param` arrays, eight bytes for each. The driver keeps them in
//! registers, and inlines where it sees fit.

use super::registers::{Operand, Registers, storage};
use super::stepping::Loops;
use super::{Layout, roots};
use anykern_core::backend::DriverError;
use anykern_core::emit::Lines;
use anykern_core::ir::{Function, FunctionId, Inst, Location, Op, Space, Type, Value};
use std::collections::HashMap;
use std::fmt::{self, Write};

/// The state of spelling one function.
pub(super) struct FunctionEmitter<'a> {
    pub(super) layout: &'a Layout<'a>,
    pub(super) function: &'a Function,
    pub(super) registers: Registers<'a>,
    pub(super) loops: Loops<'a>,
    /// For each label, the values that its `Break`s set.
    pub(super) break_results: Vec<&'a [Value]>,
    /// How many branches have taken a number for their labels.
    pub(super) branches: u32,
    /// The square roots that are spelt as part of a division, each with its operand.
    pub(super) joined_roots: HashMap<Value, Value>,
    /// For each value that an operation defines, that operation.
    definitions: Vec<Option<Op>>,
    /// The registers that take the function's results to its one `ret`.
    results: Vec<(Type, Operand)>,
    lines: Lines<'a>,
    body: String,
}

impl<'a> FunctionEmitter<'a> {
    /// The whole text of a function.
    pub(super) fn emit(layout: &'a Layout<'a>, id: FunctionId) -> Result<String, DriverError> {
        let function = layout.module.function(id);
        let mut definitions = vec![None; function.value_count()];
        function.body.walk(&mut |statement| {
            if let Inst::Let(value, op) = statement.inst {
                definitions[value.index()] = Some(op);
            }
        });
        let mut emitter = FunctionEmitter {
            layout,
            function,
            registers: Registers::new(function),
            loops: Loops::of(function),
            break_results: vec![&[]; function.label_count()],
            branches: 0,
            definitions,
            joined_roots: roots::joined(function, layout.module.fast_math),
            results: Vec::new(),
            lines: Lines::new(layout.module),
            body: String::new(),
        };
        let signature =
            if id == layout.module.entry { emitter.start_kernel() } else { emitter.start(id) };
        emitter.locate_variables(id);
        emitter.block(&function.body, &[], None)?;
        emitter.end();
        Ok(format!("{signature}\n{{\n{}\n{}}}\n", emitter.registers.declarations(), emitter.body))
    }

    pub(super) fn instruction(&mut self, text: fmt::Arguments<'_>) {
        _ = writeln!(self.body, "\t{text};");
    }

    pub(super) fn label(&mut self, name: &str) {
        _ = writeln!(self.body, "{name}:");
    }

    /// Tells debuggers and profilers which line the next instructions come from.
    pub(super) fn source_line(&mut self, at: Location) {
        if let Some(place) = self.lines.advance(at) {
            _ = writeln!(self.body, "\t.loc {} {} 0 // {place}", at.file + 1, at.line);
        }
    }

    pub(super) fn operand(&mut self, value: Value) -> Operand {
        self.registers.get(value)
    }

    /// A value in a register, for the instructions that take no immediate.
    pub(super) fn in_register(&mut self, value: Value) -> Operand {
        let (ty, operand) = (self.function.ty(value), self.operand(value));
        if operand.starts_with('%') {
            return operand;
        }
        self.compute(ty, format_args!("mov.{}", storage(ty)), &[&operand])
    }

    /// Appends an instruction whose result goes to a new register.
    pub(super) fn compute(&mut self, ty: Type, name: impl fmt::Display, from: &[&str]) -> Operand {
        let result = self.registers.temporary(ty);
        put!(self, "{name} {result}, {}", from.join(", "));
        result
    }

    pub(super) fn definition(&self, value: Value) -> Option<Op> {
        self.definitions[value.index()]
    }

    /// Reads the kernel's parameters, and gives its signature.
    fn start_kernel(&mut self) -> String {
        let (layout, entry) = (self.layout, self.layout.module.entry);
        let mut params = Vec::new();
        for name in layout.addresses_passed_to(entry) {
            params.push(format!("\n\t.param .b64 {name}"));
            put!(self, ".reg .b64 %{name}");
            put!(self, "ld.param.b64 %{name}, [{name}]");
            put!(self, "cvta.to.global.u64 %{name}, %{name}");
        }
        for (position, &param) in self.function.params.iter().enumerate() {
            let (ty, register) = (storage(self.function.ty(param)), self.operand(param));
            params.push(format!("\n\t.param .{ty} param{position}"));
            put!(self, "ld.param.{ty} {register}, [param{position}]");
        }
        if layout.frame_bytes > 0 {
            put!(self, ".local .align 16 .b8 frame[{}]", layout.frame_bytes);
            put!(self, ".reg .b64 %frame");
            put!(self, "mov.u64 %frame, frame");
        }
        let (name, [x, y, z]) = (layout.function_name(entry), layout.block);
        format!(".visible .entry {name}({})\n.reqntid {x}, {y}, {z}", params.join(","))
    }

    /// Reads the arguments of a function other than the kernel, and gives its signature.
    fn start(&mut self, id: FunctionId) -> String {
        let addresses = self.layout.addresses_passed_to(id);
        for (slot, name) in addresses.iter().enumerate() {
            put!(self, ".reg .b64 %{name}");
            put!(self, "ld.param.b64 %{name}, [arguments+{}]", 8 * slot);
        }
        self.load_slots("arguments", addresses.len(), &self.function.params);
        for &ty in &self.function.results {
            let ty = if ty == Type::Bool { Type::I32 } else { ty };
            self.results.push((ty, self.registers.temporary(ty)));
        }
        let arguments = slots("arguments", addresses.len() + self.function.params.len());
        let results = slots("results", self.function.results.len());
        let results = results.map(|results| format!("({results}) ")).unwrap_or_default();
        let name = self.layout.function_name(id);
        format!(".func {results}{name}({})", arguments.unwrap_or_default())
    }

    /// Puts the address of each table and shared memory in a register.
    fn locate_variables(&mut self, id: FunctionId) {
        let layout = self.layout;
        for memory in layout.used_by(id) {
            let bits = match layout.module.memory(memory).space {
                Space::Constant { .. } => 64,
                Space::Shared { .. } => 32,
                Space::Global { .. } | Space::Private { .. } => continue,
            };
            let name = layout.memory_name(memory);
            put!(self, ".reg .b{bits} %{name}");
            put!(self, "mov.u{bits} %{name}, {name}");
        }
    }

    pub(super) fn call(&mut self, callee: FunctionId, args: &[Value], results: &[Value]) {
        let layout = self.layout;
        let addresses = layout.addresses_passed_to(callee);
        self.body.push_str("\t{\n");
        let (mut sent, mut received) = ("", "");
        if let Some(declaration) = slots("sent", addresses.len() + args.len()) {
            put!(self, "{declaration}");
            sent = "sent";
        }
        if let Some(declaration) = slots("received", results.len()) {
            put!(self, "{declaration}");
            received = "(received), ";
        }
        for (slot, name) in addresses.iter().enumerate() {
            put!(self, "st.param.b64 [sent+{}], %{name}", 8 * slot);
        }
        for (slot, &value) in (addresses.len()..).zip(args) {
            let (ty, operand) = self.storable(value);
            put!(self, "st.param.{} [sent+{}], {operand}", storage(ty), 8 * slot);
        }
        put!(self, "call {received}{}, ({sent})", layout.function_name(callee));
        self.load_slots("received", 0, results);
        self.body.push_str("\t}\n");
    }

    pub(super) fn leave(&mut self, results: &[Value]) {
        for (&value, (_, register)) in results.iter().zip(self.results.clone()) {
            let (ty, operand) = self.storable(value);
            put!(self, "mov.{} {register}, {operand}", storage(ty));
        }
        put!(self, "{}", if results.is_empty() { "ret" } else { "bra $return" });
    }

    /// Results are passed in one place. Where a branch passes one that is the same for a whole
    /// warp, ptxas lets the other branch overwrite it.
    fn end(&mut self) {
        if self.results.is_empty() {
            return;
        }
        self.label("$return");
        for (slot, (ty, register)) in std::mem::take(&mut self.results).into_iter().enumerate() {
            put!(self, "st.param.{} [results+{}], {register}", storage(ty), 8 * slot);
        }
        put!(self, "ret");
    }

    fn load_slots(&mut self, array: &str, first: usize, values: &[Value]) {
        for (slot, &value) in (first..).zip(values) {
            let (ty, register) = (self.function.ty(value), self.operand(value));
            let place = format!("[{array}+{}]", 8 * slot);
            if ty == Type::Bool {
                let word = self.compute(Type::I32, "ld.param.b32", &[&place]);
                put!(self, "setp.ne.u32 {register}, {word}, 0");
            } else {
                put!(self, "ld.param.{} {register}, {place}", storage(ty));
            }
        }
    }

    /// A value in a register that memory can take: a predicate becomes a word.
    pub(super) fn storable(&mut self, value: Value) -> (Type, Operand) {
        let operand = self.in_register(value);
        match self.function.ty(value) {
            Type::Bool => (Type::I32, self.compute(Type::I32, "selp.b32", &["1", "0", &operand])),
            ty => (ty, operand),
        }
    }
}

/// The declaration of an array of parameters, unless it is empty.
fn slots(name: &str, count: usize) -> Option<String> {
    (count > 0).then(|| format!(".param .align 8 .b8 {name}[{}]", 8 * count))
}
